"""Sources that show another source with fewer rows or more columns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from regreport.config.schema import Data
from regreport.data.readers.source import Piece, Source
from regreport.data.store import held


class _View(Source):
    def __init__(self, inner: Source) -> None:
        # Notes and categories are shared, not copied, since the inner source adds to them as it reads.
        vars(self).update({field: getattr(inner, field) for field in vars(inner) if field != "_by_fold"})
        self.inner, self.typed = inner, inner.typed

    def bare_markers(self, markers: set[str]) -> set[str]:
        return self.inner.bare_markers(markers)


class _Chosen(_View):
    def __init__(self, inner: Source, rows: range) -> None:
        super().__init__(inner)
        self.chosen = rows

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        seen = 0
        for piece in self.inner.pieces(positions, decimals):
            columns = piece()
            start, stop = max(self.chosen.start - seen, 0), min(self.chosen.stop - seen, len(columns[0]))
            if start < stop:
                yield partial(held, [column[start:stop] for column in columns])
            seen += len(columns[0])
            if seen >= self.chosen.stop:
                return


def chosen_rows(source: Source, settings: Data) -> Source:
    if not (rows := settings.row_range):
        return source
    source.note("read_only_rows", rows=settings.rows)
    return source if source.chooses_rows else _Chosen(source, rows)


class Partition(_View):
    """A part, with the columns that stand only in its path."""

    def __init__(self, inner: Source, values: Mapping[str, str]) -> None:
        super().__init__(inner)
        added = {column: value for column, value in values.items() if not inner.matches(column)}
        self.values = dict(enumerate(added.values(), len(inner.columns)))
        self.columns = [*inner.columns, *added]
        for column in added:
            self.note("read_from_folders", column=column)

    def _stored(self, positions: Sequence[int]) -> list[int]:
        """At least one column, which gives the number of rows."""
        return [position for position in positions if position not in self.values] or [0]

    def _joined(self, piece: Piece, positions: Sequence[int]) -> list[pa.Array]:
        stored = piece()
        first, own = np.zeros(len(stored[0]), np.int32), iter(stored)
        return [
            pa.array([self.values[position]], pa.string()).take(first) if position in self.values else next(own)
            for position in positions
        ]

    def head(self, positions: Sequence[int]) -> tuple[list[pa.Array], bool]:
        columns, whole = self.inner.head(self._stored(positions))
        return self._joined(partial(held, columns), positions), whole

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        own = {position: mark for position, mark in decimals.items() if position not in self.values}
        return (partial(self._joined, piece, positions) for piece in self.inner.pieces(self._stored(positions), own))
