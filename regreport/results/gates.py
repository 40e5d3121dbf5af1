"""Gates: conditions on any figure or verdict in the results."""

import re
from collections.abc import Sequence
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from regreport.config.gates import Gate, parse_gate
from regreport.data.evaluate import COMPARE
from regreport.errors import ConfigError
from regreport.results.stored import Json, saved_fields
from regreport.results.types import GateResult, Results
from regreport.text import fold, suggest

_NAMING_FIELDS = ("term", "hypothesis", "name")
_COUNT = "count"


def _steps(gate: Gate) -> list[str]:
    """The keys to follow. A list's item goes by its name, which may hold dots: `coefficients.Sex[male].t`."""
    kind: Any = Results
    steps, rest = list[str](), gate.path
    while rest:
        if get_origin(kind) is UnionType:
            kind = next(option for option in get_args(kind) if option is not NoneType)
        if is_dataclass(kind):
            step, rest = re.fullmatch(r"([^.\[]*)\.?(.*)", rest).groups()  # type: ignore[union-attr]
            if step not in saved_fields(kind):
                raise ValueError(f"The results have no {step!r} here.", suggest(step, saved_fields(kind)))
            kind = get_type_hints(kind)[step]
        elif get_origin(kind) in (list, dict) and rest == _COUNT:
            step, rest, kind = rest, "", int
        elif steps == ["findings"]:
            raise ValueError("A finding may be absent, so it has no fixed name.", "Use `findings.count`, or a verdict.")
        elif get_origin(kind) in (list, dict):
            kind = get_args(kind)[-1]
            step, _, rest = rest.rpartition(".") if is_dataclass(kind) and "." in rest else (rest, "", "")
            step = step[1:-1] if step.startswith("[") else step
        else:
            raise ValueError(f"{'.'.join(steps)} has no parts.", f"Remove `.{rest}`.")
        steps.append(step)
    _check_value(gate, kind)
    return steps


def _check_value(gate: Gate, kind: Any) -> None:
    kinds = set(get_args(kind)) - {NoneType} if get_origin(kind) is UnionType else {kind}
    words = get_args(kind) if get_origin(kind) is Literal else ("true", "false") if kinds == {bool} else ()
    if words and gate.value not in words:
        raise ValueError(f"{gate.path} is never {gate.value!r}.", suggest(str(gate.value), words))
    if not words and not kinds & ({str} if isinstance(gate.value, str) else {int, float}):
        parts = [name for option in kinds if is_dataclass(option) for name in saved_fields(option)]
        remedy = f"Name one of its parts: {', '.join(parts)}." if parts else "Compare a number with a number."
        raise ValueError(f"{gate.path} cannot be compared with {gate.value!r}.", remedy)


def check_gates(gates: Sequence[str]) -> None:
    for index, text in enumerate(gates):
        try:
            _steps(parse_gate(text))
        except ValueError as error:
            raise ConfigError(f"gates.{index}", *error.args) from None


def _item(items: list[Json], step: str, results: Json, key: str) -> Json | None:
    named = {str(item[field]): item for item in items for field in _NAMING_FIELDS if field in item}
    if found := [item for name, item in named.items() if fold(name) == fold(step)]:
        return found[0]
    if step.isdigit():
        return items[int(step)] if int(step) < len(items) else None
    # A level that today's data lacks, or a term that selection dropped, is undefined and not misspelt.
    stems = re.findall(r"\w+", re.sub(r"\[[^\]]*\]", "", step).lower())
    offered = set(re.findall(r"\w+", results["model"]["requested"].lower()))
    if not items or offered.issuperset(stems):
        return None
    raise ConfigError(key, f"The results have nothing named {step!r}.", suggest(step, named))


def judge_gates(gates: Sequence[str], results: Json) -> list[GateResult]:
    judged = []
    for index, text in enumerate(gates):
        gate = parse_gate(text)
        value: Any = results
        for step in _steps(gate):
            if isinstance(value, list | dict) and step == _COUNT:
                value = len(value)
            elif isinstance(value, list):
                value = (
                    _item(value, step, results, f"gates.{index}") if all(isinstance(i, dict) for i in value) else None
                )
            elif value is not None:
                value = value.get(step)
        value = str(value).lower() if isinstance(value, bool | str) else value
        comparable = value is not None and isinstance(value, str) == isinstance(gate.value, str)
        judged.append(GateResult(text, value, comparable and bool(COMPARE[gate.op](value, gate.value))))
    return judged
