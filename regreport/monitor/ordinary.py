"""How far a series may stray on an ordinary night, learned from its own past.

Real errors run in spells and have heavy tails, so no textbook limit holds its level. Each statistic is instead worked
out for every earlier stretch of the series, and the tail of those values is extended by an exponential.
"""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array
from regreport.model.inference import critical

FEWEST_PLACES = 8
_RECENT, _LATEST = 28, 3
_TAIL, _FEWEST_IN_TAIL = 0.1, 2
_WILD = 3  # times the tail's start. One blunder in the past must not deafen the alarm for good


@dataclass(frozen=True)
class Surprise:
    gap: float
    """From what the recent past led one to expect."""
    limit: float

    @property
    def ratio(self) -> float:
        """Above 1, the gap is not an ordinary one."""
        return abs(self.gap) / max(self.limit, 1e-12)


def reach(past: Array, chance: float, independent: float) -> float:
    """The size that one more such value exceeds with this chance. The past is worth so many independent values."""
    sizes = np.abs(past)
    start = float(np.quantile(sizes, 1 - _TAIL))
    sizes = np.minimum(sizes, (1 + _WILD) * start) if start else sizes
    textbook = critical(1 - chance, max(independent - 1, 2)) * float(np.sqrt(np.mean(sizes**2)))
    if len(sizes) * _TAIL < _FEWEST_IN_TAIL:
        return textbook
    excess = np.maximum(sizes - start, 0).mean() / _TAIL
    return max(float(start + excess * np.log(_TAIL / chance)), textbook)


def running_means(values: Array, width: int) -> Array:
    totals = np.cumsum(np.append(0, values))
    return np.asarray((totals[width:] - totals[:-width]) / width)


def recent_width(places: int) -> int:
    return min(_RECENT, max(places // 4, 1))


def together(past: Array, now: Array, chance: float) -> Surprise:
    """The mean of `now`, against what the levels of the last month and last few places have foretold of such means."""
    width, recent = min(len(now), max(len(past) // 8, 1)), recent_width(len(past))
    latest = min(recent, _LATEST)
    levels = running_means(past, recent), running_means(past, latest)[recent - latest :]
    leads, means = np.column_stack([np.ones(len(levels[0])), *levels]), running_means(past, width)[recent:]
    weights = np.linalg.lstsq(leads[: len(means)], means)[0]
    gaps = means - leads[: len(means)] @ weights
    # Overlapping stretches are worth about half as much again as those that do not overlap.
    independent = min(1.5 / width, 1) * len(gaps) - len(weights)
    return Surprise(float(now.mean() - leads[-1] @ weights), reach(gaps, chance, independent))


def singly(past: Array, place: Array, now: Array, chance: float) -> Surprise:
    """The farthest of `now` from the recent level. `place` numbers the places of the past rows from 0."""
    means = np.bincount(place, past) / np.bincount(place)
    recent = recent_width(len(means))
    levels, later = running_means(means, recent), place >= recent
    gaps, new = past[later] - levels[place[later] - recent], now - levels[-1]
    return Surprise(float(new[np.abs(new).argmax()]), reach(gaps, chance / len(now), len(gaps)))
