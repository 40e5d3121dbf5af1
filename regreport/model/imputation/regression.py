"""A normal linear regression, with one draw from its posterior (Rubin 1987, p. 167)."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri

from regreport.data.arrow import Array

_NEGLIGIBLE = 1e-11
_WIDE = 24  # predictors, past which the eigenvectors would take most of a sweep


@dataclass(frozen=True)
class Regression:
    """Coefficients have an entry for each column of the matrix, and zeros for those that are not predictors."""

    fitted: Array
    drawn: Array
    sigma: float
    """The drawn standard deviation of the errors."""
    stretch: float
    """Takes the residuals to that standard deviation."""


def _inverse_root(square: Array, n: int, negligible: float) -> tuple[Array, float]:
    """A matrix whose product with its transpose inverts `square`, and the df that the fit spends."""
    if len(square) > _WIDE and n >= 2 * (len(square) + 1):
        with suppress(np.linalg.LinAlgError):
            root = dtrtri(np.linalg.cholesky(square).T)[0]
            if negligible * np.einsum("ij,ij", root, root) < 1:  # so no eigenvalue is negligible
                return root, len(square)
    sizes, axes = np.linalg.eigh(square)
    varies = sizes > negligible  # collinear and constant columns span nothing
    sizes, axes = sizes[varies], axes[:, varies]
    # With hardly more rows than columns, a prior worth one row keeps the fit from passing through them all.
    precision = sizes + (n < 2 * (len(sizes) + 1))
    # The root is symmetric, so that the signs which LAPACK gives the axes change no draw.
    return (axes / np.sqrt(precision)) @ axes.T, float((sizes / precision).sum())


def draw_regression(products: Array, n: int, predictors: Array, response: int, rng: np.random.Generator) -> Regression:
    """From the cross-products of n rows of standardised columns. The first is the ones, and is not in `predictors`."""
    total = products[0, 0]
    means = products[0] / total
    centred = products - total * np.outer(means, means)
    root, spent = _inverse_root(centred[predictors][:, predictors], n, _NEGLIGIBLE * total * len(products))
    along = root.T @ centred[predictors, response]
    sse = max(centred[response, response] - along @ along, _NEGLIGIBLE * total)
    sigma = float(np.sqrt(sse / rng.chisquare(max(n - 1 - spent, 1))))
    fitted, drawn = np.zeros((2, len(products)))
    fitted[predictors] = root @ along
    drawn[predictors] = root @ (along + sigma * rng.standard_normal(len(predictors)))
    fitted[0] = means[response] - means @ fitted
    drawn[0] = means[response] - means @ drawn + sigma * rng.standard_normal() / np.sqrt(total)
    return Regression(fitted=fitted, drawn=drawn, sigma=sigma, stretch=sigma / float(np.sqrt(sse / n)))
