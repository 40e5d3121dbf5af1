"""Predictors whose new values are unlike their past: another level, another range, or other units."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from regreport.config.lags import lags_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.columns import Column
from regreport.disclosure import FEWEST_ROWS, Aggregate, Public, RowLevel
from regreport.model.prediction import Model
from regreport.monitor.forecast import ByPlace
from regreport.monitor.ordinary import FEWEST_PLACES, recent_width, together
from regreport.monitor.survey import places_of

_CHANCE = 0.001
_BEYOND, _BEYOND_IF_FEW = 0.25, 1.0
"""How far outside the past's range the new rows' median must lie, as a share of it: with several rows, and with few."""
_LEAST_SHIFT = 1.5  # standard deviations
_OTHER_UNITS = 5


@dataclass(frozen=True)
class Shift:
    column: Public[str]
    kind: Public[str]
    """`level`, `units` or `shift`."""
    n: Public[int]
    before: Aggregate[float] = np.nan
    now: Aggregate[float] = np.nan
    """The means of the recent past, and of the new rows."""
    levels: RowLevel[tuple[str, ...]] = ()


def _gained(name: str, past: Batch, new: Batch, model: Model) -> Shift | None:
    """The past is only a sample, so a level that the model knows is not new either."""
    known = set(model.design.levels_by_variable.get(name, ()))
    counts = new.factors[name].counts()
    levels = sorted(counts.keys() - known - past.factors[name].counts().keys())
    return Shift(name, "level", n=sum(counts[level] for level in levels), levels=tuple(levels)) if levels else None


def _is_beyond(past: Array, new: Array) -> bool:
    """A column that is mostly one value, as rain is, sets records by wide margins."""
    margin = np.ptp(past) * (_BEYOND_IF_FEW if len(new) < 3 else _BEYOND)
    if np.ptp(np.quantile(past, [0.05, 0.95])) < np.ptp(past) / 2:
        margin *= 4
    return not past.min() - margin <= np.median(new) <= past.max() + margin


def _has_jumped(past: ByPlace, new: ByPlace, chance: float) -> bool:
    if len(new.values) < FEWEST_ROWS or len(np.unique(past.values)) <= 2:
        return False
    found = together(past.means, new.means, chance)
    return found.ratio > 1 and abs(found.gap) > _LEAST_SHIFT * past.values.std()


def _has_shrunk(past: Array, new: Array) -> bool:
    """Every new value is smaller than nearly any before, yet not zero: grams have become kilograms."""
    sizes = np.abs(past[past != 0])
    return len(new) >= 3 and len(sizes) > 0 and 0 < np.abs(new).max() < np.quantile(sizes, 0.01) / _OTHER_UNITS


def _moved(name: str, past: ByPlace, new: ByPlace, chance: float) -> Shift | None:
    if not (
        _is_beyond(past.values, new.values) or _has_shrunk(past.values, new.values) or _has_jumped(past, new, chance)
    ):
        return None
    before, now = float(past.means[-recent_width(len(past.means)) :].mean()), float(new.values.mean())
    rescaled = before * now > 0 and not 1 / _OTHER_UNITS < now / before < _OTHER_UNITS
    return Shift(name, "units" if rescaled else "shift", n=len(new.values), before=before, now=now)


def _counts_on(past: ByPlace, new: ByPlace) -> bool:
    """As a year or a trend does, which is meant to leave its range."""
    steps = np.diff(np.append(past.means, new.means))
    return bool((steps >= 0).all() and steps[len(past.means) - 1 :].max() <= max(np.ptp(past.means), 1))


def shifts(
    model: Model, columns: Mapping[str, Column], order: str | None, past: Batch, new: Batch, groups: int
) -> Iterator[Shift]:
    """Time moves on by its nature, and the response is judged elsewhere."""
    formula = model.design.formula
    echoes = (lag for lag in lags_in(formula.predictors) if lag.source in formula.names)  # judged when they were new
    passed = (order, *formula.response.names, *echoes)
    names = [name for name in formula.predictors if name not in passed and not columns[name].date]
    if not len(new) or len(np.unique(places_of(past, order))) < FEWEST_PLACES:
        return
    for name in names:
        if name in new.factors:
            found = _gained(name, past, new, model)
        else:
            old, now = (ByPlace(places_of(own, order), own.numbers[name]) for own in (past, new))
            found = None if _counts_on(old, now) else _moved(name, old, now, _CHANCE / len(names) / groups)
        if found:
            yield found
