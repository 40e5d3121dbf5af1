"""Parquet, Feather and DataFrames: columns that already have types."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from regreport.config.schema import Data
from regreport.data.cells import read_level
from regreport.data.readers.grid import column_of
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.data.store import held


def _ordered_categories(source: Source, first: pa.RecordBatch) -> None:
    for name, column in zip(first.schema.names, first.columns, strict=True):
        if pa.types.is_dictionary(column.type) and column.type.ordered:
            source.categories[name] = list(map(read_level, column.dictionary.to_pylist()))


class Parquet(Source):
    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        import pyarrow.parquet

        self.path, self.schema = path, pyarrow.parquet.read_schema(path)
        super().__init__(name, self.schema.names)
        self.note("Parquet")

    def _batches(self, positions: Sequence[int], size: int) -> Iterator[list[pa.Array]]:
        import pyarrow.parquet

        fields = [self.schema.field(position) for position in positions]
        names = [field.name for field in fields]
        texts = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
        with pyarrow.parquet.ParquetFile(
            self.path, read_dictionary=texts, pre_buffer=False, buffer_size=1 << 16
        ) as file:
            for batch in file.iter_batches(size, columns=names):
                _ordered_categories(self, batch)
                yield [batch.column(name) for name in names]

    def head(self, positions: Sequence[int]) -> tuple[list[pa.Array], bool]:
        columns = next(self._batches(positions, 4096), [pa.nulls(0)] * len(positions))
        return columns, len(columns[0]) < 4096

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        return (partial(held, columns) for columns in self._batches(positions, piece_rows(len(positions))))


class Feather(Source):
    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        self.path = path
        super().__init__(name, pa.ipc.open_file(pa.memory_map(str(path))).schema.names)
        self.note("Feather")

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        file, size = pa.ipc.open_file(pa.memory_map(str(self.path))), piece_rows(len(positions))
        for index in range(file.num_record_batches):
            batch = file.get_batch(index).select(positions)
            _ordered_categories(self, batch)
            for start in range(0, len(batch), size):
                yield partial(held, batch.slice(start, size).columns)


def frame_columns(frame: Any, positions: Sequence[int]) -> list[pa.Array]:
    columns = []
    for series in (frame.iloc[:, position] for position in positions):
        try:
            column = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            column = column_of(series.astype(object).where(series.notna(), None).tolist())
        columns.append(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
    return columns


class Frame(Source):
    def __init__(self, frame: Any) -> None:
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        self.frame = frame.reset_index(named) if named else frame
        super().__init__("the DataFrame", list(self.frame.columns))
        for name, kind in zip(self.columns, self.frame.dtypes, strict=True):
            if kind == "category":
                self.categories[name] = list(map(read_level, kind.categories.tolist()))

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        size = piece_rows(len(positions))
        for start in range(0, len(self.frame), size):
            yield partial(frame_columns, self.frame.iloc[start : start + size], positions)
