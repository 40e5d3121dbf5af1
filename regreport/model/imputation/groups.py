"""Clusters and absorbed levels: what the other rows of its group say about a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.model.imputation.variables import Variable

_TURNS = 4
_REPEATS = 10  # so many agreeing rows show that a column describes the group, and not the row


@dataclass(frozen=True, eq=False)
class Groups:
    name: str
    codes: Array
    sizes: Array

    @classmethod
    def of(cls, name: str, keys: Array) -> Self:
        _, codes, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return cls(name, codes=codes, sizes=sizes)

    def are_few(self, columns: int) -> bool:
        """Whether they get dummies. Among few groups, the means of many columns would give a row's own value away."""
        return len(self.sizes) <= max(3 * columns, min(50, len(self.codes) // 10))

    def dummies(self) -> Array:
        return np.asarray(np.arange(1, len(self.sizes))[:, None] == self.codes)

    def means_of_others(self, columns: Array) -> Array:
        """A row that is alone gets zeros, which is the mean of all rows."""
        totals = np.array([np.bincount(self.codes, column) for column in columns])
        return np.asarray((totals[:, self.codes] - columns) / np.maximum(self.sizes - 1, 1)[self.codes])

    def turns(self, gaps: Array) -> list[Array]:
        """Positions in `gaps`. Those of one group are drawn in turn, so that each draw sees the ones before."""
        order = np.argsort(self.codes[gaps], kind="stable")
        codes = self.codes[gaps][order]
        turn = (np.arange(len(codes)) - np.searchsorted(codes, codes)) % _TURNS
        return [order[turn == index] for index in range(turn.max() + 1)]

    def mates(self, variable: Variable) -> Array | None:
        """Where the variable is constant within groups, a donor from each gap's group, or -1 if it has none."""
        observed, donor = variable.observed, np.full(len(self.sizes), -1)
        donor[self.codes[observed]] = observed
        if (variable.score[donor[self.codes[observed]]] != variable.score[observed]).any():
            return None
        # Rows that have the commonest value agree by chance.
        repeated = variable.score[observed[donor[self.codes[observed]] != observed]]
        telling = len(repeated) - np.unique(repeated, return_counts=True)[1].max(initial=0)
        return donor[self.codes[variable.gaps]] if telling >= _REPEATS else None
