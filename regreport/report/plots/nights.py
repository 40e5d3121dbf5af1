"""The new rows against their forecast, and figures over past runs. Time runs along x."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from regreport.data.arrow import Array
from regreport.monitor.freshness import days_since_1970
from regreport.report import contrasts, phrases
from regreport.report.panels import FULL, THIRD, Axis, Ink, Mark, Panel, level
from regreport.results.history import stated_effects
from regreport.results.stored import plain
from regreport.results.types import Results

_SMALL = (THIRD[0], 120)
_EFFECTS_DRAWN = 3


def forecast(r: Results, height: int = 175) -> Panel | None:
    track = r.monitor.track if r.monitor else None
    if not r.monitor or track is None or not len(track.place):
        return None
    x, y, new = track.place, track.observed, track.new
    marks = [
        Mark("band", x, [track.low, track.high]),
        Mark("line", x, track.forecast),
        Mark("dots", x[~new], y[~new], "guide"),
        Mark("dots", x[new], y[new], "second"),
    ]
    key: list[tuple[str, Ink]] = [("forecast", "main"), ("earlier", "guide")]
    if new.any() and not new.all():
        marks.insert(0, _upright((x[~new][-1] + x[new][0]) / 2))
    if new.any():
        key.append(("new", "second"))
    axis = Axis(dates=isinstance(r.monitor.data_through, str))
    return Panel(x=axis, marks=marks, size=(FULL[0], height), key=key)


def _upright(x: float) -> Mark:
    return Mark("dashes", [x, x], [-np.inf, np.inf], "guide", stretches=False)


def _times(r: Results) -> Array:
    return np.array([days_since_1970(own.time) for own in r.history])


def _series(r: Results, values: Sequence[float | None] | Array, ink: Ink = "main") -> list[Mark]:
    """No line joins two different models."""
    x, y = _times(r), np.array(values, float)
    spells = (list(places) for _, places in groupby(range(len(x)), lambda at: r.history[at].model))
    return [*(Mark("line", x[own], y[own], ink) for own in spells), Mark("dots", x, y, ink)]


def _over_runs(r: Results, marks: list[Mark], *, key: Sequence[tuple[str, Ink]] = (), suffix: str = "") -> Panel:
    x = _times(r)
    alarmed = x[[own.alarmed for own in r.history]]
    behind = [
        Mark("label", [x.min() - 1, x.max() + 1], [np.nan] * 2),  # so that the axis spans whole days
        Mark("bars", alarmed, [[-np.inf], [np.inf]], "second", stretches=False),
        *(_upright(x[at]) for at, (a, b) in enumerate(pairwise(r.history), 1) if a.model != b.model),
    ]
    return Panel(x=Axis(dates=True), y=Axis(suffix=suffix), marks=[*behind, *marks], size=_SMALL, key=key)


def past_errors(r: Results) -> Panel:
    tested, new = r.history[-1].test_error is not None, [own.new_error for own in r.history]
    marks = _series(r, [own.test_error if tested else own.fit_error for own in r.history])
    key: list[tuple[str, Ink]] = [("test" if tested else "fit", "main")]
    if any(own is not None for own in new):
        marks.insert(0, Mark("dots", _times(r), np.array(new, float), "third"))
        key.append(("new", "third"))
    return _over_runs(r, marks, key=key)


def past_coverage(r: Results) -> Panel | None:
    shares = 100 * np.array([own.coverage for own in r.history], float)
    if np.isnan(shares).all():
        return None
    return _over_runs(r, [level(100 * r.model.confidence), *_series(r, shares)], suffix="%")


def past_rows(r: Results) -> Panel:
    return _over_runs(r, _series(r, [own.rows for own in r.history]))


def past_effects(r: Results) -> list[Panel]:
    """Each as page 1 states it today: for today's step, and as a percentage where the response is logged."""
    stated = stated_effects(plain({"model": r.model, "focus": r.focus, "headlines": r.headlines}))
    today = {own.key: (place, step) for own, place, step in stated}
    scale, panels = r.fitted.scale, []
    for effect in r.history[-1].effects[:_EFFECTS_DRAWN]:
        (place, inner), step = today[effect.key]
        found = [next((own for own in run.effects if own.key == effect.key), None) for run in r.history]
        values = step * np.array([[own.estimate, own.low, own.high] if own else [np.nan] * 3 for own in found]).T
        suffix = ""
        if scale and scale.is_log:
            values, suffix = scale.percent(values), "%"
        panel = _over_runs(r, [Mark("bars", _times(r), values[1:], "tint"), *_series(r, values[0])], suffix=suffix)
        panel.title = r.names.label(effect.name)
        compared = (
            contrasts.label(r, r.focus.contrasts[place])
            if r.focus
            else phrases.comparison(r, r.headlines[place].effects[inner])
        )
        panel.y = Axis(compared, suffix=suffix)
        panels.append(panel)
    return panels
