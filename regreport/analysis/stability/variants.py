"""The contrasts of the focus as another analysis gives them, and whether that unsettles the reported ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite, isnan

import numpy as np

from regreport.analysis.focus.contrasts import Contrast, judged
from regreport.analysis.focus.plan import Plan
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.model.prediction import Model

_FAR = 1.0  # standard errors
_MATERIAL = 0.2  # of the estimate, since with many rows a trifle is many standard errors
_DRIFT = 5  # times the p-value


@dataclass(frozen=True)
class Restated(Contrast):
    """Its limits are widened for multiplicity by the same factor as the reported ones."""

    shift: Public[float] = 0.0
    """From the estimate that it is compared with, in that one's standard errors."""
    unsettles: Public[bool] = False

    @property
    def side(self) -> int:
        """The conclusion: on which side of zero the whole interval lies, if on either."""
        return int(self.ci_low > 0) - int(self.ci_high < 0)


@dataclass(frozen=True)
class Variant:
    name: Public[str]
    """`reported`, `trimmed`, `classical`, `hc3`, `sample` or `curved`."""
    n: Public[int]
    contrasts: list[Restated]
    """Empty where they would give rows away."""
    unsettles: Public[bool] = False


def as_restated(contrast: Contrast) -> Restated:
    return Restated(**vars(contrast))


def _unsettles(before: Restated, after: Restated) -> bool:
    """A large move, or a change of conclusion that is more than a drift across the line."""
    if isnan(before.estimate) or isnan(after.estimate):
        return isfinite(before.estimate)
    move = abs(after.estimate - before.estimate)  # against the smaller error, since a wild row inflates its own
    if move > _FAR * np.fmin(before.std_error, after.std_error) and move > _MATERIAL * abs(before.estimate):
        return True
    least, most = sorted([before.p_value, after.p_value])
    return before.side != after.side and most > _DRIFT * least


@dataclass(frozen=True)
class Restater:
    plan: Plan
    widening: Sequence[float]
    """What the adjustment does to each reported interval. Working it out afresh is slow, and changes little."""

    @classmethod
    def of(cls, plan: Plan, model: Model, combinations: Array, reported: Sequence[Contrast]) -> "Restater":
        plan = replace(plan, adjust="none")
        alone = judged(model, plan, combinations)
        adjusted, plain = (np.array([own.ci_high - own.ci_low for own in found]) for found in (reported, alone))
        return cls(plan, np.nan_to_num(adjusted / plain, nan=1).tolist())

    def variant(self, name: str, model: Model, combinations: Array, against: Variant | None = None) -> Variant:
        found = []
        for place, own in enumerate(map(as_restated, judged(model, self.plan, combinations))):
            reach = (own.ci_high - own.estimate) * self.widening[place]
            ends = own.estimate + np.array([0, -reach, reach])
            ratio = model.scale.back(ends).tolist() if model.scale and own.ratio else None
            own = replace(own, ci_low=float(ends[1]), ci_high=float(ends[2]), ratio=ratio, p_adjusted=np.nan)
            if against:
                before = against.contrasts[place]
                shift = (own.estimate - before.estimate) / (before.std_error or np.nan)
                own = replace(own, shift=shift, unsettles=_unsettles(before, own))
            found.append(own)
        return Variant(name, n=model.fit.n, contrasts=found, unsettles=any(own.unsettles for own in found))
