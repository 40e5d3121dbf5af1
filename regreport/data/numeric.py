"""A raw column as numbers, or as dates counted in days, by the same rules whatever the file's format."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport import limits
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.cells import EXACT, MARKERS, BadCell, Unsettled, is_currency, read_number
from regreport.data.columns import Column
from regreport.data.measures import SECONDS, SECONDS_IN, SIXTIETHS, read_measure, same_unit
from regreport.data.survey import Style

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_PLAIN = {
    ".": r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$",
    ",": r"^-?[0-9]+(,[0-9]+)?([eE][-+]?[0-9]+)?$",
    None: r"^-?[0-9]+$",
}
_UNIT_NAMES = {"": "a plain number", "%": "a percentage", SECONDS: "a time with seconds", SIXTIETHS: "a time like 2:18"}


class _Unreadable(Exception):
    """Its arguments are the cause and the remedy."""


@dataclass(frozen=True)
class NumberReader:
    column: Column
    style: Style
    complete: bool
    """Whether the style rests on every row."""
    percent: str | None = None
    lenient: bool = False
    """Whether a cell that cannot be read is missing, and no error."""

    def read(self, cells: pa.Array) -> Array:
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        if cells.null_count == len(cells):
            return np.full(len(cells), np.nan)
        values = self._text(cells.cast(pa.string())) if arrow.is_text(cells) else self._typed(cells)
        if self.style.whole and not self.lenient and (values != np.rint(values))[~np.isnan(values)].any():
            raise Unsettled  # the file's first dot, which may set off thousands
        if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > limits.MAGNITUDE and not self.lenient:
            index = int(np.argmax(np.abs(values) > limits.MAGNITUDE))
            cause = f"{values[index]:g} is too large to compute with."
            raise BadCell(index, self.column.name, cause, "Mend or empty the cell, or rescale the column.")
        return values

    def values_of(self, codes: Iterable[str]) -> Array:
        """Values that the config names, as the file may hold them."""
        values: list[float | None] = []
        for code in codes:
            if self.column.date:
                date = self.column.calendar.read(code) or replace(self.column.calendar, pattern=None).read(code)
                readings = [days for days in date or () if days is not None]
                values += readings[-1:] if self.style.day_first is False else readings[:1]
            elif number := read_number(code) or read_measure(code):
                with_comma = number.with_dot is None or (self.style.decimal == "," and "," in code)
                values.append(number.with_comma if with_comma else number.with_dot)
        exact = np.array(values, float)
        if self.column.date:
            return exact
        with np.errstate(over="ignore"):
            return np.append(exact, exact[exact != np.floor(exact)].astype(np.float32))  # as Stata stores 999.9

    def _without_codes(self, values: Array) -> Array:
        if not self.column.missing:
            return values
        return np.where(np.isin(values, self.values_of(self.column.missing)), np.nan, values)

    def _typed(self, cells: pa.Array) -> Array:
        kind = cells.type
        dated = pa.types.is_date(kind) or pa.types.is_timestamp(kind)
        if dated != self.column.date or pa.types.is_nested(kind) or pa.types.is_binary(kind):
            cause = f"It holds {kind}, but {'dates' if self.column.date else 'numbers'} are expected."
            raise BadCell(0, self.column.name, cause, "Convert the column.")
        if dated:
            return self._without_codes(self._days(cells))
        if pa.types.is_duration(kind) or pa.types.is_time(kind):
            ticks = cells.cast(pa.int32() if pa.types.is_time32(kind) else pa.int64())
            return self._in_one_unit(arrow.floats(ticks) / _PER_SECOND[kind.unit], SECONDS)
        # Arrow's own conversion of a decimal can be one bit off.
        return self._in_one_unit(arrow.floats(cells.cast(pa.string()) if pa.types.is_decimal(kind) else cells), "")

    def _days(self, cells: pa.Array) -> Array:
        moments = cells.cast(pa.timestamp("s")) if pa.types.is_date(cells.type) else cells
        if moments.type.tz and not self.column.calendar.utc:
            moments = pc.local_timestamp(moments)
        return arrow.floats(moments.cast(pa.int64())) / (86_400 * _PER_SECOND[moments.type.unit])

    def _in_one_unit(self, values: Array, unit: str) -> Array:
        values = self._without_codes(values)
        try:
            factor = self._factor(unit)
        except _Unreadable as error:
            if (telling := np.abs(values) > 0).any():  # zero is the same in every unit
                raise BadCell(int(telling.argmax()), self.column.name, *error.args) from None
            return values
        return values if factor == 1 else values * factor

    def _text(self, cells: pa.Array) -> Array:
        """Plain cells are read together, and each distinct one of the rest on its own."""
        values, plain = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        if not self.column.date:
            plain = arrow.mask(pc.match_substring_regex(cells, _PLAIN[self.style.decimal]))
            digits = cells if plain.all() else cells.take(np.flatnonzero(plain))
            values[plain] = arrow.floats(
                pc.replace_substring(digits, ",", ".") if self.style.decimal == "," else digits
            )
            values = self._in_one_unit(values, "")
        elif not self.column.calendar.pattern:
            with suppress(pa.ArrowInvalid):
                return self._without_codes(self._days(cells.cast(pa.timestamp("us"))))
        rest = np.flatnonzero(~plain)
        indices, texts = arrow.encode(cells.take(rest))
        table, codes = np.full(len(texts) + 1, np.nan), set(self.values_of(self.column.missing))
        for position, text in enumerate(map(str.strip, texts)):
            if not text or text in MARKERS or text in self.column.missing:
                continue
            try:
                value, unit = (self._date(text), None) if self.column.date else self._number(text)
                if value not in codes:
                    table[position] = value * self._factor(unit) if value and unit is not None else value
            except _Unreadable as error:
                if not self.lenient:
                    raise BadCell(int(rest[np.argmax(indices == position)]), self.column.name, *error.args) from None
        values[rest] = table[indices]
        return values

    def _number(self, text: str) -> tuple[float, str]:
        if not (number := read_number(text) or read_measure(text)):
            name = self.column.name
            raise _Unreadable(
                f"{text[:60]!r} is not a number.",
                f"Mend the cell, or set {self.column.line_adding('missing', repr(text[:60]))}. "
                f"If the column holds categories, set `variables.{name}.type: categorical`.",
            )
        readings = {".": [number.with_dot], ",": [number.with_comma], None: [number.with_dot, number.with_comma]}
        remedy = 'Set `data.decimal: "."` or `data.decimal: ","`.'
        return self._only(readings[self.style.decimal], text, remedy), number.unit

    def _factor(self, unit: str) -> float:
        """What takes a number written with this unit to the column's own."""
        column, usual = self.column, self.column.written
        if usual is None or (not usual and is_currency(self.style.unit)):
            usual = self.style.unit
        if self.lenient or same_unit(unit) == same_unit(usual):
            return 1
        if usual == SECONDS and same_unit(unit) in SECONDS_IN:
            return SECONDS_IN[same_unit(unit)]
        if {unit, usual} == {"%", ""} and self.percent:
            return 1 if self.percent == "points" else 0.01 if unit else 100
        if not unit and usual not in _UNIT_NAMES:
            return 1
        if not usual and is_currency(unit) and not self.complete:
            raise Unsettled
        if not usual and (is_currency(unit) or unit == column.unit):
            return 1
        this, others = (_UNIT_NAMES.get(name, f"in {name}") for name in (unit, usual))
        cause = f"This is {this}, but elsewhere {column.name} is {others}."
        if {unit, usual} == {"%", ""}:
            raise _Unreadable(
                cause, "Set `data.percent: points` if 58 means 58%, or `data.percent: fraction` if 0.58 does."
            )
        remedy = f"Write them all in one unit. If they are categories, set `variables.{column.name}.type: categorical`."
        raise _Unreadable(cause, remedy)

    def _date(self, text: str) -> float:
        text, calendar = text.removeprefix(EXACT), self.column.calendar
        remedy = "Set the pattern, as in `data.date_format: '%d/%m/%Y'`."
        if (date := calendar.read(text)) is None:
            raise _Unreadable(f"{text[:60]!r} is not a date.", f"Mend the cell, or list it in `data.missing`. {remedy}")
        day_first = self.style.day_first
        if day_first is None and self.complete:
            day_first = self.column.day_first
        days = self._only(
            date if day_first is None else [date.day_first if day_first else date.month_first], text, remedy
        )
        if not calendar.latest_year and days > time.time() / 86_400 + 366:
            this_year = time.gmtime().tm_year
            if replace(calendar, latest_year=this_year).read(text) != date:
                remedy = f"Give the last year that it can be, as in `data.latest_year: {this_year}`."
                raise _Unreadable(f"The year of {text!r} has two digits, and could be in either century.", remedy)
        return days

    def _only(self, readings: Iterable[float | None], text: str, remedy: str) -> float:
        possible = {reading for reading in readings if reading is not None}
        if len(possible) == 1:
            return possible.pop()
        if not (self.complete or self.lenient):
            raise Unsettled
        trouble = "can be read in two ways" if possible else "is not written like the rest of the file"
        raise _Unreadable(f"{text!r} {trouble}.", remedy)
