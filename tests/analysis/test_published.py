import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import analyze
from tests.support import TEXTBOOK, codes, column, load, reference, run

pytestmark = pytest.mark.external

DIGITS = {"Norris": 12, "Pontius": 12, "NoInt1": 14, "NoInt2": 14, "Longley": 13, "Wampler1": 9, "Wampler2": 12.5}
DIGITS |= {"Wampler3": 9, "Wampler4": 7.5, "Wampler5": 5.5, "Filip": 6.5}
FEV = "FEV ~ SMOKE + AGE + HGT + SEX"


def printed(text):
    return approx(float(text), abs=0.5001 * 10 ** -len(text.partition(".")[2]))


def answers(name):
    return load(reference("published/answers.json"))[name]


def nist_digits(name, folder):
    case = load(reference("nist/certified.json"))[name]
    terms, degree = case["predictors"], case["polynomial_degree"] or 1
    terms = terms if degree == 1 else [f"poly({terms[0]}, {degree}, raw=TRUE)"]
    formula = f"{case['response']} ~ {int(case['intercept'])} + {' + '.join(terms)}"
    found = column(run(folder, reference(f"nist/{case['file']}"), formula).coefficients, "estimate")
    return -np.log10(np.abs(found / column(case["parameters"], "estimate") - 1).max() + 1e-15)


@pytest.mark.parametrize("name", DIGITS)
def test_nist(name, tmp_path):
    assert nist_digits(name, tmp_path) >= DIGITS[name]


@pytest.mark.parametrize(
    ("name", "formula", "source"),
    [("fev/fev.csv", FEV, "fev/fev.csv"), ("published/class.sas7bdat", "Weight ~ Height", "published/class.sas7bdat")],
)
def test_coefficients(name, formula, source, tmp_path):
    found = run(tmp_path, reference(name), formula, model=TEXTBOOK)
    for ours, theirs in zip(found.coefficients, answers(source)["coefficients"], strict=True):
        assert (ours.estimate, ours.std_error, ours.t) == tuple(printed(theirs[k]) for k in ("estimate", "se", "t"))


def test_proc_reg_fit(tmp_path):
    fit = run(tmp_path, reference("published/class.sas7bdat"), "Weight ~ Height").fit
    names = {"df_error": "df_residual", "ss_error": "ss_residual", "ms_error": "ms_residual", "r2": "r_squared"}
    names |= {"dep_mean": "response_mean", "adj_r2": "adj_r_squared", "df_total": None}
    for key, text in answers("published/class.sas7bdat")["fit"].items():
        if name := names.get(key, key):
            assert getattr(fit, name) == printed(text), key


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        ("white", {"standard_errors": "hc1"}),
        ("cluster_firm", {"cluster": "firm"}),
        ("cluster_year", {"cluster": "year"}),
    ],
)
def test_petersen(kind, model, tmp_path):
    theirs = next(item for item in answers("published/petersen.csv")["standard_errors"] if item["kind"] == kind)
    intercept, x = run(tmp_path, reference("published/petersen.csv"), "y ~ x", model=model).coefficients
    assert (intercept.std_error, x.std_error, x.t) == tuple(printed(theirs[k]) for k in ("se_intercept", "se_x", "t_x"))


def test_fev_in_three_formats(tmp_path):
    files = {"fev.csv": FEV, "FEV.xls": FEV, "fev.sas7bdat": FEV.replace("HGT", "HEIGHT")}
    fits = [run(tmp_path / name, reference(f"fev/{name}"), formula).fit for name, formula in files.items()]
    assert column(fits, "ss_residual") == approx([fits[0].ss_residual] * 3, rel=1e-9)


def test_fev_split_matches_statsmodels(tmp_path):
    path = reference("fev/fev.csv")
    found = run(tmp_path, path, FEV, model=TEXTBOOK, split={"train": 0.5}, output={"observations": "csv"})
    rows, data = pd.read_csv(tmp_path / "outputs/observations.csv"), pd.read_csv(path)
    oracle = smf.ols(FEV, data[rows.subset == "train"]).fit()
    assert (found.rows.train, found.rows.test, found.deciles.train.low.n, found.deciles.test.high.n) == (
        327,
        327,
        33,
        33,
    )
    assert column(found.coefficients, "p_value") == approx(oracle.pvalues.to_numpy(), rel=1e-8, abs=0)
    theirs = oracle.get_prediction(data).summary_frame().to_numpy()
    assert rows[["fitted", "se_fit", "ci_low", "ci_high", "pi_low", "pi_high"]].to_numpy() == approx(theirs, rel=1e-8)


def test_fev_advice_clears_its_problems():
    data = pd.read_csv(reference("fev/fev.csv"))
    linear = analyze(data, FEV)
    assert {"nonlinearity", "unequal_variance", "sign_reversal"} <= set(codes(linear))
    assert (linear.assumptions.linearity.along, linear.oddities.reversals[0].term) == ("HGT", "SMOKE")
    assert (linear.trust.predictions.status, linear.advice.formula) == ("doubtful", f"log(FEV){FEV[3:]}")
    mended = analyze(data, linear.advice.formula)
    assert (mended.assumptions.linearity.verdict, mended.trust.predictions.status) == ("ok", "holds")
