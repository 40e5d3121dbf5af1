"""One reader per format. To add a format, write a Source and list its extensions here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from regreport.config.schema import Config, Data
from regreport.data.cells import Unsettled
from regreport.data.readers.columnar import in_memory
from regreport.data.readers.folders import check_copies, partitions, parts_of
from regreport.data.readers.source import Source
from regreport.data.readers.views import Partition, chosen_rows
from regreport.errors import DataError, RegreportError
from regreport.text import nearest

_READERS = {
    "delimited:Delimited": (".csv", ".tsv", ".txt", ".dat", ".data", ".tab", ".psv", ".gz", ".bz2", ".zst"),
    "workbook:Workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "columnar:Parquet": (".parquet", ".pq"),
    "columnar:Feather": (".feather", ".arrow"),
    "statistical:open_sas": (".sas7bdat",),
    "statistical:Labelled": (".xpt", ".dta", ".sav", ".zsav"),
}
_BY_SUFFIX = {suffix: reader for reader, suffixes in _READERS.items() for suffix in suffixes}


def find_files(config: Config, paths: Sequence[str], key: str) -> dict[str, Path]:
    """Each file under the name that the report gives it, which is never an absolute path."""
    files: dict[str, Path] = {}
    output = config.locate(config.output.dir).resolve()
    for given in paths:
        path = config.locate(given)
        if not path.exists():
            match = path.parent.is_dir() and nearest(path.name, (other.name for other in path.parent.iterdir()))
            remedy = f"Did you mean {match!r}?" if match else "Paths are relative to the config file."
            raise DataError(key, f"{given} does not exist.", remedy)
        parts = parts_of(path, output, _BY_SUFFIX, key) if path.is_dir() else [path]
        if not parts:
            raise DataError(key, f"The folder {given} holds no data files.", "Name a file, or a folder of parts.")
        for part in parts:
            if part in files.values():
                raise DataError(key, f"{part.name} is listed twice.", "List each file once.")
            name = part.relative_to(path.parent).as_posix()
            files[name if name not in files else f"{name} ({len(files) + 1})"] = part
    if len(files) > 1:
        check_copies(files, key, lambda name: open_file(files[name], name, config.data, []))
    return files


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Each library has its own exceptions for a damaged file."""
    try:
        yield
    except (RegreportError, MemoryError, Unsettled):
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200] or type(error).__name__
        remedy = "Check that it is whole, and that its extension matches its format."
        raise DataError(name, f"Cannot read the file ({reason}).", remedy) from None


def open_file(path: Path, name: str, settings: Data, wanted: Sequence[str], as_format_1: bool = False) -> Source:
    module, reader = _BY_SUFFIX.get(path.suffix.lower(), _BY_SUFFIX[".csv"]).split(":")
    with reading(name):
        source: Source = getattr(import_module(f"{__name__}.{module}"), reader)(path, name, settings, wanted)
    source.as_format_1 = as_format_1
    source = chosen_rows(source, settings)
    return Partition(source, values) if not as_format_1 and (values := partitions(name)) else source


def open_table(table: Any, settings: Data) -> Source:
    """A pandas DataFrame, or anything that gives an Arrow stream."""
    return chosen_rows(in_memory(table), settings)
