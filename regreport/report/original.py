"""Means and differences of a transformed response, as a reader knows them: in its own units, or as percentages."""

import numpy as np

from regreport.analysis.effects import Effect
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import decimals_for

_LARGEST_LOG = 700  # past this a float overflows


def is_logged(r: Results) -> bool:
    return bool(r.fitted.scale and r.fitted.scale.is_log)


def level(r: Results, value: float) -> float:
    return float(r.fitted.scale.back(np.array(value))) if r.fitted.scale and is_logged(r) else value


def difference(r: Results, value: float) -> float:
    if not (r.fitted.scale and is_logged(r)):
        return value
    return float(r.fitted.scale.percent(np.array(min(value, _LARGEST_LOG / r.fitted.scale.base))))


def means(r: Results, fitted: float, observed: float, bias: float) -> Json:
    """Further fields for a group of rows. Empty unless the response is logged."""
    if not is_logged(r) or not r.training.original:
        return {}
    return {
        "fitted_original": level(r, fitted),
        "observed_original": level(r, observed),
        "bias_percent": difference(r, bias),
        "original_places": decimals_for(r.training.original.rmse, 3),
    }


def is_told_at_typical(r: Results) -> bool:
    """Whether effects are given in own units at a typical response. A reciprocal's pole may lie in an interval."""
    return bool(r.fitted.scale and not is_logged(r) and 0 <= r.fitted.scale.power < 1)


def typical(r: Results) -> float:
    """The mean of the modelled response, in own units."""
    mean = r.fit.response_mean
    return float(r.fitted.scale.back(np.array(mean))) if r.fitted.scale else mean


def effect(r: Results, found: Effect) -> tuple[float, float, float]:
    """The estimate and its limits as a sentence tells them.

    With a root, they are the gap between two rows that lie either side of the typical response. That gap grows with
    the effect, so the limits carry over. With a square root it is the usual 2 · mean(√y) · effect.
    """
    values = np.array(found.percent or (found.estimate, found.ci_low, found.ci_high))
    if r.fitted.scale and is_told_at_typical(r):
        back, middle = r.fitted.scale.back, r.fit.response_mean
        with np.errstate(over="ignore"):
            values = back(middle + values / 2) - back(middle - values / 2)
    estimate, low, high = values.tolist()
    return estimate, low, high
