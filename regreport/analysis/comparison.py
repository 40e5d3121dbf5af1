"""Other models on the same rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.anova import summarise_fit
from regreport.analysis.estimation import Fitted, Spec
from regreport.analysis.questions import Context, question
from regreport.analysis.sizes import ErrorSums
from regreport.data.rows import Sums
from regreport.disclosure import Public, Screened
from regreport.model.block import Block
from regreport.model.learning import Study
from regreport.model.prediction import Model
from regreport.model.scale import scale_of
from regreport.wording import say


@dataclass(frozen=True)
class Candidate:
    name: Public[str]
    formula: Public[str]
    coefficients: Public[int]
    adj_r_squared: Public[float]
    press: Public[float]
    aic: Public[float]
    bic: Public[float]
    cv_rmse: Public[float]
    test_rmse: Screened[float]
    test_n: Public[int]
    nesting: Public[str]
    """`smaller` or `larger` than the main model, where one holds the other."""
    df: Public[int]
    f: Public[float]
    p_value: Public[float]


@dataclass(frozen=True)
class Comparison:
    original_units: Public[bool]
    """Whether responses differ, so that all but adjusted R² is taken back to the response's own units."""
    models: list[Candidate]


@dataclass
class _OriginalUnits(Sums):
    press: float
    log_jacobian: float


def _collect_original(block: Block) -> _OriginalUnits:
    """NaN where the response's transform cannot be undone."""
    scale = scale_of(block.model.design.formula.response)
    if scale is None:
        return _OriginalUnits(np.nan, np.nan)
    deleted = scale.back(block.observed) - scale.back(block.observed - block.deleted)
    return _OriginalUnits(
        press=np.nansum(block.weight * deleted**2), log_jacobian=scale.log_jacobian(block.observed).sum()
    )


@dataclass(frozen=True)
class _PartialF:
    nesting: str = ""
    df: int = 0
    f: float = np.nan
    p_value: float = np.nan


def _holds(large: Model, small: Model, study: Study) -> bool:
    """Whether every column of the small model is a combination of the large one's."""
    inner, outer = Block(small, study.sample).basis, Block(large, study.sample).basis
    left_over = inner - outer @ np.linalg.lstsq(outer, inner)[0]
    return bool(np.linalg.norm(left_over) < 1e-7 * np.linalg.norm(inner))


def _partial_f(main: Model, other: Model, study: Study) -> _PartialF:
    small, large = sorted((main, other), key=lambda model: len(model.fit.columns))
    df = small.fit.df - large.fit.df
    if not df or main.design.formula.response != other.design.formula.response or not _holds(large, small, study):
        return _PartialF()
    f = max(small.fit.sse - large.fit.sse, 0) / df / (large.fit.variance or np.nan)
    return _PartialF("smaller" if other is small else "larger", df=df, f=f, p_value=fdtrc(df, large.fit.df, f))


def _candidate(name: str, fitted: Fitted, original: _OriginalUnits | None, context: Context) -> Candidate:
    """`original` is given where the models' responses differ."""
    model, summary, folds = fitted.model, summarise_fit(fitted), fitted.cross_validation
    tested = ErrorSums.of_scores(fitted.test, model.scale if original else None).sizes()
    cv_rmse, test_rmse = folds.rmse if folds else np.nan, tested.rmse
    if original and not scale_of(model.design.formula.response):
        cv_rmse = test_rmse = np.nan
    elif original and folds:
        cv_rmse = folds.original_rmse
    jacobian = original.log_jacobian if original else 0
    nested = _partial_f(context.model, model, context.study)
    return Candidate(
        name=name,
        formula=str(model.design.formula),
        coefficients=len(model.fit.columns),
        adj_r_squared=summary.adj_r_squared,
        press=original.press if original else summary.press,
        aic=summary.aic - 2 * jacobian,
        bic=summary.bic - 2 * jacobian,
        cv_rmse=cv_rmse,
        test_rmse=test_rmse,
        test_n=tested.n,
        nesting=nested.nesting,
        df=nested.df,
        f=nested.f,
        p_value=nested.p_value,
    )


def _responses_differ(context: Context) -> bool:
    return any(formula.response != context.usage.formula.response for formula in context.usage.compared.values())


def _specs(context: Context) -> list[Spec]:
    main = context.spec
    return [
        Spec(
            formula,
            main.confidence,
            drops_aliased=main.drops_aliased,
            key=f"compare.{name}",
            collectors=[_collect_original],
        )
        for name, formula in context.usage.compared.items()
    ]


@question(specs=_specs, collect=lambda context: _collect_original if _responses_differ(context) else None)
def comparison(context: Context) -> Comparison | None:
    if not context.usage.compared:
        return None
    differ = _responses_differ(context)
    models = [_candidate(say("main_model"), context.fitted, context.sums(comparison), context)]
    for name, fitted in zip(context.usage.compared, context.fits(comparison), strict=True):
        models.append(_candidate(name, fitted, fitted.sums[0] if differ else None, context))
    return Comparison(original_units=differ, models=models)
