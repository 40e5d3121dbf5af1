"""A formula with all that it learned from the training rows, replayed on any batch."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from math import prod
from operator import attrgetter
from typing import Any

import numpy as np

from regreport.config.expressions import Node
from regreport.config.formula import Formula, Term
from regreport.data.arrow import Array
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch
from regreport.data.evaluate import evaluate
from regreport.data.repairs import Repairs
from regreport.data.rows import BLOCK_ROWS
from regreport.disclosure import Public
from regreport.functions.table import BASES, FUNCTIONS
from regreport.model.absorbed import Absorbed

INTERCEPT = "Intercept"
_MANY_LEVELS = 100
_SPARSE_SHARE = 1 / 30
"""Of the cells that are not zero. A dense product does about so many times as much work in a second."""


@dataclass(frozen=True)
class Span:
    """The columns of one term."""

    factors: Term
    name: str
    start: int
    parts: tuple[tuple[str, ...], ...]
    """For each factor, what tells its columns apart: levels, basis numbers, or one empty name."""
    skip: int
    """1 where the first cell of an interaction serves as its reference."""

    @property
    def width(self) -> int:
        return prod(map(len, self.parts)) - self.skip

    @property
    def columns(self) -> range:
        return range(self.start, self.start + self.width)

    def cells(self) -> list[tuple[str, ...]]:
        return list(product(*self.parts))[self.skip :]


def factor_name(node: Node) -> str:
    return (node.args[0] if node.op == "C" else node).spell(str)


def term_name(term: Term) -> str:
    return ":".join(map(factor_name, term))


@dataclass(frozen=True)
class Design:
    """The matrix is [1, X - shift, y - shift]. The ones are there even when the model leaves them out."""

    formula: Formula
    levels: Public[dict[str, tuple[str, ...]]]
    """For each categorical factor, by its text in the formula. The reference comes first."""
    learned: Public[dict[str, list[float]]]
    shift: Public[list[float]] = field(default_factory=list)
    """Taken from each column before any product is formed, so that large offsets cost no digits."""
    absorbed: Absorbed | None = None
    repairs: Repairs = field(default_factory=Repairs)
    """A study's rows already have them. Any other rows need them before they are scored."""

    def levels_of(self, node: Node) -> tuple[str, ...] | None:
        return self._levels.get(node)

    @cached_property
    def _levels(self) -> dict[Node, tuple[str, ...] | None]:
        return {node: self.levels.get(str(node)) for node in self.formula.factors}

    @property
    def levels_by_variable(self) -> dict[str, tuple[str, ...]]:
        """Of each variable that enters as a category."""
        return {node.variables[0]: levels for node, levels in self._levels.items() if levels}

    @property
    def references(self) -> dict[str, str]:
        return {name: levels[0] for name, levels in self.levels_by_variable.items()}

    @cached_property
    def spans(self) -> list[Span]:
        """R's rule: a factor drops its reference wherever the rest of the term is in the model."""
        spanned: set[frozenset[Node]] = {frozenset()} if self.formula.intercept else set()
        coding = {}
        for term in sorted(self.formula.terms, key=len):
            whole = frozenset(term)
            full = [node for node in term if self.levels_of(node) and whole - {node} not in spanned]
            coding[term] = full, int(len(full) > 1 and whole.difference(full) in spanned)
            sizes = range(len(full) + 1) if len(full) < 12 else [0]
            spanned |= {whole.difference(left) for size in sizes for left in combinations(full, size)}
        spans, start = [], 1
        for term in self.formula.terms:
            full, skip = coding[term]
            parts = tuple(self._parts(node, node in full) for node in term)
            spans.append(Span(term, term_name(term), start, parts, skip))
            start += spans[-1].width
        return spans

    def _parts(self, node: Node, full: bool) -> tuple[str, ...]:
        if levels := self.levels_of(node):
            return levels if full or len(levels) == 1 else levels[1:]  # one level is found aliased later
        return FUNCTIONS[node.op].parts(node.options) if node.op in BASES else ("",)

    @cached_property
    def width(self) -> int:
        """The number of columns before the response."""
        return 1 + sum(span.width for span in self.spans)

    @cached_property
    def _dummy_spans(self) -> list[Span]:
        """Taking out absorbed effects leaves no zeros."""
        return [] if self.absorbed else [span for span in self.spans if all(map(self.levels_of, span.factors))]

    @cached_property
    def widest_factor(self) -> Span | None:
        """The main effect with most levels, if it has many and they are most of the design."""
        wide = (span for span in self._dummy_spans if len(span.factors) == 1 and span.width >= _MANY_LEVELS)
        return max((span for span in wide if 3 * span.width > self.width), key=attrgetter("width"), default=None)

    @cached_property
    def is_sparse(self) -> bool:
        zeros = sum(span.width - 1 for span in self._dummy_spans)
        return zeros >= _MANY_LEVELS and self.width - zeros < _SPARSE_SHARE * self.width

    def regressors(self, matrix: Array) -> Any:
        """The matrix without the response, in the form that is the quickest to multiply."""
        if not self.is_sparse:
            return matrix[:, :-1]
        from scipy import sparse

        # scipy's own conversion takes five times as long to find the cells.
        columns, rows = np.divmod(np.flatnonzero(matrix.T[:-1] != 0), max(len(matrix), 1))
        return sparse.csr_array((matrix[rows, columns], (rows, columns)), (len(matrix), self.width))

    @property
    def offered(self) -> range:
        return range(0 if self.formula.intercept else 1, self.width)

    @property
    def reported(self) -> range:
        """Beside absorbed effects an intercept means nothing."""
        return range(1, self.width) if self.absorbed else self.offered

    @cached_property
    def names(self) -> list[str]:
        names = [INTERCEPT]
        for span in self.spans:
            stems = list(map(factor_name, span.factors))
            names += [
                ":".join(f"{stem}[{part}]" if part else stem for stem, part in zip(stems, cell, strict=True))
                for cell in span.cells()
            ]
        return names

    def values(self, node: Node, batch: Batch) -> Array:
        """For a basis, a row for each of its columns."""
        return evaluate(node, batch, self.learned)

    def matrix(self, batch: Batch, response: bool = True) -> Array:
        """A level that training never saw gives NaN in the first column."""
        matrix = np.empty((len(batch), self.width + 1), order="F")
        matrix[:, 0] = 1
        shift = self.shift or [0.0] * (self.width + 1)
        codes = {node: factor_of(node, batch).recode(levels) for node, levels in self._levels.items() if levels}
        for known in codes.values():
            if len(known) and known.min() < 0:
                matrix[known < 0, 0] = np.nan
        for span in self.spans:
            if len(span.factors) == 1 and span.factors[0] in codes:
                self._dummies(span, codes[span.factors[0]], matrix[:, span.start : span.start + span.width])
                continue
            sides = [list(self._side(*pair, batch, codes)) for pair in zip(span.factors, span.parts, strict=True)]
            for column, (first, *others) in zip(span.columns, list(product(*sides))[span.skip :], strict=True):
                np.subtract(prod(others, start=first), shift[column], out=matrix[:, column])
        matrix[:, -1] = self.values(self.formula.response, batch) - shift[-1] if response else 0
        if absorbed := self.absorbed_in(batch):
            absorbed.take_out(matrix, batch)
        return matrix

    def absorbed_in(self, batch: Batch) -> Absorbed | None:
        """None for made-up rows too."""
        return self.absorbed if self.absorbed and self.absorbed.applies_to(batch) else None

    def term_columns(self, span: Span, batch: Batch, factors: Collection[Node]) -> list[Array]:
        """One term's, unshifted. Any of its factors but `factors` count as ones."""
        codes = {node: factor_of(node, batch).recode(levels) for node in factors if (levels := self.levels_of(node))}
        sides = [
            list(self._side(node, parts, batch, codes)) if node in factors else [np.ones(len(batch))] * len(parts)
            for node, parts in zip(span.factors, span.parts, strict=True)
        ]
        return [prod(others, start=first) for first, *others in list(product(*sides))[span.skip :]]

    def _dummies(self, span: Span, codes: Array, out: Array) -> None:
        first = len(self.levels_of(span.factors[0]) or ()) - span.width
        np.equal(np.arange(first, first + span.width, dtype=codes.dtype)[:, None], codes, out=out.T)

    def _side(self, node: Node, parts: Sequence[str], batch: Batch, codes: dict[Node, Array]) -> Iterator[Array]:
        if levels := self.levels_of(node):
            yield from (1.0 * (codes[node] == code) for code in range(len(levels) - len(parts), len(levels)))
        elif node.op in BASES:
            yield from self.values(node, batch)
        else:
            yield batch.numbers[node.value] if node.op == "name" else self.values(node, batch)


def block_rows(design: Design) -> int:
    return min(BLOCK_ROWS, max(1024, 2_000_000 // design.width))
