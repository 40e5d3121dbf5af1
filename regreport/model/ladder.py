"""A whole distribution of errors, as its quantiles at a few normal scores, and the way between the two."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, ndtri_exp, stdtr

from regreport.data.arrow import Array
from regreport.disclosure import Public

_TINY = 1e-300


@dataclass(frozen=True)
class Rungs:
    """Each row's quantiles. They are straight in z between the rungs and beyond them, so no two ever cross."""

    z: Array
    """In ascending order."""
    values: Array
    """A row for each z, and a column for each row of data."""

    def _padded(self) -> tuple[Array, Array]:
        """With a further rung at each end. Its slope is taken over a unit of z, since the last step alone is noisy."""
        z, values = self.z, self.values
        low, high = min(np.searchsorted(z, z[0] + 1), len(z) - 1), max(np.searchsorted(z, z[-1] - 1) - 1, 0)
        below = values[0] - (values[low] - values[0]) / (z[low] - z[0])
        above = values[-1] + (values[-1] - values[high]) / (z[-1] - z[high])
        return np.r_[z[0] - 1, z, z[-1] + 1], np.vstack([below, values, above])

    def quantile(self, score: float) -> Array:
        z, values = (self.z, self.values) if self.z[0] <= score <= self.z[-1] else self._padded()
        step = np.clip(np.searchsorted(z, score) - 1, 0, len(z) - 2)
        share = (score - z[step]) / (z[step + 1] - z[step])
        return np.asarray(values[step] + share * (values[step + 1] - values[step]))

    def score(self, error: Array) -> Array:
        z, values = self._padded()
        step, rows = (values[1:-1] < error).sum(axis=0), np.arange(len(error))
        start, end = values[step, rows], values[step + 1, rows]
        return np.asarray(
            z[step] + (z[step + 1] - z[step]) * (error - start) / np.where(end > start, end - start, np.nan)
        )


@dataclass(frozen=True)
class Ladder:
    """The quantiles of standardised errors at a few places, between which they change in a straight line."""

    z: Public[Array]
    anchors: Public[Array]
    values: Public[Array]
    """A row for each z, and a column for each anchor."""

    def rungs(self, place: Array, centre: Array, size: Array) -> Rungs:
        return Rungs(self.z, centre + size * np.array([np.interp(place, self.anchors, own) for own in self.values]))


def normal_score(t: Array, df: int) -> Array:
    """The normal quantile of t's centile, by way of the log of its tail, which a wild value cannot round to zero."""
    size = np.abs(t)
    tail = stdtr(df, -size)
    logs, far = np.log(np.maximum(tail, _TINY)), tail < _TINY
    # The leading term of the incomplete beta function (Abramowitz and Stegun 1964, 26.5.4 and 26.7.1).
    length = np.hypot(size[far], np.sqrt(df))
    leading = df * np.log(np.sqrt(df) / length) - np.log(df * size[far] / length) - betaln(df / 2, 0.5)
    logs[far] = np.minimum(leading, np.log(_TINY))
    return np.asarray(-np.sign(t) * ndtri_exp(logs) + 0.0)  # adding zero clears the sign of -0.0
