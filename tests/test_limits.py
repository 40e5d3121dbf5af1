"""Each setting that could make a run explode is refused past the limit that the manual states."""

import numpy as np
import pytest

import regreport
from regreport import RegreportError, limits
from regreport.analysis import estimation
from regreport.config.loading import load_config
from tests.support import ROOT, sample, write_config


def names(count):
    return [f"c{index}" for index in range(count)]


def lags(count):
    return "y ~ " + " + ".join(f"lag(y, {steps + 1})" for steps in range(count))


def compared(count):
    return {"compare": dict.fromkeys(names(count), "y ~ x")}


def blocks(count):
    return {"report": {"blocks": [{"after": "model", "markdown": name} for name in names(count)]}}


IN_THE_CONFIG = {
    "imputations": (200, "model.impute.m", lambda n: {"model": {"impute": n}}),
    "subgroup columns": (12, "focus.within", lambda n: {"focus": {"variable": "g", "within": names(n)}}),
    "baseline columns": (200, "focus.baseline", lambda n: {"focus": {"variable": "g", "baseline": names(n)}}),
    "`at` values": (30, "focus.at", lambda n: {"focus": {"variable": "x", "at": list(range(n))}}),
    "lags in a formula": (400, "model.formula", lambda n: {"formula": lags(n)}),
    "steps of a lag": (10_000, "model.formula", lambda n: {"formula": f"y ~ lag(y, {n})"}),
    "absorbed factors": (12, "model.absorb", lambda n: {"model": {"absorb": names(n)}}),
    "compared models": (20, "compare", compared),
    "centile levels": (15, "centiles.levels", lambda n: {"centiles": {"along": "x", "levels": list(range(1, n + 1))}}),
    "spline df": (50, "model.formula", lambda n: {"formula": f"y ~ ns(x, {n})"}),
    "knots of `ns`": (49, "model.formula", lambda n: {"formula": f"y ~ ns(x, knots={list(range(n))})"}),
    "waves of a season": (26, "model.formula", lambda n: {"formula": f"y ~ season(t, {n})"}),
    "hypotheses": (2_500, "model.hypotheses", lambda n: {"model": {"hypotheses": [f"x = {k}" for k in range(n)]}}),
    "blocks": (200, "report.blocks", blocks),
}


def stated(what):
    """The manual's table pairs a list of things with a list of their limits."""
    table = (ROOT / "docs/data.md").read_text("utf-8").partition("## Limits")[2]
    rows = ([cell.strip().lower().split("; ") for cell in line.split("|")[1:3]] for line in table.splitlines())
    return next(row[1][row[0].index(what)] for row in rows if row and what in row[0])


@pytest.mark.parametrize("what", IN_THE_CONFIG)
def test_a_setting_past_its_limit_is_refused_before_any_data_are_read(what, tmp_path):
    most, key, settings = IN_THE_CONFIG[what]
    load_config(write_config(tmp_path, tmp_path / "absent.csv", **settings(most)))
    with pytest.raises(RegreportError) as refusal:
        load_config(write_config(tmp_path, tmp_path / "absent.csv", **settings(most + 1)))
    assert "pipeline.yaml, line" in refusal.value.place and refusal.value.place.endswith(key)
    assert f"{most:,}" in refusal.value.cause and refusal.value.remedy
    assert stated(what) == f"{most:,}"


def with_levels(count):
    return sample(1_000).assign(k=np.char.add("L", (np.arange(1_000) % count).astype(str)))


IN_THE_DATA = {
    "levels of a focus": (30, 31, "focus.variable", {"formula": "y ~ x + k", "focus": "k"}),
    "its contrasts": (
        120,
        17,
        "focus.contrasts",
        {"formula": "y ~ k", "focus": {"variable": "k", "contrasts": "pairwise"}},
    ),
    "contrasts in subgroups": (240, 121, "focus.within", {"focus": {"variable": "g", "within": "k"}}),
}


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(estimation, "factorise", lambda *_: pytest.fail("A model was fitted before the refusal."))


@pytest.mark.usefixtures("no_fitting")
@pytest.mark.parametrize("what", IN_THE_DATA)
def test_too_many_levels_are_refused_before_any_fit(what, tmp_path):
    most, levels, key, settings = IN_THE_DATA[what]
    with pytest.raises(RegreportError) as refusal:
        regreport.run(write_config(tmp_path, with_levels(levels), **settings))
    assert refusal.value.place.endswith(key) and f"is {most}." in refusal.value.cause and refusal.value.remedy
    assert stated(what) == str(most)


def test_the_manual_states_how_long_a_history_grows():
    assert stated("earlier runs in a history, which is thinned and never refused").startswith(str(limits.HISTORY_RUNS))


def test_an_imputation_with_too_many_columns_is_refused(tmp_path):
    data = with_levels(498)
    data.loc[:9, "x"] = np.nan
    with pytest.raises(RegreportError, match=r"columns; the limit is 500\. Use fewer terms") as refusal:
        regreport.run(write_config(tmp_path, data, "y ~ x + z", model={"impute": {"auxiliary": "k"}}))
    assert refusal.value.place.endswith("model.impute")


def test_imputing_too_many_levels_is_refused(tmp_path):
    data = with_levels(250)
    data.loc[:9, "k"] = None
    with pytest.raises(RegreportError, match=r"250 levels of k takes .* the limit is 1,500\. Merge its levels"):
        regreport.run(write_config(tmp_path, data, "y ~ x + z + g + w + k", model={"impute": 2}))
