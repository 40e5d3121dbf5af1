"""The centile chart."""

import numpy as np

from regreport.report import phrases
from regreport.report.facts.centiles import titles
from regreport.report.panels import FULL, HALF, Axis, Mark, Panel, scatter
from regreport.results.types import Results
from regreport.wording import say

_ROOM_FOR_LABELS = 34  # points


def centile_chart(r: Results, index: int, tall: int) -> Panel:
    """All the charts have the same axes, so that they can be compared."""
    assert r.centiles
    charts, levels = r.centiles.charts, r.centiles.levels
    chart, wide = charts[index], FULL[0] if len(charts) == 1 else HALF[0]
    xs = np.concatenate([part for own in charts for part in (own.x, own.rows.x)])
    ys = np.concatenate([part for own in charts for part in (own.curves.ravel(), own.rows.y)])
    ys = ys[np.isfinite(ys)]
    frame = Mark("label", [xs.min(), xs.max() + np.ptp(xs) * _ROOM_FOR_LABELS / wide], [ys.min(), ys.max()])
    points = [
        Mark("dots", own.x, own.y, "tint") if own.shape == "rings" else own for own in scatter(chart.rows, "tint")
    ]
    curves = [
        Mark("line", chart.x, curve, "second" if level == 50 else "main", text=say("centile_name", level=level))
        for level, curve in zip(levels, chart.curves, strict=True)
    ]
    return Panel(
        title=titles(r)[index],
        x=Axis(phrases.label_with_unit(r, r.centiles.along)),
        marks=[frame, *points, *curves],
        size=(wide, tall),
    )
