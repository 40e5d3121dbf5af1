"""A factor with many levels takes shorter ways through the same arithmetic."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import analyze
from regreport.analysis import collinearity
from regreport.model import design
from tests.support import assert_same, sample


def levelled():
    data, rng = sample(1500), np.random.default_rng(1)
    level = rng.permutation(np.arange(1500) % 220)
    return data.assign(site=[f"s{n:03}" for n in level], y=data.y + np.sin(level))


@pytest.mark.parametrize(
    ("kind", "options"),
    [("classical", {}), ("hc3", {"cov_type": "HC3"}), ("hc1", {"cov_type": "HC1"})],
)
def test_against_statsmodels(kind, options):
    data = levelled()
    found = analyze(data, "y ~ x + site + z", weights="w", standard_errors=kind, intervals="classical")
    assert found.fitted.design.is_sparse
    oracle = smf.wls("y ~ x + site + z", data, weights=data.w).fit(**options)
    ours = [found.coefficients[name.replace("[T.", "[")] for name in oracle.params.index]
    assert [own.estimate for own in ours] == approx(list(oracle.params))
    assert [own.std_error for own in ours] == approx(list(oracle.bse))
    assert found.fit.log_likelihood == approx(oracle.llf)


@pytest.mark.parametrize(
    ("formula", "settings"),
    [
        ("y ~ x + site + g", {"split": {"train": 0.5}}),
        ("y ~ 0 + site + x", {"weights": "w", "standard_errors": "cr2"}),
        ("y ~ site + x", {"order": "t", "standard_errors": "hac"}),
        ("y ~ site + x", {"cluster": "c"}),
    ],
)
def test_every_result_is_that_of_the_dense_way(monkeypatch, formula, settings):
    def results():
        found = analyze(levelled(), formula, **settings).to_dict()
        for dimension in found["collinearity"]["dimensions"]:
            del dimension["shares"]  # arbitrary where eigenvalues are equal
        return found

    short = results()
    monkeypatch.setattr(design, "_MANY_LEVELS", 10**6)
    monkeypatch.setattr(collinearity, "_WIDE", 10**6)
    assert_same(short, results())
