"""What a saved fit says of its terms: their training means, and each one's part of a row's fitted value."""

from dataclasses import replace

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.model.design import Design
from regreport.model.fit import Fit
from regreport.model.triangle import upper_of


def root_of(fit: Fit) -> Array:
    """R, with R'R = X'WX, and zeros for the columns that the fit leaves out."""
    root = np.zeros(fit.inverse.T.shape)
    root[:, fit.columns] = np.linalg.inv(fit.inverse[fit.columns])
    return root


def inverse_for(fit: Fit, columns: list[int]) -> Array:
    """Takes these columns alone to an orthonormal basis."""
    return np.asarray(np.linalg.inv(upper_of(root_of(fit)[:, columns])[: len(columns)]))


def column_means(fit: Fit) -> Array:
    """Of the shifted columns, weighted as the fit is. Without an intercept nothing is centred, as in R."""
    if 0 not in fit.columns:
        return np.zeros(len(fit.slopes))
    root = root_of(fit)
    products = root[:, 0] @ root
    return np.asarray(products / products[0])


def contributions(design: Design, fit: Fit, means: Array, batch: Batch) -> tuple[float, dict[str, Array]]:
    """A base, and by term what adds up with it to the fitted value: R's `predict(type = "terms")`."""
    centred = replace(design, absorbed=None).matrix(batch, response=False)[:, :-1] - means
    parts = {span.name: centred[:, span.columns] @ fit.slopes[span.columns] for span in design.spans}
    if absorbed := design.absorbed:
        for factor, table, codes in zip(absorbed.factors, absorbed.effects, absorbed.codes(batch), strict=True):
            own = table[codes]
            parts[factor.name] = parts.get(factor.name, 0) + own[:, -1] - own[:, :-1] @ fit.slopes[1:]
    return float(means @ fit.slopes) + (design.shift[-1] if design.shift else 0.0), parts
