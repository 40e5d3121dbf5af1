"""The stages in order: read, analyse, render, publish."""

from dataclasses import dataclass
from pathlib import Path

from regreport.config.schema import Config
from regreport.data.arrange import by_group
from regreport.errors import DataError, ModelError, OutputError
from regreport.parallel import Helper
from regreport.report.document import compose
from regreport.report.html import Theme, markup
from regreport.report.overview import GroupResult, overview
from regreport.report.render import write_document, write_report
from regreport.results.assemble import Progress, analyse
from regreport.results.privacy import kept_of_previous
from regreport.results.stored import Json, read_json
from regreport.results.types import Results
from regreport.runs import manifest, verify
from regreport.runs.folder import Folder, altered, claimed
from regreport.runs.groups import write_groups
from regreport.runs.job import Job, open_job

GATE_FAILED = 3


@dataclass(frozen=True)
class Published:
    folder: Path
    files: list[str]
    exit_status: int
    theme: Theme
    made: Results | list[GroupResult] | None
    """None where nothing had changed, so nothing was run."""


def _make(
    job: Job, folder: Path, time: str, previous: Json, helper: Helper | None, progress: Progress
) -> Results | list[GroupResult]:
    config = job.config
    progress("Reading")
    table = job.scan()
    run = manifest.run_of(job.inputs, time)
    if config.by:
        groups = write_groups(folder, table, config, job.theme, run, previous, progress)
        write_document(folder, overview(groups, run), job.theme, config.output, helper, None)
        return groups
    outcome = analyse(table, config, run, previous.get("."), progress)
    progress("Writing the report")
    write_report(folder, outcome, job.theme, config.output, helper)
    return outcome.results


def _predecessors(folder: Folder, last: Json | None, job: Job) -> Json:
    """By report folder. A rerun of the same inputs compares itself with what its twin did."""
    if not last:
        return {}
    if last["fingerprint"] == job.inputs["fingerprint"]:
        return dict(last["previous"])
    places = {Path(name).parent for name in last["outputs"] if name.endswith("model.json")}
    places -= {Path(name).parent for name in altered(folder.path, last) if name.endswith(".json")}
    return {
        place.as_posix(): kept_of_previous(
            *(read_json(folder.path / place / name) for name in ("results.json", "model.json"))
        )
        for place in sorted(places)
    }


def run(
    config: Config, helper: Helper | None, progress: Progress, scheduler: str | None, if_changed: bool
) -> Published:
    time = manifest.now()
    with open_job(config, scheduler) as job, claimed(config.locate(config.output.dir)) as folder:
        last = folder.manifest
        if if_changed and last and last["fingerprint"] == job.inputs["fingerprint"] and not altered(folder.path, last):
            return Published(folder.path, list(last["outputs"]), last["exit_status"], job.theme, None)
        if not config.report.row_level:
            folder.refuse_row_level()
        previous = _predecessors(folder, last, job)
        folder.staging.mkdir()
        made = _make(job, folder.staging, time, previous, helper, progress)
        job.check_unchanged()
        every = [group.results for group in made] if isinstance(made, list) else [made]
        status = GATE_FAILED * any(not results.passed if results else bool(config.gates) for results in every)
        record = {
            "time": time,
            "exit_status": status,
            "libraries": manifest.libraries(),
            "previous": previous,
        }
        folder.publish(job.inputs | record, job.files.values(), config.output.keep_runs)
        return Published(folder.path, list((folder.manifest or {})["outputs"]), status, job.theme, made)


def check(config: Config, helper: Helper | None, progress: Progress) -> list[Results]:
    """All of a run but its files."""
    if helper:
        helper.submit("regreport.report.pdf:ready").result()
    with open_job(config) as job:
        table, run = job.scan(), manifest.run_of(job.inputs, manifest.now())
        found, errors = [], []
        for own in by_group(table) if config.by else [table]:
            try:
                found.append(analyse(own, config, run, None, progress).results)
            except (DataError, ModelError) as error:
                errors.append(error)
        if not found:
            raise (errors[0] if errors else DataError("data", "No row is left.", "Check the data and the filter."))
        markup(compose(found[0], config.report), job.theme)
        return found


def reproduce(config: Config, helper: Helper | None, progress: Progress) -> tuple[list[str], list[str]]:
    path = config.locate(config.output.dir)
    missing = OutputError("output.dir", f"{path.name} holds no published run.", "Use `regreport run` first.")
    if not path.is_dir():
        raise missing
    with open_job(config) as job, claimed(path) as folder:
        if not (last := folder.manifest):
            raise missing
        folder.scratch.mkdir()
        try:
            _make(job, folder.scratch, last["time"], last["previous"], helper, progress)
        except (DataError, ModelError) as error:
            failures, notes = verify.compare(path, last, job.inputs, None)
            return [*failures, f"the run now fails: {error}"], notes
        return verify.compare(path, last, job.inputs, folder.scratch)
