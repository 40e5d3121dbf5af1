"""A question about the fit, and the context in which each is answered once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from regreport.analysis.estimation import Estimate, Fitted, Spec, by_rows, complete, errors_on, estimate
from regreport.analysis.finding import Finding
from regreport.analysis.panel_units import clustered_by_unit
from regreport.config.schema import Config
from regreport.data.scan import Table
from regreport.data.years import with_years_marked
from regreport.fields import UNSAVED
from regreport.model.block import Collector
from regreport.model.covariance.sandwich import Errors
from regreport.model.names import Names
from regreport.model.prediction import Model
from regreport.model.study import Study

T = TypeVar("T", covariant=True)
U = TypeVar("U")
_QUESTION = "question"


@dataclass(frozen=True, eq=False)
class Question(Generic[T]):
    answer: Callable[["Context"], T]
    columns: Callable[[Config], Mapping[str, str]] | None = None
    """Columns to read beside the model's, each with the key of the config that names it."""
    specs: Callable[["Context"], Sequence[Spec]] | None = None
    """Other models to fit, each to those of the main model's rows that have its columns. `context.fits` has them."""
    collect: Callable[["Context"], Collector | None] | None = None
    """Its part of the pass over the training rows. `context.sums` has the total."""
    findings: Callable[["Answers"], Iterable[Finding]] | None = None


def question(**needs: Any) -> Callable[[Callable[["Context"], U]], Question[U]]:
    """Makes a question of the function that answers it. The keywords are the fields of `Question`."""
    return partial(Question, **needs)


def asked(own: Question[Any], saved: bool = True) -> Any:
    """A field of the results that holds the answer. This is all that registers a question."""
    return field(repr=saved, compare=saved, metadata={_QUESTION: own} | ({} if saved else {UNSAVED: True}))


def questions_of(results: Any) -> dict[str, Question[Any]]:
    return {own.name: own.metadata[_QUESTION] for own in fields(results) if _QUESTION in own.metadata}


class Context:
    """The rows and the config, with the fits and answers that have been worked out so far."""

    def __init__(self, table: Table, study: Study, config: Config, questions: Iterable[Question[Any]]) -> None:
        self.table, self.study, self.config = table, study, config
        self.usage = clustered_by_unit(table.usage, study, config)
        self.names = Names(with_years_marked(table.columns, study.sample))
        self.observed = study
        """The rows as they were recorded. It differs from `study` only where values are imputed."""
        self.complete_cases: Context | None = None
        """Where values are imputed, the analysis of the complete rows alone."""
        self._questions = list(questions)
        self._referred: dict[Question[Any], Context] = {}
        self._answers: dict[Question[Any], Any] = {}

    def __getitem__(self, own: Question[U]) -> U:
        if own not in self._answers:
            self._answers[own] = self._referred[own][own] if own in self._referred else own.answer(self)
        found: U = self._answers[own]
        return found

    def refer(self, questions: Iterable[Question[Any]], to: "Context") -> None:
        """From now on those are answered by another context."""
        self._referred |= dict.fromkeys(questions, to)
        self._answers = {own: answer for own, answer in self._answers.items() if own not in self._referred}

    def settle(self, own: Question[U], answer: U) -> None:
        self._answers[own] = answer

    def with_fits(self, fits: dict[Spec, Fitted], *, table: Table, study: Study, observed: Study) -> "Context":
        """The same specs with pooled fits in place of `all_fits`, and nothing answered yet."""
        other = copy(self)
        other.table, other.study, other.observed, other.complete_cases = table, study, observed, self
        other.all_fits, other._answers, other._referred = fits, {}, {}
        return other

    @cached_property
    def spec(self) -> Spec:
        settings = self.config.model
        return Spec(
            self.usage.formula,
            confidence=settings.confidence,
            errors=errors_on(
                self.study,
                Errors(
                    self.config.errors,
                    cluster=self.usage.cluster,
                    second_cluster=self.usage.second_cluster,
                    order=self.usage.order,
                    stands_in=self.config.habits.stand_in_variances,
                ),
            ),
            intervals="calibrated" if self.usage.along else settings.intervals,
            along=self.usage.along,
            drops_aliased=settings.aliased == "drop",
            selection=settings.selection,
            keeps_train=True,
        )

    @cached_property
    def _other_specs(self) -> list[tuple[Question[Any], Spec]]:
        return [(own, spec) for own in self._questions if own.specs for spec in own.specs(self)]

    @cached_property
    def _sets(self) -> list[tuple[Study, list[Spec]]]:
        return by_rows(self.study, [self.spec, *(spec for _, spec in self._other_specs)])

    @cached_property
    def _estimates(self) -> list[Estimate]:
        """Of the models that have all of the main model's rows."""
        return estimate(*self._sets[0])

    @property
    def estimate(self) -> Estimate:
        """The main model before the pass over the rows, which is all that a collector can depend on."""
        return self._estimates[0]

    @cached_property
    def _collectors(self) -> dict[Question[Any], Collector]:
        return {own: collector for own in self._questions if own.collect and (collector := own.collect(self))}

    @cached_property
    def all_fits(self) -> dict[Spec, Fitted]:
        (study, specs), *narrower = self._sets
        main = replace(self.estimate, spec=replace(self.spec, collectors=list(self._collectors.values())))
        others = [
            replace(own, spec=replace(own.spec, errors=errors_on(study, own.spec.errors)))
            for own in self._estimates[1:]
        ]
        fits = dict(zip(specs, complete(study, [main, *others]), strict=True))
        for study, specs in narrower:
            suited = [replace(spec, errors=errors_on(study, spec.errors)) for spec in specs]
            fits |= zip(specs, complete(study, estimate(study, suited)), strict=True)
        return fits

    @property
    def fitted(self) -> Fitted:
        return self.all_fits[self.spec]

    @property
    def model(self) -> Model:
        return self.fitted.model

    def sums(self, own: Question[Any]) -> Any:
        """None where the question had nothing to collect."""
        return dict(zip(self._collectors, self.fitted.sums, strict=True)).get(own)

    def fits(self, own: Question[Any]) -> list[Fitted]:
        return [self.all_fits[spec] for asker, spec in self._other_specs if asker is own]


class Answers:
    """The results by question, as they may be published. Findings see nothing else."""

    def __init__(self, results: Any) -> None:
        self.names: Names = results.names
        self._answers = {own: getattr(results, name) for name, own in questions_of(results).items()}

    def __getitem__(self, own: Question[U]) -> U:
        found: U = self._answers[own]
        return found
