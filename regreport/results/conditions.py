"""What a gate says: a path against a value, or arithmetic. A misspelling shows before any data is read."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from regreport.config.arithmetic import PREVIOUS, Comparison, Operand, parse_comparison, path_ends
from regreport.config.gates import Gate, parse_gate
from regreport.results.routes import Route, routes, sections, value_routes
from regreport.text import nearest

_NEXT_PATH = re.compile(r"[-+*/<>=](?:[\s(]|abs\b)*(?P<rest>(?P<first>\w+)[.\[].*)", re.DOTALL)
_FIRST_WORD = re.compile(r"(\w+)[.\[]")


@dataclass(frozen=True)
class Simple:
    """One path against one value."""

    gate: Gate
    operand: Operand
    routes: list[Route]


@dataclass(frozen=True)
class Condition:
    """Both are set where only the results can tell, as in `model.absorb.zip-2 > 9`. A name that they have wins."""

    simple: Simple | None = None
    arithmetic: Comparison | None = None

    @property
    def previous(self) -> dict[Operand, list[Route]]:
        """What it asks of the earlier run."""
        if self.arithmetic:
            return {own: value_routes(own.path) for own in self.arithmetic.operands if own.is_previous}
        return {self.simple.operand: self.simple.routes} if self.simple and self.simple.operand.is_previous else {}


@lru_cache(1024)
def _names_a_value(text: str) -> bool:
    try:
        return bool(value_routes(Operand(text).path))
    except ValueError:
        return False


def _is_like_a_section(word: str) -> bool:
    return bool(nearest(word, [*sections(), PREVIOUS.rstrip(".")], cutoff=0.8))


def _joins_two(text: str) -> bool:
    """Whether it is two paths, though it could be read as one whose item is called `x.t - coefficients.z`."""
    begun = False
    for end in path_ends(text):
        begun = begun or _names_a_value(text[:end])
        after = _NEXT_PATH.match(text[end:].lstrip())
        if after and _is_like_a_section(after["first"]) and (begun or _names_a_value(after["rest"])):
            return True
    return False


def _check(operand: Operand) -> None:
    value_routes(operand.path)
    if _joins_two(operand.text):
        raise ValueError(f"Cannot read {operand.text}.", "Check each path, and quote a name with signs.")


def _arithmetic(text: str) -> Comparison:
    found = parse_comparison(text, _check)
    for operand in () if found.is_equality_of_paths else found.operands:
        value_routes(operand.path, numeric=True)
    return found


def _as_gate(text: str) -> Gate | None:
    """None where it cannot be one path against one value."""
    try:
        gate = parse_gate(text)
    except ValueError:
        return None
    earlier = not gate.quoted and Operand(gate.text).is_previous
    if earlier and _is_like_a_section(re.split(r"[.\[]", Operand(gate.text).path)[0]):
        return None
    return None if _joins_two(gate.path) else gate


def _looks_simple(gate: Gate) -> bool:
    """Which of two refusals will make sense to its writer."""
    path_follows = not gate.quoted and gate.number is None and _FIRST_WORD.match(gate.text)
    has_sums = re.search(r"[-+*/)]", gate.path) and not re.search(r"\.[a-z_]+\Z", gate.path)
    return not path_follows and not has_sums and bool(re.match(r"\w+(?![\w(])", gate.path))


def read_condition(text: str) -> Condition:
    """Raises ValueError with a cause and a remedy."""
    if not (gate := _as_gate(text)):
        return Condition(arithmetic=_arithmetic(text))
    operand, arithmetic = Operand(gate.path), None
    with suppress(ValueError):
        arithmetic = _arithmetic(text)
    try:
        simple = Simple(gate, operand, routes(replace(gate, path=operand.path)))
    except ValueError:
        if not arithmetic and _looks_simple(gate):
            raise
        return Condition(arithmetic=arithmetic or _arithmetic(text))
    if not arithmetic or (arithmetic.left == operand and gate.number is not None):
        return Condition(simple=simple)
    return Condition(simple=None if operand.is_previous else simple, arithmetic=arithmetic)
