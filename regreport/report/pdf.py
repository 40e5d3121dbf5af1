"""Pages through WeasyPrint, in a helper process. Layout runs while the figures are still being drawn.

The state here and in WeasyPrint belongs to the process, so a process makes one PDF at a time.
"""

import contextlib
import io
import logging
import os
import re
import struct
from datetime import datetime
from typing import Any

from regreport.errors import OutputError
from regreport.report.typeface import BOX, FILES

_VARIANTS = {"plain": None, "archival": "pdf/a-3b", "tagged": "pdf/ua-1"}
PANGO_REMEDY = (
    "Run `apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` or `brew install pango`, "
    "or on Windows install it with MSYS2, or leave `pdf` out of `output.formats`."
)
_pending: dict[str, Any] = {"boxes": {}}


def ready() -> None:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its own advice
            import weasyprint  # noqa: F401
    except OSError:
        raise OutputError("output.formats", "A PDF needs Pango, which is not installed.", PANGO_REMEDY) from None


def warm_up() -> None:
    """The first page costs more than any other, so it is paid for before there is a report."""
    ready()
    lay_out("<p>0", [], "plain", "2000-01-01").write_pdf()


class _Picture:
    """WeasyPrint's image interface, for an RGB PNG that arrives after layout and is embedded as it is."""

    def __init__(self, number: int, size: tuple[int, int]) -> None:
        self.id, self.size, self.png = f"panel{number}", size, b""

    def get_intrinsic_size(self, resolution: float, font_size: float) -> tuple[float, float, float]:
        return self.size[0] / 0.75, self.size[1] / 0.75, self.size[0] / self.size[1]

    def draw(self, stream: Any, width: float, height: float, style: Any) -> None:
        name = stream.add_image(self, False, 1)
        stream.transform(width, 0, 0, -height, 0, height)
        stream.draw_x_object(name)

    def get_x_object(self, interpolate: bool, dpi_ratio: float) -> Any:
        import pydyf

        width, height = struct.unpack(">II", self.png[16:24])
        chunks, position = [], 8
        while position < len(self.png):
            length, kind = struct.unpack_from(">I4s", self.png, position)
            chunks.append(self.png[position + 8 : position + 8 + length] if kind == b"IDAT" else b"")
            position += length + 12
        image = {
            "Type": "/XObject",
            "Subtype": "/Image",
            "Width": width,
            "Height": height,
            "BitsPerComponent": 8,
        }
        filters = pydyf.Dictionary({"Predictor": 15, "Columns": width, "Colors": 3})
        coding = {"ColorSpace": "/DeviceRGB", "Filter": "/FlateDecode", "DecodeParms": filters}
        return pydyf.Stream([b"".join(chunks)], pydyf.Dictionary(image | coding))


class _Watch(logging.Handler):
    """WeasyPrint only logs a missing glyph or resource, and carries on."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if found := re.search(r"\.notdef.*U\+([0-9A-Fa-f]+)", message):
            _pending["boxes"][int(found[1], 16)] = BOX
        elif record.levelno >= logging.ERROR:
            remedy = "Rendering reads no file or address: embed what a template or stylesheet needs as a data: URL."
            raise OutputError("report", f"{message[:200]}.", remedy)


def lay_out(page: str, sizes: list[tuple[int, int]], variant: str, time: str) -> Any:
    ready()
    from weasyprint import HTML
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if font := {f"font:{weight}": path for weight, path in FILES.items()}.get(url):
                return URLFetcherResponse(url, font.read_bytes())
            return super().fetch(url, headers)

    os.environ["SOURCE_DATE_EPOCH"] = str(int(datetime.fromisoformat(time).timestamp()))  # for font subsets
    logging.getLogger("weasyprint").handlers = [_Watch(logging.WARNING)]
    pictures = {f"panel:{number}": _Picture(number, size) for number, size in enumerate(sizes, 1)}
    options = {"pdf_variant": _VARIANTS[variant], "pdf_tags": variant == "tagged"}
    printed = re.sub(r"(?s)@media screen \{.*?\n\}\n", "", page)  # it would parse these rules only to skip them
    document = HTML(string=printed, url_fetcher=Fetcher(allowed_protocols={"data"}))
    _pending.update(document=document.render(cache=dict(pictures), **options), pictures=pictures, options=options)
    return _pending["document"]


def start(page: str, sizes: list[tuple[int, int]], variant: str, time: str) -> None:
    _pending.update(page=page, layout=(sizes, variant, time), boxes={})
    lay_out(page, sizes, variant, time)


def _written(images: list[bytes]) -> bytes:
    for picture, png in zip(_pending["pictures"].values(), images, strict=True):
        picture.png = png
    return bytes(_pending.pop("document").write_pdf(**_pending["options"]))


def finish(images: list[bytes]) -> bytes:
    content = _written(images)
    if not _pending["boxes"]:
        return content
    # A missing glyph shows only now. Left in, it breaks PDF/A, and some readers can no longer search the text.
    lay_out(_pending["page"].translate(_pending["boxes"]), *_pending["layout"])
    return _written(images)
