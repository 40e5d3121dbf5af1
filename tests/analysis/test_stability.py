"""With a focus, trust and findings are about its effect."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml

from regreport import analyze
from regreport.console import Console
from tests.printed.page import as_text, parse
from tests.support import codes, load, run

FORMULA = "y ~ arm + x"
TRIAL = {"variable": "arm", "randomised": True}
HTML = {"formats": ["html"]}


def study(n=300, seed=1, arms=("control", "drug")):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"arm": rng.choice(arms, n), "x": rng.normal(size=n), "z": rng.normal(size=n)})
    return rows.assign(y=20 + (rows.arm == "drug") + rows.x + rng.normal(size=n), w=rng.uniform(0.5, 3, n))


def confounded(n=300):
    """The drug does nothing, but is given at the ends of x, where y is high."""
    rows, rng = study(n), np.random.default_rng(2)
    rows["arm"] = np.where(rows.x**2 + rng.normal(size=n) > 1, "drug", "control")
    return rows.assign(y=20 + rows.x**2 + rng.normal(size=n))


def checks_of(found):
    return {check.name: check for check in found.results.trust.stability}


def printed(folder, rows, formula=FORMULA, **settings):
    run(folder, rows, formula, output=HTML, **settings)
    return as_text(parse(folder / "outputs/report.html"))


def natural_spline(x):
    """The truncated power basis (Hastie, Tibshirani and Friedman 2009, 5.4), with knots at the thirds."""
    knots = np.quantile(x, [0, 1 / 3, 2 / 3, 1])
    d = [(np.maximum(x - k, 0) ** 3 - np.maximum(x - knots[-1], 0) ** 3) / (knots[-1] - k) for k in knots[:-1]]
    return {"s1": d[0] - d[2], "s2": d[1] - d[2]}


def test_an_ordinary_study_holds_and_nothing_is_said_of_prediction():
    found = analyze(study(), FORMULA, focus="arm")
    assert {name: own.status for name, own in checks_of(found).items()} == dict.fromkeys(
        ["rows", "errors", "form", "missing"], "holds"
    )
    assert (found.results.trust.effects.status, found.results.trust.predictions.status) == ("holds", "unchecked")
    assert (found.findings, found.results.advice) == ([], None)
    assert analyze(study(), FORMULA).results.trust.stability is None


@pytest.mark.parametrize("weights", [None, "w"])
def test_each_variant_against_statsmodels(weights):
    rows = study()
    rows.loc[0, "y"] += 12
    found = analyze(rows, FORMULA, focus="arm", weights=weights, standard_errors="classical").results.stability
    rows = rows.assign(w=rows.w if weights else 1.0, **natural_spline(rows.x))

    def fit(formula, data, **options):
        return smf.wls(formula, data, weights=data.w).fit(use_t=True, **options)

    expected = {
        "reported": fit(FORMULA, rows),
        "trimmed": fit(FORMULA, rows[1:]),
        "hc3": fit(FORMULA, rows, cov_type="HC3"),
        "curved": fit(FORMULA + " + s1 + s2", rows),
    }
    assert [own.name for own in found.variants] == list(expected)
    for name, other in expected.items():
        (own,) = found.variant(name).contrasts
        limits = other.conf_int().loc["arm[T.drug]"]
        assert [own.estimate, own.ci_low, own.ci_high] == pytest.approx([other.params["arm[T.drug]"], *limits])
    assert found.largest_pull == pytest.approx(abs(found.variant("trimmed").contrasts[0].shift))


def test_several_contrasts_keep_their_adjustment():
    found = analyze(study(arms=("control", "drug", "placebo")), FORMULA, focus="arm", standard_errors="hc1").results
    adjusted = analyze(study(arms=("control", "drug", "placebo")), FORMULA, focus="arm", standard_errors="classical")
    limits = [own.ci_high for own in found.stability.variant("classical").contrasts]
    assert limits == pytest.approx([own.ci_high for own in adjusted.results.focus.contrasts], abs=0.002)


def test_rows_that_carry_the_effect_are_a_doubt_and_those_that_carry_a_covariate_are_not():
    rows = study(80).assign(y=lambda own: own.y - (own.arm == "drug"))
    treated = rows.index[rows.arm == "drug"][:3]
    carried = analyze(rows.assign(y=rows.y + 25 * rows.index.isin(treated)), FORMULA, focus="arm")
    assert (checks_of(carried)["rows"].reason, carried.results.trust.effects.status) == ("rests_on_rows", "doubtful")
    assert "influential_rows" in codes(carried)
    rows = study()
    rows.loc[0, ["z", "y"]] = 30, rows.y[0] + 15
    assert "influential_rows" in codes(analyze(rows, FORMULA + " + z"))
    assert codes(analyze(rows, FORMULA + " + z", focus="arm")) == []


def test_covariates_that_overlap_or_reverse_are_no_finding():
    rows = study().assign(z=lambda own: own.x + own.z / 10, y=lambda own: own.y + 3 * (own.x - own.z) - 0.5 * own.z)
    assert "collinearity" in codes(analyze(rows, FORMULA + " + z"))
    assert codes(analyze(rows, FORMULA + " + z", focus="arm")) == []
    assert "collinearity" in codes(analyze(rows, FORMULA + " + z", focus="z"))


@pytest.mark.parametrize("n", [300, 30_000])
def test_a_missed_curve_that_moves_the_effect_gets_a_model_to_compare(n):
    found = analyze(confounded(n), FORMULA, focus="arm")
    (finding,) = found.findings
    assert (finding.code, bool(found.results.stability.variant("sample"))) == ("model_form", n > 20_000)
    (beside,) = analyze(
        confounded(n), FORMULA, focus="arm", **yaml.safe_load(finding.remedy)
    ).results.comparison.models[1:]
    assert abs(beside.contrasts[0].estimate) < 0.3 < found.results.focus.contrasts[0].estimate


def test_a_straight_focus_that_bends():
    rows = study().assign(y=lambda own: own.y + np.abs(own.x))
    found = analyze(rows, FORMULA, focus="x")
    bend, rows = found.results.stability.form.bend, rows.assign(**natural_spline(rows.x)).sort_values("x")
    curve = smf.ols(FORMULA + " + s1 + s2", rows).fit().predict(rows.assign(arm="drug"))
    ends = rows.x.quantile([0.1, 0.5, 0.9])
    assert [bend.lower, bend.upper] == pytest.approx(np.diff(np.interp(ends, rows.x, curve)) / np.diff(ends), abs=1e-4)
    assert codes(found) == ["bent_effect"]
    assert checks_of(analyze(study(), FORMULA, focus="x"))["form"].reason == "effect_straight"


def test_groups_that_hardly_overlap():
    rows = study().assign(x=lambda own: own.x + 3 * (own.arm == "drug"), y=lambda own: own.y + 3 * (own.arm == "drug"))
    found = analyze(rows, FORMULA, focus="arm")
    control, drug = rows.x[rows.arm == "control"], rows.x[rows.arm == "drug"]
    beyond = max((drug > control.quantile(0.975)).mean(), (control < drug.quantile(0.025)).mean())
    assert (codes(found), found.results.stability.form.overlap.share) == (
        ["poor_overlap"],
        pytest.approx(beyond, abs=0.02),
    )


@pytest.mark.parametrize(
    ("control", "drug", "reason"),
    [(30, 30, "few_lost"), (7, 7, "some_lost"), (3, 3, "many_lost"), (50, 5, "unequal_dropout")],
)
def test_missing_values(control, drug, reason):
    rows = study()
    every = rows.arm.map({"control": control, "drug": drug})
    rows["y"] = rows.y.mask(rows.groupby("arm").cumcount() % every == 0)
    assert checks_of(analyze(rows, FORMULA, focus=TRIAL))["missing"].reason == reason


@pytest.mark.parametrize(("clusters", "reason"), [(10, "effect_few_clusters"), (30, "errors_allow")])
def test_few_clusters_matter_less_to_a_clear_effect(clusters, reason):
    rows = study().assign(c=np.arange(300) % clusters)
    found = analyze(rows, FORMULA, focus="arm", cluster="c", standard_errors="cluster")
    assert (checks_of(found)["errors"].reason, "few_clusters" in codes(found)) == (reason, clusters == 10)


def test_classical_errors_that_a_small_noisy_group_defeats():
    rows = study(arms=["control"] * 7 + ["drug"])
    rows["y"] += 3 * rows.z * (rows.arm == "drug")
    assert (
        checks_of(analyze(rows, FORMULA, focus="arm", standard_errors="classical"))["errors"].reason == "errors_differ"
    )


def test_small_groups():
    tiny = study(40).assign(arm=["drug"] * 3 + ["control"] * 37)
    assert checks_of(analyze(tiny, FORMULA, focus="arm"))["rows"].reason == "small_group"
    skewed = study(50).assign(y=lambda own: np.exp(1.5 * own.z))
    assert checks_of(analyze(skewed, FORMULA, focus=TRIAL))["errors"].reason == "heavy_tails"


@pytest.mark.parametrize("settings", [{}, {"split": {}}])
def test_a_trial_is_advised_no_change_of_model(settings, tmp_path):
    rows = study().assign(y=lambda own: np.exp(own.y - 20), id=lambda own: own.index // 2)
    model = {"standard_errors": "classical", "intervals": "classical"}
    text = printed(tmp_path, rows, focus=TRIAL, model=model, reading={"id": "id"}, **settings)
    results = load(tmp_path / "outputs/results.json")
    assert results["findings"]
    assert [own["remedy"] for own in results["findings"] if own["remedy"]] == []
    assert re.findall("Box-Cox|Try |formula:|model.weights|fix that", text) == []


def sections(text, *titles):
    return "\n".join(part for part in text.split("\n## ") if any(title in part.split("\n")[0] for title in titles))


def test_without_test_rows_nothing_speaks_of_training(tmp_path):
    rows = study().assign(y=lambda own: np.exp(own.y - 20))
    printed(tmp_path, rows[:250])
    titles = ["What changed", "The data", "Assumptions", "Unusual rows", "Prediction", "Extreme deciles", "Appendix"]
    text = sections(printed(tmp_path, rows), *titles)
    assert all(title in text for title in titles)
    assert re.findall(r"(?i).{20}(?:training|test rows?\b).{20}", text) == []


def test_the_section_prints_each_analysis(tmp_path):
    rows = confounded()
    text = printed(tmp_path, rows, "log(y) ~ arm + x", focus="arm")
    curved = smf.ols("np.log(y) ~ arm + x + s1 + s2", rows.assign(**natural_spline(rows.x))).fit()
    ratio = f"{np.exp(curved.params['arm[T.drug]']):.3f}"
    assert re.search(rf"\* Curves for the covariates +\| 300 +\| {ratio} \(", sections(text, "Is the effect stable"))
    change = 100 * (np.exp(curved.params["arm[T.drug]"]) - 1)
    assert re.search(r"changes the estimate from .* to " + re.escape(f"{change:+.1f}% (".replace("-", "−")), text)
    assert "prediction interval" not in sections(text, "Assumptions", "Unusual rows", "Appendix")


def test_withheld_rows_cannot_be_had_by_subtraction(tmp_path):
    rows = study()
    rows.loc[0, "y"] += 12
    text = printed(tmp_path, rows, focus="arm", report={"row_level": False})
    found = load(tmp_path / "outputs/results.json")["stability"]
    assert ([own["contrasts"] for own in found["variants"] if own["name"] == "trimmed"], found["largest_pull"]) == (
        [[]],
        None,
    )
    assert "Without 1 unusual row, the effect is much the same." in text


@pytest.mark.parametrize(
    ("rows", "formula", "focus"),
    [
        (study(10), FORMULA, "arm"),
        (study(10), FORMULA, "x"),
        (study(30).assign(y=lambda own: own.x), FORMULA, "arm"),
        (study(), "y ~ arm", "arm"),
        (study(), "y ~ arm * x + ns(z, 3)", "x"),
        (study().assign(copy=lambda own: own.arm), "y ~ copy + arm + x", "arm"),
        (study().assign(y=lambda own: 1 * (own.y > 20)), FORMULA, TRIAL),
    ],
)
def test_awkward_studies_get_every_answer(rows, formula, focus, tmp_path):
    text = printed(tmp_path, rows, formula, focus=focus, model={"aliased": "drop"})
    checks = load(tmp_path / "outputs/results.json")["trust"]["stability"]
    assert checks
    assert [
        own["evidence"] for own in checks if " ".join(own["evidence"].split()) not in text or "—" in own["evidence"]
    ] == []


def test_changes_are_those_of_the_effect(tmp_path):
    rows = study()
    printed(tmp_path, rows, focus="arm")
    moved = rows.assign(y=rows.y + rows.x + (rows.arm == "drug"), x=rows.x + 3)
    text = sections(printed(tmp_path, moved, focus="arm"), "What changed")
    assert re.findall("The estimate for (.*) changed by", text) == ["drug vs control"]
    assert "mean of x" not in text


def test_the_overview_and_the_terminal_lead_with_the_effect(tmp_path, capsys):
    rows = study().assign(site=["a", "b"] * 150)
    text = printed(tmp_path, rows, focus=TRIAL, by="site")
    estimate = smf.ols(FORMULA, rows[rows.site == "a"]).fit().params["arm[T.drug]"]
    assert re.search(rf"a +\| 150 +\| {estimate:.2f} \(", sections(text, "The effect of arm"))
    assert text.index("The effect of arm") < text.index("The groups")
    assert re.findall("Training|Predictions|Coefficients", text) == []
    Console().results(analyze(rows, FORMULA, focus=TRIAL).results)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["Effect", "Rows", "Trust"]
