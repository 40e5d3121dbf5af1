"""A table of characteristics without any figure of too few rows, or one from which such a figure follows."""

from dataclasses import replace
from math import nan

import numpy as np

from regreport.analysis.characteristics import Characteristic, Summary, of_levels
from regreport.data.arrow import Array
from regreport.disclosure import FEWEST_ROWS


def _has_few(counts: Array) -> bool:
    return bool(((counts > 0) & (counts < FEWEST_ROWS)).any())


def _pooled(item: Characteristic) -> Characteristic:
    """Levels with a small count join the unlisted ones, and so do the next rarest until those have none."""
    known = np.array([group.n for group in item.groups])
    counts = dict(zip(item.levels, np.array([group.counts for group in item.groups]).T, strict=True))
    listed = {level: own for level, own in counts.items() if not _has_few(own)}
    while listed and _has_few(known - sum(listed.values())):
        del listed[min(listed, key=lambda level: listed[level].sum())]
    sizes = known + [group.missing for group in item.groups]
    return of_levels(item.name, sizes, known, listed, item.other_levels + len(counts) - len(listed))


def without_small_groups(item: Characteristic) -> Characteristic:
    if item.kind == "levels":
        return _pooled(item)
    if not _has_few(np.array([group.n for group in item.groups])):
        return item
    # With the whole's figures, here or among the descriptives, the other groups' would give the small one's.
    *groups, overall = (Summary(n=own.n, missing=own.missing) for own in (*item.groups, item.overall))
    return replace(item, groups=groups, overall=overall, standardised_difference=nan)
