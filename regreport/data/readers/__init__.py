"""One reader per format. To add a format, write a Source and list its extensions here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from regreport.config.schema import Config, Data
from regreport.data.cells import Unsettled, level_order
from regreport.data.readers.source import Source
from regreport.errors import DataError, RegreportError
from regreport.text import nearest

_READERS = {
    "delimited:Delimited": (".csv", ".tsv", ".txt", ".dat", ".data", ".tab", ".psv", ".gz", ".bz2", ".zst"),
    "workbook:Workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "columnar:Parquet": (".parquet", ".pq"),
    "columnar:Feather": (".feather", ".arrow"),
    "statistical:Sas": (".sas7bdat",),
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
        parts = [path] if not path.is_dir() else [part for part in path.rglob("*") if _is_part(part, path, output)]
        if not parts:
            raise DataError(key, f"The folder {given} holds no data files.", "Name a file, or a folder of parts.")
        for part in sorted(parts, key=lambda part: level_order(part.as_posix())):
            if part in files.values():
                raise DataError(key, f"{part.name} is listed twice.", "List each file once.")
            name = part.relative_to(path.parent).as_posix()
            files[name if name not in files else f"{name} ({len(files) + 1})"] = part
    return files


def _is_part(path: Path, folder: Path, output: Path) -> bool:
    hidden = any(step.startswith((".", "_", "~$")) for step in path.relative_to(folder).parts)
    written = output in path.resolve().parents and output not in (folder.resolve(), *folder.resolve().parents)
    readme = path.stem.lower() in ("readme", "license", "licence")
    if not path.is_file() or hidden or written or readme:
        return False
    if path.suffix.lower() in ("", ".zip", ".xz", ".7z"):
        raise DataError(
            path.name, "This file in the folder may be a part, but of no known format.", "Unpack, rename or move it."
        )
    return path.suffix.lower() in _BY_SUFFIX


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


def open_file(path: Path, name: str, settings: Data, wanted: Sequence[str]) -> Source:
    module, reader = _BY_SUFFIX.get(path.suffix.lower(), _BY_SUFFIX[".csv"]).split(":")
    with reading(name):
        source: Source = getattr(import_module(f"{__name__}.{module}"), reader)(path, name, settings, wanted)
    return source
