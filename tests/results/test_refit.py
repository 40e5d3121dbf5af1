import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from tests.monitor.nights import Nights, series
from tests.support import TEXTBOOK, assert_same, column, load, run, sample

DATA = sample(300).assign(side=lambda d: np.where(d.t % 4, "train", "test"))
PRIVATE = {"row_level": False}


def saved(folder):
    return {key: value for key, value in load(folder / "outputs/model.json").items() if key != "tested"}


def test_the_tests_stay_and_the_saved_model_has_all_rows():
    found = analyze(DATA, "y ~ x + g", split={"refit": True}, **TEXTBOOK)
    assert found.to_dict() | {"refit": None, "run": 0} == analyze(DATA, "y ~ x + g", split={}, **TEXTBOOK).to_dict() | {
        "run": 0
    }
    whole = smf.ols("y ~ x + g", DATA).fit()
    order = ["Intercept", "x", "g[T.b]", "g[T.c]"]
    assert column(found.refit.coefficients, "estimate") == approx(whole.params[order].to_numpy())
    assert column(found.refit.coefficients, "std_error") == approx(whole.bse[order].to_numpy())
    assert column(found.refit.coefficients, "tested_estimate") == approx(column(found.coefficients, "estimate"))
    assert found.predict(DATA).pi_high.to_numpy() == approx(whole.get_prediction().conf_int(obs=True)[:, 1])
    row = found.tables["refit"].iloc[1]
    assert (row.estimate, row.tested_estimate) == approx((whole.params["x"], found.coefficients[1].estimate))
    page = found.to_html()
    assert "refitted to all 300 rows and saved" in page
    assert "its own knots" not in page


@pytest.mark.parametrize(
    ("split", "model"),
    [
        ({"last": 60}, {"order": "t", "intervals": "calibrated"}),
        ({"method": "time", "column": "t"}, {"cluster": "c"}),
        ({"method": "column", "column": "side"}, {"impute": 3}),
        ({"method": "stable"}, {"weights": "w"}),
        ({}, {"absorb": ["c"]}),
    ],
)
def test_model_json_is_that_of_a_run_without_a_split(split, model, tmp_path):
    data = DATA.assign(z=DATA.z.mask(DATA.t % 7 == 0))
    settings = {"formula": "log(y) ~ ns(x, 3) + z + g", "model": model, "reading": {"id": "id"}}
    found = run(tmp_path / "refit", data, split=split | {"refit": True}, **settings)
    whole = run(tmp_path / "whole", data, **settings)
    assert_same(saved(tmp_path / "refit"), saved(tmp_path / "whole"))
    assert (found.refit.n, found.refit.redefined) == (whole.fit.n, True)


def test_beside_a_test_file(tmp_path):
    DATA[250:].to_csv(tmp_path / "test.csv", index=False)
    found = run(tmp_path, DATA[:250], reading={"test_path": "test.csv"}, split={"refit": True})
    assert (found.rows.test, found.refit.r_squared) == (50, approx(smf.ols("y ~ x + z + g", DATA).fit().rsquared))


def test_the_chosen_terms_stay():
    data = DATA.assign(y=DATA.y + 9 * DATA.w * (DATA.t >= 200))
    settings = {"order": "t", "selection": {"method": "backward", "criterion": "bic"}}
    assert "w" in analyze(data, "y ~ x + z + w", **settings).selection.kept
    found = analyze(data, "y ~ x + z + w", split={"last": 100, "refit": True}, **settings)
    assert [own.term for own in found.refit.coefficients][1:] == ["x", "z"]


def test_each_group_is_refitted(tmp_path):
    found = run(tmp_path, DATA, "y ~ x", by="g", split={"refit": True})
    assert {name: own.refit.n for name, own in found.items()} == DATA.g.value_counts().to_dict()


def test_new_rows_meet_the_refit_and_test_rows_the_tested_model(tmp_path, monkeypatch):
    nights, data = Nights(tmp_path, monkeypatch, split={"last": "28d", "refit": True}), series()
    nights.run(data[:300])
    _, monitor = nights.run(data[:307])

    def errors(fitted_to, rows):
        return data.riders[rows] - smf.ols("riders ~ temp + sky", data[:fitted_to]).fit().predict(data[rows])

    assert monitor["bias"] == approx(errors(300, slice(300, 307)).mean())
    assert nights.results["changes"]["previous_model"]["bias"] == approx(errors(272, slice(279, 307)).mean())
    assert nights.verify() == []


@pytest.mark.parametrize(
    ("change", "model", "said"),
    [
        ({"g": lambda d: d.g.mask((d.t > 240) & (d.g == "c"), "a").mask(d.t == 299, "c")}, {}, "value of g has fewer"),
        ({"z": lambda d: d.z.mask((d.t >= 240) & (d.t < 299), 0)}, {}, "too unlike the others"),
        ({"z": lambda d: d.z.mask((d.t < 30) | (d.t == 270))}, {"impute": 3}, "rows beside the test rows"),
    ],
)
def test_the_two_fits_give_no_test_row_away(change, model, said):
    settings = {"order": "t", "report": PRIVATE, **model}
    analyze(DATA.assign(**change), "y ~ x + z + g", split={"last": 60}, **settings)
    with pytest.raises(RegreportError, match=said):
        analyze(DATA.assign(**change), "y ~ x + z + g", split={"last": 60, "refit": True}, **settings)


def test_without_rows_a_level_of_the_test_rows_alone_is_saved_with_its_label(tmp_path):
    data = DATA.assign(g=DATA.g.mask(DATA.t >= 290, "d"))
    settings = {"model": {"order": "t"}, "variables": {"g": {"levels": {"a": "A", "b": "B", "c": "C", "d": "New"}}}}
    run(tmp_path, data, split={"last": 80, "refit": True}, report=PRIVATE, output={"formats": ["html"]}, **settings)
    predicted = regreport.predict(tmp_path / "outputs/model.json", data)
    pd.testing.assert_series_equal(
        predicted.fitted, smf.ols("y ~ x + z + g", data).fit().predict(data), check_names=False
    )
