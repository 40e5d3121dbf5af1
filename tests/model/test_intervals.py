"""Calibrated prediction intervals, and the floor at zero."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import analyze
from tests.support import assert_same, column, run, sample

LIMITS = ["pi_low", "pi_high", "pi_low_classical", "pi_high_classical"]
SIDES = {"method": "column", "column": "side"}


def skewed(n=400, seed=0):
    """y is positive, with skewed errors that grow with z."""
    data = sample(n, seed)
    y = data.z**2 * (1 + (data.g == "b")) * np.random.default_rng(seed + 1).gamma(2, 0.5, n)
    return data.assign(y=y, c=data.t % 50, side=np.where(data.t % 4 == 3, "test", "train"))


def held(found, data):
    scored = found.predict(data)
    suffix = "_original" if "pi_low_original" in scored else ""
    return data.y.between(scored[f"pi_low{suffix}"], scored[f"pi_high{suffix}"]).mean()


CASES = {
    "plain": (skewed(), "y ~ x + z + g", {}),
    "weights": (skewed(), "y ~ z + g", {"weights": "w"}),
    "log": (skewed(), "log(y) ~ z + g", {}),
    "root": (skewed(), "sqrt(y) ~ z + g", {"weights": "w"}),
    "reciprocal": (skewed().assign(y=lambda d: d.y + 1), "I(1 / y) ~ z + g", {}),
    "clusters": (skewed(), "y ~ z + g", {"cluster": "c"}),
    "time": (skewed(), "y ~ z + g", {"order": "t"}),
    "origin": (skewed(), "y ~ 0 + z", {}),
    "mean alone": (skewed(), "y ~ 1", {}),
    "dummies": (skewed(), "y ~ g", {}),
    "aliased": (skewed().assign(x=lambda d: 2 * d.z), "y ~ z + x", {"aliased": "drop"}),
    "selection": (skewed(), "y ~ x + z + w + g", {"selection": "stepwise"}),
    "half": (skewed(), "y ~ z + g", {"confidence": 0.5}),
    "nearly all": (skewed(), "y ~ z + g", {"confidence": 0.9999}),
    "offset": (skewed().assign(y=lambda d: d.y + 1e10, z=lambda d: d.z + 1e9), "y ~ z + g", {}),
    "huge": (skewed().assign(y=lambda d: d.y * 1e60, z=lambda d: d.z * 1e-60), "y ~ z + g", {}),
    "tiny": (skewed().assign(y=lambda d: d.y * 1e-60), "y ~ z + g", {}),
    "ties": (skewed().assign(y=lambda d: d.y // 10, z=lambda d: d.z.round()), "y ~ z", {}),
    "binary": (skewed().assign(y=lambda d: (d.y > 9) * 1), "y ~ z + g", {}),
    "lone level": (skewed().assign(g=lambda d: d.g.where(d.t > 0, "lone")), "y ~ z + g", {}),
    "lone level in time": (skewed().assign(g=lambda d: d.g.where(d.t > 0, "lone")), "y ~ z + g", {"order": "t"}),
    "45 rows": (skewed(60), "y ~ z", {}),
    "30,000 rows": (skewed(30_000), "y ~ z", {}),
}


@pytest.mark.parametrize("name", CASES)
def test_every_output_has_the_same_sound_limits(name, tmp_path):
    data, formula, model = CASES[name]
    model = model | {"intervals": "calibrated"}
    found = run(tmp_path, data, formula, model=model, split=SIDES, output={"observations": "csv"})
    rows = pd.read_csv(tmp_path / "outputs/observations.csv", index_col="row").sort_index()
    scored = regreport.predict(tmp_path / "outputs/model.json", tmp_path / "data.csv")
    assert found.model.intervals == "calibrated"
    assert scored[LIMITS].to_numpy() == approx(rows[LIMITS].to_numpy(), rel=1e-9, abs=0)
    assert np.isfinite(rows[LIMITS]).all(axis=None)
    assert (rows.pi_low <= rows.pi_high).all()
    assert rows.get("pi_low_original", rows.pi_low).min() >= 0
    for tail in (found.deciles.test.high, found.deciles.train.low):
        listed = rows.loc[column(tail.rows, "row")]
        assert column(tail.rows, "pi_high") == approx(listed.pi_high.to_numpy(), rel=1e-9, abs=0)
    coverage, level = 1 - rows.outside[rows.subset == "test"].mean(), found.model.confidence
    assert (found.validation.pi_coverage, found.calibration.pi_coverage) == approx((coverage, coverage))
    assert coverage > level - 3 * np.sqrt(level * (1 - level) / found.rows.test) - 0.01


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ I(w > 2)", "y ~ w", "y ~ g", "y ~ z + g"])
def test_new_rows_are_held_however_little_the_predictors_say(formula):
    found = analyze(skewed(1500), formula, intervals="calibrated")
    assert held(found, skewed(5000, seed=7)) == approx(0.955, abs=0.02)


def test_a_model_that_is_all_bias_still_holds_new_rows():
    tables = (sample(2200, seed).assign(y=lambda d: d.y + 5000) for seed in range(6))
    coverages = [held(analyze(data[:200], "y ~ 0 + x + z"), data[200:]) for data in tables]
    assert np.mean(coverages) == approx(0.955, abs=0.02)


def test_clusters_with_their_own_means_do_not_narrow_the_interval():
    data = sample(1200).assign(c=lambda d: d.t % 150)
    found = analyze(data[:450], "y ~ x + z + g + C(c)", cluster="c", intervals="calibrated")
    assert held(found, data[450:]) > 0.93


def test_only_an_explicit_classical_interval_goes_below_zero():
    data = skewed(40)
    auto, classical = (analyze(data, "y ~ z", intervals=kind).predict(data) for kind in ("auto", "classical"))
    assert classical.pi_low.min() < 0
    assert list(auto.pi_low) == approx(list(classical.pi_low.clip(lower=0)))
    assert list(auto.pi_low_classical) == list(classical.pi_low) == list(classical.pi_low_classical)


def test_a_reciprocal_gives_no_negative_limit():
    found = analyze(sample().assign(y=lambda d: 1 / (45 - d.y).clip(lower=1)), "I(1 / y) ~ x + z")
    scored = found.predict(pd.DataFrame({"x": np.arange(30.0), "z": 3}))
    assert scored.pi_high_classical_original.min() < 0 <= scored[["pi_low_original", "pi_high_original"]].min(axis=None)


def test_a_negative_response_outside_the_sample_removes_the_floor(monkeypatch):
    monkeypatch.setattr("regreport.model.study.SAMPLE_ROWS", 60)
    data = skewed(3000)
    floors = [analyze(data.assign(y=data.y.where(data.t != row, -1)), "y ~ z").intervals.floor for row in (-1, 5, 6)]
    assert floors == [True, False, False]


def test_a_row_that_cannot_be_scored_has_no_limits():
    found = analyze(skewed(), "y ~ z + g", weights="w", intervals="calibrated")
    new = pd.DataFrame({"z": [2, np.nan, 2, 2], "g": [*"aaqa"], "w": [1, 1, 1, np.nan]})
    assert found.predict(new)[LIMITS].notna().sum(axis=1).tolist() == [4, 0, 0, 0]


@pytest.mark.parametrize("value", [0, 7])
def test_a_constant_response_is_its_own_interval(value):
    data = sample().assign(y=value)
    scored = analyze(data, "y ~ x + g", intervals="calibrated").predict(data)
    assert scored[LIMITS].to_numpy() == approx(value)


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ z + g"])
@pytest.mark.parametrize("model", [{}, {"cluster": "c"}, {"order": "c"}])
def test_the_order_of_rows_changes_nothing(formula, model):
    one, other = (
        analyze(data, formula, id="id", intervals="calibrated", **model)
        for data in (skewed(), skewed().sort_values("y"))
    )
    for key in ("intervals", "advice", "coefficients"):
        assert_same(one.to_dict()[key], other.to_dict()[key], 1e-6)
    assert one.predict(skewed())[LIMITS].to_numpy() == approx(other.predict(skewed())[LIMITS].to_numpy())


def test_test_rows_teach_the_intervals_nothing():
    data = skewed()
    edited = data.assign(y=data.y.where(data.side == "train", -5 * data.y), z=data.z + 9 * (data.side == "test"))
    one, other = (analyze(d, "y ~ z + g", split=SIDES) for d in (data, edited))
    assert (one.intervals, one.intervals.kind) == (other.intervals, "calibrated")
    assert one.predict(data)[LIMITS].equals(other.predict(data)[LIMITS])


def test_far_outside_the_data_the_interval_holds_the_classical_one_too():
    data = sample(400).assign(y=lambda d: d.x**2 + 0.1 * d.w - 9)
    edge, sd = data.x.max(), data.x.std()
    inside, far = (
        row for _, row in analyze(data, "y ~ x").predict(pd.DataFrame({"x": [edge - sd / 2, edge + sd]})).iterrows()
    )
    assert inside.pi_low > inside.pi_low_classical
    assert far.pi_low == approx(far.pi_low_classical)
    assert far.pi_high > far.pi_high_classical
