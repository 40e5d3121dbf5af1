"""Weekdays, months, hours and seasons in formulas, against pandas and statsmodels."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.tsa.deterministic import CalendarFourier

from regreport.config.formula import parse_formula
from regreport.config.parser import Parser
from regreport.data.batch import Batch
from regreport.data.evaluate import evaluate
from regreport.errors import RegreportError
from tests.support import TEXTBOOK, column, run

FULL = "y ~ day + weekday(day) + season(day, 2)"


def daily(n=1100, weekend=-8.0, summer=5.0, seed=0):
    rng, days = np.random.default_rng(seed), pd.date_range("2019-03-02", periods=n)
    y = (
        100
        + 0.01 * np.arange(n)
        + weekend * (days.day_of_week >= 5)
        - summer * np.cos(2 * np.pi * days.day_of_year / 365)
    )
    frame = pd.DataFrame({"day": days, "x": rng.normal(size=n).round(3), "arm": rng.choice(["a", "b"], n)})
    return frame.assign(y=(y + frame.x + rng.normal(size=n)).round(3))


def matrix(days):
    days = pd.DatetimeIndex(days, freq="D")
    waves = CalendarFourier("YE", 2).in_sample(days).to_numpy()
    return np.column_stack([np.ones(len(days)), (days - pd.Timestamp(0)).days, np.eye(7)[days.day_of_week, 1:], waves])


def printed(folder, *arguments, **settings):
    run(folder, *arguments, output={"formats": ["html"]}, **settings)
    html = next(folder.rglob("report.html")).read_text(encoding="utf-8")
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_positions_are_those_of_pandas():
    moments = pd.date_range("1899-12-25", "2101-01-01", freq="1021h")
    batch = Batch(np.arange(len(moments)), {"t": ((moments - pd.Timestamp(0)) / pd.Timedelta("1D")).to_numpy()}, {})
    expected = {"weekday": moments.day_of_week + 1, "month": moments.month, "quarter": moments.quarter}
    for name, values in (expected | {"hour": moments.hour}).items():
        assert (evaluate(Parser(f"{name}(t)").expression(), batch) == values).all()


def test_estimates_effects_and_predictions_are_those_of_statsmodels(tmp_path):
    frame = daily()
    found, oracle = run(tmp_path, frame, FULL, model=TEXTBOOK), sm.OLS(frame.y, matrix(frame.day)).fit()
    assert column(found.coefficients, "estimate") == pytest.approx(oracle.params.to_numpy())
    assert column(found.coefficients, "std_error") == pytest.approx(oracle.bse.to_numpy())
    assert [own.term for own in found.coefficients][7:9] == ["weekday(day)[Sunday]", "season(day, 2)[sin1]"]
    effects = {(own.name, own.end): own.estimate for own in found.effects}
    assert effects["day", 365.25] == pytest.approx(365.25 * oracle.params.iloc[1])
    assert effects["weekday(day)", "Sunday"] == pytest.approx(oracle.params.iloc[7])
    assert effects["season(day)", "July"] == pytest.approx(10, abs=0.5)
    ahead = pd.date_range("2024-02-25", periods=9)
    assert found.predict(pd.DataFrame({"day": ahead}))["fitted"].to_numpy() == pytest.approx(
        oracle.predict(matrix(ahead))
    )


def test_the_report_tells_trend_week_and_season_apart(tmp_path):
    text = printed(tmp_path, daily(), FULL, split={"train": 0.8})
    assert re.search(r"y rises by 3\.\d+ \(.*?\) over 1 year", text)
    assert re.search(r"compared with Monday, y ranges from [78]\.\d+ lower for S", text)
    assert re.search(r"compared with mid-January, y ranges from .* higher for mid-Ju", text)
    assert re.search("Monday .reference.*Tuesday.*Wednesday.*Thursday.*Friday.*Saturday.*Sunday", text)


def test_twelve_months_are_no_nuisance(tmp_path):
    found = run(tmp_path, daily(), "y ~ month(day) + quarter(day):x")
    assert not found.nuisances
    assert (found.headlines[0].name, len(found.headlines[0].effects)) == ("month(day)", 11)


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("log(y) ~ ns(day, 3) + weekday(day) * x + season(day, 1):arm", {"report": {"row_level": False}}),
        ("y ~ day * weekday(day) + season(day)", {"by": ["arm"]}),
        ('y ~ I(weekday(day) in ["saturday", "Sunday"]) + ns(month(day), 3)', {"split": {"train": 0.7}}),
        ("y ~ weekday(day) + x", {"model": {"absorb": ["arm"], "order": "day"}, "compare": {"m": "y ~ month(day)"}}),
    ],
)
def test_it_prints_beside_other_features(tmp_path, formula, settings):
    printed(tmp_path, daily(), formula, **settings)
    assert any("Day of the week" in page.read_text(encoding="utf-8") for page in tmp_path.rglob("report.html"))


def test_a_month_that_training_never_saw_gets_a_reason(tmp_path):
    scored = run(tmp_path, daily(90), "y ~ month(day)").predict(pd.DataFrame({"day": ["2020-04-01", "2020-07-01"]}))
    assert list(scored["reason"]) == ["", "no training row has this month of day"]
    assert list(scored["fitted"].isna()) == [False, True]


def test_filters_and_hypotheses_name_levels(tmp_path):
    frame = daily()
    test = {"model": {"hypotheses": ["weekday(day)[Saturday] = weekday(day)[Friday]"]}}
    found = run(
        tmp_path, frame, "y ~ weekday(day)", reading={"filter": 'weekday(day) != "Sunday" and month(day) < 7'}, **test
    )
    kept = frame[(frame.day.dt.day_of_week < 6) & (frame.day.dt.month < 7)]
    means = kept.groupby(kept.day.dt.day_name()).y.mean()
    assert found.hypotheses[0].estimate == pytest.approx(means["Saturday"] - means["Friday"])


def test_hours_come_in_order(tmp_path):
    frame = daily(480).assign(day=pd.date_range("2024-01-01", periods=480, freq="h"))
    found, means = run(tmp_path, frame, "y ~ hour(day)"), frame.groupby(frame.day.dt.hour).y.mean().to_numpy()
    assert column(found.coefficients[1:], "estimate") == pytest.approx(means[1:] - means[0])
    assert found.coefficients[7].label == "Hour of the day: 07:00"


@pytest.mark.parametrize("average", ["rows", "equal"])
def test_a_focus_on_dates_and_beside_them(tmp_path, average):
    frame = daily()
    slopes = sm.OLS(frame.y, matrix(frame.day)).fit().params.to_numpy()
    trend = run(tmp_path, frame, FULL, focus={"variable": "day", "average": average})
    assert trend.focus.contrasts[0].estimate == pytest.approx(365.25 * slopes[1])
    at = {"variable": "day", "average": average, "at": ["2020-01-01", "2020-07-04"]}
    rows = matrix(pd.date_range(*at["at"]))
    assert run(tmp_path, frame, FULL, focus=at).focus.contrasts[0].estimate == pytest.approx(
        (rows[-1] - rows[0]) @ slopes
    )
    arm = run(tmp_path, frame, "y ~ arm * weekday(day)", focus={"variable": "arm", "average": average})
    cells = frame.groupby([frame.day.dt.day_of_week, "arm"]).y.mean().unstack()
    weights = frame.day.dt.day_of_week.value_counts().sort_index() if average == "rows" else None
    assert arm.focus.contrasts[0].estimate == pytest.approx(np.average(cells.b - cells.a, weights=weights))


def test_a_focus_names_what_it_holds_fixed_and_its_dates(tmp_path):
    assert "adjusted for Day of the week and Time of year." in printed(tmp_path / "a", daily(), FULL, focus="day")
    text = printed(tmp_path / "b", daily(), FULL, focus={"variable": "day", "at": ["2020-01-01", "2020-07-04"]})
    assert "where day is 4 July 2020 than where it is 1 January 2020" in text


@pytest.mark.parametrize(
    ("formula", "settings", "message"),
    [
        ("y ~ weekday(x)", {}, "needs dates, and x does not"),
        ("y ~ season(arm)", {}, "needs dates, and arm does not"),
        ("y ~ hour(day)", {}, "day holds dates alone"),
        ('y ~ I(month(day) == "Jan")', {}, "is never 'Jan'"),
        ("y ~ day", {"focus": {"variable": "day", "at": [1, 2]}}, "day holds dates"),
        ("y ~ month(day)", {"focus": "day"}, "no trend in day"),
    ],
)
def test_refusals(tmp_path, formula, settings, message):
    with pytest.raises(RegreportError, match=message):
        run(tmp_path, daily(100), formula, **settings)


@pytest.mark.parametrize(("formula", "model"), [("y ~ day + x", {}), ("y ~ x", {"order": "day"})])
@pytest.mark.parametrize(("shape", "sizes"), [("weekday", {"summer": 0}), ("season", {"weekend": 0})])
def test_a_missed_pattern_fails_linearity_and_is_advised(tmp_path, formula, model, shape, sizes):
    found = run(tmp_path, daily(**sizes), formula, model=model)
    assert (found.assumptions.linearity.verdict, found.assumptions.linearity.shape) == ("problem", shape)
    assert [aspect.kind for aspect in parse_formula(found.advice.formula).aspects] == [shape]


@pytest.mark.parametrize("seed", range(6))
def test_a_slow_drift_is_no_pattern(tmp_path, seed):
    frame = daily(weekend=0, summer=0, seed=seed)
    drift = pd.Series(np.random.default_rng(seed + 50).normal(size=len(frame))).ewm(alpha=0.1, adjust=False).mean()
    found = run(tmp_path, frame.assign(y=frame.y + 10 * drift), "y ~ day + x")
    assert found.assumptions.linearity.shape not in ("weekday", "season")
