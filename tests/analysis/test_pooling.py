"""Rubin's rules against mice, on completed sets that both are given. See pooling_reference.R."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from regreport.data.batch import concatenate
from tests.support import column, load, run

MICE = load(Path(__file__).with_name("pooling_reference.json"))
pytestmark = pytest.mark.usefixtures("given_draws")


def frame():
    i = np.arange(1, 91)
    data = pd.DataFrame({"x": 3 * np.sin(i * 1.3), "z": np.cos(i * 0.7), "g": np.array(["a", "b", "c"])[i % 3]})
    data["y"] = 1 + 0.2 * data.x + data.z + 0.5 * (data.g == "b") + (1 + data.z.abs()) * np.sin(i**2)
    return data.assign(x=data.x.mask(i % 4 == 1), w=1 + i % 4, c=i % 15, t=i)


@pytest.fixture
def given_draws(monkeypatch):
    def completions(study, incomplete, formula, *, m, **_):
        rows = concatenate(incomplete.reduce(lambda batch: [batch]))
        for k in range(1, m + 1):
            x = 3 * np.sin(rows.row * 1.3) + 2 * np.cos(rows.row * k + k**2)
            yield replace(rows, numbers=rows.numbers | {"x": x})

    monkeypatch.setattr("regreport.analysis.imputed_fits.completions", completions)


def pooled(folder, formula="y ~ x + z + g", model=(), **settings):
    return run(
        folder, frame(), formula, model={"impute": 6, "standard_errors": "classical", **dict(model)}, **settings
    ).results


def numbers(item):
    return [item.estimate, item.std_error, item.df, item.fmi]


def assert_table(coefficients, expected):
    for name, values in expected.items():
        assert column(coefficients, name.replace(".", "_")) == pytest.approx(values, rel=1e-6), name


def test_coefficients_and_joint_tests(tmp_path):
    r = pooled(tmp_path, model={"hypotheses": ["x = 0, z = 0", "x = z"]}, compare={"Small": "y ~ x", "Crude": "y ~ z"})
    assert_table(r.coefficients, MICE["coefficients"])
    assert [r.terms[2].f, r.terms[2].p_value] == pytest.approx(MICE["term_g"])
    assert r.terms[0].p_value == pytest.approx(r.coefficients[1].p_value)
    assert [r.fit.f, r.fit.f_p_value] == pytest.approx(MICE["overall"])
    both, difference = r.hypotheses
    assert [both.f, both.p_value] == pytest.approx(MICE["x_and_z"])
    assert [difference.estimate, difference.std_error] == pytest.approx(MICE["x_minus_z"][:2])
    _, crude, small = r.comparison.models
    assert_table(small.estimates, MICE["smaller"])
    assert column(crude.estimates, "estimate") == pytest.approx(np.polyfit(frame().z, frame().y, 1)[::-1])
    assert [own.n for own in r.comparison.models] == [90, 90, 90]


def test_weights(tmp_path):
    assert_table(pooled(tmp_path, model={"weights": "w"}).coefficients, MICE["weighted"])


@pytest.mark.parametrize(("kind", "roles"), [("hc3", {}), ("cluster", {"cluster": "c"}), ("hac", {"order": "t"})])
def test_robust_errors(tmp_path, kind, roles):
    slope = pooled(tmp_path, model={"standard_errors": kind, **roles}).coefficients[1]
    assert numbers(slope) == pytest.approx(MICE[kind])
    assert slope.classical_std_error == pytest.approx(MICE["coefficients"]["std.error"][1])


def test_a_focus_is_averaged_over_every_completed_set(tmp_path):
    focus = pooled(tmp_path, "y ~ x * g + z", focus="g").focus
    assert numbers(focus.contrasts[0]) == pytest.approx(MICE["b_minus_a"])
    assert numbers(focus.means[1]) == pytest.approx(MICE["mean_b"])
    assert [own.n for own in focus.means] == [30, 30, 30]
    assert [focus.interactions[0].f, focus.interactions[0].p_value] == pytest.approx(MICE["interaction"])


def rubin(formula, data, term, cov_type="nonrobust"):
    """Of statsmodels' fits to the six sets of `given_draws`."""
    row = data.index.to_numpy() + 1
    sets = (
        data.assign(x=data.x.fillna(pd.Series(3 * np.sin(row * 1.3) + 2 * np.cos(row * k + k**2), data.index)))
        for k in range(1, 7)
    )
    fits = [smf.ols(formula, own).fit(cov_type=cov_type) for own in sets]
    estimates, variances = [own.params[term] for own in fits], [own.bse[term] ** 2 for own in fits]
    return [np.mean(estimates), np.sqrt(np.mean(variances) + 7 / 6 * np.var(estimates, ddof=1))]


def test_a_wild_response_is_found_in_an_incomplete_row_and_the_checks_are_pooled(tmp_path):
    data, formula = frame(), "y ~ x + z + g"
    data.loc[0, "y"] = 60
    assert np.isnan(data.x[0])
    r = run(tmp_path, data, formula, model={"impute": 6, "standard_errors": "classical"}, focus="z").results
    assert (r.influence.flagged, r.influence.rows[0]["row"]) == (1, 1)
    assert (r.trust.stability[0].status, r.trust.stability[0].reason) == ("doubtful", "rests_on_rows")
    step = r.focus.contrasts[0].level
    for name, expected in {
        "reported": rubin(formula, data, "z"),
        "trimmed": rubin(formula, data[1:], "z"),
        "hc3": rubin(formula, data, "z", "HC3"),
    }.items():
        found = r.stability.variant(name).contrasts[0]
        assert [found.estimate / step, found.std_error / step] == pytest.approx(expected), name
    assert r.stability.variant("curved").n == 90
