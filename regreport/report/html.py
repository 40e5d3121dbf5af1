"""The document through Jinja2: one self-contained page, which is also the source of the PDF."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from jinja2 import ChoiceLoader, DictLoader, PackageLoader, StrictUndefined, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from PIL import Image

from regreport import limits
from regreport.config.schema import Config, Report
from regreport.errors import ConfigError
from regreport.report.document import Document
from regreport.report.grid import fit_table
from regreport.report.typeface import FILES
from regreport.results.stored import plain
from regreport.text import encoding_of, number, p_value, percent

_BUILTIN = PackageLoader("regreport.templates", "")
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


def load_theme(config: Config) -> Theme:
    settings, templates = config.report, {}
    if settings.templates:
        folder = config.locate(settings.templates)
        templates = {path.name: _text(path, "report.templates") for path in sorted(folder.glob("*.html"))}
        if not templates.keys() & set(_BUILTIN.list_templates()):
            cause = f"{settings.templates} holds no report.html."
            raise ConfigError("report.templates", cause, "See docs/templates.md for an example.")
    css = "\n".join(_text(config.locate(path), "report.css") for path in settings.css)
    return Theme(settings, _logo(config.locate(settings.logo)) if settings.logo else "", css, templates)


def _markdown(text: str) -> Markup:
    from markdown_it import MarkdownIt

    rendered = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(text)
    return Markup(re.sub(r"<(t[dh])\b", r'<\1 class="t"', re.sub(r"<(/?)h[12]>", r"<\1h3>", rendered)))


def _date(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%B %Y}"


@lru_cache(1)
def _environment(overrides: tuple[tuple[str, str], ...]) -> ImmutableSandboxedEnvironment:
    environment = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader([DictLoader(dict(overrides)), _BUILTIN]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"markdown": _markdown, "date": _date, "fit_table": fit_table}
    environment.filters |= {"number": number, "percent": percent, "p_value": p_value}
    return environment


def markup(document: Document, theme: Theme) -> str:
    """Figures and fonts are still references, so that page layout can start before they are drawn."""
    environment = _environment(tuple(theme.templates.items()))
    style, script = (_BUILTIN.get_source(environment, name)[0] for name in ("report.css", "report.js"))
    context = {
        "document": document,
        "sections": document.sections,
        "summary": document.summary,
        "results": plain(document._results) if theme.templates else None,
        "report": theme.settings.model_dump(),
        "logo": theme.logo,
        "style": Markup(style),
        "extra_style": Markup(theme.css.replace("<", "\\3c ")),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    try:
        return environment.get_template("report.html").render(context)
    except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        if not theme.templates:
            raise
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        cause = f"The template failed ({type(error).__name__}{line}: {error})."
        raise ConfigError("report.templates", cause, "See docs/templates.md for the blocks and names.") from None


def self_contained(page: str, images: Sequence[bytes]) -> str:
    for weight, path in FILES.items():
        page = page.replace(f'url("font:{weight}")', f"url({data_uri('font/ttf', path.read_bytes())})", 1)
    return re.sub(r'src="panel:(\d+)"', lambda m: f'src="{data_uri("image/png", images[int(m[1]) - 1])}"', page)
