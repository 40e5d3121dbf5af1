"""The config's column names, settled against the data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from regreport.config.formula import Formula, parse_formula
from regreport.config.lags import Lag, source_of
from regreport.config.parser import Parser, parse_filter
from regreport.config.schema import CLUSTERED_KINDS, Compared, Config, Focus, Variable
from regreport.config.weights import may_be_rule, parse_weights
from regreport.data.readers.source import Source
from regreport.data.usage import ComparedErrors, Usage
from regreport.errors import ConfigError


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


class _Resolver:
    """A column goes by the config's first spelling of it, so that the file's letter case changes nothing.

    `key` is always where the config gives the name, for errors.
    """

    def __init__(self, config: Config, source: Source) -> None:
        self.config, self.source = config, source
        self._spellings: dict[int, str] = {}

    def column(self, name: str, key: str) -> str:
        return self._spellings.setdefault(self.source.position(name, key), name)

    def column_or_lag(self, lags: Sequence[Lag], name: str, key: str) -> str:
        with suppress(ValueError):
            if lags and not self.source.matches(name):
                called = Parser(name, partial(self.column, key=key)).factor().value
                if called in lags:
                    return called
        return self.column(name, key)

    def formula(self, text: str, key: str, dot: list[str] | None, absorb: Sequence[str] = ()) -> Formula:
        dot = dot and [name for name in dot if name not in absorb]
        try:
            formula = parse_formula(text, partial(self.column, key=key), dot)
        except ValueError as error:
            raise ConfigError(key, str(error), "Change the model.") from None
        if explained := set(absorb) & set(formula.response.names):
            raise ConfigError(key, f"The response {explained.pop()} is also absorbed.", "Remove it from `absorb`.")
        intercept = bool(absorb) or (formula.intercept and self.config.model.intercept)  # the effects hold a constant
        return replace(formula, intercept=intercept, absorb=tuple(dict.fromkeys(absorb)))

    def weights(self, text: str, key: str) -> str:
        if self.source.matches(text) or not set(text) & set("+-*/^()`<>="):
            return self.column(text, key)
        try:
            return parse_weights(text, partial(self.column, key=key))
        except ValueError as error:
            raise ConfigError(key, str(error), "Name a column, or give an expression such as `1 / conc^2`.") from None

    def roles(self) -> dict[str, Any]:
        """By their fields in `Usage`."""
        return {
            role: name and (self.weights if role == "weights" else self.column)(name, key)
            for role, (name, key) in _roles(self.config).items()
        }

    def variables(self) -> dict[str, Variable]:
        """With the codes that `data.missing` lists by column."""
        config = self.config
        declared = {self.column(name, f"variables.{name}"): own for name, own in config.variables.items()}
        if isinstance(config.data.missing, dict):
            for given, codes in config.data.missing.items():
                variable = declared.get(name := self.column(given, "data.missing"), Variable())
                declared[name] = variable.model_copy(update={"missing": [*variable.missing, *codes]})
        return declared

    def dot(self, taken: Collection[str | None]) -> list[str]:
        """The columns that `.` stands for."""
        columns = enumerate(self.source.columns)
        spelled = (self._spellings.get(place, name) for place, name in columns if not self.source.is_saved_index(name))
        return [name for name in spelled if name and name not in taken]

    def with_compared(self, usage: Usage, dot: list[str]) -> Usage:
        formulas, errors, main = {}, {}, usage.formula
        for name, own in self.config.compared.items():
            key = f"compare.{name}"
            cluster, second = (way and self.column(way, f"{key}.cluster") for way in own.ways)
            if not cluster:
                cluster, second = usage.cluster, usage.second_cluster
            errors[name] = _errors_of(own, cluster, second, self.config, f"{key}.standard_errors")
            absorb = [self.column(column, f"{key}.absorb") for column in own.absorb]
            offered = [column for column in dot if column not in (cluster, second, *main.absorb)]
            formulas[name] = other = self.formula(own.formula, key, offered, absorb)
            if other.response.names != main.response.names:
                cause = f"It explains {other.response}, but the model explains {main.response}."
                raise ConfigError(key, cause, "Use the same response, or a transform of it.")
        return replace(usage, compared=formulas, compared_errors=errors)


def _of_models(resolver: _Resolver) -> Usage:
    """The formula's spellings come first, and `.` last, since it stands for what has no other part."""
    config, model = resolver.config, resolver.config.model
    key = "model.formula" if model.formula else "model.predictors"
    if model.response:
        resolver.column(model.response, "model.response")
    resolver.formula(model.formula_text, key, dot=None)
    roles = resolver.roles()
    absorb = [resolver.column(name, "model.absorb") for name in model.absorb]
    by = tuple(resolver.column(name, "by") for name in config.by)
    variables = resolver.variables()
    dot = resolver.dot(taken=(*roles.values(), *by))
    formula = resolver.formula(model.formula_text, key, dot, absorb)
    for name in formula.names:
        resolver.column(source_of(name), key)
    narrowed = config.habits.narrowed_by_compared
    usage = Usage(formula, compared={}, variables=variables, by=by, narrowed_by_compared=narrowed, **roles)
    return resolver.with_compared(usage, dot)


def find_usage(config: Config, source: Source, wanted: Mapping[str, str]) -> Usage:
    """`wanted` holds the columns that questions need, each with its key in the config."""
    resolver = _Resolver(config, source)
    usage = _of_models(resolver)
    if config.data.filter:
        usage = replace(usage, filter=parse_filter(config.data.filter, partial(resolver.column, key="data.filter")))
    if impute := config.model.impute:
        auxiliary = (resolver.column(name, "model.impute.auxiliary") for name in impute.auxiliary)
        usage = replace(usage, auxiliary=tuple(auxiliary))
    _check_lags(usage)
    column_or_lag = partial(resolver.column_or_lag, usage.lags)
    if config.focus:
        usage = _with_focus(usage, config.focus, column_or_lag)
    if config.centiles:
        usage = replace(usage, along=column_or_lag(config.centiles.along, "centiles.along"))
        if usage.along not in usage.formula.predictors:
            cause = f"{usage.along} is not a predictor of the model."
            raise ConfigError("centiles.along", cause, "Add it to the formula.")
    asked = [resolver.column(name, key) for name, key in wanted.items()]
    further = dict.fromkeys([*usage.within, *usage.baseline, *usage.auxiliary, *asked])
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
