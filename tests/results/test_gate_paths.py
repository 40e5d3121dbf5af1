import re

import pandas as pd
import pytest

from regreport import RegreportError, analyze
from regreport.results.codes import FINDING_CODES
from regreport.results.gates import check_gates, judge_gates
from tests.support import ROOT, cli, load, run, sample, write_config


def awkward(seed):
    frame = sample(90, seed)
    levels = {"a": "(0, 5]", "b": ">=6.5", "c": 'say "hi"'}
    return frame.assign(**{"Sepal.Length": frame.z, "count": frame.w, "x_1": frame.x + frame.t / 999}).assign(
        g=frame.g.map(levels), id=frame.t.astype(str)
    )


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rich")
    settings = {"split": {}, "reading": {"id": "id"}, "compare": {"Crude 1.0": "y ~ x"}, "gates": ["fit.n > 1"]}
    for seed in (0, 1):
        model = {"hypotheses": ["x = 2.5"], "order": "t"}
        run(folder, awkward(seed), "y ~ x + x_1 + Sepal.Length + count + g", model=model, **settings)
    return load(folder / "outputs/results.json")


def judge(results, gate):
    gates = ["fit.n > 1", gate]
    check_gates(gates)
    return judge_gates(gates, results)[1]


def leaves(node, steps=()):
    if isinstance(node, dict | list):
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(item, (*steps, key))
    else:
        yield steps, node


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


@pytest.mark.parametrize(
    "spell",
    [lambda step: f".{step}", lambda step: f"[{quoted(step) if isinstance(step, str) else step}]"],
    ids=["dots", "brackets"],
)
def test_every_value_can_be_named(rich, spell):
    every = list(leaves(rich))
    assert len(every) > 1000
    for (first, *steps), value in every:
        path = first + "".join(map(spell, steps))
        text = quoted(value) if isinstance(value, str) else "null" if value is None else str(value).lower()
        found = judge(rich, f"{path} == {text}")
        assert (found.passed, found.value) == (True, text if isinstance(value, bool) else value), path
        assert not judge(rich, f"{path} != {text}").passed, path


def test_items_go_by_their_names(rich):
    row, by_term = rich["deciles"]["train"]["low"]["rows"][2], {item["term"]: item for item in rich["coefficients"]}
    level = next(item for item in rich["description"]["levels"] if item["level"] == "(0, 5]")
    expected = {f"coefficients{spelt}.t": item["t"] for term, item in by_term.items()
                for spelt in (f".{term}", f"[{term}]", f"[{quoted(term)}]")}  # fmt: skip
    expected |= {
        "coefficients.sepal.length.t": by_term["Sepal.Length"]["t"],
        "coefficients.count": len(by_term),
        "coefficients[-1].t": rich["coefficients"][-1]["t"],
        "hypotheses.x = 2.5.f": rich["hypotheses"][0]["f"],
        "comparison.models.Crude 1.0.aic": rich["comparison"]["models"][1]["aic"],
        "description.levels.g[(0, 5]].train": level["train"],
        f'deciles.train.low.rows["{row["id"]}"].predictors.count': row["predictors"]["count"],
        "findings.collinearity.severity": "caution",
        "findings.collinearity.count": 1,
        "findings.perfect_fit.count": 0,
        "findings.perfect_fit.severity": None,
        'deciles.train.low.rows["nobody"].fitted': None,
        "coefficients[99].t": None,
    }
    assert {path: judge(rich, f"{path} != null").value for path in expected} == expected


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ("description.levels.g.train > 1", r'could mean description.levels\["g\[\(0, 5\]\]"\].train'),
        ("findings.colinearity.count == 0", "Did you mean 'collinearity'"),
        ("deciles.train.low.rows[0].fited > 0", "Did you mean 'fitted'"),
        ("deciles.train.low.rows[0].predictors > 0", "several values"),
        ("deciles.train.low.rows[0].outside == 1", "true or false"),
        ("model.references.gg == a", "Did you mean 'g'"),
        ("coefficients.x.tt > 0", "no 'tt' here"),
        ("coefficients.x > 0", "Name one of its parts"),
        ("coefficients[x > 0", "Close each bracket"),
        ("title > 1", "number with a number"),
    ],
)
def test_a_gate_that_names_no_single_value_is_an_error(rich, gate, said):
    with pytest.raises(RegreportError, match=rf"gates\.1: .*{said}"):
        judge(rich, gate)


def test_quotes_make_letter_case_matter(rich):
    gates = ["split.method == TIME", "split.method == 'TIME'", 'split.method == "time"']
    assert [judge(rich, gate).passed for gate in gates] == [True, False, True]


def twins():
    frame = sample()
    return pd.DataFrame({"y": frame.y, "x1": frame.x, "x_1": sample(seed=5).z})


def test_an_exact_name_wins(tmp_path):
    config = write_config(tmp_path, twins(), "y ~ x1 + x_1", gates=["coefficients.x_1.p_value < 1e-10"])
    assert cli("run", config).returncode == 3


def test_a_loose_name_that_fits_two_is_an_error():
    with pytest.raises(RegreportError, match=r'could mean coefficients\["x1"\].t or coefficients\["x_1"\].t'):
        analyze(twins(), "y ~ x1 + x_1", gates=["coefficients.X1.t > 0"])


def test_a_dropped_term_is_not_mistaken_for_its_like():
    found = analyze(twins(), "y ~ x1 + x_1", selection="backward", gates=["coefficients.x_1.t > 0"])
    assert (found.selection.dropped, found.gates[0].value, found.passed) == (["x_1"], None, False)


def test_a_gate_can_name_every_finding():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "regreport").rglob("*.py"))
    assert set(re.findall(r'Finding\(\s*"(\w+)"', source)) <= set(FINDING_CODES)
