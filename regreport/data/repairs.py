"""Gaps filled and rare levels pooled, as the training rows decided, replayed on any batch.

A repaired batch keeps each column as it was read, so that `missing(x)` still sees a gap and so that another
model's repairs can take the place of these.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.rows import Part, Rows
from regreport.disclosure import Public, RowLevel

T = TypeVar("T")
_AS_READ = "\0as read "


@dataclass(frozen=True)
class Fill:
    rule: Public[str]
    """`median`, `mode` or `value`."""
    number: Public[float | None] = None
    level: Public[str | None] = None
    """A column that is read both as numbers and as levels has both."""


@dataclass(frozen=True)
class Pooling:
    kept: Public[tuple[str, ...]]
    into: Public[str]
    """What every other level becomes: a level of its own, or else the commonest of those kept."""
    rare: RowLevel[tuple[str, ...]] = ()
    """The training rows' other levels."""

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.kept, self.into)))

    def of(self, factor: Factor) -> Factor:
        levels = self.levels
        codes = factor.recode(levels)
        return Factor(np.where((codes < 0) & (factor.codes >= 0), levels.index(self.into), codes), levels)


@dataclass(frozen=True)
class Repairs:
    fills: Public[dict[str, Fill]] = field(default_factory=dict)
    poolings: Public[dict[str, Pooling]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.fills or self.poolings)

    @property
    def constant(self) -> tuple[str, ...]:
        """The factors that pooling leaves with one level."""
        return tuple(name for name, pooling in self.poolings.items() if len(pooling.levels) == 1)

    def only(self, names: Collection[str]) -> "Repairs":
        return Repairs(
            fills={name: own for name, own in self.fills.items() if name in names},
            poolings={name: own for name, own in self.poolings.items() if name in names},
        )

    def after(self, later: "Repairs") -> "Repairs":
        """For an earlier model on a later run's rows, which may have gaps that only that run fills."""
        return replace(self, fills=later.fills | self.fills)

    def apply(self, batch: Batch) -> Batch:
        """In place of any repairs that the batch already has. Gaps are filled first, so a fill may be pooled."""
        batch = as_read(batch)
        numbers, factors = {}, {}
        for name, fill in self.fills.items():
            if fill.number is not None and name in batch.numbers:
                numbers[name] = np.where(np.isnan(batch.numbers[name]), fill.number, batch.numbers[name])
            if fill.level is not None and name in batch.factors:
                factors[name] = _filled(batch.factors[name], fill.level)
        for name, pooling in self.poolings.items():
            if name in batch.factors:
                factors[name] = pooling.of(factors.get(name, batch.factors[name]))
        return replace(batch, numbers=_beside(batch.numbers, numbers), factors=_beside(batch.factors, factors))

    def over(self, rows: Rows) -> Rows:
        return replace(rows, parts=[partial(_repaired, self, part) for part in rows.parts]) if self else rows

    def filled(self, batch: Batch) -> dict[str, Array]:
        """By column, the rows that take its fill."""
        read = as_read(batch)
        return {
            name: read.factors[name].codes < 0 if name in read.factors else np.isnan(read.numbers[name])
            for name in self.fills
        }

    def unseen(self, batch: Batch) -> dict[str, Array]:
        """By column, the rows whose level is not known to be a training row's."""
        read = as_read(batch).factors
        return {
            name: (read[name].recode((*pooling.kept, *pooling.rare)) < 0) & (read[name].codes >= 0)
            for name, pooling in self.poolings.items()
        }


def as_read(batch: Batch) -> Batch:
    return replace(batch, numbers=_restored(batch.numbers), factors=_restored(batch.factors))


def _repaired(repairs: Repairs, part: Part) -> Iterator[Batch]:
    return map(repairs.apply, part())


def _restored(columns: Mapping[str, T]) -> dict[str, T]:
    return {name: columns.get(_AS_READ + name, own) for name, own in columns.items() if not name.startswith(_AS_READ)}


def _beside(read: dict[str, T], repaired: dict[str, T]) -> dict[str, T]:
    return read | repaired | {_AS_READ + name: read[name] for name in repaired}


def _filled(factor: Factor, level: str) -> Factor:
    levels = tuple(dict.fromkeys((*factor.levels, level)))
    return Factor(np.where(factor.codes < 0, np.int32(levels.index(level)), factor.codes), levels)
