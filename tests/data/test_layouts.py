"""Tables as people and programs lay them out, in text files and workbooks."""

import csv
import io

import numpy as np
import openpyxl
import pytest
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from regreport.data.readers import delimited
from tests.support import column, run, sample

DATA = sample(120)[["y", "x", "z"]]
HEADER, *ROWS = DATA.to_csv(index=False).splitlines()
NOTED = [f"{row},ok" for row in ROWS]
QUALTRICS = ["Your score,Hours a week?,Age", ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(3))]
LAYOUTS = {
    "qualtrics": [HEADER, *QUALTRICS, *ROWS],
    "labels and units": [HEADER, "Score,Hours,Age", "pt,h,yr", *ROWS],
    "two rows": ["y,Inputs,", ",x,z", *ROWS],
    "two rows under a title": [
        "Trial 7",
        "",
        "z,Others,",
        ",y,x",
        *DATA[["z", "y", "x"]].to_csv(index=False).split()[1:],
    ],
    "short rows": [HEADER + ",note", ROWS[0] + ",redone", *ROWS[1:]],
    "repeated header": [HEADER, *ROWS[:30], HEADER, *ROWS[30:60], HEADER.upper(), *ROWS[60:]],
    "repeated units": [HEADER, "pt,h,yr", *ROWS[:50], HEADER, "pt,h,yr", *ROWS[50:]],
    "pages": ["Trial 7", HEADER, *ROWS[:115], "", "Trial 7", HEADER, *ROWS[115:]],
    "second table": ["Monthly", "", HEADER, *ROWS, "", "Yearly", HEADER, "100,20,3", "120,31,4"],
    "other table": [HEADER, *ROWS, "", "", "site,staff,beds,wards", "North,20,3,1", "South,31,4,1"],
    "notes": [HEADER, *ROWS, "Provisional", "Figures are rounded, and may not add up to the totals shown"],
}
QUOTES = {
    "never closed": {5: '"open'},
    "in the first row": {0: '"open'},
    "near the end": {118: '"open'},
    "closed by another": {5: '"open', 70: '"again'},
    "closed by an inch mark": {5: '"open', 6: '12"'},
    "closed by a quoted cell": {5: '"open', 9: '"a, b"'},
}


def text(lines):
    return "\n".join(lines) + "\n"


def workbook(folder, lines):
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text(lines))):
        book.active.append([float(cell) if cell.replace(".", "").isdigit() else cell or None for cell in row])
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


def assert_fits(found, rows=DATA, formula="y ~ x + z"):
    assert found.rows.read == len(rows)
    assert column(found.coefficients, "estimate") == approx(column(analyze(rows, formula).coefficients, "estimate"))


@pytest.fixture(params=[None, 700, 1100], ids=["one piece", "small pieces", "other pieces"])
def pieces(request, monkeypatch):
    for name, size in {"HEAD_BYTES": 600, "PIECE_BYTES": request.param, "TAIL_BYTES": 200}.items():
        if request.param:
            monkeypatch.setattr(delimited, name, size)


@pytest.mark.parametrize("name", LAYOUTS)
def test_text(name, pieces, tmp_path):
    assert_fits(run(tmp_path, text(LAYOUTS[name]), "y ~ x + z"))


@pytest.mark.parametrize("name", LAYOUTS)
def test_workbook(name, tmp_path):
    assert_fits(run(tmp_path, workbook(tmp_path, LAYOUTS[name]), "y ~ x + z"))


@pytest.mark.parametrize("name", ["two rows", "qualtrics"])
def test_a_dot_finds_the_columns_of_every_header_row(name, tmp_path):
    found = run(tmp_path, text(LAYOUTS[name]), "y ~ .")
    assert [item.term for item in found.coefficients[1:]] == ["x", "z"]
    assert_fits(found)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("name", ['"{}"', "{}", '"car {}"'])
def test_r_write_table(separator, name, pieces, tmp_path):
    rows = [f"{name.format(number)},{row}" for number, row in enumerate(ROWS, 1)]
    assert_fits(run(tmp_path, text(['"y","x","z"', *rows]).replace(",", separator), "y ~ ."))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, *NOTED], "line 2: This row has 4 cells"),
        (["y,x", *(f"{n},{n % 7},5" for n in range(1, 30))], "line 2: This row has 3 cells"),
        ([line.replace(",", " ") for line in (HEADER, *ROWS[:9], "1,2", *ROWS)], "line 11.*which cell is empty"),
        ([HEADER, *ROWS[:60], "", HEADER, *ROWS[60:]], r"line 63: Another header.*`data\.rows`"),
        (ROWS, "`data.header: none`"),
    ],
)
def test_what_the_file_leaves_open_stops(lines, message, tmp_path):
    with pytest.raises(RegreportError, match=message):
        run(tmp_path, text(lines), "y ~ x")


def test_a_file_that_is_cut_off_stops(pieces, tmp_path):
    with pytest.raises(RegreportError, match=r"line 122.*cut off"):
        run(tmp_path, text([HEADER, *ROWS]) + "33.1,1", "y ~ x")


def test_a_long_second_table_is_never_read_as_rows(pieces, tmp_path):
    lines = [HEADER, *ROWS[:60], "", "Yearly", HEADER, *ROWS * 3]
    try:
        assert_fits(run(tmp_path, text(lines), "y ~ x + z"), DATA[:60])
    except RegreportError as error:
        assert "data.rows" in error.remedy
    assert_fits(run(tmp_path, text(lines), "y ~ x + z", reading={"rows": "1-60"}), DATA[:60])
    assert run(tmp_path, text(lines), "y ~ x + z", reading={"rows": "1-"}).rows.read == 420


def test_a_repeated_header_among_text_alone(pieces, tmp_path):
    run(tmp_path, sample(60), "y ~ g")
    (tmp_path / "new.csv").write_text(text(["g,name", *["a,one", "b,two"] * 150] * 3))
    assert len(regreport.predict(tmp_path / "outputs/model.json", tmp_path / "new.csv")) == 900


@pytest.mark.parametrize("name", QUOTES)
def test_a_stray_quote_swallows_no_rows(name, pieces, tmp_path):
    rows = [f"{row},{QUOTES[name].get(place, 'ok')}" for place, row in enumerate(ROWS)]
    with pytest.raises(RegreportError, match=f"line {min(QUOTES[name]) + 2}: A quote opens"):
        run(tmp_path, text([HEADER + ",note", *rows]), "y ~ x")


def test_a_stray_quote_in_the_header(tmp_path):
    with pytest.raises(RegreportError, match="line 1: A quote opens"):
        run(tmp_path, text([HEADER + ',"note', *NOTED[:9], ROWS[9] + ',12"', *NOTED[10:]]), "y ~ x")


@pytest.mark.parametrize("cell", ['12" pipe', '"1 Main St, Flat 2, Hill,\nTown"', '"say ""no""\n\ntwice" '])
def test_harmless_quotes(cell, pieces, tmp_path):
    rows = [f"{row},{cell if place % 9 == 4 else 'ok'}" for place, row in enumerate(ROWS)]
    assert_fits(run(tmp_path, text([HEADER + ",note", *rows]), "y ~ x + z"))


@pytest.mark.parametrize(
    "last", ["Data General,,", "Mission: Impossible,,", "Zambia", "NA,,", "Total,52,1", "Page,NA,"]
)
def test_a_last_row_that_may_be_a_case_is_scored(last, tmp_path):
    run(tmp_path, DATA, "y ~ x")
    (tmp_path / "new.csv").write_text(text(["name,x,z", "Shell,1,2", "BP,2,3", last, "", "Source: made up"]))
    assert len(regreport.predict(tmp_path / "outputs/model.json", tmp_path / "new.csv")) == 3


@pytest.mark.parametrize("form", [lambda _, lines: text(lines), workbook])
@pytest.mark.parametrize(
    ("lines", "formula", "reading"),
    [
        (ROWS, "V1 ~ V2 + V3", {"header": "none"}),
        (["Trial 7", *ROWS], "V1 ~ .", {"header": "None", "rows": "2-"}),
        (["", HEADER, "", HEADER.replace("z", "w"), *ROWS], "y ~ x + w", {"header": 4}),
        (["After,Before,", "y,y,z", *ROWS], "After_y ~ `Before y` + z", {"header": [1, 2]}),
        (["After,Before,", "y,y,z", *ROWS], "`After y` ~ `Before y` + z", {}),
        (["y,Sales,", ",2023,2024", *ROWS], "y ~ .", {"header": [1, 2]}),
        ([HEADER, "1,2,3", "", "4,5,6", *ROWS, "a,b,c,d,e", '"open', *ROWS], "y ~ x + z", {"rows": "3-122"}),
    ],
)
def test_header_and_rows_settings(form, lines, formula, reading, pieces, tmp_path):
    assert_fits(run(tmp_path, form(tmp_path, lines), formula, reading=reading))


def test_decimal_commas_with_no_header(tmp_path):
    content = DATA.to_csv(index=False, header=False, sep=";", decimal=",")
    assert_fits(run(tmp_path, content, "V1 ~ .", reading={"header": "none"}))


def test_rows_of_a_typed_table(tmp_path):
    DATA.to_parquet(tmp_path / "data.parquet")
    assert_fits(run(tmp_path, tmp_path / "data.parquet", "y ~ x + z", reading={"rows": "11-50"}), DATA[10:50])
    assert_fits(analyze(DATA, "y ~ x + z", rows="101-"), DATA[100:])


@pytest.mark.parametrize("reading", [{"header": 0}, {"header": "top"}, {"header": 999}, {"rows": 40}, {"rows": "9-3"}])
def test_impossible_settings(reading, tmp_path):
    with pytest.raises(RegreportError, match=f"data.{next(iter(reading))}"):
        run(tmp_path, DATA, "y ~ x", reading=reading)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_merged_cells_fill_down(suffix, tmp_path):
    data = DATA.assign(site=np.repeat(list("abc"), 40), dose=np.arange(120) // 4, n=range(120))
    indexed = data.set_index(["site", "dose", "n"])
    indexed.to_excel(tmp_path / f"data.{suffix}", startrow=2, startcol=1, engine="odf" if suffix == "ods" else None)
    assert_fits(run(tmp_path, tmp_path / f"data.{suffix}", "y ~ x + site + dose"), data, "y ~ x + site + dose")


def test_a_second_table_headed_by_years(tmp_path):
    text = sample(40)[["g", "x", "y"]].to_csv(index=False) + "\nBy year\nregion,2019,2020\nNorth,500,3\nSouth,900,4\n"
    assert run(tmp_path, text, "y ~ x").rows.read == 40
