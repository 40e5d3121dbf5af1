"""The range of an axis, and the places and labels of its ticks."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from regreport.report.panels import Axis
from regreport.text import day, decimals_for, fixed, scientific

_EPOCH = date(1970, 1, 1)
_FIRST_DAY, _LAST_DAY = -700_000, 2_900_000  # since the epoch, and inside the years that `date` can hold
_YEAR = 365.25


class Span(NamedTuple):
    start: float
    end: float

    def share(self, place: float) -> float:
        return (place - self.start) / (self.end - self.start)


class Tick(NamedTuple):
    place: float
    label: str


def span_of(values: Iterable[ArrayLike]) -> Span:
    """Holds every finite value, with a margin."""
    joined = np.concatenate([np.zeros(0), *(np.ravel(part) for part in values)])
    joined = joined[np.isfinite(joined)]
    low, high = (joined.min(), joined.max()) if len(joined) else (0, 0)
    varies = high - low > 1e-12 * abs(high)
    margin = 0.05 * (high - low) if varies else abs(high) / 10 or 1
    return Span(low - margin, high + margin)


def ticks_of(axis: Axis, span: Span, most: int) -> list[Tick]:
    if axis.names:
        return [Tick(place, name) for place, name in enumerate(axis.names)]
    if axis.counts:
        places = MaxNLocator(most, steps=[1, 2, 5, 10], integer=True).tick_values(0, axis.counts)
        return [Tick(place, f"{place:.0f}") for place in sorted({1, *places}) if 1 <= place <= axis.counts]
    if axis.dates and _FIRST_DAY < span.start < span.end < _LAST_DAY:
        return _dates(span, most)
    return _numbers(span, most, axis.suffix)


def _dates(span: Span, most: int) -> list[Tick]:
    low, high = span
    if high - low > 3 * _YEAR:
        years = MaxNLocator(most, integer=True).tick_values(_EPOCH.year + low / _YEAR, _EPOCH.year + high / _YEAR)
        ticks = [Tick((date(int(year), 1, 1) - _EPOCH).days, f"{year:.0f}") for year in years if 0 < year < 1e4]
        return [tick for tick in ticks if low <= tick.place <= high]
    if most > 5 and high - low > 9:
        step = np.ceil((high - low) / 6)
        return [Tick(place, day(place)) for place in np.arange(np.ceil(low + step / 3), high, step)]
    places = np.linspace(low, high, 5)[[1, 3]]  # a whole date is wide, so a small plot has room for two
    return [Tick(place, day(place)) for place in (np.round(places) if high - low > 2 else places)]


def _numbers(span: Span, most: int, suffix: str) -> list[Tick]:
    low, high = span
    places = [x for x in MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= x <= high]
    decimals = decimals_for(places[1] - places[0] if len(places) > 1 else high - low, 1)
    largest = max(abs(low), abs(high))
    if decimals > 5 or largest >= 1e7:
        digits = max(decimals - decimals_for(largest, 1) + 1, 1)
        return [Tick(x, scientific(x if abs(x) > 1e-9 * largest else 0.0, digits)) for x in places]
    thousands = "," if largest >= 1e4 else ""  # a year has no comma
    return [Tick(x, fixed(x, decimals).replace(",", thousands) + suffix) for x in places]
