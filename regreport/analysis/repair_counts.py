"""How many values were filled, and which levels were pooled."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from regreport.analysis.finding import Finding
from regreport.analysis.questions import Answers, Context, question
from regreport.data.batch import Batch
from regreport.data.repairs import Repairs
from regreport.data.rows import LIGHT
from regreport.data.split import Splitter
from regreport.disclosure import Public, RowLevel
from regreport.text import day
from regreport.wording import say


@dataclass(frozen=True)
class Filled:
    name: Public[str]
    rule: Public[str]
    value: Public[float | str | None]
    train: Public[int]
    test: Public[int]


@dataclass(frozen=True)
class Pooled:
    name: Public[str]
    into: Public[str]
    joined: Public[bool]
    """Whether that is the commonest level, the rare ones being too few to make their own."""
    count: Public[int]
    levels: RowLevel[list[str]]
    train: Public[int]
    unseen: Public[int]
    """Test rows with a level that no training row has."""


@dataclass(frozen=True)
class Repaired:
    filled: list[Filled]
    """Only the columns that had a gap."""
    pool_below: Public[int | None]
    pooled: list[Pooled]
    dropped: Public[list[str]]
    """Factors that were left with one level."""


def _count(repairs: Repairs, splitter: Splitter, batch: Batch) -> Counter[tuple[str, str]]:
    trains, counts = splitter.trains(batch), Counter[tuple[str, str]]()
    for name, gaps in repairs.filled(batch).items():
        counts[name, "train"], counts[name, "test"] = int((gaps & trains).sum()), int((gaps & ~trains).sum())
    unpooled = Repairs(fills=repairs.fills).apply(batch).factors
    for name, unseen in repairs.unseen(batch).items():
        counts[name, "unseen"] = int(unseen.sum())
        counts[name, "rare"] = int((trains & (unpooled[name].recode(repairs.poolings[name].rare) >= 0)).sum())
    return counts


def _findings(answers: Answers) -> Iterator[Finding]:
    if (found := answers[repaired]) and found.dropped:
        message = say("finding_one_level", names=list(map(answers.names.label, found.dropped)), below=found.pool_below)
        yield Finding("one_level", "note", message)


@question(findings=_findings)
def repaired(context: Context) -> Repaired | None:
    study, below = context.study, context.config.model.pool_below
    if not (repairs := study.repairs):
        return None
    counts = study.rows.reduce(partial(_count, repairs, study.splitter), LIGHT)
    filled = []
    for name, fill in repairs.fills.items():
        number = day(fill.number) if fill.number is not None and study.columns[name].date else fill.number
        if counts[name, "train"] or counts[name, "test"]:
            train, test = counts[name, "train"], counts[name, "test"]
            filled.append(Filled(name, rule=fill.rule, value=fill.level or number, train=train, test=test))
    pooled = [
        Pooled(
            name,
            into=own.into,
            joined=own.into in own.kept,
            count=len(own.rare),
            levels=list(own.rare),
            train=counts[name, "rare"],
            unseen=counts[name, "unseen"],
        )
        for name, own in repairs.poolings.items()
        if (own.rare or counts[name, "unseen"]) and name not in repairs.constant
    ]
    return Repaired(
        filled=filled, pool_below=below and max(below, study.fewest_rows), pooled=pooled, dropped=list(repairs.constant)
    )
