"""The variables themselves: counts, means, spreads and correlations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.analysis.questions import Context, question
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Greatest, Sums
from regreport.data.split import Splitter
from regreport.disclosure import Aggregate, Public, RowLevel, Screened
from regreport.functions.calendar import CATEGORIES
from regreport.model.study import trained_levels


@dataclass(frozen=True)
class Moments:
    n: Public[int]
    mean: Aggregate[float]
    sd: Aggregate[float]
    min: RowLevel[float]
    max: RowLevel[float]


@dataclass(frozen=True)
class Numeric:
    name: Public[str]
    train: Moments
    test: Moments | None


@dataclass(frozen=True)
class Level:
    name: Public[str]
    level: Public[str]
    train: Public[int]
    test: Public[int]


@dataclass(frozen=True)
class Description:
    numeric: list[Numeric]
    levels: Screened[list[Level]]
    correlations: Public[Array]
    """Between the numeric variables, in their order, on training rows."""


@dataclass
class _Sums(Sums):
    n: Array
    products: Array
    """Of [1, values - origin], for training rows."""
    test: Array
    extremes: Greatest


def _collect(names: Sequence[str], origin: Array, splitter: Splitter, weights: str | None, batch: Batch) -> _Sums:
    trains = splitter.trains(batch)
    order, n = np.argsort(~trains, kind="stable"), int(trains.sum())
    values = np.empty((len(names) + 1, len(batch)))
    values[0] = 1
    for row, name in zip(values[1:], names, strict=True):
        batch.numbers[name].take(order, out=row, mode="clip")
    sides = values[:, :n], values[:, n:]
    extremes = [[-side.min(axis=1, initial=np.inf), side.max(axis=1, initial=-np.inf)] for side in sides]
    values[1:] -= origin[:, None]
    if weights:
        values *= np.sqrt(batch.numbers[weights][order])
    train, test = sides
    held = np.array([test @ test[0], np.einsum("ij,ij->i", test, test)])
    return _Sums(np.array([n, len(batch) - n]), train @ train.T, held, Greatest(np.array(extremes)))


@question()
def description(context: Context) -> Description:
    design, study = context.model.design, context.study
    formula, census = design.formula, study.census
    dummies = design.levels_by_variable
    names = [name for name in formula.names if study.columns[name].number and name not in dummies]
    origin = np.array([np.median(study.sample.numbers[name][:999]) for name in names])
    sums = study.rows.reduce(partial(_collect, names, origin, study.splitter, study.weights))

    def moments(side: int, first: Array, second: Array) -> list[Moments]:
        n, means = int(sums.n[side]), first / first[0]
        sd = np.sqrt(np.maximum(second / first[0] - means**2, 0) * n / np.float64(n - 1))
        low, high = sums.extremes.value[side]
        return [
            Moments(n, mean=origin[j] + means[j + 1], sd=sd[j + 1], min=-low[j + 1], max=high[j + 1])
            for j in range(len(names))
        ]

    products = sums.products
    train = moments(0, products[0], np.diag(products))
    test = moments(1, *sums.test) if study.n_test else [None] * len(names)
    centered = (products - np.outer(products[0], products[0]) / products[0, 0])[1:, 1:]
    spreads = np.sqrt(np.diag(centered))
    levels = []
    for name in (name for name in formula.names if name not in names):
        trained = trained_levels(name, study) if name in formula.predictors else ()
        unseen = sorted(level for column, level in census.test if column == name and level not in trained)
        levels += [Level(name, lv, census.train[name, lv], census.test[name, lv]) for lv in (*trained, *unseen)]
    for aspect in (aspect for aspect in formula.aspects if aspect.kind in CATEGORIES):
        counts = ((lv, census.train[aspect.name, lv], census.test[aspect.name, lv]) for lv in aspect.cycle.levels)
        levels += [Level(aspect.name, lv, n, n_test) for lv, n, n_test in counts if n or n_test]
    correlations = np.clip(centered / np.outer(spreads, spreads), -1, 1)
    return Description(list(map(Numeric, names, train, test)), levels, correlations)
