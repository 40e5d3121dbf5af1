"""Where the training rows lie, and which new rows lie elsewhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.disclosure import Public
from regreport.model.design import Design
from regreport.model.fit import Fit
from regreport.model.inference import squared_lengths
from regreport.model.terms import inverse_for

MARGIN = 0.05  # of a predictor's range
_DISTANCE_MARGIN = 1.25  # a little more than MARGIN adds to the distance of a row with one predictor
_SHARE_BLAMED = 0.25  # of what the most unusual term adds to the distance


@dataclass(frozen=True)
class Domain:
    """Where rows are withheld, its figures are blurred as they are learned (`analysis/domain.py`)."""

    ranges: Public[dict[str, list[float]]]
    """By numeric predictor, its least and its greatest value."""
    ahead: Public[dict[str, float]]
    """For those that tell the time, how far past the greatest value it may move on."""
    farthest: Public[float]
    """The greatest distance of a training row from the centre: the leverage that it would have at a weight of 1."""
    columns: Public[list[int] | None] = None
    """Of the design, where the distance is measured in only some."""

    def excludes(self, name: str, values: Array) -> Array:
        low, high = self.ranges[name]
        margin = MARGIN * (high - low)
        least = max(low - margin, 0) if low >= 0 else low - margin  # a skewed amount's margin reaches below zero
        return (values < least) | (values > high + margin + self.ahead.get(name, 0))


@dataclass(frozen=True)
class Ruler:
    """Measures how far rows are from the centre of the training rows, in some columns of the design."""

    design: Design
    fit: Fit
    columns: list[int]

    @cached_property
    def _inverse(self) -> Array:
        return inverse_for(self.fit, self.columns) if self.columns else np.empty((0, 0))

    def _basis(self, batch: Batch) -> Array:
        return np.asarray(self.design.matrix(batch, response=False)[:, self.columns] @ self._inverse)

    def distance(self, batch: Batch) -> Array:
        return squared_lengths(self._basis(batch))

    def culprits(self, batch: Batch) -> Factor:
        """The columns of the one or two terms without which each row would be nearest."""
        slopes, names, gains = self._basis(batch) @ self._inverse.T, [], []
        for span in self.design.spans:
            if own := [place for place, column in enumerate(self.columns) if column in span.columns]:
                rows = self._inverse[own]
                names.append([name for node in span.factors for name in node.names])
                gains.append((slopes[:, own] @ np.linalg.pinv(rows @ rows.T) * slopes[:, own]).sum(axis=1))
        if not names:
            return Factor(np.full(len(batch), -1), ())
        ranked, sizes = np.argsort(gains, axis=0)[-2:], np.sort(gains, axis=0)[-2:]
        ranked[0] = np.where(sizes[0] < _SHARE_BLAMED * sizes[-1], ranked[-1], ranked[0])
        pairs, codes = np.unique(np.sort(ranked, axis=0), axis=1, return_inverse=True)
        blamed = (dict.fromkeys(name for term in pair for name in names[term]) for pair in pairs.T)
        return Factor(codes.ravel(), tuple(map(" with ".join, blamed)))


def extrapolations(domain: Domain, ruler: Ruler, batch: Batch, distance: Array) -> tuple[Array, Factor]:
    """Which rows lie outside, and the columns to blame. `distance` is the model's own: NaN without a prediction."""
    scored = np.isfinite(distance)
    outside = {name: scored & domain.excludes(name, batch.numbers[name]) for name in domain.ranges}
    blamed = Factor.of_flags(outside, len(batch), "; ")
    codes, levels = blamed.codes, blamed.levels
    distance = distance if domain.columns is None else ruler.distance(batch)
    if (unusual := scored & (codes == 0) & (distance > _DISTANCE_MARGIN * domain.farthest)).any():
        culprits = ruler.culprits(batch[unusual])
        codes[unusual] = np.where(culprits.codes < 0, 0, len(levels) + culprits.codes)
        levels += culprits.levels
    return codes > 0, Factor(codes, levels)
