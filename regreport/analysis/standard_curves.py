"""The curves and weights that laboratories use for a calibration, and which of them suits some standards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from regreport.analysis.advice.trials import bench_for
from regreport.config.expressions import quote
from regreport.config.formula import parse_formula
from regreport.config.weights import WeightRule
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.evaluate import evaluate
from regreport.disclosure import Public
from regreport.model.inverse import FittedCurve
from regreport.model.prediction import Model
from regreport.model.study import Study

TOLERANCE = 15
"""Of a recovery, in percent of the nominal value. Bioanalytical guidance commonly allows this much."""
_PER_COEFFICIENT, _PER_DEVICE = 8, 2
"""The deviance that a further coefficient must save; and that weights, or a log, must."""
_SPARE_STANDARDS = 2
"""Beyond a bent curve's coefficients. With fewer, any curve would pass through them."""


@dataclass(frozen=True)
class CurveChoice:
    formula: Public[str]
    weights: Public[str | None]
    failing: Public[int]
    """The standards that it does not read back within the tolerance."""
    cost: Public[float]
    """Its deviance in the response's own units, with a price for each complication."""

    def is_clearly_better_than(self, other: "CurveChoice") -> bool:
        return (self.failing, self.cost + _PER_COEFFICIENT) < (other.failing, other.cost)


def read_back(model: Model, name: str, rows: Batch) -> tuple[Array, bool]:
    """Each row's value of the predictor, as the fit reads it from the response; and whether the fit is monotone."""
    known = rows.numbers[name]
    curve = FittedCurve(model, name, low=known.min(), high=known.max(), rows=rows)
    return curve.solve(model.design.values(model.design.formula.response, rows)), bool(curve.is_monotone.all())


def judge_curve(model: Model, name: str, rows: Batch) -> CurveChoice:
    formula, fit = model.design.formula, model.fit
    nominal, which, counts = np.unique(rows.numbers[name], return_inverse=True, return_counts=True)
    means = np.bincount(which, read_back(model, name, rows)[0]) / counts
    recovered = (np.abs(100 * means / nominal - 100) <= TOLERANCE) | (nominal == 0)  # a blank has no recovery
    deviance = fit.n * np.log(fit.sse / fit.n) - np.log(model.weights_of(rows)).sum()
    if model.scale:
        deviance -= 2 * model.scale.log_jacobian(model.design.values(formula.response, rows)).sum()
    devices = bool(model.weights) + any(
        node.op == "log" for factor in (formula.response, *formula.factors) for node in factor.walk()
    )
    price = _PER_COEFFICIENT * len(fit.columns) + _PER_DEVICE * devices
    scarcity = fit.n / max(fit.df - 1, 0.5)  # as in the corrected AIC: few rows flatter any further coefficient
    return CurveChoice(
        formula=str(formula),
        weights=model.weights and str(model.weights),
        failing=int((~recovered).sum()),
        cost=float(deviance + price * scarcity),
    )


def _candidates(response: str, name: str, rows: Batch) -> Iterator[tuple[str, WeightRule | None]]:
    y, x, nominal = quote(response), quote(name), np.unique(rows.numbers[name])
    bends = [df for df in (2, 3, 4) if df + 1 + _SPARE_STANDARDS <= len(nominal)]
    plain = [f"{y} ~ {x}", *([f"{y} ~ {x} + I({x}^2)"] if bends else [])]
    if nominal[0] < 0:
        yield from product(plain, [None])
        return
    # A blank has no log and no reciprocal, so about the lowest standard is added to each value.
    positive = x if nominal[0] else f"{x} + {float(f'{nominal[1]:.1g}'):g}"
    divisor = x if nominal[0] else f"({positive})"
    logs = [f"log({positive})", *(f"ns(log({positive}), {df})" for df in bends)]
    weights = [None, WeightRule(f"1 / {divisor}"), WeightRule(f"1 / {divisor}^2")]
    yield from product([*plain, *(f"{y} ~ {term}" for term in logs)], weights)
    if rows.numbers[response].min() > 0:
        yield from product((f"log({y}) ~ {term}" for term in (x, *logs)), [None])


@np.errstate(all="ignore")
def best_curve(study: Study, response: str, name: str) -> CurveChoice:
    """The one that fails the fewest standards, and of those the likeliest. The study's sample holds all its rows."""
    found = []
    for formula, rule in _candidates(response, name, study.sample):
        rows = study.sample
        if rule:
            rows = replace(rows, numbers=rows.numbers | {rule: evaluate(rule.node, rows)})
        model = bench_for(parse_formula(formula), replace(study, sample=rows, weights=rule), study.n).model
        found.append(judge_curve(model, name, rows))
    return min(found, key=lambda own: (own.failing, own.cost))
