"""How many rows stand behind the estimates for each level, and for each combination of levels."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import numpy as np

from regreport.config.expressions import Node
from regreport.config.formula import Term
from regreport.data.arrow import mix
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.split import Splitter
from regreport.functions.table import BASES
from regreport.model.design import Design
from regreport.model.study import Study


def _count(
    design: Design, splitter: Splitter, crossed: list[Term], usual: Mapping[Node, float], batch: Batch
) -> Counter[tuple[Term, int]]:
    """Training rows, by the factors that are crossed and a hash of their values."""
    batch, cells = batch[splitter.trains(batch)], Counter[tuple[Term, int]]()
    for factors in crossed:
        key = np.zeros(len(batch), np.uint64)
        for node in factors:
            levels = design.levels_of(node)
            codes = factor_of(node, batch).recode(levels) if levels else design.values(node, batch) != usual[node]
            key = mix(key ^ (codes.astype(np.uint64) + 1))
        for cell, rows in zip(*np.unique(key, return_counts=True), strict=True):
            cells[factors, int(cell)] = int(rows)
    return cells


def cell_sizes(design: Design, study: Study) -> list[tuple[Term, int]]:
    """A two-valued number parts the rows as a factor does, and an interaction gives each cell its own estimate."""
    formula, usual = design.formula, {}
    for node in (formula.response, *formula.factors):
        if not design.levels_of(node) and node.op not in BASES:
            values = np.unique(design.values(node, study.sample))
            if len(values) <= 2:
                usual[node] = float(values[0])
    terms = (*formula.terms, (formula.response,))
    discrete = (tuple(node for node in term if node in usual or design.levels_of(node)) for term in terms)
    if not (crossed := list(filter(None, dict.fromkeys(discrete)))):
        return []
    cells = study.rows.reduce(partial(_count, design, study.splitter, crossed, usual), LIGHT)
    return [(factors, rows) for (factors, _), rows in cells.items()]
