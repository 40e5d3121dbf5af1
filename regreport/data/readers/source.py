"""What a reader gives: named columns, in pieces that can be parsed side by side."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import pyarrow as pa

from regreport.errors import DataError
from regreport.text import fold, suggest
from regreport.wording import say

Piece = Callable[[], list[pa.Array]]
PIECE_CELLS = 1_500_000
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__")


class Source(ABC):
    typed = True
    """False where people typed the cells, so that every column is evidence of how the file is spelled."""
    delimiter = ""
    chooses_rows = False
    """Whether it applies `data.rows` itself, because what lies outside them may not be readable."""
    as_format_1 = False
    """Whether it gives its columns as the runs of format 1 had them, so that those verify and predict."""

    def __init__(self, name: str, columns: Sequence[str]) -> None:
        self.name = name
        self.columns = [" ".join(str(column).split()) for column in columns]
        self.notes: dict[str, None] = {}
        """How it was read, as an ordered set of phrases."""
        self.labels: dict[str, str] = {}
        self.value_labels: dict[str, dict[str, str]] = {}
        self.categories: dict[str, list[str]] = {}
        """Columns that the file itself declares categorical, with their order."""
        self.scales: set[str] = set()
        """Columns that the file itself declares to be measurements, whatever labels their values have."""
        self.index: set[str] = set()
        """Columns that the file itself declares to be a pandas index."""
        self.aliases: dict[int, list[str]] = {}
        """Further names of the columns under a header of several rows."""
        self.header_advice = ""

    def is_saved_index(self, column: str) -> bool:
        """Such a column names rows, and is a predictor only if the config names it."""
        return not self.as_format_1 and (column in self.index or bool(_INDEX_NAME.fullmatch(column)))

    @abstractmethod
    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        """`decimals` holds the columns known to be plain numbers, each with its decimal mark."""

    def head(self, positions: Sequence[int]) -> tuple[list[pa.Array], bool]:
        """The first rows, and whether they are all."""
        pieces = self.pieces(positions, {})
        first = next(pieces, None)
        return (first() if first else [pa.nulls(0)] * len(positions)), next(pieces, None) is None

    def bare_markers(self, markers: set[str]) -> set[str]:
        """Those of the markers that the file's own quoting shows to mean missing."""
        return set()

    def matches(self, name: str) -> list[int]:
        alike = self._by_fold.get(fold(name), [])
        return [index for index in alike if self.columns[index] == name] or alike

    @cached_property
    def _by_fold(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            places.setdefault(fold(column), []).append(index)
        further: dict[str, list[int]] = {}
        for index, aliases in self.aliases.items():
            for alias in set(map(fold, aliases)):
                further.setdefault(alias, []).append(index)
        return further | places

    def position(self, name: str, key: str) -> int:
        found = self.matches(name)
        if not found:
            remedy = f"{suggest(name, filter(None, self.columns))} {self.header_advice}".strip()
            raise DataError(key, f"{self.name} has no column {name!r}.", remedy)
        if len(found) > 1:
            places = " and ".join(str(index + 1) for index in found)
            remedy = "Rename one of them." if self.typed else "Rename one, or join two rows with `data.header: [1, 2]`."
            if self.aliases:
                remedy = f"Use a full name, such as {self.columns[found[0]]!r}."
            raise DataError(self.name, f"Columns {places} are both named {name!r}.", remedy)
        return found[0]

    def note(self, code: str, **arguments: object) -> None:
        """`code` is a block of `templates/messages/reading.j2`."""
        self.notes[say(code, **arguments)] = None


def piece_rows(columns: int) -> int:
    return max(1024, min(1 << 17, PIECE_CELLS // max(columns, 1)))
