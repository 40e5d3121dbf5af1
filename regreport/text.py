"""Small tools for names, numbers and sentences, shared by messages and the report."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from font_source_sans_pro import font_directory

UNDEFINED = "—"
TEXT_FACE = Path(font_directory, "SourceSansPro-Regular.ttf")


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
    # Left to choose among all code pages, a detector misreads many short cp1252 files.
    from chardet import detect

    known = ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    return detect(content, max_bytes=len(content) + 1, include_encodings=known, compat_names=False)["encoding"]


def fixed(value: float | None, decimals: int) -> str:
    """With a true minus sign, and never a negative zero."""
    if value is None:
        return UNDEFINED
    return f"{round(value, decimals) + 0.0:z,.{max(decimals, 0)}f}".replace("-", "−")


def decimals_for(value: float, digits: int) -> int:
    """How many decimals show this many significant digits."""
    return digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2]) if value and math.isfinite(value) else 0


def scientific(value: float, digits: int = 3) -> str:
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    return f"{mantissa}e{int(power)}".replace("-", "−") if value else "0"


def number(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value and not 1e-4 <= abs(value) < 1e9:
        return scientific(value, digits)
    return fixed(value, max(decimals_for(value, digits), 0))


def brief(value: float, digits: int = 4) -> str:
    """Without trailing zeros, for a value that was chosen and not estimated."""
    return re.sub(r"\.?0+(?=e|$)", "", text) if "." in (text := number(value, digits)) else text


def percent(share: float | None, decimals: int = 0) -> str:
    if share is None or not math.isfinite(share):
        return UNDEFINED
    if abs(share) > 1e4 or 1e-5 > 1 - share > 1e-12:
        return ">99.999%" if abs(share) < 1 else f"{scientific(100 * share, 2)}%"
    share = round(share, 11)
    while decimals < 3 and share not in (0, 1) and round(100 * share, decimals) in (0, 100):
        decimals += 1
    return f"{fixed(100 * share, decimals)}%"


def p_value(p: float | None) -> str:
    if p is None or math.isnan(p):
        return UNDEFINED
    return "<0.0001" if p < 0.0001 else f"{p:.4f}" if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    return f"p\xa0=\xa0{p_value(p)}".replace("=\xa0<", "<\xa0")


def long_date(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%B %Y}"


def day(days: float) -> str:
    try:
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(days * 86400))
    except (OverflowError, ValueError):
        return UNDEFINED
    return moment.isoformat(" ", "minutes").removesuffix(" 00:00")
