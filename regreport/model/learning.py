"""A formula's design: its levels, centres, knots and shifts, all from the training rows alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport import limits
from regreport.config.expressions import Node
from regreport.config.formula import Formula
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.columns import Column
from regreport.data.evaluate import Learned, evaluate
from regreport.data.rows import LIGHT
from regreport.data.split import Splitter
from regreport.errors import DataError, ModelError
from regreport.functions.calendar import CATEGORIES
from regreport.functions.knots import Knots
from regreport.functions.table import BASES, FUNCTIONS
from regreport.model.design import Design, block_rows
from regreport.model.learning_repairs import without_constant
from regreport.model.study import (
    Study,
    absorbing,
    calendar_levels,
    trained_levels,
)
from regreport.model.sweeping import sweep
from regreport.text import count, day, listing

BASIS_ROWS = 1_000_000


def is_categorical(node: Node, columns: Mapping[str, Column]) -> bool:
    return node.op in ("C", *CATEGORIES) or (node.op == "name" and columns[node.value].categorical)


def _check_times(formula: Formula, study: Study) -> None:
    for aspect in formula.aspects:
        if aspect.kind == "hour" and calendar_levels(aspect, study) == ("0",):
            cause = f"hour() needs times of day, and {aspect.column} holds dates alone."
            raise ModelError("model", cause, f"Remove {aspect.name}, or name a column with times.", public=cause)


def _levels_of_factor(node: Node, study: Study) -> tuple[str, ...]:
    return calendar_levels(node.aspect, study) if node.aspect else trained_levels(node.names[0], study)


def learn(formula: Formula, study: Study, shifted: bool = True) -> Design:
    formula = without_constant(formula, study.repairs, study.columns)
    _check_times(formula, study)
    categorical = [node for node in formula.factors if is_categorical(node, study.columns)]
    levels = {str(node): _levels_of_factor(node, study) for node in categorical}
    design = Design(formula, levels, {}, repairs=study.repairs.only(formula.predictors))
    if design.width > limits.DESIGN_COLUMNS:
        cause = f"It has {design.width:,} columns; the limit is {limits.DESIGN_COLUMNS:,}."
        raise ModelError("model", cause, "Use fewer terms, or merge levels.")
    roots = [node for node in (formula.response, *formula.factors) if node not in categorical]
    for node in dict.fromkeys(node for root in roots for node in root.walk()):
        if node.op in FUNCTIONS and (learn_state := FUNCTIONS[node.op].learn):
            _check_defined(node.args[0], study, design.learned)
            design.learned[str(node)] = learn_state(_Training(node, study, design.learned), node.options)
    for root in roots:
        if root.op not in BASES:
            _check_defined(root, study, design.learned)
    if not shifted:
        return design
    matrix = design.matrix(study.sample[:2048])
    sizes = np.abs(matrix).max(axis=0)
    for column in np.flatnonzero((sizes > limits.MAGNITUDE) | ((sizes > 0) & (sizes < 1 / limits.MAGNITUDE))):
        name = [*design.names, formula.response][column]
        raise DataError(
            "model", f"{name} is near {sizes[column]:.0e}, beyond what can be computed with.", "Rescale it."
        )
    return with_effects(replace(design, shift=_shift(design, matrix)), study) if formula.intercept else design


def _without_ones(design: Design, batch: Batch) -> Array:
    return design.matrix(batch)[:, 1:]


def with_effects(design: Design, study: Study) -> Design:
    """With what the absorbed factors explain of each column in these rows."""
    if not design.formula.absorb:
        return design
    panel, bare = absorbing(study, design.formula.absorb, keeps_singletons=True).panel, replace(design, absorbed=None)
    assert panel
    found = sweep(panel, study.splitter, study.weights, partial(_without_ones, bare), block_rows(design))
    return replace(design, absorbed=found)


def _undefined(node: Node, learned: Learned, batch: Batch) -> list[Array]:
    return [batch.row[~(np.abs(evaluate(node, batch, learned)) <= limits.MAGNITUDE)]]


def _check_defined(node: Node, study: Study, learned: Learned) -> None:
    if node.op == "name" and study.columns[node.value].number:
        return
    rows = np.sort(np.concatenate(study.rows.reduce(partial(_undefined, node, learned), LIGHT)))
    if len(rows):
        undefined = f"{node} is undefined or infinite in {count(len(rows), 'row')}"
        cause = f"{undefined}: {listing(rows[:6].tolist(), 6)}"
        remedy = "Leave them out with `data.filter`, or use a transform that is defined for them."
        raise DataError("model", cause + (", …" if len(rows) > 6 else "."), remedy, public=f"{undefined}. {remedy}")


def _moments(node: Node, splitter: Splitter, learned: Learned, origin: float, batch: Batch) -> Array:
    x = evaluate(node, batch, learned)[splitter.trains(batch)] - origin
    return np.array([x.sum(), x @ x])


def _chosen(node: Node, splitter: Splitter, learned: Learned, share: float, batch: Batch) -> list[Array]:
    return [evaluate(node, batch, learned)[splitter.trains(batch) & splitter.sampled(batch, share)]]


@dataclass(frozen=True)
class _Training:
    node: Node
    study: Study
    learned: Learned

    @property
    def call(self) -> str:
        return str(self.node)

    @property
    def fewest_rows(self) -> int:
        return self.study.fewest_rows

    @property
    def knots(self) -> Knots:
        return self.node.knots

    def shown(self, value: float) -> str:
        argument = self.node.args[0]
        is_date = argument.op == "name" and self.study.columns[argument.value].date
        return day(value) if is_date else f"{value:.10g}"

    def values(self) -> Array:
        study = self.study
        work = partial(_chosen, self.node.args[0], study.splitter, self.learned, BASIS_ROWS / study.n)
        return np.concatenate(study.rows.reduce(work))

    def mean_and_sd(self) -> list[float]:
        study, argument = self.study, self.node.args[0]
        origin = float(np.median(evaluate(argument, study.sample, self.learned)))
        total, squares = study.rows.reduce(partial(_moments, argument, study.splitter, self.learned, origin), LIGHT)
        spread = np.sqrt(max(squares - total**2 / study.n, 0) / max(study.n - 1, 1))
        return [origin + float(total) / study.n, float(spread) or 1.0]


def _shift(design: Design, matrix: Array) -> list[float]:
    """Near each column's middle, and round in binary so that subtracting it is exact."""
    dummies = {column for span in design.spans if all(map(design.levels_of, span.factors)) for column in span.columns}
    measured = [column for column in range(1, matrix.shape[1]) if column not in dummies]
    shift, matrix = np.zeros(matrix.shape[1]), matrix[:, measured]
    mean, median, spread = matrix.mean(axis=0), np.median(matrix, axis=0), np.ptp(matrix, axis=0)
    wild = np.abs(mean - median) > 100 * np.median(np.abs(matrix - median), axis=0)  # one value has dragged the mean
    middle = np.where(wild, median, mean)
    step = np.exp2(np.frexp(spread)[1] - 8.0)
    shift[measured] = np.where(spread > 0, np.round(middle / step) * step, matrix[0])
    return list(shift.tolist())
