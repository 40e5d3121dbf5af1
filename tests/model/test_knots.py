"""Splines with given knots, and what the report says of every basis."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from regreport.config.formula import parse_formula
from regreport.data.batch import Batch
from regreport.functions.bases import b_spline, natural_spline
from tests.printed.page import as_text, parse
from tests.report.written import everything
from tests.support import cli, load, run, sample

X = [-4, -1.5, 0, 0.25, 2, 3, 5.5, 7, 11, 20]
TEN_ROWS = pd.DataFrame({"x": X, "y": np.sin(X)})
PRIVATE = {"row_level": False}

# library(splines); x <- c(-4, -1.5, 0, 0.25, 2, 3, 5.5, 7, 11, 20); predict(CALL, c(-6, 1, 25))
IN_R = {
    "ns(x, knots=c(5, -0.5))": [
        [0.1588320277, -0.3759024656, 0.2170704379],
        [-0.1073933459, 0.6232418847, -0.3590570466],
        [-0.6022041459, 0.4252164786, 1.176987667],
    ],
    "ns(x, knots=2.5)": [[-0.1568572112, 0.09071260406], [0.3613539371, -0.1896677696], [0.1034291831, 1.301631316]],
    "bs(x, knots=c(0.5, 6), degree=2)": [
        [-1.175308642, 0.08888888889, 0, 0],
        [0.4545454545, 0.5431235431, 0.002331002331, 0],
        [0, 0.09157509158, -0.9334118263, 1.841836735],
    ],
    "ns(x, knots=c(0, 3), Boundary.knots=c(-2, 10))": [
        [0.5513206963, -1.338921691, 0.7876009948],
        [-0.0471279767, 0.6156441339, -0.3601828239],
        [-2.933789954, 0.696347032, 3.237442922],
    ],
    "ns(x, 3, Boundary.knots=c(-2, 10))": [
        [0.5369959829, -1.284954673, 0.7479586905],
        [-0.06602784037, 0.617585599, -0.3585507657],
        [-2.969090374, 0.6760376803, 3.293052694],
    ],
    "bs(x, 4, Boundary.knots=c(-10, 30))": [
        [0.603008, 0.07936, 0.0032, 0],
        [0.551782, 0.37994, 0.06655, 0],
        [0.002840909091, 0.0583677686, 0.3910828325, 0.5477084899],
    ],
    "bs(x, knots=3, Boundary.knots=c(-2, 10))": [
        [-5.934222222, 1.191111111, -0.08888888889, 0],
        [0.6135, 0.285, 0.0375, 0],
        [-3.348214286, 20.47193878, -47.16745627, 31.04373178],
    ],
}


@pytest.mark.parametrize("call", IN_R)
def test_the_columns_are_those_of_r(call):
    design = analyze(TEN_ROWS, f"y ~ {call}").fitted.design
    new = Batch(np.arange(3), {"x": np.array([-6.0, 1, 25])}, {})
    assert approx(np.array(IN_R[call]), rel=1e-8, abs=1e-10) == design.values(design.formula.factors[0], new).T


@pytest.mark.parametrize(
    ("written", "spelt"),
    [
        ("ns(x, knots=c(20, 5.0))", "ns(x, knots=[5, 20])"),
        ("ns(x, 3, Knots = (+5, 2e1))", "ns(x, knots=[5, 20])"),
        ("ns(log(x), knots=-.25)", "ns(log(x), knots=[-0.25])"),
        (
            "bs(x, degree=1, knots=[-0, 1e-7, 0.30000000000000004])",
            "bs(x, knots=[0, 1e-07, 0.30000000000000004], degree=1)",
        ),
        ("bs(x, 5, boundary_knots=[9, -1])", "bs(x, 5, 3, boundary=[-1, 9])"),
        ("ns(d, knots=[2024-03-01, '2024-01-01 12:00'])", 'ns(d, knots=["2024-01-01T12:00:00", "2024-03-01"])'),
    ],
)
def test_a_formula_has_one_spelling_which_parses_back(written, spelt):
    formula = parse_formula(f"y ~ {written}")
    assert str(formula) == f"y ~ {spelt}"
    assert parse_formula(str(formula)) == formula


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("ns(x, knots=[5, 25])", "knot 25 of .* is not inside the range of the training rows, -4 to 20"),
        ("bs(x, knots=-4)", "knot -4 of .* is not inside"),
        ("ns(x, knots=25, boundary=[0, 30])", "knot 25 of .* is not inside"),
        ("ns(x, knots=[5, 5.0])", "knot 5 is given twice"),
        ("ns(x, knots=[1], knots=[2])", "given its knots twice"),
        ("ns(x, 4, knots=[1, 5])", "give it 3 df, and not 4"),
        ("bs(x, knots=[1, 5], degree=2, df=5)", "give it 4 df, and not 5"),
        (f"bs(x, knots={list(range(48))})", "48 knots; the limit is 47"),
        (f"ns(x, knots={list(range(1, 10))})", "needs more than 10 distinct values"),
        ("ns(x, knots=[])", "list of knots is empty"),
        ("ns(x, knots=c())", "list of knots is empty"),
        ("ns(x, knots=[y])", "A knot is a number, or a date"),
        ("ns(x, [1, 5])", r"Give knots as `knots=\[5, 20\]`"),
        ("ns(x, boundary=1)", "two boundary knots"),
        ("ns(x, knots=7, boundary=[0, 7])", "not between the boundary knots 0 and 7"),
        ("ns(x, 2, boundary=[30, 40])", "No training row lies between"),
        ("ns(x, 3, boundary=[4, 6])", "Too few distinct values lie between"),
        ("poly(x, knots=1)", "takes one column, degree and raw"),
    ],
    ids=lambda text: text[:30],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(RegreportError, match=message):
        analyze(TEN_ROWS, f"y ~ {call}")


def test_a_saved_model_replays_its_knots(tmp_path):
    data = sample()
    found = run(tmp_path, data, "y ~ ns(x, knots=[8.5, 11]) * g + bs(z, 3, 2, boundary=[0, 6])", model={"weights": "w"})
    new = data[:5].assign(x=[-3, 5, 8.5, 10, 40])
    assert list(regreport.predict(tmp_path / "outputs/model.json", new).fitted) == approx(
        list(found.predict(new).fitted)
    )
    ns, bs = load(tmp_path / "outputs/results.json")["model"]["splines"]
    assert (ns["knots"], ns["boundary_knots"], ns["degree"]) == ([8.5, 11], [data.x.min(), data.x.max()], 3)
    assert (bs["knots"], bs["boundary_knots"], bs["degree"]) == ([approx(data.z.median())], [0, 6], 2)
    assert [(own["knots_given"], own["boundary_given"]) for own in (ns, bs)] == [(True, False), (False, True)]
    assert cli("verify", cwd=tmp_path).returncode == 0


def printed(folder, data, formula, **report):
    run(folder, data, formula, report={"sections": "model"} | report, output={"formats": ["html", "csv"]})
    return as_text(parse(folder / "outputs/report.html")).replace("−", "-")


def test_knots_may_be_dates(tmp_path):
    data = sample(60).assign(day=pd.date_range("2024-01-01", periods=60))
    text = printed(tmp_path, data, "y ~ ns(day, knots=2024-02-01)")
    assert "a knot at 1 February 2024 and boundary knots at 1 January 2024 and 29 February 2024" in text
    assert "splines::ns(x, knots = c(19754), Boundary.knots = c(19723, 19782))" in text
    assert "day is measured in days since 1 January 1970." in text
    with pytest.raises(RegreportError, match="2024-01-01 to 2024-02-29"):
        analyze(data, "y ~ ns(day, knots=2025-02-01)")


def as_r_would(call, x):
    """The columns of a printed call, from its text alone. The splines are held to R's above."""
    given = {key: np.array(values.split(","), float) for key, values in re.findall(r"([\w.]+) = c\((.*?)\)", call)}
    if call.startswith("poly"):  # as in stats::poly
        columns, norm2 = [0, 1], given["norm2"]
        for i, alpha in enumerate(given["alpha"]):
            columns.append((x - alpha) * columns[-1] - norm2[i + 1] / norm2[i] * columns[-2])
        return [column / np.sqrt(size) for column, size in zip(columns[2:], norm2[2:], strict=True)]
    knots = np.insert(given["Boundary.knots"], 1, given.get("knots", []))
    degree = re.search(r"degree = (\d+)", call)
    return b_spline(x, (0, int(degree[1])), knots) if degree else natural_spline(x, (), knots)


@pytest.mark.parametrize("report", [{}, PRIVATE])
@pytest.mark.parametrize(
    "terms",
    [
        "ns(x, 3) + bs(z, knots=2.5, degree=2)",
        "poly(x, 3) + scale(z) + center(year)",
        "ns(scale(x), 1) * center(z) + poly(year, 2)",
        "poly(year, 3, raw=TRUE) + x",
    ],
)
def test_a_fitted_value_can_be_worked_out_from_the_report_alone(terms, report, tmp_path):
    data = sample().assign(year=lambda rows: 1990 + rows.t / 7, x=lambda rows: rows.x / 3)
    text = printed(tmp_path, data, f"y ~ {terms}", **report)
    known = {name: data[name].to_numpy() for name in ("x", "z", "year")}
    for label, of, mean, sd in re.findall(
        r"(?m)^(.+) is (.+) minus its mean of ([-\d.]+)(?:,.* of ([\d.]+))?\.$", text
    ):
        known[label] = (known[of] - float(mean)) / float(sd or 1)
    bases = [
        (label, as_r_would(call, known[of]))
        for label, of, call in re.findall(r"terms of (.+?)\) (?:are|form) .* with x as (.+), use (.+)\.", text)
    ]
    for label, of in re.findall(r"terms of (.+?)\) are the successive powers of (.+?)\.", text):
        bases.append((label, [known[of] ** power for power in range(1, 9)]))
    known |= {f"{label} {i})": column for label, columns in bases for i, column in enumerate(columns, 1)}
    intercept, *products = re.split(r" (?=[-+] )", re.search(r"Fitted y = (.*)", text)[1].replace(",", ""))
    by_hand = float(intercept)
    for amount, label in (product.split(" · ") for product in products):
        by_hand += float(amount.replace(" ", "")) * np.prod([known[name] for name in label.split(" × ")], axis=0)
    fitted = regreport.predict(tmp_path / "outputs/model.json", data).fitted
    assert by_hand == approx(fitted.to_numpy(), abs=0.03 * (data.y - fitted).std())


def test_without_rows_no_knot_is_a_rows_value(tmp_path):
    data = sample(101).assign(x=np.random.default_rng(1).uniform(1000, 9000, 101).round(3))
    for formula in ("y ~ ns(x, knots=5000)", "y ~ bs(x, 4, boundary=[0, 10000])"):
        assert "boundary knots at" in printed(tmp_path, data, formula, **PRIVATE)
        written = everything(tmp_path / "outputs")
        assert [value for value in data.x if re.search(rf"{value}0*\b", written)] == []
    assert str(data.x.max()) in printed(tmp_path, data, "y ~ ns(x, knots=5000)")


@pytest.mark.parametrize("knots", ["[2.5]", "[96.5]", "[50, 53.5]"])
def test_without_rows_knots_cannot_fence_off_a_few(knots):
    data = sample(100).assign(x=np.arange(100.0))
    analyze(data, f"y ~ bs(x, knots={knots}, degree=1)")
    with pytest.raises(RegreportError, match="Too few training rows lie between or beyond"):
        analyze(data, f"y ~ bs(x, knots={knots}, degree=1)", report=PRIVATE)


def test_a_group_that_a_knot_misses_does_not_publish_its_range(tmp_path):
    data = sample().assign(x=lambda rows: rows.x + 7000.0625 * (rows.g == "c"))
    found = run(tmp_path, data, "y ~ ns(x, knots=10)", by="g", report=PRIVATE)
    assert len(found) == 2
    written = everything(tmp_path / "outputs")
    assert "is not inside the range of the training rows" in written
    assert f"{data.x.max():.10g}" not in written
