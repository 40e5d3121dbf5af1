"""Terms and coefficients under names that a reader knows, in place of formula syntax."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from regreport.config.expressions import BASES, Node
from regreport.config.formula import Term
from regreport.data.columns import Column
from regreport.model.design import INTERCEPT, Design
from regreport.text import brief, day

_SUFFIXES = {
    "center": "centred",
    "scale": "standardised",
    "ns": "spline",
    "bs": "spline",
    "poly": "polynomial",
}
_PLURAL = r"[a-z ]{2,}[^siu]s"
_POWERS = {"2": "²", "3": "³"}


@dataclass(frozen=True)
class Names:
    columns: Mapping[str, Column]

    def label(self, name: str) -> str:
        return self.columns[name].label

    def factor(self, node: Node) -> str:
        if node.op in ("C", "I"):
            return self.factor(node.args[0])
        if node.op in _SUFFIXES:
            return f"{self.factor(node.args[0])} ({_SUFFIXES[node.op]})"
        if node.op == "^" and node.args[1].value in _POWERS and node.args[0].op in ("name", *_SUFFIXES):
            return self.factor(node.args[0]) + _POWERS[node.args[1].value]
        return node.spell(self.label)

    def unit(self, node: Node) -> str:
        return self.columns[node.value].unit if node.op == "name" else ""

    def heading(self, node: Node) -> str:
        return self.factor(node) + (f" ({unit})" if (unit := self.unit(node)) else "")

    def term(self, term: Term) -> str:
        return " × ".join(map(self.factor, term))

    def value(self, name: str, value: float) -> str:
        """A value of a column, with its unit."""
        column = self.columns[name]
        return (
            day(round(value))
            if column.date
            else with_unit(brief(value).replace(",", ("," if abs(value) >= 1e4 else "")), column.unit)
        )

    def coefficients(self, design: Design) -> list[str]:
        return [INTERCEPT] + [
            " × ".join(self._cell(node, part) for node, part in zip(span.factors, cell, strict=True))
            for span in design.spans
            for cell in span.cells()
        ]

    def _cell(self, node: Node, part: str) -> str:
        if node.op in BASES:
            return f"{self.factor(node)[:-1]} {part})"
        return f"{self.factor(node)}: {part}" if part else self.factor(node)


def in_sentence(label: str) -> str:
    """A level's label, set off so that its colon does not read as the sentence's."""
    return f"“{label}”" if ": " in label else label


def with_unit(amount: str, unit: str) -> str:
    if amount == "1" and re.fullmatch(_PLURAL, unit):
        unit = unit[:-2] if unit == "inches" else unit[:-1]
    return amount + ("" if unit in ("", "%", "°") else "\xa0") + unit
