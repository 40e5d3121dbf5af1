"""What one cell of text can mean. Where two readings are possible, both are given."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import NamedTuple

MARKERS = frozenset(
    spelling
    for marker in (
        *("NA", "N/A", "N.A.", "NaN", "#N/A", "<NA>", "NULL", "None", "Nil", "Missing", "\\N", "NaT"),
        *(".", "..", "...", "?", "-", "--", "–", "—", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!"),
    )
    for spelling in (marker, marker.lower(), marker.upper(), marker.capitalize())
)
# Prefixes a true number in a workbook column that also holds text, so that no decimal mark applies to it.
EXACT = "\u2060"

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF)"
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
_NUMERIC_DATE = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})(?:[ T,]+([0-9]{1,2}:[0-9].*))?")
_PERIOD = re.compile(r"([12][0-9]{3})(?:[-/M]([01][0-9])|[- ]?Q([1-4]))")
_MONTH_NAME = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")


class Unsettled(Exception):
    """The first rows left open how the file is spelled, and a later cell depends on it."""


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
    return None if readings == (None, None) else Number(*readings, match["before"] or match["after"] or "")


def _days(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() / 86400


def _spelled(text: str) -> float | None:
    from dateutil import parser

    try:
        # Two defaults expose a text that leaves its year or month open.
        first, second = (parser.parse(text, default=datetime(2000 + n, n, 1), tzinfos={}) for n in (1, 2))
        return _days(first) if first == second else None
    except (ValueError, OverflowError):
        return None


def _assembled(year: str, month: str, day: str, time: str | None = None) -> float | None:
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year  # as strptime's %y
    try:
        moment = datetime(int(year), int(month), int(day))
    except ValueError:
        return None
    if len(year) != 4:
        return None
    return _spelled(f"{moment.date()} {time}") if time else _days(moment)


def read_date(text: str, pattern: str | None = None) -> Date | None:
    text = text.strip()
    try:
        if pattern or re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            days = _days(datetime.strptime(text, pattern) if pattern else datetime.fromisoformat(text))
            return Date(days, days)
    except (ValueError, re.error):
        if pattern:
            return read_date(text) if re.match("[0-9]{4}-", text) and not pattern.startswith("%Y") else None
    if match := _NUMERIC_DATE.fullmatch(text):
        first, _, second, third, time = match.groups()
        if len(first) == 4:
            date = Date(*[_assembled(first, second, third, time)] * 2)
        else:
            date = Date(_assembled(third, second, first, time), _assembled(third, first, second, time))
    elif match := _PERIOD.fullmatch(text):
        date = Date(*[_assembled(match[1], match[2] or str(3 * int(match[3]) - 2), "1")] * 2)
    elif len(text) < 60 and _MONTH_NAME.search(text) and re.search("[0-9]{2}", text):
        date = Date(*[_spelled(text)] * 2)
    else:
        return None
    return None if date == (None, None) else date


def read_level(value: object) -> str:
    """One spelling for a level, whether it was stored as 1, 1.0 or padded text."""
    text = repr(value) if isinstance(value, float) else str(value)
    if value is None or value != value:
        return ""
    text = " ".join(unicodedata.normalize("NFC", text.removeprefix(EXACT)).split())
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text)


def level_order(level: str) -> tuple[int, float, list[str], str]:
    """Numbers by value, then text without regard to locale, with `p2` before `p10`."""
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", level):
        return 0, float(level), [], level
    parts = re.split("([0-9]+)", level.casefold())
    return 1, 0, [part.zfill(30) if index % 2 else part for index, part in enumerate(parts)], level
