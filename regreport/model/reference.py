"""The distribution behind reference limits, which follows one predictor closely. docs/centiles.md has the recipe."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.model.errorshape import Line, UnseenErrors, learn_ladder, least_log_spread, log_sizes, scoring_step
from regreport.model.ladder import Ladder, Rungs
from regreport.model.ridge import ridge
from regreport.model.smoothing import Bends

_KNOTS_ALONG, _KNOTS_OF_FIT = 30, 12
_ROUNDS = 2


def _centred(x: Array, knots: Array) -> Array:
    """From -1 at the first knot to 1 at the last."""
    return np.asarray(np.interp(x, knots[[0, -1]], [-1, 1]))


@dataclass(frozen=True)
class Surface:
    """A curve along the predictor, another along the fit, and for each column a slope that changes with the first."""

    along: Line
    fit: Line
    slopes: Public[Array]
    tilts: Public[Array]

    def __call__(self, along: Array, fitted: Array, columns: Array) -> Array:
        tilted = (columns @ self.tilts) * _centred(along, self.along.knots)
        return np.asarray(self.along(along) + self.fit(fitted) + columns @ self.slopes + tilted)


class _Smoother:
    """Fits surfaces to the same rows. The predictor's curve comes first, with a penalty of its own."""

    def __init__(self, rows: UnseenErrors, along: Array, fewest_rows: int) -> None:
        self._along = Bends.over(along, _KNOTS_ALONG, fewest_rows)
        self._fit = Bends.over(rows.fitted, _KNOTS_OF_FIT, fewest_rows)
        tilted = rows.columns * _centred(along, self._along.knots)[:, None]
        self._first = [5 * self._along.columns(along)]
        self._others = [self._fit.columns(rows.fitted), rows.columns / 2, tilted / 2]
        self._fold = rows.fold

    def __call__(self, target: Array, weight: Array, wariness: float) -> tuple[Surface, Array, Array]:
        """With its fitted values, and its errors out of fold."""
        first = ridge(self._first, target, weight, self._fold, wariness)
        rest = ridge(self._others, target - first.fitted, weight, self._fold, wariness)
        surface = Surface(
            along=self._along.line(5 * first.slopes[0], first.constant + rest.constant),
            fit=self._fit.line(rest.slopes[0]),
            slopes=rest.slopes[1] / 2,
            tilts=rest.slopes[2] / 2,
        )
        return surface, first.fitted + rest.fitted, rest.errors + first.errors - (target - first.fitted)


@dataclass(frozen=True)
class Reference:
    """Nothing in it depends on the confidence level."""

    along: Public[str]
    centre: Surface
    log_spread: Surface
    least_log_spread: Public[float]
    ladder: Ladder
    """Its anchors are values of the predictor."""

    def rungs(self, along: Array, fitted: Array, columns: Array, spread: Array, inflation: Array) -> Rungs:
        """As distances from the fitted value."""
        logs = np.maximum(self.log_spread(along, fitted, columns), self.least_log_spread)
        centre = inflation * self.centre(along, fitted, columns)
        return self.ladder.rungs(along, centre=centre, size=spread * np.exp(logs))

    @classmethod
    def learn(cls, rows: UnseenErrors, name: str, along: Array, fewest_rows: int) -> Self:
        """The centre and the spread in turn, since the rows that vary least say most about the centre."""
        smooth, even = _Smoother(rows, along, fewest_rows), np.ones(len(along))
        logs = np.zeros(len(along))
        for done in range(_ROUNDS):
            centre, _, errors = smooth(rows.error / rows.inflation, (rows.spread * np.exp(logs)) ** -2, wariness=1)
            relative = errors * rows.inflation / rows.spread
            sizes = np.abs(relative)
            least = least_log_spread(sizes)
            if not done:
                logs = smooth(log_sizes(sizes), even, wariness=2)[1]
            logs = logs + np.log(np.mean(sizes / np.exp(logs)))
            working = scoring_step(sizes, logs)
            spread, logs, missed = smooth(working, even, wariness=2)
            logs = np.maximum(logs, least)
        standardised = relative / np.exp(np.maximum(working - missed, least))
        return cls(name, centre, spread, least, learn_ladder(standardised, along, fewest_rows))
