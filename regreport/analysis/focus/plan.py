"""Which values of the focus are compared. It follows from the rows alone, so every model of a run shares it."""

from dataclasses import dataclass, field
from datetime import date
from itertools import combinations

import numpy as np

from regreport import limits
from regreport.analysis.questions import Context, question
from regreport.config.schema import Focus
from regreport.data.arrow import Array
from regreport.data.batch import Batch, Factor
from regreport.data.cells import read_level
from regreport.data.evaluate import evaluate
from regreport.errors import ConfigError, ModelError
from regreport.functions.calendar import aspect_named, period_for
from regreport.functions.knots import Knot
from regreport.functions.table import LEARNING
from regreport.model.learning import is_categorical
from regreport.model.study import Study, levels_of

_MOST_RANDOMISED_DOSES = 8


@dataclass(frozen=True)
class Plan:
    variable: str
    kind: str
    """`levels` and `at` compare set values. `step` moves each row's own value."""
    settings: Batch
    """A row for each value that the focus is set to, the reference first."""
    pairs: list[tuple[int, int]]
    """The two settings of each contrast: the level, and what it is compared with."""
    adjust: str
    equal: bool
    """Whether the other predictors' levels count equally."""
    step: float = 0
    levels: tuple[str, ...] = ()
    """The groups that the rows fall into. A continuous focus has none."""
    codes: list[float] = field(default_factory=list)
    """The number of each group, where the column holds numbers."""
    whole_dates: bool = False
    """Whether the settings are dates that the config names."""

    @property
    def values(self) -> list[float | str]:
        return list(self.levels) if self.kind == "levels" else list(self.settings.numbers[self.variable].tolist())

    def sets(self, variable: str) -> bool:
        """Dates that the config names bring their own weekday and season. A step along a date is its trend alone."""
        aspect = aspect_named(variable) if self.whole_dates else None
        return variable == self.variable or bool(aspect and aspect.column == self.variable)

    def sizes(self, counts: Array) -> dict[float | str, int]:
        """From a count for each of `levels`, the count for each of `values` that has a group."""
        if self.kind == "step":
            return {}
        return dict(zip(self.levels if self.kind == "levels" else self.codes, counts.tolist(), strict=False))

    def group_of(self, batch: Batch) -> Array:
        """Each row's place in `levels`, and -1 for none."""
        if not self.codes and self.levels:
            return batch.factors[self.variable].recode(self.levels)
        groups = np.full(len(batch), -1)
        for place, code in enumerate(self.codes):
            groups[batch.numbers[self.variable] == code] = place
        return groups


def numbers_batch(name: str, values: Array | list[float]) -> Batch:
    return Batch(np.arange(len(values)), {name: np.array(values, float)}, {})


def levels_batch(name: str, levels: tuple[str, ...], study: Study) -> Batch:
    """A row for each level, with its number too where a formula computes with the column."""
    places, sample = np.arange(len(levels)), study.sample
    numbers = {}
    if name in sample.numbers:
        known = dict(zip(sample.factors[name].recode(levels).tolist(), sample.numbers[name].tolist(), strict=True))
        numbers[name] = np.array([known.get(place, np.nan) for place in range(len(levels))])
    return Batch(places, numbers, {name: Factor(places, levels)})


def has_levels(name: str, context: Context) -> bool:
    """Whether the main model takes the column as a category."""
    columns, factors = context.study.columns, context.usage.formula.factors
    as_dummies = any(is_categorical(node, columns) for node in factors if node.variables == (name,))
    return as_dummies or not columns[name].number or (columns[name].categorical and columns[name].factor)


def _pairs(settings: Focus, count: int) -> list[tuple[int, int]]:
    if settings.contrasts == "reference":
        return [(level, 0) for level in range(1, count)]
    pairs = [(level, versus) for versus, level in combinations(range(count), 2)]
    if len(pairs) > limits.CONTRASTS:
        cause = f"{count} levels make {len(pairs)} pairs; the limit is {limits.CONTRASTS}."
        raise ConfigError("focus.contrasts", cause, "Compare each with the reference, or merge levels.")
    return pairs


def _adjustment(settings: Focus, contrasts: int) -> str:
    if contrasts < 2:
        return "none"
    return settings.adjust or ("tukey" if settings.contrasts == "pairwise" else "dunnett")


def _check_levels(name: str, count: int, settings: Focus) -> None:
    if settings.at:
        cause = f"{name} is a category, and `at` is for a numeric focus."
        raise ConfigError("focus.at", cause, f"Remove it. `variables.{name}.reference` chooses the reference.")
    if count > limits.FOCUS_LEVELS:
        cause = f"{name} has {count:,} levels; the limit for a focus is {limits.FOCUS_LEVELS}."
        raise ModelError("focus.variable", cause, "Merge levels, or choose another column.", public=cause)


def _positions(values: list[float | date], name: str, study: Study) -> list[float]:
    holds_dates = study.columns[name].date
    if any(isinstance(value, date) != holds_dates for value in values):
        kind, example = ("dates", "[2024-01-01, 2024-07-01]") if holds_dates else ("numbers", "[30, 50]")
        raise ConfigError(
            "focus.at", f"{name} holds {kind}, and these are not all {kind}.", f"Write them as {example}."
        )
    return [Knot.of_date(value.isoformat()).position if isinstance(value, date) else value for value in values]


def _check_defined(values: Batch, context: Context) -> None:
    for node in (own for factor in context.usage.formula.factors for own in factor.walk()):
        fixed = not any(own.op in LEARNING or own.aspect for own in node.walk())
        if fixed and node.names == tuple(values.numbers) and not (known := np.isfinite(evaluate(node, values))).all():
            cause = f"{node} is undefined at {values.numbers[node.names[0]][~known][0]:g}."
            raise ConfigError("focus.at", cause, "Choose values within the range of the data.")


@question()
def focus_plan(context: Context) -> Plan | None:
    name, settings, study = context.usage.focus, context.config.focus, context.study
    if not name or not settings:
        return None
    kind, step, levels, codes = "levels", 0.0, tuple[str, ...](), []
    if has_levels(name, context):
        levels = levels_of(study.columns[name], study.census)
        _check_levels(name, len(levels), settings)
        values = levels_batch(name, levels, study)
    else:
        distinct = np.unique(study.sample.numbers[name]).tolist()
        if len(distinct) <= (_MOST_RANDOMISED_DOSES if settings.randomised else 2):
            codes, levels = distinct, tuple(map(read_level, distinct))
        if settings.at:
            kind, values = "at", numbers_batch(name, _positions(settings.at, name, study))
            _check_defined(values, context)
        elif name not in context.usage.formula.variables:
            cause = f"The model has no trend in {name}, so there is no step whose effect could be given."
            raise ConfigError(
                "focus.variable", cause, f"Add {name} itself to the formula, or list dates in `focus.at`."
            )
        elif len(distinct) <= 2 and not study.columns[name].per:
            values = numbers_batch(name, distinct)
        else:
            usual = period_for(np.ptp(distinct)) if study.columns[name].date else round_step(study.sample.numbers[name])
            kind, step = "step", study.columns[name].per or usual
            values = numbers_batch(name, [0, step])
    if len(values) < 2:
        cause = f"{name} has the same value in every row that is used, so it has no effect to estimate."
        raise ModelError("focus.variable", cause, "Check the filter and the missing values.", public=cause)
    pairs = _pairs(settings, len(values))
    return Plan(
        variable=name,
        kind=kind,
        settings=values,
        pairs=pairs,
        adjust=_adjustment(settings, len(pairs)),
        equal=settings.average == "equal",
        step=step,
        levels=levels,
        codes=codes,
        whole_dates=kind == "at" and study.columns[name].date,
    )


def round_step(values: Array) -> float:
    """A step of 1 says little of a variable that spreads over thousands, or over thousandths."""
    spread = values.std()
    return 1.0 if not spread or 0.2 < spread < 100 else float(10.0 ** np.floor(np.log10(spread)))
