"""The standards of a calibration: each one's value as the fitted curve reads it back from its response."""

from dataclasses import dataclass

import numpy as np

from regreport.analysis.questions import Context, question
from regreport.data.arrow import Array
from regreport.disclosure import Aggregate, Public, RowLevel
from regreport.model.inverse import FittedCurve

_FEWEST, _MOST = 3, 20
"""Standards in a series."""
_LEAST_EXPLAINED = 0.8
"""Below this R², repeated values are those of a coarse predictor, such as age in years, and no standards."""


@dataclass(frozen=True)
class Standard:
    n: Public[int]
    nominal: Aggregate[float]
    response: Aggregate[float]
    """The mean of its replicates, in the response's own units."""
    back_calculated: Aggregate[float]
    """The mean of the replicates' own values. Undefined where the curve does not reach one of them."""
    recovery: Aggregate[float]
    """In percent of the nominal value, and so undefined for a blank."""
    cv: Aggregate[float]
    """Of the replicates' back-calculated values, in percent."""
    each: RowLevel[list[float]]
    """The back-calculated value of each replicate."""


@dataclass(frozen=True)
class Standards:
    predictor: Public[str]
    monotone: Public[bool]
    """Nothing is read back from a curve that is not."""
    levels: list[Standard]


def _lone_predictor(context: Context) -> str | None:
    design = context.model.design
    formula = design.formula
    if len(formula.predictors) != 1 or formula.absorb or formula.aspects or context.usage.lags or design.levels:
        return None
    column = context.study.columns[formula.predictors[0]]
    return column.name if column.number and not column.date else None


def _standard(nominal: float, response: Array, each: Array) -> Standard:
    mean = float(each.mean())
    return Standard(
        n=len(each),
        nominal=nominal,
        response=float(response.mean()),
        back_calculated=mean,
        recovery=100 * mean / nominal if nominal else np.nan,
        cv=100 * float(each.std(ddof=1)) / abs(mean) if len(each) > 1 and nominal and mean else np.nan,
        each=each.tolist(),
    )


@question()
@np.errstate(all="ignore")
def standards(context: Context) -> Standards | None:
    """None unless the rows are a series of standards: a few values of one predictor, most of them replicated."""
    model, study, config = context.model, context.study, context.config
    name, rows = _lone_predictor(context), study.sample
    if not name or len(rows) < study.n or config.model.impute:
        return None
    nominal, which, counts = np.unique(rows.numbers[name], return_inverse=True, return_counts=True)
    if not _FEWEST <= len(nominal) <= _MOST or counts.min() < study.fewest_rows:
        return None
    modelled = model.design.values(model.design.formula.response, rows)
    if not config.report.names_section("standards"):
        unexplained = np.var(modelled - model.predict(rows)["fitted"]) / np.var(modelled)
        if config.focus or np.mean(counts > 1) <= 0.5 or not 1 - unexplained >= _LEAST_EXPLAINED:
            return None
    curve = FittedCurve(model, name, low=nominal[0], high=nominal[-1], rows=rows)
    each, response = curve.solve(modelled), model.scale.back(modelled) if model.scale else modelled
    levels = [_standard(float(own), response[which == i], each[which == i]) for i, own in enumerate(nominal)]
    return Standards(predictor=name, monotone=bool(curve.is_monotone.all()), levels=levels)
