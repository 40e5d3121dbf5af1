"""The standards of a calibration: each one's value as the fitted curve reads it back from its response."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from regreport.analysis.finding import Finding, config_line
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.standard_curves import CurveChoice, best_curve, judge_curve, read_back
from regreport.config.weights import WeightRule
from regreport.data.arrow import Array
from regreport.disclosure import Aggregate, Public, RowLevel
from regreport.model.study import Study
from regreport.wording import say

_FEWEST, _MOST = 3, 20
"""Standards in a series."""
MOST_ROWS = 200
"""Of a report that is about its calibration."""
_LEAST_EXPLAINED, _MOSTLY_EXPLAINED = 0.8, 0.95
"""Below the first R², repeated values are those of a coarse predictor, such as age in years, and no standards."""
_LABORATORY_NAME = re.compile(r"(?i)(^|[\W_])(conc(entration)?|nominal|standard|absorbance|optden|od|peak)([\W_]|$)")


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
    is_subject: Public[bool]
    """Whether the report is about the calibration. Held-out rows make it about predicting them."""
    failing: Public[int]
    """The standards that are not read back within the tolerance."""
    better: CurveChoice | None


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


def _is_replicated(x: Array) -> bool:
    return bool(np.mean(np.unique(x, return_counts=True)[1] > 1) > 0.5)


def are_standards(study: Study, response: str, name: str) -> bool:
    """A few values that all but set the response. Without replicates, only a column's name can show them to be."""
    if len(study.sample) < study.n or response not in study.sample.numbers or study.columns[name].date:
        return False
    x, y = study.sample.numbers[name], study.sample.numbers[response]
    nominal, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    if not _FEWEST <= len(nominal) <= _MOST:
        return False
    if not _is_replicated(x) and not any(map(_LABORATORY_NAME.search, (response, name))):
        return False
    means = np.bincount(which, y) / counts
    is_monotone = len(set(np.sign(np.diff(means)))) == 1
    is_curve = is_monotone and np.var(means[which]) >= _MOSTLY_EXPLAINED * np.var(y)
    return bool(is_curve or np.corrcoef(x, y)[0, 1] ** 2 >= _LEAST_EXPLAINED)


def _is_series(context: Context, name: str) -> bool:
    model, rows = context.model, context.study.sample
    response = model.design.formula.response
    modelled = model.design.values(response, rows)
    explained = 1 - np.var(modelled - model.predict(rows)["fitted"]) / np.var(modelled)
    if _is_replicated(rows.numbers[name]) and explained >= _LEAST_EXPLAINED:
        return True
    return are_standards(context.study, response.names[0], name)


def _better(context: Context, name: str, own: CurveChoice) -> CurveChoice | None:
    """None too where the user has something that the usual curves lack, such as a column of weights."""
    model, config = context.model, context.config
    response = model.design.formula.response
    is_usual = (response.op == "name" or model.scale) and (not model.weights or isinstance(model.weights, WeightRule))
    if not (is_usual and model.fit.sse) or config.model.hypotheses or config.model.selection:
        return None
    best = best_curve(context.study, response.names[0], name)
    return best if best.is_clearly_better_than(own) else None


def _findings(answers: Answers) -> Iterator[Finding]:
    if (found := answers[standards]) and (better := found.better):
        line = config_line("formula", better.formula)
        message = say("finding_better_curve", before=found.failing, after=better.failing, weights=better.weights or "")
        yield Finding("better_formula", "caution", message, line)


@question(findings=_findings)
@np.errstate(all="ignore")
def standards(context: Context) -> Standards | None:
    """None unless the rows are a series of standards, or the config asks for their section."""
    model, study, config = context.model, context.study, context.config
    name, rows = _lone_predictor(context), study.sample
    if not name or len(rows) < study.n or config.model.impute:
        return None
    nominal, which, counts = np.unique(rows.numbers[name], return_inverse=True, return_counts=True)
    if not _FEWEST <= len(nominal) <= _MOST or counts.min() < study.fewest_rows:
        return None
    if not config.report.names_section("standards") and (config.focus or not _is_series(context, name)):
        return None
    modelled = model.design.values(model.design.formula.response, rows)
    response = model.scale.back(modelled) if model.scale else modelled
    (each, monotone), own = read_back(model, name, rows), judge_curve(model, name, rows)
    has_other_purpose = study.n_test or config.focus or config.centiles or "standards" not in config.report.sections
    is_subject = not has_other_purpose and study.n <= MOST_ROWS
    return Standards(
        predictor=name,
        monotone=monotone,
        levels=[_standard(float(at), response[which == i], each[which == i]) for i, at in enumerate(nominal)],
        is_subject=is_subject,
        failing=own.failing,
        better=_better(context, name, own) if is_subject else None,
    )


def calibrates(context: Context) -> bool:
    return bool((found := context[standards]) and found.is_subject)
