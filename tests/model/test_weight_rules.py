"""Weights given as an expression, against statsmodels with the weights worked out beforehand."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import regreport
from regreport import analyze
from regreport.errors import ConfigError, DataError
from tests.support import column, run

CONC = np.repeat([1.0, 2, 5, 10, 20, 50, 100, 200], 3)
DATA = pd.DataFrame({"conc": CONC, "area": 0.5 * CONC * np.random.default_rng(0).normal(1, 0.04, len(CONC))})
NEW = pd.DataFrame({"conc": [3.0, 40, 150]})


def interval(fit, weights):
    return fit.get_prediction(NEW, weights=weights).conf_int(obs=True)


def test_a_saved_model_gives_new_rows_their_intervals(tmp_path):
    made = run(tmp_path, DATA, "area ~ conc", model={"weights": "1/CONC**2"}, output={"formats": ["html"]})
    fit = smf.wls("area ~ conc", DATA, weights=DATA.conc**-2).fit()
    assert column(made.coefficients, "estimate") == approx(fit.params.to_numpy())
    scored = regreport.predict(tmp_path / "outputs", NEW)
    assert scored[["pi_low", "pi_high"]].to_numpy() == approx(interval(fit, NEW.conc**-2))
    assert "weighted by 1 / conc^2" in (tmp_path / "outputs" / "report.html").read_text(encoding="utf-8")
    assert np.isfinite(made.views.simple[2][1].low).all()


def test_the_fitted_value_stands_in_for_the_response():
    scored = analyze(DATA, "area ~ conc", weights="1 / area^2").predict(NEW.assign(area=1000))
    fit = smf.wls("area ~ conc", DATA, weights=DATA.area**-2).fit()
    assert scored[["pi_low", "pi_high"]].to_numpy() == approx(interval(fit, fit.predict(NEW) ** -2))


def test_a_column_of_that_name_wins():
    found = analyze(DATA.assign(**{"1/conc": 2.0}), "area ~ conc", weights="1/conc")
    assert column(found.coefficients, "estimate") == approx(smf.ols("area ~ conc", DATA).fit().params.to_numpy())


def test_a_column_outside_the_formula_is_read_and_may_be_missing():
    data = DATA.assign(sd=DATA.conc.where(DATA.index != 4))
    found = analyze(data, "area ~ conc", weights="1 / sd^2")
    assert (found.rows.train, found.rows.reasons[0].column) == (23, "sd")
    assert found.predict(NEW).pi_low.isna().all()
    assert found.predict(NEW.assign(sd=1)).pi_low.notna().all()


@pytest.mark.parametrize(("value", "cause"), [(0, "infinite or undefined"), (-1, "negative")])
def test_a_weight_that_is_no_positive_number_stops_the_run(value, cause):
    data = DATA.assign(conc=DATA.conc.where(DATA.index != 4, value))
    with pytest.raises(DataError, match=rf"(?s)row 5, column conc.*1 / conc is {cause}.*data\.filter"):
        analyze(data, "area ~ conc", weights="1 / conc")
    assert analyze(data, "area ~ conc", weights="1 / conc", filter="conc > 0").rows.train == 23


@pytest.mark.parametrize(
    ("rule", "cause"),
    [("1 / scale(conc)", "not in the weights"), ("1 / 2", "no column"), ("1 /", "Expected"), ("1 / cnc", "cnc")],
)
def test_a_faulty_expression(rule, cause):
    with pytest.raises((ConfigError, DataError), match=rf"(?s)model\.weights.*{cause}"):
        analyze(DATA, "area ~ conc", weights=rule)


def test_monitoring_judges_new_rows_by_their_own_weights(tmp_path):
    settings = {"model": {"weights": "1 / conc^2"}, "output": {"formats": ["html"]}}
    run(tmp_path, DATA, "area ~ conc", **settings)
    later = pd.DataFrame({"conc": [1.0, 200], "area": [1.0, 103]})  # the smaller miss is the one outside
    found = run(tmp_path, pd.concat([DATA, later]), "area ~ conc", **settings).monitor
    assert (found.new_rows, found.outside) == (2, 1)
