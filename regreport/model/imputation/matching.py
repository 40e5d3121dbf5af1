"""Rows whose predicted means are near a given one."""

import numpy as np

from regreport.data.arrow import Array

_DONORS = 5
_NEIGHBOURS = 500  # fewer would hold too few of the large errors, which are the ones that go missing
_INDEX_BITS = 26
_INDEX = (1 << _INDEX_BITS) - 1


def _keys(means: Array) -> Array:
    """Standardised means as integers, rounded so that equal ones tie, with room below for a row's number."""
    return np.asarray(np.rint(np.clip(means, -4000, 4000) * 2**24).astype(np.int64) << _INDEX_BITS)


class Ranking:
    """Some rows in the order of their predicted means. Ties go by row, so any sorting routine gives the same order."""

    def __init__(self, means: Array, rows: Array) -> None:
        self._keys = np.sort(_keys(means[rows]) | rows)

    def match(self, means: Array, rng: np.random.Generator) -> Array:
        """For each mean, one of the five nearest rows at random (Little 1988)."""
        keys, order = self._keys, np.argsort(_keys(means) | np.arange(len(means)))
        wanted, donors = _keys(means[order]), min(_DONORS, (len(keys) + 1) // 2)
        # A run of neighbours gives way to the next one where the mean passes the middle of their two ends.
        first = np.searchsorted(keys[:-donors] // 2 + keys[donors:] // 2, wanted)
        chosen = keys[first + rng.integers(donors, size=len(means))]
        low, high = np.searchsorted(keys, chosen & ~_INDEX), np.searchsorted(keys, chosen | _INDEX, "right")
        found = np.empty(len(means), np.int64)
        found[order] = keys[rng.integers(low, high)] & _INDEX  # rows that tie are equally near
        return found

    def neighbours(self, means: Array, rows: Array, count: int, rng: np.random.Generator) -> Array:
        """For each of these ranked rows, so many others at random from the nearest fifth, or the nearest 500."""
        keys, own = self._keys, _keys(means[rows])
        place = np.searchsorted(keys, own | rows)
        size = min(max(_NEIGHBOURS, len(keys) // 5), len(keys) - 1)
        first = np.clip(place - size // 2, 0, len(keys) - 1 - size)
        low = np.minimum(first, np.searchsorted(keys, own))
        high = np.maximum(first + size, np.searchsorted(keys, own | _INDEX, "right") - 1)
        chosen = low + (rng.random((count, len(rows))) * (high - low)).astype(np.int64)
        return np.asarray(keys[chosen + (chosen >= place)] & _INDEX)
