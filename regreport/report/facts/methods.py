"""For the paragraphs on methods: what this run did, under the labels that its reader knows."""

from math import isfinite

from regreport.analysis.splines import Spline
from regreport.config.expressions import Node
from regreport.functions.table import SPLINES
from regreport.model.covariance.sandwich import DF_TO_CHOOSE
from regreport.model.names import with_unit
from regreport.report import phrases
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import Message, say

_GROUPED = ("log", "log2", "log10", "center", "scale")
"""Functions that one sentence covers for all of the columns that they are applied to."""
_VARIANTS = ("trimmed", "classical", "hc3", "curved")
"""The checks of stability that have words in the template."""


def rows(r: Results) -> Json:
    lost = r.rows.lost_to
    groups = [
        say(
            "condition", name=r.names.label(name), value=say("quoted", words=value) if value else say("methods_missing")
        )
        for name, value in r.group.items()
    ]
    return {
        "group": groups,
        "filtered": lost("filter"),
        "missing": lost("missing"),
        "missing_share": lost("missing") / (r.rows.read - lost("filter")),
        "lacking": [r.names.label(item.column or "") for item in r.rows.reasons if item.reason == "missing"],
        "weightless": lost("zero_weight"),
        "usable": r.rows.train + r.rows.test,
    }


def _function_of(node: Node) -> str:
    """Empty for a bare column, and `other` for what only its own text can describe."""
    if node.op in ("name", "C") or node.aspect:
        return ""
    return node.op if node.op in _GROUPED and node.args[0].op == "name" else "other"


def _curve(r: Results, node: Node) -> Json:
    argument = node.args[0]
    if node.op not in SPLINES:
        return {"kind": node.op, "of": r.names.factor(argument), "degree": node.options[0], "raw": node.option("raw")}
    knots = r.fitted.design.learned[str(node)]
    low, *interior, high = r.names.knots(argument, knots)
    shown = {"knots": interior, "low": low, "high": with_unit(high, r.names.unit(argument))}
    return {**plain(Spline.of(node, knots)), **shown, "of": r.names.factor(argument)}


def terms(r: Results) -> Json:
    """Of the model that was fitted, after any selection."""
    design, names = r.fitted.design, r.names
    formula = design.formula
    curves = [node for node in formula.factors if node.op in (*SPLINES, "poly", "season")]
    transformed: dict[str, list[str]] = {}
    for node in (node for node in formula.factors if node not in curves and _function_of(node)):
        function = _function_of(node)
        transformed.setdefault(function, []).append(names.factor(node if function == "other" else node.args[0]))
    referenced = {
        node: names.level(node.variables[0], levels[0])
        for span in design.spans
        for node, parts in zip(span.factors, span.parts, strict=True)
        if (levels := design.levels_of(node)) and len(parts) < len(levels)
    }
    return {
        "outcome": names.label(formula.response.names[0]),
        "response_function": _function_of(formula.response),
        "predictors": list(map(names.label, formula.variables)),
        "transformed": transformed,
        "curves": [_curve(r, node) for node in curves],
        "categories": [
            say("methods_category", name=names.factor(node), reference=referenced.get(node))
            for node in formula.factors
            if design.levels_of(node)
        ],
        "interactions": [names.term(term) for term in formula.terms if len(term) > 1],
    }


def _is_half(group: str) -> bool:
    return isinstance(group, Message) and group.code == "subgroup_above"


def focus(r: Results) -> Json:
    assert r.focus
    found, first = r.focus, r.focus.contrasts[0]
    tested = [own for own in found.contrasts if isfinite(own.p_value)]

    def value(level: str | float) -> str:
        return say("quoted", words=level) if isinstance(level, str) else r.names.value(found.variable, level)

    return {
        "name": r.names.label(found.variable),
        "covariates": list(map(r.names.label, dict.fromkeys([*found.covariates, *r.model.absorb]))),
        "values": [value(mean.level) for mean in found.means],
        "step": phrases.amount_of(r, found.variable, float(first.level)) if found.kind == "step" else "",
        "ratios": first.ratio is not None,
        "adjust": found.adjust if len(tested) > 1 else "none",
        "tested": len(tested),
        "crossed": [r.names.label(own.variable) for own in found.interactions if own.in_model],
        "halved": list(dict.fromkeys(r.names.label(own.variable) for own in found.subgroups if _is_half(own.group))),
        "added": [r.names.label(own.variable) for own in found.interactions if not own.in_model],
    }


def compared(r: Results) -> Json:
    assert r.comparison
    main, *others = r.comparison.models
    return {
        "names": [own.name for own in others],
        "own_rows": any(own.n != main.n for own in others),
        "own_errors": [
            {"name": own.name, "kind": own.standard_errors, "cluster": own.cluster and r.names.ways(own.cluster)}
            for own in others
            if (own.standard_errors, own.cluster) != (main.standard_errors, main.cluster)
        ],
        "own_effects": [
            {"name": own.name, "factors": list(map(r.names.label, own.absorb))}
            for own in others
            if set(own.absorb) != set(main.absorb)
        ],
        "nested": any(own.nesting for own in others),
    }


def errors_reason(r: Results) -> str:
    """Why `auto` chose as it did: `few_clusters`, `randomised`, `alike`, or the kind that the rows called for."""
    kind = r.fit.standard_errors
    if r.requested_errors != "auto" or kind == "cluster":
        return ""
    if r.fit.clusters:
        return "few_clusters"
    if r.focus and r.focus.randomised:
        return "randomised"
    if kind == "classical":
        return "alike" if r.fit.df_residual >= DF_TO_CHOOSE else ""
    return kind


def baseline_kinds(r: Results) -> list[str]:
    assert r.baseline
    used = {own.kind for own in r.baseline.characteristics}
    if "median" in used and not r.row_level:  # a quartile is one row's value
        used = used - {"median"} | {"mean"}
    return [kind for kind in ("mean", "median", "levels") if kind in used]


def checks(r: Results) -> Json:
    variants = [own.name for own in r.stability.variants] if r.stability else []
    return {
        "assumptions": [name for name, own in r.assumptions.items() if own.verdict != "not_assessed"],
        "screened": isfinite(r.influence.outlier_limit) and not r.fit.perfect,
        "variants": [name for name in variants if name in _VARIANTS],
    }
