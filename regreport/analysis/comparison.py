"""Other models on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.anova import collect_press, summarise_fit
from regreport.analysis.estimation import Estimate, estimate
from regreport.analysis.scoring import Block, score
from regreport.analysis.validation import errors_of
from regreport.config.formula import Formula
from regreport.data.arrow import Array
from regreport.disclosure import Public, Screened
from regreport.model.learning import Study
from regreport.model.prediction import Model
from regreport.model.scale import scale_of

MAIN = "This report's model"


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


def _collect_original(block: Block) -> Array:
    """PRESS in original units, and the log of the transform's Jacobian."""
    scale = scale_of(block.model.design.formula.response)
    if scale is None:
        return np.full(2, np.nan)
    observed = block.fitted + block.residual
    deleted = scale.back(observed) - scale.back(observed - block.residual / block.free)
    return np.array([np.nansum(block.weight * deleted**2), scale.log_jacobian(observed).sum()])


def _partial_f(main: Model, other: Model, study: Study) -> tuple[str, int, float, float]:
    small, large = sorted((main, other), key=lambda model: len(model.fit.columns))
    df = small.fit.df - large.fit.df
    if df and main.design.formula.response == other.design.formula.response:
        inner, outer = (Block(model, study.sample).basis for model in (small, large))
        mapping = np.linalg.lstsq(outer, inner)[0]
        if np.linalg.norm(inner - outer @ mapping) < 1e-7 * np.linalg.norm(inner):
            f = max(small.fit.sse - large.fit.sse, 0) / df / (large.fit.variance or np.nan)
            return "smaller" if other is small else "larger", df, f, fdtrc(df, large.fit.df, f)
    return "", 0, np.nan, np.nan


def compare(main: Estimate, formulas: Mapping[str, Formula], study: Study, drop: bool) -> Comparison:
    response = main.model.design.formula.response
    original = any(formula.response != response for formula in formulas.values())

    def candidate(name: str, found: Estimate) -> Candidate:
        model = found.model
        collectors = {"press": collect_press, "folds": found.folds.collect, "original": _collect_original}
        sums, _, test = score(study, model, collectors)
        fit, folds = summarise_fit(model, found.triangle, sums["press"]), found.folds.summarise(sums["folds"])
        press, jacobian = sums["original"] if original else (fit.press, 0)
        tested, known = (
            errors_of(test, model.scale if original else None),
            np.nan if original and not scale_of(model.design.formula.response) else 1,
        )
        cv_rmse = (folds.original_rmse if original else folds.rmse) if folds else np.nan
        return Candidate(
            *(name, str(model.design.formula), len(model.fit.columns), fit.adj_r_squared, press),
            *(fit.aic - 2 * jacobian, fit.bic - 2 * jacobian, cv_rmse * known, tested.rmse * known, tested.n),
            *_partial_f(main.model, model, study),
        )

    others = [
        candidate(name, estimate(formula, study, main.model.confidence, drop, key=f"compare.{name}"))
        for name, formula in formulas.items()
    ]
    return Comparison(original, [candidate(MAIN, main), *others])
