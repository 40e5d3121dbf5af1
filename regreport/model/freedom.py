"""Degrees of freedom for HC2 errors (Bell and McCaffrey 2002; for joint tests, Tipton and Pustejovsky 2015).

A robust variance that rests on five rows is as uncertain as a variance of five rows, however many others there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.data.rows import Sums

EXACT_ROWS = 2_000
NOTABLE_LEVERAGE = 0.01
_MOST_CELLS = 20_000_000


@dataclass
class Levers(Sums):
    """The rows that decide the degrees of freedom: all of a small table, and otherwise those of notable leverage."""

    basis: list[Array]
    leverage: list[Array]
    other_leverage: float
    other_squares: float
    """The sums of the other rows' leverages, and of their squares."""

    @classmethod
    def of(cls, basis: Array, leverage: Array, free: Array, n: int) -> Self:
        # Leverages sum to p, so fewer than p / notable rows are kept, which bounds the memory of a wide design.
        known, notable = np.isfinite(free), max(NOTABLE_LEVERAGE, basis.shape[1] ** 2 / _MOST_CELLS)
        kept = known if n <= EXACT_ROWS else known & (leverage > notable)
        others = leverage[known & ~kept]
        return cls([basis[kept]], [leverage[kept]], float(others.sum()), other_squares=float(others @ others))


class Freedom:
    def __init__(self, levers: Levers, df: int) -> None:
        self._basis, self._free = np.vstack(levers.basis), 1 - np.concatenate(levers.leverage)
        self._df = df
        # No row's share of a direction exceeds its leverage, so this errs towards too few degrees of freedom.
        self._other_leverage = levers.other_squares / levers.other_leverage if levers.other_leverage else 1 / df

    @cached_property
    def _coupling(self) -> Array | None:
        """The squared entries of I - H. Past a few thousand rows, their row sums stand in on the diagonal."""
        size = len(self._free)
        return (np.eye(size) - self._basis @ self._basis.T) ** 2 if size <= EXACT_ROWS else None

    def _coupled(self, weights: Array) -> Array:
        """For each column w, the sum over pairs of rows of w[i] w[j] (I - H)[i, j]²."""
        mixed = self._free[:, None] * weights if self._coupling is None else self._coupling @ weights
        return np.asarray((weights * mixed).sum(axis=0))

    def of_each(self, directions: Array) -> Array:
        if not len(self._free):
            return np.full(len(directions), float(self._df))
        shares = (self._basis @ (directions / np.linalg.norm(directions, axis=1, keepdims=True)).T) ** 2
        rest = np.maximum(1 - shares.sum(axis=0), 0)
        return np.asarray(
            np.minimum(1 / (self._coupled(shares / self._free[:, None]) + rest * self._other_leverage), self._df)
        )

    def of_all(self, directions: Array) -> float:
        """Of the Wishart distribution whose total variance matches that of the directions' robust covariance."""
        q = len(directions)
        if q == 1 or not len(self._free):
            return float(self.of_each(directions[:1])[0])
        loadings = self._basis @ np.linalg.qr(directions.T)[0]
        rest = max(q - (loadings**2).sum(), 0)
        loadings /= np.sqrt(self._free)[:, None]
        if self._coupling is None:
            variance = self._free @ (loadings**2).sum(axis=1) ** 2
        else:
            variance = (self._coupling * (loadings @ loadings.T) ** 2).sum()
        return float(min(q * (q + 1) / 2 / (variance + rest * self._other_leverage), self._df))
