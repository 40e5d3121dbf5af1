"""For the sections on the model, its effects and the choice of model."""

from math import isfinite, prod

import numpy as np

from regreport.amounts import exactly
from regreport.analysis.anova import ranked
from regreport.analysis.collinearity import HIGH_VIF
from regreport.config.expressions import Node
from regreport.config.formula import names_in, parse_formula, variables_in
from regreport.functions.table import BASES
from regreport.model.design import INTERCEPT, Span, term_name
from regreport.model.names import difference_unit, headed, in_format, with_unit
from regreport.report import original, phrases
from regreport.report.digits import places_for, to_places
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.text import brief, decimals_for, number
from regreport.wording import say

_EFFECT_SENTENCES = 14


def overall(r: Results) -> Json:
    strongest_first = sorted(r.terms, key=lambda term: -term.f)
    return {
        "error": phrases.difference(number(r.fit.root_mse), r.names.unit(r.fitted.design.formula.response)),
        "clear_terms": [term.label for term in strongest_first if term.p_value < 1 - r.model.confidence],
        "harmless_vifs": any(term.vif > HIGH_VIF for term in r.terms) and not r.collinearity.inflated,
        "references": [r.names.with_level(name, level) for name, level in r.model.references.items()],
        "unexplained": 0 if r.fit.perfect else 1 - r.fit.r_squared,
    }


def mean(r: Results) -> Json | None:
    """In the response's own units. None unless it is the whole model."""
    if r.fit.df_model or r.model.absorb or not r.coefficients or r.coefficients[0].term != INTERCEPT:
        return None
    found, scale = r.coefficients[0], r.fitted.scale
    estimate, low, high = found.estimate, found.ci_low, found.ci_high
    if scale:
        (low,), (high,) = scale.interval(np.array([low]), np.array([high]))
        estimate = float(scale.back(np.array(estimate)))
    places, has_limits = places_for(estimate, (high - low) / 2, 2), isfinite(high - low) and not r.fit.perfect
    words, unit = phrases.shared(r), phrases.response_unit(r)
    return {key: words[key] for key in ("response", "modelled", "level")} | {
        "kind": "geometric" if original.is_logged(r) else "transformed" if scale else "plain",
        "estimate": with_unit(to_places(estimate, places) if has_limits else brief(estimate, 6), unit),
        "low": in_format(to_places(low, places), unit) if has_limits else "",
        "high": in_format(to_places(high, places), unit) if has_limits else "",
        "weights": r.model.weights and r.names.label(r.model.weights),
    }


def effects_scale(r: Results) -> Json:
    """What a reader must know to read the size of an effect."""
    typical = original.typical(r)
    rounded = number(round(typical, decimals_for(typical, 3)))
    return {
        "response": phrases.shared(r)["response"],
        "typical": with_unit(rounded, phrases.response_unit(r)) if original.is_told_at_typical(r) else "",
        "percent_of_percent": original.is_logged(r) and phrases.response_unit(r).startswith("%"),
    }


def difference_heads(r: Results) -> Json:
    """The response with the unit of its differences, as it was fitted and in its own units."""
    node = r.fitted.design.formula.response
    return {
        "modelled": headed(phrases.modelled(r), difference_unit(r.names.unit(node))),
        "own": headed(str(phrases.shared(r)["response"]), difference_unit(phrases.response_unit(r))),
    }


def coefficients(r: Results) -> list[Json]:
    return [
        plain(item)
        | {"places": places_for(item.estimate, item.std_error)}
        | {"standardized": "" if item.term == INTERCEPT else item.standardized}
        for item in r.coefficients
    ]


def _step(r: Results, node: Node) -> str:
    step = r.views.spreads[str(node)]
    if node.op == "name" and r.columns[node.value].date:
        return phrases.amount_of(r, node.value, step)
    return phrases.difference(exactly(step, r.names.unit(node).pattern), r.names.unit(node))


def _plotted(r: Results, span: Span) -> list[Json]:
    stepped = [node for node in span.factors if str(node) in r.views.spreads]
    scale, per = prod(r.views.spreads[str(node)] for node in stepped), [_step(r, node) for node in stepped]
    first = r.fitted.design.reported.start
    return [
        {"label": item.label, "per": say("name_product", factors=per) if len(per) > 1 else "".join(per)}
        | {"estimate": scale * item.estimate, "ci_low": scale * item.ci_low, "ci_high": scale * item.ci_high}
        for item in r.coefficients[span.start - first : span.columns.stop - first]
    ]


def coefficient_plot(r: Results) -> Json:
    """Coefficients in the response's units. Splines and nuisance factors are drawn only if there is nothing else."""
    design = r.fitted.design
    curves = [span for span in design.spans if any(node.op in BASES for node in span.factors)]
    nuisances = [span for span in design.spans if set(names_in(span.factors)) & set(r.nuisances)]
    spans = [span for span in design.spans if span not in curves + nuisances] or design.spans
    rows = [row for span in spans for row in _plotted(r, span) if row["label"] not in r.collinearity.absorbed]
    # No row differs from another by one unit of a basis column, so its percentage would mean nothing.
    in_percent = bool(rows) and original.is_logged(r) and not any(span in curves for span in spans)
    for row in rows if in_percent else ():
        row |= {
            key: original.difference(r, row[key]) for key in ("estimate", "ci_low", "ci_high") if row[key] is not None
        }
    return {
        "in_percent": in_percent,
        "rows": rows or [plain(item) | {"per": ""} for item in r.coefficients],
        "stepped": any(row["per"] for row in rows),
        "products": any(len(span.factors) > 1 for span in design.spans),
        "left_out": [r.names.term(span.factors) for span in design.spans if span not in spans],
    }


def errors(r: Results) -> Json:
    """`df` is None where each coefficient has its own."""
    distinct = {item.df for item in r.coefficients if isfinite(item.df)}
    is_clustered = r.fit.clusters or r.fit.standard_errors == "cluster"  # an exact fit counts none
    return {
        "kind": r.fit.standard_errors,
        "cluster": r.names.ways(r.model.cluster) if r.model.cluster and is_clustered else None,
        "chosen": r.requested_errors == "auto",
        "df": r.fit.df_inference if distinct <= {r.fit.df_inference} else None,
    }


def anova(r: Results) -> list[Json]:
    """Any absorbed effects, the model, the error and the total."""
    fit = r.fit
    rows: list[Json] = [
        {"df": fit.df_model, "ss": fit.ss_model, "ms": fit.ms_model, "f": fit.f, "p_value": fit.f_p_value},
        {"df": fit.df_residual, "ss": fit.ss_residual, "ms": fit.ms_residual},
        {"df": fit.df_absorbed + fit.df_model + fit.df_residual, "ss": fit.ss_total},
    ]
    if r.model.absorb:
        rows.insert(0, {"df": fit.df_absorbed, "ss": fit.ss_absorbed})
    return [row | {"places": decimals_for(fit.ss_residual or fit.ss_total, 5)} for row in rows]


def effects(r: Results) -> Json:
    """A few effects are told in sentences, and many in a table. A step that the config chose is the only one."""
    chosen = {item.name for item in r.effects if item.kind == "per"}
    stated = [item for item in r.effects if item.kind == "per" or item.name not in chosen]
    stated.sort(key=lambda item: item.name in r.nuisances)
    rows = []
    for item in stated:
        estimate, low, high = item.percent or (item.estimate, item.ci_low, item.ci_high)
        rows.append(
            {"predictor": r.names.label(item.name), "change": phrases.comparison(r, item), "p_value": item.p_value}
            | {"estimate": estimate, "ci_low": low, "ci_high": high}
            | {"places": places_for(estimate, (high - low) / 2, 2), "estimate_original": original.effect(r, item)[0]}
        )
    told = stated if len(stated) <= _EFFECT_SENTENCES else []
    return {
        "ranked": ranked(r.fitted.design, r.terms, variables_in),
        "rows": rows,
        "in_percent": any(item.percent for item in r.effects),
        "at_typical": original.is_told_at_typical(r),
        "told": [phrases.told(r, item) for item in told],
    }


def selection(r: Results) -> Json:
    assert r.selection
    found = r.selection
    labels = {term_name(term): r.names.term(term) for term in parse_formula(r.model.requested).terms}
    rows = [
        plain(step)
        | {"step": say("selection_step", action=step.action, terms=[labels[term] for term in step.terms])}
        | {"chosen": found.method == "best" and step.terms == found.kept}
        for step in found.steps
    ]
    return {"rows": rows, "dropped": [labels[term] for term in found.dropped]}
