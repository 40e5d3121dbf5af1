"""Equal-weighted cosine errors for rows in sequence (Lazarus, Lewis, Stock and Watson 2018)."""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.model.sums import Lagged, Ties

_MOST_STRETCHES, _FEWEST_WAVES = 2048, 4


def stretches(places: Array) -> Array:
    """Where each stretch of the sequence ends, from a sample of it. In a short one, each place is a stretch."""
    distinct = np.unique(places)
    if len(distinct) <= _MOST_STRETCHES:
        return distinct
    return np.unique(np.quantile(places, np.arange(1, _MOST_STRETCHES + 1) / _MOST_STRETCHES, method="nearest"))


@dataclass
class Stretches(Sums):
    rows: Array
    totals: Array
    """Of the given columns, over each stretch."""
    residuals: Array
    """Two columns: each stretch's sum of residuals, and of their squares."""
    lagged: Lagged
    ties: Ties

    @classmethod
    def of(cls, ends: Array, places: Array, columns: Array, residual: Array) -> "Stretches":
        """The rows are in sequence."""
        index = np.minimum(np.searchsorted(ends, places), len(ends) - 1)
        starts = np.flatnonzero(np.diff(index, prepend=-1))
        totals = np.zeros((len(ends), columns.shape[1]))
        totals[index[starts]] = np.add.reduceat(columns, starts)
        return cls(
            rows=np.bincount(index, minlength=len(ends)),
            totals=totals,
            residuals=np.column_stack([np.bincount(index, own, len(ends)) for own in (residual, residual**2)]),
            lagged=Lagged.of(residual[:, None], residual[:, None], 1),
            ties=Ties.of(places),
        )

    @property
    def _places(self) -> int:
        return int(self.rows.sum()) - self.ties.count

    def correlation(self, sse: float) -> float:
        """Of each residual with the one before. Where stretches are places, its mean over the orders of tied rows."""
        used = self.rows > 0
        if used.sum() < self._places:
            return self.lagged.correlation(sse)
        rows, (sums, squares) = self.rows[used], self.residuals[used].T
        means = sums / rows
        return float((((sums**2 - squares) / rows).sum() + means[1:] @ means[:-1]) / sse)

    @property
    def waves(self) -> int:
        """0.4 T^(2/3) for T places, as far as the stretches can carry that many. These are the degrees of freedom."""
        places, used = self._places, int(np.count_nonzero(self.rows))
        most = used - 1 if used == places else max(used // 4, min(used - 1, _FEWEST_WAVES))
        return min(max(int(0.4 * places ** (2 / 3)), _FEWEST_WAVES), most)

    def meat(self, scores: Array) -> Array:
        """`scores` has a row for each stretch."""
        middles = (np.cumsum(self.rows) - self.rows / 2) / self.rows.sum()
        loadings = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(1, self.waves + 1), middles)) @ scores
        return np.asarray(loadings.T @ loadings / self.waves)
