"""A report for each group, and one that compares them."""

import tempfile
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from regreport.backends.render import write_report
from regreport.backends.theme import Theme
from regreport.config.schema import Config
from regreport.data.arrange import by_group, portable
from regreport.data.scan import Table
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import ConfigError, DataError, ModelError, RegreportError
from regreport.parallel import map_in_processes, pdf_helper, single_threaded_blas
from regreport.report.overview import GroupResult
from regreport.results.assemble import Progress, analyse
from regreport.results.privacy import public_reason
from regreport.results.stored import Json, to_json
from regreport.results.types import Run
from regreport.runs.roster import Roster, folder_name, named
from regreport.runs.saved import matching
from regreport.wording import say


@dataclass(frozen=True)
class _Job:
    table: Table
    previous: Json | None
    had_report: bool
    groups: int
    """How many the run has."""


def _without_rows(failed: GroupResult, error: RegreportError, job: _Job) -> GroupResult:
    """A group that few rows have is not named: its name is their value, and may be an id."""
    table = job.table
    rows = sum(n for (reason, _), n in table.tally.of(table.group).items() if reason != "filter")
    if rows < FEWEST_ROWS and not job.had_report:
        return GroupResult(say("small_group"), {}, error=say("small_group_reason", rows=FEWEST_ROWS), private=failed)
    return replace(failed, error=public_reason(error), private=failed)


def _report(
    config: Config, theme: Theme, run: Run, staging: Path | None, job: _Job
) -> tuple[GroupResult, dict[str, bytes]]:
    """Without `staging`, as on a cluster, the files travel back with the results."""
    table, folder = job.table, folder_name(job.table.group)
    group = named(table.usage.by, table.group)
    # WeasyPrint's state belongs to its process, and a cluster's worker may make several reports at once.
    own_process = staging is None and "pdf" in config.output.formats
    with (
        closing(table.rows.store),
        single_threaded_blas(),
        pdf_helper(own_process) as helper,
        tempfile.TemporaryDirectory(dir=staging) as made,
    ):
        try:
            outcome = analyse(table, config, run, job.previous, str, groups=job.groups)
        except (DataError, ModelError, ConfigError) as error:
            if error.place.startswith("gates"):
                raise
            failed = replace(group, error=say("group_error", cause=error.cause, remedy=error.remedy))
            return _without_rows(failed, error, job) if config.guards_rows else failed, {}
        (inside := (staging or Path(made)) / folder).mkdir(parents=True)
        write_report(inside, outcome, theme, config.output, helper)
        files = {p.relative_to(made).as_posix(): p.read_bytes() for p in Path(made).rglob("*") if p.is_file()}
    return replace(group, folder=folder, results=outcome.results), files


def write_groups(
    staging: Path, table: Table, config: Config, theme: Theme, run: Run, previous: Json, progress: Progress
) -> list[GroupResult]:
    pool, tables, groups = table.rows.pool, by_group(table), []
    roster = Roster(table, config, run.time, previous)
    jobs = (
        _Job(portable(own), previous.get(folder_name(own.group)), roster.had_report(own.group), groups=len(tables))
        for own in tables
    )
    (staging / "groups").mkdir()
    work = partial(_report, config, theme, run, None if pool.remote else staging)
    for group, files in pool.map(work, jobs) if pool.remote else map_in_processes(work, jobs):
        groups.append(group)
        progress(f"Group {len(groups)} of {len(tables)}")
        for name, content in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
    if not any(group.results for group in groups):
        first = "".join(f" {told.name}: {told.error}" for told in (g.private or g for g in groups[:1]))
        raise ModelError("by", f"No group can be fitted.{first}", "Check the grouping and the model.")
    by = matching([table.columns[name] for name in table.usage.by], groups, config.report.row_level)
    models = [{"values": group.values, "folder": group.folder} for group in groups if group.values]
    (staging / "model.json").write_bytes(to_json({"columns": by, "groups": models}, None))
    groups = [replace(group, by=by) if group.values else group for group in groups]
    groups = roster.called({own.group: group for own, group in zip(tables, groups, strict=True)})
    groups.sort(key=lambda group: not group.values)  # its place in the order would hint at a withheld name
    (staging / "results.json").write_bytes(to_json({"run": run, "by": table.usage.by, "groups": _listed(groups)}))
    return [group for group in groups if group.alarms or not group.is_gone]


def _listed(groups: list[GroupResult]) -> list[Json]:
    return [
        {"name": g.name, "values": g.values, "folder": g.folder, "error": g.error}
        | {key: getattr(g.results, key, None) for key in ("rows", "fit", "coefficients", "validation", "gates")}
        | {"monitor": g.results and g.results.monitor, "alarms": list(g.alarms), "lapse": g.lapse, "new": g.is_new}
        for g in groups
    ]
