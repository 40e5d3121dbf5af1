"""A column as the imputer sees it. A gap is always filled from a donor: a row in which the column was observed."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regreport.config.formula import Formula
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.columns import Column
from regreport.data.screening import is_missing
from regreport.functions.table import shaped


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    gaps: Array
    observed: Array
    score: Array
    """For each observed row, its level's number, or its value on the scale on which it is predicted."""
    levels: int
    """0 for a measurement."""

    @property
    def width(self) -> int:
        return self.levels - 1 if self.levels else 1

    def columns(self, donors: Array) -> Array:
        """What stands for these rows' values in a regression, a row for each column."""
        score = self.score[donors]
        return 1.0 * (np.arange(1, self.levels)[:, None] == score) if self.levels else score[None]

    @cached_property
    def distinct(self) -> Array:
        """A donor of each level or value, in ascending order."""
        return np.asarray(self.observed[np.unique(self.score[self.observed], return_index=True)[1]])

    @cached_property
    def _midpoints(self) -> Array:
        values = self.score[self.distinct]
        return np.asarray((values[1:] + values[:-1]) / 2)

    def nearest(self, scores: Array) -> Array:
        """The donors whose values are closest to these."""
        return np.asarray(self.distinct[np.searchsorted(self._midpoints, scores)])


def read_variable(column: Column, rows: Batch, formula: Formula) -> Variable:
    name, missing = column.name, is_missing(rows, column.name)
    uses = [node for factor in formula.factors for node in factor.walk() if node.names == (name,)]
    if column.categorical or name not in rows.numbers or any(node.op == "C" for node in uses):
        factor = rows.factors[name]
        levels = sorted(factor.counts())
        score, count = factor.recode(levels), len(levels)
    else:
        score, count = rows.numbers[name], 0
        values = np.unique(score[~missing])
        is_bare = any(factor.op == "name" and factor.value == name for factor in formula.factors)
        if len(values) <= 2:
            score, count = np.searchsorted(values, score), len(values)
        elif values[0] > 0 and not is_bare and any(node.op in shaped("log") for node in uses):
            score = np.log(score)
    return Variable(name, gaps=np.flatnonzero(missing), observed=np.flatnonzero(~missing), score=score, levels=count)


def only(rows: Batch, names: Collection[str]) -> Batch:
    return Batch(
        rows.row,
        numbers={name: own for name, own in rows.numbers.items() if name in names},
        factors={name: own for name, own in rows.factors.items() if name in names},
    )


def filled(rows: Batch, name: str, gaps: Array | slice, source: Batch, donors: Array) -> Batch:
    """With the donors' values in the gaps: as numbers and as levels, where the column is held as both."""
    numbers, factors = dict(rows.numbers), dict(rows.factors)
    if name in numbers:
        numbers[name] = numbers[name].copy()
        numbers[name][gaps] = source.numbers[name][donors]
    if name in factors:
        factors[name] = Factor(factors[name].codes.copy(), factors[name].levels)
        factors[name].codes[gaps] = source.factors[name].codes[donors]
    return replace(rows, numbers=numbers, factors=factors)
