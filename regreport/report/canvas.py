"""Panels to PNG. They are drawn straight on matplotlib's renderer: its Axes would cost eight times as much."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from pathlib import Path as FilePath
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from regreport.data.arrow import Array
from regreport.report.panels import Axis, Mark, Panel
from regreport.report.typeface import BOX, width, wrap
from regreport.results.fonts import TEXT_FACE, covering
from regreport.text import day, decimals_for, fixed, scientific

DPI = 240
_SCALE = DPI / 72
_INKS = {"second": "#c8551b", "third": "#00795c", "fourth": "#8a5aa0", "guide": "#6b7280", "text": "#2a2f36"}
_GRID, _TICK, _TITLE = (0.91, 0.92, 0.93), 7.0, 7.8
_DASHES = {"main": None, "second": None, "third": (5, 1.5), "fourth": (1.2, 1.2)}


def _families(texts: Iterable[str]) -> tuple[list[str], dict[int, str]]:
    """The report's face, then as many others as the characters need; and a box for each that none has."""
    bundled = [TEXT_FACE, FilePath(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")]
    paths, lacking = covering("".join([BOX, *texts]), bundled)
    return list(map(_register, paths)), dict.fromkeys(map(ord, lacking), BOX)


@cache
def _register(path: str) -> str:
    """Under a name of our own, so that no installed font of the same name takes its place."""
    name = f"regreport {FilePath(path).stem}"
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(fname=path, name=name, size="scalable"))
    return name


@cache
def _font(families: tuple[str, ...], size: float) -> font_manager.FontProperties:
    return font_manager.FontProperties(family=list(families), size=size)


def _limits(values: Sequence[Any]) -> tuple[float, float]:
    joined = np.concatenate([np.zeros(0), *(np.ravel(part) for part in values)])
    joined = joined[np.isfinite(joined)]
    low, high = (joined.min(), joined.max()) if len(joined) else (0, 0)
    margin = 0.05 * (high - low) if high - low > 1e-12 * abs(high) else abs(high) / 10 or 1
    return low - margin, high + margin


def _ticks(axis: Axis, low: float, high: float, count: int) -> list[tuple[float, str]]:
    if axis.names:
        return list(enumerate(axis.names))
    if axis.dates and -7e5 < low < high < 29e5:
        if high - low > 1100:
            years = MaxNLocator(count, integer=True).tick_values(1970 + low / 365.25, 1970 + high / 365.25)
            marks = [((date(int(y), 1, 1) - date(1970, 1, 1)).days, f"{y:.0f}") for y in years if 0 < y < 1e4]
            return [(place, text) for place, text in marks if low <= place <= high]
        return [(x, day(round(x) if high - low > 9 else x)) for x in np.linspace(low, high, 5)[[1, 3]]]
    places = [x for x in MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= x <= high]
    decimals = decimals_for(places[1] - places[0] if len(places) > 1 else high - low, 1)
    largest = max(abs(low), abs(high))
    if decimals > 5 or largest >= 1e7:
        digits = max(decimals - decimals_for(largest, 1) + 1, 1)
        return [(x, scientific(x * (abs(x) > 1e-9 * largest), digits)) for x in places]
    return [(x, fixed(x, decimals).replace(",", ("," if largest >= 1e4 else "")) + axis.suffix) for x in places]


class Canvas:
    """Lengths are in points, from the lower left corner."""

    def __init__(self, size: tuple[int, int], accent: str, families: list[str], boxes: dict[int, str]) -> None:
        self.width, self.height = size
        self.renderer = cast(Any, RendererAgg)(round(self.width * _SCALE), round(self.height * _SCALE), DPI)
        self.inks = {name: to_rgb(colour) for name, colour in (_INKS | {"main": accent}).items()}
        self.families, self.clip, self.taken = families, None, list[Bbox]()
        self.boxes = boxes
        self.place = Affine2D().scale(_SCALE)
        self.path([(0, 0), (0, 999), (999, 999), (999, 0)], (1, 1, 1), fill=True)

    def _pen(self, colour: tuple[float, ...], thickness: float, alpha: float = 1) -> Any:
        pen = self.renderer.new_gc()
        pen.set_foreground((*colour, alpha), isRGBA=True)
        pen.set_linewidth(thickness)
        pen.set_clip_rectangle(self.clip)
        return pen

    def path(
        self,
        points: Any,
        colour: tuple[float, ...],
        thickness: float = 0.6,
        fill: bool = False,
        dashes: Any = None,
    ) -> None:
        pen = self._pen(colour[:3], 0 if fill else thickness)
        pen.set_dashes(0, dashes)
        self.renderer.draw_path(pen, Path(points), self.place, colour if fill else None)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        anchor: float = 0.5,
        turn: int = 0,
        ink: str = "text",
    ) -> None:
        font, back = _font(tuple(self.families), size), anchor * width(text, size)
        x, y = (x, y - back) if turn else (x - back, y)
        top = self.renderer.height - y * _SCALE
        self.renderer.draw_text(self._pen(self.inks[ink], 0), x * _SCALE, top, text.translate(self.boxes), font, turn)

    def dots(self, points: Array, colour: tuple[float, ...], radius: float, alpha: float, filled: bool) -> None:
        pen, size = self._pen(colour, 0 if filled else 0.5, alpha), Affine2D().scale(radius * _SCALE)
        face = (*colour, alpha) if filled else None
        self.renderer.draw_markers(pen, Path.unit_circle(), size, Path(points), self.place, face)

    def _density(self, points: Array, colour: tuple[float, ...]) -> None:
        cells, counts = np.unique(np.floor(points / 3).astype(int) @ [1000, 1], return_counts=True)
        shades = np.ceil(6 * np.log1p(counts) / np.log1p(counts.max()))
        for shade in np.unique(shades):
            centres = 3 * np.column_stack(np.divmod(cells[shades == shade], 1000)) + 1.5
            self.dots(centres, colour, 1.55, 0.04 + 0.96 * (shade / 6) ** 1.5, True)

    def _label(self, x: float, y: float, text: str, box: Bbox, ink: str) -> None:
        """Beside its point, in the first corner that is free."""
        text = wrap(text, _TICK, 0.45 * box.width, 1)[0]
        length = width(text, _TICK)
        for left, bottom in (
            (x + 3, y + 2),
            (x - 3 - length, y + 2),
            (x + 3, y - 8),
            (x - 3 - length, y - 8),
        ):
            area = Bbox.from_bounds(left, bottom, length, _TICK)
            inside = box.contains(*area.min) and box.contains(*area.max)
            if inside and not area.count_overlaps(self.taken):
                self.taken.append(area)
                self.text(left, bottom + 1, text, _TICK, 0, ink=ink)
                return

    def marks(self, marks: Sequence[Mark], box: Bbox, view: Bbox, small: bool = False) -> None:
        self.clip = box.transformed(self.place)  # type: ignore[assignment]
        for mark in marks:
            x, y = np.broadcast_arrays(np.asarray(mark.x, float), np.asarray(mark.y, float))
            points = np.stack([x, y], axis=-1) if x.size else np.zeros((0, 2))
            points = box.min + np.clip((points - view.p0) / view.size, -50, 50) * box.size
            colour, n = self.inks[mark.ink], len(points)
            if not n:
                continue
            if mark.shape in ("dots", "rings"):
                radius = (2.1 if n <= 40 else 1.5 if n <= 600 else 1.1) * (0.75 if small else 1)
                self.dots(
                    points,
                    colour,
                    radius,
                    0.9 if n <= 40 else 0.55 if n <= 1500 else 0.3,
                    mark.shape == "dots",
                )
            elif mark.shape == "density":
                self._density(points, colour)
            elif mark.shape == "band":
                self.path(np.vstack([points[0], points[1, ::-1]]), (*colour, 0.16), fill=True)
            elif mark.shape in ("bars", "spans"):
                self.path(np.stack([*points, points[0] * np.nan], axis=1).reshape(-1, 2), colour, 0.9)
            elif mark.shape == "dashes":
                self.path(points, colour, 0.7, dashes=(3, 2))
            elif mark.shape == "line":
                self.path(points, colour, 1.3, dashes=_DASHES.get(mark.ink))
            if mark.text:
                self._label(points[-1, 0], points[-1, 1], mark.text, box, mark.ink if mark.shape == "line" else "text")
        self.clip = None

    def _key(self, panel: Panel, left: float, y: float) -> None:
        room = (self.width - left) / len(panel.key) - 16
        for text, ink in panel.key:
            self.path([(left, y + 2.3), (left + 8, y + 2.3)], self.inks[ink], 1.8, dashes=_DASHES.get(ink))
            self.text(left + 10, y, text := wrap(text, _TICK, room, 1)[0], _TICK, 0)
            left += 17 + width(text, _TICK)

    def plot(self, panel: Panel) -> None:
        held = [mark for mark in panel.marks if mark.stretches]
        xs = (-0.6, len(panel.x.names) - 0.4) if panel.x.names else _limits([mark.x for mark in held])
        ys = (len(panel.y.names) - 0.4, -0.6) if panel.y.names else _limits([mark.y for mark in held])
        rows = [(y, wrap(text, _TICK, 0.4 * self.width, 1)[0]) for y, text in _ticks(panel.y, *ys, 5)]
        side = wrap(panel.y.title, _TITLE, self.height - 30, 2) if panel.y.title else []
        left = 9 * len(side) + 6 + max((width(text, _TICK) for _, text in rows), default=0)
        room = self.width - left - 9
        under = wrap(panel.x.title, _TITLE, room, 2)
        top = self.height - 4 - 10 * bool(panel.title) - 10 * bool(panel.key)
        box, view = Bbox([[left, 14 + 9 * len(under)], [left + room, top]]), Bbox(np.array([xs, ys]).T)
        for y, text in rows:
            y = box.y0 + (y - view.y0) / view.height * box.height
            self.path([(box.x0, y), (box.x1, y)], _GRID, 0.5)
            self.text(left - 3, y - 2.3, text, _TICK, 1)
        reached = 0.0
        for x, text in _ticks(panel.x, *xs, 5 if room < 250 else 9):
            x = box.x0 + (x - view.x0) / view.width * room
            text = wrap(text, _TICK, max(room / len(panel.x.names) - 3, 24), 1)[0] if panel.x.names else text
            half = width(text, _TICK) / 2
            self.path([(x, box.y0), (x, box.y0 - 2)], self.inks["guide"], 0.5)
            if (middle := min(x, self.width - half)) - half > reached:
                self.text(middle, box.y0 - 9, text, _TICK)
                reached = middle + half + 2
        self.path([(box.x0, box.y0), (box.x1, box.y0)], self.inks["guide"], 0.5)
        for line, text in enumerate(under):
            self.text(left + room / 2, box.y0 - 20 - 9 * line, text, _TITLE)
        for line, text in enumerate(side):
            self.text(
                7 + 9 * line,
                min(box.y0 + box.height / 2, self.height - width(text, _TITLE) / 2),
                text,
                _TITLE,
                turn=90,
            )
        if panel.title:
            self.text(left, self.height - 8, wrap(panel.title, 8.3, room, 1)[0], 8.3, 0, ink="main")
        if panel.key:
            self._key(panel, left, top + 4)
        self.marks(panel.marks, box, view)

    def matrix(self, panel: Panel) -> None:
        """The upper triangle: each column's name stands above it, and each row's to its left."""
        count, margin = len(panel.x.names), 70
        wide, tall = (self.width - margin) / count, (self.height - 20) / count
        for (row, column), marks in panel.cells.items():
            box = Bbox.from_bounds(margin + column * wide + 2, (count - 1 - row) * tall + 2, wide - 4, tall - 4)
            self.path(box.corners()[[0, 1, 3, 2]], (0.96, 0.965, 0.97), fill=True)
            view = Bbox(np.array([_limits([m.x for m in marks]), _limits([m.y for m in marks])]).T)
            self.marks(marks, box, view, small=True)
        for index, (above, beside) in enumerate(zip(panel.x.names, panel.y.names, strict=True)):
            for line, text in enumerate(reversed(wrap(above, _TITLE, wide - 6, 2))):
                self.text(margin + (index + 0.5) * wide, self.height - 18 + 9 * line, text, _TITLE)
            lines = wrap(beside, _TITLE, margin - 6, 4)
            for line, text in enumerate(lines):
                y = (count - index - 0.5) * tall + 4.5 * len(lines) - 9 * line - 7
                self.text(margin + index * wide - 3, y, text, _TITLE, 1)

    def png(self) -> bytes:
        file = io.BytesIO()
        Image.fromarray(np.asarray(self.renderer.buffer_rgba())).convert("RGB").save(file, "PNG", compress_level=2)
        return file.getvalue()


def draw(panels: Sequence[Panel], accent: str) -> list[bytes]:
    families, boxes = _families(text for panel in panels for text in panel.texts())
    images = []
    for panel in panels:
        canvas = Canvas(panel.size, accent, families, boxes)
        (canvas.matrix if panel.cells else canvas.plot)(panel)
        images.append(canvas.png())
    return images
