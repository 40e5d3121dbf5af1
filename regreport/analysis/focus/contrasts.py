"""Differences between adjusted means, under a model's own errors."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from regreport.analysis.focus.adjustment import adjusted
from regreport.analysis.focus.averages import over_grid, over_rows
from regreport.analysis.focus.plan import Plan, focus_plan, has_levels
from regreport.analysis.questions import Context, question
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.split import Splitter
from regreport.disclosure import Public
from regreport.model.design import Design
from regreport.model.prediction import Model
from regreport.model.rubin import fmi_of
from regreport.model.study import Study


@dataclass(frozen=True)
class Contrast:
    """On the model's scale. Every number is undefined where the rows cannot give it."""

    level: Public[str | float]
    versus: Public[str | float]
    """For a step, `level` is its size and `versus` is 0."""
    estimate: Public[float]
    std_error: Public[float]
    df: Public[float]
    p_value: Public[float]
    p_adjusted: Public[float]
    ci_low: Public[float]
    ci_high: Public[float]
    """The limits hold for all of the contrasts at once, unless the adjustment is `none`."""
    ratio: Public[list[float] | None]
    """For a log response: the ratio of geometric means, and its limits."""
    fmi: Public[float | None] = field(default=None, kw_only=True)
    """The fraction of missing information, where values are imputed."""

    @property
    def ends(self) -> tuple[float, float, float]:
        """The estimate and its limits as the report shows them: as ratios, where the response is logged."""
        estimate, low, high = self.ratio or (self.estimate, self.ci_low, self.ci_high)
        return estimate, low, high


def estimable(model: Model, rows: Array) -> Array:
    """The rows, with NaN in place of any that an aliased column leaves open."""
    shifted = np.column_stack([rows - rows[:, :1] * model.shift[:-1], np.zeros(len(rows))])
    return np.where(np.isfinite(model.fit.predict(shifted))[:, None], rows, np.nan)


def differences(plan: Plan, rows: Array) -> Array:
    levels, versus = np.array(plan.pairs).T
    return np.asarray(rows[levels] - rows[versus])


def judged(model: Model, plan: Plan, combinations: Array) -> list[Contrast]:
    """`combinations` has a row for each of the plan's pairs."""
    combinations = estimable(model, combinations)
    combinations[~combinations.any(axis=1)] = np.nan  # the model cannot tell the two values apart
    found, values = model.inference.contrast(combinations), plan.values
    covariance = model.inference.covariance_of(combinations)
    p_values = found.p_value
    p_adjusted, reach = adjusted(plan.adjust, found, covariance, len(values), model.confidence)
    reach[np.isnan(p_values)] = np.nan  # the limits of an exact fit are rounding errors
    ends = np.column_stack([found.estimate, found.estimate - reach, found.estimate + reach])
    return [
        Contrast(
            level=values[level],
            versus=values[versus],
            estimate=float(found.estimate[i]),
            std_error=float(found.std_error[i]),
            df=float(found.df[i]) if np.isfinite(found.std_error[i]) else np.nan,
            p_value=float(p_values[i]),
            p_adjusted=float(p_adjusted[i]),
            ci_low=float(ends[i, 1]),
            ci_high=float(ends[i, 2]),
            ratio=model.scale.back(ends[i]).tolist() if model.scale and model.scale.is_log else None,
            fmi=fmi_of(found, i),
        )
        for i, (level, versus) in enumerate(plan.pairs)
    ]


def _totals(names: list[str], splitter: Splitter, batch: Batch) -> Array:
    values = np.array([batch.numbers[name] for name in names]).reshape(len(names), len(batch))
    known = np.isfinite(values) & splitter.trains(batch)
    return np.array([values.sum(axis=1, where=known), known.sum(axis=1)])


@question()
def numeric_means(context: Context) -> dict[str, float]:
    """Where an equally weighted grid holds each number. As in emmeans, the model's weights play no part."""
    study = context.study
    names = [name for name in study.sample.numbers if name in study.columns and not has_levels(name, context)]
    totals, counts = study.rows.reduce(partial(_totals, names, study.splitter))
    return dict(zip(names, (totals / counts).tolist(), strict=True))


def combinations_of(context: Context, design: Design, study: Study) -> Array:
    """A row of multipliers for each contrast. A refit of the same design can use them again."""
    plan = context[focus_plan]
    assert plan
    if plan.equal:
        return differences(plan, over_grid(design, study, plan, context[numeric_means]))
    return differences(plan, over_rows(design, study, plan).rows[0])
