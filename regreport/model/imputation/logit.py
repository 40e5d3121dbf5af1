"""A multinomial logistic regression, drawn by the weighted likelihood bootstrap (Newton and Raftery 1994).

Normal draws around the estimate would make a rare or perfectly predicted level far too likely.
"""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array

_PRIOR = 1 / 5**2  # the precision of each coefficient of a standardised column, which keeps it finite
_STEPS = 60
_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class Logit:
    coefficients: Array
    """A row for each level but the first."""
    covariance: Array | None = None
    """The inverse of a recent Hessian. It is the costly part, so it serves for as long as its steps work well."""

    def log_odds(self, columns: Array) -> Array:
        return np.vstack([np.zeros(columns.shape[1]), self.coefficients @ columns])


@dataclass(frozen=True)
class _Point:
    coefficients: Array
    chances: Array
    loss: float


def draw_logit(last: Logit, columns: Array, levels: Array, weight: Array) -> Logit:
    """Newton's method from the last draw, under these random weights. `columns` has a row for each predictor."""
    totals = (weight * (np.arange(1, len(last.coefficients) + 1)[:, None] == levels)) @ columns.T

    def at(coefficients: Array) -> _Point:
        odds = coefficients @ columns
        top = odds.max(axis=0, initial=0)
        odds -= top
        np.exp(odds, out=odds)
        whole = odds.sum(axis=0) + np.exp(-top)
        odds /= whole
        loss = weight @ (np.log(whole) + top) - np.vdot(totals - _PRIOR / 2 * coefficients, coefficients)
        return _Point(coefficients, chances=odds, loss=float(loss))

    point, covariance, before = at(last.coefficients), last.covariance, np.inf
    for _ in range(_STEPS):
        slope = (totals - (point.chances * weight) @ columns.T - _PRIOR * point.coefficients).ravel()
        if covariance is None or slope @ covariance @ slope > before / 3:
            covariance = np.linalg.inv(_hessian(columns, point.chances, weight))
        step = (covariance @ slope).reshape(totals.shape)
        # The squared distance left, in standard errors. A draw lies about one from the estimate for each coefficient.
        if (before := float(slope @ step.ravel())) < 0.005 * len(slope):
            break
        while (trial := at(point.coefficients + step)).loss > point.loss and np.abs(step).max() > 1e-9:
            step /= 2
        point = trial
    return Logit(point.coefficients, covariance)


def _hessian(columns: Array, chances: Array, weight: Array) -> Array:
    width, size = len(columns), len(columns) * len(chances)
    hessian, step = _PRIOR * np.eye(size), max(_BLOCK_CELLS // size, 256)
    for start in range(0, len(weight), step):
        block = slice(start, start + step)
        rooted = columns[:, block] * np.sqrt(weight[block])
        spread = (chances[:, None, block] * rooted).reshape(size, -1)
        hessian -= spread @ spread.T
        for first in range(0, size, width):
            own = slice(first, first + width)
            hessian[own, own] += spread[own] @ rooted.T
    return hessian
