"""WordprocessingML from small parts. Texts enter only as the content of elements, so none can become markup or a field.

Lengths are in points. Word refuses properties that are out of the schema's order, which the functions here keep.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement

from regreport.backends.typeface import BOX

Element = Any
"""One of lxml's, which has no types."""
_SPACES = re.compile(r"[\t-\r]")
_FORBIDDEN = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def legal(text: str) -> str:
    """On one line, and with a box for each character that XML cannot hold."""
    return _FORBIDDEN.sub(BOX, _SPACES.sub(" ", text))


def twips(points: float) -> int:
    return round(20 * points)


def w(tag: str, /, *children: Element | None, **attributes: object) -> Element:
    element: Element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): legal(str(own)) for key, own in attributes.items()})
    element.extend(child for child in children if child is not None)
    return element


def _holding(tag: str, text: str) -> Element:
    element = w(tag)
    element.text = legal(text)
    element.set(qn("xml:space"), "preserve")
    return element


def run(text: str, style: str = "", *, bold: bool = False, italic: bool = False, size: float = 0) -> Element:
    looks = w(
        "rPr",
        w("rStyle", val=style) if style else None,
        w("b") if bold else None,
        w("i") if italic else None,
        w("sz", val=round(2 * size)) if size else None,
    )
    return w("r", looks if len(looks) else None, _holding("t", text))


def styled(plain: Element, style: str) -> Element:
    """Gives a style to a run that has none."""
    plain.insert(0, w("rPr", w("rStyle", val=style)))
    return plain


def tab() -> Element:
    return w("r", w("tab"))


def line_break() -> Element:
    return w("r", w("br"))


def field_start(instruction: str) -> list[Element]:
    parts = (w("fldChar", fldCharType="begin"), _holding("instrText", f" {instruction} "))
    return [w("r", part) for part in (*parts, w("fldChar", fldCharType="separate"))]


def field_end() -> Element:
    return w("r", w("fldChar", fldCharType="end"))


def field(instruction: str, shown: object) -> list[Element]:
    """`shown` stands until Word works the field out again."""
    return [*field_start(instruction), run(str(shown)), field_end()]


def filled(message: str, parts: Mapping[str, Sequence[Element]]) -> list[Element]:
    """A message that was given `slots`, with the parts in their places. Each may be used more than once."""
    content: list[Element] = []
    for place, piece in enumerate(message.split("\0")):
        if place % 2 and piece in parts:
            content += [deepcopy(part) for part in parts[piece]]
        elif piece:
            content.append(run(piece))
    return content


def slots(names: Iterable[str]) -> dict[str, str]:
    return {name: f"\0{name}\0" for name in names}


def paragraph(
    style: str,
    content: Iterable[Element] = (),
    *,
    keep: bool = False,
    numbering: Element | None = None,
    stops: Sequence[tuple[str, float]] = (),
    left: float = 0,
    right: float = 0,
    align: str = "",
) -> Element:
    """`keep` holds it on the page of the next. `stops` are tab stops, each a kind and a place."""
    indents = {side: twips(points) for side, points in (("left", left), ("right", right)) if points}
    looks = w(
        "pPr",
        w("pStyle", val=style),
        w("keepNext") if keep else None,
        numbering,
        w("tabs", *(w("tab", val=kind, pos=twips(place)) for kind, place in stops)) if stops else None,
        w("ind", **indents) if indents else None,
        w("jc", val=align) if align else None,
    )
    return w("p", looks, *content)


def is_table(element: Element) -> bool:
    return bool(element.tag == qn("w:tbl"))


def set_apart(elements: Sequence[Element]) -> list[Element]:
    """Word joins tables that touch, and a body or a cell must end with a paragraph."""
    spaced = []
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        spaced.append(element)
        if is_table(element) and (following is None or is_table(following)):
            spaced.append(paragraph("Spacer"))
    return spaced or [paragraph("Spacer")]


def cell(
    content: Sequence[Element], width: float, *, span: int = 1, ruled: bool = False, fill: str = "", upright: str = ""
) -> Element:
    """`ruled` draws a line under it. `upright` says where its content sits, if not at the top."""
    looks = w(
        "tcPr",
        w("tcW", w=twips(width), type="dxa"),
        w("gridSpan", val=span) if span > 1 else None,
        w("tcBorders", w("bottom", val="single", sz=4, space=0, color="auto")) if ruled else None,
        w("shd", val="clear", color="auto", fill=fill) if fill else None,
        w("vAlign", val=upright) if upright else None,
    )
    return w("tc", looks, *set_apart(content))


def row(cells: Iterable[Element], *, head: bool = False, whole: bool = True) -> Element:
    """A head is repeated on each page. A row that is kept whole loses whatever does not fit on one page."""
    return w("tr", w("trPr", w("cantSplit") if whole else None, w("tblHeader") if head else None), *cells)


def table(style: str, widths: Sequence[float], rows: Sequence[Element], *, title: str = "") -> Element:
    headed = rows[0].find(f"{qn('w:trPr')}/{qn('w:tblHeader')}") is not None
    looks = w(
        "tblPr",
        w("tblStyle", val=style),
        w("tblW", w=sum(map(twips, widths)), type="dxa"),
        w("tblLayout", type="fixed"),
        w("tblLook", val="0620" if headed else "0600"),
        w("tblCaption", val=title[:255]) if title else None,
    )
    return w("tbl", looks, w("tblGrid", *(w("gridCol", w=twips(width)) for width in widths)), *rows)
