"""The one pass that monitoring makes: how far the data go, whether old rows changed, and the rows to look at."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch, concatenate
from regreport.data.rows import LIGHT, Greatest, Rows, Sums
from regreport.data.screening import is_missing
from regreport.data.split import Splitter, uniform
from regreport.model.study import Study

_PLACES, _PAST_ROWS, _NEW_ROWS = 3_000, 60_000, 200_000


def places_of(batch: Batch, order: str | None) -> Array:
    return batch.numbers[order] if order else batch.row.astype(float)


def _total(batch: Batch, name: str) -> int:
    """The values' bits, summed as integers so that neither order nor batches matter."""
    if name in batch.numbers:
        return int(batch.numbers[name].view(np.uint64).sum())
    if name in batch.factors:
        return sum(zlib.crc32(level.encode()) * rows for level, rows in batch.factors[name].counts().items())
    return int(batch.keys[name].sum())


def digest(total: int) -> str:
    """Hashed, since the difference of two runs' totals could be one row's value."""
    return hashlib.blake2b(str(total % 2**64).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Reach:
    """Which rows are kept: a share of those after `start`, and another share of those after `trusted`."""

    start: float = np.inf
    trusted: float = np.inf
    past_share: float = 0
    new_share: float = 0

    @classmethod
    def of(cls, study: Study, order: str | None, trusted: float) -> "Reach":
        places = np.concatenate([places_of(own, order) for own in (study.sample, study.test_sample)])
        each, earlier = (study.n + study.n_test) / len(places), np.unique(places[places <= trusted])
        start = earlier[-_PLACES] if len(earlier) > _PLACES else -np.inf
        past, new = each * ((places > start) & (places <= trusted)).sum(), each * (places > trusted).sum()
        return cls(start, trusted, past_share=_PAST_ROWS / max(past, 1), new_share=_NEW_ROWS / max(new, 1))


@dataclass
class Survey(Sums):
    last: Greatest
    rows: int
    new_rows: int
    totals: Counter[str]
    new_totals: Counter[str]
    kept: list[Batch]

    @property
    def batch(self) -> Batch:
        return concatenate(self.kept)


def _survey(
    names: Sequence[str], order: str | None, seen: float, reach: Reach, splitter: Splitter, batch: Batch
) -> Survey:
    places = places_of(batch, order)
    new, near = batch[places > seen], batch[places > reach.start]
    shares = np.where(places_of(near, order) > reach.trusted, reach.new_share, reach.past_share)
    return Survey(
        last=Greatest(places.max()),
        rows=len(batch),
        new_rows=len(new),
        totals=Counter({name: _total(batch, name) + 2**64 for name in names}),  # a Counter drops a zero
        new_totals=Counter({name: _total(new, name) + 2**64 for name in names} if len(new) else {}),
        kept=[near[uniform(splitter.identity(near), 0) < shares]],
    )


def survey(
    rows: Rows, splitter: Splitter, names: Sequence[str], order: str | None, seen: float, reach: Reach
) -> Survey:
    """Rows after the place `seen` are new."""
    return rows.reduce(partial(_survey, names, order, seen, reach, splitter), LIGHT)


@dataclass
class Gaps(Sums):
    """Rows that lack a value."""

    new: int = 0
    recent: int = 0
    """Those after the place from which tonight's checks look, which may lie before the new ones."""
    earlier: int = 0
    unplaced: int = 0
    columns: Counter[str] = field(default_factory=Counter)
    """What the recent ones lack."""


def _gaps(names: Sequence[str], order: str | None, seen: float, after: float, until: float, batch: Batch) -> Gaps:
    places = places_of(batch, order)
    due = places <= until  # a row that lies ahead is waiting for its response
    recent = batch[(places > after) & due]
    return Gaps(
        new=int(((places > seen) & due).sum()),
        recent=len(recent),
        earlier=int((places <= after).sum()),
        unplaced=int(np.isnan(places).sum()),
        columns=Counter({name: int(is_missing(recent, name).sum()) for name in names}),
    )


def gaps(incomplete: Rows, names: Sequence[str], order: str | None, *, seen: float, after: float, until: float) -> Gaps:
    found = Gaps()
    for part in incomplete.map(partial(_gaps, names, order, seen, after, until), LIGHT):
        found += part
    return found
