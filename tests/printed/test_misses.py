"""The largest misses and the units of a log response, against statsmodels."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import analyze
from tests.printed.page import as_text, parse
from tests.support import column, run, sample

DATA = sample(160, seed=2).assign(
    price=lambda d: np.exp(d.y / 6).round(1), side=lambda d: np.where(d.t % 4, "train", "test")
)
TRAIN, TEST = DATA[DATA.side == "train"], DATA[DATA.side == "test"]
SPLIT = {"method": "column", "column": "side"}


@pytest.mark.parametrize("response", ["price", "log(price)"])
def test_the_worst_test_rows_on_each_side(response):
    found = analyze(DATA, f"{response} ~ x + g", id="id", split=SPLIT).misses
    fitted = smf.ols(f"{response.replace('log', 'np.log')} ~ x + g", TRAIN).fit().predict(TEST)
    miss = (np.exp(fitted) if "log" in response else fitted) - TEST.price
    for rows, worst in ((found.over, miss.nlargest(5)), (found.under, miss.nsmallest(5))):
        assert [row["id"] for row in rows] == TEST.id[worst.index].tolist()
        assert column(rows, "miss") == approx(worst.to_numpy())
        assert column(rows, "miss_percent") == approx((100 * worst / TEST.price[worst.index]).to_numpy())
    relative = miss.abs() / TEST.price
    assert [found.median_percent, found.near] == approx([100 * relative.median(), (relative <= 0.1).mean()], rel=1e-6)


def test_a_response_that_reaches_zero_has_no_percent_error():
    assert np.isnan(analyze(DATA.assign(y=DATA.y.where(DATA.t != 3, 0)), "y ~ x").misses.median_percent)


def test_a_log_response_is_met_in_its_own_units(tmp_path):
    settings = {"split": SPLIT, "reading": {"id": "id"}, "output": {"formats": ["html", "csv"]}}
    run(tmp_path, DATA, "log(price) ~ x + g", variables={"price": {"unit": "EUR"}}, **settings)
    text = as_text(parse(tmp_path / "outputs" / "report.html"))
    fit = smf.ols("np.log(price) ~ x + g", TRAIN).fit()
    miss = np.exp(fit.predict(TEST)) - TEST.price
    assert f"{100 * (miss.abs() / TEST.price).median():.1f}% median error" in text
    assert "Observed price (EUR) against Fitted price (EUR)" in text.partition("Contents:")[0]
    assert re.search(rf"The largest overestimate is {miss.max():.0f} EUR, for id {TEST.id[miss.idxmax()]}\.", text)
    assert re.search(rf"Test +\| 40 +\| {np.sqrt((miss**2).mean()):.1f} ", text)
    assert re.search(rf"g: b +\| +\| {100 * np.expm1(fit.params['g[T.b]']):.0f} ", text)
    heads = (tmp_path / "outputs" / "tables" / "deciles_test_low.csv").read_text().partition("\n")[0].split(",")
    assert heads.index("fitted_original") < heads.index("fitted")
