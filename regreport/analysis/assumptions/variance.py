"""Does the spread of the residuals change? Their absolute size is followed along each axis (Glejser 1969)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from regreport.analysis.assumptions.axes import Axes
from regreport.analysis.assumptions.verdict import ONE_SIDED, Assumption, Check, Departure, judge
from regreport.data.arrow import Array
from regreport.data.aspects import factor_of
from regreport.data.rows import Each, Sums
from regreport.model.block import Block
from regreport.model.prediction import Model
from regreport.wording import say

_SMALLEST_LEVEL = 5
_FLOOR = 0.05  # a straight line through steeply growing spreads can end below zero


@dataclass
class Spreads(Sums):
    overall: Array
    """The count, the sum of |r| and the sum of its squares."""
    along: Array
    """For each axis u, the sums of u, u·|r| and u²."""
    folded: Array
    """The same for the distance from each axis's middle."""
    levels: Each[Array]
    """For each factor, the count and the sum of |r| at each level."""
    squares: Array
    """The sums of e² and e⁴."""
    with_regressors: Array
    regressors: Array | None


def collect_spreads(axes: Axes, block: Block) -> Spreads:
    model = block.model
    known = np.isfinite(block.student)
    size = np.where(known, np.abs(block.student), 0)
    position = np.clip(axes.of(block), 0, 1)
    position[:, ~known] = 0
    along = np.array([position.sum(axis=1), position @ size, np.vecdot(position, position)])
    position -= 0.5 * known
    np.abs(position, out=position)
    folded = np.array([2 * position.sum(axis=1), 2 * (position @ size), 4 * (along[2] - along[0]) + known.sum()])
    levels = Each[Array]()
    for node in model.design.formula.factors:
        if names := model.design.levels_of(node):
            codes = factor_of(node, block.batch).recode(names)
            levels.append(np.array([np.bincount(codes, w, len(names)) for w in (known, size)]))
    squares, regressors, products = block.pearson**2, block.basis, None
    if model.design.absorbed:  # the test would need the effects among its regressors
        regressors = regressors[:, :1]
    elif model.weights or not model.design.formula.intercept:  # otherwise the basis is orthonormal as it is
        regressors = np.column_stack([np.full(len(size), model.fit.n**-0.5), regressors / block.root_weight[:, None]])
        products = regressors.T @ regressors
    return Spreads(
        overall=np.array([known.sum(), size.sum(), size @ size]),
        along=along,
        folded=folded,
        levels=levels,
        squares=np.array([squares.sum(), squares @ squares]),
        with_regressors=squares @ regressors,
        regressors=products,
    )


def _breusch_pagan(sums: Spreads, n: int) -> list[Check]:
    """Koenker's 1981 form."""
    cross, df = sums.with_regressors, len(sums.with_regressors) - 1
    explained = cross @ cross
    if sums.regressors is not None:
        scale = np.sqrt(np.diag(sums.regressors))
        slopes, _, rank, _ = np.linalg.lstsq(sums.regressors / np.outer(scale, scale), cross / scale, rcond=1e-11)
        explained, df = slopes @ (cross / scale), int(rank) - 1
    level = sums.squares[0] ** 2 / n
    statistic = n * (explained - level) / (sums.squares[1] - level)
    return [Check(say("test_breusch_pagan"), statistic, [df], chdtrc(df, statistic))] if df else []


def _along_axes(axes: Axes, sums: Spreads, products: Array, shapes: tuple[str, str]) -> Iterator[Departure]:
    n, total, squares = sums.overall
    mean, variation = total / n, squares - total**2 / n
    for name, distinct, narrow, (first, cross, second) in zip(
        axes.names, axes.distinct, axes.narrow, products.T, strict=True
    ):
        middle, spread = first / n, second - first**2 / n
        if not spread > 1e-9 * n or (min(first, n - first) < _SMALLEST_LEVEL if distinct == 2 else narrow):
            continue
        slope = (cross - middle * total) / spread
        noise = max(variation - slope**2 * spread, 1e-12) / (n - 2)
        low, high = np.maximum(mean + slope * np.array([-middle, 1 - middle]), _FLOOR * mean)
        error = np.sqrt(noise * ((1 / high - 1 / low) ** 2 / n + ((1 - middle) / high + middle / low) ** 2 / spread))
        size, p_value = abs(np.log(high / low)), chdtrc(1, n * slope**2 * spread / max(variation, 1e-12))
        shape = shapes[0] if slope > 0 else shapes[1]
        yield Departure(np.exp(size), np.exp(size + ONE_SIDED * error), p_value, name, shape)


def _between_levels(sums: Spreads, factors: list[str]) -> Iterator[Departure]:
    n, total, squares = sums.overall
    for name, (counts, totals) in dict(zip(factors, sums.levels, strict=True)).items():
        used = counts > 0
        noise = max(squares - (totals[used] ** 2 / counts[used]).sum(), 1e-12) / (n - used.sum())
        counts, totals = counts[counts >= _SMALLEST_LEVEL], totals[counts >= _SMALLEST_LEVEL]
        if (df := len(counts) - 1) < 1:
            continue
        means, mean = np.maximum(totals / counts, _FLOOR * total / n), totals.sum() / counts.sum()
        between = counts @ (means - mean) ** 2
        # The widest gap among many levels is mostly chance, so each is first shrunk towards the rest.
        real = max(between - df * noise, 0) / (counts.sum() - counts @ counts / counts.sum())
        shrunk = mean + (means - mean) * real / (real + noise / counts)
        logs, errors = np.log(means), noise / (counts @ means**2 / counts.sum()) / counts
        gaps = np.subtract.outer(logs, logs) + ONE_SIDED * np.sqrt(np.add.outer(errors, errors))
        np.fill_diagonal(gaps, 0)
        p_value = fdtrc(df, n - used.sum(), between / df / noise)
        yield Departure(shrunk.max() / shrunk.min(), np.exp(gaps.max()), p_value, name, "levels")


def equal_variance(model: Model, axes: Axes, sums: Spreads, tolerance: float) -> Assumption:
    factors = [node.variables[0] for node in model.design.formula.factors if model.design.levels_of(node)]
    departures = [*_along_axes(axes, sums, sums.along, ("rising", "falling")), *_between_levels(sums, factors)]
    bowed = list(_along_axes(axes, sums, sums.folded, ("ends", "middle")))
    return judge(departures, tolerance, _breusch_pagan(sums, model.fit.n), bowed)
