"""Lengths of time as people write them: `2d`, `36 hours`, `1w`."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date

from regreport.days import MONTH, days_of, moment_of

_DAYS = {"min(ute)?s?": 1 / 1440, "h(ours?|rs?)?": 1 / 24, "(d(ays?)?)?": 1.0, "w(eeks?)?": 7.0}
_MONTHS = {"mo(nths?)?": 1, "y(ears?)?": 12}


@dataclass(frozen=True)
class Period:
    """One of the three is set."""

    days: float = 0
    months: float = 0
    rows: int = 0

    def before(self, end: float) -> float:
        """The moment this long before `end`, in days since 1970. From a month's last day, months lead to a last day."""
        if not self.months:
            return end - self.days
        last = moment_of(end // 1)
        year, month = divmod(12 * last.year + last.month - 1 - round(self.months), 12)
        if year < date.min.year:
            return float("-inf")
        length = monthrange(year, month + 1)[1]
        day = length if last.day == monthrange(last.year, last.month)[1] else min(last.day, length)
        return days_of(date(year, month + 1, day)) + end % 1


def _length(text: str) -> Period:
    if match := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([a-z]*)", text.strip().lower()):
        for unit, days in _DAYS.items():
            if re.fullmatch(unit, match[2]):
                return Period(days=float(match[1]) * days)
        for unit, months in _MONTHS.items():
            if re.fullmatch(unit, match[2]):
                return Period(months=float(match[1]) * months)
    raise ValueError(f"{text!r} is no length of time. Write it as `30min`, `36h`, `2d`, `1w`, `3mo` or `1y`.")


def days_in(text: str) -> float:
    """A bare number counts days."""
    length = _length(text)
    return length.days + length.months * MONTH


def period_in(text: str) -> Period:
    """A bare number counts rows, and months and years go by the calendar."""
    if re.fullmatch(r" *[0-9]*\.[0-9]+ *", text):
        raise ValueError("A bare number counts rows, so it must be whole. For a share of the rows, use `split.train`.")
    rows = re.fullmatch(r"([0-9]{1,15}) *(rows?)?", text.strip().lower())
    period = Period(rows=int(rows[1])) if rows else _length(text)
    if period == Period():
        raise ValueError("It must be more than zero. To hold out nothing, leave `split` out.")
    if period.months % 1:
        raise ValueError("The calendar has only whole months. Give this length in days or weeks.")
    return period
