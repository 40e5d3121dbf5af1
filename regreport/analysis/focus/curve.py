"""The adjusted mean along a numeric focus, and whether it bends."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regreport.analysis.focus.contrasts import estimable
from regreport.analysis.focus.plan import Plan
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.functions.quantiles import blurred
from regreport.model.inference import JointTest
from regreport.model.prediction import Model
from regreport.model.study import Study

_POINTS = 41
_DRAWN = (0.01, 0.99)
_SLACK = 0.02  # of the range: a round value just past the last row is no extrapolation to speak of


def _observed(study: Study, plan: Plan) -> Array:
    return blurred(study.sample.numbers[plan.variable], study.fewest_rows)


def _drawn(values: Array) -> Array:
    return np.linspace(float(np.quantile(values, _DRAWN[0])), float(np.quantile(values, _DRAWN[1])), _POINTS)


def curve_values(study: Study, plan: Plan) -> Array:
    """Evenly spaced to draw it, and at quantiles so that some lie between every two knots."""
    values = _observed(study, plan)
    return np.unique(np.concatenate([_drawn(values), np.quantile(values, np.linspace(0, 1, _POINTS))]))


def beyond_rows(study: Study, plan: Plan) -> list[float]:
    """The values of `at` that lie outside the rows, or a step that is longer than their range."""
    values = _observed(study, plan)
    slack = _SLACK * np.ptp(values)
    if plan.kind == "step":
        return [plan.step] if plan.step > np.ptp(values) + slack else []
    return [at for at in map(float, plan.values) if not values.min() - slack <= at <= values.max() + slack]


@dataclass(frozen=True)
class Curve:
    """In the response's own units, over the middle 98% of the focus."""

    x: Public[Array]
    estimate: Public[Array]
    ci_low: Public[Array]
    ci_high: Public[Array]

    @classmethod
    def of(cls, model: Model, x: Array, rows: Array, study: Study, plan: Plan) -> Self:
        drawn = np.isin(x, _drawn(_observed(study, plan)))
        found = model.inference.conditional().contrast(estimable(model, rows[drawn]))
        if not model.scale:
            return cls(x[drawn], estimate=found.estimate, ci_low=found.ci_low, ci_high=found.ci_high)
        low, high = model.scale.interval(found.ci_low, found.ci_high)
        return cls(x[drawn], estimate=model.scale.back(found.estimate), ci_low=low, ci_high=high)


def nonlinearity(model: Model, x: Array, rows: Array) -> JointTest | None:
    """That the curve is a straight line. None where the model allows only a line, or none, as log(x) does."""
    changes, along = estimable(model, rows - rows[0]), x - x[0]
    if not np.isfinite(changes).all() or not along.any():
        return None
    directions = changes @ model.inference.root
    line = along / np.linalg.norm(along)
    if np.linalg.norm(directions @ np.linalg.lstsq(directions, line, rcond=1e-9)[0] - line) > 1e-6:
        return None
    bends = changes - np.outer(line, line @ changes)
    if np.linalg.norm(bends @ model.inference.root) < 1e-7 * np.linalg.norm(directions):
        return None
    return model.inference.test_span(bends)
