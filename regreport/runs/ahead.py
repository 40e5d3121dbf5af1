"""`--ahead`: the rows that follow the end of each series in a file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from regreport.config.schema import Config
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.columns import Column
from regreport.data.steps import Step, find_step
from regreport.errors import ConfigError, DataError
from regreport.model.prediction import Model
from regreport.parallel import Pool
from regreport.runs.mixed import Sources
from regreport.runs.scoring import for_new_rows, new_rows, own_columns
from regreport.text import listing

_OWN_ROWS = "Put the coming rows in a file, with those columns and no response, and score it without `--ahead`."


def _placing(model: Model, columns: Mapping[str, Column], groups: Sequence[str]) -> tuple[str, list[str]]:
    """The column of times, and those that tell one series from another."""
    series, needed = model.series, own_columns(model)
    times = [name for name in needed if columns[name].date or (model.domain and name in model.domain.ahead)]
    order = series.layout.order if series else next(iter(times), None)
    if not order:
        remedy = "Add a term in time to the formula, such as `weekday(day)` or `lag(y)`."
        raise ConfigError("--ahead", "The model has no date and no lag, so every step would be the same.", remedy)
    units = list(dict.fromkeys([*groups, *(series.layout.by if series else ()), *model.design.formula.absorb]))
    if unknown := [name for name in needed if name not in (order, *units)]:
        raise ConfigError("--ahead", f"The model needs the future values of {listing(unknown)}.", _OWN_ROWS)
    return order, units


def _step_of(times: Array, order: Column) -> Step:
    times = np.unique(times)
    if not (step := find_step(times[:-1], times[1:], dates=order.date)):
        raise DataError(
            "--ahead", f"{order.name} keeps to no regular step in this file.", "Name the file of the series."
        )
    return step


def _times(days: Array, column: Column) -> pa.Array:
    if not column.date:
        return arrow.from_numpy(days if (days % 1).any() else days.astype(np.int64))
    seconds = arrow.from_numpy(np.rint(days * 86400).astype(np.int64)).cast(pa.timestamp("s"))
    return seconds if (days % 1).any() else seconds.cast(pa.date32())


def rows_ahead(
    model: Model,
    columns: Mapping[str, Column],
    groups: Sequence[str],
    steps: int,
    sources: Sources,
    config: Config,
    pool: Pool,
) -> pa.Table:
    """A series ends with its last row that has a response."""
    (order, units), response = _placing(model, columns, groups), model.design.formula.response.names[0]
    read = {
        name: for_new_rows(columns.get(name) or Column(name, number=True), model, config) for name in (order, response)
    }
    read[order] = replace(read[order], number=True)
    seen = []
    for source in sources():
        for batch in filter(None, new_rows(read, None, source, config, pool, 0, None, keep=units, awaited=[response])):
            batch = batch[np.isfinite(batch.numbers[order] + batch.numbers[response])]
            seen.append(pa.table([arrow.from_numpy(batch.numbers[order]), *batch.kept.values()], [order, *units]))
    table = pa.concat_tables(seen)
    if not len(table):
        raise DataError("--ahead", f"No row has both {order} and {response}.", "Name the file of the series.")
    step = model.series.step if model.series else _step_of(table[order].to_numpy(), read[order])
    ends = table.group_by(units, use_threads=False).aggregate([(order, "max")])
    times = step.following(ends[f"{order}_max"].to_numpy(), steps).ravel()
    each = ends.take(np.repeat(np.arange(len(ends)), steps))
    return pa.table({order: _times(times, read[order])} | {name: each[name] for name in units})
