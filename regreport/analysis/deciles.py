"""The rows with the lowest and the highest fitted values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.analysis.fields import unsaved
from regreport.analysis.observations import DELETION, Record, observe, records
from regreport.analysis.scoring import Scores, Vectors, chosen
from regreport.analysis.validation import errors_of, ranking_value
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Rows
from regreport.disclosure import Aggregate, Public, RowLevel
from regreport.model.learning import Study
from regreport.model.prediction import Model

PRINTED = 50
_EXPORTED_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Tail:
    n: Public[int]
    fitted: Aggregate[float]
    observed: Aggregate[float]
    bias: Aggregate[float]
    pi_coverage: Public[float]
    tied: Public[int]
    """Rows left out although their fitted value equals the last one's."""
    rows: RowLevel[list[Record]]
    members: RowLevel[Array] = unsaved()
    values: RowLevel[Array] = unsaved()
    """The members' ranking values, negated in the high tail so that the most extreme is least."""


@dataclass(frozen=True)
class Tails:
    low: Tail
    high: Tail


@dataclass(frozen=True)
class Deciles:
    fraction: Public[float]
    train: Tails
    test: Tails | None


def _in_order(values: Array, batch: Batch) -> Array:
    """By value, then id (as a number where all are), then row."""
    keys = {"value": arrow.from_numpy(values)}
    if batch.ids is not None:
        with suppress(pa.ArrowInvalid):
            keys["number"] = batch.ids.cast(pa.float64())
        keys["id"] = batch.ids
    keys["row"] = arrow.from_numpy(batch.row)
    table = pa.Table.from_arrays(list(keys.values()), list(keys))
    return arrow.floats(pc.sort_indices(table, [(key, "ascending") for key in keys])).astype(np.intp)


def _least(values: Array, numbers: Array, count: int, study: Study) -> Array:
    """Where the `count` least values are, in no order."""
    cut = np.partition(values, count - 1)[count - 1]
    sure, tied = np.flatnonzero(values < cut), np.flatnonzero(values == cut)
    if len(sure) + len(tied) > count:
        batch = study.rows.take(numbers[tied], bare=True) if study.splitter.id else Batch(numbers[tied], {}, {})
        tied = tied[_in_order(values[tied], batch)[: count - len(sure)]]
    return np.concatenate([sure, tied])


def _reaches(model: Model, sign: int, cut: float, part: Vectors) -> Array:
    return sign * ranking_value(part["fitted"], model) <= cut


def tails(
    model: Model,
    study: Study,
    scores: Scores,
    ranked: Array,
    fraction: float,
    subset: str,
    farthest: float,
) -> Tails:
    n = int((Decimal(str(fraction)) * scores.n).to_integral_value(ROUND_CEILING))

    def tail(sign: int) -> Tail:
        near = scores.where(partial(_reaches, model, sign, sign * ranked[n - 1 if sign > 0 else -n]))
        near["value"] = sign * ranking_value(near["fitted"], model)
        inside = chosen(near, _least(near["value"], near["row"], n, study))
        shown = chosen(inside, _least(inside["value"], inside["row"], min(n, PRINTED), study))
        batch = study.rows.take(shown["row"])
        batch = batch[_in_order(shown["value"], batch)]
        values = observe(model, batch, np.full(len(batch), subset == "train"), farthest)
        rows = records(model, batch, subset, {k: v for k, v in values.items() if k not in DELETION})
        fitted, bias = np.average(inside["fitted"], weights=inside.get("weight")), errors_of([inside]).bias
        coverage, tied = inside["covered"].mean(), len(near["row"]) - n
        return Tail(n, fitted, fitted + bias, bias, coverage, tied, rows, inside["row"], inside["value"])

    return Tails(tail(1), tail(-1))


def whole(tail: Tail, rows: Rows) -> Iterator[Batch]:
    """Every row of a tail, the most extreme first."""
    order = np.argsort(tail.values)
    values, start = tail.values[order], 0
    while start < tail.n:
        end = int(np.searchsorted(values, values[min(start + _EXPORTED_AT_ONCE, tail.n) - 1], "right"))
        batch = rows.take(tail.members[order[start:end]])
        yield batch[_in_order(values[start:end], batch)]
        start = end
