"""Scoring new rows with a saved model: one output row for each input row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from regreport.config.schema import Data
from regreport.data.batch import Batch, Factor
from regreport.data.columns import Column
from regreport.data.parsing import Parse, check_agreement
from regreport.data.readers.source import Source
from regreport.data.screening import USED, Tally, is_missing
from regreport.errors import DataError
from regreport.model.fit import block_rows
from regreport.model.prediction import Model
from regreport.parallel import Pool
from regreport.report.exports import from_rows


def _all_rows(batch: Batch) -> tuple[Batch, Tally]:
    return batch, Tally(Counter({((), USED): len(batch)}))


@np.errstate(all="ignore")
def _scored(model: Model, columns: Mapping[str, Column], batch: Batch) -> pa.RecordBatch:
    design, values = model.design, model.predict(batch)
    del values["distance"]
    reasons = {f"{name} is missing": is_missing(batch, name) for name in design.formula.predictors}
    if (lost := np.isnan(values["fitted"])).any():
        for node in design.formula.factors:
            if levels := design.levels_of(node):
                reasons[f"{node.names[0]} has a new level"] = batch.factors[node.names[0]].recode(levels) < 0
            elif not node.options:
                reasons[f"{node} is undefined"] = ~np.isfinite(design.values(node, batch))
    reasons["the training rows do not determine a prediction"] = lost
    reasons["no weight, so no prediction interval"] = np.isnan(values["pi_low"])
    codes = np.select(list(reasons.values()), range(len(reasons)), -1)
    return from_rows(
        batch, columns, design.formula.predictors, values | {"reason": Factor(codes, tuple(reasons)).texts()}
    )


def score_source(
    model: Model,
    columns: Mapping[str, Column],
    id: str | None,
    source: Source,
    settings: Data,
    pool: Pool,
    offset: int,
) -> Iterator[pa.RecordBatch]:
    needed = model.design.formula.predictors
    present = {name: column for name, column in columns.items() if name in needed or source.matches(name)}
    present = present or {source.columns[0]: Column(source.columns[0])}  # a mean alone still needs rows
    levels = frozenset(level for known in model.design.levels.values() for level in known)
    parse = Parse(present, settings, _all_rows, id, levels=levels)

    def blocks() -> Iterator[Batch]:
        done = offset
        for batch in filter(None, parse.batches(source, pool, offset)):
            # After a fresh start, rows already scored are skipped: nothing in them was open to doubt.
            yield from batch[batch.row > done].blocks(block_rows(model.design))
            done = max(done, batch.row[-1])

    yield from pool.map(partial(_scored, model, present), blocks())
    check_agreement([(source.name, parse.spelling)] if parse.spelling else [], present)
    if not parse.tally.read:
        raise DataError(source.name, "It has no rows to score.", "Check the file.")
