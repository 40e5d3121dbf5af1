"""Comparisons in filters and formulas, settled against the columns that they compare."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from regreport.config.expressions import COMPARISONS, Node
from regreport.config.formula import Formula
from regreport.data.cells import read_date, read_level, read_number
from regreport.data.columns import Column
from regreport.data.levels import known_spellings, near, respelling
from regreport.data.measures import read_measure, same_unit
from regreport.data.usage import Usage
from regreport.disclosure import Public, RowLevel
from regreport.errors import ConfigError
from regreport.text import nearest

Columns = Mapping[str, Column]


@dataclass(frozen=True)
class Unmatched:
    """A level that the config names and no row has."""

    column: Public[str]
    level: RowLevel[str]
    nearest: RowLevel[str | None]


def _roots(usage: Usage) -> Iterator[tuple[str, Node]]:
    for formula in usage.formulas:
        yield from (("model.formula", node) for node in (formula.response, *formula.factors))
    if usage.filter:
        yield "data.filter", usage.filter


def _pairs(root: Node) -> Iterator[tuple[Node, Node]]:
    """The two sides of each comparison, a column before a value."""
    for node in root.walk():
        if node.op == "in":
            yield from ((node.args[0], item) for item in node.args[1].args)
        elif node.op in COMPARISONS:
            left, right = node.args
            yield (left, right) if left.names else (right, left)


def _is_date(node: Node, columns: Columns) -> bool:
    """A date plus or minus some days is a date. The difference of two is a number."""
    if node.op == "name":
        return columns[node.value].date
    if node.op == "text":
        return bool(read_date(node.value))
    return node.op in ("+", "-", "I") and sum(_is_date(arg, columns) for arg in node.args) == 1


def _is_level(left: Node, right: Node, columns: Columns) -> bool:
    """Whether the right side names a level of the left."""
    if left.op != "name" or not columns[left.value].factor:
        return False
    column = columns[left.value]
    if column.number and (column.date or right.op == "number"):
        return False
    return right.op in ("text", "number")


def _check_aspects(key: str, root: Node, columns: Columns) -> None:
    for aspect in filter(None, (node.aspect for node in root.walk())):
        if not columns[aspect.column].date:
            cause = f"{aspect.kind}() needs dates, and {aspect.column} does not hold any."
            remedy = (
                "Name a column of dates. Give an unusual form in `data.date_format`. If Excel wrote them as numbers "
                "such as 45292, format those cells as dates and save again."
            )
            raise ConfigError(key, cause, remedy)
        if aspect.name in columns:
            raise ConfigError(key, f"{aspect.name} is both a column and a function of one.", "Use one of the two.")


def check_comparisons(usage: Usage, columns: Columns) -> None:
    for key, root in _roots(usage):
        _check_aspects(key, root, columns)
        for left, right in _pairs(root):
            if left.aspect and right.op == "text":  # the parser has checked the level
                continue
            numeric = all(columns[name].number for name in (*left.names, *right.names))
            if not numeric or (_is_level(left, right, columns) and not read_date(right.value)):
                continue
            if _is_date(left, columns) != _is_date(right, columns):
                date, other = (left, right) if _is_date(left, columns) else (right, left)
                remedy = 'Compare dates with dates, written as "2024-12-31", and numbers with numbers.'
                raise ConfigError(key, f"It compares the date {date} with the number {other}.", remedy)
            value = read_number(right.value) or read_measure(right.value) if right.op == "text" else None
            if value and value.unit and same_unit(value.unit) != same_unit(columns[left.value].written or ""):
                raise ConfigError(key, f"{left} is not written like {right}.", "Write the value as the data do.")


def _respelled(node: Node, columns: Columns) -> Node:
    def level(left: Node, right: Node) -> Node:
        if not _is_level(left, right, columns):
            return _respelled(right, columns)
        code = read_level(right.value)
        spelled = columns[left.value].level(code)
        return right if spelled == code else Node("text", value=spelled)

    if node.op == "in":
        left, items = node.args
        return replace(
            node, args=(_respelled(left, columns), replace(items, args=tuple(level(left, i) for i in items.args)))
        )
    if node.op in ("==", "!="):
        left, right = node.args
        return replace(node, args=(level(right, left), level(left, right)))
    return replace(node, args=tuple(_respelled(arg, columns) for arg in node.args)) if node.args else node


def _mapped(formula: Formula, change: Callable[[Node], Node]) -> Formula:
    terms = tuple(tuple(map(change, term)) for term in formula.terms)
    return replace(formula, response=change(formula.response), terms=terms)


def in_levels(usage: Usage, columns: Columns) -> Usage:
    """The config may name a level by its code, its label or another spelling. Batches know one name for it."""

    def change(node: Node) -> Node:
        return _respelled(node, columns)

    return replace(
        usage,
        formula=_mapped(usage.formula, change),
        compared={name: _mapped(formula, change) for name, formula in usage.compared.items()},
        filter=usage.filter and change(usage.filter),
    )


def named_levels(usage: Usage, columns: Columns, name: str) -> dict[str, str]:
    """The levels of a column that conditions name, each with its key in the config."""
    return {
        read_level(right.value): key
        for key, root in reversed(list(_roots(usage)))  # the formula's key wins
        for left, right in _pairs(root)
        if left.value == name and _is_level(left, right, columns)
    }


def match_named(column: Column, named: Mapping[str, str], levels: list[str]) -> tuple[dict[str, str], list[Unmatched]]:
    """Aliases for the config's own spellings of levels, and the levels that it names in vain."""
    known = known_spellings(column, levels)
    aliases = {} if column.exact else respelling(named, known)
    present = set(levels)
    absent = [text for text in named if aliases.get(text, column.level(text)) not in present]
    for text, alike in near(absent, levels).items():
        if alike and text not in known:
            raise ConfigError(named[text], f"{column.name} holds {alike[0]!r}, not {text!r}.", "Match its spelling.")
    return aliases, [Unmatched(column.name, text, nearest(text, levels[:5000], 0.3)) for text in absent]
