"""With `model.impute`: which rows are used where, and what the report says of them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from regreport.errors import ConfigError, DataError, ModelError
from tests.printed.page import as_text, parse
from tests.support import cli, column, load, run, sample

HTML, IMPUTE = {"formats": ["html"]}, {"impute": 3}


def gappy():
    """Of 200 rows, 10 lack y; of the rest, 40 lack x, 15 lack g and 5 lack both."""
    data = sample()
    data.loc[:9, "y"] = data.loc[10:54, "x"] = data.loc[50:69, "g"] = np.nan
    return data


def text(folder):
    return as_text(parse(next(folder.rglob("report.html"))))


def test_imputed_rows_are_counted_as_used(tmp_path):
    r = run(tmp_path, gappy(), model=IMPUTE, focus="z", output=HTML).results
    assert (r.rows.train, r.rows.imputed, r.fit.n, r.rows.excluded) == (190, 60, 190, 10)
    assert [(own.column, own.rows) for own in r.rows.reasons] == [("y", 10)]
    assert [(own.lacking, own.rows, own.imputed) for own in r.missing.patterns] == [
        (["x"], 40, 40),
        (["g"], 15, 15),
        (["y"], 10, 0),
        (["x", "g"], 5, 5),
    ]
    x = r.imputation.variables[0]
    assert (x.observed.n, x.imputed.n) == (145, 45)
    assert x.observed.mean == pytest.approx(gappy().x[10:].mean())
    assert r.baseline.characteristics[0].overall.missing == 45
    printed = text(tmp_path)
    assert "uses 190 rows of data.csv; another 10 were left out" in printed
    assert "Missing values were imputed in 60 of the rows used" in printed
    assert "Missing values of x or g in 60 observations were handled by multiple imputation" in printed
    assert "(3 imputations, seed 1)" in printed
    assert "Only complete cases" not in printed
    assert "The other checks" not in printed and "Main analysis" in printed


def test_the_complete_cases_are_those_of_a_run_without_imputation(tmp_path):
    before, after = (run(tmp_path / name, gappy(), model=own).results for name, own in (("a", {}), ("b", IMPUTE)))
    beside = after.imputation.complete_cases.coefficients
    assert column(beside, "estimate") == pytest.approx(column(before.coefficients, "estimate"))
    assert after.assumptions.linearity.size == before.assumptions.linearity.size
    assert before.imputation is None
    assert before.missing.incomplete == 70


def test_each_arm_counts_its_imputed_rows_and_the_arm_is_never_imputed(tmp_path):
    r = run(tmp_path, gappy(), model=IMPUTE, focus={"variable": "g", "randomised": True}, output=HTML).results
    arms = gappy().dropna(subset=["y", "g"]).g.value_counts().sort_index().tolist()
    assert [own.analysed for own in r.dropout] == [own.n for own in r.focus.means] == arms
    assert r.baseline.sizes == gappy().g.value_counts().sort_index().tolist()
    assert r.missing.imputed == {"x": 40}
    assert "g is never imputed, because it was assigned at random." in text(tmp_path)


def test_the_groups_of_an_imputed_focus_add_up_to_the_rows(tmp_path):
    r = run(tmp_path, gappy(), model=IMPUTE, focus="g").results
    assert sum(own.analysed for own in r.dropout) == sum(own.n for own in r.focus.means) == 190


def test_test_rows_neither_inform_the_draws_nor_are_imputed(tmp_path):
    data = gappy().assign(side=np.where(np.arange(200) % 4, "train", "test"))
    spoilt = data.assign(y=data.y + 50 * (data.side == "test"), x=data.x * np.where(data.side == "test", 3, 1))
    one, other = (
        run(tmp_path / name, own, model=IMPUTE, split={"method": "column", "column": "side"})
        for name, own in (("a", data), ("b", spoilt))
    )
    assert one.results.coefficients[1] == other.results.coefficients[1]
    tested = data[data.side == "test"].dropna()
    assert (one.results.rows.test, one.results.rows.imputed) == (len(tested), 45)
    errors = tested.y.to_numpy() - np.asarray(one.predict(tested)["fitted"])
    assert one.results.validation.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_the_saved_model_is_the_pooled_one_and_verifies(tmp_path):
    analysis = run(tmp_path, gappy(), "y ~ x + z", model=IMPUTE | {"standard_errors": "hc3"})
    pd.DataFrame({"x": [0, np.nan], "z": [0, 1], "y": [1, 2]}).to_csv(tmp_path / "new.csv", index=False)
    done = cli("predict", next(tmp_path.glob("*/model.json")), "new.csv", "--output", "scored.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    scored, intercept = pd.read_csv(tmp_path / "scored.csv"), analysis.results.coefficients[0]
    assert [scored.fitted[0], scored.se_fit[0]] == pytest.approx([intercept.estimate, intercept.std_error])
    assert np.isnan(scored.fitted[1])
    assert cli("verify", "pipeline.yaml", cwd=tmp_path).returncode == 0


def test_a_level_that_only_incomplete_rows_have_is_fitted(tmp_path):
    data = gappy()
    data.loc[10:29, "g"] = "d"
    r = run(tmp_path, data, model=IMPUTE, output=HTML).results
    assert r.coefficients[-1].term == "g[d]"
    assert np.isfinite(r.coefficients[-1].std_error)


@pytest.mark.parametrize("kind", ["auto", "cr2", "ewc"])
def test_a_log_response_a_spline_and_subgroups(tmp_path, kind):
    model = IMPUTE | {"standard_errors": kind, "order": "t", "weights": "w"}
    focus = {"variable": "x", "within": ["g"]}
    r = run(tmp_path, gappy(), "log(y) ~ ns(x, 3) + z + g", model=model, focus=focus, output=HTML).results
    assert all(0 < own.fmi < 1 for own in (*r.focus.contrasts, *r.focus.subgroups))
    assert r.focus.interactions[0].n == 190
    assert 0 < r.focus.nonlinearity.p_value < 1


def test_each_group_is_imputed_by_itself(tmp_path):
    data = gappy().assign(half=np.arange(200) % 2)
    run(tmp_path / "all", data, model=IMPUTE, by="half")
    counts = [load(path)["rows"] for path in tmp_path.glob("all/*/groups/*/results.json")]
    assert [(own["train"], own["imputed"]) for own in counts] == [(95, 30)] * 2


def test_ten_rows(tmp_path):
    data = sample(10)
    data.loc[:1, "x"] = np.nan
    assert run(tmp_path, data, "y ~ x + z", model=IMPUTE, output=HTML).results.fit.n == 10


def test_without_rows(tmp_path):
    private = {"model": IMPUTE, "report": {"row_level": False}, "output": HTML}
    data = gappy()
    data.loc[70:71, "z"] = np.nan
    r = run(tmp_path / "a", data.assign(y=sample().y), **private).results
    assert min(own.rows for own in r.missing.patterns) == 5
    assert np.isnan(r.imputation.variables[-1].imputed.mean)
    assert not any(own.places for own in r.imputation.variables)
    with pytest.raises(DataError, match="differ by fewer than 5 rows"):
        run(tmp_path / "b", data[70:], **private)


@pytest.mark.parametrize("setting", [{"absorb": ["c"]}, {"selection": {"method": "forward"}}])
def test_what_cannot_be_pooled_is_refused_and_not_offered(tmp_path, setting):
    with pytest.raises(ConfigError, match=r"model\.impute"):
        run(tmp_path, gappy(), model=IMPUTE | setting)
    assert remedy(run(tmp_path, gappy(), model=setting)) == ""


def remedy(analysis):
    return next(own.remedy for own in analysis.findings if own.code == "many_excluded")


def test_imputation_is_offered_for_lost_predictors_and_not_for_a_lost_response(tmp_path):
    assert remedy(run(tmp_path / "x", gappy(), focus="z", output=HTML)) == "impute: 20"
    assert "impute: 20" in text(tmp_path / "x").partition("Contents:")[0]
    assert remedy(run(tmp_path / "y", sample().assign(y=gappy().x))) == ""


def trial(n=1500):
    """The treated drop out when their interim value is high, which biases the complete cases."""
    rng = np.random.default_rng(3)
    arm, before = np.arange(n) % 2, rng.normal(size=n)
    interim = before + arm + rng.normal(size=n)
    whole = pd.DataFrame({"arm": arm, "before": before, "interim": interim, "y": interim + rng.normal(0, 0.5, n)})
    leaves = (arm == 1) & (rng.random(n) < 0.8 / (1 + np.exp(-2 * (interim - before - 1))))
    return whole, whole.assign(y=whole.y.mask(leaves))


DROPOUTS = {"impute": {"m": 5, "response": True, "auxiliary": ["interim"]}}
ARM = {"variable": "arm", "randomised": True}


@pytest.mark.parametrize("logged", [False, True])
def test_a_response_is_imputed_from_an_earlier_visit(tmp_path, logged):
    whole, data = trial()
    data, response = (data.assign(y=np.exp(data.y)), "log(y)") if logged else (data, "y")
    settings = {"model": DROPOUTS, "focus": ARM, "compare": {"Crude": f"{response} ~ arm"}, "output": HTML}
    r = run(tmp_path, data, f"{response} ~ arm + before", **settings).results
    truth, lost = smf.ols("y ~ arm + before", whole).fit().params["arm"], int(data.y.isna().sum())
    assert r.focus.contrasts[0].estimate == pytest.approx(truth, abs=0.06)
    assert r.imputation.complete_cases.focus.contrasts[0].estimate < truth - 0.25
    assert [(own.analysed, own.imputed, own.lost) for own in r.dropout] == [(750, 0, 0), (750, lost, 0)]
    assert r.baseline.sizes == [750, 750] and [own.n for own in r.comparison.models] == [1500, 1500]
    assert not data.y.iloc[[row["row"] - 1 for row in r.influence.rows]].isna().any()
    assert "In the complete rows alone, the estimate is" in text(tmp_path)


@pytest.mark.parametrize(("formula", "model"), [("I(y - before) ~ arm", {}), ("y ~ arm", {"weights": "w"})])
def test_a_response_that_cannot_be_imputed_is_refused(tmp_path, formula, model):
    with pytest.raises(ConfigError, match=r"model\.impute\.response"):
        run(tmp_path, trial(100)[1].assign(w=2), formula, model=DROPOUTS | model)


def test_a_trial_with_many_dropouts_is_told_how_to_impute_them(tmp_path):
    data = trial(100)[0]
    run(tmp_path, data.assign(y=data.y[:70]), "y ~ arm", focus=ARM, output=HTML)
    assert "impute it from them with model.impute.response" in text(tmp_path)


def test_the_tipping_point_brings_the_nearer_limit_to_zero(tmp_path):
    _, data = trial(300)
    data.loc[:40, "y"] = data.y.where(data.arm == 0)
    r = run(tmp_path, data, "y ~ arm + before", model=DROPOUTS, focus=ARM, output=HTML).results
    tipping = r.stability.tipping
    added = data.assign(y=tipping.shift * data.y.isna())
    moved = smf.ols("y ~ arm + before", added).fit().params["arm"]
    assert tipping.group == "1" and r.focus.contrasts[0].ci_low + moved == pytest.approx(0, abs=1e-9)
    assert f"missing responses in “1” were about {-tipping.shift:.1f} lower than imputed" in text(tmp_path)
    assert data.y.isna().mean() > 0.2 and r.trust.stability[-1].status == "doubtful"


def test_an_arm_without_any_response_gets_no_effect(tmp_path):
    data = gappy().assign(y=lambda d: d.y.mask(d.g == "c"))
    with pytest.raises(ModelError, match="At some level of g no row has a value of y"):
        run(tmp_path, data, model={"impute": {"m": 2, "response": True}})
