"""For the fitted equation, with all that a reader needs to work out a fitted value from it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import isnan
from operator import mul

from regreport.analysis.anova import Coefficient
from regreport.analysis.splines import Spline
from regreport.config.expressions import Node
from regreport.functions.table import LEARNING, SPLINES
from regreport.model.design import INTERCEPT
from regreport.notation import spelled
from regreport.report.digits import places_for, to_places
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import brief, decimals_for, fixed, scientific

_EQUATION_CHARACTERS = 700
_DIGITS = 8
"""Of a learned value, counted from the first digit of the spread that it is set against."""


def _size(r: Results, item: Coefficient, typical: float) -> str:
    """`typical` is the size of what it multiplies. Large terms may cancel, as a year and its square do."""
    size, error = abs(item.estimate), r.training.rmse
    if r.fit.perfect:
        return brief(size, 8)
    usual = max(places_for(size, item.std_error), decimals_for(size, 4))
    needed = decimals_for(error / typical, 3) if typical else usual
    if needed <= usual:
        return to_places(size, usual)
    digits = min(needed - decimals_for(size, 1) + 1, 15)
    return fixed(size, max(needed, 0)) if 1e-5 <= size < 1e9 else scientific(size, digits)


def written(r: Results) -> Json:
    """Each term has its signed `amount`, and a `label` unless it is the intercept. A long equation is cut short."""
    known = [item for item in r.coefficients if not isnan(item.estimate)]
    typical = dict(zip(r.fitted.design.names, map(abs, r.fitted.shift.tolist()), strict=False)) | {INTERCEPT: 1.0}
    terms: list[Json] = []
    length = 0
    for item in known:
        if length > _EQUATION_CHARACTERS:
            break
        minus, plus = ("−\xa0", "+\xa0") if terms else ("−", "")
        amount = (minus if item.estimate < 0 else plus) + _size(r, item, typical[item.term])
        label = "" if item.term == INTERCEPT else item.label
        terms.append({"amount": amount, "label": label})
        length += len(f"{amount} · {label}" if label else amount)
    return {"terms": terms, "more": len(known) - len(terms)}


def _typed(value: float, spread: float) -> str:
    """As a program reads it."""
    return repr(round(value, decimals_for(spread, _DIGITS)) or 0.0).removesuffix(".0")


def _vector(values: Iterable[str]) -> str:
    return f"c({', '.join(values)})"


def _spline(node: Node, knots: Sequence[float]) -> Json:
    spline = Spline.of(node, knots)
    low, *interior, high = (_typed(knot, knots[-1] - knots[0]) for knot in knots)
    arguments = ["x", f"knots = {_vector(interior)}"] if interior else ["x"]
    arguments += [f"degree = {spline.degree}"] if node.op == "bs" else []
    arguments.append(f"Boundary.knots = {_vector([low, high])}")
    return {"degree": spline.degree, "call": f"splines::{node.op}({', '.join(arguments)})"}


def _polynomial(node: Node, state: Sequence[float]) -> Json:
    """R keeps each polynomial's centre and squared length, where the state has each length over the last."""
    if not state:
        return {"raw": True, "degree": node.option("degree")}
    mean, constant, *steps = state
    alpha = [_typed(mean + own, steps[1]) for own in steps[::2]]
    norm2 = [f"{own:.10g}" for own in (1, *accumulate((own * own for own in steps[1::2]), mul, initial=constant**-2))]
    coefs = f"list(alpha = {_vector(alpha)}, norm2 = {_vector(norm2)})"
    return {"raw": False, "degree": len(alpha), "call": f"poly(x, {len(alpha)}, coefs = {coefs})"}


def _defined(r: Results, node: Node) -> Json:
    state, argument = r.fitted.design.learned[str(node)], node.args[0]
    names = {"kind": node.op, "label": r.names.factor(node), "of": r.names.factor(argument)}
    if node.op in SPLINES:
        shown = r.names.knots(argument, state)
        return names | _spline(node, state) | {"knots": shown[1:-1], "low": shown[0], "high": shown[-1]}
    if node.op == "poly":
        return names | _polynomial(node, state)
    mean, sd = (spelled(_typed(value, state[1]), grouped=False) for value in state)
    return names | {"mean": mean, "sd": sd}


def definitions(r: Results) -> list[Json]:
    """One for each function in the model that learned something from the training rows, inner ones first."""
    nodes = dict.fromkeys(node for factor in r.fitted.design.formula.factors for node in factor.walk())
    return [_defined(r, node) for node in nodes if node.op in LEARNING]


def seasons(r: Results) -> bool:
    return any(aspect.kind == "season" for aspect in r.fitted.design.formula.aspects)


def dates(r: Results) -> list[str]:
    """The labels of the dates that enter the equation as numbers."""
    design = r.fitted.design
    computed = (name for node in design.formula.factors if not design.levels_of(node) for name in node.variables)
    return [r.names.label(name) for name in dict.fromkeys(computed) if name in r.columns and r.columns[name].date]
