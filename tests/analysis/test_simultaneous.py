"""Simultaneous limits rest on few integrals, and must still be the distribution's own quantiles."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from regreport.analysis.focus.adjustment import adjusted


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
