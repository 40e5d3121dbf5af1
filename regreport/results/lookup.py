"""The one value in results.json that a gate's path names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from regreport.config.gates import Step
from regreport.results.codes import FINDING_CODES
from regreport.results.routes import COUNT, Route
from regreport.results.stored import Json
from regreport.text import fold, listing, suggest

_TITLES = ("term", "hypothesis", "name")
_LABELS = ("id", "code", "reason", "column", "gate")
_EXACT, _COUNTED, _LOOSE = range(3)


@dataclass(frozen=True)
class _Found:
    value: Any
    place: str
    looseness: int


@dataclass(frozen=True)
class _Lost:
    within: Any
    route: Route
    depth: int


def _names(item: Any) -> list[str]:
    """What an item of a list is called. A level's row also answers to `sex[male]`."""
    if not isinstance(item, dict):
        return [item] if isinstance(item, str) else []
    names = [str(item[field]) for field in (*_TITLES, *_LABELS) if item.get(field) is not None]
    levels = [item[field] for field in ("level", "end") if isinstance(item.get(field), str)]
    return names + [f"{name}[{level}]" for name in names for level in levels]


def _named(node: Any) -> list[tuple[str, Any]]:
    """Each name in a list or dict, with the position or key that it stands for."""
    if isinstance(node, list):
        return [(name, index) for index, item in enumerate(node) for name in dict.fromkeys(_names(item))]
    return [(key, key) for key in node] if isinstance(node, dict) else []


def _numbered(items: list[Any], digits: str) -> list[int]:
    """A position, unless a term or model has that name. Ids are often numbers, so they need quotes."""
    titled = [i for i, item in enumerate(items) if isinstance(item, dict) and digits in map(item.get, _TITLES)]
    return titled or ([int(digits) % len(items)] if -len(items) <= int(digits) < len(items) else [])


def _is_position(node: Any, step: Step) -> bool:
    return isinstance(node, list) and not step.quoted and bool(re.fullmatch("-?[0-9]{1,9}", step.name))


def _is_row(node: Any) -> bool:
    return isinstance(node, dict) and {"row", "fitted"} <= node.keys()


def _words(name: str) -> set[str]:
    """Those outside brackets, which hold levels."""
    return set(re.findall(r"\w+", re.sub(r"\[[^\]]*\]+", "", name)))


class Lookup:
    """Raises ValueError with a cause and a remedy."""

    def __init__(self, results: Json) -> None:
        self.results, model = results, results["model"]
        roles = (str(model[role] or "") for role in ("requested", "id", "weights", "cluster", "order"))
        self.columns = set(re.findall(r"\w+", " ".join(roles)))
        self.levels = {name for level in results["description"]["levels"] for name in _names(level)[1:]}

    def value(self, routes: Sequence[Route]) -> Any:
        """None where today's results lack it."""
        ends = [end for route in routes for end in self._follow(_Found(self.results, "", _EXACT), route, 0)]
        found = [end for end in ends if isinstance(end, _Found)]
        if not found:
            return self._absent(max((end for end in ends if isinstance(end, _Lost)), key=lambda end: end.depth))
        # A term called `count` is no number, so `coefficients.count` still counts.
        found = [end for end in found if not isinstance(end.value, list | dict)] or found
        best = min(end.looseness for end in found)
        values = {end.place.lstrip("."): end.value for end in found if end.looseness == best}
        if len(values) > 1:
            raise ValueError(f"It could mean {listing(values, 4, 'or')}.", "Write one of these.")
        return values.popitem()[1]

    def _follow(self, at: _Found, route: Route, depth: int) -> Iterator[_Found | _Lost]:
        if depth == len(route):
            yield at
            return
        node, step, rest = at.value, route[depth], route[depth + 1 :]
        keys, looseness = self._keys(node, step)
        if at.place == ".findings" and rest == (COUNT,) and keys:
            yield _Found(len(keys), f"{at.place}.{step.name}.count", looseness)
            return
        if step == COUNT and not rest and isinstance(node, list | dict):
            yield _Found(len(node), f"{at.place}.count", max(at.looseness, _COUNTED))
        elif not keys:
            yield _Lost(node, route, depth)
        for key in keys:
            inner = _Found(node[key], at.place + _spelling(node, key), max(at.looseness, looseness))
            yield from self._follow(inner, route, depth + 1)

    def _keys(self, node: Any, step: Step) -> tuple[list[Any], int]:
        if _is_position(node, step):
            return _numbered(node, step.name), _EXACT
        named = _named(node)
        if (exact := [key for name, key in named if name == step.name]) or step.quoted:
            return exact, _EXACT
        return list(dict.fromkeys(key for name, key in named if self._may_mean(step.name, name))), _LOOSE

    def _may_mean(self, written: str, name: str) -> bool:
        """Letter case and spacing may differ, but `x_1` never means `x1` if it is itself a column or a level."""
        if fold(written.replace("`", "")) != fold(name.replace("`", "")):
            return False
        another_column = (_words(written) - _words(name)) & self.columns
        return not another_column and ("`" in name or written not in self.levels)

    def _absent(self, lost: _Lost) -> int | None:
        """A dropped term, a level that today's data lacks and a finding not made are undefined, and not misspelt."""
        node, step = lost.within, lost.route[lost.depth]
        if _is_position(node, step):
            return None
        if lost.depth == 1 and lost.route[0].name == "findings":
            if step.name not in FINDING_CODES:
                raise ValueError(f"No finding has the code {step.name!r}.", suggest(step.name, FINDING_CODES))
            return 0 if lost.route[2:] == (COUNT,) else None
        expected = {*self.columns, *self.results["assumptions"], "intercept", "filter", "missing", "zero_weight"}
        expected.add("series_start")
        known = {word.lower() for word in _words(step.name)} <= {word.lower() for word in expected}
        if not node or known or (isinstance(node, list) and _is_row(node[0])):
            return None
        names = dict.fromkeys(name for name, _ in _named(node))
        remedy = suggest(step.name, names) if names else "Remove it, or give a position such as [0]."
        raise ValueError(f"The results have nothing named {step.name!r} there.", remedy)


def _spelling(node: Any, key: Any) -> str:
    """A step that names this item and no other."""
    if isinstance(node, dict):
        return f".{key}"
    every = [name for name, _ in _named(node)]
    own = [name for name in _names(node[key]) if every.count(name) == 1]
    return '["' + own[0].replace('"', '""') + '"]' if own else f"[{key}]"
