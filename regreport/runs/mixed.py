"""Scoring rows of several groups, each with the model of its own group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from regreport.backends.exports import from_rows
from regreport.config.lags import lags_in
from regreport.config.schema import Config
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.columns import Column
from regreport.data.readers.source import Source
from regreport.data.screening import Group
from regreport.data.series import Series
from regreport.model.design import block_rows
from regreport.parallel import Pool
from regreport.runs.chaining import ForecastLags, awaiting, carried_lags, forecast_lags
from regreport.runs.extras import Extras
from regreport.runs.lagging import Lagging
from regreport.runs.saved import GroupModels, Saved
from regreport.runs.scoring import (
    columns_to_read,
    for_new_rows,
    in_turn,
    lagged_rows,
    lagging_for,
    new_rows,
    predictions,
)

Sources = Callable[[], Iterator[Source]]
"""Opens the files afresh, since lags need a reading of their own."""


def shared_columns(by: Sequence[Column], each: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
    """A file is read once for all groups, whose columns differ only in the levels that they have met."""
    shared = {column.name: column for column in by}
    for name, column in (item for columns in each for item in columns.items()):
        so_far = shared.get(name, column)
        shared[name] = replace(
            so_far,
            number=so_far.number or column.number,
            known=tuple(dict.fromkeys([*so_far.known, *column.known])),
            labels=so_far.labels | column.labels,
            own_labels=so_far.own_labels | column.own_labels,
        )
    return shared


def members(batch: Batch, by: Sequence[Column]) -> Iterator[tuple[Group, Array]]:
    """Unlike a run, this has no limit on the number of groups: any number may be unknown."""
    factors, index = [batch.factors[column.name] for column in by], np.zeros(len(batch), np.int64)
    for factor in factors:
        index = np.unique(index * (len(factor.levels) + 1) + factor.codes + 1, return_inverse=True)[1]
    for rows in np.split(np.argsort(index, kind="stable"), np.cumsum(np.bincount(index))[:-1]):
        yield tuple(own.levels[own.codes[rows[0]]] if own.codes[rows[0]] >= 0 else "" for own in factors), rows


@dataclass(frozen=True)
class _Scorer:
    groups: GroupModels
    own_columns: Mapping[Group, Mapping[str, Column]]
    columns: Mapping[str, Column]
    extras: Extras

    def _predictions(self, group: Group, batch: Batch) -> pa.Table:
        model = self.groups.fitted[group].model
        blocks = batch.blocks(block_rows(model.design))
        work = partial(predictions, model, self.own_columns[group], self.extras)
        return pa.concat_tables(pa.table(work(block)) for block in blocks)

    def schema(self, batch: Batch) -> pa.Schema:
        """Every batch must have the same columns, whichever groups are in it."""
        schema = pa.unify_schemas([self._predictions(group, batch[:1]).schema for group in self.groups.fitted])
        return schema.remove(schema.get_field_index("reason")).append(schema.field("reason"))

    def _reason(self, group: Group) -> str:
        if group in self.groups.models:
            return "its group was not fitted"
        lacking = [column.name for column, value in zip(self.groups.by, group, strict=True) if not value]
        return f"{lacking[0]} is missing" if lacking else "its group has no model"

    def scored(self, schema: pa.Schema, batch: Batch) -> pa.RecordBatch:
        tables, places, reasons = [schema.empty_table()], [], dict[str, list[Array]]()
        for group, rows in members(batch, self.groups.by):
            if group in self.groups.fitted:
                tables.append(self._predictions(group, batch[rows]))
                places.append(rows)
            else:
                reasons.setdefault(self._reason(group), []).append(rows)
        for reason, parts in reasons.items():
            places.append(np.concatenate(parts))
            unscored = {"extrapolated": False, "extrapolated_in": "", "reason": reason}
            tables.append(pa.table({name: pa.repeat(value, len(places[-1])) for name, value in unscored.items()}))
        table = pa.concat_tables(tables, promote_options="default").take(np.argsort(np.concatenate(places)))
        values = {name: table[name].combine_chunks() for name in schema.names}
        return from_rows(batch, self.columns, self.groups.shown, values)


def _joined(series: Sequence[Series]) -> Series:
    """With the tails of all. Each row of a tail names its group, so no lag reaches from one into another."""
    tails = [own.tail for own in series if own.tail]
    tail = {
        kind: {name: [value for own in tails for value in own[kind][name]] for name in names}
        for kind, names in (tails[0].items() if tails else ())
    }
    return replace(series[0], tail=tail)


def _laggings(groups: GroupModels, sources: Sources, config: Config, pool: Pool) -> Iterator[Lagging | None]:
    """One serves all the groups that have the same lags."""
    alike: dict[tuple[object, ...], list[Saved]] = {}
    for saved in groups.fitted.values():
        if series := saved.model.series:
            alike.setdefault((series.layout, *lags_in(saved.model.design.formula.predictors)), []).append(saved)
    for models in alike.values():
        series = _joined([model.series for model, _, _ in models if model.series])
        columns = shared_columns(groups.by, [own for _, own, _ in models])
        yield lagging_for(replace(models[0].model, series=series), columns, sources(), config, pool)


def _forecast_lags(groups: GroupModels, batches: Iterable[Batch]) -> Iterator[ForecastLags]:
    chained = {group: saved for group, saved in groups.fitted.items() if carried_lags(saved.model)}
    own: dict[Group, list[Batch]] = {group: [] for group in chained}
    for batch in batches if chained else ():
        batch = awaiting(groups.first.model, batch)
        for group, rows in members(batch, groups.by) if len(batch) else ():
            own.get(group, []).append(batch[rows])
    return (forecast_lags(model, columns, own[group]) for group, (model, columns, _) in chained.items())


def score_mixed(
    groups: GroupModels, sources: Sources, earlier: Sources, config: Config, pool: Pool, extras: Extras
) -> Iterator[pa.RecordBatch]:
    """Lags are looked up in `earlier`."""

    def grouped(sources: Sources) -> Iterator[Source]:
        """Without a group's column, a search for lags would take all the rows for one series."""
        for source in sources():
            for column in groups.by:
                source.position(column.name, "data")
            yield source

    (first_model, _, id), fitted, done = groups.first, groups.fitted.items(), 0
    by = [for_new_rows(column, first_model, config) for column in groups.by]

    def scorer_of(source: Source) -> _Scorer:
        own = {group: columns_to_read(model, columns, source, config) for group, (model, columns, _) in fitted}
        return _Scorer(groups, own, shared_columns(by, list(own.values())), extras)

    awaited = first_model.design.formula.response.names
    known = partial(in_turn, list(filter(None, _laggings(groups, partial(grouped, earlier), config, pool))))
    rows = lagged_rows(lambda source: scorer_of(source).columns, awaited, grouped(sources), config, pool, known)
    lagging = partial(in_turn, [known, *_forecast_lags(groups, rows)])
    for source in grouped(sources):
        scorer = scorer_of(source)
        batches = new_rows(scorer.columns, id, source, config, pool, done, lagging, keep=extras.keep, awaited=awaited)
        first = next(batches)
        for batch in pool.map(partial(scorer.scored, scorer.schema(first)), chain([first], batches)):
            done += len(batch)
            yield batch
