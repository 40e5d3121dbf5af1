"""Estimates of hypotheses, the names that they take, and where they are evaluated."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import RegreportError, analyze
from regreport.report.facts import hypotheses as facts
from tests.printed.page import as_text, parse
from tests.support import load, penguins, run, sample

DATA = sample(150).assign(
    arm=lambda rows: rows.g.map({"a": 1, "b": 2, "c": 3}), sex=lambda rows: np.where(rows.t % 3, "female", "male")
)
VARIABLES = {
    "arm": {"label": "Arm", "levels": {1: "Placebo", 2: "Low dose", 3: "High dose"}, "reference": "Placebo"},
    "sex": {"label": "Sex"},
    "x": {"label": "Age"},
    "y": {"label": "Weight", "unit": "kg"},
}


def fit(formula, *stated, **settings):
    settings = {"standard_errors": "classical", "variables": VARIABLES} | settings
    return analyze(DATA, formula, hypotheses=list(stated), **settings)


def numbers(item):
    return [item.estimate, item.std_error, item.ci_low, item.ci_high, item.p_value]


def told(found):
    return [text.replace("\xa0", " ") for text in facts.told(found.results)]


def test_an_estimate_agrees_with_r():
    """m <- lm(log(body_mass_g) ~ species * sex + flipper_length_mm, na.omit(penguins))
    summary(pairs(emmeans(m, ~species, at = list(sex = "female")), reverse = TRUE), infer = TRUE, adjust = "none")[3, ]
    """
    formula, stated = "log(body_mass_g) ~ species * sex + flipper_length_mm", "species[Gentoo] = species[Chinstrap]"
    [found] = analyze(penguins(), formula, hypotheses=stated, standard_errors="classical").hypotheses
    assert numbers(found) == approx(
        [0.17931443885, 0.021216668387, 0.1375755762, 0.2210533015, 9.704165544e-16], rel=1e-7, abs=0
    )
    assert found.ratio == approx(np.exp([found.estimate, found.ci_low, found.ci_high]))
    assert found.given == {"sex": "female"}


@pytest.mark.parametrize(
    ("settings", "covariance"),
    [
        ({}, {}),
        ({"standard_errors": "hc3"}, {"cov_type": "HC3"}),
        ({"standard_errors": "cluster", "cluster": "c"}, {"cov_type": "cluster", "cov_kwds": {"groups": DATA.c}}),
    ],
)
def test_an_estimate_agrees_with_statsmodels(settings, covariance):
    [found] = fit("y ~ x + z + g", "2 * x - g[b] = z / 2 + 3", weights="w", confidence=0.9, **settings).hypotheses
    test = smf.wls("y ~ x + z + g", DATA, weights=DATA.w).fit(use_t=True, **covariance)
    test = test.t_test("2 * x - g[T.b] - 0.5 * z = 3")
    assert numbers(found) == approx(
        [test.effect[0] - 3, test.sd.item(), *test.conf_int(0.1)[0] - 3, float(test.pvalue)]
    )


def test_the_interval_and_the_test_share_their_df():
    found = fit("y ~ x + g", "g[b]", standard_errors="cr2")
    assert numbers(found.hypotheses[0]) == approx(numbers(found.coefficients[2]))


@pytest.mark.parametrize(
    ("written", "plainly"),
    [("x = 2, 1e-20 * arm[2] = 0", "x = 2, arm[2]"), ("x = 1e20, arm[2], arm[2]", "x = 1e20, arm[2]")],
)
def test_the_scale_of_a_restriction_does_not_matter(written, plainly):
    one, other = fit("y ~ x + arm", written, plainly).hypotheses
    assert (one.df, one.f) == (2, approx(other.f))


def test_a_joint_test_has_no_estimate_and_a_repeated_one_keeps_its_sign():
    found = fit("y ~ x + arm", "arm[1] = arm[2] = arm[3]", "-x = 0, 2 * x = 0")
    joint, repeated = found.hypotheses
    assert (joint.df, joint.f) == (2, approx(found.terms[1].f))
    assert np.isnan(joint.estimate)
    assert repeated.estimate == approx(-found.coefficients[1].estimate)


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("arm[3]", "arm[High dose]"),
        ("ARM[high DOSE] = 0", "arm[High dose]"),
        ('arm["High dose"] = arm[Placebo]', "arm[High dose]"),
        ("arm['3'] - arm[1]", "arm[High dose]"),
        ("`arm[T.3]`", "arm[High dose]"),
        ("factor(arm)[ 3.0 ]", "arm[High dose]"),
        ("sex[Male]:arm[2]", "arm[Low dose]:sex[male]"),
        ("arm[2] : sex[male] = arm[2]:sex[female]", "arm[Low dose]:sex[male]"),
        ("sex:arm[Low dose]", "arm[Low dose]:sex[male]"),
        ("ns(x, df=2)[2]", "ns(x, 2)[2]"),
    ],
)
def test_a_coefficient_has_many_names(text, term):
    found = fit("y ~ arm * sex + ns(x, 2)", text)
    [meant] = [item for item in found.coefficients if item.term == term]
    assert numbers(found.hypotheses[0]) == approx(numbers(meant))


@pytest.mark.parametrize(
    "levels", [{1: "3", 2: "1", 3: "2"}, {1: "z", 2: "B", 3: "b"}, {1: "[0, 5)", 2: "(5, 9]", 3: "a = b, 'c'"}]
)
def test_a_label_is_taken_as_written_before_any_code(levels):
    stated = f"arm[{levels[3]}] - arm[{levels[2]}]"
    [found] = fit("y ~ arm", stated, variables={"arm": {"levels": levels}}).hypotheses
    means = DATA.groupby("arm").y.mean()
    assert found.estimate == approx(means[3] - means[2])


def test_without_an_intercept_the_first_level_has_its_own_mean():
    mean, difference = fit("log(y) ~ 0 + arm", "arm[1]", "arm[2] = arm[1]").hypotheses
    assert mean.estimate == approx(np.log(DATA.y[DATA.arm == 1]).mean())
    assert (mean.ratio, mean.levels) == (None, None)
    assert difference.ratio == approx(fit("log10(y) ~ arm", "arm[2]").hypotheses[0].ratio)


@pytest.mark.parametrize("text", ["Intercept", "log(z) = 0", "arm[2] = 0.1", "ns(x, 2)[1]"])
def test_only_a_difference_between_rows_is_a_ratio(text):
    assert fit("log(y) ~ arm + log(z) + ns(x, 2)", text).hypotheses[0].ratio is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm[4] = 0", "level '4' of arm. Choose from: 'Placebo'"),
        ("arm[Hihg dose]", "Did you mean 'High dose'"),
        ("arm[Placebo] = 0", "only a reference level"),
        ("arm[1] = 2", "only a reference level"),
        ("arm[2", "not closed"),
        ("arm[2]:x", r"no coefficient 'arm\[2\]:x'"),
        ("arm[2]:age", r"no coefficient 'arm\[2\]:age'"),
        ("x[1]", r"no coefficient 'x\[1\]'"),
        ("arm[1] * x", "can only add"),
        ("x = 1, x = 2", "contradicts itself"),
        ("x = 1e-20, x = 2e-20", "contradicts itself"),
        ("x - x = 1e-300, x = 0", "contradicts itself"),
    ],
)
def test_errors_name_their_cause(text, message):
    with pytest.raises(RegreportError, match=message):
        fit("y ~ arm + x", text)


@pytest.mark.parametrize(
    ("formula", "text", "given"),
    [
        ("arm + sex + x", "arm[2]", {}),
        ("arm * sex + arm * x + z", "arm[2] = arm[3]", {"sex": "female", "x": 0}),
        ("arm * sex + arm * x + z", "z", {}),
        ("arm * sex + arm * x", "arm[2] + arm[2]:sex[male] + 12 * arm[2]:x", {"sex": "male", "x": 12}),
        ("arm * sex + arm * x", "arm = 0, arm:sex = 0", {"x": 0}),
        ("arm * sex", "arm[2] + arm[2]:sex[male] / 2", {}),
        ("arm * sex", "arm[2]:sex[male]", {}),
        ("arm * sex * x", "arm[2]:sex[male]", {"x": 0}),
        ("arm * sex * x", "x", {"arm": "Placebo", "sex": "female"}),
        ("arm * center(x) + arm * log(z)", "arm", {"x": approx(DATA.x.mean()), "z": 1}),
        ("arm * ns(x, 2)", "arm[2]", {"x": DATA.x.min()}),
        ("arm * I(x - 10)", "arm[2]", {"x - 10": 0}),
        ("arm + x + x^2", "Intercept = 20", {"arm": "Placebo", "x": 0}),
        ("arm + x", "Intercept + arm[3] + 10 * x = 40", {"arm": "High dose", "x": 10}),
        ("0 + arm + x", "arm[3] = 20", {"arm": "High dose", "x": 0}),
        ("0 + arm + x", "arm[3] = arm[2]", {}),
        ("1", "Intercept = 20", {}),
    ],
)
def test_where_a_hypothesis_is_evaluated(formula, text, given):
    assert fit(f"y ~ {formula}", text).hypotheses[0].given == given


@pytest.mark.parametrize("partner", ["scale(x)", "log(x)", "bs(x, 4)", "poly(x, 2, raw=TRUE)", "poly(x, 2)"])
def test_the_estimate_is_the_difference_in_fit_where_it_is_said_to_be(partner):
    found = fit(f"y ~ g * {partner} + g * sex", "g[b] = g[a]")
    [item] = found.hypotheses
    assert item.averaged == (["x"] if partner == "poly(x, 2)" else [])
    rows = DATA.assign(**item.given)
    difference = found.predict(rows.assign(g="b")).fitted - found.predict(rows.assign(g="a")).fitted
    assert difference.mean() == approx(item.estimate)


def test_each_hypothesis_is_told_in_a_sentence():
    stated = ["arm[2] = arm[3]", "z = -1", "arm:sex"]
    assert told(fit("y ~ arm * sex + x + z", *stated)) == [
        "The hypothesis that Weight is the same whether Arm is “Low dose” or “High dose” is rejected (p < 0.0001). "
        "The difference, “Low dose” minus “High dose”, is 1.65 kg (95% CI 1.12 to 2.17). "
        "This is evaluated where Sex is female.",
        "The hypothesis “z = -1” is not rejected (p = 0.830). Its left side minus its right side is 0.02 "
        "(95% CI −0.13 to 0.16).",
        "The hypothesis “arm:sex = 0” is not rejected (p = 0.978).",
    ]
    [ratio] = told(fit("log(y) ~ arm + x", "arm[2]"))
    assert "The ratio of “Low dose” to “Placebo” is 1.056 (95% CI 1.039 to 1.073)." in ratio
    [dropped] = told(
        fit("y ~ x + sex", "sex[male] = sex[female]", selection={"method": "backward", "criterion": "bic"})
    )
    assert dropped.endswith("cannot be tested in the selected model.")


def test_the_table_says_what_is_estimated_and_where(tmp_path):
    model = {"hypotheses": ["arm[2] = 0", "arm:x"]}
    settings = {"report": {"sections": "model", "row_level": False}, "output": {"formats": ["html", "csv"]}}
    run(tmp_path, DATA, "log(y) ~ arm * sex + arm * x", model=model, variables=VARIABLES, **settings)
    text, [first, joint] = (
        as_text(parse(tmp_path / "outputs/report.html")),
        load(tmp_path / "outputs/results.json")["hypotheses"],
    )
    assert "“arm[2] = 0” is evaluated where Sex is female and Age is 0." in text
    assert "“arm:x” is evaluated" not in text
    assert "hypothesis minus its right side, on the scale of log(Weight)" in text
    assert "{:.2f} ({:.2f} to {:.2f})".format(*first["ratio"]) in text
    assert (joint["estimate"], joint["ci_low"]) == (None, None)
