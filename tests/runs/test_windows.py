"""Windows' behaviours, simulated. docs/scheduling.md lists them for users."""

import errno
import fcntl
import io
import mmap
import os
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import psutil
import pytest

import regreport
from regreport import RegreportError
from regreport.config.loading import load_config
from regreport.console import Console
from regreport.data import store
from regreport.parallel import Helper
from regreport.pipeline import Published
from regreport.runs.folder import altered, read_manifest
from regreport.runs.groups import folder_name
from regreport.runs.manifest import digests
from tests.support import COMMAND, cli, run, sample, write_config

EVERYTHING = {"formats": ["html", "csv", "xlsx"], "observations": "parquet"}


@pytest.fixture
def windows(monkeypatch):
    real_fsync, real_open = os.fsync, os.open

    def fsync(descriptor):
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        real_fsync(descriptor)

    def open_no_folder(path, *arguments, **options):
        if Path(path).is_dir() and sys._getframe(1).f_globals["__name__"].startswith("regreport"):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real_open(path, *arguments, **options)

    def unless_held(real):
        def change(*paths, dir_fd=None):
            folder = Path(f"/proc/self/fd/{dir_fd}").resolve() if dir_fd else Path.cwd()
            held = [Path(file.path) for file in psutil.Process().open_files()]
            for path in (folder / path for path in paths):
                if path.name != ".regreport-lock" and any(file.is_relative_to(path) for file in held):
                    raise PermissionError(errno.EACCES, "It is being used by another process", str(path))
            if (last := folder / paths[-1]).is_file() and not last.stat().st_mode & stat.S_IWUSR:
                raise PermissionError(errno.EACCES, "Access is denied", str(last))
            real(*(folder / path for path in paths))

        return change

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr(os, "open", open_no_folder)
    for name in ("replace", "rename", "unlink", "remove"):
        monkeypatch.setattr(os, name, unless_held(getattr(os, name)))
    monkeypatch.delattr(os, "sched_getaffinity")


def test_runs_are_published_archived_and_pruned(windows, tmp_path):
    for n in (50, 60, 70):
        run(tmp_path, sample(n), output=EVERYTHING | {"keep_runs": 1})
    out = tmp_path / "outputs"
    assert [altered(place, read_manifest(place)) for place in (out, *out.glob("runs/*"))] == [[], []]
    assert {path.name for path in out.glob(".*")} <= {".regreport-lock"}


@pytest.mark.parametrize("obstacle", ["open", "read-only"])
def test_a_file_that_cannot_be_replaced_leaves_the_old_run(obstacle, windows, tmp_path):
    run(tmp_path, sample(50), output={"formats": ["csv"]})
    before, held = digests(tmp_path / "outputs"), tmp_path / "outputs/tables/coefficients.csv"
    if obstacle == "read-only":
        held.chmod(0o444)
    with (
        (held if obstacle == "open" else Path(os.devnull)).open("rb"),
        pytest.raises(RegreportError, match=r"coefficients\.csv.*no program has it open"),
    ):
        run(tmp_path, sample(60), output={"formats": ["csv"]})
    assert digests(tmp_path / "outputs") == before


def test_rows_on_disk_survive_a_map_that_rewinds_the_file(monkeypatch):
    real = mmap.mmap

    def rewinding(descriptor, *arguments, **options):
        os.lseek(descriptor, 0, os.SEEK_SET)  # as CPython's mmapmodule.c does on Windows
        return real(descriptor, *arguments, **options)

    monkeypatch.setattr(mmap, "mmap", rewinding)
    monkeypatch.setattr(store, "MEMORY_BYTES", 0)
    with closing(store.Store()) as kept:
        first = kept.keep(np.full(9999, 1.0))
        first()
        second = kept.keep(np.full(9999, 2.0))
        assert (first().mean(), second().mean()) == (1, 2)


def test_a_dead_helper_whose_pipe_gives_einval():
    class Closed(io.BytesIO):
        def flush(self):
            raise OSError(errno.EINVAL, "Invalid argument")

        close = flush

    with closing(Helper()) as helper, helper._process.stdin:
        helper._process.stdin = Closed()
        with pytest.raises(RegreportError, match="It was stopped"):
            helper.submit(os.getpid).result()


def test_files_on_another_drive_are_named_in_full(tmp_path, monkeypatch, capsys):
    def across_drives(path, start=None):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", across_drives)
    Console().published(Published(tmp_path, ["report.html"], 0, None, None), monitored=False)
    assert str(tmp_path / "report.html") in capsys.readouterr().out


@pytest.mark.parametrize("page", ["cp1252", "cp437", "cp932"])
def test_a_code_page_keeps_the_signs_of_numbers(page, monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), page))
    Console().say("results", "−0.5 where age ≥ 65 in ไทย")
    assert stream.buffer.getvalue() == b"-0.5 where age >= 65 in ???\n"


def test_no_console_at_all(monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    with Console().progress() as progress:
        progress("Reading")
    Console().say("results", "Done")


def test_a_reader_that_has_gone_does_not_change_the_exit_status(tmp_path):
    command = [*COMMAND, "run", "--log-format", "json", write_config(tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, (tmp_path / "outputs/results.json").exists()) == (0, True)


def test_no_file_is_opened_in_the_default_encoding(tmp_path):
    config = write_config(tmp_path, title="Größe ≥ 5", output=EVERYTHING)
    done = cli("run", config, PYTHONWARNDEFAULTENCODING="1")
    package = str(Path(regreport.__file__).parent)
    ours = [line for line in done.stderr.splitlines() if "EncodingWarning" in line and line.startswith(package)]
    assert (done.returncode, ours) == (0, [])


@pytest.mark.parametrize("group", ["CON", "nul", "com1.txt", "a:b?", "dot.", ""])
def test_a_group_never_gets_a_reserved_name(group):
    name = PureWindowsPath(folder_name((group,))).name
    assert name.replace("-", "").isalnum() and "-" in name  # which no device has


@pytest.mark.parametrize("guesses", [False, True])
def test_a_tilde_is_a_home_folder_only_where_there_is_one(guesses, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    config = load_config(write_config(tmp_path / "work"))
    if guesses:
        monkeypatch.setattr(os.path, "expanduser", lambda path: str(tmp_path / (path[1:] or "home")))
    assert config.locate("~data.csv") == tmp_path / "work/~data.csv"
    assert config.locate("~/data.csv") == tmp_path / "home/data.csv"
