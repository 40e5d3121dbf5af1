"""The stages in order: read, analyse, render, publish."""

from dataclasses import dataclass
from pathlib import Path

from regreport.backends.html import markup
from regreport.backends.render import write_document, write_report
from regreport.backends.theme import Theme
from regreport.config.schema import Config
from regreport.data.arrange import by_group
from regreport.data.scan import Table
from regreport.errors import ConfigError, DataError, ModelError, OutputError
from regreport.monitor.freshness import age_in_days
from regreport.parallel import Helper
from regreport.report.document import compose
from regreport.report.overview import GroupResult, overview
from regreport.results.assemble import Progress, analyse
from regreport.results.migrations import kept_of_previous
from regreport.results.stored import FORMAT, Json, read_json
from regreport.results.types import Results, Run
from regreport.runs import manifest
from regreport.runs.folder import Folder, altered, claimed
from regreport.runs.groups import write_groups
from regreport.runs.job import Job, open_job
from regreport.runs.roster import with_roster
from regreport.runs.verify import Original, Verification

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
    job: Job, table: Table, folder: Path, run: Run, previous: Json, helper: Helper | None, progress: Progress
) -> Results | list[GroupResult]:
    config = job.config
    if config.by:
        groups = write_groups(folder, table, config, job.theme, run, previous, progress)
        document = overview(groups, run, config.report, job.theme.templates)
        write_document(folder, document, job.theme, config.output, helper)
        return groups
    outcome = analyse(table, config, run, previous.get("."), progress)
    progress("Writing the report")
    write_report(folder, outcome, job.theme, config.output, helper)
    return outcome.results


def _is_twin(last: Json, job: Job) -> bool:
    """Whether the published run had the same inputs, and was written as this one would be."""
    return bool(last["fingerprint"] == job.inputs["fingerprint"] and last["format"] == FORMAT)


def _is_stale(folder: Folder, last: Json, time: str) -> bool:
    """Whether the published data, or a group's, have by now passed `monitor.max_age`."""
    if not (last["config"].get("monitor") or {}).get("max_age"):
        return False
    found = (read_json(folder.path / name).get("monitor") for name in last["outputs"] if name.endswith("results.json"))
    return any(own and age_in_days(own["data_through"], time) > own["max_age_days"] for own in found)


def _predecessors(folder: Folder, last: Json | None, job: Job, time: str) -> Json:
    """By report folder. A rerun of the same inputs compares itself with what its twin did, unless it is a new night."""
    if not last:
        return {}
    if _is_twin(last, job) and not (job.config.monitor and time[:10] != last["time"][:10]):
        return dict(last["previous"])
    places = {Path(name).parent for name in last["outputs"] if name.endswith("model.json")}
    places -= {Path(name).parent for name in altered(folder.path, last) if name.endswith(".json")}
    places -= {Path()} if last["config"]["by"] else set()  # that model.json only lists the groups
    kept = {
        place.as_posix(): kept_of_previous(
            results=read_json(folder.path / place / "results.json"),
            model=read_json(folder.path / place / "model.json"),
            earlier=last["previous"].get(place.as_posix()),
            gates=job.config.gates,
        )
        for place in sorted(places)
    }
    return with_roster(kept, folder.path, last)


def run(
    config: Config, helper: Helper | None, progress: Progress, scheduler: str | None, if_changed: bool
) -> Published:
    time = manifest.now()
    with open_job(config, scheduler) as job, claimed(config.locate(config.output.dir)) as folder:
        last = folder.manifest
        unchanged = if_changed and last and _is_twin(last, job) and not altered(folder.path, last)
        if last and unchanged and not _is_stale(folder, last, time):
            return Published(folder.path, list(last["outputs"]), last["exit_status"], job.theme, None)
        if not config.report.row_level:
            folder.refuse_row_level()
        progress("Reading")
        table = job.scan()  # before anything waits for the files' digests, which are worked out meanwhile
        previous = _predecessors(folder, last, job, time)
        folder.staging.mkdir()
        made = _make(job, table, folder.staging, manifest.run_of(job.inputs, time), previous, helper, progress)
        job.check_unchanged()
        if isinstance(made, list):
            passed = not any(group.fails(config) for group in made)
        else:
            passed = made.passed and not made.alarmed
        status = 0 if passed else GATE_FAILED
        record = {
            "time": time,
            "exit_status": status,
            "defaults": manifest.defaults(config),
            "libraries": manifest.libraries(),
            "previous": previous,
        }
        folder.publish(job.inputs | record, job.files.values(), config.output.keep_runs)
        return Published(folder.path, list((folder.manifest or {})["outputs"]), status, job.theme, made)


def check(config: Config, helper: Helper | None, progress: Progress) -> list[Results]:
    """All of a run but its files."""
    if helper:
        helper.submit("regreport.backends.pdf:ready").result()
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
        markup(compose(found[0], config.report, job.theme.templates), job.theme)
        return found


def _remake(
    original: Original, config: Config, folder: Folder, helper: Helper | None, progress: Progress
) -> Verification:
    last = original.manifest
    with open_job(config) as job:
        found = original.compare_inputs(job.inputs)
        folder.tidy()
        folder.scratch.mkdir()
        progress("Reading")
        run = manifest.run_of(last, last["time"])
        try:
            _make(job, job.scan(), folder.scratch, run, dict(last["previous"]), helper, progress)
        except (DataError, ModelError) as error:
            original.fail("outcome", [f"the run now fails: {error}"], found)
        else:
            original.compare_outputs(folder.scratch, found)
        return found


def reproduce(config: Config, helper: Helper | None, progress: Progress) -> tuple[list[str], list[str]]:
    """Makes the published run again. Gives what fails the verification, and what is only worth knowing."""
    path = config.locate(config.output.dir)
    missing = OutputError("output.dir", f"{path.name} holds no published run.", "Use `regreport run` first.")
    if not path.is_dir():
        raise missing
    with claimed(path) as folder:
        if not (last := folder.manifest):
            raise missing
        original = Original(path, last, config)
        try:
            found = _remake(original, original.config, folder, helper, progress)
        except ConfigError as error:
            if not error.place.startswith("gates"):
                raise
            # A gate may name a finding that no longer exists. The numbers can still be checked.
            found = _remake(original, original.config.model_copy(update={"gates": []}), folder, helper, progress)
            found.notes["gates, which cannot be judged today"] = [str(error)]
        return found.lines()
