"""Where the marks of a forest column lie, in percent of the column's width."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, inf, isfinite, log10
from statistics import median_low

from regreport.notation import localised
from regreport.report.blocks import Estimate, Forest
from regreport.report.panels import Axis
from regreport.text import brief

LEFT, RIGHT = 8, 96  # the ends of the axis, which leave room for a label centred on either
_TOO_WIDE = 4  # times the median width: such an interval would squeeze the others into dots
_MOST_TICKS = 6
_LABEL_CHARACTERS = 26  # that the axis has room for


@dataclass(frozen=True)
class Whisker:
    low: float
    high: float
    estimate: float | None
    """None where it is off the scale."""
    cut_low: bool
    cut_high: bool
    alt: str


@dataclass(frozen=True)
class PlacedForest:
    whiskers: list[Whisker | None]
    """None for a row with nothing to draw."""
    null: float
    reference: float | None
    ticks: list[tuple[float, str]]
    ends: tuple[float, float] = (LEFT, RIGHT)


def _along(value: float, log: bool) -> float:
    if not log:
        return value
    return -inf if value <= 0 else log10(value)


def _shown(rows: Sequence[Estimate], guides: Sequence[float]) -> list[float]:
    """The values that the scale must hold: those of the usual intervals, and any other that is near them."""
    widths = [row.high - row.low for row in rows if row.high > row.low]
    widest = _TOO_WIDE * median_low(widths) if widths else 0
    usual = [value for row in rows if row.high - row.low <= widest for value in (row.low, row.high)]
    values = [value for value in (*guides, *usual) if isfinite(value)]
    low, high = min(values), max(values)
    # An interval wholly outside would leave only an arrow, however clear its estimate.
    values += [row.estimate for row in rows if not (row.low < low and row.high > high)]
    low, high = min(values), max(values)
    reach = (high - low) / 3 or inf
    every = (value for row in rows for value in (row.low, row.estimate, row.high) if isfinite(value))
    return values + [value for value in every if low - reach <= value <= high + reach]


def _ratio_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """The finest series of round ratios that is not crowded. None where the range is too short for three."""
    decades = range(floor(low), ceil(high) + 1)
    for multiples, every in (((1, 2, 5), 1), ((1,), 1), ((1,), ceil(len(decades) / 4))):
        places = [(n + log10(m), m * 10.0**n) for n in decades for m in multiples if not n % every and abs(n) < 300]
        ticks = [(place, brief(value)) for place, value in places if low <= place <= high]
        if len(ticks) <= _MOST_TICKS:
            break
    return ticks if len(ticks) > 2 or high - low > 2 else []


def _ticks(low: float, high: float, log: bool, axis: Axis) -> list[tuple[float, str]]:
    from regreport.backends.ticks import Span, ticks_of  # matplotlib is slow to import

    with localised(axis.locale):
        if log and (ratios := _ratio_ticks(low, high)):
            return ratios
    span = Span(10**low, 10**high) if log else Span(low, high)
    for most in range(_MOST_TICKS, 1, -1):
        ticks = ticks_of(axis, span, most)
        if len(ticks) * max((len(tick.label) for tick in ticks), default=0) <= _LABEL_CHARACTERS:
            break
    return [(_along(tick.place, log), tick.label) for tick in ticks]


def place_forest(forest: Forest, most_rows: int) -> PlacedForest:
    def along(row: Estimate) -> Estimate:
        estimate, low, high = (_along(value, forest.log) for value in (row.estimate, row.low, row.high))
        return Estimate(estimate=estimate, low=low, high=high, alt=row.alt)

    rows = [along(row) if row else None for row in forest.rows[:most_rows]]
    rows = [row if row and isfinite(row.estimate) and row.low <= row.high else None for row in rows]
    guides = [_along(value, forest.log) for value in (forest.null, forest.reference) if value is not None]
    values = _shown([row for row in rows if row], guides)
    margin = 0.05 * (max(values) - min(values)) or 1
    low, high = min(values) - margin, max(values) + margin

    def place(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * min(max((value - low) / (high - low), 0), 1), 2)

    def whisker(row: Estimate) -> Whisker:
        return Whisker(
            low=place(row.low),
            high=place(row.high),
            estimate=place(row.estimate) if low <= row.estimate <= high else None,
            cut_low=row.low < low,
            cut_high=row.high > high,
            alt=row.alt,
        )

    return PlacedForest(
        whiskers=[whisker(row) if row else None for row in rows],
        null=place(guides[0]),
        reference=place(guides[1]) if len(guides) > 1 else None,
        ticks=[(place(value), label) for value, label in _ticks(low, high, forest.log, forest.axis)],
    )
