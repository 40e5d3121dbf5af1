"""What must hold of the focus, absorbed effects, imputation, lags, centiles and `predict`, whatever the rows."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from regreport import analyze
from tests.pairs import LAG, panel
from tests.support import TEXTBOOK, assert_same, column

seeds = st.integers(0, 999)
few = settings(max_examples=3)
MODELS = st.sampled_from([{}, {"weights": "w"}, {"cluster": "unit"}, {"absorb": ["unit"], "weights": "1 / x"}])


def contrasts(data, model, unit=1.0, **settings):
    """Every pair, as it would be told in the first response's unit and in either direction."""
    focus = {"variable": "g", "contrasts": "pairwise"}
    found = analyze(data, "y ~ g * x", focus=focus, id="id", **model, **settings).focus.contrasts
    found.sort(key=lambda own: abs(own.estimate))
    return np.r_[abs(column(found, "estimate")) / unit, column(found, "std_error") / unit, column(found, "p_value")]


@few
@given(seeds, MODELS, st.sampled_from([1e-30, 1e3, 1e40]), st.sampled_from("abc"))
def test_order_units_reference_and_labels_leave_contrasts_alone(seed, model, unit, reference):
    data = panel(seed=seed)
    other = data.sample(frac=1, random_state=seed).assign(y=lambda d: (d.y - 32) * unit, x=lambda d: d.x / 1e9)
    variables = {"g": {"levels": {"a": "Z", "b": "Y", "c": "X"}, "reference": reference}}
    assert contrasts(other, model, unit, variables=variables) == approx(contrasts(data, model), rel=1e-6)


@few
@given(seeds, st.sampled_from([["unit"], ["unit", "day"]]), st.sampled_from([{}, {"weights": "w"}]))
def test_absorbing_equals_dummies(seed, factors, model):
    data = panel(seed=seed).sample(frac=0.85, random_state=seed)
    absorbed = analyze(data, "log(y) ~ x + g", absorb=factors, **model, **TEXTBOOK)
    dummies = analyze(data, "log(y) ~ x + g + " + " + ".join(f"C({name})" for name in factors), **model, **TEXTBOOK)
    for name in ("estimate", "std_error", "p_value"):
        assert column(absorbed.coefficients, name) == approx(column(dummies.coefficients[1:4], name))
    for name in ("fitted", "pi_high", "leverage", "cooks_d"):
        assert absorbed.observations[name].to_numpy() == approx(dummies.observations[name].to_numpy())


@few
@given(seeds, st.sampled_from([{}, {"weights": "w"}, {"cluster": "unit"}, {"split": {}}]))
def test_imputing_no_gaps_changes_nothing(seed, model):
    data = panel(seed=seed)
    one, other = (analyze(data, "y ~ g * x", focus="g", impute=m, **model).to_dict() for m in (None, 3))
    for key in ("fit", "coefficients", "focus", "validation"):
        assert_same(one[key], other[key])


@few
@given(seeds, st.integers(1, 3))
def test_a_lag_uses_no_later_row(seed, steps):
    data = panel(seed=seed).sample(frac=0.9, random_state=seed)
    edited = data.assign(y=data.y.mask(data.day >= "2024-01-12", data.y * 3))
    formula, last = f"y ~ x + lag(y, {steps}, by=unit)", {"last": "4d"}
    one, other = (analyze(d, formula, order="day", split=last, id="id") for d in (data, edited))
    assert column(one.coefficients, "estimate") == approx(column(other.coefficients, "estimate"))

    earlier = data.assign(day=data.day + pd.Timedelta(days=steps))
    lagged = data.merge(earlier, "left", on=["unit", "day"], suffixes=("", "_earlier"))
    expected = np.c_[np.ones(len(data)), lagged.x, lagged.y_earlier] @ column(one.coefficients, "estimate")
    assert one.predict(data).fitted.to_numpy() == approx(expected, nan_ok=True)


@few
@given(
    seeds,
    st.sampled_from(["y ~ x + g", "log(y) ~ poly(log(x), 2)", "sqrt(y) ~ ns(x, 2) + w"]),
    st.sampled_from([{}, {"weights": "1 / x^2"}]),
)
def test_solving_inverts_predicting(seed, formula, model):
    data = panel(seed=seed)
    found, new = analyze(data, formula, **model), data[:6].assign(x=np.linspace(7, 13, 6))
    scored = found.predict(new)
    read = found.predict(new.drop(columns="x").assign(y=scored.get("fitted_original", scored.fitted)), solve="x")
    assert read.estimate.to_numpy() == approx(new.x.to_numpy())
    assert ((read.ci_low < read.estimate) & (read.estimate < read.ci_high)).all()


@few
@given(seeds, st.sampled_from(["y ~ x + g", "log(y) ~ ns(x, 3)", "I(1 / y) ~ x"]))
def test_centiles_are_ordered(seed, formula):
    data = panel(days=25, seed=seed)
    data["y"] += np.random.default_rng(seed).exponential(data.x / 2)
    found = analyze(data, formula, centiles={"along": "x", "levels": [0.5, 5, 50, 95, 99.5]})
    assert (np.diff([row.values for chart in found.centiles.charts for row in chart.table]) > 0).all()
    rising = data.iloc[[0] * 40].assign(y=data.y[0] + np.linspace(-15, 15, 40))
    assert (np.diff(found.predict(rising).z) > 0).all()


@settings(max_examples=4)
@given(seeds, MODELS, st.sampled_from(["ns(x, knots=10) + weekday(day)", f"x + {LAG}", "poly(x, 2) * g"]))
def test_predict_equals_the_reports_rows(seed, model, terms):
    data = panel(seed=seed)
    found = analyze(data, f"log(y) ~ {terms}", id="id", order="day", split={"last": "3d"}, **model)
    rows = found.observations.set_index("id")
    scored = found.predict(data.sample(frac=1, random_state=seed)).set_index("id").loc[rows.index]
    for name in ("fitted", "ci_low", "pi_low", "pi_high_original"):
        assert scored[name].to_numpy() == approx(rows[name].to_numpy(), nan_ok=name == "ci_low")
