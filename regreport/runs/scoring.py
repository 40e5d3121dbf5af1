"""Scoring new rows with a saved model: one output row for each input row."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from regreport.config.schema import Data
from regreport.data.batch import Batch, Factor
from regreport.data.cells import Unsettled
from regreport.data.cleaning import Cleaner
from regreport.data.columns import Column
from regreport.data.readers import reading
from regreport.data.readers.source import Source
from regreport.data.scan import typed_pieces
from regreport.data.screening import USED, Tally, is_missing
from regreport.data.survey import survey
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
    codes = {name: column.missing for name, column in present.items()}
    done = 0
    for thorough in (False, True):
        with reading(source.name):
            spelling = survey(source, settings, codes, thorough)
        # A marker that training took for a level is still one.
        known = {level for levels in model.design.levels.values() for level in levels}
        cleaner = Cleaner(present, replace(spelling, markers=spelling.markers - known), settings.date_format, id)
        try:
            batches = (batch[batch.row > done] for batch, _, _ in typed_pieces(source, cleaner, _all_rows, pool))
            blocks = (
                replace(block, row=block.row + offset)
                for batch in batches
                for block in batch.blocks(4 * block_rows(model.design))
            )
            for scored in pool.map(partial(_scored, model, present), blocks):
                done += len(scored)
                yield scored
            break
        except Unsettled:
            continue
    if not done:
        raise DataError(source.name, "It has no rows to score.", "Check the file.")
