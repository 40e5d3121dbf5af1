"""From a scanned table to its results."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from regreport.analysis.describe import Level, description
from regreport.analysis.questions import Context, questions_of
from regreport.config.schema import Config
from regreport.data.scan import Table
from regreport.model.study import Study
from regreport.monitor.night import Night
from regreport.results.changes import changes
from regreport.results.findings import findings
from regreport.results.fonts import missing_fonts
from regreport.results.gates import for_gates, judge_gates
from regreport.results.giveaways import refuse_giveaways
from regreport.results.history import history
from regreport.results.imputing import imputing, refuse_few_imputed
from regreport.results.preparing import prepared
from regreport.results.privacy import withhold, without_rows
from regreport.results.refit import refit, unsplit
from regreport.results.stand_in import with_stand_in
from regreport.results.stored import Json, plain
from regreport.results.types import Results, Run
from regreport.results.watching import watch_from

Progress = Callable[[str], object]


@dataclass(frozen=True)
class Outcome:
    """Results, with what it takes to export their rows."""

    results: Results
    study: Study


def wanted_columns(config: Config) -> dict[str, str]:
    """Those that the questions read, each with the key of the config that names it."""
    wanted = (own.columns(config) for own in questions_of(Results).values() if own.columns)
    return {name: key for columns in wanted for name, key in columns.items()}


def prepare(table: Table, config: Config) -> Study:
    """The usable rows in their order, split, repaired and sampled."""
    return prepared(table, config)[1]


def _publishable(results: Results) -> Results:
    """A column keeps the labels of its fitted levels, and a refit has fitted those of the test rows too."""
    if results.row_level or not results.refit:
        return withhold(results, results)
    levels = [replace(own, train=own.train + own.test) for own in results.description.levels]
    for name, pooling in results.refit.model.design.repairs.poolings.items():
        levels += [Level(name, level, train=1, test=0) for level in pooling.kept]
    return withhold(results, replace(results, description=replace(results.description, levels=levels)))


@np.errstate(all="ignore")  # an undefined statistic is NaN, and is reported as such
def analyse(
    table: Table, config: Config, run: Run, previous: Json | None, progress: Progress, groups: int = 1
) -> Outcome:
    """`groups` is how many the run has, which share the chance of a false alarm."""
    progress("Fitting")
    questions, (repaired, study) = questions_of(Results), prepared(table, config)
    context = imputing(Context(repaired, study, config, questions.values()), questions.values())
    model = context.model

    progress("Summarising")
    results = Results(run=run, **{name: context[own] for name, own in questions.items()})
    watch = with_stand_in(watch_from(previous and previous.get("watch"), table), table, config)
    night = Night(table, study, config, run.time, watch, groups=groups)
    results = replace(results, extent=night.extent, monitor=night.monitor)
    if config.guards_rows:
        refuse_giveaways(results, study)
        if context.complete_cases:
            refuse_giveaways(replace(results, description=description.answer(context)), context.study)
            refuse_few_imputed(results)
    if config.split and config.split.refit:
        whole, unheld = unsplit(table, config)
        results = replace(results, refit=refit(context, Context(*prepared(whole, unheld), unheld, [])))
    results = _publishable(results)
    if previous:
        now = plain(results)
        moved = withhold(changes(previous, now, model, study), results)
        results = replace(results, changes=moved, history=history(previous, now))
    results = replace(results, findings=findings(results) + missing_fonts(results, config))
    if config.gates:
        earlier = previous.get("values", {}) if previous else None
        results = replace(results, gates=judge_gates(config.gates, for_gates(plain(results)), earlier))
    return Outcome(results, study if results.row_level else without_rows(study))
