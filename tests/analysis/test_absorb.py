"""Absorbed effects against fixest (each value stands beside its command in panel_reference.R), and against dummies."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import analyze
from regreport.errors import RegreportError
from tests.support import TEXTBOOK, assert_same, column, load, run

R = load(Path(__file__).with_name("panel_reference.json"))
FORMULA = "y ~ x + z + g"


def noise(i, k):
    return (i * i * k + i * 7919 + k * k) % 10007 / 10007 - 0.5


def panel(n=900, firms=40):
    """Unbalanced, with singletons, and with people who change firms."""
    i = np.arange(n, dtype=float)
    d = pd.DataFrame({"person": np.floor(i**1.25 / n**0.25 / 5), "year": 2000 + (i * i) % 11 + i % 3})
    d["firm"] = np.where(noise(i, 3) > 0.2, np.floor((noise(i, 5) + 0.5) * firms), d.person % firms)
    d["x"] = noise(i, 11) + noise(d.person, 13) + d.year / 50
    d["z"] = noise(i, 17) + noise(d.firm, 19)
    d["w"] = 1 + i % 4
    d["g"] = np.array(["a", "b", "c"])[np.floor(3 * (noise(i, 23) + 0.5)).astype(int)]
    d["state"] = d.person // 3
    effects = 3 * noise(d.person, 13) + noise(d.firm, 29)
    return d.assign(y=d.x - 2 * d.z + (d.g == "b") + effects + noise(i, 31) * (1 + d.w / 2))


DATA = panel()
PAIRED = DATA[DATA.groupby("person").y.transform("size") > 1].reset_index(drop=True)
TWO, THREE = ["person", "year"], ["person", "firm", "year"]
CLUSTERED = {"standard_errors": "cluster"}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("one", {"absorb": "person", "standard_errors": "classical"}),
        ("two", {"absorb": TWO, "cluster": "person"} | CLUSTERED),
        ("robust", {"absorb": TWO, "standard_errors": "hc1"}),
        ("nested", {"absorb": THREE, "cluster": "state", "weights": "w"} | CLUSTERED),
        ("crossing", {"absorb": TWO, "cluster": "firm"} | CLUSTERED),
        ("two_way", {"absorb": TWO, "cluster": TWO, "weights": "w"}),
        ("two_way_firm", {"absorb": TWO, "cluster": ["person", "firm"]}),
        ("iterated", {"absorb": THREE, "cluster": "person", "weights": "w"} | CLUSTERED),
    ],
)
def test_estimates_and_errors_are_those_of_fixest(name, settings):
    data = panel(12000, 1500) if name == "iterated" else DATA
    found, expected = analyze(data, FORMULA, **settings), R[name]
    for key in ("estimate", "std_error", "p_value"):
        assert column(found.coefficients, key) == approx(expected[key], rel=1e-6), key
    fit = found.fit
    assert [fit.n, fit.r_squared, fit.adj_r_squared, fit.within_r_squared] == approx(
        expected["n"] + expected["r_squared"]
    )
    assert found.predict(data[:3]).fitted.tolist() == approx(expected["fitted"], rel=1e-7)
    assert found.rows.excluded == len(data) - fit.n == sum(own.rows for own in found.rows.reasons)


@pytest.mark.parametrize("absorb", [["person"], TWO, THREE])
@pytest.mark.parametrize("errors", ["classical", "hc3"])
def test_all_that_dummies_give_is_the_same(absorb, errors):
    settings = TEXTBOOK | {"weights": "w", "standard_errors": errors}
    found = analyze(PAIRED, FORMULA, absorb=absorb, **settings)
    dummies = analyze(PAIRED, " + ".join([FORMULA, *map("C({})".format, absorb)]), **settings)
    for key in ("estimate", "std_error", "p_value"):
        assert column(found.coefficients, key) == approx(column(dummies.coefficients[1:5], key), rel=1e-7)
    for key in ("r_squared", "adj_r_squared", "press", "aic", "bic", "df_residual", "ss_total", "response_mean"):
        assert getattr(found.fit, key) == approx(getattr(dummies.fit, key)), key
    for key in ("row", "leverage", "cooks_d", "rstudent", "covratio", "pi_low"):
        assert column(found.influence.rows, key) == approx(column(dummies.influence.rows, key), rel=1e-7), key
    mine, theirs = found.predict(PAIRED), dummies.predict(PAIRED)
    assert mine.pi_high.to_numpy() == approx(theirs.pi_high.to_numpy())
    assert (
        mine.ci_low.to_numpy() == approx(theirs.ci_low.to_numpy())
        if errors == "classical"
        else mine.ci_low.isna().all()
    )


def test_a_trimmed_refit_absorbs_afresh():
    wild = PAIRED.assign(y=PAIRED.y.where(PAIRED.index != 20, 500))
    found = analyze(wild, FORMULA, absorb=TWO, **TEXTBOOK)
    without = analyze(wild.drop(found.influence.flagged_rows - 1), FORMULA, absorb=TWO, **TEXTBOOK)
    trimmed = [own for own in found.sensitivity if own.term != "Intercept"]
    assert column(trimmed, "trimmed_estimate") == approx(column(without.coefficients, "estimate"))
    assert column(trimmed, "trimmed_p_value") == approx(column(without.coefficients, "p_value"))


def test_singletons_are_dropped_until_none_is_left():
    chain = pd.DataFrame({"person": [900, 901, 901], "year": [1990, 1990, 2001], "x": 1, "z": 2, "g": "a", "y": 3})
    found, clean = (analyze(own, FORMULA, absorb=TWO) for own in (pd.concat([PAIRED, chain]), PAIRED))
    assert [(own.reason, own.rows) for own in found.rows.reasons] == [("singleton", 3)]
    assert_same(found.to_dict()["coefficients"], clean.to_dict()["coefficients"])


@pytest.mark.parametrize("size", [(900, 40), (12000, 1500)])
def test_an_absorbed_predictor_is_named(size):
    data = panel(*size).assign(age=lambda d: d.year - 1950 - d.person % 30, twin=lambda d: d.x + d.person)
    with pytest.raises(RegreportError, match="The effects of person, firm and year absorb age,"):
        analyze(data, "y ~ x + age", absorb=THREE)
    with pytest.raises(RegreportError, match="collinear"):
        analyze(data, "y ~ x + twin", absorb=THREE)
    dropped, plain = analyze(data, "y ~ x + age", absorb=THREE, aliased="drop"), analyze(data, "y ~ x", absorb=THREE)
    assert column(dropped.coefficients, "estimate") == approx([plain.coefficients[0].estimate, np.nan], nan_ok=True)


def test_test_rows_are_scored_by_effects_that_never_saw_them(tmp_path):
    data = DATA.assign(side=np.where(DATA.index % 4, "train", "test"))
    settings = {"model": {"absorb": TWO, "cluster": "person"}, "split": {"method": "column", "column": "side"}}
    run(tmp_path, data, FORMULA, **settings)
    held, trained = data[data.side == "test"], analyze(data[data.side == "train"], FORMULA, absorb=TWO)
    errors = (held.y.to_numpy() - trained.predict(held).fitted).dropna()
    results = load(tmp_path / "outputs" / "results.json")
    assert [results["validation"][key] for key in ("n", "rmse")] == approx([len(errors), np.sqrt((errors**2).mean())])
    saved = regreport.predict(tmp_path / "outputs" / "model.json", held.assign(person=[-1, *held.person[1:]]))
    assert saved.reason[0] == "person has a new level"
    assert saved.fitted[1:].to_numpy() == approx(trained.predict(held).fitted[1:].to_numpy(), nan_ok=True)


def test_a_focus_and_compared_models_take_their_own_effects():
    compare = {"Pooled": FORMULA, "Firms": {"formula": FORMULA, "absorb": THREE}}
    found = analyze(PAIRED, "y ~ x * g + z", absorb=TWO, focus="g", compare=compare, **TEXTBOOK)
    dummies = analyze(PAIRED, "y ~ x * g + z + C(person) + C(year)", focus="g", **TEXTBOOK)
    assert_same(found.to_dict()["focus"]["contrasts"], dummies.to_dict()["focus"]["contrasts"], 1e-5)
    assert column(found.focus.means, "estimate") == approx(column(dummies.focus.means, "estimate"))
    for model, absorb in zip(found.comparison.models[1:], ([], THREE), strict=True):
        alone = analyze(PAIRED, FORMULA, absorb=absorb, **TEXTBOOK)
        assert column(model.estimates, "std_error") == approx(column(alone.coefficients, "std_error"))


def test_too_many_levels_suggest_absorbing():
    with pytest.raises(RegreportError, match=r"model.absorb: \[person\]"):
        analyze(panel(12000), "y ~ x + C(person)")
