"""The user's files that shape a report: the logo, stylesheets, templates, catalogue and images."""

import base64
import hashlib
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from regreport import limits
from regreport.backends.markdown import local_images
from regreport.catalogue import read_catalogue
from regreport.config.schema import Config, Report
from regreport.errors import ConfigError
from regreport.report.document import SECTIONS, WORDS_FILE
from regreport.report.own import check_blocks
from regreport.results.fonts import check_script
from regreport.text import decoded, suggest
from regreport.wording import BUILTIN

_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


@dataclass(frozen=True)
class Theme:
    """All that rendering takes from the disk, read once."""

    settings: Report
    logo: str = ""
    css: str = ""
    templates: dict[str, str] = field(default_factory=dict)
    images: dict[str, str] = field(default_factory=dict)
    """`data:` URLs, by the paths that the config's Markdown gives."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.logo, self.css, self.templates, *self.images.values())).encode()).hexdigest()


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
    return decoded(content)


def _image(path: Path, key: str) -> str:
    content = _read(path, key)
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
        raise ConfigError(key, f"{path.name} is not an image.", "Use PNG, JPEG, GIF, WebP or SVG.") from None


def _own_templates(folder: Path, given: str) -> dict[str, str]:
    paths = [path for pattern in ("*.html", WORDS_FILE, "sections/*.j2") for path in sorted(folder.glob(pattern))]
    if not any(path.suffix == ".j2" or path.name in BUILTIN.list_templates() for path in paths):
        cause = f"{given} holds no report.html, {WORDS_FILE} or sections."
        raise ConfigError("report.templates", cause, "See docs/templates.md for an example.")
    return {path.relative_to(folder).as_posix(): _text(path, "report.templates") for path in paths}


def _images(config: Config) -> dict[str, str]:
    named = [("report.notes", path) for path in local_images(config.report.notes)]
    for place, block in enumerate(config.report.blocks):
        named += [(f"report.blocks.{place}.markdown", path) for path in local_images(block.markdown)]
        named += [(f"report.blocks.{place}.image", block.image)] if block.image else []
    return {path: _image(config.locate(path), key) for key, path in named}


def load_theme(config: Config) -> Theme:
    settings = config.report
    templates = _own_templates(config.locate(settings.templates), settings.templates) if settings.templates else {}
    known = [*SECTIONS, *(Path(name).stem for name in templates if name.startswith("sections/"))]
    for place, name in enumerate(settings.sections):
        if name not in known:
            cause = f"{name!r} is not a built-in section, and the templates have no sections/{name}.j2."
            raise ConfigError(f"report.sections.{place}", cause, suggest(name, known))
    check_blocks(settings, known)
    if settings.wording:
        path = config.locate(settings.wording)
        templates[path.name] = _text(path, "report.wording")
        catalogue = read_catalogue(templates[path.name], path.name)  # so that a fault shows before the data are read
        if "pdf" in config.output.formats:
            check_script(catalogue.text, "report.wording")
    css = "\n".join(_text(config.locate(path), "report.css") for path in settings.css)
    logo = _image(config.locate(settings.logo), "report.logo") if settings.logo else ""
    return Theme(settings=settings, logo=logo, css=css, templates=templates, images=_images(config))
