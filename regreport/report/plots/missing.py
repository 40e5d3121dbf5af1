"""Imputed values against observed ones."""

import numpy as np

from regreport.report import phrases
from regreport.report.panels import Axis, Ink, Mark, Panel
from regreport.results.types import Results

_MOST_PANELS = 6
_KEY: tuple[tuple[str, Ink], ...] = (("observed", "main"), ("imputed", "second"))


def imputed_values(r: Results) -> list[Panel]:
    """A frequency polygon for each of the numbers with most gaps."""
    assert r.imputation
    panels: list[Panel] = []
    for own in [own for own in r.imputation.variables if len(own.places) > 2][:_MOST_PANELS]:
        marks = [Mark("dots", [np.nan], [0])]  # so that the shares start at zero
        for (_, ink), side in zip(_KEY, (own.observed, own.imputed), strict=True):
            marks.append(Mark("line", np.array(own.places), 100 * np.array(side.histogram), ink))
        x = Axis(phrases.label_with_unit(r, own.name), dates=r.columns[own.name].date)
        panels.append(Panel(x=x, y=Axis(suffix="%"), marks=marks, key=() if panels else _KEY))
    return panels
