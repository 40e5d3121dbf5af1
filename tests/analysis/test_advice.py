"""The advised formula runs as printed with the rest of the config, and predicts as much better as it says."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml
from pytest import approx

from regreport import analyze
from tests.support import sample


def bent(n=500, seed=0):
    """A curve in z, a slope of x that differs by g, and a jagged effect of m."""
    data = sample(n, seed).assign(m=lambda d: d.t % 6 + 1, h=lambda d: np.where(d.t % 7 < 3, "u", "v"))
    y = data.y + 2 * (data.z - 3) ** 2 + 2 * (data.x - 10) * (data.g == "b") + 4 * (data.m % 2)
    return data.assign(y=y, day=pd.Timestamp("2020-01-01") + pd.to_timedelta((data.z * 300).round(), "D"))


def errors(found, data):
    scored = found.predict(data)
    return data.y - scored[next(name for name in ("mean_original", "fitted_original", "fitted") if name in scored)]


FORMULA = "y ~ x + z + g + m"
CONFIGS = {
    "plain": (FORMULA, {}),
    "hypotheses": (FORMULA, {"hypotheses": ["m = 0", "g[b] = 1"]}),
    "a hypothesis spelt loosely": ("y ~ x + z + g + `m no: #1`", {"hypotheses": ["M_no:#1 = 0"]}),
    "gates": (FORMULA, {"gates": ["coefficients.m.p_value < 1", "description.numeric.m.train.mean > 0"]}),
    "a gate on the description": (FORMULA, {"gates": ["description.numeric.m.train.mean > 0"]}),
    "compare": (FORMULA, {"compare": {"Small": "y ~ m + z", "Log": "log(y) ~ ."}}),
    "selection": (FORMULA, {"selection": {"method": "best", "keep": ["m"]}}),
    "a hypothesis on a dropped term": (
        f"{FORMULA} + w",
        {"selection": {"method": "backward", "criterion": "bic"}, "hypotheses": ["w = 0"]},
    ),
    "origin": ("y ~ x + z + m", {"intercept": False}),
    "cell means": (FORMULA, {"intercept": False}),
    "weights": (FORMULA, {"weights": "m"}),
    "clusters": (FORMULA, {"cluster": "c"}),
    "time": (FORMULA, {"order": "t", "split": {"method": "time"}}),
    "labels": (FORMULA, {"variables": {"g": {"reference": "Bee", "levels": {"b": "Bee"}}, "z": {"label": "Zed"}}}),
    "types": (FORMULA, {"variables": {"m": {"type": "numeric"}}}),
    "categories": (FORMULA, {"variables": {"m": {"type": "categorical", "reference": "3"}}}),
    "quoted": ("y ~ x + z + g + `m no: #1`", {}),
    "dates": ("y ~ x + day + g + m", {}),
    "without rows": (FORMULA, {"report": {"row_level": False}}),
    "curves": ("log(y) ~ poly(x, 2) + bs(z, 4) + g + C(m)", {}),
    "interactions": ("y ~ x * h + center(z) + g + m + I(w > 2)", {}),
}


@pytest.mark.parametrize("name", CONFIGS)
def test_it_runs_and_predicts_better(name):
    formula, settings = CONFIGS[name]
    data, new = (d.drop(columns="id").assign(**{"m no: #1": d.m}) for d in (bent(), bent(2000, seed=1)))
    if "compare" in settings:
        data = data[["y", "x", "z", "g", "m"]]
    found = analyze(data, formula, **settings)
    (remedy,) = (item.remedy for item in found.findings if item.remedy.startswith("formula:"))
    assert yaml.safe_load(remedy) == {"formula": found.advice.formula}
    mended = analyze(data, found.advice.formula, **settings)
    ratio = np.sqrt((errors(mended, new) ** 2).sum() / (errors(found, new) ** 2).sum())
    assert errors(mended, new).notna().all()
    assert ratio < 0.95
    assert ratio == approx(found.advice.rmse_ratio, rel=0.2)
    assert all(gate.passed for gate in mended.gates)


@pytest.mark.parametrize("model", [{}, {"weights": "w"}, {"cluster": "k"}, {"order": "t"}])
def test_the_ratio_is_that_of_plain_refits(model):
    data = sample(100).assign(k=np.arange(100) % 5)
    data = data.assign(
        y=data.y - 40 + 3 * (data.x - 10) * (data.g == "b"), x=data.x - 10, w=data.w if "weights" in model else 1.0
    )
    found = analyze(data, "y ~ x + z + g", **model).advice
    fold = data.k if "cluster" in model else data.t // 20 if "order" in model else data.t

    def squares(formula):
        for own in fold.unique()[int("order" in model) :]:
            known, held = data[fold < own if "order" in model else fold != own], data[fold == own]
            yield held.w @ (held.y - smf.wls(formula, known, weights=known.w).fit().predict(held)) ** 2

    assert found.formula == "y ~ x + z + g + x:g"
    assert found.rmse_ratio == approx(np.sqrt(sum(squares(found.formula)) / sum(squares("y ~ x + z + g"))))


def test_a_log_is_judged_by_its_smeared_mean():
    data = sample(100).assign(y=lambda d: np.exp(d.y / 5))
    found = analyze(data, "y ~ x + z + g").advice
    plain, logged = (smf.ols(f"{response} ~ x + z + g", data).fit() for response in ("y", "np.log(y)"))
    before, after = (own.get_influence().resid_press for own in (plain, logged))
    after = data.y - np.exp(np.log(data.y) - after) * np.exp(logged.resid).mean()
    assert (found.formula, found.rmse_ratio) == (
        "log(y) ~ x + z + g",
        approx(np.sqrt(after @ after / (before @ before))),
    )
    assert not analyze(data, "y ~ x + z + g", gates=["validation.rmse < 99"]).advice.formula.startswith("log")


def crossed(n, rows_in_cell):
    """g and h interact, and their cell (c, u) has so many rows."""
    data = bent(n).assign(y=sample(n).y)
    cell = (data.g == "c") & (data.h == "u")
    data = data[~cell | (cell.cumsum() <= rows_in_cell)]
    return data.assign(y=data.y + 6 * ((data.g == "b") & (data.h == "u")))


@pytest.mark.parametrize(
    ("rows", "row_level", "advised"),
    [(0, True, False), (1, True, False), (4, True, True), (4, False, False), (5, False, True)],
)
def test_an_interaction_needs_rows_in_every_cell(rows, row_level, advised):
    found = analyze(crossed(300, rows), "y ~ x + z + g + h", report={"row_level": row_level}).advice
    assert bool(found and "g:h" in found.formula) == advised


def test_rows_outside_the_sample_do_not_stop_the_formula(monkeypatch):
    monkeypatch.setattr("regreport.analysis.advice.answer.SAMPLE_ROWS", 300)
    monkeypatch.setattr("regreport.model.study.SAMPLE_ROWS", 400)
    data = bent(6000)
    data.loc[5, "g"], data.loc[6, "m"] = "rare", 7
    found = analyze(data, FORMULA).advice
    assert "C(m)" not in found.formula
    assert analyze(data, found.formula).fit.n == 6000


def test_test_rows_can_only_rule_a_formula_out():
    data = sample(300).assign(y=lambda d: np.exp(d.y / 8), side=lambda d: np.where(d.t < 240, "train", "test"))
    given, doubled, zero = (
        analyze(
            data.assign(y=data.y.where(data.t < 240, y)), "y ~ x + z + g", split={"method": "column", "column": "side"}
        ).advice
        for y in (data.y, 2 * data.y, 0)
    )
    assert (given, given.formula[:6]) == (doubled, "log(y)")
    assert not zero.formula.startswith("log(y)")


@pytest.mark.parametrize("seed", range(3))
def test_what_no_other_fold_has_seen_is_no_gain(seed):
    data = sample(160, seed).assign(c=lambda d: d.t // 8)
    assert analyze(data, "y ~ x + z + g + C(c)", cluster="c").advice is None
    shocked = data.assign(y=data.y + 3 * np.random.default_rng(seed).normal(size=20)[data.c])
    found = analyze(shocked, "y ~ x + z + g + c", order="c").advice
    assert not (found and "C(c)" in found.formula)


def test_an_exact_formula_ends_the_search():
    found = analyze(sample().assign(y=lambda d: d.x * d.z - 30), "y ~ x + z + w + g").advice
    assert (found.formula, found.rmse_ratio) == ("y ~ x + z + x:z", approx(0, abs=1e-6))


def test_idle_terms_are_dropped_unless_the_config_needs_them():
    random = np.random.default_rng(2)
    idle = pd.DataFrame(random.integers(0, 8, (300, 6)).astype(str)).add_prefix("k").map("level {}".format)
    data = sample(300, 0)[["x", "y"]].join(idle)
    kept = analyze(data, "y ~ .", hypotheses=["k0[level 1] = 0"]).advice.formula
    assert kept.startswith("y ~ x + k0")
    assert kept.count("k") <= 3
    assert not analyze(data, "y ~ .", focus="x").advice


@pytest.mark.parametrize("seed", range(4))
def test_a_first_fold_too_short_for_the_season_prompts_no_advice(seed):
    rng, t = np.random.default_rng(seed), np.arange(770)
    data = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=len(t))})
    data["y"] = 100 + t / 200 + 5 * np.sin(t / 58.13) + rng.normal(0, 4, len(t))
    assert analyze(data, "y ~ day + season(day, 2)", order="day").advice is None
