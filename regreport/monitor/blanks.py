"""The gaps in filled columns. They cost no row, so nothing else would notice a column that went blank."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from regreport.data.batch import Batch
from regreport.data.repairs import Repairs
from regreport.data.rows import LIGHT, Rows, Sums
from regreport.monitor.survey import places_of


@dataclass
class Blanks(Sums):
    recent: Counter[str]
    earlier: Counter[str]


def _blanks(repairs: Repairs, order: str | None, after: float, batch: Batch) -> Blanks:
    recent, gaps = places_of(batch, order) > after, repairs.filled(batch)
    return Blanks(
        recent=Counter({name: int((own & recent).sum()) for name, own in gaps.items()}),
        earlier=Counter({name: int((own & ~recent).sum()) for name, own in gaps.items()}),
    )


def blanks(rows: Rows, repairs: Repairs, order: str | None, after: float) -> Blanks:
    """Rows after the place `after` are recent."""
    if not repairs.fills:
        return Blanks(Counter(), Counter())
    return rows.reduce(partial(_blanks, repairs, order, after), LIGHT)
