"""From a scanned table to its results: split, learn, fit, score, summarise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.analysis import anova, assumptions, influence
from regreport.analysis.axes import find_axes
from regreport.analysis.collinearity import collinearity
from regreport.analysis.comparison import compare
from regreport.analysis.deciles import Deciles, Tails, tails
from regreport.analysis.describe import describe
from regreport.analysis.effects import Cases, effects
from regreport.analysis.estimation import estimate
from regreport.analysis.hypotheses import judge_hypothesis
from regreport.analysis.oddities import oddities
from regreport.analysis.scoring import Block, Scores, meats, score
from regreport.analysis.validation import Calibration, calibration, performance, ranking_value, smearing
from regreport.analysis.views import build_views
from regreport.config.formula import names_in
from regreport.config.schema import Config
from regreport.data.arrange import in_order
from regreport.data.scan import Table
from regreport.data.screening import USED
from regreport.data.split import find_split
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import DataError
from regreport.model.covariance import covariance
from regreport.model.learning import Study, open_study
from regreport.model.names import Names
from regreport.model.prediction import Model
from regreport.results.changes import changes
from regreport.results.findings import findings
from regreport.results.fonts import missing_fonts
from regreport.results.gates import judge_gates
from regreport.results.giveaways import refuse_giveaways
from regreport.results.privacy import withhold, without_rows
from regreport.results.stored import Json, plain
from regreport.results.types import Exclusion, Results, RowCounts, Run, Specification, SplitUsed
from regreport.text import listing

Progress = Callable[[str], object]


@dataclass(frozen=True)
class Outcome:
    """Results, with what it takes to export their rows."""

    results: Results
    study: Study
    farthest: float


def prepare(table: Table, config: Config) -> tuple[Study, RowCounts]:
    usage, counts = table.usage, table.tally.of(table.group)
    read, usable = counts.total(), counts.pop(USED, 0)
    reasons = [Exclusion(reason, name or None, rows) for (reason, name), rows in counts.items()]
    reasons.sort(key=lambda item: (item.reason, -item.rows, item.column))
    if not usable:
        lost = [f"{item.rows:,} by {item.reason.replace('_', ' ')} {item.column or ''}".strip() for item in reasons]
        cause = f"No row can be used, of {read:,} read" + (f": lost {listing(lost)}." if lost else ".")
        raise DataError("data", cause, "Check the data, the filter and the model's columns.", public=cause)
    rows = in_order(table.rows, usage.order, usable) if usage.order else table.rows
    splitter, train = find_split(rows, usable, config, usage)
    study = open_study(rows, splitter, table.columns, usage.formulas, usage.weights, (train, usable - train))
    return study, RowCounts(read, train, usable - train, read - usable, reasons)


def _extremes(
    model: Model, study: Study, train: Scores, test: Scores, config: Config, farthest: float
) -> tuple[Deciles, Calibration]:
    fraction, found = config.deciles.fraction, dict[str, Tails]()
    for subset, scores in {"train": train, "test": test}.items():
        if scores.n:
            ranked = scores.sorted(lambda part: ranking_value(part["fitted"], model))
            found[subset] = tails(model, study, scores, ranked, fraction, subset, farthest)
            if subset == "test" or not test.n:
                calibrated = calibration(
                    model, scores, ranked, subset == "test", found[subset].low.n, study.fewest_rows
                )
    return Deciles(fraction, found["train"], found.get("test")), calibrated


def _ranked(model: Model, terms: list[anova.TermTest]) -> list[str]:
    added = dict.fromkeys(model.design.formula.predictors, 0.0)
    for span, test in zip(model.design.spans, terms, strict=True):
        for name in names_in(span.factors):
            added[name] += test.ss_type2
    return sorted(added, key=lambda name: -added[name])


def _specification(model: Model, table: Table) -> Specification:
    usage, design = table.usage, model.design
    references = {node.names[0]: levels[0] for node in design.formula.factors if (levels := design.levels_of(node))}
    return Specification(
        *(str(design.formula), str(usage.formula), model.confidence),
        *(usage.id, usage.weights, usage.cluster, usage.order, str(usage.filter) if usage.filter else None),
        *(references, model.smearing),
    )


@np.errstate(all="ignore")  # an undefined statistic is NaN, and is reported as such
def analyse(table: Table, config: Config, run: Run, previous: Json | None, progress: Progress) -> Outcome:
    usage, settings, row_level = table.usage, config.model, config.report.row_level
    names, kind, drop = Names(table.columns), settings.errors, settings.aliased == "drop"
    progress("Fitting")
    study, rows = prepare(table, config)
    if config.guards_rows:
        study = replace(study, fewest_rows=FEWEST_ROWS)
    found = estimate(usage.formula, study, settings.confidence, drop, settings.selection)
    model, triangle = found.model, found.triangle

    progress("Checking the fit")
    axes = find_axes(Block(model, study.sample), study)
    collectors = meats(["hc3", kind], usage.cluster) | assumptions.collectors(model, study, usage, axes)
    collectors |= {
        "press": anova.collect_press,
        "notable": influence.collect_notable,
        "folds": found.folds.collect,
    }
    sums, train, test = score(study, model, collectors)
    assumptions.check_dependence(kind, usage, sums)
    model = replace(model, covariance=covariance(kind, model.fit, sums.get(kind)), smearing=smearing(model, train))

    progress("Summarising")
    fit = anova.summarise_fit(model, triangle, sums["press"])
    terms = anova.term_tests(model, triangle, fit.centered, names)
    description, ranked = describe(model.design, study), _ranked(model, terms)
    overlap = collinearity(model, triangle, fit.centered, study.sample)
    cases = Cases(model, study, description)
    unusual = influence.influence(model, study, sums["notable"])
    farthest = max(float(part["distance"].max()) for part in train)
    deciles, calibrated = _extremes(model, study, train, test, config, farthest)
    student = train.sorted(lambda part: part["student"])
    verdicts, box_cox = assumptions.assess(model, study, usage, axes, sums, student, config.tolerances)
    suspects = [item.along for _, item in verdicts.items() if item.verdict == "problem"]
    judge = partial(performance, model, mean=fit.response_mean, farthest=farthest)
    hc3, added = covariance("hc3", model.fit, sums["hc3"]), "added_variables" in config.report.sections
    results = Results(
        title=config.title or f"What goes with {listing(map(names.label, usage.formula.response.names))}",
        run=run,
        group=dict(zip(usage.by, table.group, strict=True)),
        model=_specification(model, table),
        sources=table.readings,
        rows=rows,
        split=SplitUsed(
            config.split_method,
            study.splitter.seed,
            usage.time or usage.side,
            usage.group if config.split_method in ("random", "stable") else None,
        ),
        description=description,
        fit=fit,
        coefficients=anova.coefficients(model, triangle, names),
        terms=terms,
        hypotheses=[
            judge_hypothesis(h, f"model.hypotheses.{i}", model, found.folds.design)
            for i, h in enumerate(settings.hypotheses)
        ],
        effects=effects(cases, overlap.related),
        collinearity=overlap,
        assumptions=verdicts,
        box_cox=box_cox,
        influence=unusual,
        sensitivity=influence.sensitivity(model, study, hc3, unusual.flagged_rows, usage.cluster, names),
        training=judge(train, study.n),
        validation=judge(test, study.n_test) if test.n else None,
        calibration=calibrated,
        cross_validation=found.folds.summarise(sums["folds"]),
        deciles=deciles,
        comparison=compare(found, usage.compared, study, drop) if usage.compared else None,
        selection=found.selected,
        oddities=oddities(model, study, table, triangle, description, overlap.related),
        fitted=model,
        columns=table.columns,
        ranked=ranked,
        views=build_views(model, study, cases, axes, student, unusual.extremes, ranked, usage.order, added, suspects),
        row_level=row_level,
    )
    if config.guards_rows:
        refuse_giveaways(results, study)
    results = withhold(results, results)
    moved = withhold(changes(previous, plain(results), model, study), results) if previous else None
    results = replace(results, changes=moved, findings=findings(results) + missing_fonts(results, config))
    gates = judge_gates(config.gates, plain(results)) if config.gates else []
    return Outcome(replace(results, gates=gates), study if row_level else without_rows(study), farthest)
