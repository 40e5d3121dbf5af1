"""`1 / conc^2` as the name of a column that the scan derives, and that new rows work out for themselves."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from regreport.config.expressions import Node
from regreport.config.lags import lags_in
from regreport.config.parser import check_operands, parse_expression, refuse_model_functions


class WeightRule(str):
    """The expression's own text."""

    @cached_property
    def node(self) -> Node:
        return parse_expression(self)


def parse_weights(text: str, resolve: Callable[[str], str]) -> str:
    """A rule, or the name of a column. Raises ValueError with a sentence for the user."""
    parse_expression(text)  # a fault of syntax is reported before any name that it has cut short
    root = parse_expression(text, resolve)
    if not root.names:
        raise ValueError("It uses no column, so every row would have the same weight.")
    refuse_model_functions(root, "the weights")
    if lags_in(root.names) or any(node.op == "text" for node in root.walk()):
        raise ValueError("Weights are worked out from a row's own numbers, without lags or quoted text.")
    check_operands(root)
    return root.value if root.op == "name" else WeightRule(root)


def may_be_rule(text: str) -> bool:
    """Whether it would be one, in a file that has no column of that name."""
    with suppress(ValueError):
        return isinstance(parse_weights(text, str), WeightRule)
    return False


def weight_columns(weights: str | None) -> tuple[str, ...]:
    """The columns of the file that the weights come from."""
    if isinstance(weights, WeightRule):
        return weights.node.names
    return (weights,) if weights else ()
