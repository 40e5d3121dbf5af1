"""One chain of imputations: the rows as they are filled now, and the sweep that draws each gap again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport import limits
from regreport.config.formula import names_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.errors import DataError
from regreport.model.imputation.logit import Logit, draw_logit
from regreport.model.imputation.matching import Ranking
from regreport.model.imputation.problem import PLACE, RESPONSE, Problem, Target
from regreport.model.imputation.regression import Regression, draw_regression
from regreport.model.imputation.variables import filled, only
from regreport.text import count, listing

_CANDIDATES = 12
_ROUNDS = 10
_BLOCK_CELLS = 500_000
_ATTEMPTS = 300
Draw = Callable[[Array], Array]
"""Gives a donor for each of some gaps."""


@dataclass
class Chain:
    problem: Problem
    rng: np.random.Generator
    rows: Batch
    donors: dict[str, Array]
    """By variable, the row that each row has its value from."""
    matrix: Array
    """Standardised, and transposed so that each column is contiguous."""
    products: Array
    centre: Array
    scale: Array
    logits: dict[str, Logit]

    def branch(self, stream: np.random.SeedSequence) -> "Chain":
        return replace(
            self,
            rng=np.random.default_rng(stream),
            donors={name: own.copy() for name, own in self.donors.items()},
            matrix=self.matrix.copy(),
            products=self.products.copy(),
            logits=dict(self.logits),
        )

    def run(self, sweeps: int) -> None:
        groups = self.problem.many_groups
        targets = [own for own in self.problem.targets if own.mates is None and len(own.variable.distinct) > 1]
        for target in targets * sweeps:
            gaps = target.variable.gaps
            draw = self._levels(target) if target.variable.levels else self._numbers(target)
            for turn in groups[0].turns(gaps) if groups else [np.arange(len(gaps))]:
                self._fill(target, gaps[turn], draw(gaps[turn]))
            changed = np.concatenate([target.changed, *self._means(target.changed)])
            self.products[changed] = self.matrix[changed] @ self.matrix.T
            self.products[:, changed] = self.products[changed].T

    def _means(self, columns: Array) -> list[Array]:
        """For each kind of group, where the means of these columns are."""
        step = self.problem.base - 1
        return [columns + step * (index + 1) for index in range(len(self.problem.many_groups))]

    def _fill(self, target: Target, gaps: Array, donors: Array) -> None:
        name, changed = target.variable.name, target.changed
        self.matrix[np.ix_(changed, gaps)] = self._columns(target, gaps, donors)
        self.donors[name][gaps] = donors
        self.rows = filled(self.rows, name, gaps, self.rows, donors)
        for groups, means in zip(self.problem.many_groups, self._means(changed), strict=True):
            self.matrix[means] = groups.means_of_others(self.matrix[changed])

    def _columns(self, target: Target, gaps: Array, donors: Array) -> Array:
        """The columns that change, as these rows would have them with these donors' values."""
        columns = target.variable.columns(donors)
        if target.spans:
            names = names_in(factor for span in target.spans for factor in span.factors)
            rows = filled(only(self.rows, names)[gaps], target.variable.name, slice(None), self.rows, donors)
            columns = np.vstack([columns, *self.problem.span_columns(target.spans, rows)])
            columns[:, ~(np.abs(columns) <= limits.MAGNITUDE).all(axis=0)] = np.nan
        return np.asarray((columns - self.centre[target.changed, None]) / self.scale[target.changed, None])

    def _predictors(self, target: Target) -> Array:
        barred = [0, *target.changed, *([RESPONSE] if target.compatible else [])]
        return np.delete(np.arange(len(self.matrix)), barred)

    def _levels(self, target: Target) -> Draw:
        variable, predictors = target.variable, np.append(0, self._predictors(target))
        weight = self.rng.standard_exponential(len(self.rows))
        if not target.compatible:  # without the response among the predictors, the observed rows are not typical
            weight[variable.gaps] = 0
        last = self.logits.get(variable.name) or Logit(np.zeros((variable.width, len(predictors))))
        logit = draw_logit(last, self.matrix[predictors], variable.score[self.donors[variable.name]], weight)
        self.logits[variable.name] = logit
        outcome = self._outcome() if target.compatible else None

        def draw(gaps: Array) -> Array:
            odds = logit.log_odds(self.matrix.take(gaps, axis=1)[predictors])
            if outcome:
                odds += self._log_density(target, outcome, gaps, np.repeat(variable.distinct[:, None], len(gaps), 1))
            return np.asarray(variable.distinct[self._choose(odds)])

        return draw

    def _numbers(self, target: Target) -> Draw:
        variable, predictors, own = target.variable, self._predictors(target), int(target.own[0])
        if target.compatible:
            model = draw_regression(self.products, len(self.rows), predictors, own, self.rng)
            means = model.fitted @ self.matrix
            errors = (self.matrix[own] - means) * model.stretch
            near = partial(Ranking(means, np.arange(len(means))).neighbours, means)
            return partial(self._resample, target, model, self._outcome(), errors, near)
        lacking = self.matrix.take(variable.gaps, axis=1)
        model = draw_regression(self.products - lacking @ lacking.T, len(variable.observed), predictors, own, self.rng)
        ranking = Ranking(model.fitted @ self.matrix, variable.observed)
        errors = (self.matrix[own] - model.fitted @ self.matrix) * model.stretch if own == RESPONSE else None

        def draw(gaps: Array) -> Array:
            means = model.drawn @ self.matrix.take(gaps, axis=1)
            donors = ranking.match(means, self.rng)
            if errors is None:
                return donors
            # Dropouts often lie beyond those who stayed, so a donor lends only its error.
            return variable.nearest((means + errors[donors]) * self.scale[own] + self.centre[own])

        return draw

    def _resample(
        self,
        target: Target,
        model: Regression,
        outcome: Regression,
        errors: Array,
        near: Callable[[Array, int, np.random.Generator], Array],
        gaps: Array,
    ) -> Array:
        """SMC-FCS (Bartlett and others 2015). A candidate is the row's predicted mean plus a neighbour's error.

        The value in place competes too, which makes the step exact for any number of candidates.
        """
        variable, own = target.variable, target.own[0]
        means, donors = model.drawn @ self.matrix.take(gaps, axis=1), self.donors[variable.name][gaps]
        moved = np.zeros(len(gaps), bool)
        for _ in range(_ROUNDS):  # the closer the model fits, the fewer candidates suit the response
            scores = (means + errors[near(gaps, _CANDIDATES, self.rng)]) * self.scale[own] + self.centre[own]
            candidates = np.vstack([donors, variable.nearest(scores)])
            chosen = self._choose(self._log_density(target, outcome, gaps, candidates))
            donors = candidates[chosen, np.arange(len(gaps))]
            moved |= chosen > 0
            if moved.mean() >= 0.7:
                break
        return np.asarray(donors)

    def _outcome(self) -> Regression:
        """The user's model, with the auxiliary columns and the groups added."""
        predictors = np.delete(np.arange(len(self.matrix)), [0, RESPONSE, *self.problem.outside_model])
        products = self.products if self.problem.weight is None else (self.matrix * self._weight) @ self.matrix.T
        return draw_regression(products, len(self.rows), predictors, RESPONSE, self.rng)

    @property
    def _weight(self) -> Array:
        weight = self.problem.weight
        return np.ones(len(self.rows)) if weight is None else np.asarray(weight / weight.mean())

    def _log_density(self, target: Target, outcome: Regression, gaps: Array, candidates: Array) -> Array:
        """Of each row's response under each candidate donor, and minus infinity where the formula is undefined."""
        now, slopes = self.matrix.take(gaps, axis=1), outcome.drawn[target.changed]
        left = now[RESPONSE] - outcome.drawn @ now + slopes @ now[target.changed]
        explained, step = [], max(_BLOCK_CELLS // (len(gaps) * len(slopes)), 1)
        for start in range(0, len(candidates), step):
            block = candidates[start : start + step]
            columns = self._columns(target, np.tile(gaps, len(block)), block.ravel())
            explained.append(np.where(np.isnan(columns[0]), np.inf, slopes @ columns).reshape(block.shape))
        return np.asarray(-0.5 * self._weight[gaps] * ((left - np.vstack(explained)) / outcome.sigma) ** 2)

    def _choose(self, log_odds: Array) -> Array:
        """A row for each column, with chances in proportion to the odds."""
        reach = np.cumsum(np.exp(log_odds - log_odds.max(axis=0)), axis=0)
        return np.asarray((reach <= self.rng.random(reach.shape[1]) * reach[-1]).sum(axis=0))


def first_chain(problem: Problem, stream: np.random.SeedSequence) -> Chain:
    """The chain from which all others branch, run until it has settled."""
    rng, everyone = np.random.default_rng(stream), np.arange(len(problem.rows))
    rows, donors = _first_values(problem, rng)
    columns = [
        np.ones(len(rows)),
        problem.filled_response(donors),
        *(own.columns(donors.get(own.name, everyone)) for own in problem.variables),
        *problem.span_columns(problem.spans, rows),
    ]
    base, centre, scale = _standardised(np.vstack(columns))
    base[0] = 1
    further = [own.dummies() for own in problem.few_groups]
    if problem.weight is not None:
        further.append(np.log(problem.weight)[None])
    means = (own.means_of_others(base[1:]) for own in problem.many_groups)
    matrix = np.vstack([base, *means, *(_standardised(own)[0] for own in further)])
    chain = Chain(
        problem, rng, rows, donors, matrix=matrix, products=matrix @ matrix.T, centre=centre, scale=scale, logits={}
    )
    chain.run(2 * problem.sweeps)
    return chain


def _standardised(columns: Array) -> tuple[Array, Array, Array]:
    centre = columns.mean(axis=1)
    scale = np.where(columns.max(axis=1) > columns.min(axis=1), columns.std(axis=1), np.inf)
    return (columns - centre[:, None]) / scale[:, None], centre, scale


def _first_values(problem: Problem, rng: np.random.Generator) -> tuple[Batch, dict[str, Array]]:
    """Observed values at random, drawn again in the rows where they leave the formula undefined."""
    rows, undefined = problem.rows, np.ones(len(problem.rows), bool)
    donors = {target.variable.name: np.arange(len(rows)) for target in problem.targets}
    for _ in range(_ATTEMPTS):
        for target in problem.targets:
            variable, again = target.variable, undefined[target.variable.gaps]
            gaps = variable.gaps[again]
            chosen = rng.choice(variable.observed, len(gaps)) if target.mates is None else target.mates[again]
            donors[variable.name][gaps] = chosen
            rows = filled(rows, variable.name, gaps, rows, chosen)
        response = problem.filled_response(donors)
        values = np.vstack([response[undefined], *problem.span_columns(problem.spans, rows[undefined])])
        undefined[undefined.copy()] = ~(np.abs(values) <= limits.MAGNITUDE).all(axis=0)
        if not undefined.any():
            return rows, donors
    numbers = np.sort(rows.row[undefined]).tolist()
    cause = f"Whatever is imputed, the formula is undefined or infinite in {count(len(numbers), 'incomplete row')}"
    remedy = "Leave them out with `data.filter`, or use a transform that is defined for them."
    shown = listing(numbers[:6], 6) + (", …" if len(numbers) > 6 else ".")
    raise DataError(PLACE, f"{cause}: {shown}", remedy, public=f"{cause}. {remedy}")
