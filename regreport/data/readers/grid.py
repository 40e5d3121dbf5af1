"""Rows of cells as people lay them out: titles above the header, empty rows, totals and notes below."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from regreport.data import arrow
from regreport.data.cells import EXACT, MARKERS, read_date, read_number
from regreport.data.readers.source import Source
from regreport.text import count, fold

Row = Sequence[Any]
HEADER_SEARCH_ROWS = 200
_TOTAL = re.compile(r"(?i)((grand|overall) )?(totals?|sum|summe|gesamt|totaal|totale)( ?[:(].*| all.*)?")
_REMARK = re.compile(r"(?i)^([#*†©(]|(notes?|sources?|end|data|generated|exported|printed|page)\b)|: |( \S+){4}\.$")
_AVERAGE = re.compile(r"(?i)(mean|average|median|std\.? ?dev\.?|sd|mittelwert):?")


def filled(row: Row) -> list[Any]:
    return [cell for cell in row if not isinstance(cell, str) or cell.strip()]


def is_blank(row: Row) -> bool:
    return not any(not isinstance(cell, str) or cell.strip() for cell in row)


def header_text(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def find_header(rows: Sequence[Row], wanted: Sequence[str]) -> tuple[int, int]:
    """The first row that holds the most wanted names, and how many it holds. Failing that, the widest."""
    names = set(map(fold, wanted))
    best, position = (0, 0), 0
    for index, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        cells = filled(row)
        found = len(names.intersection(fold(header_text(cell)) for cell in cells))
        rank = (found, min(len(cells), 2) if found else len(cells))
        if rank > best:
            best, position = rank, index
        if best == (len(names), 2) and names:
            break
    return position, best[0]


def _is_words(cell: Any) -> bool:
    return isinstance(cell, str) and not read_number(cell) and not read_date(cell)


def has_units_row(rows: Sequence[Row], source: Source) -> bool:
    """Whether the first row under the header holds no number, but units over at least two columns of numbers."""
    if len(rows) < 3 or not all(map(_is_words, filled(rows[0]))):
        return False
    columns = [column for column in zip(*rows[:3], strict=False) if len(filled(column)) == 3]
    units = [first.strip() for first, *below in columns if not any(map(_is_words, below))]
    if found := len(units) > 1 and not any(unit in MARKERS or re.match(r"[<>≤≥]", unit) for unit in units):
        source.note("a row of units under the header skipped")
    return found


def footer_start(rows: Sequence[Row], source: Source) -> int:
    """Where the notes and totals at the end begin."""
    end, notes = len(rows), 0
    while end and len(source.columns) > 1:
        row = rows[end - 1]
        if not (cells := filled(row)):
            end -= 1
            continue
        words = [(place, cell.strip()) for place, cell in enumerate(row) if _is_words(cell) and cell.strip()]
        place, label = words[0] if words else (0, "")
        repeated = any(place < len(other) and other[place] == row[place] for other in rows[: end - 1])
        summary = _TOTAL.fullmatch(label) or (_AVERAGE.fullmatch(label) and end > 1 and _summarises(rows, end))
        if len(cells) > 1 and summary and not repeated and cells[0] == row[place]:
            source.note(f"the closing “{label}” row left out")
        elif len(words) == len(cells) and not repeated and _is_note(row, rows[: end - 1][:20], len(source.columns)):
            notes += 1
        else:
            break
        end -= 1
    if notes:
        source.note(f"{count(notes, 'line')} of notes below the table skipped")
    return end


def _is_note(row: Row, above: Sequence[Row], width: int) -> bool:
    """A name with its other cells empty is a row with missing values, unless it reads as a remark."""
    cells, text = filled(row), str(row[0]).strip()
    if cells[0] != row[0] or len(cells) == width:
        return False
    numbers_here = any(read_number(str(other[0])) or read_date(str(other[0])) for other in above if len(other) > 1)
    return (
        bool(_REMARK.search(text)) or len(text.split()) > 7 or (len(cells) == 1 and (len(row) < width or numbers_here))
    )


def _summarises(rows: Sequence[Row], end: int) -> bool:
    """`Average` can be a real level. It is a summary only where it labels a column of other things."""
    labels = [row[0] for row in rows[: end - 1] if row and not is_blank(row)]
    return len(labels) > 10 and (len(set(labels)) == len(labels) or not any(map(_is_words, labels)))


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return EXACT + repr(cell.total_seconds())
    return EXACT + str(cell) if hasattr(cell, "__float__") else str(cell)


def column_of(cells: Sequence[Any]) -> pa.Array:
    """Python values of any mix of types as one Arrow array."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        return arrow.from_numpy(np.array(cells))
    return arrow.strings(cells if kinds == {str} else list(map(_as_text, cells)))


def columns_of(rows: Sequence[Row], positions: Sequence[int]) -> list[pa.Array]:
    return [column_of([row[position] for row in rows]) for position in positions]
