"""For the section on missing values."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from regreport.analysis.focus.answer import Mean
from regreport.analysis.focus.contrasts import Contrast
from regreport.analysis.imputation import Imputed
from regreport.report import contrasts, phrases
from regreport.report.digits import places_for
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.wording import say


def patterns(r: Results) -> list[Json]:
    """The complete rows, the commonest patterns, and all others together."""
    assert r.missing
    found, listed = r.missing, r.missing.patterns
    rows: list[Json] = [{"lacking": say("pattern_complete"), "rows": found.complete, "imputed": ""}]
    for own in listed:
        lacking = say("pattern_lacking", columns=list(map(r.names.label, own.lacking)))
        rows.append({"lacking": lacking, "rows": own.rows, "imputed": own.imputed})
    if others := found.incomplete - sum(own.rows for own in listed):
        imputed = r.rows.imputed - sum(own.imputed for own in listed)
        rows.append({"lacking": say("pattern_others"), "rows": others, "imputed": imputed})
    return [row | {"share": row["rows"] / (found.complete + found.incomplete)} for row in rows]


def _described(r: Results, own: Imputed) -> Iterator[Json]:
    sides = {"observed": own.observed, "imputed": own.imputed}
    head = {"variable": phrases.label_with_unit(r, own.name), "values": own.imputed.n}
    if own.levels:
        for place, level in enumerate(own.levels):
            shares = {side: 100 * found.shares[place] if found.shares else None for side, found in sides.items()}
            yield (head if place == 0 else {}) | {"statistic": say("share_of_level", level=level), "places": 1} | shares
        return
    places = places_for(own.observed.mean, own.observed.sd, 3)
    mean = {"statistic": say("statistic_mean"), "places": places, "number_pattern": r.names.pattern(own.name)}
    sd = {"statistic": say("statistic_sd"), "places": places, "number_pattern": r.columns[own.name].format}
    yield head | mean | {side: x.mean for side, x in sides.items()}
    yield sd | {side: x.sd for side, x in sides.items()}


def distributions(r: Results) -> list[Json]:
    """A date's mean is a count of days that would mean nothing in print, so it is only drawn."""
    assert r.imputation
    return [row for own in r.imputation.variables if not r.columns[own.name].date for row in _described(r, own)]


def _ends(item: Any) -> list[float]:
    """The focus's figures are on the scale of its own section, and the rest on the model's."""
    return list(item.ends if isinstance(item, Contrast | Mean) else (item.estimate, item.ci_low, item.ci_high))


def _pair(label: str, pooled: Any, before: Any) -> Json:
    estimate, low, high = _ends(pooled)
    row = {"label": label, "estimate": estimate, "ci_low": low, "ci_high": high, "fmi": pooled.fmi}
    if before:
        row |= zip(("complete", "complete_low", "complete_high"), _ends(before), strict=True)
        row["shift"] = abs(pooled.estimate - before.estimate) / pooled.std_error if pooled.std_error else None
    blank = {"complete": None, "complete_low": None, "complete_high": None, "shift": None}
    return blank | row | {"places": places_for(estimate, (high - low) / 2, 2), "heading": False}


def _key(contrast: Contrast) -> tuple[Any, ...]:
    return tuple(getattr(contrast, name, None) for name in ("variable", "group", "level", "versus"))


def _of_focus(r: Results) -> dict[str, list[Json]]:
    if not (r.focus and r.imputation and (before := r.imputation.complete_cases.focus)):
        return {}
    name, earlier = r.focus.variable, {_key(own): own for own in (*before.contrasts, *before.subgroups)}
    means = {own.level: own for own in before.means}
    subgroups = []
    for own in r.focus.subgroups:
        label = say("in_subgroup", contrast=contrasts.label(r, own), name=r.names.label(own.variable), group=own.group)
        subgroups.append(_pair(label, own, earlier.get(_key(own))))
    return {
        "contrasts": [_pair(contrasts.label(r, own), own, earlier.get(_key(own))) for own in r.focus.contrasts],
        "means": [_pair(phrases.value_of(r, name, own.level), own, means.get(own.level)) for own in r.focus.means],
        "subgroups": subgroups,
    }


def beside(r: Results) -> Json:
    """Each pooled estimate beside that of the complete rows, and the one that imputing moves most."""
    assert r.imputation
    before = r.imputation.complete_cases
    terms, stated = {own.term: own for own in before.coefficients}, {own.hypothesis: own for own in before.hypotheses}
    if before.references != r.model.references:
        terms = {}  # against another reference level, a coefficient of the same name is not the same
    parts = _of_focus(r) | {
        "hypotheses": [_pair(own.hypothesis, own, stated.get(own.hypothesis)) for own in r.hypotheses if own.df == 1],
        "coefficients": [_pair(own.label, own, terms.get(own.term)) for own in r.coefficients],
    }
    rows: list[Json] = []
    for part, members in parts.items():
        if members and any(others for name, others in parts.items() if name != part):
            rows.append({"label": say("pooled_part", part=part), "heading": True})
        rows += members
    slopes = parts["coefficients"][1 if r.fitted.design.formula.intercept else 0 :]
    leading = [row for row in parts.get("contrasts") or slopes if row["shift"] is not None and isfinite(row["shift"])]
    return {
        "rows": rows,
        "moved": max(leading, key=lambda row: row["shift"], default=None),
        "fmi": max((row["fmi"] for row in leading), default=None),
    }
