"""A fitted table as a Word table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import floor
from urllib.parse import quote

from regreport.backends.forest import PlacedForest
from regreport.backends.grid import SIZE, Grid, GridRow
from regreport.backends.layout import padding_of
from regreport.backends.typeface import wrap
from regreport.backends.word.markup import Element, cell, paragraph, row, run, tab, table
from regreport.backends.word.package import Package
from regreport.backends.word.pictures import drawing
from regreport.backends.word.whiskers import axis_picture, row_picture

_LINE = 1.221 * SIZE  # in Calibri
_PADDING = 2  # at each side of a cell, as in styles.xml
_BEFORE_TEXT, _UNDER_HEADING = 8, SIZE
_MARKED = "FBEEE6"
_SHORT, _SHORT_WITH_FOREST = 8, 14  # rows of a table that is kept on one page
_MOST_LINES = 40  # of a row that is sure to fit on a page


@dataclass(frozen=True)
class WordTable:
    package: Package
    grid: Grid
    title: str
    noted: bool
    """Whether a note follows, which must stay with the last row."""

    @cached_property
    def _widths(self) -> list[float]:
        whole = self.package.width * (0.6 if self.grid.narrow else 1)
        return [whole * share / 100 for share in self.grid.widths]

    @cached_property
    def _size(self) -> float:
        """Word has sizes of type in steps of half a point."""
        return floor(2 * SIZE * self.grid.scale) / 2

    def _words(self, text: str, style: str = "") -> list[Element]:
        return [run(text, style, size=self._size if self._size < SIZE else 0)] if text else []

    def element(self) -> Element:
        rows = [*self._overs(), self._heads(), *(self._row(*own) for own in enumerate(self.grid.rows)), *self._axes()]
        return table("ReportTable", self._widths, rows, title=self.title)

    def _overs(self) -> Iterator[Element]:
        cells, start = [], 0
        for over, span in self.grid.overs:
            words = paragraph("TableSpanner", self._words(over)) if over else paragraph("TableHead")
            cells.append(cell([words], sum(self._widths[start : start + span]), span=span, upright="bottom"))
            start += span
        if cells:
            yield row(cells, head=True)

    def _heads(self) -> Element:
        cells = []
        for place, (head, numeric) in enumerate(self.grid.heads):
            align = "center" if place in self.grid.forests else "right" if numeric else ""
            words = paragraph(
                "TableHead", self._words(head), align=align, left=_BEFORE_TEXT if place and not align else 0
            )
            cells.append(cell([words], self._widths[place], ruled=True, upright="bottom"))
        return row(cells, head=True)

    def _stays_with_next(self, line: int) -> bool:
        """No page ends on a heading, or holds fewer than three rows."""
        rows = self.grid.rows
        if line == len(rows) - 1:
            return self.noted or bool(self.grid.forests)
        short = len(rows) <= (_SHORT_WITH_FOREST if self.grid.forests else _SHORT)
        return short or rows[line].heading or line < 2 or line >= len(rows) - 3

    def _indent(self, own: GridRow, place: int) -> float:
        return _BEFORE_TEXT if place else _UNDER_HEADING if own.indented else 0

    def _lines(self, own: GridRow) -> int:
        """At most, since the widths are those of a wider typeface."""
        rooms = (width - 2 * _PADDING - self._indent(own, place) for place, width in enumerate(self._widths))
        texts = ((text, room) for (text, kind), room in zip(own.cells, rooms, strict=True) if kind == "t")
        return max((len(wrap(text, self._size, room, len(text) + 1)) for text, room in texts), default=1)

    def _row(self, line: int, own: GridRow) -> Element:
        lines = self._lines(own)
        whole = lines <= _MOST_LINES
        keep, cells = whole and self._stays_with_next(line), []
        for place, (text, kind) in enumerate(own.cells):
            heading = own.heading and not place
            words = self._words(text, "Strong" if heading and self.grid.forests else "")
            if place in own.links:
                words = [self.package.link(f"{quote(own.links[place])}/report.docx", self._words(text, "Hyperlink"))]
            if place in self.grid.forests:
                height = min(lines, _MOST_LINES) * _LINE + (6 if own.heading else 4)
                content = self._whisker(line, place, height=height, keep=keep)
            elif kind == "t":
                style = "TableHeading" if heading and not self.grid.forests else "TableText"
                content = paragraph(style, words, keep=keep, left=self._indent(own, place))
            else:  # a decimal tab would depend on the language of the reader's system
                content = paragraph("TableNumber", words, keep=keep, right=padding_of(kind) * self._size)
            upright = "center" if self.grid.forests else "bottom" if own.heading else ""
            cells.append(cell([content], self._widths[place], fill=_MARKED if own.marked else "", upright=upright))
        return row(cells, whole=whole)

    def _room(self, place: int) -> float:
        return self._widths[place] - 2 * _PADDING - 0.5

    def _whisker(self, line: int, place: int, *, height: float, keep: bool) -> Element:
        """The picture is as tall as its row, so that the line of no effect runs unbroken down the column."""
        forest, (text, _) = self.grid.forests[place], self.grid.rows[line].cells[place]
        whisker = forest.whiskers[line]
        if text and not whisker:
            return paragraph("TableAxis", [run(text)], keep=keep, align="center")
        picture = row_picture(forest, whisker, width=self._room(place), height=height, accent=self.package.accent)
        return paragraph("TablePlot", [drawing(self.package, picture, whisker.alt if whisker else "")], keep=keep)

    def _axis(self, forest: PlacedForest, width: float) -> list[Element]:
        labels = [part for _, label in forest.ticks for part in (tab(), run(label))]
        stops = [("center", place / 100 * width) for place, _ in forest.ticks]
        return [
            paragraph("TablePlot", [drawing(self.package, axis_picture(forest, width), "")], keep=self.noted),
            paragraph("TableAxis", labels, keep=self.noted, stops=stops),
        ]

    def _axes(self) -> Iterator[Element]:
        cells = []
        for place, width in enumerate(self._widths):
            forest = self.grid.forests.get(place)
            blank = [paragraph("TableText", keep=self.noted)]
            cells.append(cell(self._axis(forest, self._room(place)) if forest else blank, width))
        if self.grid.forests:
            yield row(cells)
