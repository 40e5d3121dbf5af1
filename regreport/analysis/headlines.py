"""What page 1 may say of each leading predictor when the config names no focus."""

from dataclasses import dataclass, field, replace

import numpy as np

from regreport.analysis.anova import ranked_variables
from regreport.analysis.collinearity import absorbed_predictors, collinearity
from regreport.analysis.effects import Cases, Effect, Step, Value, changes, estimated, made_up_cases
from regreport.analysis.focus.averages import over_rows
from regreport.analysis.focus.contrasts import differences, estimable
from regreport.analysis.focus.plan import Plan
from regreport.analysis.questions import Context, question
from regreport.analysis.support import Support
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public
from regreport.model.study import SAMPLE_ROWS, of_sample

MANY_LEVELS = 10
_LEADING = 8
_MOST_SUBGROUPS = 4


@dataclass(frozen=True)
class Headline:
    name: Public[str]
    obstacle: Public[str | None] = None
    """Why it has no effect to state: `few_rows`, `tied` to `others`, `apart` in one of them, or `inestimable`."""
    others: Public[list[str]] = field(default_factory=list)
    """Without an obstacle, the predictors that it interacts with."""
    effects: list[Effect] = field(default_factory=list)
    """Averaged over the rows. A factor has one for each level with enough rows, against the same level."""
    p_value: Public[float] = np.nan
    """That all of those effects are zero."""
    levels_left_out: Public[int] = 0
    """Those with few rows."""
    subgroups: list[Effect] = field(default_factory=list)
    """The effect at every level of its one partner, or at none."""
    interaction_p_value: Public[float] = np.nan


@question()
def nuisance_factors(context: Context) -> list[str]:
    """Persons, firms, sites and the like, which a model allows for and nobody asks about."""
    usage, levels, aspects = context.usage, context[made_up_cases].levels, context[made_up_cases].aspects
    return [
        name
        for name in context[ranked_variables]
        if name != usage.focus
        and name in levels
        and name not in aspects
        and (len(levels[name]) >= MANY_LEVELS or name in (usage.cluster, usage.id, usage.group))
    ]


def _level_steps(support: Support, name: str) -> list[Step]:
    """Against the reference, or against the most common level where the reference is rare."""
    cases = support.cases
    common = [level for level in cases.levels[name] if cases.study.census.train[name, level] >= support.fewest]
    base = cases.levels[name][0] if cases.levels[name][0] in common else cases.typical[name]
    return [Step("level", base, level) for level in common if level != base]


def _number_steps(support: Support, name: str) -> list[Step]:
    *_, step = support.cases.steps(name)  # one that the config chose comes last
    if step.kind == "unit" and float(step.end) > np.ptp(support.cases.study.sample.numbers[name]) > 0:
        step = step._replace(end=float(step.end) / 10)
    return [] if support.rests_on_few(name, step) else [step]


def _average_changes(cases: Cases, name: str, steps: list[Step]) -> Array:
    if not cases.partners[name]:
        return changes(cases, [(name, step, {}) for step in steps])
    made_up = cases.batch([{name: value} for value in (steps[0].start, *(step.end for step in steps))])
    settings = Batch(
        made_up.row,
        numbers={name: made_up.numbers[name]} if name in made_up.numbers else {},
        factors={name: made_up.factors[name]} if name in made_up.factors else {},
    )
    pairs = [(place + 1, 0) for place in range(len(steps))]
    plan = Plan(variable=name, kind="at", settings=settings, pairs=pairs, adjust="none", equal=False)
    return differences(plan, over_rows(cases.model.design, of_sample(cases.study, SAMPLE_ROWS), plan).rows[0])


def _values(cases: Cases, name: str) -> list[Value]:
    """Enough of them to show any way in which the model lets another effect vary with this predictor."""
    if name in cases.levels:
        return list(cases.levels[name])
    return [0.0, 1.0] if cases.binary(name) else list(cases.quantiles(name, np.linspace(0, 1, 21).tolist()))


def _interaction_p_value(cases: Cases, name: str, steps: list[Step]) -> float:
    givens = [{partner: value} for partner in cases.partners[name] for value in _values(cases, partner)]
    each = (changes(cases, [(name, step, given) for given in givens]) for step in steps)
    known = [rows[np.isfinite(rows).all(axis=1)] for rows in (estimable(cases.model, rows) for rows in each)]
    return cases.model.inference.test_span(np.vstack([rows - rows[:1] for rows in known])).p_value


def _subgroups(support: Support, name: str, steps: list[Step], nuisances: list[str]) -> list[Effect]:
    cases = support.cases
    partner, *further = cases.partners[name]
    if further or len(steps) > 1 or partner in nuisances:
        return []
    values, rows = _values(cases, partner), support.at_ends(name, steps[0], partner)
    if len(values) > _MOST_SUBGROUPS or len(rows) < len(values) or rows.min() < support.fewest:
        return []
    wanted = [(name, steps[0], {partner: value}) for value in values]
    found = estimated(cases.model, wanted, changes(cases, wanted))
    return found if len(found) == len(values) else []


def _headline(context: Context, support: Support, name: str) -> Headline:
    cases, model = support.cases, context.model
    if tied := context[collinearity].related.get(name) or support.in_step_with(name):
        return Headline(name, obstacle="tied", others=tied)
    steps = _level_steps(support, name) if name in cases.levels else _number_steps(support, name)
    if not steps:
        return Headline(name, obstacle="few_rows")
    if other := next(filter(None, (support.apart_in(name, step) for step in steps)), None):
        return Headline(name, obstacle="apart", others=[other])
    averages = _average_changes(cases, name, steps)
    found = estimated(model, [(name, step, {}) for step in steps], averages)
    if len(found) < len(steps):
        return Headline(name, obstacle="inestimable")
    headline = Headline(
        name,
        effects=found,
        p_value=model.inference.test_span(averages).p_value,
        levels_left_out=len(cases.levels[name]) - 1 - len(steps) if name in cases.levels else 0,
    )
    if not cases.partners[name]:
        return headline
    return replace(
        headline,
        others=cases.partners[name],
        subgroups=_subgroups(support, name, steps, context[nuisance_factors]),
        interaction_p_value=_interaction_p_value(cases, name, steps),
    )


@question()
def headlines(context: Context) -> list[Headline]:
    if context.usage.focus:
        return []
    support = Support(context[made_up_cases])
    passed_over = {*context[nuisance_factors], *context[absorbed_predictors]}
    leading = [name for name in context[ranked_variables] if name not in passed_over]
    return [_headline(context, support, name) for name in leading[:_LEADING]]
