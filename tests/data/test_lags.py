"""Lags against pandas, which is given each series on its full calendar."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import regreport
from regreport import RegreportError
from regreport.config.formula import parse_formula
from regreport.data.readers import source
from tests.monitor.nights import START, Nights, changed, series
from tests.support import TEXTBOOK, codes, column, load, run

BY_DAY = {"order": "day"} | TEXTBOOK


def shifted(data, name, steps, calendar):
    return data.set_index("day")[name].reindex(calendar).shift(steps).reindex(data.day).to_numpy()


def holed(n=120, seed=0):
    data = series(n, seed)
    calendar = data.day
    data.loc[[20, 50], "riders"], data.loc[[35], "temp"] = np.nan, np.nan
    return data.drop([30, 31, 70]), calendar


def panel():
    stores = [holed(60 + 20 * seed + 20, seed) for seed in range(3)]
    return pd.concat(
        own.assign(store=f"s{index}", before=shifted(own, "riders", 2, calendar))[3 * index :]
        .assign(before=lambda rows: rows.before.mask(np.arange(len(rows)) < 2))
        for index, (own, calendar) in enumerate(stores)
    ).sample(frac=1, random_state=0)  # fmt: skip


def assert_fits_as(found, formula, data):
    expected = smf.ols(formula, data).fit()
    assert found.fit.n == expected.nobs
    assert np.sort(column(found.coefficients, "estimate")) == pytest.approx(np.sort(expected.params))


def reasons(found):
    return {(own.reason, own.column): own.rows for own in found.rows.reasons}


@pytest.mark.parametrize(
    ("formula", "by_hand"),
    [
        ("riders ~ temp + lag(riders) + lag(riders, 7)", "riders ~ temp + r1 + r7"),
        ("log(riders) ~ lag(log(riders), 7)", "np.log(riders) ~ np.log(r7)"),
        ("I(riders - lag(riders)) ~ lag(sky) * temp", "I(riders - r1) ~ s1 * temp"),
        ("riders ~ lag(sky == 'Rain') + lag(riders, 7)^2", "riders ~ I(1 * (s1 == 'rain')) + I(r7**2)"),
    ],
)
def test_lags_come_from_rows_that_are_filtered_incomplete_unsorted_or_in_another_file(formula, by_hand, tmp_path):
    data, calendar = holed()
    for index in range(3):
        data[index::3][::-1].to_csv(tmp_path / f"{index}.csv", index=False)
    files = [tmp_path / f"{index}.csv" for index in range(3)]
    found = run(tmp_path, files, formula, model=BY_DAY, reading={"filter": "sky != 'cloud'"})
    lags = {"r1": ("riders", 1), "r7": ("riders", 7), "s1": ("sky", 1)}
    data = data.assign(**{name: shifted(data, *lag, calendar) for name, lag in lags.items()})
    assert_fits_as(found, by_hand, data[(data.sky != "cloud") & (data.s1.notna() | ("s1" not in by_hand))])


def test_lags_cross_batches(monkeypatch, tmp_path):
    monkeypatch.setattr(source, "PIECE_CELLS", 1)
    data = series(3000).sample(frac=0.9, random_state=1)
    data.to_parquet(tmp_path / "data.parquet", row_group_size=500)
    found = run(tmp_path, tmp_path / "data.parquet", "riders ~ lag(riders, 7)", model=BY_DAY)
    assert_fits_as(found, "riders ~ r7", data.assign(r7=shifted(data, "riders", 7, series(3000).day)))


@pytest.mark.parametrize(
    ("times", "label"),
    [
        (pd.date_range("2024-03-01", periods=40, freq="h"), "2 hours"),
        (pd.date_range("2024-03-01", periods=40, freq="15min"), "30 minutes"),
        (pd.date_range("2024-03-01 06:00", periods=40) + pd.to_timedelta(np.arange(40) ** 2 % 17, "min"), "2 days"),
        (pd.bdate_range("2024-03-01", periods=40), "2 business days"),
        (pd.date_range("2024-03-01", periods=40, freq="W"), "2 weeks"),
        (pd.date_range("2024-03-01", periods=40, freq="28D"), "8 weeks"),
        (pd.date_range("2024-03-01", periods=40, freq="MS"), "2 months"),
        (pd.date_range("2024-03-01", periods=40, freq="BME"), "2 months"),
        (pd.date_range("2004-03-01", periods=40, freq="QE"), "2 quarters"),
        (pd.date_range("1980-01-01", periods=40, freq="YS"), "2 years"),
        (1802 + 5 * np.arange(40), "2 steps"),
        ((1949 + np.arange(40) / 12).round(2), "2 steps"),
        (np.arange(40) / 10, "2 steps"),
    ],
)
def test_the_step_is_the_series_own(times, label):
    data = series(40).assign(t=times, before=lambda rows: rows.riders.shift(2))
    has_holidays = "business" in label
    data.loc[[12, 25], "before"] = data.riders[[9, 22]].to_numpy() if has_holidays else np.nan
    found = regreport.analyze(data.drop([10, 23]), "riders ~ lag(riders, 2)", order="t", **TEXTBOOK)
    assert_fits_as(found, "riders ~ before", data.drop([10, 23]))
    assert found.names.label("lag(riders, 2)") == f"riders {label} earlier"
    assert reasons(found) == {("series_start", None): 2} | ({} if has_holidays else {("missing", "lag(riders, 2)"): 2})


def test_a_panel_is_lagged_within_each_unit_and_each_group(tmp_path):
    data = panel()
    assert_fits_as(run(tmp_path, data, "riders ~ lag(riders, 2, by=store)", model=BY_DAY), "riders ~ before", data)
    groups = run(tmp_path / "by", data, "riders ~ lag(riders, 2)", model=BY_DAY, by=["store"])
    assert len(groups) == 3
    for found in groups.values():
        own = data[data.store == found.group["store"]].sort_values("day")
        assert_fits_as(found, "riders ~ before", own)
        tomorrow = pd.DataFrame({"day": [pd.Timestamp(own.day.max()) + pd.Timedelta(days=1)]})
        assert found.predict(tomorrow)["lag(riders, 2)"].tolist() == [own.riders.iloc[-2]]


@pytest.mark.parametrize(
    ("formula", "order", "words"),
    [
        ("riders ~ lag(riders)", "day", r"rows \d+ and \d+ have the same day .*by=unit"),
        ("riders ~ lag(riders)", None, "needs the rows' sequence"),
        ("riders ~ lag(riders, 0)", "day", "from 1 to 10,000"),
        ("riders ~ lag(riders, -1)", "day", "whole number"),
        ("riders ~ lag(riders, by=shop)", "day", "no column 'shop'"),
        ("riders ~ lag(riders, by=store) + lag(temp)", "day", "differ in `by`"),
        ("riders ~ lag(riders)", "noise", "no regular step"),
    ],
)
def test_refusals(formula, order, words):
    data = panel().assign(noise=lambda rows: np.random.default_rng(0).random(len(rows)))
    with pytest.raises(RegreportError, match=f"(?s){words}"):
        regreport.analyze(data, formula, order=order)


def test_a_formula_with_lags_parses_back_from_its_text():
    formula = parse_formula("y - lag(y) ~ lag(`a b` / c, 2, by=[u, v]) + lag(lag(y), 2) + C(lag(g)) + `lag(z)`")
    assert str(formula) == (
        "I(y - lag(y, 1)) ~ I(lag(`a b`, 2, by=[u, v]) / lag(c, 2, by=[u, v])) + lag(y, 3) + C(lag(g, 1)) + `lag(z)`"
    )
    assert parse_formula(str(formula)) == formula


def test_the_report_names_the_lag_its_step_and_the_first_rows_which_are_no_fault():
    options = {"variables": {"riders": {"label": "Riders"}}, "compare": {"Longer": "riders ~ lag(riders, 9)"}}
    found = regreport.analyze(series(40), "riders ~ temp + lag(riders, 7)", order="day", **options)
    text = " ".join(found.to_html().split())
    assert "Riders 7 days earlier" in text
    assert "Lagged values were computed in steps of 1 day in day, before any observations were excluded" in text
    assert "too early in the series" in text
    assert "7 rows were left out because they have no earlier values" in text
    assert "many_excluded" not in codes(found)
    assert [own.n for own in found.comparison.models] == [33, 31]


def test_a_lag_can_be_the_focus_or_in_a_hypothesis():
    options = {"focus": "lag(riders)", "hypotheses": ["lag(riders) = 1"]}
    found = regreport.analyze(series(60), "riders ~ temp + lag(riders)", order="day", **options)
    assert found.focus.variable == "lag(riders, 1)"
    assert found.hypotheses[0].estimate == pytest.approx(found.coefficients[2].estimate - 1)


def test_a_lag_is_never_imputed():
    data = changed(series(100), [20, 40, 41], temp=lambda _: np.nan)
    compare = {"Longer": "riders ~ temp + lag(temp) + lag(temp, 3)"}
    found = regreport.analyze(data, "riders ~ temp + lag(temp)", order="day", impute=3, compare=compare)
    assert found.rows.imputed == 2
    assert found.missing.imputed == {"temp": 2}
    assert [own.n for own in found.comparison.models] == [96, 91]


@pytest.mark.parametrize("row_level", [True, False])
def test_predict_takes_lags_from_the_new_rows_and_then_from_the_tail(row_level, tmp_path):
    data, formula = series(110), "riders ~ temp + lag(riders, 2) + lag(sky)"
    waiting = changed(data[:103], [100, 101, 102], riders=lambda _: np.nan, sky=lambda _: None)
    run(tmp_path, waiting, formula, model=BY_DAY, report={"row_level": row_level})
    model = tmp_path / "outputs" / "model.json"
    lagged = data.assign(r2=data.riders.shift(2), s1=data.sky.shift())
    expected = smf.ols("riders ~ temp + r2 + s1", lagged[:100]).fit().predict(lagged[100:])
    assert load(model)["series"]["step"]["unit"] == "day"
    assert bool(load(model)["series"]["tail"]) == row_level

    scored = regreport.predict(model, data[100:][::-1].assign(sky=lambda rows: rows.sky.str.title()))[::-1]
    assert scored.fitted.tolist() == pytest.approx(
        expected.mask((expected.index < 102) & ~np.bool(row_level)).tolist(), nan_ok=True
    )
    alone = regreport.predict(model, data.loc[[100, 105], ["day", "temp"]])
    assert alone.fitted[100] == pytest.approx(expected[100] if row_level else np.nan, nan_ok=True)
    assert alone.reason[105] == "lag(riders, 2) is missing: riders 2 days earlier is not known"


def test_a_refit_keeps_the_tail_too():
    data, split = series(61), {"last": 10, "refit": True}
    found = regreport.analyze(data[:60], "I(riders - lag(riders)) ~ lag(riders)", order="day", split=split)
    data = data.assign(before=data.riders.shift())
    expected = smf.ols("I(riders - before) ~ before", data[:60]).fit().predict(data[60:])
    assert found.predict(data.loc[60:, ["day"]]).fitted.tolist() == pytest.approx(expected.tolist())
    assert found.title == "A model of riders"
    assert "riders 1 day earlier" in found.to_html()


def test_predict_finds_each_unit_across_files(tmp_path):
    data = panel()
    run(tmp_path, data, "riders ~ lag(riders, 2, by=store)", model=BY_DAY)
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "a.csv").write_text("day,store,riders\n2023-05-01,s2,5\n2023-05-01,s9,6\n,s2,7\n")
    (tmp_path / "new" / "b.csv").write_text("day,store,riders\n2023-05-03,s2,\n2023-05-03,s9,\n")
    scored = regreport.predict(tmp_path / "outputs" / "model.json", tmp_path / "new")
    last = data.set_index(["store", "day"]).riders["s2", "2023-04-29"]
    assert scored["lag(riders, 2, by=store)"].tolist() == pytest.approx([last, np.nan, np.nan, 5, 6], nan_ok=True)
    assert scored.reason[2] == "day is missing"


def test_new_rows_are_judged_with_their_lags(tmp_path, monkeypatch):
    nights, data = Nights(tmp_path, monkeypatch, formula="riders ~ temp + sky + lag(riders, 7)"), series()
    nights.run(data[:START])
    status, found = nights.run(data[: START + 7])
    assert (status, found["new_rows"], found["new"]["n"], found["rewritten"]) == (0, 7, 7, [])
    fallen = changed(data, slice(START + 7, None), riders=lambda riders: 0.6 * riders)
    status, found = nights.run(fallen[: START + 14])
    assert (status, found["alarms"]) == (3, ["new_rows_off"])
    assert nights.run(fallen[: START + 21])[1]["alarms"] == ["new_rows_off"]
    assert nights.verify() == []
