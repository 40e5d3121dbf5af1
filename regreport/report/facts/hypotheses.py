"""For the stated hypotheses: their table, and a sentence on each for page 1."""

from math import isfinite, isnan

from regreport.analysis.hypotheses import Hypothesis
from regreport.model.design import factor_name
from regreport.model.names import difference_unit, in_format, with_unit
from regreport.report import phrases
from regreport.report.digits import places_for, places_off_null, to_places
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.text import brief
from regreport.wording import say


def _where(r: Results, item: Hypothesis) -> str:
    """Empty where it holds for any values of the other predictors."""
    if not item.given and not item.averaged:
        return ""
    nodes = {factor_name(node): node for factor in r.fitted.design.formula.factors for node in factor.walk()}
    conditions = [
        say(
            "condition",
            name=r.names.factor(nodes[name]),
            value=phrases.value_of(r, name, value)
            if name in r.columns or r.names.aspect(name)
            else brief(float(value)),
        )
        for name, value in item.given.items()
    ]
    averaged = [r.names.factor(nodes[name]) for name in item.averaged]
    return say("hypothesis_where", conditions=conditions, averaged=averaged)


def _places(values: list[float], null: float, digits: int) -> int:
    """For an estimate and its limits, and enough that no limit is rounded onto the null."""
    estimate, low, high = values
    return places_off_null([low, high], places_for(estimate, (high - low) / 2, digits), null)


def _with_limits(values: list[float], null: float, unit: str = "") -> Json:
    places = _places(values, null, 2)
    estimate, low, high = (to_places(value, places) for value in values)
    return {"value": with_unit(estimate, unit), "low": in_format(low, unit), "high": in_format(high, unit)}


def rows(r: Results) -> list[Json]:
    found = []
    for item in r.hypotheses:
        conclusion = say("conclusion", testable=not isnan(item.f), rejected=item.p_value < 1 - r.model.confidence)
        row = plain(item) | {"conclusion": conclusion, "where": _where(r, item), "ratio_text": ""}
        row["places"] = _places([item.estimate, item.ci_low, item.ci_high], 0, 3)
        if item.df > 1:
            row |= dict.fromkeys(("estimate", "std_error", "ci_low", "ci_high"), "")
        if item.ratio:
            row["ratio_text"] = say("hypothesis_ratio_cell", **_with_limits(item.ratio, 1))
        found.append(row | {"ratio": item.ratio[0] if item.ratio else ""})
    return found


def _told(r: Results, item: Hypothesis) -> str:
    text = item.hypothesis if "=" in item.hypothesis else f"{item.hypothesis} = 0"
    if isnan(item.p_value):
        dropped = bool(r.selection and r.selection.dropped) and not r.fit.perfect
        return say("hypothesis_untested", text=text, selected=dropped)
    shared = phrases.shared(r)
    unit = difference_unit(r.names.unit(r.fitted.design.formula.response)) if item.levels else ""
    difference = [item.estimate, item.ci_low, item.ci_high]
    return say(
        "hypothesis_told",
        text=text,
        levels=item.levels and plain(item.levels) | {"variable": r.names.label(item.levels.variable)},
        response=shared["response" if item.ratio else "modelled"],
        where=_where(r, item),
        rejected=item.p_value < 1 - r.model.confidence,
        p_value=item.p_value,
        level=shared["level"],
        difference=_with_limits(difference, 0, unit) if all(map(isfinite, difference)) else None,
        ratio=_with_limits(item.ratio, 1) if item.ratio and all(map(isfinite, item.ratio)) else None,
    )


def told(r: Results) -> list[str]:
    """One whole sentence for each."""
    return [_told(r, item) for item in r.hypotheses]
