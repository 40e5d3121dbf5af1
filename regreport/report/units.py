"""Which columns of the built-in tables, and which axes of the plots, are in the units of a variable.

They go by the names that tables, columns and plots have in exports and templates. Coefficients are not among them:
they keep the digits that their standard errors call for.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from regreport.amounts import YEARS
from regreport.report import original, phrases
from regreport.report.panels import Axis, Panel
from regreport.results.types import Results

_ROW = "observed|fitted|residual|bias|[cp]i_low|[cp]i_high"
_AS_MODELLED = {
    r"effects|coefficient_plot|effect|contrasts|subgroups(_\d+)?|stability": "estimate|std_error|ci_low|ci_high",
    r"deciles(_\w+)?|calibration|influence|misses_\w+": _ROW,
    "means": "std_error",
    "fit|groups|comparison": "root_mse|response_mean|cv_rmse|test_rmse",
    "performance": "rmse|mae|bias",
    "interval_coverage": "width",
}
"""Keys of columns, by table. A transformed response has no units, but `_original` in a key undoes the transform."""
_AS_RECORDED = {
    "means": "mean",
    r"misses_\w+": "miss",
    r"centiles(_\d+)?": "centile_.*",
    "latest_rows": "observed|forecast|error",
    "standards": "response",
}
_VALUES = re.compile("(observed|fitted|[cp]i_low|[cp]i_high)(_original)?|response_mean|forecast")
"""In the tables of rows, these are values of the response and not differences."""

_AXES_AS_MODELLED = {
    "residuals": "xy",
    "within": "xy",
    "ascending": "y",
    "scale_location": "x",
    "residuals_by_predictor": "y",
    "residuals_in_order": "y",
    "added_variables": "y",
    "past_effects": "y",
    "bias": "xy",
    "coverage": "x",
}
_AXES_AS_RECORDED = {
    "observed": "xy",
    "line": "y",
    "effects": "y",
    "tail": "y",
    "centile_chart": "y",
    "adjusted_means": "xy",
    "forecast": "y",
    "past_errors": "y",
}


def _among(columns: Mapping[str, str], table: str, key: str) -> bool:
    return any(re.fullmatch(tables, table) and re.fullmatch(keys, key) for tables, keys in columns.items())


def _pattern(r: Results, name: str) -> str:
    """For values of a variable."""
    return r.columns[name].format or (YEARS if r.columns[name].years == "whole" else "")


def column_pattern(r: Results, table: str, key: str) -> str:
    """The number pattern of a table's column, if it has one."""
    response = r.fitted.design.formula.response
    if r.centiles and table.startswith("centiles") and key == r.centiles.along:
        return _pattern(r, key)
    if r.standards and table == "standards" and key in ("nominal", "back_calculated"):
        return r.columns[r.standards.predictor].format
    bare = key.removesuffix("_original").removeprefix("original_")
    if _among(_AS_MODELLED, table, bare):
        unit = r.names.unit(response) if bare == key else phrases.response_unit(r)
    elif _among(_AS_RECORDED, table, key):
        unit = phrases.response_unit(r)
    else:
        return ""
    is_value = response.op == "name" and _VALUES.fullmatch(key) and table != "effects"
    return _pattern(r, response.names[0]) if is_value else unit.pattern


def _axis(r: Results, axis: Axis, of_response: str) -> Axis:
    """A variable's own axis has its name for a title."""
    if axis.names or axis.counts or axis.dates or axis.suffix or axis.format:
        return axis
    named = (name for name, own in r.columns.items() if own.format or own.years)
    own = next((name for name in named if axis.title == phrases.label_with_unit(r, name)), None)
    return replace(axis, format=_pattern(r, own) if own else of_response)


def _with_patterns(r: Results, plot: str, drawn: Any) -> Any:
    if isinstance(drawn, list):
        return [_with_patterns(r, plot, own) for own in drawn]
    if isinstance(drawn, dict):
        return {key: _with_patterns(r, plot, own) for key, own in drawn.items()}
    if not isinstance(drawn, Panel):
        return drawn
    undone = plot in _AXES_AS_RECORDED or (plot in ("bias", "coverage") and original.is_logged(r))
    unit = phrases.response_unit(r) if undone else r.names.unit(r.fitted.design.formula.response)
    sides = (_AXES_AS_MODELLED | _AXES_AS_RECORDED).get(plot, "")
    x = _axis(r, drawn.x, unit.pattern if "x" in sides and not drawn.x.title else "")
    return replace(drawn, x=x, y=_axis(r, drawn.y, unit.pattern if "y" in sides else ""))


def plotted(r: Results, plot: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """What a function of `plots` gives, with the number pattern of each axis."""
    return _with_patterns(r, plot.__name__, plot(r, *arguments, **options))
