"""Gates: conditions on any figure or verdict in the results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from regreport.config.gates import Gate, parse_gate
from regreport.data.evaluate import COMPARE
from regreport.errors import ConfigError
from regreport.results.lookup import Lookup
from regreport.results.routes import routes
from regreport.results.stored import FORMAT, Json, plain
from regreport.results.types import GateResult


@contextmanager
def _blamed(index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ConfigError(f"gates.{index}", *error.args) from None


def check_gates(gates: Sequence[str]) -> None:
    for index, text in enumerate(gates):
        with _blamed(index):
            routes(parse_gate(text))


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


def judge_gates(gates: Sequence[str], results: Json) -> list[GateResult]:
    judged: list[GateResult] = []
    for index, text in enumerate(gates):
        gate = parse_gate(text)
        with _blamed(index):
            value = Lookup(results | {"format": FORMAT, "gates": plain(judged)}).value(routes(gate))
            judged.append(GateResult(text, _shown(value), _holds(gate, value)))
    return judged
