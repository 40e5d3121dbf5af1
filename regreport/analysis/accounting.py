"""How many rows were read, fitted, held out and left out, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from regreport.analysis.finding import Finding
from regreport.analysis.imputable import Imputable, obstacle
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.setting import fitted_model
from regreport.data.scan import Table
from regreport.data.screening import USED
from regreport.disclosure import Public
from regreport.fields import unsaved
from regreport.wording import say

_MANY_LOST = 0.1


@dataclass(frozen=True)
class Exclusion:
    reason: Public[str]
    """`filter`, `series_start`, `missing`, `zero_weight` or `singleton`."""
    column: Public[str | None]
    rows: Public[int]


@dataclass(frozen=True)
class RowCounts:
    read: Public[int]
    train: Public[int]
    test: Public[int]
    excluded: Public[int]
    reasons: list[Exclusion]
    imputed: Public[int] = 0
    """Of the training rows, those that lack a predictor."""
    worth_imputing: Public[bool] = unsaved(default=False)
    """Whether `impute` would bring back a good part of many lost rows."""

    def lost_to(self, reason: str) -> int:
        return sum(item.rows for item in self.reasons if item.reason == reason)


def exclusions(table: Table) -> list[Exclusion]:
    counts = table.tally.of(table.group).items()
    found = [Exclusion(reason, name or None, rows) for (reason, name), rows in counts if (reason, name) != USED]
    return sorted(found, key=lambda item: (item.reason, -item.rows, item.column))


def share_lost(rows: RowCounts) -> float:
    """Of the rows that the filter keeps, those that lack a value."""
    lost = rows.lost_to("missing")
    alone = rows.lost_to("singleton")
    return lost / (lost + alone + rows.train + rows.test)


def _many_excluded(answers: Answers) -> Iterator[Finding]:
    rows = answers[row_counts]
    missing = [item for item in rows.reasons if item.reason == "missing"]
    if (share := share_lost(rows)) > _MANY_LOST:
        worst = max(missing, key=lambda item: item.rows).column or ""
        is_response = answers[fitted_model].design.formula.response.names == (worst,) and not rows.imputed
        message = say("finding_many_excluded", share=share, column=answers.names.label(worst), is_response=is_response)
        remedy = "impute: 20" if rows.worth_imputing else ""
        yield Finding("many_excluded", "serious" if share > 0.5 else "caution", message, remedy)


def _is_worth_imputing(context: Context, rows: RowCounts) -> bool:
    config, usage = context.config, context.usage
    if config.model.impute or obstacle(config, usage) or share_lost(rows) <= _MANY_LOST:
        return False
    regained = Imputable.of(usage, config, context.study.splitter).counts(context.table).total()
    lost = rows.lost_to("missing")
    return regained >= max(lost / 4, rows.train * _MANY_LOST / 2, context.study.fewest_rows)


@question(findings=_many_excluded)
def row_counts(context: Context) -> RowCounts:
    study, reasons = context.study, exclusions(context.table)
    if study.panel and study.panel.singletons:
        reasons.append(Exclusion("singleton", None, study.panel.singletons))
    excluded = sum(item.rows for item in reasons)
    rows = RowCounts(
        read=study.n + study.n_test + excluded,
        train=study.n,
        test=study.n_test,
        excluded=excluded,
        reasons=reasons,
        imputed=study.n - context.complete_cases.study.n if context.complete_cases else 0,
    )
    return replace(rows, worth_imputing=_is_worth_imputing(context, rows))
