"""Corners in which the textbook formula gives nonsense."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import RegreportError, analyze
from tests.support import column, run, sample

DATA = sample().assign(site=lambda d: d.t // 10)


def test_fixed_effects_of_the_clusters_are_not_certain():
    found = analyze(DATA, "y ~ C(site) + x", cluster="site", standard_errors="cluster")
    oracle = smf.ols("y ~ C(site) + x", DATA)
    errors = column(found.coefficients, "std_error")
    assert errors[-1] == approx(oracle.fit(cov_type="cluster", cov_kwds={"groups": DATA.site}).bse["x"])
    assert np.isnan(errors[:-1]).all()


def test_a_slope_within_one_cluster_has_no_clustered_error():
    assert np.isnan(analyze(DATA, "y ~ x * g", cluster="g").coefficients[-1].p_value)


@pytest.mark.parametrize("kind", ["hc0", "hc3", "hac"])
def test_a_one_member_level_is_not_certain(kind):
    data = DATA.assign(g=["lone", *DATA.g[1:]])
    found = analyze(data, "y ~ x + g", standard_errors=kind, order="t")
    assert np.isnan(column(found.coefficients, "std_error")).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("method", ["best", "forward", "backward"])
def test_cp_keeps_a_perfect_predictor(method):
    found = analyze(DATA.assign(y=5 + 2 * DATA.x), "y ~ x + z", selection={"method": method, "criterion": "cp"})
    assert found.selection.kept == ["x"]


def test_a_hypothesis_on_a_term_that_selection_drops_is_undefined():
    found = analyze(DATA, "y ~ x + w", selection={"method": "backward", "criterion": "bic"}, hypotheses=["w", "x = 2"])
    assert list(np.isnan(column(found.hypotheses, "f"))) == [True, False]


def test_the_reciprocal_of_a_negative_response():
    scored = analyze(DATA.assign(y=-DATA.y), "I(1 / y) ~ x").predict(DATA)
    assert scored.fitted_original.to_numpy() == approx(1 / scored.fitted.to_numpy())


def test_a_square_root_of_zero_still_has_errors_to_compare():
    data = DATA.assign(y=DATA.t % 5)
    other = analyze(data, "y ~ x", compare={"root": "sqrt(y) ~ x"}).comparison.models[1]
    assert other.cv_rmse == approx(analyze(data, "sqrt(y) ~ x").cross_validation.original_rmse)


def test_a_small_step_under_a_log_does_not_overflow():
    found = analyze(DATA.assign(y=np.exp(DATA.y), x=DATA.x / 1000), "log(y) ~ x", variables={"x": {"per": 0.001}})
    assert "for each increase of 0.001." in found.to_html()


def test_values_too_small_to_square_and_numbers_for_dates_are_refused():
    with pytest.raises(RegreportError, match="Rescale"):
        analyze(DATA.assign(x=DATA.x * 1e-90), "y ~ x + x^2")
    with pytest.raises(RegreportError, match="dates are expected"):
        analyze(DATA.assign(day=pd.to_datetime(DATA.t, unit="D")), "y ~ day").predict(pd.DataFrame({"day": [20200105]}))


def test_a_growing_table_does_not_move_a_polynomial(tmp_path):
    run(tmp_path, sample(900)[:400], "y ~ poly(x, 2) + z")
    assert [item.name for item in run(tmp_path, sample(900), "y ~ poly(x, 2) + z").changes.coefficients] == ["z"]
