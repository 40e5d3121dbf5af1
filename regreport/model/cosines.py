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
    scores: Array
    """Summed over each stretch."""
    lagged: Lagged
    ties: Ties

    @classmethod
    def of(cls, ends: Array, places: Array, basis: Array, residual: Array) -> "Stretches":
        """The rows are in sequence."""
        index = np.minimum(np.searchsorted(ends, places), len(ends) - 1)
        starts = np.flatnonzero(np.diff(index, prepend=-1))
        scores = np.zeros((len(ends), basis.shape[1]))
        scores[index[starts]] = np.add.reduceat(basis * residual[:, None], starts)
        lagged = Lagged.of(residual[:, None], residual[:, None], 1)
        return cls(np.bincount(index, minlength=len(ends)), scores, lagged, Ties.of(places))

    def correlation(self, sse: float) -> float:
        """Of each residual with the one before. Bartlett's weight at lag 1 of 1 is a half."""
        return float(2 * self.lagged.total[0, 0] / sse)

    @property
    def waves(self) -> int:
        """0.4 T^(2/3) for T places, as far as the stretches can carry that many. These are the degrees of freedom."""
        places, used = int(self.rows.sum()) - self.ties.count, int(np.count_nonzero(self.rows))
        most = used - 1 if used == places else max(used // 4, min(used - 1, _FEWEST_WAVES))
        return min(max(int(0.4 * places ** (2 / 3)), _FEWEST_WAVES), most)

    def meat(self) -> Array:
        middles = (np.cumsum(self.rows) - self.rows / 2) / self.rows.sum()
        loadings = np.sqrt(2) * np.cos(np.pi * np.outer(np.arange(1, self.waves + 1), middles)) @ self.scores
        return np.asarray(loadings.T @ loadings / self.waves)
