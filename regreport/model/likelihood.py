"""The normal likelihood of a fit, and the information criteria that follow from it, as R gives them."""

import numpy as np

from regreport.model.triangle import Triangle


def log_likelihood(sse: float, triangle: Triangle) -> float:
    n = triangle.n
    return float(triangle.log_weights - n * (np.log(2 * np.pi * sse / n) + 1)) / 2 if sse else np.nan


def aic(sse: float, rank: int, triangle: Triangle) -> float:
    """Akaike 1974. The error variance counts as a parameter too."""
    return 2 * (rank + 1) - 2 * log_likelihood(sse, triangle)


def bic(sse: float, rank: int, triangle: Triangle) -> float:
    """Schwarz 1978."""
    return float(np.log(triangle.n)) * (rank + 1) - 2 * log_likelihood(sse, triangle)
