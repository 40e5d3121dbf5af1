import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx

from regreport import analyze
from tests.support import TEXTBOOK, codes, penguins, sample

N = 3000
DATA = sample(N)
NOISE = np.random.default_rng(9).normal(size=N)
WANDER = np.convolve(np.random.default_rng(5).normal(size=N), np.ones(4) / 2, "same")


def test_a_sound_model_is_cleared():
    found = analyze(sample(30_000), "y ~ x + z + g", order="t")
    assert [item.verdict for _, item in found.assumptions.items()] == ["ok"] * 4
    assert (found.findings, {item.status for item in found.trust.answers.values()}) == ([], {"holds"})


@pytest.mark.parametrize(
    ("y", "settings", "name", "along"),
    [
        (np.exp(DATA.x / 5 + NOISE / 5), {}, "equal_variance", "x"),
        (np.exp(DATA.x / 50 + NOISE), {}, "normality", ""),
        (DATA.x + WANDER, {"order": "t"}, "independence", "t"),
        (DATA.x + NOISE + NOISE[DATA.c], {"cluster": "c"}, "independence", "c"),
    ],
)
def test_each_remedy_allows_for_its_problem(y, settings, name, along):
    data, settings = DATA.assign(y=y), {"formula": "y ~ x + z + g"} | TEXTBOOK | settings
    found = getattr(analyze(data, **settings).assumptions, name)
    assert (found.verdict, found.along, found.allowed_for) == ("problem", along, False)
    mended = getattr(analyze(data, **settings | yaml.safe_load(found.remedy)).assumptions, name)
    assert (mended.allowed_for, mended.remedy) == (True, "")


@pytest.mark.parametrize(
    ("y", "name", "along"),
    [
        (DATA.x + (DATA.z - 3) ** 2 + NOISE - 50, "linearity", "z"),
        (np.exp(DATA.x / 5 + NOISE / 5), "equal_variance", "x"),
    ],
)
def test_the_advice_mends_its_problem(y, name, along):
    found = analyze(DATA.assign(y=y), "y ~ x + z + g")
    before = getattr(found.assumptions, name)
    assert (before.verdict, before.along, found.trust.predictions.status) == ("problem", along, "doubtful")
    assert getattr(analyze(DATA.assign(y=y), found.advice.formula).assumptions, name).verdict != "problem"


def test_unequal_variance_alone_is_no_curve_and_hides_none():
    def verdict(seed, bend):
        rng = np.random.default_rng(seed)
        x = rng.exponential(size=150)
        data = pd.DataFrame({"x": x, "y": x + bend * x**2 + x**1.5 * rng.normal(size=150)})
        return analyze(data, "y ~ x", **TEXTBOOK).assumptions.linearity.verdict

    assert [verdict(seed, bend=0) for seed in range(20)].count("problem") <= 1
    assert [verdict(seed, bend=3) for seed in range(10)].count("problem") >= 8


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("own_slopes", [True, False])
def test_a_cluster_that_is_a_predictor_is_judged_by_the_standard_errors(weights, own_slopes):
    data = DATA.assign(c=DATA.t % 60)
    data["y"] = NOISE / np.sqrt(data.w if weights else 1) + (data.x - 10) * (NOISE[data.c] / 5 if own_slopes else 1)
    found = analyze(data, "y ~ x + C(c)", cluster="c", weights=weights)
    slope, dependence = found.coefficients[1], found.assumptions.independence
    assert (dependence.verdict == "problem") == own_slopes
    assert dependence.size == approx(max(slope.std_error / slope.classical_std_error, 1))


def test_spread_between_levels():
    found = analyze(DATA.assign(y=DATA.x + NOISE * np.where(DATA.g == "b", 2, 1)), "y ~ x + g").assumptions
    assert (found.equal_variance.along, found.equal_variance.size) == ("g", pytest.approx(2, rel=0.1))


SMALL = sample(60)
WIDE = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 21))).add_prefix("v")


@pytest.mark.parametrize(
    ("code", "data", "formula", "settings"),
    [
        ("binary_response", SMALL, "I(y > 38) ~ x", {}),
        ("collinearity", SMALL.assign(near=SMALL.x + NOISE[:60] / 50), "y ~ x + near", {}),
        ("many_excluded", SMALL.assign(x=SMALL.x.where(SMALL.t > 15)), "y ~ x", {}),
        ("few_rows", WIDE, "v0 ~ .", {}),
        ("overfitting", WIDE, "v0 ~ .", {}),
        ("selection", SMALL, "y ~ x + w", {"selection": "forward"}),
        ("influential_rows", SMALL.assign(y=SMALL.y.where(SMALL.t > 0, 700)), "y ~ x + z", {}),
        ("marker_level", SMALL.replace({"g": {"c": "None"}}), "y ~ g", {}),
        ("repeated_ids", SMALL, "y ~ x", {"id": "c"}),
        ("few_clusters", SMALL, "y ~ x", {"cluster": "c", "standard_errors": "cluster"}),
        ("undercoverage", DATA.assign(y=DATA.x + NOISE * DATA.x**2 / 99), "y ~ x", TEXTBOOK | {"split": {}}),
        ("sign_reversal", penguins(), "body_mass_g ~ bill_depth_mm + species", {}),
    ],
)
def test_finding(code, data, formula, settings):
    assert code in codes(analyze(data, formula, **settings))


def test_a_square_is_not_collinear_with_its_own_variable():
    assert "collinearity" not in codes(analyze(SMALL, "y ~ x + x^2 + x:z + z"))


def test_precomputed_squares_get_no_separate_effect():
    found = analyze(SMALL.assign(x2=SMALL.x**2), "y ~ x + x2 + z")
    assert [effect.name for effect in found.effects] == ["z"]
    assert "collinearity" not in codes(found)


def test_ties_in_a_tail_go_by_id():
    data = SMALL.assign(id=np.arange(60)[::-1] + 1)
    tail = analyze(data, "y ~ g", id="id").deciles.train.high
    assert [int(row["id"]) for row in tail.rows] == sorted(data.id[data.g == data.groupby("g").y.mean().idxmax()])[:6]
    assert tail.tied > 0


def test_selection_keeps_main_effects_under_their_interaction():
    data = DATA.assign(y=(DATA.x - 10) * (DATA.z - 3) + NOISE, x=DATA.x - 10, z=DATA.z - 3)
    for method in ("backward", "best"):
        assert analyze(data, "y ~ x * z + w", selection={"method": method, "criterion": "bic"}).selection.dropped == [
            "w"
        ]


def test_a_wave_and_a_bow_are_not_cleared():
    month = DATA.t % 48
    wave = analyze(DATA.assign(m=month, y=0.2 * month + 3 * np.sin(month * np.pi / 3) + NOISE), "y ~ m")
    assert (wave.assumptions.linearity.verdict, wave.trust.predictions.status) == ("problem", "doubtful")
    bow = analyze(DATA.assign(y=DATA.z + NOISE * (1 + np.abs(DATA.z - 3))), "y ~ z").assumptions.equal_variance
    assert (bow.verdict, bow.shape) == ("problem", "ends")


def test_an_effect_spans_values_that_the_model_tells_apart():
    (step,) = analyze(DATA.assign(y=10 * (DATA.z > 4.4) + NOISE), "y ~ I(z > 4.4)").effects
    assert step.estimate == pytest.approx(10, abs=0.2)
    assert analyze(DATA.assign(x=np.exp(4 * NOISE)), "y ~ x + log(x)").effects[0].start > 0
