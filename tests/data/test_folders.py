import gzip
import os
import shutil

import numpy as np
import pytest
from pytest import approx

from regreport import RegreportError, analyze
from tests.support import column, run, sample

DATA = sample(90)[["y", "x", "g"]].assign(year=np.arange(90) % 2 + 2023)


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "parts").mkdir()
    DATA[:40].to_csv(tmp_path / "parts/a.csv", index=False)
    DATA[40:].to_csv(tmp_path / "parts/b.csv", index=False)
    return tmp_path / "parts"


def test_hive_partitions_are_columns(tmp_path):
    data = DATA.assign(g=DATA.g.map({"a": "a/b", "b": "b c", "c": "c"}).where(DATA.index > 3))
    data.to_parquet(tmp_path / "parts", partition_cols=["g", "year"])
    found, expected = run(tmp_path, tmp_path / "parts", "y ~ ."), analyze(data, "y ~ .")
    assert [item.term for item in found.coefficients] == [item.term for item in expected.coefficients]
    assert column(found.coefficients, "estimate") == approx(column(expected.coefficients, "estimate"))
    assert found.rows.excluded == 4


def test_partitions_and_empty_parts_may_be_alike(tmp_path):
    for year in (2023, 2024):
        (folder := tmp_path / f"parts/year={year}").mkdir(parents=True)
        for name, rows in {"a": 90, "b": 0, "c": 0}.items():
            DATA[["y", "x"]][:rows].to_csv(folder / f"{name}.csv", index=False)
    assert run(tmp_path, tmp_path / "parts", "y ~ x", reading={"filter": "year == 2024"}).rows.train == 90


@pytest.mark.parametrize("given", ["", "year=2023"])
def test_a_delta_table_is_refused(given, tmp_path):
    DATA.to_parquet(tmp_path / "parts", partition_cols=["year"])
    (tmp_path / "parts/_delta_log").mkdir()
    with pytest.raises(RegreportError, match="parts is a Delta table"):
        run(tmp_path, tmp_path / "parts" / given, "y ~ x")


@pytest.mark.parametrize(
    "copy",
    [
        lambda path: shutil.copy(path, path.with_name("a (1).csv")),
        lambda path: os.link(path, path.with_name("c.csv")),
        lambda path: path.with_name("latest.csv").symlink_to(path),
        lambda path: path.with_name("c.csv.gz").write_bytes(gzip.compress(path.read_bytes())),
        lambda path: DATA[:40].to_excel(path.with_suffix(".xlsx")),
    ],
    ids=["copy", "hard link", "symbolic link", "packed", "other format"],
)
def test_the_same_file_twice_stops(copy, parts):
    assert run(parts.parent, parts, "y ~ x").rows.read == 90
    copy(parts / "a.csv")
    with pytest.raises(RegreportError, match=r"data\.path: .* holds the same rows as"):
        run(parts.parent, parts, "y ~ x")


@pytest.mark.parametrize("name", ["a (1).csv", "export.parquet"])
def test_a_part_saved_again_under_another_name(name, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    data = sample(40)
    data.to_csv(parts / "a.csv", index=False)
    if name.endswith(".csv"):
        data.to_csv(parts / name, index=False, sep=";", lineterminator="\r\n")
    else:
        data.to_parquet(parts / name)
    with pytest.raises(RegreportError, match="would count twice"):
        run(tmp_path, parts, "y ~ x")
