"""A user's gettext catalogue: reading and checking it, and looking a sentence up. It holds text, and never code."""

import gettext
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from regreport.errors import ConfigError
from regreport.text import listing

if TYPE_CHECKING:
    from babel.messages import Catalog, Message

PLACEHOLDER = re.compile(r"%%|%\((\w+)\)s")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f]")
_LINE = re.compile(r'|#.*|((msgctxt|msgid|msgid_plural|msgstr(\[\d\])?)\s*)?"([^"\\]|\\.)*+"')
_COUNTS_TRIED = range(200)
_BAD_PLURAL = (
    "`Plural-Forms` does not choose one of up to nine forms for every count.",
    'Write a rule such as "nplurals=2; plural=(n != 1);".',
)
_KEY = re.compile(r'(?m)^(?:msgctxt[ \t]*".*(?:\n".*)*\n)?msgid[ \t]*".*(?:\n".*)*')


@dataclass(frozen=True)
class _Entry:
    forms: Sequence[str]
    line: int


@dataclass(frozen=True)
class Catalogue:
    name: str = ""
    language: str = ""
    entries: Mapping[tuple[str | None, str], _Entry] = field(default_factory=dict)
    """By context and English singular."""
    plural: Callable[[int], int] = bool

    @property
    def text(self) -> str:
        return "".join(form for entry in self.entries.values() for form in entry.forms)

    def find(self, context: str | None, english: str, count: float | None, variables: Mapping[str, Any]) -> str:
        """The form for `count`, which is empty where there is none. A fraction takes the form of two."""
        if not (entry := self.entries.get((context, english))):
            return ""
        try:
            form = entry.forms[0 if count is None else self.plural(int(abs(count)) if count % 1 == 0 else 2)]
        except (ArithmeticError, IndexError):
            raise _error(self.name, entry.line, f"It has no form for {count}.", "Check `Plural-Forms`.") from None
        _check_placeholders(form, list(variables), self.name, entry.line)
        return form


def _error(name: str, line: int | None, cause: str, remedy: str) -> ConfigError:
    return ConfigError(f"{name}, line {line}" if line else name, cause, remedy)


def _names(text: str) -> list[str]:
    return [name for name in PLACEHOLDER.findall(text) if name]


def _check_placeholders(form: str, known: Sequence[str], name: str, line: int) -> None:
    offered = listing((f"%({own})s" for own in dict.fromkeys(known)), 20)
    remedy = f"This sentence has {offered or 'no placeholders'}. Write a percent sign as %%."
    if stray := re.search(r"%\S{0,20}", PLACEHOLDER.sub("", form)):
        raise _error(name, line, f"{stray[0]!r} is not a placeholder.", remedy)
    if unknown := [own for own in _names(form) if own not in known]:
        raise _error(name, line, f"There is no %({unknown[0]})s here.", remedy)
    if _CONTROL.search(form):
        raise _error(name, line, "The text has a control character.", "Remove it.")


def _refuse_repeats(text: str, name: str) -> None:
    """Babel would keep the first, so an entry added to the end of a blank catalogue would do nothing."""
    seen: dict[str, int] = {}
    for found in _KEY.finditer(text):
        first = seen.setdefault(re.sub(r'"\s*\n\s*"', "", found[0]), found.start())
        if first != found.start():
            earlier, line = (text.count("\n", 0, place) + 1 for place in (first, found.start()))
            raise _error(name, line, f"This sentence is on line {earlier} too.", "Keep one entry.")


def parse(text: str, name: str) -> "Catalog":
    from babel.messages.pofile import PoFileError, read_po

    remedy = "Mend it, or start from the file that `regreport wording` writes."
    lines = text.replace("\r\n", "\n").split("\n")
    for number, line in enumerate(lines, 1):  # Babel would take a text without its quotes, and cut off both ends
        if not _LINE.fullmatch(line.strip()):
            cause = "It is neither a comment nor a text in double quotes."
            raise _error(name, number, cause, 'Put each text in quotes, and write a quote inside it as \\".')
        # Babel gives each plural entry a list as long as this says.
        if line.lstrip().startswith('"') and re.search(r"(?i)nplurals\s*=(?!\s*[1-9]\s*;)", line):
            raise _error(name, number, *_BAD_PLURAL)
    _refuse_repeats(text := "\n".join(lines), name)
    try:
        return read_po(io.StringIO(text), abort_invalid=True)
    except PoFileError as error:
        raise _error(name, error.lineno + 1, "This line is out of place.", remedy) from None
    except (ValueError, LookupError) as error:
        raise _error(name, None, f"Its header cannot be read ({error}).", remedy) from None


def forms_of(texts: str | Sequence[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _entry(message: "Message", name: str) -> _Entry:
    forms, line = forms_of(message.string), message.lineno or 0
    known = [own for english in forms_of(message.id) for own in _names(english)]
    for form in forms:
        _check_placeholders(form, [*known, "num"] if message.pluralizable else known, name, line)
    if not all(forms):
        raise _error(name, line, "Only some of its plural forms are filled in.", "Fill in all of them, or none.")
    return _Entry(forms, line)


def _plural(catalog: "Catalog", text: str, name: str) -> Callable[[int], int]:
    """The standard library reads the rule, and takes nothing but arithmetic on `n`."""
    try:
        rule = gettext.c2py(catalog.plural_expr)
        if all(0 <= rule(count) < catalog.num_plurals for count in _COUNTS_TRIED):
            return rule
    except (ValueError, ArithmeticError, SyntaxError):
        pass
    line = text.partition("Plural-Forms")[0].count("\n") + 1
    raise _error(name, line, *_BAD_PLURAL)


@lru_cache(4)
def read_catalogue(text: str, name: str) -> Catalogue:
    """An entry that is blank or marked fuzzy keeps its English."""
    catalog = parse(text, name)
    done = [message for message in catalog if message.id and not message.fuzzy and any(forms_of(message.string))]
    return Catalogue(
        name=name,
        language=catalog.locale_identifier or "",
        entries={(message.context, forms_of(message.id)[0]): _entry(message, name) for message in done},
        plural=_plural(catalog, text, name),
    )
