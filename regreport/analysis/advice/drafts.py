"""Formulas one small step away from a given one: a curve, a category, a calendar term, a pair, or a term less."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from regreport.config.expressions import Node, column
from regreport.config.formula import Formula, Term, variables_in
from regreport.functions.table import BASES

_SPLINE_DF = (2, 3, 4, 6, 9)
_ROWS_PER_DF = 12
MOST_LEVELS = 24


@dataclass(frozen=True)
class Latitude:
    """What the data allow to be done with one predictor."""

    categorical: bool
    distinct: int = 0
    least: float = -1
    """Over all usable rows, so that a suggested log is defined for each."""
    as_levels: bool = False
    """Whether its values are few, and each has rows enough to be a level."""
    fixed: bool = False
    """Its main effect stays as written."""

    def forms(self, name: str, rows: int) -> Iterator[Node]:
        if self.categorical or self.fixed or self.distinct < 3:
            return
        bare = column(name)
        logged = Node("log" if self.least > 0 else "log1p", (bare,))
        straight = [bare, logged] if self.least >= 0 else [bare]
        yield from straight
        for df in (df for df in _SPLINE_DF if df < self.distinct - 1 and df * _ROWS_PER_DF < rows):
            yield from (Node("ns", (inner,), options=(df,)) for inner in straight)
        if self.as_levels:
            yield Node("C", (bare,))


@dataclass(frozen=True)
class Draft:
    """The user's formula, with other forms of its main effects and further interactions."""

    written: Formula
    response: Node
    forms: Mapping[str, Node]
    """Each predictor's main effect."""
    categorical: frozenset[str]
    pairs: tuple[tuple[str, str], ...] = ()
    calendar: tuple[Node, ...] = ()
    dropped: frozenset[Term] = frozenset()

    @property
    def formula(self) -> Formula:
        mains = main_effects(self.written)
        changed: dict[Term, Term] = {(mains[name],): (form,) for name, form in self.forms.items()}
        terms = [changed.get(term, term) for term in self.written.terms if term not in self.dropped]
        return replace(
            self.written,
            response=self.response,
            terms=(*terms, *((node,) for node in self.calendar), *map(self._interaction, self.pairs)),
        )

    def _is_factor(self, name: str) -> bool:
        return name in self.categorical or self.forms[name].op == "C"

    def _interaction(self, pair: tuple[str, str]) -> Term:
        """A factor is crossed with the other's whole main effect, since less would be collinear with it."""
        if any(map(self._is_factor, pair)):
            return tuple(self.forms[name] for name in pair)
        return tuple(form.args[0] if form.op in BASES else form for form in (self.forms[name] for name in pair))

    def steps(self, latitude: Mapping[str, Latitude], crossed: Sequence[str], rows: int) -> Iterator["Draft"]:
        for name, current in self.forms.items():
            forms = (form for form in latitude[name].forms(name, rows) if form != current)
            yield from (replace(self, forms={**self.forms, name: form}) for form in forms)
        taken = [set(pair) for pair in self.pairs] + [
            {n for node in term for n in node.variables} for term in self.written.terms
        ]
        yield from (
            replace(self, pairs=(*self.pairs, pair)) for pair in combinations(crossed, 2) if set(pair) not in taken
        )

    def calendar_steps(self, choices: Sequence[Sequence[Node]]) -> Iterator["Draft"]:
        """The terms of one choice take each other's place."""
        for rivals in choices:
            others = tuple(node for node in self.calendar if node not in rivals)
            yield from (replace(self, calendar=(*others, node)) for node in rivals if node not in self.calendar)

    def without(self, term: Term) -> "Draft | None":
        """None unless it stands as written, no other term builds on it, and something else is left."""
        terms = self.formula.terms
        others = [set(variables_in(own)) for own in terms if own != term]
        is_spare = term in terms and others and not any(set(variables_in(term)) <= own for own in others)
        return replace(self, dropped=self.dropped | {term}) if is_spare else None

    def steps_back(self) -> Iterator["Draft"]:
        for node in self.calendar:
            yield replace(self, calendar=tuple(own for own in self.calendar if own != node))
        yield from (replace(self, pairs=tuple(own for own in self.pairs if own != pair)) for pair in self.pairs)
        for name, written in main_effects(self.written).items():
            if self.forms.get(name, written) != written:
                yield replace(self, forms={**self.forms, name: written})


def main_effects(formula: Formula) -> dict[str, Node]:
    """The first term of each predictor that holds it alone."""
    alone = [
        term[0] for term in formula.terms if len(term) == len(term[0].names) == 1 and term[0].variables == term[0].names
    ]
    return {node.names[0]: node for node in reversed(alone)}
