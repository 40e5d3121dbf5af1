"""Parquet, Feather and tables in memory: columns that already have types."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from regreport.config.schema import Data
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.data.readers.typed import frame_columns, from_pandas, is_period, levels_of, plain
from regreport.data.store import held
from regreport.errors import DataError
from regreport.wording import say


class _Arrow(Source):
    def __init__(self, name: str, schema: pa.Schema) -> None:
        super().__init__(name, schema.names)
        self.schema = schema
        pandas = schema.pandas_metadata or {}
        self.index = {column for column in pandas.get("index_columns", ()) if isinstance(column, str)}
        # Parquet gives back categories of numbers as plain numbers, so only pandas' own note tells of them.
        noted = {own.get("field_name") for own in pandas.get("columns", ()) if own["pandas_type"] == "categorical"}
        from_r = b"r" in (schema.metadata or {})
        self._in_order = set()
        """Other dictionaries list their values as they first appear, which is no choice of a reference level."""
        for position, field in enumerate(schema):
            coded = pa.types.is_dictionary(field.type)
            if coded or field.name in noted:
                self.categories[self.columns[position]] = []
            if coded and (field.type.ordered or field.name in noted or from_r):
                self._in_order.add(position)

    def _plain(self, columns: Sequence[pa.Array], positions: Sequence[int]) -> list[pa.Array]:
        converted = []
        for position, column in zip(positions, columns, strict=True):
            field = self.schema.field(position)
            if self.as_format_1 and is_period(field):  # they were read as the numbers that pandas stores
                converted.append(getattr(column, "storage", column))
                continue
            converted.append(column := plain(column, field.metadata))
            if position in self._in_order:
                name = self.columns[position]
                self.categories[name] = list(dict.fromkeys([*self.categories[name], *levels_of(column.dictionary)]))
        return converted

    def _cut(self, table: pa.Table | pa.RecordBatch, positions: Sequence[int]) -> Iterator[Piece]:
        """`table` holds the columns at `positions`, and no others."""
        size = piece_rows(len(positions))
        for start in range(0, len(table), size):
            columns = [column.slice(start, size) for column in table.columns]
            yield partial(held, self._plain(columns, positions))


class Parquet(_Arrow):
    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        import pyarrow.parquet

        super().__init__(name, pyarrow.parquet.read_schema(path))
        self.path = path
        self.note("read_parquet")

    def _batches(self, positions: Sequence[int], size: int) -> Iterator[list[pa.Array]]:
        import pyarrow.parquet

        fields = [self.schema.field(position) for position in positions]
        names = [field.name for field in fields]
        texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
        with pyarrow.parquet.ParquetFile(
            self.path, read_dictionary=texts, pre_buffer=False, buffer_size=1 << 16
        ) as file:
            for batch in file.iter_batches(size, columns=names):
                yield self._plain([batch.column(name) for name in names], positions)

    def head(self, positions: Sequence[int]) -> tuple[list[pa.Array], bool]:
        columns = next(self._batches(positions, 4096), [pa.nulls(0)] * len(positions))
        return columns, len(columns[0]) < 4096

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        return (partial(held, columns) for columns in self._batches(positions, piece_rows(len(positions))))


def _open_feather(file: pa.OSFile, positions: Sequence[int] = ()) -> pa.ipc.RecordBatchFileReader:
    """It reads the columns at `positions`, or else all. The file is not mapped, which would lock it on Windows."""
    options = pa.ipc.IpcReadOptions(included_fields=list(positions))
    try:
        return pa.ipc.open_file(file, options=options)
    except TypeError:
        # Once pandas has registered its interval type, that type fails on a column from `pd.cut`.
        import pandas as pd

        interval = pa.array(pd.interval_range(0, 1).array).type
        pa.unregister_extension_type(interval.extension_name)
        try:
            return pa.ipc.open_file(file, options=options)
        finally:
            pa.register_extension_type(interval)


class Feather(_Arrow):
    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        with pa.OSFile(str(path)) as file:
            super().__init__(name, _open_feather(file).schema)
        self.path = path
        self.note("read_feather")

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        stored = sorted(set(positions))
        with pa.OSFile(str(self.path)) as file:
            reader = _open_feather(file, stored)
            for index in range(reader.num_record_batches):
                batch = reader.get_batch(index).select([stored.index(position) for position in positions])
                yield from self._cut(batch, positions)


class Stream(_Arrow):
    """A polars DataFrame, an Arrow table, or whatever else has Arrow's C stream interface."""

    def __init__(self, stream: Any) -> None:
        self.table = pa.table(stream)
        super().__init__(say("source_table"), self.table.schema)

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        return self._cut(self.table.select(list(positions)), positions)


class Frame(Source):
    def __init__(self, frame: Any) -> None:
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self.frame = frame.reset_index(named) if named else frame
        super().__init__(say("source_frame"), list(self.frame.columns))
        self.index = set(self.columns[: len(named)])
        for name, kind in zip(self.columns, self.frame.dtypes, strict=True):
            if kind == "category":
                self.categories[name] = levels_of(from_pandas(kind.categories.to_series()))

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        size = piece_rows(len(positions))
        for start in range(0, len(self.frame), size):
            yield partial(frame_columns, self.frame.iloc[start : start + size], positions)


def in_memory(table: Any) -> Source:
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return Frame(table)
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "iloc"):
        return Stream(table)
    remedy = "Give a pandas or polars DataFrame, or an Arrow table. For a file, use `regreport.run`."
    raise DataError("data", f"A {type(table).__name__} is not a table.", remedy)
