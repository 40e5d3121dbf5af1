"""A report's HTML, read back as a reader sees it. Nothing here knows how the report is made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

import tinyhtml5

UNSEEN = {"head", "script", "style"}
INLINE = {"a", "b", "code", "em", "i", "small", "span", "strong", "sub", "sup"}


def parse(path: Path) -> Element:
    return tinyhtml5.parse(path.read_text("utf-8"), namespace_html_elements=False)


def text_of(element: Element) -> str:
    """With every kind of space, and the padding that aligns decimals, as one plain space."""
    return " ".join("".join(element.itertext()).split())


@dataclass(frozen=True)
class PrintedTable:
    caption: str
    heads: list[str]
    """A head under a spanning one reads "95% CI / Low"."""
    rows: list[list[str]]
    marked: list[bool]


def read_table(table: Element) -> PrintedTable:
    levels = [
        [text_of(cell) for cell in row for _ in range(int(cell.get("colspan", "1")))]
        for row in table.findall("thead/tr")
    ]
    body, caption = table.findall("tbody/tr"), table.find("caption")
    return PrintedTable(
        caption="" if caption is None else text_of(caption),
        heads=[" / ".join(filter(None, parts)) for parts in zip(*levels, strict=True)],
        rows=[[text_of(cell) for cell in row] for row in body],
        marked=["marked" in row.get("class", "").split() for row in body],
    )


def _table_lines(table: PrintedTable) -> Iterator[str]:
    grid = [table.heads, *table.rows] if table.heads else table.rows
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    marks = [False] * (len(grid) - len(table.rows)) + table.marked
    if table.caption:
        yield table.caption
    for row, marked in zip(grid, marks, strict=True):
        yield ("* " if marked else "  ") + " | ".join(map(str.ljust, row, widths)).rstrip()


def _lines(element: Element) -> Iterator[str]:
    tag = element.tag
    if not isinstance(tag, str) or tag in UNSEEN:  # a comment's tag is a function
        return
    if tag == "table":
        yield from ["", *_table_lines(read_table(element)), ""]
    elif tag == "img":
        yield f"[{element.get('alt')}]"
    elif tag == "nav":
        entries = (" ".join(" ".join(item.itertext()).split()) for item in element.iter("li"))
        yield from ["", "Contents: " + "; ".join(entries)]
    elif re.fullmatch(r"h\d", tag):
        yield from ["", f"{'#' * int(tag[1])} {text_of(element)}", ""]
    elif (element.text or "").strip() or all(child.tag in INLINE for child in element):
        if text := text_of(element):
            yield f"- {text}" if tag == "li" else text
    else:
        for child in element:
            yield from _lines(child)


def as_text(page: Element) -> str:
    """A line for each heading, paragraph, picture and table row. A star stands for a highlighted row."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_lines(page))).strip() + "\n"
