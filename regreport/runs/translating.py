"""Writing the catalogue of every sentence, for a user to reword or translate."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import write_po
from jinja2 import TemplateSyntaxError, nodes
from jinja2.ext import extract_from_ast

from regreport import __version__, notation
from regreport.catalogue import forms_of, parse
from regreport.errors import ConfigError
from regreport.runs.writing import replacing
from regreport.text import decoded
from regreport.wording import BUILTIN, builtin_wording

_HEADER = """\
# The words of a regreport report. Name this file in `report.wording`.
# Fill in the msgstr of any entry; a blank one keeps its English.
# Placeholders such as %(n)s may be moved or left out. Write a percent sign as %%."""
_ENGLISH_PLURAL = "nplurals=2; plural=(n != 1);"


@dataclass(frozen=True)
class Tally:
    entries: int
    filled: int
    to_review: int
    """Their English has changed, so they are marked fuzzy and not used."""


def _sources(templates: Path | None) -> Iterator[tuple[str, str]]:
    for name in BUILTIN.list_templates():
        if name.endswith(".j2"):
            yield name, BUILTIN.get_source(builtin_wording().environment, name)[0]
    if templates and not templates.is_dir():
        raise ConfigError("--templates", f"{templates} is not a folder.", "Give the folder of `report.templates`.")
    for path in sorted(templates.rglob("*.j2")) if templates else ():
        yield path.name, _read(path)


def _read(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ConfigError(str(path), f"Cannot read it ({error.strerror}).", "Check the path.") from None
    return decoded(content)


def _sentences(tree: nodes.Template) -> Iterator[tuple[str, list[str], str]]:
    """Each marked text's function, its literal arguments, and the innermost block that holds it."""
    blocks = tree.find_all(nodes.Block)
    homes = {found: block.name for block in blocks for found in extract_from_ast(nodes.Template(block.body))}
    for found in extract_from_ast(tree):
        _, function, arguments = found
        texts = [arguments] if isinstance(arguments, str | None) else list(arguments)
        if texts[0]:
            yield function, [text for text in texts if text is not None], homes.get(found, "")


def blank(templates: Path | None = None, locale: str | None = None) -> Catalog:
    catalog = Catalog(locale=locale, header_comment=_HEADER, project="regreport", version=__version__, fuzzy=False)
    if not locale:
        catalog.mime_headers = [("Plural-Forms", _ENGLISH_PLURAL)]
    for name, source in _sources(templates):
        try:
            tree = builtin_wording().environment.parse(source)
        except TemplateSyntaxError as error:
            raise ConfigError(f"{name}, line {error.lineno}", f"{error.message}.", "See docs/templates.md.") from None
        for function, texts, block in _sentences(tree):
            context = texts.pop(0) if function.endswith("pgettext") else None
            english = (texts[0], texts[1]) if function in ("ngettext", "npgettext") else texts[0]
            catalog.add(english, locations=[(name, 0)], auto_comments=[block] if block else [], context=context)
    return catalog


def write_catalogue(path: Path, locale: str | None = None, templates: Path | None = None) -> Tally:
    """An existing file keeps all that was filled in. What the report no longer says moves to its end."""
    if path.suffix.lower() != ".po":
        raise ConfigError(str(path), "A catalogue's name ends in .po.", "Try `regreport wording words.po`.")
    try:
        language = str(notation.cldr(locale)) if locale else None
    except ValueError as error:
        raise ConfigError("--locale", *error.args) from None
    catalog = blank(templates, language)
    if path.exists():
        today, catalog = catalog, parse(_read(path), path.name)
        if language and (catalog.locale_identifier or language).partition("_")[0] != language.partition("_")[0]:
            cause = f"{path.name} is in {catalog.locale_identifier} already."
            raise ConfigError("--locale", cause, "Leave the option out, or name a new file.")
        catalog.update(today, update_creation_date=False)
        catalog.charset = "utf-8"
    with replacing(path) as draft, draft.open("wb") as file:
        write_po(file, catalog, width=120, include_previous=True, include_lineno=False)
    filled = [message for message in catalog if message.id and any(forms_of(message.string))]
    doubtful = sum(message.fuzzy for message in filled)
    return Tally(entries=len(catalog), filled=len(filled) - doubtful, to_review=doubtful)
