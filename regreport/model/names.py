"""Terms and coefficients under names that a reader knows, in place of formula syntax."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import sub

from regreport.amounts import DATES, YEARS, Unit, exactly, formatted, year
from regreport.amounts import in_format as in_format
from regreport.amounts import with_unit as with_unit
from regreport.config.expressions import Node
from regreport.config.formula import Term
from regreport.config.weights import WeightRule
from regreport.data.columns import Column
from regreport.functions.calendar import Aspect, aspect_named
from regreport.functions.table import BASES, FUNCTIONS
from regreport.model.design import Design
from regreport.text import brief, cell_date, day, decimals_for, long_date, to_places
from regreport.wording import say

_MESSAGES = {name: f"name_{function.label}" for name, function in FUNCTIONS.items() if function.label}
_LONGEST_LABEL = 200  # characters, since a label recurs in most sentences
_POWERS = {"2": "²", "3": "³"}


@dataclass(frozen=True)
class Names:
    columns: Mapping[str, Column]

    def label(self, name: str) -> str:
        if isinstance(name, WeightRule):
            return name.node.spell(self.label)
        if aspect := self.aspect(name):
            return self._aspect_label(aspect)
        label = self.columns[name].label
        return label if len(label) <= _LONGEST_LABEL else f"{label[:130]}…{label[131 - _LONGEST_LABEL :]}"

    def aspect(self, name: str) -> Aspect | None:
        return None if name in self.columns else aspect_named(name)

    def _aspect_label(self, aspect: Aspect) -> str:
        """With one column of dates there is no need to say whose weekday it is."""
        alone = sum(column.date for column in self.columns.values()) == 1
        label = say(f"name_{aspect.kind}")
        return label if alone else say("name_aspect_of", aspect=label, name=self.label(aspect.column))

    def level(self, name: str, level: str) -> str:
        aspect = self.aspect(name)
        return say(f"level_of_{aspect.kind}", level=level) if aspect else level

    def with_level(self, name: str, level: str) -> str:
        return say("name_level", name=self.label(name), level=self.level(name, level))

    def factor(self, node: Node) -> str:
        if node.aspect:
            return self._aspect_label(node.aspect)
        if node.op in ("C", "I"):
            return self.factor(node.args[0])
        if node.op in _MESSAGES:
            return say(_MESSAGES[node.op], name=self.factor(node.args[0]))
        if node.op == "^" and node.args[1].value in _POWERS and node.args[0].op in ("name", *_MESSAGES):
            return say("name_power", name=self.factor(node.args[0]), exponent=_POWERS[node.args[1].value])
        return node.spell(self.label)

    def unit(self, node: Node) -> Unit:
        return self.unit_of(node.value) if node.op == "name" else Unit()

    def unit_of(self, name: str) -> Unit:
        return Unit(self.columns[name].unit, self.columns[name].format)

    def heading(self, node: Node) -> str:
        return headed(self.factor(node), self.unit(node))

    def ways(self, cluster: str | list[str]) -> str:
        """The one or two columns that errors are clustered by."""
        if isinstance(cluster, str):
            return self.label(cluster)
        return say("two_clusters", first=self.label(cluster[0]), second=self.label(cluster[1]))

    def term(self, term: Term) -> str:
        return _product(list(map(self.factor, term)))

    def value(self, name: str, value: float, unit: bool = True) -> str:
        """A value of a column in a sentence. Without `unit` it opens a range whose end has one."""
        if self.aspect(name):
            return brief(value)
        column = self.columns[name]
        if column.date:
            return long_date(day(round(value)))
        if column.years:
            return year(value) if column.years == "whole" else brief(value, 6, grouped=False)
        return (with_unit if unit else in_format)(exactly(value, column.format), self.unit_of(name))

    def pattern(self, name: str) -> str:
        """For the values of a column. A difference between two has only the column's `format`."""
        column = self.columns[name]
        return DATES if column.date else column.format or {"whole": YEARS, "fractional": "0.##", "": ""}[column.years]

    def cell(self, name: str, value: float, places: int, difference: bool = False) -> str:
        """A value of a column in a table, whose head has the unit. An SD is a `difference`, and so no date or year."""
        column = self.columns[name]
        if column.years == "fractional" and not difference:  # with the digits that tell rows apart
            return to_places(value, places, grouped=False)
        return formatted(to_places(value, places), column.format if difference else self.pattern(name))

    def knots(self, argument: Node, knots: Sequence[float]) -> list[str]:
        """Without their unit, and with digits enough to tell neighbours apart."""
        column, gap = self.columns[argument.value] if argument.op == "name" else None, min(map(sub, knots[1:], knots))
        if column and column.date:
            return [long_date(day(round(knot))) if gap > 2 else cell_date(day(knot)) for knot in knots]
        if column and column.years == "whole" and gap >= 1:
            return list(map(year, knots))
        grouped = not any(self.columns[name].years for name in argument.names if name in self.columns)
        places = decimals_for(gap, 3)
        shown = [brief(knot, max(4, places - decimals_for(knot, 1) + 1), grouped) for knot in knots]
        in_pattern = [formatted(text, self.unit(argument).pattern) for text in shown]
        return in_pattern if len(set(in_pattern)) == len(knots) else shown

    def coefficients(self, design: Design) -> list[str]:
        return [say("name_intercept")] + [
            _product([self._cell(node, part) for node, part in zip(span.factors, cell, strict=True)])
            for span in design.spans
            for cell in span.cells()
        ]

    def _cell(self, node: Node, part: str) -> str:
        if node.op == "season":
            return say("name_season_part", name=self.factor(node), sine=part.startswith("sin"), part=part[3:])
        if node.aspect:
            return self.with_level(node.aspect.name, part)
        if node.op in BASES and node.op in _MESSAGES:
            return say(f"{_MESSAGES[node.op]}_part", name=self.factor(node.args[0]), part=part)
        return say("name_level", name=self.factor(node), level=part) if part else self.factor(node)


def _product(factors: list[str]) -> str:
    return factors[0] if len(factors) == 1 else say("name_product", factors=factors)


def headed(name: str, unit: str) -> str:
    """A name as the head of a column or the title of an axis."""
    return say("name_with_unit", name=name, unit=unit) if unit else name


def difference_unit(unit: str) -> str:
    """A difference between two percentages is in percentage points."""
    return say("percentage_points", of=unit[1:]) if unit.startswith("%") else unit
