"""Panels as matplotlib Figures, and as PNG.

Lengths are in points. Margins are worked out from the widths of the texts, which must be cut to fit in any case:
a layout engine would draw each figure twice.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox
from PIL import Image

from regreport.backends.style import GUIDE, LABEL_SIZE, TEXT, TICK_SIZE, TITLE_SIZE, StyledFigure, fonts_for, own_style
from regreport.backends.ticks import Span, Tick, span_of, ticks_of
from regreport.backends.typeface import BOX, replacements, width, wrap
from regreport.data.arrow import Array
from regreport.report.panels import Ink, Mark, Panel

_INKS = {"second": "#c8551b", "third": "#00795c", "fourth": "#8a5aa0", "guide": GUIDE, "pale": "#d9dde2"}
_DASHES = {"third": (0, (5, 1.5)), "fourth": (0, (1.2, 1.2))}  # so that series differ in grey too
_LINE = 9  # from one line of an axis's title to the next
_WIDEST_COLUMN = 10
_CELL, _SHADES = 3, 6  # of a density plot


def figure_of(panel: Panel, accent: str) -> Figure:
    """A plot has one Axes. A matrix has one for each of `panel.cells`, in their order."""
    with own_style():
        figure = StyledFigure(figsize=(panel.size[0] / 72, panel.size[1] / 72))
        draw_panel(figure, panel, accent)
    return figure


def draw_panel(figure: Figure | SubFigure, panel: Panel, accent: str) -> None:
    """On a figure, or a part of one, that is as large as the panel."""
    families, lacking = fonts_for([BOX, *panel.texts()])
    stand_ins = replacements(lacking)
    with own_style({"font.family": families}):
        inks = _INKS | {"main": accent, "tint": _halfway_to_white(accent)}
        drawing = _Drawing(panel=panel, figure=figure, inks=inks, stand_ins=stand_ins)
        if panel.cells:
            drawing.matrix()
        else:
            drawing.plot()


def png_of(figure: Figure) -> bytes:
    """Without the alpha channel that `savefig` writes, which a PDF would have to carry as a second image."""
    canvas, file = FigureCanvasAgg(figure), io.BytesIO()
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    Image.frombuffer("RGBA", size, pixels).convert("RGB").save(file, "PNG", compress_level=4)
    return file.getvalue()


@dataclass(frozen=True)
class _Drawing:
    panel: Panel
    figure: Figure | SubFigure
    inks: Mapping[str, str]
    stand_ins: Mapping[int, str]
    """For the characters that cannot be drawn."""

    def _fitted(self, text: str, size: float, room: float, lines: int = 1) -> str:
        return "\n".join(wrap(text.translate(self.stand_ins), size, room, lines))

    def _axes(self, box: Bbox, xs: Span, ys: Span) -> Axes:
        wide, tall = self.panel.size
        axes = self.figure.add_axes((box.x0 / wide, box.y0 / tall, box.width / wide, box.height / tall))
        axes.set_xlim(xs)
        axes.set_ylim(ys)
        return axes

    def plot(self) -> None:
        panel, (wide, tall) = self.panel, self.panel.size
        held = [mark for mark in panel.marks if mark.stretches]
        xs = Span(-0.6, len(panel.x.names) - 0.4) if panel.x.names else span_of(mark.x for mark in held)
        if panel.x.counts:
            xs = Span(0.3, panel.x.counts + 0.7)
        ys = Span(len(panel.y.names) - 0.4, -0.6) if panel.y.names else span_of(mark.y for mark in held)

        y_ticks = ticks_of(panel.y, ys, 5)
        y_labels = [self._fitted(tick.label, TICK_SIZE, 0.4 * wide) for tick in y_ticks]
        y_title = self._fitted(panel.y.title, LABEL_SIZE, tall - 30, lines=2)
        left = _LINE * len(y_title.splitlines()) + 6 + max((width(text, TICK_SIZE) for text in y_labels), default=0)
        x_ticks, room = self._x_ticks(xs, left)
        x_title = self._fitted(panel.x.title, LABEL_SIZE, room, lines=2)
        bottom = 14 + _LINE * (x_title.count("\n") + 1)
        top = tall - 4 - (10 if panel.title else 0) - (10 if panel.key else 0)
        box = Bbox.from_extents(left, bottom, left + room, top)

        axes = self._axes(box, xs, ys)
        axes.set_xticks([tick.place for tick in x_ticks], [tick.label for tick in x_ticks])
        axes.set_yticks([tick.place for tick in y_ticks], y_labels)
        axes.grid(axis="y")
        axes.set_xlabel(x_title, linespacing=1.1)
        axes.xaxis.set_label_coords(0.5, -14 / box.height)
        axes.set_ylabel(y_title, linespacing=1.1, verticalalignment="top")
        longest = max((width(line, LABEL_SIZE) for line in y_title.splitlines()), default=0)
        axes.yaxis.set_label_coords((1 - left) / room, min(0.5, (tall - longest / 2 - bottom) / box.height))
        title = self._fitted(panel.title, TITLE_SIZE, room)
        axes.set_title(title, loc="left", y=(tall - 8 - bottom) / box.height, pad=0, color=self.inks["main"])
        self._marks(axes, panel.marks, box)
        if panel.key:
            self._legend(axes, box)

    def _x_ticks(self, xs: Span, left: float) -> tuple[list[Tick], float]:
        """The ticks, and the width left for the plot. A label that would touch the one before is left out."""
        axis, room = self.panel.x, self.panel.size[0] - left - 9
        ticks = ticks_of(axis, xs, 5 if room < 250 else 9)
        if axis.names:
            each = max(room / len(axis.names) - 3, 24)
            ticks = [Tick(place, self._fitted(label, TICK_SIZE, each)) for place, label in ticks]
        if ticks and (share := xs.share(ticks[-1].place)) > 0:  # the last label must end inside the figure
            room = min(room, (self.panel.size[0] - left - width(ticks[-1].label, TICK_SIZE) / 2) / share)
        spaced, reached = [], 0.0
        for tick in ticks:
            middle, half = left + xs.share(tick.place) * room, width(tick.label, TICK_SIZE) / 2
            if middle - half > reached:
                spaced.append(tick)
                reached = middle + half + 2
            else:
                spaced.append(Tick(tick.place, ""))
        return spaced, room

    def matrix(self) -> None:
        """The upper triangle: each column's name stands above it, and each row's to its left."""
        panel, margin = self.panel, 70
        count = len(panel.x.names)
        wide, tall = (panel.size[0] - margin) / count, (panel.size[1] - 20) / count
        for (row, column), marks in panel.cells.items():
            box = Bbox.from_bounds(margin + column * wide + 2, (count - 1 - row) * tall + 2, wide - 4, tall - 4)
            axes = self._axes(box, span_of(mark.x for mark in marks), span_of(mark.y for mark in marks))
            axes.spines[:].set(visible=True, color=self.inks["pale"])
            axes.xaxis.set_visible(False)
            axes.set_yticks([])
            above = self._fitted(panel.x.names[column], LABEL_SIZE, wide - 6, lines=2) if row == 0 else ""
            axes.set_title(above, y=1, pad=4, fontsize=LABEL_SIZE, linespacing=1.1)
            if row == column:
                beside = self._fitted(panel.y.names[row], LABEL_SIZE, margin - 6, lines=4)
                axes.set_ylabel(beside, rotation=0, ha="right", va="center", linespacing=1.1)
                axes.yaxis.set_label_coords(-5 / box.width, 0.5)
            else:
                axes.yaxis.set_visible(False)
            self._marks(axes, marks, box)

    def _marks(self, axes: Axes, marks: Sequence[Mark], box: Bbox) -> None:
        taken: list[Bbox] = []
        for order, mark in enumerate(marks):
            x, y = np.broadcast_arrays(_near(mark.x, Span(*axes.get_xlim())), _near(mark.y, Span(*axes.get_ylim())))
            if not x.size:
                continue
            layer = 2 + order / len(marks)  # later marks lie on top, whatever their kinds
            pen: dict[str, Any] = {"color": self.inks[mark.ink], "zorder": layer}
            match mark.shape:
                case "dots" | "rings":
                    style = _points(len(x), hollow=mark.shape == "rings", small=bool(self.panel.cells))
                    axes.plot(x, y, **style, **pen)
                case "crosses":
                    axes.plot(x, y, "x", markersize=4, markeredgewidth=1.1, **pen)
                case "columns":
                    # Later ones are narrower, so that a long column never hides a short one behind it.
                    wide = min(0.8 * box.width / x.shape[1], _WIDEST_COLUMN) * 0.55**order
                    axes.vlines(x[0], y[0], y[1], linewidth=wide, capstyle="butt", **pen)
                case "density":
                    _density(axes, x, y, box, pen)
                case "band":
                    axes.fill_between(x[0], y[0], y[1], alpha=0.16, linewidth=0, **pen)
                case "bars":
                    axes.vlines(x[0], y[0], y[1], linewidth=0.9, **pen)
                case "spans":
                    axes.hlines(y[0], x[0], x[1], linewidth=0.9, **pen)
                case "dashes":
                    axes.plot(x, y, linewidth=0.7, dashes=(3, 2), **pen)
                case "line":
                    axes.plot(x, y, **_line(mark.ink), **pen)
            if mark.text:
                self._label(axes, mark, (x.flat[-1], y.flat[-1]), box, taken)

    def _label(self, axes: Axes, mark: Mark, point: tuple[float, float], box: Bbox, taken: list[Bbox]) -> None:
        """Beside its point, in the first corner that is free."""
        text = self._fitted(mark.text, TICK_SIZE, 0.45 * box.width)
        length = width(text, TICK_SIZE)
        x, y = box.min + axes.transLimits.transform(point) * box.size
        for right, up in ((3, 2), (-3 - length, 2), (3, -8), (-3 - length, -8)):
            area = Bbox.from_bounds(x + right, y + up, length, TICK_SIZE)
            if box.contains(*area.min) and box.contains(*area.max) and not area.count_overlaps(taken):
                taken.append(area)
                colour = self.inks[mark.ink] if mark.shape == "line" else TEXT
                axes.annotate(text, point, (right, up + 1), textcoords="offset points", color=colour)
                return

    def _legend(self, axes: Axes, box: Bbox) -> None:
        key = self.panel.key
        room = (self.panel.size[0] - box.x0) / len(key) - 18
        labels = [self._fitted(text, TICK_SIZE, room) for text, _ in key]
        samples = [self._sample(ink) for _, ink in key]
        axes.legend(samples, labels, ncols=len(key), loc="lower left", bbox_to_anchor=(0, 1 + 2 / box.height))

    def _sample(self, ink: Ink) -> Line2D:
        """What stands for a series in the legend: a line or a column if it has one, and otherwise a point."""
        shapes = {mark.shape for mark in self.panel.marks if mark.ink == ink}
        if "line" in shapes:
            return Line2D([], [], color=self.inks[ink], **_line(ink))
        if "columns" in shapes:
            return Line2D([], [], color=self.inks[ink], linewidth=5, solid_capstyle="butt")
        hollow = not shapes & {"dots", "density"}
        return Line2D([], [], color=self.inks[ink], **_points(1, hollow=hollow, small=False))


def _halfway_to_white(colour: str) -> str:
    red, green, blue = ((1 + part) / 2 for part in to_rgb(colour))
    return to_hex((red, green, blue))


def _near(values: Any, span: Span) -> Array:
    """matplotlib leaves out a line that ends at infinity, so it is made to end far outside the plot."""
    reach = 50 * abs(span.end - span.start)
    return np.asarray(np.clip(np.asarray(values, float), min(span) - reach, max(span) + reach))


def _line(ink: Ink) -> dict[str, Any]:
    return {"linewidth": 1.3, "linestyle": _DASHES.get(ink, "solid")}


def _points(count: int, *, hollow: bool, small: bool) -> dict[str, Any]:
    """The more points there are, the smaller and fainter each is."""
    diameter = 4.2 if count <= 40 else 3.0 if count <= 600 else 2.2
    return {
        "linestyle": "none",
        "marker": "o",
        "markersize": 0.75 * diameter if small else diameter,
        "fillstyle": "none" if hollow else "full",
        "markeredgewidth": 0.5 if hollow else 0,
        "alpha": 0.9 if count <= 40 else 0.55 if count <= 1500 else 0.3,
    }


def _density(axes: Axes, x: Array, y: Array, box: Bbox, pen: Mapping[str, Any]) -> None:
    """A dot for each cell of a grid that holds points, darker with the log of their number."""
    cells_across = np.divide(box.size, _CELL)
    shares = axes.transLimits.transform(np.column_stack([x, y]))
    cells, counts = np.unique(np.floor(shares * cells_across) @ [1, 1j], return_counts=True)  # complex, to sort fast
    centres = axes.transLimits.inverted().transform((np.column_stack([cells.real, cells.imag]) + 0.5) / cells_across)
    shades = np.ceil(_SHADES * np.log1p(counts) / np.log1p(counts.max()))
    for shade in np.unique(shades):
        alpha = min(0.04 + 0.96 * (shade / _SHADES) ** 1.5, 1)
        across, up = centres[shades == shade].T
        axes.plot(across, up, "o", markersize=_CELL + 0.3, markeredgewidth=0, alpha=alpha, **pen)
