"""How the rows of several models overlap. Two fits that differ by a few rows can be solved for those rows."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.split import Splitter
from regreport.disclosure import FEWEST_ROWS
from regreport.model.study import Study, is_complete

Grouping = Callable[[Batch], Array]


class _Cell(NamedTuple):
    trains: int
    group: int
    models: int
    """A bit for each model that has these rows."""


def _count(
    needs: Sequence[Collection[str]], splitter: Splitter, group_of: Grouping | None, batch: Batch
) -> Counter[_Cell]:
    models = sum(is_complete(batch, names).astype(np.int64) << bit for bit, names in enumerate(needs))
    groups = group_of(batch) + 1 if group_of else 0
    keys, counts = np.unique(2 * ((groups << len(needs)) + models) + splitter.trains(batch), return_counts=True)
    cells = (_Cell(key % 2, *divmod(key // 2, 1 << len(needs))) for key in keys.tolist())
    return Counter(dict(zip(cells, counts.tolist(), strict=True)))


@dataclass(frozen=True)
class SharedRows:
    rows: Counter[_Cell]

    @classmethod
    def of(cls, study: Study, needs: Sequence[Collection[str]], group_of: Grouping | None) -> "SharedRows":
        """`needs` has each model's columns. `group_of` parts the rows into groups whose means are published."""
        if not any(gaps := [study.with_gaps(names) for names in needs]):
            return cls(Counter())
        return cls(study.rows.reduce(partial(_count, gaps, study.splitter, group_of), LIGHT))

    def isolates(self, models: Collection[int], trains: bool = True) -> bool:
        """Whether a few rows, short of all, are told from the rest by which of these models have them."""
        mask, pieces = sum(1 << model for model in models), Counter[tuple[int, int]]()
        for cell, rows in self.rows.items():
            if cell.trains == trains:
                pieces[cell.group, cell.models & mask] += rows
        return any(rows < FEWEST_ROWS for rows in pieces.values())

    def differ_by_few(self, one: int, other: int) -> bool:
        apart = Counter[int]()
        for cell, rows in self.rows.items():
            if cell.trains and (cell.models >> one ^ cell.models >> other) & 1:
                apart[cell.group] += rows
        return any(rows < FEWEST_ROWS for rows in apart.values())
