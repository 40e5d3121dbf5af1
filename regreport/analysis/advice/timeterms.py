"""The calendar terms that a column of dates can support, for the advice and for `init`."""

from collections.abc import Iterator

import numpy as np

from regreport.analysis.assumptions.rhythms import repeats
from regreport.config.expressions import Node, column
from regreport.data.arrow import Array
from regreport.data.aspects import as_factor
from regreport.days import YEAR
from regreport.disclosure import FEWEST_ROWS
from regreport.functions.calendar import Aspect
from regreport.model.study import Study

_WAVES = (1, 2, 3, 4, 6)
_ROWS_PER_WAVE = 24


def _has_levels(aspect: Aspect, study: Study) -> bool:
    """Several, each with rows enough, and none that only the test rows have."""
    trained, tested = (as_factor(aspect, own).counts() for own in (study.sample, study.test_sample))
    return len(trained) > 1 and min(trained.values()) >= FEWEST_ROWS and tested.keys() <= trained.keys()


def _yearly(name: str, study: Study) -> Iterator[Node]:
    days, months = study.sample.numbers[name], as_factor(Aspect("month", name), study.sample).counts()
    if np.ptp(days) < 1.25 * YEAR:  # too little repeats for a season to be told from a trend
        return
    # With one row a month or a quarter, faster waves would repeat the slower ones.
    fitting = (k for k in _WAVES if k * _ROWS_PER_WAVE <= len(days) and 2 * k < len(months))
    yield from (Node("season", (column(name),), options=(k,)) for k in fitting)
    kind = "month" if len(months) > 4 else "quarter"
    if repeats("season", days) and _has_levels(Aspect(kind, name), study):
        yield Node(kind, (column(name),))


def calendar_choices(name: str, study: Study) -> dict[str, list[Node]]:
    """For each cycle, the terms of which a formula takes at most one."""
    days = study.sample.numbers[name]
    choices = {
        kind: [Node(kind, (column(name),))]
        for kind in ("weekday", "hour")
        if repeats(kind, days) and _is_finer_than(kind, days) and _has_levels(Aspect(kind, name), study)
    }
    return choices | ({"season": yearly} if (yearly := list(_yearly(name, study))) else {})


def _is_finer_than(kind: str, days: Array) -> bool:
    """The first of each month falls on every weekday in turn, which says nothing of the week."""
    return kind == "hour" or bool(np.diff(np.unique(np.floor(days))).min() <= 1)


def cycle_of(aspect: Aspect) -> str:
    return "season" if aspect.kind in ("month", "quarter") else aspect.kind
