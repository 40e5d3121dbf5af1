"""What the figures show: points, smooth trends and curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtri

from regreport.analysis.axes import Axes, raw_axes
from regreport.analysis.effects import Cases, Curve, curves
from regreport.analysis.normality import normal_scores
from regreport.analysis.scoring import Block
from regreport.config.expressions import Node
from regreport.data.arrow import Array
from regreport.data.batch import Batch, concatenate
from regreport.disclosure import Public, Screened
from regreport.model.learning import Study
from regreport.model.prediction import Model, row_norms

POINTS_DRAWN = 5_000
PANELS = 12
MATRIX_VARIABLES = 5


@dataclass(frozen=True)
class Cloud:
    """Points; or where rows are withheld, the means of groups of rows, with their spread."""

    x: Screened[Array]
    y: Screened[Array]
    trend: Screened[tuple[Array, Array] | None] = None
    spread: Screened[Array | None] = None
    extremes: Screened[int] = 0
    """How many of the last points are extreme rows, added to a sample."""


@dataclass(frozen=True)
class Views:
    sampled: Public[int]
    """The size of the sample that is drawn; 0 where every row is."""
    observed: Cloud
    observed_test: Cloud | None
    ascending: tuple[Cloud, Cloud]
    residuals: Cloud
    against: list[tuple[Node, Cloud]]
    scale_location: Cloud
    quantiles: Cloud
    quantile_band: Screened[tuple[Array, Array]]
    in_order: Cloud | None
    leverage: Cloud
    pairs: Public[dict[tuple[str, str], Cloud]]
    simple: Public[tuple[str, Cloud, list[Curve]] | None]
    effects: Public[dict[str, list[Curve]]]
    added: Public[list[tuple[int, Cloud]]]


def smooth(x: Array, y: Array) -> tuple[Array, Array] | None:
    """Local straight lines with tricube weights (Cleveland 1979), through the means of small groups."""
    if len(x) < 15 or len(np.unique(x[:2000])) < 4:
        return None
    order, edges = np.argsort(x), np.linspace(0, len(x), min(len(x), 200) + 1).astype(int)
    x, y = (np.add.reduceat(values[order], edges[:-1]) / np.diff(edges) for values in (x, y))
    grid = np.linspace(np.quantile(x, 0.01), np.quantile(x, 0.99), 40)
    gaps = x - grid[:, None]
    reach = np.maximum(np.quantile(np.abs(gaps), 0.67, axis=1), np.ptp(x) / 4)[:, None]
    weights = np.maximum(1 - np.abs(gaps / reach) ** 3, 0) ** 3
    s0, s1, s2 = ((weights * gaps**power).sum(axis=1) for power in range(3))
    return grid, (s2 * (weights @ y) - s1 * ((weights * gaps) @ y)) / (s0 * s2 - s1**2)


def build_views(
    model: Model,
    study: Study,
    cases: Cases,
    axes: Axes,
    student: Array,
    extremes: Batch,
    ranked: list[str],
    order: str | None,
    added: bool,
    suspects: list[str],
) -> Views:
    """`ranked` holds the predictors, the most important first; `student` is in ascending order."""
    batch, extra = study.sample, 0
    if study.n > POINTS_DRAWN:
        batch, extra = concatenate([batch[~np.isin(batch.row, extremes.row)], extremes]), len(extremes)
    block, formula = Block(model, batch), model.design.formula
    observed, residual = block.fitted + block.residual, block.pearson / np.sqrt(np.mean(block.weight))
    residual = residual * bool(model.fit.sse)

    def cloud(x: Array, y: Array, trend: bool = False, extremes: int = extra) -> Cloud:
        known = np.isfinite(x) & np.isfinite(y)
        extremes, x, y = int(known[len(known) - extremes :].sum()), x[known], y[known]
        line = smooth(x[: len(x) - extremes], y[: len(x) - extremes]) if trend else None
        return Cloud(x, y, line, None, extremes)

    plain = slice(len(batch) - extra)
    rank = np.argsort(observed[plain], kind="stable")
    place = 100 * (np.arange(len(rank)) + 0.5) / len(rank)
    centered = observed[rank] - np.average(observed[plain], weights=block.weight[plain])
    ranks = _quantile_ranks(len(student))
    band = (ndtri(betaincinv(ranks + 1, len(student) - ranks, share)) for share in (0.025, 0.975))
    test = Block(model, study.test_sample) if len(study.test_sample) else None
    values = dict(zip(axes.names[1:], zip(axes.nodes, raw_axes(axes.nodes, block)[1:], strict=True), strict=True))
    varied = [name for name in ranked if name in values and axes.distinct[axes.names.index(name)] > 2]
    shown = [name for name in (*formula.response.names[:1], *varied) if name in batch.numbers][:MATRIX_VARIABLES]
    simple = None
    if len(formula.predictors) == 1 and (name := formula.predictors[0]) in values:
        y = model.scale.back(observed) if model.scale else observed
        simple = (
            name,
            cloud(batch.numbers[name], y),
            [*curves(cases, name, (0, 1)), *curves(cases, name, (0, 1), "pi")],
        )
    return Views(
        sampled=len(study.sample) * (len(study.sample) < study.n),
        observed=cloud(block.fitted, observed),
        observed_test=cloud(test.fitted, test.fitted + test.residual, extremes=0) if test else None,
        ascending=(cloud(place, centered, extremes=0), cloud(place, block.residual[rank], extremes=0)),
        residuals=cloud(block.fitted, residual, True),
        against=[
            (values[name][0], cloud(values[name][1], residual, True))
            for name in sorted(varied, key=lambda name: name not in suspects)[:PANELS]
        ],
        scale_location=cloud(block.fitted, np.sqrt(np.abs(block.student)), True),
        quantiles=Cloud(normal_scores(ranks, len(student)), student[ranks].astype(float)),
        quantile_band=(next(band), next(band)),
        in_order=cloud(batch.numbers[order], residual, True) if order else None,
        leverage=cloud(block.leverage, block.rstudent),
        pairs={(a, b): cloud(batch.numbers[b], batch.numbers[a]) for i, a in enumerate(shown) for b in shown[i + 1 :]},
        simple=simple,
        effects={name: curves(cases, name) for name in _bent(cases, ranked)},
        added=[(j, _added(block, j, cloud)) for j in [j for j in model.fit.columns if j][: PANELS * added]],
    )


def _quantile_ranks(n: int) -> Array:
    if n <= 1000:
        return np.arange(n)
    lower = np.geomspace(1, n / 2, 300).astype(int) - 1
    return np.unique([*lower, *(n - 1 - lower)])


def _bent(cases: Cases, ranked: list[str]) -> list[str]:
    """Predictors whose coefficients cannot be read one at a time. An interaction is drawn once."""
    chosen: list[str] = []
    numeric = [name for name in ranked if name not in cases.levels and not cases.binary(name)]
    for name in dict.fromkeys([*numeric, *ranked]):
        curved = name in numeric and not cases.is_straight(name)
        if curved or (cases.partners[name] and not set(cases.partners[name]) & set(chosen)):
            chosen.append(name)
    return chosen[:PANELS]


def _added(block: Block, column: int, cloud: Callable[[Array, Array], Cloud]) -> Cloud:
    """What the other columns leave of this one, and of the response."""
    fit = block.model.fit
    x = block.basis @ fit.inverse[column] / row_norms(fit.inverse[column : column + 1])[0]
    ends = np.array([x.min(), x.max()])
    return replace(cloud(x, block.pearson + fit.slopes[column] * x), trend=(ends, fit.slopes[column] * ends))
