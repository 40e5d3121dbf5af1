"""Is there a curve that the model misses? Squares and cubes are tried along each axis (Ramsey 1969)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.axes import Axes
from regreport.analysis.verdict import FIT, ONE_SIDED, Assumption, Check, Departure, judge
from regreport.data.arrow import Array, mix
from regreport.data.batch import Batch
from regreport.data.rows import Sums
from regreport.model.block import Block
from regreport.model.design import Design
from regreport.model.fit import Fit
from regreport.model.sums import Keyed
from regreport.wording import say


@dataclass
class Curves(Sums):
    """Products of the added columns, which are indexed by (power, axis)."""

    own: Array
    with_basis: Array
    with_residual: Array


def collect_curves(axes: Axes, block: Block) -> Curves:
    z = axes.of(block) - 0.5
    if not block.model.design.formula.intercept:  # without a constant, centring would change the test
        z[0] = block.fitted / max(abs(axes.low[0]), abs(axes.high[0]), 1e-300)
    powers = np.empty((2, *z.shape))
    np.multiply(z, z, out=powers[0])
    if block.model.weights:
        powers[0] *= block.root_weight
    np.multiply(powers[0], z, out=powers[1])
    own = np.array([np.vecdot(powers[a], powers[b]) for a, b in ((0, 0), (0, 1), (1, 1))])
    flat = powers.reshape(-1, z.shape[1])
    return Curves(own, (flat @ block.basis).reshape(2, len(z), -1), (flat @ block.pearson).reshape(2, -1))


def pattern(design: Design, batch: Batch) -> Array:
    """Equal for rows with equal predictors."""
    key = np.zeros(len(batch), np.uint64)
    for node in design.formula.factors:
        if levels := design.levels_of(node):
            key = mix(key ^ batch.factors[node.names[0]].recode(levels).astype(np.uint64))
        else:
            values = design.values(node.args[0] if len(node.options) else node, batch)
            key = mix(key ^ (values + 0.0).view(np.uint64))
    return key


def has_repeats(design: Design, sample: Batch) -> bool:
    return len(sample) - len(np.unique(pattern(design, sample))) >= max(2, len(sample) / 100)


def collect_repeats(block: Block) -> Keyed:
    sums = np.array([block.weight, block.weight * block.residual]).T
    return Keyed([pattern(block.model.design, block.batch)], [sums])


def _lack_of_fit(fit: Fit, repeats: Keyed, along: str) -> tuple[list[Check], list[Departure]]:
    weight, residual = repeats.totals().T
    lack, df, pure_df = (residual**2 / weight).sum(), len(weight) - len(fit.columns), fit.n - len(weight)
    if df < 1 or fit.sse - lack <= 1e-12 * fit.sse:
        return [], []
    pure = (fit.sse - lack) / pure_df
    f, size = lack / df / pure, np.sqrt(max(lack - df * pure, 0) / fit.n / fit.variance)
    p_value, bound = fdtrc(df, pure_df, f), np.sqrt(lack / fit.n / fit.variance)
    # With few repeats, a small pure error says more about duplicated rows than about the model.
    trusted = pure_df > df
    departures = [Departure(size, bound, p_value, along, "pattern")] if trusted else []
    return [Check(say("test_lack_of_fit"), f, [df, pure_df], p_value)], departures


def linearity(
    fit: Fit, axes: Axes, curves: Curves, repeats: Keyed | None, tolerance: float, independent: bool
) -> Assumption:
    departures, tests = [], []
    for index, name in enumerate(axes.names):
        if axes.distinct[index] < 3:
            continue
        own, inside = curves.own[:, index][[[0, 1], [1, 2]]], curves.with_basis[:, index]
        scale = np.sqrt(np.diag(own))
        sizes, directions = np.linalg.eigh((own - inside @ inside.T) / np.outer(scale, scale))
        new = sizes > 1e-10
        if not (df := int(new.sum())):
            continue
        gain = min(((directions.T @ (curves.with_residual[:, index] / scale))[new] ** 2 / sizes[new]).sum(), fit.sse)
        rest = max(fit.sse - gain, 1e-15 * fit.sse) / (fit.df - df)
        f = gain / df / rest
        p_value = fdtrc(df, fit.df - df, f)
        size = np.sqrt(max(gain - df * rest, 0) / fit.n / fit.variance)
        bound = (np.sqrt(gain) + ONE_SIDED * np.sqrt(rest)) / np.sqrt(fit.n * fit.variance)
        departures.append(Departure(size, bound, p_value, name))
        tests.append(
            Check(say("test_reset" if name == FIT else "test_curvature"), f, [df, fit.df - df], p_value, name or None)
        )
    if not departures and len(fit.columns) > 1 and max(axes.distinct[1:], default=0) < 3:
        departures = [Departure(0.0, 0.0, 1.0)]  # dummies alone cannot bend
    checks, patterns = (
        _lack_of_fit(fit, repeats, axes.names[1] if len(axes.names) == 2 else FIT) if repeats else ([], [])
    )
    # Rows of one cluster often share their predictors and their error, which looks like lack of fit.
    return judge(departures, tolerance, tests + checks, patterns if independent else [])
