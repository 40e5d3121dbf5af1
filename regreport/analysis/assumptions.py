"""The four verdicts together, each with the line of config to try."""

from dataclasses import dataclass, replace
from functools import partial

from regreport.analysis import independence, linearity, normality, variance
from regreport.analysis.axes import Axes
from regreport.analysis.boxcox import BoxCox, box_cox
from regreport.analysis.scoring import Collected, Collector
from regreport.analysis.verdict import FIT, MINIMUM_DF, Assumption, Check, Departure, judge
from regreport.config.expressions import BASES, Node, column
from regreport.config.formula import Formula
from regreport.config.schema import Tolerances
from regreport.data.arrow import Array
from regreport.data.usage import Usage
from regreport.errors import DataError
from regreport.model.learning import Study
from regreport.model.prediction import Model
from regreport.text import count


@dataclass(frozen=True)
class Assumptions:
    linearity: Assumption
    equal_variance: Assumption
    normality: Assumption
    independence: Assumption

    def items(self) -> list[tuple[str, Assumption]]:
        return list(vars(self).items())


def collectors(model: Model, study: Study, usage: Usage, axes: Axes) -> dict[str, Collector]:
    wanted: dict[str, Collector] = {
        "curves": partial(linearity.collect_curves, axes),
        "spreads": partial(variance.collect_spreads, axes),
        "moments": normality.collect_moments,
    }
    if study.n <= normality.SHAPIRO_WILK_ROWS:
        wanted["residuals"] = normality.collect_residuals
    if linearity.has_repeats(model.design, study.sample):
        wanted["repeats"] = linearity.collect_repeats
    if usage.cluster:
        wanted["clusters"] = partial(independence.collect_clusters, usage.cluster)
    if usage.order:
        wanted["serial"] = partial(independence.collect_serial, usage.order)
    return wanted


def check_dependence(kind: str, usage: Usage, sums: Collected) -> None:
    if kind == "hac" and (ties := sums["serial"].ties):
        cause = f"{count(ties, 'row')} repeat the {usage.order} of another, so their sequence is unknown."
        raise DataError("model.order", cause, "For a panel use `model.cluster`; or make the order unique.")
    if kind == "cluster" and len(sums["clusters"].totals()) < 2:
        raise DataError("model.cluster", "All training rows are in one cluster.", "Choose another column.")


def assess(
    model: Model,
    study: Study,
    usage: Usage,
    axes: Axes,
    sums: Collected,
    student: Array,
    tolerances: Tolerances,
) -> tuple[Assumptions, BoxCox | None]:
    fit = model.fit
    if not fit.sse or fit.df < MINIMUM_DF:
        reason = f"only {count(fit.df, 'residual degree')} of freedom" if fit.sse else "the fit is perfect"
        limits = tolerances.model_dump().items()
        return Assumptions(**{name: Assumption("not_assessed", limit, reason=reason) for name, limit in limits}), None
    found = Assumptions(
        linearity.linearity(fit, axes, sums["curves"], sums.get("repeats"), tolerances.linearity, not usage.cluster),
        variance.equal_variance(model, axes, sums["spreads"], tolerances.equal_variance),
        normality.normality(student, sums["moments"], sums.get("residuals"), model.confidence, tolerances.normality),
        _independence(model, usage, sums, tolerances.independence),
    )
    troubled = any(assumption.verdict == "problem" for _, assumption in found.items()[:3])
    transform = box_cox(model, study) if troubled else None
    return _with_remedies(found, model, axes, transform), transform


def _independence(model: Model, usage: Usage, sums: Collected, tolerance: float) -> Assumption:
    parts: list[tuple[list[Departure], list[Check]]] = []
    if usage.cluster:
        parts.append(independence.within_clusters(usage.cluster, sums["clusters"].totals(), model.fit))
    if usage.order:
        parts.append(independence.in_sequence(usage.order, sums["serial"], model.fit))
    departures = [departure for found, _ in parts for departure in found]
    if not departures:
        reason = "most rows share their place in the order" if usage.order else "no order or cluster is declared"
        return Assumption("not_assessed", tolerance, reason=reason)
    found = judge(departures, tolerance, [test for _, tests in parts for test in tests])
    kind = "cluster" if found.shape == "cluster" else "hac"
    allowed, tied = model.covariance.kind == kind, kind == "hac" and sums["serial"].ties
    remedy = f"standard_errors: {kind}" if found.verdict == "problem" and not (allowed or tied) else ""
    return replace(found, allowed_for=allowed, remedy=remedy)


def _with_spline(formula: Formula, axis: Node, distinct: int) -> Formula:
    """Every curve in this variable gives way to a more supple one."""
    old = [node for node in formula.factors if node.names == axis.names]
    df = max(3, len(old) + 2, *(node.options[0] + 2 for node in old if node.op in BASES))
    new = Node("ns", (axis,), options=(df,)) if distinct > df + 2 else Node("C", (column(axis.names[0]),))
    terms = [tuple(dict.fromkeys(new if node in old else node for node in term)) for term in formula.terms]
    return replace(formula, terms=tuple(dict.fromkeys([*terms, (new,)])))


def _with_remedies(found: Assumptions, model: Model, axes: Axes, transform: BoxCox | None) -> Assumptions:
    formula, robust = model.design.formula, model.covariance.kind != "classical"
    changed = transform and transform.response != str(formula.response)
    transformed = f"formula: {transform.response} ~ {formula.right_side}" if transform and changed else ""
    curve, spread = found.linearity, found.equal_variance
    reshaped = ""
    bent = min((test for test in curve.tests if test.along), key=lambda test: test.p_value, default=None)
    few = 1 < len(formula.terms) <= 6 and all(len(term) == 1 for term in formula.terms)
    # Rows that are alike can also miss through an interaction.
    along = curve.along if len(formula.predictors) == 1 or curve.shape != "pattern" else FIT
    if along := along or (str(bent.along) if bent and not few else FIT):
        index = axes.names.index(along)
        distinct = axes.distinct[index] * (curve.shape != "pattern" or axes.distinct[index] > 60)
        reshaped = f"formula: {_with_spline(formula, axes.nodes[index - 1], distinct)}"
    elif few:
        reshaped = f"formula: {formula.response} ~ ({formula.right_side})^2"
    also_uneven = "problem" in (spread.verdict, found.normality.verdict)
    remedies = {
        # One transform often mends a curve and an uneven spread together.
        "linearity": (transformed if also_uneven else "") or reshaped or transformed,
        "equal_variance": transformed or ("" if robust else "standard_errors: hc3"),
        "normality": transformed,
    }
    found = replace(found, equal_variance=replace(spread, allowed_for=robust))
    troubled = {name: item for name, item in found.items()[:3] if item.verdict == "problem"}
    return replace(found, **{name: replace(item, remedy=remedies[name]) for name, item in troubled.items()})
