"""A compared model has its own rows and errors, and leaves the main model alone."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import analyze
from regreport.errors import RegreportError
from regreport.results.stored import plain
from tests.support import TEXTBOOK, assert_same, column, sample

MAIN = "y ~ x + g"


def gappy(n=200):
    """z, h and c are each missing in rows of their own."""
    data = sample(n).assign(h=np.resize(["p", "q", "r", "q", "p"], n), k=np.arange(n) % 3)
    return data.assign(z=data.z.mask(data.t % 7 == 0), h=data.h.mask(data.t % 9 == 1), c=data.c.mask(data.t % 11 == 2))


def assert_fits(model, oracle):
    """statsmodels puts the terms in another order."""
    assert model.n == oracle.nobs
    assert model.r_squared == approx(oracle.rsquared)
    assert sorted(column(model.estimates, "estimate")) == approx(sorted(oracle.params))
    assert sorted(column(model.estimates, "std_error")) == approx(sorted(oracle.bse))


@pytest.mark.parametrize(
    "settings",
    [{}, {"split": {}}, {"order": "t", "split": {}}, {"weights": "w", "selection": "backward"}, {"focus": "g"}],
)
@pytest.mark.parametrize("formula", [MAIN, "y ~ ."])
def test_the_main_model_is_left_alone(formula, settings):
    data = gappy() if formula == MAIN else sample().drop(columns="id")
    compare = {"Curved": "log(y) ~ ns(z, 3) + g", "Clustered": {"formula": "y ~ x + g", "cluster": "c"}}
    compare |= {"More": "y ~ x + g + h + C(k)"} if formula == MAIN else {}
    alone, beside = (plain(analyze(data, formula, compare=own, **settings).results) for own in ({}, compare))
    assert_same(alone | {"comparison": None}, beside | {"comparison": None}, tolerance=1e-12)


def test_each_model_has_its_own_rows_and_errors():
    data = gappy()
    compare = {
        "More": "y ~ x + g + z + h",
        "Robust": {"formula": "y ~ z", "standard_errors": "hc3"},
        "Clustered": {"formula": MAIN, "cluster": "c"},
    }
    main, more, robust, clustered = analyze(data, MAIN, compare=compare, weights="w", **TEXTBOOK).comparison.models
    assert_fits(main, smf.wls(MAIN, data, weights=data.w).fit())
    assert_fits(more, smf.wls("y ~ x + g + z + h", data, weights=data.w).fit())
    rows = data.dropna(subset="z")
    assert_fits(robust, smf.wls("y ~ z", rows, weights=rows.w).fit(cov_type="HC3"))
    rows = data.dropna(subset="c")
    assert_fits(clustered, smf.wls(MAIN, rows, weights=rows.w).fit(cov_type="cluster", cov_kwds={"groups": rows.c}))
    assert (clustered.standard_errors, clustered.cluster, clustered.clusters) == ("cluster", "c", 50)


def test_errors_are_the_main_model_s_by_default():
    compare = {"Same": "y ~ x", "Other": {"formula": "y ~ x", "standard_errors": "classical"}}
    models = analyze(sample(), MAIN, compare=compare, cluster="c").comparison.models
    assert [(own.standard_errors, own.cluster) for own in models] == [*[("cluster", "c")] * 2, ("classical", None)]


def test_errors_along_an_order_are_those_of_a_run_on_the_same_rows():
    data, settings = gappy(), {"order": "t", "standard_errors": "ewc"}
    other = analyze(data, MAIN, compare={"More": "y ~ z"}, **settings).comparison.models[1]
    assert_same(plain(other.estimates), plain(analyze(data, "y ~ z", **settings).coefficients))


def test_measures_of_fit_are_on_the_rows_that_all_share():
    data = gappy()
    found = analyze(data, MAIN, compare={"Larger": f"{MAIN} + z", "Other": "y ~ h"}).comparison
    shared = data.dropna(subset=["z", "h"])
    oracles = [smf.ols(own.formula, shared).fit() for own in found.models]
    assert found.n == len(shared) < min(own.n for own in found.models)
    assert column(found.models, "aic") == approx([own.aic + 2 for own in oracles])
    assert column(found.models, "press") == approx([own.get_influence().ess_press for own in oracles])
    assert found.models[1].f == approx(oracles[1].compare_f_test(oracles[0])[0])


@pytest.mark.parametrize("settings", [{}, {"selection": "backward"}])
def test_shared_rows_keep_their_side_of_the_split(settings):
    data = gappy().assign(side=np.resize(["train", "train", "test"], 200))
    settings = settings | {"split": {"method": "column", "column": "side"}, "compare": {"Other": "log(y) ~ z"}}
    found = analyze(data, f"{MAIN} + w", **settings).comparison.models[0]
    train, test = (data.dropna(subset="z").query(f"side == '{side}'") for side in ("train", "test"))
    errors = test.y - smf.ols(found.formula, train).fit().predict(test)
    assert (found.test_n, found.test_rmse) == (len(test), approx(np.sqrt((errors**2).mean())))


def test_models_that_share_no_row_are_still_set_side_by_side():
    data = sample()
    data = data.assign(z=data.z.mask(data.t < 100), w=data.w.mask(data.t >= 100))
    found = analyze(data, MAIN, compare={"Late": "y ~ z", "Early": "y ~ w"}).comparison
    assert (found.n, [own.n for own in found.models]) == (None, [200, 100, 100])
    assert np.isnan(column(found.models, "aic")).all()


def test_contrasts_are_those_of_a_run_on_the_same_rows():
    data, other = gappy(), "log(y) ~ g * z + C(k)"
    for average in ("rows", "equal"):
        focus = {"variable": "g", "adjust": "holm", "average": average}
        formula = other if average == "rows" else "log(y) ~ g * C(k) + z"
        models = analyze(data, MAIN, focus=focus, compare={"Other": formula, "Without": "y ~ x"}).comparison.models
        assert_same(plain(models[1].contrasts), plain(analyze(data, formula, focus=focus).focus.contrasts))
        assert models[2].contrasts == []


def test_a_level_that_a_model_s_rows_lack_gets_no_number():
    data = sample()
    data = data.assign(z=data.z.mask(data.g == "a"))
    focus, variables = {"variable": "g", "contrasts": "pairwise"}, {"g": {"reference": "a"}}
    other = analyze(data, MAIN, focus=focus, variables=variables, compare={"Z": "y ~ g + z"}).comparison.models[1]
    slope = smf.ols("y ~ g + z", data.dropna()).fit().params["g[T.c]"]
    assert column(other.contrasts, "estimate") == approx([np.nan, np.nan, slope], nan_ok=True)
    assert other.references == {"g": "b"}


@pytest.mark.parametrize(("at", "levels"), [([0, 2, 5], ["C(k)[T.2]", None]), ([], [None])])
def test_a_numeric_focus_that_another_model_takes_as_a_category(at, levels):
    data = gappy()
    other = analyze(data, "y ~ k", focus={"variable": "k", "at": at}, compare={"C": "y ~ C(k)"}).comparison.models[1]
    slopes = smf.ols("y ~ C(k)", data).fit().params
    assert column(other.contrasts, "estimate") == approx([slopes.get(name, np.nan) for name in levels], nan_ok=True)


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("y ~ log(x - 10)", "compare.Other: log(x - 10) is undefined"),
        ("y ~ empty", "compare.Other: None of the rows"),
        ({"formula": "y ~ x", "cluster": "one"}, "compare.Other: All training rows are in one cluster"),
        ({"formula": "y ~ x", "cluster": "firm"}, "compare.Other.cluster"),
        ({"formula": "y ~ x", "standard_errors": "cluster"}, "need a cluster"),
        ({"formula": "y ~ x", "standard_errors": "hac"}, "model.order"),
        ({"formula": "y ~ x", "standard_errors": "hc1", "cluster": "c"}, "make no use of `cluster`"),
    ],
)
def test_what_is_wrong_with_a_compared_model_is_laid_at_its_door(other, said):
    with pytest.raises(RegreportError, match=re.escape(said)):
        analyze(sample().assign(empty=np.nan, one=1), MAIN, compare={"Other": other})


def test_without_rows_no_model_gives_a_few_away():
    data = sample().assign(h=["lone", *["p", "q"] * 99, "p"])
    data = data.assign(z=data.z.mask(data.t == 3), w=data.w.mask(data.t < 30))
    compare = {"One fewer": "y ~ z", "Rare": "y ~ h", "Many fewer": "y ~ w"}
    found = analyze(data, MAIN, compare=compare, report={"row_level": False}).comparison
    assert [(own.withheld, len(own.estimates)) for own in found.models] == [(False, 4), *[(True, 0)] * 2, (False, 2)]
    assert np.isnan([found.models[1].r_squared, found.models[1].aic]).all()
    assert "lone" not in str(plain(found))


def test_without_rows_the_shared_rows_give_none_away():
    data = sample()
    data = data.assign(z=data.z.mask(data.t < 30), w=data.w.mask(data.t.between(29, 60)))
    found = analyze(data, MAIN, compare={"Z": "y ~ z", "W": "y ~ w"}, report={"row_level": False}).comparison
    assert (found.n, [own.withheld for own in found.models]) == (None, [False] * 3)
