"""How many rows each group of the focus loses for a missing value, and for which column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.analysis.focus.averages import over_rows
from regreport.analysis.focus.plan import Plan, focus_plan
from regreport.analysis.questions import Context, question
from regreport.data.batch import Batch
from regreport.data.cells import level_order, read_level
from regreport.data.rows import LIGHT
from regreport.data.screening import by_first_gap
from regreport.data.split import Splitter
from regreport.disclosure import Public

_Counts = Counter[tuple[str, str]]
"""Rows by their group and by what became of them: the column that they lack, or one of these."""
_ANALYSED, _HELD_OUT = "\0analysed", "\0held out"


@dataclass(frozen=True)
class Dropout:
    level: Public[str]
    rows: Public[int]
    """Those that the filter keeps. A row that is left out only for its weight of zero counts nowhere."""
    analysed: Public[int]
    held_out: Public[int]
    lost: Public[int]
    missing: Public[dict[str, int]]
    """The lost rows, by the first column that they lack."""
    singletons: Public[int] = 0
    """Complete rows that are alone in a level of an absorbed factor."""
    imputed: Public[int] = 0
    """Of the rows analysed."""


def _count(plan: Plan, fate: str, batch: Batch) -> _Counts:
    """By the rows' own values, since the plan knows nothing of a group that is lost whole."""
    if not plan.codes:
        return Counter({(level, fate): rows for level, rows in batch.factors[plan.variable].counts().items()})
    values = batch.numbers[plan.variable]
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return Counter({(read_level(x), fate): rows for x, rows in zip(distinct.tolist(), counts.tolist(), strict=True)})


def _only_focus(plan: Plan, batch: Batch) -> Batch:
    """So that picking rows copies no other column."""
    name = plan.variable
    if plan.codes:
        return Batch(batch.row, {name: batch.numbers[name]}, {})
    return Batch(batch.row, {}, {name: batch.factors[name]})


def _usable(plan: Plan, splitter: Splitter | None, batch: Batch) -> _Counts:
    if not splitter:
        return _count(plan, _ANALYSED, batch)
    trains, focus = splitter.trains(batch), _only_focus(plan, batch)
    return _count(plan, _ANALYSED, focus[trains]) + _count(plan, _HELD_OUT, focus[~trains])


def _lost(plan: Plan, required: Sequence[str], batch: Batch) -> _Counts:
    focus, gaps = _only_focus(plan, batch), by_first_gap(batch, required, np.ones(len(batch), bool))
    return sum((_count(plan, name, focus[lacking]) for name, lacking in gaps), _Counts())


@question()
def dropout(context: Context) -> list[Dropout] | None:
    plan, study, incomplete = context[focus_plan], context.observed, context.table.incomplete
    if not plan or not plan.levels:
        return None
    required = context.usage.required
    counts = study.rows.reduce(partial(_usable, plan, study.splitter if study.n_test else None), LIGHT)
    counts = sum(incomplete.map(partial(_lost, plan, required), LIGHT), counts)
    complete = _Counts()
    if study.panel and study.panel.singletons:
        complete = context.table.rows.reduce(partial(_count, plan, _ANALYSED), LIGHT)
    if context.complete_cases and study.with_gaps([plan.variable]):  # a row whose group is imputed is analysed too
        sizes = over_rows(context.model.design, context.study, plan).counts[0].tolist()
        for level, rows in zip(plan.levels, sizes, strict=False):
            counts[level, _ANALYSED] = rows

    whole = counts
    if context.complete_cases:
        whole = context.complete_cases.study.rows.reduce(partial(_usable, plan, study.splitter), LIGHT)

    def of_group(level: str) -> Dropout:
        missing = {name: counts[level, name] for name in required if counts[level, name]}
        analysed, held_out, lost = counts[level, _ANALYSED], counts[level, _HELD_OUT], sum(missing.values())
        alone = max(complete[level, _ANALYSED] - analysed - held_out, 0)
        return Dropout(
            level,
            rows=analysed + held_out + lost + alone,
            analysed=analysed,
            held_out=held_out,
            lost=lost,
            missing=missing,
            singletons=alone,
            imputed=analysed - whole[level, _ANALYSED],
        )

    unfitted = map(of_group, sorted({level for level, _ in counts + complete}.difference(plan.levels), key=level_order))
    return [*map(of_group, plan.levels), *(group for group in unfitted if group.rows >= study.fewest_rows)]
