"""How many digits a number gets, so that they follow its precision."""

from collections.abc import Sequence
from math import isfinite

from regreport.text import decimals_for
from regreport.text import to_places as to_places


def places_for(value: float, error: float, digits: int = 3) -> int:
    """Enough for `digits` digits of the error, and one of the value."""
    if not isfinite(error) or not error:
        return decimals_for(value, 6) if isfinite(value) and abs(value) > 1e-12 else 0
    return max(decimals_for(error, digits), min(decimals_for(value, 1), decimals_for(error, digits) + 3))


def places_off_null(limits: Sequence[float], places: int, null: float = 0) -> int:
    """`places`, or as many more as keep each limit from being printed as the null."""
    gaps = [limit - null for limit in limits if isfinite(limit) and limit != null]
    return next((n for n in range(max(places, 0), 12) if all(round(gap, n) for gap in gaps)), max(places, 12))


def as_recorded(values: Sequence[float], most: int) -> int:
    """The decimals that data values were written with, up to `most`."""
    known = [value for value in values if isfinite(value)]
    exact = (n for n in range(most) if all(abs(round(value, n) - value) <= 1e-9 * abs(value) for value in known))
    return next(exact, most)
