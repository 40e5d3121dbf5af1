"""How the groups of the focus differ to begin with, and how the rows that were left out differ from the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.analysis.accounting import row_counts, share_lost
from regreport.analysis.characteristics import Characteristic, characterise
from regreport.analysis.focus.plan import focus_plan
from regreport.analysis.questions import Context, question
from regreport.analysis.traits import Grouped
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.split import Splitter
from regreport.disclosure import Public
from regreport.functions.quantiles import blurred
from regreport.text import decimals_for

MANY_LOST = 0.05


@dataclass(frozen=True)
class Baseline:
    """Of the rows that the model is fitted to, or in a trial of all that were randomised."""

    variable: Public[str]
    randomised: Public[bool]
    with_dropouts: Public[bool]
    levels: Public[list[str]]
    cuts: Public[list[float]]
    """In place of levels, for a continuous focus: the upper end of each group but the last, which is in the group."""
    sizes: Public[list[int]]
    characteristics: list[Characteristic]


@dataclass(frozen=True)
class Attrition:
    """Each characteristic has two groups: the usable rows, and those that lack a value."""

    included: Public[int]
    excluded: Public[int]
    characteristics: list[Characteristic]


def _thirds(values: Array, fewest_rows: int) -> list[float]:
    """Round cuts, so that the printed ones are the very ones used. Ties may leave fewer, but no group is empty."""
    ordered = blurred(values, fewest_rows)
    low, high = np.quantile(ordered, [1 / 3, 2 / 3]).tolist()
    places = decimals_for(high - low or float(ordered.std()), 2)
    cuts, last = [], -np.inf
    for cut in (round(low, places), round(high, places)):
        if ((ordered > last) & (ordered <= cut)).any() and cut < ordered[-1]:
            cuts.append(last := cut)
    return cuts or ordered[ordered < ordered[-1]][-1:].tolist()  # most rows have the greatest value


def _by_cuts(name: str, cuts: Sequence[float], batch: Batch) -> Array:
    values = batch.numbers[name]
    return sum((values > cut for cut in cuts), -np.isnan(values).astype(np.int8))


def _in_training(splitter: Splitter, group_of: Callable[[Batch], Array], batch: Batch) -> Array:
    return np.where(splitter.trains(batch), group_of(batch), -1)


def _all_in(group: int, batch: Batch) -> Array:
    return np.full(len(batch), group, np.int8)


def _described(context: Context) -> list[str]:
    usage = context.usage
    return [*usage.formula.predictors, *usage.within, *usage.baseline]


@question()
def baseline(context: Context) -> Baseline | None:
    plan, settings, study = context[focus_plan], context.config.focus, context.observed
    if not plan or not settings:
        return None
    cuts = [] if plan.levels else _thirds(context.study.sample.numbers[plan.variable], study.fewest_rows)
    group_of: Callable[[Batch], Array] = plan.group_of if plan.levels else partial(_by_cuts, plan.variable, cuts)
    if study.n_test:
        group_of = partial(_in_training, study.splitter, group_of)
    names = [name for name in _described(context) if name != plan.variable]
    # Two tables that differ by a few dropouts would give those rows away.
    may_add = settings.randomised and not study.n_test and not context.config.guards_rows
    with_dropouts = may_add and share_lost(context[row_counts]) > 0
    sources = [Grouped(rows, group_of) for rows in (study.rows, *([context.table.incomplete] if with_dropouts else []))]
    sizes, found = characterise(names, sources, len(plan.levels) or len(cuts) + 1, context)
    return Baseline(
        variable=plan.variable,
        randomised=settings.randomised,
        with_dropouts=with_dropouts,
        levels=list(plan.levels),
        cuts=cuts,
        sizes=sizes,
        characteristics=found,
    )


@question()
def attrition(context: Context) -> Attrition | None:
    if share_lost(context[row_counts]) <= MANY_LOST:
        return None
    sides = (context.observed.rows, context.table.incomplete)
    sources = [Grouped(rows, partial(_all_in, side)) for side, rows in enumerate(sides)]
    names = [*context.usage.formula.response.names, *_described(context)]
    (included, excluded), found = characterise(names, sources, 2, context)
    return Attrition(included=included, excluded=excluded, characteristics=found)
