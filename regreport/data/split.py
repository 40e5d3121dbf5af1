"""Which rows are held out, and the cross-validation fold of each of the others.

Every row has a key, and the split is a list of cuts on it. A row's side then follows from the row alone.
"""

from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

import numpy as np

from regreport.config.durations import period_in
from regreport.config.schema import Config, Split
from regreport.data.arrow import Array, mix
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT, Rows
from regreport.data.usage import Usage
from regreport.errors import ConfigError, DataError

HELD_OUT = "\0held out"  # a column of 0 and 1, where a split column or a test file names the test rows
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_ROUNDING = 1e-9  # of a day: an hour is no exact binary fraction of one


def uniform(identity: Array, seed: int) -> Array:
    """A number in [0, 1) that depends on the identity and the seed alone."""
    bits = mix(identity.view(np.uint64) ^ mix(np.array([seed])))
    return (bits >> np.uint64(11)).view(np.int64) * 2.0**-53


@dataclass(frozen=True)
class Splitter:
    seed: int
    id: str | None
    group: str | None
    time: str | None
    cuts: tuple[float, ...] = ()
    """The greatest key in each fold. Rows past the last cut are the test rows."""
    test_span: tuple[float, float] | None = None
    """In a time split, the first and the last place that is held out."""

    @property
    def folds(self) -> int:
        return len(self.cuts)

    def identity(self, batch: Batch) -> Array:
        row = batch.row.view(np.uint64)
        return np.where(batch.keys[self.id] == 0, row, batch.keys[self.id]) if self.id else row

    def key(self, batch: Batch) -> Array:
        if self.time:
            key = batch.numbers[self.time]
        else:
            key = uniform(batch.keys[self.group] if self.group else self.identity(batch), self.seed)
        return np.where(batch.numbers[HELD_OUT] == 1, np.inf, key) if HELD_OUT in batch.numbers else key

    def sampled(self, batch: Batch, share: float) -> Array:
        """A choice of rows that is independent of the split and of the rows' order."""
        return uniform(mix(self.identity(batch)), self.seed) < share

    def keys(self, batch: Batch) -> list[Array]:
        return [self.key(batch)]

    def fold(self, batch: Batch) -> Array:
        """0 to folds - 1 for training rows, and `folds` for test rows."""
        return np.asarray((self.key(batch) > np.array(self.cuts)[:, None]).sum(axis=0, dtype=np.int8))

    def trains(self, batch: Batch) -> Array:
        return self.key(batch) <= self.cuts[-1]


def find_split(rows: Rows, total: int, config: Config, usage: Usage, *, dated: bool) -> tuple[Splitter, int]:
    """The splitter and the number of training rows. `dated` says whether a time split's column holds dates."""
    settings, method, time = config.split or Split(), config.split_method, usage.time
    if method not in ("time", "random", "stable") and not usage.group:
        time = usage.order  # no row is held out by it, but the folds follow it
    splitter = Splitter(settings.seed, usage.id, usage.group, time)

    keys, filled = np.empty(total), 0
    for part in rows.map(splitter.keys, LIGHT):
        for block in part:
            keys[filled : filled + len(block)] = block
            filled += len(block)
    keys.sort()
    if settings.last:
        train = _before_last(keys, settings.last, usage.time, dated)
    elif method in ("random", "time"):
        wanted = int((Decimal(str(settings.train)) * total).to_integral_value(ROUND_HALF_UP))
        train = _nearest_boundary(keys, min(max(wanted, 1), total))
    else:
        train = int(np.searchsorted(keys, settings.train if method == "stable" else np.inf))
    if train == 0 or (train == total and method != "none"):
        side = "training" if train == 0 else "test"
        remedy = "Change the split or its share, or leave it out so that every row trains."
        raise DataError("split", f"The split leaves no {side} row, of {total:,} usable.", remedy)
    ends = np.ceil(np.arange(1, config.model.folds + 1) * train / config.model.folds).astype(int)
    span = (float(keys[train]), float(keys[-1])) if method == "time" else None
    return replace(splitter, cuts=tuple(np.unique(keys[ends - 1]).tolist()), test_span=span), train


def _before_last(keys: Array, last: str, column: str | None, dated: bool) -> int:
    """How many rows come before the latest period, which ends with the last usable row."""
    period = period_in(last)
    if period.rows:
        train = _nearest_boundary(keys, len(keys) - period.rows) if period.rows < len(keys) else 0
    elif dated:
        train = int(np.searchsorted(keys, period.before(keys[-1]) + _ROUNDING, "right"))
    else:
        remedy = "Give a number of rows, or name a column of dates in `split.column`."
        raise ConfigError("split.last", f"A length of time needs dates, and {column} holds plain numbers.", remedy)
    if not train:
        cause = f"Holding out the last {last} leaves no training row, of {len(keys):,} usable."
        raise DataError("split.last", cause, "Hold out less, or add earlier rows.")
    return train


def _nearest_boundary(keys: Array, wanted: int) -> int:
    """Rows with one key (a group, a date, a repeated id) stay on one side."""
    below, above = (int(np.searchsorted(keys, keys[wanted - 1], side)) for side in _SIDES)
    return below if below and (above == len(keys) or wanted - below < above - wanted) else above
