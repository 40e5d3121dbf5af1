"""Each row's z and centile, against statsmodels and against the model's own limits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from regreport import analyze
from regreport.data.batch import Batch
from regreport.model.ladder import normal_score


def skewed(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 10, n)
    return pd.DataFrame({"x": x, "y": 20 + 2 * x + x * rng.gamma(2, 0.5, n)})


def batch(**columns):
    numbers = dict(zip(columns, np.array(np.broadcast_arrays(*columns.values()), float), strict=True))
    return Batch(np.arange(len(numbers["x"])), numbers, {})


def fitted(data, formula="y ~ x", **model):
    return analyze(data, formula, model=model).fitted


def test_classical_centiles_are_those_of_t():
    data, new = skewed(15), skewed(6, seed=1)
    theirs = smf.ols("y ~ x", data).fit().get_prediction(new)
    share = stats.t.cdf((new.y - theirs.predicted_mean) / theirs.se_obs, 13)
    z, centile = fitted(data, intervals="classical").centile(batch(x=new.x, y=new.y))
    assert centile == approx(100 * share)
    assert z == approx(stats.norm.ppf(share))


@pytest.mark.parametrize("kind", ["classical", "calibrated"])
@pytest.mark.parametrize(("response", "confidence"), [("y", 0.95), ("log(y)", 0.8), ("I(1 / y)", 0.999)])
def test_a_row_on_a_limit_has_that_limit_s_centile(kind, response, confidence):
    model, x = fitted(skewed(300), f"{response} ~ x", intervals=kind, confidence=confidence), [1.5, 5, 9, 11.5]
    scored, suffix = model.predict(batch(x=x)), "" if response == "y" else "_original"
    for limit, centile in (("pi_low", 50 - 50 * confidence), ("pi_high", 50 + 50 * confidence)):
        assert model.centile(batch(x=x, y=scored[limit + suffix]))[1] == approx(centile)


@pytest.mark.parametrize("kind", ["classical", "calibrated"])
def test_z_is_finite_and_ordered_far_into_the_tails(kind):
    y = np.r_[-np.logspace(30, 0, 300), np.linspace(0, 99, 500), np.logspace(2, 30, 300)]
    z, _ = fitted(skewed(300), intervals=kind).centile(batch(x=5, y=y))
    assert np.isfinite(z).all()
    assert (np.diff(z) > 0).all()


@pytest.mark.parametrize("df", [50, 5000, 10**7])
def test_the_far_tail_of_t_joins_the_near_one(df):
    z = normal_score(np.geomspace(30, 1e9, 20_000), df)
    assert 0 < np.diff(np.log(z)).min() < np.diff(np.log(z)).max() < 1e-3


def test_calibrated_centiles_of_new_rows_are_uniform():
    new = skewed(40_000, seed=1)
    _, centile = fitted(skewed(3000), intervals="calibrated").centile(batch(x=new.x, y=new.y))
    assert stats.kstest(centile / 100, "uniform").statistic < 0.035


def test_a_row_without_a_response_or_a_predictor_has_no_centile():
    model = fitted(skewed(100), "log(y) ~ x", intervals="calibrated")
    z, _ = model.centile(batch(x=[5, 5, np.nan, 5], y=[35, np.nan, 35, 0]))
    assert np.isnan(z).tolist() == [False, True, True, True]
    assert np.isnan(model.centile(batch(x=[5]))).all()
