"""Each value in reference.json stands beside its command in reference.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from regreport import analyze
from tests.support import TEXTBOOK, column, load, penguins

R = load(Path(__file__).with_name("reference.json"))
FORMULA = "body_mass_g ~ flipper_length_mm + bill_depth_mm + species + sex"
CROSSED = "body_mass_g ~ flipper_length_mm + species + sex + species:sex + flipper_length_mm:sex"
DATA = penguins().assign(w=lambda d: d.bill_length_mm / 40, nest=lambda d: d.index // 7, t=lambda d: d.index)


@pytest.fixture(params=["plain", "weighted"])
def case(request):
    weights = "w" if request.param == "weighted" else None
    return lambda formula=FORMULA, data=DATA, **more: analyze(data, formula, weights=weights, **TEXTBOOK | more), R[
        request.param
    ]


def test_fit(case):
    fit, r = case
    found = fit(hypotheses=["flipper_length_mm = 20, 2 * bill_depth_mm - sex[male] = 5"])
    assert column(found.coefficients, "estimate") == approx(r["estimate"], rel=1e-9)
    for name in ("r_squared", "adj_r_squared", "aic", "bic", "log_likelihood", "press"):
        assert getattr(found.fit, name) == approx(r[name], rel=1e-9)
    assert column(found.terms, "vif") == approx(r["gvif"], rel=1e-9)
    assert found.hypotheses[0].f == approx(r["hypothesis"], rel=1e-9)
    assert found.collinearity.condition_number == approx(r["condition"], rel=1e-9)


@pytest.mark.parametrize("kind", ["classical", "hc0", "hc1", "hc2", "hc3", "cluster", "hac"])
def test_standard_errors(case, kind):
    fit, r = case
    found = fit(standard_errors=kind, cluster="nest", order="t")
    assert column(found.coefficients, "std_error") == approx(r[kind], rel=1e-8)
    assert column(found.sensitivity, "hc3_std_error") == approx(r["hc3"], rel=1e-8)


def test_cr2(case):
    fit, r = case
    found = fit(standard_errors="cr2")
    for ours, theirs in (("std_error", "cr2"), ("df", "cr2_df"), ("p_value", "cr2_p")):
        assert column(found.coefficients, ours) == approx(r[theirs], rel=1e-8, abs=0)
    assert column(found.coefficients, "classical_std_error") == approx(r["classical"], rel=1e-8)
    assert [found.terms[2].f, found.terms[2].p_value] == approx(r["cr2_species"], rel=1e-8, abs=0)
    assert [found.fit.robust_f, found.fit.robust_f_p_value] == approx(r["cr2_slopes"], rel=1e-8, abs=0)


def test_cr2_on_a_long_table_is_near():
    i = np.arange(1, 2401)
    data = pd.DataFrame({"x": np.sin(i) ** 3, "g": np.select([i <= 5, i <= 155], ["c", "b"], "a"), "y": np.sin(i**2)})
    found = analyze(data, "y ~ x + g", standard_errors="cr2")
    ours = column(found.coefficients, "df")
    assert ours[3] == approx(R["long_df"][3], rel=0.01)
    assert stats.t.ppf(0.975, ours) == approx(stats.t.ppf(0.975, R["long_df"]), rel=0.005)
    assert found.terms[1].f == approx(R["long_f"], rel=0.005)


def test_lack_of_fit_with_few_rows(case):
    few = DATA.iloc[[*range(8), 199]].assign(dose=[1, 1, 2, 2, 3, 3, 4, 4, 5])
    fit, r = case
    (test,) = fit("body_mass_g ~ dose", data=few).assumptions.linearity.tests
    assert [test.statistic, test.p_value] == approx(r["lack_of_fit_few"], rel=1e-8)


def test_sums_of_squares_with_interactions(case):
    fit, r = case
    terms = fit(CROSSED, standard_errors="hc3").terms
    assert column(terms, "ss_type1") == approx(r["type1"], rel=1e-8)
    assert column(terms, "ss_type2") == approx(r["type2"], rel=1e-8)
    assert column(terms, "f") == approx(r["type2_hc3"], rel=1e-8)


def test_influence_and_intervals(case):
    fit, r = case
    found = fit().influence
    assert [row["row"] for row in found.rows] == r["rows"]
    for name in ("leverage", "studentized", "rstudent", "cooks_d", "dffits", "covratio"):
        assert column(found.rows, name) == approx(r[name], rel=1e-8)
    assert list(found.rows[0]["dfbetas"].values()) == approx(r["dfbetas"], rel=1e-8)
    assert found.outlier_p_value == approx(r["outlier_p"], rel=1e-8)
    assert column(found.rows, "ci_low") == approx(r["ci"], rel=1e-9)
    assert column(found.rows, "pi_high") == approx(r["pi"], rel=1e-9)


def test_named_tests(case):
    fit, r = case
    tests = {(t.name.split()[0], t.along): t for _, found in fit(order="t").assumptions.items() for t in found.tests}
    pairs = {
        ("RESET", None): "reset",
        ("Curvature", "bill_depth_mm"): "curvature",
        ("Lack", None): "lack_of_fit",
        ("Breusch-Pagan", None): "breusch_pagan",
        ("Durbin-Watson", "t"): "durbin_watson",
        ("Breusch-Godfrey", "t"): "breusch_godfrey",
    }
    for key, name in pairs.items():
        assert tests[key].statistic == approx(r[name], rel=1e-7), name
    shapiro = tests["Shapiro-Wilk", None]
    assert [shapiro.statistic, shapiro.p_value] == approx(r["shapiro"], rel=1e-6)


def test_best_subsets(case):
    fit, r = case
    found = fit("body_mass_g ~ flipper_length_mm + bill_depth_mm + bill_length_mm + year + sex", selection="best")
    assert column(found.selection.steps[1:], "cp") == approx(r["cp"], rel=1e-8)
    assert len(found.terms) == 1 + np.argmin(r["cp"])


def test_backward_selection():
    formula = "body_mass_g ~ flipper_length_mm + bill_depth_mm + island + year + species * sex"
    assert analyze(DATA, formula, selection="backward").selection.kept == R["backward"]


@pytest.mark.parametrize("term", R["bases"])
def test_bases(term):
    assert column(analyze(DATA, f"body_mass_g ~ {term}").coefficients, "estimate") == approx(R["bases"][term], rel=1e-8)


def test_box_cox():
    found = analyze(DATA.assign(y=(DATA.body_mass_g / 1000) ** 4), "y ~ flipper_length_mm + species + sex")
    assert found.box_cox.power == approx(R["box_cox"], abs=0.005)
    assert not found.box_cox.at_edge


def test_box_cox_has_no_peak_at_the_edge_of_its_grid():
    found = analyze(DATA.assign(y=DATA.flipper_length_mm.rank() ** 0.15), "y ~ bill_length_mm + species").box_cox
    assert (found.power, found.at_edge, found.familiar, np.isnan(found.ci_high)) == (2, True, False, True)
