"""Smooth curves as penalised changes of slope at many knots (Ruppert, Wand and Carroll 2003, chapter 3)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.functions.quantiles import blurred
from regreport.model.errorshape import Line
from regreport.model.ridge import ridge

_FREE_SLOPE = 10.0
"""The straight part is scaled up, and so hardly penalised."""


@dataclass(frozen=True)
class Bends:
    knots: Array

    @classmethod
    def over(cls, x: Array, count: int, fewest_rows: int) -> Self:
        """Closest where the rows are dense, and at the ends, since growth bends fastest just after birth."""
        shares = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
        by_rank = np.quantile(blurred(x, fewest_rows), 0.001 + 0.998 * shares)
        return cls(np.unique(0.7 * by_rank + 0.3 * (by_rank[0] + np.ptp(by_rank) * shares)))

    def columns(self, x: Array) -> Array:
        knots = self.knots
        starts = knots[: max(len(knots) - 1, 1)]
        columns = np.maximum(np.minimum(x, knots[-1])[:, None] - starts, 0) / (np.ptp(knots) or 1)
        columns[:, 0] *= _FREE_SLOPE
        return np.asarray(columns)

    def line(self, slopes: Array, constant: float = 0) -> Line:
        return Line(self.knots, constant + self.columns(self.knots) @ slopes)


def typical(x: Array, y: Array, fewest_rows: int) -> Line:
    """The mean of y at each x, held within the values that y takes."""
    if not np.ptp(y):
        return Line(x[:1], y[:1])
    bends = Bends.over(x, 24, fewest_rows)
    found = ridge([5 * bends.columns(x)], y, np.ones(len(y)), None, wariness=4)
    line, seen = bends.line(5 * found.slopes[0], found.constant), blurred(y, fewest_rows)
    return Line(line.knots, np.clip(line.values, seen[0], seen[-1]))
