"""The pass over the rows with fitted models. Each question adds its own small sums to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from regreport.analysis.interval_choice import CrossFit
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Each, Sums
from regreport.data.split import Splitter
from regreport.model.block import Block, Collector
from regreport.model.design import block_rows
from regreport.model.intervals import CLASSICAL
from regreport.model.prediction import Model
from regreport.model.study import Study


class Vectors:
    """A dataclass of arrays with an entry for each row. A field that does not apply is None."""

    def __getitem__(self: "V", index: Array) -> "V":
        index = np.flatnonzero(index) if index.dtype == bool else index
        return type(self)(**{name: None if own is None else own[index] for name, own in vars(self).items()})


V = TypeVar("V", bound=Vectors)


def joined(parts: Sequence[V]) -> V:
    names = [name for name, own in vars(parts[0]).items() if own is not None]
    return type(parts[0])(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


@dataclass(frozen=True)
class Scored(Vectors):
    """The few numbers that are kept of each row."""

    row: Array
    fitted: Array
    residual: Array
    covered: Array
    """Under calibrated intervals a training row is judged as the other rows would have predicted it."""
    covered_classical: Array
    distance: Array
    given_weight: Array | None = None
    student: Array | None = None
    covered_by_others: Array | None = None
    covered_classical_by_others: Array | None = None
    """For training rows: whether the intervals from the other rows hold it."""

    @property
    def weight(self) -> Array:
        return np.ones(len(self.row)) if self.given_weight is None else self.given_weight


def _scored(block: Block, judged: bool = True) -> Scored:
    """As new rows. Without `judged`, the interval in force is left for the caller to try."""
    model, outlook = block.model, block.outlook
    if model.fit.sse:
        classical = CLASSICAL.limits(outlook, model.confidence).hold(block.residual)
        covered = (
            model.limits(outlook).hold(block.residual) if judged and model.intervals is not CLASSICAL else classical
        )
    else:
        covered = classical = np.abs(block.residual) <= 1e-9 * (1 + np.abs(block.fitted))
    return Scored(
        row=block.batch.row,
        fitted=block.fitted,
        residual=block.residual,
        covered=covered,
        covered_classical=classical,
        distance=block.distance.astype(np.float32),
        given_weight=block.weight if model.weights else None,
    )


def _trained(block: Block, cross_fit: CrossFit | None) -> Scored:
    model, outlook, scored = block.model, block.outlook_of_others, _scored(block, judged=not cross_fit)
    unseen = (cross_fit.limits(block, outlook) if cross_fit else model.limits(outlook)).hold(block.deleted)
    classical = CLASSICAL.limits(outlook, model.confidence).hold(block.deleted)
    if cross_fit:  # a row with leverage 1 cannot be predicted from the others, and is fitted exactly
        scored = replace(scored, covered=unseen | np.isnan(block.free))
    return replace(
        scored,
        student=block.student.astype(np.float32),
        covered_by_others=unseen,
        covered_classical_by_others=classical,
    )


@dataclass
class Scores:
    """One subset's rows that have a prediction, held by the store."""

    loaders: list[Callable[[], Scored]] = field(default_factory=list)
    n: int = 0

    def __iter__(self) -> Iterator[Scored]:
        return (load() for load in self.loaders)

    def sorted(self, values: Callable[[Scored], Any]) -> Array:
        """NaN is left out."""
        gathered, filled = None, 0
        for part in map(values, self):
            gathered = np.empty(self.n, part.dtype) if gathered is None else gathered
            gathered[filled : filled + len(part)] = part
            filled += len(part)
        gathered = np.empty(0) if gathered is None else gathered[:filled]
        gathered.sort()
        return gathered[: np.searchsorted(gathered, gathered.dtype.type(np.nan))]

    def where(self, condition: Callable[[Scored], Array]) -> Scored:
        return joined([part[condition(part)] for part in self])


@dataclass(frozen=True)
class Request:
    """What one model wants from the pass."""

    model: Model
    collectors: Sequence[Collector]
    keeps_train: bool = False
    keeps_test: bool = False
    cross_fit: CrossFit | None = None


@dataclass
class Reply:
    sums: list[Any]
    """Of each collector, over the training rows."""
    train: Scores
    test: Scores


@dataclass
class _Part(Sums):
    sums: Each[Any] | None = None
    train: list[Scored] = field(default_factory=list)
    test: list[Scored] = field(default_factory=list)


def _score(requests: Sequence[Request], splitter: Splitter, batch: Batch) -> Each[_Part]:
    trains = splitter.trains(batch)
    batch = Batch(batch.row, batch.numbers, batch.factors, batch.keys)
    train = batch[trains]
    test = batch[~trains] if any(request.keeps_test for request in requests) else batch[:0]
    parts = Each(_Part() for _ in requests)
    for request, part in zip(requests, parts, strict=True):
        if len(train):
            block = Block(request.model, train)
            part.sums = Each(collect(block) for collect in request.collectors)
            if request.keeps_train:
                part.train.append(_trained(block, request.cross_fit))
        if len(test) and request.keeps_test:
            block = Block(request.model, test)
            part.test.append(_scored(block)[np.isfinite(block.fitted)])
    return parts


def score(study: Study, requests: Sequence[Request]) -> list[Reply]:
    """One pass for all the models."""
    totals = [_Part() for _ in requests]
    replies = [Reply([], Scores(), Scores()) for _ in requests]
    work = partial(_score, requests, study.splitter)
    for parts in study.rows.map(work, min(block_rows(request.model.design) for request in requests)):
        for part, total, reply in zip(parts, totals, replies, strict=True):
            total += _Part(part.sums)
            reply.sums = total.sums or []
            for scores, blocks in ((reply.train, part.train), (reply.test, part.test)):
                if blocks and len((vectors := joined(blocks)).row):
                    scores.loaders.append(study.rows.store.keep(vectors))
                    scores.n += len(vectors.row)
    return replies


def collected(study: Study, model: Model, collector: Collector) -> Any:
    """A pass of its own, for sums that depend on the answers of the first."""
    return score(study, [Request(model, [collector])])[0].sums[0]
