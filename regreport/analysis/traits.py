"""The passes behind a table of characteristics: counts, moments and quartiles of some columns, by group."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import iadd

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.cells import read_level
from regreport.data.rows import LIGHT, Rows, Sums

_VALUES_HELD = 20_000_000  # for quartiles, in one pass; a longer column has a pass to itself


@dataclass(frozen=True)
class Trait:
    """A column, and how it is to be summed up."""

    name: str
    categorical: bool = False
    values: tuple[float, ...] = ()
    """Those of a number that takes so few that each is counted."""
    quartiles: bool = False


@dataclass(frozen=True)
class Grouped:
    rows: Rows
    group_of: Callable[[Batch], Array]
    """Each row's group, and -1 for a row that is passed over."""


@dataclass
class TraitSums(Sums):
    sizes: Array
    counts: Counter[tuple[str, str, int]] = field(default_factory=Counter)
    """Rows by column, level and group."""
    moments: list[Array] = field(default_factory=list)
    """For each block, by trait and group: the number of values, their mean and their squares about it."""


def _members(groups: Array, count: int) -> list[Array]:
    return [np.flatnonzero(groups == group) for group in range(count)]


def _known(values: Array) -> Array:
    return values[~np.isnan(values)] if np.isnan(values.sum()) else values


def _moments(values: Array) -> tuple[int, float, float]:
    if not len(values):
        return 0, 0, 0
    centred = values - (mean := values.mean())
    return len(values), mean, centred @ centred


def _level_counts(factor: Factor, members: Array) -> dict[str, int]:
    return Factor(factor.codes.take(members, mode="clip"), factor.levels).counts()


def _collect(traits: Sequence[Trait], count: int, group_of: Callable[[Batch], Array], batch: Batch) -> TraitSums:
    members, moments = _members(group_of(batch), count), np.zeros((len(traits), count, 3))
    sums = TraitSums(np.array(list(map(len, members))), moments=[moments])
    for place, trait in enumerate(traits):
        for group, rows in enumerate(members):
            if trait.categorical:
                counts = _level_counts(batch.factors[trait.name], rows)
            else:
                values = _known(batch.numbers[trait.name].take(rows, mode="clip"))
                moments[place, group] = _moments(values)
                counts = {read_level(value): int(np.count_nonzero(values == value)) for value in trait.values}
            sums.counts.update({(trait.name, level, group): n for level, n in counts.items() if n})
    return sums


def add_up(traits: Sequence[Trait], sources: Sequence[Grouped], count: int) -> TraitSums:
    return reduce(iadd, (own.rows.reduce(partial(_collect, traits, count, own.group_of), LIGHT) for own in sources))


def merged(moments: Array) -> Array:
    """Moments of the whole, from those of its parts along the first axis. The mean of nothing is 0."""
    n, means, squares = np.moveaxis(moments, -1, 0)
    total = n.sum(axis=0)
    mean = (n * means).sum(axis=0) / np.maximum(total, 1)
    return np.stack([total, mean, (squares + n * (means - mean) ** 2).sum(axis=0)], axis=-1)


def _values(
    names: Sequence[str], count: int, group_of: Callable[[Batch], Array], batch: Batch
) -> list[list[list[Array]]]:
    members = _members(group_of(batch), count)
    return [[[_known(batch.numbers[name].take(rows, mode="clip")) for rows in members] for name in names]]


def _quartiles(pieces: Sequence[Array]) -> Array:
    """As R's `quantile`. Sorting outright is quicker than numpy's selection of three ranks."""
    ordered = np.concatenate(pieces)
    if not len(ordered):
        return np.full(3, np.nan)
    ordered.sort()
    ranks = np.array([0.25, 0.5, 0.75]) * (len(ordered) - 1)
    below, above = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
    return np.asarray(below + ranks % 1 * (above - below))


def quartiles(names: Sequence[str], sources: Sequence[Grouped], sizes: Array) -> Iterator[tuple[str, Array]]:
    """For each column, a row of three for each group, and a last one for them all."""
    together, count = max(_VALUES_HELD // int(sizes.sum()), 1), len(sizes)
    for start in range(0, len(names), together):
        chosen = names[start : start + together]
        blocks = [
            block for own in sources for block in own.rows.reduce(partial(_values, chosen, count, own.group_of), LIGHT)
        ]
        for place, name in enumerate(chosen):
            groups = [[block[place][group] for block in blocks] for group in range(count)]
            yield name, np.array([*map(_quartiles, groups), _quartiles([piece for own in groups for piece in own])])
