"""What each field of a result may disclose under `report.row_level: false`.

A field that holds anything but other results is annotated with one of the four aliases below.
`results/privacy.py` acts on them, and lets no unmarked field through.
"""

from enum import Enum, auto
from typing import Annotated, TypeVar

T = TypeVar("T")
FEWEST_ROWS = 5
"""No figure or name is published that rests on fewer rows."""


class Mark(Enum):
    PUBLIC = auto()
    AGGREGATE = auto()
    ROW_LEVEL = auto()
    SCREENED = auto()


Public = Annotated[T, Mark.PUBLIC]
"""A setting, a count, the name of a column or fitted level, or a figure of the whole fit."""
Aggregate = Annotated[T, Mark.AGGREGATE]
"""A figure of the `n` rows that its record describes. Withheld where they are too few."""
RowLevel = Annotated[T, Mark.ROW_LEVEL]
"""Single rows, or a value that one row decides, such as a maximum. Always withheld."""
Screened = Annotated[T, Mark.SCREENED]
"""Safe only in part, or in another form, which its class's rule in `results/privacy.py` gives."""
