"""The rows as a series in time, in which each lag is looked up by its unit and its time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from regreport import limits
from regreport.config.lags import Lag
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor, concatenate
from regreport.data.columns import Column
from regreport.data.screening import STEPS_IN, USED, Group, Tally, is_missing
from regreport.data.steps import NOWHERE, Step, find_step
from regreport.disclosure import Public, RowLevel
from regreport.errors import DataError
from regreport.text import day, listing
from regreport.wording import say

_LONGEST_HOLIDAY, _MOST_HOLIDAYS = 3, 0.1
"""In business days, and as a share of them."""
_NAMED_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")


@dataclass(frozen=True)
class Layout:
    """The columns that place a row in its series, and those whose earlier values are wanted."""

    order: Public[str]
    by: Public[tuple[str, ...]]
    groups: Public[tuple[str, ...]]
    """The config's own `by`. No lag reaches from one group into another."""
    sources: Public[tuple[str, ...]]

    @classmethod
    def of(cls, lags: Sequence[Lag], order: str, groups: tuple[str, ...]) -> "Layout":
        return cls(order, lags[0].by, groups, sources=tuple(dict.fromkeys(lag.source for lag in lags)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((self.order, *self.by, *self.groups, *self.sources)))

    def units(self, batch: Batch) -> Array:
        """One hash for each series."""
        units = np.zeros(len(batch), np.uint64)
        for name in self.by:
            units = arrow.joined_hash(units, batch.keys[name].view(np.uint64))
        for factor in (batch.factors[name] for name in self.groups):
            levels = arrow.hash_text(pa.array([*factor.levels, ""], pa.string())).view(np.uint64)
            units = arrow.joined_hash(units, levels[factor.codes])
        return units

    def is_placed(self, batch: Batch) -> Array:
        placed: Array = ~np.logical_or.reduce([is_missing(batch, name) for name in (self.order, *self.by)])
        return placed

    def screen(self, batch: Batch) -> tuple[Batch, Tally]:
        """For a parse that gathers the series: every row that has a place, whatever else it lacks."""
        slim = Batch(
            batch.row,
            {name: values for name, values in batch.numbers.items() if name in (self.order, *self.sources)},
            {name: factor for name, factor in batch.factors.items() if name in (*self.groups, *self.sources)},
            {name: batch.keys[name] for name in self.by},
        )
        return slim[self.is_placed(batch)], Tally(Counter({((), USED): len(batch)}))


@dataclass(frozen=True)
class Series:
    """What a model keeps in order to find the lags of new rows."""

    layout: Layout
    step: Step
    group: Public[Group] = ()
    tail: RowLevel[dict[str, Any]] = field(default_factory=dict)
    """The last rows, as lists under `numbers`, `levels` and `keys`."""

    def length(self, steps: int) -> str:
        """So many steps in words, such as `7 days`. A column of numbers that is called `year` counts years."""
        unit, size = self.step.unit, self.step.size
        if unit == "number" and size % 1 == 0 and self.layout.order.lower() in _NAMED_UNITS:
            unit = self.layout.order.lower()
        return say("lag_length", unit=unit, n=steps if unit == "number" else steps * int(size))

    def with_tail(self, rows: Batch) -> "Series":
        """Of this group's rows, the latest where there are too many."""
        for name, level in zip(self.layout.groups, self.group, strict=True):
            rows = rows[rows.factors[name].recode([level]) == 0 if level else is_missing(rows, name)]
        rows = rows[np.argsort(rows.numbers[self.layout.order], kind="stable")[-limits.TAIL_ROWS :]]
        tail = {
            "numbers": {name: values.tolist() for name, values in rows.numbers.items()},
            "levels": {name: factor.texts().to_pylist() for name, factor in rows.factors.items()},
            "keys": {name: [f"{key:x}" for key in keys.view(np.uint64).tolist()] for name, keys in rows.keys.items()},
        }
        return replace(self, tail=tail)

    def tail_rows(self) -> Batch:
        numbers = {name: np.array(values, float) for name, values in self.tail["numbers"].items()}
        keys = {name: np.array([int(key, 16) for key in own], np.uint64) for name, own in self.tail["keys"].items()}
        factors = {name: _factor(texts) for name, texts in self.tail["levels"].items()}
        return Batch(np.arange(len(numbers[self.layout.order])), numbers, factors, keys)


def _factor(texts: Sequence[str]) -> Factor:
    codes = {level: code for code, level in enumerate(dict.fromkeys(filter(None, texts)))}
    return Factor(np.array([codes.get(text, -1) for text in texts], np.int32), tuple(codes))


def _find(known: Array, wanted: Array) -> Array:
    """Places in a sorted array, with -1 for what it does not hold."""
    if not len(known):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[places] == wanted, places, -1)


def _picked(values: Array, places: Array, missing: float) -> Array:
    picked = np.full(len(places), missing, values.dtype)
    picked[places >= 0] = values[places[places >= 0]]
    return picked


@dataclass(frozen=True)
class History:
    """The rows in the order of unit and time, indexed by both."""

    series: Series
    rows: Batch
    units: Array
    positions: Array
    """Those that occur, sorted, as are the units."""
    cells: Array
    """For each row, its place in the grid of units by positions."""
    starts: Array
    """For each unit, its first row."""

    @classmethod
    def of(cls, series: Series, rows: Batch, order: Column) -> "History":
        at = series.step.positions(rows.numbers[series.layout.order])
        rows, at = rows[at != NOWHERE], at[at != NOWHERE]
        (units, unit), (positions, position) = (
            np.unique(values, return_inverse=True) for values in (series.layout.units(rows), at)
        )
        cells = unit * len(positions) + position
        ranked = np.argsort(cells, kind="stable")
        rows, cells = rows[ranked], cells[ranked]
        _refuse_ties(series.layout, rows, np.diff(cells) == 0, order)
        starts = np.searchsorted(cells, np.arange(len(units)) * len(positions))
        return cls(series, rows, units=units, positions=positions, cells=cells, starts=starts)

    def _place_of(self, wanted: Array) -> Array:
        """Among the positions. A business day that no unit has is a holiday, and the day before it stands in."""
        known = self.positions
        if self.series.step.unit != "business_day" or not len(known):
            return _find(known, wanted)
        span = known[-1] - known[0] + 1
        if span - len(known) > max(2, _MOST_HOLIDAYS * span):  # these rows are a selection, and no whole series
            return _find(known, wanted)
        before = np.searchsorted(known, wanted, side="right") - 1
        closed = np.append(np.diff(known) - 1, _LONGEST_HOLIDAY + 1)[before]
        return np.where((known[before] == wanted) | (closed <= _LONGEST_HOLIDAY), before, -1)

    def with_lags(self, lags: Sequence[Lag], batch: Batch) -> Batch:
        """A lag that the batch already has is filled in where it is missing."""
        layout, step = self.series.layout, self.series.step
        at = step.positions(batch.numbers[layout.order])
        unit = np.where(layout.is_placed(batch) & (at != NOWHERE), _find(self.units, layout.units(batch)), -1)
        numbers, factors = dict(batch.numbers), dict(batch.factors)
        for lag in lags:
            position = self._place_of(at - lag.steps * step.span)
            cells = np.where((unit < 0) | (position < 0), -1, unit * len(self.positions) + position)
            places = _find(self.cells, cells)
            if lag.source in self.rows.numbers:
                values = _picked(self.rows.numbers[lag.source], places, np.nan)
                numbers[lag] = np.where(np.isnan(numbers[lag]), values, numbers[lag]) if lag in numbers else values
            if factor := self.rows.factors.get(lag.source):
                found = Factor(_picked(factor.codes, places, -1), factor.levels)
                factors[lag] = _filled(factors[lag], found) if lag in factors else found
        first = self.positions[self.cells[self.starts[unit[unit >= 0]]] % max(len(self.positions), 1)]
        numbers[STEPS_IN] = np.full(len(batch), np.inf)
        numbers[STEPS_IN][unit >= 0] = (at[unit >= 0] - first) / step.span
        return replace(batch, numbers=numbers, factors=factors)

    def tail(self, steps: int) -> Batch:
        """Each unit's last steps. Rows at the end that still wait for their values do not count towards them."""
        unit, position = np.divmod(self.cells, len(self.positions))
        at, reach = self.positions[position], steps * self.series.step.span
        reach += _LONGEST_HOLIDAY if self.series.step.unit == "business_day" else 0
        kept = np.zeros(len(at), bool)
        for name in self.series.layout.sources:
            known = ~is_missing(self.rows, name)
            last = np.maximum.reduceat(np.where(known, at, NOWHERE), self.starts)
            kept |= known & (at > last[unit] - reach)
        return self.rows[kept]


def _filled(factor: Factor, other: Factor) -> Factor:
    levels = tuple(dict.fromkeys((*factor.levels, *other.levels)))
    return Factor(np.where(factor.codes < 0, other.recode(levels), factor.recode(levels)), levels)


def _refuse_ties(layout: Layout, rows: Batch, tied: Array, order: Column) -> None:
    if not tied.any():
        return
    first = int(np.flatnonzero(tied)[rows.row[:-1][tied].argmin()])
    time, same = rows.numbers[layout.order][first], listing([*layout.groups, *layout.by, layout.order])
    shown = day(time) if order.date else f"{time:.15g}"
    cause = f"Data rows {rows.row[first]} and {rows.row[first + 1]} have the same {same} ({shown})"
    remedy = (
        f"If the data hold several series, name what tells them apart, as in `lag({layout.sources[0]}, 1, by=unit)`. "
        "Otherwise take the repeated rows out of the file: lags are found before `data.filter` applies."
    )
    public = f"Two rows have the same {same}, so a lag could come from either."
    raise DataError("model.order", f"{cause}, so a lag could come from either.", remedy, public=public)


def gathered(batches: Iterable[Batch | None], most_bytes: int) -> list[Batch]:
    """None, as from a parse, means that what came before is to be forgotten."""
    kept, size = list[Batch](), 0
    for batch in batches:
        if batch is None:
            kept, size = [], 0
            continue
        kept.append(batch)
        size += len(batch) * 8 * (2 + len(batch.numbers) + len(batch.factors) + len(batch.keys))
        if size > most_bytes:
            cause = (
                f"The columns that lags need exceed the limit of {limits.SORT_BYTES / 1e9:g} GB on one machine, "
                f"or {limits.SHIPPED_BYTES / 1e6:g} MB on a cluster."
            )
            raise DataError("model.formula", cause, "Add the lagged columns to the data beforehand.")
    return kept


def learn_history(layout: Layout, batches: Sequence[Batch], columns: Mapping[str, Column]) -> History:
    if not sum(map(len, batches)):
        cause = f"No row has a value of {listing([layout.order, *layout.by])}, so none has a lag."
        raise DataError("model.order", cause, "Check the data.", public=cause)
    rows, order = concatenate(batches), columns[layout.order]
    units = layout.units(rows)
    ranked = np.lexsort((rows.numbers[layout.order], units))
    rows, same_unit = rows[ranked], np.diff(units[ranked]) == 0
    times = rows.numbers[layout.order]
    _refuse_ties(layout, rows, same_unit & (np.diff(times) == 0), order)
    if not (step := find_step(times[:-1][same_unit], times[1:][same_unit], order.date)):
        within = f" within each {listing(layout.by)}" if layout.by else ""
        cause = f"{layout.order} keeps to no regular step{within}, so a lag has no length."
        remedy = "Round it to its step, or order the rows by a column that counts them, such as a visit number."
        raise DataError("model.order", cause, remedy, public=cause)
    return History.of(Series(layout, step), rows, order)


def labelled(columns: Mapping[str, Column], lags: Sequence[Lag], series: Series) -> dict[str, Column]:
    """With each lag under a label such as `Riders 7 days earlier`."""
    labels = {lag: say("name_lag", name=columns[lag.source].label, length=series.length(lag.steps)) for lag in lags}
    return dict(columns) | {lag: replace(columns[lag], label=label) for lag, label in labels.items()}
