"""Panels reach a PDF last. Pages are laid out around blanks, whose pixels are replaced before the file is written.

So layout need not wait for the drawing, and WeasyPrint does not unpack each PNG only to compress it again.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from PIL import Image

Images = Callable[[], Sequence[bytes]]
"""Gives a PNG for each panel, in RGB and not interlaced. It may have to wait for them, so it is called last."""

_MARK = b"regreport panel "


def with_blanks(page: str) -> str:
    """Each panel's address also gives its size, as `blank` needs."""
    return re.sub(r'src="(panel:\d+)" width="(\d+)" height="(\d+)"', r'src="\1:\2:\3"', page)


def blank(url: str) -> bytes | None:
    """If this is a panel's address, a JPEG of its size that names it. A PDF takes a JPEG as it is, comment and all."""
    if not (found := re.fullmatch(r"panel:([1-9]\d*):(\d{1,4}):(\d{1,4})", url)):
        return None
    file = io.BytesIO()
    Image.new("L", (int(found[2]), int(found[3]))).save(file, "JPEG", comment=_MARK + found[1].encode() + b".")
    return file.getvalue()


def fill_blanks(images: Images, document: Any, pdf: Any) -> None:
    """Given `images`, a `finisher` for WeasyPrint. A PDF reads a PNG's rows as they stand (ISO 32000, 7.4.4.4)."""
    from pydyf import Dictionary, Stream

    for image in pdf.objects:
        is_jpeg = isinstance(image, Stream) and image.extra.get("Filter") == "/DCTDecode"
        if is_jpeg and (named := re.search(_MARK + rb"(\d+)\.", image.data)):
            png = images()[int(named[1]) - 1]
            wide, tall = Image.open(io.BytesIO(png)).size
            image.stream = [b"".join(_compressed_rows(png))]
            image.extra.update(
                Width=wide,
                Height=tall,
                ColorSpace="/DeviceRGB",
                Filter="/FlateDecode",
                DecodeParms=Dictionary({"Predictor": 15, "Colors": 3, "Columns": wide}),
            )


def _compressed_rows(png: bytes) -> Iterator[bytes]:
    """After its signature, a PNG is a series of chunks: a length, a name, the content and a checksum."""
    start = 8
    while start < len(png):
        length, name = struct.unpack_from(">I4s", png, start)
        if name == b"IDAT":
            yield png[start + 8 : start + 8 + length]
        start += length + 12
