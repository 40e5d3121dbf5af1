"""What one run leaves for the next to judge new rows by."""

from dataclasses import dataclass, field

from regreport.disclosure import Public
from regreport.model.prediction import Model


@dataclass(frozen=True)
class Extent:
    """How far a run's data went. A place is a value of `order`, or without one a row's number."""

    order: Public[str | None]
    through: Public[float]
    """The last place that has a usable row."""
    rows: Public[int | None] = None
    filtered: Public[int] = 0
    filter: Public[str | None] = None
    """A digest of the filter that dropped those."""
    unplaced: Public[int | None] = None
    """Rows without a value of `order`."""
    digests: Public[dict[str, str]] = field(default_factory=dict)
    """Of each column over the usable rows, in any order."""


@dataclass(frozen=True)
class Episode:
    """An alarm that is open. Until it closes, rows are judged by the model from before it."""

    raised: Public[str]
    sound_through: Public[float]
    """The last place that is not in doubt."""
    shift: Public[float | None]
    """How far off forecast the rows are, in typical errors. None where only a predictor is amiss."""


@dataclass(frozen=True)
class Memory:
    judged_after: Public[float | None] = None
    """Where the last rows that were new began. A night without growth looks at them again."""
    episode: Episode | None = None
    cleared_after: Public[float | None] = None
    """The end of the last episode, which no later check reaches back into."""
    faulty: Public[list[list[float]]] = field(default_factory=list)
    """Stretches, each after one place and through another, that were too far off to say what is ordinary."""
    accepted_through: Public[float | None] = None


@dataclass(frozen=True)
class Watch:
    time: str
    extent: Extent
    memory: Memory
    alarms: list[str]
    model: Model | None
    """The last sound one. None where it cannot score today's rows."""
    model_time: str
    refitted: bool = False
    """Whether the model is today's formula on the earlier rows, in place of one that cannot score."""
