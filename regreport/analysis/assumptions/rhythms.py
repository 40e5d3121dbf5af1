"""Do the residuals follow the clock or the calendar? Squares and cubes along a date would never show that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from regreport.analysis.assumptions.verdict import DETECTION, Assumption, Check, Departure, missed_pattern
from regreport.config.expressions import Node, column
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.evaluate import evaluate
from regreport.days import YEAR
from regreport.model.block import Block
from regreport.model.prediction import Model
from regreport.model.study import Study
from regreport.wording import say

CYCLE_DAYS = {"hour": 1.0, "weekday": 7.0, "season": YEAR}
_STRETCH_DAYS = {"hour": 1 / 24, "weekday": 1.0, "season": YEAR / 8}
"""Rows within one such stretch may share their errors, as in a run of bad weather."""
_FEWEST_CYCLES = 1.9
"""A pattern is one that repeats. Two calendar years span a little less than two cycles."""
_WAVES, _MOST_BENDS = 2, 8


def dates_in(model: Model, study: Study, order: str | None) -> list[str]:
    names = dict.fromkeys(filter(None, (order, *model.design.formula.predictors)))
    return [name for name in names if study.columns[name].date and name in study.sample.numbers]


def repeats(kind: str, days: Array) -> bool:
    return bool(np.ptp(days) >= _FEWEST_CYCLES * CYCLE_DAYS[kind])


def _columns(kind: str, name: str, batch: Batch) -> Array:
    if kind == "season":
        return evaluate(Node(kind, (column(name),), options=(_WAVES,)), batch).T
    values = evaluate(Node(kind, (column(name),)), batch)
    return np.asarray(values[:, None] == np.unique(values)[1:], float)


def _drift(days: Array) -> Array:
    """A trend too slow to be a season. Left in the residuals, it would hide one."""
    degree = int(np.clip(np.ptp(days) / YEAR - 1, 1, _MOST_BENDS))
    columns = np.polynomial.legendre.legvander(2 * (days - days.min()) / np.ptp(days) - 1, degree)[:, 1:]
    return np.asarray(columns / np.sqrt(len(days)))


def _beyond(basis: Array, values: Array) -> Array:
    return np.asarray(values - basis @ np.linalg.lstsq(basis, values)[0])


def _clustered_p(effects: Array, scores: Array, stretches: Array) -> float:
    """Hotelling's T² on the stretches' sums, so that slow drifts are not taken for a pattern."""
    places = np.unique(stretches, return_inverse=True)[1]
    sums = np.array([np.bincount(places, own) for own in scores.T])
    df, count = sums.shape
    if count <= df:
        return 1.0
    return float(fdtrc(df, count - df, effects @ np.linalg.pinv(sums @ sums.T) @ effects * (count - df) / count / df))


def _rhythm(block: Block, kind: str, name: str) -> tuple[Departure, Check] | None:
    """None where the model already holds the pattern, or the rows cannot show it."""
    days, fit, n = block.batch.numbers[name], block.model.fit, len(block.batch)
    if not repeats(kind, days) or not (added := _columns(kind, name, block.batch)).size:
        return None
    root_weight, drift = np.sqrt(block.weight)[:, None], _drift(days)
    added, known = added * root_weight, np.column_stack([block.basis, drift * root_weight])
    left = _beyond(known, np.column_stack([added / np.linalg.norm(added, axis=0).clip(1e-300), block.pearson]))
    directions, sizes, _ = np.linalg.svd(left[:, :-1], full_matrices=False)
    new, residual = directions[:, sizes > 1e-5], left[:, -1]
    df = new.shape[1]
    if not df or (rest_df := fit.df - (fit.n - n) - df - drift.shape[1]) < df:
        return None
    effects = new.T @ residual
    remainder = residual - new @ effects
    gain, rest = effects @ effects, max(remainder @ remainder, 1e-15 * residual @ residual) / rest_df
    f = gain / df / rest
    stretches = np.floor(days / _STRETCH_DAYS[kind] + 1e-6)
    p_value = max(fdtrc(df, rest_df, f), _clustered_p(effects, new * remainder[:, None], stretches))
    size, bound = missed_pattern(gain, df, noise=rest, total=n * float(fit.variance))
    return Departure(size, bound, p_value, name, kind), Check(say(f"test_{kind}"), f, [df, rest_df], p_value, name)


def _rhythms(block: Block, names: Sequence[str]) -> Iterator[tuple[Departure, Check]]:
    return filter(None, (_rhythm(block, kind, name) for name in names for kind in CYCLE_DAYS))


def with_rhythms(found: Assumption, model: Model, study: Study, order: str | None) -> Assumption:
    """The verdict on linearity, overruled by a clear pattern that is larger than any curve. Judged on the sample."""
    if not (dates := dates_in(model, study, order)):
        return found
    tried = list(_rhythms(Block(model, study.sample), dates))
    found = replace(found, tests=[*found.tests, *(test for _, test in tried)])
    least = max(found.tolerance, found.size if found.verdict == "problem" else 0)
    clear = [own for own, _ in tried if own.p_value * len(tried) < DETECTION / 2 and own.size > least]
    if not clear:
        return found
    worst = max(clear, key=lambda own: own.size)
    return Assumption(
        verdict="problem",
        tolerance=found.tolerance,
        size=worst.size,
        upper_bound=worst.upper_bound,
        p_value=worst.p_value * len(tried),
        along=worst.along,
        shape=worst.shape,
        tests=found.tests,
    )
