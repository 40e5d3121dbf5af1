"""Small tools for names, numbers and sentences, shared by messages and the report."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from font_source_sans_pro import font_directory

from regreport import notation
from regreport.days import moment_of
from regreport.notation import MINUS, remembered, spelled, with_percent_sign

UNDEFINED = "—"
TEXT_FACE = Path(font_directory, "SourceSansPro-Regular.ttf")
_NOISE = 6
"""A number this many places beyond the last one printed is a rounding error of zero."""


def fold(name: str) -> str:
    """The form in which two names that differ only in letter case or spacing are equal."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    folded = {fold(candidate): candidate for candidate in known}
    matches = difflib.get_close_matches(fold(name), folded, 1, cutoff)
    return folded[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A remedy for a name that is not among the known ones."""
    known = list(known)
    if match := nearest(name, known):
        return f"Did you mean {match!r}?"
    return f"Choose from: {listing(map(repr, known), 20, 'or')}."


def listing(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """`a, b and c`, cut short past `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def encoding_of(content: bytes) -> str | None:
    if content.isascii() and b"\0" not in content:  # the detector would load its language models to say the same
        return "utf-8"
    # Left to choose among all code pages, a detector misreads many short cp1252 files.
    from chardet import detect

    known = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    return detect(content, max_bytes=len(content) + 1, include_encodings=known, compat_names=False)["encoding"]


def decoded(content: bytes) -> str:
    """A user's template, stylesheet or catalogue, in whatever encoding their editor chose."""
    return content.decode(encoding_of(content) or "utf_8", "replace").lstrip("\ufeff")


def spelling_pattern(name: str) -> str:
    """A regular expression for the name as it is, or spaced in any way that `fold` sets aside."""
    return re.escape(name) + "|" + r"[\s_]*".join(map(re.escape, fold(name)))


@remembered
def fixed(value: float | None, decimals: int, grouped: bool = True) -> str:
    """With a true minus sign, and never a negative zero."""
    if value is None:
        return UNDEFINED
    return spelled(f"{round(value, decimals) + 0.0:z.{max(decimals, 0)}f}", grouped)


def decimals_for(value: float, digits: int) -> int:
    """How many decimals show this many significant digits."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2]) if value and math.isfinite(value) else 0


@remembered
def scientific(value: float, digits: int = 3) -> str:
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    return f"{spelled(mantissa)}e{int(power)}".replace("-", MINUS) if value else "0"


@remembered
def number(value: float | None, digits: int = 3, grouped: bool = True) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value and not 1e-4 <= abs(value) < 1e9:
        return scientific(value, digits)
    return fixed(value, max(decimals_for(value, digits), 0), grouped)


@remembered
def brief(value: float, digits: int = 4, grouped: bool = True) -> str:
    """Without trailing zeros, for a value that was chosen and not estimated."""
    mantissa, e, power = number(value, digits, grouped).partition("e")
    point = notation.point()
    return (mantissa.rstrip("0").removesuffix(point) if point in mantissa else mantissa) + e + power


@remembered
def to_places(value: float, places: int, *, signed: bool = False, grouped: bool = True) -> str:
    """`signed` puts a plus before what is printed as more than zero."""
    if not math.isfinite(value):
        return UNDEFINED
    if value and decimals_for(value, 1) > max(places, 0) + _NOISE:
        value = 0
    if places > 7 or abs(value) >= 1e9 or (places > 4 and 0 < abs(value) < 1e-5):
        text = scientific(value, max(2, min(places - decimals_for(value, 1) + 1, 6)))
    else:
        text = fixed(value, max(places, 0), grouped)
    return f"+{text}" if signed and round(value, max(places, 0)) > 0 else text


@remembered
def percent(share: float | None, decimals: int = 0) -> str:
    if share is None or not math.isfinite(share):
        return UNDEFINED
    if abs(share) > 1e4 or 1e-12 < 1 - share < 1e-5:
        return with_percent_sign(f">{fixed(99.999, 3)}" if abs(share) < 1 else scientific(100 * share, 2))
    share = round(share, 11)
    while decimals < 3 and share not in (0, 1) and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return with_percent_sign(fixed(100 * share, decimals))


@remembered
def p_value(p: float | None) -> str:
    if p is None or math.isnan(p):
        return UNDEFINED
    if 0.9995 <= p < 1:
        return f">{fixed(0.999, 3)}"
    return f"<{fixed(0.0001, 4)}" if p < 0.0001 else fixed(p, 4 if p < 0.001 else 3)


@remembered
def p_phrase(p: float) -> str:
    return f"p\xa0=\xa0{p_value(p)}".replace("=\xa0<", "<\xa0").replace("=\xa0>", ">\xa0")


@remembered
def long_date(time: str) -> str:
    return time if time == UNDEFINED else notation.calendar_date(datetime.fromisoformat(time), "long")


def cell_date(text: str) -> str:
    """A table keeps the ISO form, unless the report has a locale. Any other text stays as it is."""
    found = notation.current() != notation.DEFAULT and re.fullmatch(r"(\d{4}-\d\d-\d\d)( [\d:]+)?", text)
    try:
        return notation.calendar_date(datetime.fromisoformat(found[1]), "short") + (found[2] or "") if found else text
    except ValueError:
        return text


def day(days: float) -> str:
    """In ISO form whatever the locale, as JSON and errors have it."""
    try:
        moment = moment_of(days)
    except (OverflowError, ValueError):
        return UNDEFINED
    return moment.isoformat(" ", "minutes").removesuffix(" 00:00")
