"""What was worked out from the response is named, and what merely predicts it well is not."""

import numpy as np
import pandas as pd
import pytest

from regreport import analyze


def table(n=200):
    random = np.random.default_rng(0)
    x, a, b = random.uniform(1, 9, (3, n)).round(2)
    return pd.DataFrame({"x": x, "a": a, "b": b, "y": (20 + 5 * x + random.normal(0, 4, n)).round(2)})


def leak_of(data, formula="y ~ .", **settings):
    return next((own for own in analyze(data, formula, **settings).findings if own.code == "leak"), None)


@pytest.mark.parametrize(
    ("made", "said"),
    [
        ({"v": lambda d: np.log(d.y).round(3)}, "v is the logarithm of y."),
        ({"v": lambda d: np.sqrt(d.y).astype("float32")}, "v is the square root of y."),
        ({"v": lambda d: d.y, "y": lambda d: np.log10(d.v)}, "y is the logarithm of v."),
        ({"v": lambda d: (d.y / 1000).round(4)}, "v is a copy of y."),
        ({"v": lambda d: ((d.y - d.y.mean()) / d.y.std()).round(3)}, "v is a standardised copy of y."),
        ({"v": lambda d: np.where(d.y > 45, "high", "low")}, "v is y grouped into bands."),
        ({"y": lambda d: (d.a + d.b).round(1)}, "y is a sum, difference or mean of a and b."),
        ({"y": lambda d: (d.a + d.b) / 2}, "y is a sum, difference or mean of a and b."),
        ({"v": lambda d: (d.y / d.a).round(2)}, "y is a product or ratio of a and v."),
    ],
)
def test_a_leak_is_named(made, said):
    found = leak_of(table().assign(**made))
    assert found.severity == "serious"
    assert found.message.startswith(said)


def test_a_leak_shows_through_a_log_response_and_without_rows():
    data = table().assign(y=lambda d: d.a + d.b)
    found = analyze(data, "log(y) ~ x + a + b", report={"row_level": False})
    assert found.findings[0].code == "leak"
    assert (found.trust.predictions.status, found.trust.effects.status) == ("doubtful", "doubtful")
    assert "better_formula" not in [own.code for own in found.findings]


@pytest.mark.parametrize("replicates", [1, 2, 12])
@pytest.mark.parametrize("slope", [0.1, 1, 37.2])
def test_a_calibration_line_is_no_leak(replicates, slope):
    x = np.repeat([1.0, 2, 5, 10, 20, 50, 100, 200], replicates)
    y = slope * (x + np.random.default_rng(1).normal(0, 0.02, len(x)))
    assert not leak_of(pd.DataFrame({"x": x, "y": y.round(3)}))


def test_groups_that_lie_apart_and_columns_of_zeros_are_no_leak():
    data = table().assign(g=lambda d: np.where(d.a > 5, "u", "v"))
    assert not leak_of(data.assign(y=lambda d: d.y + 65 * (d.g == "u")))
    rare = np.arange(1000) < 15
    assert not leak_of(table(1000).assign(y=lambda d: d.y * rare, a=lambda d: d.a * rare))


def test_two_ratios_are_both_found_although_one_is_zero_where_its_divisor_is_blank():
    data = table().assign(v=lambda d: (d.y / d.a).round(2), share=lambda d: (100 * d.y / d.b).round(1))
    data.loc[:5, ["a", "v"]] = np.nan, 0
    found = analyze(data, "y ~ .", variables={"a": {"fill": "median"}}).leaks
    assert [own.columns for own in found] == [["a", "v"], ["b", "share"]]


def test_a_close_predictor_times_a_count_of_mostly_one_is_no_leak():
    noise = np.random.default_rng(1).normal(0, 0.05, 200)
    assert not leak_of(table().assign(v=lambda d: d.y + noise, count=[1] * 192 + [2] * 8))


def test_a_response_made_from_text_is_fitted():
    data = table().assign(status=lambda d: np.where(d.y > 45, "late", "early"))
    found = analyze(data, 'I(status == "late") ~ x')
    assert found.fitted.coefficients == pytest.approx(np.polyfit(data.x, data.status == "late", 1)[::-1])
