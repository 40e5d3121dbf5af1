"""The part that each column plays."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from regreport.config.expressions import Node
from regreport.config.formula import Formula
from regreport.config.lags import Lag, lags_in, source_of
from regreport.config.schema import Variable
from regreport.config.weights import WeightRule, weight_columns


@dataclass(frozen=True)
class ComparedErrors:
    kind: str
    cluster: str | None
    """Set only where the errors are clustered. It plays no part in the split."""
    second_cluster: str | None = None


@dataclass(frozen=True)
class Usage:
    formula: Formula
    compared: dict[str, Formula]
    variables: dict[str, Variable]
    filter: Node | None = None
    id: str | None = None
    weights: str | None = None
    cluster: str | None = None
    second_cluster: str | None = None
    order: str | None = None
    time: str | None = None
    side: str | None = None
    group: str | None = None
    by: tuple[str, ...] = ()
    focus: str | None = None
    along: str | None = None
    within: tuple[str, ...] = ()
    baseline: tuple[str, ...] = ()
    auxiliary: tuple[str, ...] = ()
    further: tuple[str, ...] = ()
    """Columns that a question reads as it would a predictor. A row may lack them."""
    compared_errors: dict[str, ComparedErrors] = field(default_factory=dict)
    narrowed_by_compared: bool = False
    """Whether every row needs the compared models' columns too."""
    dropped: tuple[str, ...] = ()
    """Factors that were required of the rows, and then left the formulas for having one level."""

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return (self.formula, *self.compared.values())

    @property
    def clusters(self) -> list[str]:
        others = (name for own in self.compared_errors.values() for name in (own.cluster, own.second_cluster))
        return list(filter(None, (self.cluster, self.second_cluster, *others)))

    @property
    def absorbed(self) -> list[str]:
        """By any model."""
        return [name for formula in self.formulas for name in formula.absorb]

    @property
    def required(self) -> list[str]:
        """A row that lacks one of these is left out, unless it is filled."""
        formulas = self.formulas if self.narrowed_by_compared else (self.formula,)
        modelled = [name for formula in formulas for name in formula.names]
        lags = lags_in(modelled)  # they come last, so that a row is counted under what it lacks itself
        own = (*(name for name in modelled if name not in lags), *(name for lag in lags for name in lag.by))
        weights = weight_columns(self.weights)
        roles = (*weights, self.cluster, self.second_cluster, self.order, self.time, self.side, self.group)
        return list(dict.fromkeys(filter(None, (*own, *roles, *self.formula.absorb, *self.dropped, *lags))))

    @property
    def filled(self) -> list[str]:
        """The predictors, of any model, that have a `fill`."""
        predictors = dict.fromkeys((*(name for own in self.formulas for name in own.predictors), *self.dropped))
        return [name for name in predictors if name in self.variables and self.variables[name].fill]

    @property
    def unfilled(self) -> list[str]:
        filled = set(self.filled) - set(weight_columns(self.weights))  # a weight is never worked out from a guess
        return [name for name in self.required if name not in filled]

    @property
    def lags(self) -> list[Lag]:
        return lags_in(node.value for node in self.nodes())

    @property
    def units(self) -> tuple[str, ...]:
        """The columns within whose values lags are taken."""
        return next((lag.by for lag in self.lags), ())

    @property
    def names(self) -> list[str]:
        """The columns to read from the file."""
        tested = self.filter.names if self.filter else ()
        compared = (name for formula in self.compared.values() for name in formula.names)
        names = (*self.required, *tested, *self.by, self.id, *self.further, *compared, *self.clusters, *self.absorbed)
        return list(dict.fromkeys(map(source_of, filter(None, (*names, *self.units)))))

    def nodes(self) -> Iterator[Node]:
        for formula in self.formulas:
            for factor in (formula.response, *formula.factors):
                yield from factor.walk()
        if self.filter:
            yield from self.filter.walk()
        if isinstance(self.weights, WeightRule):
            yield from self.weights.node.walk()
