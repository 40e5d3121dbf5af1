"""Reference limits on simulated children, whose true centiles are known, and what the report prints of them."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pypdf import PdfReader
from pytest import approx
from scipy import stats

from regreport import analyze, predict
from regreport.data.batch import Batch
from regreport.errors import ConfigError
from regreport.results.stored import model_from
from tests.printed.page import as_text, parse
from tests.support import cli, load, run


def median_height(age):
    return 50 + 28 * np.sqrt(age)


def children(n, seed=0):
    """The spread of height grows fivefold with age, and lung volume follows height."""
    rng = np.random.default_rng(seed)
    age, sex = rng.uniform(0.1, 18, n), rng.choice(["f", "m"], n)
    height = median_height(age) + (1.5 + 0.35 * age) * rng.normal(size=n)
    volume = np.exp(2.5 * np.log(height / 120) + 0.1 * (sex == "m") + 0.1 * rng.normal(size=n))
    stage = np.where(age < 6, "early", "school")
    return pd.DataFrame(
        {"age": age, "sex": sex, "height": height, "volume": volume, "stage": stage, "w": 1 / (1 + age)}
    )


def centiles_of(model, data):
    numbers = {name: own.to_numpy() for name, own in data.select_dtypes("number").items()}
    return model.centile(Batch(np.arange(len(data)), numbers, {}))[1]


def printed(folder, data, formula, formats=("html",), **settings):
    """Page 1, and the whole report."""
    run(folder, data, formula, output={"formats": list(formats)}, **{"centiles": "age"} | settings)
    text = as_text(parse(folder / "outputs" / "report.html"))
    return text.partition("Contents:")[0], text


@pytest.mark.parametrize("formula", ["height ~ ns(age, 5)", "height ~ age"])
def test_a_twentieth_of_new_rows_is_below_the_5th_centile_in_every_band(formula):
    """The new rows are so many that the only sampling error is that of the rows fitted in each band."""
    data, new, edges = children(3000), children(60_000, seed=1), [0, 2, 5, 9, 13, 18]
    band, fitted = pd.cut(new.age, edges), np.histogram(data.age, edges)[0]

    def within_chance(**settings):
        below = pd.Series(centiles_of(analyze(data, formula, **settings).fitted, new) < 5).groupby(band, observed=True)
        return below.mean().between(*stats.binom.interval(0.95, fitted, 0.05) / fitted)

    assert within_chance(centiles="age").all()
    assert not within_chance(intervals="classical").all()


def test_the_table_is_near_the_truth_whatever_the_confidence():
    data, settings = children(2000), {"along": "age", "levels": [95, 0.1, 5, 50, 50.1, 99.9]}
    one, other = (
        analyze(data, "height ~ ns(age, 5)", centiles=settings, **model).centiles.charts[0]
        for model in ({}, {"confidence": 0.6, "intervals": "classical"})
    )
    assert one.table == other.table
    assert (np.diff(one.curves, axis=0) > 0).all()
    assert [entry.at for entry in one.table] == list(range(1, 18))
    for entry in one.table:
        z = (np.array(entry.values) - median_height(entry.at)) / (1.5 + 0.35 * entry.at)
        assert z[[1, 2, 4]] == approx([-1.645, 0, 1.645], abs=0.4)


@pytest.mark.parametrize("response", ["height", "log(height)", "I(1 / height)"])
def test_the_saved_model_puts_the_table_s_values_on_their_centiles(response, tmp_path):
    run(tmp_path, children(300), f"{response} ~ ns(age, 4)", centiles="age")
    model, *_ = model_from(load(tmp_path / "outputs" / "model.json"))
    table = load(tmp_path / "outputs" / "results.json")["centiles"]["charts"][0]["table"]
    rows = pd.DataFrame([{"age": own["at"], "height": value} for own in table for value in own["values"]])
    assert centiles_of(model, rows) == approx([5, 50, 95] * len(table))


def test_other_predictors_take_values_that_occur_at_each_age():
    found = analyze(children(800), "log(volume) ~ age + log(height) + sex + stage", centiles="age").centiles
    assert len(found.charts) == 4
    for chart in found.charts:
        for entry in chart.table:
            assert (entry.at < 6) == (chart.given["stage"] == "early")
            assert entry.others["height"] == approx(median_height(entry.at), rel=0.04)
            expected = (entry.others["height"] / 120) ** 2.5 * np.exp(0.1 * (chart.given["sex"] == "m"))
            assert entry.values[1] == approx(expected, rel=0.05)


def test_page_1_has_the_chart_and_stays_one_page(tmp_path):
    data = children(600).assign(site=lambda d: np.where(d.index % 3, "a", "b"))
    formula = "volume ~ age + height + sex + site + stage"
    first, whole = printed(tmp_path, data, formula, ("html", "pdf", "csv"), split={"train": 0.7, "refit": True})
    assert "What is the usual range of volume at each age?" in first
    assert "the average height at each age" in first
    assert "the most common stage at each age" in first
    assert "Centiles of volume by age (sex: m, site: b)" in whole
    assert "Centiles were derived from the same distribution" in whole
    assert "Test rows" in whole
    assert "Extreme deciles" not in whole
    assert PdfReader(tmp_path / "outputs" / "report.pdf").pages[1].extract_text().startswith("1 Reference limits")
    assert load(tmp_path / "outputs" / "model.json")["intervals"]["reference"]["along"] == "age"
    [band] = [own for own in load(tmp_path / "outputs" / "results.json")["centiles"]["bands"] if own["kind"] == "all"]
    share = band["shares"][0]
    assert [share["low"], share["high"]] == approx(np.array(stats.binom.interval(0.95, band["n"], 0.05)) / band["n"])
    assert re.search(rf"{share['below']:.1%}\W+of rows lie below their 5th centile", first)


def test_limits_that_miss_the_test_rows_are_doubted(tmp_path):
    data = children(600).assign(side=lambda d: np.where(d.index % 3, "train", "test"))
    data.loc[data.side == "test", "height"] -= 6
    first, _ = printed(tmp_path, data, "height ~ ns(age, 4)", split={"method": "column", "column": "side"})
    assert "Doubtful" in first
    assert re.search(r"\(Test rows\), [\d.]+% of 200 rows lie below the 5th centile, instead of the expected 5%", first)


def test_ten_rows_get_the_centiles_of_t_and_a_warning(tmp_path):
    data = children(10)
    first, _ = printed(tmp_path, data, "height ~ age")
    assert "Not checked" in first
    assert "Do not use them as reference limits" in first
    entry = load(tmp_path / "outputs" / "results.json")["centiles"]["charts"][0]["table"][2]
    theirs = smf.ols("height ~ age", data).fit().get_prediction(pd.DataFrame({"age": [entry["at"]]}))
    assert entry["values"][::2] == approx(theirs.conf_int(obs=True, alpha=0.1)[0])


def test_weights_groups_and_withheld_rows(tmp_path):
    data, settings = children(500), {"model": {"weights": "w"}, "report": {"row_level": False}}
    run(tmp_path, data, "log(height) ~ ns(age, 4)", centiles="age", by="sex", output={"formats": ["html"]}, **settings)
    reports = [path for path in (tmp_path / "outputs").rglob("results.json") if load(path).get("centiles")]
    assert len(reports) == 2
    for path in reports:
        for entry in load(path)["centiles"]["charts"][0]["table"]:
            assert entry["values"][1] == approx(median_height(entry["at"]), rel=0.03)
        text = as_text(parse(path.with_name("report.html")))
        assert "typical regression weight" in text
        assert "mean of neighbouring rows" in text
        knots = load(path.with_name("model.json"))["intervals"]["reference"]["centre"]["along"]["knots"]
        assert not np.isin(np.round(knots, 9), data.age.round(9)).any()


@pytest.mark.parametrize(("along", "cause"), [("w", "not a predictor"), ("sex", "as a category")])
def test_along_is_a_numeric_predictor(along, cause):
    with pytest.raises(ConfigError, match=cause):
        analyze(children(60), "height ~ age + sex", centiles=along)


def test_a_second_run_on_the_same_rows_shows_no_forecasts(tmp_path):
    for formula in ("height ~ age", "height ~ ns(age, 3)"):
        run(tmp_path, children(150), formula, centiles="age", output={"formats": ["html"]})
    text = as_text(parse(tmp_path / "outputs" / "report.html"))
    assert "There are no new rows" in text
    assert "Actual and forecast" not in text


@pytest.mark.parametrize("settings", [{}, {"split": {"train": 0.8, "refit": True}}], ids=["whole", "refit"])
def test_new_rows_get_their_own_limits(tmp_path, settings):
    run(
        tmp_path,
        children(400),
        "log(height) ~ ns(age, 3)",
        centiles={"along": "age", "levels": [3, 50, 97]},
        **settings,
    )
    new = pd.DataFrame({"age": [2, 9, 15, np.nan], "height": [60, 135, 200, 100]})
    new.to_csv(tmp_path / "new.csv", index=False)
    said = cli("predict", "outputs", "new.csv", "--output", "scored.csv", cwd=tmp_path).stdout
    assert "1 row below centile 3, 1 row above centile 97" in said
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert scored.centile_50.to_numpy() == approx(median_height(new.age).to_numpy(), rel=0.03, nan_ok=True)
    on_limit = predict(tmp_path / "outputs", new.assign(height=scored.centile_3))
    assert on_limit.centile[:3].tolist() == approx([3] * 3)
