"""Delimited text. pyarrow parses regular pieces; the csv module takes those that it cannot."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from regreport.config.schema import Data
from regreport.data import arrow
from regreport.data.cells import MARKERS
from regreport.data.readers import grid
from regreport.data.readers.source import Piece, Source
from regreport.errors import DataError
from regreport.text import count, encoding_of

HEAD_BYTES = 1 << 18
PIECE_BYTES = 10 << 20
TAIL_BYTES = 1 << 15
_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_NULLS = ["", *sorted(MARKERS)]
Record = tuple[int, list[str]]

csv.field_size_limit(max(csv.field_size_limit(), 1 << 26))


def _occurrences(content: bytes | memoryview, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def _record_end(content: bytes, before: int) -> int:
    """Just past the last line end that is outside quotes. A stray quote leaves any line end as good."""
    last = end = content.rfind(b"\n", 0, before) + 1
    quotes = _occurrences(memoryview(content)[:end], '"') if b'"' in content else 0
    for _ in range(1000):
        if quotes % 2 == 0 or not end:
            return end or last
        previous = content.rfind(b"\n", 0, end - 1) + 1
        quotes -= content.count(b'"', previous, end)
        end = previous
    return last


def _records(text: str, delimiter: str) -> Iterator[Record]:
    """Each record with the number of its last line."""
    lines = io.StringIO(text, newline="\n")
    spaced = (line.replace("\t", " ").strip() + "\n" for line in lines)
    cleaned = spaced if delimiter == " " else (line.replace("\r", "") for line in lines)
    reader = csv.reader(cleaned, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, row) for row in reader)


class Delimited(Source):
    typed = False

    def __init__(self, path: Path, name: str, settings: Data, wanted: Sequence[str]) -> None:
        super().__init__(name, [])
        self.path, self.encoding = path, settings.encoding
        blocks = self._blocks(HEAD_BYTES)
        start = next(blocks, b"")
        self.whole = next(blocks, None) is None
        text = (start if self.whole else start[: _record_end(start, len(start))]).decode()
        if "\0" in text or not text.strip():
            cause = "It is not text in a known encoding." if text.strip() else "It is empty."
            raise DataError(name, cause, "Check the file and its extension, or set `data.encoding`.")

        declared = re.match(r'"?sep=(.)"?[\r,;]*\n', text)
        given = settings.delimiter or (declared and declared[1])
        options = [_SPELLED.get(given, given)] if given else list(_NAMES)
        self.delimiter = max(options, key=lambda option: _fitness(text, option, wanted))
        records = list(_records(text, self.delimiter))
        header, _ = grid.find_header([row for _, row in records], wanted)
        self.header_line, names = records[header]
        self.columns = [" ".join(column.split()) for column in names]
        self.first_records = records[header + 1 :]
        if grid.has_units_row([row for _, row in self.first_records[:3]], self):
            self.header_line = self.first_records.pop(0)[0]
        self.width = Counter(len(row) for _, row in self.first_records[:100] or [records[header]]).most_common(1)[0][0]
        self.regular = self.delimiter != " " and f'{self.delimiter} "' not in text
        self.note(f"{_NAMES.get(self.delimiter, repr(self.delimiter))}-separated text")
        if titles := sum(not grid.is_blank(row) for _, row in records[bool(declared) : header]):
            self.note(f"{count(titles, 'line')} above the header skipped")

        # R quotes all text but leaves a missing value bare.
        edge = re.escape(self.delimiter)
        quoted_names = all(f'"{column}"' in text for column in names if column)
        self.quotes_text = quoted_names and bool(re.search(rf'\n.*"[^"{edge}]+"', text))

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
                    self.note(f"encoding {self.encoding.replace('_', '-').upper()}")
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
        return self._columns(self.first_records, 0, positions, self.whole), self.whole

    def pieces(self, positions: Sequence[int], decimals: Mapping[int, str]) -> Iterator[Piece]:
        rest, line = b"", 0
        for block in self._blocks(PIECE_BYTES):
            content = rest + block
            if not line:
                line = self.header_line
                content = b"".join(content.split(b"\n", line)[line:])
            end = _record_end(content, max(0, len(content) - TAIL_BYTES))
            body, rest = memoryview(content)[:end], content[end:]
            if body:
                lines = _occurrences(body, "\n")
                yield partial(self._parse, body, line, lines, positions, decimals)
                line += lines
        tail = list(_records(rest.decode().rstrip("\x1a"), self.delimiter))
        yield partial(self._columns, tail, line, positions, True)

    def _parse(
        self, body: memoryview, line: int, lines: int, positions: Sequence[int], decimals: Mapping[int, str]
    ) -> list[pa.Array]:
        if self.regular and self.width >= len(self.columns):
            for plain in (decimals, {}):
                with suppress(pa.ArrowInvalid):
                    if columns := self._parse_regular(body, lines, positions, plain):
                        return columns
                    break
        return self._columns(list(_records(str(body, "utf-8"), self.delimiter)), line, positions, False)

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
        # Empty rows and cells with line breaks need the careful reading.
        return columns if table.num_rows == lines and not _has_empty_row(columns) else None

    def _columns(self, records: list[Record], line: int, positions: Sequence[int], last: bool) -> list[pa.Array]:
        width, rows, previous = len(self.columns), [], records[0][0] - 1 if records else 0
        for number, row in records:
            lines, previous = number - previous, number
            if lines > 1 and any(cell.count(self.delimiter) >= max(lines - 2, 1) * (width - 1) > 0 for cell in row):
                place = f"{self.name}, line {line + number - lines + 1}"
                raise DataError(place, "A quote opens here and swallows later rows.", "Close or remove it.")
        if width == 1:  # here an empty line is a row whose one cell is missing
            end = max((i + 1 for i, (_, row) in enumerate(records) if "".join(row).strip()), default=0)
            records = [(n, row or [""]) for n, row in (records[:end] if last else records)]
        elif last:
            records = records[: grid.footer_start([row for _, row in records], self)]
        needed = max(index for index, name in enumerate(["", *self.columns]) if name or not index)
        for number, row in records:
            if width > 1 and not "".join(row).strip():
                continue
            if len(row) != width and (len(row) < needed or "".join(row[width:]).strip()):
                cause = f"This row has {count(len(row), 'cell')}, but the header has {width}."
                remedy = "Mend the row; text that holds the separator needs quotes. Or set `data.delimiter`."
                raise DataError(f"{self.name}, line {line + number}", cause, remedy)
            rows.append(row if len(row) >= width else row + [""] * width)
        return grid.columns_of(rows, positions)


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
        blank = pa.compute.match_substring_regex(column, r"^\s*$") if arrow.is_text(column) else column.is_null()
        empty &= arrow.mask(blank)
    return bool(empty.any())


def _fitness(text: str, delimiter: str, wanted: Sequence[str]) -> tuple[int, bool, float]:
    """The right delimiter finds the wanted names, and gives rows as wide as the header."""
    if delimiter not in text:
        return grid.find_header([[line] for line in text[:9999].splitlines()], wanted)[1], False, 0
    rows = [row for _, row in islice(_records(text, delimiter), grid.HEADER_SEARCH_ROWS)]
    header, found = grid.find_header(rows, wanted)
    below = [len(row) == len(rows[header]) for row in rows[header:] if row]
    return found, len(rows[header]) > 1, round(sum(below) / max(len(below), 1), 1) - 0.3 * (delimiter == " ")
