import json
import os
import pty
import re
import shutil
import subprocess

import numpy as np
import pytest
import yaml

import regreport
from regreport.runs.manifest import digests
from regreport.starter import write_starter
from tests.support import COMMAND, ROOT, cli, load, run, sample, write_config


def test_the_example(tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    shutil.copy(ROOT / "pipeline.yaml", tmp_path)
    assert (cli("check", cwd=tmp_path).returncode, (tmp_path / "outputs").exists()) == (0, False)
    done, out = cli("run", cwd=tmp_path), tmp_path / "outputs"
    assert (done.returncode, done.stderr, "outputs/report.pdf" in done.stdout) == (0, "", True)
    results = load(out / "results.json")
    assert (results["rows"]["read"], results["rows"]["train"] + results["rows"]["test"]) == (344, 333)
    assert "sign_reversal" in [finding["code"] for finding in results["findings"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("data.path=dta.csv", "Did you mean 'data.csv'?"),
        ("model.formula=y ~ q", "has no column 'q'"),
        ("model.formula=g ~ x", "holds text"),
        ("model.formula=y ~ x + I(2 * x)", "I(2 * x) = 2·x"),
        ("data.filter=t < 4", "4 training rows for"),
    ],
)
def test_bad_input_exits_2_and_leaves_earlier_outputs(change, message, tmp_path):
    run(tmp_path)
    before, done = digests(tmp_path / "outputs"), cli("run", "--set", change, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert digests(tmp_path / "outputs") == before


@pytest.mark.parametrize("arguments", [["--help"], ["schema"], ["run", "--set", "modle=1"]])
def test_quick_commands_import_no_numerical_library(arguments, tmp_path):
    write_config(tmp_path)
    imported = cli(*arguments, cwd=tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr
    assert ("typer" in imported, "numpy" in imported, "pandas" in imported) == (True, False, False)


def test_quiet_json_and_terminal_output(tmp_path):
    config = write_config(tmp_path)
    assert cli("run", config, "--quiet").stdout == ""
    events = [json.loads(line) for line in cli("run", config, "--log-format", "json").stdout.splitlines()]
    assert {"stage", "results", "published"} <= {event["event"] for event in events}
    assert json.loads(cli("run", "absent.yaml", "--log-format", "json").stdout)["exit_status"] == 2
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "run", config], stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert re.search(b"Starting|Reading|Writing", os.read(ours, 99_999))


def test_without_pango_html_works_and_pdf_says_what_to_install(tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library')")
    config = write_config(tmp_path, output={"formats": ["html"]})
    assert cli("run", config, PYTHONPATH=str(tmp_path)).returncode == 0
    for command in ("run", "check"):
        done = cli(command, config, "--set", "output.formats=[pdf]", PYTHONPATH=str(tmp_path))
        assert (done.returncode, "brew install pango" in done.stderr) == (2, True)


def test_init_writes_a_config_that_runs(tmp_path):
    data = sample(300).drop(columns=["t", "c"])
    data = data.assign(same=1, double=2 * data.x, empty=data.z.where(data.z > 4), **{"no": np.arange(300) % 7})
    data = data.assign(**{"Comment: free": [f"text {i % 250}" for i in range(300)], "dose, mg": data.w**2})
    data.to_csv(tmp_path / "my data.csv", index=False)
    assert cli("init", "my data.csv", "--response", "Y", cwd=tmp_path).returncode == 0
    text = (tmp_path / "pipeline.yaml").read_text("utf-8")
    assert all(reason in text for reason in ("constant", "aliased: double = 2·x", "% empty", "free text"))
    assert yaml.load(text, yaml.BaseLoader)["model"]["predictors"] == ["x", "z", "g", "w", "no", "dose, mg"]
    found = regreport.run(tmp_path / "pipeline.yaml")
    assert (found.model.id, found.rows.test) == ("id", 90)
    with pytest.raises(regreport.RegreportError, match="never overwritten"):
        write_starter(tmp_path / "my data.csv", "x", tmp_path / "pipeline.yaml")
    assert (tmp_path / "pipeline.yaml").read_text("utf-8") == text
