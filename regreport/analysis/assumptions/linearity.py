"""Is there a curve that the model misses? Squares and cubes are tried along each axis (Ramsey 1969)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr

from regreport.analysis.assumptions.axes import Axes
from regreport.analysis.assumptions.verdict import FIT, Assumption, Check, Departure, judge, missed_pattern
from regreport.analysis.within import Added, Examined, swept
from regreport.data.arrow import Array, mix
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch
from regreport.data.rows import Sums
from regreport.functions.table import BASES
from regreport.model.block import Block
from regreport.model.design import Design
from regreport.model.fit import Fit
from regreport.model.sums import Keyed
from regreport.wording import say

_AS_MATRIX = np.array([[0, 1], [1, 2]])


@dataclass
class Curves(Sums):
    """Products of the added columns, which are indexed by (power, axis)."""

    own: Array
    with_basis: Array
    with_residual: Array


Powers = Callable[[Block], Array]
"""The weighted square and cube along each axis."""


def _plain_powers(axes: Axes, block: Block) -> Array:
    z = axes.of(block) - 0.5
    if not block.model.design.formula.intercept:  # without a constant, centring would change the test
        z[0] = block.fitted / max(abs(axes.low[0]), abs(axes.high[0]), 1e-300)
    powers = np.empty((2, *z.shape))
    np.multiply(z, z, out=powers[0])
    np.multiply(powers[0], z, out=powers[1])
    return powers.reshape(-1, powers.shape[-1])


def _weighted(added: Added, block: Block) -> Array:
    powers = added(block)
    if block.model.design.absorbed:  # so that a power which the effects explain is a constant, and not rounding error
        powers += 1
    if block.model.weights:
        powers *= block.root_weight
    return powers.reshape(2, -1, powers.shape[-1])


def powers_along(axes: Axes, within: Examined | None = None) -> Powers:
    """`within` is the fit whose absorbed effects are taken out of them."""
    added = partial(_plain_powers, axes)
    return partial(_weighted, swept(added, within.study, within.model) if within else added)


def _products(powers: Array) -> Array:
    return np.array([np.vecdot(powers[a], powers[b]) for a, b in ((0, 0), (0, 1), (1, 1))])


def collect_curves(added: Powers, block: Block) -> Curves:
    powers = added(block)
    flat = powers.reshape(-1, powers.shape[-1])
    return Curves(
        own=_products(powers),
        with_basis=(flat @ block.basis).reshape(2, powers.shape[1], -1),
        with_residual=(flat @ block.pearson).reshape(2, -1),
    )


def collect_noise(added: Powers, curves: Curves, block: Block) -> Array:
    """The variance of each added column's product with the residuals, when each row has its own (Wooldridge 1991)."""
    new = added(block) - curves.with_basis @ block.basis.T
    return _products(new * np.nan_to_num(block.pearson / np.sqrt(block.free)))


def pattern(design: Design, batch: Batch) -> Array:
    """Equal for rows with equal predictors."""
    key = np.zeros(len(batch), np.uint64)
    for node in design.formula.factors:
        if levels := design.levels_of(node):
            key = mix(key ^ factor_of(node, batch).recode(levels).astype(np.uint64))
        else:
            values = design.values(node.args[0] if node.op in BASES else node, batch)
            key = mix(key ^ (values + 0.0).view(np.uint64))
    return key


def has_repeats(design: Design, sample: Batch) -> bool:
    if design.absorbed:  # rows with equal predictors still differ in their effects
        return False
    return len(sample) - len(np.unique(pattern(design, sample))) >= max(1 if len(sample) < 20 else 2, len(sample) / 100)


def collect_repeats(block: Block) -> Keyed:
    weighted = block.weight * block.residual
    sums = np.array(
        [block.weight, weighted, weighted**2, weighted**4, np.ones(len(weighted)), weighted * block.residual]
    ).T
    return Keyed([pattern(block.model.design, block.batch)], [sums])


def _uneven_p(lack: float, df: int, counts: Array, within: Array) -> float:
    """Where each set of repeats has a variance of its own, after Brown and Forsythe (1974).

    The largest variances bound what chance adds to the lack of fit, and Satterthwaite's rule gives both df.
    """
    spreads = np.maximum(within, 0) / (counts - 1)
    largest = np.argsort(spreads)[-df:]
    spreads, total = spreads[largest], spreads[largest].sum()
    dfs = total**2 / (spreads**2).sum(), total**2 / (spreads**2 / (counts[largest] - 1)).sum()
    return float(fdtrc(*dfs, lack / total))


def lack_of_fit(fit: Fit, axes: Axes, repeats: Keyed | None, uneven: bool) -> tuple[list[Check], list[Departure]]:
    """The exact test among rows with equal predictors (Fisher 1922)."""
    if not repeats:
        return [], []
    weight, total, squares, fourths, counts, errors = repeats.totals().T
    lack, df, pure_df = (total**2 / weight).sum(), len(weight) - len(fit.columns), fit.n - len(weight)
    if df < 1 or pure_df < 1 or fit.sse - lack <= 1e-12 * fit.sse:
        return [], []
    pure = (fit.sse - lack) / pure_df
    f, excess = lack / df / pure, lack - df * pure
    p_value = detected = fdtrc(df, pure_df, f)
    if uneven:  # products of different rows' residuals have mean zero, whatever their variances
        excess = min(excess, ((total**2 - squares) / weight).sum() + len(fit.columns) * pure)
        detected = ndtr(-excess / np.sqrt(2 * ((squares**2 - fourths) / weight**2).sum()))
        if counts.min() > 1:  # with a few standards that test has no power, since a curve swells its own yardstick
            detected = min(detected, _uneven_p(lack, df, counts, within=errors - total**2 / weight))
        detected = max(p_value, detected)
    size, bound = np.sqrt(np.array([max(excess, 0), lack]) / fit.n / fit.variance)
    along = axes.names[1] if len(axes.names) == 2 else FIT
    # With few repeats, a small pure error says more about duplicated rows than about the model.
    departures = [Departure(size, bound, detected, along, "pattern")] if pure_df >= df else []
    return [Check(say("test_lack_of_fit"), f, [df, pure_df], p_value)], departures


def _curve(fit: Fit, curves: Curves, noise: Array | None, index: int, name: str) -> tuple[Departure, Check] | None:
    """None where the model already holds the square and the cube."""
    own, inside = curves.own[:, index][_AS_MATRIX], curves.with_basis[:, index]
    scale = np.sqrt(np.diag(own))
    sizes, directions = np.linalg.eigh((own - inside @ inside.T) / np.outer(scale, scale))
    new = sizes > 1e-10
    if not 0 < (df := int(new.sum())) < fit.df:
        return None
    orthonormal = directions[:, new] / np.sqrt(sizes[new]) / scale[:, None]
    effects = curves.with_residual[:, index] @ orthonormal
    gain = min(effects @ effects, fit.sse)
    rest = max(fit.sse - gain, 1e-15 * fit.sse) / (fit.df - df)
    f = gain / df / rest
    p_value = detected = fdtrc(df, fit.df - df, f)
    if noise is not None:
        covariance = orthonormal.T @ noise[:, index][_AS_MATRIX] @ orthonormal
        detected = max(p_value, chdtrc(df, effects @ np.linalg.pinv(covariance) @ effects))
        rest = max(rest, np.trace(covariance) / df)
    size, bound = missed_pattern(gain, df, noise=rest, total=fit.n * float(fit.variance))
    test = Check(say("test_reset" if name == FIT else "test_curvature"), f, [df, fit.df - df], p_value, name or None)
    return Departure(size, bound, detected, name), test


def linearity(
    fit: Fit,
    axes: Axes,
    curves: Curves,
    noise: Array | None,
    repeats: Keyed | None,
    tolerance: float,
    independent: bool,
) -> Assumption:
    """`noise` is given where the spread is uneven, which the usual tests would take for a curve."""
    varied = [(index, name) for index, name in enumerate(axes.names) if axes.distinct[index] >= 3]
    found = [own for index, name in varied if (own := _curve(fit, curves, noise, index, name))]
    departures, tests = [departure for departure, _ in found], [test for _, test in found]
    if not departures and len(fit.columns) > 1 and max(axes.distinct[1:], default=0) < 3:
        departures = [Departure(0.0, 0.0, 1.0)]  # dummies alone cannot bend
    checks, patterns = lack_of_fit(fit, axes, repeats, uneven=noise is not None)
    # Rows of one cluster often share their predictors and their error, which looks like lack of fit.
    return judge(departures, tolerance, tests + checks, patterns if independent else [])
