"""How the lags were taken, and what the model keeps in order to take them for new rows."""

from dataclasses import dataclass, replace

from regreport.analysis.questions import Context, question
from regreport.config.formula import Formula
from regreport.config.lags import lags_in
from regreport.data.scan import Table
from regreport.data.series import Layout, Series
from regreport.data.steps import Step
from regreport.disclosure import Public
from regreport.wording import say


@dataclass(frozen=True)
class Lags:
    step: Step
    by: Public[tuple[str, ...]]
    description: Public[str]
    """In sentences, for the report."""


@question()
def lags(context: Context) -> Lags | None:
    table, label = context.table, context.names.label
    if not (series := table.series):
        return None
    description = say(
        "methods_lags",
        order=label(series.layout.order),
        by=list(map(label, series.layout.by)),
        step=f"{series.step.size:g}" if series.step.unit == "number" else series.length(1),
        early=table.tally.of(table.group)["series_start", ""],
    )
    return Lags(series.step, series.layout.by, description)


def series_of(table: Table, formula: Formula) -> Series | None:
    """With the last values of those columns that this formula lags."""
    own = lags_in(formula.names)
    if not own or not table.series or table.tail is None:
        return None
    layout = Layout.of(own, table.series.layout.order, table.usage.by)
    rows, _ = layout.screen(table.tail)
    return replace(table.series, layout=layout, group=table.group).with_tail(rows)
