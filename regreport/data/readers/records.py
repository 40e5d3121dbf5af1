"""Text to records, with the checks that keep a stray quote or a ragged row from changing the data unseen."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from regreport.data.readers import grid
from regreport.errors import DataError
from regreport.text import count

_SUMMARY = re.compile(r"(?i)\b(total[es]?|totaal|sum|summe|gesamt|mean|average|median|mittelwert)\b")

csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


class Record(NamedTuple):
    line: int
    """The number of its first line."""
    cells: list[str]
    spread: Sequence[str] = ()
    """Its lines as they were written, where a quote was still open at the end of one."""


def occurrences(content: bytes | memoryview, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def record_end(content: bytes, before: int) -> int:
    """Just past the last line end that is outside quotes. A stray quote leaves any line end as good."""
    last = end = content.rfind(b"\n", 0, before) + 1
    quotes = occurrences(memoryview(content)[:end], '"') if b'"' in content else 0
    for _ in range(1000):
        if quotes % 2 == 0 or not end:
            return end or last
        previous = content.rfind(b"\n", 0, end - 1) + 1
        quotes -= content.count(b'"', previous, end)
        end = previous
    return last


def records_of(text: str, delimiter: str, lines_before: int = 0) -> Iterator[Record]:
    raw = io.StringIO(text.replace("\r", ""), newline="\n")
    lines = [line.replace("\t", " ").strip() + "\n" for line in raw] if delimiter == " " else list(raw)
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    for cells in reader:
        spread = reader.line_num > start + 1 or (cells and cells[-1].endswith("\n"))
        yield Record(lines_before + start + 1, cells, lines[start : reader.line_num] if spread else ())
        start = reader.line_num


def has_row_names(names: Sequence[str], rows: Sequence[Sequence[str]], text: str, delimiter: str) -> bool:
    """R's `write.table` starts each row with a name of its own, and gives that column no place in the header."""
    longer = [row for row in rows if len(row) == len(names) + 1 and row[-1].strip()]
    firsts = [row[0] for row in longer]
    if 2 * len(longer) <= len(rows) or len(set(firsts)) < len(firsts):
        return False
    quoted = all(f'\n"{first}"' in text for first in firsts)
    if len(names) == 1 and not quoted:  # as likely one column, whose cells hold the separator
        return False
    if quoted or all(map(grid.is_words, firsts)):
        return not any(grid.is_value(first) and not first.isdecimal() for first in firsts)
    counting = all(map(str.isdecimal, firsts)) and all(int(one) < int(two) for one, two in pairwise(firsts))
    split_decimals = delimiter == "," and any(
        all(row[place].lstrip("-").isdecimal() and row[place + 1].isdecimal() for row in longer)
        for place in range(1, len(names))
    )
    return counting and not split_decimals


@dataclass(frozen=True)
class Shape:
    """What the rows of one file are like."""

    name: str
    delimiter: str
    columns: Sequence[str]
    values: set[int]
    """The places of the columns of numbers or dates."""

    def check_quotes(self, records: Sequence[Record], last: bool) -> None:
        for record in records:
            cut_off = not last and record is records[-1] and record.spread and not self._well_quoted(record)
            if cut_off or (record.spread and self._swallows_rows(record)):
                raise self._stray_quote(record, "A quote opens here and swallows later rows.")

    def _stray_quote(self, record: Record, cause: str) -> DataError:
        remedy = "Close or remove it, or end `data.rows` above it."
        return DataError(f"{self.name}, line {record.line}", cause, remedy)

    def _well_quoted(self, record: Record) -> bool:
        """Every quote that opens a cell is closed where a cell ends."""
        edge = re.escape(self.delimiter)
        padding = "" if self.delimiter == " " else " *+"
        cell = rf'{padding}(?:"(?:[^"]|"")*+"{padding}|(?!")[^{edge}\n]*+)'
        return bool(re.fullmatch(rf"{cell}(?:{edge}{cell})*+\n?", "".join(record.spread)))

    def _swallows_rows(self, record: Record) -> bool:
        """A true line break in a cell is well quoted, and leaves at most one line that looks like a row."""
        lines = [line.replace('"', "") for line in record.spread if line.strip()]
        rows = [line.split(None if self.delimiter == " " else self.delimiter) for line in lines]
        if not self._well_quoted(record):
            return any(len(row) > 1 or len(self.columns) == 1 or self._is_row(row) for row in rows[1:])
        all_full = len(rows) > 1 and all(len(row) == len(self.columns) > 1 for row in rows)
        return sum(map(self._is_row, rows)) > 1 or (all_full and not self.values)

    def _is_row(self, cells: Sequence[str]) -> bool:
        """It reaches every column of numbers, and has no words there."""
        return bool(self.values) and len(cells) > max(self.values) and not grid.words_over(cells, self.values)

    def padded(self, record: Record) -> list[str]:
        """Many programs leave off a row's empty last cells."""
        cells, width = record.cells, len(self.columns)
        if len(cells) == width:
            return cells
        if "".join(cells[width:]).strip():
            raise self._ragged(record, "Text that holds the separator needs quotes. Mend the row")
        if any(self.columns[len(cells) :]) and cells:
            if any(self.delimiter in cell and cell.endswith(('"', "\n")) for cell in cells):
                raise self._stray_quote(record, "A quote opens here and swallows later cells.")
            if self.delimiter == " " and not _SUMMARY.search(cells[0]):
                raise self._ragged(record, "Spaces do not show which cell is empty. Write NA there")
        return cells + [""] * (width - len(cells))

    def check_whole(self, cases: Sequence[Record]) -> None:
        """For a file with no last line end. If its last row is the only short one, a number there may be cut."""
        short = [record for record in cases if any(self.columns[len(record.cells) :])]
        if short and short[0] is cases[-1] and len(cases) > 1:
            cells = short[0].cells
            if len(cells) > 1 and grid.is_value(cells[-1]) and not _SUMMARY.search(cells[0]):
                raise self._ragged(short[0], "The file seems to be cut off. Copy it again, or end the line")

    def _ragged(self, record: Record, remedy: str) -> DataError:
        cause = f"This row has {count(len(record.cells), 'cell')}, but the header has {len(self.columns)}."
        settings = "or set `data.delimiter`, `data.header` or `data.rows`."
        return DataError(f"{self.name}, line {record.line}", cause, f"{remedy}, {settings}")
