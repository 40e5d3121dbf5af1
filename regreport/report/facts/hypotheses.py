"""For the stated hypotheses."""

from math import isnan

from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say


def rows(r: Results) -> list[Json]:
    alpha = 1 - r.model.confidence
    return [
        plain(item) | {"conclusion": say("conclusion", testable=not isnan(item.f), rejected=item.p_value < alpha)}
        for item in r.hypotheses
    ]
