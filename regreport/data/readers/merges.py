"""Merged cells, whose value a workbook stores only in the first."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from regreport.data.readers import grid

Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of the first cell and of the last, counted from 0."""
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def fill_down(rows: list[list[Any]], merges: Iterable[Merge], left: int) -> None:
    """`left` is the sheet's column at which the rows begin. An empty row stays empty, as under a tall title."""
    for (top, column), (bottom, _) in merges:
        if top < len(rows) and 0 <= column - left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if row[column - left] != "":
                    break  # pandas writes spans that are too long
                if not grid.is_blank(row):
                    row[column - left] = rows[top][column - left]


def open_document_merges(path: Path, sheet: str) -> Iterator[Merge]:
    """calamine gives these only for Excel's formats."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    tables = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    top = 0
    for row in next(table for table in tables if table.get(f"{_TABLE}name") == sheet).iter(f"{_TABLE}table-row"):
        column = 0
        for cell in row:
            if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                yield (top, column), (top + height - 1, column)
            column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))
