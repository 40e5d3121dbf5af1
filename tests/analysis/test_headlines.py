"""Without a focus, page 1 states only effects that the data can bear."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
import tinyhtml5
from pytest import approx

from regreport import analyze
from tests.printed.numbers import assert_says
from tests.printed.page import as_text
from tests.support import TEXTBOOK, penguins, sample

DATA = sample(400)


def text_of(data, formula, sections=("summary",), **settings):
    page = analyze(data, formula, report={"sections": list(sections)}, **settings).to_html()
    return as_text(tinyhtml5.parse(page, namespace_html_elements=False))


def said(data, formula, **settings):
    section = text_of(data, formula, **settings).split("## What the model says")[1].split("##")[0]
    return [line[2:] for line in section.splitlines() if line.startswith("- ")]


def about(name, lines):
    return [line for line in lines if line.startswith(f"{name}: ")]


def test_a_rare_level_is_neither_named_nor_the_reference():
    data = DATA.assign(
        g=np.where(DATA.t < 3, "a", np.where(DATA.t % 3, "common", "other")), y=DATA.y + 90 * (DATA.t < 3)
    )
    (line,) = about("g", said(data, "y ~ x + g", **TEXTBOOK))
    fit = smf.ols("y ~ x + C(g, Treatment('common'))", data).fit()
    assert_says(line, "higher (95% CI {} to {}) for other than for common", *fit.conf_int().iloc[2])


@pytest.mark.parametrize("rare", [1.0 * (DATA.t < 6), DATA.z * (DATA.t < 6)])
def test_a_number_that_few_rows_vary_in_is_not_stated(rare):
    lines = said(DATA.assign(pool=rare, y=DATA.y + 50 * rare), "y ~ x + pool")
    assert [line.split(":")[0] for line in lines] == ["x"]


@pytest.mark.parametrize(("levels", "settings"), [(40, {}), (5, {"cluster": "site"})])
def test_a_nuisance_factor_is_only_adjusted_for(levels, settings):
    data = DATA.assign(site="s" + (DATA.t % levels).astype(str), y=DATA.y + 9 * (DATA.t % levels))
    text = text_of(data, "y ~ x + site", **settings)
    assert "How does y vary with x, after allowing for site?" in text
    assert f"including site ({levels} levels)" in text
    assert "- site:" not in text


def test_a_lone_nuisance_factor_gets_its_test():
    data = DATA.assign(site="s" + (DATA.t % 20).astype(str))
    (line,) = said(data, "y ~ site", **TEXTBOOK)
    assert_says(line, "among the 20 categories (p = {})", smf.ols("y ~ site", data).fit().f_pvalue)


def trial(clinics):
    clinic, arm = np.random.default_rng(1).integers(clinics, size=400), DATA.t % 2
    return DATA.assign(clinic=[f"c{n}" for n in clinic], arm=np.where(arm, "drug", "control"), y=DATA.y + arm * clinic)


def test_a_few_subgroups_are_all_shown():
    lines = about("arm", said(trial(3), "y ~ arm * clinic + x"))
    assert [line.split(",")[0] for line in lines] == [f"arm: where clinic is c{n}" for n in range(3)]


def test_many_subgroups_give_the_weighted_average_and_its_test():
    data, formula = trial(6), "y ~ arm * clinic + x"
    fit = smf.wls(formula, data, weights=data.w).fit()
    crossed = [name for name in fit.params.index if ":" in name]
    shares = data.groupby("clinic").w.sum() / data.w.sum()
    row = 0 * fit.params
    row[["arm[T.drug]", *crossed]] = [1, *shares.iloc[1:]]
    low, high = fit.t_test(row.to_numpy()).conf_int()[0]

    (found,) = (own for own in analyze(data, formula, weights="w", **TEXTBOOK).headlines if own.name == "arm")
    assert (found.effects[0].ci_low, found.effects[0].ci_high) == approx((low, high))
    assert found.interaction_p_value == approx(
        fit.f_test(np.eye(len(row))[row.index.isin(crossed)]).pvalue, rel=1e-6, abs=0
    )
    (line,) = about("arm", said(data, formula, weights="w", **TEXTBOOK))
    assert_says(
        line, "on average, y is {} higher (95% CI {} to {}) for drug than for control.", row @ fit.params, low, high
    )
    assert "The effect varies with clinic (p < 0.0001)." in line


def test_an_average_slope_is_the_slope_at_the_partners_mean():
    fit = smf.ols("y ~ x * z", DATA).fit()
    found = analyze(DATA, "y ~ x * z", **TEXTBOOK).headlines[0]
    assert found.effects[0].estimate == approx(fit.params["x"] + fit.params["x:z"] * DATA.z.mean())
    assert found.interaction_p_value == approx(fit.pvalues["x:z"])


@pytest.mark.parametrize(
    ("formula", "name", "other"),
    [
        ("species * flipper_length_mm", "species", "flipper_length_mm"),
        ("species * ns(flipper_length_mm, 2)", "flipper_length_mm", "species"),
        ("species * island", "island", "species"),
    ],
)
def test_rows_that_do_not_occur_are_not_compared(formula, name, other):
    lines = said(penguins(), f"body_mass_g ~ {formula}", aliased="drop")
    assert about(name, lines) == [
        f"{name}: no single effect is given, because the rows to be compared differ too much in {other}."
    ]


def test_levels_far_apart_in_a_number_are_not_compared_but_a_threshold_is():
    data = DATA.assign(late=1 * (DATA.t >= 200))
    assert "differ too much in t" in about("late", said(data.query("t < 100 or t > 300"), "y ~ late + t"))[0]
    assert "for late = 1 than for late = 0" in about("late", said(data, "y ~ late + t"))[0]


def test_a_column_does_not_move_while_its_rounded_square_is_fixed():
    lines = said(
        DATA.assign(square=(DATA.x**2).round()).eval("x = square ** 0.5").round({"x": 1}), "y ~ x + square + z"
    )
    assert len(lines) == 2
    assert "moves in step with" in lines[1]


def test_a_factor_without_room_is_one_line_that_spans_its_levels():
    data = DATA.assign(kind="k" + (DATA.t % 7).astype(str), y=DATA.y + 3 * ((DATA.t + 2) % 7))
    fit = smf.ols("y ~ x + kind", data).fit()
    (line,) = about("kind", said(data, "y ~ x + kind"))
    ends = -fit.params["kind[T.k5]"], fit.params["kind[T.k4]"]
    assert_says(line, "compared with k0, y ranges from {} lower for k5 to {} higher for k4.", *ends)


@pytest.mark.parametrize(
    ("formula", "drawn"),
    [
        ("y ~ ns(x, 3) + z + C(c)", ["z"]),
        ("y ~ ns(x, 2)", ["x", "x"]),
        ("y ~ 1", ["Intercept"]),
        ("y ~ 0 + g", ["g"] * 3),
    ],
)
def test_every_model_has_a_coefficient_plot(formula, drawn):
    table = re.split(r"on a common scale|\d\. The mean of", text_of(DATA, formula, ["model"]))[1].split("\n\n")[0]
    rows = table.splitlines()[2:]
    assert len(rows) == len(drawn)
    assert all(name in row.split("|")[0] for name, row in zip(drawn, rows, strict=True))


def test_without_a_split_nothing_speaks_of_training_rows():
    assert "raining" not in text_of(DATA.assign(y=DATA.y + DATA.x**2), "y ~ x + g", ["model", "effects"])


def test_with_a_focus_covariates_are_not_findings():
    assert "statistically significant" in text_of(DATA, "y ~ x + g", ["model"])
    assert "statistically significant" not in text_of(DATA, "y ~ x + g", ["model"], focus="g")


def test_one_test_of_two_partners_does_not_blame_both():
    lines = said(DATA.assign(y=DATA.y + DATA.x * DATA.z), "y ~ x * z + x * g")
    assert "The effect varies with z or g (p < 0.0001)." in about("x", lines)[0]


def test_an_exact_fit_is_plotted_without_limits():
    table = text_of(DATA.assign(y=2 * DATA.x), "y ~ x", ["model"]).split("on a common scale")[1].split("\n\n")[0]
    assert " to " not in table
