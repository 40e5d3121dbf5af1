"""Where values are imputed, which fit and which rows answer each question.

An imputed value has seen its row's response and follows the formula, so it can judge neither a prediction nor the
formula. Unusual rows are still sought among all rows, since a wild response pulls the pooled fit from any of them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from regreport.analysis import setting
from regreport.analysis.accounting import row_counts
from regreport.analysis.anova import coefficients, fit_summary, ranked_predictors, term_tests
from regreport.analysis.baseline import attrition, baseline
from regreport.analysis.calibration import calibration
from regreport.analysis.centiles.answer import centiles
from regreport.analysis.collinearity import collinearity
from regreport.analysis.comparison import comparison
from regreport.analysis.deciles import deciles
from regreport.analysis.describe import description
from regreport.analysis.dropout import dropout
from regreport.analysis.effects import effects, made_up_cases
from regreport.analysis.estimation import Spec
from regreport.analysis.focus.answer import focus
from regreport.analysis.focus.subgroups import crossings
from regreport.analysis.headlines import headlines, nuisance_factors
from regreport.analysis.hypotheses import hypotheses
from regreport.analysis.imputable import obstacle, with_imputable
from regreport.analysis.imputation import imputation
from regreport.analysis.imputed_fits import pooled_fits
from regreport.analysis.influence import influence
from regreport.analysis.misses import misses
from regreport.analysis.missing import missing
from regreport.analysis.observations import farthest
from regreport.analysis.questions import Context, Question
from regreport.analysis.sensitivity import sensitivity
from regreport.analysis.stability.answer import stability
from regreport.analysis.trust import trust
from regreport.analysis.validation import training, validation
from regreport.analysis.views import Views, held_out_cloud, leverage_cloud, views
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import DataError
from regreport.model.covariance.sandwich import Errors
from regreport.model.study import excluding, is_complete
from regreport.results.types import Results

_ACCOUNTS: list[Question[Any]] = [row_counts, baseline, dropout, attrition, missing, imputation]
_ESTIMATES: list[Question[Any]] = [
    *(setting.specification, setting.fitted_model, setting.interval_choice, fit_summary, coefficients, term_tests),
    *(ranked_predictors, hypotheses, focus, effects, headlines, nuisance_factors, collinearity, comparison),
    *(sensitivity, stability, trust),
]
"""Of the pooled fit, on all rows."""
_PREDICTIONS: list[Question[Any]] = [training, validation, calibration, deciles, misses, farthest, centiles]
"""Of the pooled fit, on the complete rows. Every other question is of the fit to the complete rows."""


def imputing(complete: Context, questions: Iterable[Question[Any]]) -> Context:
    """The context whose answers are published. It is `complete` itself where nothing is imputed."""
    settings, usage = complete.config.model.impute, complete.usage
    if not settings:
        return complete
    if error := obstacle(complete.config, usage):
        raise error
    if not (wider := with_imputable(complete.table, complete.study, complete.config)):
        return complete
    table, observed = wider
    fits = pooled_fits(complete.all_fits, complete.spec, observed, usage.auxiliary, settings)
    pooled = complete.with_fits(fits, table=table, study=fits[complete.spec].study, observed=observed)
    scoring = complete.with_fits(fits, table=complete.table, study=complete.study, observed=complete.study)
    pooled.refer(_PREDICTIONS, to=scoring)
    pooled.refer(set(questions) - {*_ACCOUNTS, *_ESTIMATES, *_PREDICTIONS} | {crossings}, to=complete)
    pooled.refer([influence], to=(first := _of_first_set(pooled)))
    scoring.refer([description], to=complete)
    complete.refer([*_ACCOUNTS, *_PREDICTIONS, setting.interval_choice, made_up_cases], to=pooled)
    pooled.settle(views, replace(_views(complete, scoring), leverage=leverage_cloud(first)))
    return pooled


def _of_first_set(pooled: Context) -> Context:
    """Without the rows whose response was imputed, since they have no error to judge."""
    study, observed, formula = pooled.study, pooled.observed, pooled.spec.formula
    drawn = np.concatenate(observed.rows.reduce(partial(_lacking, formula.response.names), LIGHT))
    kept = excluding(replace(study, rows=replace(observed.rows, parts=study.rows.parts)), drawn.tolist())
    kept = replace(kept, sample=study.sample[~np.isin(study.sample.row, drawn)])
    context = Context(pooled.table, kept, pooled.config, [influence])
    context.spec = Spec(formula, pooled.spec.confidence, Errors("classical"), drops_aliased=True)
    return context


def _lacking(names: Sequence[str], batch: Batch) -> list[Array]:
    return [batch.row[~is_complete(batch, names)]]


def _views(complete: Context, scoring: Context) -> Views:
    """The pooled design has more columns where some level is found only in incomplete rows."""
    found, before, names = complete[views], complete.model.design.names, scoring.model.design.names
    added = [(names.index(before[j]), cloud) for j, cloud in found.added if before[j] in names]
    return replace(found, observed_test=held_out_cloud(scoring), added=added)


def refuse_few_imputed(r: Results) -> None:
    """The report gives figures with and without the imputed rows, and their difference describes those rows."""
    assert r.missing and r.imputation
    counts = [r.rows.imputed, r.imputation.complete_cases.n]
    if r.baseline or r.attrition:
        counts += [r.rows.imputed - n for n in r.missing.imputed.values()]
    if r.focus and (before := r.imputation.complete_cases.focus):
        sizes = {own.level: own.n or 0 for own in before.means}
        counts += [own.n - sizes.get(own.level, 0) for own in r.focus.means if own.n]
    if any(0 < n < FEWEST_ROWS for n in counts):
        cause = f"Some figures with and without the imputed rows would differ by fewer than {FEWEST_ROWS} rows."
        told = f"{cause} Subtracting them would give those rows away."
        raise DataError("report.row_level", told, "Remove `model.impute`.", public=cause)
