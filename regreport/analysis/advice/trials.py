"""Many formulas fitted to one sample, each judged by its errors on rows that it did not see."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from regreport.analysis.advice.gains import LEAST_FREE, out_of_fold
from regreport.config.expressions import Node
from regreport.config.formula import Formula, Term
from regreport.data.arrow import Array
from regreport.functions.table import BASES
from regreport.model.fit import factorise, solve
from regreport.model.inference import Covariance
from regreport.model.learning import learn
from regreport.model.prediction import Model
from regreport.model.scale import Scale, scale_of
from regreport.model.study import Study, of_sample

_RANK_TOLERANCE = 1e-9
_FARTHEST = 1.0
"""Of leverage. Beyond it, a forecast errs more by the fit's uncertainty than by the noise."""
_WILD, _MOST_WILD = 6, 0.005
"""A wild row is missed by so many typical errors, and at most this share of the rows are."""


@dataclass(frozen=True)
class Trial:
    formula: Formula
    basis: Array
    residual: Array
    """Weighted, on the scale of its own response."""
    aliased: int
    errors: Array
    """Out of fold, on the scale of its own response."""
    loss: Array
    """Each row's squared error out of fold, in the response's own units. NaN where it cannot be predicted."""


class Bench:
    """`study` holds the sample alone."""

    def __init__(self, study: Study, model: Model) -> None:
        self.study, self.batch, self.model = study, study.sample, model
        self.weight = model.weights_of(self.batch)
        self._root_weight = np.sqrt(self.weight)[:, None]
        self._design, matrix = model.design, model.design.matrix(self.batch)
        self._constant = self._root_weight[:, : int(model.design.formula.intercept)]
        self._terms = {span.factors: matrix[:, span.columns] + model.shift[span.columns] for span in model.design.spans}
        self._factors: dict[Node, Array] = {}
        self._scaled: dict[Term, Array] = {}
        splitter = study.splitter
        self.fold = splitter.fold(self.batch) if splitter.time or splitter.group else None
        """None for independent rows, which are left out one at a time."""

    def _factor(self, node: Node) -> Array:
        if node not in self._factors:
            design = learn(Formula(self._design.formula.response, ((node,),), True), self.study, shifted=False)
            self._factors[node] = design.matrix(self.batch, response=False)[:, 1:-1]
        return self._factors[node]

    def columns(self, term: Term) -> Array:
        """Weighted, and of unit length."""
        if term not in self._scaled:
            raw = self._terms[term] if term in self._terms else self._crossed(term)
            values = (raw - raw.mean(axis=0) if self._constant.size else raw) * self._root_weight
            lengths = np.linalg.norm(values, axis=0)
            self._scaled[term] = np.asfortranarray(values / np.where(lengths > 0, lengths, 1))
        return self._scaled[term]

    def _crossed(self, term: Term) -> Array:
        return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), map(self._factor, term))

    def has_small_cell(self, term: Term) -> bool:
        """Among its factors and two-valued numbers, as `results/giveaways.py` counts them."""
        sides = [self._factor(node) for node in term if node.op not in BASES]
        discrete = [side for side in sides if side.shape[1] > 1 or len(np.unique(side)) <= 2]
        if not discrete:
            return False
        return bool(np.unique(np.hstack(discrete), axis=0, return_counts=True)[1].min() < self.study.fewest_rows)

    def promise(self, trial: Trial, terms: list[Term]) -> float:
        """The share of a trial's squared residuals that these further terms would explain."""
        added = np.hstack([self.columns(term) for term in terms])
        inside = trial.basis.T @ added
        sizes, axes = np.linalg.eigh(added.T @ added - inside.T @ inside)
        new = sizes > _RANK_TOLERANCE
        return float(
            ((axes.T @ (trial.residual @ added))[new] ** 2 / sizes[new]).sum() / (trial.residual @ trial.residual)
        )

    def trial(self, formula: Formula) -> Trial:
        matrix = np.hstack([self._constant / np.linalg.norm(self._root_weight), *map(self.columns, formula.terms)])
        sizes, axes = np.linalg.eigh(matrix.T @ matrix)
        kept = sizes > _RANK_TOLERANCE
        basis = matrix @ (axes[:, kept] / np.sqrt(sizes[kept]))
        observed, root_weight = self._design.values(formula.response, self.batch), self._root_weight[:, 0]
        centre = np.average(observed, weights=self.weight) if formula.intercept else 0
        target = (observed - centre) * root_weight
        residual = target - basis @ (basis.T @ target)
        errors = self._out_of_fold(basis, residual, is_given=formula == self._design.formula) / root_weight
        scale = scale_of(formula.response) or Scale(1)
        predicted = scale.back(observed - errors)
        if scale.is_log and not self.study.weights:  # the model's own estimate of the mean
            predicted *= scale.back(residual).mean()
        loss = self.weight * (scale.back(observed) - predicted) ** 2
        return Trial(formula, basis, residual, aliased=int((~kept).sum()), errors=errors, loss=loss)

    def without_wild_rows(self, trial: Trial) -> "Bench | None":
        """None unless the trial misses a few rows by far more than the rest."""
        sizes = np.nan_to_num(np.abs(trial.errors)) * self._root_weight[:, 0]
        wild = sizes > max(_WILD * np.sqrt(np.mean(sizes**2)), np.quantile(sizes, 1 - _MOST_WILD))
        if not wild.any():
            return None
        return Bench(replace(self.study, sample=self.batch[~wild]), self.model)

    def _out_of_fold(self, basis: Array, residual: Array, is_given: bool) -> Array:
        if self.fold is None:
            free = 1 - np.einsum("ij,ij->i", basis, basis)
            return np.where(free > LEAST_FREE, residual / free, np.nan)
        # A few months cannot tell a trend from a season. Such wild forecasts say nothing of the whole fit,
        # and any change would seem to mend them. A candidate's own wild forecasts still count against it.
        forward = bool(self.study.splitter.time)
        return out_of_fold(basis, residual, self.fold, forward, _FARTHEST if forward and is_given else np.inf)


def bench_for(formula: Formula, study: Study, rows: int) -> Bench:
    """On about so many training rows, where no model has been fitted yet."""
    sample = of_sample(study, rows)
    design = learn(formula, sample)
    fit = solve(factorise([design], sample)[0].merged(), design.offered, design.shift)
    return Bench(sample, Model(design, fit, Covariance.classical(fit), 0.95, study.weights))
