"""The rows that the model misses by most, in the response's own units."""

from dataclasses import dataclass

import numpy as np

from regreport.analysis.observations import DELETION, Record, farthest, observe, records
from regreport.analysis.questions import Context, question
from regreport.analysis.scoring import Scored, Scores
from regreport.data.arrow import Array
from regreport.disclosure import Aggregate, Public, RowLevel
from regreport.model.prediction import Model

LISTED = 5
NEAR = 0.1


@dataclass(frozen=True)
class Misses:
    subset: Public[str]
    """`test`, or `train` where no test row has a prediction."""
    n: Public[int]
    median_percent: Aggregate[float]
    """Of |fitted - observed| / observed. Undefined unless every response is positive."""
    near: Aggregate[float]
    """The share of rows that are within a tenth of their response."""
    over: RowLevel[list[Record]]
    under: RowLevel[list[Record]]
    """Where the fitted value is too high, and too low. The largest comes first."""


def _in_own_units(part: Scored, model: Model) -> tuple[Array, Array]:
    """The response, and by how much the fitted value exceeds it."""
    observed = part.fitted + part.residual
    if not model.scale:
        return observed, -part.residual
    observed = model.scale.back(observed)
    return observed, model.scale.back(part.fitted) - observed


def _largest(rows: Array, excess: Array) -> Array:
    """Where the few greatest positive values are. Equal ones go by row."""
    places = np.flatnonzero(excess > 0)
    if len(places) > LISTED:
        places = places[excess[places] >= np.partition(excess[places], -LISTED)[-LISTED] * (1 - 1e-6)]
    return np.asarray(places[np.lexsort((rows[places], -excess[places].astype(np.float32)))[:LISTED]])


def _rows_missed(scores: Scores, model: Model) -> list[Array]:
    found: list[list[Array]] = [[], []]
    for part in scores:
        excess = _in_own_units(part, model)[1]
        for side, signed in zip(found, (excess, -excess), strict=True):
            places = _largest(part.row, signed)
            side.append(np.array([part.row[places], signed[places]]))
    joined = (np.hstack(side) for side in found)
    return [rows[_largest(rows, signed)].astype(np.int64) for rows, signed in joined]


def _relative_errors(scores: Scores, model: Model) -> Array:
    """In ascending order, and empty unless every response is positive."""

    def relative(part: Scored) -> Array:
        observed, excess = _in_own_units(part, model)
        positive = observed > 1e-9 * np.abs(excess)  # a zero comes back from its fit and residual with rounding
        return np.where(positive, np.abs(excess) / observed, np.nan).astype(np.float32)

    found = scores.sorted(relative)
    return found if len(found) == scores.n else found[:0]


def _described(context: Context, rows: Array, subset: str) -> list[Record]:
    model, batch = context.model, context.study.rows.take(rows)
    values = observe(model, batch, np.full(len(batch), subset == "train"), context[farthest])
    suffix = "_original" if model.scale else ""
    observed, miss = values[f"observed{suffix}"], values[f"fitted{suffix}"] - values[f"observed{suffix}"]
    values |= {"miss": miss, "miss_percent": np.where(observed > 0, 100 * miss / observed, np.nan)}
    return records(model, batch, subset, {name: own for name, own in values.items() if name not in DELETION})


@question()
def misses(context: Context) -> Misses | None:
    """None for an exact fit, and where the report is not about prediction."""
    model, tested = context.model, bool(context.fitted.test.n)
    if not (context.config.predicts and (model.fit.sse or tested)):
        return None
    scores, subset = (context.fitted.test, "test") if tested else (context.fitted.train, "train")
    over, under = _rows_missed(scores, model)
    listed = _described(context, np.concatenate([over, under]), subset) if len(over) + len(under) else []
    relative = _relative_errors(scores, model)
    middle = relative[(len(relative) - 1) // 2 : len(relative) // 2 + 1]
    return Misses(
        subset=subset,
        n=scores.n,
        median_percent=100 * float(middle.mean()) if len(relative) else np.nan,
        near=float(np.searchsorted(relative, np.float32(NEAR), "right") / len(relative)) if len(relative) else np.nan,
        over=listed[: len(over)],
        under=listed[len(over) :],
    )
