"""Linear hypotheses on the coefficients, such as `Hgt = 0.1` or `a = b, c = 0`."""

from dataclasses import dataclass, field, replace

import numpy as np

from regreport.analysis.effects import Value
from regreport.analysis.moderators import held, weight_of_constant
from regreport.analysis.questions import Context, question
from regreport.analysis.restrictions import Restrictions, restrictions
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.errors import ConfigError
from regreport.functions.calendar import CATEGORIES
from regreport.functions.table import shaped
from regreport.model.design import Design
from regreport.model.prediction import Model
from regreport.model.rubin import fmi_of

_STEPWISE = {"name", "C", *CATEGORIES, *shaped("straight")}
"""Factors whose coefficient is the difference between two rows."""


@dataclass(frozen=True)
class LevelPair:
    variable: Public[str]
    level: Public[str]
    versus: Public[str]


@dataclass(frozen=True)
class Hypothesis:
    hypothesis: Public[str]
    df: Public[int]
    f: Public[float] = np.nan
    p_value: Public[float] = np.nan
    estimate: Public[float] = np.nan
    """With 1 df, the left side minus the right side."""
    std_error: Public[float] = np.nan
    ci_low: Public[float] = np.nan
    ci_high: Public[float] = np.nan
    fmi: Public[float | None] = None
    ratio: Public[list[float] | None] = None
    """The estimate and its limits as ratios, where it is a difference in a log response."""
    levels: LevelPair | None = None
    """Set where it says that two levels do not differ."""
    given: Public[dict[str, Value]] = field(default_factory=dict)
    """Where it is evaluated, if it is about the intercept or a term inside an interaction."""
    averaged: Public[list[str]] = field(default_factory=list)
    """Predictors over whose training values it is averaged instead."""


def _on_fitted_columns(rows: Array, offered: Design, fitted: Design) -> Array | None:
    """None where they use a coefficient that selection dropped."""
    if offered.names == fitted.names:
        return rows
    places = {name: column for column, name in enumerate(fitted.names)}
    moved = np.zeros((len(rows), fitted.width + 1))
    moved[:, -1] = rows[:, -1]
    for column in np.flatnonzero(rows[:, :-1].any(axis=0)):
        if offered.names[column] not in places:
            return None
        moved[:, places[offered.names[column]]] = rows[:, column]
    return moved


def _independent(stated: Restrictions, key: str) -> Array:
    """As many rows as there are distinct restrictions."""
    rows = stated.rows
    # On one scale, so that no restriction or constant passes for rounding beside a larger one.
    sizes = np.abs(rows[:, :-1]).max(axis=1, keepdims=True)
    scaled = rows / np.where(sizes > 0, sizes, 1)
    units = np.append(np.ones(rows.shape[1] - 1), np.abs(scaled[:, -1]).max() or 1)
    scaled /= units
    rank = np.linalg.matrix_rank(scaled[:, :-1]) if np.isfinite(scaled).all() else 0
    if not rank and stated.mentions and not any(mention.columns for mention in stated.mentions):
        cause = "It names only a reference level, whose coefficient is zero by definition."
        raise ConfigError(key, cause, "Compare another level with it, as in `Sex[male] = Sex[female]`.")
    if not rank or (len(rows) > rank and np.linalg.matrix_rank(scaled) > rank):
        raise ConfigError(key, "It tests nothing, or contradicts itself.", "State each restriction once.")
    if rank == 1:  # as written, so that the estimate keeps its sign and scale
        return np.asarray(rows[rows[:, :-1].any(axis=1)][:1])
    return rows if rank == len(rows) else np.linalg.svd(scaled, full_matrices=False)[2][:rank] * units


def _is_difference(row: Array, design: Design) -> bool:
    """Whether it compares fitted values, so that undoing a log gives a ratio. An elasticity or a mean does not."""
    used = (node for span in design.spans if row[span.columns].any() for node in span.factors)
    has_mean = weight_of_constant(row[None, :-1], design).any()
    return not (has_mean or row[-1]) and all(node.op in _STEPWISE for node in used)


def _level_pair(row: Array, design: Design) -> LevelPair | None:
    used = [span for span in design.spans if row[span.columns].any()]
    if row[0] or row[-1] or len(used) != 1 or len(used[0].factors) != 1:
        return None
    span, node = used[0], used[0].factors[0]
    levels, weights = design.levels_of(node) or (), row[span.columns]
    if span.width == len(levels) - 1:
        weights = np.append(-weights.sum(), weights)
    if not levels or sorted(weights[weights != 0]) != [-1, 1]:
        return None
    return LevelPair(variable=node.variables[0], level=levels[weights.argmax()], versus=levels[weights.argmin()])


def _estimated(found: Hypothesis, row: Array, model: Model) -> Hypothesis:
    contrast = model.inference.contrast(row[None, :-1], constant=row[-1])
    estimate, low, high = (float(values[0]) for values in (contrast.estimate, contrast.ci_low, contrast.ci_high))
    ratio = None
    if model.scale and model.scale.is_log and _is_difference(row, model.design):
        ratio = model.scale.back(np.array([estimate, low, high])).tolist()
    return replace(
        found,
        estimate=estimate,
        std_error=float(contrast.std_error[0]),
        ci_low=low,
        ci_high=high,
        fmi=fmi_of(contrast, 0),
        ratio=ratio,
        levels=_level_pair(row, model.design),
    )


def _judged(text: str, key: str, context: Context) -> Hypothesis:
    """It is read against the design before any selection. A hypothesis on a term that was dropped is undefined."""
    model, offered = context.model, context.estimate.folds.design
    try:
        stated = restrictions(text, offered, context.table.columns)
    except ValueError as error:
        raise ConfigError(key, str(error), "Write it as `Age = 0, Sex[male] = 0.1`.") from None
    if offered.absorbed and stated.rows[:, 0].any():
        cause = "It uses the intercept, whose place the absorbed effects take."
        raise ConfigError(key, cause, "State it in terms of the other coefficients.")
    independent = _independent(stated, key)
    rows, written = (_on_fitted_columns(own, offered, model.design) for own in (independent, stated.rows))
    if rows is None or written is None:
        return Hypothesis(text, df=len(independent))
    if written[:, model.fit.aliased].any():
        raise ConfigError(key, "It uses a coefficient that is aliased.", "Leave that one out.")
    joint, where = model.inference.test(rows[:, :-1], constant=rows[:, -1]), held(written[:, :-1], model.design)
    found = Hypothesis(text, df=joint.df, f=joint.f, p_value=joint.p_value, given=where.given, averaged=where.averaged)
    return _estimated(found, rows[0], model) if joint.df == 1 else found


@question()
def hypotheses(context: Context) -> list[Hypothesis]:
    stated = context.config.model.hypotheses
    return [_judged(text, f"model.hypotheses.{index}", context) for index, text in enumerate(stated)]
