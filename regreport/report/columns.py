"""Table columns whose digits follow the precision of their numbers."""

from collections.abc import Callable, Iterable, Sequence
from math import isfinite
from typing import Any

from regreport.report.blocks import Column
from regreport.text import UNDEFINED, decimals_for, fixed, number, p_value, percent, scientific


def _defined(value: Any) -> bool:
    return value is not None and isfinite(value)


def formatted(key: str, head: str, values: Iterable[Any], form: Callable[[Any], str], **options: Any) -> Column:
    """None prints as an empty cell, and NaN as a dash."""
    values = list(values)
    texts = ["" if value is None else form(value) if isfinite(value) else UNDEFINED for value in values]
    return Column(key, head, values, texts, **options)


def words(key: str, head: str, values: Iterable[Any], **options: Any) -> Column:
    values = list(values)
    return Column(key, head, values, ["" if value is None else str(value) for value in values], False, **options)


def counts(key: str, head: str, values: Iterable[int | None], **options: Any) -> Column:
    return formatted(key, head, values, "{:,}".format, **options)


def p_values(key: str, head: str, values: Iterable[float | None], **options: Any) -> Column:
    return formatted(key, head, values, p_value, **options)


def percents(key: str, head: str, values: Iterable[float | None], places: int = 1, **options: Any) -> Column:
    return formatted(key, head, values, lambda share: percent(share, places), **options)


def to_places(value: float, places: int) -> str:
    if not isfinite(value):
        return UNDEFINED
    if places > 7 or abs(value) >= 1e9 or (places > 4 and 0 < abs(value) < 1e-5):
        return scientific(value, max(2, min(places - decimals_for(value, 1) + 1, 6)))
    return fixed(value, max(places, 0))


def decimals(key: str, head: str, values: Iterable[float | None], places: int, **options: Any) -> Column:
    """For ratios and test statistics."""
    return formatted(key, head, values, lambda x: to_places(x, places) if abs(x) < 1e3 else number(x), **options)


def significant(key: str, head: str, values: Iterable[float | None], digits: int = 4, **options: Any) -> Column:
    """For numbers of unlike size."""
    return formatted(key, head, values, lambda value: number(value, digits), **options)


def guided(key: str, head: str, values: Iterable[float | None], places: Sequence[int], **options: Any) -> Column:
    """Each row has its own number of decimals."""
    values = list(values)
    texts = [
        "" if value is None else to_places(value, own) if isfinite(value) else UNDEFINED
        for value, own in zip(values, places, strict=True)
    ]
    return Column(key, head, values, texts, **options)


def places_for(value: float, error: float, digits: int = 3) -> int:
    """Enough for `digits` digits of the error, and one of the value."""
    if not _defined(error) or not error:
        return decimals_for(value, 6) if _defined(value) and abs(value) > 1e-12 else 0
    return max(decimals_for(error, digits), min(decimals_for(value, 1), decimals_for(error, digits) + 3))


def as_recorded(values: Sequence[float], most: int) -> int:
    """The decimals that data values were written with, up to `most`."""
    known = [value for value in values if _defined(value)]
    exact = (n for n in range(most) if all(abs(round(value, n) - value) <= 1e-9 * abs(value) for value in known))
    return next(exact, most)
