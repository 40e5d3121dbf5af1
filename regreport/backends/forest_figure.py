"""A table with a forest column as one matplotlib Figure. Its Axes count in points, from the top left corner."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from regreport.backends.forest import PlacedForest, Whisker
from regreport.backends.grid import Grid, GridRow
from regreport.backends.layout import padding_of
from regreport.backends.style import GUIDE, TEXT, StyledFigure, fonts_for, own_style
from regreport.backends.typeface import BOX, FILES, replacements, wrap

_TYPE = 8  # a little under the grid's, so that what fitted the report's page fits a journal's
_LINE, _BETWEEN_ROWS, _AXIS = 9.5, 4, 17
_BEFORE_TEXT, _UNDER_HEADING = 10, 8
_MOST_LINES = 3


@dataclass(frozen=True)
class _Text:
    lines: list[str]
    x: float
    align: str
    bold: bool = False


def _height(texts: list[_Text]) -> float:
    return _LINE * max(len(text.lines) for text in texts) + _BETWEEN_ROWS


def lettering(text: str, size: float, *, bold: bool) -> FontProperties:
    """Only the report's own face has a bold."""
    families, _ = fonts_for([text])
    if bold and len(families) == 1:
        return FontProperties(fname=FILES[600], size=size)
    return FontProperties(family=families, size=size)


def forest_figure(grid: Grid, wide: float, accent: str) -> Figure:
    return _Sheet(grid, wide, accent).figure()


class _Sheet:
    def __init__(self, grid: Grid, wide: float, accent: str) -> None:
        self._grid, self._wide, self._accent, self._size = grid, wide, accent, _TYPE * grid.scale
        self._edges = [1 + (wide - 2) * share / 100 for share in accumulate(grid.widths, initial=0)]
        cells = (text for row in grid.rows for text, _ in row.cells)
        ticks = (label for forest in grid.forests.values() for _, label in forest.ticks)
        texts = [BOX, *(text for text, _ in (*grid.overs, *grid.heads)), *cells, *ticks]
        _, lacking = fonts_for(texts)
        self._stand_ins = replacements(lacking)

    def _text(self, text: str, left: float, right: float, align: str, *, bold: bool = False) -> _Text:
        lines = wrap(text.translate(self._stand_ins), self._size * (1.04 if bold else 1), right - left, _MOST_LINES)
        x = {"left": left, "center": (left + right) / 2, "right": right}[align]
        return _Text(lines=lines, x=x, align=align, bold=bold)

    def _cell(self, text: str, place: int, *, numeric: bool, bold: bool, indent: float = 0, pad: float = 0) -> _Text:
        left, right = self._edges[place : place + 2]
        if place in self._grid.forests:
            return self._text(text, left, right, "center", bold=bold)
        if numeric:
            return self._text(text, left, right - pad, "right", bold=bold)
        return self._text(text, left + (_BEFORE_TEXT if place else indent), right, "left", bold=bold)

    def _spans(self) -> Iterator[tuple[str, float, float]]:
        ends = accumulate(span for _, span in self._grid.overs)
        for (over, span), end in zip(self._grid.overs, ends, strict=True):
            if over:
                yield over, self._edges[end - span] + 6, self._edges[end]

    def _row(self, line: int, row: GridRow) -> list[_Text]:
        drawn = {place for place, forest in self._grid.forests.items() if forest.whiskers[line]}
        return [
            self._cell(
                "" if place in drawn else text,
                place,
                numeric=kind != "t",
                bold=row.heading and not place,
                indent=_UNDER_HEADING if row.indented else 0,
                pad=padding_of(kind) * self._size,
            )
            for place, (text, kind) in enumerate(row.cells)
        ]

    def figure(self) -> Figure:
        grid = self._grid
        overs = [self._text(*span, "center", bold=True) for span in self._spans()]
        heads = [
            self._cell(head, place, numeric=numeric, bold=True) for place, (head, numeric) in enumerate(grid.heads)
        ]
        rows = [self._row(*own) for own in enumerate(grid.rows)]
        under_overs = 1 + (_height(overs) if overs else 0)
        tops = list(accumulate(map(_height, rows), initial=under_overs + _height(heads) + 1))
        tall = tops[-1] + _AXIS
        with own_style():
            figure = StyledFigure(figsize=(self._wide / 72, tall / 72))
            axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self._wide), ylim=(tall, 0))
            axes.set_axis_off()
            for texts, rule in ((overs, under_overs), (heads, tops[0] - 1)):
                for text in texts:
                    self._write(axes, text, rule - _height([text]) / 2)
            for _, left, right in self._spans():
                axes.hlines(under_overs, left, right, GUIDE, linewidth=0.4)
            axes.hlines(tops[0] - 1, self._edges[0], self._edges[-1], TEXT, linewidth=0.6)
            middles = [(top + bottom) / 2 for top, bottom in pairwise(tops)]
            for texts, middle in zip(rows, middles, strict=True):
                for text in texts:
                    self._write(axes, text, middle)
            for place, forest in grid.forests.items():
                self._guides(axes, place, forest, tops[0] - 1, tops[-1])
                for whisker, middle in zip(forest.whiskers, middles, strict=True):
                    if whisker:
                        self._whisker(axes, place, whisker, middle)
        return figure

    def _write(self, axes: Axes, text: _Text, middle: float) -> None:
        baseline = middle - _LINE * (len(text.lines) - 1) / 2 + 0.3 * self._size
        for place, line in enumerate(text.lines):
            if line:
                font = lettering(line, self._size, bold=text.bold)
                axes.text(text.x, baseline + place * _LINE, line, ha=text.align, font=font)

    def _across(self, place: int, percent: float) -> float:
        left, right = self._edges[place : place + 2]
        return left + (right - left) * percent / 100

    def _guides(self, axes: Axes, place: int, forest: PlacedForest, top: float, bottom: float) -> None:
        at = partial(self._across, place)
        axes.vlines(at(forest.null), top, bottom, GUIDE, linewidth=0.6)
        if forest.reference is not None:
            axes.plot([at(forest.reference)] * 2, [top, bottom], color=GUIDE, linewidth=0.6, dashes=(2.5, 2.2))
        axes.hlines(bottom, at(forest.ends[0]), at(forest.ends[1]), GUIDE, linewidth=0.6)
        for percent, label in forest.ticks:
            axes.vlines(at(percent), bottom, bottom + 3, GUIDE, linewidth=0.6)
            self._write(axes, _Text([label], x=at(percent), align="center"), bottom + 10)

    def _whisker(self, axes: Axes, place: int, whisker: Whisker, y: float) -> None:
        at = partial(self._across, place)
        axes.plot([at(whisker.low), at(whisker.high)], [y, y], color=self._accent, linewidth=1)
        marks = {
            "s": whisker.estimate,
            "<": whisker.low if whisker.cut_low else None,
            ">": whisker.high if whisker.cut_high else None,
        }
        for marker, percent in marks.items():
            if percent is not None:
                axes.plot(at(percent), y, marker, color=self._accent, markersize=4.4, markeredgewidth=0)
