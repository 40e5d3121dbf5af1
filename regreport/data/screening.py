"""Which rows are usable, and why each of the others is not."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from regreport import limits
from regreport.config.lags import lags_in
from regreport.config.weights import WeightRule
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import BadCell
from regreport.data.evaluate import evaluate
from regreport.data.rows import Sums
from regreport.data.split import HELD_OUT
from regreport.data.usage import Usage
from regreport.errors import ConfigError

Group = tuple[str, ...]
USED = ("", "")
STEPS_IN = "\0steps in"
"""Among a batch's numbers until it is screened: how far each row is from the start of its series."""
_SIDES = {"train": 0.0, "training": 0.0, "test": 1.0, "testing": 1.0}


@dataclass
class Tally(Sums):
    counts: Counter[tuple[Group, tuple[str, str]]] = field(default_factory=Counter)
    """Rows by group and by (reason, column). Usable rows have the reason USED."""

    @property
    def read(self) -> int:
        return self.counts.total()

    @property
    def usable(self) -> int:
        return sum(rows for (_, reason), rows in self.counts.items() if reason == USED)

    @property
    def incomplete(self) -> int:
        return sum(rows for (_, (reason, _)), rows in self.counts.items() if reason == "missing")

    def of(self, group: Group) -> Counter[tuple[str, str]]:
        return Counter({reason: rows for (other, reason), rows in self.counts.items() if other == group})


def is_missing(batch: Batch, name: str) -> Array:
    if name in batch.factors:
        return batch.factors[name].codes < 0
    return np.isnan(batch.numbers[name]) if name in batch.numbers else batch.keys[name] == 0


def by_first_gap(batch: Batch, names: Iterable[str], among: Array) -> Iterator[tuple[str, Array]]:
    """For each column, those of the rows that lack it and no earlier one, as `screen` counts them."""
    for name in names:
        lacking = among & is_missing(batch, name)
        yield name, lacking
        among = among & ~lacking


def groups_of(batch: Batch, by: tuple[str, ...]) -> tuple[Array, list[Group]]:
    """Each row's index into the list of groups. A missing value forms a group, under an empty name."""
    index, groups = np.zeros(len(batch), np.int64), list[Group]([()])
    for factor in (batch.factors[name] for name in by):
        levels = ("", *factor.levels)
        present, index = np.unique(index * len(levels) + factor.codes + 1, return_inverse=True)
        check_groups(len(present))
        groups = [(*groups[code // len(levels)], levels[code % len(levels)]) for code in present]
    return index, groups


def check_groups(groups: int) -> None:
    if groups > limits.GROUPS:
        raise ConfigError("by", f"It gives more than the limit of {limits.GROUPS:,} groups.", "Use fewer.")


def screen(batch: Batch, usage: Usage, side: float | None) -> tuple[Batch, Tally]:
    """A row counts under the first reason that applies. `side` is set where a whole file trains or tests."""
    reasons, verdict = [USED], np.zeros(len(batch), np.int16)

    def exclude(rows: Array, reason: str, name: str) -> None:
        if rows.any():
            verdict[rows & (verdict == 0)] = len(reasons)
            reasons.append((reason, name))

    if usage.filter:
        exclude(evaluate(usage.filter, batch) != 1, "filter", "")
    batch, early = _too_early(batch, usage)
    exclude(early, "series_start", "")
    for name in usage.unfilled:
        exclude(is_missing(batch, name), "missing", name)
    if isinstance(usage.weights, WeightRule):
        batch = _with_weights(batch, usage.weights)
        _check_rule(usage.weights, batch, used=verdict == 0)
    if usage.weights:
        weights = batch.numbers[usage.weights]
        _refuse(
            (weights < 0) & (verdict == 0),
            usage.weights,
            "The weight is negative.",
            "Weights are 1 / variance.",
        )
        exclude(weights == 0, "zero_weight", usage.weights)
    if usage.side:
        factor = batch.factors[usage.side]
        sides = np.array([*(_SIDES.get(level.lower(), np.nan) for level in factor.levels), 0])[factor.codes]
        cause = "The value is neither `train` nor `test`."
        _refuse(np.isnan(sides) & (verdict == 0), usage.side, cause, "Mend it, or filter the row out.")
        batch.numbers[HELD_OUT] = sides
    elif side is not None:
        batch.numbers[HELD_OUT] = np.full(len(batch), side)
    index, groups = groups_of(batch, usage.by)
    counts = np.bincount(index * len(reasons) + verdict)
    tally = {(groups[i // len(reasons)], reasons[i % len(reasons)]): int(counts[i]) for i in counts.nonzero()[0]}
    return batch[verdict == 0], Tally(Counter(tally))


def incomplete_rows(batch: Batch, usage: Usage) -> Batch:
    """Those that `screen` counts as missing: the filter keeps them, but they lack a value that the model needs."""
    batch, early = _too_early(batch, usage)
    lacking = batch[np.logical_or.reduce([is_missing(batch, name) for name in usage.unfilled]) & ~early]
    if isinstance(usage.weights, WeightRule):
        lacking = _with_weights(lacking, usage.weights)
    return lacking[evaluate(usage.filter, lacking) == 1] if usage.filter else lacking


def _with_weights(batch: Batch, rule: WeightRule) -> Batch:
    weights = evaluate(rule.node, batch)
    return replace(batch, numbers=batch.numbers | {rule: np.where(np.isinf(weights), np.nan, weights)})


def _check_rule(rule: WeightRule, batch: Batch, used: Array) -> None:
    weights, name = batch.numbers[rule], rule.node.names[0]
    remedy = "Leave such rows out with `data.filter`, or change `model.weights` so that it is positive for them."
    _refuse(np.isnan(weights) & used, name, f"The weight {rule} is infinite or undefined here.", remedy)
    _refuse((weights < 0) & used, name, f"The weight {rule} is negative here.", remedy)


def _too_early(batch: Batch, usage: Usage) -> tuple[Batch, Array]:
    """The batch without `STEPS_IN`, and the rows whose lag lies before their series began, which is no fault."""
    if STEPS_IN not in batch.numbers:
        return batch, np.zeros(len(batch), bool)
    numbers = dict(batch.numbers)
    early = numbers.pop(STEPS_IN) < max((lag.steps for lag in lags_in(usage.required)), default=0)
    return replace(batch, numbers=numbers), early


def _refuse(rows: Array, name: str, cause: str, remedy: str) -> None:
    if rows.any():
        raise BadCell(int(rows.argmax()), name, cause, remedy)
