"""Where a hypothesis holds the other predictors.

Inside an interaction, a main effect is the effect where its partners are zero or at their reference level. The
intercept is such an effect, with every predictor for a partner.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from regreport.analysis.effects import Value
from regreport.config.expressions import Node
from regreport.data.arrow import Array
from regreport.functions.table import BASES, FUNCTIONS
from regreport.model.design import INTERCEPT, Design, Span, factor_name

_CONSTANT = Span(factors=(), name=INTERCEPT, start=0, parts=(), skip=0)


@dataclass(frozen=True)
class Held:
    given: dict[str, Value]
    """By column; or by the factor's name, where its value does not tell the column's."""
    averaged: list[str]
    """Orthogonal polynomials, whose columns are zero on average over the training rows but at no one value."""


def _by_cell(rows: Array, span: Span, order: tuple[Node, ...]) -> Array:
    """A span's multipliers, with an axis for the restrictions and then one for each factor."""
    shape = tuple(map(len, span.parts))
    cells = np.zeros((len(rows), prod(shape)))
    cells[:, span.skip :] = rows[:, span.columns]
    return cells.reshape(-1, *shape).transpose(0, *(1 + span.factors.index(node) for node in order))


def _weights(rows: Array, inner: Span, outer: Span, partner: Node) -> Array | None:
    """The w for which the interaction's multipliers are the main effect's times w, as in `a + 50 * a:x`."""
    main = _by_cell(rows, inner, inner.factors).ravel()
    crossed = _by_cell(rows, outer, (*inner.factors, partner))
    crossed = crossed.reshape(-1, crossed.shape[-1])
    if len(crossed) != len(main):
        return None
    weights = main @ crossed / (main @ main)
    return weights if np.allclose(np.outer(main, weights), crossed, atol=0) else None


def _value(node: Node, parts: tuple[str, ...], weights: Array | None, design: Design) -> Value | None:
    """The factor's value at which its columns are these weights. None where there is no such value."""
    if weights is None:
        return None
    if levels := design.levels_of(node):
        if not weights.any():
            return levels[0]
        return parts[int(weights.argmax())] if np.count_nonzero(weights) == 1 and np.isclose(weights.max(), 1) else None
    return None if node.op in BASES and weights.any() else float(weights[0])


def weight_of_constant(rows: Array, design: Design) -> Array:
    """Without an intercept, a factor that gives each of its levels a mean stands in for it."""
    means = [
        span for span in design.spans if span.parts == tuple(map(design.levels_of, span.factors)) and not span.skip
    ]
    total = rows[:, 0] + sum(rows[:, span.columns].sum(axis=1) for span in means)
    return np.where(np.abs(total) > 1e-9 * np.abs(rows).max(axis=1), total, 0)


def _partners(rows: Array, design: Design) -> Iterator[tuple[Node, Value | None]]:
    rows = np.column_stack([weight_of_constant(rows, design), rows[:, 1:]])
    terms = {frozenset(span.factors) for span in design.spans}
    for inner in (span for span in (_CONSTANT, *design.spans) if rows[:, span.columns].any()):
        for outer in (span for span in design.spans if set(inner.factors) < set(span.factors)):
            used, direct = rows[:, outer.columns].any(), len(outer.factors) == len(inner.factors) + 1
            for node, parts in zip(outer.factors, outer.parts, strict=True):
                told_elsewhere = not direct and frozenset((*inner.factors, node)) in terms
                any_level_will_do = parts == design.levels_of(node) and not outer.skip and not used
                if node in inner.factors or told_elsewhere or any_level_will_do:
                    continue
                weights = np.zeros(1) if not used else _weights(rows, inner, outer, node) if direct else None
                yield node, _value(node, parts, weights, design)


def _undone(node: Node, value: float, design: Design) -> tuple[Node, float]:
    """The innermost expression that this value determines, and its own value: `log(x)` is 0 where `x` is 1."""
    if node.op == "^" and node.args[1].op == "number" and value == 0:
        return _undone(node.args[0], 0.0, design)
    if node.op in FUNCTIONS and (undo := FUNCTIONS[node.op].undo):
        inner = undo(value, node.options, design.learned.get(str(node), ()))
        if inner is not None:
            return _undone(node.args[0], inner, design)
    return node, value


def held(rows: Array, design: Design) -> Held:
    """`rows` multiply the coefficients. A partner that they set to several values, or span, is not held."""
    values: dict[Node, set[Value | None]] = defaultdict(set)
    for node, value in _partners(rows, design):
        if isinstance(value, float):
            node, value = _undone(node, value, design)
            value = float(f"{value:.12g}")
        values[node].add(value)
    free = {name for node, own in values.items() if len(own) > 1 or None in own for name in node.names}
    fixed = {node: value for node, own in values.items() if free.isdisjoint(node.names) for value in own}
    return Held(
        given={factor_name(node): value for node, value in fixed.items() if value is not None and node.op not in BASES},
        averaged=[factor_name(node.args[0]) for node in fixed if node.op in BASES],
    )
