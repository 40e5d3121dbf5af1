"""A table fitted to the page: text wraps, optional columns give way, the type shrinks a little, and the rest splits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, groupby
from operator import attrgetter

from regreport.backends.forest import PlacedForest, place_forest
from regreport.backends.typeface import shortened, width
from regreport.report.blocks import ReportTable, TableColumn

PAGE_WIDTH = 487  # points between the margins of A4; Letter is wider
SIZE = 8.5
_GAP_BEFORE_NUMBERS, _GAP_BEFORE_TEXT, _GAP_BEFORE_OVER = 7, 15, 11
_WRAPS_AT = 80
_LONGEST_HEAD_WORD = 80
_SHORT_HEAD = 85
_LEAST_SCALE = 0.86
_MOST_TOGETHER = 4  # columns under one head that a split does not part
_LONGEST_HEAD, _LONGEST_CELL = 160, 600  # characters, so that a row is never taller than a page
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
    scale: float
    """Of its type against `SIZE`. Under 1 where that saves a split or a wrapped head."""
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


def _after_point(text: str, point: str) -> int:
    """How many characters follow the units digit."""
    found = re.match(rf"[<−+]?\d+(?:[^\d{point} e]\d+)*(.*)", text)  # any other mark groups thousands
    return len(found[1]) if found else 0


def _pads(column: TableColumn) -> list[str]:
    """Classes that line up the decimal points: `d3` pads by three digits, `p3` by a point and two."""
    if not column.numeric:
        return ["t"] * len(column.texts)
    tails = [_after_point(text, column.point) for text in column.texts]
    longest = max(tails, default=0)
    if any("e" in text or "%" in text or " " in text for text in column.texts) or longest > 9:
        return [""] * len(tails)
    return [f"{'d' if tail else 'p'}{longest - tail}" if tail < longest else "" for tail in tails]


@dataclass(frozen=True)
class _Need:
    """A column's widths, each at least the one before."""

    least: float
    """It breaks no number and no word."""
    fair: float
    """Nor does a short head wrap."""
    body: float
    """Nor does any cell."""
    full: float
    """Nor does a long head."""


@lru_cache(64)
def _need(column: TableColumn) -> _Need:
    if column.forest:
        return _Need(least=_LEAST_FOREST, fair=_LEAST_FOREST, body=_FULL_FOREST, full=_FULL_FOREST)
    head = width(column.head, SIZE, 600)
    word = min(max(width(word, SIZE, 600) for word in column.head.split(" ")), _LONGEST_HEAD_WORD)
    padded = (
        width(text, SIZE, 600) + SIZE / 2 * int(pad[1:] or 0)
        for text, pad in zip(column.texts, _pads(column), strict=True)
    )
    body = max(padded, default=0)
    gap = _GAP_BEFORE_NUMBERS if column.numeric else _GAP_BEFORE_TEXT
    least = max(word, body if column.numeric else min(body, _WRAPS_AT))
    widths = accumulate([least, head if head <= _SHORT_HEAD else 0, body, head], max)
    return _Need(*(own + gap for own in widths))


def _needs(columns: Sequence[TableColumn]) -> list[_Need]:
    """Columns also share what the head that spans them lacks."""
    needs = []
    for over, group in groupby(columns, attrgetter("over")):
        own = list(map(_need, group))
        head = width(over, SIZE, 600) + _GAP_BEFORE_OVER
        lack = max(head - sum(need.fair for need in own), 0) / len(own) if over else 0
        for need in own:
            fair = need.fair + (lack if head <= _SHORT_HEAD * len(own) else 0)
            needs.append(replace(need, fair=fair, body=max(need.body, fair), full=max(need.full, need.fair + lack)))
    return needs


def _fair_width(columns: Sequence[TableColumn]) -> float:
    return sum(need.fair for need in _needs(columns))


def _least_width(columns: Sequence[TableColumn]) -> float:
    return sum(_need(column).least for column in columns)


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


def _shared(spare: float, lack: Sequence[float]) -> list[float]:
    """Small wants are met first, so that as few columns wrap as can be."""
    given = [0.0] * len(lack)
    for served, place in enumerate(sorted(range(len(lack)), key=lack.__getitem__)):
        given[place] = min(lack[place], spare / (len(lack) - served))
        spare -= given[place]
    return given


def _grid(columns: Sequence[TableColumn], table: ReportTable) -> Grid:
    needs = _needs(columns)
    scale = min(max(PAGE_WIDTH / _fair_width(columns), _LEAST_SCALE), 1)
    widths = [need.least for need in needs]
    spare = PAGE_WIDTH / scale - sum(widths)
    for stage in map(attrgetter, ("fair", "body", "full")):
        wanted = list(map(stage, needs))
        wanted[0] += _INDENT if any(table.headings) else 0
        lack = [max(want - has, 0) for want, has in zip(wanted, widths, strict=True)]
        given = _shared(max(spare, 0), lack)
        widths = [has + more for has, more in zip(widths, given, strict=True)]
        spare -= sum(given)
    forests = {place: place_forest(c.forest, len(c.texts)) for place, c in enumerate(columns) if c.forest}
    narrow = spare > 0.55 * PAGE_WIDTH and not forests
    total = PAGE_WIDTH * (0.6 if narrow else 1 / scale)
    share = (total - sum(widths)) / len(widths)
    overs = [(over, len(list(group))) for over, group in groupby(column.over for column in columns)]
    if not overs[0][0] and overs[0][1] > 1:  # on a phone the first cell stays in view, and would hide those after it
        overs[:1] = [("", 1), ("", overs[0][1] - 1)]
    return Grid(
        widths=[round(100 * (own + share) / total, 2) for own in widths],
        narrow=narrow,
        scale=round(scale, 3),
        overs=overs if any(over for over, _ in overs) else [],
        heads=[(column.head, column.numeric) for column in columns],
        rows=_rows(columns, table),
        forests=forests,
    )


def _packed(first: TableColumn, runs: Sequence[Sequence[TableColumn]], room: float) -> list[list[TableColumn]]:
    pieces = [[first]]
    for run in runs:
        if len(pieces[-1]) > 1 and _least_width([*pieces[-1], *run]) > room:
            pieces.append([first])
        pieces[-1] += run
    return pieces


def _pieces(columns: Sequence[TableColumn]) -> list[list[TableColumn]]:
    """As few as will fit, and as even as they can be, so that the last is no lone column. Each repeats the first."""
    runs: list[list[TableColumn]] = []
    for _, group in groupby(columns[1:], lambda column: column.over or id(column)):
        together = list(group)
        fits = len(together) <= _MOST_TOGETHER and _least_width([columns[0], *together]) <= PAGE_WIDTH
        runs += [together] if fits else [[column] for column in together]
    if _least_width(columns) <= PAGE_WIDTH / _LEAST_SCALE:
        return [list(columns)]
    pieces = _packed(columns[0], runs, PAGE_WIDTH)
    for room in range(PAGE_WIDTH, 0, -10):
        if len(narrower := _packed(columns[0], runs, room)) > len(pieces):
            break
        pieces = narrower
    return pieces


def _printed(column: TableColumn, rows: int) -> TableColumn:
    return replace(
        column,
        head=shortened(column.head, _LONGEST_HEAD),
        over=shortened(column.over, _LONGEST_HEAD),
        texts=[shortened(text, _LONGEST_CELL) for text in column.texts[:rows]],
    )


def fit_table(table: ReportTable) -> FittedTable:
    columns = [_printed(column, table.most_rows) for column in table.columns if column.head or column.forest]
    kept = list(columns)
    optional = [column for column in columns if column.optional]
    while optional and _fair_width(kept) > PAGE_WIDTH:
        kept.remove(optional.pop())
    return FittedTable(
        grids=[_grid(piece, table) for piece in _pieces(kept)],
        more_columns=len(columns) - len(kept) + table.unlisted,
        more_rows=max(len(table.columns[0].values) - table.most_rows, 0),
    )
