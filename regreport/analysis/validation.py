"""How well the model predicts its training rows, its test rows and each fold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.accounting import row_counts
from regreport.analysis.anova import FitSummary, fit_summary
from regreport.analysis.crossvalidation import CrossValidation
from regreport.analysis.finding import Finding
from regreport.analysis.focus.answer import focus
from regreport.analysis.observations import farthest, is_beyond
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.scoring import Scores
from regreport.analysis.setting import split_used
from regreport.analysis.sizes import ErrorSizes, ErrorSums
from regreport.disclosure import Aggregate, Public
from regreport.model.binomial import chance_of_at_most
from regreport.wording import say


@dataclass(frozen=True)
class Performance(ErrorSizes):
    r_squared: Aggregate[float]
    """Against the training mean."""
    r_squared_own_mean: Aggregate[float]
    pi_coverage: Public[float]
    pi_coverage_classical: Public[float]
    pi_coverage_p_value: Public[float]
    extrapolations: Public[int]
    unscored: Public[int]
    original: ErrorSizes | None
    """In the response's own units, where it is transformed."""


def _performance(context: Context, scores: Scores, rows: int) -> Performance:
    model, errors = context.model, ErrorSums.of_scores(scores).sizes()
    about_mean, covered, beyond = ErrorSums(), 0, 0
    for part in scores:
        about_mean += ErrorSums.of(part.fitted - context[fit_summary].response_mean + part.residual, part.weight)
        covered += int(part.covered.sum())
        beyond += int(is_beyond(part.distance, context[farthest]).sum())
    mean_only = about_mean.sizes()
    own_variance = mean_only.rmse**2 - mean_only.bias**2
    return Performance(
        **vars(errors),
        r_squared=1 - errors.rmse**2 / (mean_only.rmse**2 or np.nan),
        r_squared_own_mean=1 - errors.rmse**2 / (own_variance if own_variance > 1e-14 * mean_only.rmse**2 else np.nan),
        pi_coverage=covered / scores.n,
        pi_coverage_classical=sum(int(part.covered_classical.sum()) for part in scores) / scores.n,
        pi_coverage_p_value=float(chance_of_at_most(covered, scores.n, model.confidence)),
        extrapolations=beyond,
        unscored=rows - scores.n,
        original=ErrorSums.of_scores(scores, model.scale).sizes() if model.scale else None,
    )


@question()
def training(context: Context) -> Performance:
    return _performance(context, context.fitted.train, context.study.n)


def error_growth(fit: FitSummary, trained: Performance, test: Performance | None) -> float | None:
    """How many times larger the errors are on test rows, where they are clearly larger."""
    if not test or not (ratio := test.rmse / trained.rmse) > 1.25:
        return None
    return ratio if fdtrc(test.n, fit.df_residual, ratio**2 * fit.df_residual / fit.n) < 0.005 else None


def _flatters(fit: FitSummary) -> bool:
    """Absorbed effects always do, and fewer terms would not help."""
    return fit.df_model > 1 and not fit.df_absorbed and fit.r_squared - max(fit.prediction_r_squared, 0) > 0.15


def _findings(answers: Answers) -> Iterator[Finding]:
    fit, test = answers[fit_summary], answers[validation]
    if fit.perfect:
        return
    if ratio := error_growth(fit, answers[training], test):
        code = "finding_overfitting_time" if answers[split_used].method == "time" else "finding_overfitting_test"
        yield Finding("overfitting", "caution", say(code, ratio=ratio))
    elif not answers[focus] and _flatters(fit):
        message = say("finding_overfitting_press", fitted=fit.r_squared, left_out=fit.prediction_r_squared)
        yield Finding("overfitting", "caution", message)
    if test and test.extrapolations > max(5, test.n / 4):
        own = test.r_squared_own_mean if test.r_squared_own_mean < test.r_squared - 0.1 else None
        message = say("finding_extrapolation", share=test.extrapolations / test.n, own_r_squared=own)
        yield Finding("extrapolation", "caution", message)
    if unscored := answers[row_counts].test - (test.n if test else 0):
        yield Finding("unscored_rows", "note", say("finding_unscored_rows", rows=unscored))


@question(findings=_findings)
def validation(context: Context) -> Performance | None:
    return _performance(context, context.fitted.test, context.study.n_test) if context.fitted.test.n else None


@question()
def cross_validation(context: Context) -> CrossValidation | None:
    return context.fitted.cross_validation
