"""The four verdicts together, each with the line of config to try."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from regreport.analysis import independence, linearity, normality, variance
from regreport.analysis.anova import fit_summary
from regreport.analysis.axes import Axes, residual_axes
from regreport.analysis.boxcox import BoxCox, box_cox
from regreport.analysis.evidence import harm, observation
from regreport.analysis.finding import Finding
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.remedies import for_curve, for_spread, transformed
from regreport.analysis.verdict import MINIMUM_DF, Assumption, Check, Departure, judge
from regreport.config.schema import Config
from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.model.block import Block, Collector
from regreport.model.sandwich import Errors
from regreport.model.sums import Keyed
from regreport.wording import say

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
    curves: linearity.Curves
    spreads: variance.Spreads
    moments: Array
    values: list[Array] | None
    repeats: Keyed | None
    clusters: Keyed | None
    serial: independence.Serial | None


def _collect(axes: Axes, dependence: Errors, has_repeats: bool, block: Block) -> _Residuals:
    return _Residuals(
        curves=linearity.collect_curves(axes, block),
        spreads=variance.collect_spreads(axes, block),
        moments=normality.collect_moments(block),
        values=[block.pearson] if block.model.fit.n <= normality.SHAPIRO_WILK_ROWS else None,
        repeats=linearity.collect_repeats(block) if has_repeats else None,
        clusters=independence.collect_clusters(dependence.cluster, block) if dependence.cluster else None,
        serial=independence.collect_serial(dependence.order, block) if dependence.order else None,
    )


def _collector(context: Context) -> Collector:
    has_repeats = linearity.has_repeats(context.estimate.model.design, context.study.sample)
    return partial(_collect, context[residual_axes], context.spec.errors, has_repeats)


def _columns(config: Config) -> dict[str, str]:
    named = {"model.cluster": config.model.cluster, "model.order": config.model.order}
    return {name: key for key, name in named.items() if name}


@question()
def ordered_residuals(context: Context) -> Array:
    """Studentised, in ascending order."""
    return context.fitted.train.sorted(lambda part: part.student)


@question()
def _verdicts(context: Context) -> Assumptions:
    model, tolerances, axes = context.model, context.config.tolerances, context[residual_axes]
    fit = model.fit
    if not fit.sse or fit.df < MINIMUM_DF:
        reason = say("reason_few_df", df=fit.df) if fit.sse else say("reason_perfect_fit")
        limits = tolerances.model_dump().items()
        return Assumptions(**{name: Assumption("not_assessed", limit, reason=reason) for name, limit in limits})
    sums: _Residuals = context.sums(assumptions)
    independent = not context.usage.cluster
    spread = variance.equal_variance(model, axes, sums.spreads, tolerances.equal_variance)
    student = context[ordered_residuals]
    return Assumptions(
        linearity=linearity.linearity(fit, axes, sums.curves, sums.repeats, tolerances.linearity, independent),
        equal_variance=replace(spread, allowed_for=model.covariance.kind != "classical"),
        normality=normality.normality(student, sums.moments, sums.values, model.confidence, tolerances.normality),
        independence=_independence(context, sums, tolerances.independence),
    )


def _independence(context: Context, sums: _Residuals, tolerance: float) -> Assumption:
    usage, model = context.usage, context.model
    parts: list[tuple[list[Departure], list[Check]]] = []
    if usage.cluster and sums.clusters:
        parts.append(independence.within_clusters(usage.cluster, sums.clusters.totals(), model.fit))
    if usage.order and sums.serial:
        parts.append(independence.in_sequence(usage.order, sums.serial, model.fit))
    departures = [departure for found, _ in parts for departure in found]
    if not departures:
        reason = say("reason_tied_order" if usage.order else "reason_nothing_declared")
        return Assumption("not_assessed", tolerance, reason=reason)
    found = judge(departures, tolerance, [test for _, tests in parts for test in tests])
    kind = "cluster" if found.shape == "cluster" else "hac"
    allowed, tied = model.covariance.kind == kind, kind == "hac" and sums.serial and sums.serial.ties.count
    remedy = f"standard_errors: {kind}" if found.verdict == "problem" and not (allowed or tied) else ""
    return replace(found, allowed_for=allowed, remedy=remedy)


@question()
def response_power(context: Context) -> BoxCox | None:
    """Sought only where there is something that a transform could mend."""
    found = context[_verdicts]
    troubled = "problem" in (found.linearity.verdict, found.equal_variance.verdict, found.normality.verdict)
    return box_cox(context.model, context.study) if troubled else None


def _findings(answers: Answers) -> Iterator[Finding]:
    curved = answers[assumptions].linearity.verdict == "problem"
    for name, found in answers[assumptions].items():
        if found.verdict == "problem" and not (name == "independence" and found.allowed_for):
            mild = name == "normality" or found.allowed_for or (curved and name == "equal_variance")
            seen, harmed = observation(name, found, answers.names), harm(name, found, answers[fit_summary].n)
            message = say("finding_assumption", seen=seen, harm=harmed)
            yield Finding(CODES[name], "caution" if mild else "serious", message, found.remedy)


@question(columns=_columns, collect=_collector, findings=_findings)
def assumptions(context: Context) -> Assumptions:
    found, formula = context[_verdicts], context.model.design.formula
    transform = transformed(formula, context[response_power])
    if found.linearity.verdict == "problem":
        also_uneven = "problem" in (found.equal_variance.verdict, found.normality.verdict)
        remedy = for_curve(found.linearity, formula, context[residual_axes], transform, also_uneven)
        found = replace(found, linearity=replace(found.linearity, remedy=remedy))
    if found.equal_variance.verdict == "problem":
        remedy = for_spread(found.equal_variance, transform)
        found = replace(found, equal_variance=replace(found.equal_variance, remedy=remedy))
    if found.normality.verdict == "problem":
        found = replace(found, normality=replace(found.normality, remedy=transform))
    return found
