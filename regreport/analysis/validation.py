"""How well the model predicts: overall, and in each tenth of the fitted values."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from regreport.analysis.observations import is_beyond
from regreport.analysis.scoring import Scores, Vectors, chosen, externally
from regreport.data.arrow import Array
from regreport.disclosure import Aggregate, Public
from regreport.model.covariance import LEVERAGE_ONE
from regreport.model.prediction import Model, critical
from regreport.model.scale import Scale

_SMALLEST_BIN = 5


@dataclass(frozen=True)
class Errors:
    """Bias is the mean of observed minus fitted. Means are weighted; coverage counts rows."""

    n: Public[int]
    rmse: Aggregate[float]
    mae: Aggregate[float]
    bias: Aggregate[float]


@dataclass(frozen=True)
class Performance(Errors):
    r_squared: Aggregate[float]
    """Against the training mean."""
    r_squared_own_mean: Aggregate[float]
    pi_coverage: Public[float]
    pi_coverage_p_value: Public[float]
    extrapolations: Public[int]
    unscored: Public[int]
    original: Errors | None
    """In the response's own units, where it is transformed."""


@dataclass(frozen=True)
class Bin:
    n: Public[int]
    fitted: Aggregate[float]
    observed: Aggregate[float]
    bias: Aggregate[float]
    bias_low: Aggregate[float]
    bias_high: Aggregate[float]
    pi_coverage: Aggregate[float]
    coverage_low: Public[float]
    coverage_high: Public[float]
    """The range in which a right model's coverage falls, 19 times in 20."""
    p_value: Public[float]


@dataclass(frozen=True)
class Calibration:
    basis: Public[str]
    """`test`, or `leave_one_out` where there are no test rows."""
    bins: list[Bin]


def errors_of(parts: Iterable[Vectors], scale: Scale | None = None) -> Errors:
    sums = np.zeros(5)
    for part in parts:
        e, weight = part["residual"], part.get("weight", np.ones(len(part["residual"])))
        if scale:
            e = scale.back(part["fitted"] + e) - scale.back(part["fitted"])
        sums += np.array([len(e), weight.sum(), weight @ e**2, weight @ np.abs(e), weight @ e])
    return Errors(int(sums[0]), np.sqrt(sums[2] / sums[1]), sums[3] / sums[1], sums[4] / sums[1])


def smearing(model: Model, train: Scores) -> float | None:
    if model.weights or not (model.scale and model.scale.is_log):  # under weights no one factor fits all rows
        return None
    return sum(float(model.scale.back(part["residual"]).sum()) for part in train) / train.n


def _at_most(covered: Array | int, n: int, share: float) -> Array:
    return np.where(covered >= n, 1, betainc(np.maximum(n - covered, 1), covered + 1, 1 - share))


def performance(model: Model, scores: Scores, rows: int, mean: float, farthest: float) -> Performance:
    errors, sums = errors_of(scores), np.zeros(5)
    for part in scores:
        y, weight = part["fitted"] - mean + part["residual"], part.get("weight", np.ones(len(part["row"])))
        beyond = is_beyond(part["distance"], farthest)
        sums += [weight.sum(), weight @ y, weight @ y**2, part["covered"].sum(), beyond.sum()]
    first, second = sums[1:3] / sums[0]
    own = second - first**2
    return Performance(
        **vars(errors),
        r_squared=1 - errors.rmse**2 / (second or np.nan),
        r_squared_own_mean=1 - errors.rmse**2 / (own if own > 1e-14 * second else np.nan),
        pi_coverage=sums[3] / scores.n,
        pi_coverage_p_value=float(_at_most(int(sums[3]), scores.n, model.confidence)),
        extrapolations=int(sums[4]),
        unscored=rows - scores.n,
        original=errors_of(scores, model.scale) if model.scale else None,
    )


def ranking_value(fitted: Array, model: Model) -> Array:
    """Equal predictors give equal values, whatever rounding their place in a batch caused."""
    spread = np.linalg.norm(model.fit.effects[1:]) * np.linalg.norm(model.fit.inverse[:, 0])
    step = np.exp2(np.frexp(spread + 1e-5 * abs(model.shift[-1]))[1] - 32.0)
    return np.asarray(np.rint(fitted / step) * step)


def _left_out(model: Model, part: Vectors) -> Vectors:
    """Each training row as the other rows would have predicted it."""
    free, df = 1 - part["distance"].astype(float) * part.get("weight", 1), model.fit.df
    student = part["student"].astype(float)
    covered = np.abs(externally(student, df)) <= critical(model.confidence, df - 1)
    return chosen(
        part | {"residual": part["residual"] / free, "covered": covered},
        np.isfinite(student) & (free > LEVERAGE_ONE),
    )


def _spaced(edges: Array, ranked: Array, tail: int, rows: int) -> Array:
    """Edges that leave no fewer than `rows` rows in a bin, or between a bin's end and a tail's.

    The means of a tail and of a bin that is one row shorter would give that row by subtraction.
    """
    cuts, kept, last = (tail, len(ranked) - tail), [], 0
    for end in np.searchsorted(ranked, edges, "right"):
        wanted = next((cut for cut in cuts if abs(cut - end) < rows), end)
        end = np.searchsorted(ranked, ranked[wanted - 1], "right")  # ties stay together
        if all(end == cut or abs(end - cut) >= rows for cut in cuts) and last + rows <= end <= len(ranked) - rows:
            kept.append(ranked[end - 1])
            last = end
    return np.array(kept)


def calibration(model: Model, scores: Scores, ranked: Array, held_out: bool, tail: int, fewest: int) -> Calibration:
    """`ranked` holds the ranking values in ascending order. `fewest` is 1 unless rows are withheld."""
    basis, count = "test" if held_out else "leave_one_out", min(10, scores.n // _SMALLEST_BIN)
    if count < 2 or not model.fit.sse or model.fit.df < 2:
        return Calibration(basis, [])
    edges = np.unique(ranked[-(-np.arange(1, count) * scores.n // count) - 1])
    if fewest > 1:
        edges = _spaced(edges, ranked, tail, fewest)
    sums = np.zeros((8, len(edges) + 1))
    for stored in scores:
        part = stored if held_out else _left_out(model, stored)
        index, e = np.searchsorted(edges, ranking_value(part["fitted"], model)), part["residual"]
        w = part.get("weight", np.ones(len(e)))
        columns = (None, part["covered"], w, w * part["fitted"], w * e, w * w, w * w * e, (w * e) ** 2)
        sums += [np.bincount(index, column, len(edges) + 1) for column in columns]
    bins = []
    for rows, covered, weight, fitted, error, w2, w2e, w2e2 in sums.T[sums[0] > 1]:
        n, bias = int(rows), error / weight
        spread = np.sqrt(max(w2e2 - 2 * bias * w2e + bias**2 * w2, 0) * n / (n - 1)) / weight
        reach, margin = critical(0.95, n - 1) * spread, int(2 * np.sqrt(n)) + 2
        counts = np.arange(max(int(n * model.confidence) - margin, 0), min(int(n * model.confidence) + margin, n) + 1)
        low, high = counts[np.searchsorted(_at_most(counts, n, model.confidence), [0.025, 0.975])] / n
        p_value, middle = float(_at_most(int(covered), n, model.confidence)), fitted / weight
        bins.append(Bin(n, middle, middle + bias, bias, bias - reach, bias + reach, covered / n, low, high, p_value))
    return Calibration(basis, bins)
