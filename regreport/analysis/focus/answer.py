"""All that is asked of the focus."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.analysis.focus.averages import mean_row, over_grid, over_rows, with_other_terms
from regreport.analysis.focus.contrasts import Contrast, differences, estimable, judged, numeric_means
from regreport.analysis.focus.curve import Curve, beyond_rows, curve_values, nonlinearity
from regreport.analysis.focus.plan import Plan, focus_plan, numbers_batch
from regreport.analysis.focus.subgroups import Interaction, Subgroup, subgroup_specs, subgroups
from regreport.analysis.panel_units import unit_of
from regreport.analysis.questions import Context, question
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public
from regreport.model.inference import JointTest
from regreport.model.panel import varying_levels
from regreport.model.prediction import Model
from regreport.model.rubin import fmi_of


@dataclass(frozen=True)
class Mean:
    level: Public[str | float]
    n: Public[int | None]
    """None for a value in `at` that forms no group."""
    estimate: Public[float]
    std_error: Public[float]
    df: Public[float]
    ci_low: Public[float]
    ci_high: Public[float]
    fmi: Public[float | None]
    original: Public[list[float] | None]
    """For a transformed response: the estimate and its limits, taken back to the response's units."""

    @property
    def ends(self) -> tuple[float, float, float]:
        """The estimate and its limits as the report shows them: in the response's own units."""
        estimate, low, high = self.original or (self.estimate, self.ci_low, self.ci_high)
        return estimate, low, high


@dataclass(frozen=True)
class Changers:
    """The units of a panel in which the focus changes. No other unit shows its effect."""

    unit: Public[str]
    count: Public[int]


@dataclass(frozen=True)
class Focus:
    variable: Public[str]
    kind: Public[str]
    """`levels`, `at` (set values of a number) or `step`."""
    randomised: Public[bool]
    average: Public[str]
    compares: Public[str]
    """`reference` or `pairwise`."""
    adjust: Public[str]
    """The method used: `none` for a single contrast."""
    covariates: Public[list[str]]
    means: list[Mean]
    contrasts: list[Contrast]
    test: JointTest
    """That all of the means are equal; for a number, that its curve is flat."""
    beyond_rows: Public[list[float]]
    """Values of `at` outside the rows, or a step longer than their range."""
    curve: Curve | None
    nonlinearity: JointTest | None
    subgroups: list[Subgroup]
    interactions: list[Interaction]
    changers: Changers | None


def _mean_rows(context: Context, plan: Plan) -> tuple[Array, Array]:
    """A whole row for each setting, and the number of rows at each level."""
    design, study = context.model.design, context.study
    found = over_rows(design, study, plan)
    if plan.equal:
        return over_grid(design, study, plan, context[numeric_means]), found.counts[0]
    return with_other_terms(found.rows[0], design, plan, mean_row(design, context.fitted.triangle)), found.counts[0]


def _means(model: Model, plan: Plan, rows: Array, counts: Array) -> list[Mean]:
    found = model.inference.conditional().contrast(estimable(model, rows))
    sizes = plan.sizes(counts)
    original = None
    if model.scale:
        original = np.column_stack(
            [model.scale.back(found.estimate), *model.scale.interval(found.ci_low, found.ci_high)]
        )
    return [
        Mean(
            level=level,
            n=sizes.get(level),
            estimate=float(found.estimate[i]),
            std_error=float(found.std_error[i]),
            df=float(found.df[i]) if np.isfinite(found.std_error[i]) else np.nan,
            ci_low=float(found.ci_low[i]),
            ci_high=float(found.ci_high[i]),
            fmi=fmi_of(found, i),
            original=None if original is None else original[i].tolist(),
        )
        for i, level in enumerate(plan.values)
    ]


def _value_of(name: str, batch: Batch) -> Array:
    return batch.numbers[name]


def _changers(context: Context, plan: Plan) -> Changers | None:
    study, unit = context.study, unit_of(context.model.design.formula.absorb, context.usage.order)
    if not study.panel or not unit:
        return None
    values = plan.group_of if plan.levels else partial(_value_of, plan.variable)
    return Changers(unit, varying_levels(study.panel, unit, study.splitter, values))


@question(specs=subgroup_specs)
def focus(context: Context) -> Focus | None:
    plan, settings, model = context[focus_plan], context.config.focus, context.model
    if not plan or not settings:
        return None
    rows, counts = _mean_rows(context, plan)
    curve, bend, spanning = None, None, rows
    jumps_daily = any(plan.sets(aspect.name) for aspect in model.design.formula.aspects)
    if plan.kind != "levels" and not jumps_daily:
        x = curve_values(context.study, plan)
        spanning, _ = _mean_rows(context, replace(plan, kind="at", settings=numbers_batch(plan.variable, x)))
        curve, bend = Curve.of(model, x, spanning, context.study, plan), nonlinearity(model, x, spanning)
    within, interactions = subgroups(context, plan, context.fits(focus))
    return Focus(
        variable=plan.variable,
        kind=plan.kind,
        randomised=settings.randomised,
        average=settings.average,
        compares=settings.contrasts,
        adjust=plan.adjust,
        covariates=[name for name in model.design.formula.variables if not plan.sets(name)],
        means=[] if plan.kind == "step" else _means(model, plan, rows, counts),
        contrasts=judged(model, plan, differences(plan, rows)),
        test=model.inference.test_span(estimable(model, spanning[1:] - spanning[0])),
        beyond_rows=[] if plan.kind == "levels" else beyond_rows(context.study, plan),
        curve=curve,
        nonlinearity=bend,
        subgroups=within,
        interactions=interactions,
        changers=_changers(context, plan),
    )
