"""Rows that sum up others are left out, and rows that are only called so are data."""

import numpy as np
import pandas as pd
import pytest

import regreport
from regreport import RegreportError, analyze
from regreport.data.readers import delimited
from tests.support import assert_same, codes, run, sample

CLEAN = sample(60)[["g", "id", "y", "x"]].sort_values("g", ignore_index=True)
NUMBERS = ["y", "x"]


def summary(rows, statistic, **labels):
    return pd.DataFrame([rows[NUMBERS].agg(statistic).round(2).to_dict() | labels], columns=CLEAN.columns)


def by_group(label, statistic="sum", above=False, data=CLEAN):
    parts = ([rows, summary(rows, statistic, **label(name))] for name, rows in data.groupby("g"))
    return [part for pair in parts for part in (pair[::-1] if above else pair)]


LAYOUTS = {
    "total below": [CLEAN, summary(CLEAN, "sum", id="TOTAL:")],
    "total above": [summary(CLEAN, "sum", g="All"), CLEAN],
    "total within": [CLEAN[:7], summary(CLEAN, "sum", id="Total (all sites)"), CLEAN[7:]],
    "no label": [CLEAN, summary(CLEAN, "sum")],
    "subtotals": [*by_group(lambda name: {"g": f"{name} Total"}), summary(CLEAN, "sum", g="Grand Total")],
    "subtotals above": by_group(lambda name: {"g": name, "id": "Subtotal"}, above=True),
    "subtotals apart": [CLEAN, *by_group(lambda name: {"g": name, "id": "Total"})[1::2]],
    "bare subtotals": by_group(lambda name: {}),
    "group means": by_group(lambda name: {"g": f"{name} Average"}, "mean"),
    "statistics": [
        CLEAN,
        *(summary(CLEAN, s.lower().replace("sd", "std"), id=s) for s in ("Mean", "SD", "Min", "Max", "Median")),
    ],
    "a mean among totals": [CLEAN, summary(CLEAN, "sum", id="Total").assign(x=10.3)],
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
def test_the_result_is_that_of_the_clean_file(name, form, tmp_path):
    data, path = pd.concat(LAYOUTS[name]), tmp_path / f"d.{form}"
    {"csv": data.to_csv, "xlsx": data.to_excel, "parquet": data.to_parquet}[form](path, index=False)
    found, clean = run(tmp_path, path, "y ~ x", split={}), analyze(CLEAN, "y ~ x", split={})
    for key in ("rows", "coefficients", "validation"):
        assert_same(found.to_dict()[key], clean.to_dict()[key])
    assert (found.sources[0].summary_rows, "total_rows" in codes(found)) == (len(data) - 60, True)


def test_a_label_among_numbers_late_in_a_long_file(tmp_path, monkeypatch):
    for name, size in {"HEAD_BYTES": 300, "PIECE_BYTES": 300, "TAIL_BYTES": 100}.items():
        monkeypatch.setattr(delimited, name, size)
    text = CLEAN[["x", "y"]].to_csv(index=False) + f"Mean,{CLEAN.y.mean():.2f}\n"
    assert run(tmp_path, text, "y ~ x").rows.read == 60


@pytest.mark.parametrize("name", ["Total", "Total SA", "Max", "All", "SD"])
@pytest.mark.parametrize("row", [0, 30, 59])
def test_a_name_is_data(name, row):
    assert analyze(CLEAN.assign(id=CLEAN.id.where(CLEAN.index != row, name)), "y ~ x").rows.train == 60


@pytest.mark.parametrize("seed", range(10))
def test_ratings_are_data(seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"g": rng.choice(["Min", "Average", "Max", "Good", "Poor", "All"], 80)})
    assert analyze(data.assign(y=rng.integers(1, 6, 80), x=rng.integers(1, 6, 80)), "y ~ x + g").rows.train == 80


@pytest.mark.parametrize("label", ["Total", "Subtotal", "Average"])
def test_one_that_does_not_add_up_asks(label):
    data = pd.concat(
        [CLEAN[2:], summary(CLEAN, "mean" if label == "Average" else "sum", id=label).assign(y=lambda d: d.y + 1)]
    )
    with pytest.raises(RegreportError, match=r"data row 59.*data\.summary_rows: keep"):
        analyze(data, "y ~ x")
    assert analyze(data, "y ~ x", filter=f"id != '{label}'").rows.train == 58
    assert analyze(data, "y ~ x", summary_rows="keep").rows.train == 59


def test_predict_leaves_no_row_out(tmp_path):
    run(tmp_path, CLEAN, "y ~ x")
    pd.concat(LAYOUTS["total below"]).to_csv(tmp_path / "new.csv", index=False)
    assert len(regreport.predict(tmp_path / "outputs/model.json", tmp_path / "new.csv")) == 61


@pytest.mark.parametrize("cut", [20, 57, 60])
@pytest.mark.parametrize(("statistic", "label"), [("sum", "Total"), ("mean", "Mean"), ("sum", "Europe")])
def test_the_last_part_sums_up_all_parts(statistic, label, cut, tmp_path):
    data = pd.concat([CLEAN, summary(CLEAN, statistic, id=label)])
    (parts := tmp_path / "parts").mkdir()
    data[:cut].to_parquet(parts / "a.parquet", index=False)
    data[cut:][["x", "id", "y", "g"]].to_csv(parts / "b.csv", index=False)
    found = run(tmp_path, parts, "y ~ x")
    assert [source.summary_rows for source in found.sources] == [0, 1]
    assert_same(found.to_dict()["coefficients"], analyze(CLEAN, "y ~ x").to_dict()["coefficients"])


@pytest.mark.parametrize("cut", [1, 30])
def test_each_part_has_its_own_total(cut, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    for name, rows in {"a": CLEAN[cut:], "b": CLEAN[:cut].round(2), "c": CLEAN[:0]}.items():
        pd.concat([rows, summary(rows, "sum", id="Total")[: len(rows)]]).to_csv(parts / f"{name}.csv", index=False)
    assert run(tmp_path, parts, "y ~ x").rows.read == 60


def test_a_company_called_total_closes_a_part(tmp_path):
    (parts := tmp_path / "parts").mkdir()
    CLEAN[:30].to_csv(parts / "a.csv", index=False)
    CLEAN[30:].replace({CLEAN.id[59]: "Total"}).to_csv(parts / "b.csv", index=False)
    assert run(tmp_path, parts, "y ~ x").rows.read == 60


def test_a_block_of_statistics():
    others = {"Averages": "mean", "S.D.": "std", "SE": "sem", "N": "count", "Variance": "var"}
    described = CLEAN[NUMBERS].describe().rename_axis("id").reset_index()
    for block in ([described], [summary(CLEAN, statistic, id=label) for label, statistic in others.items()]):
        assert analyze(pd.concat([CLEAN, *block]), "y ~ x").rows.read == 60


@pytest.mark.parametrize("label", ["", "{} region"])
def test_subtotals_that_do_not_say_so_in_a_long_file(label, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 300)
    monkeypatch.setattr(delimited, "TAIL_BYTES", 10)
    data = pd.concat(by_group(lambda name: {"id": label.format(name)}, data=CLEAN.round(2)))
    assert run(tmp_path, data, "y ~ x").rows.read == 60
