"""The mean row of a design with the focus set to each of some values, over all rows or within subgroups.

A prediction is linear in that row, so every adjusted mean and contrast is one combination of the coefficients.
Most terms are a function of the focus times a function of the rest, and the rest is averaged only once.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import iadd

import numpy as np

from regreport.analysis.focus.plan import Plan, levels_batch, numbers_batch
from regreport.config.expressions import Node
from regreport.config.formula import variables_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.completed import Completed
from regreport.data.rows import Sums
from regreport.data.split import Splitter
from regreport.functions.calendar import aspect_named
from regreport.model.design import Design, Span, block_rows
from regreport.model.study import Study, calendar_levels, levels_of
from regreport.model.triangle import Triangle


@dataclass(frozen=True)
class Groups:
    count: int
    of: Callable[[Batch], Array]
    """Each row's group, and -1 for none."""


def _one_group(batch: Batch) -> Array:
    return np.zeros(len(batch), int)


ALL_ROWS = Groups(1, _one_group)


def _columns(design: Design, span: Span, batch: Batch, factors: Collection[Node]) -> Array:
    return np.array(design.term_columns(span, batch, factors))


def _set(batch: Batch, plan: Plan, setting: int) -> Batch:
    name, chosen = plan.variable, plan.settings[np.full(len(batch), setting)]
    numbers = {name: batch.numbers[name] + chosen.numbers[name]} if plan.kind == "step" else chosen.numbers
    return replace(batch, numbers=batch.numbers | numbers, factors=batch.factors | chosen.factors)


def _moves(node: Node, plan: Plan) -> bool:
    return any(map(plan.sets, node.variables))


def _term_sums(design: Design, span: Span, plan: Plan, batch: Batch, weights: Array) -> Array:
    """By group, setting and column. `weights` has a row for each group."""
    own = [node for node in span.factors if _moves(node, plan)]
    if (own and plan.kind == "step") or any(len(node.variables) > 1 for node in own):
        each = (_columns(design, span, _set(batch, plan, i), span.factors) for i in range(len(plan.settings)))
        return np.stack([weights @ columns.T for columns in each], axis=1)
    rest = [node for node in span.factors if node not in own]
    totals = weights @ _columns(design, span, batch, rest).T if rest else weights.sum(axis=1, keepdims=True)
    return np.asarray(totals[:, None, :] * _columns(design, span, plan.settings, own).T)


def _focused(design: Design, plan: Plan) -> list[Span]:
    return [span for span in design.spans if any(_moves(node, plan) for node in span.factors)]


@dataclass
class Averages(Sums):
    terms: Array
    """Weighted sums by group, setting and column. The terms without the focus are left at zero."""
    weight: Array
    counts: Array
    """Rows by group and by level of the focus. The last column has those without a level."""

    @property
    def rows(self) -> Array:
        return np.asarray(self.terms / self.weight[:, None, None])


def _collect(
    design: Design, plan: Plan, groups: Groups, splitter: Splitter, weight: str | None, batch: Batch
) -> Averages:
    batch = Batch(batch.row, batch.numbers, batch.factors)[splitter.trains(batch)]
    group, places = groups.of(batch), len(plan.levels) + 1
    weights = (group == np.arange(groups.count)[:, None]) * (batch.numbers[weight] if weight else 1.0)
    terms = np.zeros((groups.count, len(plan.settings), design.width))
    for span in _focused(design, plan):
        terms[:, :, span.columns] = _term_sums(design, span, plan, batch, weights)
    cells = (group * places + plan.group_of(batch) % places)[group >= 0]
    counts = np.bincount(cells, minlength=groups.count * places).reshape(-1, places)
    return Averages(terms=terms, weight=weights.sum(axis=1), counts=counts)


def over_rows(design: Design, study: Study, plan: Plan, groups: Groups = ALL_ROWS) -> Averages:
    work = partial(_collect, design, plan, groups, study.splitter, study.weights)
    if not isinstance(study.rows, Completed):
        return study.rows.reduce(work, block_rows(design))
    known, m = study.rows.complete.reduce(work, block_rows(design)), len(study.rows.draws)
    drawn = reduce(iadd, (rows.reduce(work, block_rows(design)) for rows in study.rows.imputed()))
    # Running totals are rounded, so that the groups still add up to the rows.
    counts = np.diff(np.round(drawn.counts.cumsum() / m).astype(int), prepend=0).reshape(drawn.counts.shape)
    known += Averages(terms=drawn.terms / m, weight=drawn.weight / m, counts=counts)
    return known


def mean_row(design: Design, triangle: Triangle) -> Array:
    """Of the rows as they are, which the first row of their triangle holds."""
    return np.asarray(triangle.upper[0, :-1] / triangle.upper[0, 0] + (design.shift[:-1] or 0))


def with_other_terms(rows: Array, design: Design, plan: Plan, others: Array) -> Array:
    """Completes mean rows with the intercept and the terms that the focus has no part in."""
    own = [column for span in _focused(design, plan) for column in span.columns]
    return np.where(np.isin(np.arange(design.width), own), rows, others)


def _grid_values(name: str, study: Study, means: dict[str, float]) -> Batch:
    """As emmeans does: every level, both values of a number that has two, and otherwise the mean."""
    if name not in study.columns and (aspect := aspect_named(name)):
        return numbers_batch(name, list(map(aspect.cycle.number, calendar_levels(aspect, study))))
    if name not in means:
        return levels_batch(name, levels_of(study.columns[name], study.census), study)
    distinct = np.unique(study.sample.numbers[name])
    return numbers_batch(name, distinct if len(distinct) == 2 else [means[name]])


def _crossed(axes: list[Batch]) -> Batch:
    places = np.indices([len(axis) for axis in axes]).reshape(len(axes), -1)
    numbers: dict[str, Array] = {}
    factors: dict[str, Factor] = {}
    for axis, index in zip(axes, places, strict=True):
        numbers, factors = numbers | axis[index].numbers, factors | axis[index].factors
    return Batch(np.arange(places.shape[1]), numbers, factors)


def over_grid(design: Design, study: Study, plan: Plan, means: dict[str, float], fixed: Batch | None = None) -> Array:
    """Whole mean rows by setting, with levels weighted equally. `fixed` is one row that holds a subgroup's value."""
    rows = np.ones((len(plan.settings), design.width))
    for span in design.spans:
        names = variables_in(span.factors)
        axes = [
            fixed if fixed and name in (*fixed.numbers, *fixed.factors) else _grid_values(name, study, means)
            for name in names
            if not plan.sets(name) or plan.kind == "step"
        ]
        grid = _crossed(axes) if axes else plan.settings[:1]
        rows[:, span.columns] = _term_sums(design, span, plan, grid, np.full((1, len(grid)), 1 / len(grid)))[0]
    return rows
