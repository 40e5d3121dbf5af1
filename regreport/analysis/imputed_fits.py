"""From the fits to the complete rows to fits that are pooled over the completed sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.analysis.aliasing import check_fit
from regreport.analysis.estimation import (
    Fitted,
    Press,
    Spec,
    blaming,
    collect_press,
    collect_smearing,
    complete,
    covariance_from,
    errors_on,
    estimate,
)
from regreport.analysis.interval_choice import choose_intervals
from regreport.analysis.scoring import Request, score
from regreport.config.formula import Formula
from regreport.config.lags import lags_in
from regreport.config.schema import Impute
from regreport.data.arrange import in_order
from regreport.data.completed import Completed
from regreport.data.rows import Rows
from regreport.data.store import Store
from regreport.errors import ConfigError, ModelError
from regreport.model.covariance.sandwich import KINDS, Errors
from regreport.model.design import Design
from regreport.model.fit import factorise, solve
from regreport.model.imputation import completions
from regreport.model.inference import Covariance
from regreport.model.learning import learn
from regreport.model.prediction import Model
from regreport.model.rubin import RubinSums
from regreport.model.study import Study, counting, excluding, is_complete, narrowed, open_study
from regreport.model.triangle import Triangle


@dataclass(frozen=True)
class Imputer:
    observed: Study
    """Every row that is fitted, gaps and all."""
    formulas: Sequence[Formula]
    """Of all of the run's models, the main one first."""
    auxiliary: Sequence[str]
    settings: Impute

    def rows_of(self, spec: Spec) -> Study:
        imputable = set(spec.formula.names) - set(lags_in(spec.formula.predictors))
        return narrowed(self.observed, set(spec.names) - imputable)

    def completed(self, spec: Spec) -> Study:
        """The draws suit this very formula, and also learn from the main model's predictors."""
        study, names = self.rows_of(spec), spec.formula.names
        known = narrowed(study, names)
        # The test rows stay as they are, so a model is not tested on those that lack one of its columns.
        lacking = study.rows.where(partial(is_complete, names=names), wanted=False).where(study.splitter.trains)
        auxiliary = dict.fromkeys([*self.auxiliary, *self.formulas[0].predictors])
        draws = completions(
            known,
            lacking,
            spec.formula,
            auxiliary=[name for name in auxiliary if name not in spec.formula.names],
            m=self.settings.m,
            seed=self.settings.seed,
            cluster=spec.errors.cluster,
        )
        return open_study(
            Completed.of(known.rows, draws),
            study.splitter,
            study.columns,
            self.formulas,
            study.weights,
            n=study.n,
            n_test=known.n_test,
            fewest_rows=study.fewest_rows,
            repairs=study.repairs,
        )


def _in_sequence(study: Study, errors: Errors, store: Store) -> Study:
    """The imputed rows come after the others, which matters only to errors that follow the order."""
    if not (errors.order and errors.kind in KINDS and KINDS[errors.kind].follows_order):
        return study
    if study.rows.pool.remote:
        cause = f"The errors follow {errors.order}, and a cluster cannot put the imputed rows in their places."
        raise ConfigError("model.impute", cause, "Run it on one machine, or choose other `standard_errors`.")
    return replace(study, rows=in_order(replace(study.rows, store=store), errors.order, study.n + study.n_test))


def _triangle(design: Design, study: Study, rows: Rows) -> Triangle:
    one_fold = replace(study.splitter, cuts=study.splitter.cuts[-1:])
    return factorise([design], replace(study, rows=rows, splitter=one_fold))[0].merged()


@dataclass(frozen=True)
class _SetFit:
    """Of one completed set, or pooled over all."""

    model: Model
    triangle: Triangle
    press: Press
    smeared: float


def _each_set(study: Study, spec: Spec, design: Design, without: Sequence[int]) -> Iterator[_SetFit]:
    assert isinstance(study.rows, Completed)

    def kept(rows: Rows) -> Rows:
        return excluding(replace(study, rows=rows), without).rows if without else rows

    known, errors, columns = kept(study.rows.complete), errors_on(study, spec.errors), None
    shared = _triangle(design, study, known)
    for imputed in map(kept, study.rows.imputed()):
        triangle = _triangle(design, study, imputed)
        triangle += shared
        if not np.isfinite(triangle.upper).all():
            cause = "A term is undefined for some of the imputed values."
            raise ModelError("model.impute", cause, "Make that term a column of the data.", public=cause)
        fit = solve(triangle, design.offered, design.shift)
        check_fit(design, fit, triangle, spec.drops_aliased, spec.key)
        if fit.columns != (columns := columns or fit.columns):
            cause = "Whether a coefficient can be estimated depends on the imputed values."
            raise ModelError("model.impute", cause, "Merge rare levels, or use fewer interactions.", public=cause)
        model, store = Model(design, fit, Covariance.classical(fit), spec.confidence, study.weights), Store()
        rows = replace(known, parts=[*known.parts, *imputed.parts])
        request = Request(model, [errors.collect, collect_press, collect_smearing])
        whole = _in_sequence(replace(study, rows=rows, n=fit.n), errors, store)
        sums, press, smeared = score(whole, [request])[0].sums
        errors.check(sums)
        covariance = covariance_from(whole, model, errors, sums)
        store.close()
        yield _SetFit(replace(model, covariance=covariance), triangle, press, smeared)


def _over_sets(study: Study, spec: Spec, design: Design, without: Sequence[int] = ()) -> _SetFit:
    pooling, squares, omitted, smeared = None, 0.0, 0, 0.0
    for own in _each_set(study, spec, design, without):
        pooling = pooling or RubinSums(own.model.inference, Triangle.empty(design.width + 1))
        pooling.add(own.model.fit, own.model.covariance, own.triangle)
        squares, omitted, smeared = squares + own.press.squares, max(omitted, own.press.omitted), smeared + own.smeared
    assert pooling
    fit, covariance, triangle = pooling.pooled(design.shift)
    m = covariance.imputations
    model = Model(design, fit, covariance, spec.confidence, study.weights, smearing=smeared / m / fit.n or None)
    return _SetFit(model, triangle, Press(squares / m, omitted), smeared / m)


def _pooled(study: Study, spec: Spec, before: Fitted) -> Fitted:
    """The knots and centres stay those of the complete rows, so that both fits' coefficients mean the same."""
    found = _over_sets(study, spec, replace(learn(spec.formula, study), learned=before.model.design.learned))
    return replace(before, model=found.model, triangle=found.triangle, press=found.press, study=study)


def is_imputed(study: Study) -> bool:
    return isinstance(study.rows, Completed)


def pooled_again(study: Study, design: Design, confidence: float, errors: Errors, without: Sequence[int] = ()) -> Model:
    """For a check of the pooled fit: the same draws under other terms or errors, or without some rows."""
    return _over_sets(study, Spec(design.formula, confidence, errors, drops_aliased=True), design, without).model


def _scored(fitted: Fitted, spec: Spec, study: Study) -> Fitted:
    """On the complete rows alone, since an imputed value has seen its row's response."""
    chosen = choose_intervals(fitted.model, study, spec.intervals, spec.along)
    model = replace(fitted.model, intervals=chosen.intervals)
    (reply,) = score(study, [Request(model, [], keeps_train=True, keeps_test=True, cross_fit=chosen.cross_fit)])
    return replace(
        fitted,
        model=model,
        interval_choice=chosen.choice,
        train=reply.train,
        test=reply.test,
        cross_fit=chosen.cross_fit,
    )


def _without_gaps(study: Study, spec: Spec) -> Fitted:
    spec = replace(spec, errors=errors_on(study, spec.errors))
    study = _in_sequence(study, spec.errors, study.rows.store)
    return complete(study, estimate(study, [spec]))[0]


def _shares_draws(formula: Formula, main: Formula, study: Study) -> bool:
    """Draws that suit a model also suit any part of it."""
    nested = formula.response == main.response and set(formula.terms) <= set(main.terms)
    return nested and bool(study.with_gaps(formula.names))


def pooled_fits(
    fits: Mapping[Spec, Fitted], main: Spec, observed: Study, auxiliary: Sequence[str], settings: Impute
) -> dict[Spec, Fitted]:
    """`fits` are to the complete rows. Each model keeps the kind of error that it was given there."""
    formulas = [main.formula, *(spec.formula for spec in fits)]
    imputer = Imputer(counting(observed, formulas), formulas, auxiliary, settings)
    of_main, found = imputer.completed(main), {}
    for key, before in fits.items():
        spec = replace(key, errors=replace(key.errors, kind=before.model.covariance.kind))
        with blaming(spec):
            rows = imputer.rows_of(spec)
            if key is main or (rows is imputer.observed and _shares_draws(spec.formula, main.formula, rows)):
                found[key] = _pooled(of_main, spec, before)
            elif (known := narrowed(rows, spec.names)).n == rows.n:
                found[key] = _without_gaps(known, spec)
            else:
                found[key] = _pooled(imputer.completed(spec), spec, before)
    return found | {main: _scored(found[main], main, fits[main].study)}
