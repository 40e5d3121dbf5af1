"""`lag(x, 7)` as the name of a column that the scan derives. Past the scan it is a column like any other."""

from collections.abc import Iterable
from typing import Self


class Lag(str):
    """The call's own text, which remembers what it asks for."""

    source: str
    steps: int
    by: tuple[str, ...]

    def __new__(cls, call: str = "", source: str = "", steps: int = 1, by: tuple[str, ...] = ()) -> Self:
        lag = super().__new__(cls, call)
        lag.source, lag.steps, lag.by = source, steps, by
        return lag


def lags_in(names: Iterable[str]) -> list[Lag]:
    return list(dict.fromkeys(name for name in names if isinstance(name, Lag)))


def source_of(name: str) -> str:
    """The column of the file that holds its values."""
    return name.source if isinstance(name, Lag) else name
