"""For `init`: the terms in time that help out of fold, the period to hold out, and a line for monitoring."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regreport.analysis.advice.answer import FEWEST_DF, SAMPLE_ROWS, WIDEST
from regreport.analysis.advice.gains import Gain, gain_of, units_of
from regreport.analysis.advice.timeterms import calendar_choices
from regreport.analysis.advice.trials import Trial, bench_for
from regreport.config.expressions import Node, column, quote
from regreport.config.formula import Formula
from regreport.config.loading import load_config
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT
from regreport.data.steps import as_dates
from regreport.days import MONTH, YEAR
from regreport.errors import RegreportError
from regreport.model.study import Study
from regreport.results.assemble import prepare
from regreport.runs.job import open_job
from regreport.starter.plan import largest_group

Tree = dict[str, Any]

_SOME_GAIN = Gain(share=0.01, z=1.0)
_CLEAR_GAIN = Gain(share=0.01, z=2.0)
_GAIN_OF_A_SEASON = Gain(share=0.05, z=1.5)
"""Enough too, since a year or two can seldom prove even a large season."""
_GAIN_OF_A_LAG = Gain(share=0.1, z=2.0)
"""A lag has a price: a forecast then needs the latest response, and a gap loses rows."""
_MOST_ROWS_LOST, _MOST_HELD_OUT = 0.1, 0.3


@dataclass(frozen=True)
class Pace:
    """What suits a series with one row in each `step` of so many days."""

    step: float
    cycle: int
    """The steps after which it tends to repeat."""
    last: str
    steps_held_out: int
    max_age: str


_PACES = (
    Pace(step=1 / 24, cycle=24, last="7d", steps_held_out=168, max_age="6h"),
    Pace(step=1, cycle=7, last="28d", steps_held_out=28, max_age="2d"),
    Pace(step=7, cycle=52, last="26w", steps_held_out=26, max_age="2w"),
    Pace(step=MONTH, cycle=12, last="2y", steps_held_out=24, max_age="3mo"),
    Pace(step=YEAR / 4, cycle=4, last="4y", steps_held_out=16, max_age="7mo"),
)
_BUSINESS_DAYS = Pace(step=1, cycle=5, last="28d", steps_held_out=20, max_age="4d")


@dataclass(frozen=True)
class Proposal:
    terms: Sequence[str] = ()
    doubtful: Sequence[str] = ()
    """Lags that help a little, or not clearly."""
    last: str | None = None
    max_age: str | None = None
    replaced: Sequence[str] = ()
    """The predictors that are parts of the date."""

    def comments(self) -> list[str]:
        lines = [f"  # These predicted later rows better: {', '.join(self.terms)}"] if self.terms else []
        if any(term.startswith("lag(") for term in self.terms):
            lines.append("  # A forecast further ahead than a lag rests on earlier forecasts, and is wider.")
        return lines + [f"  # In a formula, {lag} may help too." for lag in self.doubtful]


def _pace(days: Array) -> Pace | None:
    """Of the dates in ascending order."""
    gaps = np.diff(days)
    pace = next((own for own in _PACES if (np.abs(gaps / own.step - 1) < 0.1).mean() > 0.7), None)
    weekdays = np.unique(np.floor(days) % 7)
    return _BUSINESS_DAYS if pace and pace.step == 1 and len(weekdays) == _BUSINESS_DAYS.cycle else pace


def _reaches(gain: Gain, least: Gain) -> bool:
    return gain.z > least.z and gain.share > least.share


class _Search:
    """Forward, among the terms that a formula has after its first `kept`. Each fold is predicted from earlier ones."""

    def __init__(self, study: Study, formula: Formula, kept: int) -> None:
        self.bench = bench_for(formula, study, SAMPLE_ROWS)
        design, fit = self.bench.model.design, self.bench.model.fit
        self.formula, self.kept = formula, formula.terms[:kept]
        self.units = units_of(self.bench.batch, study.splitter)
        self.has_room = bool(fit.sse) and fit.df >= FEWEST_DF and design.width <= WIDEST
        places = study.splitter.key(self.bench.batch)
        self.judged = places >= np.median(places)
        """The early folds have too short a past to show a trend or a season."""
        self._trials: dict[frozenset[Node], Trial] = {}

    def _trial(self, nodes: Sequence[Node]) -> Trial:
        if (key := frozenset(nodes)) not in self._trials:
            trial = self.bench.trial(replace(self.formula, terms=(*self.kept, *((node,) for node in nodes))))
            self._trials[key] = replace(trial, basis=np.empty(0), loss=np.where(self.judged, trial.loss, np.nan))
        return self._trials[key]

    def gain(self, before: Sequence[Node], after: Sequence[Node]) -> Gain:
        old, new = self._trial(before), self._trial(after)
        return gain_of(old.loss, new.loss, self.units) if new.aliased <= old.aliased else Gain(share=0, z=0)

    def _price(self, nodes: Sequence[Node]) -> float:
        """Of two terms that do about as well, the shorter is easier to read."""
        return sum(self.bench.columns((node,)).shape[1] for node in nodes) * max(4 / len(self.judged), 0.002)

    def chosen(self, choices: Sequence[Sequence[Node]], least: Gain, start: Sequence[Node] = ()) -> list[Node]:
        """`start`, and at most one term of each choice."""
        found = list(start)
        for _ in range(sum(map(len, choices)) if self.has_room else 0):
            steps = [[*(own for own in found if own not in rivals), node] for rivals in choices for node in rivals]
            judged = [(self.gain(found, step), step) for step in steps]
            clear = [
                (gain.share - self._price(step), step)
                for gain, step in judged
                if _reaches(gain, least) or (step[-1].op == "season" and _reaches(gain, _GAIN_OF_A_SEASON))
            ]
            if not clear:
                break
            found = max(clear, key=lambda pair: pair[0])[1]
        return found


def formula_text(response: str, terms: Sequence[str]) -> str:
    return f"{quote(response)} ~ {' + '.join(terms) or '1'}"


@contextmanager
def _opened(tree: Tree, terms: Sequence[str]) -> Iterator[tuple[Study, Formula, str]]:
    """Without a split, so that every row has its say and the folds follow the order, whose name comes last."""
    model = {key: value for key, value in tree["model"].items() if key != "response"}
    config = load_config(
        tree | {"model": model | {"formula": formula_text(tree["model"]["response"], terms)}, "split": None}
    )
    with open_job(config) as job, np.errstate(all="ignore"):
        table = largest_group(job.scan())
        assert table.usage.order
        yield prepare(table, config), table.usage.formula, table.usage.order


def _dates(order: str, batch: Batch) -> list[Array]:
    return [np.unique(batch.numbers[order])]


def _with_lags(
    tree: Tree, plain: list[str], choices: list[list[Node]], found: list[Node], pace: Pace, n: int
) -> Proposal:
    """Beside lags, which follow a drifting level, a weaker calendar term may come to show."""
    texts = [
        f"lag({quote(tree['model']['response'])}, {steps})"
        for steps in (1, pace.cycle)
        if steps <= _MOST_ROWS_LOST * n / 2
    ]
    with _opened(tree, [*plain, *texts]) as (study, formula, _):
        search, lags = _Search(study, formula, len(plain)), [term[0] for term in formula.terms[len(plain) :]]
        helpful = search.chosen([[lag] for lag in lags], _SOME_GAIN, found)
        if study.n >= (1 - _MOST_ROWS_LOST) * n:
            found = search.chosen([[lag] for lag in lags], _GAIN_OF_A_LAG, found)
        if set(found) & set(lags):
            found = search.chosen(choices, _CLEAR_GAIN, found)
    ordered = [*(node for rivals in choices for node in rivals), *lags]
    return Proposal(
        terms=[str(node) for node in ordered if node in found],
        doubtful=[str(lag) for lag in lags if lag in helpful and lag not in found],
    )


def _calendar_parts(days: Array) -> Iterator[Array]:
    """The hour, weekday, month, quarter and year, and the day of the month and of the year."""
    dates = as_dates(days)
    months, years = dates.astype("datetime64[M]"), dates.astype("datetime64[Y]")
    month = (months - years).astype(int)
    yield from (np.floor(days % 1 * 24 + 1e-6), dates.astype(int) % 7, month, month // 3, years)
    yield from (dates - months, dates - years)


def _is_recoded(one: Array, other: Array) -> bool:
    """Whether their values pair off, each in several rows."""
    first, second = (np.unique(own, return_inverse=True)[1] for own in (one, other))
    pairs = len(np.unique(first * (second.max() + 1) + second))
    return bool(pairs == first.max() + 1 == second.max() + 1 and 1 < pairs <= len(one) / 2)


def _parts_of_date(tree: Tree, predictors: Sequence[str]) -> list[str]:
    """Those that only spell out the order. Calendar terms do their work, and are known for the days to come."""
    unpooled = tree | {"model": tree["model"] | {"pool_below": None}}
    with _opened(unpooled, list(map(quote, predictors))) as (study, _, order):
        rows = study.sample
        parts = list(_calendar_parts(rows.numbers[order])) if study.columns[order].date else []
        values = {name: rows.numbers[name] if name in rows.numbers else rows.factors[name].codes for name in predictors}
        return [name for name, own in values.items() if any(_is_recoded(own, part) for part in parts)]


def propose(tree: Tree, predictors: Sequence[str]) -> Proposal:
    """`tree` is a config with an order and a response, which runs with these predictors."""
    with suppress(RegreportError):  # the config runs without a proposal, and then says what is amiss
        parts = _parts_of_date(tree, predictors)
        found = _proposal(tree, [quote(name) for name in predictors if name not in parts])
        # Where the dates keep no pace they are no series, and nothing is forecast.
        return (
            replace(found, replaced=parts)
            if found.max_age or not parts
            else _proposal(tree, list(map(quote, predictors)))
        )
    return Proposal()


def _proposal(tree: Tree, plain: list[str]) -> Proposal:
    with _opened(tree, plain) as (study, formula, order):
        if not study.columns[order].date or formula.absorb or not formula.intercept:
            return Proposal()
        days = np.unique(np.concatenate(study.rows.reduce(partial(_dates, order), LIGHT)))
        if len(days) < FEWEST_DF:
            return Proposal()
        choices = [[column(order)], *calendar_choices(order, study).values()]
        found, n = _Search(study, formula, len(plain)).chosen(choices, _CLEAR_GAIN), study.n
    proposal = Proposal(terms=[str(node) for rivals in choices for node in rivals if node in found])
    if not (pace := _pace(days)):
        return proposal
    if len(days) == n:  # rows that share a date would need to be told apart by `by`
        with suppress(RegreportError):  # as where a filter hides repeated dates
            proposal = _with_lags(tree, plain, choices, found, pace, n)
    is_long = pace.steps_held_out <= _MOST_HELD_OUT * len(days)
    return replace(proposal, last=pace.last if is_long else None, max_age=pace.max_age)
