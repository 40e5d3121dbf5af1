"""For the section on the largest misses."""

from regreport.model.names import with_unit
from regreport.report.facts.prediction import listed_rows
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import number


def sides(r: Results) -> list[Json]:
    """The rows valued too high, and then too low, each with its worst one."""
    assert r.misses
    response = r.fitted.design.formula.response
    unit = r.columns[response.names[0]].unit if r.fitted.scale or response.op == "name" else ""
    return [
        listed_rows(r, rows) | {"side": side, "rows": rows, "worst": with_unit(number(abs(rows[0]["miss"])), unit)}
        for side, rows in (("over", r.misses.over), ("under", r.misses.under))
        if rows
    ]
