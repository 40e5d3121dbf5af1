"""Gates: conditions on any figure or verdict in the results."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal

from regreport.config.arithmetic import Comparison, Expression, Operand, Operation
from regreport.config.gates import Gate
from regreport.data.evaluate import COMPARE
from regreport.errors import ConfigError
from regreport.monitor.types import ALARMS, NOTES
from regreport.results.conditions import Condition, read_condition
from regreport.results.lookup import Lookup
from regreport.results.routes import Route, value_routes
from regreport.results.stored import FORMAT, Json, plain
from regreport.results.types import GateResult

_OPERATIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "abs": abs,
}


@contextmanager
def _blamed(index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ConfigError(f"gates.{index}", *error.args) from None


def check_gates(gates: Sequence[str]) -> None:
    for index, text in enumerate(gates):
        with _blamed(index):
            read_condition(text)


def _holds(gate: Gate, value: Any) -> bool:
    compare = COMPARE[gate.op]
    if gate.word == "null":
        return bool(compare(value is None, True))
    if isinstance(value, list | dict):
        raise ValueError(f"{gate.path} holds several values.", "Name one of them, or add `.count`.")
    if isinstance(value, bool):
        if gate.text.lower() not in ("true", "false"):
            raise ValueError(f"{gate.path} is never {gate.text!r}.", "Compare it with true or false.")
        return bool(compare(value, gate.text.lower() == "true"))
    if isinstance(value, str):
        alike = value == gate.text or value.lower() == gate.word
        return gate.op in ("==", "!=") and bool(compare(alike, True))
    return value is not None and gate.number is not None and bool(compare(value, gate.number))


def _shown(value: Any) -> Any:
    if isinstance(value, list | dict):
        return "defined"
    return str(value).lower() if isinstance(value, bool) else value


def _worked_out(expression: Expression, value_of: Callable[[Operand], Any]) -> float | None:
    """None where a part is undefined, or is divided by zero."""
    if isinstance(expression, Operand):
        value = value_of(expression)
        if isinstance(value, bool) or not isinstance(value, int | float | None):
            raise ValueError(f"{expression.text} is not a number.", "Name a number, or compare it by == or !=.")
        return value
    if not isinstance(expression, Operation):
        return expression if math.isfinite(expression) else None
    arguments = [_worked_out(own, value_of) for own in expression.arguments]
    if None in arguments or (expression.op == "/" and not arguments[1]):
        return None
    result = _OPERATIONS[expression.op](*arguments)
    return result if math.isfinite(result) else None


def _compared(text: str, comparison: Comparison, today: Lookup, earlier: Json) -> GateResult:
    def value_of(operand: Operand) -> Any:
        value = earlier.get(operand.path) if operand.is_previous else today.value(value_routes(operand.path))
        if isinstance(value, list | dict):
            raise ValueError(f"{operand.text} holds several values.", "Name one of them, or add `.count`.")
        return value

    if comparison.is_equality_of_paths:
        left, right = map(value_of, comparison.operands)
    else:
        left, right = (_worked_out(side, value_of) for side in (comparison.left, comparison.right))
    passed = left is not None and right is not None and bool(COMPARE[comparison.op](left, right))
    reason: Literal["undefined_limit"] | None = "undefined_limit" if right is None else None
    return GateResult(text, _shown(left), passed, limit=_shown(right), reason=reason)


def _judged(text: str, condition: Condition, today: Lookup, earlier: Json) -> GateResult:
    simple, arithmetic = condition.simple, condition.arithmetic
    if simple and not arithmetic:
        value = earlier.get(simple.operand.path) if simple.operand.is_previous else today.value(simple.routes)
        return GateResult(text, _shown(value), _holds(simple.gate, value))
    if simple and (value := _found(today, simple.routes)) is not None:
        is_comparable = isinstance(value, str) or simple.gate.number is not None
        if is_comparable:
            return GateResult(text, _shown(value), _holds(simple.gate, value))
    assert arithmetic
    return _compared(text, arithmetic, today, earlier)


def _found(lookup: Lookup, routes: Sequence[Route]) -> Any:
    try:
        return lookup.value(routes)
    except ValueError:
        return None


def for_gates(results: Json) -> Json:
    """Without `monitor`, what it finds must not change the exit status of a config that counts findings."""
    if (monitor := results.get("monitor")) and not monitor["declared"]:
        results = results | {"findings": [own for own in results["findings"] if own["code"] not in (*ALARMS, *NOTES)]}
    return results


def earlier_values(gates: Sequence[str], results: Json) -> Json:
    """By path, those of an earlier run's results that the gates name."""
    wanted = {own.path: routes for text in gates for own, routes in read_condition(text).previous.items()}
    found = {path: _found(Lookup(for_gates(results)), routes) for path, routes in wanted.items()}
    # Of a whole record or list, a gate can only ask whether it is there.
    return {path: [] if isinstance(own, list | dict) else own for path, own in found.items() if own is not None}


def judge_gates(gates: Sequence[str], results: Json, earlier: Json | None = None) -> list[GateResult]:
    """`earlier` is what `earlier_values` gave, and None on a first run."""
    judged: list[GateResult] = []
    for index, text in enumerate(gates):
        with _blamed(index):
            condition, today = read_condition(text), Lookup(results | {"format": FORMAT, "gates": plain(judged)})
            result = _judged(text, condition, today, earlier or {})
            if lacking := [routes for own, routes in condition.previous.items() if own.path not in (earlier or {})]:
                for routes in lacking:
                    today.value(routes)  # a name that neither run has is misspelt, and would be skipped for ever
                reason: Literal["no_earlier_run", "no_earlier_value"]
                reason = "no_earlier_run" if earlier is None else "no_earlier_value"
                result = replace(result, passed=True, skipped=True, reason=reason)
            judged.append(result)
    return judged
