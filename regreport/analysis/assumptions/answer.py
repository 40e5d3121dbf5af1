"""The four verdicts together, and whether the run already allows for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from regreport.analysis.advice.answer import is_open_to_change
from regreport.analysis.anova import fit_summary
from regreport.analysis.assumptions import independence, linearity, normality, variance
from regreport.analysis.assumptions.axes import Axes, residual_axes
from regreport.analysis.assumptions.evidence import harm, observation
from regreport.analysis.assumptions.rhythms import with_rhythms
from regreport.analysis.assumptions.verdict import MINIMUM_DF, Assumption, Check, Departure, judge
from regreport.analysis.boxcox import BoxCox, box_cox
from regreport.analysis.estimation import covariance_from, errors_on
from regreport.analysis.finding import Finding, Severity, config_line
from regreport.analysis.focus.answer import focus
from regreport.analysis.panel_units import FEWEST_UNITS, unit_of
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.scoring import collected
from regreport.analysis.setting import specification
from regreport.analysis.within import examined
from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.model.block import Block, Collector
from regreport.model.covariance.sandwich import Errors, allows_for
from regreport.model.sums import Keyed
from regreport.wording import say

_FEW_EFFECTS = 0.02
"""For each row. Absorbed effects can lower the residuals' serial correlation by about that much (Nickell 1981)."""
CODES = {
    "linearity": "nonlinearity",
    "equal_variance": "unequal_variance",
    "normality": "non_normality",
    "independence": "dependence",
}


@dataclass(frozen=True)
class Assumptions:
    linearity: Assumption
    equal_variance: Assumption
    normality: Assumption
    independence: Assumption

    def items(self) -> list[tuple[str, Assumption]]:
        return list(vars(self).items())


@dataclass
class _Residuals(Sums):
    curves: linearity.Curves | None
    spreads: variance.Spreads
    moments: Array
    values: list[Array] | None
    repeats: Keyed | None
    clusters: Keyed | None
    serial: independence.Serial | None


def _collect(axes: Axes, dependence: Errors, has_repeats: bool, block: Block) -> _Residuals:
    absorbed = block.model.design.absorbed
    return _Residuals(
        curves=None if absorbed else linearity.collect_curves(linearity.powers_along(axes), block),
        spreads=variance.collect_spreads(axes, block),
        moments=normality.collect_moments(block),
        values=[block.pearson] if block.model.fit.n <= normality.SHAPIRO_WILK_ROWS else None,
        repeats=linearity.collect_repeats(block) if has_repeats else None,
        clusters=independence.collect_clusters(dependence.cluster, block)
        if dependence.cluster and not absorbed
        else None,
        serial=independence.collect_serial(dependence.order, block) if dependence.order else None,
    )


def _collector(context: Context) -> Collector:
    has_repeats = linearity.has_repeats(context.estimate.model.design, context.study.sample)
    return partial(_collect, context[residual_axes], context.spec.errors, has_repeats)


@question()
def ordered_residuals(context: Context) -> Array:
    """Studentised, in ascending order. Few are ever read, so many rows wait in the store's file."""
    return context.study.rows.store.keep(context.fitted.train.sorted(lambda part: part.student))()


def _with_few_rows(context: Context) -> Assumptions:
    """Nothing can be judged but lack of fit, whose test is exact."""
    fit, tolerances = context.model.fit, context.config.tolerances
    reason = say("reason_few_df", df=fit.df) if fit.sse else say("reason_perfect_fit")
    found = Assumptions(
        **{name: Assumption("not_assessed", limit, reason=reason) for name, limit in tolerances.model_dump().items()}
    )
    if not fit.sse:
        return found
    tests, departures = linearity.lack_of_fit(
        fit, context[residual_axes], context.sums(assumptions).repeats, uneven=False
    )
    if departures and not context.usage.cluster:
        return replace(found, linearity=judge(departures, tolerances.linearity, tests))
    return replace(found, linearity=replace(found.linearity, tests=tests))


def _linearity(context: Context, sums: _Residuals, spread: Assumption) -> Assumption:
    axes, rows = context[residual_axes], context[examined]
    if not rows or rows.model.fit.df < MINIMUM_DF:
        return Assumption("not_assessed", context.config.tolerances.linearity, reason=say("reason_sparse_sample"))
    model, powers = rows.model, linearity.powers_along(axes, within=rows)
    curves = sums.curves or collected(rows.study, model, partial(linearity.collect_curves, powers))
    judged = partial(
        linearity.linearity,
        model.fit,
        axes,
        curves,
        repeats=sums.repeats,
        tolerance=context.config.tolerances.linearity,
        independent=not context.usage.cluster,
    )
    found = judged(noise=None)
    uneven = spread.verdict == "problem" or (spread.p_value < 0.1 and spread.size > spread.tolerance)
    if found.verdict == "problem" and uneven:
        found = judged(noise=collected(rows.study, model, partial(linearity.collect_noise, powers, curves)))
    return found if context.config.habits.plain_dates else with_rhythms(found, model, rows.study, context.usage.order)


def _equal_variance(context: Context, sums: _Residuals) -> Assumption:
    model, tolerance = context.model, context.config.tolerances.equal_variance
    found = variance.equal_variance(model, context[residual_axes], sums.spreads, tolerance)
    # `auto` keeps the classical errors only after finding that robust ones are much the same.
    allowed = context.spec.errors.kind != "classical"
    remedy = "standard_errors: auto" if found.verdict == "problem" and not allowed else ""
    return replace(found, allowed_for=allowed, remedy=remedy)


def _normality(context: Context, sums: _Residuals) -> Assumption:
    model, tolerance, choice = context.model, context.config.tolerances.normality, context.fitted.interval_choice
    found = normality.normality(context[ordered_residuals], sums.moments, sums.values, model.confidence, tolerance)
    if not context.config.predicts:  # prediction intervals neither mend it nor suffer from it
        return found
    remedy = "intervals: auto" if found.verdict == "problem" and context.spec.intervals == "classical" else ""
    return replace(found, allowed_for=choice.kind == "calibrated" or choice.reason == "holds", remedy=remedy)


def _within_clusters(context: Context, name: str, clusters: Keyed | None) -> tuple[list[Departure], list[Check]]:
    """Absorbed effects distort the intraclass correlation, so there are no `clusters` beside them."""
    model, covariance = context.model, context.model.covariance
    if clusters and not independence.means_are_fitted(totals := clusters.totals(), model.fit):
        return independence.within_clusters(name, totals, model.fit)
    if not covariance.clusters:
        errors = errors_on(context.study, Errors("cluster", cluster=name, stands_in=context.spec.errors.stands_in))
        covariance = covariance_from(context.study, model, errors)
    return independence.by_standard_errors(name, model, covariance), []


def _unit_to_check(context: Context) -> str | None:
    """A trial's strata are no clusters, since its rows were assigned one by one."""
    model, settings = context[specification], context.config.focus
    unit = unit_of(model.absorb, model.order)
    return unit if unit and model.absorb[unit] >= FEWEST_UNITS and not (settings and settings.randomised) else None


def _independence(context: Context, sums: _Residuals) -> Assumption:
    usage, model, tolerance = context.usage, context.model, context.config.tolerances.independence
    parts: list[tuple[list[Departure], list[Check]]] = []
    cluster, serial = usage.cluster or _unit_to_check(context), sums.serial
    if cluster:
        parts.append(_within_clusters(context, cluster, sums.clusters))
    if model.fit.absorbed > _FEW_EFFECTS * model.fit.n:
        serial = None
    if usage.order and serial:
        parts.append(independence.in_sequence(usage.order, serial, model.fit))
    departures = [departure for found, _ in parts for departure in found]
    if not departures:
        reason = "reason_nothing_to_check" if cluster or model.design.absorbed else "reason_nothing_declared"
        return Assumption("not_assessed", tolerance, reason=say("reason_tied_order" if serial else reason))
    found = judge(departures, tolerance, [test for _, tests in parts for test in tests])
    if serial and not usage.cluster and (not cluster or serial.ties.count <= model.fit.n / 2):
        found = replace(found, correlation=serial.correlation(model.fit))
    allowed = allows_for(model.covariance) == ("cluster" if found.shape == "cluster" else "order")
    kind = "auto" if found.shape == "cluster" or not usage.cluster else "ewc"
    remedy = f"standard_errors: {kind}" if found.verdict == "problem" and not allowed else ""
    if remedy and found.shape == "cluster" and not usage.cluster:
        remedy = _clustering(found.along)
    return replace(found, allowed_for=allowed, remedy=remedy)


def _clustering(unit: str) -> str:
    return config_line("cluster", unit)


def _unclustered(answers: Answers) -> Iterator[Finding]:
    """Unless another finding gives the same advice."""
    model, found, effect = answers[specification], answers[assumptions].independence, answers[focus]
    unit = unit_of(model.absorb, model.order)
    if not unit or model.cluster or unit == model.id or model.absorb[unit] < FEWEST_UNITS:
        return
    if found.remedy != _clustering(unit) and not (effect and effect.randomised):
        message = say("finding_unclustered_panel", unit=answers.names.label(unit))
        yield Finding("unclustered_panel", "note" if found.verdict == "ok" else "caution", message, _clustering(unit))


def _findings(answers: Answers) -> Iterator[Finding]:
    """What the run has allowed for is no alarm."""
    yield from _unclustered(answers)
    for name, found in answers[assumptions].items():
        if found.verdict == "problem" and not (name == "independence" and found.allowed_for):
            seen, harmed = observation(name, found, answers.names), harm(name, found, answers[fit_summary].n)
            severity: Severity = "note" if found.allowed_for else "serious" if name == "independence" else "caution"
            yield Finding(CODES[name], severity, say("finding_assumption", seen=seen, harm=harmed), found.remedy)


@question(collect=_collector, findings=_findings)
def assumptions(context: Context) -> Assumptions:
    fit, sums = context.model.fit, context.sums(assumptions)
    if not fit.sse or fit.df < MINIMUM_DF:
        return _with_few_rows(context)
    spread = _equal_variance(context, sums)
    found = Assumptions(
        linearity=_linearity(context, sums, spread),
        equal_variance=spread,
        normality=_normality(context, sums),
        independence=_independence(context, sums),
    )
    if context.config.focus and context.config.focus.randomised:
        return Assumptions(**{name: replace(own, remedy="") for name, own in found.items()})
    return found


@question()
def response_power(context: Context) -> BoxCox | None:
    """Sought only where there is something that a transform could mend."""
    if not is_open_to_change(context.config):
        return None
    found = context[assumptions]
    troubled = "problem" in (found.linearity.verdict, found.equal_variance.verdict, found.normality.verdict)
    if not troubled or context.model.fit.df < MINIMUM_DF or not (rows := context[examined]):
        return None
    return box_cox(rows.model, rows.study)
