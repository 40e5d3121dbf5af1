"""Codes, units, times and dates in cells."""

from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from regreport.data.readers import delimited
from tests.support import cli, run, sample

DATA = sample(60)[["y", "x"]]
SLOPE = np.polyfit(DATA.x, DATA.y, 1)[0]
DAYS = pd.date_range("2024-06-01", periods=60)


def planted(values, *codes):
    return pd.Series(values).where(np.arange(60) >= 3 * len(codes), pd.Series(np.resize(codes, 60)))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        *((DATA.x, [code]) for code in (99, 999, 9999999, 99.99, -9, -99.9, -200, -1000, 888, -1)),
        (DATA.x, [997, 998, 999]),
        (np.arange(60) % 5 + 1, [9]),
        (np.arange(60) * 5000, [-999]),
        (np.arange(60) * 30, [-200]),
        *((DAYS.strftime("%Y-%m-%d"), [code]) for code in ("1900-01-01", "1970-01-01", "9999-12-31")),
    ],
)
def test_a_code_asks_and_either_answer_settles_it(values, codes, tmp_path):
    data = DATA.assign(x=planted(values, *codes))
    with pytest.raises(RegreportError, match=r"data\.csv, data row \d, column x.*variables\.x\.missing") as caught:
        run(tmp_path, data, "y ~ x")
    assert all(str(code) in caught.value.remedy for code in codes)
    assert run(tmp_path, data, "y ~ x", variables={"x": {"missing": codes}}).rows.train == 60 - 3 * len(codes)
    assert run(tmp_path, data, "y ~ x", variables={"x": {"real": codes}}).rows.train == 60
    assert analyze(data, "y ~ x", codes="real").rows.train == 60


@pytest.mark.parametrize(
    "values",
    [
        planted(np.arange(60) + 25, 99),
        planted(DATA.x, 5000),
        planted(DATA.x, -217),
        planted(np.arange(60), -1),
        np.resize([-1, 0, 1], 60),
        np.resize([-100, 0, 100], 60),
        np.r_[9, np.arange(59) % 4],
        np.linspace(-200, 300, 60),
        pd.date_range("1970-01-01", periods=60, freq="YS"),
    ],
)
def test_other_outliers_are_data(values):
    assert analyze(DATA.assign(x=values), "y ~ x").rows.train == 60


def test_a_code_that_the_filter_removes_is_settled():
    assert analyze(DATA.assign(x=planted(DATA.x, 999)), "y ~ x", filter="x < 900").rows.train == 57


def test_a_refusal_in_a_part_labelled_column(tmp_path):
    labels = {"x": {1: "Poor", 7: "Good", 8: "Don't know"}}
    pyreadstat.write_sav(DATA.assign(x=np.arange(60) % 8 + 1), tmp_path / "d.sav", variable_value_labels=labels)
    with pytest.raises(RegreportError, match=r"row 8, column x.*Don't know"):
        run(tmp_path, tmp_path / "d.sav", "y ~ x")
    assert run(tmp_path, tmp_path / "d.sav", "y ~ x", reading={"missing": [8]}).rows.train == 53


@pytest.mark.parametrize("code", ["-99.9", "-99,9"])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ C(x)"])
def test_a_declared_code_with_a_decimal_comma(code, formula, tmp_path):
    text = DATA.assign(x=planted(np.arange(60) % 4 + 0.5, -99.9)).to_csv(sep=";", decimal=",", float_format="%.2f")
    assert run(tmp_path, text, formula, reading={"missing": [code]}).rows.train == 57


def test_declared_codes_among_decimals_and_dates():
    data = DATA.assign(x=[Decimal(f"{x:.2f}") for x in planted(DATA.x, 99.99)], day=DAYS)
    assert analyze(data, "y ~ x + day", missing=[99.99, "30/07/2024"]).rows.train == 56


SECONDS = (DATA.x * 1000).round().astype(int)
WRITTEN = {
    "kg": ([f"{x} kg" for x in DATA.x], 1, "kg"),
    "no space": ([f"{x}°C" for x in DATA.x], 1, "°C"),
    "a word": ([f"{x} visits" for x in DATA.x], 1, "visits"),
    "h:mm:ss": ([str(timedelta(seconds=s)) for s in SECONDS], 1000, "s"),
    "m:ss": ([f"{s // 60}:{s % 60:02}" for s in SECONDS], 1000, ""),
    "am": ([f"{time(s // 3600, s // 60 % 60, s % 60):%I:%M:%S %p}" for s in SECONDS + 34000], 1000, "s"),
    "spelled": ([f"{s // 3600}h {s // 60 % 60}m {s % 60}s" for s in SECONDS], 1000, "s"),
    "timedelta": (pd.to_timedelta(SECONDS, unit="s"), 1000, "s"),
    "time": ([time(s // 3600, s // 60 % 60, s % 60) for s in SECONDS], 1000, "s"),
}


@pytest.mark.parametrize("name", WRITTEN)
def test_measures_are_one_slope(name, tmp_path):
    cells, scale, unit = WRITTEN[name]
    for found in (analyze(DATA.assign(x=cells), "y ~ x"), run(tmp_path, DATA.assign(x=cells), "y ~ x")):
        assert (found.coefficients[1].estimate * scale, found.columns["x"].unit) == (approx(SLOPE), unit)


@pytest.mark.parametrize(
    "levels",
    [["placebo", "5 mg", "10 mg"], ["1st", "2nd", "3rd"], ["6 months", "1 year", "2 years"], ["1:10", "1:20", "1:40"]],
)
def test_labels_with_digits_stay_levels(levels):
    assert analyze(DATA.assign(x=levels * 20), "y ~ x").fit.df_model == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{x} {'kg' if n % 9 else 'lb'}" for n, x in enumerate(DATA.x)], "in lb, but elsewhere x is in kg"),
        (["1", "2", "3", "4 plus"] * 15, "in plus"),
        (["1", "2", "1,2", "2,3"] * 15, r"variables\.x\.type"),
        ([f"{x:,}".replace(",", ".") for x in range(700, 1300, 10)], r"data\.decimal"),
        ([f"15/01/{year}" for year in range(30, 90)], r"data\.latest_year"),
        ([f"15-Jan-{year}" for year in range(30, 90)], r"data\.latest_year"),
    ],
)
def test_what_is_ambiguous_stops(cells, message, tmp_path):
    with pytest.raises(RegreportError, match=message):
        run(tmp_path, DATA.assign(y=DATA.y.astype(int), x=cells), "y ~ x")


def test_thousands_that_start_late_in_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 200)
    text = "y\tx\n" + "".join(f"{n % 7}\t{n:,}\n".replace(",", ".") for n in range(800, 1100))
    with pytest.raises(RegreportError, match=r"data\.decimal"):
        run(tmp_path, text, "y ~ x")


@pytest.mark.parametrize(("form", "pattern"), [("15/01/{}", None), ("15 Jan {}", None), ("1501{}", "%d%m%y")])
def test_the_latest_year_settles_the_century(form, pattern):
    data = DATA.assign(x=[form.format(year) for year in range(30, 90)])
    found = analyze(data, "y ~ x", latest_year=2000, date_format=pattern, filter='x < "1950-01-01"')
    assert found.rows.train == 20


@pytest.mark.parametrize("as_text", [False, True])
def test_dates_keep_their_own_time_zone(as_text):
    moments = (DAYS + pd.Timedelta("30min")).tz_localize("Asia/Tokyo")
    data = DATA.assign(day=moments.astype(str) if as_text else moments)
    assert analyze(data, "y ~ x", filter='day >= "2024-07-01"').rows.train == 30
    assert analyze(data, "y ~ x", filter='day >= "2024-07-01"', time_zone="utc").rows.train == 29


@pytest.mark.parametrize(
    "condition", ["day >= 2024-07-01", "2024-06-30 < day", "day >= 2024-07", "day > 2024-06-30T12:00"]
)
def test_a_date_needs_no_quotes(condition):
    assert analyze(DATA.assign(day=DAYS), "y ~ x", filter=condition).rows.train == 30


@pytest.mark.parametrize(
    "condition",
    [
        "day >= 2024",
        "day > 01/07/2024",
        "day > 2024-7-1",
        'day > "2024"',
        "x > 2024-07-01",
        "day > x",
        "day in [20240701]",
    ],
)
def test_a_date_is_never_compared_with_a_number(condition):
    with pytest.raises(RegreportError, match="compares the date"):
        analyze(DATA.assign(day=DAYS), "y ~ x", filter=condition)


@pytest.mark.parametrize("marker", [":", "***"])
def test_further_missing_markers(marker, tmp_path):
    assert run(tmp_path, DATA.assign(x=planted(DATA.x.astype(str), marker)), "y ~ x").rows.train == 57


@pytest.mark.parametrize(
    ("trained", "new", "settings", "value"),
    [
        ("{}%", "10%", {}, 10),
        ("{}%", "0.1", {"percent": "fraction"}, 10),
        ("{}%", "10", {"percent": "points"}, 10),
        ("{}", "1000%", {"percent": "fraction"}, 10),
        ("${}", "USD 10", {}, 10),
        ("{} kg", "10", {}, 10),
        ("{}%", "0.1", {}, None),
        ("{}", "10%", {}, None),
        ("${}", "€10", {}, None),
        ("{} kg", "10 lb", {}, None),
    ],
)
def test_new_rows_are_read_in_the_training_units(trained, new, settings, value, tmp_path):
    run(tmp_path, DATA.assign(x=DATA.x.map(trained.format)), "y ~ x")
    (tmp_path / "new.csv").write_text(f"x\n{new}\n", "utf-8")
    arguments = tmp_path / "outputs/model.json", tmp_path / "new.csv"
    if value:
        assert regreport.predict(*arguments, **settings).x[0] == approx(value)
    else:
        with pytest.raises(RegreportError, match="data row 1, column x: This is"):
            regreport.predict(*arguments)


def test_new_dates_are_read_in_the_training_order(tmp_path):
    run(tmp_path, DATA.assign(x=DAYS.strftime("%d/%m/%Y")), "y ~ x")
    assert regreport.predict(tmp_path / "outputs/model.json", pd.DataFrame({"x": ["03/04/2024"]})).x[0].month == 4


def test_parts_in_two_currencies(tmp_path):
    for name, form in {"a": "{}", "b": "${}", "c": "GBP {}"}.items():
        DATA.assign(x=DATA.x.map(form.format)).to_csv(tmp_path / f"{name}.csv")
    with pytest.raises(RegreportError, match=r"c\.csv, column x: It is in £, but elsewhere x is in \$"):
        run(tmp_path, [tmp_path / f"{name}.csv" for name in "abc"], "y ~ x")


def test_predict_spares_the_training_data_and_replaces_its_own_output(tmp_path):
    run(tmp_path, DATA, "y ~ x")
    model, before = tmp_path / "outputs/model.json", (tmp_path / "data.csv").read_bytes()
    with pytest.raises(RegreportError, match="was fitted to"):
        regreport.predict(model, DATA, tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_bytes() == before
    assert [regreport.predict(model, DATA[:n], tmp_path / "scored.csv") for n in (9, 4)] == [9, 4]


def test_init_takes_the_settings_that_its_errors_name(tmp_path):
    DATA.assign(y=planted(DATA.y, -200)).to_csv(tmp_path / "d.csv", index=False)
    refused = cli("init", "d.csv", "--response", "y", cwd=tmp_path)
    assert (refused.returncode, "--set 'variables.y.missing=[-200]'" in refused.stderr) == (2, True)
    options = ["--set", "variables.y.missing=[-200]", "--set", "data.filter=x > 0", "--set", "output.formats=[]"]
    assert cli("init", "d.csv", "--response", "y", *options, cwd=tmp_path).returncode == 0
    found = regreport.run(tmp_path / "pipeline.yaml")
    assert (found.rows.train, found.model.filter, found.model.formula) == (57, "x > 0", "y ~ x")
