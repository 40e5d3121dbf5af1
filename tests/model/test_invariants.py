"""What must not change the results."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from regreport import analyze, parallel
from regreport.data import store
from regreport.data.readers import columnar
from regreport.model import design
from tests.support import assert_same, column, sample

FORMULA = "y ~ ns(x, 3) + center(z) * g"
MODELS = [
    {},
    {"order": "c", "standard_errors": "ewc"},
    {"standard_errors": "cr2", "intervals": "calibrated"},
    {"order": "c", "intervals": "calibrated"},
    {"weights": "w", "cluster": "c"},
    {"order": "t", "standard_errors": "hac"},
    {"selection": "stepwise"},
]
seeds = st.integers(0, 999)


@settings(max_examples=24)
@given(seeds, st.integers(3, 90), st.integers(2, 50), st.integers(1, 4), st.sampled_from(MODELS))
def test_batch_size_workers_and_spilling(seed, piece, block, workers, model):
    data, options = sample(150, seed), model | {"split": {}, "id": "id"}
    whole = analyze(data, FORMULA, **options).to_dict()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(columnar, "piece_rows", lambda _: piece)
        patch.setattr(design, "BLOCK_ROWS", block)
        patch.setattr(parallel, "core_count", lambda: workers)
        patch.setattr(store, "MEMORY_BYTES", 2000)
        assert_same(whole, analyze(data, FORMULA, **options).to_dict(), 1e-6)


@settings(max_examples=8)
@given(seeds)
def test_order_of_rows_with_ids(seed):
    data = sample(120, seed)
    one, other = (analyze(d, FORMULA, id="id", split={}) for d in (data, data.sample(frac=1, random_state=seed)))
    for key in ("fit", "coefficients", "validation", "cross_validation", "assumptions"):
        assert_same(one.to_dict()[key], other.to_dict()[key])
    assert [row["id"] for row in one.deciles.test.low.rows] == [row["id"] for row in other.deciles.test.low.rows]


@settings(max_examples=8)
@given(seeds, st.sampled_from([1e-6, 100, 1e9]))
def test_scaling_all_weights(seed, factor):
    data = sample(120, seed)
    one, other = (analyze(d, FORMULA, weights="w", split={}) for d in (data, data.assign(w=data.w * factor)))
    for key in ("coefficients", "validation", "deciles", "assumptions", "calibration"):
        assert_same(one.to_dict()[key], other.to_dict()[key], 1e-6)


@settings(max_examples=12)
@given(seeds, st.sampled_from([(1e3, 1.7e12), (1e-9, 0), (1e12, 0), (1, -2020)]))
def test_shifting_and_scaling_a_predictor(seed, change):
    data = sample(80, seed)
    one, other = (analyze(d, "y ~ x + z + g") for d in (data, data.assign(x=data.x * change[0] + change[1])))
    assert column(one.coefficients[1:], "t") == approx(column(other.coefficients[1:], "t"), rel=1e-6)
    assert other.collinearity.condition_number == approx(one.collinearity.condition_number)
    assert other.effects[0].estimate / other.effects[0].end * change[0] == approx(one.effects[0].estimate)


def test_reference_level():
    one, other = (analyze(sample(), "y ~ x * g", variables={"g": {"reference": level}}) for level in "ac")
    assert other.coefficients[2].term == "g[a]"
    for name in ("ss_type2", "f"):
        assert column(one.terms, name) == approx(column(other.terms, name))


def test_a_row_scores_the_same_alone():
    data = sample()
    found = analyze(data, "y ~ poly(x, 2) + scale(z) * g")
    assert found.predict(data[7:8]).pi_low[7] == approx(found.predict(data).pi_low[7], rel=1e-12)


def test_test_rows_teach_nothing():
    data = sample().assign(side=np.where(np.arange(200) < 150, "train", "test"))
    edited = data.copy()
    edited.loc[160, ["x", "z", "y", "g"]] = [77.7, -40, 1e6, "new"]
    edited.loc[161, "x"] = 77.7
    one, other = (analyze(d, FORMULA, split={"method": "column", "column": "side"}) for d in (data, edited))
    assert (one.coefficients[1:], one.fitted.design.learned) == (other.coefficients[1:], other.fitted.design.learned)
    assert (other.validation.n, other.validation.unscored) == (49, 1)
    assert other.validation.extrapolations == one.validation.extrapolations + 1
