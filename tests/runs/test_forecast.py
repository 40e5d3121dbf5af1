"""Forecasts past the end of a series, against statsmodels' autoregression."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.tsa.ar_model import AutoReg

import regreport
from regreport import RegreportError
from tests.support import TEXTBOOK, cli, run

BY_DAY = {"order": "day"} | TEXTBOOK


def wandering(n=300, seed=0, freq="D"):
    random, y = np.random.default_rng(seed), np.full(n, 50.0)
    x = random.normal(size=n).round(2)
    for t in range(3, n):
        y[t] = 10 + 0.5 * y[t - 1] + 0.3 * y[t - 3] + x[t] + random.normal()
    return pd.DataFrame({"day": pd.date_range("2001-01-01", periods=n, freq=freq), "x": x, "y": y.round(2)})


@pytest.mark.parametrize("logged", [False, True])
def test_forecasts_stand_in_for_lags_and_widen_the_interval(logged):
    data = wandering()
    formula = "log(y) ~ x + lag(log(y)) + lag(log(y), 3)" if logged else "y ~ x + lag(y) + lag(y, 3)"
    found = regreport.analyze(data[:290], formula, **BY_DAY).predict(data[290:].drop(columns="y")[::-1])[::-1]
    y = np.log(data.y) if logged else data.y
    expected = (
        AutoReg(y[:290], [1, 3], exog=data[["x"]][:290]).fit().get_prediction(290, 299, exog_oos=data[["x"]][290:])
    )
    assert found.fitted.to_numpy() == approx(expected.predicted_mean.to_numpy())
    # statsmodels takes the coefficients as known, and uses the normal distribution.
    ratios = (found.pi_high - found.fitted).to_numpy() / (1.96 * expected.se_mean.to_numpy())
    assert ((ratios > 1) & (ratios < 1.05)).all()
    assert found.from_forecast.tolist() == found.ci_low.isna().tolist() == [False] + [True] * 9


def test_no_forecast_stands_in_for_a_lag_that_bends():
    data = wandering()
    found = regreport.analyze(data, "y ~ ns(lag(y), 2)", **BY_DAY).predict(data, ahead=2)
    assert found.reason.tolist() == ["", "lag(y, 1) is missing: y 1 day earlier is not known"]


@pytest.mark.parametrize("freq", ["h", "D", "B", "W", "MS", "ME", "QS", "YS"])
@pytest.mark.parametrize("formula", ["y ~ day", "y ~ lag(y)"])
def test_ahead_continues_the_calendar(freq, formula):
    data = wandering(67, freq=freq)
    fitted = regreport.analyze(data[:60], formula, **BY_DAY)
    found = fitted.predict(data[:60], ahead=7)
    assert pd.to_datetime(found.day).tolist() == data.day[60:].tolist()
    assert found.fitted.to_numpy() == approx(fitted.predict(data[60:][["day"]]).fitted.to_numpy())


@pytest.mark.parametrize(
    ("formula", "settings"), [("y ~ lag(y)", {"by": "shop"}), ("y ~ shop + lag(y, 1, by=shop)", {})], ids=["by", "lag"]
)
def test_each_series_goes_on_from_its_own_end(tmp_path, formula, settings):
    shops = {"a": wandering(80), "b": wandering(70, 1)}
    data = pd.concat(own.assign(shop=name) for name, own in shops.items())
    fitted = run(tmp_path, data, formula, model=BY_DAY, **settings)
    found = fitted.predict(data, ahead=3)
    for name, own in shops.items():
        ahead, day, y = found[found.shop == name], own.day.iloc[-1], own.y.iloc[-1]
        for step in range(3):  # by hand, with each forecast written in as the response
            rows = pd.DataFrame({"day": pd.date_range(day, periods=2), "shop": name, "y": [y, np.nan]})
            day, y = rows.day[1], fitted.predict(rows).fitted[1]
            assert (pd.Timestamp(ahead.day.iloc[step]), ahead.fitted.iloc[step]) == (day, approx(y))


def test_the_command_reads_lags_from_the_file_where_rows_are_withheld(tmp_path):
    data = wandering()
    run(tmp_path, data.assign(y=data.y[:-2]), "y ~ lag(y)", model=BY_DAY, report={"row_level": False})
    done = cli("predict", "outputs", "data.csv", "--ahead", "3", "--output", "next.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    found = pd.read_csv(tmp_path / "next.csv")
    assert found.day.tolist() == ["2001-10-26", "2001-10-27", "2001-10-28"]
    assert found.fitted.to_numpy() == approx(AutoReg(data.y[:-2], 1).fit().forecast(3).to_numpy())


@pytest.mark.parametrize(
    ("formula", "steps", "said"),
    [("y ~ day + x", 3, "future values of x"), ("y ~ x", 3, "no date and no lag"), ("y ~ day", 0, "It is 0")],
)
def test_what_cannot_be_forecast_is_refused(formula, steps, said):
    data = wandering(60)
    with pytest.raises(RegreportError, match=said):
        regreport.analyze(data, formula, **BY_DAY).predict(data, ahead=steps)


def test_a_trend_over_years_goes_on():
    data = wandering(40).assign(year=np.arange(1980, 2020))
    found = regreport.analyze(data, "y ~ year").predict(data, ahead=2)
    assert found.year.tolist() == [2020, 2021]
    assert found.fitted.to_numpy() == approx(np.polyval(np.polyfit(data.year, data.y, 1), [2020, 2021]))


def test_a_lag_that_falls_on_a_holiday_takes_the_day_before():
    whole = wandering(100, freq="B")
    data = whole.drop([30, 60, 61, 97])
    carried = data.y.reindex(whole.index).ffill()
    lagged = data.assign(one=carried.shift(1), five=carried.shift(5))
    expected = smf.ols("y ~ one + five", lagged).fit()
    found = regreport.analyze(data, "y ~ lag(y) + lag(y, 5)", **BY_DAY)
    assert found.fitted.coefficients == approx(expected.params.to_numpy())
    assert found.predict(data, ahead=6).fitted.notna().all()
    assert found.predict(data[10:28:2]).fitted.isna().all()  # every other day is no run of holidays
