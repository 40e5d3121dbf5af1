import numpy as np
import pytest
from pytest import approx

from regreport import RegreportError, analyze
from tests.support import TEXTBOOK, cli, run, sample, write_config


@pytest.mark.parametrize(
    ("gate", "passed"),
    [
        ("fit.r_squared >= 0.7", True),
        ("fit.n < 200", False),
        ("assumptions.independence.verdict != problem", True),
        ("coefficients.g[b].p_value < 0.05", True),
        ("coefficients[x].estimate > 5", False),
        ("coefficients.g[gone].t != 1", False),
        ("validation.r_squared != 1", False),
        ("deciles.train.low.n == 20", True),
        ("findings.count <= 5", True),
        ("fit.perfect == false", True),
    ],
)
def test_gate(gate, passed):
    assert analyze(sample(), "y ~ x + g", gates=[gate]).passed is passed


@pytest.mark.parametrize(
    "gate",
    [
        "validation.rsquare > 0",
        "assumptions.linearity.verdict != problm",
        "coefficients.xx.t > 0",
        "fit > 1",
        "fit.n.x > 1",
    ],
)
def test_a_misspelt_gate_is_an_error(gate):
    with pytest.raises(RegreportError, match=r"gates\.0"):
        analyze(sample(), "y ~ x", gates=[gate])


def test_a_failed_gate_publishes_and_exits_3_also_when_skipped(tmp_path):
    config = write_config(tmp_path, gates=["fit.n > 999"], output={"formats": ["html"]})
    assert cli("run", config).returncode == 3
    page = (tmp_path / "outputs/report.html").read_text("utf-8")
    assert page.index("Gate failed") < page.index('class="summary')
    again = cli("run", config, "--if-changed")
    assert (again.returncode, "Nothing has changed" in again.stdout) == (3, True)


def test_what_changed(tmp_path):
    old, new = sample(), sample(300, 1)
    new = new.assign(x=new.x + 3, y=new.y + 2 * new.z + 6, g=new.g.replace("c", "d"))
    first = run(tmp_path, old)
    changes = run(tmp_path, new, output={"formats": ["html"]}).changes
    assert (first.changes, changes.new_levels, changes.lost_levels) == (None, ["g: d"], ["g: c"])
    assert [item.name for item in changes.coefficients if abs(item.shift) > 2] == ["z"]
    assert changes.means[1].shift == approx((new.x.mean() - old.x.mean()) / old.x.std())
    assert changes.previous_model.rmse == approx(np.sqrt(((new.y - first.predict(new).fitted) ** 2).mean()))
    assert "New levels: g: d" in (tmp_path / "outputs/report.html").read_text("utf-8")
    assert [point.n for point in run(tmp_path, old[:99]).changes.history] == [200, 300, 99]
    assert run(tmp_path, old, "y ~ x").changes is None


@pytest.mark.parametrize(
    ("rows", "id", "split", "is_scored"),
    [
        (range(120), None, {}, True),
        (range(119, -1, -1), "id", {}, True),
        (range(119, -1, -1), None, {}, False),
        (range(99, -1, -1), None, {}, False),
        (range(120), "id", {"seed": 2}, False),
        (range(120), "id", {"train": 0.4}, False),
    ],
)
def test_the_earlier_model_is_not_tested_on_its_training_rows(rows, id, split, is_scored, tmp_path):
    data = sample(120)
    run(tmp_path, data[:100], reading={"id": id}, split={})
    changes = run(tmp_path, data.iloc[rows], reading={"id": id}, split=split).changes
    assert (changes.previous_model is not None) == is_scored


def test_estimates_against_another_reference_are_not_compared(tmp_path):
    run(tmp_path, sample().query("g != 'a'"))
    changes = run(tmp_path, sample()).changes
    assert (changes.new_references, [item.name for item in changes.coefficients]) == (["g"], ["x", "z"])


@pytest.mark.parametrize("kind", ["auto", "cr2", "ewc"])
def test_another_kind_of_error_or_interval_is_no_change(kind, tmp_path):
    data = sample(300).assign(y=lambda d: d.y + np.sin(d.t / 5) * d.z**2)
    before = run(tmp_path, data, model=TEXTBOOK | {"order": "t"})
    now = run(tmp_path, data, model={"order": "t", "standard_errors": kind, "intervals": "calibrated"})
    assert now.coefficients[2].std_error != before.coefficients[2].std_error
    assert ({item.shift for item in now.changes.coefficients}, now.changes.verdicts) == ({0}, {})
    assert now.changes.previous_model.rmse == pytest.approx(now.changes.previous_model.current_rmse)
