"""How a figure's panels fall into rows, where no browser lays them out."""

from collections.abc import Sequence

from regreport.report.panels import Panel


def rows_of(panels: Sequence[Panel], room: float) -> list[list[Panel]]:
    rows: list[list[Panel]] = []
    for panel in panels:
        if not rows or sum(own.size[0] for own in (*rows[-1], panel)) > room:
            rows.append([])
        rows[-1].append(panel)
    return rows
