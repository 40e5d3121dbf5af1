"""The docs' configs and commands run as written."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

import regreport
from regreport import limits
from regreport.config.loading import load_config
from tests.support import PENGUINS, ROOT, cli

DOCS = ROOT / "docs"


def blocks(page, *languages):
    return re.findall(rf"(?ms)^```({'|'.join(languages)})\n(.*?)^```", (DOCS / page).read_text("utf-8"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(PENGUINS, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_tutorial(tmp_path):
    for language, text in blocks("tutorial.md", "sh", "yaml"):
        if language == "yaml":
            (tmp_path / "pipeline.yaml").write_text(text)
        for line in text.splitlines() * (language == "sh"):
            done = cli(*shlex.split(line)[1:])
            assert done.returncode == 0, done.stderr
    assert len((tmp_path / "scored.csv").read_text().splitlines()) == 345


def test_the_python_page(tmp_path):
    (tmp_path / "example.py").write_text(blocks("python.md", "python")[0][1])
    runpy.run_path("example.py")
    assert all((tmp_path / name).exists() for name in ("report.pdf", "scored.parquet"))


@pytest.mark.parametrize(
    "text", [text for page in ("scheduling.md", "templates.md") for _, text in blocks(page, "yaml")]
)
def test_config_fragments(text):
    shutil.copy(DOCS / "page1.png", "map.png")
    base = {"data": {"path": "penguins.csv"}, "model": {"formula": "body_mass_g ~ flipper_length_mm + sex"}}
    config = base | {"split": {}, "output": {"formats": ["html"]}} | yaml.safe_load(text)
    assert load_config(config).data.sql or regreport.run(config)


def test_the_template_example(tmp_path):
    (tmp_path / "report.html").write_text(blocks("templates.md", "jinja")[0][1], "utf-8")
    config = {"data": {"path": "penguins.csv"}, "model": {"formula": "body_mass_g ~ sex"}, "report": {"templates": "."}}
    regreport.run(config)
    page = (tmp_path / "outputs/report.html").read_text("utf-8")
    assert ("Internal · Linear regression report" in page, "Adjusted R² is 0.178." in page) == (True, True)


def test_the_config_reference_is_current():
    made = subprocess.run([sys.executable, DOCS / "config_reference.py"], capture_output=True, check=True).stdout
    assert made == (DOCS / "config.md").read_bytes(), "run `make docs`"


def test_every_finding_and_limit_is_listed():
    source = (ROOT / "regreport/results/findings.py").read_text("utf-8")
    assert [
        c for c in re.findall(r'Finding\(\s*"(\w+)"', source) if f"`{c}`" not in (DOCS / "report.md").read_text("utf-8")
    ] == []
    table = (DOCS / "data.md").read_text("utf-8").partition("## Limits")[2]
    small = [value for name, value in vars(limits).items() if name.isupper() and value < 1e6]
    assert [value for value in small if f"{value:,}" not in table] == []
