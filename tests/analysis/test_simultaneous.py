"""Simultaneous limits rest on few integrals, and must still be the distribution's own quantiles."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import regreport
from regreport.analysis.focus.adjustment import adjusted
from tests.support import sample


def adjust(method, df, means, confidence=0.95, t=2.0):
    """Contrasts with an error of 1, and the correlation of a balanced trial against its control."""
    df = np.array(df, float)
    ones, reach = np.ones(len(df)), stats.t.ppf((1 + confidence) / 2, df)
    found = SimpleNamespace(
        estimate=t * ones, t=t * ones, std_error=ones, df=df, p_value=2 * stats.t.sf(t, df), ci_high=t + reach
    )
    return adjusted(method, found, (1 + np.eye(len(df))) / 2, means, confidence)


@pytest.mark.parametrize(
    ("df", "means", "confidence", "tolerance"),
    [
        ([2] * 3, 3, 0.95, 1e-6),
        ([12] * 10, 5, 0.5, 1e-5),
        ([40] * 6, 4, 0.9999, 1e-6),
        ([3, 9, 400], 3, 0.99, 1e-6),
        ([60, 70, 90, 120, 200, 900], 4, 0.95, 2e-5),
    ],
)
def test_tukey_limits_are_quantiles_of_the_range(df, means, confidence, tolerance):
    exact = {own: stats.studentized_range.ppf(confidence, means, own) / np.sqrt(2) for own in set(df)}
    assert adjust("tukey", df, means, confidence)[1] == pytest.approx([exact[own] for own in df], rel=tolerance)


# mvtnorm::qmvt(0.95, tail = "both", df = df, corr = (1 + diag(contrasts)) / 2, ptol = 1e-5,
#               algorithm = GenzBretz(maxpts = 2e5, abseps = 1e-5))
@pytest.mark.parametrize(("contrasts", "df", "tabled"), [(2, 5, 3.030235), (4, 20, 2.651044), (9, 60, 2.768963)])
def test_dunnett_limits_are_those_of_r(contrasts, df, tabled):
    reach = adjust("dunnett", [df] * contrasts, contrasts + 1)[1][0]
    assert reach == pytest.approx(tabled, abs=0.002)
    assert adjust("dunnett", [df] * contrasts, contrasts + 1, t=reach)[0] == pytest.approx(0.05, abs=1e-5)


def test_contrasts_with_like_df_share_their_integrals(monkeypatch):
    calls, integral = [], stats.multivariate_t.cdf
    monkeypatch.setattr(stats.multivariate_t, "cdf", lambda *own, **more: calls.append(1) or integral(*own, **more))
    adjust("dunnett", [150, 170, 180, 200, 230], 6)
    assert len(calls) <= 5 + 5
    calls.clear()
    assert adjust("dunnett", [150] * 5, 6, t=9)[0] == pytest.approx(10 * stats.t.sf(9, 150), rel=1e-9, abs=0)
    assert len(calls) <= 3


@pytest.mark.filterwarnings("error")
def test_many_means_that_hardly_differ_give_no_warning():
    assert adjust("tukey", [9978] * 2, 16, t=0.2948717948717949)[0] == pytest.approx(1, abs=1e-6)


def at_values(formula, values):
    focus = {"variable": "x", "at": values}
    return regreport.analyze(sample(), formula, focus=focus, standard_errors="classical").focus.contrasts


def test_values_along_a_straight_line_are_one_test():
    for own in at_values("z ~ x", [8, 9, 10, 11, 12]):
        assert own.p_adjusted == pytest.approx(own.p_value, abs=3e-4)
        assert (own.ci_high - own.estimate) / own.std_error == pytest.approx(stats.t.ppf(0.975, 198), abs=0.002)


def test_limits_along_a_curve_hold_together_as_often_as_they_say():
    values, data, rng = np.arange(6, 15), sample(), np.random.default_rng(0)
    (first, *_) = at_values("y ~ x + I(x^2)", values.tolist())
    design, rows = np.vander(data.x, 3), np.vander(values[1:], 3) - np.vander(values[:1], 3)
    loadings = rows @ np.linalg.cholesky(np.linalg.inv(design.T @ design))
    t = rng.normal(size=(400_000, 3)) @ loadings.T / np.linalg.norm(loadings, axis=1)
    farthest = np.abs(t).max(axis=1) / np.sqrt(rng.chisquare(197, len(t)) / 197)
    assert np.mean(farthest < (first.ci_high - first.estimate) / first.std_error) == pytest.approx(0.95, abs=0.002)
