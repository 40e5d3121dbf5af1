"""The period that a time split holds out."""

from dataclasses import dataclass

from regreport.analysis.questions import Context, question
from regreport.disclosure import Public, RowLevel
from regreport.text import day


@dataclass(frozen=True)
class HeldOut:
    column: Public[str]
    period: Public[str | None]
    """What `split.last` asked for."""
    first: RowLevel[str | float]
    """A date, or a number where the column holds no dates."""
    last: RowLevel[str | float]


@question()
def held_out(context: Context) -> HeldOut | None:
    span, column, settings = context.study.splitter.test_span, context.usage.time, context.config.split
    if not (span and column and settings):
        return None
    first, last = (day(place) if context.table.columns[column].date else place for place in span)
    return HeldOut(column=column, period=settings.last, first=first, last=last)
