"""Excel and OpenDocument workbooks, through calamine."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from regreport.config.schema import Data
from regreport.data.readers import grid
from regreport.data.readers.source import Piece, Source, piece_rows
from regreport.errors import DataError
from regreport.text import count, fold, suggest


class Workbook(Source):
    typed = False

    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        with CalamineWorkbook.from_path(path) as book:
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            if settings.sheet:
                names = [sheet.name for sheet in sheets if fold(sheet.name) == fold(settings.sheet)]
                if not names:
                    remedy = suggest(settings.sheet, book.sheet_names)
                    raise DataError("data.sheet", f"{name} has no sheet {settings.sheet!r}.", remedy)
            most, header, chosen = -1, 0, ""
            rows: Sequence[grid.Row] = []
            for sheet in names:
                cells = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()
                position, found = grid.find_header(cells, wanted)
                if cells and found > most:
                    most, header, chosen, rows = found, position, sheet, cells
                if most == len(set(map(fold, wanted))):
                    break
        if not rows:
            raise DataError(name, "No visible sheet holds any cells.", "Name the sheet in `data.sheet`.")
        super().__init__(name, list(map(grid.header_text, rows[header])))
        self.note(f"sheet “{chosen}”")
        if titles := sum(not grid.is_blank(row) for row in rows[:header]):
            self.note(f"{count(titles, 'row')} above the header skipped")
        body = [row for row in rows[header + 1 :] if not grid.is_blank(row)]
        body = body[grid.has_units_row(body, self) :]
        self.rows = body[: grid.footer_start(body, self)]

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        size = piece_rows(len(self.columns))
        for start in range(0, len(self.rows), size):
            yield partial(grid.columns_of, self.rows[start : start + size], positions)
