"""What was imputed: the drawn values against the observed ones, and the results without them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from math import nan
from operator import iadd

import numpy as np

from regreport.analysis.anova import Coefficient, TermTest, coefficients, term_tests
from regreport.analysis.focus.answer import Focus, focus
from regreport.analysis.focus.plan import has_levels
from regreport.analysis.hypotheses import Hypothesis, hypotheses
from regreport.analysis.missing import missing
from regreport.analysis.questions import Context, question
from regreport.analysis.setting import specification
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.completed import Completed
from regreport.data.rows import LIGHT, Each
from regreport.data.screening import is_missing
from regreport.data.split import Splitter
from regreport.disclosure import Aggregate, Public, RowLevel
from regreport.errors import RegreportError
from regreport.functions.quantiles import blurred
from regreport.model.study import levels_of

_BINS = 12


@dataclass(frozen=True)
class Distribution:
    n: Public[int]
    mean: Aggregate[float] = nan
    sd: Aggregate[float] = nan
    shares: Aggregate[list[float]] = field(default_factory=list)
    """Of each level."""
    histogram: RowLevel[list[float]] = field(default_factory=list)
    """For a number, the share that is nearest to each of the `places`."""


@dataclass(frozen=True)
class Imputed:
    name: Public[str]
    levels: Public[list[str]]
    places: RowLevel[list[float]]
    observed: Distribution
    imputed: Distribution
    """Over all of the completed sets."""


@dataclass(frozen=True)
class CompleteCases:
    n: Public[int]
    references: Public[dict[str, str]]
    coefficients: list[Coefficient]
    terms: list[TermTest]
    hypotheses: list[Hypothesis]
    focus: Focus | None


@dataclass(frozen=True)
class Imputation:
    m: Public[int]
    seed: Public[int]
    auxiliary: Public[list[str]]
    response: Public[bool]
    """Whether it is imputed too."""
    variables: list[Imputed]
    complete_cases: CompleteCases
    focus_fmi: Public[float]
    """The largest fraction of missing information of any contrast."""


@dataclass(frozen=True)
class _Axis:
    """How the values of one column are summed up."""

    name: str
    levels: tuple[str, ...]
    places: Array

    def sums(self, batch: Batch, chosen: Array) -> Array:
        """The count of each level; or of each bin, and then the sums of the values and of their squares."""
        if self.levels:
            codes = batch.factors[self.name].recode(self.levels)[chosen]
            return np.bincount(codes[codes >= 0], minlength=len(self.levels))
        values = batch.numbers[self.name][chosen]
        bins, moved = np.searchsorted((self.places[1:] + self.places[:-1]) / 2, values), values - self.places[0]
        return np.append(np.bincount(bins, minlength=len(self.places)), [moved.sum(), moved @ moved])

    def distribution(self, sums: Array, sets: int) -> Distribution:
        counts = sums if self.levels else sums[:-2]
        total = counts.sum()
        n, shares = round(total / sets), (counts / total).tolist()
        if self.levels:
            return Distribution(n, shares=shares)
        mean = sums[-2] / total
        sd = np.sqrt(max(sums[-1] - total * mean**2, 0) / (total - 1))
        return Distribution(n, mean=float(self.places[0] + mean), sd=float(sd), histogram=shares)


def _axis(name: str, context: Context) -> _Axis:
    study = context.study
    if has_levels(name, context):
        return _Axis(name, levels_of(study.columns[name], study.census), np.empty(0))
    values = blurred(study.sample.numbers[name], study.fewest_rows)
    places = np.unique(values)
    if len(places) > _BINS:
        low, high = np.quantile(values, [0.02, 0.98])
        places = np.unique(np.linspace(low, high, _BINS))
    return _Axis(name, (), places)


def _observed(axes: Sequence[_Axis], splitter: Splitter, batch: Batch) -> Each[Array]:
    trains = splitter.trains(batch)
    return Each(axis.sums(batch, trains & ~is_missing(batch, axis.name)) for axis in axes)


def _gaps(axes: Sequence[_Axis], batch: Batch) -> Each[list[Array]]:
    return Each([batch.row[is_missing(batch, axis.name)]] for axis in axes)


def _variables(names: Sequence[str], context: Context, complete_cases: Context) -> list[Imputed]:
    axes, drawn = [_axis(name, context) for name in names], context.study.rows
    assert isinstance(drawn, Completed)
    # Beside the description of the complete rows, a mean over a few more would give those away.
    known = complete_cases.study if context.config.guards_rows else context.observed
    observed = known.rows.reduce(partial(_observed, axes, known.splitter), LIGHT)
    gaps = list(map(np.concatenate, context.observed.rows.reduce(partial(_gaps, axes), LIGHT)))

    def in_gaps(batch: Batch) -> Each[Array]:
        return Each(axis.sums(batch, np.isin(batch.row, rows)) for axis, rows in zip(axes, gaps, strict=True))

    imputed = reduce(iadd, (in_gaps(load()) for load in drawn.draws))
    return [
        Imputed(
            axis.name,
            levels=list(axis.levels),
            places=axis.places.tolist(),
            observed=axis.distribution(before, sets=1),
            imputed=axis.distribution(after, sets=len(drawn.draws)),
        )
        for axis, before, after in zip(axes, observed, imputed, strict=True)
    ]


def _complete_cases(context: Context) -> CompleteCases:
    try:
        stated = context[hypotheses]
    except RegreportError:  # one names a level that no complete row has
        stated = []
    effect = context[focus]
    return CompleteCases(
        n=context.study.n,
        references=context[specification].references,
        coefficients=context[coefficients],
        terms=context[term_tests],
        hypotheses=stated,
        focus=effect and replace(effect, curve=None),
    )


@question()
def imputation(context: Context) -> Imputation | None:
    settings, gaps = context.config.model.impute, context[missing]
    if not context.complete_cases or not settings or not gaps:
        return None
    fractions = [own.fmi or 0.0 for own in effect.contrasts] if (effect := context[focus]) else []
    return Imputation(
        m=settings.m,
        seed=settings.seed,
        auxiliary=list(context.usage.auxiliary),
        response=settings.response,
        variables=_variables(list(gaps.imputed), context, context.complete_cases),
        complete_cases=_complete_cases(context.complete_cases),
        focus_fmi=float(np.fmax.reduce([nan, *fractions])),
    )
