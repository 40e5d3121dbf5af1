"""A contrast of the focus, as figures and in words. The words are in `templates/messages/focus.j2`."""

from math import isfinite

from regreport.analysis.focus.contrasts import Contrast
from regreport.model.names import difference_unit, in_format, with_unit
from regreport.report import phrases
from regreport.report.digits import places_for, places_off_null, to_places
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.wording import say

_ANSWERS = ("yes", "no", "true", "false", "y", "n")
"""Levels that mean nothing without their column's name."""


def _places(estimate: float, low: float, high: float, null: float) -> int:
    return places_off_null([low, high], places_for(estimate - null, (high - low) / 2, 2), null)


def shown(contrast: Contrast) -> Json:
    estimate, low, high = contrast.ends
    return {"shown": estimate, "low": low, "high": high, "places": _places(estimate, low, high, bool(contrast.ratio))}


def _compared(r: Results, contrast: Contrast) -> Json:
    assert r.focus
    name, kind = r.focus.variable, r.focus.kind
    if kind == "step":
        return {"kind": kind, "name": r.names.label(name), "step": phrases.amount_of(r, name, float(contrast.level))}
    level, versus = (phrases.value_of(r, name, value) for value in (contrast.level, contrast.versus))
    if kind == "levels" and any(map(str.isalpha, level)) and level.lower() not in _ANSWERS:
        kind = "arms" if r.focus.randomised else "named"
    return {"kind": kind, "name": r.names.label(name), "level": level, "versus": versus}


def label(r: Results, contrast: Contrast) -> str:
    return say("contrast_label", **_compared(r, contrast))


def _in_words(r: Results, contrast: Contrast) -> tuple[list[float], int, str]:
    """The estimate and its limits as a reader meets them, with their digits and unit."""
    values = [contrast.estimate, contrast.ci_low, contrast.ci_high]
    unit = difference_unit(r.names.unit(r.fitted.design.formula.response))
    if contrast.ratio:
        values, unit = [100 * (ratio - 1) for ratio in contrast.ratio], "%"
    return values, _places(values[0], values[1], values[2], null=0), unit


def printed(r: Results, contrast: Contrast) -> Json:
    """Signed, to stand alone in large type."""
    values, places, unit = _in_words(r, contrast)
    if unit not in ("%", r.names.unit(r.fitted.design.formula.response)):
        unit = say("points")
    texts = [to_places(value, places, signed=True) for value in values]
    limits = [in_format(texts[1], unit), (with_unit if unit == "%" else in_format)(texts[2], unit)]
    return {"large": with_unit(texts[0], unit) if isfinite(values[0]) else texts[0], "limits": limits}


def sentence(r: Results, contrast: Contrast) -> str:
    (estimate, low, high), places, unit = _in_words(r, contrast)
    response = phrases.shared(r)["response" if contrast.ratio else "modelled"]
    if not isfinite(estimate):
        return say("contrast_unknown", comparison=label(r, contrast))

    def size(value: float) -> str:
        return with_unit(to_places(abs(value), places), unit)

    def limit(value: float) -> str:
        """The estimate has given the unit, but a percentage keeps its sign."""
        return size(value) if contrast.ratio else in_format(to_places(abs(value), places), unit)

    level, compared = phrases.shared(r)["level"], _compared(r, contrast)
    either_way = isfinite(contrast.p_value) and low < 0 < high
    if not isfinite(contrast.p_value):
        evidence = say("contrast_no_interval")
    elif either_way:
        code = "contrast_step_either_way" if compared["kind"] == "step" else "contrast_either_way"
        evidence = say(code, level=level, lower=limit(low), higher=limit(high), p=contrast.p_adjusted)
    else:
        least, most = map(limit, sorted([abs(low), abs(high)]))
        evidence = say("contrast_interval", level=level, least=least, most=most, p=contrast.p_adjusted)
    told = say(
        "contrast_lower" if estimate < 0 else "contrast_higher",
        response=response,
        size=size(estimate),
        evidence=evidence,
        **compared,
    )
    return say("contrast_by_chance", sentence=told) if either_way else told
