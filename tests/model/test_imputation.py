"""The draws of multiple imputation, before any pooling by the product."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from benchmarks.imputation import simulate
from regreport import limits
from regreport.errors import DataError, ModelError
from regreport.model.imputation.regression import draw_regression
from regreport.parallel import Pool
from tests.model.imputed import completed, least_squares, pooled
from tests.support import penguins, sample

# From mice_reference.R, with m = 200: the estimate, its standard error, and its variance between imputations.
MICE = [
    (17.590, 3.2311, 2.7596),
    (77.363, 21.7501, 103.9267),
    (444.349, 48.1717, 371.7228),
    (-69.791, 50.7859, 549.4810),
    (1169.422, 131.5488, 4175.6526),
]


def holed(frame, names="xzg", share=0.2):
    rng = np.random.default_rng(5)
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < share) for name in names})


def test_main_effects_agree_with_mice():
    frame = penguins()
    row = frame.index + 1
    frame.loc[(row % 3 == 0) & (frame.body_mass_g > 3600), "flipper_length_mm"] = None
    for name, step in {"bill_depth_mm": 5, "sex": 7, "species": 11}.items():
        frame.loc[row % step == 0, name] = None
    fits = [
        least_squares(
            f.body_mass_g,
            [f.flipper_length_mm, f.bill_depth_mm, f.sex == "male", f.species == "Chinstrap", f.species == "Gentoo"],
        )
        for f in completed(frame, "body_mass_g ~ flipper_length_mm + bill_depth_mm + sex + species", m=60)
    ]
    (estimates, errors, _), (theirs, their_errors, between) = pooled(fits), np.transpose(MICE)
    assert (np.abs(estimates - theirs) < 3 * np.sqrt(between * (1 / 60 + 1 / 200))).all(), estimates
    assert errors == pytest.approx(their_errors, rel=0.1)


@pytest.mark.parametrize("name", ["main", "interaction", "levels", "spline", "weights", "absorbed"])
def test_estimates_are_unbiased_where_values_are_missing_at_random(name):
    errors, reach = simulate(name, seed=1, rows=8000, m=5)
    assert (np.abs(errors) < 1.5 * reach).all()


@pytest.mark.parametrize("formula", ["y ~ x + z + g", "y ~ x * g + ns(z, 3)"])
def test_draws_depend_on_the_seed_and_not_on_workers_or_the_order_of_rows(formula):
    frame = holed(sample())
    first = completed(frame, formula, id="id", m=3)
    with ThreadPoolExecutor(3) as threads:
        again = completed(frame.sample(frac=1, random_state=0), formula, id="id", m=3, pool=Pool(threads, 3))
    for one, other in zip(first, again, strict=True):
        pd.testing.assert_frame_equal(one, other.sort_index())
        assert one.notna().all(axis=None)
        assert one.x.isin(frame.x).all()
        pd.testing.assert_frame_equal(one.where(frame.notna()), frame)
    assert not first[0].equals(first[1])
    assert not first[0].equals(completed(frame, formula, id="id", m=2, seed=2)[0])


def test_test_rows_teach_nothing():
    frame = holed(sample()).assign(side=["train", "test"] * 100)
    spoiled = frame.assign(x=frame.x + 50 * (frame.side == "test"))
    one, other = (
        completed(own, "y ~ x * z", m=2, split={"method": "column", "column": "side"})[0] for own in (frame, spoiled)
    )
    pd.testing.assert_series_equal(one.x[::2], other.x[::2])
    assert one.x[::2].notna().all()


@pytest.mark.parametrize("formula", ["y ~ z + g", "y ~ z * g"])
def test_an_auxiliary_column_with_gaps_sharpens_the_draws(formula):
    whole = sample(400).assign(proxy=lambda f: f.z + np.random.default_rng(1).normal(0, 0.05, 400))
    frame = holed(whole, ["z", "proxy"])
    helped = frame.z.isna() & frame.proxy.notna()
    drawn = completed(frame, formula, m=2, auxiliary=["proxy"])[0]
    assert (drawn.z - whole.z)[helped].std() < 0.2


def test_no_draw_leaves_the_formula_undefined():
    frame = holed(sample().assign(x=lambda f: f.z + np.random.default_rng(1).exponential(0.3, 200)), "xz")
    assert all((own.x > own.z).all() for own in completed(frame, "y ~ log(x - z) + g"))


def test_an_observed_value_that_is_undefined_is_named():
    frame = sample()
    frame.loc[6, ["x", "z"]] = None, 0
    with pytest.raises(DataError, match=r"undefined or infinite in 1 incomplete row: 7\."):
        completed(frame, "y ~ x + log(z)")


def test_ten_rows_with_constant_and_collinear_columns():
    frame = sample(10).assign(twice=lambda f: 2 * f.z, one=1.0)
    frame.loc[1, "x"], frame.loc[2, "g"], frame.loc[3, "one"] = None, None, None
    frames = completed(frame, "y ~ x + z + g + twice + one", m=10)
    assert all(own.notna().all(axis=None) for own in frames)
    assert len({own.x[1] for own in frames}) > 1


def test_a_rare_level_stays_rare_even_if_only_incomplete_rows_have_it():
    frame = holed(sample(400), "g")
    frame.loc[0, ["g", "x"]] = "rare", None
    drawn = pd.concat(own.g[frame.g.isna()] for own in completed(frame, "y ~ x * z + g", m=10))
    assert (drawn == "rare").mean() < 0.02


def test_donors_that_tie_are_all_used():
    frame = holed(sample(600).assign(y=lambda f: 1.0 * (f.y > 37)), "z")
    assert completed(frame, "y ~ z + g", m=2)[0].z[frame.z.isna()].nunique() > 70


def test_a_column_that_describes_the_cluster_takes_its_value_there():
    whole = sample().assign(size=lambda f: f.c * 7 % 23)
    frame = whole.assign(size=whole["size"].mask(whole.t % 7 == 0))
    assert (completed(frame, "y ~ x + size", m=2, cluster="c")[0]["size"] == whole["size"]).all()
    frame.loc[frame.c == 3, "size"] = None
    with pytest.raises(ModelError, match="size has one value for each c"):
        completed(frame, "y ~ x + size", cluster="c")


def test_a_column_that_is_nearly_empty_is_refused():
    with pytest.raises(ModelError, match="x has too few values"):
        completed(holed(sample(), "x", share=0.95), "y ~ x + z")


@pytest.mark.parametrize("limit", ["IMPUTATION_CELLS", "IMPUTATION_COLUMNS", "IMPUTED_LEVEL_COEFFICIENTS"])
def test_limits_are_enforced(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(ModelError, match="the limit is 5"):
        completed(holed(sample()), "y ~ x + z + g")


@pytest.mark.parametrize("repeats_a_column", [False, True])
def test_a_wide_regression_is_drawn_around_least_squares_with_its_covariance(repeats_a_column):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 30)).cumsum(axis=1)
    x = np.column_stack([np.ones(400), x, *[x[:, 0] + x[:, 1]] * repeats_a_column])
    y = x[:, 1] + rng.normal(size=400)
    both = np.column_stack([x, y])
    draws = [draw_regression(both.T @ both, 400, np.arange(1, x.shape[1]), x.shape[1], rng) for _ in range(1500)]
    slopes, inverse = np.linalg.lstsq(x, y)[0], np.linalg.pinv(x.T @ x, rcond=1e-12)
    variance = ((y - x @ slopes) ** 2).sum() / (400 - 31 - 2)
    assert draws[0].fitted[:-1] == pytest.approx(slopes, abs=1e-8)
    assert np.var([own.drawn[:-1] for own in draws], axis=0) == pytest.approx(variance * np.diag(inverse), rel=0.15)
