"""A number with its variable's unit and format."""

import re
import unicodedata
from decimal import Decimal
from math import ceil, isfinite
from typing import Self

from regreport import notation
from regreport.notation import Written, remembered
from regreport.text import brief, cell_date, day, decimals_for, fixed

YEARS, DATES = "years", "dates"
"""They stand in place of a number pattern, for calendar years and for days since 1970."""
_PLURAL = r"[a-z ]{2,}[^siu]s"
_CURRENCY_NAME = re.compile(r"(?:[A-Z]{3}|(?:US )?dollars|euros?|pounds|yen|rupees)\b")
_LEADING_SIGN = re.compile(r"([A-Z]{0,2}([^\w\s]))((?:k|m|bn)?(?:[ /]\D.*)?)")


class Unit(str):
    """What is printed with a variable's numbers. It is empty for a variable that has only a format."""

    words: str
    """As they were given, since they may be a message."""
    pattern: str

    def __new__(cls, words: str = "", pattern: str = "") -> Self:
        unit = super().__new__(cls, words)
        unit.words, unit.pattern = words, pattern
        return unit


def patterned(value: float, pattern: str, decimals: int = 0) -> str:
    """With at least `decimals` decimals, and with two digits of a number that is smaller than its last place."""
    parsed = notation.pattern_of(pattern)
    number, most = Decimal(repr(float(value) + 0.0)), parsed.frac_prec[1]
    if parsed.exp_prec or "@" in (parsed.number_pattern or ""):  # these count significant digits
        return notation.in_pattern(number, parsed)
    if 0 < abs(value) < 10.0**-most:
        decimals = decimals if decimals > most else decimals_for(value, 2)
    return notation.in_pattern(number, parsed, decimals if decimals > most else None)


@remembered
def formatted(amount: str, pattern: str) -> str:
    """A number that `text` or `digits` wrote, in a pattern if there is one. What was written as zero stays zero."""
    value = amount.number if isinstance(amount, Written) else None
    if not pattern or value is None or not isfinite(value):
        return amount
    if pattern == YEARS:
        return year(value)
    if pattern == DATES:
        return cell_date(day(round(value)))
    sign = "+" if amount.startswith("+") else ""
    return sign + patterned(value if re.search("[1-9]", amount) else 0, pattern)


def exactly(value: float, pattern: str) -> str:
    """A step, a cut or a chosen value. One as short as 2.5 keeps its digits, where the pattern would make it 2."""
    short = f"{value:.4g}"
    if not pattern or not isfinite(value) or float(short) != value:
        return brief(value)
    return _in_full(short, pattern)


@remembered
def _in_full(digits: str, pattern: str) -> str:
    """It starts from text, so that `formatted` finds no number in it to round."""
    return patterned(float(digits), pattern, max(-int(Decimal(digits).as_tuple().exponent), 0))


def _currency(unit: str) -> tuple[str, str]:
    """The sign that a unit such as `US$/h` starts with, if any, and the rest."""
    found = _LEADING_SIGN.fullmatch(unit)
    if found and unicodedata.category(found[2]) == "Sc" and found[2] != "¢":
        return found[1], found[3].replace(" ", "\xa0", 1)
    return "", unit


def _has_sign(text: str) -> bool:
    return any(unicodedata.category(mark) == "Sc" for mark in text)


def _pattern(unit: str) -> str:
    return unit.pattern if isinstance(unit, Unit) else ""


@remembered
def in_format(amount: str, unit: str) -> str:
    """With the format and the currency sign, but no other unit, as a limit is written beside its estimate."""
    sign, text = _currency(unit)[0], formatted(amount, _pattern(unit))
    return notation.with_currency_sign(text, sign) if sign and not _has_sign(text) and re.search(r"\d", text) else text


@remembered
def with_unit(amount: str, unit: str) -> str:
    text, (sign, rest) = in_format(amount, unit), _currency(unit)
    if sign:
        return text + rest
    if _has_sign(_pattern(unit)) and (named := _CURRENCY_NAME.match(unit)):
        return text + unit[named.end() :]
    if unit == "%":
        return notation.with_percent_sign(text)
    if not unit or unit in re.split(r"[\s\d'#.,;]+", _pattern(unit)):
        return text
    if text == "1" and re.fullmatch(_PLURAL, unit) and notation.current().startswith("en"):
        unit = unit[:-2] if unit == "inches" else unit[:-1]
    return text + ("" if unit == "°" else "\xa0") + unit


@remembered
def year(value: float) -> str:
    """Halfway between two years is the earlier one, so that "up to" a median names the same rows."""
    return fixed(ceil(value - 0.5) if isfinite(value) else None, 0, grouped=False)
