"""Cells that hold a number with its unit, a clock time or a duration."""

import re

from regreport.data.cells import Number, read_number

SECONDS = "h:mm:ss"
"""The unit of every time and duration that says what its parts are. It is counted in seconds."""
SIXTIETHS = "m:ss"
"""`2:18` may be hours or minutes. Counted in its last part it is 138, which is right either way."""
SECONDS_IN = {"s": 1, "sec": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
"""For `45m` beside `1h 30m`."""

_SYMBOL = (
    r"(?:[kcdmµμunp]?(?:g|m|[lL]|mol|s)|mcg|cc|t|h|d|y|mi|ft|in|yd|oz|gal|ha|lbs?|kgs|(?:sec|min|hr|wk|mo|yr)s?"
    r"|(?:second|minute|hour|day|week|month|year|mile|metre|meter|gram|pound|acre)s?|inch(?:es)?|feet|sq\.? ?ft"
    r"|[kMGT]?(?:Wh?|Hz|Pa|J)|[kKMGT]B|k?cal|[µμumn]M|mmHg|mV|mAh|bpm|rpm|mph|kph|mpg|kmpl|b?hp|psi|bar|pp[mb]|dB|IU"
    r"|[°º] ?[CF]?|‰)[²³23]?"
)
_KNOWN_UNIT = re.compile(rf"{_SYMBOL}(?:/{_SYMBOL})*")
_WORD = r"[^\W\d_]+[²³23]?"
_JOINED_UNIT = re.compile(rf'[kKMx×V"″]|bn|[KL][GgMmBb][Ss]?|C[Mm]|M[MLG]|/{_WORD}')
_SPACED_UNIT = re.compile(rf"(?![A-IO-U]$){_WORD}(?:[ /·]{_WORD}){{0,2}}")
_WITH_UNIT = re.compile(r"(?P<number>[-+−]?[$€£]?[0-9.,]*[0-9])(?P<space>\s?)(?P<unit>[^\s0-9.,:+-][^:]{0,19}?)\.?")
_FEET_AND_INCHES = re.compile(r"""([0-9]) ?(?:['’′]|ft) ?((?:1[01]|0?[0-9])(?:\.[0-9]+)?) ?(?:["”″]|''|in)?""")
_WHOLE_HOUR = re.compile(r"(?i)(1[0-2]|0?[1-9])(?= ?[ap]\.?m\.?$)")
_CLOCK = re.compile(
    r"(?P<minus>-)?(?:(?P<days>[0-9]+) days?,? \+?)?(?P<first>[0-9]{1,6}):(?P<second>[0-5][0-9])"
    r"(?::(?P<third>[0-5][0-9]))?(?P<fraction>[.,][0-9]+)?(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_AMOUNT = r"([0-9]+(?:\.[0-9]+)?)"
_SPELLED_DURATIONS = (
    re.compile(rf"P(?:{_AMOUNT}D)?T(?=[0-9])(?:{_AMOUNT}H)?(?:{_AMOUNT}M)?(?:{_AMOUNT}S)?"),
    re.compile(
        rf"(?=.*[a-z],? ?[0-9])(?:{_AMOUNT} ?d(?:ays?)?,? ?)?(?:{_AMOUNT} ?h(?:(?:ou)?rs?)?,? ?)?"
        rf"(?:{_AMOUNT}(?: ?m(?:in(?:ute)?s?)?,? ?|(?<=h[0-5][0-9])$))?(?:{_AMOUNT} ?s(?:ec(?:ond)?s?)?)?"
    ),
)


def is_known_unit(unit: str) -> bool:
    return unit in (SECONDS, SIXTIETHS) or bool(_KNOWN_UNIT.fullmatch(unit))


def is_plain_unit(unit: str) -> bool:
    """Any other may be part of a name, as in `3 Series` and `5K`."""
    return is_known_unit(unit) or (len(unit) > 2 and unit.isalpha() and unit.islower())


def same_unit(unit: str) -> str:
    """Equal for `1 year` and `2 Years`, but not for milli and mega."""
    unit = unit if len(unit) < 4 and unit.startswith("M") else unit.lower()
    return unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit


def read_measure(text: str) -> Number | None:
    forms = (_clock, _whole_hour, _spelled_duration, _feet_and_inches, _with_unit)
    return next(filter(None, (form(text) for form in forms)), None) if len(text) < 60 else None


def _whole_hour(text: str) -> Number | None:
    """`5 pm`."""
    return _clock(f"{match[1]}:00{text[match.end() :]}") if (match := _WHOLE_HOUR.match(text)) else None


def _feet_and_inches(text: str) -> Number | None:
    if not (match := _FEET_AND_INCHES.fullmatch(text)):
        return None
    inches = 12 * int(match[1]) + float(match[2])
    return Number(inches, inches, "in")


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
    """Any words can be a unit after a space. Without one it must be a known unit, since `2b` is a name."""
    if not (match := _WITH_UNIT.fullmatch(text)):
        return None
    unit, number = match["unit"], read_number(match["number"])
    fits = is_known_unit(unit) or _JOINED_UNIT.fullmatch(unit) or (match["space"] and _SPACED_UNIT.fullmatch(unit))
    return number._replace(unit=number.unit + unit) if number and fits else None
