"""The only place for a prediction interval, and for the centiles of the distribution behind it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public
from regreport.model.errorshape import ErrorShape
from regreport.model.inference import critical
from regreport.model.ladder import Rungs, normal_score
from regreport.model.reference import Reference


@dataclass(frozen=True)
class Outlook:
    """What a fit expects of some rows before it sees their response."""

    fitted: Array
    spread: Array
    """The textbook standard error of a prediction."""
    df: int
    place: Array
    """The fitted value under the whole fit, which a row's own response hardly moves."""
    matrix: Array
    inflation: Array
    """1 / (1 - h) for a training row that is left out, and 1 for a new row."""
    numbers: Mapping[str, Array]
    """The predictor that reference limits run along, where there is one."""

    def __getitem__(self, rows: Array) -> "Outlook":
        arrays = {name: own[rows] for name, own in vars(self).items() if name not in ("df", "numbers")}
        return replace(self, numbers={name: own[rows] for name, own in self.numbers.items()}, **arrays)


@dataclass(frozen=True)
class Limits:
    """As distances from the fitted value, so that a large mean costs no digits."""

    low: Array
    high: Array

    def hold(self, residual: Array) -> Array:
        return np.asarray((self.low <= residual) & (residual <= self.high))

    def score(self, residual: Array, confidence: float) -> Array:
        """The width plus a penalty for a miss; lower is better (Gneiting and Raftery 2007, equation 43)."""
        miss = np.maximum(self.low - residual, 0) + np.maximum(residual - self.high, 0)
        return np.asarray(self.high - self.low + 2 / (1 - confidence) * miss)


@dataclass(frozen=True)
class Features:
    """The columns of the design along which the errors are followed, each held within its usual range."""

    columns: Public[list[int]]
    least: Public[Array]
    greatest: Public[Array]
    mean: Public[Array]
    sd: Public[Array]

    def of(self, matrix: Array) -> Array:
        values = matrix[:, self.columns]
        np.clip(values, self.least, self.greatest, out=values)
        values -= self.mean
        values /= self.sd
        return values

    def are_exceeded(self, matrix: Array) -> Array:
        """For each row, whether it lies so far outside the usual ranges that no error was seen near it."""
        values, margin = matrix[:, self.columns], _MARGIN * self.sd
        return np.asarray(((values < self.least - margin) | (values > self.greatest + margin)).any(axis=1))


@dataclass(frozen=True)
class Intervals:
    """Without a shape or a floor, these are the textbook intervals."""

    floor: Public[bool] = False
    """Whether the limits stop at zero."""
    features: Features | None = None
    shape: ErrorShape | None = None
    reference: Reference | None = None
    """With `centiles`, it takes the shape's place."""

    @property
    def kind(self) -> str:
        return "calibrated" if self.shape or self.reference else "classical"

    def numbers_of(self, batch: Batch) -> dict[str, Array]:
        return {self.reference.along: batch.numbers[self.reference.along]} if self.reference else {}

    def _rungs(self, outlook: Outlook) -> Rungs | None:
        """None where the errors follow t."""
        if not self.features:
            return None
        rows = outlook.place, self.features.of(outlook.matrix), outlook.spread, outlook.inflation
        if self.reference:
            rungs = self.reference.rungs(outlook.numbers[self.reference.along], *rows)
        else:
            assert self.shape
            rungs = self.shape.rungs(*rows)
        far = self.features.are_exceeded(outlook.matrix)  # neither kind can be ruled out there
        z, own = rungs.z[:, None], rungs.values[:, far]
        by_t = stdtrit(outlook.df, ndtr(z)) * outlook.spread[far]
        rungs.values[:, far] = np.select([z < 0, z > 0], [np.minimum(own, by_t), np.maximum(own, by_t)], own)
        return rungs

    def z(self, outlook: Outlook, residual: Array, confidence: float) -> Array:
        """The normal quantile of each row's centile."""
        rungs = self._rungs(outlook)
        z = rungs.score(residual) if rungs else normal_score(residual / outlook.spread, outlook.df)
        if not self.floor:
            return z
        # Zero holds every centile that would lie below it, and takes the least unusual. Less is outside the limits.
        height = (outlook.fitted + residual) / outlook.spread
        outside = np.minimum(z, ndtri((1 - confidence) / 2) + height)
        return np.asarray(np.select([height < -_ROUNDING, height <= _ROUNDING], [outside, np.minimum(z, 0)], z))

    def quantiles(self, outlook: Outlook, scores: Array) -> Array:
        """The modelled response at each z, with a column for each row."""
        if rungs := self._rungs(outlook):
            values = outlook.fitted + np.array([rungs.quantile(score) for score in scores])
        else:
            values = outlook.fitted + stdtrit(outlook.df, ndtr(scores))[:, None] * outlook.spread
        return np.asarray(np.maximum(values, 0) if self.floor else values)

    def limits(self, outlook: Outlook, confidence: float) -> Limits:
        if rungs := self._rungs(outlook):
            tail = (1 - confidence) / 2
            low, high = rungs.quantile(ndtri(tail)), rungs.quantile(ndtri(1 - tail))
        else:
            high = critical(confidence, outlook.df) * outlook.spread
            low = -high
        if self.floor:
            zero = -outlook.fitted
            # A hair lower, so that rounding never puts an observed zero outside.
            low, high = (
                np.maximum(low, zero - _ROUNDING * outlook.spread),
                np.maximum(high, zero + _ROUNDING * outlook.spread),
            )
        return Limits(low, high)

    def ends(self, outlook: Outlook, confidence: float) -> tuple[Array, Array]:
        limits = self.limits(outlook, confidence)
        low, high = outlook.fitted + limits.low, outlook.fitted + limits.high
        return (
            (np.maximum(low, 0), np.where(high < 2 * _ROUNDING * outlook.spread, 0, high))
            if self.floor
            else (low, high)
        )


CLASSICAL = Intervals()
_ROUNDING = 1e-9
_MARGIN = 0.5
"""In standard deviations of a column."""
