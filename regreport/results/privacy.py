"""The one way out for results under `report.row_level: false`.

The analysis always works on rows. `withhold` then rebuilds its results field by field, as each is marked (see
`disclosure.py`), before findings, gates, the report or any file can see them. An unmarked field is an error.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from types import EllipsisType, NoneType
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from regreport.analysis.characteristics import Characteristic
from regreport.analysis.comparison import Candidate
from regreport.analysis.describe import Description
from regreport.analysis.setting import Specification
from regreport.analysis.views import Cloud, Views
from regreport.config.expressions import Node
from regreport.config.formula import Formula
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import read_level
from regreport.data.columns import Column
from regreport.data.scan import Reading
from regreport.disclosure import FEWEST_ROWS, Mark
from regreport.errors import RegreportError
from regreport.model.study import Census, Study
from regreport.monitor.types import Monitor
from regreport.results.redaction import redacted_filter, redacted_note
from regreport.results.small_groups import without_small_groups
from regreport.results.types import Results
from regreport.wording import say

T = TypeVar("T")
Rule = Callable[[Any, Results], dict[str, Any]]
"""Gives the publishable form of each screened field of one record."""

FROM_THE_CONFIG = (Node, Formula)
_GROUPS_DRAWN = 25


def _specification(model: Specification, _: Results) -> dict[str, Any]:
    return {"filter": model.filter and redacted_filter(model.filter, model.id)}


def _reading(source: Reading, _: Results) -> dict[str, Any]:
    return {"notes": list(dict.fromkeys(map(redacted_note, source.notes)))}


def _column(column: Column, results: Results) -> dict[str, Any]:
    """A file's own labels and categories may list every id, and levels that too few rows have."""
    fitted = {item.level for item in results.description.levels if item.name == column.name and item.train}
    formula = results.fitted.design.formula
    fitted |= {read_level(node.value) for factor in formula.factors for node in factor.walk() if node.op == "text"}
    return {
        "labels": {code: level for code, level in column.labels.items() if level in fitted},
        "own_labels": {code: level for code, level in column.own_labels.items() if level in fitted},
        "order": tuple(level for level in column.order if level in fitted),
    }


def _description(description: Description, _: Results) -> dict[str, Any]:
    """A rare level in training stops the run, so these are found among the test rows alone."""
    return {"levels": [item for item in description.levels if item.train + item.test >= FEWEST_ROWS]}


def _characteristic(item: Characteristic, _: Results) -> dict[str, Any]:
    return vars(without_small_groups(item))


def _candidate(item: Candidate, _: Results) -> dict[str, Any]:
    return {"test_rmse": item.test_rmse if item.test_n >= FEWEST_ROWS else np.nan}


def _monitor(found: Monitor, _: Results) -> dict[str, Any]:
    safe = found.new is not None and found.new.n >= FEWEST_ROWS
    return {"bias": found.bias if safe else np.nan, "surprise": found.surprise if safe else np.nan}


def _grouped(values: Array) -> list[Array]:
    count = min(_GROUPS_DRAWN, len(values) // FEWEST_ROWS)
    return np.array_split(values, count) if count else []


def _means(values: Array) -> Array:
    return np.array([group.mean() for group in _grouped(values)])


def _cloud(cloud: Cloud, _: Results) -> dict[str, Any]:
    """Means of neighbours along x, with the trend cut to their range so that no axis reaches a row."""
    order = np.argsort(cloud.x[: len(cloud.x) - cloud.extremes], kind="stable")
    x, trend = _means(cloud.x[order]), None
    if cloud.trend and len(x) > 1:
        grid = np.linspace(max(x[0], cloud.trend[0][0]), min(x[-1], cloud.trend[0][-1]), 40)
        trend = grid, np.interp(grid, *cloud.trend)
    spread = np.array([group.std(ddof=1) for group in _grouped(cloud.y[order])])
    return {"x": x, "y": _means(cloud.y[order]), "trend": trend, "spread": spread, "extremes": 0}


def _views(views: Views, _: Results) -> dict[str, Any]:
    return {"quantile_band": tuple(map(_means, views.quantile_band))}


RULES: dict[type, Rule] = {
    Specification: _specification,
    Reading: _reading,
    Column: _column,
    Description: _description,
    Characteristic: _characteristic,
    Candidate: _candidate,
    Monitor: _monitor,
    Cloud: _cloud,
    Views: _views,
}


def leaves(hint: Any) -> Iterator[Any]:
    """The types that a field's containers and unions hold."""
    for inner in get_args(hint):
        yield from leaves(inner)
    if not get_args(hint) and hint is not NoneType and not isinstance(hint, EllipsisType):
        yield hint


@cache
def marks(kind: type) -> dict[str, Mark]:
    """A field that holds only other records needs no mark, since theirs decide."""
    found, hints = {}, get_type_hints(kind, include_extras=True)
    for name in (field.name for field in fields(kind)):
        if get_origin(hints[name]) is Annotated:
            found[name] = get_args(hints[name])[1]
        elif all(map(is_dataclass, leaves(hints[name]))):
            found[name] = Mark.PUBLIC
        else:
            raise TypeError(f"{kind.__name__}.{name} might give a row away: mark it as disclosure.py describes.")
    return found


def _blank(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return np.nan
    if isinstance(value, np.ndarray):
        return np.empty(0, value.dtype)
    return type(value)() if isinstance(value, list | tuple | dict | str) else None


def _record(record: Any, results: Results) -> Any:
    kind: type = type(record)
    screened = RULES[kind](record, results) if kind in RULES else {}
    kept = {}
    for name, mark in marks(kind).items():
        value = screened[name] if mark is Mark.SCREENED else getattr(record, name)
        hidden = mark is Mark.ROW_LEVEL or (mark is Mark.AGGREGATE and record.n < FEWEST_ROWS)
        kept[name] = _blank(value) if hidden else _rebuilt(value, results)
    return kind(**kept)


def _rebuilt(value: Any, results: Results) -> Any:
    if is_dataclass(value) and not isinstance(value, FROM_THE_CONFIG):
        return _record(value, results)
    if isinstance(value, list | tuple):
        return type(value)(_rebuilt(item, results) for item in value)
    if isinstance(value, Mapping):
        return {key: _rebuilt(item, results) for key, item in value.items()}
    return value


def withhold(part: T, results: Results) -> T:
    """`results`, or a part of them, as they may be published."""
    return part if results.row_level else _rebuilt(part, results)


def without_rows(study: Study) -> Study:
    """What is left for the writers of files, so that none can go back to the rows."""
    nothing = Batch(np.empty(0, np.int64), {}, {})
    return replace(
        study, rows=replace(study.rows, parts=[]), census=Census(), sample=nothing, test_sample=nothing, panel=None
    )


def public_reason(error: RegreportError) -> str:
    """What a file may say of an error. Its own words may name rows, levels or values."""
    return error.public or say("reason_withheld")
