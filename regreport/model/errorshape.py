"""How the errors' centre, spread and shape change along the fit and the predictors. docs/methods.md has the recipe."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from regreport.data.arrow import Array
from regreport.disclosure import FEWEST_ROWS, Public
from regreport.functions.quantiles import blurred
from regreport.model.ladder import Ladder, Rungs
from regreport.model.ridge import ridge

_KNOTS = (0.005, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995)
_ANCHORS, _REACH = (0.1, 0.5, 0.9), 0.35
"""The ranks at which the errors' quantiles are taken, and how far in rank each looks."""
_PULL_TO_T, _PULL_TO_ALL = 1.5, 5.0
"""In rows beyond a limit: the weights of the t distribution in all errors' quantile, and of that in a local one."""
_SMALLEST_SPREAD, _LARGEST_PULL = 0.03, 6
_TAILS = (0.25, 0.1, 0.05, 0.025, 0.01, 0.003, 0.001)
_PULL_APART = 0.02
"""The weight of a normal distribution in each rung, which keeps tied errors from making two rungs equal."""


@dataclass(frozen=True)
class UnseenErrors:
    """Rows with the errors of predictions that did not see them."""

    fitted: Array
    columns: Array
    """Standardised columns of the design."""
    spread: Array
    """The textbook standard error of each prediction."""
    error: Array
    inflation: Array
    """Each error over the row's residual in the whole fit, as far as leaving the row out accounts for it."""
    fold: Array | None
    """Where rows depend on each other, those that must be left out together."""


@dataclass(frozen=True)
class Line:
    """Straight between its knots, and level beyond them."""

    knots: Public[Array]
    values: Public[Array]

    def __call__(self, x: Array) -> Array:
        return np.asarray(np.interp(x, self.knots, self.values))


def _standard(x: Array, knots: Array) -> Array:
    """In about standard deviations, and held within the knots."""
    return np.asarray(5 * (np.clip(x, knots[0], knots[-1]) - np.median(knots)) / (np.ptp(knots) or 1))


def _hinges(x: Array, knots: Array) -> Array:
    """A slope, and a change of slope at each inner knot."""
    return np.asarray(np.maximum(_standard(x, knots)[:, None] - _standard(knots[:-1], knots), 0))


def tied(x: Array) -> Array:
    """Without the rounding errors that would put equal values in an order."""
    step = 1e-9 * np.ptp(x)
    return np.asarray(x.min() + np.round((x - x.min()) / step) * step) if step else x


def _knots(x: Array, fewest_rows: int, shares: tuple[float, ...] = _KNOTS) -> Array:
    return np.unique(np.quantile(blurred(x, fewest_rows), shares))


def log_sizes(sizes: Array) -> Array:
    """Kept away from zero, to start a fit of the spread from."""
    return np.asarray(np.log(sizes + 0.1 * sizes.mean()))


def scoring_step(sizes: Array, logs: Array) -> Array:
    """The working response of a gamma regression with a log link, whose fit so far is `logs`. Wild sizes are capped."""
    return np.asarray(logs + np.minimum(sizes / np.exp(logs), _LARGEST_PULL) - 1)


def least_log_spread(sizes: Array) -> float:
    return float(np.log(_SMALLEST_SPREAD * sizes.mean()))


@dataclass(frozen=True)
class ErrorShape:
    centre: Line
    """Along the fitted value."""
    centre_slopes: Public[Array]
    """Two columns, for each column of the design: its slope, and how that changes along the fitted value."""
    log_spread: Line
    """Along the fitted value plus the centre, as is the ladder."""
    spread_slopes: Public[Array]
    least_log_spread: Public[float]
    ladder: Ladder

    def rungs(self, fitted: Array, columns: Array, spread: Array, inflation: Array) -> Rungs:
        """As distances from the fitted value."""
        level, tilt = (columns @ self.centre_slopes.reshape(-1, 2)).T
        centre = self.centre(fitted) + level + tilt * _standard(fitted, self.centre.knots)
        middle = fitted + centre
        size = spread * np.exp(
            np.maximum(self.log_spread(middle) + columns @ self.spread_slopes, self.least_log_spread)
        )
        return self.ladder.rungs(middle, centre=inflation * centre, size=size)

    @classmethod
    def learn(cls, rows: UnseenErrors, confidence: float, fewest_rows: int) -> Self:
        knots, width = _knots(rows.fitted, fewest_rows, (0, *_KNOTS[1:-1], 1)), rows.columns.shape[1]
        tilted = rows.columns * _standard(rows.fitted, knots)[:, None] / 2  # halved, and so penalised more
        # Leaving a row out inflates the model's bias along with the noise, and a new row has only the bias.
        residual = rows.error / rows.inflation
        centre = ridge([_hinges(rows.fitted, knots), rows.columns, tilted], residual, rows.spread**-2, rows.fold)
        # In sample: a centre that left a row out moves against that row's error, from which the spread would read it.
        middle, relative = rows.fitted + centre.fitted, centre.errors * rows.inflation / rows.spread

        spread_knots, sizes = _knots(middle, fewest_rows), np.abs(relative)
        parts = [1.5 * _hinges(middle, spread_knots), rows.columns / 2]
        # A gamma regression of the sizes with a log link, by two steps of scoring from a fit to their logs.
        working = log_sizes(sizes)
        spread = ridge(parts, working, np.ones(len(sizes)), rows.fold, wariness=2)
        logs = spread.fitted + np.log(np.mean(sizes / np.exp(spread.fitted)))
        for _ in range(2):
            working = scoring_step(sizes, logs)
            spread = ridge(parts, working, np.ones(len(sizes)), rows.fold, wariness=2)
            logs = spread.fitted
        least = least_log_spread(sizes)
        standardised = relative / np.exp(np.maximum(working - spread.errors, least))

        return cls(
            centre=Line(knots, centre.constant + _hinges(knots, knots) @ centre.slopes[0]),
            centre_slopes=np.column_stack([centre.slopes[1], centre.slopes[2] / 2]).reshape(width, 2),
            log_spread=Line(
                spread_knots, spread.constant + 1.5 * _hinges(spread_knots, spread_knots) @ spread.slopes[0]
            ),
            spread_slopes=spread.slopes[1] / 2,
            least_log_spread=least,
            ladder=learn_ladder(standardised, middle, fewest_rows, tail=(1 - confidence) / 2),
        )


def learn_ladder(errors: Array, place: Array, fewest_rows: int, tail: float | None = None) -> Ladder:
    """Its rungs go as far out as the rows can show. With `tail`, two of them are that interval's limits."""
    tails = [own for own in _TAILS if own * len(errors) >= FEWEST_ROWS or own == _TAILS[0]]
    if tail:
        tails = sorted([tail, *(own for own in tails if not tail / 1.5 < own < 1.5 * tail)], reverse=True)
    shares = np.r_[tails[::-1], 0.5, 1 - np.array(tails)]
    z, values = ndtri(shares), _quantiles(errors, place, shares)
    first = len(tails) - 1 - (tails.index(tail) if tail else len(tails) - 1)
    last = len(z) - 1 - first
    low, high = values[first], values[last]
    # Each rung has its own pull towards t, so they can fall out of order. Those two stay where they are.
    values = np.vstack(
        [
            np.sort(np.minimum(values[:first], low), axis=0),
            np.sort(np.clip(values[first : last + 1], low, high), axis=0),
            np.sort(np.maximum(values[last + 1 :], high), axis=0),
        ]
    )
    straight = low + (high - low) * (z[:, None] - z[first]) / (z[last] - z[first])
    anchors = np.quantile(blurred(place, fewest_rows), _ANCHORS)
    return Ladder(z, anchors, values + _PULL_APART * (straight - values))


def _quantiles(errors: Array, middle: Array, wanted: Array) -> Array:
    """A row for each share, and a column for each anchor. Few rows are pulled towards more, and those towards t."""
    n, order, tail = len(errors), np.argsort(errors), np.minimum(wanted, 1 - wanted)
    by_t = stdtrit(n - 1, wanted) * np.sqrt(np.mean(errors**2))
    trust = n * tail / (n * tail + _PULL_TO_T)
    overall = trust * np.quantile(errors, wanted, method="weibull") + (1 - trust) * by_t
    _, index, counts = np.unique(tied(middle), return_inverse=True, return_counts=True)
    ends = np.cumsum(counts) / n
    midranks = ends - counts / n / 2
    ranks = midranks[index][order]
    found = []
    for anchor in midranks[np.searchsorted(ends, _ANCHORS)]:
        near = np.abs(ranks - anchor) < _REACH
        weights = 1 - np.abs(ranks[near] - anchor) / _REACH
        rows = weights.sum() ** 2 / (weights @ weights)
        shares = (np.cumsum(weights) - weights / 2) / weights.sum()
        local = np.interp(wanted + np.sign(wanted - 0.5) * 0.5 / rows, shares, errors[order][near])
        trust = rows * tail / (rows * tail + _PULL_TO_ALL)
        found.append(trust * local + (1 - trust) * overall)
    return np.array(found).T
