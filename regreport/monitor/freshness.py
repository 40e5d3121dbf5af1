"""How old the data are at the time of a run."""

from datetime import datetime


def days_since_1970(time: str) -> float:
    return datetime.fromisoformat(time).timestamp() / 86400


def age_in_days(data_through: str, time: str) -> float:
    """A date without a time counts whole days, so that yesterday's data are a day old all through today."""
    through = days_since_1970(data_through + ("+00:00" if "T" in data_through else "T00:00:00+00:00"))
    return max((days_since_1970(time) if "T" in data_through else days_since_1970(time) // 1) - through, 0.0)
