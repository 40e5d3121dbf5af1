"""The report of a model with absorbed effects. A regression on dummies is the truth for its diagnostics."""

import html
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx

import regreport
from regreport import analyze
from regreport.analysis import within
from regreport.errors import RegreportError
from regreport.starter import write_starter
from tests.support import TEXTBOOK, cli, codes, column, load, run

TWO, DUMMIES = ["person", "year"], " + C(person) + C(year)"


def people(count=60, years=5, seed=0):
    """x is higher in people with a high y, yet lowers it."""
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(count), years)
    own, n = rng.normal(size=count)[person], count * years
    d = pd.DataFrame({"person": [f"p{i:04}q" for i in person], "year": np.tile(2000 + np.arange(years), count)})
    d = d.assign(x=2 * own + rng.normal(size=n), z=rng.uniform(1, 5, n), w=rng.uniform(0.5, 2, n), born=person % 7)
    d = d.assign(arm=rng.choice(["a", "b"], n), sex=np.where(person % 3, "f", "m"))
    return d.assign(y=100 + 20 * own - d.x + d.z + rng.normal(size=n))


DATA = people()
LONELY = pd.concat([DATA, DATA[:6].assign(person=list("ABCDEF"))], ignore_index=True)


def printed(folder, data=LONELY, formula="y ~ x + z", model=None, output=None, **settings):
    model, output = {"absorb": TWO, "cluster": "person"} | (model or {}), {"formats": ["html"]} | (output or {})
    run(folder, data, formula, model=model, output=output, **settings)
    page = (folder / "outputs" / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def statistics(found):
    tests = found.assumptions.linearity.tests
    return {(own.name, own.along): [own.statistic, *own.df] for own in tests if "Lack" not in own.name}


@pytest.mark.parametrize("weights", [{}, {"weights": "w"}])
def test_curves_and_powers_are_those_of_dummies(weights):
    data = DATA.assign(y=np.exp((DATA.y + 2 * DATA.z**2) / 30)).sample(frac=0.9, random_state=1)
    found = analyze(data, "y ~ x + z", absorb=TWO, **weights, **TEXTBOOK)
    dummies = analyze(data, "y ~ x + z" + DUMMIES, **weights, **TEXTBOOK)
    assert len(statistics(found)) == 3
    assert statistics(found) == {key: approx(own) for key, own in statistics(dummies).items()}
    assert [found.box_cox.power, found.box_cox.ci_low] == approx([dummies.box_cox.power, dummies.box_cox.ci_low])
    assert found.advice is None and not found.assumptions.equal_variance.tests


@pytest.mark.parametrize(("bend", "verdict"), [(0, "ok"), (0.5, "problem")])
def test_a_large_panel_is_examined_in_whole_units(monkeypatch, bend, verdict):
    monkeypatch.setattr(within, "WHOLE_ROWS", 2000)
    monkeypatch.setattr(within, "SAMPLED_ROWS", 1500)
    data = people(2000, 3)
    found = analyze(data.assign(y=data.y + bend * data.z**2), "y ~ x + z", absorb=TWO).assumptions.linearity
    assert found.verdict == verdict
    assert found.tests[0].df[1] == approx(1000, rel=0.15)  # two for each person drawn


def test_the_report_leads_with_what_happens_within(tmp_path):
    text = printed(tmp_path, output={"observations": "csv"})
    fit = load(tmp_path / "outputs" / "results.json")["fit"]
    assert fit["r_squared"] > 0.99 > 0.8 > fit["within_r_squared"]
    for words in (
        f"{fit['within_r_squared']:.0%} of the variation left after the fixed effects",
        "6 rows were left out because each is the only one in its group",
        "the only row in its level of a fixed effect 6",
        "+ a fixed effect for each person + a fixed effect for each year",
        "Fixed effects 63 ",
        "Corrected total 299 ",
        "fixed effects for person (60 levels) and year (5 levels)",
        "Across all rows, x is associated with higher y",
    ):
        assert words in text
    assert "Intercept" not in text and "CI, mean" not in text
    rows = pd.read_csv(tmp_path / "outputs" / "observations.csv")
    assert len(rows) == 300 and "dfbetas[x]" in rows and "dfbetas[Intercept]" not in rows


def test_absorbed_predictors_are_named_and_curves_are_still_drawn(tmp_path):
    formula = "y ~ x + ns(z, 3) + sex + born"
    found, plain = (analyze(DATA, own, absorb=TWO, aliased="drop") for own in (formula, "y ~ x + ns(z, 3)"))
    assert list(found.views.effects) == ["z"] and not found.collinearity.aliased
    assert found.views.effects["z"][0].fitted == approx(plain.views.effects["z"][0].fitted)
    assert "of “sex: m” and born cannot be estimated" in printed(tmp_path, DATA, formula, {"aliased": "drop"})


def test_an_absorbed_focus_is_serious(tmp_path):
    text = printed(tmp_path, DATA, "y ~ x + sex", {"aliased": "drop"}, focus="sex")
    assert "Serious. The effect of “sex: m” cannot be estimated" in text


def test_a_focus_counts_its_singletons(tmp_path):
    text = printed(tmp_path, formula="y ~ arm", focus="arm")
    assert "Standard errors are clustered by person." in text and "Another 6 rows were left out" in text
    groups = load(tmp_path / "outputs" / "results.json")["dropout"]
    assert column(groups, "rows").tolist() == LONELY.arm.value_counts().sort_index().tolist()
    assert column(groups, "singletons").sum() == 6


def test_models_with_other_effects_are_tested_only_where_that_is_exact(tmp_path):
    compare = {"Pooled": "y ~ x", "Fewer": {"formula": "y ~ x", "absorb": ["person"]}}
    compare["Years"] = {"formula": "y ~ x", "absorb": ["year"]}
    _, pooled, fewer, years = analyze(DATA, "y ~ x + z", absorb="person", compare=compare).comparison.models
    truth = analyze(DATA, "y ~ x + z + person", compare={"a": "y ~ x", "b": "y ~ x + person"}).comparison.models
    for own, other in zip((pooled, fewer), truth[1:], strict=True):
        assert (own.nesting, own.df, own.f) == ("smaller", other.df, approx(other.f))
    assert not years.nesting
    assert "Fixed effects person Yes Yes No No year Yes No No Yes" in printed(tmp_path, compare=compare)


def test_a_panel_is_clustered_by_its_unit_unless_it_is_a_trial_or_one_series():
    found = analyze(DATA, "y ~ x + z", absorb=["year", "person"], order="year", compare={"Pooled": "y ~ x + z"})
    declared = analyze(DATA, "y ~ x + z", absorb=TWO, cluster="person")
    assert column(found.coefficients, "std_error") == approx(column(declared.coefficients, "std_error"))
    assert [own.cluster for own in found.comparison.models] == ["person", "person"]
    trial = {"variable": "x", "randomised": True}
    assert not analyze(DATA, "y ~ x", absorb="person", focus=trial).fit.clusters
    assert not analyze(DATA.assign(t=range(len(DATA))), "y ~ x", absorb="person", order="t").fit.clusters


def test_a_panel_with_other_errors_is_told_to_cluster():
    assert "unclustered_panel" not in codes(analyze(DATA, "y ~ x", absorb=TWO, cluster="person"))
    found = analyze(DATA, "y ~ x + z", absorb=["year", "person"], order="year", standard_errors="classical")
    assert [own.code for own in found.findings if own.remedy == "cluster: person"] == ["unclustered_panel"]
    data, rng = people(100, 12), np.random.default_rng(1)
    trends = (data.year - 2005.5).to_numpy() * rng.normal(size=(2, 100)).repeat(12, axis=1)
    found = analyze(data.assign(x=trends[0], y=trends[1] + data.z), "y ~ x", absorb=TWO, standard_errors="classical")
    assert [own.code for own in found.findings if own.remedy == "cluster: person"] == ["dependence"]


def test_a_row_that_makes_a_slope_is_flagged_though_the_effects_dilute_its_cooks_d():
    data = DATA.copy()
    data.loc[7, ["z", "y"]] += [18, 13]
    found = analyze(data, "y ~ x + z", absorb=TWO, **TEXTBOOK).influence
    assert (found.outliers, found.influential, found.flagged_rows.tolist()) == (0, 0, [8])


def test_serial_correlation_is_sought_only_in_one_series_with_few_effects():
    data = people(4, 100).assign(t=np.arange(400))
    data["y"] += np.random.default_rng(2).normal(size=400).cumsum()
    found = analyze(data, "y ~ x + z", absorb="person", order="t", **TEXTBOOK).assumptions.independence
    assert (found.verdict, found.shape) == ("problem", "positive")
    short = people(200, 2).assign(t=np.arange(400))  # each person's two residuals are opposite
    assert not analyze(short, "y ~ x + z", absorb="person", order="t", **TEXTBOOK).assumptions.independence.tests


def test_selection_counts_the_effects():
    found = analyze(DATA, "y ~ x + z + w", absorb=TWO, selection={"method": "backward"})
    assert found.selection.steps[0].cp == approx(3 + 1 + 59 + 4)  # the full model's Cp is its rank
    assert found.selection.steps[-1].criterion == approx(found.fit.aic)


def test_a_hypothesis_cannot_use_the_intercept():
    with pytest.raises(RegreportError, match="whose place the absorbed effects take"):
        analyze(DATA, "y ~ x", absorb=TWO, hypotheses=["Intercept = 0"])


def test_without_rows_no_file_holds_a_level(tmp_path):
    printed(tmp_path, formula="y ~ x + ns(z, 3)", report={"row_level": False}, output={"formats": ["html", "csv"]})
    for path in (path for path in (tmp_path / "outputs").rglob("*") if path.is_file()):
        assert not re.search(rb"p00\d\dq", path.read_bytes()), path
    model = tmp_path / "outputs" / "model.json"
    assert load(model)["absorbed"] == [{"name": "person", "levels": 60}, {"name": "year", "levels": 5}]
    with pytest.raises(RegreportError, match="withheld"):
        regreport.predict(model, DATA)


def test_a_later_run_is_compared_only_under_the_same_effects(tmp_path):
    def changes(data, absorb):
        run(tmp_path, data, "y ~ x + z", model={"absorb": absorb})
        return load(tmp_path / "outputs" / "results.json")["changes"]

    changes(DATA[:250], TWO)
    found = changes(DATA, TWO)
    assert [own["name"] for own in found["coefficients"]] == ["x", "z"] and found["previous_model"] is None
    assert cli("verify", cwd=tmp_path).returncode == 0
    assert changes(DATA, ["person"]) is None


def test_groups_are_compared_by_their_within_r_squared(tmp_path):
    assert "Within R² ranges from 0." in printed(tmp_path, DATA, by=["sex"])


@pytest.mark.parametrize("formula", ["y ~ 1", "log(y) ~ x"])
def test_ten_rows_and_no_predictors(tmp_path, formula):
    assert "compared only within the same person" in printed(tmp_path, DATA[:10], formula, {"absorb": ["person"]})


def test_init_offers_to_absorb_an_id_that_repeats(tmp_path):
    DATA.to_csv(tmp_path / "data.csv", index=False)
    write_starter(tmp_path / "data.csv", "y", tmp_path / "pipeline.yaml")
    text = (tmp_path / "pipeline.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text.replace("# absorb", "absorb"))["model"]["absorb"] == ["person"]
