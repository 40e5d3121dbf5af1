"""Scoring new rows with a saved model: one output row for each input row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from regreport.backends.exports import from_rows
from regreport.config.formula import Formula
from regreport.config.lags import Lag, lags_in, source_of
from regreport.config.schema import Config, Data, Variable
from regreport.data import arrow
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch, Factor
from regreport.data.cells import Calendar, read_level
from regreport.data.columns import Column
from regreport.data.parsing import Parse, check_agreement
from regreport.data.readers import open_file
from regreport.data.readers.source import Source
from regreport.data.screening import USED, Tally, is_missing
from regreport.errors import DataError, OutputError, RegreportError
from regreport.model.design import block_rows
from regreport.model.domain import extrapolations
from regreport.model.prediction import Model
from regreport.parallel import Pool
from regreport.runs.chaining import WIDENING, carried_lags
from regreport.runs.extras import JUDGED, Extras, explained, judged, reference_limits, response_columns
from regreport.runs.lagging import Lagging, read_lagging
from regreport.runs.marks import repair_marks
from regreport.text import fold


def _all_rows(batch: Batch) -> tuple[Batch, Tally]:
    return batch, Tally(Counter({((), USED): len(batch)}))


def own_columns(model: Model) -> list[str]:
    """Those that a row must itself have for its predictors."""
    predictors, series = model.design.formula.predictors, model.series
    placing = (series.layout.order, *series.layout.by) if series and lags_in(predictors) else ()
    return [name for name in dict.fromkeys((*predictors, *placing)) if not isinstance(name, Lag)]


@np.errstate(all="ignore")
def predictions(model: Model, columns: Mapping[str, Column], extras: Extras, batch: Batch) -> dict[str, pa.Array]:
    """The columns that follow a row's own."""
    design, batch = model.design, model.design.repairs.apply(batch)
    values = model.predict(batch, batch.numbers.get(WIDENING))
    reasons = {f"{name} is missing": is_missing(batch, name) for name in own_columns(model)}
    for lag in lags_in(design.formula.predictors):
        reasons[f"{lag} is missing: {columns[lag].label} is not known"] = is_missing(batch, lag)
    for name in design.formula.predictors:
        if (known := columns[name].known) and name in batch.factors:
            reasons[f"{name} has a new level"] = unknown = batch.factors[name].recode(known) < 0
            if unknown.any():
                values = {key: np.where(unknown, np.nan, column) for key, column in values.items()}
    for node in design.formula.factors:
        if node.aspect and (levels := design.levels_of(node)):
            reason = f"no training row has this {node.op} of {node.aspect.column}"
            reasons[reason] = factor_of(node, batch).recode(levels) < 0
    for factor in design.absorbed.factors if design.absorbed else ():
        reasons[f"{factor.name} is missing"] = is_missing(batch, factor.name)
        reasons[f"{factor.name} has a new level"] = factor.of(batch) < 0
    if (lost := np.isnan(values["fitted"])).any():
        for node in design.formula.factors:
            if not (design.levels_of(node) or node.options):
                reasons[f"{node} is undefined"] = ~np.isfinite(design.values(node, batch))
    reasons["the training rows do not determine a prediction"] = lost
    reasons["no weight, so no prediction interval"] = np.isnan(values["pi_low"])
    codes = np.select(list(reasons.values()), range(len(reasons)), -1)
    assert model.domain
    outside, blamed = extrapolations(model.domain, model.ruler, batch, values.pop("distance"))
    values |= judged(model, batch, values["fitted"]) if extras.observed else {}
    values |= reference_limits(model, batch, values["fitted"]) if model.centile_levels else {}
    values |= explained(model, batch, values["fitted"]) if extras.contributions else {}
    arrays = {name: arrow.from_numpy(own) for name, own in (values | {"extrapolated": outside}).items()}
    arrays |= {"extrapolated_in": blamed.texts()} | repair_marks(design.repairs, batch)
    if carried_lags(model):
        arrays["from_forecast"] = arrow.from_numpy(
            np.isfinite(batch.numbers.get(WIDENING, np.full(len(batch), np.nan)))
        )
    return arrays | {"reason": Factor(codes, tuple(reasons)).texts()}


def scored_rows(model: Model, columns: Mapping[str, Column], extras: Extras, batch: Batch) -> pa.RecordBatch:
    return from_rows(batch, columns, model.design.formula.predictors, predictions(model, columns, extras, batch))


def for_new_rows(column: Column, model: Model, config: Config) -> Column:
    """Read as in training, except where the settings for the new data say otherwise."""
    design, trained, settings = model.design, column.calendar, config.data
    dummies = (design.levels_of(node) for node in design.formula.factors if node.variables == (column.name,))
    calendar = Calendar(
        pattern=settings.date_format or trained.pattern,
        latest_year=settings.latest_year or trained.latest_year,
        utc=trained.utc,
    )
    codes = settings.missing if isinstance(settings.missing, list) else settings.missing.get(column.name, [])
    missing = (*column.missing, *map(read_level, [*codes, *config.variables.get(column.name, Variable()).missing]))
    return replace(column, known=next(filter(None, dummies), column.known), calendar=calendar, missing=missing)


def lagging_for(
    model: Model, columns: Mapping[str, Column], sources: Iterable[Source], config: Config, pool: Pool
) -> Lagging | None:
    """It reads all of the sources, since a row's lag may lie in any of them."""
    if not (model.series and (lags := lags_in(model.design.formula.predictors))):
        return None
    read = {name: for_new_rows(column, model, config) for name, column in columns.items()}
    for lag in lags:  # so that earlier rows spell their levels as the model does
        read[lag.source] = replace(read[lag.source], known=read[lag.source].known or read[lag].known)
    return read_lagging(model.series, lags, read, sources, config.data, pool)


def columns_to_read(model: Model, columns: Mapping[str, Column], source: Source, config: Config) -> dict[str, Column]:
    needed, absorbed = (*own_columns(model), *model.design.formula.absorb), model.design.absorbed
    if absorbed and not absorbed.effects:
        cause = "Its absorbed effects are withheld, since each rests on a few rows."
        raise DataError("model.json", cause, "Fit it again with `report.row_level: true`.")
    columns = {**columns, **response_columns(model, columns)}
    lags: dict[str, Column]
    lags = {lag: for_new_rows(columns[lag], model, config) for lag in lags_in(model.design.formula.predictors)}
    present = {name: columns[name] for name in columns if name in needed or (name not in lags and source.matches(name))}
    present = present or {source.columns[0]: Column(source.columns[0])}  # a mean alone still needs rows
    return {name: for_new_rows(column, model, config) for name, column in present.items()} | lags


def new_rows(
    columns: Mapping[str, Column],
    id: str | None,
    source: Source,
    config: Config,
    pool: Pool,
    offset: int,
    lagging: Callable[[Batch], Batch] | None,
    *,
    keep: Sequence[str] = (),
    awaited: Iterable[str] = (),
) -> Iterator[Batch]:
    """Every row once, in batches that are never empty."""
    present = {name: column for name, column in columns.items() if not isinstance(name, Lag)}
    parse = Parse(present, config.data, _all_rows, id, derive=lagging, numeric=frozenset(present))
    parse, done = replace(parse, keep=keep, awaited=frozenset(awaited)), offset
    for batch in filter(None, parse.batches(source, pool, offset)):
        # After a fresh start, rows already scored are skipped: nothing in them was open to doubt.
        if batch.row[-1] > done:
            yield batch[batch.row > done]
            done = batch.row[-1]
    check_agreement([(source.name, parse.spelling)] if parse.spelling else [], present)
    if not parse.tally.read:
        raise DataError(source.name, "It has no rows to score.", "Check the file.")


def lagged_rows(
    columns_of: Callable[[Source], Mapping[str, Column]],
    response: Sequence[str],
    sources: Iterable[Source],
    config: Config,
    pool: Pool,
    lagging: Callable[[Batch], Batch],
) -> Iterator[Batch]:
    """Those of all the sources, numbered as they will be when they are scored."""
    done = 0
    for source in sources:
        for batch in new_rows(columns_of(source), None, source, config, pool, done, lagging, awaited=response):
            done += len(batch)
            yield batch


def in_turn(steps: Sequence[Callable[[Batch], Batch]], batch: Batch) -> Batch:
    for step in steps:
        batch = step(batch)
    return batch


def score_source(
    model: Model,
    columns: Mapping[str, Column],
    id: str | None,
    source: Source,
    config: Config,
    pool: Pool,
    offset: int,
    lagging: Callable[[Batch], Batch] | None,
    extras: Extras,
) -> Iterator[pa.RecordBatch]:
    read = columns_to_read(model, columns, source, config)
    awaited = model.design.formula.response.names
    batches = new_rows(read, id, source, config, pool, offset, lagging, keep=extras.keep, awaited=awaited)
    blocks = (block for batch in batches for block in batch.blocks(block_rows(model.design)))
    return pool.map(partial(scored_rows, model, read, extras), blocks)


def check_target(target: Path, inputs: Sequence[Path], formula: Formula, keep: Sequence[str] = ()) -> None:
    """Predictions never take the place of the model, the rows to score, or data that the model may be fitted to."""
    places = [place for place in (target, *target.absolute().parents) if place.exists()]
    if any(given.exists() and given.samefile(place) for given in inputs for place in places):
        raise OutputError(str(target), "It would replace, or join, the input.", "Choose another name or folder.")
    if target.is_file() and _holds_training_data(target, formula, keep):
        cause = f"It may be the data that the model of {formula.response.names[0]} was fitted to."
        raise OutputError(str(target), cause, "Choose another name, or move that file away.")


def _holds_training_data(path: Path, formula: Formula, keep: Sequence[str]) -> bool:
    """Known by its columns, since the file may have grown or moved since the fit."""
    names = list(map(source_of, formula.names))
    try:
        source = open_file(path, path.name, Data(path=[path.name]), names)
    except RegreportError:
        return path.stat().st_size > 0  # what cannot be read here may have been read with other settings
    scored = source.columns[:1] == ["row"] and source.matches("ci_low") and source.matches("reason")
    unnamed = all(re.fullmatch(r"V[0-9]+", name) for name in names)
    holds_response = all(source.matches(source_of(name)) for name in formula.response.names)
    if scored and {*map(fold, formula.response.names)} <= {*map(fold, (*keep, *JUDGED))}:
        return False  # an earlier output, to which `predict` itself gave that column
    return holds_response or (unnamed and not scored)
