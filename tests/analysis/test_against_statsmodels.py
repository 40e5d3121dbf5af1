import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from regreport import analyze
from regreport.analysis.assumptions.normality import shapiro_wilk
from tests.support import TEXTBOOK, column, run, sample

FORMULA = "y ~ g + x + z"


@pytest.fixture(params=[None, "w"])
def split_fit(request, tmp_path):
    data = sample(300)
    found = run(
        tmp_path, data, FORMULA, split={}, model=TEXTBOOK | {"weights": request.param}, output={"observations": "csv"}
    )
    data["w"] = data.w if request.param else 1.0
    trains = pd.read_csv(tmp_path / "outputs/observations.csv").subset == "train"
    return found, smf.wls(FORMULA, data[trains], weights=data.w[trains]).fit(), data[trains], data[~trains]


def test_fit_and_descriptives(split_fit):
    found, oracle, train, test = split_fit
    assert (found.fit.f, found.fit.ss_model, found.fit.ss_total) == approx(
        (oracle.fvalue, oracle.ess, oracle.centered_tss)
    )
    assert column(found.coefficients, "ci_low") == approx(oracle.conf_int()[0].to_numpy())
    covariance = np.cov(train[["y", "x", "z"]].T, aweights=train.w, ddof=0)
    spreads = np.sqrt(np.diag(covariance))
    assert np.array(found.description.correlations) == approx(covariance / np.outer(spreads, spreads))
    assert found.coefficients[3].standardized == approx(oracle.params["x"] * spreads[1] / spreads[0])
    x = found.description.numeric[1]
    assert (x.train.sd, x.test.min, x.train.max) == approx(
        (spreads[1] * np.sqrt(210 / 209), test.x.min(), train.x.max())
    )
    assert x.test.mean == approx(np.average(test.x, weights=test.w))


def test_held_out_performance_and_deciles(split_fit):
    found, oracle, train, test = split_fit
    bands = oracle.get_prediction(test, weights=test.w.to_numpy()).summary_frame().set_axis(test.index)
    errors, inside = test.y - bands["mean"], test.y.between(bands.obs_ci_lower, bands.obs_ci_upper)
    mse, bias, mae = np.average([errors**2, errors, errors.abs()], 1, test.w)
    baseline = np.average((test.y - np.average(train.y, weights=train.w)) ** 2, weights=test.w)
    ours = found.validation
    assert (ours.rmse, ours.bias, ours.mae, ours.pi_coverage) == approx((mse**0.5, bias, mae, inside.mean()))
    assert ours.r_squared == approx(1 - mse / baseline)
    top, high = bands["mean"].nlargest(9).index, found.deciles.test.high
    assert [row["row"] - 1 for row in high.rows] == list(top)
    assert (high.bias, high.pi_coverage) == approx((np.average(errors[top], weights=test.w[top]), inside[top].mean()))
    assert (found.calibration.bins[-1].n, found.calibration.bins[-1].bias) == approx((9, high.bias))
    assert found.calibration.bins[0].coverage_low == stats.binom.ppf(0.025, 9, 0.95) / 9


def test_cross_validation_in_time_predicts_from_the_past():
    data, errors = sample(200), []
    for start in range(40, 200, 40):
        errors += list(
            data.y[start : start + 40] - smf.ols(FORMULA, data[:start]).fit().predict(data[start : start + 40])
        )
    found = analyze(data.sample(frac=1, random_state=1), FORMULA, order="t").cross_validation
    assert (found.scheme, found.n, found.rmse) == ("time", 160, approx(np.sqrt(np.mean(np.square(errors)))))


def test_cross_validation_keeps_groups_whole():
    data = sample(200).assign(site=np.arange(200) % 5)
    errors = [own.y - smf.ols(FORMULA, data.drop(own.index)).fit().predict(own) for _, own in data.groupby("site")]
    assert analyze(data, FORMULA, cluster="site").cross_validation.mae == approx(pd.concat(errors).abs().mean())


def test_cross_validation_repeats_the_selection():
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(80, 31))).add_prefix("v")
    chosen = analyze(noise, "v0 ~ .", selection="stepwise")
    assert chosen.cross_validation.rmse > 1.1 * analyze(noise, chosen.model.formula).cross_validation.rmse


def test_comparison():
    data = sample()
    main, small, logged = analyze(data, FORMULA, compare={"small": "y ~ x", "log": "log(y) ~ x"}).comparison.models
    test = smf.ols(FORMULA, data).fit().compare_f_test(smf.ols("y ~ x", data).fit())
    assert (small.nesting, small.f, small.df) == ("smaller", approx(test[0]), test[2])
    assert logged.aic == approx(smf.ols("np.log(y) ~ x", data).fit().aic + 2 + 2 * np.log(data.y).sum())
    assert (logged.nesting, main.aic < small.aic) == ("", True)


def test_log_response_in_original_units():
    data = sample()
    found, oracle = analyze(data, "log(y) ~ x + log(z)", **TEXTBOOK), smf.ols("np.log(y) ~ x + np.log(z)", data).fit()
    assert found.model.smearing == approx(np.exp(oracle.resid).mean())
    assert found.effects[0].percent[0] == approx(100 * np.expm1(oracle.params["x"]))
    assert found.effects[1].estimate == approx(oracle.params.iloc[2] * np.log(1.1))
    limit = np.exp(oracle.get_prediction(data).summary_frame().obs_ci_upper)
    assert found.predict(data).pi_high_original.to_numpy() == approx(limit.to_numpy())


def test_effects_of_curves_and_interactions_are_differences_in_fit():
    data = sample()
    found, oracle = analyze(data, "y ~ x + x^2 + z * g"), smf.ols("y ~ x + I(x**2) + z * g", data).fit()
    typical = {"x": data.x.mean(), "z": data.z.mean(), "g": "a"}
    assert {(e.name, e.kind) for e in found.effects} == {("x", "range"), ("z", "unit"), ("g", "level")}
    for effect in found.effects:
        cases = pd.DataFrame([typical | effect.given | {effect.name: value} for value in (effect.start, effect.end)])
        assert effect.estimate == approx(oracle.predict(cases).diff()[1])


def test_refit_without_flagged_rows_survives_a_wild_value():
    data = sample()
    data.loc[5, "y"] = 1e12
    found = analyze(data, FORMULA, standard_errors="hc1")
    oracle = smf.ols(FORMULA, data.drop(5)).fit(cov_type="HC1", use_t=True)
    assert column(found.sensitivity, "trimmed_estimate") == approx(oracle.params.to_numpy())
    assert column(found.sensitivity, "trimmed_p_value") == approx(oracle.pvalues.to_numpy())


def test_r_squared_is_centred_only_where_a_constant_is_spanned():
    data = sample()
    assert analyze(data, "y ~ 0 + g + x").fit.r_squared == approx(smf.ols("y ~ g + x", data).fit().rsquared)
    origin = analyze(data, "y ~ x", intercept=False).fit
    assert (origin.r_squared, origin.centered) == (approx(smf.ols("y ~ 0 + x", data).fit().rsquared), False)


@pytest.mark.parametrize("n", [11, 12, 50, 5000])
def test_shapiro_wilk(n):
    values = np.random.default_rng(n).standard_t(12, n)
    assert (shapiro_wilk(values).statistic, shapiro_wilk(values).p_value) == approx(stats.shapiro(values), rel=1e-4)


def test_jarque_bera_takes_over_past_5000_rows():
    data = sample(5001)
    (test,) = analyze(data, FORMULA).assumptions.normality.tests
    assert (test.statistic, test.p_value) == approx(stats.jarque_bera(smf.ols(FORMULA, data).fit().resid))
