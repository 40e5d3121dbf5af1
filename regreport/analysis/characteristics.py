"""Columns summed up by group, as the first table of a paper has them. Weights play no part."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import nan

import numpy as np

from regreport.analysis import standardised
from regreport.analysis.focus.plan import has_levels
from regreport.analysis.questions import Context
from regreport.analysis.traits import Grouped, Trait, add_up, merged, quartiles
from regreport.data.arrow import Array
from regreport.data.cells import level_order, read_level
from regreport.disclosure import Aggregate, Public, RowLevel, Screened

_SKEWED = 1
_MOST_SCORES, _ROWS_TO_KNOW_SCORES = 5, 30
_MOST_LEVELS, _COMMONEST, _WORTH_LISTING = 12, 8, 0.25


@dataclass(frozen=True)
class Summary:
    n: Public[int]
    """The rows that have a value."""
    missing: Public[int]
    mean: Aggregate[float] = nan
    sd: Aggregate[float] = nan
    q1: RowLevel[float] = nan
    median: RowLevel[float] = nan
    q3: RowLevel[float] = nan
    counts: Public[list[int]] = field(default_factory=list)
    """For each listed level. What is left of `n` has the other levels."""


@dataclass(frozen=True)
class Characteristic:
    name: Public[str]
    kind: Public[str]
    """`mean`, `median` or `levels`. Only a `median` has quartiles."""
    groups: Screened[list[Summary]]
    overall: Screened[Summary]
    standardised_difference: Screened[float]
    levels: Screened[list[str]] = field(default_factory=list)
    other_levels: Screened[int] = 0
    """How many are not listed."""


def skewness(values: Array) -> float:
    centred = values - values.mean()
    return float((centred**2 @ centred) / len(values) / centred.var() ** 1.5)


def _trait(name: str, context: Context) -> Trait:
    """The sample decides, so that a column is summed up alike in every table."""
    if has_levels(name, context):
        return Trait(name, categorical=True)
    values = context.study.sample.numbers[name]
    values = values[~np.isnan(values)]
    if context.study.columns[name].date:
        return Trait(name, quartiles=True)
    distinct, declared = np.unique(values), context.usage.variables.get(name)
    scores = len(distinct) <= _MOST_SCORES and len(values) >= _ROWS_TO_KNOW_SCORES and not (distinct % 1).any()
    if len(distinct) <= 2 or (scores and not (declared and declared.type)):
        return Trait(name, values=tuple(distinct.tolist()))
    return Trait(name, quartiles=abs(skewness(values)) > _SKEWED)


def _of_numbers(name: str, sizes: Array, moments: Array, ranks: Array | None) -> Characteristic:
    n, means, squares = np.vstack([moments, merged(moments)]).T
    means, sds = np.where(n > 0, means, nan), np.sqrt(squares / np.where(n > 1, n - 1, nan))
    summaries = [
        Summary(n=int(n[place]), missing=int(rows - n[place]), mean=float(means[place]), sd=float(sds[place]))
        for place, rows in enumerate([*sizes, sizes.sum()])
    ]
    if ranks is not None:
        summaries = [
            replace(own, q1=q1, median=median, q3=q3)
            for own, (q1, median, q3) in zip(summaries, ranks.tolist(), strict=True)
        ]
    return Characteristic(
        name,
        kind="mean" if ranks is None else "median",
        groups=summaries[:-1],
        overall=summaries[-1],
        standardised_difference=standardised.of_means(means[:-1], sds[:-1]),
    )


def of_levels(name: str, sizes: Array, known: Array, listed: Mapping[str, Array], others: int) -> Characteristic:
    """Each array has a count for each group: of its rows, of those with a value, and of those with a listed level."""
    counts = np.array(list(listed.values()), int).reshape(len(listed), len(sizes)).T

    def summary(rows: int, n: int, own: Array) -> Summary:
        return Summary(n=int(n), missing=int(rows - n), counts=own.tolist())

    with_others = np.column_stack([counts, known - counts.sum(axis=1)])
    return Characteristic(
        name,
        kind="levels",
        groups=list(map(summary, sizes, known, counts)),
        overall=summary(sizes.sum(), known.sum(), counts.sum(axis=0)),
        standardised_difference=standardised.of_counts(with_others) if listed else nan,
        levels=list(listed),
        other_levels=others,
    )


def _listed(counts: Mapping[str, Array], declared: Sequence[str]) -> dict[str, Array]:
    """Of many levels the commonest, and none where even those are a small part of the rows."""
    if len(counts) <= _MOST_LEVELS:
        order = dict.fromkeys([*declared, *sorted(counts, key=level_order)])
        return {level: counts[level] for level in order if level in counts}
    totals = {level: int(own.sum()) for level, own in counts.items()}
    commonest = sorted(totals, key=lambda level: (-totals[level], level))[:_COMMONEST]
    worthwhile = sum(totals[level] for level in commonest) >= _WORTH_LISTING * sum(totals.values())
    return {level: counts[level] for level in commonest} if worthwhile else {}


def characterise(
    names: Iterable[str], sources: Sequence[Grouped], groups: int, context: Context
) -> tuple[list[int], list[Characteristic]]:
    """The size of each group, and each column's figures."""
    traits = [_trait(name, context) for name in dict.fromkeys(names)]
    sums = add_up(traits, sources, groups)
    ranks = dict(quartiles([trait.name for trait in traits if trait.quartiles], sources, sums.sizes))
    levels: dict[str, dict[str, Array]] = defaultdict(lambda: defaultdict(lambda: np.zeros(groups, int)))
    for (name, level, group), rows in sums.counts.items():
        levels[name][level][group] = rows

    def characteristic(trait: Trait, moments: Array) -> Characteristic:
        counts = levels[trait.name]
        known = sum(counts.values(), np.zeros(groups, int))
        # A number may turn out to take values that the sample lacks.
        if not (trait.categorical or (trait.values and (known == moments[:, 0]).all())):
            return _of_numbers(trait.name, sums.sizes, moments, ranks.get(trait.name))
        order = context.study.columns[trait.name].order if trait.categorical else tuple(map(read_level, trait.values))
        listed = _listed(counts, order)
        return of_levels(trait.name, sums.sizes, known, listed, len(counts) - len(listed))

    return sums.sizes.tolist(), list(map(characteristic, traits, merged(np.array(sums.moments))))
