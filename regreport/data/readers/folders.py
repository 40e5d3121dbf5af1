"""A folder of parts: which files are parts, what their paths say, and whether one is there twice."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from regreport.data.cells import level_order, read_level, read_number
from regreport.data.readers.source import Source
from regreport.errors import DataError, RegreportError

# These keep replaced and deleted rows in their files, and only their logs say which.
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_BLOCK_BYTES = 1 << 16
_ROWS_COMPARED, _TELLING_ROWS, _FEW_PARTS = 50, 10, 20


def parts_of(folder: Path, output: Path, suffixes: Container[str], key: str) -> list[Path]:
    parts = [path for path in folder.rglob("*") if _is_part(path, folder, output, suffixes)]
    for holder in sorted({parent for part in parts for parent in part.parents}):
        for pattern, kind in _LOGS.items():
            if any(holder.glob(pattern)):
                cause = f"{holder.name} is {kind} table, whose files also hold rows that were replaced or deleted."
                raise DataError(key, cause, f"Export its current rows to Parquet, and name that in `{key}`.")
    return sorted(parts, key=lambda part: level_order(part.as_posix()))


def _is_part(path: Path, folder: Path, output: Path, suffixes: Container[str]) -> bool:
    steps = path.relative_to(folder).parts
    hidden = any(step.startswith((".", "_", "~$")) for step in (*(s for s in steps if "=" not in s), path.name))
    written = output in path.resolve().parents and output not in (folder.resolve(), *folder.resolve().parents)
    readme = path.stem.lower() in ("readme", "license", "licence")
    if not path.is_file() or hidden or written or readme:
        return False
    if path.suffix.lower() in ("", ".zip", ".xz", ".7z"):
        raise DataError(
            path.name, "This file in the folder may be a part, but of no known format.", "Unpack, rename or move it."
        )
    return path.suffix.lower() in suffixes


def partitions(name: str) -> dict[str, str]:
    """Hive's columns, from a part's name such as `sales/year=2024/0.parquet`."""
    steps = (step.partition("=") for step in name.split("/")[1:-1])
    values = {unquote(column): unquote(value) for column, equals, value in steps if column and equals}
    return {column: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for column, value in values.items()}


def check_copies(files: Mapping[str, Path], key: str, opened: Callable[[str], Source]) -> None:
    """Parts with no rows may be alike, and so may those of different partitions."""

    @cache
    def first_rows(name: str) -> tuple[tuple[str, ...], ...]:
        return _first_rows(opened(name))

    def varied_start(name: str) -> Hashable:
        """Under different names, it takes several different rows to show a copy."""
        with suppress(RegreportError):  # reading it as a part will say what is wrong
            if len(set(first_rows(name))) >= _TELLING_ROWS:
                return first_rows(name)
        return name

    for siblings in _alike(files, lambda name: tuple(partitions(name).items())):
        starts = _alike(siblings, lambda name: _digest(files[name], whole=False))
        same_bytes = (names for group in starts for names in _alike(group, lambda name: _digest(files[name])))
        # As where data.xlsx lies beside the data.csv that was saved from it.
        stems = _alike(siblings, lambda name: files[name].with_suffix(""))
        same_rows = (names for group in stems for names in _alike(group, first_rows))
        saved_again = _alike(siblings, varied_start) if len(files) <= _FEW_PARTS else ()
        for first, second, *_ in (*same_bytes, *same_rows, *saved_again):
            if first_rows(first):
                cause = f"{second} holds the same rows as {first}, so they would count twice."
                raise DataError(key, cause, f"Remove one of them, or list the files to read in `{key}`.")


def _alike(names: Iterable[str], feature: Callable[[str], Hashable]) -> Iterator[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[feature(name)].append(name)
    return (group for group in groups.values() if len(group) > 1)


def _digest(path: Path, whole: bool = True) -> Hashable:
    """Of the unpacked content, so that a file matches its own .gz."""
    digest = hashlib.sha256()
    try:
        with pa.input_stream(str(path)) as file:
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
                if not whole:
                    break
    except (OSError, pa.ArrowException):
        return path  # its reader will say what is wrong with it
    return digest.digest()


def _first_rows(source: Source) -> tuple[tuple[str, ...], ...]:
    def spelled(cell: object) -> str:
        number = read_number(level := read_level(cell))
        if not number:
            return level.removesuffix(" 00:00:00")
        return f"{number.with_dot or number.with_comma or 0:.6g}{number.unit}"

    named = [place for place, name in enumerate(source.columns) if name and not source.is_saved_index(name)]
    columns = source.head(named)[0] if named else []
    return tuple(zip(*(map(spelled, column[:_ROWS_COMPARED].to_pylist()) for column in columns), strict=True))
