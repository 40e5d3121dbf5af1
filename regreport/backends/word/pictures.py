"""Pictures in a Word file: ours, and a user's in any of the formats that a config accepts."""

import base64
import io
import re
from dataclasses import dataclass, replace
from typing import Self

from docx.oxml.ns import nsdecls, qn
from docx.oxml.parser import parse_xml
from docx.shared import Pt
from PIL import Image, ImageOps

from regreport.backends.word.markup import Element, legal, w
from regreport.backends.word.package import Package

_POINTS_IN = {"": 0.75, "px": 0.75, "pt": 1, "pc": 12, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72}
_NUMBER = r"\d*\.?\d+"
_OFFICE = "http://schemas.microsoft.com/office/drawing"
_GRAPHIC = """
<wp:cNvGraphicFramePr><a:graphicFrameLocks noChangeAspect="1"/></wp:cNvGraphicFramePr>
<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture"><pic:pic>
  <pic:nvPicPr><pic:cNvPr id="0" name=""/><pic:cNvPicPr/></pic:nvPicPr>
  <pic:blipFill><a:blip r:embed="{image}">{svg}</a:blip><a:stretch><a:fillRect/></a:stretch></pic:blipFill>
  <pic:spPr>
    <a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>
  </pic:spPr>
</pic:pic></a:graphicData></a:graphic>"""
_INLINE = """
<wp:inline {spaces} distT="0" distB="0" distL="0" distR="0">
  <wp:extent {size}/><wp:docPr id="{id}" name="{id}">{marks}</wp:docPr>{graphic}
</wp:inline>"""
_IN_THE_CORNER = """
<wp:anchor {spaces} distT="0" distB="0" distL="180000" distR="0" simplePos="0" relativeHeight="1" behindDoc="0"
    locked="0" layoutInCell="1" allowOverlap="0">
  <wp:simplePos x="0" y="0"/>
  <wp:positionH relativeFrom="margin"><wp:align>right</wp:align></wp:positionH>
  <wp:positionV relativeFrom="margin"><wp:align>top</wp:align></wp:positionV>
  <wp:extent {size}/><wp:wrapSquare wrapText="left"/><wp:docPr id="{id}" name="{id}">{marks}</wp:docPr>{graphic}
</wp:anchor>"""
_SVG = """
<a:extLst><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}">
  <asvg:svgBlip xmlns:asvg="{office}/2016/SVG/main" r:embed="{svg}"/>
</a:ext></a:extLst>"""
_DECORATIVE = f"""
<a:extLst><a:ext uri="{{C183D7F6-B498-43B3-948B-1728B52AA6E4}}">
  <adec:decorative xmlns:adec="{_OFFICE}/2017/decorative" val="1"/>
</a:ext></a:extLst>"""


@dataclass(frozen=True)
class Picture:
    content: bytes
    """A PNG or a JPEG."""
    width: float
    height: float
    svg: bytes = b""
    """Shown in its place by a program that can."""

    def scaled(self, factor: float) -> Self:
        return replace(self, width=factor * self.width, height=factor * self.height)

    def within(self, width: float, height: float) -> Self:
        return self.scaled(min(width / self.width, height / self.height, 1))


def saved(image: Image.Image, kind: str = "PNG") -> bytes:
    file = io.BytesIO()
    image.save(file, kind, quality=95)
    return file.getvalue()


def picture_of(url: str) -> Picture:
    """From a `data:` URL, at the size that a browser gives it. It is saved afresh, as Word reads few variants."""
    kind, _, encoded = url.partition(";base64,")
    content = base64.b64decode(encoded)
    if kind.endswith("svg+xml"):
        width, height = _svg_size(content.decode(errors="replace"))
        return Picture(saved(Image.new("RGBA", (1, 1))), width=width, height=height, svg=content)
    with Image.open(io.BytesIO(content)) as image:
        upright = ImageOps.exif_transpose(image)
    content = saved(upright.convert("RGB"), "JPEG") if kind.endswith("jpeg") else saved(upright.convert("RGBA"))
    return Picture(content, width=upright.width, height=upright.height).scaled(_POINTS_IN["px"])


def _svg_size(source: str) -> tuple[float, float]:
    tag = re.sub(r"(?s)<!--.*?-->", "", source).partition("<svg")[2].partition(">")[0]
    lengths = (re.search(rf"""\s{side}\s*=\s*["']({_NUMBER})([a-z]*)["']""", tag) for side in ("width", "height"))
    width, height = (float(found[1]) * _POINTS_IN.get(found[2], 0) if found else 0 for found in lengths)
    box = re.search(rf"""viewBox\s*=\s*["'][^"']*?[\s,]({_NUMBER})[\s,]+({_NUMBER})\s*["']""", tag)
    shape = float(box[1]) / float(box[2]) if box and float(box[1]) and float(box[2]) else 2
    width = width or height * shape or 487
    return width, height or width / shape


def drawing(package: Package, picture: Picture, alt: str, *, in_corner: bool = False) -> Element:
    """A run that holds the picture. One without `alt` is marked as decoration."""
    size = f'cx="{max(Pt(picture.width), 1)}" cy="{max(Pt(picture.height), 1)}"'
    svg = _SVG.format(office=_OFFICE, svg=package.add_svg(picture.svg)) if picture.svg else ""
    frame: Element = parse_xml(
        (_IN_THE_CORNER if in_corner else _INLINE).format(
            spaces=nsdecls("wp", "a", "pic", "r"),
            size=size,
            id=package.next_id(),
            marks="" if alt else _DECORATIVE,
            graphic=_GRAPHIC.format(image=package.add_image(picture.content), svg=svg, size=size),
        )
    )
    if alt:
        frame.find(qn("wp:docPr")).set("descr", legal(alt))
    return w("r", w("drawing", frame))
