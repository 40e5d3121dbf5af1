"""Lengths of time as people write them: `2d`, `36 hours`, `1w`."""

import re

_DAYS = {"min(ute)?s?": 1 / 1440, "h(ours?|rs?)?": 1 / 24, "(d(ays?)?)?": 1.0, "w(eeks?)?": 7.0}
_DAYS |= {"mo(nths?)?": 365.25 / 12, "y(ears?)?": 365.25}


def days_in(text: str) -> float:
    """A bare number counts days."""
    if match := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *([a-z]*)", text.strip().lower()):
        for unit, days in _DAYS.items():
            if re.fullmatch(unit, match[2]):
                return float(match[1]) * days
    raise ValueError(f"{text!r} is no length of time. Write it as `30min`, `36h`, `2d`, `1w`, `3mo` or `1y`.")
