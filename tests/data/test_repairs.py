"""`fill` and `pool_below`, against statsmodels on a frame that pandas has filled and pooled."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import regreport
from regreport import analyze
from regreport.errors import ConfigError, DataError
from tests.support import cli, codes, load, run, sample, write_config

FORMULA = "y ~ x + z + g + k"
FILLS = {"x": {"fill": "median"}, "z": {"fill": 0}, "g": {"fill": "none"}, "k": {"fill": "mode"}}
SETTINGS = {"variables": FILLS, "model": {"pool_below": 8}, "split": {"method": "column", "column": "side"}}


def gappy(n=300):
    rows, rng = sample(n), np.random.default_rng(1)
    rows["k"] = rng.choice(["p", "q"], n, p=[0.3, 0.7])
    rows["side"] = np.where(rows.t < 0.8 * n, "train", "test")
    rows.loc[rows.side == "test", "x"] += 5  # so that a median of all rows would differ
    for name in FILLS:
        rows.loc[rng.random(n) < 0.15, name] = np.nan
    rows.loc[:11, "g"] = ["rare1", "rare2", "rare3"] * 4
    rows.loc[:2, "k"] = "scarce"
    rows.loc[n - 3 :, "g"], rows.loc[n - 1, "k"] = "novel", "novel"
    return rows


def by_pandas(rows, train):
    filled = rows.fillna({"x": train.x.median(), "z": 0, "g": "none", "k": train.k.mode()[0]})
    filled["g"] = filled.g.where(filled.g.isin(["a", "b", "c", "none"]), "other")
    return filled.assign(k=filled.k.where(filled.k == "p", "q"), gap=rows.x.isna() * 1.0)


def estimates(found):
    return [own.estimate for own in found.coefficients]


def words(found):
    return " ".join(found.to_html().split())


def test_fit_test_rows_and_predictions_are_those_of_statsmodels(tmp_path):
    rows = gappy()
    trains = rows.side == "train"
    whole = by_pandas(rows, rows[trains])
    expected = smf.ols("y ~ g + k + x + z + gap", whole[trains]).fit()
    found = run(
        tmp_path,
        rows,
        "y ~ g + k + x + z + missing(x)",
        **SETTINGS | {"model": {"pool_below": 8, "standard_errors": "classical"}},
    )
    assert (found.rows.train, found.rows.test, found.rows.excluded) == (240, 60, 0)
    assert estimates(found) == pytest.approx(list(expected.params))
    assert [own.std_error for own in found.coefficients] == pytest.approx(list(expected.bse))
    assert found.validation.rmse == pytest.approx(np.sqrt(((whole.y - expected.predict(whole))[~trains] ** 2).mean()))
    scored = regreport.predict(next(tmp_path.rglob("model.json")), rows)
    assert list(scored.fitted) == pytest.approx(list(expected.predict(whole)))
    gaps = rows[["g", "k", "x", "z"]].isna()
    assert [set(filter(None, own.split(", "))) for own in scored.filled] == [set(gaps.columns[r]) for r in gaps.values]
    assert list(scored.new_levels) == [""] * 297 + ["g", "g", "g, k"]
    assert list(scored.x.isna()) == list(gaps.x)
    assert cli("verify", tmp_path / "pipeline.yaml").returncode == 0


def test_the_report_counts_what_was_filled_and_pooled():
    rows = gappy()
    train, found = rows[rows.side == "train"], analyze(rows, FORMULA, **SETTINGS)
    filled = {own.name: (own.value, own.train, own.test) for own in found.repairs.filled}
    assert filled["x"] == (train.x.median(), train.x.isna().sum(), rows.x[240:].isna().sum())
    pooled = [(own.name, own.into, own.train, own.unseen) for own in found.repairs.pooled]
    assert pooled == [("g", "other", 12, 3), ("k", "q", 3, 1)]
    assert "marker_level" not in codes(found)  # `none` was asked for
    text = words(found)
    for part in (
        f"{train.x.median():g} (median)",
        "rare1, rare2 and rare3",
        "q (most common)",
        "do not reflect the uncertainty in them",
    ):
        assert part in text
    assert f"In all, {rows[list(FILLS)].isna().sum().sum()} missing values of" in text


def test_a_filter_sees_the_gap_and_the_split_ignores_the_fill():
    rows = gappy()
    found = analyze(rows, "y ~ x", variables=FILLS, data={"filter": "not missing(x)"})
    assert found.rows.excluded == rows.x.isna().sum()
    one, other = (analyze(rows, "y ~ x", variables={"x": {"fill": v}}, split={"train": 0.7}) for v in ("median", 99))
    assert one.description.numeric[0] == other.description.numeric[0]


@pytest.mark.parametrize(
    ("name", "fill", "model", "cause"),
    [
        ("g", "median", {}, "no median"),
        ("x", "none", {}, "'none' is not one"),
        ("x", "mean", {}, "not filled with a mean"),
        ("y", "median", {}, "is the response"),
        ("w", 1, {"weights": "w"}, "holds the weights"),
        ("x", "median", {"impute": 5}, "Keep `impute`"),
    ],
)
def test_a_fill_that_cannot_work_is_refused(name, fill, model, cause):
    with pytest.raises(ConfigError, match=cause):
        analyze(gappy(), FORMULA, variables={name: {"fill": fill}}, model=model)


@pytest.mark.parametrize("name", ["x", "k"])
def test_a_column_needs_a_training_value(name):
    rows = gappy()
    rows.loc[rows.side == "train", name] = np.nan
    with pytest.raises(DataError, match=f"No training row has a value of {name}"):
        analyze(rows, FORMULA, **SETTINGS)


def test_dates_codes_and_other_spellings_are_filled():
    rows = sample(60).assign(day=pd.date_range("2020-01-01", periods=60), code=[1.0, 2.0, 3.0] * 20)
    rows["g"] += "side"
    rows.loc[:6, ["day", "code", "g"]] = None
    variables = {"day": {"fill": "median"}, "code": {"fill": 2, "levels": {2: "two"}}, "g": {"fill": "Bside"}}
    found = analyze(rows, "y ~ day + code + g", variables=variables)
    assert [own.value for own in found.repairs.filled] == ["2020-02-03", "two", "bside"]


def test_the_pool_has_a_name_of_its_own_and_is_never_the_reference():
    rows = sample().assign(g=lambda own: own.g.map({"a": "Other", "b": "x", "c": "y"}))
    rows.loc[:9, "g"] = list("ABCDEFGHIJ")
    assert analyze(rows, "y ~ g", model={"pool_below": 5}).fitted.design.levels["g"] == (
        "Other",
        "x",
        "y",
        "other (pooled)",
    )


def test_a_factor_left_with_one_level_is_dropped_however_many_it_had():
    rows = sample(2500).assign(k=["odd"] + ["usual"] * 2499)
    found = analyze(rows, "y ~ x * k + id + z:k", model={"pool_below": 5}, compare={"less": "y ~ x + k"})
    assert found.model.formula == "y ~ x + z"
    assert "one_level" in codes(found)
    assert "k and id were left out of the model" in words(found)


def test_a_focus_and_a_reference_are_not_pooled():
    rows = gappy().dropna()
    found = analyze(
        rows, FORMULA, model={"pool_below": 8}, focus={"variable": "g"}, variables={"k": {"reference": "scarce"}}
    )
    assert "rare1" in found.fitted.design.levels["g"]
    assert found.fitted.design.levels["k"][0] == "scarce"


@pytest.mark.parametrize("late", ["0", "late"])
def test_cross_validation_scores_a_level_that_earlier_rows_lack(late):
    rows = sample()
    rows.loc[::3, "g"] = "b"
    rows.loc[185:, "g"] = late
    found = analyze(rows, "y ~ x + g", model={"order": "t", "pool_below": 5})
    errors = []
    for start in range(40, 200, 40):
        past, fold = rows[:start], rows[start : start + 40]
        fold = fold.replace({"g": {late: past.g.mode()[0]}})
        errors += list(fold.y - smf.ols("y ~ x + g", past).fit().predict(fold))
    assert found.cross_validation.unscored == 0
    assert found.cross_validation.rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_each_group_and_a_refit_learn_their_own(tmp_path):
    rows = gappy(600).assign(site=["n", "s"] * 300)
    run(tmp_path, rows, FORMULA, **SETTINGS | {"by": ["site"], "split": SETTINGS["split"] | {"refit": True}})
    saved = sorted(tmp_path.rglob("groups/*/model.json"))
    assert [load(path)["repairs"]["fills"]["x"]["number"] for path in saved] == list(rows.groupby("site").x.median())
    scored = regreport.predict(saved[0].parents[2], rows.assign(g="never"))
    assert scored.fitted.notna().all()
    assert scored.new_levels.str.contains("g").all()


def test_a_compared_model_keeps_the_rows_that_its_fill_saves():
    found = analyze(gappy(), "y ~ w", variables=FILLS, compare={"more": "y ~ w + x"})
    assert [own.train for own in found.repairs.filled] == [gappy().x.isna().sum()]
    assert found.comparison.n == 300


def test_pooling_works_with_imputation():
    found = analyze(gappy(), FORMULA, model={"pool_below": 5, "impute": 3})
    assert found.rows.train == 300
    assert found.fitted.design.levels["g"] == ("a", "b", "c", "other")


def test_without_rows_no_rare_level_or_single_value_is_published(tmp_path):
    rows = gappy()
    rows.loc[rows.x.first_valid_index(), "x"] = np.nan if rows.x[:240].count() % 2 == 0 else 10.0
    settings = SETTINGS | {"model": {"pool_below": 2}, "report": {"row_level": False}, "output": {"formats": ["html"]}}
    found = run(tmp_path, rows, FORMULA, **settings)
    published = "".join(path.read_text() for path in tmp_path.glob("*/*") if path.suffix in (".json", ".html"))
    assert "3 levels" in published
    assert not any(level in published for level in ("rare1", "scarce", "novel"))
    values = np.sort(rows.x[:240].dropna())
    middle = len(values) // 2
    assert found.repairs.filled[0].value == pytest.approx(values[middle - 2 : middle + 3].mean())
    with pytest.raises(DataError, match="mode of x would rest on fewer than 5"):
        analyze(rows, "y ~ x", variables={"x": {"fill": "mode"}}, report={"row_level": False})


@pytest.mark.parametrize("blank", [False, True])
def test_a_filled_column_that_goes_blank_raises_the_alarm(tmp_path, blank):
    rows = sample(430)
    rows.loc[::7, "x"] = np.nan
    rows.loc[425, "g"] = "novel"
    settings = {"variables": {"x": {"fill": "median"}}, "model": {"order": "t", "pool_below": 5}}
    run(tmp_path, rows[:400], **settings)
    if blank:
        rows.loc[400:, "x"] = np.nan
    found = run(tmp_path, rows, **settings)
    assert (found.monitor.new.n, found.monitor.rewritten) == (30, [])
    assert ("new_rows_missing" in found.monitor.alarms) == blank
    assert ("30 of the 30 latest rows are missing x, so their" in json.dumps(found.to_dict()["findings"])) == blank
    assert found.changes.previous_model.unscored == 0


def test_a_yes_or_no_column_is_filled_from_a_config_file(tmp_path):
    rows = sample().assign(b=lambda own: (own.x > 10).astype(object).where(own.t > 9))
    config = write_config(tmp_path, rows, "y ~ b")
    config.write_text(config.read_text() + "variables: {b: {fill: false}}\n")
    expected = smf.ols("y ~ b", rows.assign(b=rows.b.eq(True))).fit()
    assert estimates(regreport.run(config)) == pytest.approx(list(expected.params))


def test_a_refit_without_rows_keeps_the_labels_of_levels_that_only_it_has(tmp_path):
    rows = gappy().assign(code=lambda own: own.t % 2)
    rows.loc[[0, 1, 2, *range(250, 260)], "code"] = 2
    rows.loc[3:8, "code"], rows.loc[260:270, "code"] = [3, 3, 3, 4, 4, 4], 5
    rows.loc[271:274, "code"] = [6, 6, 7, 7]
    rows.loc[275:276, "code"] = [3, 4]
    settings = {"report": {"row_level": False}, "split": SETTINGS["split"] | {"refit": True}}
    variables = {"code": {"levels": {2: "two"}}}
    found = run(tmp_path, rows, "y ~ code", variables=variables, model={"pool_below": 6}, **settings)
    assert "two" not in found.fitted.design.levels["code"]
    assert found.predict(pd.DataFrame({"code": [2]})).fitted[0] == pytest.approx(rows.y[rows.code == 2].mean())
