"""Files that could give a wrong fit with no sign of it."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from regreport.data.readers import delimited
from tests.support import run, sample

DATA = sample(60)[["id", "y", "x", "g"]]


def test_each_file_has_its_own_value_labels(tmp_path):
    for name, labels in {"a": {1: "f", 2: "m"}, "b": {1: "m", 2: "f"}}.items():
        sex = np.arange(60) % 2 + 1
        frame = pd.DataFrame({"sex": sex, "y": DATA.x / 99 + [10 * (labels[code] == "m") for code in sex]})
        pyreadstat.write_dta(frame, tmp_path / f"{name}.dta", variable_value_labels={"sex": labels})
    found = run(tmp_path, [tmp_path / "a.dta", tmp_path / "b.dta"], "y ~ sex")
    assert found.coefficients[1].estimate == approx(10, abs=0.01)
    assert regreport.predict(tmp_path / "outputs/model.json", tmp_path / "b.dta").sex[0] == "m"


def test_an_unused_list_does_not_set_the_decimal_mark(tmp_path):
    data = DATA.assign(y=DATA.y.astype(int), x=DATA.x.map("{:.3f}".format), answers="1,3")
    with pytest.raises(RegreportError, match=r"data\.decimal"):
        run(tmp_path, data, "y ~ x")


@pytest.mark.parametrize(
    ("one", "other", "message"),
    [("1.234,5", "1.234", "two ways"), ("58%", "0.58", "data.percent")],
)
def test_parts_must_not_be_read_unlike_each_other(one, other, message, tmp_path):
    for name, cell in {"a": one, "b": other}.items():
        (tmp_path / f"{name}.tsv").write_text("y\tx\n" + "".join(f"{n}\t{n}{cell[1:]}\n" for n in range(1, 5)))
    with pytest.raises(RegreportError, match=message):
        run(tmp_path, [tmp_path / "b.tsv", tmp_path / "a.tsv"], "y ~ x")


def test_a_model_remembers_its_decimal_comma(tmp_path):
    run(tmp_path, "y\tx\n1\t1.100\n3\t2.200\n4\t3.900\n", "y ~ x", reading={"decimal": ","})
    model, data = tmp_path / "outputs/model.json", tmp_path / "data.csv"
    with pytest.raises(RegreportError, match="two ways"):
        regreport.predict(model, data)
    assert regreport.predict(model, data, decimal=",").x[0] == 1100


def test_a_percent_sign_among_a_workbooks_fractions(tmp_path):
    DATA.assign(x=["58%", *DATA.x[1:] / 20]).to_excel(tmp_path / "data.xlsx")
    with pytest.raises(RegreportError, match=r"data\.percent"):
        run(tmp_path, tmp_path / "data.xlsx", "y ~ x")


@pytest.mark.parametrize("text", ["name,x,y\nAcme,1,\nUniversity of New Mexico,2,\nZambia,,\n", "x\n1\n\n3\n\n"])
def test_sparse_last_rows_are_rows(text, tmp_path):
    run(tmp_path, DATA, "y ~ x")
    (tmp_path / "new.csv").write_text(text)
    assert len(regreport.predict(tmp_path / "outputs/model.json", tmp_path / "new.csv")) == 3


@pytest.mark.parametrize("condition", ['id != "007"', "id != 9007199254740993"])
def test_a_filter_tells_ids_apart(condition, tmp_path):
    data = DATA.assign(id=["007", "07", "9007199254740993", "9007199254740992", *range(56)])
    assert run(tmp_path, data, "y ~ x", reading={"id": "id", "filter": condition}).rows.train == 59


def test_single_precision_meets_codes_and_filters():
    data = DATA.assign(x=np.resize(np.float32([0.1, 0.3, 0.5, 999.9]), 60))
    assert analyze(data, "y ~ x", missing=[999.9]).rows.train == 45
    assert analyze(data, "y ~ x", filter="x <= 0.3").rows.train == 30
    with pytest.raises(RegreportError, match=r"missing: \[999\.9\]"):
        analyze(data, "y ~ x")


def test_measurements_that_are_mostly_not_detected_do_not_become_dummies(tmp_path):
    with pytest.raises(RegreportError, match="'ND' is not a number"):
        run(tmp_path, DATA.assign(x=["ND"] * 40 + list(range(20))), "y ~ x")


def test_a_folder_skips_no_possible_part(tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("a.csv", "part-0003"):
        DATA.to_csv(tmp_path / "parts" / name)
    with pytest.raises(RegreportError, match="part-0003"):
        run(tmp_path, tmp_path / "parts", "y ~ x")


def test_a_late_quoted_na_is_a_level(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 200)
    text = '"y","g"\n' + "".join(f'{n % 7},"{"NA" if n > 90 else "ab"[n % 2]}"\n' for n in range(99))
    assert run(tmp_path, text, "y ~ g").rows.train == 99
