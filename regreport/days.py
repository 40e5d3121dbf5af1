"""Dates as the numbers that columns hold: days since 1970, with the time of day as a fraction."""

from datetime import date, datetime, timedelta

EPOCH = datetime(1970, 1, 1)
YEAR = 365.25
MONTH = YEAR / 12
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


def days_of(day: date) -> int:
    return (day - EPOCH.date()).days


def moment_of(days: float) -> datetime:
    """To the second, since an hour is no exact binary fraction of a day."""
    return EPOCH + timedelta(seconds=round(days * 86400))
