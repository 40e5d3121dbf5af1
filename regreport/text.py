"""Small tools for names and sentences, shared by messages and the report."""

import difflib
import unicodedata
from collections.abc import Iterable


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
    # Left to choose among all code pages, charset-normalizer misreads most short cp1252 files.
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    return best.encoding if best is not None else None
