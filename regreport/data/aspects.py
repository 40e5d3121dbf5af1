"""Each row's weekday, month, quarter, hour and place in the year."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from regreport.config.expressions import Node
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.functions.calendar import CATEGORIES, Aspect

_DAY = 86_400
_WEEKDAY_OF_EPOCH = 3  # a Thursday


def _positions(kind: str, seconds: Array) -> Array:
    if kind == "hour":
        return np.asarray(seconds % _DAY // 3600)
    if kind == "weekday":
        return np.asarray((seconds // _DAY + _WEEKDAY_OF_EPOCH) % 7 + 1)
    moments = seconds.astype("datetime64[s]")
    if kind == "season":
        year = moments.astype("datetime64[Y]")
        start, end = (own.astype("datetime64[s]").astype(np.int64) for own in (year, year + 1))
        return np.asarray((seconds - start) / (end - start))
    months = moments.astype("datetime64[M]").astype(np.int64) % 12
    return np.asarray((months if kind == "month" else months // 3) + 1)


def position(aspect: Aspect, batch: Batch) -> Array:
    """A made-up row may give it outright, so that the weekday can change while the trend stands still."""
    if aspect.name in batch.numbers:
        return batch.numbers[aspect.name]
    days = batch.numbers[aspect.column]
    known = np.isfinite(days)
    seconds = np.rint(np.where(known, days, 0) * _DAY).astype(np.int64)  # 07:00 may be stored as 06:59:59.9999
    return np.where(known, _positions(aspect.kind, seconds), np.nan)


def as_factor(aspect: Aspect, batch: Batch) -> Factor:
    cycle = aspect.cycle
    places = np.floor((position(aspect, batch) - cycle.first) / cycle.step + 0.5)
    return Factor(np.nan_to_num(places, nan=-1).astype(np.int32), cycle.levels)


def factor_of(node: Node, batch: Batch) -> Factor:
    """The values of a categorical factor of a formula."""
    return as_factor(node.aspect, batch) if node.aspect and node.op in CATEGORIES else batch.factors[node.names[0]]


def with_aspects(batch: Batch, aspects: Iterable[Aspect]) -> Batch:
    """As if they were columns. They then stay as they are when the date is changed."""
    for aspect in aspects:
        numbers, factors = {aspect.name: position(aspect, batch)}, {aspect.name: as_factor(aspect, batch)}
        batch = replace(batch, numbers=batch.numbers | numbers, factors=batch.factors | factors)
    return batch
