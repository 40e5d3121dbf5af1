import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import regreport
from tests.support import ROOT, TEXTBOOK, cli, run, sample


def test_each_row_gets_its_own_groups_prediction(tmp_path):
    data = sample(300).assign(k=lambda d: np.where(d.t % 2, "North", None), m=lambda d: np.where(d.z > 3, "hi", "lo"))
    data.loc[(data.g == "a") & (data.z < 2), "m"] = "least"
    whole = pd.concat([data, sample(2).assign(g="tiny", k="North", m="hi", id=["s", "t"])])
    settings = {"model": TEXTBOOK | {"weights": "w"}, "split": {"method": "none"}, "reading": {"id": "id"}}
    found = run(tmp_path, whole, "log(y) ~ x + m", by=["g", "k"], **settings)
    odd = data[:4].assign(g=["tiny", "other", None, "b"], k="North", m=["hi", "hi", "hi", "least"])
    new = pd.concat([odd, data.assign(k=data.k.str.upper())], ignore_index=True)
    new.to_csv(tmp_path / "new.csv", index=False)
    assert cli("predict", "outputs", "new.csv", "--output", "scored.parquet", cwd=tmp_path).returncode == 0
    scored = pd.read_parquet(tmp_path / "scored.parquet")
    assert list(scored)[:7] == ["row", "id", "g", "k", "x", "m", "fitted_original"]
    assert (list(scored.row), list(scored.id)) == (list(range(1, 305)), list(new.id))
    assert list(scored.reason[:5]) == [
        "its group was not fitted",
        "its group has no model",
        "g is missing",
        "m has a new level",
        "",
    ]
    assert scored.fitted[:4].isna().all()
    for _, own in data.groupby(["g", "k"], dropna=False):
        fit = smf.wls("np.log(y) ~ x + m", own, weights=own.w).fit()
        expected, ours = fit.get_prediction().summary_frame(), scored.iloc[own.index + 4]
        assert ours.fitted_original.to_numpy() == approx(np.exp(expected["mean"].to_numpy()))
        assert ours.pi_high.to_numpy() == approx(expected.obs_ci_upper.to_numpy())
    pd.testing.assert_frame_equal(found.predict(new), scored)
    pd.testing.assert_frame_equal(regreport.predict(tmp_path / "outputs" / "model.json", new), scored)
    assert list(found.predict(new[:3])) == list(scored)
    with pytest.raises(regreport.RegreportError, match="'k'"):
        found.predict(new.drop(columns="k"))


@pytest.mark.parametrize("row_level", [True, False])
def test_groups_are_matched_by_their_labels_and_missing_codes(tmp_path, row_level):
    data = sample(300).assign(g=lambda d: d.g.map({"a": 1, "b": 2, "c": -9}))
    variables = {"g": {"levels": {1: "One", 2: "Two"}, "missing": [-9]}}
    found = run(tmp_path, data, "y ~ x", by="g", variables=variables, report={"row_level": row_level})
    scored = regreport.predict(tmp_path / "outputs", pd.DataFrame({"g": [2.0, -9, 1, None], "x": 10}))
    alone = [found[name].predict(pd.DataFrame({"x": [10]})).fitted[0] for name in ("Two", "(missing)", "One")]
    assert list(scored.fitted) == approx([*alone, alone[1]])
    assert list(scored.g) == ["Two", "", "One", ""]


def test_a_long_file_keeps_its_order_among_any_number_of_unknown_groups(tmp_path):
    found = run(tmp_path, sample(), "y ~ x", by="g")
    new = sample(300_000)[["g", "x"]]
    new.loc[:1999, "g"] = [f"u{i}" for i in range(2000)]
    new.to_csv(tmp_path / "new.csv", index=False)
    scored = regreport.predict(tmp_path / "outputs", tmp_path / "new.csv")
    assert scored.fitted.isna().sum() == 2000
    np.testing.assert_allclose(scored.fitted[new.g == "b"], found["b"].predict(new[new.g == "b"]).fitted)


def test_a_folder_of_format_1(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "runs" / "format1_groups", tmp_path / "old")
    data = pd.read_csv(folder / "data.csv")
    scored = regreport.predict(folder / "published", folder / "data.csv")
    for name in "ab":
        own = data[data.g == name]
        assert scored.fitted[own.index].to_numpy() == approx(smf.ols("y ~ x", own).fit().fittedvalues.to_numpy())


def test_lags_come_from_each_groups_own_last_rows(tmp_path):
    data = sample(180).assign(g=list("abc") * 60, t=np.arange(180) // 3)
    found = run(tmp_path, data, "y ~ x + lag(y, 1)", by="g", model={"order": "t"})
    new = pd.DataFrame({"g": list("cabzb"), "t": [60, 60, 60, 60, 61], "x": 10.0, "y": [None, None, 33.0, 1, None]})
    scored = regreport.predict(tmp_path / "outputs", new)
    last = data.groupby("g").y.last()
    for row, lag in {0: last.c, 1: last.a, 2: last.b, 4: 33}.items():
        estimates = [own.estimate for own in found[new.g[row]].coefficients]
        assert scored.fitted[row] == approx(np.dot(estimates, [1, 10, lag]))
    assert scored.reason[3] == "its group has no model"
    pd.testing.assert_frame_equal(found.predict(new), scored)
