"""What a reader gives: named columns, in pieces that can be parsed side by side."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import pyarrow as pa

from regreport.errors import DataError
from regreport.text import fold, suggest

Piece = Callable[[], list[pa.Array]]
PIECE_CELLS = 1_500_000


class Source(ABC):
    typed = True
    """False where people typed the cells, so that every column is evidence of how the file is spelled."""
    delimiter = ""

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
        return places

    def position(self, name: str, key: str) -> int:
        found = self.matches(name)
        if not found:
            remedy = suggest(name, filter(None, self.columns))
            raise DataError(key, f"{self.name} has no column {name!r}.", remedy)
        if len(found) > 1:
            places = " and ".join(str(index + 1) for index in found)
            raise DataError(self.name, f"Columns {places} are both named {name!r}.", "Rename one of them.")
        return found[0]

    def note(self, phrase: str) -> None:
        self.notes[phrase] = None


def piece_rows(columns: int) -> int:
    return max(1024, min(1 << 17, PIECE_CELLS // max(columns, 1)))
