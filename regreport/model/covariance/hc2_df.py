"""Degrees of freedom for HC2 errors (Bell and McCaffrey 2002; for joint tests, Tipton and Pustejovsky 2015).

A robust variance that rests on five rows is as uncertain as a variance of five rows, however many others there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.model.absorbed import summed
from regreport.model.block import Block

EXACT_ROWS = 2_000
NOTABLE_LEVERAGE = 0.01
_MOST_CELLS = 20_000_000


@dataclass
class Levers(Sums):
    """The rows that decide the degrees of freedom: all of a small table, and otherwise those of notable leverage."""

    basis: list[Array]
    leverage: list[Array]
    effects: list[Array]
    """Where effects are absorbed: the first factor's level, the row's root share of it, and the others' basis."""
    other_leverage: float
    other_squares: float
    """The sums of the other rows' leverages, and of their squares. Absorbed effects only inflate the squares."""

    @classmethod
    def of(cls, block: Block) -> Self:
        basis, absorbed = block.basis, block.model.design.absorbed
        leverage = np.einsum("ij,ij->i", basis, basis) if absorbed else block.leverage
        # These leverages sum to p, so fewer than p / notable rows are kept, which bounds the memory of a wide design.
        known, notable = np.isfinite(block.free), max(NOTABLE_LEVERAGE, basis.shape[1] ** 2 / _MOST_CELLS)
        kept = known if block.model.fit.n <= EXACT_ROWS else known & (leverage > notable)
        others, effects = leverage[known & ~kept], []
        squares = others @ others
        if absorbed:
            squares = others @ (others / block.free[known & ~kept])
            codes, root = [own[kept] for own in absorbed.codes(block.batch)], block.root_weight[kept]
            further = [summed(absorbed.basis, codes) * root[:, None]] if absorbed.basis else []
            effects = [np.column_stack([codes[0], root / np.sqrt(absorbed.factors[0].weight[codes[0]]), *further])]
        return cls(
            basis=[basis[kept]],
            leverage=[block.leverage[kept]],
            effects=effects,
            other_leverage=float(others.sum()),
            other_squares=float(squares),
        )


class RowFreedom:
    def __init__(self, levers: Levers, df: int) -> None:
        self._basis, self._free = np.vstack(levers.basis), 1 - np.concatenate(levers.leverage)
        self._df, self._effects = df, levers.effects
        # No row's share of a direction exceeds its leverage, so this errs towards too few degrees of freedom.
        self._other_leverage = levers.other_squares / levers.other_leverage if levers.other_leverage else 1 / df

    @cached_property
    def _coupling(self) -> Array | None:
        """The squared entries of I - H. Past a few thousand rows, their row sums stand in on the diagonal."""
        if len(self._free) > EXACT_ROWS:
            return None
        hat = self._basis @ self._basis.T
        if self._effects:
            effects, constant = np.vstack(self._effects), self._basis[:, 0]
            level, share, others = effects[:, 0], effects[:, 1], effects[:, 2:]
            hat += np.equal.outer(level, level) * np.outer(share, share) + others @ others.T
            hat -= np.outer(constant, constant)
        np.fill_diagonal(hat, self._free)
        return np.asarray(hat**2)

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
        loadings = self._basis @ directions.T
        rest = max(q - (loadings**2).sum(), 0)
        loadings /= np.sqrt(self._free)[:, None]
        if self._coupling is None:
            variance = self._free @ (loadings**2).sum(axis=1) ** 2
        else:
            variance = (self._coupling * (loadings @ loadings.T) ** 2).sum()
        return float(min(q * (q + 1) / 2 / (variance + rest * self._other_leverage), self._df))
