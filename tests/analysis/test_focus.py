"""Each value in focus_reference.json stands beside its command in focus_reference.R."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from regreport import analyze
from regreport.errors import RegreportError
from tests.support import assert_same, column, load, penguins, sample

R = load(Path(__file__).with_name("focus_reference.json"))
DATA = penguins().assign(w=lambda d: 1 + d.bill_depth_mm % 3, site=lambda d: (d.index + 1) % 45)
CROSSED = "bill_depth_mm ~ island * sex + island * body_mass_g + ns(flipper_length_mm, 3)"
LOGGED = "log(body_mass_g) ~ species * sex + bill_length_mm"
CURVED = "body_mass_g ~ ns(bill_length_mm, 3) * sex + species"
PAIRS, EQUAL = {"contrasts": "pairwise"}, {"average": "equal"}


def fit(formula, variable, settings=None, data=DATA, **more):
    focus = {"variable": variable} | (settings or {})
    return analyze(data, formula, focus=focus, **{"standard_errors": "classical"} | more).focus


def assert_contrasts(found, expected):
    """emmeans integrates Dunnett's distribution to three digits."""
    for key in ("estimate", "std_error"):
        assert column(found, key) == approx(expected[key], rel=1e-7)
    assert column(found, "p_adjusted") == approx(expected["p_adjusted"], rel=2e-3, abs=2e-5)
    for key in ("ci_low", "ci_high"):
        assert (np.abs(column(found, key) - expected[key]) < 5e-3 * column(found, "std_error")).all()


@pytest.mark.parametrize(
    ("name", "formula", "variable", "settings", "more"),
    [
        ("equal_tukey", CROSSED, "island", EQUAL | PAIRS, {}),
        ("equal_dunnett", CROSSED, "island", EQUAL, {}),
        ("equal_holm", CROSSED, "island", EQUAL | PAIRS | {"adjust": "holm"}, {}),
        ("equal_hc3", CROSSED, "island", EQUAL | PAIRS, {"standard_errors": "hc3"}),
        ("rows_dunnett", CROSSED, "island", {}, {}),
        ("rows_cluster", CROSSED, "island", PAIRS, {"standard_errors": "cluster", "cluster": "site"}),
        ("weighted_log_equal", LOGGED, "species", EQUAL | PAIRS, {"weights": "w"}),
        ("weighted_log_rows", LOGGED, "species", PAIRS, {"weights": "w"}),
        ("at_equal", CURVED, "bill_length_mm", EQUAL | {"at": [38, 45, 50]}, {}),
    ],
)
def test_means_and_contrasts_are_those_of_emmeans(name, formula, variable, settings, more):
    found = fit(formula, variable, settings, **more)
    assert column(found.means, "estimate") == approx(R[name]["mean"], rel=1e-8)
    assert column(found.means, "std_error") == approx(R[name]["mean_se"], rel=1e-7)
    assert_contrasts(found.contrasts, R[name])


def test_a_log_response_gives_ratios():
    first = fit(LOGGED, "species", PAIRS, weights="w").contrasts[0]
    expected = R["weighted_log_rows"]
    assert first.ratio == approx(np.exp([expected[key][0] for key in ("estimate", "ci_low", "ci_high")]), rel=1e-5)


def test_a_number_gets_its_average_step_and_a_test_of_its_curve():
    (step,) = fit(CURVED, "bill_length_mm", variables={"bill_length_mm": {"per": 2}}).contrasts
    assert [step.level, step.estimate, step.std_error] == approx([2, *R["step"]["estimate"], *R["step"]["std_error"]])
    bend = fit("body_mass_g ~ ns(bill_length_mm, 4) + sex", "bill_length_mm").nonlinearity
    assert {key: getattr(bend, key) for key in R["nonlinearity"]} == approx(
        {key: value[0] for key, value in R["nonlinearity"].items()}, rel=1e-6
    )


@pytest.mark.parametrize("average", ["rows", "equal"])
def test_a_straight_focus_steps_by_its_coefficient(average):
    found = analyze(sample(), "y ~ x + z + g", focus={"variable": "x", "average": average})
    assert found.focus.contrasts[0].estimate == approx(found.coefficients[1].estimate)


@pytest.mark.parametrize("term", ["x", "log(x)", "I(x > 10)"])
def test_a_curve_that_cannot_be_straightened_or_bent_has_no_test(term):
    assert fit(f"y ~ {term} + z", "x", data=sample()).nonlinearity is None


def test_subgroups_of_a_crossed_model():
    found = fit(CROSSED, "island", EQUAL | PAIRS | {"within": "sex"})
    assert_contrasts(found.subgroups, R["equal_by_sex"])
    males = [own for own in fit(CROSSED, "island", PAIRS).subgroups if own.group == "male"]
    assert_contrasts(males, R["rows_male"])
    counts = DATA[DATA.sex == "male"].island.value_counts()
    assert [(own.n_level, own.n_versus) for own in males] == [(counts[o.level], counts[o.versus]) for o in males]


def test_subgroups_come_from_their_own_model_and_leave_the_main_one_alone():
    formula = "body_mass_g ~ sex + species + flipper_length_mm"
    found = fit(formula, "sex", {"within": "species"})
    assert_contrasts(found.subgroups, R["added"])
    (test,) = found.interactions
    assert [test.df, test.f, test.p_value] == approx([value[0] for value in R["interaction"].values()], rel=1e-6)
    gappy = DATA.assign(island=DATA.island.where(DATA.index % 4 > 0))
    with_gaps = fit(formula, "sex", {"within": "island"}, data=gappy)
    assert with_gaps.contrasts == fit(formula, "sex").contrasts
    assert sum(own.n for own in with_gaps.subgroups) == with_gaps.interactions[0].n == gappy.island.count()


def test_a_nested_coding_tests_the_same_interaction():
    nested, crossed = (fit(f"body_mass_g ~ {terms}", "sex") for terms in ("species / sex", "species * sex"))
    assert nested.interactions[0].f == approx(crossed.interactions[0].f)
    assert nested.contrasts[0].std_error == approx(crossed.contrasts[0].std_error)


def test_a_number_is_cut_where_its_label_says():
    data = sample()
    low, high = fit("y ~ x + z", "x", {"within": "t"}, data=data).subgroups
    cut = float(low.group.removeprefix("Up to "))
    assert (low.n, high.n) == ((data.t <= cut).sum(), (data.t > cut).sum())


def test_what_no_row_can_show_is_a_gap():
    found = fit("body_mass_g ~ species + sex", "species", {"within": "island"})
    known = {(own.group, own.level) for own in found.subgroups if np.isfinite(own.estimate)}
    assert known == {("Biscoe", "Gentoo"), ("Dream", "Chinstrap")}
    aliased = fit("body_mass_g ~ species * island", "species", aliased="drop")
    assert np.isnan(column(aliased.contrasts, "estimate")).all()
    copied = fit("y ~ copy + x", "x", data=sample().assign(copy=lambda d: 2 * d.x), aliased="drop")
    assert np.isnan([copied.contrasts[0].estimate, copied.contrasts[0].p_value]).all()


@pytest.mark.parametrize("seed", range(3))
def test_coding_and_batches_change_nothing(seed, monkeypatch):
    data = sample(150, seed).assign(treated=lambda d: 1 * (d.g == "b"))
    whole = analyze(data, "y ~ C(treated) * ns(x, 2) + z", focus="treated", weights="w").to_dict()["focus"]
    monkeypatch.setattr("regreport.model.design.BLOCK_ROWS", 37)
    for terms in ("treated * ns(x, 2) + z", "ns(x, 2) * C(treated) + z"):
        assert_same(whole, analyze(data, f"y ~ {terms}", focus="treated", weights="w").to_dict()["focus"], 1e-6)


def test_a_focus_inside_an_expression_is_averaged_row_by_row():
    data = sample()
    inside, crossed = (fit(f"y ~ x + z + {term}", "x", {"at": [8, 12]}, data=data) for term in ("I(x * z)", "x:z"))
    assert column(inside.means, "estimate") == approx(column(crossed.means, "estimate"))


def test_a_trial_takes_robust_errors_whatever_its_outcome():
    assert analyze(sample(), "y ~ g + x", focus={"variable": "g", "randomised": True}).fit.standard_errors == "cr2"


@pytest.mark.parametrize(
    ("focus", "message"),
    [
        ("z", "z is not a predictor"),
        ("nothing", "nothing"),
        ({"variable": "g", "at": [1, 2]}, "is a category"),
        ({"variable": "x", "at": [1]}, "two or more"),
        ({"variable": "x", "at": [-1, 5]}, "undefined"),
        ({"variable": "g", "within": "y"}, "is the response"),
        ({"variable": "g", "within": "id"}, "limit"),
        ("c", "limit for a focus"),
    ],
)
def test_a_focus_that_cannot_be_answered_says_why(focus, message):
    with pytest.raises(RegreportError, match=message):
        analyze(sample(), "y ~ g + log(x) + C(c)", focus=focus)
