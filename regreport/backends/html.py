"""The document through Jinja2: one self-contained page, which is also the source of the PDF."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from jinja2 import ChoiceLoader, DictLoader, StrictUndefined
from markupsafe import Markup, escape
from PIL import Image

from regreport import limits
from regreport.backends.grid import fit_table
from regreport.backends.typeface import FILES
from regreport.config.schema import Config, Report
from regreport.errors import ConfigError
from regreport.report.document import SECTIONS, WORDS_FILE, Document, blaming
from regreport.text import encoding_of, long_date, number, p_value, percent, suggest
from regreport.wording import BUILTIN, Sandbox, bytecode_cache

_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


@dataclass(frozen=True)
class Theme:
    """All that rendering takes from the disk, read once."""

    settings: Report
    logo: str = ""
    css: str = ""
    templates: dict[str, str] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.logo, self.css, self.templates)).encode()).hexdigest()


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _read(path: Path, key: str) -> bytes:
    if not path.is_file() or path.stat().st_size > limits.ASSET_BYTES:
        raise ConfigError(key, f"{path.name} is not a file of at most 5 MB.", "Paths are relative to the config file.")
    return path.read_bytes()


def _text(path: Path, key: str) -> str:
    if path.resolve().suffix != path.suffix:
        raise ConfigError(key, f"{path.name} links to another kind of file.", "Put the file itself there.")
    content = _read(path, key)
    return content.decode(encoding_of(content) or "utf_8", "replace").lstrip("\ufeff")


def _logo(path: Path) -> str:
    content = _read(path, "report.logo")
    if re.match(
        rb"(?s)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*|<!--((?!-->).)*-->\s*|<!DOCTYPE svg[^>\[]*>\s*)*<svg\b",
        content,
    ):
        return data_uri("image/svg+xml", content)
    try:
        with Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS) as image:
            image.load()
            return data_uri(f"image/{str(image.format).lower()}", content)
    except (OSError, ValueError, Image.DecompressionBombError):
        raise ConfigError("report.logo", f"{path.name} is not an image.", "Use PNG, JPEG, GIF, WebP or SVG.") from None


def _own_templates(folder: Path, given: str) -> dict[str, str]:
    paths = [path for pattern in ("*.html", WORDS_FILE, "sections/*.j2") for path in sorted(folder.glob(pattern))]
    if not any(path.suffix == ".j2" or path.name in BUILTIN.list_templates() for path in paths):
        cause = f"{given} holds no report.html, {WORDS_FILE} or sections."
        raise ConfigError("report.templates", cause, "See docs/templates.md for an example.")
    return {path.relative_to(folder).as_posix(): _text(path, "report.templates") for path in paths}


def load_theme(config: Config) -> Theme:
    settings = config.report
    templates = _own_templates(config.locate(settings.templates), settings.templates) if settings.templates else {}
    known = [*SECTIONS, *(Path(name).stem for name in templates if name.startswith("sections/"))]
    for place, name in enumerate(settings.sections):
        if name not in known:
            cause = f"{name!r} is not a built-in section, and the templates have no sections/{name}.j2."
            raise ConfigError(f"report.sections.{place}", cause, suggest(name, known))
    css = "\n".join(_text(config.locate(path), "report.css") for path in settings.css)
    return Theme(settings, _logo(config.locate(settings.logo)) if settings.logo else "", css, templates)


def _markdown(text: str) -> Markup:
    from markdown_it import MarkdownIt

    rendered = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(text)
    return Markup(re.sub(r"<(t[dh])\b", r'<\1 class="t"', re.sub(r"<(/?)h[12]>", r"<\1h3>", rendered)))


@lru_cache(1)
def _environment(overrides: tuple[tuple[str, str], ...]) -> Sandbox:
    environment = Sandbox(
        loader=ChoiceLoader([DictLoader(dict(overrides)), BUILTIN]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=None if overrides else bytecode_cache(),
    )
    environment.filters |= {"markdown": _markdown, "date": long_date, "fit_table": fit_table}
    environment.filters |= {"number": number, "percent": percent, "p_value": p_value}
    return environment


def _around(document: Document, code: str, *names: str) -> list[str]:
    """A message cut at its arguments: words, a name, words, and so on."""
    return document.say(code, **{name: f"\0{name}\0" for name in names}).split("\0")


def _try_setting(document: Document, setting: str) -> Markup:
    parts = _around(document, "try_setting", "setting")
    code = Markup("<code>{}</code>").format(setting)
    return Markup().join(code if place % 2 else escape(part) for place, part in enumerate(parts))


def _page_numbers(document: Document) -> str:
    """The rule that prints them, with every character of its words escaped."""
    counters = {"page": "counter(page)", "pages": "counter(pages)"}
    content = (
        counters.get(part, "") if place % 2 else '"' + "".join(f"\\{ord(letter):06x}" for letter in part) + '"'
        for place, part in enumerate(_around(document, "page_number", *counters))
    )
    return f"@page {{ @bottom-right {{ content: {' '.join(content)} }} }}"


def markup(document: Document, theme: Theme) -> str:
    """Figures and fonts are still references, so that page layout can start before they are drawn."""
    environment = _environment(tuple(theme.templates.items()))
    style, script = (BUILTIN.get_source(environment, name)[0] for name in ("report.css", "report.js"))
    with blaming(theme.templates):
        return environment.get_template("report.html").render(
            document=document,
            sections=document.sections,
            summary=document.summary,
            results=document.json,
            report=theme.settings.model_dump(),
            say=document.say,
            try_setting=partial(_try_setting, document),
            logo=theme.logo,
            style=Markup(style + _page_numbers(document)),
            extra_style=Markup(theme.css.replace("<", "\\3c ")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def self_contained(page: str, images: Sequence[bytes]) -> str:
    for weight, path in FILES.items():
        page = page.replace(f'url("font:{weight}")', f"url({data_uri('font/ttf', path.read_bytes())})", 1)
    return re.sub(r'src="panel:(\d+)"', lambda m: f'src="{data_uri("image/png", images[int(m[1]) - 1])}"', page)
