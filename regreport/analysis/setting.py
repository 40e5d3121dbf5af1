"""What was fitted, and to which rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from regreport.analysis.domain import domain_of
from regreport.analysis.finding import Finding
from regreport.analysis.interval_choice import IntervalChoice
from regreport.analysis.lags import series_of
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.replicates import shared_error
from regreport.analysis.selection import Selected
from regreport.analysis.splines import Spline, splines_of
from regreport.config.lags import source_of
from regreport.data.columns import Column
from regreport.data.scan import Reading
from regreport.disclosure import Public, Screened
from regreport.model.prediction import Model
from regreport.wording import say


@dataclass(frozen=True)
class Specification:
    formula: Public[str]
    requested: Public[str]
    """The formula before any selection."""
    confidence: Public[float]
    id: Public[str | None]
    weights: Public[str | None]
    cluster: Public[str | list[str] | None]
    absorb: Public[dict[str, int]]
    """The number of levels of each absorbed factor."""
    order: Public[str | None]
    filter: Screened[str | None]
    references: Public[dict[str, str]]
    smearing: Public[float | None]
    intervals: Public[str]
    """The kind in force."""
    splines: list[Spline]


@dataclass(frozen=True)
class SplitUsed:
    method: Public[str]
    seed: Public[int]
    column: Public[str | None]
    group: Public[str | None]


@question()
def title(context: Context) -> str:
    labels = list(map(context.names.label, dict.fromkeys(map(source_of, context.usage.formula.response.names))))
    if focus := context.usage.focus:
        return context.config.title or say("focus_default_title", response=labels[0], name=context.names.label(focus))
    return context.config.title or say("default_title", responses=labels)


@question()
def group(context: Context) -> dict[str, str]:
    return dict(zip(context.usage.by, context.table.group, strict=True))


@question()
def specification(context: Context) -> Specification:
    usage, model, design = context.usage, context.model, context.model.design
    counts = {factor.name: factor.count for factor in design.absorbed.factors} if design.absorbed else {}
    return Specification(
        formula=str(design.formula),
        requested=str(usage.formula),
        confidence=model.confidence,
        id=usage.id,
        weights=usage.weights,
        cluster=context.spec.errors.as_written,
        absorb={name: counts[name] for name in design.formula.absorb},
        order=usage.order,
        filter=str(usage.filter) if usage.filter else None,
        references=design.references,
        smearing=model.smearing,
        intervals=model.intervals.kind,
        splines=splines_of(design),
    )


def _summary_rows(answers: Answers) -> Iterator[Finding]:
    if rows := sum(source.summary_rows for source in answers[sources]):
        yield Finding("total_rows", "note", say("finding_total_rows", rows=rows))


@question(findings=_summary_rows)
def sources(context: Context) -> list[Reading]:
    return context.table.readings


@question()
def split_used(context: Context) -> SplitUsed:
    usage, method = context.usage, context.config.split_method
    return SplitUsed(
        method=method,
        seed=context.study.splitter.seed,
        column=usage.time or usage.side,
        group=usage.group if method in ("random", "stable") else None,
    )


def _selected(answers: Answers) -> Iterator[Finding]:
    if answers[selection]:
        yield Finding("selection", "caution", say("finding_selection"))


@question(findings=_selected)
def selection(context: Context) -> Selected | None:
    return context.estimate.selected


@question()
def interval_choice(context: Context) -> IntervalChoice:
    return context.fitted.interval_choice


@question()
def fitted_model(context: Context) -> Model:
    series = series_of(context.table, context.model.design.formula)
    levels = tuple(sorted(set(context.config.centiles.levels))) if context.config.centiles else ()
    return replace(
        context.model,
        series=series,
        domain=domain_of(context.fitted, context.usage),
        centile_levels=levels,
        shared_error=shared_error(context.model, context.study),
    )


@question()
def columns_read(context: Context) -> Mapping[str, Column]:
    return context.names.columns


@question()
def row_level(context: Context) -> bool:
    return context.config.report.row_level


@question()
def requested_errors(context: Context) -> str:
    return context.config.model.standard_errors


@question()
def predicts(context: Context) -> bool:
    return context.config.predicts
