"""From specs to fitted models. However many there are, those on the same rows share each pass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from regreport.analysis.aliasing import check_fit
from regreport.analysis.crossvalidation import CrossValidation, FoldFits
from regreport.analysis.interval_choice import CrossFit, IntervalChoice, choose_intervals
from regreport.analysis.scoring import Request, Scores, collected, score
from regreport.analysis.selection import Search, Selected
from regreport.config.formula import Formula
from regreport.config.schema import Selection
from regreport.data.rows import Sums
from regreport.errors import RegreportError
from regreport.model.block import Block, Collector
from regreport.model.covariance.cosines import stretches
from regreport.model.covariance.sandwich import Errors
from regreport.model.design import Design
from regreport.model.fit import factorise, solve
from regreport.model.inference import Covariance
from regreport.model.learning import learn, with_effects
from regreport.model.panel import nested_in
from regreport.model.prediction import Model
from regreport.model.study import Study, absorbing, counting, excluding, narrowed
from regreport.model.triangle import Triangle


@dataclass(frozen=True, eq=False)
class Spec:
    """A model that can be fitted."""

    formula: Formula
    confidence: float
    errors: Errors = field(default_factory=Errors)
    intervals: str = "classical"
    along: str | None = None
    """The predictor that reference limits follow."""
    drops_aliased: bool = False
    selection: Selection | None = None
    key: str = "model"
    """Where the config gives it, for messages."""
    collectors: Sequence[Collector] = ()
    """Further sums that are wanted of its training rows."""
    keeps_train: bool = False
    """Whether the scores of its training rows are kept, as those of test rows always are."""

    @property
    def names(self) -> tuple[str, ...]:
        """The columns in which its rows need a value."""
        return (*self.formula.names, *self.formula.absorb, *self.errors.clusters)


@dataclass(frozen=True)
class Estimate:
    """All that the triangles give. Its errors are still the classical ones."""

    spec: Spec
    model: Model
    triangle: Triangle
    folds: FoldFits
    selected: Selected | None = None


@dataclass
class Press(Sums):
    """The squared errors of rows that are predicted from the others (Allen 1974)."""

    squares: float
    omitted: int
    """Rows with leverage 1."""


@dataclass(frozen=True)
class Fitted:
    """A model with its own errors, and what the pass over the rows showed."""

    model: Model
    triangle: Triangle
    interval_choice: IntervalChoice
    press: Press
    cross_validation: CrossValidation | None
    sums: list[Any]
    """Of the spec's collectors."""
    train: Scores
    test: Scores
    study: Study
    """The rows that it was fitted to and tested on."""
    cross_fit: CrossFit | None = None


@contextmanager
def blaming(spec: Spec) -> Iterator[None]:
    """What is wrong with another model is not to be sought under `model`."""
    try:
        yield
    except RegreportError as error:
        if spec.key == "model" or error.place.partition(".")[0] != "model":
            raise
        raise type(error)(spec.key, error.cause, error.remedy, public=error.public) from None


def by_rows(study: Study, specs: Sequence[Spec]) -> list[tuple[Study, list[Spec]]]:
    """The specs in sets that need the same rows, each with those rows. The first spec leads the first set."""
    study = counting(study, [spec.formula for spec in specs])
    sets: dict[tuple[frozenset[str], tuple[str, ...]], list[Spec]] = {}
    for spec in specs:
        absorb = spec.formula.absorb or (study.panel.names if study.panel else ())  # levels are no burden to others
        sets.setdefault((study.with_gaps(spec.names), absorb), []).append(spec)
    found = []
    for (names, _), members in sets.items():
        with blaming(members[0]):
            absorb = next((spec.formula.absorb for spec in members if spec.formula.absorb), ())
            found.append((absorbing(narrowed(study, names), absorb), members))
    return found


def errors_on(study: Study, errors: Errors) -> Errors:
    """With what depends on these rows: the stretches of the order, and which absorbed factors are nested."""
    if errors.cluster and study.panel:
        errors = replace(errors, nested=nested_in(study.panel, errors.cluster))
    if errors.second_cluster and study.panel:
        errors = replace(errors, second_nested=nested_in(study.panel, errors.second_cluster))
    return replace(errors, stretches=stretches(study.sample.numbers[errors.order])) if errors.order else errors


def _design(study: Study, spec: Spec) -> Design:
    with blaming(spec):
        return learn(spec.formula, study)


def estimate(study: Study, specs: Sequence[Spec]) -> list[Estimate]:
    designs = [_design(study, spec) for spec in specs]
    found = []
    for spec, design, folds in zip(specs, designs, factorise(designs, study), strict=True):
        triangle = folds.merged()
        fit = solve(triangle, design.offered, design.shift)
        check_fit(design, fit, triangle, spec.drops_aliased, spec.key)
        model = Model(design, fit, Covariance.classical(fit), spec.confidence, study.weights)
        whole = Estimate(spec, model, triangle, FoldFits.of(design, folds, study.splitter, spec.selection))
        found.append(_selected(study, whole, spec.selection) if spec.selection else whole)
    return found


def _selected(study: Study, whole: Estimate, selection: Selection) -> Estimate:
    """The chosen terms are fitted afresh, since dropping one can change how the others are coded."""
    spec = whole.spec
    subset, selected = Search(whole.model.design, whole.triangle, selection).run()
    formula = replace(spec.formula, terms=tuple(spec.formula.terms[index] for index in sorted(subset)))
    (reduced,) = estimate(study, [replace(spec, formula=formula, selection=None)])
    return replace(reduced, spec=spec, folds=whole.folds, selected=selected)


def collect_press(block: Block) -> Press:
    return Press(squares=np.nansum((block.pearson / block.free) ** 2), omitted=int(np.isnan(block.free).sum()))


def collect_smearing(block: Block) -> float:
    model = block.model
    if model.weights or not (model.scale and model.scale.is_log):  # under weights no one factor fits all rows
        return 0
    return float(model.scale.back(block.residual).sum())


def covariance_from(study: Study, model: Model, errors: Errors, sums: Any = None) -> Covariance:
    """Without the errors' sums, it takes a pass for them."""
    rescan = partial(collected, study, model)
    return errors.covariance(model, rescan(errors.collect) if sums is None else sums, rescan)


def complete(study: Study, estimates: Sequence[Estimate]) -> list[Fitted]:
    chosen = [choose_intervals(own.model, study, own.spec.intervals, own.spec.along) for own in estimates]
    requests = [
        Request(
            replace(own.model, intervals=choice.intervals),
            [own.spec.errors.collect, collect_press, collect_smearing, own.folds.collect, *own.spec.collectors],
            keeps_train=own.spec.keeps_train,
            keeps_test=True,
            cross_fit=choice.cross_fit,
        )
        for own, choice in zip(estimates, chosen, strict=True)
    ]
    found = []
    for own, choice, reply in zip(estimates, chosen, score(study, requests), strict=True):
        meat, press, smeared, folds, *others = reply.sums
        errors, fit = own.spec.errors, own.model.fit
        with blaming(own.spec):
            errors.check(meat)
        found.append(
            Fitted(
                model=replace(
                    own.model,
                    covariance=covariance_from(study, own.model, errors, meat),
                    intervals=choice.intervals,
                    smearing=smeared / fit.n or None,
                ),
                triangle=own.triangle,
                interval_choice=choice.choice,
                press=press,
                cross_validation=own.folds.summarise(folds),
                sums=others,
                train=reply.train,
                test=reply.test,
                study=study,
                cross_fit=choice.cross_fit,
            )
        )
    return found


def refit(study: Study, model: Model, errors: Errors, without: Sequence[int]) -> Model:
    """The same columns on fewer rows. A true refit: downdating would lose every digit to one wild value."""
    study = absorbing(excluding(study, without), model.design.formula.absorb, keeps_singletons=True)
    design = with_effects(model.design, study)
    (folds,) = factorise([design], study)
    fit = solve(folds.merged(), model.fit.columns, design.shift)
    trimmed = replace(model, design=design, fit=fit, covariance=Covariance.classical(fit))
    if errors.kind == "classical" or not fit.columns:
        return trimmed
    return replace(trimmed, covariance=covariance_from(study, trimmed, errors))
