"""The ways to read a gate's path that the types of the results allow. A misspelling shows before any data is read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, is_dataclass
from functools import partial
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from regreport.config.gates import Gate, Step, check_length, first_steps
from regreport.results.stored import saved_fields
from regreport.results.types import Results
from regreport.text import suggest

COUNT = Step("count")
Route = tuple[Step, ...]
_UNTYPED_DEPTH = 3  # a row's `predictors.x` and a matrix's `[0][1]` need two steps


@dataclass(frozen=True)
class _Refusal:
    progress: tuple[int, int]
    """Steps and characters that were understood. The reading that got furthest has the most useful message."""
    cause: str
    remedy: str


@dataclass(frozen=True)
class _Goal:
    path: str
    mismatch: Callable[[Any], tuple[str, str] | None]
    """The cause and remedy, if the path must not end at a value of this type."""


def _fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {name: hints[name] for name in saved_fields(kind)} | ({"format": int} if kind is Results else {})


def _options(kind: Any) -> list[Any]:
    options = get_args(kind) if get_origin(kind) in (UnionType, Union) else [kind]
    return [option for option in options if option is not NoneType]


def _is_scalar(kind: Any) -> bool:
    return kind in (bool, int, float, str) or get_origin(kind) is Literal


def _is_collection(kind: Any) -> bool:
    return get_origin(kind) in (list, dict, Mapping)


def _mismatch(gate: Gate, kind: Any) -> tuple[str, str] | None:
    """The cause and remedy, if a value of this type can never be compared with the gate's."""
    if gate.word == "null":
        return None
    words = get_args(kind) if get_origin(kind) is Literal else ("true", "false") if kind is bool else ()
    if words and (gate.word or gate.text) not in words:
        return f"{gate.path} is never {gate.text!r}.", suggest(gate.text, words)
    cause = f"{gate.path} cannot be compared with {gate.text!r}."
    if is_dataclass(kind):
        return cause, f"Name one of its parts: {', '.join(_fields(kind))}."
    if _is_collection(kind):
        return cause, "Name one of its items, or add `.count`."
    if (kind in (int, float) and gate.number is None) or (kind is str and gate.op not in ("==", "!=")):
        return cause, "Compare a number with a number."
    return None


def _no_single_value(path: str, numeric: bool, kind: Any) -> tuple[str, str] | None:
    if is_dataclass(kind):
        return f"{path} holds several values.", f"Name one of its parts: {', '.join(_fields(kind))}."
    if _is_collection(kind):
        return f"{path} holds several values.", "Name one of its items, or add `.count`."
    if numeric and _is_scalar(kind) and kind not in (int, float):
        return f"{path} is not a number.", "Compare it with a word or another path, by == or !=."
    return None


def _untyped(rest: str, route: Route, depth: int) -> Iterator[Route]:
    if not rest:
        yield route
    elif depth:
        for step, after in first_steps(rest):
            yield from _untyped(after, (*route, step), depth - 1)


def _readings(goal: _Goal, declared: Any, rest: str, route: Route) -> Iterator[Route | _Refusal]:
    progress = len(route), len(goal.path) - len(rest) if rest else 0
    for kind in _options(declared):
        if not rest:
            mismatch = goal.mismatch(kind)
            yield _Refusal(progress, *mismatch) if mismatch else route
        elif _is_scalar(kind):
            yield _Refusal(progress, f"{goal.path.removesuffix(rest)} has no parts.", f"Remove `{rest}`.")
        elif is_dataclass(kind):
            yield from _into_field(goal, _fields(kind), rest, route)
        elif _is_collection(kind):
            yield from _into_item(goal, get_args(kind)[-1], rest, route)
        else:
            yield from _untyped(rest, route, _UNTYPED_DEPTH)


def _into_field(goal: _Goal, fields: dict[str, Any], rest: str, route: Route) -> Iterator[Route | _Refusal]:
    step, after = next(first_steps(rest), (Step(rest), ""))
    if step.name in fields:
        yield from _readings(goal, fields[step.name], after, (*route, Step(step.name, quoted=True)))
    elif step == COUNT and len(route) == 2 and route[0].name == "findings":
        yield from _readings(goal, int, after, (*route, COUNT))
    else:
        progress = len(route), len(goal.path) - len(rest)
        yield _Refusal(progress, f"The results have no {step.name!r} here.", suggest(step.name, fields))


def _into_item(goal: _Goal, kind: Any, rest: str, route: Route) -> Iterator[Route | _Refusal]:
    if rest == ".count":
        yield from _readings(goal, int, "", (*route, COUNT))
    for step, after in first_steps(rest):
        yield from _readings(goal, kind, after, (*route, step))


def _routes(goal: _Goal) -> list[Route]:
    readings = list(_readings(goal, Results, f".{goal.path}", ()))
    if allowed := [reading for reading in readings if not isinstance(reading, _Refusal)]:
        return list(dict.fromkeys(allowed))
    refusals = [reading for reading in readings if isinstance(reading, _Refusal)]
    unreadable = _Refusal((0, 0), f"Cannot read {goal.path}.", "Close each bracket, and quote a name with signs.")
    furthest = max(refusals, key=lambda refusal: refusal.progress, default=unreadable)
    raise ValueError(furthest.cause, furthest.remedy)


def routes(gate: Gate) -> list[Route]:
    """Raises ValueError with a cause and a remedy where there is none."""
    return _routes(_Goal(gate.path, partial(_mismatch, gate)))


def value_routes(path: str, numeric: bool = False) -> list[Route]:
    """The same for a path that stands in arithmetic."""
    try:
        check_length(path)
    except ValueError as error:
        raise ValueError(*error.args, "Shorten it.") from None
    return _routes(_Goal(path, partial(_no_single_value, path, numeric)))


def sections() -> list[str]:
    """The words with which a path can begin."""
    return list(_fields(Results))
