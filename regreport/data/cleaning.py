"""Raw columns to typed ones, by the same rules whatever the file's format."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport import limits
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.cells import EXACT, MARKERS, Unsettled, read_date, read_level, read_number
from regreport.data.columns import Column
from regreport.data.survey import Spelling
from regreport.errors import DataError

_PER_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_PLAIN = {
    ".": r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$",
    ",": r"^-?[0-9]+(,[0-9]+)?([eE][-+]?[0-9]+)?$",
    None: r"^-?[0-9]+$",
}


class BadCell(Exception):
    """Its arguments are the index in the piece, the column, the cause and the remedy."""


@dataclass(frozen=True)
class Cleaner:
    columns: Mapping[str, Column]
    spelling: Spelling
    date_format: str | None
    id: str | None
    modelled: frozenset[str] = frozenset()
    """Factors that become dummies, and so have a limit on their levels."""

    def batch(self, raw: Sequence[pa.Array]) -> Batch:
        numbers, factors, keys, ids = {}, {}, {}, None
        for (name, column), cells in zip(self.columns.items(), raw, strict=True):
            if column.number:
                numbers[name] = self._numbers(cells, column)
            if column.factor:
                factors[name] = self._factor(cells, column)
            if column.key:
                texts = self._texts(cells, column)
                keys[name], ids = arrow.hash_text(texts), texts if name == self.id else ids
        return Batch(np.arange(1, len(raw[0]) + 1), numbers, factors, keys, ids)

    def _numbers(self, cells: pa.Array, column: Column) -> Array:
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        kind = cells.type
        if arrow.is_text(cells):
            values = self._parse(cells.cast(pa.string()), column)
        elif column.name in self.spelling.percent and _has_values(cells):
            raise BadCell(
                0, column.name, "These numbers have no percent sign, but others do.", "Write them all in one way."
            )
        elif column.date != (pa.types.is_date(kind) or pa.types.is_timestamp(kind)) and _has_values(cells):
            wanted = "dates" if column.date else "numbers"
            raise BadCell(0, column.name, f"It holds {kind}, but {wanted} are expected.", "Convert the column.")
        elif pa.types.is_date(kind) or pa.types.is_timestamp(kind):
            values = _days(cells)
        elif pa.types.is_duration(kind):
            values = arrow.floats(cells.cast(pa.int64())) * 86_400 / _PER_DAY[kind.unit]
        elif pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_time(kind):
            raise BadCell(0, column.name, f"It holds {kind}, not numbers.", "Convert the column.")
        else:
            values = arrow.floats(cells)
        codes = np.array([number.with_dot for code in column.missing if (number := read_number(code))], float)
        if len(codes):
            single = codes[codes != np.floor(codes)].astype(np.float32)  # as Stata stores 999.9
            values = np.where(np.isin(values, [*codes, *map(float, single)]), np.nan, values)
        if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > limits.MAGNITUDE:
            index = int(np.argmax(np.abs(values) > limits.MAGNITUDE))
            cause = f"{values[index]:g} is too large to compute with."
            raise BadCell(index, column.name, cause, "Mend or empty the cell, or rescale the column.")
        return values

    def _parse(self, cells: pa.Array, column: Column) -> Array:
        values = np.full(len(cells), np.nan)
        mark = self.spelling.decimals.get(column.name)
        if column.date:
            plain = np.zeros(len(cells), bool)
            if not self.date_format:
                with suppress(pa.ArrowInvalid):
                    return _days(cells.cast(pa.timestamp("us")))
        else:
            plain = arrow.mask(pc.match_substring_regex(cells, _PLAIN[mark]))
            digits = cells if plain.all() else arrow.take(cells, np.flatnonzero(plain))
            values[plain] = arrow.floats(pc.replace_substring(digits, ",", ".") if mark == "," else digits)
        rest = np.flatnonzero(~plain)
        indices, texts = arrow.encode(arrow.take(cells, rest))
        table, bare = np.full(len(texts) + 1, np.nan), np.zeros(len(texts) + 1, bool)
        units = {"%"} if column.name in self.spelling.percent else set()
        for position, text in enumerate(map(str.strip, texts)):
            if not text or text in MARKERS or text in column.missing:
                continue
            try:
                table[position], unit = self._date(text, column) if column.date else self._number(text, mark)
                units, bare[position] = units | {unit} - {""}, not unit
                if len(units) > 1:
                    raise ValueError(f"The column mixes {' and '.join(sorted(units))}.", "Use one unit.")
            except ValueError as error:
                raise BadCell(int(rest[np.argmax(indices == position)]), column.name, *error.args) from None
        values[rest], plain[rest] = table[indices], bare[indices]
        if "%" in units and column.name not in self.spelling.percent and not self.spelling.complete:
            raise Unsettled
        if "%" in units and np.any(values[plain] != 0):
            cause = "This number has no percent sign, but others in the column do."
            index = int(np.argmax(plain & (values != 0)))
            raise BadCell(index, column.name, cause, "Write them all in one way.")
        return values

    def _number(self, text: str, mark: str | None) -> tuple[float, str]:
        number = read_number(text)
        if number is None:
            raise ValueError(
                f"{text[:60]!r} is not a number.",
                "Mend the cell or list it in `data.missing`. "
                "A predictor that holds categories needs `type: categorical` in `variables`.",
            )
        readings = {".": [number.with_dot], ",": [number.with_comma], None: list(number[:2])}[mark]
        return self._only(readings, text, 'Set `data.decimal` to "." or ",".'), number.unit

    def _date(self, text: str, column: Column) -> tuple[float, str]:
        remedy = "Set `data.date_format`, such as `%d/%m/%Y`."
        date = read_date(text.removeprefix(EXACT), self.date_format)
        if date is None:
            raise ValueError(f"{text[:60]!r} is not a date.", f"Mend the cell. Or: {remedy}")
        day_first = self.spelling.day_first.get(column.name)
        return self._only(list(date) if day_first is None else [date[not day_first]], text, remedy), ""

    def _only(self, readings: Sequence[object], text: str, remedy: str) -> float:
        possible = {reading for reading in readings if isinstance(reading, float)}
        if len(possible) == 1:
            return possible.pop()
        if not self.spelling.complete:
            raise Unsettled
        trouble = "can be read in two ways" if possible else "is not written like the rest of the file"
        raise ValueError(f"{text!r} {trouble}.", remedy)

    def _factor(self, cells: pa.Array, column: Column) -> Factor:
        if pa.types.is_nested(cells.type):
            raise BadCell(0, column.name, f"It holds {cells.type}, not levels.", "Convert the column.")
        indices, values = arrow.encode(cells)
        if column.name in self.modelled and len(values) > 2 * limits.LEVELS:
            check_levels(column.name, len(np.unique(indices)) - 1)
        levels: dict[str, int] = {}
        table = np.full(len(values) + 1, -1, np.int16 if len(values) < 2**15 - 1 else np.int32)
        for position, level in enumerate(map(read_level, values)):
            if level in column.labels or not self._is_missing(level, column):
                table[position] = levels.setdefault(column.labels.get(level, level), len(levels))
        return Factor(table.take(indices), tuple(levels))

    def _is_missing(self, level: str, column: Column) -> bool:
        if not level or level in column.missing or level in self.spelling.markers:
            return True
        if level in MARKERS and self.spelling.kinds[column.name] in ("number", "date"):
            return True
        if level in MARKERS and not self.spelling.complete:
            raise Unsettled
        return False

    def _texts(self, cells: pa.Array, column: Column) -> pa.Array:
        """As `read_level`, but for a column in which every value may differ."""
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        if pa.types.is_floating(cells.type):
            with suppress(pa.ArrowInvalid):
                cells = arrow.from_numpy(arrow.floats(cells)).cast(pa.int64())
        texts = cells.cast(pa.string())
        if arrow.is_text(cells):
            texts = pc.utf8_trim(texts, f" \t\xa0{EXACT}")
            if arrow.mask(pc.ends_with(texts, ".0")).any():
                texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)\.0$", r"\1")
        suspects = arrow.strings(sorted({*MARKERS, *column.missing}))
        found = arrow.take(texts, np.flatnonzero(arrow.mask(pc.is_in(texts, suspects)))).unique().to_pylist()
        if absent := [text for text in found if self._is_missing(text, column)]:
            return pc.if_else(pc.is_in(texts, arrow.strings(absent)), pa.nulls(len(texts), pa.string()), texts)
        return texts


def check_levels(name: str, levels: int) -> None:
    if levels > limits.LEVELS:
        cause = f"{name} has more than the limit of {limits.LEVELS:,} levels."
        remedy = "If it names rows, move it to `data.id` or `model.cluster`. Otherwise merge its levels."
        raise DataError("model", cause, remedy)


def _has_values(cells: pa.Array) -> bool:
    return bool(cells.null_count < len(cells))


def _days(cells: pa.Array) -> Array:
    moments = cells.cast(pa.timestamp("s")) if pa.types.is_date(cells.type) else cells
    return arrow.floats(moments.cast(pa.int64())) / _PER_DAY[moments.type.unit]
