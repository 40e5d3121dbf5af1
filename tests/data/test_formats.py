import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from pytest import approx

from regreport import RegreportError, analyze
from tests.support import column, load, reference, run, sample

FRAME = sample(60)[["y", "x", "z", "g"]].assign(z=lambda d: d.z.where(d.z > 2, 0))
EXPECTED = column(analyze(FRAME, "y ~ x + z + g").coefficients, "estimate")
WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "parquet": pd.DataFrame.to_parquet,
    "feather": pd.DataFrame.to_feather,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}
MESSY = ["SeoulBikeData.csv", "NY_crime_2013.csv", "NY_crime_2014.xlsx", "auto-mpg.data", "nlsw88.dta"]
MESSY += ["fitness.sas7bdat", "world-data-2023.csv", "AmesHousing.csv"]


@pytest.mark.parametrize("suffix", WRITERS)
def test_format(suffix, tmp_path):
    WRITERS[suffix](FRAME, path := tmp_path / f"data.{suffix}")
    assert column(run(tmp_path, path).coefficients, "estimate") == approx(EXPECTED, rel=1e-10)


@pytest.mark.parametrize("suffix", [*WRITERS, "sas7bdat", "xls", "csv.gz"])
def test_a_damaged_file_is_a_clear_error(suffix, tmp_path):
    (path := tmp_path / f"data.{suffix}").write_bytes(b"y,x,z,g\n" * 500)
    with pytest.raises(RegreportError, match="Cannot read the file"):
        run(tmp_path, path)


@pytest.mark.parametrize("name", MESSY)
@pytest.mark.external
def test_real_files_need_no_options(name, tmp_path):
    case = load(reference("messy/expected.json"))[name]
    fit = run(tmp_path, reference(f"messy/{name}"), None, model=case["model"]).fit
    assert (fit.n, fit.r_squared) == (case["n"], approx(case["r_squared"], rel=1e-9))


def test_a_workbook_as_people_lay_it_out(tmp_path):
    book = openpyxl.Workbook()
    for row in (["y", "x", "z", "g"], [1, 2, 3, "a"]):
        book.active.append(row)
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("Data")
    rows = [[None, g, y, str(x) if index % 3 else x, z] for index, (y, x, z, g) in enumerate(FRAME.to_numpy())]
    for row in (
        ["Title"],
        [],
        [None, "G", "Y ", "x", "z"],
        *rows[:9],
        [],
        *rows[9:],
        [None, "Total", *FRAME[["y", "x", "z"]].sum()],
        ["Note: made up"],
    ):
        sheet.append(row)
    book.active = 1
    book.save(tmp_path / "data.xlsx")
    found = run(tmp_path, tmp_path / "data.xlsx")
    assert column(found.coefficients, "estimate") == approx(EXPECTED)
    assert "1 line of notes below the table skipped" in found.sources[0].notes


def test_labels_and_missing_codes_of_a_statistical_file(tmp_path):
    frame = FRAME.assign(sex=np.arange(60) % 2 + 1.0, age=np.r_[99, np.arange(59.0)])
    pyreadstat.write_sav(
        frame,
        tmp_path / "data.sav",
        column_labels={"age": "Age at entry"},
        variable_value_labels={"sex": {1: "man", 2: "woman"}, "age": {0: "newborn"}},
        missing_ranges={"age": [99]},
    )
    found = run(tmp_path, tmp_path / "data.sav", "y ~ sex + age")
    assert ([item.label for item in found.coefficients[1:]], found.rows.excluded) == (["sex: woman", "Age at entry"], 1)


def test_a_frame_with_every_kind_of_column():
    frame = FRAME.assign(
        flag=FRAME.x > 10,
        count=pd.array([None, *range(59)], "Int64"),
        size=pd.Categorical(FRAME.g.map({"a": "small", "b": "large", "c": "small"}), ["small", "large"]),
        day=pd.to_datetime((FRAME.z * 1000).round(), unit="D", utc=True),
        mixed=[str(x) if index % 2 else x for index, x in enumerate(FRAME.x)],
    )
    found = analyze(frame, "y ~ flag + count + size + day + mixed")
    assert [item.term for item in found.coefficients[1:]] == ["flag[True]", "count", "size[large]", "day", "mixed"]
    assert (found.rows.train, found.coefficients[4].estimate) == (59, approx(-1e-3, rel=0.5))


def test_a_filter_names_a_level_by_code_or_label():
    data, variables = FRAME.assign(sex=np.arange(60) % 3), {"sex": {"levels": {0: "f", 1: "m", 2: "m"}}}
    for condition in ("sex == 0", "sex == 'f'", "sex in ['0']"):
        assert analyze(data, "y ~ x", filter=condition, variables=variables).rows.train == 20
    with pytest.raises(RegreportError, match="holds 'f', not 'F'"):
        analyze(data, "y ~ x", filter="sex != 'F'", variables=variables)


def test_weights_of_zero_are_counted_and_negative_ones_refused():
    assert analyze(FRAME, "y ~ x", weights="z").rows.reasons[0].rows == (FRAME.z == 0).sum()
    with pytest.raises(RegreportError, match="negative"):
        analyze(FRAME.assign(z=-1), "y ~ x", weights="z")
