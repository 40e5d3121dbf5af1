"""The range of an axis, and the places and labels of its ticks."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from regreport.amounts import YEARS, patterned
from regreport.days import EPOCH, YEAR, days_of, moment_of
from regreport.notation import calendar_date, localised, pattern_of, with_percent_sign
from regreport.report.panels import Axis
from regreport.text import cell_date, day, decimals_for, fixed, scientific

_FIRST_DAY, _LAST_DAY = -700_000, 2_900_000  # since the epoch, and inside the years that `date` can hold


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
    with localised(axis.locale):
        if axis.dates and _FIRST_DAY < span.start < span.end < _LAST_DAY:
            return _dates(span, most)
        return _numbers(span, most, axis)


def _months(span: Span, most: int) -> list[Tick]:
    """At the start of each month, quarter, half-year or year: the finest that is not crowded."""
    days = ((place, moment_of(place)) for place in np.arange(np.ceil(span.start), span.end))
    firsts = [(place, moment) for place, moment in days if moment.day == 1]
    every = next((step for step in (1, 2, 3, 6) if len(firsts) <= step * min(most - 2, 7)), 12)
    return [Tick(place, calendar_date(own, "month")) for place, own in firsts if (own.month - 1) % every == 0]


def _day(place: float) -> Tick:
    return Tick(place, cell_date(day(place)) if place % 1 else calendar_date(moment_of(place), "short"))


def _dates(span: Span, most: int) -> list[Tick]:
    low, high = span
    if high - low > 3 * YEAR:
        years = MaxNLocator(most, integer=True).tick_values(EPOCH.year + low / YEAR, EPOCH.year + high / YEAR)
        ticks = [Tick(days_of(date(int(year), 1, 1)), f"{year:.0f}") for year in years if 0 < year < 1e4]
        return [tick for tick in ticks if low <= tick.place <= high]
    if high - low > YEAR / 3:
        return _months(span, max(most, 5))
    if most > 5 and high - low > 9:
        step = np.ceil((high - low) / 6)
        return [_day(place) for place in np.arange(np.ceil(low + step / 3), high, step)]
    places = np.linspace(low, high, 5)[[1, 3]]  # a whole date is wide, so a small plot has room for two
    return [_day(place) for place in (np.round(places) if high - low > 2 else places)]


def _numbers(span: Span, most: int, axis: Axis) -> list[Tick]:
    low, high = span
    whole = axis.format == YEARS or bool(axis.format and not pattern_of(axis.format).frac_prec[1])
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)
    places = [x for x in locator.tick_values(low, high) if low <= x <= high]
    decimals = decimals_for(places[1] - places[0] if len(places) > 1 else high - low, 1)
    largest = max(abs(low), abs(high))
    if axis.format not in ("", YEARS) and decimals <= 5 and largest < 1e10:
        return [Tick(x, patterned(round(x, max(decimals, 0)), axis.format, decimals)) for x in places]
    if decimals > 5 or largest >= 1e7:
        digits = max(decimals - decimals_for(largest, 1) + 1, 1)
        return [Tick(x, scientific(x if abs(x) > 1e-9 * largest else 0.0, digits)) for x in places]
    labels = (fixed(x, decimals, grouped=largest >= 1e4) for x in places)
    suffixed = (with_percent_sign(label) if axis.suffix == "%" else label + axis.suffix for label in labels)
    return list(map(Tick, places, suffixed))
