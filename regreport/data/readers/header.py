"""The top of a table as people lay it out: titles, one or more rows of names, then rows that describe the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from regreport.config.schema import Data
from regreport.data.readers import grid
from regreport.data.readers.grid import Row
from regreport.data.readers.source import Source
from regreport.errors import DataError
from regreport.text import count, fold

SEARCH_ROWS = 200
_PAIR_SEARCH_ROWS = 30
_SAMPLE_ROWS = 20
_MOST_DESCRIPTIONS = 3


@dataclass(frozen=True)
class Header:
    places: tuple[int, ...]
    """The rows that hold the names, counted from 0. There are none with `data.header: none`."""
    found: int
    """How many of the config's names they hold."""

    @property
    def end(self) -> int:
        return max(self.places, default=-1) + 1


def find_header(rows: Sequence[Row], wanted: Sequence[str], settings: Data) -> Header:
    """The rows that the config names; else the first row, or pair of rows, that holds the most wanted names."""
    names = set(map(fold, wanted))
    if settings.header == "none":
        return Header((), 0)
    if settings.header:
        return _header_at(rows, tuple(number - 1 for number in settings.header), names)
    single = _best_row(rows, names)
    if single.found == len(names):
        return single
    pairs = ((place, place + 1) for place in range(min(len(rows) - 1, _PAIR_SEARCH_ROWS)))
    joined = [_header_at(rows, pair, names) for pair in pairs if _may_be_names(rows[pair[0]], rows[pair[1]], names)]
    return max([single, *joined], key=lambda header: header.found)


def _best_row(rows: Sequence[Row], names: set[str]) -> Header:
    """Where no row holds a wanted name, the widest."""
    best, position = (0, 0), 0
    for index, row in enumerate(rows[:SEARCH_ROWS]):
        cells = grid.filled(row)
        found = len(names.intersection(fold(grid.header_text(cell)) for cell in cells))
        # A row of names may lack one, over an index.
        rank = (found, min(len(cells), 2) if found else len(cells) + (len(cells) > 1 and grid.only_words(row)))
        if rank > best:
            best, position = rank, index
        if best == (len(names), 2) and names:
            break
    return Header((position,), best[0])


def _header_at(rows: Sequence[Row], places: tuple[int, ...], names: set[str]) -> Header:
    stacks = _stacks([rows[place] for place in places if place < len(rows)])
    return Header(places, len(names & {fold(name) for stack in stacks for name in (" ".join(stack), *stack)}))


def _may_be_names(upper: Row, lower: Row, names: set[str]) -> bool:
    """A row with numbers is data, unless the config uses them in a name such as `Sales 2024`."""
    if not grid.only_words(upper):
        return False
    joined = {fold(" ".join(stack)) for stack in _stacks([upper, lower]) if len(stack) > 1}
    return grid.only_words(lower) or bool(names & joined)


def _stacks(rows: Sequence[Row]) -> list[list[str]]:
    """Each column's names from the top down. A name over others spans the empty cells to its right."""
    stacks: list[list[str]] = []
    left: list[str] = []
    for cells in zip_longest(*rows, fillvalue=""):
        own = list(map(grid.header_text, cells))
        top = next((depth for depth, name in enumerate(own) if name), 0)
        if top and left and left[top] and left[top] not in left[:top]:
            own[:top] = left[:top]
        stacks.append(list(dict.fromkeys(filter(None, own))))
        left = own
    return stacks


def _sample(rows: Sequence[Row], start: int) -> list[Row]:
    return list(islice((row for row in islice(rows, start, None) if not grid.is_blank(row)), _SAMPLE_ROWS))


def _continues_below(names: Row, row: Row, data: Sequence[Row]) -> bool:
    """The next row is words over numbers, and names a column that has no name yet or shares a merged cell."""
    pairs = list(zip(map(grid.header_text, names), map(grid.header_text, row), strict=False))
    completes = any(lower and not upper for upper, lower in pairs[1:])
    merged = 0 < sum(upper == lower != "" for upper, lower in pairs) < len(grid.filled(names))
    if not (completes or merged) or not grid.only_words(row) or any(map(_is_import_ids, data[:1])):
        return False
    return bool(grid.words_over(row, grid.value_columns(data)))


def _continues_above(names: Row, row: Row) -> bool:
    """The row above is no title, and names a column that has no name yet."""
    cells = grid.filled(row)
    if len(row) != len(names) or len(cells) < 2 or not grid.only_words(row) or cells[0].rstrip().endswith(":"):
        return False
    return any(grid.header_text(upper) and not grid.header_text(lower) for upper, lower in zip(row, names, strict=True))


def _completed(header: Header, rows: Sequence[Row]) -> Header:
    """A header's second row matters to `y ~ .` even where the first holds every name in the config."""
    place = header.places[0]
    if len(header.places) > 1 or not header.found:
        return header
    if place + 1 < len(rows) and _continues_below(rows[place], rows[place + 1], _sample(rows, place + 2)):
        return Header((place, place + 1), header.found)
    if place and _continues_above(rows[place], rows[place - 1]):
        return Header((place - 1, place), header.found)
    return header


def _is_import_ids(row: Row) -> bool:
    """Qualtrics puts each question's text under the names, and then this row."""
    cells = grid.filled(row)
    return bool(cells) and all(re.match(r"""\{["']ImportId["']""", str(cell)) for cell in cells)


def _is_units(row: Row, data: Sequence[Row]) -> bool:
    """Words over numbers. One word alone may be a case's `ND`, unless it is in brackets."""
    if len(data) < 2 or any(map(grid.is_value, grid.filled(row))):
        return False
    places = grid.value_columns(data)
    units = grid.filled([cell for place, cell in enumerate(row) if place in places])
    bracketed = any(re.fullmatch(r"\(.+\)|\[.+\]", unit.strip()) for unit in units)
    return all(map(grid.is_words, units)) and (len(units) > 1 or bracketed)


def _data_start(rows: Sequence[Row], start: int, source: Source) -> int:
    """Past the rows under the header that describe the columns."""
    below = (place for place in range(start, len(rows)) if not grid.is_blank(rows[place]))
    places = list(islice(below, _MOST_DESCRIPTIONS))
    for place in places:
        if _is_import_ids(rows[place]):
            source.note("read_qualtrics")
            return place + 1
    for place in places:
        if not _is_units(rows[place], _sample(rows, place + 1)):
            break
        source.note("read_units")
        start = place + 1
    return start


def _numbered(rows: Sequence[Row]) -> list[str]:
    sample = rows[:SEARCH_ROWS]
    cases = [row for row in sample if not grid.only_words(row)] or sample
    width = max((place + 1 for row in cases for place, cell in enumerate(row) if grid.filled([cell])), default=1)
    return [f"V{place + 1}" for place in range(width)]


def _advice(header: Header, rows: Sequence[Row]) -> str:
    """What to add to the error about a column that is not there."""
    if not header.places:
        return ""
    if not header.found and any(map(grid.is_value, grid.filled(rows[header.places[0]]))):
        return "If the file has no header, set `data.header: none`, which names the columns V1, V2 and so on."
    return "" if header.found else "If the names are in another row, give its number in `data.header`."


def name_columns(source: Source, header: Header, rows: Sequence[Row], settings: Data) -> int:
    """Give the source its column names, and return the row at which its data start."""
    if header.end > len(rows):
        cause = f"Row {header.end} is not among the first {count(len(rows), 'row')} of {source.name}."
        raise DataError("data.header", cause, "Count from the top of the file, empty rows included.")
    if not header.places:
        source.columns = _numbered(rows)
        source.note("read_no_header")
        return 0
    header = header if settings.header else _completed(header, rows)
    stacks = _stacks([rows[place] for place in header.places])
    source.columns = [" ".join(stack) for stack in stacks]
    if len(header.places) > 1:
        source.note("read_header_rows", count=len(header.places))
        source.aliases = {place: [" ".join(stack), *stack] for place, stack in enumerate(stacks) if stack}
        lowest = Counter(stack[-1] for stack in stacks if stack)
        for place, stack in enumerate(stacks):
            if stack and lowest[stack[-1]] == 1 and grid.is_words(stack[-1]) and not settings.header:
                source.columns[place] = stack[-1]
    source.header_advice = _advice(header, rows)
    return _data_start(rows, header.end, source)
