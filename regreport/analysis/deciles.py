"""The rows with the lowest and the highest fitted values."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.analysis.observations import DELETION, Record, farthest, observe, records
from regreport.analysis.questions import Context, question
from regreport.analysis.scoring import Scored, Scores
from regreport.analysis.sizes import ErrorSums
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Rows
from regreport.disclosure import Aggregate, Public, RowLevel
from regreport.fields import unsaved
from regreport.model.prediction import Model
from regreport.model.study import Study

PRINTED = 50
_EXPORTED_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Tail:
    n: Public[int]
    fitted: Aggregate[float]
    observed: Aggregate[float]
    bias: Aggregate[float]
    pi_coverage: Public[float]
    pi_coverage_classical: Public[float]
    tied: Public[int]
    """Rows left out although their fitted value equals the last one's."""
    rows: RowLevel[list[Record]]
    members: RowLevel[Callable[[], tuple[Array, Array]]] = unsaved()
    """Loads their row numbers and ranking values, negated in the high tail so that the most extreme is least."""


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


def ranking_value(fitted: Array, model: Model) -> Array:
    """Equal predictors give equal values, whatever rounding their place in a batch caused."""
    spread = np.linalg.norm(model.fit.effects[1:]) * np.linalg.norm(model.fit.inverse[:, 0])
    step = np.exp2(np.frexp(spread + 1e-5 * abs(model.shift[-1]))[1] - 32.0)
    return np.asarray(np.rint(fitted / step) * step)


def ranking(scores: Scores, model: Model) -> Array:
    """The ranking values in ascending order. They are as many as the rows, so no one keeps them."""
    return scores.sorted(lambda part: ranking_value(part.fitted, model))


def _tails(context: Context, subset: str) -> Tails:
    scores = context.fitted.train if subset == "train" else context.fitted.test
    n = int((Decimal(str(context.config.deciles.fraction)) * scores.n).to_integral_value(ROUND_CEILING))
    low, high = ranking(scores, context.model)[[n - 1, -n]]
    return Tails(
        low=_tail(context, subset, scores, n=n, sign=1, cut=low),
        high=_tail(context, subset, scores, n=n, sign=-1, cut=-high),
    )


def _tail(context: Context, subset: str, scores: Scores, *, n: int, sign: int, cut: float) -> Tail:
    """`sign` is 1 for the lowest fitted values and -1 for the highest."""
    model, study, trains = context.model, context.study, subset == "train"

    def extremity(part: Scored) -> Array:
        return sign * ranking_value(part.fitted, model)

    inside = scores.where(lambda part: extremity(part) <= cut)
    if tied := len(inside.row) - n:
        inside = inside[_least(extremity(inside), inside.row, n, study)]
    extremities = extremity(inside)
    shown = inside[_least(extremities, inside.row, min(n, PRINTED), study)]
    batch = study.rows.take(shown.row)
    batch = batch[_in_order(extremity(shown), batch)]
    values = observe(model, batch, np.full(len(batch), trains), context[farthest])
    fitted, bias = np.average(inside.fitted, weights=inside.given_weight), ErrorSums.of_scores([inside]).sizes().bias
    return Tail(
        n=n,
        fitted=fitted,
        observed=fitted + bias,
        bias=bias,
        pi_coverage=inside.covered.mean(),
        pi_coverage_classical=inside.covered_classical.mean(),
        tied=tied,
        rows=records(model, batch, subset, {name: own for name, own in values.items() if name not in DELETION}),
        members=study.rows.store.keep((inside.row, extremities)),
    )


@question()
def deciles(context: Context) -> Deciles:
    tested = _tails(context, "test") if context.fitted.test.n else None
    return Deciles(context.config.deciles.fraction, _tails(context, "train"), tested)


def whole(tail: Tail, rows: Rows) -> Iterator[Batch]:
    """Every row of a tail, the most extreme first."""
    members, values = tail.members()
    order = np.argsort(values)
    values, start = values[order], 0
    while start < tail.n:
        end = int(np.searchsorted(values, values[min(start + _EXPORTED_AT_ONCE, tail.n) - 1], "right"))
        batch = rows.take(members[order[start:end]])
        yield batch[_in_order(values[start:end], batch)]
        start = end
