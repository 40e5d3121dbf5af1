"""Other models beside the main one: each on its own rows and under its own errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regreport.analysis.anova import Coefficient, coefficients_of, summarise_fit
from regreport.analysis.cells import cell_sizes
from regreport.analysis.estimation import Fitted, Spec
from regreport.analysis.focus.answer import focus
from regreport.analysis.focus.averages import over_grid, over_rows
from regreport.analysis.focus.contrasts import Contrast, differences, judged, numeric_means
from regreport.analysis.focus.plan import focus_plan
from regreport.analysis.measures import Entrant, Measures, collect_original, measure
from regreport.analysis.overlap import SharedRows
from regreport.analysis.questions import Context, question
from regreport.data.batch import Factor
from regreport.data.cells import read_level
from regreport.disclosure import FEWEST_ROWS, Public
from regreport.errors import RegreportError
from regreport.fields import unsaved
from regreport.model.covariance.sandwich import allows_for
from regreport.model.design import Design
from regreport.model.study import narrowed
from regreport.wording import say


@dataclass(frozen=True, kw_only=True)
class Candidate(Measures):
    """Its measures are of the rows that all models share, and the rest is of its own `n` rows."""

    name: Public[str]
    formula: Public[str]
    coefficients: Public[int]
    n: Public[int]
    standard_errors: Public[str]
    """The kind used, never `auto`."""
    cluster: Public[str | list[str] | None]
    """The column, or the two, that its errors are clustered by."""
    clusters: Public[int | None]
    absorb: Public[list[str]]
    r_squared: Public[float] = np.nan
    within_r_squared: Public[float | None] = None
    estimates: list[Coefficient] = field(default_factory=list)
    references: Public[dict[str, str]] = field(default_factory=dict)
    contrasts: list[Contrast] = field(default_factory=list)
    withheld: Public[bool] = False
    """Whether its estimates are left out because they would give a row away."""
    design: Design | None = unsaved(default=None)
    """Tells the report which term each estimate belongs to."""


@dataclass(frozen=True)
class Comparison:
    original_units: Public[bool]
    """Whether responses differ, so that all but adjusted R² is taken back to the response's own units."""
    n: Public[int | None]
    """The training rows that all models share. None where no measure of fit can be given on them."""
    models: list[Candidate]


def _outline(name: str, own: Entrant) -> Candidate:
    """What can be said of any model."""
    model = own.fitted.model
    clustered = allows_for(model.covariance) == "cluster"
    return Candidate(
        name=name,
        formula=str(model.design.formula),
        coefficients=len(model.fit.columns) - bool(model.design.absorbed),
        absorb=list(model.design.formula.absorb),
        n=model.fit.n,
        standard_errors=model.covariance.kind,
        cluster=own.spec.errors.as_written if clustered else None,
        clusters=min(model.covariance.clusters, default=None),
        withheld=True,
    )


def _rests_on_few_rows(fitted: Fitted) -> bool:
    sizes = (fitted.study.n, *(rows for _, rows in cell_sizes(fitted.model.design, fitted.study)))
    return bool(fitted.press.omitted) or min(sizes) < FEWEST_ROWS


def _contrasts(fitted: Fitted, context: Context) -> list[Contrast]:
    """A model may take as a category what the main one takes as a number, and its rows may lack a level."""
    plan, main, design = context[focus_plan], context[focus], fitted.model.design
    if not plan or not main or plan.variable not in design.formula.predictors:
        return []
    if fitted is context.fitted:
        return main.contrasts
    dummies = design.levels_by_variable
    unknown = np.zeros(len(plan.settings), bool)
    if plan.variable in dummies:
        values = Factor(np.arange(len(plan.settings)), tuple(map(read_level, plan.values)))
        unknown = (values.recode(dummies[plan.variable]) < 0) | (plan.kind == "step")
        plan = replace(plan, settings=replace(plan.settings, factors={plan.variable: values}))
    if plan.equal:
        means = {name: mean for name, mean in context[numeric_means].items() if name not in dummies}
        rows = over_grid(design, fitted.study, plan, means)
    else:
        rows = over_rows(design, fitted.study, plan).rows[0]
    rows[unknown] = np.nan
    return judged(fitted.model, plan, differences(plan, rows))


def _with_estimates(outline: Candidate, fitted: Fitted, context: Context) -> Candidate:
    design, summary = fitted.model.design, summarise_fit(fitted)
    outline = replace(outline, r_squared=summary.r_squared, within_r_squared=summary.within_r_squared)
    if context.config.guards_rows and fitted is not context.fitted and _rests_on_few_rows(fitted):
        return outline
    return replace(
        outline,
        estimates=coefficients_of(fitted, context.names),
        references=design.references,
        contrasts=_contrasts(fitted, context),
        withheld=False,
        design=design,
    )


def _overlap(entrants: Sequence[Entrant], context: Context) -> SharedRows:
    """Where rows may be published, none needs to be looked at."""
    needs = [own.spec.names for own in entrants] if context.config.guards_rows else []
    plan = context[focus_plan]
    return SharedRows.of(context.study, needs, plan.group_of if plan else None)


def _publishable(count: int, overlap: SharedRows) -> list[int]:
    """Of two models that differ by a few rows, the earlier."""
    kept: list[int] = []
    for place in range(count):
        if not any(overlap.differ_by_few(place, earlier) for earlier in kept):
            kept.append(place)
    return kept


def _drops_few(fitted: Fitted, context: Context) -> bool:
    """Whether singletons of its own set a few rows apart, where rows are withheld."""
    panel = fitted.study.panel
    own = panel.singletons if panel and panel is not context.study.panel else 0
    return context.config.guards_rows and 0 < own < FEWEST_ROWS


def _measured(entrants: Sequence[Entrant], context: Context) -> tuple[int | None, list[Measures]]:
    try:
        shared = narrowed(context.study, {name for own in entrants for name in own.spec.names})
        return shared.n, measure(entrants, shared, _responses_differ(context))
    except RegreportError:  # each model fits its own rows, so those that they share are too few
        return None, [Measures()] * len(entrants)


def _responses_differ(context: Context) -> bool:
    return any(formula.response != context.usage.formula.response for formula in context.usage.compared.values())


def _specs(context: Context) -> list[Spec]:
    main, usage = context.spec, context.usage
    return [
        Spec(
            formula,
            main.confidence,
            errors=replace(
                main.errors,
                kind=usage.compared_errors[name].kind,
                cluster=usage.compared_errors[name].cluster,
                second_cluster=usage.compared_errors[name].second_cluster,
                nested=(),
                second_nested=(),
            ),
            drops_aliased=main.drops_aliased,
            key=f"compare.{name}",
            collectors=[collect_original],
        )
        for name, formula in usage.compared.items()
    ]


def _pooled(complete_cases: Comparison, context: Context) -> Comparison:
    """The measures of fit stay those of the complete rows."""
    models = [
        own if own.withheld else _with_estimates(replace(own, n=fitted.model.fit.n), fitted, context)
        for own, fitted in zip(complete_cases.models, [context.fitted, *context.fits(comparison)], strict=True)
    ]
    return replace(complete_cases, models=models)


@question(specs=_specs, collect=lambda context: collect_original if _responses_differ(context) else None)
def comparison(context: Context) -> Comparison | None:
    if not context.usage.compared:
        return None
    if context.complete_cases and (before := context.complete_cases[comparison]):
        return _pooled(before, context)
    others = zip(_specs(context), context.fits(comparison), strict=True)
    entrants = [Entrant(context.spec, context.fitted, context.sums(comparison))]
    entrants += [Entrant(spec, fitted, fitted.sums[0]) for spec, fitted in others]
    models = list(map(_outline, [say("main_model"), *context.usage.compared], entrants))

    overlap = _overlap(entrants, context)
    shown = [own for own in _publishable(len(entrants), overlap) if not _drops_few(entrants[own].fitted, context)]
    n, measures = None, [Measures()] * len(shown)
    if not overlap.isolates(shown):
        n, measures = _measured([entrants[place] for place in shown], context)
    if overlap.isolates(shown, trains=False):
        measures = [replace(own, test_rmse=np.nan) for own in measures]
    for place, own in zip(shown, measures, strict=True):
        models[place] = _with_estimates(replace(models[place], **vars(own)), entrants[place].fitted, context)
    return Comparison(original_units=_responses_differ(context), n=n, models=models)
