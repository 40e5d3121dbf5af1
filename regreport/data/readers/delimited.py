"""Delimited text. pyarrow parses regular pieces; the csv module takes those that it cannot."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from regreport.config.schema import Data
from regreport.data import arrow
from regreport.data.cells import MARKERS
from regreport.data.readers import grid
from regreport.data.readers.body import Body
from regreport.data.readers.header import SEARCH_ROWS, find_header, name_columns
from regreport.data.readers.records import Record, Shape, has_row_names, occurrences, record_end, records_of
from regreport.data.readers.source import Piece, Source
from regreport.errors import DataError
from regreport.text import encoding_of

HEAD_BYTES = 1 << 18
PIECE_BYTES = 10 << 20
TAIL_BYTES = 1 << 15
_DELIMITERS = (",", ";", "\t", "|", " ")
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_NULLS = ["", *sorted(MARKERS)]
_EMPTY_ROW = re.compile(rb"\n[,;|\t\r ]*+\n")


class Delimited(Source):
    typed = False
    chooses_rows = True

    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        super().__init__(name, [])
        self.path, self.encoding, self.chosen = path, settings.encoding, settings.row_range
        blocks = self._blocks(HEAD_BYTES)
        start = next(blocks, b"")
        self.whole = next(blocks, None) is None
        """Whether the first records are all of the table."""
        text = (start.rstrip(b"\x1a") if self.whole else start[: record_end(start, len(start))]).decode()
        if "\0" in text or not text.strip():
            cause = "It is not text in a known encoding." if text.strip() else "It is empty."
            raise DataError(name, cause, "Check the file and its extension, or set `data.encoding`.")
        self.ends_line = text.endswith("\n")

        declared = re.match(r'"?sep=(.)"?[\r,;]*\n', text)
        given = settings.delimiter or (declared and declared[1])
        options = [_SPELLED.get(given, given)] if given else list(_DELIMITERS)
        self.delimiter = max(options, key=lambda option: _fitness(text, option, wanted, settings))
        self.regular = self.delimiter != " " and f'{self.delimiter} "' not in text
        self.note("read_delimited", delimiter=self.delimiter)
        self._find_table(text, settings, wanted, bool(declared))

        # R quotes all text but leaves a missing value bare.
        edge = re.escape(self.delimiter)
        quoted_names = settings.header == "none" or all(f'"{column}"' in text for column in self.columns if column)
        self.quotes_text = quoted_names and bool(re.search(rf'\n.*"[^"{edge}]+"', text))

    def _find_table(self, text: str, settings: Data, wanted: Sequence[str], declared: bool) -> None:
        records = list(records_of(text, self.delimiter))
        rows = [record.cells for record in records]
        if declared:  # Excel's `sep=;` line is no row
            rows[0] = []
        header = find_header(rows, wanted, settings)
        start = max(name_columns(self, header, rows, settings), 1 if declared else 0)
        top = min(header.places, default=0)
        if titles := sum(not grid.is_blank(row) for row in rows[:top]):
            self.note("read_title_lines", count=titles)
        sample = [row for row in rows[start : start + 100] if not grid.is_blank(row)]
        if len(header.places) == 1 and sample and has_row_names(self.columns, sample, text, self.delimiter):
            self.columns.insert(0, "")
            self.note("read_row_names")
        self.width = Counter(map(len, sample or [self.columns])).most_common(1)[0][0]
        self.body = Body(self, rows[:start], rows[start:], bool(self.chosen))
        self.shape = Shape(self.name, self.delimiter, self.columns, self.body.values)
        self.shape.check_quotes(records[top if header.found else 0 : start], last=True)
        self.lines_above = sum(len(record.spread) or 1 for record in records[:start])
        self.first_records = records[start:]
        if not self.whole and self.body.find_break(rows[start:]):
            self.whole = True
        elif not self.whole and records[-1].spread:
            del self.first_records[-1:]  # it may go on in the next block

    def bare_markers(self, markers: set[str]) -> set[str]:
        bare = markers & {"NA", "NULL", "\\N"} if self.quotes_text else set()
        for block in self._blocks(PIECE_BYTES) if bare else ():
            bare = {marker for marker in bare if f'"{marker}"'.encode() not in block}
        return bare

    def _blocks(self, size: int) -> Iterator[bytes]:
        """The file as UTF-8 with line feeds. The first block that is not ASCII settles the encoding."""
        decoder, old_mac = None, None
        with pa.input_stream(str(self.path)) as file:
            while block := file.read(size):
                if decoder is None and (self.encoding or not block.isascii() or b"\0" in block[:9]):
                    self.encoding = self.encoding or _encoding(block, len(block) < size)
                    self.note("read_encoding", encoding=self.encoding.replace("_", "-").upper())
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                if decoder:
                    try:
                        block = decoder.decode(block, len(block) < size).replace("\ufeff", "").encode()
                    except UnicodeError:
                        cause = f"It is not valid {self.encoding} text."
                        raise DataError(self.name, cause, "Set `data.encoding`, or save it as UTF-8.") from None
                old_mac = b"\r" in block and b"\n" not in block if old_mac is None else old_mac
                yield block.replace(b"\r", b"\n") if old_mac else block

    def head(self, positions: Sequence[int]) -> tuple[list[pa.Array], bool]:
        if self.chosen:
            return super().head(positions)
        return self._columns(self.first_records, positions, self.whole), self.whole

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        if self.chosen:
            yield from self._chosen_pieces(self.chosen, positions)
        elif self.whole:
            yield partial(self._columns, self.first_records, positions, True)
        else:
            for text, line, lines, last in self._stretches():
                yield partial(self._parse, text, line, lines, last, positions, decimals)

    def _stretches(self) -> Iterator[tuple[memoryview, int, int, bool]]:
        """The text under the header in whole records, with the lines above it and in it, and whether it is the last."""
        rest, line, to_skip = b"", self.lines_above, self.lines_above
        for block, following in pairwise(chain(self._blocks(PIECE_BYTES), [None])):
            content = rest + (block or b"")
            if to_skip:
                *above, content = content.split(b"\n", to_skip)
                to_skip -= len(above)
            limit = len(content) - TAIL_BYTES
            if following is None and (gap := _EMPTY_ROW.search(content)):
                limit = min(limit, gap.start())  # a second table may start there
            end = record_end(content, max(0, limit))
            text, rest = memoryview(content)[:end], content[end:]
            if text:
                lines = occurrences(text, "\n")
                yield text, line, lines, False
                line += lines
        rest = b"" if to_skip else rest.rstrip(b"\x1a")
        self.ends_line = rest.endswith(b"\n")
        yield memoryview(rest), line, 0, True

    def _chosen_pieces(self, chosen: range, positions: Sequence[int]) -> Iterator[Piece]:
        """Rows are counted in order, and whatever lies below the chosen ones need not be a table at all."""
        seen = 0
        for text, line, _, last in self._stretches():
            records = self._records(text, line)
            places = self._places(records, last)
            kept = places[max(chosen.start - seen, 0) : chosen.stop - seen]
            seen += len(places)
            done = seen >= chosen.stop
            self.shape.check_quotes(records[: kept[-1] + 1] if done else records, last or done)
            if kept:
                yield partial(grid.columns_of, [self.shape.padded(records[place]) for place in kept], positions)
            if done:
                return

    def _records(self, text: memoryview, line: int) -> list[Record]:
        return list(records_of(str(text, "utf-8"), self.delimiter, line))

    def _parse(
        self, text: memoryview, line: int, lines: int, last: bool, positions: Sequence[int], decimals: Mapping[int, str]
    ) -> list[pa.Array]:
        if self.regular and self.width >= len(self.columns) and not last and not self._ends_in_quote(text):
            for plain in (decimals, {}):
                with suppress(pa.ArrowInvalid):
                    if columns := self._parse_regular(text, lines, positions, plain):
                        return columns
                    break
        return self._columns(self._records(text, line), positions, last)

    def _ends_in_quote(self, text: memoryview) -> bool:
        """pyarrow would close it without a word."""
        last_line = bytes(text[-TAIL_BYTES:-1]).rpartition(b"\n")[2].decode(errors="ignore")
        return any(record.spread for record in records_of(last_line + "\n", self.delimiter))

    def _parse_regular(
        self, body: memoryview, lines: int, positions: Sequence[int], decimals: Mapping[int, str]
    ) -> list[pa.Array] | None:
        mark = next(iter(decimals.values()), ".")
        types = {str(place): pa.float64() if decimals.get(place) == mark else pa.string() for place in positions}
        types |= {str(place): pa.null() for place in range(len(self.columns), self.width)}
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(self.width))), use_threads=False, block_size=len(body) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_NULLS, decimal_point=mark
            ),
        )
        columns = [_whole(table[str(place)]) for place in positions]
        # Empty rows, cells with line breaks and further headers need the careful reading.
        plain = table.num_rows == lines and not _has_empty_row(columns) and not self._has_header(columns, positions)
        return columns if plain else None

    def _has_header(self, columns: Sequence[pa.Array], positions: Sequence[int]) -> bool:
        """A name in a column of plain numbers would have failed to parse, so only text needs the search."""
        named = [(cells, place) for cells, place in zip(columns, positions, strict=True) if self.columns[place]]
        if not named or not all(arrow.is_text(cells) for cells, _ in named):
            return False
        cells, place = named[0]
        names = pa.array([name.lower() for name in self.aliases.get(place, [self.columns[place]])], pa.string())
        return bool(arrow.mask(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), names)).any())

    def _places(self, records: Sequence[Record], last: bool) -> list[int]:
        rows = [record.cells for record in records]
        return self.body.cases(rows, last, lambda place: f"{self.name}, line {records[place].line}")

    def _columns(self, records: Sequence[Record], positions: Sequence[int], last: bool) -> list[pa.Array]:
        self.shape.check_quotes(records, last)
        cases = [records[place] for place in self._places(records, last)]
        if last and not self.ends_line and cases and cases[-1] is records[-1]:
            self.shape.check_whole(cases)
        return grid.columns_of(list(map(self.shape.padded, cases)), positions)


def _encoding(block: bytes, complete: bool) -> str:
    cut = len(block) if complete or b"\0" in block else block.rfind(b"\n") + 1 or len(block)
    return encoding_of(block[:cut]) or "utf_8"


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _has_empty_row(columns: list[pa.Array]) -> bool:
    if any(not column.null_count and not arrow.is_text(column) for column in columns):
        return False
    empty = np.ones(len(columns[0]), bool)
    for column in columns:
        blank = pc.match_substring_regex(column, r"^\s*$") if arrow.is_text(column) else column.is_null()
        empty &= arrow.mask(blank)
    return bool(empty.any())


def _fitness(text: str, delimiter: str, wanted: Sequence[str], settings: Data) -> tuple[int, bool, float]:
    """The right delimiter finds the wanted names, and gives rows as wide as the header."""
    if delimiter not in text:
        return find_header([[line] for line in text[:9999].splitlines()], wanted, settings).found, False, 0
    rows = [record.cells for record in islice(records_of(text, delimiter), SEARCH_ROWS)]
    header = find_header(rows, wanted, settings)
    widths = [len(row) for row in rows[max(header.end - 1, 0) :] if row] or [0]
    width = widths[0] if header.places else Counter(widths).most_common(1)[0][0]
    if delimiter == " " and width == 1 and '\n"' not in text:  # one column, of cells such as `10 kg`
        return header.found, False, -1
    score = round(widths.count(width) / len(widths), 1) - 0.3 * (delimiter == " ")
    if not header.places:  # with no names to go by, only the cells tell `1,5;2,5` from three columns
        cells = [cell for row in rows[:20] for cell in grid.filled(row)]
        score += sum(map(grid.is_value, cells)) / max(len(cells), 1) + 0.01 * (delimiter != ",")
    return header.found, width > 1, score
