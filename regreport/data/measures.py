"""Cells that hold a number with its unit, a clock time or a duration."""

import re

from regreport.data.cells import Number, read_number

SECONDS = "h:mm:ss"
"""The unit of every time and duration that says what its parts are. It is counted in seconds."""
SIXTIETHS = "m:ss"
"""`2:18` may be hours or minutes. Counted in its last part it is 138, which is right either way."""

_SYMBOL = (
    r"(?:[kcdmµμunp]?(?:g|m|[lL]|mol|s)|mcg|cc|t|h|d|y|mi|ft|in|yd|oz|gal|ha|lbs?|kgs|(?:sec|min|hr|wk|mo|yr)s?"
    r"|(?:second|minute|hour|day|week|month|year|mile|metre|meter|gram|pound|acre)s?|inch(?:es)?|feet|sq\.? ?ft"
    r"|[kMGT]?(?:Wh?|Hz|Pa|J)|[kKMGT]B|k?cal|[µμumn]M|mmHg|mV|mAh|bpm|rpm|mph|kph|mpg|kmpl|b?hp|psi|bar|pp[mb]|dB|IU"
    r"|[°º] ?[CF]?|‰)[²³23]?"
)
_KNOWN_UNIT = re.compile(rf"{_SYMBOL}(?:/{_SYMBOL})*")
_WITH_UNIT = re.compile(r"(?P<number>[-+−]?[0-9.,]*[0-9])(?P<space>\s?)(?P<unit>[^\s0-9.,:+-][^:]{0,19}?)\.?")
_CLOCK = re.compile(
    r"(?P<minus>-)?(?:(?P<days>[0-9]+) days?,? \+?)?(?P<first>[0-9]{1,6}):(?P<second>[0-5][0-9])"
    r"(?::(?P<third>[0-5][0-9]))?(?P<fraction>[.,][0-9]+)?(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_AMOUNT = r"([0-9]+(?:\.[0-9]+)?)"
_SPELLED_DURATIONS = (
    re.compile(rf"P(?:{_AMOUNT}D)?T(?=[0-9])(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?"),
    re.compile(
        rf"(?=.*[a-z] ?[0-9])(?:{_AMOUNT} ?d ?)?(?:{_AMOUNT} ?hr?s? ?)?(?:{_AMOUNT} ?m(?:in)? ?)?(?:{_AMOUNT} ?s)?"
    ),
)


def is_known_unit(unit: str) -> bool:
    return unit in (SECONDS, SIXTIETHS) or bool(_KNOWN_UNIT.fullmatch(unit))


def same_unit(unit: str) -> str:
    """Equal for `1 year` and `2 years`."""
    return unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit


def read_measure(text: str) -> Number | None:
    return _clock(text) or _spelled_duration(text) or _with_unit(text) if len(text) < 60 else None


def _clock(text: str) -> Number | None:
    if not (match := _CLOCK.fullmatch(text)):
        return None
    first, second = int(match["first"]), int(match["second"])
    fraction = float("0." + (match["fraction"] or ".0")[1:])
    sign = -1 if match["minus"] else 1
    if not (match["third"] or match["half"] or match["days"]):
        value = sign * (60 * first + second + fraction)
        return Number(value, value, SIXTIETHS)
    hours = first % 12 + (12 if match["half"].lower() == "p" else 0) if match["half"] else first
    seconds = 3600 * hours + 60 * second + int(match["third"] or 0) + fraction
    # As Python prints them, the sign of "-1 day, 23:00:00" belongs to the days alone.
    value = sign * 86400 * int(match["days"]) + seconds if match["days"] else sign * seconds
    return Number(value, value, SECONDS)


def _spelled_duration(text: str) -> Number | None:
    """`PT1H30M` or `1h 30m`."""
    for pattern in _SPELLED_DURATIONS:
        if match := pattern.fullmatch(text):
            value = sum(
                float(part or 0) * size for part, size in zip(match.groups(), (86400, 3600, 60, 1), strict=True)
            )
            return Number(value, value, SECONDS)
    return None


def _with_unit(text: str) -> Number | None:
    """Any plain word can be a unit after a space. Without one it must be a known unit, since `2b` is a name."""
    if not (match := _WITH_UNIT.fullmatch(text)):
        return None
    unit, number = match["unit"], read_number(match["number"])
    word = match["space"] and len(unit) > 2 and unit.isalpha() and unit.islower()
    return number._replace(unit=unit) if number and (word or is_known_unit(unit)) else None
