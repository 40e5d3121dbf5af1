"""Measures of fit that rank models. They mean nothing across different rows, so all are taken on the shared ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.anova import summarise_fit
from regreport.analysis.estimation import Fitted, Spec, complete, estimate
from regreport.analysis.sizes import ErrorSums
from regreport.data.rows import Sums
from regreport.disclosure import Public, Screened
from regreport.model.block import Block
from regreport.model.prediction import Model
from regreport.model.scale import scale_of
from regreport.model.study import Study


@dataclass(frozen=True, kw_only=True)
class Measures:
    adj_r_squared: Public[float] = np.nan
    press: Public[float] = np.nan
    aic: Public[float] = np.nan
    bic: Public[float] = np.nan
    cv_rmse: Public[float] = np.nan
    test_rmse: Screened[float] = np.nan
    test_n: Public[int] = 0
    nesting: Public[str] = ""
    """`smaller` or `larger` than the main model, where one holds the other."""
    df: Public[int] = 0
    f: Public[float] = np.nan
    p_value: Public[float] = np.nan


@dataclass
class OriginalUnits(Sums):
    press: float
    log_jacobian: float


def collect_original(block: Block) -> OriginalUnits:
    """NaN where the response's transform cannot be undone."""
    scale = scale_of(block.model.design.formula.response)
    if scale is None:
        return OriginalUnits(np.nan, np.nan)
    deleted = scale.back(block.observed) - scale.back(block.observed - block.deleted)
    return OriginalUnits(
        press=np.nansum(block.weight * deleted**2), log_jacobian=scale.log_jacobian(block.observed).sum()
    )


@dataclass(frozen=True)
class PartialF:
    nesting: str = ""
    df: int = 0
    f: float = np.nan
    p_value: float = np.nan


def _holds(large: Model, small: Model, study: Study) -> bool:
    """Whether every column of the small model is a combination of the large one's."""
    inner, outer = Block(small, study.sample).basis, Block(large, study.sample).basis
    left_over = inner - outer @ np.linalg.lstsq(outer, inner)[0]
    return bool(np.linalg.norm(left_over) < 1e-7 * np.linalg.norm(inner))


def _is_nested(small: Model, large: Model, study: Study) -> bool:
    """The levels of several factors may be redundant, and then the degrees of freedom of their test are not known."""
    inner, outer = small.design.formula, large.design.formula
    if set(inner.absorb) == set(outer.absorb):
        return _holds(large, small, study)
    return not inner.absorb and len(outer.absorb) == 1 and set(inner.terms) <= set(outer.terms)


def _partial_f(main: Model, other: Model, study: Study) -> PartialF:
    small, large = sorted((main, other), key=lambda model: model.fit.rank)
    df = small.fit.df - large.fit.df
    if not df or main.design.formula.response != other.design.formula.response or not _is_nested(small, large, study):
        return PartialF()
    f = max(small.fit.sse - large.fit.sse, 0) / df / (large.fit.variance or np.nan)
    return PartialF("smaller" if other is small else "larger", df=df, f=f, p_value=fdtrc(df, large.fit.df, f))


@dataclass(frozen=True)
class Entrant:
    """A model as it was fitted to its own rows."""

    spec: Spec
    fitted: Fitted
    original: OriginalUnits | None


def _refitted(entrants: Sequence[Entrant], shared: Study) -> list[Entrant]:
    """Fewer rows may leave a column aliased, which is no fault of the model's."""
    specs = [
        Spec(own.fitted.model.design.formula, own.spec.confidence, drops_aliased=True, collectors=[collect_original])
        for own in entrants
    ]
    estimates = estimate(shared, specs)
    for place, own in enumerate(entrants):
        if own.spec.selection:  # the terms stay as they were chosen, but each fold must choose its own
            (searched,) = estimate(shared, [replace(own.spec, drops_aliased=True)])
            estimates[place] = replace(estimates[place], folds=searched.folds)
    refits = zip(specs, complete(shared, estimates), strict=True)
    return [Entrant(spec, fitted, fitted.sums[0]) for spec, fitted in refits]


def _on_shared_rows(entrants: Sequence[Entrant], shared: Study) -> list[Entrant]:
    def has_more(own: Entrant) -> bool:
        return (own.fitted.study.n, own.fitted.study.n_test) != (shared.n, shared.n_test)

    wider = list(filter(has_more, entrants))
    refits = iter(_refitted(wider, shared) if wider else ())
    return [next(refits) if has_more(own) else own for own in entrants]


def _measures(fitted: Fitted, original: OriginalUnits | None, main: Model) -> Measures:
    model, summary, folds = fitted.model, summarise_fit(fitted), fitted.cross_validation
    tested = ErrorSums.of_scores(fitted.test, model.scale if original else None).sizes()
    cv_rmse, test_rmse = folds.rmse if folds else np.nan, tested.rmse
    if original and not scale_of(model.design.formula.response):
        cv_rmse = test_rmse = np.nan
    elif original and folds:
        cv_rmse = folds.original_rmse
    jacobian = original.log_jacobian if original else 0
    return Measures(
        adj_r_squared=summary.adj_r_squared,
        press=original.press if original else summary.press,
        aic=summary.aic - 2 * jacobian,
        bic=summary.bic - 2 * jacobian,
        cv_rmse=cv_rmse,
        test_rmse=test_rmse,
        test_n=tested.n,
        **vars(_partial_f(main, model, fitted.study)),
    )


def measure(entrants: Sequence[Entrant], shared: Study, original_units: bool) -> list[Measures]:
    """The main model comes first. Each that has more than the `shared` rows is fitted again, to those alone."""
    entrants = _on_shared_rows(entrants, shared)
    main = entrants[0].fitted.model
    return [_measures(own.fitted, own.original if original_units else None, main) for own in entrants]
