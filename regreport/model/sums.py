"""Sums that need more than `+` to merge across batches: by key, and along a sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.model.panel import numbered


@dataclass
class Keyed:
    """Sums of rows of numbers by key."""

    keys: list[Array] = field(default_factory=list)
    sums: list[Array] = field(default_factory=list)

    @classmethod
    def of(cls, keys: Array, columns: Sequence[Array]) -> Self:
        distinct, places = numbered(keys)
        places = places.astype(np.intp)
        return cls([distinct], [np.array([np.bincount(places, column, len(distinct)) for column in columns]).T])

    def __iadd__(self, other: Self) -> Self:
        self.keys += other.keys
        self.sums += other.sums
        if sum(map(len, self.keys[1:])) > 2 * len(self.keys[0]) + 100_000:  # keeps the work linear
            self.totals()
        return self

    def totals(self) -> Array:
        """A row for each of `keys[0]`, which are then distinct."""
        keys, places = numbered(np.concatenate(self.keys))
        if len(keys) < len(places) or len(self.keys) > 1:
            places, totals = places.astype(np.intp), np.empty((self.sums[0].shape[1], len(keys)))
            for column, total in enumerate(totals):  # one at a time, so that the rows are never held twice
                total[:] = np.bincount(places, np.concatenate([part[:, column] for part in self.sums]), len(keys))
            self.keys, self.sums = [keys], [totals.T]
        return self.sums[0]


def _smoothed_past(values: Array, lags: int) -> Array:
    """Row t holds the sum over j = 1..lags of (1 - j / (lags + 1)) values[t - j], in time free of `lags`."""
    once = np.zeros_like(values)
    np.cumsum(values[:-1], axis=0, out=once[1:])
    twice = np.cumsum(once, axis=0)
    twice[lags + 1 :] -= twice[: -lags - 1].copy()
    return np.asarray(once - twice / (lags + 1))


@dataclass
class Lagged:
    """Bartlett-weighted products of each row of `now` with earlier rows of `past`, across batches."""

    lags: int
    total: Array
    head: Array
    tail: Array

    @classmethod
    def of(cls, now: Array, past: Array, lags: int) -> Self:
        return cls(lags, now.T @ _smoothed_past(past, lags), now[:lags].copy(), past[-lags:].copy())

    def correlation(self, sse: float) -> float:
        """Where there is one lag and the first columns are residuals: that of each with the one before."""
        return float(2 * self.total[0, 0] / sse)  # Bartlett's weight at lag 1 of 1 is a half

    def __iadd__(self, other: Self) -> Self:
        reach = _smoothed_past(np.pad(self.tail, ((0, len(other.head)), (0, 0))), self.lags)[len(self.tail) :]
        self.total += other.total + other.head.T @ reach
        self.head = np.vstack([self.head, other.head])[: self.lags]
        self.tail = np.vstack([self.tail, other.tail])[-self.lags :]
        return self


@dataclass
class Ties:
    """How many rows of a sequence share their place with the row before."""

    count: int
    first: float
    last: float

    @classmethod
    def of(cls, places: Array) -> Self:
        return cls(int((np.diff(places) == 0).sum()), places[0], places[-1])

    def __iadd__(self, other: Self) -> Self:
        self.count += other.count + int(self.last == other.first)
        self.last = other.last
        return self
