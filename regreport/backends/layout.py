"""What the stylesheet does for HTML, for the back ends that have none."""

from collections.abc import Sequence

from regreport.report.panels import Panel

_DIGIT, _POINT = 0.5, 0.25  # in ems


def padding_of(kind: str) -> float:
    """The ems after a number that line up its decimal point, from its class in a grid."""
    if not kind[1:].isdigit():
        return 0
    return int(kind[1:]) * _DIGIT - (_DIGIT - _POINT if kind[0] == "p" else 0)


def rows_of(panels: Sequence[Panel], room: float) -> list[list[Panel]]:
    rows: list[list[Panel]] = []
    for panel in panels:
        if not rows or sum(own.size[0] for own in (*rows[-1], panel)) > room:
            rows.append([])
        rows[-1].append(panel)
    return rows
