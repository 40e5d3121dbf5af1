"""Learning where the training rows lie, so that `predict` can tell an extrapolation."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import iadd
from typing import Self

import numpy as np

from regreport.analysis.estimation import Fitted
from regreport.config.lags import Lag
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.columns import Column
from regreport.data.rows import LIGHT
from regreport.data.split import Splitter
from regreport.data.usage import Usage
from regreport.model.design import Design, block_rows
from regreport.model.domain import Domain, Ruler
from regreport.model.prediction import Model
from regreport.model.study import Study

_IN_STEP = 0.999  # the correlation of a trend with the time
_YEAR = re.compile("(?i)year|yr")
_TIME = re.compile("(?i)date|trend")
_YEARS_AHEAD = 3.0
_GUESSED_SDS = 5  # beyond the distance that is usual for so many columns


@dataclass
class _Highest:
    """The few greatest values of each of some series, in rising order."""

    values: Array

    @classmethod
    def of(cls, series: Sequence[Array], few: int) -> Self:
        found = np.full((len(series), few), -np.inf)
        for row, values in zip(found, series, strict=True):
            values = values[~np.isnan(values)] if few > 1 else np.fmax.reduce(values, initial=-np.inf, keepdims=True)
            row[:] = np.sort(np.partition(np.append(row, values), -few)[-few:])
        return cls(found)

    def __iadd__(self, other: Self) -> Self:
        self.values = np.sort(np.hstack([self.values, other.values]))[:, -self.values.shape[1] :]
        return self

    def means(self) -> list[float]:
        return list(self.values.mean(axis=1).tolist())


def _ends(names: Sequence[str], splitter: Splitter, few: int, batch: Batch) -> _Highest:
    trains = np.flatnonzero(splitter.trains(batch))
    values = (batch.numbers[name].take(trains, mode="clip") for name in names)
    return _Highest.of([side for own in values for side in (-own, own)], few)


def _distances(ruler: Ruler | Model, splitter: Splitter, few: int, batch: Batch) -> _Highest:
    rows = batch[splitter.trains(batch)]
    return _Highest.of([ruler.distance(rows) if isinstance(ruler, Ruler) else ruler.predict(rows)["distance"]], few)


def _widened(low: float, high: float) -> list[float]:
    """To round numbers, from which no sum of rows can be worked out."""
    step = 10.0 ** math.floor(math.log10((high - low) / 4)) if high > low else 0.0
    return [math.floor(low / step) * step, math.ceil(high / step) * step] if step else [low, high]


def _ranges(design: Design, study: Study) -> dict[str, list[float]]:
    """Where rows are withheld, an end is the mean of the last few, rounded outwards."""
    measured = {name for node in design.formula.factors if not design.levels_of(node) for name in node.variables}
    names = [name for name in design.formula.predictors if name in measured and study.columns[name].number]
    ends = study.rows.reduce(partial(_ends, names, study.splitter, study.fewest_rows), LIGHT).means() if names else []
    return {
        name: _widened(-low, high) if study.fewest_rows > 1 else [-low, high]
        for name, low, high in zip(names, ends[::2], ends[1::2], strict=True)
        if math.isfinite(low + high)
    }


def _ahead(ranges: Mapping[str, list[float]], study: Study, usage: Usage) -> dict[str, float]:
    """Time may move on by as much as the training rows span, and a mere calendar year by a few."""
    numbers, found = study.sample.numbers, {}
    times = [name for name in (usage.order, usage.time) if name and name in numbers]
    for name, (low, high) in ranges.items():
        if isinstance(name, Lag):
            continue
        in_step = any(np.corrcoef(numbers[name], numbers[time])[0, 1] > _IN_STEP for time in times)
        if name in times or in_step or study.columns[name].date or _TIME.fullmatch(name):
            found[name] = high - low
        elif _YEAR.search(name) and low > 1000 and high < 2200:
            found[name] = _YEARS_AHEAD
    return found


def _columns_without(names: set[str], model: Model) -> list[int]:
    """Of the terms that use none of these."""
    spans = (span for span in model.design.spans if any(names & set(node.variables) for node in span.factors))
    left_out = {column for span in spans for column in span.columns}
    return [column for column in model.fit.columns if column not in left_out]


def domain_of(fitted: Fitted, usage: Usage) -> Domain:
    model, study, few = fitted.model, fitted.study, fitted.study.fewest_rows
    ranges = _ranges(model.design, study)
    ahead = _ahead(ranges, study, usage)
    columns = _columns_without(set(ahead), model) if ahead else None
    known = [_Highest.of([part.distance], few) for part in fitted.train] if columns is None else []
    if known:  # which spares a pass
        found = reduce(iadd, known)
    else:
        ruler = model if columns is None else Ruler(model.design, model.fit, columns)
        found = study.rows.reduce(partial(_distances, ruler, study.splitter, few), block_rows(model.design))
    farthest = float(f"{max(found.means()[0], 0):.{1 if few > 1 else 3}e}")
    return Domain(ranges=ranges, ahead=ahead, farthest=farthest, columns=columns)


def guessed_domain(model: Model, columns: Mapping[str, Column]) -> Domain:
    """A model of format 1 has no ranges, but its fit holds the means and covariances of its numeric terms."""
    design, fit = model.design, model.fit
    levelled = {name for node in design.formula.factors if design.levels_of(node) for name in node.variables}
    kept = _columns_without(levelled | {name for name, column in columns.items() if column.date}, model)
    total_weight = float(fit.inverse[0, 0] ** -2) if 0 in fit.columns else fit.n
    farthest = (math.sqrt(len(kept)) + _GUESSED_SDS) ** 2 / total_weight
    return Domain(ranges={}, ahead={}, farthest=farthest if model.weights else min(farthest, 1), columns=kept)
