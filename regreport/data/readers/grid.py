"""Rows of cells, as a sheet, a text file or a query gives them, and the columns that they make."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from regreport.data import arrow
from regreport.data.cells import EXACT, MARKERS, read_date, read_number

Row = Sequence[Any]


def filled(row: Row) -> list[Any]:
    return [cell for cell in row if not isinstance(cell, str) or cell.strip()]


def is_blank(row: Row) -> bool:
    return not any(not isinstance(cell, str) or cell.strip() for cell in row)


def header_text(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else " ".join(str(cell).split())


def is_value(cell: Any) -> bool:
    """A number or a date, as opposed to words or nothing."""
    return not isinstance(cell, str) or bool(read_number(cell) or read_date(cell))


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and (not cell.strip() or cell.strip() in MARKERS)


def is_words(cell: Any) -> bool:
    """Text that could be a name or a remark, and so not `NA` or `<0.1`."""
    return not is_missing(cell) and not is_value(cell) and not cell.lstrip().startswith(("<", ">", "≤", "≥"))


def only_words(row: Row) -> bool:
    return not is_blank(row) and all(map(is_words, filled(row)))


def value_columns(rows: Sequence[Row]) -> set[int]:
    """The places of the columns in which these rows hold mostly numbers or dates."""
    places = set()
    for place in range(max(map(len, rows), default=0)):
        cells = [row[place] for row in rows if place < len(row) and not is_missing(row[place])]
        if 2 * sum(map(is_value, cells)) > len(cells):
            places.add(place)
    return places


def words_over(row: Row, places: set[int]) -> list[str]:
    return [cell.strip() for place, cell in enumerate(row) if place in places and is_words(cell)]


def _clock(span: timedelta) -> str:
    minutes, seconds = divmod(abs(span) // timedelta(seconds=1), 60)
    fraction = f".{abs(span).microseconds:06}".rstrip(".0")
    return f"{'-' if span < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}{fraction}"


def _decoded(content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        return content.hex()


def _as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:  # NaN and NaT
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(cell)
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, time):
        return _clock(timedelta(0, cell.second, cell.microsecond, minutes=cell.minute, hours=cell.hour))
    if isinstance(cell, timedelta):
        return _clock(cell)
    if isinstance(cell, bytes | bytearray | memoryview):
        return _decoded(bytes(cell))
    if hasattr(cell, "start_time"):  # a pandas Period
        return _as_text(cell.start_time)
    return EXACT + str(cell) if hasattr(cell, "__float__") else str(cell)


def column_of(cells: Sequence[Any]) -> pa.Array:
    """Python values of any mix of types as one Arrow array."""
    kinds = set(map(type, cells))
    if kinds == {float}:
        return arrow.from_numpy(np.array(cells))
    if kinds == {str}:
        return pa.array(cells, pa.string())
    if bool in kinds and all(cell is None or cell == "" or isinstance(cell, bool) for cell in cells):
        flags = np.array([cell if isinstance(cell, bool) else np.nan for cell in cells], float)
        return arrow.from_numpy(flags).cast(pa.bool_())
    return pa.array(list(map(_as_text, cells)), pa.string())


def columns_of(rows: Sequence[Row], positions: Sequence[int]) -> list[pa.Array]:
    return [column_of([row[position] for row in rows]) for position in positions]
