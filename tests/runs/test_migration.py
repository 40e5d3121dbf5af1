"""Runs that earlier versions published still verify, predict and hand on their history."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import pipeline
from regreport.config import loading, schema
from regreport.config.loading import load_config
from regreport.results import migrations
from regreport.results.stored import FORMAT, model_json, plain
from regreport.runs.differences import differences
from regreport.runs.manifest import sha256
from tests.support import cli, load, run, sample

HERE = Path(__file__).parent
STORED = ["format1", "format1_messy", "format1_private", "format1_series", "format1_groups"]
RETYPED = ["format1_workbook", "format1_stata", "format1_parquet"]
"""Booleans, months, a pandas index and partitions, which are read otherwise today."""
FORMAT_2 = {
    "format2_trial": ["focus", "stability", "baseline", "imputation", "comparison"],
    "format2_panel": ["lags", "monitor", "history", "changes", "gates"],
    "format2_limits": ["centiles", "repairs", "refit"],
}
"""Each with the parts of results.json that it is there for."""


def published(name, tmp_path):
    """A copy of a stored folder, or for `today` a new run with a predecessor."""
    if name != "today":
        return shutil.copytree(HERE / name, tmp_path / name)
    for n in (50, 60):
        run(tmp_path, sample(n), split={}, gates=["findings.count < 9"], output={"dir": "published"})
    return tmp_path


def verify(folder, *overrides):
    """The failures and the notes, each as one text."""
    return tuple(map("\n".join, pipeline.reproduce(load_config(folder / "pipeline.yaml", overrides), None, str)))


def later_version(monkeypatch, change):
    """Makes results.json as if by a version that also does `change` to it."""
    make = pipeline._make

    def changed(job, table, folder, *arguments):
        made = make(job, table, folder, *arguments)
        for path in folder.rglob("results.json"):
            if "fit" in (results := load(path)):
                change(results)
                path.write_text(json.dumps(results))
        (folder / "report.docx").write_text("A new kind of file")
        return made

    monkeypatch.setattr(pipeline, "_make", changed)


def test_every_format_has_an_entry():
    assert list(migrations.FORMATS) == list(range(1, FORMAT + 1))


@pytest.mark.parametrize("name", [*STORED, *RETYPED, "format1_compared", *FORMAT_2])
def test_a_stored_run_verifies(name, tmp_path):
    done = cli("verify", cwd=published(name, tmp_path))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "The published run reproduces."), done.stderr


@pytest.mark.parametrize("name", ["format1_messy", "format1_private", "format1_series", *RETYPED, *FORMAT_2])
def test_a_stored_model_predicts_the_same(name):
    expected = pd.read_csv(HERE / name / "predicted.csv")
    scored = regreport.predict(HERE / name / "published/model.json", next((HERE / name).glob("data*")))
    assert scored[expected.columns][: len(expected)].to_numpy() == approx(expected.to_numpy(), rel=1e-10, nan_ok=True)


@pytest.mark.parametrize(("name", "parts"), FORMAT_2.items())
def test_format_2_opens_whole(name, parts):
    """A model that is loaded and written again has lost nothing."""
    folder = HERE / name / "published"
    results = migrations.read_results(folder / "results.json")
    assert [part for part in parts if not results[part]] == []
    stored = load(folder / "model.json")
    written = plain(model_json(*migrations.load_model(folder / "model.json")))
    lost = differences({key: stored[key] for key in stored.keys() - {"format", "tested"}}, written)
    assert [str(difference) for difference in lost if not difference.is_rounding] == []


def test_format_2_judges_the_next_night_and_hands_on_its_history(tmp_path):
    folder = published("format2_panel", tmp_path)
    data = pd.read_csv(folder / "data.csv")
    night = data.tail(6).assign(day="2026-12-01", sales=lambda last: last.sales + 40)
    pd.concat([data, night]).to_csv(folder / "data.csv", index=False)
    now = regreport.run(folder / "pipeline.yaml")
    assert (now.monitor.new_rows, now.monitor.alarms) == (6, ["new_rows_off"])
    assert [past.rows for past in now.history] == [162, 168, 174, 180]
    assert verify(folder) == ("", "")


@pytest.mark.parametrize("name", [*STORED, "today"])
def test_additions_and_new_wording_do_not_fail(name, tmp_path, monkeypatch):
    folder = published(name, tmp_path)

    class Report(schema.Report):
        dialect: str = "en"
        sections: list[str] = ["summary", "focus"]  # noqa: RUF012

    class Config(schema.Config):
        report: Report = Report()
        future_levels: list[int] = [5, 95]  # noqa: RUF012

    def change(results):
        results["novelty"] = {"ratio": 0.9}
        results["title"] = "Reworded"
        results["sources"][0]["notes"].append("one more note")
        results["findings"].append({"code": "new", "severity": "note", "message": "New.", "remedy": ""})
        results["assumptions"]["normality"]["reason"] = "reworded"
        for item in results["coefficients"]:
            item |= {"novelty": 9, "label": "Reworded"}
        for gate in results["gates"]:
            gate["passed"] = not gate["passed"]

    monkeypatch.setattr(loading, "Config", Config)
    monkeypatch.setattr("regreport.runs.groups.map_in_processes", map)  # no other process knows these classes
    later_version(monkeypatch, change)
    failures, notes = verify(folder)
    assert (failures, "wording: " in notes, "findings" in notes) == ("", True, True)
    assert "config: report.dialect (None, now de)" in verify(folder, "report.dialect=de")[0]


@pytest.mark.parametrize("name", ["format1", "format1_messy", "today"])
def test_one_line_keeps_an_earlier_default(name, tmp_path, monkeypatch):
    folder = published(name, tmp_path)

    class Model(schema.ModelSettings):
        confidence: float = 0.9

    class Config(schema.Config):
        model: Model

    monkeypatch.setattr(loading, "Config", Config)
    # Today's manifest records the defaults itself.
    assert ("config: model.confidence (0.95, now 0.9)" in verify(folder)[0]) == (name != "today")
    line = {"model.confidence": 0.95}
    monkeypatch.setitem(migrations.FORMATS, 2, replace(migrations.FORMATS[2], settings=line))
    assert verify(folder)[0] == ""


@pytest.mark.parametrize(("name", "fails"), [("format1", False), ("today", True)])
def test_a_corrected_judgement_is_a_note_only_for_the_formats_that_list_it(name, fails, tmp_path, monkeypatch):
    folder = published(name, tmp_path)
    later_version(monkeypatch, lambda results: results["assumptions"]["linearity"].update(verdict="not_assessed"))
    failures, notes = verify(folder)
    assert (bool(failures), "assumptions.linearity.verdict" in (failures if fails else notes)) == (fails, True)


@pytest.mark.parametrize("name", [*STORED, "today"])
@pytest.mark.parametrize("key", ["ci_low", "term"])
def test_another_number_or_term_fails(name, key, tmp_path, monkeypatch):
    def change(results):
        first = results["coefficients"][0]
        first[key] = "other" if key == "term" else first[key] * (1 + 1e-6)

    folder = published(name, tmp_path)
    later_version(monkeypatch, change)
    failures = verify(folder)[0]
    assert (f"coefficients.0.{key}" in failures, "may be wrong" in failures) == (True, name != "today")


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("data.csv", ",999", ",998", "data: data.csv"),
        ("own.css", "black", "red", "templates: "),
        ("published/results.json", '"title": "', '"title": "My ', "edited or missing files: results.json"),
        ("published/model.json", "{", "", "edited or missing files: model.json"),
        ("pipeline.yaml", "data:\n", "data:\n  spellings: merge\n", "config: data.spellings (exact, now merge)"),
        ("pipeline.yaml", "data:\n", "data:\n  percent: points\n", "config: data.percent (None, now points)"),
        ("pipeline.yaml", "data:\n", "variables: {x: {unit: m}}\ndata:\n", "config: variables.x"),
        ("pipeline.yaml", "  cluster: c\n", "", "config: model.cluster (c, now None)"),
    ],
)
def test_a_change_to_an_earlier_run_fails(name, old, new, said, tmp_path):
    folder = published("format1_messy", tmp_path)
    (folder / name).write_text((folder / name).read_text("utf-8").replace(old, new, 1), "utf-8")
    failures = verify(folder)[0]
    assert (said in failures, "may be wrong" in failures) == (True, False), failures


@pytest.mark.parametrize(("shift", "fails"), [(1e-9, False), (0.1, True)])
def test_the_rounding_in_a_bias_of_zero_does_not_fail(shift, fails, tmp_path, monkeypatch):
    run(tmp_path, sample(50).assign(y=lambda data: data.y * 1e4))
    later_version(monkeypatch, lambda results: results["training"].update(bias=results["training"]["bias"] + shift))
    assert ("training.bias" in verify(tmp_path)[0]) == fails


def test_the_rounding_in_a_perfect_fit_does_not_fail(tmp_path, monkeypatch):
    run(tmp_path, sample(50).assign(y=lambda data: data.x.round() * 100, x=lambda data: data.x.round()), "y ~ x + z")
    later_version(monkeypatch, lambda results: results["coefficients"][2].update(estimate=3e-11))
    assert verify(tmp_path)[0] == ""


def test_the_old_behaviour_may_be_written_out(tmp_path):
    assert verify(published("format1_messy", tmp_path), "data.spellings=exact", "data.codes=real")[0] == ""


def test_a_setting_that_the_manifest_withholds_is_checked_too(tmp_path):
    run(tmp_path, reading={"id": "id", "filter": 'id != "nobody"'}, report={"row_level": False})
    assert verify(tmp_path)[0] == ""
    assert "config: a setting that the manifest withholds" in verify(tmp_path, 'data.filter=id != "no one"')[0]


def test_a_gate_on_a_finding_that_is_gone_does_not_stop_verifying(tmp_path):
    run(tmp_path, gates=["findings.nonlinearity.count == 0"])
    for path in (tmp_path / "pipeline.yaml", tmp_path / "outputs/manifest.json"):
        path.write_text(path.read_text().replace("nonlinearity", "retired"))
    failures, notes = verify(tmp_path)
    assert (failures, "gates, which cannot be judged today" in notes) == ("", True)


def test_the_next_run_keeps_the_old_one_and_its_history(tmp_path):
    folder = published("format1_groups", tmp_path)
    out, before = folder / "published", sha256(folder / "published/results.json")
    assert "Nothing has changed" not in cli("run", "--if-changed", "--set", "output.keep_runs=5", cwd=folder).stdout
    histories = [
        [point["n"] for point in load(path)["changes"]["history"]] for path in out.glob("groups/*/results.json")
    ]
    assert histories == [[10, 12, 12], [10, 12, 12]]
    assert [sha256(path) for path in out.glob("runs/*/results.json")] == [before]
    assert verify(folder) == ("", "")
    assert "Nothing has changed" in cli("run", "--if-changed", cwd=folder).stdout


def test_a_model_of_months_is_not_applied_to_days(tmp_path):
    folder = published("format1_stata", tmp_path)
    data = pd.read_stata(folder / "data.dta")
    longer = pd.concat([data, data[:3]]).assign(t=pd.date_range("2015-01-01", periods=21, freq="MS"))
    longer.to_stata(folder / "data.dta", write_index=False, convert_dates={"t": "tm", "day": "td"})
    assert cli("run", "--set", "data.filter=t >= 2015-02-01", cwd=folder).returncode == 0
    results = load(folder / "published/results.json")
    moved = results["changes"]
    assert (moved["previous_model"], [item["name"] for item in moved["coefficients"]]) == (None, ["x"])
    assert (results["monitor"]["new_rows"], results["monitor"]["new"], len(results["history"])) == (3, None, 2)


def test_what_format_1_gave_away_is_not_carried_forward(tmp_path):
    folder = published("format1_private", tmp_path)
    data = pd.read_csv(folder / "data.csv")
    data[data.g != "lone"].to_csv(folder / "data.csv", index=False)
    moved = regreport.run(folder / "pipeline.yaml").changes
    assert (moved.lost_levels, moved.previous_model, [point.n for point in moved.history]) == ([], None, [35, 43, 41])
    manifest = (folder / "published/manifest.json").read_text("utf-8")
    assert ("lone" in manifest, "r5" in manifest) == (False, False)
    assert verify(folder) == ("", "")
