"""Groups that have stopped growing while the others grew.

A group's silence is the number of places, such as days, at which others have had a row since its own last. It is
judged by the group's earlier silences, so one with a row every day is missed at once, and a sparse one is given time.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.scan import Table
from regreport.data.screening import Group, groups_of
from regreport.monitor.survey import places_of

_CHANCE = 0.001  # of a false alarm, shared among the groups
_SILENCES_KEPT = 500


def _places(
    order: str | None, by: tuple[str, ...], quiet: frozenset[Group], batch: Batch
) -> list[tuple[Array, dict[Group, Array]]]:
    places, (index, groups) = places_of(batch, order), groups_of(batch, by)
    own = {group: places[index == number] for number, group in enumerate(groups) if group in quiet}
    return [(np.unique(places), {group: np.unique(at)[-_SILENCES_KEPT:] for group, at in own.items()})]


def longest_ordinary(silences: Array, groups: int) -> float:
    """An exponential tail, which is that of rows arriving at random, with the mean and spread that were seen."""
    if not len(silences):
        return np.inf
    return float(max(silences.max(), silences.mean() + silences.std() * np.log(groups / _CHANCE)))


def fallen_silent(table: Table, quiet: Mapping[Group, float], *, order: str | None, groups: int) -> set[Group]:
    """Those of `quiet` that are overdue, and were not yet when the data went as far as the place that it gives."""
    if not quiet:
        return set()
    pieces = table.rows.reduce(partial(_places, order, table.usage.by, frozenset(quiet)), LIGHT)
    places, silent = np.unique(np.concatenate([every for every, _ in pieces])), set()
    for group, seen in quiet.items():
        own = np.unique(np.concatenate([found[group] for _, found in pieces if group in found]))[-_SILENCES_KEPT:]
        ranks = np.searchsorted(places, own)
        then, now = np.searchsorted(places, [seen, np.inf], side="right") - 1 - ranks[-1]
        if then <= longest_ordinary(np.diff(ranks) - 1, groups) < now:
            silent.add(group)
    return silent
