"""Three questions, each answered by its consequence: the predictions, their intervals, and the effects."""

from collections.abc import Iterator
from dataclasses import dataclass

from regreport.analysis.advice import advice, can_search
from regreport.analysis.anova import FEW_CLUSTERS, fit_summary
from regreport.analysis.assumptions import assumptions
from regreport.analysis.calibration import calibration, shortfall
from regreport.analysis.influence import influence
from regreport.analysis.judgement import Judgement, judged
from regreport.analysis.oddities import oddities
from regreport.analysis.questions import Context, question
from regreport.analysis.sensitivity import Sensitivity, sensitivity
from regreport.analysis.setting import row_counts, share_lost
from regreport.analysis.validation import error_growth, training, validation
from regreport.analysis.verdict import FIT, MINIMUM_DF
from regreport.model.design import INTERCEPT

_ROWS_TO_COUNT = 20
_STRONGEST_CORRELATION = 0.7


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


def _predictions(context: Context) -> Judgement:
    fit, curve = context[fit_summary], context[assumptions].linearity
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
    if not fit.df_model:
        return judged("unchecked", "no_predictors")
    return judged("unchecked", "too_wide_to_search" if fit.df_residual > fit.df_model > 100 else "too_few_to_search")


def _intervals(context: Context) -> Judgement:
    found, level, kind = context[calibration], context.model.confidence, context.model.intervals.kind
    tried = context.fitted.interval_choice
    if context[oddities].binary_response:
        return judged("doubtful", "binary_response")
    if short := shortfall(found, level):
        return judged("doubtful", "short_coverage", confidence=level, **vars(short))
    if tried.reason == "no_better" and (held := tried.classical):
        tail = min(held.low, held.high)
        return judged("doubtful", "short_out_of_fold", confidence=level, rows=tried.n, coverage=held.all, tail=tail)
    if found.n >= _ROWS_TO_COUNT:
        return judged("holds", "coverage", confidence=level, kind=kind, rows=found.n, coverage=found.pi_coverage)
    if tried.classical and tried.calibrated:  # too few test rows, so the training rows have to say
        coverage = (tried.calibrated if kind == "calibrated" else tried.classical).all
        return judged("holds", "coverage", confidence=level, kind=kind, rows=tried.n, coverage=coverage)
    return judged("unchecked", "too_few_to_count")


def _doubts_on_effects(context: Context, slopes: list[Sensitivity]) -> Iterator[Judgement]:
    """The gravest first."""
    fit, found = context[fit_summary], context[assumptions]
    dependence, curve = found.independence, found.linearity
    if dependence.verdict == "problem" and not dependence.allowed_for:
        yield judged("doubtful", "dependence", times=dependence.size)
    if dependence.correlation > _STRONGEST_CORRELATION:
        yield judged("doubtful", "strong_correlation", correlation=dependence.correlation)
    if context[oddities].repeated_ids and not context.usage.cluster:
        yield judged("doubtful", "repeated_ids")
    if moved := [item.label for item in slopes if not (item.survives_trimming or item.only_drifts)]:
        yield judged("doubtful", "unusual_rows", rows=context[influence].flagged, terms=moved)
    if overturned := [item.label for item in slopes if item.falls_under_hc3]:
        yield judged("doubtful", "robust_errors", terms=overturned)
    if fit.standard_errors == "cluster" and fit.df_inference + 1 < FEW_CLUSTERS:
        yield judged("doubtful", "few_clusters", clusters=fit.df_inference + 1)
    if context.estimate.selected:
        yield judged("doubtful", "selection")
    if curve.verdict == "problem" and curve.along != FIT:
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
    if borderline := [item.label for item in slopes if not (item.survives_hc3 and item.survives_trimming)]:
        return judged("holds", "borderline", terms=borderline)
    return judged("holds", "stable", errors=fit.standard_errors)


@question()
def trust(context: Context) -> Trust:
    checks: list[Judgement] | None = [] if context.config.focus else None
    if context[fit_summary].perfect:
        nothing = judged("unchecked", "perfect_fit")
        return Trust(predictions=nothing, intervals=nothing, effects=nothing, stability=checks)
    return Trust(
        predictions=_predictions(context), intervals=_intervals(context), effects=_effects(context), stability=checks
    )
