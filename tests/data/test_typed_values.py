"""One column gives one fit, whatever holds it."""

import struct
import uuid
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyreadstat
import pytest
from pytest import approx

from regreport import RegreportError, analyze
from regreport.config.schema import Data
from regreport.data.readers import open_file, open_table
from regreport.data.readers.calendars import SAS, in_calendar
from regreport.data.readers.grid import column_of
from tests.support import cli, column, load, reference, run, sample, write_config

DATA = sample(60)[["y", "x"]]
THIRDS = np.arange(60) % 3
IDS = [uuid.UUID(int=number) for number in (1, 2, 3)]
SETTINGS = Data(path=["-"])
HOLDERS = {
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "xlsx": lambda frame, path: frame.map(lambda cell: str(cell) if cell in IDS else cell).to_excel(path, index=False),
}
COLUMNS = {
    "boolean": (THIRDS == 1, ["v[True]"], HOLDERS),
    "boolean with gaps": (pd.array([True, False, None] * 20), ["v[True]"], HOLDERS),
    "text categories": (
        pd.Categorical.from_codes(THIRDS, ["10", "02", "03"]),
        ["v[02]", "v[03]"],
        ["parquet", "feather"],
    ),
    "number categories": (pd.Categorical.from_codes(THIRDS, [1, 2, 10]), ["v[2]", "v[10]"], ["parquet", "feather"]),
    "ordered numbers": (pd.Categorical.from_codes(THIRDS, [3, 2, 1], ordered=True), ["v[2]", "v[1]"], ["feather"]),
    "cut": (pd.cut(THIRDS + 1, [0, 1, 2, 3]), ["v[(1, 2]]", "v[(2, 3]]"], ["feather", "xlsx"]),
    "intervals": (pd.IntervalIndex.from_breaks([0.5, 1.0, 2.5], "left")[THIRDS % 2], ["v[[1.0, 2.5)]"], HOLDERS),
    "months": (pd.period_range("2020-01", periods=60, freq="M"), ["v"], HOLDERS),
    "quarters": (pd.period_range("2020Q1", periods=60, freq="Q").where(THIRDS > 0), ["v"], HOLDERS),
    "uuids": (IDS * 20, [f"v[{IDS[1]}]", f"v[{IDS[2]}]"], HOLDERS),
    "bytes": ([b"a", b"b"] * 30, ["v[b]"], ["parquet", "feather"]),
}


def terms(found):
    return [item.term for item in found.coefficients[1:]]


def read(path):
    source = open_file(path, path.name, SETTINGS, [])
    return source, [cells.to_pylist() for cells in source.head(range(len(source.columns)))[0]]


@pytest.mark.parametrize("name", COLUMNS)
def test_every_holder_gives_the_same_fit(name, tmp_path):
    values, expected, holders = COLUMNS[name]
    frame = DATA.assign(v=values)
    fits = [analyze(frame, "y ~ v"), analyze(pa.Table.from_pandas(frame), "y ~ v")]
    for suffix in holders:
        HOLDERS[suffix](frame, tmp_path / f"data.{suffix}")
        fits.append(run(tmp_path, tmp_path / f"data.{suffix}", "y ~ v"))
    for found in fits:
        assert terms(found) == expected
        assert column(found.coefficients, "estimate") == approx(column(fits[0].coefficients, "estimate"))


def test_pandas_types_are_known_in_a_process_that_has_not_registered_them(tmp_path):
    frame = DATA.assign(band=COLUMNS["cut"][0], month=COLUMNS["months"][0])
    frame.to_feather(tmp_path / "data.feather")
    assert cli("run", write_config(tmp_path, tmp_path / "data.feather", "y ~ band + month")).returncode == 0
    found = load(tmp_path / "outputs/results.json")["coefficients"]
    assert column(found, "estimate") == approx(column(analyze(frame, "y ~ band + month").coefficients, "estimate"))
    assert found[1]["term"] == "band[(1, 2]]"


def test_polars():
    sizes = ["small", "medium", "large"]
    frame = pl.DataFrame(DATA.to_dict("list")).with_columns(
        size=pl.Series(sizes * 20, dtype=pl.Enum(sizes)),
        site=pl.Series(["b", "a"] * 30, dtype=pl.Categorical),
        arm=pl.Series(["new"] * 30 + ["old"] * 30),
    )
    found = analyze(frame, "y ~ .")
    assert terms(found) == ["x", "size[medium]", "size[large]", "site[b]", "arm[old]"]
    assert found.predict(frame).fitted.mean() == approx(DATA.y.mean())
    with pytest.raises(RegreportError, match="not a table"):
        analyze(frame.lazy(), "y ~ x")


def test_python_values_of_mixed_types():
    moment = datetime(2024, 1, 1, 23, tzinfo=timezone(timedelta(hours=-5)))
    cells = [time(2, 18), timedelta(days=1, seconds=61.5), -timedelta(seconds=10), moment, True, IDS[0], b"a", None]
    expected = ["2:18:00", "24:01:01.5", "-0:00:10", "2024-01-01T23:00:00-05:00", "True", str(IDS[0]), "a", ""]
    assert column_of(cells).to_pylist() == expected
    assert column_of([True, None, False]).to_pylist() == [True, None, False]


def test_a_saved_index_is_known(tmp_path):
    shuffled = DATA.sample(frac=1, random_state=0)
    shuffled.to_parquet(tmp_path / "a.parquet")
    pyarrow.feather.write_feather(shuffled.rename_axis("row"), tmp_path / "b.feather")
    shuffled.reset_index(names="Unnamed: 0").to_csv(tmp_path / "c.csv", index=False)
    sources = [read(path)[0] for path in tmp_path.iterdir()] + [open_table(DATA.rename_axis("row"), SETTINGS)]
    for source in sources:
        assert [name for name in source.columns if not source.is_saved_index(name)] == ["y", "x"]


@pytest.mark.parametrize(
    ("suffix", "display", "stored", "expected"),
    [
        ("dta", "%td", 20120, date(2015, 2, 1)),
        ("dta", "%tdDD/NN/CCYY", -1, date(1959, 12, 31)),
        ("dta", "%tw", 2861, date(2015, 1, 8)),
        ("dta", "%tm", 661, date(2015, 2, 1)),
        ("dta", "%tq", 221, date(2015, 4, 1)),
        ("dta", "%th", 111, date(2015, 7, 1)),
        ("dta", "%ty", 2015, date(2015, 1, 1)),
        ("dta", "%tcDDmonCCYY_HH:MM", 90_000_000, datetime(1960, 1, 2, 1)),
        ("dta", "%tcHH:MM", 90_000, timedelta(seconds=90)),
        ("dta", "%9.0g", 661, 661),
        ("xpt", "MONYY7.", 20120, date(2015, 2, 1)),
        ("xpt", "YYQ6.", 20120, date(2015, 2, 1)),
        ("xpt", "DATETIME20.", 90_000, datetime(1960, 1, 2, 1)),
        ("xpt", "TIME8.", 90, timedelta(seconds=90)),
        ("xpt", "DOLLAR8.", 90, 90),
        ("sav", "MOYR8", 13_642_128_000, date(2015, 2, 1)),
        ("sav", "DATETIME20", 13_642_131_600, datetime(2015, 2, 1, 1)),
    ],
)
def test_date_formats(suffix, display, stored, expected, tmp_path):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(pd.DataFrame({"t": [stored, np.nan], "n": 1}), tmp_path / f"a.{suffix}", variable_format={"t": display})
    assert read(tmp_path / f"a.{suffix}")[1][0] == [expected, None]


def test_sas_formats_as_pandas_names_them():
    assert in_calendar(pa.array([0.0]), "E8601DA", SAS).to_pylist() == [date(1960, 1, 1)]


def test_a_label_cut_in_the_middle_of_a_letter(tmp_path):
    pyreadstat.write_dta(DATA, path := tmp_path / "data.dta", column_labels={"x": "Länge é"})
    path.write_bytes(path.read_bytes().replace("é".encode(), b"\xc3\0", 1))
    assert run(tmp_path, path, "y ~ x").coefficients[1].label == "Länge"


def test_spss_scales(tmp_path):
    pyreadstat.write_sav(DATA, tmp_path / "data.sav", variable_measure={"x": "scale", "y": "ordinal"})
    assert read(tmp_path / "data.sav")[0].scales == {"x"}


@pytest.mark.external
def test_deleted_sas_rows_are_never_read_by_a_library_that_keeps_them(tmp_path):
    content = reference("messy/fitness.sas7bdat").read_bytes()
    (tmp_path / "a.sas7bdat").write_bytes(content.replace(struct.pack("<3i", 64, 31, 0), struct.pack("<3i", 64, 31, 2)))
    with pytest.raises(RegreportError, match="marked as deleted"):
        read(tmp_path / "a.sas7bdat")
