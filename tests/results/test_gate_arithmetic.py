import shutil

import pytest
from pytest import approx

from regreport import RegreportError, analyze, pipeline
from regreport.config.loading import load_config
from regreport.results.gates import check_gates, earlier_values, judge_gates
from tests.support import cli, load, run, sample, write_config

GROWTH = "validation.rmse <= 1.3 * previous.validation.rmse"


@pytest.fixture(scope="module")
def results():
    data = sample().assign(**{"a-b": lambda d: d.w, "c-2": lambda d: d.c % 7}, c=lambda d: d.t % 9)
    data["g"] = data.g.map({"a": "fit.n", "b": ">=6.5", "c": "(0, 5]"})
    settings = {"split": {}, "absorb": ["c", "c-2"], "hypotheses": ["x - z = 2.5"]}
    return analyze(data, "y ~ x + z + `a-b` + I(x * z) + g", **settings).to_dict()


def judge(results, gate, earlier=None):
    check_gates(load_config({"data": {"path": "-"}, "model": {"formula": "y ~ x"}, "gates": [gate]}).gates)
    return judge_gates([gate], results, earlier and earlier_values([gate], earlier))[0]


def test_sums_are_worked_out_in_the_usual_order(results):
    t = {own["term"]: own["t"] for own in results["coefficients"]}
    expected = {
        "fit.n - 10 - 5": 125,
        "fit.n/7/2": 10,
        "2 + 3*fit.n": 422,
        "(2 + 3) * -fit.n": -700,
        "abs(1e-1 - fit.n) - abs (-.9)": 139,
        "rows.test / (rows.train + rows.test)": 0.3,
        "coefficients.count-1": len(t) - 1,
        "coefficients.x.t - coefficients.z.t": t["x"] - t["z"],
        "coefficients.a-b.t-coefficients[x].t": t["a-b"] - t["x"],
        "abs(coefficients.I(x * z).t) * 2": 2 * abs(t["I(x * z)"]),
        "(coefficients.g[>=6.5].t) / 2": t["g[>=6.5]"] / 2,
        "hypotheses.x - z = 2.5.f + 1": results["hypotheses"][0]["f"] + 1,
        "model.absorb.c-2": 7,
        "model.absorb.c-3": 6,
        'model.absorb["c"]-2': 7,
        'model.absorb["c-2"]-2': 5,
        "fit.n / findings.perfect_fit.count": None,
        "coefficients.g[gone].t + 1": None,
        "fit.n * 1e308": None,
    }
    assert {side: judge(results, f"{side} > 0").value for side in expected} == approx(expected)
    assert {side: judge(results, f"rows.test > {side}").limit for side in list(expected)[:12]} == approx(
        dict(list(expected.items())[:12])
    )


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ("fit.n == rows.train", True),
        ("fit.n != rows.train", False),
        ("100 < fit.n", True),
        ("fit.n>=rows.read-59", False),
        ("fit.n != 1 / findings.perfect_fit.count", False),
        ("description.levels[2].level == fit.n", True),
        ("model.formula == previous.model.formula", True),
        ("assumptions.normality.verdict != previous.assumptions.normality.verdict", False),
        ("previous.fit.perfect == false", True),
        ("previous.validation != null", True),
        ("previous.model.absorb.c * 2 == 18", True),
    ],
)
def test_outcome(results, gate, passed):
    found = judge(results, gate, earlier=results)
    assert (found.passed, found.skipped) == (passed, False)


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ("validation.rmse <= 1.3 * previous.validation.rsme", "Did you mean 'rmse'"),
        ("validation.rsme <= 1.3 * previous.validation.rmse", "Did you mean 'rmse'"),
        ("fit.n >= previus.fit.n", "no 'previus'"),
        ("model.formula == previous.model.formla", "Did you mean 'formula'"),
        ("coefficients.x.estimat - coefficients.z.estimate > 0", "Did you mean 'estimate'"),
        ("coefficients.x.t * 2 - coeficients.z.t > 0", "Did you mean 'coefficients'"),
        ("previous.previous.fit.n > 1", "no 'previous'"),
        ("fit.n * title > 1", "title is not a number"),
        ("fit * 2 > 1", "several values"),
        ("abs(fit.n > 1", "parentheses do not match"),
        ("fit.n ** 2 > 1", "should follow `fit.n \\*`"),
        ("1 < fit.n < 9", "more than one comparison"),
        ("fit.n + 1", "compares nothing"),
        ("2 > 1", "names no result"),
        ("fit.n > len(title)", "no 'len"),
        ("(" * 500 + "fit.n" + ")" * 500 + " > 1", "at most 100 signs"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_shows_before_any_data_are_read(gate, said, tmp_path):
    with pytest.raises(RegreportError, match=rf"gates\.0: .*{said}"):
        run(tmp_path, b"\0", gates=[gate])


def test_a_name_that_neither_run_has_is_misspelt(results):
    with pytest.raises(RegreportError, match="nothing named 'xx'"):
        judge(results, "fit.n > previous.coefficients.xx.t", earlier=results)


def noisy(data):
    return data.assign(y=data.y + 3 * sample(len(data), 9).z)


def verify(folder):
    return pipeline.reproduce(load_config(folder / "pipeline.yaml"), None, str)


def test_a_first_run_skips_and_the_next_compares(tmp_path):
    settings = {"split": {}, "gates": [GROWTH], "output": {"formats": ["html"]}}
    done = cli("run", write_config(tmp_path, **settings))
    first = load(tmp_path / "outputs/results.json")
    assert (done.returncode, first["gates"][0]["skipped"]) == (0, True)
    assert f"Gate skipped: {GROWTH} (there is no earlier run)" in done.stdout
    assert "Skipped: there is no earlier run" in (tmp_path / "outputs/report.html").read_text("utf-8")

    done, limit = cli("run", write_config(tmp_path, noisy(sample()), **settings)), 1.3 * first["validation"]["rmse"]
    assert (done.returncode, f"against {limit})" in done.stderr) == (3, True)
    assert f"and the right side is {limit:.6g}." in (tmp_path / "outputs/report.html").read_text("utf-8")


def test_a_gate_that_is_new_today_verifies_from_the_manifest(tmp_path):
    before = run(tmp_path)
    found = run(tmp_path, sample(seed=1), split={}, gates=[GROWTH, "influence.rows.count < previous.training.mae"])
    assert (found.gates[0].reason, found.gates[1].limit) == ("no_earlier_value", before.training.mae)
    assert load(tmp_path / "outputs/manifest.json")["previous"]["."]["values"] == {"training.mae": before.training.mae}
    shutil.rmtree(tmp_path / "outputs/runs")
    assert verify(tmp_path) == ([], [])


def test_each_group_meets_its_own_past(tmp_path):
    data, settings = sample(400), {"formula": "y ~ x + z", "by": "g", "split": {}, "gates": [GROWTH]}
    run(tmp_path, data.query("g != 'c'"), **settings)
    found = run(tmp_path, data.mask(data.g == "b", noisy(data)), **settings)
    outcomes = {name: (own.passed, own.gates[0].skipped) for name, own in found.items()}
    assert outcomes == {"a": (True, False), "b": (False, False), "c": (True, True)}
    assert verify(tmp_path) == ([], [])
