"""The pass over the rows with a fitted model. Each question adds its own small sums to it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Sums
from regreport.data.split import Splitter
from regreport.model.covariance import LEVERAGE_ONE, Meat, collect_clusters, collect_meat
from regreport.model.fit import block_rows
from regreport.model.learning import Study
from regreport.model.prediction import Model, critical, row_norms

Vectors = dict[str, Array]


def externally(student: Array, df: int) -> Array:
    """Residuals studentised by the error variance of the other rows."""
    return np.asarray(student * np.sqrt((df - 1 or np.nan) / np.maximum(df - student**2, 1e-14)))


class Block:
    """Some rows as the model sees them. The weighted and deletion quantities hold for training rows."""

    def __init__(self, model: Model, batch: Batch) -> None:
        self.model, self.batch = model, batch
        self.matrix = model.design.matrix(batch)
        shifted = model.fit.predict(self.matrix)
        self.fitted: Array = shifted + model.shift[-1]
        self.residual: Array = self.matrix[:, -1] - shifted
        self.weight = model.weights_of(batch)
        self.root_weight = np.sqrt(self.weight)
        self.pearson: Array = self.residual * self.root_weight
        self.basis: Array = (model.fit.inverse.T @ self.matrix[:, :-1].T).T
        self.distance = row_norms(self.basis)
        self.leverage: Array = self.distance * self.weight
        if model.weights:
            self.basis *= self.root_weight[:, None]
        self.shared: dict[str, Array] = {}
        """What one question works out and another reuses."""

    @cached_property
    def free(self) -> Array:
        """1 - h, and NaN where the fit passes through the row whatever its response."""
        return np.where(1 - self.leverage < LEVERAGE_ONE, np.nan, 1 - self.leverage)

    @cached_property
    def student(self) -> Array:
        return np.asarray(self.pearson / np.sqrt((self.model.fit.variance or np.nan) * self.free))

    @cached_property
    def rstudent(self) -> Array:
        return externally(self.student, self.model.fit.df)

    @cached_property
    def cooks_d(self) -> Array:
        return np.asarray(self.student**2 * self.leverage / self.free / len(self.model.fit.columns))

    def vectors(self, trained: bool) -> Vectors:
        model, fit = self.model, self.model.fit
        reach = critical(model.confidence, fit.df) * np.sqrt(fit.variance * (1 / self.weight + self.distance))
        vectors = {
            "row": self.batch.row,
            "fitted": self.fitted,
            "residual": self.residual,
            "covered": np.abs(self.residual) <= (reach if fit.sse else 1e-9 * (1 + np.abs(self.fitted))),
            "distance": self.distance.astype(np.float32),
        }
        if trained:
            vectors["student"] = self.student.astype(np.float32)
        return vectors | ({"weight": self.weight} if model.weights else {})


Collector = Callable[[Block], Any]


class Collected(dict[str, Any]):
    def __iadd__(self, other: Self) -> Self:
        for name, value in other.items():
            if name in self:
                self[name] += value
            else:
                self[name] = value
        return self


@dataclass
class _Scored(Sums):
    sums: Collected = field(default_factory=Collected)
    train: list[Vectors] = field(default_factory=list)
    test: list[Vectors] = field(default_factory=list)


def joined(parts: list[Vectors]) -> Vectors:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def chosen(vectors: Vectors, index: Array) -> Vectors:
    index = np.flatnonzero(index) if index.dtype == bool else index
    return {name: values[index] for name, values in vectors.items()}


@dataclass
class Scores:
    """A few numbers for each row of one subset that has a prediction, held by the store."""

    loaders: list[Callable[[], Vectors]] = field(default_factory=list)
    n: int = 0

    def __iter__(self) -> Iterator[Vectors]:
        return (load() for load in self.loaders)

    def sorted(self, values: Callable[[Vectors], Array]) -> Array:
        """NaN is left out."""
        gathered, filled = None, 0
        for part in map(values, self):
            gathered = np.empty(self.n, part.dtype) if gathered is None else gathered
            gathered[filled : filled + len(part)] = part
            filled += len(part)
        gathered = np.empty(0) if gathered is None else gathered[:filled]
        gathered.sort()
        return gathered[: np.searchsorted(gathered, gathered.dtype.type(np.nan))]

    def where(self, condition: Callable[[Vectors], Array]) -> Vectors:
        return joined([chosen(part, condition(part)) for part in self])


def _score(
    model: Model,
    splitter: Splitter,
    collectors: Mapping[str, Collector],
    without: Array,
    keep: bool,
    batch: Batch,
) -> _Scored:
    scored, trains = _Scored(), splitter.trains(batch)
    batch = Batch(batch.row, batch.numbers, batch.factors, batch.keys)
    fitted = trains & ~np.isin(batch.row, without) if len(without) else trains
    if fitted.any():
        block = Block(model, batch[fitted])
        scored.sums.update({name: collect(block) for name, collect in collectors.items()})
        scored.train = [block.vectors(True)] * keep
    if keep and not trains.all():
        block = Block(model, batch[~trains])
        scored.test = [chosen(block.vectors(False), np.isfinite(block.fitted))]
    return scored


def score(
    study: Study,
    model: Model,
    collectors: Mapping[str, Collector],
    without: Array | None = None,
    keep: bool = True,
) -> tuple[Collected, Scores, Scores]:
    """Each collector's sum over the training rows; and, with `keep`, the training and test rows' scores."""
    sums, train, test = Collected(), Scores(), Scores()
    work = partial(_score, model, study.splitter, collectors, np.empty(0) if without is None else without, keep)
    for part in study.rows.map(work, block_rows(model.design)):
        sums += part.sums
        for scores, blocks in ((train, part.train), (test, part.test)):
            if blocks and len((vectors := joined(blocks))["row"]):
                scores.loaders.append(study.rows.store.keep(vectors))
                scores.n += len(vectors["row"])
    return sums, train, test


def _meat(kind: str, cluster: str | None, block: Block) -> Meat:
    if kind == "cluster" and cluster:
        return collect_clusters(block.batch.keys[cluster], block.basis, block.pearson, block.root_weight)
    return collect_meat(kind, block.model.fit, block.basis, block.pearson, block.leverage)


def meats(kinds: list[str], cluster: str | None) -> dict[str, Collector]:
    return {kind: partial(_meat, kind, cluster) for kind in kinds if kind != "classical"}
