"""The rule for all four assumptions: the size of the departure against a tolerance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Literal

import numpy as np

from regreport.disclosure import Public
from regreport.wording import say

Verdict = Literal["ok", "problem", "inconclusive", "not_assessed"]
DETECTION = 0.05 / 4
ONE_SIDED = 1.6448536269514722
MINIMUM_DF = 10
FIT = ""  # the name of the axis of fitted values


@dataclass(frozen=True)
class Check:
    """A named test. `along` is a column, where the test concerns one."""

    name: Public[str]
    statistic: Public[float]
    df: Public[list[int]]
    p_value: Public[float]
    along: Public[str | None] = None


@dataclass(frozen=True)
class Departure:
    size: float
    upper_bound: float
    p_value: float
    along: str = FIT
    shape: str = ""


@dataclass(frozen=True)
class Assumption:
    verdict: Public[Verdict]
    tolerance: Public[float]
    size: Public[float] = nan
    upper_bound: Public[float] = nan
    """One-sided, at 95%."""
    p_value: Public[float] = nan
    """Corrected for the number of places in which the departure was sought."""
    along: Public[str] = FIT
    shape: Public[str] = ""
    tests: list[Check] = field(default_factory=list)
    reason: Public[str] = ""
    """Why it was not assessed."""
    remedy: Public[str] = ""
    """A line of config to try."""
    allowed_for: Public[bool] = False
    """Whether the standard errors, or for normality the prediction intervals, already allow for it."""
    correlation: Public[float] = nan
    """For independence in an order: of each residual with the one before."""


def judge(
    departures: list[Departure], tolerance: float, tests: list[Check], others: Sequence[Departure] = ()
) -> Assumption:
    """A departure along a predictor is named before one along the fit, because it tells the user more.

    `others` are rarer shapes. They count only when unmistakable, so that they cost the usual ones no power.
    """
    rare = [d for d in others if d.p_value * len(others) < DETECTION / 10 and d.size > tolerance]
    if rare and judge(departures, tolerance, tests).verdict != "problem":
        departures = rare
    if not departures:
        return Assumption("not_assessed", tolerance, tests=tests, reason=say("reason_nothing_to_check"))
    bound = max(departure.upper_bound for departure in departures)
    detected = [d for d in departures if d.p_value * len(departures) < DETECTION and d.size > tolerance]
    worst = max(
        detected or departures,
        key=lambda d: (bool(detected) and d.along != FIT, round(d.size, 8), round(d.upper_bound, 8), d.along),
    )
    verdict: Verdict = "problem" if detected else "ok" if bound <= tolerance else "inconclusive"
    p_value = min(1.0, worst.p_value * len(departures))
    return Assumption(verdict, tolerance, worst.size, bound, p_value, worst.along, worst.shape, tests)


def missed_pattern(gain: float, df: int, noise: float, total: float) -> tuple[float, float]:
    """The root mean square of what added columns explain, as a share of Root MSE; and its upper bound.

    `gain` is their sum of squares, of which chance gives `noise` for each df. `total` is n times the error variance.
    """
    size = np.sqrt(max(gain - df * noise, 0) / total)
    return size, (np.sqrt(gain) + ONE_SIDED * np.sqrt(noise)) / np.sqrt(total)
