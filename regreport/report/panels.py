"""A plot described by its marks. `figures` draws it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from regreport.analysis.views import POINTS_DRAWN, Cloud

Ink = Literal["main", "second", "third", "fourth", "guide", "pale", "tint"]
SERIES: tuple[Ink, ...] = ("main", "second", "third", "fourth")
# In points, and low enough that a row of them which does not fit leaves little of a page empty.
THIRD, HALF, FULL = (158, 132), (240, 145), (487, 160)
SIZES = {"third": THIRD, "half": HALF, "full": FULL}


@dataclass(frozen=True)
class Mark:
    shape: Literal["dots", "rings", "crosses", "density", "line", "dashes", "band", "bars", "columns", "spans", "label"]
    x: Any
    y: Any
    """A band, bars or columns have two rows of y, and spans two rows of x."""
    ink: Ink = "main"
    text: str = ""
    """Written at the end of a line, or at a label's place."""
    stretches: bool = True
    """Whether the axes make room for it."""


@dataclass(frozen=True)
class Axis:
    title: str = ""
    names: Sequence[str] = ()
    """For an axis of categories at 0, 1, 2 and so on."""
    counts: int = 0
    """For an axis that counts from 1 to this."""
    dates: bool = False
    suffix: str = ""
    format: str = ""
    """The number pattern of the variable that it measures."""
    locale: str = ""


@dataclass
class Panel:
    title: str = ""
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    marks: Sequence[Mark] = ()
    size: tuple[int, int] = THIRD
    key: Sequence[tuple[str, Ink]] = ()
    cells: dict[tuple[int, int], Sequence[Mark]] = field(default_factory=dict)
    """For a matrix of small plots, whose axes are named by `x.names` and `y.names`."""
    alt: str = ""
    """Stands for it where it cannot be seen."""
    number: int = 0

    def texts(self) -> list[str]:
        axes = (text for axis in (self.x, self.y) for text in (axis.title, *axis.names))
        return [self.title, *axes, *(mark.text for mark in self.marks), *(text for text, _ in self.key)]


def scatter(cloud: Cloud, ink: Ink = "main") -> list[Mark]:
    plain = len(cloud.x) - cloud.extremes
    if cloud.spread is not None:
        marks = [Mark("bars", cloud.x, [cloud.y - cloud.spread, cloud.y + cloud.spread], ink)]
        marks += [Mark("dots", cloud.x, cloud.y, ink)]
    elif plain > POINTS_DRAWN - 200:
        marks = [Mark("density", cloud.x[:plain], cloud.y[:plain], ink)]
        marks += [Mark("rings", cloud.x[plain:], cloud.y[plain:], ink)]
    else:
        marks = [Mark("dots" if ink == "main" else "rings", cloud.x, cloud.y, ink)]
    return marks + ([Mark("line", *cloud.trend, "second", stretches=False)] if cloud.trend else [])


def level(y: float = 0) -> Mark:
    return Mark("dashes", [-np.inf, np.inf], [y, y], "guide")


def identity(*values: Any) -> Mark:
    joined = np.concatenate([np.zeros(0), *values])
    ends = [joined.min(), joined.max()] if len(joined) else []
    return Mark("dashes", ends, ends, "guide")


def _along(values: Sequence[Any]) -> tuple[Axis, Any]:
    """An axis for numbers or names, and the place of each value on it. An undefined number is not drawn."""
    if not any(isinstance(value, str) for value in values):
        return Axis(), np.array(values, float)
    places = {name: place for place, name in enumerate(dict.fromkeys(map(str, values)))}
    return Axis(names=list(places)), np.array([places[str(value)] for value in values], float)


def chart(
    rows: Iterable[Mapping[str, Any]], *, x: str, y: str, low: str = "", high: str = "", line: bool = False
) -> Panel:
    """A point for each row, from the fields that the arguments name. Limits lie along x where y holds names."""
    rows = list(rows)
    (x_axis, xs), (y_axis, ys) = (_along([row[key] for row in rows]) for key in (x, y))
    marks = [Mark("line", xs, ys)] if line else []
    if low or high:
        limits = np.array([[row[key] for row in rows] for key in (low, high)], float)
        marks.append(Mark("spans", limits, ys) if y_axis.names else Mark("bars", xs, limits))
    return Panel(x=x_axis, y=y_axis, marks=[*marks, Mark("dots", xs, ys)], size=FULL)
