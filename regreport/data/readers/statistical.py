"""SAS, Stata and SPSS files, with their labels. Their own missing-value codes arrive as missing."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from regreport.config.schema import Data
from regreport.data.cells import read_level
from regreport.data.readers.columnar import frame_columns
from regreport.data.readers.source import Piece, Source, piece_rows

_FORMATS = {
    ".xpt": ("read_xport", "SAS transport file"),
    ".dta": ("read_dta", "Stata file"),
    ".sav": ("read_sav", "SPSS file"),
    ".zsav": ("read_sav", "SPSS file"),
}
_CHUNK_CELLS = 20_000_000  # each chunk may have to skip the rows before it, so they are large


class Labelled(Source):
    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        self.path, self.encoding = path, settings.encoding
        self.function, description = _FORMATS[path.suffix.lower()]
        _, meta = self._read(metadataonly=True)
        super().__init__(name, meta.column_names)
        self.note(description)
        self.labels = {column: label for column, label in meta.column_names_to_labels.items() if label}
        self.value_labels = {
            column: {read_level(code): str(label) for code, label in labels.items()}
            for column, labels in meta.variable_value_labels.items()
        }

    def _read(self, **options: Any) -> Any:
        import pyreadstat

        return getattr(pyreadstat, self.function)(str(self.path), encoding=self.encoding, **options)

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        names = [self.columns[position] for position in positions]
        offset, chunk, size = 0, _CHUNK_CELLS // len(names), piece_rows(len(names))
        while offset % chunk == 0:
            frame = self._read(usecols=names, row_offset=offset, row_limit=chunk)[0]
            if not len(frame):
                return
            for start in range(0, len(frame), size):
                yield partial(frame_columns, frame[names].iloc[start : start + size], range(len(names)))
            offset += len(frame)


class Sas(Source):
    """Through pandas, which opens old files that pyreadstat rejects."""

    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        self.path, self.encoding = path, settings.encoding or "infer"
        with self._open(1) as reader:
            super().__init__(name, reader.column_names)
            self.labels = {column.name: column.label for column in reader.columns if column.label}
        self.note("SAS data set")

    def _open(self, size: int) -> Any:
        import pandas as pd

        return pd.read_sas(self.path, format="sas7bdat", encoding=self.encoding, chunksize=size)

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        with self._open(piece_rows(len(self.columns))) as reader:
            for frame in reader:
                yield partial(frame_columns, frame, positions)
