"""Which rows under a header are cases: not empty rows, the header again, closing notes or a second table."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from regreport.data.readers import grid
from regreport.data.readers.grid import Row
from regreport.data.readers.source import Source
from regreport.errors import DataError
from regreport.text import fold

_SAMPLE_ROWS = 20
_REMARK = re.compile(r"(?i)^([#*†©(]|(notes?|sources?|end|data|generated|exported|printed|page)\b)|: |( \S+){4}\.$")
# Unlike the above, none of these could be a name such as `Data General` or `Mission: Impossible`.
_PLAIN_REMARK = re.compile(
    r"(?i)^(# |[*†©]|\(\d+ rows?\b|(notes?|(data )?sources?) ?:|(generated|exported|printed)( (on|by|at|from)\b|:)"
    r"|end of (report|file|data|table)|page \d)|( \S+){7}\.$|( \S+){12}"
)
_NEXT_PAGE = re.compile(r"(?i)\bpage \d|\bcontinued\b|\bcont['’]d\b")


class Break(NamedTuple):
    """Where a further header interrupts the rows."""

    start: int
    header: int
    certain: bool
    """Whether another table starts here. If not, it may as well be more of the same one."""


def _key(row: Row) -> tuple[str, ...]:
    return tuple(fold(grid.header_text(cell)) for cell in grid.filled(row))


def _is_caption(row: Row) -> bool:
    return len(grid.filled(row)) == 1 and grid.only_words(row)


def _years(row: Row) -> list[int]:
    return [int(text) for text in map(grid.header_text, row) if re.fullmatch(r"(19|20)[0-9]{2}", text)]


def _is_year_header(row: Row, case: Row) -> bool:
    """Its only numbers are successive years, as those of the last case are not."""
    years = _years(row)
    only_years = len(years) == sum(map(grid.is_value, grid.filled(row))) > max(1, len(_years(case)))
    return only_years and years == list(range(years[0], years[0] + len(years)))


class Body:
    def __init__(self, source: Source, heading: Sequence[Row], rows: Sequence[Row], chosen: bool) -> None:
        """`heading` is all that stands above the first case. `chosen` means that `data.rows` says where to end."""
        self.source, self.chosen, self.width = source, chosen, len(source.columns)
        self.values = grid.value_columns(list(islice((row for row in rows if not grid.is_blank(row)), _SAMPLE_ROWS)))
        self.titles: set[tuple[str, ...]] = {key for key in map(_key, heading) if len(key) == 1}
        self.headers: set[tuple[str, ...]] = {key for key in map(_key, heading) if len(key) > 1}
        if self.width == 1 and self.values:  # among text, the column's name may be one of its levels
            self.headers = self.titles
        self._openings = {key[0] for key in self.headers}

    def _repeats_header(self, row: Row) -> bool:
        first = next((cell for cell in row if not isinstance(cell, str) or cell.strip()), "")
        # The first cell rules out nearly every row, at little cost.
        return fold(str(first)) in self._openings and _key(row) in self.headers

    def _is_new_header(self, row: Row, titled: bool) -> bool:
        """Different words over the numbers. Without a title, one word alone may be a case's `ND`."""
        names = _key(row)
        if len(names) < 2 or len(set(names)) < len(names) or not grid.only_words(row):
            return False
        return len(grid.words_over(row, self.values)) > (0 if titled else 1) or len(names) > self.width

    def _gap_above(self, rows: Sequence[Row], place: int) -> int:
        """Where the empty rows and captions just above a row begin."""
        start = place
        while start and (grid.is_blank(rows[start - 1]) or _is_caption(rows[start - 1])):
            start -= 1
        return start

    def _after_gaps(self, rows: Sequence[Row]) -> Iterator[int]:
        """Each row of several cells that follows an empty row or a lone cell."""
        gap = False
        for place, row in enumerate(rows):
            several = len(grid.filled(row)) > 1
            if several and gap:
                yield place
            gap = not several

    def _break_at(self, rows: Sequence[Row], place: int) -> Break | None:
        start, row = self._gap_above(rows, place), rows[place]
        if not start or start == place:
            return None
        if not grid.only_words(row):
            titled = any(map(_is_caption, rows[start:place])) and grid.is_blank(rows[start])
            return Break(start, place, certain=titled) if _is_year_header(row, rows[start - 1]) else None
        blank = next((index for index in range(start, place) if grid.is_blank(rows[index])), None)
        captions = [grid.filled(other)[0] for other in rows[blank or start : place] if not grid.is_blank(other)]
        titles = [text for text in captions if not _PLAIN_REMARK.search(text)]
        if sorted(_key(row)) in map(sorted, self.headers):
            if captions and all(_key([text]) in self.titles or _NEXT_PAGE.search(text) for text in captions):
                return None  # the next page of the same table
            return Break(blank or start, place, certain=bool(blank and titles))
        has_data = any(map(grid.is_value, (cell for other in rows[place + 1 : place + 4] for cell in other)))
        if blank and has_data and self._is_new_header(row, bool(titles)):
            return Break(blank, place, certain=True)
        return None

    def find_break(self, rows: Sequence[Row]) -> Break | None:
        if self.chosen or self.width == 1:
            return None
        return next(filter(None, (self._break_at(rows, place) for place in self._after_gaps(rows))), None)

    def cases(self, rows: Sequence[Row], last: bool, where: Callable[[int], str]) -> list[int]:
        """The places of the cases among some of the rows. `where` names a place in an error."""
        if found := self.find_break(rows):
            if not (found.certain and last):
                cause = "Another header stands here, so what follows may be more rows or another table."
                remedy = "Set `data.rows` to the rows of the first table, such as `1-40`, or to `1-` to read on."
                raise DataError(where(found.header), cause, remedy)
            self.source.note("read_second_table")
            rows = rows[: found.start]
        if last:
            rows = rows[: self._notes_start(rows)]
        skipped = self._repeated_headings(rows)
        # In a single column, an empty row is a case whose one cell is missing.
        return [
            place
            for place, row in enumerate(rows)
            if place not in skipped and (self.width == 1 or not grid.is_blank(row))
        ]

    def _repeated_headings(self, rows: Sequence[Row]) -> set[int]:
        places: set[int] = set()
        for place in (place for place, row in enumerate(rows) if self._repeats_header(row)):
            self.source.note("read_repeated_header")
            places.update(range(self._gap_above(rows, place) if self.width > 1 else place, place + 1))
        return places

    def _notes_start(self, rows: Sequence[Row]) -> int:
        """Of the closing rows that look like notes, those from the first that cannot be a case."""
        end = len(rows)
        while end and (grid.is_blank(rows[end - 1]) or self._looks_like_note(rows, end - 1)):
            end -= 1
        closing = [place for place in range(end, len(rows)) if not grid.is_blank(rows[place])]
        first = next((place for place in closing if self._is_no_case(rows, place)), len(rows))
        if notes := sum(place >= first for place in closing):
            self.source.note("read_closing_notes", count=notes)
        return max((place + 1 for place in closing if place < first), default=end)

    def _looks_like_note(self, rows: Sequence[Row], place: int) -> bool:
        row = rows[place]
        cells = grid.filled(row)
        if self.width == 1 or len(cells) == self.width or not grid.is_words(row[0]) or any(map(grid.is_value, cells)):
            return False
        if any(other and other[0] == row[0] for other in islice(rows, place)):
            return False  # a level
        alone = len(cells) == 1 and (len(row) < self.width or 0 in self.values)
        return alone or bool(_REMARK.search(row[0].strip())) or len(" ".join(cells).split()) > 7

    def _is_no_case(self, rows: Sequence[Row], place: int) -> bool:
        """A name with its other cells empty is a case with missing values, which `predict` must give back."""
        row = rows[place]
        set_apart = place > 0 and grid.is_blank(rows[place - 1])
        misfit = bool(grid.words_over(row, self.values)) or len(grid.filled(row)) > self.width
        return set_apart or misfit or bool(_PLAIN_REMARK.search(row[0].strip()))
