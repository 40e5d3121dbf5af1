"""What diagnostics need beside absorbed effects: rows that keep units whole, and added columns without the effects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.analysis.estimation import Spec, estimate
from regreport.analysis.questions import Context, question
from regreport.data.arrow import Array, mix
from regreport.data.batch import Batch, concatenate
from regreport.data.rows import LIGHT, in_memory
from regreport.data.split import Splitter
from regreport.errors import RegreportError
from regreport.model.absorbed import Absorbed, Levels, summed
from regreport.model.block import Block
from regreport.model.design import block_rows
from regreport.model.prediction import Model
from regreport.model.study import Study, absorbing
from regreport.model.sweeping import sweep

WHOLE_ROWS, SAMPLED_ROWS = 200_000, 50_000
_ROWS_IN_A_LEVEL = 20
Added = Callable[[Block], Array]
"""Gives a row for each added column, unweighted."""


def _drawn(unit: Levels, splitter: Splitter, share: float, whole: bool, batch: Batch) -> list[Batch]:
    codes = unit.of(batch)
    if whole:
        chosen = (mix(unit.keys.astype(np.uint64, copy=False)[codes]) >> np.uint64(11)) < share * 2.0**53
    else:
        chosen = splitter.sampled(batch, share)
    batch = batch[chosen]
    return [batch[splitter.trains(batch)]]


def of_units(study: Study, rows: int) -> Study:
    """About so many training rows. Where levels are small they are drawn whole, or few rows would share one."""
    assert study.panel
    if study.n <= rows:
        return study
    unit = study.panel.factors[0]
    work = partial(_drawn, unit, study.splitter, rows / study.n, unit.count * _ROWS_IN_A_LEVEL > rows)
    sample = concatenate(study.rows.reduce(work, LIGHT))
    held = in_memory(sample)
    return replace(study, rows=held, n=len(sample), n_test=0, sample=sample, test_sample=sample[:0], panel=None)


@dataclass(frozen=True)
class Examined:
    study: Study
    model: Model


@question()
def examined(context: Context) -> Examined | None:
    """The fit to which columns are added. Absorbing effects again is slow, so a large table gives way to a sample."""
    study, model = context.study, context.model
    if not model.design.absorbed or study.n <= WHOLE_ROWS:
        return Examined(study, model)
    try:
        study = absorbing(of_units(study, SAMPLED_ROWS), model.design.formula.absorb)
        (found,) = estimate(study, [Spec(model.design.formula, model.confidence, drops_aliased=True)])
    except RegreportError:  # too few of the sample's rows share a level
        return None
    return Examined(study, found.model)


def _by_row(added: Added, model: Model, batch: Batch) -> Array:
    return added(Block(model, batch)).T


def _without(effects: Absorbed, added: Added, block: Block) -> Array:
    return np.asarray(added(block) - summed(effects.effects, effects.codes(block.batch)).T)


def swept(added: Added, study: Study, model: Model) -> Added:
    """Less what the absorbed effects explain of them. Their means stay."""
    if not model.design.absorbed or not study.panel:
        return added
    columns = partial(_by_row, added, model)
    return partial(
        _without, sweep(study.panel, study.splitter, study.weights, columns, block_rows(model.design)), added
    )
