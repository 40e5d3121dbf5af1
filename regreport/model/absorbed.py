"""Factors whose effects are taken out of every column, in place of dummies (Frisch and Waugh 1933; Lovell 1963)."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public, RowLevel


@dataclass(frozen=True, eq=False)
class Levels:
    """Those of one factor that the training rows have."""

    name: Public[str]
    count: Public[int]
    keys: RowLevel[Array]
    weight: RowLevel[Array]
    rows: RowLevel[Array]

    @cached_property
    def column(self) -> str:
        """Where a batch may already hold each row's level. Other rows give other numbers, and so another name."""
        return f"\0{self.name} {hashlib.blake2b(np.ascontiguousarray(self.keys).data, digest_size=8).hexdigest()}"

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.keys)

    def of(self, batch: Batch) -> Array:
        """Each row's level, and -1 for a new one."""
        if self.column in batch.numbers:
            return batch.numbers[self.column]
        keys = batch.keys[self.name]
        found = self._order.take(np.searchsorted(self.keys, keys, sorter=self._order), mode="clip")
        return np.where(self.keys[found] == keys, found, -1)


@dataclass(frozen=True, eq=False)
class Absorbed:
    """A made-up row has no levels, and stands at the average of the effects."""

    factors: list[Levels]
    """The one with most levels comes first."""
    effects: RowLevel[list[Array]]
    """For each factor, by level, its part of each column but the ones. Over the training rows they average zero."""
    basis: RowLevel[list[Array]]
    """The same for an orthonormal basis of what the others add to the first factor. Empty where it is too large."""
    norms: Public[Array]
    """The length of each column about its mean, before anything was taken out."""

    @property
    def df(self) -> int:
        """Beside the intercept. As in fixest, levels that other factors make redundant count too."""
        return sum(factor.count - 1 for factor in self.factors)

    @property
    def has_exact_leverage(self) -> bool:
        return len(self.factors) == 1 or bool(self.basis)

    def applies_to(self, batch: Batch) -> bool:
        return self.factors[0].column in batch.numbers or self.factors[0].name in batch.keys

    def codes(self, batch: Batch) -> list[Array]:
        return [factor.of(batch) for factor in self.factors]

    def take_out(self, matrix: Array, batch: Batch) -> None:
        """A new level gives NaN in the first column."""
        codes = self.codes(batch)
        matrix[:, 1:] -= summed(self.effects, codes)
        for own in codes:
            if len(own) and own.min() < 0:
                matrix[own < 0, 0] = np.nan

    def offset(self, batch: Batch) -> Array:
        """What was taken out of the response."""
        return np.asarray(sum(own[codes, -1] for own, codes in zip(self.effects, self.codes(batch), strict=True)))

    @cached_property
    def _total_weight(self) -> float:
        return float(self.factors[-1].weight.sum(dtype=float))

    def distance(self, batch: Batch) -> Array:
        """What the effects add to the leverage of a row of weight 1.

        Without a basis, each factor takes its share of what the earlier ones leave. That is exact for a balanced panel.
        """
        codes = self.codes(batch)
        distance = 1 / self.factors[0].weight[codes[0]].astype(float) - 1 / self._total_weight
        if self.basis:
            return np.asarray(distance + (summed(self.basis, codes) ** 2).sum(axis=1))
        left = 1 - 1 / self.factors[0].rows[codes[0]]
        for factor, own in zip(self.factors[1:], codes[1:], strict=True):
            distance += left / factor.weight[own]
            left *= 1 - 1 / factor.rows[own]
        return np.asarray(distance)


def summed(tables: list[Array], codes: list[Array]) -> Array:
    """For each row, the sum over factors of its level's row of the table."""
    total = tables[0].take(codes[0], axis=0, mode="clip").astype(float, copy=False)
    for table, own in zip(tables[1:], codes[1:], strict=True):
        total += table.take(own, axis=0, mode="clip")
    return total
