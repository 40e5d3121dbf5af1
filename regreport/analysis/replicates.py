"""How much of their error the replicates of a standard share, as they do a slip in its dilution."""

import numpy as np
from scipy.special import fdtrc

from regreport.model.block import Block
from regreport.model.prediction import Model
from regreport.model.study import Study

_EVIDENT = 0.05


def shared_error(model: Model, study: Study) -> float:
    """The share of the error variance that averaging does not reduce. 0 unless a lone predictor shows lack of fit."""
    formula, fit, rows = model.design.formula, model.fit, study.sample
    if len(formula.predictors) != 1 or formula.absorb or model.design.levels or len(rows) != fit.n:
        return 0.0
    values, which = np.unique(rows.numbers.get(formula.predictors[0], []), return_inverse=True)
    df, pure_df = len(values) - len(fit.columns), fit.n - len(values)
    if df < 1 or pure_df < 1 or not fit.sse:
        return 0.0
    block = Block(model, rows)
    lack = (np.bincount(which, block.weight * block.residual) ** 2 / np.bincount(which, block.weight)).sum()
    pure = max(fit.sse - lack, 1e-15 * fit.sse) / pure_df
    return float(1 - pure / fit.variance) if fdtrc(df, pure_df, lack / df / pure) < _EVIDENT else 0.0
