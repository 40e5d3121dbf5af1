"""A table fitted to the page: text wraps, optional columns give way, and the rest splits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from regreport.backends.forest import PlacedForest, place_forest
from regreport.backends.typeface import width
from regreport.report.blocks import ReportTable, TableColumn

PAGE_WIDTH = 487  # points between the margins of A4; Letter is wider
SIZE = 8.5
_GAP_BEFORE_NUMBERS, _GAP_BEFORE_TEXT = 9, 15
_WRAPS_AT = 80
_LONGEST_HEAD_WORD = 62
_INDENT = SIZE
_LEAST_FOREST, _FULL_FOREST = 120, 190


@dataclass(frozen=True)
class GridRow:
    cells: list[tuple[str, str]]
    """Each one's text and class."""
    marked: bool
    heading: bool
    indented: bool
    links: dict[int, str]
    """The folders of other reports, by the place of the cell."""


@dataclass(frozen=True)
class Grid:
    widths: list[float]
    """Percentages."""
    narrow: bool
    overs: list[tuple[str, int]]
    heads: list[tuple[str, bool]]
    rows: list[GridRow]
    forests: dict[int, PlacedForest]
    """By the place of their column."""


@dataclass(frozen=True)
class FittedTable:
    grids: list[Grid]
    """The pieces to print."""
    more_columns: int
    more_rows: int
    """What only the exported table holds."""


def _after_point(text: str) -> int:
    """How many characters follow the units digit."""
    found = re.match(r"[<−+]?[\d,]+(.*)", text)
    return len(found[1]) if found else 0


def _pads(column: TableColumn) -> list[str]:
    """Classes that line up the decimal points: `d3` pads by three digits, `p3` by a point and two."""
    if not column.numeric:
        return ["t"] * len(column.texts)
    tails = list(map(_after_point, column.texts))
    longest = max(tails, default=0)
    if any("e" in text or "%" in text or " " in text for text in column.texts) or longest > 9:
        return [""] * len(tails)
    return [f"{'d' if tail else 'p'}{longest - tail}" if tail < longest else "" for tail in tails]


@lru_cache(64)
def _needs(column: TableColumn) -> tuple[float, float]:
    """The least width that breaks no number, and the width that wraps nothing."""
    if column.forest:
        return _LEAST_FOREST, _FULL_FOREST
    head = min(max((width(word, SIZE, 600) for word in column.head.split(" ")), default=0), _LONGEST_HEAD_WORD)
    padded = (
        width(text, SIZE, 600) + SIZE / 2 * int(pad[1:] or 0)
        for text, pad in zip(column.texts, _pads(column), strict=True)
    )
    body = max(padded, default=0)
    gap = _GAP_BEFORE_NUMBERS if column.numeric else _GAP_BEFORE_TEXT
    least = max(head, body if column.numeric else min(body, _WRAPS_AT))
    return least + gap, max(least, body, min(width(column.head, SIZE, 600), 90)) + gap


def _rows(columns: Sequence[TableColumn], table: ReportTable) -> list[GridRow]:
    cells = zip(*(zip(column.texts, _pads(column), strict=True) for column in columns), strict=True)
    return [
        GridRow(
            cells=list(row),
            marked=bool(table.marked) and table.marked[index],
            heading=bool(table.headings) and table.headings[index],
            indented=any(table.headings[:index]) and not table.headings[index],
            links={place: link for place, own in enumerate(columns) if own.links and (link := own.links[index])},
        )
        for index, row in enumerate(cells)
    ]


def _grid(columns: Sequence[TableColumn], table: ReportTable) -> Grid:
    least, wanted = map(list, zip(*map(_needs, columns), strict=True))
    wanted[0] += _INDENT if any(table.headings) else 0
    widths, spare = list(least), PAGE_WIDTH - sum(least)
    for numeric in (False, True):  # text stops wrapping before heads do
        lack = [w - n if c.numeric == numeric else 0 for c, n, w in zip(columns, least, wanted, strict=True)]
        given = min(spare, sum(lack))
        widths = [old + given * more / (sum(lack) or 1) for old, more in zip(widths, lack, strict=True)]
        spare -= given
    forests = {place: place_forest(c.forest, len(c.texts)) for place, c in enumerate(columns) if c.forest}
    narrow = spare > 0.55 * PAGE_WIDTH and not forests
    total = PAGE_WIDTH * (0.6 if narrow else 1)
    share = (total - sum(widths)) / len(widths)
    overs = [(over, len(list(group))) for over, group in groupby(column.over for column in columns)]
    return Grid(
        widths=[round(100 * (own + share) / total, 2) for own in widths],
        narrow=narrow,
        overs=overs if any(over for over, _ in overs) else [],
        heads=[(column.head, column.numeric) for column in columns],
        rows=_rows(columns, table),
        forests=forests,
    )


def fit_table(table: ReportTable) -> FittedTable:
    printed = (column for column in table.columns if column.head or column.forest)
    columns = [replace(column, texts=column.texts[: table.most_rows]) for column in printed]
    room = PAGE_WIDTH - sum(_needs(column)[0] for column in columns if not column.optional)
    kept = []
    for column in columns:
        room -= _needs(column)[0] if column.optional and room >= 0 else 0
        if room >= 0 or not column.optional:
            kept.append(column)
    pieces = [[kept[0]]]
    for _, group in groupby(kept[1:], lambda column: column.over or id(column)):
        together = list(group)
        for run in [together] if len(together) <= 4 else [[column] for column in together]:
            if len(pieces[-1]) > 1 and sum(_needs(column)[0] for column in (*pieces[-1], *run)) > PAGE_WIDTH:
                pieces.append([kept[0]])
            pieces[-1] += run
    return FittedTable(
        grids=[_grid(piece, table) for piece in pieces],
        more_columns=len(columns) - len(kept) + table.unlisted,
        more_rows=max(len(table.columns[0].values) - table.most_rows, 0),
    )
