"""What `variables.NAME.fill` asks for, checked against the column's kind and its part in the model."""

from collections.abc import Mapping

from regreport.data.cells import read_date, read_level, read_number
from regreport.data.columns import Column
from regreport.data.measures import read_measure
from regreport.data.repairs import Fill
from regreport.data.usage import Usage
from regreport.errors import ConfigError

LEARNED = ("median", "mode")


def asked_fills(usage: Usage, columns: Mapping[str, Column]) -> dict[str, Fill]:
    """A median or a mode has no value yet. A fill outlives its term, so one of an unused column is no mistake."""
    for name, variable in usage.variables.items():
        if variable.fill and (part := _other_part(name, usage)):
            cause = f"Only a predictor can be filled, and {name} {part}."
            raise ConfigError(f"variables.{name}.fill", cause, "Remove `fill`.")
    return {name: _asked(columns[name], str(usage.variables[name].fill)) for name in usage.filled}


def _other_part(name: str, usage: Usage) -> str | None:
    parts = {
        "is the response": usage.formula.response.names,
        "holds the weights": (usage.weights,),
        "is the id": (usage.id,),
        "names the clusters": usage.clusters,
        "puts the rows in order": (usage.order, *usage.units),
        "decides the split": (usage.time, usage.side, usage.group),
        "forms the groups of `by`": usage.by,
        "is absorbed": usage.absorbed,
        "is used only through lags": [lag.source for lag in usage.lags if lag.source not in usage.filled],
    }
    return next((part for part, names in parts.items() if name in names), None)


def _asked(column: Column, text: str) -> Fill:
    place, rule = f"variables.{column.name}.fill", text.lower()
    if rule == "median" and not column.number:
        cause = f"{column.name} holds categories, which have no median."
        raise ConfigError(place, cause, "Use `mode`, or a level such as `none`.")
    if rule == "mean":
        raise ConfigError(place, "Gaps are not filled with a mean.", "Use `median`, `mode` or a value.")
    if rule in LEARNED:
        return Fill(rule)
    level = column.level(read_level(text)) if column.factor else None
    if level == "":
        raise ConfigError(place, f"{text!r} stands for a missing value itself.", "Name a level, such as `none`.")
    return Fill("value", number=_number(column, text, place) if column.number else None, level=level)


def _number(column: Column, text: str, place: str) -> float:
    if column.date:
        if (date := read_date(text)) and date.day_first is not None and date.day_first == date.month_first:
            return float(date.day_first)
        cause = f"{column.name} holds dates, and {text!r} is not clearly one."
        raise ConfigError(place, cause, "Use `median`, `mode` or a date such as 2024-12-31.")
    if (number := read_number(text) or read_measure(text)) and number.with_dot is not None:
        return float(number.with_dot)
    cause = f"{column.name} is read as numbers, and {text!r} is not one."
    raise ConfigError(place, cause, "Use `median`, `mode` or a number. For codes, set `type: categorical`.")
