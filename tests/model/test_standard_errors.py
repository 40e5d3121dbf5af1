"""`cr2` beyond what R's values show, `ewc`, and the choice that `auto` makes."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from regreport import analyze
from tests.support import assert_same, column, sample


def series(n, rows_per_place=1):
    data = sample(n).assign(t=np.arange(n) // rows_per_place)
    wander = np.convolve(np.random.default_rng(5).normal(size=n + 3), np.ones(4), "valid")
    return data.assign(y=data.y + wander[data.t], z=data.z + np.sin(data.t / 9))


@pytest.mark.parametrize(
    ("n", "rows_per_place", "weights", "tolerance"),
    [(200, 1, None, 1e-9), (200, 1, "w", 1e-9), (600, 3, None, 1e-9), (9000, 1, None, 0.005)],
)
def test_ewc_is_equation_10_of_lazarus_and_others(n, rows_per_place, weights, tolerance):
    data = series(n, rows_per_place)
    found = analyze(data, "y ~ x + z", order="t", weights=weights, hypotheses=["x = 2, z = -1"])
    oracle = smf.wls("y ~ x + z", data, weights=data[weights] if weights else 1.0).fit()
    scores = (oracle.model.wexog * oracle.wresid.to_numpy()[:, None]).reshape(-1, rows_per_place, 3).sum(axis=1)
    places = len(scores)
    waves = int(0.4 * places ** (2 / 3))
    cosines = np.cos(np.pi * np.outer(np.arange(1, waves + 1), np.arange(places) + 0.5) / places)
    loadings, bread = np.sqrt(2 / places) * cosines @ scores, np.asarray(oracle.normalized_cov_params)
    covariance = bread @ (places * loadings.T @ loadings / (waves - 1)) @ bread * n / (n - 3)
    assert (found.fit.standard_errors, found.fit.df_inference) == ("ewc", waves)
    assert column(found.coefficients, "std_error") == approx(np.sqrt(np.diag(covariance)), rel=tolerance)
    gap = oracle.params.to_numpy()[1:] - [2, -1]
    f = gap @ np.linalg.solve(covariance[1:, 1:], gap) / 2 * (waves - 1) / waves
    assert found.hypotheses[0].p_value == approx(stats.f.sf(f, 2, waves - 1), rel=10 * tolerance)


@pytest.mark.parametrize(("n", "rows_per_place"), [(300, 1), (300, 3), (5000, 1)])
def test_ewc_does_not_take_one_dates_own_effect_for_certain(n, rows_per_place):
    found = analyze(series(n, rows_per_place), "y ~ x + I(t == 40)", order="t", standard_errors="ewc").coefficients[2]
    assert np.isfinite([found.estimate, found.std_error]).tolist() == [True, False]


def test_the_order_of_tied_rows_does_not_choose_the_errors():
    data = sample(400).assign(t=np.arange(400) // 40)
    by_response = data.assign(e=data.y - 2 * data.x + data.z).sort_values(["t", "e"])
    one, other = (analyze(d, "y ~ x + z + g", id="id", order="t") for d in (data, by_response))
    assert other.fit.standard_errors == "classical"
    assert_same(one.to_dict()["coefficients"], other.to_dict()["coefficients"])


def test_a_joint_test_of_many_columns_keeps_its_degrees_of_freedom_on_a_long_table():
    data = sample(7000).assign(g=lambda d: (d.t % 60).map("g{}".format))
    robust, classical = (analyze(data, "y ~ x + z + g", standard_errors=kind) for kind in ("cr2", "classical"))
    assert robust.terms[2].f == approx(classical.terms[2].f, rel=0.3)
    assert robust.fit.robust_f == approx(classical.fit.f, rel=0.3)


def test_the_unit_of_the_weights_does_not_change_the_limits_of_a_mean():
    data = sample(120).assign(g=lambda d: d.g.where(d.t > 4, "few"))
    one, other = (
        analyze(d, "y ~ x + g", weights="w", standard_errors="cr2").predict(d).ci_low.to_numpy()
        for d in (data, data.assign(w=data.w * 1e4))
    )
    assert one == approx(other)


def test_a_small_noisy_group_gets_robust_errors_on_few_degrees_of_freedom():
    data = sample(200).assign(few=lambda d: (d.t < 5) * 1.0)
    noisy = data.assign(y=data.y + data.few * 9 * np.random.default_rng(1).normal(size=200))
    found = analyze(noisy, "y ~ x + z + g + few")
    assert (found.fit.standard_errors, found.coefficients[-1].df) == ("cr2", approx(4.3, abs=0.3))
    assert analyze(data, "y ~ x + z + g").fit.standard_errors == "classical"
