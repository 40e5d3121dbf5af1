"""Stata, SAS and SPSS store a date as a number, and only its display format says that it is one."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from regreport.data import arrow
from regreport.data.arrow import Array

Calendar = Callable[[Array], pa.Array]
_DAY = 86_400
_FROM_1960 = -3_653  # 1 January 1960, in days from 1970
_FROM_1582 = -141_428  # 14 October 1582


def _dates(days: Array) -> pa.Array:
    return arrow.from_numpy(np.floor(days)).cast(pa.int32()).cast(pa.date32())


def _microseconds(seconds: Array) -> pa.Array:
    return arrow.from_numpy(np.round(seconds * 1e6)).cast(pa.int64())


def _moments(seconds: Array) -> pa.Array:
    return _microseconds(seconds).cast(pa.timestamp("us"))


def _durations(seconds: Array) -> pa.Array:
    return _microseconds(seconds).cast(pa.duration("us"))


def _first_days(months_from_1960: Array) -> Array:
    months = (np.nan_to_num(months_from_1960) - 120).astype(np.int64).astype("datetime64[M]")
    return np.where(np.isnan(months_from_1960), np.nan, months.astype("datetime64[D]").astype(np.int64))


def _periods(months_each: int, periods: Array) -> pa.Array:
    return _dates(_first_days(months_each * np.floor(periods)))


def _weeks(weeks: Array) -> pa.Array:
    """Stata's year has 52 weeks, the first of which starts on 1 January."""
    years = np.floor(weeks / 52)
    return _dates(_first_days(12 * years) + 7 * np.floor(weeks - 52 * years))


STATA: dict[str, Calendar] = {
    r"%-?t[cC](?:[Hh][Hh]|MM|SS|[AaPp]\.?[Mm]|[:._s])+": lambda milliseconds: _durations(milliseconds / 1000 % _DAY),
    r"%-?t[cC].*": lambda milliseconds: _moments(milliseconds / 1000 + _FROM_1960 * _DAY),
    r"%-?t?d.*": lambda days: _dates(days + _FROM_1960),
    r"%-?tw.*": _weeks,
    r"%-?tm.*": partial(_periods, 1),
    r"%-?tq.*": partial(_periods, 3),
    r"%-?th.*": partial(_periods, 6),
    r"%-?ty.*": lambda years: _periods(12, years - 1960),
}
SAS: dict[str, Calendar] = {
    r"(?i)(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*|EURDFDT)"
    r"[0-9.]*": lambda seconds: _moments(seconds + _FROM_1960 * _DAY),
    r"(?i)(DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|YYMON|QTRR?|YEAR|NENGO|MINGUO|WEEK(DAY|[UVW])"
    r"|(WEEK|WORD)DAT[EX]|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYWEEK[UVW]|([BE]|IS)8601DA|NLDATE[A-Z]*"
    r"|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX))[0-9.]*": lambda days: _dates(days + _FROM_1960),
    r"(?i)(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601(T[MZ]|LZ)|NLTIM(E|AP))[0-9.]*": _durations,
}
SPSS: dict[str, Calendar] = {
    r"(DATETIME|YMDHMS)[0-9.]*": lambda seconds: _moments(seconds + _FROM_1582 * _DAY),
    r"([AEJS]?DATE|QYR|MOYR|WKYR)[0-9.]*": lambda seconds: _dates(seconds / _DAY + _FROM_1582),
    r"[DM]?TIME[0-9.]*": _durations,
}


def in_calendar(column: pa.Array, display: str | None, calendars: dict[str, Calendar]) -> pa.Array:
    """A week, month, quarter, half or year is its first day. Any other column is given back as it is."""
    for pattern, calendar in calendars.items():
        if re.fullmatch(pattern, display or "") and not arrow.is_text(column):
            return calendar(arrow.floats(column))
    return column
