"""The columns that `predict` writes beside a prediction, and what the terminal says of them."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

import regreport
from regreport import RegreportError, analyze
from regreport.backends import exports
from tests.support import TEXTBOOK, cli, load, run, sample

BARE = {"split": {"method": "none"}, "output": {"formats": []}}
DATA = sample().assign(h=lambda d: 3 * d.x + np.sin(d.t))


@pytest.mark.parametrize("row_level", [True, False])
def test_values_and_combinations_outside_the_training_rows(row_level, tmp_path):
    run(tmp_path, DATA, "y ~ x + h + w + g", report={"row_level": row_level}, **BARE)
    new = pd.DataFrame({"x": [10, 45, 45, 7, 10, np.nan], "h": [30, 135, 30, 39, 30, 999], "g": "a"})
    scored = regreport.predict(tmp_path / "outputs", new.assign(w=[3.05, 1, 1, 1, 4, 1]))
    assert list(scored.extrapolated_in) == ["", "x; h", "x", "x with h", "w", ""]
    assert list(scored.extrapolated) == [False, True, True, True, True, False]
    assert regreport.predict(tmp_path / "outputs", DATA).extrapolated.sum() <= (0 if row_level else 4)
    ends = load(tmp_path / "outputs/model.json")["domain"]["ranges"]["x"]
    assert ends == ([DATA.x.min(), DATA.x.max()] if row_level else np.round(ends).tolist())


@pytest.mark.parametrize("trend", ["ns(day, 3) + weekday(day)", "t"])
def test_time_may_move_on_but_not_without_end(trend):
    def rows(t, x=10):
        return pd.DataFrame({"t": t, "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(t, "D"), "x": x})

    found = analyze(rows(DATA.t, DATA.x).assign(y=DATA.y), f"y ~ x + {trend}", order="day", split={"method": "none"})
    scored, time = found.predict(rows([200, 390, 450, -50, 210], [10, 10, 10, 10, 45])), "t" if trend == "t" else "day"
    assert list(scored.extrapolated_in) == ["", "", time, time, "x"]


def test_next_year_is_no_extrapolation_but_a_slip_of_the_finger_is():
    found = analyze(DATA.assign(yr_sold=2006 + DATA.t % 4), "y ~ yr_sold")
    assert list(found.predict(pd.DataFrame({"yr_sold": [2010, 20100, 1990]})).extrapolated) == [False, True, True]


def test_a_model_of_format_1_uses_its_fit():
    folder = Path(__file__).with_name("format1")
    data = pd.read_csv(folder / "data.csv")
    scored = regreport.predict(folder / "published", pd.concat([data, data[:1].assign(x=1000)]), contributions=True)
    assert (scored.extrapolated[:-1].sum(), scored.extrapolated.iloc[-1]) == (0, True)
    assert "x" in scored.extrapolated_in.iloc[-1]
    assert scored.centile.notna().sum() > 30


def test_contributions_are_those_of_r():
    """i <- 1:30; d <- data.frame(x=i, u=(i*7)%%11, g=c("a","b","c")[i%%3+1], y=exp(sin(i)+i/10))
    predict(lm(log(y) ~ poly(x,2) + u*g, d), data.frame(x=12.5, u=3, g="c"), type="terms")"""
    i = np.arange(1, 31)
    data = pd.DataFrame({"x": i, "u": i * 7 % 11, "g": np.array([*"abc"])[i % 3], "y": np.exp(np.sin(i) + i / 10)})
    found = analyze(data, "log(y) ~ poly(x, 2) + u * g", split={"method": "none"})
    scored = found.predict(pd.DataFrame({"x": 12.5, "u": 3, "g": ["c", "new"]}), contributions=True)
    parts = scored.filter(regex=r"^(base$|contribution\[)")
    expected = [1.55933501188, -0.280579453367, 0.0340076370589, -0.2568746508, 0.0739360497639]
    assert list(parts.iloc[0]) == approx(expected)
    assert scored.filter(regex=r"^(base_|factor\[)").iloc[0].prod() == approx(scored.fitted_original[0])
    assert parts.iloc[1].isna().all()


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("y ~ x + z", {"model": {"absorb": ["c", "g"], "weights": "w"}}),
        ("y ~ 0 + x + g", {}),
        ("y ~ 1", {}),
        ("log10(y) ~ x + lag(y, 1)", {"model": {"order": "t"}, "by": "half"}),
    ],
)
def test_contributions_add_up(formula, settings, tmp_path):
    data = DATA.assign(half=DATA.t // 100)
    run(tmp_path, data, formula, **settings, **BARE)
    scored = regreport.predict(tmp_path / "outputs", data, keep=["id"], contributions=True)
    assert list(scored.id) == list(data.id)
    scored = scored[scored.fitted.notna()]
    assert len(scored) >= 198 and not scored.extrapolated.any() and scored.centile.notna().all()
    assert list(scored.filter(regex=r"^(base$|contribution\[)").sum(axis=1)) == approx(list(scored.fitted))
    if "absorb" in settings.get("model", {}):
        fit = smf.wls("y ~ x + z + C(c) + g", data, weights=data.w).fit()
        assert list(scored["contribution[x]"]) == approx(list(fit.params.x * (data.x - np.average(data.x, 0, data.w))))


def test_kept_columns_are_as_written_and_text_stays_text(tmp_path, monkeypatch):
    run(tmp_path, DATA, "y ~ x", **BARE)
    rows = "007,=1+1,9.50,3,NA\n" * 30_000  # more than the reader's first look
    (tmp_path / "new.csv").write_text(f"zip,note,x,fitted,y\n{rows}")
    keep = ["zip", "note", "x", "fitted", "y"]
    for _ in range(2):  # an output that holds the response may be written again
        regreport.predict(tmp_path / "outputs", tmp_path / "new.csv", tmp_path / "scored.csv", keep=keep)
    scored = pd.read_csv(tmp_path / "scored.csv", dtype=str, keep_default_na=False)
    assert scored.iloc[:, 1:6].drop_duplicates().to_dict("records") == [
        {"x": "9.50", "zip": "007", "note": "'=1+1", "fitted (kept)": "3", "y": "NA"}
    ]
    monkeypatch.setattr(exports, "_SHEET_ROWS", 3)
    new = pd.DataFrame({"x": 9, "note": ["=1+1", "007", "c"], "n": [1, 2, 3]})
    regreport.predict(tmp_path / "outputs", new, tmp_path / "scored.xlsx", keep=["note", "n"])
    cells = [row[2:4] for sheet in openpyxl.load_workbook(tmp_path / "scored.xlsx") for row in list(sheet)[1:]]
    assert [(note.value, note.data_type, n.value) for note, n in cells] == [
        ("=1+1", "s", 1),
        ("007", "s", 2),
        ("c", "s", 3),
    ]
    with pytest.raises(RegreportError, match="no column 'nose'"):
        regreport.predict(tmp_path / "outputs", new, keep=["nose"])


def test_responses_are_placed_and_the_terminal_counts(tmp_path):
    run(tmp_path, DATA, "y ~ x + g", model=TEXTBOOK, reading={"missing": [-99]}, **BARE)
    (tmp_path / "new").mkdir()
    (tmp_path / "new/a.csv").write_text("x,g\n45,a\n,a\n9,q\n")
    (tmp_path / "new/b.csv").write_text("x,g,y\n9,a,36\n10,b,30\n9,a,<0.1\n9,a,-99\n")
    done = cli("predict", "outputs", "new", "--output", "scored.csv", "--keep", "g", cwd=tmp_path)
    scored, fit = pd.read_csv(tmp_path / "scored.csv"), smf.ols("y ~ x + g", DATA).fit()
    expected = fit.get_prediction(scored[3:5])
    errors = [36, 30] - expected.predicted_mean
    centiles = stats.t.cdf(errors / expected.se_obs, fit.df_resid)
    assert (list(scored.centile[3:5]), list(scored.z[3:5])) == (
        approx(100 * centiles),
        approx(stats.norm.ppf(centiles)),
    )
    assert (list(scored.observed.dropna()), scored.fitted.count()) == ([36, 30], 5)
    assert done.stdout.replace("−", "-").splitlines() == [
        "Wrote 7 rows to scored.csv.",
        "  No prediction  2 rows: x is missing (1), g has a new level (1)",
        "  Extrapolated   1 row: x (1)",
        f"  Error          RMSE {np.sqrt(np.mean(errors**2)):.2f}, mean error {errors.mean():.2f}, coverage 50%, "
        "on 2 rows with a response",
    ]
    assert "observed" not in regreport.predict(tmp_path / "outputs", tmp_path / "new/a.csv")
