"""The aspects of a date: its weekday, month, quarter and hour, and its place in the year."""

from collections.abc import Sequence
from dataclasses import dataclass

from regreport.days import MONTH, MONTHS, YEAR

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Cycle:
    levels: tuple[str, ...]
    """In calendar order. They are the same in every language, since term names and model.json hold them."""
    first: float = 1
    """The number of the first level."""
    step: float = 1

    def number(self, level: str) -> float:
        return self.first + self.step * self.levels.index(level)

    def find(self, text: str) -> str | None:
        return next((level for level in self.levels if level.lower() == text.lower()), None)


CYCLES = {
    "weekday": Cycle(WEEKDAYS),
    "month": Cycle(MONTHS),
    "quarter": Cycle(("Q1", "Q2", "Q3", "Q4")),
    "hour": Cycle(tuple(map(str, range(24))), first=0),
    # A smooth curve over the share of the year that has passed. Its effects are told at the middle of each month.
    "season": Cycle(MONTHS, first=1 / 24, step=1 / 12),
}
CATEGORIES = frozenset(CYCLES) - {"season"}


@dataclass(frozen=True)
class Aspect:
    """To a reader it is a variable of its own, with its own effect, though it is no column."""

    kind: str
    column: str

    @property
    def name(self) -> str:
        return f"{self.kind}({self.column})"

    @property
    def cycle(self) -> Cycle:
        return CYCLES[self.kind]


def aspect_named(name: str) -> Aspect | None:
    kind, _, rest = name.partition("(")
    return Aspect(kind, rest[:-1]) if kind in CYCLES and rest.endswith(")") else None


def wave_names(options: Sequence[int]) -> tuple[str, ...]:
    return tuple(f"{wave}{k}" for k in range(1, options[0] + 1) for wave in ("sin", "cos"))


def period_for(days: float) -> float:
    """The step over which a trend is told, for data that span so many days."""
    return next((period for period in (YEAR, MONTH, 7.0) if days >= 2 * period), 1.0)
