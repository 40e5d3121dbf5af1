"""R's formula notation (Wilkinson and Rogers 1973), expanded into terms in the order written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from regreport import limits
from regreport.config.expressions import Node, column
from regreport.config.lags import lags_in
from regreport.config.parser import Parser, check_operands
from regreport.functions.calendar import CYCLES, Aspect
from regreport.functions.table import BASES, LEARNING

Term = tuple[Node, ...]


@dataclass(frozen=True)
class Formula:
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    absorb: tuple[str, ...] = ()
    """Columns whose every level has its own intercept. They are no part of the formula's text."""

    @property
    def factors(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def predictors(self) -> tuple[str, ...]:
        return names_in(self.factors)

    @property
    def variables(self) -> tuple[str, ...]:
        """The predictors as a reader meets them: a date's trend, its weekday and its season are three."""
        return variables_in(self.factors)

    @property
    def aspects(self) -> tuple[Aspect, ...]:
        return tuple(dict.fromkeys(node.aspect for factor in self.factors for node in factor.walk() if node.aspect))

    @property
    def names(self) -> tuple[str, ...]:
        return names_in((self.response, *self.factors))

    @property
    def right_side(self) -> str:
        terms = [":".join(map(str, term)) for term in self.terms]
        return " + ".join(terms if self.intercept else ["0", *terms]) or "1"

    def __str__(self) -> str:
        return f"{self.response} ~ {self.right_side}"


def names_in(factors: Iterable[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for factor in factors for name in factor.names))


def variables_in(factors: Iterable[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for factor in factors for name in factor.variables))


def parse_formula(source: str, resolve: Callable[[str], str] = str, dot: Sequence[str] | None = None) -> Formula:
    """`dot` holds the columns that `.` stands for; None while the data has not been opened."""
    parser = _FormulaParser(source, resolve)
    if ("symbol", "~") not in parser.tokens:
        raise ValueError("A formula has the form `response ~ predictor + predictor`.")
    response = parser.expression()
    parser.expect("~")
    parser.dot = [(column(name),) for name in dot or () if name not in response.names]
    terms = parser.sum()
    parser.finish()
    if not response.names or any(node.op in (*LEARNING, *CYCLES, "C") for node in response.walk()):
        raise ValueError("The response must be a column or a fixed function of columns, such as log(y).")
    if response.op != "name" and response.op != "I" and str(response).partition("(")[0] != response.op:
        response = Node("I", (response,))
    return checked(Formula(response, tuple(terms), parser.intercept))


def checked(formula: Formula) -> Formula:
    for factor in (formula.response, *formula.factors):
        check_operands(factor)
        if not factor.names:
            raise ValueError(f"{factor} uses no column.")
    if set(formula.response.names) <= set(formula.predictors):
        raise ValueError(f"The response {formula.response.names[0]} is also a predictor.")
    if (lags := len(lags_in(formula.names))) > limits.LAGS:
        raise ValueError(f"It has {lags:,} lags; the limit is {limits.LAGS}. Keep those that matter, such as 1 and 7.")
    return formula


class _FormulaParser(Parser):
    intercept = True
    dot: Sequence[Term] = ()

    def sum(self) -> list[Term]:
        self.descend(1)
        terms: dict[frozenset[Node], Term] = {}
        sign = self.accept("+", "-") or "+"
        while sign:
            if self.peek() in (("number", "0"), ("number", "1")):
                self.intercept = (self.tokens.pop()[1] == "1") == (sign == "+")
            else:
                for term in self._product():
                    if sign == "+":
                        terms.setdefault(frozenset(term), term)
                    else:
                        terms.pop(frozenset(term), None)
                _check_size(len(terms))
            sign = self.accept("+", "-") or ""
        self.descend(-1)
        return list(terms.values())

    def _product(self) -> list[Term]:
        terms = self._interaction()
        while operator := self.accept("*", "/"):
            right = self._interaction()
            if operator == "*":
                terms = _unique([*terms, *right, *_cross(terms, right)])
            else:
                terms = _unique([*terms, *_cross([tuple(f for term in terms for f in term)], right)])
        return terms

    def _interaction(self) -> list[Term]:
        terms = self._power()
        while self.accept(":"):
            terms = _cross(terms, self._power())
        return terms

    def _power(self) -> list[Term]:
        base = self._atom()
        if not self.accept("^"):
            return base
        kind, exponent = self.peek()
        if kind != "number" or not exponent.isdigit() or not 1 <= float(exponent) <= limits.POLYNOMIAL_DEGREE:
            raise self.unexpected(f"a whole power from 1 to {limits.POLYNOMIAL_DEGREE} (others go inside I())")
        self.tokens.pop()
        if len(base) == 1:
            # R would read x^2 as x. Whoever types it means the square.
            if len(base[0]) > 1 or base[0][0].op in (*BASES, *CYCLES, "C"):
                raise ValueError("Only a number can be raised to a power.")
            return [(Node("I", (Node("^", (base[0][0], Node("number", value=exponent))),)),)]
        terms = base
        for _ in range(int(exponent) - 1):
            terms = _unique([*terms, *_cross(terms, base)])
        return terms

    def _atom(self) -> list[Term]:
        if self.accept("."):
            return list(self.dot)
        if not self.accept("("):
            return [(self.factor(),)]
        terms = self.sum()
        self.expect(")")
        return terms


def _cross(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    _check_size(len(left) * len(right) // 20)  # most products of a power repeat, so allow some slack
    return _unique(tuple(dict.fromkeys(first + second)) for first in left for second in right)


def _unique(terms: Iterable[Term]) -> list[Term]:
    distinct: dict[frozenset[Node], Term] = {}
    for term in terms:
        distinct.setdefault(frozenset(term), term)
    _check_size(len(distinct))
    return list(distinct.values())


def _check_size(terms: int) -> None:
    if terms > limits.DESIGN_COLUMNS:
        raise ValueError(f"It expands to more than the limit of {limits.DESIGN_COLUMNS:,} terms.")
