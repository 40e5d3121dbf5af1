"""The value of an expression on each row of a batch. Conditions give 1, 0, or NaN for unknown."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from regreport.config.expressions import COMPARISONS, Node
from regreport.data.arrow import Array
from regreport.data.aspects import position
from regreport.data.batch import Batch
from regreport.data.cells import read_date, read_level, read_number
from regreport.data.measures import read_measure
from regreport.data.repairs import as_read
from regreport.errors import ConfigError
from regreport.functions.table import FUNCTIONS

Learned = Mapping[str, Sequence[float]]

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": operator.pow, "neg": np.negative,
    "not": lambda a: 1 - np.sign(np.abs(a)),
    "and": lambda a, b: np.where((a == 0) | (b == 0), 0, np.sign(np.abs(a * b))),
    "or": lambda a, b: np.where((np.abs(a) > 0) | (np.abs(b) > 0), 1, np.abs(a) + np.abs(b)),
}  # fmt: skip
COMPARE: dict[str, Callable[[Any, Any], Any]] = dict(
    zip(
        COMPARISONS,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
        strict=True,
    )
)


def evaluate(root: Node, batch: Batch, learned: Learned | None = None) -> Array:
    evaluation = _Evaluation(root, batch, learned or {})
    with np.errstate(all="ignore"):
        return evaluation.full(evaluation.value(root))


@dataclass(frozen=True)
class _Evaluation:
    root: Node
    batch: Batch
    learned: Learned

    def value(self, node: Node) -> Any:
        match node.op:
            case "name" if node.value in self.batch.numbers:
                return self.batch.numbers[node.value]
            case "name":
                raise ConfigError(str(self.root), f"{node.value} holds text.", "Compare it with a value in quotes.")
            case "number":
                return np.float64(node.value)
            case "text":
                return _literal(node.value, self.root)
            case "missing":
                return replace(self, batch=as_read(self.batch)).gaps(node)
            case op if node.aspect:
                return FUNCTIONS[op].apply(position(node.aspect, self.batch), node.options, ())
            case op if op in FUNCTIONS:
                state = self.learned[str(node)] if FUNCTIONS[op].learn else ()
                return FUNCTIONS[op].apply(self.value(node.args[0]), node.options, state)
            case "in":
                return np.max([self.full(self.compare("==", node.args[0], item)) for item in node.args[1].args], axis=0)
            case op if op in COMPARE:
                return self.compare(op, *node.args)
        return _OPERATIONS[node.op](*map(self.value, node.args))

    def gaps(self, node: Node) -> Any:
        argument = node.args[0]
        if argument.op == "name" and argument.value in self.batch.factors:
            return (self.batch.factors[argument.value].codes < 0).astype(float)
        return FUNCTIONS[node.op].apply(self.value(argument), node.options, ())

    def compare(self, op: str, left: Node, right: Node) -> Any:
        sides = (left, right)
        factors = [side.value for side in sides if side.op == "name" and side.value in self.batch.factors]
        textual = any(side.op == "text" for side in sides) or not set(factors) <= set(self.batch.numbers)
        if factors and textual and op in ("==", "!="):
            levels = [level for name in factors for level in self.batch.factors[name].levels]
            a, b = (self.codes(side, levels) for side in sides)
        else:
            a, b = self.beside(left, right), self.beside(right, left)
            if not right.names:  # Stata stores 0.3 in single precision, where it is 0.30000001
                a = np.where((a == np.float64(np.float32(b))) & (b != np.floor(b)), b, a)
            elif not left.names:
                b = np.where((b == np.float64(np.float32(a))) & (a != np.floor(a)), a, b)
        return np.where(np.isnan(a) | np.isnan(b), np.nan, COMPARE[op](a, b))

    def beside(self, node: Node, other: Node) -> Any:
        """Beside `weekday(day)`, "Friday" is 5."""
        if node.op == "text" and other.aspect and (level := other.aspect.cycle.find(node.value)):
            return np.float64(other.aspect.cycle.number(level))
        return self.value(node)

    def codes(self, node: Node, levels: list[str]) -> Any:
        if node.op == "name" and node.value in self.batch.factors:
            positions = self.batch.factors[node.value].recode(levels)
            return np.where(positions < 0, np.nan, positions)
        if node.names:
            raise ConfigError(str(self.root), "It compares text with a number.", "Put text in quotes.")
        level = read_level(node.value if node.op == "text" or node.value.isdigit() else float(self.value(node)))
        return np.float64({name: index for index, name in enumerate(levels)}.get(level, -1))

    def full(self, values: Any) -> Array:
        return np.full(len(self.batch), values, float) if np.ndim(values) == 0 else np.asarray(values, float)


def _literal(text: str, root: Node) -> Any:
    date, number = read_date(text), read_number(text) or read_measure(text)
    if date and date.day_first == date.month_first:
        return np.float64(date.day_first)
    if number and number.with_dot is not None:
        return np.float64(number.with_dot)
    raise ConfigError(str(root), f"{text!r} is compared with numbers or dates.", 'Write dates as "2024-12-31".')
