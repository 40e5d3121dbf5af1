"""What the figures show: points, smooth trends and curves."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import betaincinv, ndtri

from regreport.analysis.anova import ranked_predictors, ranked_variables
from regreport.analysis.assumptions.answer import assumptions, ordered_residuals
from regreport.analysis.assumptions.axes import raw_axes, residual_axes
from regreport.analysis.assumptions.normality import normal_scores
from regreport.analysis.collinearity import absorbed_predictors
from regreport.analysis.effects import Cases, Curve, curves, made_up_cases
from regreport.analysis.influence import influence
from regreport.analysis.questions import Context, question
from regreport.config.expressions import Node
from regreport.data.arrow import Array
from regreport.data.batch import concatenate
from regreport.disclosure import Public, Screened
from regreport.functions.calendar import period_for
from regreport.functions.table import BASES
from regreport.model.block import Block
from regreport.model.inference import squared_lengths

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
    within: Cloud | None
    """The response against its fit, both without the absorbed effects."""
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
    spreads: Public[dict[str, float]]
    """The step that the coefficient plot takes in each numeric factor of the formula that has one."""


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
    with np.errstate(all="ignore"):
        trend = (s2 * (weights @ y) - s1 * ((weights * gaps) @ y)) / (s0 * s2 - s1**2)
    # Where nearly all rows share one x, a local line has no slope to find.
    has_slope = (s0 * s2 - s1**2 > 1e-9 * s0 * s2).all()
    return (grid, trend) if has_slope and (np.abs(trend - y.mean()) <= 2 * np.ptp(y)).all() else None


@dataclass(frozen=True)
class _Drawn:
    """The training rows that figures show: all, or a sample and then the most extreme."""

    block: Block
    extremes: int

    @classmethod
    def of(cls, context: Context) -> "_Drawn":
        sample, extremes = context.study.sample, context[influence].extremes
        if context.study.n <= POINTS_DRAWN:
            return cls(Block(context.model, sample), extremes=0)
        batch = concatenate([sample[~np.isin(sample.row, extremes.row)], extremes])
        return cls(Block(context.model, batch), extremes=len(extremes))

    @cached_property
    def residual(self) -> Array:
        """Weighted, at the mean weight. A perfect fit has only rounding errors, which are not worth drawing."""
        block = self.block
        return block.pearson / np.sqrt(np.mean(block.weight)) if block.model.fit.sse else np.zeros(len(block.batch))

    def cloud(self, x: Array, y: Array, trend: bool = False) -> Cloud:
        known = np.isfinite(x) & np.isfinite(y)
        extremes, x, y = int(known[len(known) - self.extremes :].sum()), x[known], y[known]
        sampled = slice(len(x) - extremes)
        return Cloud(x, y, trend=smooth(x[sampled], y[sampled]) if trend else None, extremes=extremes)

    def observed(self) -> Cloud:
        """Against the fitted values, both in the response's own units."""
        block, scale = self.block, self.block.model.scale
        x, y = (scale.back(own) if scale else own for own in (block.fitted, block.observed))
        return self.cloud(x, y)

    def ascending(self) -> tuple[Cloud, Cloud]:
        """The centred response and its residual, against the response's rank in percent."""
        block, sampled = self.block, slice(len(self.block.batch) - self.extremes)
        observed = block.observed[sampled]
        order = np.argsort(observed, kind="stable")
        place = 100 * (np.arange(len(order)) + 0.5) / len(order)
        centred = observed[order] - np.average(observed, weights=block.weight[sampled])
        return Cloud(place, centred), Cloud(place, block.residual[order])

    def within(self) -> Cloud | None:
        block = self.block
        if not block.model.design.absorbed or len(block.model.fit.columns) < 2:
            return None
        fitted = block.basis[:, 1:] @ block.model.fit.effects[1:] / block.root_weight
        return self.cloud(fitted, fitted + block.residual)

    def added(self, column: int) -> Cloud:
        """What the other columns leave of this one, and of the response."""
        fit = self.block.model.fit
        x = self.block.basis @ fit.inverse[column] / squared_lengths(fit.inverse[column : column + 1])[0]
        ends = np.array([x.min(), x.max()])
        cloud = self.cloud(x, self.block.pearson + fit.slopes[column] * x)
        return replace(cloud, trend=(ends, fit.slopes[column] * ends))


def _varied(context: Context) -> list[str]:
    """The numeric predictors that take more than two values, the most important first."""
    axes = context[residual_axes]
    distinct = dict(zip(axes.names, axes.distinct, strict=True))
    return [name for name in context[ranked_predictors] if distinct.get(name, 0) > 2]


def _against_predictors(context: Context, drawn: _Drawn) -> list[tuple[Node, Cloud]]:
    """Those along which an assumption fails come first."""
    axes = context[residual_axes]
    suspects = [found.along for _, found in context[assumptions].items() if found.verdict == "problem"]
    places = [axes.names.index(name) for name in sorted(_varied(context), key=lambda name: name not in suspects)]
    values = raw_axes(axes.nodes, drawn.block)
    return [(axes.nodes[i - 1], drawn.cloud(values[i], drawn.residual, trend=True)) for i in places[:PANELS]]


def _pairs(context: Context, drawn: _Drawn) -> dict[tuple[str, str], Cloud]:
    numbers, response = drawn.block.batch.numbers, context.model.design.formula.response
    shown = [name for name in (response.names[0], *_varied(context)) if name in numbers][:MATRIX_VARIABLES]
    return {(a, b): drawn.cloud(numbers[b], numbers[a]) for a, b in combinations(shown, 2)}


def _one_predictor(context: Context, drawn: _Drawn) -> tuple[str, Cloud, list[Curve]] | None:
    """Its rows in the response's own units, and the fit with each of its two intervals."""
    model, block = context.model, drawn.block
    predictors = model.design.formula.predictors
    if model.design.absorbed:  # rows scatter about a line for each level, and not about one
        return None
    if (
        len(predictors) != 1
        or model.design.formula.aspects
        or (name := predictors[0]) not in context[residual_axes].names
    ):
        return None
    observed = model.scale.back(block.observed) if model.scale else block.observed
    bands = [curve for band in ("ci", "pi") for curve in curves(context[made_up_cases], name, (0, 1), band)]
    return name, drawn.cloud(block.batch.numbers[name], observed), bands


def leverage_cloud(context: Context) -> Cloud:
    drawn = _Drawn.of(context)
    return drawn.cloud(drawn.block.leverage, drawn.block.rstudent)


def held_out_cloud(context: Context) -> Cloud | None:
    if not len(context.study.test_sample):
        return None
    return _Drawn(Block(context.model, context.study.test_sample), extremes=0).observed()


@question()
def views(context: Context) -> Views:
    study, drawn, cases, order = context.study, _Drawn.of(context), context[made_up_cases], context.usage.order
    block, student = drawn.block, context[ordered_residuals]
    ranks = _quantile_ranks(len(student))
    low, high = (ndtri(betaincinv(ranks + 1, len(student) - ranks, share)) for share in (0.025, 0.975))
    slopes = [j for j in context.model.fit.columns if j] if "added_variables" in context.config.report.sections else []
    estimable = [name for name in context[ranked_variables] if name not in context[absorbed_predictors]]
    return Views(
        sampled=len(study.sample) if len(study.sample) < study.n else 0,
        observed=drawn.observed(),
        within=drawn.within(),
        observed_test=held_out_cloud(context),
        ascending=drawn.ascending(),
        residuals=drawn.cloud(block.fitted, drawn.residual, trend=True),
        against=_against_predictors(context, drawn),
        scale_location=drawn.cloud(block.fitted, np.sqrt(np.abs(block.student)), trend=True),
        quantiles=Cloud(normal_scores(ranks, len(student)), student[ranks].astype(float)),
        quantile_band=(low, high),
        in_order=drawn.cloud(block.batch.numbers[order], drawn.residual, trend=True) if order else None,
        leverage=drawn.cloud(block.leverage, block.rstudent),
        pairs=_pairs(context, drawn),
        simple=_one_predictor(context, drawn),
        effects={name: curves(cases, name) for name in _bent(cases, estimable)},
        added=[(j, drawn.added(j)) for j in slopes[:PANELS]],
        spreads=_spreads(context),
    )


def _spreads(context: Context) -> dict[str, float]:
    """Standard deviations, to two digits or in whole years, months or weeks. An indicator steps from 0 to 1."""
    design, spreads = context.model.design, {}
    for node in design.formula.factors:
        if not design.levels_of(node) and node.op not in BASES:
            values = design.values(node, context.study.sample)
            if np.ptp(values) and not ((values == 0) | (values == 1)).all():
                is_date = node.op == "name" and context.study.columns[node.value].date
                spread = float(values.std(ddof=1))
                period = period_for(2 * spread) if is_date else 1
                spreads[str(node)] = period * (round(spread / period) if period > 1 else float(f"{spread:.2g}"))
    return spreads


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
        curved = name in cases.aspects or (name in numeric and not cases.is_straight(name))
        if curved or (cases.partners[name] and not set(cases.partners[name]) & set(chosen)):
            chosen.append(name)
    return chosen[:PANELS]
