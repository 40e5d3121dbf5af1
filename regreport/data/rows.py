"""The engine: a pass is a pure function of a batch, and its results merge in row order with `+=`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial, reduce
from operator import iadd
from typing import Any, Self, TypeVar

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch, concatenate
from regreport.data.store import Store
from regreport.parallel import Pool

T = TypeVar("T")
Part = Callable[[], Iterable[Batch]]
BLOCK_ROWS = 32768  # smaller blocks suit the cache, but their threads queue for the GIL
LIGHT = 1 << 17  # the block size for passes that build no matrix


@dataclass
class Sums:
    """Merges field by field. None is an empty sum."""

    def __iadd__(self, other: Self) -> Self:
        for name in (field.name for field in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            if theirs is not None:
                setattr(self, name, theirs if mine is None else reduce(iadd, [mine, theirs]))
        return self


@dataclass
class Greatest:
    value: Any

    def __iadd__(self, other: Self) -> Self:
        self.value = np.fmax(self.value, other.value)
        return self


class Each(list[T]):
    """Results that share a pass. They merge item by item."""

    def __iadd__(self, other: Iterable[T]) -> Self:  # type: ignore[override, misc]
        self[:] = map(iadd, self, other)
        return self


def _over_part(work: Callable[[Batch], T], size: int, part: Part) -> list[T]:
    results = (work(block) for batch in part() for block in batch.blocks(size))
    with np.errstate(all="ignore"):  # an undefined statistic is NaN, and is reported as such
        first = next(results, None)
        return [] if first is None else [reduce(iadd, results, first)]


def _at_rows(wanted: Array, bare: bool, batch: Batch) -> list[Batch]:
    batch = Batch(batch.row, {}, {}, {}, batch.ids) if bare else batch
    low, high = np.searchsorted(wanted, [batch.row.min(), batch.row.max() + 1])
    return [batch[np.isin(batch.row, wanted[low:high])]]


def stored(load: Callable[[], Batch]) -> list[Batch]:
    return [load()]


def _chosen(part: Part, condition: Callable[[Batch], Array], wanted: bool) -> Iterator[Batch]:
    return filter(len, (batch[condition(batch) == wanted] for batch in part()))


@dataclass(frozen=True)
class Rows:
    parts: Sequence[Part]
    pool: Pool
    store: Store

    def map(self, work: Callable[[Batch], T], size: int | None = None) -> Iterator[T]:
        """One merged result for each part that has rows."""
        for results in self.pool.map(partial(_over_part, work, size or BLOCK_ROWS), self.parts):
            yield from results

    def reduce(self, work: Callable[[Batch], T], size: int | None = None) -> T:
        return reduce(iadd, self.map(work, size))

    def take(self, rows: Array, bare: bool = False) -> Batch:
        """The rows with these numbers, in this order. Bare rows have only their ids."""
        found = concatenate(self.reduce(partial(_at_rows, np.sort(rows), bare), LIGHT))
        order = np.argsort(found.row)
        return found[order[np.searchsorted(found.row, rows, sorter=order)]]

    def where(self, condition: Callable[[Batch], Array], wanted: bool = True) -> "Rows":
        """Those that meet the condition, or if not `wanted`, the others. Each pass picks them again."""
        return replace(self, parts=[partial(_chosen, part, condition, wanted) for part in self.parts])

    def holding(self, batches: Iterable[Batch]) -> "Rows":
        return replace(self, parts=[partial(stored, self.store.keep(batch)) for batch in batches])


def in_memory(batch: Batch) -> Rows:
    """So few that a pass over them needs no pool."""
    return Rows([partial(list, [batch])], Pool(), Store())
