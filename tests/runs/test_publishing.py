import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import pytest

import regreport
from regreport import RegreportError
from regreport.runs.folder import altered, claimed, read_manifest
from regreport.runs.manifest import digests
from tests.support import COMMAND, cli, load, run, sample, write_config

# Runs the command, and dies for real at the nth change to the output folder.
DIE_AT = """
import os, signal, sys
left, folder = int(sys.argv.pop(1)), sys.argv.pop(1)
def watch(event, arguments):
    global left
    if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "shutil.copyfile") and folder in str(arguments):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
from regreport.cli import main
main()
"""


def finished_runs(folder):
    """The row counts of every run that stands whole."""
    places = [folder, *(folder / "runs").glob("*")]
    assert not [name for place in places for name in altered(place, read_manifest(place))]
    return sorted(load(place / "results.json")["rows"]["read"] for place in places)


def test_a_kill_at_any_step_loses_nothing(tmp_path):
    start = tmp_path / "start"
    run(start, sample(50), output={"observations": "csv"})
    write_config(start, sample(60), output={"observations": "parquet"})
    for step in range(1, 99):
        folder = shutil.copytree(start, tmp_path / str(step))
        out = folder / "outputs"
        done = subprocess.run([sys.executable, "-c", DIE_AT, str(step), str(out), "run", "-q"], cwd=folder, check=False)
        assert all(load(out / name)["format"] == 2 for name in ("results.json", "model.json", "manifest.json"))
        run(folder, sample(70))
        assert finished_runs(out) in ([50, 70], [50, 60, 70])
        assert {path.name for path in out.iterdir()} - {".regreport-lock"} == {
            "results.json",
            "model.json",
            "manifest.json",
            "runs",
        }
        if done.returncode == 0:
            break
    assert (step > 10, finished_runs(out)) == (True, [50, 60, 70])


def stage(out, text, names):
    """Publishes files that all hold `text`."""
    record = {"time": "2024-01-01T00:00:00", "fingerprint": text * 10, "exit_status": 0}
    with claimed(out) as folder:
        for name in names:
            (folder.staging / name).parent.mkdir(parents=True, exist_ok=True)
            (folder.staging / name).write_text(text)
        folder.publish(record | {"config": {}, "data": {}, "previous": {}}, [], None)


def visible(out):
    paths = (path for path in out.rglob("*") if ".regreport" not in str(path))
    return {str(path.relative_to(out)): path.is_file() and path.read_bytes() for path in paths}


OLD = ["report.html", "tables/both.csv", "tables/old.csv", "groups/old/model.json"]
NEW = ["report.html", "tables/both.csv", "tables/new.csv", "groups/new/model.json"]


def inject(patch, fails, error):
    """Raises `error` at each change to the disk whose number is in `fails`. Gives the counter."""
    calls = count(1)

    def faulty(real):
        def call(*arguments, **options):
            if next(calls) in fails:
                raise error
            return real(*arguments, **options)

        return call

    for name in ("replace", "rename", "unlink", "mkdir", "fsync", "chmod"):
        patch.setattr(os, name, faulty(getattr(os, name)))
    return calls


@pytest.mark.parametrize("error", [OSError(errno.EIO, "Failed"), KeyboardInterrupt()])
def test_a_fault_at_any_step_leaves_one_whole_run(error, tmp_path):
    stage(start := tmp_path / "start", "a", OLD)
    stage(end := shutil.copytree(start, tmp_path / "end"), "b", NEW)
    outcomes = []
    for step in count(1):
        out = shutil.copytree(start, tmp_path / str(step))
        with pytest.MonkeyPatch.context() as patch:
            calls = inject(patch, [step], error)
            try:
                stage(out, "b", NEW)
                allowed = [end]
            except RegreportError:
                allowed = [start]
            except KeyboardInterrupt:
                allowed = [start, end]
        assert visible(out) in map(visible, allowed), step
        outcomes.append(visible(out) == visible(start))
        if next(calls) <= step:
            break
    assert (outcomes.count(True) > 30, outcomes[-1]) == (True, False)


def test_a_second_fault_while_putting_back_is_mended_by_the_next_run(tmp_path):
    stage(start := tmp_path / "start", "a", OLD)
    said = set()
    for first in range(30, 75, 2):
        for gap in range(1, 12, 2):
            out = shutil.copytree(start, tmp_path / f"{first}-{gap}")
            with pytest.MonkeyPatch.context() as patch:
                inject(patch, [first, *range(first + gap, 999)], OSError(errno.EIO, "Failed"))
                try:
                    stage(out, "b", NEW)
                    continue
                except RegreportError as error:
                    said.add(error.cause)
            with claimed(out):
                assert visible(out) == visible(start), (first, gap)
    assert any("cannot be put back" in cause for cause in said)


@pytest.mark.parametrize("locked", ["tables", "groups", "groups/old", "runs"])
def test_a_read_only_subfolder_leaves_the_old_run(locked):
    user = os.geteuid()
    os.seteuid(user or 65534)  # root may write anywhere
    try:
        with tempfile.TemporaryDirectory() as made:
            stage(out := Path(made), "0", OLD)
            stage(out, "a", OLD)
            before = visible(out)
            (out / locked).chmod(0o555)
            with pytest.raises(RegreportError, match=f"{out / locked}.*Permission denied"):
                stage(out, "b", NEW)
            assert visible(out) == before
            (out / locked).chmod(0o755)
            stage(out, "b", NEW)
            assert [(out / name).read_text() for name in NEW] == ["b"] * 4
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_during_rendering(sent, tmp_path):
    run(tmp_path, sample(50))
    config = write_config(tmp_path, sample(60), output={"formats": ["pdf", "csv"]})
    process = subprocess.Popen([*COMMAND, "run", config], stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "outputs/.regreport-staging/tables").exists() and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate()[1]  # which also waits for the helper to end
    assert finished_runs(tmp_path / "outputs") == [50]
    run(tmp_path, sample(70))
    assert finished_runs(tmp_path / "outputs") == [50, 70]


@pytest.mark.parametrize("limit", [1_000, 100_000])
def test_a_write_that_fails_part_way(limit, tmp_path):
    run(tmp_path, sample(50))
    before = digests(tmp_path / "outputs")
    config = write_config(tmp_path, sample(60), output={"formats": ["html", "csv", "xlsx"]})

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    done = subprocess.run([*COMMAND, "run", config], preexec_fn=cap, capture_output=True, text=True, check=False)
    assert (done.returncode, "Free some space" in done.stderr) == (2, True)
    assert digests(tmp_path / "outputs") == before


def test_a_second_run_exits_4(tmp_path):
    config = write_config(tmp_path)
    with claimed(tmp_path / "outputs"):
        assert cli("run", config).returncode == 4


def test_racing_runs_do_not_mix(tmp_path):
    config = write_config(tmp_path, output={"formats": ["html"]})
    racers = [subprocess.Popen([*COMMAND, "run", "-q", config, "--set", f"title=Run {n}"]) for n in range(3)]
    statuses = [racer.wait() for racer in racers]
    assert set(statuses) <= {0, 4}
    assert len(finished_runs(tmp_path / "outputs")) == statuses.count(0)


def test_only_its_own_files_are_removed_or_replaced(tmp_path):
    out = tmp_path / "outputs"
    run(tmp_path, output={"formats": ["csv"]})
    for name in ("tables/mine.csv", "report.html"):
        (out / name).write_text("mine")
    run(tmp_path)
    assert [path.name for path in (out / "tables").iterdir()] == ["mine.csv"]
    with pytest.raises(RegreportError, match=r"report\.html is in the way"):
        run(tmp_path, output={"formats": ["html"]})
    assert (out / "report.html").read_text() == "mine"


def test_the_input_is_never_overwritten(tmp_path):
    run(tmp_path, output={"observations": "csv"})
    source = tmp_path / "outputs/observations.csv"
    before = source.read_bytes()
    with pytest.raises(RegreportError, match="its own input"):
        run(tmp_path, source, "observed ~ x")
    assert source.read_bytes() == before


def test_distinct_runs_are_kept_until_pruning_is_asked(tmp_path):
    for n in (50, 50, 60, 60, 70):
        run(tmp_path, sample(n))
    assert finished_runs(tmp_path / "outputs") == [50, 60, 70]
    run(tmp_path, sample(80), output={"keep_runs": 1})
    assert finished_runs(tmp_path / "outputs") == [70, 80]


def test_the_same_bytes_in_another_folder(tmp_path):
    places = [tmp_path / "a", tmp_path / "b/deeper"]
    for seed, place in enumerate(places):
        config = write_config(place, split={}, output={"formats": ["html", "pdf", "csv", "xlsx"]})
        assert cli("run", config, SOURCE_DATE_EPOCH="1700000000", PYTHONHASHSEED=str(seed)).returncode == 0
    assert digests(places[0] / "outputs") == digests(places[1] / "outputs")


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("data.csv", "\n10.", "\n11.", ["data: data.csv", "numbers: "]),
        ("pipeline.yaml", "x + z", "x", ["config: model.formula", "numbers: "]),
        ("outputs/report.html", "The model", "Our model", ["edited or missing files: report.html"]),
        ("outputs/manifest.json", '"numpy": "', '"numpy": "0.', ["versions: numpy"]),
    ],
)
def test_verify_says_what_differs(name, old, new, said, tmp_path):
    run(tmp_path, sample(50))
    run(tmp_path, sample(60), output={"formats": ["html"], "keep_runs": 0})
    if name == "data.csv":
        assert cli("verify", cwd=tmp_path, SOURCE_DATE_EPOCH="5").stdout == "The published run reproduces.\n"
    (tmp_path / name).write_text((tmp_path / name).read_text("utf-8").replace(old, new, 1), "utf-8")
    done = cli("verify", cwd=tmp_path)
    assert all(text in done.stdout + done.stderr for text in said)
    assert done.returncode == (0 if "manifest" in name else 3)


def test_if_changed_sees_data_and_templates(tmp_path):
    (css := tmp_path / "own.css").write_text("")
    regreport.run(config := write_config(tmp_path, report={"css": "own.css"}))

    def skips():
        return "Nothing has changed" in cli("run", config, "--if-changed").stdout

    os.utime(tmp_path / "data.csv")
    assert skips()
    css.write_text("p {}")
    assert not skips()
    sample(seed=1).to_csv(tmp_path / "data.csv")
    assert not skips()
