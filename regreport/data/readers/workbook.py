"""Excel and OpenDocument workbooks, through calamine."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from regreport.config.schema import Data
from regreport.data.readers import grid
from regreport.data.readers.body import Body
from regreport.data.readers.header import find_header, name_columns
from regreport.data.readers.merges import fill_down, open_document_merges
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.errors import DataError
from regreport.text import fold, suggest


def _sheet_names(book: CalamineWorkbook, name: str, given: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if not given:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if names := [sheet.name for sheet in sheets if fold(sheet.name) == fold(given)]:
        return names
    raise DataError("data.sheet", f"{name} has no sheet {given!r}.", suggest(given, book.sheet_names))


def _cells(book: CalamineWorkbook, path: Path, name: str) -> list[list[Any]]:
    """From the sheet's first row, so that rows have the numbers that its user sees, and its first used column."""
    excel = path.suffix.lower() != ".ods"
    sheet: CalamineSheet = book.get_sheet_by_name(name, load_merged_cells=excel)
    if sheet.start is None:
        return []
    top, left = sheet.start
    used = sheet.to_python()
    rows: list[list[Any]] = [*([""] * len(used[0]) for _ in range(top)), *used]
    fill_down(rows, sheet.merged_cell_ranges if excel else open_document_merges(path, name), left)
    return rows


class Workbook(Source):
    typed = False

    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        super().__init__(name, [])
        best = None
        with CalamineWorkbook.from_path(path) as book:
            for sheet in _sheet_names(book, name, settings.sheet):
                rows = _cells(book, path, sheet)
                header = find_header(rows, wanted, settings)
                if rows and (best is None or header.found > best[0].found):
                    best = header, sheet, rows
                if rows and header.found == len(set(map(fold, wanted))):
                    break
        if best is None:
            raise DataError(name, "No visible sheet holds any cells.", "Name the sheet in `data.sheet`.")
        header, sheet, rows = best
        self.note("read_sheet", sheet=sheet)
        start = name_columns(self, header, rows, settings)
        if titles := sum(not grid.is_blank(row) for row in rows[: min(header.places, default=0)]):
            self.note("read_title_rows", count=titles)
        below = rows[start:]
        body = Body(self, rows[:start], below, bool(settings.rows))
        places = body.cases(below, True, lambda place: f"{name}, sheet “{sheet}”, row {start + place + 1}")
        self.rows = [below[place] for place in places]

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        size = piece_rows(len(self.columns))
        for start in range(0, len(self.rows), size):
            rows = self.rows[start : start + size]
            if self.as_format_1:  # its booleans were the levels `false` and `true`
                rows = [[str(cell).lower() if isinstance(cell, bool) else cell for cell in row] for row in rows]
            yield partial(grid.columns_of, rows, positions)
