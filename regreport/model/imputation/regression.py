"""A normal linear regression, with one draw from its posterior (Rubin 1987, p. 167)."""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array

_NEGLIGIBLE = 1e-11


@dataclass(frozen=True)
class Regression:
    """Coefficients have an entry for each column of the matrix, and zeros for those that are not predictors."""

    fitted: Array
    drawn: Array
    sigma: float
    """The drawn standard deviation of the errors."""
    stretch: float
    """Takes the residuals to that standard deviation."""


def draw_regression(products: Array, n: int, predictors: Array, response: int, rng: np.random.Generator) -> Regression:
    """From the cross-products of n rows of standardised columns. The first is the ones, and is not in `predictors`."""
    total = products[0, 0]
    means = products[0] / total
    centred = products - total * np.outer(means, means)
    sizes, axes = np.linalg.eigh(centred[np.ix_(predictors, predictors)])
    varies = sizes > _NEGLIGIBLE * total * len(products)  # collinear and constant columns span nothing
    sizes, axes = sizes[varies], axes[:, varies]
    # With hardly more rows than columns, a prior worth one row keeps the fit from passing through them all.
    precision = sizes + (n < 2 * (len(sizes) + 1))
    along = axes.T @ centred[predictors, response]
    slopes = along / precision
    sse = max(centred[response, response] - slopes @ along, _NEGLIGIBLE * total)
    df = max(n - 1 - (sizes / precision).sum(), 1)
    sigma = float(np.sqrt(sse / rng.chisquare(df)))
    # Noise is drawn by column and then turned, so that the signs which LAPACK gives the axes change nothing.
    noise = axes.T @ rng.standard_normal(len(predictors))
    fitted, drawn = np.zeros((2, len(products)))
    fitted[predictors] = axes @ slopes
    drawn[predictors] = axes @ (slopes + sigma * noise / np.sqrt(precision))
    fitted[0] = means[response] - means @ fitted
    drawn[0] = means[response] - means @ drawn + sigma * rng.standard_normal() / np.sqrt(total)
    return Regression(fitted=fitted, drawn=drawn, sigma=sigma, stretch=sigma / float(np.sqrt(sse / n)))
