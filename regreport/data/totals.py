"""The watch for summary rows during a scan, and the second look at a file that may have them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor, concatenate
from regreport.data.cells import read_level
from regreport.data.columns import Column
from regreport.data.numeric import NumberReader
from regreport.data.readers.source import Piece, Source
from regreport.data.summaries import Summaries, find_summaries, has_label
from regreport.data.survey import Spelling
from regreport.parallel import Pool

_LABEL_COLUMNS, _NUMBER_COLUMNS = 3, 6
_ROUNDING = 1e-6


@dataclass
class Largest:
    """A column's sum and its largest value. Totals need no label to show here: they are half of the sum."""

    total: float = 0
    nonzero: int = 0
    value: float = 0

    @classmethod
    def of(cls, batch: Batch, name: str | None) -> Self:
        return cls.among(batch.numbers[name]) if name in batch.numbers and len(batch) else cls()

    @classmethod
    def among(cls, values: Array) -> Self:
        values = np.nan_to_num(values)
        return cls(values.sum(), int(np.count_nonzero(values)), values[np.abs(values).argmax()])

    def __iadd__(self, other: "Largest") -> "Largest":
        return Largest(self.total + other.total, self.nonzero + other.nonzero, max(self.value, other.value, key=abs))

    def is_total(self) -> bool:
        """Or a third of it, where subtotals stand among the rows too."""
        return self.nonzero > 5 and bool(np.isclose(self.total / self.value, [2, 3], _ROUNDING, 0).any())


def label_positions(spelling: Spelling) -> list[int]:
    """Where a summary row may have its label: in the first column, or the first few of text."""
    texts = [place for place, style in spelling.by_position.items() if style.kind in ("text", None)]
    return sorted({0, *texts[:_LABEL_COLUMNS]})


def has_blank(cells: pa.Array) -> bool:
    return arrow.is_text(cells) and bool(
        cells.null_count or pc.any(pc.is_in(cells, pa.array([""], pa.string()))).as_py()
    )


def look_for_summaries(source: Source, spelling: Spelling, columns: Mapping[str, Column], pool: Pool) -> Summaries:
    """`columns` starts with the response."""
    styles = spelling.by_position
    used = {source.position(name, "data"): column for name, column in columns.items()}
    numeric = [place for place in dict.fromkeys([*used, *styles]) if styles[place].kind == "number"][:_NUMBER_COLUMNS]
    readers = {
        place: NumberReader(replace(used.get(place, Column("")), date=False), styles[place], True, lenient=True)
        for place in numeric
    }
    watched = label_positions(spelling)
    positions = list(dict.fromkeys([*numeric, *watched, *used]))
    named = [place for place in positions if styles[place].kind != "number"]

    def look(piece: Piece) -> Batch:
        raw = dict(zip(positions, piece(), strict=True))
        rows = len(raw[0])
        # Among numbers only a label is of interest, and most pieces have none.
        labels = {str(p): _labels(raw[p], p in named or has_label(raw[p])) for p in positions}
        return Batch(np.zeros(rows, np.int8), {str(p): readers[p].read(raw[p]) for p in numeric}, labels)

    whole = concatenate(list(pool.map(look, source.pieces(positions, {}))))
    numbers = list(whole.numbers.values())
    if not numbers:
        return Summaries()
    first_text = next((whole.factors[str(p)] for p in watched if styles[p].kind == "text"), None)
    blank = np.flatnonzero(first_text.codes < 0).tolist() if first_text and spelling.complete else []
    top = [int(np.nanargmax(np.abs(numbers[0])))] if Largest.among(numbers[0]).is_total() else []
    found = find_summaries(numbers, [factor for factor in whole.factors.values() if factor.levels], [blank, top])
    if top and not found.confirmed and np.isclose(np.nansum(numbers[0]), 2 * numbers[0][top[0]], _ROUNDING, 0):
        found.doubtful.setdefault(top[0], "")
    rows = list(found.confirmed)
    labelled = [
        p
        for p in positions
        if has_label(Factor(whole.factors[str(p)].codes[rows], whole.factors[str(p)].levels).texts())
    ]
    return replace(found, columns=[source.columns[place] for place in labelled])


def _labels(cells: pa.Array, wanted: bool) -> Factor:
    if not (wanted and arrow.is_text(cells)):
        return Factor(np.full(len(cells), -1, np.int32), ())
    codes, values = arrow.encode(cells)
    texts = Factor(codes, tuple(map(read_level, values)))
    levels = tuple(dict.fromkeys(filter(None, texts.levels)))
    return Factor(texts.recode(levels), levels)
