"""Inverse prediction: the value of a predictor at which the fit meets a response.

The limits are the values whose prediction interval just holds that response. For a line they are Fieller's (1954).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.model.inference import squared_lengths
from regreport.model.prediction import Model

_STEPS = 128
"""Of the grid within the range of the data. The curve is taken to be monotone between two of its points."""
_FAR = 2.0 ** np.concatenate([np.arange(-6, 4, 0.25), np.arange(4, 24)])
"""How far the grid goes beyond the data, in widths of their range."""
_HALVINGS = 50
_ROUNDING = 1e-10


def _grid(low: float, high: float) -> Array:
    """It also closes in on zero, where a log has all the rest of its values."""
    width = high - low
    parts = [np.linspace(low, high, _STEPS + 1), low - width * _FAR, high + width * _FAR]
    if low > 0:
        parts += [np.geomspace(low, high, _STEPS // 2)[1:-1], low * 2.0 ** -np.arange(1, 40), np.zeros(1)]
    return np.unique(np.concatenate(parts))


def _bisect(is_past: Callable[[Array], Array], before: Array, past: Array) -> Array:
    for _ in range(_HALVINGS):
        middle = (before + past) / 2
        over = is_past(middle)
        before, past = np.where(over, before, middle), np.where(over, middle, past)
    return np.asarray((before + past) / 2)


def _first(marks: Array) -> Array:
    """The first marked point of each row, or the number of points where there is none."""
    return np.asarray(np.where(marks.any(axis=1), marks.argmax(axis=1), marks.shape[1]))


def _last(marks: Array) -> Array:
    """The last marked point of each row, or -1."""
    return np.asarray(marks.shape[1] - 1 - _first(marks[:, ::-1]))


@dataclass(frozen=True)
class FittedCurve:
    """The fit along one predictor, for each of some rows, which give the others.

    Arrays over the grid have a row for each, or a single row where the model has no other predictor.
    """

    model: Model
    name: str
    low: float
    high: float
    rows: Batch

    def _at(self, rows: Batch, x: Array) -> Batch:
        return replace(rows, numbers=rows.numbers | {self.name: x})

    def _fitted(self, rows: Batch, x: Array) -> tuple[Array, Array]:
        """With the design's matrix."""
        matrix = self.model.design.matrix(self._at(rows, x), response=False)
        return self.model.fit.predict(matrix) + self.model.offset(rows), matrix

    @cached_property
    def grid(self) -> Array:
        return _grid(self.low, self.high)

    @cached_property
    def _within(self) -> Array:
        """For each step of the grid, whether the data span it."""
        return np.asarray((self.grid[:-1] >= self.low) & (self.grid[1:] <= self.high))

    @cached_property
    def _on_grid(self) -> Array:
        formula = self.model.design.formula
        rows = self.rows if len(formula.predictors) > 1 or formula.absorb else self.rows[:1]
        return np.column_stack([self._fitted(rows, np.full(len(rows), x))[0] for x in self.grid])

    @cached_property
    def is_known(self) -> Array:
        """False where the row's other predictors give no fit at all."""
        return np.asarray(np.isfinite(self._on_grid).any(axis=1))

    @cached_property
    def _rise(self) -> Array:
        """Over the range of the data."""
        start, end = np.searchsorted(self.grid, [self.low, self.high])
        return np.asarray(self._on_grid[:, end] - self._on_grid[:, start])

    @cached_property
    def _advances(self) -> Array:
        """For each step, whether the curve keeps to its direction. A flat stretch within the data does not."""
        gains = np.diff(self._on_grid, axis=1) * np.sign(self._rise)[:, None]
        rounding = _ROUNDING * np.abs(self._rise)[:, None]
        is_short = np.diff(self.grid) < (self.high - self.low) / _STEPS / 2
        return np.asarray(np.isfinite(gains) & np.where(is_short, gains > -rounding, gains > rounding))

    @cached_property
    def is_monotone(self) -> Array:
        """Over the range of the data."""
        return np.asarray(self._advances[:, self._within].all(axis=1))

    def turning_point(self, row: int) -> float:
        """Roughly where a curve that is not monotone first changes its direction."""
        signs = np.sign(np.diff(self._on_grid[row])[self._within])
        return float(self.grid[:-1][self._within][(signs != signs[0]).argmax()])

    @cached_property
    def _branch(self) -> Array:
        """The points that the curve reaches from the data without turning back."""
        place, stops = np.arange(len(self.grid)), ~self._advances
        start = _last(stops & (self.grid[:-1] < self.low)) + 1
        end = _first(stops & (self.grid[1:] > self.high))
        return np.asarray((place >= start[:, None]) & (place <= end[:, None]) & self.is_monotone[:, None])

    @np.errstate(all="ignore")
    def solve(self, response: Array) -> Array:
        """`response` is as it is modelled. NaN where the curve does not reach it."""
        sign = np.sign(self._rise)
        gap = (self._on_grid - response[:, None]) * sign[:, None]
        before, past = _last(self._branch & (gap <= 0)), _first(self._branch & (gap >= 0))
        found = _bisect(
            lambda x: (self._fitted(self.rows, x)[0] - response) * sign >= 0,
            self.grid.take(before, mode="clip"),
            self.grid.take(past, mode="clip"),
        )
        return np.where((before >= 0) & (past < len(self.grid)), found, np.nan)

    def weights_at(self, x: Array) -> Array:
        return self.model.expected_weights(self._at(self.rows, x), self._fitted(self.rows, x)[0])

    def _side(self, x: Array, response: Array, weight: Array) -> Array:
        """1 where x is too high for the response, -1 where it is too low, and 0 where its interval holds it."""
        model, (fitted, matrix) = self.model, self._fitted(self.rows, x)
        distance = squared_lengths(matrix[:, :-1] @ model.fit.inverse) + model.absorbed_distance(self.rows)
        # A floor at zero would hold a response of zero however low x went.
        intervals = replace(model.intervals, floor=False)
        limits = intervals.limits(
            model.outlook(self._at(self.rows, x), fitted, weight, distance, matrix), model.confidence
        )
        residual = response - fitted
        return np.asarray(np.sign(self._rise) * (1.0 * (residual < limits.low) - (residual > limits.high)))

    def _limit(self, direction: int, estimate: Array, response: Array, weight: Array) -> Array:
        """Infinite where the branch ends before the interval does."""
        branch = np.broadcast_to(self._branch, (len(estimate), len(self.grid)))
        place = np.searchsorted(self.grid, estimate) - (direction < 0)
        before, past = estimate.copy(), np.full(len(estimate), np.nan)
        walking = np.isfinite(estimate) & np.isfinite(weight)
        while True:
            at = place.clip(0, len(self.grid) - 1)
            walking &= (at == place) & branch[np.arange(len(at)), at]
            if not walking.any():
                break
            x = self.grid[at]
            ends = walking & (self._side(x, response, weight) == direction)
            walking &= ~ends
            before[walking], past[ends] = x[walking], x[ends]
            place += direction
        found = _bisect(
            lambda x: self._side(x, response, weight) == direction, before, np.where(np.isnan(past), before, past)
        )
        return np.where(np.isnan(past), direction * np.inf, found)

    @np.errstate(all="ignore")
    def limits(self, estimate: Array, response: Array, weight: Array) -> tuple[Array, Array]:
        """`weight` is that of the response, which may be a mean. An end that is unbounded is infinite."""
        low, high = (self._limit(direction, estimate, response, weight) for direction in (-1, 1))
        # Where the slope is in doubt, the values that fit are two rays, and no limit holds on either side.
        ends = (np.broadcast_to(self.grid.take(own(self._branch), mode="clip"), low.shape) for own in (_first, _last))
        anywhere = np.logical_and.reduce([self._side(x, response, weight) == 0 for x in ends])
        anywhere &= np.isinf(low) | np.isinf(high)
        low[anywhere], high[anywhere] = -np.inf, np.inf
        unknown = np.isnan(estimate) | np.isnan(weight) | np.isnan(self.model.fit.variance)
        return np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)
