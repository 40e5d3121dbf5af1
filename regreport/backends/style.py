"""The rcParams that our figures are built and drawn under, whatever the caller's are."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from regreport.results.fonts import covering
from regreport.text import TEXT_FACE

DPI = 240
TICK_SIZE, LABEL_SIZE, TITLE_SIZE = 7.0, 7.8, 8.3
TEXT, GUIDE = "#2a2f36", "#6b7280"
_NOT_ABOUT_LOOKS = ("backend", "interactive", "toolbar", "keymap.", "webagg.", "savefig.directory")
_DEFAULTS = {key: matplotlib.rcParamsDefault[key] for key in matplotlib.rcParamsDefault if key != "backend"}
_STYLE: dict[str, Any] = {key: value for key, value in _DEFAULTS.items() if not key.startswith(_NOT_ABOUT_LOOKS)}
_STYLE |= {
    "text.parse_math": False,  # a column called "$ per $100" is not a formula
    "text.color": TEXT,
    "font.size": TICK_SIZE,
    "figure.dpi": DPI,
    "axes.edgecolor": GUIDE,
    "axes.linewidth": 0.5,
    "axes.labelcolor": TEXT,
    "axes.labelsize": LABEL_SIZE,
    "axes.titlesize": TITLE_SIZE,
    "axes.axisbelow": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#e8ebed",
    "grid.linewidth": 0.5,
    "xtick.color": GUIDE,
    "xtick.labelcolor": TEXT,
    "xtick.major.size": 2,
    "xtick.major.width": 0.5,
    "xtick.major.pad": 1.8,
    "ytick.left": False,
    "ytick.labelcolor": TEXT,
    "ytick.major.size": 0,
    "ytick.major.pad": 3,
    "lines.scale_dashes": False,
    "lines.solid_capstyle": "butt",
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.3,
    "legend.columnspacing": 0.8,
    "svg.hashsalt": "regreport",  # else ids are random
}
_LOCK = threading.RLock()


@contextmanager
def own_style(more: Mapping[str, Any] | None = None) -> Iterator[None]:
    """matplotlib has one set of rcParams for the process, so threads take turns.

    `rc_context` would put back every setting, and so undo what another thread had set meanwhile.
    """
    current: Any = matplotlib.rcParams
    with _LOCK:
        ours = {**_STYLE, **(more or {})}
        theirs = {key: current[key] for key, value in ours.items() if current[key] != value}
        try:
            current.update({key: ours[key] for key in theirs})
            yield
        finally:
            current.update(theirs)


class StyledFigure(Figure):
    """matplotlib reads rcParams again when it draws and saves, which may be long after the figure was built."""

    def draw(self, renderer: RendererBase) -> None:
        with own_style():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with own_style():
            super().savefig(*arguments, **options)


def fonts_for(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The report's face, then as many other families as the characters need; and the characters that none has."""
    bundled = [TEXT_FACE, Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")]
    with _LOCK:
        paths, lacking = covering("".join(texts), bundled)
        return [_register(path) for path in paths], lacking


@cache
def _register(path: str) -> str:
    """Under a name of our own, so that no installed font of the same name takes its place."""
    name = f"regreport {Path(path).stem}"
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(fname=path, name=name, size="scalable"))
    return name
