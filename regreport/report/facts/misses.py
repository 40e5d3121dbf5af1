"""For the section on the largest misses."""

from regreport.report import phrases
from regreport.report.facts.prediction import listed_rows
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import number


def sides(r: Results) -> list[Json]:
    """The rows valued too high, and then too low, each with its worst one."""
    assert r.misses
    unit = phrases.response_unit(r)
    return [
        listed_rows(r, rows)
        | {"side": side, "rows": rows, "worst": phrases.difference(number(abs(rows[0]["miss"])), unit)}
        for side, rows in (("over", r.misses.over), ("under", r.misses.under))
        if rows
    ]
