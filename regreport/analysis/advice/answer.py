"""One formula that predicts better out of fold, if a stepwise search finds one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from regreport import limits
from regreport.analysis.advice.bounds import (
    fit_for_levels,
    named_elsewhere,
    needs_written_scale,
    shows_every_level,
    with_named_terms,
)
from regreport.analysis.advice.drafts import MOST_LEVELS, Draft, Latitude, main_effects
from regreport.analysis.advice.gains import Gain, gain_of, units_of
from regreport.analysis.advice.timeterms import calendar_choices, cycle_of
from regreport.analysis.advice.trials import Bench, Trial
from regreport.analysis.anova import ranked_predictors
from regreport.analysis.assumptions.rhythms import dates_in
from regreport.analysis.describe import description
from regreport.analysis.finding import Finding, config_line
from regreport.analysis.leaks import leaks
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.standards import calibrates
from regreport.config.expressions import Node, column
from regreport.config.formula import Formula, variables_in
from regreport.config.schema import Config
from regreport.disclosure import Public
from regreport.errors import RegreportError
from regreport.model.learning import is_categorical
from regreport.model.scale import scale_of
from regreport.model.study import of_sample
from regreport.wording import say

SAMPLE_ROWS = 5_000
FEWEST_DF = 20
WIDEST = 200
"""The most columns that a model may have for the search to be made."""
LEAST_GAIN = 0.02
_CURVED, _CROSSED, _SHORTLIST, _MOST_STEPS = 12, 8, 4, 10
_DROPPED = 30
_WILD, _MOST_WILD = 4, 0.005
_STEP_Z, _WHOLE_Z = 1.5, 2.0
_STEP_GAIN = 0.005

_EXACT = 1e-12
"""The share of the squared error below which only rounding is left."""


@dataclass(frozen=True)
class Advice:
    formula: Public[str]
    rmse_ratio: Public[float]
    """Its error out of fold over this model's, in the response's own units."""


@dataclass(frozen=True)
class _Found:
    draft: Draft
    trial: Trial


class _Search:
    def __init__(self, context: Context) -> None:
        self.context, formula = context, context.model.design.formula
        self.bench = Bench(of_sample(context.study, SAMPLE_ROWS), context.model)
        self.rows, self.units = len(self.bench.batch), units_of(self.bench.batch, context.study.splitter)
        mains, named, batch = main_effects(formula), named_elsewhere(context), self.bench.batch
        open_names = [name for name in context[ranked_predictors] if name in mains and name not in named]
        self.latitude = {name: self._latitude(name, mains[name], name in open_names[:_CURVED]) for name in open_names}
        countable = [name for name, own in self.latitude.items() if own.as_levels]
        for name in set(countable) - fit_for_levels(countable, context.study, batch, self.bench.fold):
            self.latitude[name] = replace(self.latitude[name], as_levels=False)
        whole = [
            name
            for name in open_names[:_CROSSED]
            if not self.latitude[name].categorical or shows_every_level(name, context.study, batch)
        ]
        self.crossed = [name for name in formula.predictors if name in whole]
        categorical = frozenset(name for name, own in self.latitude.items() if own.categorical)
        self.written = Draft(formula, formula.response, {name: mains[name] for name in open_names}, categorical)
        self.base = self.bench.trial(formula)
        # A focus's covariates and the clusters' own effects are there to adjust, whether or not they predict.
        weakest = [] if context.usage.focus or not formula.intercept else open_names[::-1][:_DROPPED]
        clusters = (context.usage.cluster, context.usage.second_cluster)
        self.spare = [(mains[name],) for name in weakest if name not in clusters]
        modelled = {(aspect.column, cycle_of(aspect)) for aspect in formula.aspects}
        self.calendar = [
            rivals
            for name in dates_in(context.model, context.study, context.usage.order)
            for cycle, rivals in calendar_choices(name, context.study).items()
            if (name, cycle) not in modelled and name != context.usage.focus and formula.intercept
        ]

    def _latitude(self, name: str, main: Node, curved: bool) -> Latitude:
        study, formula = self.context.study, self.context.model.design.formula
        if is_categorical(main, study.columns) or not study.columns[name].number:
            return Latitude(categorical=True)
        values, is_date = np.unique(self.bench.batch.numbers[name]), study.columns[name].date
        fixed = not curved or sum(name in variables_in(term) for term in formula.terms) > 1
        return Latitude(
            categorical=False,
            distinct=len(values),
            least=-1 if is_date else _least(self.context, name),
            # Through the origin, the first factor would bring a constant with it.
            as_levels=len(values) <= MOST_LEVELS and formula.intercept and not (is_date or fixed),
            fixed=fixed,
        )

    def _width(self, formula: Formula) -> int:
        return sum(self.bench.columns(term).shape[1] for term in formula.terms)

    def _shortlist(self, found: _Found) -> list[Draft]:
        """The steps that promise most for the columns that they add."""
        current, width, ranked = set(found.trial.formula.terms), self._width(found.trial.formula), []
        steps = found.draft.steps(self.latitude, self.crossed, self.rows)
        for draft in (*steps, *found.draft.calendar_steps(self.calendar)):
            formula = draft.formula
            try:
                added = self._width(formula) - width
            except RegreportError:  # too few distinct values for its knots
                continue
            if width + added < min(self.rows / 5, WIDEST) and len(formula.terms) <= self._most_terms:
                promise = self.bench.promise(found.trial, [term for term in formula.terms if term not in current])
                ranked.append((promise - self._price(added), draft))
        ranked.sort(key=lambda pair: -pair[0])
        return [draft for worth, draft in ranked[:_SHORTLIST] if worth > 0]

    @property
    def _most_terms(self) -> int:
        selection = self.context.config.model.selection
        if not selection:
            return limits.DESIGN_COLUMNS
        written = self.written.written
        restored = len(with_named_terms(written, self.context).terms) - len(written.terms)
        return (limits.BEST_SUBSET_TERMS if selection.method == "best" else limits.STEPWISE_TERMS) - restored

    def _price(self, columns: int) -> float:
        """The share of the squared error that so many more columns must save, since a person has to read them."""
        return columns * max(2 / self.rows, 0.001)

    def _sound(self, trial: Trial) -> bool:
        """It must run, and predict every row that the written model predicts."""
        lost = ~np.isfinite(trial.loss) & np.isfinite(self.base.loss)
        added = set(trial.formula.terms) - set(self.base.formula.terms)
        gives_rows_away = self.context.study.fewest_rows > 1 and any(map(self.bench.has_small_cell, added))
        return trial.aliased <= self.base.aliased and not lost.any() and not gives_rows_away

    def _worth(self, found: _Found, other: _Found) -> tuple[float, Gain]:
        """A few wild rows would drown what a step does for the others. The advice as a whole answers for every row."""
        loss = found.trial.loss
        cap = max(_WILD**2 * np.nanmean(loss), np.nanquantile(loss, 1 - _MOST_WILD, method="higher"))
        cap = cap if (loss > cap).any() else np.inf
        gain = gain_of(np.minimum(loss, cap), np.minimum(other.trial.loss, cap), self.units)
        added = other.trial.basis.shape[1] - found.trial.basis.shape[1]
        return gain.share - self._price(added) / 2, gain

    def _tried(self, drafts: list[Draft]) -> list[_Found]:
        return [
            found for draft in drafts if self._sound((found := _Found(draft, self.bench.trial(draft.formula))).trial)
        ]

    def best_for(self, response: Node) -> _Found:
        draft = replace(self.written, response=response)
        found = _Found(draft, self.bench.trial(draft.formula))
        for _ in range(_MOST_STEPS):
            if np.nansum(found.trial.loss) < _EXACT * np.nansum(self.base.loss):
                break
            steps = [(*self._worth(found, other), other) for other in self._tried(self._shortlist(found))]
            clear = [(worth, other) for worth, gain, other in steps if worth > _STEP_GAIN and gain.z > _STEP_Z]
            if not clear:
                break
            found = max(clear, key=lambda pair: pair[0])[1]
        # A later step may have made an earlier one needless.
        while steps_back := self._tried(list(found.draft.steps_back())):
            simpler = max(steps_back, key=lambda other: self._worth(found, other)[0])
            if self._worth(found, simpler)[0] < -_STEP_GAIN:
                break
            found = simpler
        return self._pruned(found)

    def _pruned(self, found: _Found) -> _Found:
        """Without the terms that explain less than noise would: out of fold, each column of those costs over 1/n."""
        for term in self.spare:
            for other in self._tried([draft] if (draft := found.draft.without(term)) else []):
                columns = found.trial.basis.shape[1] - other.trial.basis.shape[1]
                if gain_of(found.trial.loss, other.trial.loss, self.units).share > columns / self.rows:
                    found = other
        return found

    def responses(self) -> Iterator[Node]:
        written = self.written.response
        yield written
        if needs_written_scale(self.context) or not scale_of(written):
            return
        bare, least = column(written.names[0]), _least(self.context, written.names[0])
        others = [bare]
        if least >= 0 and len(np.unique(self.bench.batch.numbers[bare.value])) > 2:
            others += [Node("sqrt", (bare,)), *([Node("log", (bare,))] if least > 0 else [])]
        yield from (node for node in others if node != written)

    def advice(self) -> Advice | None:
        found = [own for response in self.responses() if self._sound((own := self.best_for(response)).trial)]
        judged = [(gain_of(self.base.loss, own.trial.loss, self.units), own) for own in found]
        clear = [(gain, own) for gain, own in judged if gain.z > _WHOLE_Z and gain.rmse_ratio <= 1 - LEAST_GAIN]
        if not clear:
            return None
        gain, best = min(
            clear, key=lambda pair: np.log(max(1 - pair[0].share, _EXACT)) + self._price(pair[1].trial.basis.shape[1])
        )
        return Advice(str(with_named_terms(best.trial.formula, self.context)), gain.rmse_ratio)


def _least(context: Context, name: str) -> float:
    sides: Mapping[str, list[float]] = {
        item.name: [side.min for side in (item.train, item.test) if side] for item in context[description].numeric
    }
    return min(sides.get(name, [-1]))


def is_open_to_change(config: Config) -> bool:
    """A model is changed to predict better. A trial's was fixed before its outcomes were seen."""
    return config.predicts and not (config.focus and config.focus.randomised)


def can_search(context: Context) -> bool:
    if not is_open_to_change(context.config) or context.model.design.absorbed:  # the effects have seen every fold
        return False
    if context.study.splitter.folds < 2:  # one group trains, so no row can be predicted from another fold
        return False
    fit = context.model.fit
    has_material = bool(context.model.design.spans or dates_in(context.model, context.study, context.usage.order))
    return bool(fit.sse) and fit.df >= FEWEST_DF and has_material and len(fit.columns) <= WIDEST


def _findings(answers: Answers) -> Iterator[Finding]:
    if (found := answers[advice]) and not answers[leaks]:  # beside a leak, the better formula only exploits it
        message = say("finding_better_formula", gain=1 - found.rmse_ratio)
        line = config_line("formula", found.formula)
        yield Finding("better_formula", "caution" if found.rmse_ratio < 0.95 else "note", message, line)


@question(findings=_findings)
def advice(context: Context) -> Advice | None:
    """A calibration has advice of its own, since it is judged by how it reads its standards back."""
    return _Search(context).advice() if can_search(context) and not calibrates(context) else None
