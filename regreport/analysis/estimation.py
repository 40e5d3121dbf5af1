"""From a formula to a fitted model, choosing its terms first where asked."""

from dataclasses import dataclass, replace

from regreport.analysis.collinearity import check_fit
from regreport.analysis.crossvalidation import FoldFits
from regreport.analysis.selection import Search, Selected
from regreport.config.formula import Formula
from regreport.config.schema import Selection
from regreport.model.covariance import covariance
from regreport.model.fit import factorise, solve
from regreport.model.learning import Study, learn
from regreport.model.prediction import Model
from regreport.model.triangle import Triangle


@dataclass(frozen=True)
class Estimate:
    model: Model
    """With classical standard errors: the others need a pass over the rows."""
    triangle: Triangle
    folds: FoldFits
    selected: Selected | None = None


def estimate(
    formula: Formula,
    study: Study,
    confidence: float,
    drop: bool,
    selection: Selection | None = None,
    key: str = "model",
) -> Estimate:
    design = learn(formula, study)
    folds = factorise(design, study)
    triangle = folds.merged()
    fit = solve(triangle, design.offered, design.shift)
    check_fit(design, fit, triangle, drop, key)
    fold_fits = FoldFits.of(design, folds, study.splitter, selection)
    if selection:
        subset, selected = Search(design, triangle, selection).run()
        reduced = replace(formula, terms=tuple(formula.terms[index] for index in sorted(subset)))
        return replace(estimate(reduced, study, confidence, drop), folds=fold_fits, selected=selected)
    return Estimate(Model(design, fit, covariance("classical", fit), confidence, study.weights), triangle, fold_fits)
