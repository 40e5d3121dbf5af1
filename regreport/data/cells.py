"""What one cell of text can mean. Where two readings are possible, both are given."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from regreport.disclosure import Public

MARKERS = frozenset(
    spelling
    for marker in (
        *("NA", "N/A", "N.A.", "NaN", "#N/A", "<NA>", "NULL", "None", "Nil", "Missing", "\\N", "NaT"),
        *(".", "..", "...", "?", "-", "--", "–", "—", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!"),
        *("#NAME?", "…", ":", "*", "**", "***", "****", "---", "----", "N.A"),
    )
    for spelling in (marker, marker.lower(), marker.upper(), marker.capitalize())
)
# Prefixes a true number in a workbook column that also holds text, so that no decimal mark applies to it.
EXACT = "\u2060"

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|BRL|Rs\.?|kr\.?)"
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner_sign>[-+])?"
    rf"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<power>[eE][-+]?[0-9]+)?"
    rf" ?(?P<after>%|{_CURRENCY})?(?(open)\))"
)
_WITH_DOT = re.compile(
    r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?|\.[0-9]+"
)
_SWAP = str.maketrans(",.", ".,")
_SIGNS = str.maketrans("−–’０１２３４５６７８９．，－％", "--'0123456789.,-%")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NUMERIC_DATE = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})(?:[ T,]+([0-9]{1,2}:[0-9].*))?")
_PERIOD = re.compile(r"([12][0-9]{3})(?:(?:[-/](?=..)|[Mm])([01]?[0-9])|[- ]?[Qq]([1-4]))")
_MONTH_NAME = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")


class Unsettled(Exception):
    """The first rows left open how the file is spelled, and a later cell depends on it."""


class BadCell(Exception):
    """Its arguments are the index in the piece, the column, the cause and the remedy."""


class Number(NamedTuple):
    with_dot: float | None
    with_comma: float | None
    unit: str = ""


class Date(NamedTuple):
    day_first: float | None
    month_first: float | None


def read_number(text: str) -> Number | None:
    if text.startswith(EXACT):
        return Number(float(text[1:]), float(text[1:]))
    text = re.sub(r"\s", " ", text).translate(_SIGNS).strip()
    match = len(text) < 400 and _DRESSED.fullmatch(f"-{text[:-1]}" if text.endswith("-") else text)
    if not match or sum(bool(match[part]) for part in ("open", "sign", "inner_sign")) > 1:
        return None
    sign = -1 if match["open"] or "-" in (match["sign"], match["inner_sign"]) else 1

    def value(digits: str) -> float | None:
        valid = _WITH_DOT.fullmatch(digits)
        return sign * float(re.sub("[,' ]", "", digits) + (match["power"] or "")) if valid else None

    readings = value(match["digits"]), value(match["digits"].translate(_SWAP))
    unit = match["before"] or match["after"] or ""
    return None if readings == (None, None) else Number(*readings, _SAME_CURRENCY.get(unit, unit))


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


@dataclass(frozen=True)
class Calendar:
    """How dates are read."""

    pattern: Public[str | None] = None
    latest_year: Public[int | None] = None
    """The last that two digits can mean. By default 2068, as in strptime."""
    utc: Public[bool] = False
    """Whether a time with a zone is moved to UTC, and not taken as its own clock showed it."""

    def read(self, text: str) -> Date | None:
        text = text.strip()
        if self.pattern:
            days = self._patterned(text, self.pattern)
            if days is not None:
                return Date(days, days)
            if not re.match("[0-9]{4}-", text) or self.pattern.startswith("%Y"):
                return None
        for form in (self._iso, self._numeric, self._period, self._with_month_name):
            if (date := form(text)) and date != (None, None):
                return date
        return None

    def _days(self, moment: datetime) -> float:
        return (moment if moment.tzinfo and self.utc else moment.replace(tzinfo=UTC)).timestamp() / 86400

    def _full_year(self, two_digits: int) -> int:
        latest = self.latest_year or 2068
        return latest - (latest - two_digits) % 100

    def _patterned(self, text: str, pattern: str) -> float | None:
        try:
            moment = datetime.strptime(text, pattern)
            return self._days(moment.replace(year=self._full_year(moment.year % 100)) if "%y" in pattern else moment)
        except (ValueError, re.error):
            return None

    def _iso(self, text: str) -> Date | None:
        try:
            days = self._days(datetime.fromisoformat(text)) if _ISO_DATE.match(text) else None
        except ValueError:
            return None
        return Date(days, days)

    def _numeric(self, text: str) -> Date | None:
        if not (match := _NUMERIC_DATE.fullmatch(text)):
            return None
        first, _, second, third, time = match.groups()
        if len(first) == 4:
            days = self._assembled(first, second, third, time)
            return Date(days, days)
        return Date(self._assembled(third, second, first, time), self._assembled(third, first, second, time))

    def _period(self, text: str) -> Date | None:
        if not (match := _PERIOD.fullmatch(text)):
            return None
        days = self._assembled(match[1], match[2] or str(3 * int(match[3]) - 2), "1", None)
        return Date(days, days)

    def _with_month_name(self, text: str) -> Date | None:
        if not (len(text) < 60 and _MONTH_NAME.search(text) and re.search("[0-9]{2}", text)):
            return None
        days = self._spelled(text)
        return Date(days, days)

    def _assembled(self, year: str, month: str, day: str, time: str | None) -> float | None:
        if len(year) not in (2, 4):
            return None
        try:
            moment = datetime(self._full_year(int(year)) if len(year) == 2 else int(year), int(month), int(day))
        except ValueError:
            return None
        return self._spelled(f"{moment.date()} {time}") if time else self._days(moment)

    def _spelled(self, text: str) -> float | None:
        from dateutil import parser

        try:
            # Two defaults expose a text that leaves its year or month open.
            first, second = (parser.parse(text, default=datetime(2000 + n, n, 1), tzinfos={}) for n in (1, 2))
            if first != second:
                return None
            if f"{first.year:04}" not in text:  # dateutil took the century from today's date
                first = first.replace(year=self._full_year(first.year % 100))
            return self._days(first)
        except (ValueError, OverflowError):
            return None


read_date = Calendar().read


def read_level(value: object) -> str:
    """One spelling for a level, whether it was stored as 1, 1.0, in single precision or as padded text."""
    if value is None or value != value:
        return ""
    text = str(value)
    if isinstance(value, float) and abs(value) < 1e6 and float(np.float32(value)) == value:
        text = str(float(str(np.float32(value))))  # 0.1, and not 0.10000000149011612
    text = " ".join(unicodedata.normalize("NFC", text.removeprefix(EXACT)).split())
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)


def level_order(level: str) -> tuple[int, float, list[str], str]:
    """Numbers by value, then text without regard to locale, with `p2` before `p10`."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", level):
        return 0, float(level), [], level
    parts = re.split("([0-9]+)", level.casefold())
    return 1, 0, [part.zfill(30) if index % 2 else part for index, part in enumerate(parts)], level
