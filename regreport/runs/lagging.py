"""The lags of rows to score: from their own earlier rows, and else from the tail that the model keeps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport import limits
from regreport.config.lags import Lag
from regreport.config.schema import Data
from regreport.data.batch import Batch, Factor, concatenate
from regreport.data.columns import Column
from regreport.data.parsing import Parse
from regreport.data.readers.source import Source
from regreport.data.screening import Tally
from regreport.data.series import History, Series, gathered
from regreport.parallel import Pool


def _completed(series: Series, columns: Mapping[str, Column], batch: Batch) -> Batch:
    """Tomorrow's file need not have the response, nor say which group it belongs to."""
    numbers, factors, n = dict(batch.numbers), dict(batch.factors), len(batch)
    for name, level in zip(series.layout.groups, series.group, strict=True):
        factors.setdefault(name, Factor(np.zeros(n, np.int16), (level,)))
    for name in series.layout.sources:
        if columns[name].number:
            numbers.setdefault(name, np.full(n, np.nan))
        if columns[name].factor:
            factors.setdefault(name, Factor(np.full(n, -1, np.int16), ()))
    return replace(batch, numbers=numbers, factors=factors)


def _screen(series: Series, columns: Mapping[str, Column], batch: Batch) -> tuple[Batch, Tally]:
    return series.layout.screen(_completed(series, columns, batch))


@dataclass(frozen=True)
class Lagging:
    series: Series
    lags: Sequence[Lag]
    columns: Mapping[str, Column]
    histories: Sequence[History]
    """The first that has a value gives it."""

    def __call__(self, batch: Batch) -> Batch:
        batch = _completed(self.series, self.columns, batch)
        for history in self.histories:
            batch = history.with_lags(self.lags, batch)
        return batch


def read_lagging(
    series: Series,
    lags: Sequence[Lag],
    columns: Mapping[str, Column],
    sources: Iterable[Source],
    settings: Data,
    pool: Pool,
) -> Lagging:
    layout, batches, read = series.layout, list[Batch](), 0
    for source in sources:
        present = {
            name: columns[name] for name in layout.names if name in (layout.order, *layout.by) or source.matches(name)
        }
        parse = Parse(present, settings, partial(_screen, series, columns), None, numeric=frozenset(present))
        batches += gathered(parse.batches(source, pool, read), limits.SORT_BYTES)
        read += parse.tally.read
    known = [concatenate(batches)] if batches else []
    known += [series.tail_rows()] if series.tail else []
    return Lagging(series, lags, columns, [History.of(series, rows, columns[layout.order]) for rows in known])
