"""Three questions, each answered by its consequence: the predictions, their intervals, and the effects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite

from regreport.analysis.accounting import row_counts, share_lost
from regreport.analysis.advice.answer import advice, can_search, is_open_to_change
from regreport.analysis.anova import fit_summary
from regreport.analysis.assumptions.answer import assumptions
from regreport.analysis.assumptions.verdict import FIT, MINIMUM_DF
from regreport.analysis.calibration import calibration, shortfall
from regreport.analysis.finding import Finding, config_line
from regreport.analysis.focus.answer import focus
from regreport.analysis.headlines import nuisance_factors
from regreport.analysis.influence import influence
from regreport.analysis.judgement import Judgement, judged
from regreport.analysis.leaks import leaks
from regreport.analysis.oddities import oddities
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.sensitivity import Sensitivity, sensitivity
from regreport.analysis.setting import interval_choice, specification
from regreport.analysis.stability.answer import stability
from regreport.analysis.stability.checks import checks, dependence_doubts
from regreport.analysis.standards import Standards, calibrates, standards
from regreport.analysis.validation import error_growth, training, validation
from regreport.config.formula import names_in
from regreport.model.covariance.sandwich import allows_for
from regreport.model.covariance.unseen import untested
from regreport.model.design import INTERCEPT
from regreport.wording import say

_ROWS_TO_COUNT = 20
FINDING_OF_CHECK = {
    "effect_one_cluster": "one_cluster",
    "small_group": "small_group",
    "rests_on_rows": "influential_rows",
    "errors_differ": "robust_errors",
    "heavy_tails": "heavy_tails",
    "curves_move": "model_form",
    "effect_bends": "bent_effect",
    "poor_overlap": "poor_overlap",
    "unequal_dropout": "unequal_dropout",
}
"""By the reason of a doubtful check. The other doubts are findings with or without a focus."""


@dataclass(frozen=True)
class Trust:
    predictions: Judgement
    intervals: Judgement
    effects: Judgement
    stability: list[Judgement] | None = None
    """With a focus, the checks of its effect, which `effects` sums up."""

    @property
    def answers(self) -> dict[str, Judgement]:
        return {"predictions": self.predictions, "intervals": self.intervals, "effects": self.effects}


def _curve(found: Standards) -> Judgement:
    """By recovery. Close replicates show a lack of fit in almost any curve, since they share their dilution."""
    if found.better:
        return judged("doubtful", "better_curve", before=found.failing, after=found.better.failing)
    if found.failing:
        return judged("doubtful", "standards_off", failing=found.failing)
    return judged("holds", "standards_recovered")


def _predictions(context: Context) -> Judgement:
    fit, curve = context[fit_summary], context[assumptions].linearity
    if context[leaks]:
        return judged("doubtful", "leak")
    if (series := context[standards]) and series.is_subject:
        return _curve(series)
    if better := context[advice]:
        return judged("doubtful", "better_formula", gain=1 - better.rmse_ratio)
    if growth := error_growth(fit, context[training], context[validation]):
        return judged("doubtful", "worse_on_test_rows", ratio=growth)
    if curve.verdict == "problem":
        return judged("doubtful", "missed_pattern", size=curve.size)
    if can_search(context):
        return judged("holds", "no_better_formula")
    if curve.verdict == "ok" and fit.df_model:
        return judged("holds", "no_missed_curve")
    if not is_open_to_change(context.config):
        return judged("unchecked", "model_fixed")
    if not fit.df_model:
        return judged("unchecked", "no_predictors")
    if context.model.design.absorbed:
        return judged("unchecked", "absorbed_not_searched")
    return judged("unchecked", "too_wide_to_search" if fit.df_residual > fit.df_model > 100 else "too_few_to_search")


def _intervals(context: Context) -> Judgement:
    found, level, tried = context[calibration], context.model.confidence, context[interval_choice]
    if context[oddities].binary_response:
        return judged("doubtful", "binary_response")
    if short := shortfall(found, level):
        return judged("doubtful", "short_coverage", confidence=level, **vars(short))
    if tried.reason == "no_better" and (held := tried.classical):
        tail = min(held.low, held.high)
        return judged("doubtful", "short_out_of_fold", confidence=level, rows=tried.n, coverage=held.all, tail=tail)
    if found.n >= _ROWS_TO_COUNT:
        return judged("holds", "coverage", tested=found.basis == "test", rows=found.n, coverage=found.pi_coverage)
    if tried.classical and tried.calibrated:  # too few test rows, so the training rows have to say
        coverage = (tried.calibrated if tried.kind == "calibrated" else tried.classical).all
        return judged("holds", "coverage", tested=False, rows=tried.n, coverage=coverage)
    return judged("unchecked", "too_few_to_count")


def _resting_on_one_cluster(context: Context) -> list[str]:
    """The labels of such coefficients. No one looks for a test of the clusters' own effects."""
    model, aside = context.model, {*context[nuisance_factors], *context.spec.errors.clusters}
    spans = [span for span in model.design.spans if not aside & set(names_in(span.factors))]
    columns = {column for span in spans or model.design.spans for column in span.columns}
    labels = context.names.coefficients(model.design)
    return [labels[column] for column in untested(model) if column in columns] if model.covariance.clusters else []


def _doubts_on_effects(context: Context, slopes: list[Sensitivity]) -> Iterator[Judgement]:
    """The gravest first."""
    fit, curve = context[fit_summary], context[assumptions].linearity
    if context[leaks]:
        yield judged("doubtful", "leak")
    if terms := _resting_on_one_cluster(context):
        yield judged("doubtful", "one_cluster", terms=terms)
    yield from dependence_doubts(context)
    if moved := [item.label for item in slopes if item.falls_under_trimming]:
        yield judged("doubtful", "unusual_rows", rows=context[influence].flagged, terms=moved)
    if overturned := [item.label for item in slopes if item.falls_under_hc3]:
        yield judged("doubtful", "robust_errors", terms=overturned)
    if clusters := fit.too_few_clusters:
        yield judged("doubtful", "few_clusters", clusters=clusters)
    if fit.lopsided_clusters:
        yield judged("doubtful", "lopsided_clusters")
    if context.estimate.selected:
        yield judged("doubtful", "selection")
    if curve.verdict == "problem" and curve.along != FIT and not calibrates(context):
        yield judged("doubtful", "bent_effect", column=context.names.label(curve.along))
    if (lost := share_lost(context[row_counts])) > 0.5:
        yield judged("doubtful", "many_excluded", share=lost)


def _effects(context: Context) -> Judgement:
    fit, slopes = context[fit_summary], [item for item in context[sensitivity] if item.term != INTERCEPT]
    if not slopes:
        return judged("unchecked", "no_effects")
    if doubt := next(_doubts_on_effects(context, slopes), None):
        return doubt
    if fit.df_residual < MINIMUM_DF:
        return judged("unchecked", "too_few_to_vary")
    if borderline := [item.label for item in slopes if not item.survives]:
        return judged("holds", "borderline", terms=borderline)
    return judged("holds", "stable", errors=fit.standard_errors, dependent=bool(allows_for(context.model.covariance)))


def _focused(context: Context) -> tuple[Judgement, list[Judgement]]:
    """The answer on the effect, and the checks that it sums up."""
    effect, found = context[focus], context[stability]
    assert effect and found
    covariance = context.model.covariance
    withheld = sum(isfinite(own.estimate) and not isfinite(own.std_error) for own in effect.contrasts)
    alone = None
    if withheld and covariance.clusters and covariance.unseen is not None:
        alone = judged("doubtful", "effect_one_cluster", withheld=withheld, contrasts=len(effect.contrasts))
    if not any(isfinite(own.std_error) for own in effect.contrasts):
        nothing = alone or judged("unchecked", "no_contrast")
        return nothing, [nothing.as_check("all")]
    answers = [
        alone.as_check("errors") if alone and own.name == "errors" else own for own in checks(context, effect, found)
    ]
    if doubt := next((own for own in answers if own.status == "doubtful"), None):
        return replace(doubt, name="", subject=""), answers
    if context[fit_summary].df_residual < MINIMUM_DF:
        return judged("unchecked", "too_few_to_trim"), answers
    return judged("holds", "effect_stable"), answers


def _findings(answers: Answers) -> Iterator[Finding]:
    """A model to try goes beside the reported one, so that the reader sees both."""
    form = (found := answers[stability]) and found.form
    remedies = {"errors_differ": "standard_errors: cr2"}
    if form:
        for reason, formula in {"curves_move": form.formula, "effect_bends": form.bent_formula}.items():
            absorb = list(answers[specification].absorb)  # a compared model has only its own
            model = {"formula": formula, "absorb": absorb} if absorb else formula
            remedies[reason] = config_line("compare", {str(say("stability_compared_name")): model})
    if (effects := answers[trust].effects).reason == "one_cluster":
        yield Finding("one_cluster", "caution", effects.evidence)
    for check in answers[trust].stability or []:
        if code := FINDING_OF_CHECK.get(check.reason):
            yield Finding(code, "caution", check.evidence, remedies.get(check.reason, "") if form else "")


@question(findings=_findings)
def trust(context: Context) -> Trust:
    has_focus = bool(context.config.focus)
    if context[fit_summary].perfect:
        nothing = judged("unchecked", "perfect_fit")
        unchecked = [nothing.as_check("all")] if has_focus else None
        return Trust(predictions=nothing, intervals=nothing, effects=nothing, stability=unchecked)
    effects, answers = _focused(context) if has_focus else (_effects(context), None)
    if not context.config.predicts:
        unasked = judged("unchecked", "not_predicting")
        return Trust(predictions=unasked, intervals=unasked, effects=effects, stability=answers)
    return Trust(predictions=_predictions(context), intervals=_intervals(context), effects=effects, stability=answers)
