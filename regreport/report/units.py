"""Which columns of the built-in tables, and which axes of the plots, are in the units of a variable.

They go by the names that tables, columns and plots have in exports and templates. Coefficients are not among them:
they keep the digits that their standard errors call for.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

from regreport.amounts import DATES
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
_VALUES = re.compile("observed|fitted|[cp]i_low|[cp]i_high|response_mean|mean|forecast|centile_.*")
"""Outside the table of effects, these are values of the response and not differences."""

_Measure = Literal["value", "difference", ""]
_AXES_AS_MODELLED: dict[str, tuple[_Measure, _Measure]] = {
    "residuals": ("value", "difference"),
    "within": ("difference", "difference"),
    "ascending": ("", "difference"),
    "scale_location": ("value", ""),
    "residuals_by_predictor": ("", "difference"),
    "residuals_in_order": ("", "difference"),
    "added_variables": ("", "difference"),
    "past_effects": ("", "difference"),
    "bias": ("value", "difference"),
    "coverage": ("value", ""),
}
"""What x and y measure of the response, by plot."""
_AXES_AS_RECORDED: dict[str, tuple[_Measure, _Measure]] = {
    "observed": ("value", "value"),
    "line": ("", "value"),
    "effects": ("", "value"),
    "tail": ("", "value"),
    "centile_chart": ("", "value"),
    "adjusted_means": ("value", "value"),
    "forecast": ("", "value"),
    "past_errors": ("", "difference"),
}


def _among(columns: Mapping[str, str], table: str, key: str) -> bool:
    return any(re.fullmatch(tables, table) and re.fullmatch(keys, key) for tables, keys in columns.items())


def _of_response(r: Results, measure: _Measure, as_recorded: bool) -> str:
    response = r.fitted.design.formula.response
    if not measure or not (response.op == "name" or (as_recorded and r.fitted.scale)):
        return ""
    name = response.names[0]
    return r.names.pattern(name) if measure == "value" else r.columns[name].format


def column_pattern(r: Results, table: str, key: str) -> str:
    """The number pattern of a table's column, if it has one."""
    if r.centiles and table.startswith("centiles") and key == r.centiles.along:
        return r.names.pattern(key)
    if r.standards and table == "standards" and key in ("nominal", "back_calculated"):
        return r.columns[r.standards.predictor].format
    bare = key.removesuffix("_original").removeprefix("original_")
    as_recorded = _among(_AS_RECORDED, table, key)
    if not (as_recorded or _among(_AS_MODELLED, table, bare)):
        return ""
    is_value = _VALUES.fullmatch(bare) and table != "effects"
    return _of_response(r, "value" if is_value else "difference", as_recorded or bare != key)


def _axis(r: Results, axis: Axis, of_response: str) -> Axis:
    """A variable's own axis has its name for a title."""
    if axis.names or axis.counts or axis.dates or axis.suffix or axis.format:
        return axis
    named = (name for name, own in r.columns.items() if own.format or own.years)
    own = next((name for name in named if axis.title == phrases.label_with_unit(r, name)), None)
    pattern = r.names.pattern(own) if own else of_response
    return replace(axis, dates=True) if pattern == DATES else replace(axis, format=pattern)


def _with_patterns(r: Results, plot: str, drawn: Any) -> Any:
    if isinstance(drawn, list):
        return [_with_patterns(r, plot, own) for own in drawn]
    if isinstance(drawn, dict):
        return {key: _with_patterns(r, plot, own) for key, own in drawn.items()}
    if not isinstance(drawn, Panel):
        return drawn
    undone = plot in _AXES_AS_RECORDED or (plot in ("bias", "coverage") and original.is_logged(r))
    along, up = (_AXES_AS_MODELLED | _AXES_AS_RECORDED).get(plot, ("", ""))
    x = _axis(r, drawn.x, "" if drawn.x.title else _of_response(r, along, undone))
    return replace(drawn, x=x, y=_axis(r, drawn.y, _of_response(r, up, undone)))


def plotted(r: Results, plot: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """What a function of `plots` gives, with the number pattern of each axis."""
    return _with_patterns(r, plot.__name__, plot(r, *arguments, **options))
