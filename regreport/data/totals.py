"""The watch for summary rows during a scan, and the second look at a file that may have them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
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
_LONGEST_RUN = 20_000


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


def subtotal_rows(values: Array) -> list[int]:
    """Rows that each hold the sum of the run above them, where such runs follow each other from first to last."""
    values = np.nan_to_num(values)
    rows, start, total, longest = [], 0, 0.0, 0
    largest = np.abs(values).max(initial=0)
    for row, value in enumerate(map(float, values)):
        if row > start and value and abs(value - total) <= _ROUNDING * abs(value):
            rows.append(row)
            start, total, longest = row + 1, 0, max(longest, row - start)
        elif abs(total := total + value) > 2 * largest or row - start > _LONGEST_RUN:
            break
    return rows if len(rows) > 1 and len(values) - start <= 2 * longest else []


@dataclass(frozen=True)
class Gathered:
    """The columns of a whole file that can show a summary row, by name."""

    numbers: dict[str, Array]
    """The response comes first."""
    labels: dict[str, Factor]
    unnamed: Array
    """Whether each row lacks the text that names the others."""

    def summaries(self) -> Summaries:
        numbers = list(self.numbers.values())
        if not numbers:
            return Summaries()
        top = [int(np.nanargmax(np.abs(numbers[0])))] if Largest.among(numbers[0]).is_total() else []
        unlabelled = [np.flatnonzero(self.unnamed).tolist(), top, subtotal_rows(numbers[0])]
        found = find_summaries(numbers, [factor for factor in self.labels.values() if factor.levels], unlabelled)
        if top and not found.confirmed and np.isclose(np.nansum(numbers[0]), 2 * numbers[0][top[0]], _ROUNDING, 0):
            found.doubtful.setdefault(top[0], "")
        rows = list(found.confirmed)
        labelled = [name for name, own in self.labels.items() if has_label(Factor(own.codes[rows], own.levels).texts())]
        return replace(found, columns=[name.partition("\n")[0] for name in labelled])


def gather(source: Source, spelling: Spelling, columns: Mapping[str, Column], pool: Pool) -> Gathered:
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
    # A header has no line breaks, so one sets off the count that tells repeated names apart.
    names = {p: f"{source.columns[p]}\n{source.columns[:p].count(source.columns[p])}" for p in positions}

    def look(piece: Piece) -> Batch:
        raw = dict(zip(positions, piece(), strict=True))
        rows = len(raw[0])
        # Among numbers only a label is of interest, and most pieces have none.
        labels = {names[p]: _labels(raw[p], p in named or has_label(raw[p])) for p in positions}
        return Batch(np.zeros(rows, np.int8), {names[p]: readers[p].read(raw[p]) for p in numeric}, labels)

    batches = list(pool.map(look, source.pieces(positions, {})))
    whole = concatenate(batches) if batches else Batch(np.zeros(0), {}, {})
    first_text = next((whole.factors[names[p]] for p in watched if styles[p].kind == "text"), None)
    unnamed = first_text.codes < 0 if first_text and spelling.complete else np.zeros(len(whole), bool)
    return Gathered(whole.numbers, whole.factors, unnamed)


def across(files: Sequence[Gathered], own: Sequence[Summaries]) -> list[Summaries]:
    """Each file's `own` summary rows, and those that sum up what is left of all the files."""
    kept = [np.setdiff1d(np.arange(len(f.unnamed)), list(s.confirmed)) for f, s in zip(files, own, strict=True)]
    numbers = dict.fromkeys(name for file in files for name in file.numbers)
    labels = dict.fromkeys(name for file in files for name in file.labels)

    def remaining(file: Gathered, rows: Array) -> Batch:
        size = len(file.unnamed)
        return Batch(
            file.unnamed,
            {name: file.numbers.get(name, np.full(size, np.nan)) for name in numbers},
            {name: file.labels.get(name, Factor(np.full(size, -1), ())) for name in labels},
        )[rows]

    whole = concatenate(list(map(remaining, files, kept)))
    found = Gathered(whole.numbers, whole.factors, whole.row).summaries()

    def share(shared: Mapping[int, str], start: int, rows: Array) -> dict[int, str]:
        return {int(rows[row - start]): text for row, text in shared.items() if 0 <= row - start < len(rows)}

    settled = []
    for before, rows, start in zip(own, kept, accumulate(map(len, kept), initial=0), strict=False):
        added = share(found.confirmed, start, rows)
        doubtful = before.doubtful | share(found.doubtful, start, rows)
        columns = list(dict.fromkeys([*before.columns, *(found.columns if added else ())]))
        settled.append(
            Summaries(before.confirmed | added, {r: t for r, t in doubtful.items() if r not in added}, columns)
        )
    return settled


def _labels(cells: pa.Array, wanted: bool) -> Factor:
    if not (wanted and arrow.is_text(cells)):
        return Factor(np.full(len(cells), -1, np.int32), ())
    codes, values = arrow.encode(cells)
    texts = Factor(codes, tuple(map(read_level, values)))
    levels = tuple(dict.fromkeys(filter(None, texts.levels)))
    return Factor(texts.recode(levels), levels)
