"""Fits that cannot be published without rows, because the estimates themselves would give some away."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from regreport.config.expressions import Node
from regreport.config.formula import Term
from regreport.data.arrow import mix
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT, Sums
from regreport.data.split import Splitter
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import DataError
from regreport.functions.table import BASES
from regreport.model.design import Design, term_name
from regreport.model.learning import Study
from regreport.results.types import Results
from regreport.text import count, listing

_RULE = f"Without rows, nothing is published that rests on fewer than {FEWEST_ROWS}."


def _refusal(public: str, remedy: str, detail: str = "") -> DataError:
    cause = f"{public}{detail}. {_RULE}"
    return DataError("report.row_level", cause, remedy, public=f"{public}. {_RULE}")


def _few_rows(r: Results) -> Iterator[DataError]:
    if r.rows.train < FEWEST_ROWS:
        yield _refusal("There are too few training rows", "Add rows.", f" ({r.rows.train})")
    scored = r.validation.n if r.validation else 0
    for n in (r.rows.test, scored):
        if 0 < n < FEWEST_ROWS:
            yield _refusal("There are too few test rows", "Hold out more with `split.train`, or none.", f" ({n})")


def _rare_levels(r: Results) -> Iterator[DataError]:
    rare = [item for item in r.description.levels if 0 < item.train < FEWEST_ROWS]
    for first in rare[:1]:
        own = [f"{item.level!r} has {item.train}" for item in rare if item.name == first.name]
        name = Node("name", value=first.name)
        exclusion = Node("!=", (name, Node("text", value=first.level)))
        remedy = (
            f"Leave such rows out with `filter: {exclusion}` under `data`, "
            f"or merge levels with `variables.{first.name}.levels`."
        )
        yield _refusal(f"A level of {first.name} has too few training rows", remedy, f": {listing(own)}")


@dataclass
class _Cells(Sums):
    rows: Counter[tuple[Term, int]] = field(default_factory=Counter)
    """Training rows, by the factors that are crossed and a hash of their values."""


def _count_cells(
    design: Design, splitter: Splitter, crossed: list[Term], usual: Mapping[Node, float], batch: Batch
) -> _Cells:
    batch, cells = batch[splitter.trains(batch)], _Cells()
    for factors in crossed:
        key = np.zeros(len(batch), np.uint64)
        for node in factors:
            levels = design.levels_of(node)
            codes = batch.factors[node.names[0]].recode(levels) if levels else design.values(node, batch) != usual[node]
            key = mix(key ^ (codes.astype(np.uint64) + 1))
        for cell, rows in zip(*np.unique(key, return_counts=True), strict=True):
            cells.rows[factors, int(cell)] = int(rows)
    return cells


def _small_cells(design: Design, study: Study) -> Iterator[DataError]:
    """A two-valued number parts the rows as a factor does, and an interaction gives each cell its own estimate."""
    formula, usual = design.formula, {}
    for node in (formula.response, *formula.factors):
        if not design.levels_of(node) and node.op not in BASES:
            values = np.unique(design.values(node, study.sample))
            if len(values) <= 2:
                usual[node] = float(values[0])
    terms = (*formula.terms, (formula.response,))
    discrete = (tuple(node for node in term if node in usual or design.levels_of(node)) for term in terms)
    crossed = [factors for factors in dict.fromkeys(discrete) if len(factors) > 1 or usual.keys() & factors]
    if not crossed:
        return
    cells = study.rows.reduce(partial(_count_cells, design, study.splitter, crossed, usual), LIGHT)
    for (factors, _), rows in cells.rows.items():
        if rows < FEWEST_ROWS:
            what = "combination in" if len(factors) > 1 else "value of"
            remedy = "Change the model, or leave those rows out with `data.filter`."
            yield _refusal(f"One {what} {term_name(factors)} has too few training rows", remedy, f" ({rows})")


def _fitted_exactly(r: Results) -> Iterator[DataError]:
    if r.influence.leverage_one:
        numbers = listing(row["row"] for row in r.influence.leverage_one_rows)
        public = f"The fit passes exactly through {count(r.influence.leverage_one, 'row')}"
        yield _refusal(public, "Use fewer terms, or leave such rows out with `data.filter`.", f" (row {numbers})")


def refuse_giveaways(results: Results, study: Study) -> None:
    """Raises the first reason why the model itself cannot be published."""
    checks = (
        _few_rows(results),
        _rare_levels(results),
        _small_cells(results.fitted.design, study),
        _fitted_exactly(results),
    )
    for check in checks:
        for refusal in check:
            raise refusal
