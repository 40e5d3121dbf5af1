"""CR2 against clubSandwich (see cluster_reference.R), the choice of it, and what gets no error at all."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import analyze
from regreport.errors import RegreportError
from regreport.model.covariance import cluster_scores, rotation
from tests.analysis.test_absorb import noise
from tests.support import codes, column, load, run, sample

R = load(Path(__file__).with_name("cluster_reference.json"))


def states():
    i = np.arange(240.0)
    d = pd.DataFrame({"state": np.floor(9 * (i / 240) ** 1.5), "year": (i * i + i // 7) % 23, "w": 1 + i % 4})
    d = d.assign(size=1 + d.state % 4, x=noise(i, 11) + noise(d.state, 13), era=d.year // 6)
    d["t"] = d.state.isin([1, 4, 6]) * (d.year > 8) * 1.0
    return d.assign(y=d.x + 0.2 * d.t + noise(d.state, 29) + noise(d.year, 5) + noise(i, 31) * (1 + d.w / 2))


def trial(groups, treated, size=4):
    rng, c = np.random.default_rng(3), np.arange(groups * size) % groups
    y = rng.normal(size=groups)[c] + rng.normal(size=len(c))
    return pd.DataFrame({"c": c, "t": np.where(c < treated, "yes", "no"), "x": rng.normal(size=len(c)), "y": y})


def page(folder, data, formula, **settings):
    run(folder, data, formula, output={"formats": ["html"]}, **settings)
    return " ".join((folder / "outputs" / "report.html").read_text(encoding="utf-8").split())


@pytest.mark.parametrize(
    ("name", "terms", "settings"),
    [
        ("pooled", "", {}),
        ("cluster_weights", "", {"weights": "size"}),
        ("scaled_rows", "", {"weights": "w"}),
        ("state", "+ C(state)", {}),
        ("state", "", {"absorb": "state"}),
        ("year", "", {"absorb": "year"}),
        ("state_era", "", {"absorb": ["state", "era"], "weights": "size"}),
        ("state_year", "", {"absorb": ["state", "year"], "weights": "size"}),
        ("rows", "", {"absorb": ["state", "year"], "weights": "w", "cluster": None, "standard_errors": "cr2"}),
    ],
)
def test_cr2_is_that_of_clubsandwich(name, terms, settings):
    found = analyze(
        states(),
        f"y ~ x + t {terms}",
        hypotheses=["x = 0, t = 0"],
        **{"cluster": "state", "standard_errors": "cr2"} | settings,
    )
    slopes = [own for own in found.coefficients if own.term in ("x", "t")]
    for key in ("std_error", "df", "p_value"):
        assert column(slopes, key) == approx(R[name][key], rel=1e-6), key
    assert [found.hypotheses[0].p_value] == approx(R[name]["joint"], rel=1e-6)
    assert found.fit.standard_errors == "cr2"
    assert not {"few_clusters", "one_cluster"} & set(codes(found))


def test_weights_that_vary_within_clusters_stay_near_clubsandwichs_own_form():
    found = analyze(states(), "y ~ x + t", cluster="state", weights="w").coefficients[1:]
    assert column(found, "std_error") == approx(R["row_weights"]["std_error"], rel=0.02)


@pytest.mark.parametrize(
    ("groups", "treated", "kind"), [(30, 15, "cr2"), (80, 40, "cluster"), (60, 5, "cr2"), (5000, 2500, "cluster")]
)
def test_auto_goes_by_the_design(groups, treated, kind):
    assert analyze(trial(groups, treated), "y ~ t + x", cluster="c").fit.standard_errors == kind


def test_three_treated_of_many_need_only_the_heavy_clusters(monkeypatch):
    data = trial(5000, 3, size=16)
    whole = analyze(data, "y ~ t + x", cluster="c").coefficients
    monkeypatch.setattr(cluster_scores, "_MOST_KEPT", 100)
    monkeypatch.setattr(rotation, "_CELLS_AT_EASE", 0)
    part = analyze(data, "y ~ t + x", cluster="c").coefficients
    assert [whole[1].df, part[1].df] == approx([2, 2], abs=0.01)
    assert column(part, "std_error") == approx(column(whole, "std_error"), rel=1e-3)
    assert "lopsided_clusters" in codes(analyze(data, "y ~ t", cluster="c", standard_errors="cluster"))


@pytest.mark.parametrize("errors", ["auto", "cluster"])
def test_only_what_rests_on_one_cluster_is_withheld(tmp_path, errors):
    data = trial(30, 1)
    found = analyze(data, "y ~ t + x", cluster="c", standard_errors=errors, focus="t")
    for key in ("std_error", "p_value", "ci_low"):
        assert np.isnan(column(found.coefficients, key)).tolist() == [False, True, False]
    assert np.isnan(column(found.focus.means, "ci_low")).tolist() == [False, True]
    assert np.isnan([found.fit.robust_f, found.terms[0].p_value, found.focus.contrasts[0].p_value]).all()
    run(tmp_path, data, "y ~ t + x", model={"cluster": "c", "standard_errors": errors})
    saved = regreport.predict(tmp_path / "outputs" / "model.json", data)
    assert saved.ci_low.isna().tolist() == (data.t == "yes").tolist()
    assert saved.pi_low.notna().all()


@pytest.mark.parametrize("settings", [{}, {"focus": "t"}, {"focus": "t", "report": {"row_level": False}}])
def test_page_1_says_why(tmp_path, settings):
    report = {"report": settings.get("report", {}) | {"sections": ["summary"]}}
    text = page(tmp_path, trial(30, 1, size=8), "y ~ t", model={"cluster": "c"}, **settings | report)
    assert "a single cluster" in text
    assert "so it has no valid " in text


@pytest.mark.parametrize(("treated", "df"), [(1, np.nan), (3, 2.4)])
def test_imputation_keeps_the_degrees_of_freedom_and_withholds_the_same(treated, df):
    data = trial(30, treated).assign(x=lambda d: d.x.where(d.index % 7 > 0))
    found = analyze(data, "y ~ t + x", cluster="c", impute=3)
    assert (found.fit.standard_errors, found.fit.clusters) == ("cr2", [30])
    assert found.coefficients[1].df == approx(df * (df + 1) / (df + 3), abs=0.2, nan_ok=True)
    assert np.isnan([found.coefficients[1].p_value, found.terms[0].p_value]).tolist() == [treated == 1] * 2


@pytest.mark.parametrize("exact", [True, False])
def test_one_treated_state_is_seen_through_absorbed_effects(monkeypatch, exact):
    monkeypatch.setattr(cluster_scores, "_EFFECT_CELLS", 10**7 * exact)
    data = trial(12, 0, size=20).assign(year=lambda d: d.index // 12, t=lambda d: (d.c == 0) * (d.year > 9) * 1.0)
    found = analyze(data, "y ~ t + x", absorb=["c", "year"], cluster="c")
    assert np.isnan(column(found.coefficients, "std_error")).tolist() == [True, False]


def test_means_are_conditional_on_the_clusters_own_effects():
    data = states().assign(t=lambda d: d.t.map({0: "no", 1: "yes"}))
    dummies = analyze(data, "y ~ t + x + C(state)", cluster="state", focus="t")
    absorbed = analyze(data, "y ~ t + x", absorb="state", cluster="state", focus="t")
    assert np.isnan(column(dummies.coefficients[3:], "std_error")).all()
    assert np.isnan(dummies.fit.robust_f)
    share = (data.t == "yes").mean()
    for found in (dummies, absorbed):
        assert column(found.focus.means, "std_error") == approx(
            R["state"]["std_error"][1] * np.array([share, 1 - share])
        )
        assert column(found.focus.means, "df") == approx([R["state"]["df"][1]] * 2)
    own = analyze(data, "y ~ x + C(state)", cluster="state", focus="state").focus
    assert np.isnan(column(own.means + own.contrasts, "std_error")).all()


def test_a_report_with_the_clusters_dummies_says_why_they_have_no_errors(tmp_path):
    data = trial(10, 0, size=20).assign(x=lambda d: d.x * (1 + d.c), y=lambda d: d.y + d.x * d.c)
    text = page(tmp_path, data, "y ~ x + C(c)", model={"cluster": "c"})
    assert "times as large as the classical ones" in text
    assert "depends on a single cluster, because none would be valid" in text
    assert "Wald F =" not in text


@pytest.mark.parametrize("errors", ["hc0", "hc3", "cr2"])
def test_a_row_of_leverage_1_costs_only_its_own_coefficient(errors):
    data = sample(60).assign(g=lambda d: d.g.where(d.t > 0, "lone"))
    found, without = (analyze(d, "y ~ x + g", standard_errors=errors).coefficients for d in (data, data[1:]))
    assert column(found, "std_error") == approx([*column(without, "std_error"), np.nan], nan_ok=True)


def test_two_ways_are_named_and_a_compared_model_may_have_its_own(tmp_path):
    compare = {"States": {"formula": "y ~ x + t", "cluster": ["state"]}}
    text = page(tmp_path, states(), "y ~ x + t", model={"cluster": ["state", "year"]}, compare=compare)
    results = load(tmp_path / "outputs" / "results.json")
    assert (results["model"]["cluster"], results["fit"]["df_inference"]) == (["state", "year"], 8)
    assert "grouped by state and year" in text
    assert "only 9 clusters" in text
    other = results["comparison"]["models"][1]
    assert (other["cluster"], other["standard_errors"]) == ("state", "cr2")
    assert column(other["estimates"][1:], "std_error") == approx(R["pooled"]["std_error"])


def test_a_two_way_matrix_that_is_not_positive_is_clipped(tmp_path):
    data = trial(6, 3, size=6).assign(year=lambda d: d.index // 6, y=lambda d: (-1.0) ** (d.c + d.year) + d.x / 9)
    text = page(tmp_path, data, "y ~ t", model={"cluster": ["c", "year"]}, report={"sections": ["methods"]})
    assert "clustered by both c and year (6 and 6 clusters" in text
    assert "Negative eigenvalues" in text
    assert not any(own["p_value"] for own in load(tmp_path / "outputs" / "results.json")["coefficients"])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cluster": ["state", "year", "era"]}, "two different ones"),
        ({"cluster": ["state", "State"]}, "two different ones"),
        ({"cluster": ["state", "year"], "standard_errors": "cr2"}, "takes one column"),
        ({"cluster": ["state", "same"]}, "one cluster of same"),
    ],
)
def test_clusters_that_cannot_serve_are_refused(settings, cause):
    with pytest.raises(RegreportError, match=cause):
        analyze(states().assign(same=1), "y ~ x", **settings)
