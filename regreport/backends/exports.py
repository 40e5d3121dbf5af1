"""Tables as CSV, Parquet and one workbook: uncut, unrounded, and with text that stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regreport.analysis.deciles import whole
from regreport.analysis.observations import DELETION, dfbetas, observe
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.columns import Column
from regreport.data.split import Splitter
from regreport.model.block import Block
from regreport.model.design import block_rows
from regreport.model.prediction import Model
from regreport.parallel import Pool
from regreport.report.blocks import ReportTable
from regreport.results.assemble import Outcome

Sheet = Iterable[pa.RecordBatch]
_FORMULA = r"^(\s*[=+@]|[\t\r]|\s*-.*[^0-9.])"  # a spreadsheet would run it
_SHEET_ROWS, _CELL_LENGTH = 1_048_576, 32_767


def from_table(table: ReportTable) -> list[pa.RecordBatch]:
    def array(values: Sequence[Any], numeric: bool) -> pa.Array:
        if numeric:
            numbers = np.array(values, float)
            return arrow.from_numpy(np.where(np.isfinite(numbers), numbers, np.nan))
        return pa.array(["" if value is None else str(value) for value in values], pa.string())

    columns = [column for column in table.columns if not column.forest]
    arrays = [array(column.values, column.numeric) for column in columns]
    return [pa.RecordBatch.from_arrays(arrays, [column.key for column in columns])]


def from_rows(
    batch: Batch,
    columns: Mapping[str, Column],
    predictors: Sequence[str],
    values: Mapping[str, Array | pa.Array],
) -> pa.RecordBatch:
    arrays = {"row": arrow.from_numpy(batch.row)} | ({} if batch.ids is None else {"id": batch.ids})
    for name in predictors:
        cells = batch.factors[name].texts() if name in batch.factors else arrow.from_numpy(batch.numbers[name])
        if columns[name].date and name not in batch.factors:
            cells = arrow.from_numpy(np.rint(batch.numbers[name] * 86400)).cast(pa.int64()).cast(pa.timestamp("s"))
        arrays[f"{name} (predictor)" if name in (*values, "row", "id") else name] = cells
    for name, cells in batch.kept.items():  # a predictor or an id gives way to its own cells
        taken = name in (*values, "row") or (name == "id" and name in arrays and name not in columns)
        arrays[f"{name} (kept)" if taken else name] = cells
    arrays |= {name: arrow.from_numpy(v) if isinstance(v, np.ndarray) else v for name, v in values.items()}
    return pa.RecordBatch.from_arrays(list(arrays.values()), list(arrays))


def _observed(
    model: Model,
    columns: Mapping[str, Column],
    splitter: Splitter,
    farthest: float,
    deletion: bool,
    batch: Batch,
) -> list[pa.RecordBatch]:
    trains = splitter.trains(batch)
    with np.errstate(all="ignore"):
        values = observe(model, batch, trains, farthest)
        if deletion:
            changes = np.where(trains[:, None], dfbetas(Block(model, batch)), np.nan)
            reported = (j for j in model.fit.columns if j in model.design.reported)
            values |= {f"dfbetas[{model.design.names[j]}]": changes[:, j] for j in reported}
    kept = {name: column for name, column in values.items() if deletion or name not in DELETION}
    subset = {"subset": Factor(trains.astype(np.int8), ("test", "train")).texts()}
    return [from_rows(batch, columns, model.design.formula.predictors, subset | kept)]


def observations(outcome: Outcome) -> Sheet:
    r, study = outcome.results, outcome.study
    work = partial(_observed, r.fitted, r.columns, study.splitter, r.farthest, True)
    return chain.from_iterable(study.rows.map(work, block_rows(r.fitted.design)))


def sheets(tables: Sequence[ReportTable], outcome: Outcome | None) -> Iterator[tuple[str, Sheet]]:
    """The printed decile tables hold the first rows of each tail; these hold all."""
    for table in tables:
        if outcome and (tail := re.fullmatch("deciles_(train|test)_(low|high)", table.name)):
            r, study = outcome.results, outcome.study
            work = partial(_observed, r.fitted, r.columns, study.splitter, r.farthest, False)
            batches = whole(getattr(getattr(r.deciles, tail[1]), tail[2]), study.rows)
            blocks = (block for batch in batches for block in batch.blocks(block_rows(r.fitted.design)))
            yield table.name, chain.from_iterable(map(work, blocks))
        else:
            yield table.name, from_table(table)


def _inert(column: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(column, _FORMULA, r"'\1") if arrow.is_text(column) else column


def _csv_chunk(item: tuple[int, pa.RecordBatch]) -> bytes:
    index, batch = item
    head, body = io.StringIO(), pa.BufferOutputStream()
    if not index:
        csv.writer(head, lineterminator="\n").writerow(_inert(pa.array(batch.schema.names, pa.string())).to_pylist())
    safe = pa.RecordBatch.from_arrays(list(map(_inert, batch.columns)), batch.schema.names)
    pyarrow.csv.write_csv(safe, body, pyarrow.csv.WriteOptions(include_header=False))
    return head.getvalue().encode() + bytes(body.getvalue())


def _write_csv(path: Path, sheet: Sheet, pool: Pool) -> None:
    with path.open("wb") as file:
        file.writelines((Pool() if pool.remote else pool).map(_csv_chunk, enumerate(sheet)))


def write_rows(path: Path, sheet: Sheet, pool: Pool) -> None:
    if path.suffix.lower() == ".csv":
        _write_csv(path, sheet, pool)
    elif path.suffix.lower() == ".xlsx":
        write_workbook(path, [("rows", sheet)], datetime.now(UTC).isoformat())
    else:
        _write_parquet(path, sheet)


def _write_parquet(path: Path, sheet: Sheet) -> None:
    import pyarrow.parquet

    batches = iter(sheet)
    first = next(batches)
    texts = [field.name for field in first.schema if field.type == pa.string()]
    with pyarrow.parquet.ParquetWriter(path, first.schema, use_dictionary=texts) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)


def write_workbook(path: Path, named: Iterable[tuple[str, Sheet]], time: str) -> None:
    """A table longer than a sheet goes on in another."""
    import xlsxwriter

    options: dict[str, Any] = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    options |= {"nan_inf_to_errors": True, "tmpdir": str(path.parent), "default_date_format": "yyyy-mm-dd"}
    options |= {"remove_timezone": True}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            book.set_properties({"created": datetime.fromisoformat(time).replace(tzinfo=None)})
            bold = book.add_format({"bold": True, "bottom": 1})
            for name, sheet in named:
                line, part = _SHEET_ROWS, 0
                for batch in sheet:
                    for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                        if line == _SHEET_ROWS:
                            line, part = 1, part + 1
                            page = book.add_worksheet(name if part == 1 else f"{name}_{part}")
                            page.add_write_handler(str, _write_text)
                            page.freeze_panes(1, 1)
                            page.set_column(0, len(row) - 1, 16)
                            page.write_row(0, 0, batch.schema.names, bold)
                        page.write_row(line, 0, row)
                        line += 1
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _write_text(page: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """Left to itself, xlsxwriter takes `{=...}` for an array formula, and ends a row at a text that is too long."""
    return page.write_string(row, column, text[:_CELL_LENGTH], style) if text else 0
