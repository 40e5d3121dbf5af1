"""Plots of the fit, its effects and its diagnostics."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regreport.analysis.boxcox import CLEARLY_WORSE, POWERS
from regreport.analysis.effects import Curve
from regreport.analysis.views import Cloud
from regreport.data.arrow import Array
from regreport.functions.calendar import Aspect
from regreport.report import original, phrases
from regreport.report.panels import FULL, HALF, SERIES, THIRD, Axis, Ink, Mark, Panel, identity, level, scatter
from regreport.results.types import Results
from regreport.wording import say

_ON_PAGE_ONE = (200, 185)


def _axis(r: Results, name: str) -> Axis:
    return Axis(phrases.label_with_unit(r, name), dates=r.columns[name].date)


def _around_zero(cloud: Cloud, x: Axis) -> Panel:
    return Panel(x=x, marks=[level(), *scatter(cloud)])


def observed(r: Results) -> Panel:
    """Observed against fitted. Test rows are drawn too, unless the training rows are shaded or grouped."""
    train, test = r.views.observed, r.views.observed_test
    if test is None or not len(test.x) or train.extremes or not r.row_level:
        return Panel(marks=[identity(train.x, train.y), *scatter(train)], size=_ON_PAGE_ONE)
    marks = [identity(train.x, train.y), *scatter(test, "second"), *scatter(train)]
    return Panel(marks=marks, size=_ON_PAGE_ONE, key=[("train", "main"), ("test", "second")])


def within(r: Results) -> Panel | None:
    """Observed against fitted, without the absorbed effects, which would make any fit look good."""
    cloud = r.views.within
    return Panel(marks=[identity(cloud.x, cloud.x), *scatter(cloud)], size=_ON_PAGE_ONE) if cloud else None


def line(r: Results) -> Panel | None:
    """With one predictor: the rows, the fit and both of its bands."""
    if not r.views.simple:
        return None
    name, cloud, (mean, case) = r.views.simple
    marks = [
        Mark("band", mean.x, [mean.low, mean.high], "second"),
        *(Mark("dashes", case.x, limit, "guide") for limit in (case.low, case.high)),
        *scatter(cloud),
        Mark("line", mean.x, mean.fitted, "second"),
    ]
    return Panel(x=_axis(r, name), marks=marks, size=_ON_PAGE_ONE)


def ascending(r: Results) -> Panel:
    response, residual = r.views.ascending
    marks = [level(), *scatter(residual), Mark("line", response.x, response.y, "second")]
    return Panel(x=Axis(suffix="%"), marks=marks, size=HALF, key=[("response", "second"), ("residual", "main")])


def pairs(r: Results) -> list[Panel]:
    """A panel for each pair of up to three variables, and one matrix for more. `line` already shows a lone pair."""
    clouds = r.views.pairs
    shown = list(dict.fromkeys(name for pair in clouds for name in pair))
    if len(shown) == 2 and r.views.simple:
        return []
    if len(shown) < 4:
        return [Panel(x=_axis(r, b), y=_axis(r, a), marks=scatter(cloud)) for (a, b), cloud in clouds.items()]
    labels = list(map(r.names.label, shown))
    matrix = Panel(x=Axis(names=labels[1:]), y=Axis(names=labels[:-1]), size=(FULL[0], 20 + 36 * (len(shown) - 1)))
    matrix.cells = {(shown.index(a), shown.index(b) - 1): scatter(cloud) for (a, b), cloud in clouds.items()}
    return [matrix]


def _calendar_axis(r: Results, aspect: Aspect, levels: Sequence[str]) -> Axis:
    """Short names, and no more of them than there is room for."""
    kind, every = "month" if aspect.kind == "season" else aspect.kind, 3 if len(levels) > 7 else 1
    names = [say(f"tick_of_{kind}", level=level) if place % every == 0 else "" for place, level in enumerate(levels)]
    return Axis(r.names.label(aspect.name), names)


def _effect(r: Results, name: str, curves: Sequence[Curve], size: tuple[int, int]) -> Panel:
    """Its title is the label of the predictor that the series differ in, if there is one."""
    discrete, aspect = isinstance(curves[0].x[0], str) or len(curves[0].x) == 2, r.names.aspect(name)
    if aspect and not discrete:  # onto an axis of months, with the middle of January at 0
        curves = [replace(curve, x=[12 * float(share) - 0.5 for share in curve.x]) for curve in curves]
    partner = next(iter(curves[0].given), None)
    marks: list[Mark] = []
    key: list[tuple[str, Ink]] = []
    for index, (curve, ink) in enumerate(zip(curves, SERIES, strict=False)):
        if discrete:
            x = np.arange(len(curve.x)) + 0.12 * (index - (len(curves) - 1) / 2)
            marks.append(Mark("bars", x, [curve.low, curve.high], ink))
            marks.append(Mark("rings" if index % 2 else "dots", x, curve.fitted, ink))
        else:
            marks += [Mark("band", curve.x, [curve.low, curve.high], ink), Mark("line", curve.x, curve.fitted, ink)]
        if partner:
            key.append((phrases.value_of(r, partner, curve.given[partner]), ink))
    if aspect:
        axis = _calendar_axis(r, aspect, list(map(str, curves[0].x)) if discrete else aspect.cycle.levels)
    elif discrete:
        axis = Axis(r.names.label(name), [phrases.value_of(r, name, x) for x in curves[0].x])
    else:
        axis = _axis(r, name)
    return Panel(title=r.names.label(partner) if partner else "", x=axis, marks=marks, size=size, key=key)


def effects(r: Results) -> dict[str, Panel]:
    drawn = {name: curves for name, curves in r.views.effects.items() if name not in r.collinearity.related}
    size = HALF if len(drawn) in (1, 2, 4) else THIRD
    return {} if r.views.simple else {name: _effect(r, name, curves, size) for name, curves in drawn.items()}


def residuals(r: Results) -> Panel:
    return _around_zero(r.views.residuals, Axis())


def scale_location(r: Results) -> Panel:
    return Panel(marks=scatter(r.views.scale_location))


def normal_quantiles(r: Results) -> Panel:
    cloud = r.views.quantiles
    band = Mark("band", cloud.x, r.views.quantile_band, "guide", stretches=False)
    return Panel(marks=[band, identity(cloud.x), *scatter(cloud)])


def residuals_by_predictor(r: Results) -> list[Panel]:
    """None with one predictor, where they would repeat the plot against the fit."""
    return [
        _around_zero(cloud, Axis(r.names.heading(node), dates=r.columns[node.names[0]].date))
        for node, cloud in ([] if r.views.simple else r.views.against)
    ]


def residuals_in_order(r: Results) -> Panel | None:
    return _around_zero(r.views.in_order, _axis(r, r.model.order)) if r.views.in_order and r.model.order else None


def box_cox(r: Results) -> Panel | None:
    return Panel(marks=[level(-CLEARLY_WORSE), Mark("line", POWERS, r.box_cox.profile)]) if r.box_cox else None


def leverage(r: Results) -> Panel:
    limit, rows = r.influence.outlier_limit, r.influence.rows[:6]
    limits = [replace(level(y), ink="second") for y in (limit, -limit)] if limit < 8 else []
    named = [Mark("label", [row["leverage"]], [row["rstudent"]], text=str(row["id"] or row["row"])) for row in rows]
    return Panel(marks=[level(), *limits, *scatter(r.views.leverage), *named], size=(FULL[0], 145))


def added_variables(r: Results) -> dict[int, Panel]:
    """By the place of the coefficient in `results.coefficients`."""
    places = {item.term: place for place, item in enumerate(r.coefficients)}
    return {places[r.fitted.design.names[j]]: Panel(marks=scatter(cloud)) for j, cloud in r.views.added}


def bias(r: Results) -> Panel:
    bins = r.calibration.bins
    x = [original.level(r, item.fitted) for item in bins]
    middle, *limits = (
        [original.difference(r, vars(own)[key]) for own in bins] for key in ("bias", "bias_low", "bias_high")
    )
    marks = [level(), Mark("bars", x, limits), Mark("dots", x, middle)]
    return Panel(y=Axis(suffix="%" if original.is_logged(r) else ""), marks=marks, size=HALF)


def coverage(r: Results) -> Panel:
    bins = r.calibration.bins
    x = [original.level(r, item.fitted) for item in bins]
    band = [[100 * item.coverage_low for item in bins], [100 * item.coverage_high for item in bins]]
    held = Mark("dots", x, [100 * item.pi_coverage for item in bins])
    marks = [Mark("band", x, band, "guide"), level(100 * r.model.confidence), held]
    if r.intervals.kind == "classical":
        return Panel(y=Axis(suffix="%"), marks=marks, size=HALF)
    marks.append(Mark("rings", x, [100 * item.pi_coverage_classical for item in bins], "second"))
    key: list[tuple[str, Ink]] = [("calibrated", "main"), ("classical", "second")]
    return Panel(y=Axis(suffix="%"), marks=marks, size=HALF, key=key)


def tail(r: Results, subset: str, end: str) -> Panel:
    """The printed rows of a tail in their table's order, each with both intervals, in the response's own units."""
    rows, suffix = getattr(getattr(r.deciles, subset), end).rows, "_original" if r.fitted.scale else ""

    def values(key: str) -> Array:
        return np.array([row[key + suffix] for row in rows], float)

    x, outside = np.arange(1, len(rows) + 1), np.array([row["outside"] for row in rows], bool)
    marks = [
        Mark("columns", x, [values("pi_low"), values("pi_high")], "pale"),
        Mark("columns", x, [values("ci_low"), values("ci_high")], "tint"),
        Mark("dots", x[~outside], values("observed")[~outside]),
        Mark("crosses", x[outside], values("observed")[outside], "second"),
    ]
    key: list[tuple[str, Ink]] = [("pi", "pale"), ("ci", "tint"), ("observed", "main")]
    if r.model.absorb and np.isnan(values("ci_low")).all():
        del marks[1], key[1]
    return Panel(x=Axis(counts=len(rows)), marks=marks, size=HALF, key=key)
