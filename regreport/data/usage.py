"""The config's column names, settled against the data, and the part that each column plays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from regreport.config.expressions import Node
from regreport.config.formula import Formula, parse_formula
from regreport.config.lags import Lag, lags_in, source_of
from regreport.config.parser import Parser, parse_filter
from regreport.config.schema import CLUSTERED_KINDS, Compared, Config, Focus, Variable
from regreport.config.weights import WeightRule, may_be_rule, parse_weights, weight_columns
from regreport.data.readers.source import Source
from regreport.errors import ConfigError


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


def _roles(config: Config) -> dict[str, tuple[str | None, str]]:
    column, method = config.split.column if config.split else None, config.split_method
    return {
        "id": (config.data.id, "data.id"),
        "weights": (config.model.weights, "model.weights"),
        "cluster": (config.model.ways[0], "model.cluster"),
        "second_cluster": (config.model.ways[1], "model.cluster"),
        "order": (config.model.order, "model.order"),
        "time": ((column or config.model.order) if method == "time" else None, "split.column"),
        "side": (column if method == "column" else None, "split.column"),
        "group": (config.split_group, "split.group"),
    }


def wanted_names(config: Config) -> list[str]:
    """The names by which a reader knows the header row."""
    roles = (
        name for role, (name, _) in _roles(config).items() if name and not (role == "weights" and may_be_rule(name))
    )
    return [*map(source_of, parse_formula(config.model.formula_text).names), *roles, *config.by, *config.model.absorb]


def find_usage(config: Config, source: Source, wanted: Mapping[str, str]) -> Usage:
    """A column goes by the config's first spelling of it, so that the file's letter case changes nothing."""
    spellings: dict[int, str] = {}

    def resolve(name: str, key: str) -> str:
        return spellings.setdefault(source.position(name, key), name)

    def formula_of(text: str, key: str, dot: list[str] | None, absorb: Sequence[str] = ()) -> Formula:
        dot = dot and [name for name in dot if name not in absorb]
        try:
            formula = parse_formula(text, lambda name: resolve(name, key), dot)
        except ValueError as error:
            raise ConfigError(key, str(error), "Change the model.") from None
        if explained := set(absorb) & set(formula.response.names):
            raise ConfigError(key, f"The response {explained.pop()} is also absorbed.", "Remove it from `absorb`.")
        intercept = bool(absorb) or (formula.intercept and config.model.intercept)  # the effects hold a constant
        return replace(formula, intercept=intercept, absorb=tuple(dict.fromkeys(absorb)))

    def weights_of(text: str, key: str) -> str:
        if source.matches(text) or not set(text) & set("+-*/^()`<>="):
            return resolve(text, key)
        try:
            return parse_weights(text, lambda name: resolve(name, key))
        except ValueError as error:
            raise ConfigError(key, str(error), "Name a column, or give an expression such as `1 / conc^2`.") from None

    key = "model.formula" if config.model.formula else "model.predictors"
    if config.model.response:
        resolve(config.model.response, "model.response")
    formula_of(config.model.formula_text, key, None)
    roles = {
        role: name and (weights_of if role == "weights" else resolve)(name, place)
        for role, (name, place) in _roles(config).items()
    }
    absorb = [resolve(name, "model.absorb") for name in config.model.absorb]
    by = tuple(resolve(name, "by") for name in config.by)
    declared = {resolve(name, f"variables.{name}"): variable for name, variable in config.variables.items()}
    if isinstance(config.data.missing, dict):
        for given, codes in config.data.missing.items():
            variable = declared.get(name := resolve(given, "data.missing"), Variable())
            declared[name] = variable.model_copy(update={"missing": [*variable.missing, *codes]})

    others = (
        spellings.get(place, name) for place, name in enumerate(source.columns) if not source.is_saved_index(name)
    )
    dot = [name for name in others if name and name not in (*roles.values(), *by)]
    formula = formula_of(config.model.formula_text, key, dot, absorb)
    for name in formula.names:
        resolve(source_of(name), key)
    compared, errors = {}, {}
    for name, own in config.compared.items():
        cluster, second = (way and resolve(way, f"compare.{name}.cluster") for way in own.ways)
        if not cluster:
            cluster, second = roles["cluster"], roles["second_cluster"]
        errors[name] = _errors_of(own, cluster, second, config, f"compare.{name}.standard_errors")
        taken = [resolve(column, f"compare.{name}.absorb") for column in own.absorb]
        offered = [column for column in dot if column not in (cluster, second, *absorb)]
        compared[name] = other = formula_of(own.formula, f"compare.{name}", offered, taken)
        if other.response.names != formula.response.names:
            cause = f"It explains {other.response}, but the model explains {formula.response}."
            raise ConfigError(f"compare.{name}", cause, "Use the same response, or a transform of it.")
    test = config.data.filter
    condition = parse_filter(test, lambda name: resolve(name, "data.filter")) if test else None
    usage = Usage(
        formula,
        compared,
        declared,
        condition,
        by=by,
        within=(),
        baseline=(),
        auxiliary=tuple(
            resolve(name, "model.impute.auxiliary")
            for name in (config.model.impute.auxiliary if config.model.impute else ())
        ),
        further=(),
        dropped=(),
        compared_errors=errors,
        narrowed_by_compared=config.habits.narrowed_by_compared,
        **roles,
    )
    _check_lags(usage)

    def resolve_or_lag(name: str, key: str) -> str:
        with suppress(ValueError):
            if usage.lags and not source.matches(name):
                called = Parser(name, lambda inner: resolve(inner, key)).factor().value
                if called in usage.lags:
                    return called
        return resolve(name, key)

    if config.focus:
        usage = _with_focus(usage, config.focus, resolve_or_lag)
    if config.centiles:
        usage = replace(usage, along=resolve_or_lag(config.centiles.along, "centiles.along"))
        if usage.along not in formula.predictors:
            cause = f"{usage.along} is not a predictor of the model."
            raise ConfigError("centiles.along", cause, "Add it to the formula.")
    further = dict.fromkeys(
        [*usage.within, *usage.baseline, *usage.auxiliary, *(resolve(name, key) for name, key in wanted.items())]
    )
    return replace(usage, further=tuple(name for name in further if name != usage.id))


def _check_lags(usage: Usage) -> None:
    if not (lags := usage.lags):
        return
    if not usage.order:
        cause = f"{lags[0]} needs the rows' sequence."
        raise ConfigError("model.order", cause, "Name a column of dates or numbers in `model.order`.")
    if other := next((lag for lag in lags if lag.by != lags[0].by), None):
        raise ConfigError("model.formula", f"{lags[0]} and {other} differ in `by`.", "Give every lag the same `by`.")
    if twin := next((n.value for n in usage.nodes() if n.value in lags and not isinstance(n.value, Lag)), None):
        raise ConfigError("model.formula", f"{twin} is both a lag and a column of the data.", "Rename the column.")


def _errors_of(own: Compared, cluster: str | None, second: str | None, config: Config, key: str) -> ComparedErrors:
    """`cluster` is the model's own, or else the main model's."""
    kind = own.standard_errors or ("auto" if own.cluster else config.model.standard_errors)
    if own.cluster and kind not in CLUSTERED_KINDS:
        raise ConfigError(key, f"`{kind}` errors make no use of `cluster`.", "Remove one of the two.")
    if kind == "cluster" and not cluster:
        raise ConfigError(key, "Clustered errors need a cluster.", "Name a column in this model's `cluster`.")
    if kind == "cr2" and second:
        raise ConfigError(key, "`cr2` takes one column in `cluster`.", "Name one, or choose `cluster` errors.")
    if kind in ("hac", "ewc") and not config.model.order:
        raise ConfigError(key, f"`{kind}` errors need the rows' sequence.", "Name a column in `model.order`.")
    kind = config.settled_errors(kind, cluster)
    return ComparedErrors(kind, cluster, second) if kind in CLUSTERED_KINDS else ComparedErrors(kind, cluster=None)


def _with_focus(usage: Usage, settings: Focus, resolve: Callable[[str, str], str]) -> Usage:
    focus, formula = resolve(settings.variable, "focus.variable"), usage.formula
    if focus not in formula.predictors:
        raise ConfigError("focus.variable", f"{focus} is not a predictor of the model.", "Add it to the formula.")
    if focus in usage.by:
        raise ConfigError("focus.variable", f"{focus} is also in `by`, so no report could compare it.", "Remove one.")
    within = tuple(dict.fromkeys(resolve(name, "focus.within") for name in settings.within or ()))
    for name in within:
        if name == focus or name in formula.response.names:
            cause = f"{name} is the {'focus' if name == focus else 'response'}, so it cannot form subgroups."
            raise ConfigError("focus.within", cause, "Remove it from the list.")
    baseline = tuple(dict.fromkeys(resolve(name, "focus.baseline") for name in settings.baseline))
    return replace(usage, focus=focus, within=within, baseline=baseline)
