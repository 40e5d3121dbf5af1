"""Which sentence of `templates/messages/verdicts.j2` tells what was seen of an assumption, and what that harms."""

from math import isfinite

from regreport.analysis.assumptions.verdict import DETECTION, FIT, Assumption
from regreport.model.names import Names
from regreport.wording import Message, say

_USUAL_SHAPE = {"linearity": "curve", "independence": "serial"}
_OTHER_SHAPES = ("pattern", "ends", "middle", "negative", "cluster", "hour", "weekday", "season")
_USELESS_BOUND = 20
_UNNOTICED_INFLATION = 1.05
_ROWS_FOR_NORMAL_ESTIMATES = 100


def _problem(name: str, found: Assumption, names: Names) -> Message:
    shape = found.shape if found.shape in _OTHER_SHAPES else _USUAL_SHAPE.get(name, found.shape)
    where = say("the_fitted_value") if found.along == FIT else names.label(found.along)
    return say(f"seen_{shape.replace(' ', '_')}", size=found.size, where=where)


def observation(name: str, found: Assumption, names: Names) -> Message:
    if found.verdict == "not_assessed":
        return say("seen_not_assessed", reason=found.reason)
    if found.verdict == "problem":
        return _problem(name, found, names)
    if found.verdict == "ok" and not found.upper_bound:
        return say("seen_nothing_to_bend")
    if name == "independence" and found.verdict == "ok" and found.allowed_for and found.shape != "cluster":
        return say("seen_neighbours_unrelated")  # the verdict looks one row back, and the errors much farther
    if name == "independence" and found.upper_bound < _UNNOTICED_INFLATION:
        return say("seen_errors_unaffected")
    if found.verdict == "inconclusive":
        if found.p_value < 0.05 and found.size > found.tolerance:
            return say("seen_weak_signs")
        if found.p_value < DETECTION:
            return say("seen_small_departure")
        if not isfinite(found.upper_bound) or found.upper_bound > _USELESS_BOUND:
            return say("seen_too_few_rows")
    return say(f"seen_{found.verdict}_{name}", bound=found.upper_bound, digits=3 if found.upper_bound > 1 else 2)


def harm(name: str, found: Assumption, n: int) -> Message:
    if found.allowed_for:
        return say(f"harm_{name}_allowed_for")
    if name == "normality" and n < _ROWS_FOR_NORMAL_ESTIMATES:
        return say("harm_normality_few_rows")
    return say(f"harm_{name}")
