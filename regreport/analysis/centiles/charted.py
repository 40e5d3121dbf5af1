"""The rows that a centile chart is drawn for: real combinations of categories, with typical values of the rest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from regreport.analysis.effects import Value
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.model.design import Design
from regreport.model.smoothing import typical

MOST_CHARTS = 8
ROWS_FOR_CHART = 10
_NEIGHBOURS = 50


def _in_order(name: str, design: Design, batch: Batch) -> tuple[list[Value], Array] | None:
    """Its levels and each row's place among them; or None for a number, unless that takes just two values."""
    for node in design.formula.factors:
        if node.names == (name,) and not node.aspect and (levels := design.levels_of(node)):
            found = [*levels, *sorted(set(batch.factors[name].levels) - set(levels))]
            return list(found), batch.factors[name].recode(found)
    if name not in batch.numbers:
        found = sorted(batch.factors[name].levels)
        return list(found), batch.factors[name].recode(found)
    values, codes = np.unique(batch.numbers[name], return_inverse=True)
    return (values.tolist(), codes) if len(values) <= 2 and np.isfinite(values).all() else None


@dataclass(frozen=True)
class Group:
    given: dict[str, Value]
    rows: Array


class Charted:
    """The first one or two categories get a chart for each level. The other predictors follow `along`."""

    def __init__(self, design: Design, batch: Batch, along: str, fewest_rows: int) -> None:
        self._batch, self._along, self._fewest_rows = batch, along, fewest_rows
        others = [name for name in design.formula.predictors if name != along]
        self._levels = {name: own for name in others if (own := _in_order(name, design, batch))}
        self.numbers = [name for name in others if name not in self._levels]
        choices = (names for size in (2, 1, 0) for names in combinations(self._levels, size))
        self.split_by = next(filter(self._can_split, choices))
        self.held = [name for name in self._levels if name not in self.split_by]

    def _cells(self, names: tuple[str, ...]) -> Iterator[Group]:
        codes = np.column_stack([np.zeros(len(self._batch), int), *(self._levels[name][1] for name in names)])
        cells, cell = np.unique(codes, axis=0, return_inverse=True)
        for index, (_, *own) in enumerate(cells):
            given = {name: self._levels[name][0][code] for name, code in zip(names, own, strict=True)}
            yield Group(given, np.flatnonzero(cell.ravel() == index))

    def _can_split(self, names: tuple[str, ...]) -> bool:
        sizes = [len(own.rows) for own in self._cells(names)]
        return not names or (len(sizes) <= MOST_CHARTS and max(sizes) >= ROWS_FOR_CHART)

    @property
    def groups(self) -> list[Group]:
        """Those that occur, however few their rows."""
        return list(self._cells(self.split_by))

    def _commonest(self, rows: Array) -> int:
        """A row with the commonest combination of the categories that have no charts of their own."""
        cells = [tuple(self._levels[name][1][row] for name in self.held) for row in rows]
        counts = Counter(cells)
        return int(rows[cells.index(max(sorted(counts), key=counts.__getitem__))])

    def at(self, group: Group, places: Array) -> tuple[Batch, list[dict[str, Value]]]:
        """Made-up rows of the group at these places, and for each the values of the other predictors."""
        numbers = self._batch.numbers
        x = numbers[self._along][group.rows]
        distances = np.abs(x - places[:, None])
        reach = np.sort(distances, axis=1)[:, min(_NEIGHBOURS, len(x)) - 1]
        models = np.array(
            [self._commonest(group.rows[own <= far]) for own, far in zip(distances, reach, strict=True)], int
        )
        usual = {name: self.typical(group, numbers[name], places) for name in self.numbers}
        like = self._batch[models]
        batch = replace(like, numbers=like.numbers | usual | {self._along: places}, keys={}, ids=None)
        return batch, [
            {name: float(own[place]) for name, own in usual.items()}
            | {name: self._levels[name][0][self._levels[name][1][row]] for name in self.held}
            for place, row in enumerate(models)
        ]

    def typical(self, group: Group, values: Array, places: Array) -> Array:
        rows = group.rows[np.isfinite(values[group.rows])]
        if not len(rows):
            return np.full(len(places), np.nan)
        return typical(self._batch.numbers[self._along][rows], values[rows], self._fewest_rows)(places)
