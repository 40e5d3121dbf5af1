"""The adjusted means of the focus."""

import numpy as np

from regreport.report import phrases
from regreport.report.panels import FULL, Axis, Mark, Panel
from regreport.results.types import Results
from regreport.wording import say

_BESIDE_TEXT = 200
_ROW, _MARGINS = 17, 34  # points


def adjusted_means(r: Results, wide: bool = False) -> Panel:
    """Along a numeric focus, its curve with any chosen values on it. Otherwise a row for each level."""
    assert r.focus
    name, curve, means = r.focus.variable, r.focus.curve, r.focus.means
    ends = np.array([own.ends for own in means]).reshape(-1, 3).T
    width = FULL[0] if wide else _BESIDE_TEXT
    if curve:
        chosen = [own.level for own in means]
        marks = [Mark("band", curve.x, [curve.ci_low, curve.ci_high]), Mark("line", curve.x, curve.estimate)]
        marks += [Mark("bars", chosen, ends[1:], "second"), Mark("dots", chosen, ends[0], "second")]
        return Panel(
            x=Axis(phrases.label_with_unit(r, name), dates=r.columns[name].date), marks=marks, size=(width, 165)
        )
    names = [
        phrases.value_of(r, name, own.level) if own.n is None else say("level_with_rows", level=own.level, rows=own.n)
        for own in means
    ]
    places, height = np.arange(len(means)), max(_MARGINS + _ROW * len(means), 140)
    marks = [Mark("spans", ends[1:], places), Mark("dots", ends[0], places)]
    return Panel(y=Axis(names=names), marks=marks, size=(width, height if wide else min(height, 230)))
