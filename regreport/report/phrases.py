"""Wording that several sections share."""

from dataclasses import replace
from math import isfinite

from regreport.analysis.effects import Effect, Value
from regreport.analysis.validation import Performance
from regreport.config.expressions import column
from regreport.model.names import with_unit
from regreport.report.columns import places_for, to_places
from regreport.report.panels import Axis
from regreport.results.types import Results
from regreport.text import brief, decimals_for, listing, number

ERROR_NAMES = {"classical": "classical", "cluster": "clustered", "hac": "Newey-West"}


def level(r: Results) -> str:
    return f"{brief(100 * r.model.confidence)}%"


def errors_name(r: Results) -> str:
    return ERROR_NAMES.get(r.fit.standard_errors, r.fit.standard_errors.upper())


def modelled(r: Results) -> str:
    return r.names.factor(r.fitted.design.formula.response)


def modelled_heading(r: Results) -> str:
    return r.names.heading(r.fitted.design.formula.response)


def response(r: Results) -> str:
    """In its own units, where the transform can be undone."""
    return r.names.label(r.fitted.design.formula.response.names[0]) if r.fitted.scale else modelled(r)


def response_unit(r: Results) -> str:
    node = r.fitted.design.formula.response
    return r.names.unit(column(node.names[0]) if r.fitted.scale else node)


def response_heading(r: Results) -> str:
    return response(r) + (f" ({unit})" if (unit := response_unit(r)) else "")


def typical_error(r: Results, found: Performance) -> str:
    if found.original and not isfinite(found.original.rmse):
        return f"{number(found.rmse)} in {modelled(r)}"
    return with_unit(number((found.original or found).rmse), response_unit(r))


def axis_of(r: Results, name: str) -> Axis:
    return Axis(r.names.heading(column(name)), dates=r.columns[name].date)


def drawing_note(r: Results) -> str:
    sample = f" from a sample of {r.views.sampled:,} rows" if r.views.sampled else ""
    if not r.row_level:
        return f" Points are the means of groups of rows{sample}, with one standard deviation."
    if r.views.residuals.extremes:
        return f" Shading shows density{sample}, and rings the extreme rows; all statistics use every row."
    return ""


def value_of(r: Results, name: str, value: Value) -> str:
    return value if isinstance(value, str) else r.names.value(name, value)


def conditions(r: Results, given: dict[str, Value]) -> str:
    return listing((f"{r.names.label(name)} is {value_of(r, name, value)}" for name, value in given.items()), 3)


def change(r: Results, effect: Effect) -> str:
    """The comparison that an effect makes, to follow the predictor's name."""
    settings = r.columns[effect.name]
    start, end = (value_of(r, effect.name, value) for value in (effect.start, effect.end))
    if effect.kind in ("unit", "per"):
        unit = "days" if settings.date else settings.unit.replace("%", "percentage points")
        text = f"a rise of {with_unit(brief(float(effect.end)), unit)}"
    else:
        text = "a rise of 10%" if effect.kind == "ratio" else f"{end} against {start}"
    return text + (f", where {conditions(r, effect.given)}" if effect.given else "")


def effect_sentence(r: Results, effect: Effect) -> str:
    estimate, low, high = effect.percent or (effect.estimate, effect.ci_low, effect.ci_high)
    places = min(places_for(estimate, (high - low) / 2, 2), decimals_for(max(abs(low), abs(high)), 4))
    unit = "%" if effect.percent else r.names.unit(r.fitted.design.formula.response)
    subject, sign = response(r) if effect.percent else modelled(r), -1 if estimate < 0 else 1
    size = with_unit(to_places(abs(estimate), places), unit)
    where = f"where {conditions(r, effect.given)}, " if effect.given else ""
    comparison = where + change(r, replace(effect, given={}))
    if effect.p_value >= 1 - r.model.confidence:
        lower, upper = (with_unit(to_places(abs(end), places), unit) for end in (low, high))
        return f"{comparison} shows no clear difference in {subject} (from {lower} lower to {upper} higher)."
    ends = [to_places(end, places) for end in sorted((sign * low, sign * high))]
    interval = f" ({level(r)}\xa0CI {ends[0]}\xa0to\xa0{ends[1]})" if not r.fit.perfect else ""
    difference = f"{size} {'higher' if sign > 0 else 'lower'} {subject}"
    if effect.kind in ("level", "range"):
        start, end = (value_of(r, effect.name, value) for value in (effect.start, effect.end))
        return f"{where}{end} goes with {difference} than {start}{interval}."
    return f"{comparison} goes with {difference}{interval}."
