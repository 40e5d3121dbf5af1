"""The fills and the pooled levels, learned from the training rows alone."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from regreport.config.expressions import Node
from regreport.config.formula import Formula, Term
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import level_order, read_level
from regreport.data.columns import Column
from regreport.data.conditions import named_levels
from regreport.data.fills import asked_fills
from regreport.data.levels import matched
from regreport.data.repairs import Fill, Pooling, Repairs
from regreport.data.rows import LIGHT, Each, Rows
from regreport.data.split import Splitter
from regreport.data.usage import Usage
from regreport.errors import DataError
from regreport.functions.quantiles import blurred

_MEDIAN_ROWS = 1_000_000  # beyond these a median is that of a seeded sample, as a knot is
_COLUMNS_AT_ONCE = 8  # so that a wide table's values are never all in memory
_GAP = ""


def _is_dummies(node: Node, columns: Mapping[str, Column]) -> bool:
    return not node.aspect and (node.op == "C" or (node.op == "name" and columns[node.value].categorical))


def poolable(usage: Usage, columns: Mapping[str, Column]) -> list[str]:
    """The levels of a focus are the question itself, and those of an absorbed factor cost no columns."""
    names = (node.names[0] for formula in usage.formulas for node in formula.factors if _is_dummies(node, columns))
    return [name for name in dict.fromkeys(names) if name not in (usage.focus, *usage.absorbed)]


def _levels(splitter: Splitter, names: Sequence[str], batch: Batch) -> Each[Counter[str]]:
    trains = splitter.trains(batch)
    factors = (replace(batch.factors[name], codes=batch.factors[name].codes[trains]) for name in names)
    return Each(Counter(factor.counts() | {_GAP: int((factor.codes < 0).sum())}) for factor in factors)


def _present(splitter: Splitter, names: Sequence[str], batch: Batch) -> Array:
    trains = splitter.trains(batch)
    return np.array([np.count_nonzero(trains & ~np.isnan(batch.numbers[name])) for name in names])


def _values(splitter: Splitter, shares: Mapping[str, float], batch: Batch) -> Each[list[Array]]:
    trains, found = splitter.trains(batch), Each[list[Array]]()
    for name, share in shares.items():
        chosen = trains & ~np.isnan(batch.numbers[name])
        found.append([batch.numbers[name][chosen & splitter.sampled(batch, share) if share < 1 else chosen]])
    return found


def _commonest(counts: Mapping[str, int]) -> str:
    """The first in sorted order, where several are."""
    return max(sorted(counts, key=level_order), key=counts.__getitem__)


def _unused_name(levels: Collection[str]) -> str:
    taken = {level.casefold().rstrip(".") for level in levels}
    names = ("other" if n == 0 else "other (pooled)" if n == 1 else f"other (pooled {n})" for n in count())
    return next(name for name in names if name not in taken)


def pooling_of(counts: Mapping[str, int], below: int, named: Collection[str] = ()) -> Pooling:
    """`named` levels are kept however rare, since the config refers to them."""
    levels = sorted(counts, key=level_order)
    kept = {level: counts[level] for level in levels if counts[level] >= below or level in named}
    rare = tuple(level for level in levels if level not in kept)
    stands_alone = not kept or sum(counts[level] for level in rare) >= below
    return Pooling(kept=tuple(kept), into=_unused_name(levels) if stands_alone else _commonest(kept), rare=rare)


@dataclass(frozen=True)
class Repairer:
    rows: Rows
    splitter: Splitter
    usage: Usage
    columns: Mapping[str, Column]
    fewest_rows: int

    def learn(self, pool_below: int | None) -> Repairs:
        asked = asked_fills(self.usage, self.columns)
        pooled = poolable(self.usage, self.columns) if pool_below else []
        names = [name for name in dict.fromkeys((*asked, *pooled)) if self.columns[name].factor]
        found = self.rows.reduce(partial(_levels, self.splitter, names), LIGHT) if names else []
        counts = {name: +own for name, own in zip(names, found, strict=True)}
        gaps = {name: own.pop(_GAP, 0) for name, own in counts.items()}

        fills = self._of_numbers({name: fill for name, fill in asked.items() if self.columns[name].number})
        for name in asked.keys() & counts.keys():
            fill = fills[name] = self._with_level(name, fills.get(name, asked[name]), counts[name], name in pooled)
            counts[name] += Counter({str(fill.level): gaps[name]})
        below = max(pool_below or 0, self.fewest_rows)
        return Repairs(
            fills={name: fills[name] for name in asked},
            poolings={name: pooling_of(counts[name], below, self._named(name)) for name in pooled if counts[name]},
        )

    def _named(self, name: str) -> list[str]:
        column, tested = self.columns[name], named_levels(self.usage, self.columns, name)
        return [column.reference or "", *(column.level(text) for text, key in tested.items() if key != "data.filter")]

    def _of_numbers(self, asked: Mapping[str, Fill]) -> dict[str, Fill]:
        if not asked:
            return {}
        present = self.rows.reduce(partial(_present, self.splitter, list(asked)), LIGHT)
        shares = []
        for (name, fill), rows in zip(asked.items(), present, strict=True):
            self._check_rows(name, fill, rows)
            if fill.number is None:
                shares.append((name, _MEDIAN_ROWS / rows))
        fills = dict(asked)
        for start in range(0, len(shares), _COLUMNS_AT_ONCE):
            some = dict(shares[start : start + _COLUMNS_AT_ONCE])
            for name, values in zip(some, self.rows.reduce(partial(_values, self.splitter, some), LIGHT), strict=True):
                fills[name] = replace(asked[name], number=self._middle(name, asked[name], np.concatenate(values)))
        return fills

    def _middle(self, name: str, fill: Fill, values: Array) -> float:
        if fill.rule == "median" and not self.columns[name].factor:
            return float(np.median(blurred(values, self.fewest_rows)))
        distinct, rows = np.unique(values, return_counts=True)
        # A number that also serves as a level must be one that some row has.
        place = rows.argmax() if fill.rule == "mode" else np.searchsorted(rows.cumsum(), len(values) / 2)
        self._check_rows(name, fill, rows[place])
        return float(distinct[place])

    def _with_level(self, name: str, fill: Fill, counts: Counter[str], pooled: bool) -> Fill:
        column = self.columns[name]
        if fill.level is not None:
            if not pooled:  # pooling drops a factor that has nothing but its fill
                self._check_rows(name, fill, counts.total())
            return replace(fill, level=matched([fill.level], replace(column, known=tuple(counts)))[0])
        if fill.number is not None:
            return replace(fill, level=column.level(read_level(fill.number)))
        self._check_rows(name, fill, max(counts.values(), default=0))
        return replace(fill, level=_commonest(counts))

    def _check_rows(self, name: str, fill: Fill, rows: int) -> None:
        place = f"variables.{name}.fill"
        if not rows:
            cause = f"No training row has a value of {name}."
            raise DataError(place, cause, "Leave the column out of the model.", public=cause)
        if rows < self.fewest_rows and fill.rule != "value":
            cause = f"The {fill.rule} of {name} would rest on fewer than {self.fewest_rows} rows, and give them away."
            raise DataError(place, cause, "Fill it with a value, or set `report.row_level: true`.", public=cause)


def without_constant(formula: Formula, repairs: Repairs, columns: Mapping[str, Column]) -> Formula:
    """A factor of one level is a column of ones, so a product with it is the product of the rest."""
    if not (constant := repairs.constant):
        return formula
    terms: dict[frozenset[Node], Term] = {}
    for term in formula.terms:
        rest = tuple(node for node in term if not (_is_dummies(node, columns) and node.names[0] in constant))
        terms.setdefault(frozenset(rest), rest)
    intercept = formula.intercept or frozenset() in terms
    return replace(formula, terms=tuple(filter(None, terms.values())), intercept=intercept)
