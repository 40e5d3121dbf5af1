"""A report for each group, and one that compares them."""

import hashlib
import re
import tempfile
import unicodedata
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from regreport.backends.html import Theme
from regreport.backends.render import write_report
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
from regreport.wording import say


def folder_name(group: tuple[str, ...]) -> str:
    """The hash keeps `A` from `a` and `a/b` from `a-b`, and the name the same from run to run."""
    letters = unicodedata.normalize("NFKD", "-".join(group)).encode("ascii", "ignore").decode().lower()
    stem = re.sub("[^a-z0-9]+", "-", letters)[:40].strip("-") or "group"
    return f"groups/{stem}-{hashlib.sha256(repr(group).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class _Job:
    table: Table
    previous: Json | None


def _without_rows(failed: GroupResult, error: RegreportError, table: Table) -> GroupResult:
    """A group that few rows have is not named: its name is their value, and may be an id."""
    rows = sum(n for (reason, _), n in table.tally.of(table.group).items() if reason != "filter")
    if rows < FEWEST_ROWS:
        return GroupResult(say("small_group"), {}, error=say("small_group_reason", rows=FEWEST_ROWS), private=failed)
    return replace(failed, error=public_reason(error), private=failed)


def _report(
    config: Config, theme: Theme, run: Run, staging: Path | None, job: _Job
) -> tuple[GroupResult, dict[str, bytes]]:
    """Without `staging`, as on a cluster, the files travel back with the results."""
    table, folder = job.table, folder_name(job.table.group)
    missing = say("missing_value")
    name = ", ".join(repr(value) if ", " in value or value == missing else value or missing for value in table.group)
    named = GroupResult(name, dict(zip(table.usage.by, table.group, strict=True)))
    # WeasyPrint's state belongs to its process, and a cluster's worker may make several reports at once.
    own_process = staging is None and "pdf" in config.output.formats
    with (
        closing(table.rows.store),
        single_threaded_blas(),
        pdf_helper(own_process) as helper,
        tempfile.TemporaryDirectory(dir=staging) as made,
    ):
        try:
            outcome = analyse(table, config, run, job.previous, str)
        except (DataError, ModelError, ConfigError) as error:
            if error.place.startswith("gates"):
                raise
            failed = replace(named, error=f"{error.cause} {error.remedy}")
            return _without_rows(failed, error, table) if config.guards_rows else failed, {}
        (inside := (staging or Path(made)) / folder).mkdir(parents=True)
        write_report(inside, outcome, theme, config.output, helper)
        files = {p.relative_to(made).as_posix(): p.read_bytes() for p in Path(made).rglob("*") if p.is_file()}
    return replace(named, folder=folder, results=outcome.results), files


def write_groups(
    staging: Path, table: Table, config: Config, theme: Theme, run: Run, previous: Json, progress: Progress
) -> list[GroupResult]:
    pool, tables, groups = table.rows.pool, by_group(table), []
    jobs = (_Job(portable(own), previous.get(folder_name(own.group))) for own in tables)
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
    groups.sort(key=lambda group: not group.values)  # its place in the order would hint at a withheld name
    listed = [
        {"name": g.name, "values": g.values, "folder": g.folder, "error": g.error}
        | {key: getattr(g.results, key, None) for key in ("rows", "fit", "coefficients", "validation", "gates")}
        for g in groups
    ]
    (staging / "results.json").write_bytes(to_json({"run": run, "by": table.usage.by, "groups": listed}))
    return groups
