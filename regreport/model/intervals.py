"""The only place for a prediction interval."""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array
from regreport.model.inference import critical


@dataclass(frozen=True)
class Outlook:
    """What a fit expects of some rows before it sees their response."""

    fitted: Array
    spread: Array
    """The textbook standard error of a prediction."""
    df: int


@dataclass(frozen=True)
class Limits:
    """As distances from the fitted value, so that a large mean costs no digits."""

    low: Array
    high: Array

    def hold(self, residual: Array) -> Array:
        return np.asarray((self.low <= residual) & (residual <= self.high))


def classical_limits(outlook: Outlook, confidence: float) -> Limits:
    reach = critical(confidence, outlook.df) * outlook.spread
    return Limits(-reach, reach)
