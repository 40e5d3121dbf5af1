"""What an observational effect may owe to the model's form: straight lines, and groups that are not alike.

These use the sample that is in memory, which is every row of a small table, and so add no pass over the rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from regreport.analysis.advice.drafts import main_effects
from regreport.analysis.anova import ranked_predictors
from regreport.analysis.estimation import estimate, refit
from regreport.analysis.focus.averages import over_rows
from regreport.analysis.focus.contrasts import estimable
from regreport.analysis.focus.plan import Plan, numbers_batch
from regreport.analysis.imputed_fits import is_imputed, pooled_again
from regreport.analysis.questions import Context
from regreport.analysis.within import of_units
from regreport.config.expressions import Node
from regreport.config.formula import Formula, Term, names_in, variables_in
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.errors import RegreportError
from regreport.functions.table import BASES
from regreport.model.prediction import Model
from regreport.model.study import SAMPLE_ROWS, Study, of_sample, subsample

WIDEST = 200
_SPLINE_DF = 3
_ROWS_PER_COEFFICIENT = 10
_HALVES = (0.1, 0.5, 0.9)
_OVERLAP_ROWS, _SMALLEST_GROUP, _EDGE = 5_000, 10, 0.975


def sampled_study(study: Study) -> Study:
    """It keeps every level, so that one which the sample lacks is undefined and not taken for the reference."""
    if is_imputed(study) and len(study.sample) == study.n:
        return study
    return replace(of_units(study, SAMPLE_ROWS) if study.panel else of_sample(study, SAMPLE_ROWS), census=study.census)


def splines(context: Context) -> dict[str, Node]:
    """One for each number that enters by a single straight term, the strongest predictor first."""
    design, sample = context.model.design, context.study.sample
    mains, found = main_effects(design.formula), {}
    for name in context[ranked_predictors]:
        node, terms = mains.get(name), sum(name in variables_in(term) for term in design.formula.terms)
        if node and terms == 1 and node.op not in BASES and not design.levels_of(node):
            distinct = len(np.unique(design.values(node, sample)))
            if distinct > 2:
                found[name] = Node("ns", (node,), options=(min(_SPLINE_DF, distinct - 1),))
    return found


def room_for_splines(context: Context) -> int:
    most = min(len(context.study.sample) // _ROWS_PER_COEFFICIENT, WIDEST)
    return max(most - context.model.design.width, 0) // (_SPLINE_DF - 1)


def with_splines(formula: Formula, curves: list[Node]) -> Formula:
    changed: dict[Term, Term] = {curve.args: (curve,) for curve in curves}
    return replace(formula, terms=tuple(changed.get(term, term) for term in formula.terms))


def fitted_on(context: Context, study: Study, formula: Formula) -> Model | None:
    """Under the errors in force. None where the rows cannot give it, which is no reason to stop the run."""
    errors = replace(context.spec.errors, kind=context.model.covariance.kind)
    try:
        (found,) = estimate(study, [replace(context.spec, formula=formula, drops_aliased=True)])
        if is_imputed(study):
            return pooled_again(study, found.model.design, found.model.confidence, errors)
    except RegreportError:
        return None
    return refit(study, found.model, errors, without=())


@dataclass(frozen=True)
class Bend:
    """The effect of a straight numeric focus on either side of its median, once it is allowed to curve."""

    lower: Public[float]
    upper: Public[float]
    """Each is for the same change in the focus as the first contrast."""
    p_value: Public[float]


def bend_of(model: Model, study: Study, plan: Plan) -> Bend | None:
    values = study.sample.numbers[plan.variable]
    x = np.quantile(values, _HALVES)
    if not np.diff(x).all():  # one value is very common
        x = np.quantile(np.unique(values), _HALVES)
    rows = over_rows(model.design, study, replace(plan, kind="at", settings=numbers_batch(plan.variable, x))).rows[0]
    start, end = plan.settings.numbers[plan.variable][:2]
    lower, upper = np.diff(rows, axis=0) / np.diff(x)[:, None] * (end - start)
    found = model.inference.contrast(estimable(model, np.array([lower, upper, upper - lower])))
    if np.isnan(p_value := float(found.p_value[2])):
        return None
    return Bend(lower=float(found.estimate[0]), upper=float(found.estimate[1]), p_value=p_value)


@dataclass(frozen=True)
class Overlap:
    """For the group that has most rows unlike those it is compared with."""

    level: Public[str]
    other: Public[str]
    share: Public[float]
    """Of its rows, those beyond 97.5% of the other's along the covariates' linear discriminant."""


def _discriminant(covariates: Array, member: Array) -> Array:
    """Each row is scored by the others, or many covariates would tell any two groups apart."""
    vectors, sizes, _ = np.linalg.svd(covariates, full_matrices=False)
    basis = vectors[:, sizes > 1e-9 * sizes[0]]
    free = np.maximum(1 - (basis**2).sum(axis=1), 1e-9)
    return np.asarray(member - (member - basis @ (basis.T @ member)) / free)


def overlap_of(context: Context, plan: Plan) -> Overlap | None:
    design = context.model.design
    columns = [j for span in design.spans if plan.variable not in names_in(span.factors) for j in span.columns]
    groups_compared = plan.kind == "levels" or (plan.kind == "at" and plan.values == plan.codes)
    if design.absorbed:  # rows are compared within a level, and not across the groups
        return None
    if not groups_compared or not 0 < len(columns) <= WIDEST:
        return None
    sample = subsample(context.study, _OVERLAP_ROWS)
    covariates, groups, found = design.matrix(sample)[:, [0, *columns]], plan.group_of(sample), []
    covariates /= np.abs(covariates).max(axis=0).clip(1e-300)
    for level, versus in plan.pairs:
        rows = np.isin(groups, (level, versus))
        member = groups[rows] == level
        if min(member.sum(), (~member).sum()) < _SMALLEST_GROUP or rows.sum() < 5 * len(columns):
            continue
        score = _discriminant(covariates[rows], member.astype(float)).round(9)
        for own, other, inside, along in ((level, versus, member, score), (versus, level, ~member, -score)):
            share = float(np.mean(along[inside] > np.quantile(along[~inside], _EDGE)))
            found.append(Overlap(level=plan.levels[own], other=plan.levels[other], share=share))
    return max(found, key=lambda own: own.share, default=None)
