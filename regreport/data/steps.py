"""The calendar of a series: what one step back means."""

from dataclasses import dataclass, replace

import numpy as np

from regreport.data.arrow import Array
from regreport.disclosure import Public

NOWHERE = np.iinfo(np.int64).min // 2
"""The position of a time that is missing, or that the calendar does not have."""
_DAY = 86_400_000  # in milliseconds
_LARGER = {
    "millisecond": {"hour": 3_600_000, "minute": 60_000, "second": 1000},
    "day": {"week": 7},
    "month": {"year": 12, "quarter": 3},
}
_LEAST_REGULAR, _MOST_AT_WEEKENDS, _ROUNDING = 0.2, 0.02, 0.2


@dataclass(frozen=True)
class Step:
    unit: Public[str]
    """From `millisecond` to `year`, or `business_day`; or `number` where the order holds no dates."""
    size: Public[float] = 1
    """So many of the unit."""
    phase: Public[float] = 0.0
    """Fractions lie on a grid, which misses zero by this much."""

    @property
    def _base(self) -> tuple[str, int]:
        """The unit that positions count, and how many of it make the step's own."""
        larger = ((base, units[self.unit]) for base, units in _LARGER.items() if self.unit in units)
        return next(larger, (self.unit, 1))

    @property
    def span(self) -> int:
        """How far apart the positions of neighbouring rows are."""
        return int(self.size) * self._base[1] if self.size % 1 == 0 else 1

    def is_as_long_as(self, other: "Step") -> bool:
        return self.unit == other.unit and bool(np.isclose(self.size, other.size, rtol=0.01, atol=0))

    def positions(self, times: Array) -> Array:
        """Whole numbers, so that finding an earlier row is exact."""
        known = np.abs(times) < 2.0**60
        times, base = np.where(known, times, 0), self._base[0]
        if base == "number":
            exact = (times - self.phase) / (self.size if self.size % 1 else 1)
            found = np.rint(exact).astype(np.int64)
            known &= np.abs(exact - found) <= _ROUNDING
        elif base == "millisecond":
            found = np.rint(times * _DAY).astype(np.int64)
        elif base == "month":
            found = as_dates(times).astype("datetime64[M]").astype(np.int64)
        elif base == "business_day":
            found = np.busday_count(np.datetime64("1900-01-01"), as_dates(times))
            known &= np.is_busday(as_dates(times))
        else:
            found = as_dates(times).astype(np.int64)
        return np.where(known, found, NOWHERE)

    def following(self, times: Array, steps: int) -> Array:
        """For each time, a row of the next so many."""
        times, base, moves = times[:, None], self._base[0], np.arange(1, steps + 1) * self.span
        if base == "business_day":
            return np.busday_offset(as_dates(times), moves, roll="backward").astype(float)
        if base == "month":  # on the same day of it, or on its last
            month = as_dates(times).astype("datetime64[M]")
            starts, ends = ((month + moves + more).astype("datetime64[D]").astype(float) for more in (0, 1))
            is_last = as_dates(times + 1).astype("datetime64[M]") > month
            day = np.where(is_last, np.inf, times - month.astype("datetime64[D]").astype(float))
            return np.asarray(np.minimum(starts + day, ends - 1))
        if base == "millisecond":
            return np.asarray(times + moves / _DAY)
        return np.asarray(times + moves * (self.size if self.size % 1 else 1))


def as_dates(times: Array) -> Array:
    return np.floor(times).astype(np.int64).astype("datetime64[D]")


def _usual(gaps: Array) -> float:
    """The commonest gap, or a frequent one that divides it: in a short series, holes can outnumber steps."""
    sizes, counts = np.unique(gaps, return_counts=True)
    times = sizes[counts.argmax()] / sizes
    return float(sizes[(counts >= counts.max() / 4) & np.isclose(times, np.rint(times), rtol=1e-6, atol=0)][0])


def _counted_in(unit: str, earlier: Array, later: Array) -> Step:
    size = int(_usual(_gaps(Step(unit), earlier, later)))
    whole = (Step(name, size // each) for name, each in _LARGER.get(unit, {}).items() if size % each == 0)
    return next(whole, Step(unit, size))


def _gaps(step: Step, earlier: Array, later: Array) -> Array:
    return step.positions(later) - step.positions(earlier)


def _is_monthly(earlier: Array, later: Array, days: Array) -> bool:
    """Rows a month or more apart, on whatever day of it, unless they keep to a count of days, as four weeks do."""
    if days.min() < 20 or _gaps(Step("month"), earlier, later).min() < 1:
        return False
    first, second = (as_dates(times) - as_dates(times).astype("datetime64[M]") for times in (earlier, later))
    return bool((first == second).all() or (days % days.min()).any())


def _of_dates(earlier: Array, later: Array) -> Step:
    days, instants = _gaps(Step("day"), earlier, later), _gaps(Step("millisecond"), earlier, later)
    if days.min() < 1 or (instants.min() % _DAY and not (instants % instants.min()).any()):
        apart = instants > 0
        return _counted_in("millisecond", earlier[apart], later[apart]) if apart.any() else Step("millisecond")
    if _is_monthly(earlier, later, days):
        return _counted_in("month", earlier, later)
    step, working = _counted_in("day", earlier, later), np.is_busday(as_dates(later))
    skips_weekends = (_gaps(Step("business_day"), earlier, later)[days == 3] == 1).any()
    if step == Step("day") and skips_weekends and 1 - working.mean() <= _MOST_AT_WEEKENDS:
        return Step("business_day")
    return step


def _of_numbers(earlier: Array, later: Array) -> Step:
    gaps = later - earlier
    if not ((earlier % 1).any() or (later % 1).any()):
        return Step("number", int(_usual(gaps)))
    # Twelfths of a year are written rounded, so that their gaps differ a little.
    rough = _usual(np.exp(np.log(gaps).round(7)))
    near = np.abs(gaps / rough - 1) <= _ROUNDING
    step = Step("number", float(f"{gaps[near].mean():.10g}"))
    return replace(step, phase=float(np.sort(later[near])[near.sum() // 2] % (step.size if step.size % 1 else 1)))


def find_step(earlier: Array, later: Array, dates: bool) -> Step | None:
    """From the times of each pair of neighbours within a unit. None where they keep to no step."""
    if not len(later):
        return None
    step = _of_dates(earlier, later) if dates else _of_numbers(earlier, later)
    return step if (_gaps(step, earlier, later) == step.span).mean() >= _LEAST_REGULAR else None
