"""Which prediction interval is in force, from how each kind does on training rows that did not shape it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from regreport.analysis.advice.gains import gain_of, out_of_fold, units_of
from regreport.data.arrow import Array, mix
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.split import Splitter
from regreport.disclosure import Public
from regreport.errors import ConfigError
from regreport.functions.quantiles import blurred
from regreport.model.binomial import chance_of_at_most
from regreport.model.block import Block
from regreport.model.design import Design
from regreport.model.errorshape import ErrorShape, UnseenErrors, tied
from regreport.model.intervals import CLASSICAL, Features, Intervals, Limits, Outlook
from regreport.model.prediction import Model
from regreport.model.reference import Reference
from regreport.model.scale import scale_of
from regreport.model.study import Study, subsample

SAMPLE_ROWS = 10_000
FEWEST_DF = 40
ROWS_FOR_FLOOR = 20
_FOLDS, _MOST_FEATURES = 5, 40
_CLEAR_Z, _LEAST_GAIN, _SHORT_P = 1.0, 0.01, 0.02

Reason = Literal["requested", "few_rows", "holds", "no_better", "short", "sharper"]


@dataclass(frozen=True)
class Coverage:
    """The shares of rows that one kind of interval holds."""

    all: Public[float]
    low: Public[float]
    high: Public[float]
    """In the tenths with the lowest and the highest fitted values."""
    width: Public[float]
    """The mean, on the scale of the modelled response."""


@dataclass(frozen=True)
class IntervalChoice:
    kind: Public[str]
    reason: Public[Reason]
    floor: Public[bool]
    n: Public[int] = 0
    """The training rows on which the two kinds were tried."""
    classical: Coverage | None = None
    calibrated: Coverage | None = None
    score_ratio: Public[float] = np.nan
    """The calibrated interval's score over the classical one's; lower is better."""


@dataclass(frozen=True)
class CrossFit:
    """For each fold of the training rows, the intervals that the other folds shaped."""

    splitter: Splitter
    cuts: Array
    intervals: list[Intervals]

    def _folds(self, batch: Batch, outlook: Outlook) -> Iterator[tuple[Intervals, Array, Outlook]]:
        fold = np.searchsorted(self.cuts, self.splitter.key(batch))
        for index, own in enumerate(self.intervals):
            rows = np.flatnonzero(fold == index)
            yield own, rows, replace(outlook, numbers=own.numbers_of(batch))[rows]

    def limits(self, block: Block, outlook: Outlook) -> Limits:
        low, high = np.full((2, len(block.batch)), np.nan)
        for own, rows, part in self._folds(block.batch, outlook):
            limits = own.limits(part, block.model.confidence)
            low[rows], high[rows] = limits.low, limits.high
        return Limits(low, high)

    def z(self, block: Block, outlook: Outlook, error: Array) -> Array:
        z = np.full(len(error), np.nan)
        for own, rows, part in self._folds(block.batch, outlook):
            z[rows] = own.z(part, error[rows], block.model.confidence)
        return z


@dataclass(frozen=True)
class Chosen:
    intervals: Intervals
    choice: IntervalChoice
    cross_fit: CrossFit | None = None


def _negatives(design: Design, splitter: Splitter, batch: Batch) -> int:
    negative = design.values(design.formula.response, batch) < 0
    return int(splitter.trains(batch[negative]).sum()) if negative.any() else 0


def _has_floor(model: Model, study: Study) -> bool:
    """Where the response is never negative, and zero means the same on the modelled scale."""
    scale = scale_of(model.design.formula.response)
    negatives = partial(_negatives, model.design, study.splitter)
    if (scale and scale.is_log) or study.n < ROWS_FOR_FLOOR or negatives(study.sample):
        return False
    return len(study.sample) == study.n or not study.rows.reduce(negatives, LIGHT)


def _features(block: Block, fewest_rows: int) -> Features:
    """Of a wide design, the columns that move the fit most."""
    fit = block.model.fit
    moved = np.abs(fit.slopes) * block.matrix[:, :-1].std(axis=0)
    columns = sorted(sorted((j for j in fit.columns if j), key=lambda j: -moved[j])[:_MOST_FEATURES])
    ends = np.array([np.quantile(blurred(block.matrix[:, j], fewest_rows), [0.002, 0.998]) for j in columns]).reshape(
        -1, 2
    )
    values = np.clip(block.matrix[:, columns], *ends.T)
    sd = values.std(axis=0)
    return Features(
        columns, least=ends[:, 0], greatest=ends[:, 1], mean=values.mean(axis=0), sd=np.where(sd > 0, sd, 1)
    )


def _sample(study: Study) -> Batch:
    sample = subsample(study, SAMPLE_ROWS)
    return sample[np.argsort(mix(study.splitter.identity(sample)))]  # so that ties do not go by the file's order


class _Trial:
    """Both kinds on a sample of the training rows."""

    def __init__(self, model: Model, study: Study, floor: bool, along: str | None = None) -> None:
        self.model, self.study, self.floor, self.along, splitter = model, study, floor, along, study.splitter
        sample = _sample(study)
        block = Block(model, sample)
        self.block = block = Block(model, sample[np.isfinite(block.free)]) if np.isnan(block.free).any() else block
        keys = splitter.key(block.batch)
        self.cuts = np.unique(np.quantile(keys, np.arange(1, _FOLDS) / _FOLDS, method="lower"))
        self.fold = np.searchsorted(self.cuts, keys)
        # Absorbed effects have seen every fold, so rows are then left out one at a time.
        self.dependent = bool(splitter.group or splitter.time) and not model.design.absorbed
        self.error, self.outlook = block.deleted, block.outlook_of_others
        if self.dependent:
            self.error = out_of_fold(block.basis, block.pearson, self.fold) / block.root_weight
            self.outlook = replace(block.outlook, fitted=block.observed - self.error)
        self.features = _features(block, study.fewest_rows)
        self._columns = self.features.of(block.matrix)

    @property
    def is_possible(self) -> bool:
        """Each fold's shape needs two other folds to be tuned on."""
        return len(np.unique(self.fold)) > 2 and bool(np.isfinite(self.error).all())

    def calibrated(self, rows: Array) -> Intervals:
        misses = UnseenErrors(
            fitted=self.outlook.place[rows],
            columns=self._columns[rows],
            spread=self.outlook.spread[rows],
            error=self.error[rows],
            inflation=self.outlook.inflation[rows],
            fold=self.fold[rows] if self.dependent else None,
        )
        if self.along:
            places = self.block.batch.numbers[self.along][rows]
            reference = Reference.learn(misses, self.along, places, self.study.fewest_rows)
            return Intervals(self.floor, self.features, reference=reference)
        shape = ErrorShape.learn(misses, self.model.confidence, self.study.fewest_rows)
        return Intervals(self.floor, self.features, shape)

    def cross_fit(self) -> CrossFit:
        shaped = [self.calibrated(self.fold != fold) for fold in range(len(self.cuts) + 1)]
        return CrossFit(self.study.splitter, self.cuts, shaped)

    def coverage(self, limits: Limits) -> Coverage:
        held = limits.hold(self.error)[np.argsort(tied(self.block.fitted), kind="stable")]
        tail = -(-len(held) // 10)
        return Coverage(
            all=held.mean(), low=held[:tail].mean(), high=held[-tail:].mean(), width=np.mean(limits.high - limits.low)
        )


def _is_short(coverage: Coverage, n: int, confidence: float) -> bool:
    """Clearly, and by enough to matter."""
    parts = ((coverage.all, n), (coverage.low, -(-n // 10)), (coverage.high, -(-n // 10)))
    tolerated = confidence - (1 - confidence) / 4
    return any(
        share < tolerated and chance_of_at_most(round(share * rows), rows, confidence) < _SHORT_P
        for share, rows in parts
    )


def unseen_z(model: Model, study: Study, cross_fit: CrossFit | None) -> tuple[Block, Array]:
    """A sample of the training rows, each with its z under a fit and a distribution that the others gave."""
    if cross_fit:
        trial = _Trial(model, study, model.intervals.floor)
        return trial.block, model.direction * cross_fit.z(trial.block, trial.outlook, trial.error)
    block = Block(model, _sample(study))
    z = model.intervals.z(block.outlook_of_others, block.deleted, model.confidence)
    return block, model.direction * z if model.fit.sse else np.full(len(z), np.nan)


def _check_along(along: str, design: Design, study: Study) -> None:
    if study.columns[along].date:
        cause = f"{along} holds dates, and a centile chart runs along a number."
        raise ConfigError("centiles.along", cause, "Name a numeric predictor, such as age.")
    if not study.columns[along].number or any(
        along in node.names and design.levels_of(node) for node in design.formula.factors
    ):
        cause = f"{along} enters the model as a category, and a centile chart runs along a number."
        raise ConfigError("centiles.along", cause, "Name a numeric predictor, such as age, without C().")


def choose_intervals(model: Model, study: Study, wanted: str, along: str | None = None) -> Chosen:
    """`along` is the predictor that reference limits follow."""
    if along:
        _check_along(along, model.design, study)
    if wanted == "classical":
        return Chosen(CLASSICAL, IntervalChoice("classical", "requested", floor=False))
    floor, confidence = _has_floor(model, study), model.confidence
    plain = Intervals(floor)
    if not model.fit.sse or model.fit.df < FEWEST_DF or not (trial := _Trial(model, study, floor, along)).is_possible:
        return Chosen(plain, IntervalChoice("classical", "few_rows", floor))
    cross_fit = trial.cross_fit()
    usual, shaped = plain.limits(trial.outlook, confidence), cross_fit.limits(trial.block, trial.outlook)
    before, after = (limits.score(trial.error, confidence) * trial.block.root_weight for limits in (usual, shaped))
    gain = gain_of(before, after, units_of(trial.block.batch, study.splitter))
    n, classical = len(trial.error), trial.coverage(usual)
    short = _is_short(classical, n, confidence)
    reason: Reason
    if wanted == "calibrated":
        reason = "requested"
    elif short:
        reason = "short" if gain.share > -0.05 else "no_better"
    else:
        reason = "sharper" if gain.z > _CLEAR_Z and gain.share > _LEAST_GAIN else "holds"
    keeps_classical = reason in ("holds", "no_better")
    intervals = plain if keeps_classical else trial.calibrated(np.ones(n, bool))
    choice = IntervalChoice(
        intervals.kind,
        reason,
        floor,
        n=n,
        classical=classical,
        calibrated=trial.coverage(shaped),
        score_ratio=1 - gain.share,
    )
    return Chosen(intervals, choice, None if keeps_classical else cross_fit)
