"""The rows under study with the census of their levels, and the narrower studies that can be made of them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from regreport.config.formula import Formula
from regreport.data.arrow import Array
from regreport.data.aspects import as_factor
from regreport.data.batch import Batch, Factor, concatenate
from regreport.data.cells import level_order, read_level
from regreport.data.cleaning import check_levels
from regreport.data.columns import Column
from regreport.data.repairs import Repairs
from regreport.data.rows import LIGHT, Rows, Sums, in_memory
from regreport.data.screening import is_missing
from regreport.data.split import Splitter
from regreport.errors import ConfigError, ModelError
from regreport.functions.calendar import Aspect, aspect_named
from regreport.model.panel import Panel, open_panel
from regreport.text import listing, suggest

SAMPLE_ROWS = 20_000


@dataclass
class Census(Sums):
    """Counts by (column, level), and a sample that is every row of a small table."""

    train: Counter[tuple[str, str]] = field(default_factory=Counter)
    test: Counter[tuple[str, str]] = field(default_factory=Counter)
    samples: list[Batch] = field(default_factory=list)
    gaps: Counter[str] = field(default_factory=Counter)
    """By column, the rows that lack a value. None lacks one of the main model's."""


@dataclass(frozen=True)
class Study:
    """The rows under study, and what every model fitted to them shares."""

    rows: Rows
    splitter: Splitter
    columns: Mapping[str, Column]
    weights: str | None
    n: int
    n_test: int
    census: Census
    sample: Batch
    test_sample: Batch
    fewest_rows: int = 1
    """The fewest rows behind a knot, a point on a predictor's axis or a bin: 1 unless rows are withheld."""
    counted: tuple[str, ...] = ()
    """The columns whose levels are in the census."""

    panel: Panel | None = None
    """The levels of the absorbed factors in these very rows."""
    repairs: Repairs = field(default_factory=Repairs)
    """What was filled and pooled in the rows."""

    def with_gaps(self, names: Collection[str]) -> frozenset[str]:
        """Those of the columns that some row lacks."""
        return frozenset(name for name in names if self.census.gaps[name])


def _census(splitter: Splitter, names: Sequence[str], share: float, batch: Batch) -> Census:
    trains = splitter.trains(batch)
    census = Census(samples=[batch[splitter.sampled(batch, share)]])
    for name in {*batch.numbers, *batch.factors, *batch.keys}:
        census.gaps[name] = int(np.count_nonzero(is_missing(batch, name)))
    aspects = {name: aspect for name in names if (aspect := aspect_named(name))}
    for name in names:
        factor = batch.factors[name] if name in batch.factors else as_factor(aspects[name], batch)
        counts = np.bincount(2 * (factor.codes.astype(np.intp) + 1) + trains)[2:]  # without the missing
        for index in counts.nonzero()[0]:
            (census.train if index % 2 else census.test)[name, factor.levels[index // 2]] = int(counts[index])
    return census


def _with_levels(formulas: Sequence[Formula], columns: Mapping[str, Column]) -> Iterator[str]:
    for formula in formulas:
        yield from (name for name in formula.predictors if columns[name].factor)
        yield from (aspect.name for aspect in formula.aspects)


def open_study(
    rows: Rows,
    splitter: Splitter,
    columns: Mapping[str, Column],
    formulas: Sequence[Formula],
    weights: str | None,
    *,
    n: int,
    n_test: int,
    fewest_rows: int,
    repairs: Repairs,
) -> Study:
    names = dict.fromkeys(_with_levels(formulas, columns))
    census, sample, test_sample = _survey(rows, splitter, list(names), n)
    return Study(
        rows=rows,
        splitter=splitter,
        columns=columns,
        weights=weights,
        n=n,
        n_test=n_test,
        census=census,
        sample=sample,
        test_sample=test_sample,
        fewest_rows=fewest_rows,
        counted=tuple(names),
        repairs=repairs,
    )


def _survey(rows: Rows, splitter: Splitter, names: Sequence[str], n: int) -> tuple[Census, Batch, Batch]:
    """The census, and the samples of training and of test rows."""
    census = rows.reduce(partial(_census, splitter, names, SAMPLE_ROWS / n), LIGHT)
    sample = concatenate(census.samples)
    trains = splitter.trains(sample)
    return replace(census, samples=[]), sample[trains], sample[~trains]


def counting(study: Study, formulas: Sequence[Formula]) -> Study:
    """With the levels of these formulas in its census too."""
    names = tuple(dict.fromkeys((*study.counted, *_with_levels(formulas, study.columns))))
    if names == study.counted:
        return study
    return replace(study, census=_survey(study.rows, study.splitter, names, study.n)[0], counted=names)


def is_complete(batch: Batch, names: Collection[str]) -> Array:
    complete = np.ones(len(batch), bool)
    for name in names:
        complete &= ~is_missing(batch, name)
    return complete


def _sides(splitter: Splitter, names: Collection[str], batch: Batch) -> Array:
    return np.bincount(splitter.trains(batch)[is_complete(batch, names)], minlength=2)


def narrowed(study: Study, names: Collection[str]) -> Study:
    """The rows that have a value in each of these columns, each on its own side of the split and in its own fold."""
    if not (lacking := sorted(study.with_gaps(names))):
        return study
    n_test, n = study.rows.reduce(partial(_sides, study.splitter, lacking), LIGHT).tolist()
    if not n:
        cause = f"None of the rows that the model is fitted to has a value for {listing(lacking)}."
        raise ModelError("model", cause, "Leave out a column that is mostly empty.", public=cause)
    rows = study.rows.where(partial(is_complete, names=lacking))
    census, sample, test_sample = _survey(rows, study.splitter, study.counted, n)
    # A reference level that only these rows lack is no mistake in the config. The next level takes its place.
    columns = {
        name: replace(column, reference=None) if study.census.train[name, column.reference or ""] else column
        for name, column in study.columns.items()
    }
    study = replace(study, rows=rows, columns=columns, n=n, n_test=n_test, panel=None)
    return replace(study, census=census, sample=sample, test_sample=test_sample)


def absorbing(study: Study, names: tuple[str, ...], keeps_singletons: bool = False) -> Study:
    """With the levels of these factors numbered, and without the training rows that are alone in one."""
    if not names or (study.panel and study.panel.names == names):
        return study
    panel = open_panel(study.rows, study.splitter, study.weights, names, keeps_singletons)
    study = replace(study, rows=panel.rows, panel=panel, n=study.n - panel.singletons)
    if not panel.singletons:
        return study
    census, sample, test_sample = _survey(study.rows, study.splitter, study.counted, study.n)
    return replace(study, census=census, sample=sample, test_sample=test_sample)


def _is_among(numbers: Array, batch: Batch) -> Array:
    return np.isin(batch.row, numbers)


def excluding(study: Study, without: Sequence[int]) -> Study:
    """For passes alone: the census and the samples stay as they were."""
    rows = study.rows.where(partial(_is_among, np.array(without)), wanted=False)
    return replace(study, rows=rows, n=study.n - len(without), panel=None)


def subsample(study: Study, rows: int) -> Batch:
    """About so many of the training rows, by their hash."""
    return study.sample[study.splitter.sampled(study.sample, rows / study.n)]


def of_sample(study: Study, rows: int) -> Study:
    """A study of a few training rows alone, on which a pass costs next to nothing."""
    sample = subsample(study, rows)
    # Each number can be made a category, whatever the scan took it for.
    factors = {name: _as_factor(values) for name, values in sample.numbers.items() if name in study.columns}
    sample = replace(sample, factors={name: own for name, own in factors.items() if own} | sample.factors)
    counts = {(name, level): n for name, factor in sample.factors.items() for level, n in factor.counts().items()}
    held = in_memory(sample)
    return replace(
        study, rows=held, n=len(sample), n_test=0, census=Census(Counter(counts)), sample=sample, test_sample=sample[:0]
    )


def _as_factor(values: Array) -> Factor | None:
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) > 100 or np.isnan(distinct).any():
        return None
    return Factor(codes, tuple(map(read_level, distinct.tolist())))


def levels_of(column: Column, census: Census) -> tuple[str, ...]:
    seen = {level for name, level in census.train if name == column.name}
    check_levels(column.name, len(seen))
    if column.reference and column.reference not in seen:
        cause = f"No training row has the level {column.reference!r}."
        raise ConfigError(f"variables.{column.name}.reference", cause, suggest(column.reference, sorted(seen)))
    declared = [level for level in column.order if level in seen]
    return (*declared, *sorted(seen.difference(declared), key=level_order))


def trained_levels(name: str, study: Study) -> tuple[str, ...]:
    """A pooled level comes last, since it would make a poor reference."""
    levels, pooling = levels_of(study.columns[name], study.census), study.repairs.poolings.get(name)
    return tuple(sorted(levels, key=lambda level: level not in pooling.kept)) if pooling else levels


def calendar_levels(aspect: Aspect, study: Study) -> tuple[str, ...]:
    """Those that some training row has, in calendar order."""
    census = study.census
    if not any(name == aspect.name for name, _ in census.train):
        census = study.rows.reduce(partial(_census, study.splitter, [aspect.name], 0.0), LIGHT)
    return tuple(level for level in aspect.cycle.levels if census.train[aspect.name, level])
