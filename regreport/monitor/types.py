"""What monitoring found."""

from dataclasses import dataclass, field

import numpy as np

from regreport.data.arrow import Array
from regreport.disclosure import Aggregate, Public, RowLevel, Screened
from regreport.fields import unsaved
from regreport.monitor.shifts import Shift
from regreport.monitor.state import Memory

ALARMS = ("new_rows_off", "new_rows_missing", "new_rows_shifted", "stale_data")
NOTES = ("no_new_rows", "rows_rewritten")


@dataclass(frozen=True)
class Stretch:
    """Some rows against their forecast, in the response's own units."""

    n: Public[int]
    start: Public[str]
    end: Public[str]
    """Their first and last place, as text."""
    daily: Public[bool]
    """Whether each is one day."""
    below: Public[int]
    above: Public[int]
    """How many lie on each side of the forecast."""
    outside: Public[int]
    bias: Aggregate[float]
    relative: Aggregate[float]
    """The bias as a share of the forecast, where that is positive."""
    rmse: Aggregate[float]
    shift: Aggregate[float]
    """The mean error, in typical errors."""


@dataclass(frozen=True)
class Track:
    """Means by place, in the response's own units. The limits are those of one row."""

    place: Array
    n: Array
    observed: Array
    forecast: Array
    low: Array
    high: Array
    new: Array


@dataclass(frozen=True)
class LatestRow:
    row: int
    id: str | None
    place: str
    observed: float
    forecast: float
    pi_low: float
    pi_high: float
    outside: bool
    new: bool


@dataclass(frozen=True, kw_only=True)
class Monitor:
    declared: Public[bool]
    """Whether the config has `monitor`, so that an alarm sets the exit status."""
    since: Public[str | None]
    """The time of the run before."""
    data_through: Public[str | float | None]
    """The last value of `model.order` that has a usable row. A date is ISO text."""
    age_days: Public[float | None] = None
    max_age_days: Public[float | None] = None
    new_rows: Public[int] = 0
    """With those that lack a value."""
    outside: Public[int] = 0
    bias: Screened[float] = np.nan
    """Of the new rows: how many are outside their prediction interval, and observed minus forecast."""
    alarms: Public[list[str]] = field(default_factory=list)
    model_time: Public[str | None] = None
    """When the model that judged them was fitted. None where there is none that can score today's rows."""
    refitted: Public[bool] = False
    """Whether today's formula, fitted to the earlier rows, judged them in place of an earlier model."""
    new: Stretch | None = None
    surprise: Screened[float] = np.nan
    """Above 1, they are off forecast. Undefined where there is too little past to judge by."""
    judged: Public[bool] = False
    """Whether there was a forecast and enough past, which a withheld `surprise` does not tell."""
    off: Stretch | None = None
    """The rows that are off forecast, which may begin before the new ones."""
    off_kind: Public[str | None] = None
    """`singly`, `together` or `scatter`."""
    new_normal: Public[bool] = False
    """Whether the forecast has been moved to an accepted level."""
    cleared: Public[bool] = False
    """Whether an alarm of the last run has closed."""
    checked: Public[int] = 0
    lacking: Public[int] = 0
    filtered: Public[int] = 0
    """Of the `checked` latest rows, those that lack a value and those that the filter drops."""
    lacking_columns: Public[dict[str, int]] = field(default_factory=dict)
    filled_columns: Public[dict[str, int]] = field(default_factory=dict)
    """Those with far more gaps than before, and how many of the checked rows took their fill."""
    shifts: list[Shift] = field(default_factory=list)
    rewritten: Public[list[str]] = field(default_factory=list)
    """Columns whose earlier values have changed."""
    earlier_rows_change: Public[int] = 0
    latest: RowLevel[list[LatestRow]] = field(default_factory=list)
    track: RowLevel[Track | None] = unsaved(default=None)
    memory: Memory = field(default_factory=Memory)
