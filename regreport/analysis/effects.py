"""What each predictor does to the fit: differences between two cases that differ in it alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from regreport.analysis.collinearity import absorbed_coefficients, collinearity
from regreport.analysis.describe import Description, description
from regreport.analysis.focus.contrasts import estimable
from regreport.analysis.focus.plan import round_step
from regreport.analysis.questions import Context, question
from regreport.config.expressions import Node
from regreport.config.formula import variables_in
from regreport.data.arrow import Array
from regreport.data.aspects import with_aspects
from regreport.data.batch import Batch, Factor
from regreport.disclosure import Public
from regreport.functions.calendar import Cycle, period_for
from regreport.functions.quantiles import blurred
from regreport.functions.table import shaped
from regreport.model.prediction import Model
from regreport.model.study import Study, calendar_levels

Value = float | str
Case = Mapping[str, Value]
_LOGS = shaped("log")
_LINEAR = {"name", *shaped("straight")}
_CURVES_DRAWN = 4


@dataclass(frozen=True)
class Effect:
    name: Public[str]
    kind: Public[str]
    """`unit` (a round step), `per`, `ratio` (end is a multiple of start), `range` or `level`."""
    start: Public[Value]
    end: Public[Value]
    given: Public[dict[str, Value]]
    """The values of the predictors that it interacts with."""
    estimate: Public[float]
    ci_low: Public[float]
    ci_high: Public[float]
    p_value: Public[float]
    percent: Public[list[float] | None]
    """The estimate and its limits as percentage changes, for a log response."""


@dataclass(frozen=True)
class Curve:
    given: Public[dict[str, Value]]
    x: Public[Sequence[Value]]
    fitted: Public[Array]
    low: Public[Array]
    high: Public[Array]


class Step(NamedTuple):
    """A change in one predictor. `Effect` describes the kinds."""

    kind: str
    start: Value
    end: Value


Comparison = tuple[str, Step, dict[str, Value]]
"""A predictor, its step, and the values of its partners."""


class Cases:
    """Made-up rows. Numbers are at their mean and factors at their most common level, unless given."""

    def __init__(
        self,
        model: Model,
        study: Study,
        description: Description,
        absorbed: Sequence[int] = (),
        calendar_steps: bool = True,
    ) -> None:
        self.absorbed, self.calendar_steps = absorbed, calendar_steps
        formula = model.design.formula
        self.model, self.study = model, replace(study, sample=with_aspects(study.sample, formula.aspects))
        self.aspects = {aspect.name: aspect for aspect in formula.aspects}
        self.levels: dict[str, list[str]] = {}
        self.typical: dict[str, Value] = {item.name: item.train.mean for item in description.numeric}
        for item in (item for item in description.levels if item.train):
            self.levels.setdefault(item.name, []).append(item.level)
        self.levels |= {name: list(calendar_levels(aspect, study)) for name, aspect in self.aspects.items()}
        for name, levels in self.levels.items():
            self.typical[name] = max(levels, key=lambda level: study.census.train[name, level])
        self.partners: dict[str, list[str]] = {name: [] for name in formula.variables}
        self.nodes: dict[str, set[str]] = {name: set() for name in formula.variables}
        for term in formula.terms:
            for name in (together := variables_in(term)):
                self.partners[name] += [n for n in together if n != name and n not in self.partners[name]]
                self.nodes[name] |= {_form(node) for node in term if name in node.variables}

    def batch(self, cases: Sequence[Case]) -> Batch:
        predictors = self.partners
        numeric = [name for name in predictors if name in self.aspects or self.study.columns[name].number]
        numbers = {name: np.full(len(cases), self._number(name, self.typical[name])) for name in numeric}
        places = {
            name: {level: i for i, level in enumerate(self.levels[name])} for name in predictors if name in self.levels
        }
        codes = {name: np.full(len(cases), own[str(self.typical[name])]) for name, own in places.items()}
        for row, case in enumerate(cases):
            for name, value in case.items():
                if name in numbers:
                    numbers[name][row] = self._number(name, value)
                if name in codes and (isinstance(value, str) or name not in self.aspects):
                    codes[name][row] = places[name][str(value)]
        return Batch(np.arange(len(cases)), numbers, {name: Factor(codes[name], tuple(places[name])) for name in codes})

    def model_along(self, name: str) -> Model:
        """Other predictors that the effects absorb are part of their average, whatever value a case gives them."""
        fit, spans = self.model.fit, self.model.design.spans
        own = {column for span in spans if name in variables_in(span.factors) for column in span.columns}
        binding = [place for place, column in enumerate(fit.aliased) if column in own or column not in self.absorbed]
        return replace(self.model, fit=replace(fit, null=fit.null[:, binding])) if self.absorbed else self.model

    def _number(self, name: str, value: Value) -> float:
        if not isinstance(value, str):
            return value
        if name in self.aspects:
            return self.aspects[name].cycle.number(value)
        sample = self.study.sample
        found = sample.numbers[name][sample.factors[name].recode([value]) == 0]
        return float(found[0]) if len(found) else np.nan

    def quantiles(self, name: str, shares: Sequence[float]) -> list[float]:
        """Values that occur in the data; or where rows are withheld, means of a few."""
        values = blurred(self.study.sample.numbers[name], self.study.fewest_rows)
        return list(np.quantile(values, shares, method="nearest").tolist())

    def binary(self, name: str) -> bool:
        values = self.study.sample.numbers[name]
        return bool(((values == 0) | (values == 1)).all())

    def quartiles(self, name: str) -> list[float]:
        """Or values farther out, where the model cannot tell the quartiles apart. Never a minimum or maximum."""
        if self.binary(name):
            return [0.0, 1.0]
        for share in (0.25, 0.1, 0.05, min(0.02, max(5 / len(self.study.sample), 0.001))):
            low, high = self.quantiles(name, [share, 1 - share])
            ends = [_rounded(low, high - low), _rounded(high, high - low)] if low < high else [low, high]
            rows = self.model.design.matrix(self.batch([{name: end} for end in ends]), False)
            if (rows[0] != rows[1]).any():
                break
        return ends

    def conditions(self, name: str) -> list[dict[str, Value]]:
        """A few values of the first partner, with any further partners at their typical values."""
        if not self.partners[name]:
            return [{}]
        first, *others = self.partners[name]
        values: Sequence[Value]
        if first in self.levels:
            common = sorted(self.levels[first], key=lambda level: -self.study.census.train[first, level])
            values = [level for level in self.levels[first] if level in common[:_CURVES_DRAWN]]
        else:
            values = list(dict.fromkeys(self.quartiles(first)))
        return [{first: value} | {other: self.typical[other] for other in others} for value in values]

    def is_season(self, name: str) -> bool:
        return name in self.aspects and self.aspects[name].kind == "season"

    def is_straight(self, name: str) -> bool:
        return self.nodes[name] <= _LINEAR

    def steps(self, name: str) -> Iterator[Step]:
        if name in self.levels:
            yield from (Step("level", self.levels[name][0], level) for level in self.levels[name][1:])
        elif self.binary(name):
            yield Step("range", 0.0, 1.0)
        elif self.is_straight(name):
            values, column = self.study.sample.numbers[name], self.study.columns[name]
            by_calendar = column.date and self.calendar_steps
            step, per = period_for(np.ptp(values)) if by_calendar else round_step(values), column.per
            if step != per:
                yield Step("unit", 0.0, step)
            if per:
                yield Step("per", 0.0, per)
        elif self.nodes[name] <= _LOGS:
            yield Step("ratio", 1.0, 1.1)
        else:
            low, high = self.quartiles(name)
            yield Step("range", low, high)


def _form(node: Node) -> str:
    """The function applied to a bare column, or `other`."""
    return node.op if all(arg.op == "name" for arg in node.args) else "other"


def _rounded(value: float, spread: float) -> float:
    return round(value, 1 - int(np.floor(np.log10(min(spread, abs(value) or spread)))))


@question()
def made_up_cases(context: Context) -> Cases:
    return Cases(
        context.model,
        context.study,
        context[description],
        context[absorbed_coefficients],
        calendar_steps=not context.config.habits.plain_dates,
    )


def changes(cases: Cases, wanted: Sequence[Comparison]) -> Array:
    """For each comparison, how the design's row changes."""
    # Unshifted, so that a step of 1 is not lost beside a mean of 1e12.
    design = replace(cases.model.design, shift=[])
    start = design.matrix(cases.batch([given | {name: step.start} for name, step, given in wanted]), False)
    end = design.matrix(cases.batch([given | {name: step.end} for name, step, given in wanted]), False)
    return np.asarray((end - start)[:, :-1])


def estimated(model: Model, wanted: Sequence[Comparison], change: Array) -> list[Effect]:
    """Those that the model can estimate."""
    found = model.inference.contrast(change)
    limits = np.array([found.estimate, found.ci_low, found.ci_high]).T
    percents = model.scale.percent(limits) if model.scale and model.scale.is_log else None
    told = change.any(axis=1) & np.isfinite(estimable(model, change)).all(axis=1)
    told &= np.isfinite(limits if percents is None else percents).all(axis=1)
    p_values = found.p_value
    return [
        Effect(
            name=name,
            kind=step.kind,
            start=step.start,
            end=step.end,
            given=given,
            estimate=float(found.estimate[i]),
            ci_low=float(found.ci_low[i]),
            ci_high=float(found.ci_high[i]),
            p_value=p_values[i],
            percent=None if percents is None else percents[i].tolist(),
        )
        for i, (name, step, given) in enumerate(wanted)
        if told[i]
    ]


@question()
def effects(context: Context) -> list[Effect]:
    """A column computed from another cannot move while that one is fixed, so it gets no effect."""
    model, cases = context.model, context[made_up_cases]
    wanted = [
        (name, step, given)
        for name in model.design.formula.variables
        if name not in context[collinearity].related
        for step in cases.steps(name)
        for given in cases.conditions(name)
    ]
    return estimated(model, wanted, changes(cases, wanted)) if wanted else []


def _over_the_year(cycle: Cycle, months: list[str]) -> list[float]:
    """With gaps in the months that no training row has."""
    shares = [(k + 0.5) / 96 for k in range(96)]
    return [share if cycle.levels[int(12 * share)] in months else np.nan for share in shares]


def curves(cases: Cases, name: str, ends: Sequence[float] = (0.01, 0.99), band: str = "ci") -> list[Curve]:
    x: Sequence[Value] = cases.levels.get(name) or np.interp(range(60), [0, 59], cases.quantiles(name, ends)).tolist()
    if name not in cases.levels and cases.binary(name):
        x = [0.0, 1.0]
    if cases.is_season(name):
        x = _over_the_year(cases.aspects[name].cycle, cases.levels[name])
    found = []
    for given in cases.conditions(name):
        scored = cases.model_along(name).predict(cases.batch([given | {name: value} for value in x]))
        suffix = "_original" if cases.model.scale else ""
        low, high = scored[f"{band}_low{suffix}"], scored[f"{band}_high{suffix}"]
        found.append(Curve(given, x, fitted=scored[f"fitted{suffix}"], low=low, high=high))
    return found
