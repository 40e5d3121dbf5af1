"""Names and messages that several sections share. Their words are in `templates/messages/`."""

import re
from collections.abc import Sequence
from math import isclose, isfinite

from regreport.amounts import Unit, exactly, in_format, with_unit
from regreport.analysis.effects import Effect, Value
from regreport.analysis.validation import Performance
from regreport.config.expressions import column
from regreport.config.formula import variables_in
from regreport.days import MONTH, YEAR
from regreport.model.names import headed
from regreport.report import original
from regreport.report.digits import places_for, places_off_null, to_places
from regreport.results.types import GateResult, Results
from regreport.text import brief, decimals_for, number, p_phrase
from regreport.wording import say

_ALERTS = 3
_PERIODS = {YEAR: "step_years", MONTH: "step_months"}
_CODE = re.compile(r"[-\d.]+|yes|no|true|false", re.IGNORECASE)


def shared(r: Results) -> dict[str, str | bool]:
    """Variables of every section's template."""
    node = r.fitted.design.formula.response
    return {
        "is_wide": r.fit.df_model > 50,  # long tables are then cut short in print
        "level": _level(r),
        "errors": say("errors_name", kind=r.fit.standard_errors),
        "modelled": modelled(r),
        "modelled_with_unit": r.names.heading(node),
        "response": _response(r),
        "response_with_unit": headed(_response(r), response_unit(r)),
        "drawing_note": say(
            "drawing_note", sample=r.views.sampled, grouped=not r.row_level, shaded=bool(r.views.residuals.extremes)
        ),
    }


def _level(r: Results) -> str:
    return with_unit(brief(100 * r.model.confidence), "%")


def modelled(r: Results) -> str:
    return r.names.factor(r.fitted.design.formula.response)


def _response(r: Results) -> str:
    """In its own units, where the transform can be undone."""
    return r.names.label(r.fitted.design.formula.response.names[0]) if r.fitted.scale else modelled(r)


def response_unit(r: Results) -> Unit:
    node = r.fitted.design.formula.response
    return r.names.unit(column(node.names[0]) if r.fitted.scale else node)


def label_with_unit(r: Results, name: str) -> str:
    return r.names.heading(column(name))


def typical_error(r: Results, found: Performance) -> str:
    if found.original and not isfinite(found.original.rmse):
        return say("error_in_modelled", error=found.rmse, modelled=modelled(r))
    return difference(number((found.original or found).rmse), response_unit(r))


def value_of(r: Results, name: str, value: Value) -> str:
    return r.names.level(name, value) if isinstance(value, str) else r.names.value(name, value)


def subtitle(r: Results) -> str:
    values = [value or say("missing_value") for value in r.group.values()]
    pairs = zip(map(r.names.label, r.group), values, strict=True)
    return say("comma_list", items=[say("name_level", name=name, level=value) for name, value in pairs])


def gate_value(gate: GateResult) -> str:
    if gate.value is None:
        return say("gate_undefined")
    return gate.value if isinstance(gate.value, str) else brief(gate.value, 6)


def _failure(gate: GateResult) -> str:
    if gate.limit is None and not gate.reason:
        return say("gate_failed", gate=gate.gate, value=gate_value(gate))
    return say("gate_failed_against", gate=gate.gate, value=gate_value(gate), limit=say("gate_limit", limit=gate.limit))


def failed_gates(r: Results) -> list[str]:
    failed = [gate for gate in r.gates if not gate.passed]
    alerts: list[str] = list(map(_failure, failed[:_ALERTS]))
    return [*alerts, say("more_gates_failed", gates=len(failed) - _ALERTS)] if len(failed) > _ALERTS else alerts


def _step(r: Results, effect: Effect) -> str:
    """By how much a numeric predictor rises."""
    if effect.kind == "ratio":
        return with_unit("10", "%")
    return amount_of(r, effect.name, float(effect.end))


def amount_of(r: Results, name: str, step: float) -> str:
    """A difference between two values of a column."""
    settings = r.columns[name]
    whole = int(step) if step.is_integer() else 0  # plurals go by whole numbers
    for period, message in _PERIODS.items() if settings.date else ():
        if (count := round(step / period, 1)) >= 1 and isclose(count * period, step):
            return say(message, amount=brief(count), whole=int(count) if count.is_integer() else 0)
    if settings.date:
        return say("step_days", amount=brief(step), whole=whole)
    if settings.years and not settings.unit:
        return say("step_years", amount=brief(step), whole=whole)
    unit = r.names.unit_of(name)
    return difference(exactly(step, unit.pattern), unit)


def difference(amount: str, unit: str) -> str:
    """A difference of percentages is in percentage points."""
    if not unit.startswith("%"):
        return with_unit(amount, unit)
    amount = in_format(amount, unit)
    return say("step_points", amount=amount, whole=int(amount) if amount.isdecimal() else 0, of=unit[1:])


def _compared(r: Results, effect: Effect) -> dict[str, object]:
    """The two rows that an effect compares: a `step` apart, or from `start` to `end`."""
    conditions = [
        say("condition", name=r.names.label(name), value=value_of(r, name, value))
        for name, value in effect.given.items()
    ]
    if effect.kind in ("level", "range"):
        start, end = (value_of(r, effect.name, value) for value in (effect.start, effect.end))
        return {"conditions": conditions, "step": None, "start": start, "end": end}
    return {"conditions": conditions, "step": _step(r, effect), "in_time": r.columns[effect.name].date}


def _named_level(r: Results, name: str, level: Value) -> str:
    text = value_of(r, name, level)
    return say("coded_level", name=r.names.label(name), level=text) if _CODE.fullmatch(text) else text


def _compared_in_sentence(r: Results, effect: Effect) -> dict[str, object]:
    """With `levels`, which says whether the two rows differ in kind and not in amount."""
    if effect.kind == "level" or (effect.kind, effect.start, effect.end) == ("range", 0, 1):
        start, end = (_named_level(r, effect.name, level) for level in (effect.start, effect.end))
        return _compared(r, effect) | {"levels": True, "start": start, "end": end}
    return _compared(r, effect) | {"levels": False}


def comparison(r: Results, effect: Effect) -> str:
    return say("comparison", **_compared(r, effect))


def _responding(r: Results) -> str:
    """What an effect is a difference in. With a log response it is a percentage of the response itself."""
    return _response(r) if original.is_logged(r) or original.is_told_at_typical(r) else modelled(r)


def effect_unit(r: Results) -> Unit:
    """Empty with a log response."""
    return response_unit(r) if original.is_told_at_typical(r) else r.names.unit(r.fitted.design.formula.response)


def _size(r: Results, effect: Effect, amount: str) -> str:
    return with_unit(amount, "%") if effect.percent else difference(amount, effect_unit(r))


def _digits(r: Results, effect: Effect) -> tuple[float, float, float, int]:
    """The estimate and its limits as they are told, and their decimals."""
    estimate, low, high = original.effect(r, effect)
    places = min(places_for(estimate, (high - low) / 2, 2), decimals_for(max(abs(low), abs(high)), 4))
    return estimate, low, high, places


def effect_sentence(r: Results, effect: Effect) -> str:
    estimate, low, high, places = _digits(r, effect)
    compared = _compared_in_sentence(r, effect)

    def amount(value: float) -> str:
        return to_places(abs(value), places if r.fit.perfect else places_off_null([value], places))

    if effect.p_value >= 1 - r.model.confidence:
        lower, higher = (_size(r, effect, amount(limit)) for limit in (low, high))
        return say("effect_unclear", response=_responding(r), lower=lower, higher=higher, **compared)
    least, most = (in_format(amount(limit), effect_unit(r)) for limit in ((high, low) if estimate < 0 else (low, high)))
    return say(
        "effect_lower" if estimate < 0 else "effect_higher",
        response=_responding(r),
        size=_size(r, effect, amount(estimate)),
        interval="" if r.fit.perfect else say("effect_interval", level=_level(r), low=least, high=most),
        **compared,
    )


def level_count(r: Results, name: str) -> int:
    return sum(item.name == name and item.train > 0 for item in r.description.levels)


def factor_sentence(r: Results, levels: int, p_value: float) -> str:
    clear = p_value < 1 - r.model.confidence
    return say("effect_of_factor", response=_responding(r), levels=levels, p=p_phrase(p_value), clear=clear)


def levels_sentence(r: Results, effects: Sequence[Effect], p_value: float) -> str:
    """For several levels against one. The two ends were picked for their size, so they get no interval."""
    aspect = r.names.aspect(effects[0].name)
    if p_value >= 1 - r.model.confidence and aspect and aspect.kind == "season":
        return say("effect_of_season_unclear", response=_responding(r), p=p_phrase(p_value))
    if p_value >= 1 - r.model.confidence:
        return factor_sentence(r, len(effects) + 1, p_value)

    def end(effect: Effect) -> str:
        estimate, _, _, places = _digits(r, effect)
        size = _size(r, effect, to_places(abs(estimate), places))
        return say("effect_at_level", size=size, lower=estimate < 0, level=_named_level(r, effect.name, effect.end))

    least, *_, most = sorted(effects, key=lambda effect: effect.estimate)
    base = _named_level(r, least.name, least.start)
    return say("effect_of_levels", response=_responding(r), base=base, least=end(least), most=end(most))


def _caveat(r: Results, effect: Effect) -> str:
    """For an effect that is a multiple of one coefficient, and so has its p-value, whose conclusion can change."""
    design = r.fitted.design
    terms = {
        design.names[j] for span in design.spans if effect.name in variables_in(span.factors) for j in span.columns
    }
    for item in r.sensitivity:
        same = item.term in terms and isclose(item.p_value, effect.p_value, rel_tol=1e-6)
        if same and not item.survives:
            clear = effect.p_value < 1 - r.model.confidence
            return say("effect_caveat", clear=clear, by_rows=not item.survives_trimming)
    return ""


def told(r: Results, effect: Effect, averaged: bool = False) -> dict[str, str]:
    sentence = effect_sentence(r, effect)
    sentence = say("effect_on_average", sentence=sentence) if averaged else sentence
    return {"name": effect.name, "sentence": sentence, "caveat": _caveat(r, effect)}
