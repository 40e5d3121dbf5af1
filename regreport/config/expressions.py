"""The tree of an expression, and its spelling."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from regreport.config.lags import Lag
from regreport.functions.calendar import CYCLES, Aspect
from regreport.functions.knots import Knots
from regreport.functions.table import FUNCTIONS, Option

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

PRECEDENCE = {"or": 1, "and": 2, "not": 3, "in": 4, "+": 5, "-": 5, "*": 6, "/": 6, "neg": 7, "^": 8}
PRECEDENCE |= dict.fromkeys(COMPARISONS, PRECEDENCE["in"])
NAME = r"[^\W\d][\w.]*"
KEYWORDS = ("and", "or", "not", "in")
_NO_KNOTS = Knots()


@dataclass(frozen=True)
class Node:
    """An operation on `args`; or a leaf, whose `op` is name, number or text."""

    op: str
    args: tuple["Node", ...] = ()
    value: str = ""
    options: tuple[int, ...] = ()
    knots: Knots = _NO_KNOTS

    def option(self, name: str) -> int | None:
        return dict(zip((own.name for own in options_of(self.op)), self.options, strict=True)).get(name)

    def walk(self) -> Iterator["Node"]:
        """Children before their parents."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.value for node in self.walk() if node.op == "name"))

    @property
    def aspect(self) -> Aspect | None:
        return Aspect(self.op, self.args[0].value) if self.op in CYCLES else None

    @cached_property
    def variables(self) -> tuple[str, ...]:
        """As `names`, but each aspect of a date stands for itself."""
        if self.aspect or self.op == "name":
            return (self.aspect.name if self.aspect else self.value,)
        return tuple(dict.fromkeys(name for arg in self.args for name in arg.variables))

    @cached_property
    def depth(self) -> int:
        return 1 + max((arg.depth for arg in self.args), default=0)

    def spell(self, name: Callable[[str], str]) -> str:
        def operand(index: int, tighter: bool) -> str:
            inner = self.args[index].spell(name)
            return f"({inner})" if PRECEDENCE.get(self.args[index].op, 9) < PRECEDENCE[self.op] + tighter else inner

        if self.op == "name":
            return name(self.value)
        if self.op == "number":
            return self.value
        if self.op == "text":
            return f"'{self.value}'" if '"' in self.value else f'"{self.value}"'
        if self.op in ("neg", "not"):
            return ("-" if self.op == "neg" else "not ") + operand(0, False)
        if self.op in PRECEDENCE:
            sign = "^" if self.op == "^" else f" {self.op} "
            return operand(0, self.op == "^") + sign + operand(1, self.op != "^")
        parts = ", ".join([*(arg.spell(name) for arg in self.args), *self._settings()])
        return f"[{parts}]" if self.op == "list" else f"{self.op}({parts})"

    def _settings(self) -> list[str]:
        options = list(zip(options_of(self.op), self.options, strict=True))
        if self.knots.interior:  # they decide the df
            return [*self.knots.arguments(), *(f"{own.name}={value}" for own, value in options if own.name != "df")]
        given = (
            f"{own.name}=TRUE" if own.is_flag else str(value) for own, value in options if value or not own.is_flag
        )
        return [*given, *self.knots.arguments()]

    def __str__(self) -> str:
        """Text that parses back to this node."""
        return self.spell(quote)


def options_of(function: str) -> tuple[Option, ...]:
    return FUNCTIONS[function].options if function in FUNCTIONS else ()


def column(name: str) -> Node:
    return Node("name", value=name)


def quote(name: str) -> str:
    plain = isinstance(name, Lag) or (re.fullmatch(NAME, name) and name.lower() not in KEYWORDS)
    return name if plain else "`" + name.replace("`", "``") + "`"
