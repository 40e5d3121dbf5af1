"""The plot of a calibration's standards."""

import numpy as np

from regreport.report import phrases
from regreport.report.panels import FULL, Axis, Mark, Panel, level
from regreport.results.types import Results
from regreport.text import brief


def recovery(r: Results) -> Panel:
    """Standards stand evenly apart, since most series are dilutions. A blank has no recovery."""
    assert r.standards
    shown = [own for own in r.standards.levels if own.nominal]
    places = np.repeat(np.arange(len(shown)), [len(own.each) for own in shown])
    each = np.array([100 * value / own.nominal for own in shown for value in own.each])
    means = np.array([own.recovery for own in shown])
    marks = [level(100), Mark("dots", np.flatnonzero(np.isfinite(means)), means[np.isfinite(means)])]
    if np.isfinite(each).any():
        marks.insert(1, Mark("rings", places[np.isfinite(each)], each[np.isfinite(each)], "second"))
    x = Axis(phrases.label_with_unit(r, r.standards.predictor), [brief(own.nominal, 3) for own in shown])
    return Panel(x=x, y=Axis(suffix="%"), marks=marks, size=(FULL[0], 140))
