"""The line of config to try when an assumption fails."""

from dataclasses import replace

from regreport.analysis.axes import Axes
from regreport.analysis.boxcox import BoxCox
from regreport.analysis.verdict import FIT, Assumption
from regreport.config.expressions import Node, column
from regreport.config.formula import Formula
from regreport.functions.table import BASES


def transformed(formula: Formula, power: BoxCox | None) -> str:
    if not power or power.response == str(formula.response):
        return ""
    return f"formula: {power.response} ~ {formula.right_side}"


def for_spread(spread: Assumption, transform: str) -> str:
    return transform or ("" if spread.allowed_for else "standard_errors: hc3")


def for_curve(curve: Assumption, formula: Formula, axes: Axes, transform: str, also_uneven: bool) -> str:
    if transform and also_uneven:  # one transform often mends a curve and an uneven spread together
        return transform
    can_cross = 1 < len(formula.terms) <= 6 and all(len(term) == 1 for term in formula.terms)
    # Rows that are alike can also miss through an interaction.
    along = curve.along if len(formula.predictors) == 1 or curve.shape != "pattern" else FIT
    bends = [test for test in curve.tests if test.along]
    if along == FIT and bends and not can_cross:
        along = str(min(bends, key=lambda test: test.p_value).along)
    if along == FIT:
        return f"formula: {formula.response} ~ ({formula.right_side})^2" if can_cross else transform
    index = axes.names.index(along)
    as_levels = curve.shape == "pattern" and axes.distinct[index] <= 60
    return f"formula: {_with_spline(formula, axes.nodes[index - 1], 0 if as_levels else axes.distinct[index])}"


def _with_spline(formula: Formula, axis: Node, distinct: int) -> Formula:
    """Every curve in this variable gives way to a more supple one."""
    old = [node for node in formula.factors if node.names == axis.names]
    df = max(3, len(old) + 2, *(node.options[0] + 2 for node in old if node.op in BASES))
    new = Node("ns", (axis,), options=(df,)) if distinct > df + 2 else Node("C", (column(axis.names[0]),))
    terms = [tuple(dict.fromkeys(new if node in old else node for node in term)) for term in formula.terms]
    return replace(formula, terms=tuple(dict.fromkeys([*terms, (new,)])))
