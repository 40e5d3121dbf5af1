"""The focus across the compared models."""

import numpy as np

from regreport.report import across, contrasts
from regreport.report.panels import FULL, HALF, Axis, Mark, Panel
from regreport.results.types import Results

_MOST_PANELS = 12
_ROW, _MARGINS = 14, 46  # points


def _panel(r: Results, series: across.Series, reach: list[float], width: int) -> Panel:
    """`reach` holds the limits of every series on its scale, so that their axes agree."""
    models, estimated = across.models_of(r), series.estimated
    marks = [Mark("dashes", [series.null] * 2, [-np.inf, np.inf], "guide"), Mark("dots", reach, np.nan)]
    for row, (place, (estimate, low, high)) in enumerate(estimated.items()):
        marks.append(Mark("spans", [[low], [high]], [row], "main" if place else "second"))
        marks.append(Mark("dots", [estimate], [row], "main" if place else "second"))
    return Panel(
        title=contrasts.label(r, series.first),
        x=Axis(across.scale_name(r, series)),
        y=Axis(names=[models[place].name for place in estimated]),
        marks=marks,
        size=(width, _MARGINS + _ROW * max(len(estimated), 3)),
    )


def across_models(r: Results) -> list[Panel]:
    """A panel for each contrast on each scale that several models share. Of too many, none rather than some."""
    scales = [[own for own in scale if len(own.estimated) > 1] for scale in across.series_by_scale(r)]
    if (count := sum(map(len, scales))) > _MOST_PANELS:
        return []
    panels = []
    for scale in scales:
        reach = [value for own in scale for values in own.estimated.values() for value in values]
        panels += [_panel(r, own, reach, FULL[0] if count == 1 else HALF[0]) for own in scale]
    return panels
