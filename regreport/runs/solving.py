"""`predict --solve`: a predictor's value for each new sample, read from its response."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from regreport.backends.exports import from_rows
from regreport.config.lags import lags_in
from regreport.config.schema import Config
from regreport.config.weights import WeightRule, weight_columns
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch
from regreport.data.columns import Column
from regreport.data.readers.source import Source
from regreport.data.screening import is_missing
from regreport.errors import ConfigError, DataError
from regreport.model.inverse import FittedCurve
from regreport.model.prediction import Model
from regreport.parallel import Pool
from regreport.runs.extras import response_columns
from regreport.runs.mixed import Sources, members, shared_columns
from regreport.runs.replicates import Samples, averaged, joined
from regreport.runs.saved import GroupModels, Saved
from regreport.runs.scoring import for_new_rows, new_rows
from regreport.text import brief, fold, listing

_BLOCK = 4096
"""Samples at a time, each with a few hundred points of its curve."""
_NUMBERS = ("estimate", "ci_low", "ci_high")


def as_groups(saved: Saved | GroupModels) -> GroupModels:
    return saved if isinstance(saved, GroupModels) else GroupModels([], {(): saved})


def _range(model: Model, column: Column) -> list[float]:
    name, formula = column.name, model.design.formula
    if lags_in(formula.predictors):
        raise ConfigError("--solve", "The model has lags, so one row is not enough to solve it.", "Fit it without.")
    as_levels = any(model.design.levels_of(node) or node.aspect for node in formula.factors if name in node.names)
    if as_levels or column.date or not column.number or name in formula.response.names:
        raise ConfigError("--solve", f"{name} is not a plain number in the model.", "Name a numeric predictor.")
    if not (model.domain and name in model.domain.ranges):
        raise DataError("model.json", f"It does not hold the range of {name}.", "Run the report again.")
    return model.domain.ranges[name]


def _curve(model: Model, column: Column, rows: Batch) -> FittedCurve:
    """Refuses one that could give a response two values."""
    name, (low, high) = column.name, _range(model, column)
    at_low = replace(rows[:1], numbers=rows[:1].numbers | {name: np.array([low])})
    own = (node for node in model.design.formula.factors if node.names == (name,))
    # Where rows are withheld the range is rounded outwards, perhaps onto a zero that has no log.
    start = (
        low if all(np.isfinite(model.design.values(node, at_low)).all() for node in own) else low + (high - low) / 100
    )
    curve = FittedCurve(model, name, low=start, high=high, rows=rows)
    if (turns := curve.is_known & ~curve.is_monotone).any():
        cause = (
            f"The fitted curve is not monotone in {name} from {brief(low)} to {brief(high)}: it turns or is flat near "
            f"{brief(curve.turning_point(int(turns.argmax())), 2)}, so one response may stand for several values."
        )
        raise DataError("--solve", cause, "Fit a simpler curve, or keep to one side of that point with `data.filter`.")
    return curve


@np.errstate(all="ignore")
def _solved(model: Model, columns: Mapping[str, Column], name: str, samples: Samples) -> dict[str, Array]:
    formula, repairs = model.design.formula, model.design.repairs
    read = replace(samples.rows, numbers=samples.rows.numbers | {name: np.zeros(len(samples.rows))})
    rows = repairs.apply(read)
    curve, (least, greatest) = _curve(model, columns[name], rows), _range(model, columns[name])
    others = [own for own in (*formula.predictors, *formula.absorb) if own != name]
    response_is_missing = np.logical_or.reduce([is_missing(rows, own) for own in formula.response.names])
    reasons = {
        f"{listing(formula.response.names)} is missing": (samples.count == 0) & response_is_missing,
        f"{formula.response} is undefined": samples.count == 0,
        "its replicates differ in another column of the model": samples.differ,
    }
    for own in others:
        reasons[f"{own} is missing"] = is_missing(rows, own)
        if columns[own].known and own in rows.factors:
            reasons[f"{own} has a new level"] = rows.factors[own].recode(columns[own].known) < 0
    for node in formula.factors:
        if levels := model.design.levels_of(node):
            reasons[f"{node.names[0]} has a new level"] = factor_of(node, rows).recode(levels) < 0
    reasons["the training rows do not determine a curve"] = np.broadcast_to(~curve.is_known, len(rows))
    response = np.where(np.logical_or.reduce(list(reasons.values())), np.nan, samples.response)
    estimate = curve.solve(response)
    by_rule = isinstance(model.weights, WeightRule) or model.weights == name
    weight = samples.count * curve.weights_at(estimate) if by_rule else samples.weight
    weight = weight / (1 + (samples.count - 1) * model.shared_error)  # the design effect of rows that share an error
    low, high = curve.limits(estimate, response, weight)
    reasons |= {
        "the curve never reaches this response": np.isnan(estimate),
        "no weight at this value, so no interval": np.isnan(weight),
        "the interval is unbounded": np.isinf(low) & np.isinf(high),
        "the interval is unbounded below": np.isinf(low),
        "the interval is unbounded above": np.isinf(high),
        "below the range of the standards": estimate < least,
        "above the range of the standards": estimate > greatest,
    }
    reasons |= {f"{own} was filled": marked for own, marked in repairs.filled(read).items()}
    reasons |= {f"{own} has a new level, which was pooled": marked for own, marked in repairs.unseen(read).items()}
    return {
        "estimate": estimate,
        "ci_low": np.where(np.isinf(low), np.nan, low),
        "ci_high": np.where(np.isinf(high), np.nan, high),
        "extrapolated": (estimate < least) | (estimate > greatest) | np.isfinite(response) & np.isnan(estimate),
        "reason": np.select(list(reasons.values()), np.array(list(reasons), object), np.array("", object)),
    }


@dataclass(frozen=True)
class Solver:
    groups: GroupModels
    asked: str
    """The predictor, as the user spelt it."""
    replicates: str | None

    @cached_property
    def name(self) -> str:
        each = [model.design.formula.predictors for model, _, _ in self.groups.fitted.values()]
        common = [name for name in each[0] if all(name in own for own in each)]
        for name in sorted(common, key=lambda name: name != self.asked):
            if fold(name) == fold(self.asked):
                return name
        remedy = f"Name one of its own: {listing(common)}." if common else "Fit a model that has it."
        raise ConfigError("--solve", f"{self.asked} is not a predictor of the model.", remedy)

    @cached_property
    def shown(self) -> list[str]:
        return [name for name in self.groups.shown if name != self.name]

    @cached_property
    def wanted(self) -> list[str]:
        """The columns that a file must have."""
        formula = self.groups.first.model.design.formula
        for model, columns, _ in self.groups.fitted.values():
            _range(model, columns[self.name])
        return [*self.shown, *formula.absorb, *formula.response.names]

    def _columns(self, source: Source, config: Config) -> dict[str, Column]:
        each = [
            {name: for_new_rows(own, model, config) for name, own in {**kept, **response_columns(model, kept)}.items()}
            for model, kept, _ in self.groups.fitted.values()
        ]
        every = shared_columns([for_new_rows(own, self.groups.first.model, config) for own in self.groups.by], each)
        every.pop(self.name)
        read = {name: own for name, own in every.items() if name in self.wanted or source.matches(name)}
        for name in self.wanted:
            source.position(name, "data")
        if self.replicates:
            source.position(self.replicates, "--replicates")
            name = self._naming(read) or self.replicates
            read[name] = replace(read.get(name, Column(name)), key=True)
        return read

    def _naming(self, columns: Mapping[str, Column]) -> str | None:
        """The column that names the samples, where it is among these."""
        wanted = self.replicates or self.groups.first.id
        return next((name for name in columns if wanted and fold(name) == fold(wanted)), None)

    def _samples(self, batch: Batch, columns: Mapping[str, Column]) -> Samples:
        model, naming = self.groups.first.model, self._naming(columns)
        formula, by_rule = model.design.formula, isinstance(model.weights, WeightRule)
        weighing = (name for name in weight_columns(model.weights) if by_rule and name not in formula.response.names)
        return averaged(
            batch if naming in (None, self.groups.first.id) else replace(batch, ids=None),
            model.design.values(formula.response, batch),
            model.weights_of(batch),
            column=naming,
            by=[column.name for column in self.groups.by],
            shared=[name for name in (*self.shown, *formula.absorb, *weighing) if name in columns],
        )

    def _table(self, columns: Mapping[str, Column], samples: Samples) -> pa.RecordBatch:
        rows, scale = samples.rows, self.groups.first.model.scale
        values: dict[str, Array] = {name: np.full(len(rows), np.nan) for name in _NUMBERS}
        values |= {"extrapolated": np.zeros(len(rows), bool)}
        values |= {"reason": np.full(len(rows), "its group has no model", object)}
        for group, places in members(rows, self.groups.by):
            if saved := self.groups.fitted.get(group):
                for key, own in _solved(saved.model, saved.columns, self.name, samples[places]).items():
                    values[key][places] = own
        given = {"observed": scale.back(samples.response) if scale else samples.response, "replicates": samples.count}
        return from_rows(
            rows, columns, self.shown, given | values | {"reason": pa.array(values["reason"], pa.string())}
        )

    def solved(self, sources: Sources, config: Config, pool: Pool, keep: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """A row for each sample. Where samples have names their rows are held, since replicates may lie anywhere."""
        (model, _, id), columns = self.groups.first, self._columns(next(sources()), config)
        naming = self._naming(columns)
        keep = list(dict.fromkeys([naming, *keep] if naming and naming != id else keep))

        def batches() -> Iterator[Batch]:
            done, awaited = 0, model.design.formula.response.names
            for source in sources():
                for batch in new_rows(columns, id, source, config, pool, done, None, keep=keep, awaited=awaited):
                    done += len(batch)
                    yield batch

        parts = (self._samples(batch, columns) for batch in ([joined(list(batches()))] if naming else batches()))
        blocks = (part[start : start + _BLOCK] for part in parts for start in range(0, len(part.rows), _BLOCK))
        return pool.map(partial(self._table, columns), blocks)


@dataclass
class SolvedAccount:
    """What the terminal is told."""

    rows: int = 0
    averaged: int = 0
    """Samples with more than one replicate."""
    extrapolated: int = 0
    unsolved: Counter[str] = field(default_factory=Counter)
    without_interval: Counter[str] = field(default_factory=Counter)

    def add(self, batch: pa.RecordBatch) -> None:
        estimate, low, high = (arrow.floats(batch[name]) for name in _NUMBERS)
        self.rows += len(batch)
        self.averaged += int((arrow.floats(batch["replicates"]) > 1).sum())
        self.extrapolated += int(arrow.mask(batch["extrapolated"]).sum())
        self.unsolved.update(batch["reason"].filter(np.isnan(estimate)).to_pylist())
        self.without_interval.update(batch["reason"].filter(np.isnan(low + high) & ~np.isnan(estimate)).to_pylist())
