"""The knots that a formula gives a spline, as R's `knots` and `Boundary.knots` do."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from regreport.days import EPOCH


@dataclass(frozen=True)
class Knot:
    position: float
    """A date is in days since 1970, as its column is."""
    text: str
    """One spelling of it, which parses back."""

    @classmethod
    def of_number(cls, value: float) -> "Knot":
        return cls(value, repr(value or 0.0).removesuffix(".0"))

    @classmethod
    def of_date(cls, text: str) -> "Knot":
        try:
            moment = datetime.fromisoformat(text)
            days = (moment - EPOCH) / timedelta(days=1)
        except (ValueError, TypeError):  # the latter for a time zone
            raise ValueError(f"A knot is a number, or a date such as 2024-12-31, unlike {text!r}.") from None
        return cls(days, '"' + moment.isoformat().removesuffix("T00:00:00") + '"')


def ascending(knots: Iterable[Knot]) -> tuple[Knot, ...]:
    ordered = tuple(sorted(knots, key=lambda knot: knot.position))
    for one, other in pairwise(ordered):
        if one.position == other.position:
            raise ValueError(f"The knot {one.text} is given twice.")
    return ordered


@dataclass(frozen=True)
class Knots:
    """Those that are left out are learned from the training rows."""

    interior: tuple[Knot, ...] = ()
    boundary: tuple[Knot, ...] = ()

    def __post_init__(self) -> None:
        if len(self.boundary) not in (0, 2):
            raise ValueError("A spline has two boundary knots, as in `boundary=[0, 100]`.")
        for knot in self.interior if self.boundary else ():
            low, high = self.boundary
            if not low.position < knot.position < high.position:
                raise ValueError(f"The knot {knot.text} is not between the boundary knots {low.text} and {high.text}.")

    def arguments(self) -> list[str]:
        named = {"knots": self.interior, "boundary": self.boundary}
        return [f"{name}=[{', '.join(knot.text for knot in own)}]" for name, own in named.items() if own]
