"""Sentences give amounts in the response's own units, against statsmodels."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

from tests.printed.numbers import assert_says
from tests.printed.page import as_text, parse
from tests.support import run, sample

DATA = sample(120, seed=3).assign(price=lambda rows: (rows.y**2).round(1))


def printed(folder, formula, unit, sections, **settings):
    variables = {"price": {"unit": unit}}
    run(
        folder,
        DATA,
        formula,
        variables=variables,
        report={"sections": sections},
        **settings,
        output={"formats": "html"},
    )
    return as_text(parse(folder / "outputs" / "report.html"))


def test_a_root_responses_effect_is_its_average_marginal_effect(tmp_path):
    first, _, section = printed(tmp_path, "sqrt(price) ~ x + z", "EUR", ["summary", "effects"]).partition("1 Effects")
    fit = smf.ols("np.sqrt(price) ~ x + z", DATA).fit()
    slopes = 2 * fit.fittedvalues.mean() * np.array([fit.params.x, *fit.conf_int().loc["x"]])
    for text in (first, section):
        assert_says(text, "x: price is {} EUR higher (95% CI {} to {}) for each increase of 1.", *slopes)
        assert f"typical value of {float(f'{fit.fittedvalues.mean() ** 2:.3g}'):,.0f} EUR" in text


def test_a_reciprocals_effect_stays_on_its_own_scale(tmp_path):
    text = printed(tmp_path, "I(1 / price) ~ x", "EUR", ["summary"])
    assert "EUR lower" not in text
    assert "typical value" not in text


def test_differences_between_percentages_are_percentage_points(tmp_path):
    text = printed(tmp_path, "price ~ x", "%", ["summary", "model", "effects", "validation", "misses", "deciles"])
    fit = smf.ols("price ~ x", DATA).fit()
    assert_says(text, "{} percentage points typical error", np.sqrt(fit.ssr / len(DATA)))
    assert_says(text, "price is {} percentage points higher", fit.params.x)
    assert_says(text, "(Root MSE) of {} percentage points", np.sqrt(fit.scale))
    assert_says(text, "largest overestimate is {} percentage points", -fit.resid.min())
    assert "percentage points at the low end" in text
    assert "differences in price (percentage points)" in text
    assert "errors in price (percentage points)" in text


def test_the_percent_change_of_a_percentage_is_said_to_be_relative(tmp_path):
    assert "relative changes, not percentage points" in printed(tmp_path, "log(price) ~ x", "%", ["summary"])


@pytest.mark.parametrize(
    ("response", "forward", "back", "words"),
    [
        ("price", np.positive, np.positive, "The mean of price"),
        ("log(price)", np.log, np.exp, "The geometric mean of price"),
        ("sqrt(price)", np.sqrt, np.square, "the mean of sqrt(price)"),
    ],
)
def test_a_model_without_predictors_states_its_mean(response, forward, back, words, tmp_path):
    first, _, section = printed(tmp_path, f"{response} ~ 1", "EUR", ["summary", "model"]).partition("1 The model")
    fit = smf.ols("value ~ 1", DATA.assign(value=forward(DATA.price))).fit()
    expected = back([fit.params.Intercept, *fit.conf_int().loc["Intercept"]])
    for text in (first, section):
        assert_says(text, f"{words} is {{}} EUR (95% CI {{}} to {{}}).", *expected)
    assert "is explained" not in first


def test_a_weighted_mean_says_so(tmp_path):
    text = printed(tmp_path, "price ~ 1", "EUR", ["summary"], model={"weights": "w"})
    assert_says(text, "The mean of price is {} EUR", np.average(DATA.price, weights=DATA.w))
    assert "It is weighted by w." in text
