"""What a report with a focus prints, against statsmodels."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml
from pypdf import PdfReader

from tests.printed.page import as_text, parse
from tests.support import run, sample

DATA = sample(240, seed=4).assign(sex=lambda d: np.where(d.t % 3, "f", "m"), site=lambda d: d.t % 12)


def printed(folder, formula, focus, data=DATA, **settings):
    """Page 1, and the whole report."""
    run(folder, data, formula, focus=focus, output={"formats": ["html"]}, **settings)
    text = as_text(parse(folder / "outputs" / "report.html"))
    return text.partition("Contents:")[0], text


def test_page_1_leads_with_the_effect_however_weak(tmp_path):
    first, whole = printed(tmp_path, "y ~ x + z + sex", "sex", model={"standard_errors": "classical"})
    fit = smf.ols("y ~ x + z + sex", DATA).fit()
    size, (low, high) = fit.params["sex[T.m]"], fit.conf_int().loc["sex[T.m]"]
    assert low < 0 < high
    assert (
        f"y averaged {abs(size):.2f} {'higher' if size > 0 else 'lower'} where sex is “m” than where it is “f” "
        f"(95% CI {-low:.2f} lower to {high:.2f} higher; p = {fit.pvalues['sex[T.m]']:.3f})"
    ) in first
    assert "adjusted for x and z." in first
    assert "The groups compared are “f” (n = 160) and “m” (n = 80)." in first
    assert "association" in first
    assert not re.search(r"(?i)training|test rows|split|prediction interval|decile|formula:", whole)


def test_a_difference_of_percentages_is_in_percentage_points(tmp_path):
    settings = {"variables": {"y": {"unit": "%"}}, "compare": {"Crude": "y ~ g"}}
    first, whole = printed(tmp_path, "y ~ x + z + g", "g", model={"hypotheses": ["g[b] = g[c]"]}, **settings)
    assert re.search(r"y averaged [\d.]+ percentage points higher where g is “b”", first)
    assert re.search(r"“b” minus “c”, is \S+ percentage points", first)
    assert re.search(r"the interval is \S+ to \S+ percentage points", first)
    assert "Difference in y (percentage points)" in whole
    assert "Difference, percentage points (95% CI)" in whole
    assert "Difference, %" not in whole


def test_a_trial_has_no_disclaimer_and_names_its_adjustment(tmp_path):
    first, whole = printed(tmp_path, "y ~ g + x", {"variable": "g", "randomised": True})
    assert re.search(r"higher in the “b” arm than in the “a” arm", first)
    assert "adjusted for 2 comparisons (Dunnett method)" in first
    assert not re.search(r"association|\bcause", whole)


def test_a_log_response_is_told_in_percent_and_tabled_as_a_ratio(tmp_path):
    first, whole = printed(tmp_path, "log(y) ~ x + z", "z", variables={"z": {"per": 2, "unit": "m"}})
    ratio = np.exp(2 * smf.ols("np.log(y) ~ x + z", DATA).fit().params["z"])
    assert re.search(rf"increase of 2 m in z was associated with a decrease of {100 * (1 - ratio):.2f}% in y", first)
    assert re.search(rf"Per increase of 2 m in z +\| {ratio:.4f} \(", whole)


def test_every_subgroup_is_printed_with_its_rows_and_the_test(tmp_path):
    settings = {"model": {"standard_errors": "classical"}}
    first, whole = printed(tmp_path, "y ~ x + sex + g", {"variable": "sex", "within": "g"}, **settings)
    p = smf.ols("y ~ x + sex * g", DATA).fit().compare_f_test(smf.ols("y ~ x + sex + g", DATA).fit())[1]
    assert f"g (p = {p:.3f})" in first
    for level, rows in DATA.groupby("g"):
        assert re.search(rf"\n  {level} +\| {(rows.sex == 'm').sum()} +\| {(rows.sex == 'f').sum()} ", whole)


def test_page_1_shows_all_of_many_contrasts_or_none(tmp_path):
    first, whole = printed(tmp_path, "y ~ x + C(site)", "site")
    assert re.search("[Oo]f the 11 comparisons", first)
    assert " vs " not in first.partition("Can it be trusted?")[0]
    assert len(re.findall(r"\n  site: \d+ vs 0 +\|", whole.partition("Differences in the adjusted mean")[2])) >= 11


def test_a_gap_is_marked_and_no_number(tmp_path):
    data = DATA.assign(twin=lambda d: 1 * (d.sex == "m"))
    first, _ = printed(tmp_path, "y ~ twin + sex + x", "sex", data, model={"aliased": "drop"})
    assert "cannot be estimated" in first
    assert "higher" not in first


@pytest.mark.parametrize("asking", [{"split": {"train": 0.7}}, {"report": {"sections": ["summary", "deciles"]}}])
def test_prediction_sections_come_when_asked_for(tmp_path, asking):
    assert "prediction interval" in printed(tmp_path, "y ~ x + g", "g", **asking)[1]


@pytest.mark.parametrize("row_level", [True, False])
def test_a_value_outside_the_rows_is_called_an_extrapolation(tmp_path, row_level):
    focus = {"variable": "x", "at": [round(DATA.x.median()), 900]}
    first, _ = printed(tmp_path, "y ~ x + z", focus, report={"row_level": row_level})
    assert "Few or no rows have a value of x as extreme as 900, so" in first


@pytest.mark.parametrize(("per", "warned"), [(1, False), (900, True)])
def test_so_is_a_step_longer_than_their_range(tmp_path, per, warned):
    assert ("extrapolation" in printed(tmp_path, "y ~ x + z", "x", variables={"x": {"per": per}})[0]) == warned


@pytest.mark.parametrize(("term", "warned"), [("arm", True), ("C(arm)", False)])
def test_coded_arms_are_not_taken_as_doses_in_silence(tmp_path, term, warned):
    data = DATA.assign(arm=lambda d: 1 + d.t % 3)
    first, _ = printed(tmp_path, f"y ~ {term} + x", {"variable": "arm", "randomised": True}, data)
    assert ("write C(arm) in the formula" in first) == warned
    assert "compared are “1” (n = 80), “2” (n = 80) and “3” (n = 80)." in first


def test_an_exported_test_of_interaction_names_its_column(tmp_path):
    run(tmp_path, DATA, "y ~ x + sex", focus={"variable": "sex", "within": ["g", "x"]}, output={"formats": ["csv"]})
    table = pd.read_csv(tmp_path / "outputs" / "tables" / "subgroups.csv")
    assert table.dropna(subset="interaction_p").variable.tolist() == ["g", "x"]


def test_long_labels_get_a_shorter_page_1(tmp_path):
    long = " given twice daily for twelve weeks, with a visit to the clinic at the end of every month"
    data = DATA.assign(arm=lambda d: (d.t % 4).map(lambda arm: f"Drug {arm}{long}"))
    variables = {name: {"label": name + long} for name in ("y", "x", "z", "sex", "g")}
    first, whole = printed(tmp_path, "y ~ arm + x + z + sex + g", "arm", data, variables=variables)
    assert "Drug 2" not in first.partition("Can it be trusted?")[0]
    assert "sex" + long not in first
    assert f"Drug 2{long} vs Drug 0{long}" in whole


def test_a_log_response_has_its_own_name_above_its_ratios(tmp_path):
    first, _ = printed(tmp_path, "log(y) ~ x + C(site)", "site", DATA[DATA.site < 5])
    assert "Comparisons of y by site" in first
    assert "Geometric mean, with 95% CI" in first


def test_an_exact_fit_prints_no_rounding_errors(tmp_path):
    first, whole = printed(tmp_path, "y ~ x + g", "g", DATA.assign(y=lambda d: d.x + 2 * (d.g == "b")))
    assert "y averaged 0 " in first
    assert "+0" not in first
    assert "None of the 2 comparisons" not in whole


def test_a_crowded_page_1_is_still_one_page(tmp_path):
    data = DATA.assign(
        arm=lambda d: (d.t % 4).map("Drug {}, 20 mg twice daily".format), z=lambda d: d.z.where(d.t % 8 > 1)
    )
    run(
        tmp_path,
        data,
        "y ~ arm + x + z + sex + g",
        focus={"variable": "arm", "within": ["x", "sex", "g"]},
        model={"hypotheses": ["x = 0", "z = 0", "x = z"]},
        variables={name: {"label": f"{name} measured at the baseline visit"} for name in ("y", "x", "z", "sex", "g")},
        output={"formats": ["pdf"]},
    )
    first, second = (page.extract_text() for page in PdfReader(tmp_path / "outputs" / "report.pdf").pages[:2])
    assert "Drug 3, 20 mg twice daily vs" in first
    assert "Contents" in second[:100]


@pytest.mark.parametrize(("within", "words"), [(["sex"], "appears to vary with"), (["sex", "x", "z"], "may vary with")])
def test_one_of_several_subgroup_tests_needs_stronger_evidence(tmp_path, within, words):
    data = DATA.assign(arm=DATA.t % 2)
    crossed, formula = data.arm * (data.sex == "m"), "y ~ arm + x + z + g + sex"
    fit = smf.ols(f"{formula} + crossed", data.assign(crossed=crossed)).fit()
    data["y"] += (2.2 * fit.bse["crossed"] - fit.params["crossed"]) * crossed  # t = 2.2
    focus = {"variable": "arm", "within": within}
    first, _ = printed(tmp_path, formula, focus, data, model={"standard_errors": "classical"})
    assert f"The effect {words} sex (p = 0.029)" in first.replace("\xa0", " ")


def test_page_1_of_a_panel_counts_the_units_in_which_the_focus_changes(tmp_path):
    data = DATA.assign(law=np.where((DATA.site < 5) & (DATA.t > 100), "on", "off"))
    first, _ = printed(tmp_path, "y ~ law + x", "law", data, model={"absorb": "site"})
    assert "changes in law, which occur within 5 of the 12 levels of site." in first


def test_the_curved_model_that_a_panel_is_offered_keeps_its_effects(tmp_path):
    data = DATA.assign(y=DATA.y + 3 * (DATA.z - 3) ** 2)
    found = run(tmp_path, data, "y ~ z + x", focus="z", model={"absorb": "site"}).results
    (remedy,) = (own.remedy for own in found.findings if own.code == "bent_effect")
    assert yaml.safe_load(remedy)["compare"]["Curved"]["absorb"] == ["site"]
