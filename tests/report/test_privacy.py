"""`report.row_level: false`: no file gives a row away."""

import json
import re
from dataclasses import dataclass, is_dataclass, replace
from typing import get_type_hints

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from regreport.config.loading import load_config
from regreport.config.schema import Habits, Report
from regreport.disclosure import Mark, Public
from regreport.report.document import SECTIONS, compose
from regreport.results import privacy
from regreport.results.assemble import analyse
from regreport.results.redaction import redacted_filter, redacted_note, redacted_settings
from regreport.results.stored import model_json, plain
from regreport.results.types import Results, Run
from regreport.runs.job import open_job
from regreport.runs.manifest import resolved
from regreport.wording import say
from tests.report.written import everything
from tests.support import cli, codes, column, load, run, sample, write_config

PRIVATE = {"row_level": False}
SECTION_NAMES = list(SECTIONS)
# Far enough from the other rows, and from any count, that nothing else rounds to them.
MARKED = {"x": (61_873.29, 88_246.71), "y": (412_937.58, 1_693_518.42)}


def planted(seed=0, n=300):
    """The least and the greatest x and y are each one row's, and every id is a marker."""
    data = sample(n, seed)
    data = data.assign(x=70_000 + 500 * data.x, y=700_000 + 8_000 * data.y, id="patient-" + data.id)
    data["side"] = np.where(np.arange(n) % 4 == 3, "test", "train")
    data.loc[[4, 8], "x"] = MARKED["x"]
    data.loc[[12, 16], "y"] = MARKED["y"]
    return data


def leaks(folder):
    """The markers in any file, whole or rounded to four digits or more."""
    text = re.sub(r"data:[\w/+]+;base64,[\w/+=]+|\b[0-9a-f]{8,}\b", "", everything(folder))
    numbers = {float(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}
    values = [value for pair in MARKED.values() for value in pair]
    rounded = {float(f"{value:.{digits}g}") for value in values for digits in range(4, 10)}
    return sorted(numbers & rounded) + re.findall(r"(?i)patient-\w*|zebedee", text)


def numbers_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [number for item in value for number in numbers_in(item)]
    return [value] if isinstance(value, float) else []


CONFIGS = {
    "natural spline": {"formula": "y ~ ns(x, 4) + g", "output": {"formats": ["html", "pdf", "csv", "xlsx"]}},
    "one B-spline": {"formula": "y ~ bs(x, 5)", "model": {"order": "t"}},
    "polynomial": {"formula": "y ~ poly(x, 2) * g + z", "compare": {"Curved": "y ~ ns(x, 3)"}},
    "log response": {"formula": "log(y) ~ sqrt(x) + z", "model": {"cluster": "c"}},
    "weights": {"formula": "y ~ center(x) * z", "model": {"weights": "w"}},
    "split": {"formula": "y ~ ns(x, 2) + g", "split": {"method": "column", "column": "side"}},
    "calibrated": {"formula": "y ~ x + z + g", "model": {"intervals": "calibrated", "standard_errors": "cr2"}},
    "groups": {"formula": "log(y) ~ ns(x, 2)", "by": "g"},
}


@pytest.mark.parametrize("name", CONFIGS)
def test_no_marker_reaches_any_file_of_two_runs(name, tmp_path):
    data = planted(list(CONFIGS).index(name))
    if name in ("split", "groups"):
        data.loc[3, "g"] = "Zebedee"  # a test row
    reading = {"id": "id", "filter": 'id != "patient-r20" and g != "patient-x"'}
    settings = {"reading": reading, "output": {"formats": ["html", "csv"]}} | CONFIGS[name]
    for rows in (data[:-10], data):
        run(tmp_path / "closed", rows, report=PRIVATE | {"sections": SECTION_NAMES}, **settings)
    assert leaks(tmp_path / "closed/outputs") == []
    run(tmp_path / "open", data, **settings | {"output": {"formats": []}})
    assert {*MARKED["x"], *MARKED["y"], "patient-r20"} <= set(leaks(tmp_path / "open/outputs"))


@pytest.mark.parametrize("formula", ["y ~ ns(x, 3) + g", "y ~ bs(x, 6)", "y ~ I(1 / x) * z"])
@pytest.mark.parametrize("n", [41, 6001])
def test_nothing_saved_or_drawn_is_the_value_of_a_row(formula, n):
    data, rng = planted(n=n), np.random.default_rng(1)
    data[["x", "y", "z"]] += rng.uniform(0, 1e-3, (n, 3))
    shown = analyze(data, formula, order="t", report=PRIVATE).results
    full = analyze(data, formula, order="t").results

    def published(r):
        panels = list(compose(r, Report(sections=SECTION_NAMES)).panels())
        marks = [mark for panel in panels for marks in (panel.marks, *panel.cells.values()) for mark in marks]
        drawn = [np.asarray(values, float) for mark in marks for values in (mark.x, mark.y)]
        return set(numbers_in(plain([r, model_json(r.fitted, r.columns, None), drawn])))

    own = set(data[["x", "y", "z"]].to_numpy().ravel())
    assert published(full) & own
    assert not published(shown) & own
    assert len(shown.views.quantiles.x) == len(shown.views.quantile_band[0]) == min(25, n // 5)
    for node, cloud in shown.views.against:
        assert data[node.value].min() < cloud.x[0] <= cloud.trend[0][0] < cloud.trend[0][-1] <= cloud.x[-1]


@pytest.mark.parametrize("n", [45, 6001])
def test_calibrated_intervals_and_robust_errors_save_no_row(n):
    data, rng = planted(n=n), np.random.default_rng(1)
    data[["x", "z"]] += rng.uniform(0, 1e-3, (n, 2))

    def of_rows(row_level):
        options = {"intervals": "calibrated", "standard_errors": "cr2", "report": {"row_level": row_level}}
        found = analyze(data, "y ~ x + z", **options)
        model, fitted = found.results.fitted, found.predict(data).fitted.to_numpy()
        features, shape = model.intervals.features, model.intervals.shape
        ends = np.add([features.least, features.greatest], model.shift[features.columns])
        saved = np.concatenate([*ends, shape.centre.knots, shape.log_spread.knots, shape.ladder.anchors])
        rows = np.concatenate([data.x, data.z, fitted, fitted + shape.centre(fitted)])
        return np.isclose(saved[:, None], rows, rtol=1e-13, atol=0).any(), model.covariance.freedom is not None

    assert (of_rows(True), of_rows(False)) == ((True, True), (False, False))


def test_every_field_of_every_result_is_marked():
    seen, waiting = set(), [Results]
    while waiting:
        kind = waiting.pop()
        if is_dataclass(kind) and kind not in seen and kind not in privacy.FROM_THE_CONFIG:
            seen.add(kind)
            assert (Mark.SCREENED in privacy.marks(kind).values()) == (kind in privacy.RULES), kind
            kept = [name for name, mark in privacy.marks(kind).items() if mark is not Mark.ROW_LEVEL]
            waiting += [leaf for name in kept for leaf in privacy.leaves(get_type_hints(kind)[name])]
    assert seen >= set(privacy.RULES)


def test_an_unmarked_field_is_not_let_through():
    @dataclass
    class Novelty:
        n: Public[int]
        largest: float

    results = analyze(sample(), "y ~ x", report=PRIVATE).results
    with pytest.raises(TypeError, match=r"Novelty\.largest might give a row away"):
        privacy.withhold(replace(results, effects=[Novelty(9, 1.5)]), results)


def test_knots_are_means_of_five_and_the_saved_model_predicts_as_the_report_does(tmp_path):
    data = sample(101).assign(x=np.arange(101.0) ** 2)
    found = run(tmp_path, data, "y ~ ns(x, 2)", report=PRIVATE)
    assert load(tmp_path / "outputs/model.json")["learned"] == {"ns(x, 2)": [11, 2502, 9411]}
    fitted = regreport.predict(tmp_path / "outputs/model.json", data).fitted
    assert np.sqrt(np.mean((data.y - fitted) ** 2)) == approx(found.training.rmse)
    assert fitted.nsmallest(11).mean() == approx(found.deciles.train.low.fitted)
    assert cli("verify", cwd=tmp_path).returncode == 0


def test_a_model_without_splines_keeps_its_estimates():
    shown, full = (analyze(sample(), "y ~ poly(x, 2) + g", report={"row_level": rows}) for rows in (False, True))
    assert list(column(shown.coefficients, "estimate")) == list(column(full.coefficients, "estimate"))


def test_an_earlier_fit_can_be_made_again_and_writers_get_no_rows(tmp_path):
    data = sample().assign(g=["lone", *"ab" * 99, "a"])
    config = load_config(write_config(tmp_path, data, "y ~ ns(x, 3) + g", report=PRIVATE))
    with open_job(config) as job:
        outcome = analyse(job.scan(), config.with_habits(Habits(unguarded=True)), Run("", "", ""), None, str)
    expected = column(analyze(data, "y ~ ns(x, 3) + g").coefficients, "estimate")
    assert column(outcome.results.coefficients, "estimate") == approx(expected)
    assert (list(outcome.study.rows.map(len)), len(outcome.study.sample)) == ([], 0)


@pytest.mark.parametrize(
    ("changed", "formula", "settings", "message"),
    [
        ({"g": ["rare"] * 4 + ["a", "b"] * 48}, "y ~ x + g", {}, """'rare' has 4.*`filter: g != "rare"`"""),
        ({"z": [1] + [0] * 99}, "y ~ x + z", {}, r"One value of z has too few training rows \(1\)"),
        ({"y": [7.5] + [0] * 99}, "y ~ x", {}, "One value of y"),
        ({}, "y ~ x + I(t < 3)", {}, r"One value of I\(t < 3\)"),
        ({"g": ["a", "b"] * 50, "h": ["u"] * 96 + ["v"] * 4}, "y ~ g * h", {}, "A level of h"),
        ({"g": ["a"] * 48 + ["b"] * 52, "h": ["u"] * 46 + ["v"] * 30 + ["u"] * 24}, "y ~ g * h", {}, "in g:h"),
        ({"z": lambda d: d.x + (d.t == 6)}, "y ~ x + z", {}, r"passes exactly through 1 row \(row 7\)"),
        ({}, "y ~ x", {"split": {"train": 0.96}}, r"too few test rows \(4\)"),
    ],
)
def test_a_fit_that_would_give_rows_away_is_refused(changed, formula, settings, message):
    with pytest.raises(RegreportError, match=f"report.row_level: .*{message}"):
        analyze(sample(100).assign(**changed), formula, report=PRIVATE, **settings)


def test_the_remedies_for_a_rare_level_work_and_five_rows_are_enough():
    data = sample(100).assign(g=["rare"] + ["few"] * 5 + ["a"] * 94)
    left_out = analyze(data, "y ~ g", filter='g != "rare"', report=PRIVATE)
    assert (left_out.fit.n, "rare" in json.dumps(left_out.to_dict())) == (99, False)
    merged = analyze(data, "y ~ g", variables={"g": {"levels": {"rare": "few"}}}, report=PRIVATE)
    assert {item.level: item.train for item in merged.description.levels} == {"few": 6, "a": 94}
    assert merged.predict(data[:2]).fitted.tolist() == approx([data.y[:6].mean()] * 2)


def test_figures_of_few_rows_are_withheld_but_their_warning_is_not():
    data = sample(40)
    data.loc[0, ["x", "y"]] = [30, 0]
    found = analyze(data, "y ~ x + z", report=PRIVATE, gates=["influence.max_cooks_d > 0"])
    saved = found.to_dict()
    assert [saved["influence"][key] for key in ("max_cooks_d", "max_leverage", "outlier_p_value")] == [None] * 3
    assert (saved["influence"]["flagged"], saved["sensitivity"][1]["trimmed_estimate"]) == (1, None)
    assert (saved["deciles"]["train"]["low"]["n"], saved["deciles"]["train"]["low"]["observed"]) == (4, None)
    assert ("influential_rows" in codes(found), saved["gates"][0]["value"]) == (True, None)


@pytest.mark.parametrize(("n", "formula"), [(61, "y ~ x"), (52, "y ~ x"), (203, "y ~ x"), (90, "y ~ I(t > 7) + g")])
def test_no_row_is_the_difference_of_a_tail_and_calibration_groups(n, formula):
    found = analyze(sample(n), formula, report=PRIVATE)
    sizes, tail = column(found.calibration.bins, "n"), found.deciles.train.high.n
    gaps = np.abs(np.subtract.outer(sizes.cumsum(), [tail, n - tail]))
    assert (sizes.sum(), sizes.min() >= 5, len(sizes) > 2) == (n, True, True)
    assert not ((gaps > 0) & (gaps < 5)).any()


def test_a_small_group_is_not_named_and_an_error_names_no_row(tmp_path):
    data = sample().assign(g=["Zebedee", *"ab" * 99, "a"])
    data.loc[136, "y"] = -1
    write_config(tmp_path, data, "log(y) ~ x", by="g", report=PRIVATE, output={"formats": ["html"]})
    terminal = cli("run", cwd=tmp_path).stdout
    assert ("Zebedee was not fitted" in terminal, "1 row: 137" in terminal) == (True, True)
    groups = load(tmp_path / "outputs/results.json")["groups"]
    assert [group["name"] for group in groups] == ["a", "b", "A small group"]
    assert groups[1]["error"].startswith("log(y) is undefined or infinite in 1 row. Leave")
    assert not re.search("Zebedee|: 137", everything(tmp_path / "outputs"))


def test_an_error_says_nothing_in_a_file_unless_it_has_public_words(tmp_path):
    data = sample().assign(h=lambda d: np.where(d.g == "a", "Zebedee", np.where(d.t % 2, "u", "v")))
    found = run(tmp_path, data, "y ~ h", by="g", variables={"h": {"reference": "u"}}, report=PRIVATE)
    assert ("Zebedee" in found.errors["a"], leaks(tmp_path / "outputs")) == (True, [])


def test_a_files_own_categories_do_not_reach_the_model(tmp_path):
    data = planted().astype({"id": "category"})
    data["g"] = pd.Categorical(data.g, ["a", "Zebedee", "b", "c"])
    data.to_parquet(tmp_path / "data.parquet")
    found = run(tmp_path, tmp_path / "data.parquet", reading={"id": "id"}, report=PRIVATE)
    assert (leaks(tmp_path / "outputs"), found.model.references) == ([], {"g": "a"})


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('age>=6 and sex == "f"', 'age>=6 and sex == "f"'),
        ("ID > 17 and y != -4.5", "ID > … and y != …"),
        ('age < 9 or town == "Ely"', "age < 9 or town == …"),
        ('town not in ["Ely", "Rye"]', "not town in …"),
        ("not (y == 3) and missing(x)", "not y == … and missing(x)"),
    ],
)
def test_a_filter_keeps_only_values_that_single_out_no_row(text, shown):
    assert redacted_filter(text, "id") == shown


def test_notes_and_settings_quote_no_row():
    notes = [say("read_sheet", sheet="Ann's"), say("read_only_rows", rows="7-9"), say("read_title_lines", count=2)]
    redacted = list(map(redacted_note, [*notes, "Ann skipped"]))
    assert redacted == ["sheet “…”", "only data rows …", "2 lines above the header skipped", "…"]
    assert redacted[0].arguments == {"sheet": "…"}
    sql = {"query": "select * from t where id not in ('Zebedee', :other)", "params": {"other": "Zebedee"}}
    config = {"data": {"sql": sql}, "model": {"formula": "y ~ x"}, "variables": {"x": {"real": ["Zebedee"]}}}
    assert "Zebedee" not in str(redacted_settings(resolved(load_config(config))))


def test_a_changed_id_in_the_filter_is_another_run(tmp_path):
    found = [run(tmp_path, reading={"id": "id", "filter": f'id != "{id}"'}, report=PRIVATE) for id in ("r1", "r2")]
    assert found[0].run.fingerprint != found[1].run.fingerprint
