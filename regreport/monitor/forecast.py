"""Recent rows as an earlier model foretold them, and whether the newest are off that forecast."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regreport.analysis.scoring import Vectors, joined
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.model.block import Block
from regreport.model.design import block_rows
from regreport.model.prediction import Model
from regreport.monitor.ordinary import FEWEST_PLACES, recent_width, singly, together
from regreport.monitor.survey import places_of

WEEK = 7
_SINGLY, _TOGETHER, _SCATTER = 0.001, 0.008, 0.0005
"""The chance of each check on an ordinary night. Real series exceed these, and an alarm may last."""
_LEAST_SHIFT, _LEAST_SCATTER = 0.5, 1.5
"""In typical errors, and as a multiple of them. With thousands of new rows, anything would be detected."""
_STILL_OFF, _FAR_OFF = 0.4, 2.0


@dataclass(frozen=True)
class Foretold(Vectors):
    """On the model's scale."""

    index: Array
    """In the batch that they came from."""
    place: Array
    observed: Array
    fitted: Array
    low: Array
    high: Array
    spread: Array

    @property
    def error(self) -> Array:
        """In typical errors."""
        return np.asarray((self.observed - self.fitted) / self.spread)

    @property
    def outside(self) -> Array:
        return np.asarray((self.observed < self.low) | (self.observed > self.high))

    def after(self, place: float) -> "Foretold":
        return self[self.place > place]

    def through(self, place: float) -> "Foretold":
        return self[self.place <= place]


def _foretold(model: Model, order: str | None, batch: Batch, start: int) -> Foretold:
    block = Block(model, batch)
    low, high = model.intervals.ends(block.outlook, model.confidence)
    # An exact fit has no typical error, so any that rounding cannot explain is a large one.
    rounding = 1e-9 * (1 + np.abs(block.fitted))
    return Foretold(
        index=start + np.arange(len(batch)),
        place=places_of(batch, order),
        observed=model.design.values(model.design.formula.response, batch),
        fitted=block.fitted,
        low=np.fmin(low, high - 2 * rounding) - rounding,
        high=high + rounding,
        spread=np.fmax(np.sqrt(model.fit.variance / model.expected_weights(batch, block.fitted)), rounding),
    )


def foretell(model: Model, order: str | None, batch: Batch) -> Foretold:
    """Those of the rows that the model can score, by place."""
    size = block_rows(model.design)
    found = joined([_foretold(model, order, batch[at : at + size], at) for at in range(0, len(batch), size)])
    found = found[np.isfinite(found.error)]
    return found[np.lexsort((batch.row[found.index], found.place))]


class ByPlace:
    """Values with their means by place, since the rows of one day share that day's luck."""

    def __init__(self, places: Array, values: Array) -> None:
        self.values = values
        self.places, self.index = np.unique(places, return_inverse=True)

    @cached_property
    def means(self) -> Array:
        return np.asarray(np.bincount(self.index, self.values) / np.bincount(self.index))


def at_new_level(rows: Foretold, accepted: float, trusted: float) -> tuple[Foretold, float]:
    """With the forecast moved by the likeliest step up to the place `accepted`; and that step, in typical errors."""
    known = rows.through(trusted)
    series = ByPlace(known.place, known.error)
    before = np.arange(1, min(int(np.searchsorted(series.places, accepted, "right")), len(series.places)))
    if not len(before):
        return rows, 0.0
    totals, after = np.cumsum(series.means), len(series.means) - before
    steps = (totals[-1] - totals[before - 1]) / after - totals[before - 1] / before
    best = int(np.argmax(np.abs(steps) * np.sqrt(before * after)))
    if abs(steps[best]) < _LEAST_SHIFT:
        return rows, 0.0
    level = float(series.means[before[best] :].mean())
    moved = np.where(rows.place >= series.places[before[best]], level * rows.spread, 0)
    return replace(rows, fitted=rows.fitted + moved, low=rows.low + moved, high=rows.high + moved), level


@dataclass(frozen=True)
class Verdict:
    surprise: float
    """The most telling check's size over its limit. Above 1, the rows are off forecast."""
    kind: str
    """`singly`, `together` or `scatter`; `still` where an open alarm has not cleared."""
    after: float
    """The place after which lie the rows that it is about."""


def _as_one(past: ByPlace, now: ByPlace, after: float, chance: float) -> Verdict:
    found, mean = together(past.means, now.means, chance), float(now.means.mean())
    # A return to the forecast from a spell of bias is no trouble.
    least = _LEAST_SHIFT if len(now.places) >= WEEK else max(_LEAST_SHIFT, found.limit)
    size = min(found.ratio, abs(mean) / least) if found.gap * mean > 0 else 0.0
    return Verdict(size, "together", after)


def _scatter(past: ByPlace, now: ByPlace, after: float, chance: float) -> Verdict:
    usual, sizes = (ByPlace(own.index, np.abs(own.values)).means for own in (past, now))
    found = together(usual, sizes, chance)
    size = min(found.ratio, sizes.mean() / max(usual.mean(), 1e-12) / _LEAST_SCATTER) if found.gap > 0 else 0.0
    return Verdict(size, "scatter", after)


def _checks(past: Foretold, new: Foretold, after: float, earliest: float, shares: int) -> list[Verdict]:
    """The week that ends tonight may reach back into `past`, as far as the place `earliest`."""
    old, now = ByPlace(past.place, past.error), ByPlace(new.place, new.error)
    farthest = singly(old.values, old.index, now.values, _SINGLY / shares)
    sizes = np.abs(now.values) * (np.sign(now.values) == np.sign(farthest.gap))
    found = [Verdict(min(farthest.ratio, float(sizes.max()) / 2), "singly", after)]
    if len(now.values) > 1:
        found.append(_as_one(old, now, after, _TOGETHER / shares / (1 if len(now.places) == WEEK else 3)))
    if len(now.values) >= WEEK:
        found.append(_scatter(old, now, after, _SCATTER / shares))
    both = joined([past, new])
    places = np.unique(both.place)
    if len(now.places) != WEEK and len(places) >= WEEK + FEWEST_PLACES and (start := places[-WEEK - 1]) >= earliest:
        before, week = both.through(min(start, after)), both.after(start)
        found.append(
            _as_one(ByPlace(before.place, before.error), ByPlace(week.place, week.error), start, _TOGETHER / shares)
        )
    return found


def judge(
    past: Foretold, new: Foretold, *, after: float, earliest: float, open_shift: float | None, shares: int
) -> Verdict | None:
    """None where there is too little to judge by. `open_shift` is that of an alarm that has yet to clear.

    The chance of a false alarm is divided into `shares`.
    """
    if not len(new.place) or len(np.unique(past.place)) < FEWEST_PLACES:
        return None
    found = max(_checks(past, new, after, earliest, shares), key=lambda own: own.surprise)
    if open_shift is None or found.surprise > 1:
        return found
    means = ByPlace(past.place, past.error).means
    usual = means[-recent_width(len(means)) :].mean() / 2  # a spell of bias is as likely to fade as to last
    if abs(open_shift - usual) < _LEAST_SHIFT:
        return found
    share = (new.error.mean() - usual) / (open_shift - usual)
    return Verdict(float(share / _STILL_OFF), "still", after) if share > _STILL_OFF else found


def beside_rewritten(past: Foretold, new: Foretold, after: float) -> Verdict | None:
    """A rewritten past that is now far off too, as after a change of units, cannot say what is ordinary."""
    sizes = [float(np.median(np.abs(own.error))) if len(own.place) else 0 for own in (past, new)]
    return Verdict(sizes[1] / _FAR_OFF, "together", after) if min(sizes) > _FAR_OFF else None


def manner(doubted: Foretold, verdict: Verdict) -> str:
    """How the rows are off, whichever check was the most telling."""
    if verdict.kind == "singly" and 2 * doubted.outside.sum() <= len(doubted.place):
        return "singly"
    one_sided = abs(doubted.error.mean()) > np.abs(doubted.error).mean() / 2
    return "together" if one_sided else "scatter"
