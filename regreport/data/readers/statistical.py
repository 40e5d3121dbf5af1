"""SAS, Stata and SPSS files, with their labels. Their own missing-value codes arrive as missing."""

import mmap
import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from regreport.config.schema import Data
from regreport.data.cells import read_level
from regreport.data.readers.calendars import SAS, SPSS, STATA, Calendar, in_calendar
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.data.readers.typed import frame_columns
from regreport.errors import DataError


class _Format(NamedTuple):
    function: str
    note: str
    calendars: dict[str, Calendar]
    encoding: str
    """For text that is not UTF-8 as it stands. Naming UTF-8 drops the half letter at the end of a cut label."""


_SPSS = _Format("read_sav", "read_spss", SPSS, "utf-8")
_FORMATS = {
    ".sas7bdat": _Format("read_sas7bdat", "read_sas", SAS, "utf-8"),
    ".xpt": _Format("read_xport", "read_sas_transport", SAS, "cp1252"),
    ".dta": _Format("read_dta", "read_stata", STATA, "utf-8"),
    ".sav": _SPSS,
    ".zsav": _SPSS,
}
_CHUNK_CELLS = 20_000_000  # each chunk may have to skip the rows before it, so they are large


def _dated(frame: Any, displays: Sequence[str | None], calendars: dict[str, Calendar]) -> list[pa.Array]:
    columns = frame_columns(frame, range(len(displays)))
    return [in_calendar(column, display, calendars) for column, display in zip(columns, displays, strict=True)]


class Labelled(Source):
    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        self.path, self.encoding, self.format = path, settings.encoding, _FORMATS[path.suffix.lower()]
        _, meta = self._read(metadataonly=True)
        super().__init__(name, meta.column_names)
        self.note(self.format.note)
        self.displays = meta.original_variable_types
        self.labels = {column: label.strip() for column, label in meta.column_names_to_labels.items() if label}
        self.value_labels = {
            column: {read_level(code): str(label) for code, label in labels.items()}
            for column, labels in meta.variable_value_labels.items()
        }
        self.scales = {column for column, measure in meta.variable_measure.items() if measure == "scale"}

    def _read(self, **options: Any) -> Any:
        import pyreadstat

        read = partial(getattr(pyreadstat, self.format.function), str(self.path))
        options["disable_datetime_conversion"] = not self.as_format_1  # then only the formats that it knows were dates
        try:
            return read(encoding=self.encoding, **options)
        except UnicodeDecodeError:
            return read(encoding=self.encoding or self.format.encoding, **options)

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        names = [self.columns[position] for position in positions]
        displays = [None if self.as_format_1 else self.displays.get(name) for name in names]
        offset, chunk, size = 0, _CHUNK_CELLS // len(names), piece_rows(len(names))
        while offset % chunk == 0:
            frame = self._read(usecols=names, row_offset=offset, row_limit=chunk)[0]
            if not len(frame):
                return
            for start in range(0, len(frame), size):
                yield partial(_dated, frame[names].iloc[start : start + size], displays, self.format.calendars)
            offset += len(frame)


class Sas(Source):
    """Through pandas, which opens old files that pyreadstat rejects."""

    def __init__(self, path: Path, name: str, settings: Data) -> None:
        self.path, self.encoding = path, settings.encoding or "infer"
        with self._open(1) as reader:
            super().__init__(name, reader.column_names)
            self.labels = {column.name: column.label for column in reader.columns if column.label}
            self.displays = [column.format for column in reader.columns]
            self.deleted = _deleted_rows(path, reader)
        self.note("read_sas")

    def _open(self, size: int) -> Any:
        from pandas.io.sas.sas7bdat import SAS7BDATReader

        return SAS7BDATReader(self.path, encoding=self.encoding, chunksize=size, convert_dates=self.as_format_1)

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        displays = [None if self.as_format_1 else self.displays[position] for position in positions]
        with self._open(piece_rows(len(self.columns))) as reader:
            for frame in reader:
                yield partial(_dated, frame.iloc[:, list(positions)], displays, SAS)


def _deleted_rows(path: Path, reader: Any) -> int:
    """The row-size subheader has the length of a row, the number of rows and then the number marked as deleted."""
    integer = struct.Struct(reader.byte_order + ("q" if reader.U64 else "i"))
    known = integer.pack(reader.row_length) + integer.pack(reader.row_count)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return int(integer.unpack_from(content, content.find(known, reader.header_length) + len(known))[0])


def open_sas(path: Path, name: str, settings: Data, wanted: Sequence[str]) -> Source:
    """pandas would bring deleted rows back, and fails on a cut label, so pyreadstat takes those files."""
    try:
        source = Sas(path, name, settings)
    except UnicodeDecodeError:
        return Labelled(path, name, settings, wanted)
    if not source.deleted:
        return source
    import pyreadstat

    try:
        return Labelled(path, name, settings, wanted)
    except pyreadstat.ReadstatError:
        cause = "It holds rows that are marked as deleted, in a layout that does not show which."
        raise DataError(name, cause, "Copy it with a DATA step, and name the copy in `data.path`.") from None
