"""How a locale writes digits, signs and dates. `text` decides which digits there are.

Babel is imported only for a locale or a number pattern that the config asks for.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from datetime import datetime
from decimal import MAX_PREC, Decimal, localcontext
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, Literal, ParamSpec

from regreport.days import MONTHS

if TYPE_CHECKING:
    from babel import Locale
    from babel.numbers import NumberPattern

DEFAULT = "en"
"""Writes 1,234.5 and 13 August 2014."""
MINUS = "−"
_locale = ContextVar("locale", default=DEFAULT)  # each thread has its own
_Arguments = ParamSpec("_Arguments")


@contextmanager
def localised(locale: str) -> Iterator[None]:
    token = _locale.set(locale or DEFAULT)
    try:
        yield
    finally:
        _locale.reset(token)


def current() -> str:
    return _locale.get()


class Written(str):
    """A number or date that remembers how it was made, so that a report can write it again in its own locale."""

    _writer: Callable[..., str]
    _arguments: tuple[Any, ...]
    _options: Mapping[str, Any]

    @property
    def number(self) -> float | None:
        """Before it was rounded."""
        first = self._arguments[0] if self._arguments else None
        return None if first is None or isinstance(first, str) else float(first)

    def again(self, each: Callable[[Any], Any]) -> str:
        """`each` does the same for an argument."""
        return self._writer(*map(each, self._arguments), **self._options)


def remembered(write: Callable[_Arguments, str]) -> Callable[_Arguments, str]:
    """Makes a function's text a `Written`. Its first argument is what it writes."""

    @wraps(write)
    def writer(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> str:
        text = Written(write(*arguments, **options))
        text._writer, text._arguments, text._options = writer, arguments, options
        return text

    return writer


@cache
def cldr(locale: str) -> "Locale":
    """Raises ValueError, with a cause and a remedy, for a name that is no locale's."""
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(locale.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise ValueError(f"{locale!r} is no locale.", "Give a language and a country, as in de_DE.") from None


@cache
def pattern_of(pattern: str) -> "NumberPattern":
    from babel.numbers import parse_pattern

    return parse_pattern(pattern)


@cache
def _marks(locale: str) -> dict[str, str]:
    """What it writes for each of Python's."""
    if locale == DEFAULT:
        return {",": ",", ".": ".", "-": MINUS}
    from babel.numbers import get_decimal_symbol, get_group_symbol

    return {",": get_group_symbol(cldr(locale)).replace("'", "’"), ".": get_decimal_symbol(cldr(locale)), "-": MINUS}


def point() -> str:
    """The decimal mark."""
    return _marks(current())["."]


def _marked(text: str) -> str:
    if current() == DEFAULT:  # a table has thousands of numbers, and translating is slow
        return text.replace("-", MINUS)
    return text.translate(str.maketrans(_marks(current())))


def in_pattern(number: Decimal, pattern: "NumberPattern", decimals: int | None = None, grouped: bool = True) -> str:
    """`decimals` takes the place of the pattern's own."""
    # Babel writes the digits alone, and in English: it takes two Swiss thousands marks for quotes, and drops them.
    bare = copy(pattern)
    bare.prefix = bare.suffix = ("", "")
    bare.frac_prec = pattern.frac_prec if decimals is None else (decimals, decimals)
    with localcontext(prec=MAX_PREC):
        digits = bare.apply(number, cldr("en"), group_separator=grouped)
    before, after = (_literal(affixes[number < 0]) for affixes in (pattern.prefix, pattern.suffix))
    return f"{before}{_marked(digits)}{after}"


def _literal(affix: str) -> str:
    """What a pattern has before or after its digits, less the marks of direction, which the text face lacks."""
    unquoted = re.sub("'([^']*)'|-", lambda found: MINUS if found[0] == "-" else found[1] or "'", affix)
    return re.sub("[\u200e\u200f\u061c]", "", unquoted).replace(" ", "\xa0")


def spelled(digits: str, grouped: bool = True) -> str:
    """A number as Python writes it, such as `-1234.50`, with the locale's marks and the same digits."""
    number = Decimal(digits)
    if not number.is_finite():
        return digits.replace("-", MINUS)
    if current() == DEFAULT:
        return _marked(format(number, ",f" if grouped else "f"))
    return in_pattern(number, cldr(current()).decimal_formats[None], len(digits.partition(".")[2]), grouped)


def _between(amount: str, before: str, after: str) -> str:
    """A sign stays in front."""
    size = amount.lstrip(f"+{MINUS}<>")
    return f"{amount.removesuffix(size)}{_literal(before)}{size}{_literal(after)}"


def with_percent_sign(amount: str) -> str:
    if current() == DEFAULT:
        return f"{amount}%"
    pattern = cldr(current()).percent_formats[None]
    return _between(amount, pattern.prefix[0], pattern.suffix[0])


def with_currency_sign(amount: str, sign: str) -> str:
    if current() == DEFAULT:
        return _between(amount, sign, "")
    pattern = cldr(current()).currency_formats["standard"]
    return _between(amount, pattern.prefix[0].replace("¤", sign), pattern.suffix[0].replace("¤", sign))


def calendar_date(moment: datetime, form: Literal["long", "short", "month"]) -> str:
    """13 August 2014, 13 Aug 2014 or Aug 2014."""
    if current() == DEFAULT:
        month = MONTHS[moment.month - 1]  # strftime would follow the process's own locale
        day = "" if form == "month" else f"{moment.day} "
        return f"{day}{month if form == 'long' else month[:3]} {moment.year}"
    from babel.dates import format_date, format_skeleton

    if form == "month":
        return format_skeleton("yMMM", moment, locale=cldr(current()))
    return format_date(moment, "long" if form == "long" else "medium", cldr(current()))


def check_pattern(pattern: str) -> None:
    """Raises ValueError with what is wrong and what to do."""
    example = 'Write a pattern such as "$#,##0", "#,##0.00 €" or "0.0", with a point for the decimals in any locale.'
    try:
        parsed = pattern_of(pattern)
        in_pattern(Decimal("-1234.5"), parsed)
    except (ValueError, ArithmeticError, LookupError):
        raise ValueError(f"It is not a number pattern. {example}") from None
    whole, _, decimals = (parsed.number_pattern or "").partition(".")
    affixes = "".join((*parsed.prefix, *parsed.suffix))
    has_digits = any(mark in whole + decimals for mark in "#0@")
    if not has_digits or "," in decimals or set(affixes) & set("#0") or set(whole + decimals) & set("123456789"):
        raise ValueError(f"It is not a number pattern. {example}")
    if parsed.scale:
        raise ValueError("A difference of percentages is no percentage. Give the data in percent, with `unit: '%'`.")
    if "¤" in pattern:
        raise ValueError(f"Write the currency's own sign in place of ¤. {example}")
    if parsed.prefix[0] == parsed.prefix[1] and parsed.suffix[0] == parsed.suffix[1]:
        raise ValueError("It writes a negative number as it does a positive one. Leave out the part after `;`.")
