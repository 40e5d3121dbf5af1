import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import regreport
from regreport import RegreportError, analyze
from regreport.data.cells import read_date, read_number
from regreport.data.readers import delimited
from tests.support import codes, column, run, sample, write_config

FRAME = sample(400)[["y", "x", "z", "g"]].assign(y=lambda d: (d.y * 100).round(2)).replace({"g": {"a": "é"}})
CLEAN = FRAME.to_csv(index=False)
EXPECTED = column(analyze(FRAME, "y ~ x + z + g").coefficients, "estimate")
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",")


def dressed(form, **options):
    return FRAME.assign(y=FRAME.y.map(form)).to_csv(index=False, **options)


VARIANTS = {
    "semicolon": CLEAN.replace(",", ";"),
    "tab": CLEAN.replace(",", "\t"),
    "pipe": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "decimal comma": GERMAN,
    "quoted decimal comma": FRAME.to_csv(index=False, decimal=","),
    "sep line": "sep=;\n" + GERMAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "title": "Survey of things, 2024\n\nSource: us\n" + CLEAN,
    "units": CLEAN.replace("\n", "\nkg,(cm),%,\n", 1),
    "footnote": CLEAN + "\nNote: figures are provisional\n",
    "total": CLEAN + f"{FRAME.y.sum()},,,Total\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n", 200),
    "trailing commas": CLEAN.replace("\n", ",\n").replace("g,\n", "g\n", 1),
    "letter case": CLEAN.replace("y,x,z,g", " Y,X ,Z,G"),
    "currency": dressed("${:,.2f} ".format),
    "percent": dressed("{}%".format),
    "european thousands": dressed(lambda y: f"{y:,.2f} €".translate(str.maketrans(",.", ".,")), sep=";", decimal=","),
    "no last line end": CLEAN.rstrip(),
}


@pytest.fixture(params=["one piece", "many pieces"])
def pieces(request, monkeypatch):
    if request.param == "many pieces":
        for name, size in {"HEAD_BYTES": 600, "PIECE_BYTES": 1000, "TAIL_BYTES": 200}.items():
            monkeypatch.setattr(delimited, name, size)


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_read_as_the_clean_file(name, pieces, tmp_path):
    found = run(tmp_path, VARIANTS[name])
    assert found.rows.train == 400
    assert column(found.coefficients, "estimate") == approx(EXPECTED, rel=1e-9)
    assert found.coefficients[-1].term == "g[é]"


def test_gzip_and_parts(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/1.csv.gz").write_bytes(gzip.compress(FRAME[:150].to_csv(index=False).encode()))
    FRAME[150:300][["g", "z", "x", "y"]].to_csv(tmp_path / "parts/2.csv", sep=";", decimal=",", index=False)
    FRAME[300:].to_parquet(tmp_path / "parts/3.parquet")
    assert column(run(tmp_path, tmp_path / "parts").coefficients, "estimate") == approx(EXPECTED)


def levels(found):
    return [item.level for item in found.description.levels]


def test_na_is_a_level_unless_the_file_uses_it_for_missing(pieces, tmp_path):
    text = "y,g\n" + "".join(f"{i}.5,{('NA', 'None', 'EU')[i % 3]}\n" for i in range(300))
    found = run(tmp_path, text, "y ~ g")
    assert (levels(found), "marker_level" in codes(found)) == (["EU", "NA", "None"], True)
    assert levels(run(tmp_path, text + "NA,EU\n7,EU\n", "y ~ g")) == ["EU", "None"]
    assert levels(run(tmp_path, text, "y ~ g", reading={"missing": ["None"]})) == ["EU", "NA"]


def test_a_bare_na_among_quoted_text_is_missing(tmp_path):
    text = '"y","g"\n1,"a"\n2,NA\n3,"b"\n5,"a"\n4,"b"\n'
    assert levels(run(tmp_path, text, "y ~ g")) == ["a", "b"]


def test_missing_numbers_are_counted_by_column(pieces, tmp_path):
    text = CLEAN + "".join(f"1,{marker},2,b\n" for marker in ("NA", "N/A", ".", "?", "#N/A", "", "-99")) + "1,2,3,\n"
    rows = run(tmp_path, text, reading={"missing": [-99], "filter": "y != 0"}).rows
    assert [(item.column, item.rows) for item in rows.reasons] == [("x", 7), ("g", 1)]
    assert (rows.read, rows.train, rows.excluded) == (408, 400, 8)


def test_a_late_decimal_is_not_rounded(pieces, tmp_path):
    for separator, last in ((",", "2.5"), (";", "2,5")):
        text = (
            f"y{separator}x\n" + "".join(f"{i % 7}{separator}{i % 2}\n" for i in range(900)) + f"1{separator}{last}\n"
        )
        assert run(tmp_path, text, "y ~ x").description.numeric[1].train.max == 2.5


def test_ids_stay_text(tmp_path):
    ids = ["007", "07", "9007199254740993", "9007199254740992"]
    text = "id,y,x\n" + "".join(f"{name},{i * i},{i}\n" for i, name in enumerate(ids))
    found = run(tmp_path, text, "y ~ x", reading={"id": "id"})
    assert (sorted(row["id"] for row in found.influence.rows), found.oddities.repeated_ids) == (sorted(ids), 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,<0.1,2,b\n" + CLEAN.partition("\n")[2], "data row 401, column x: '<0.1' is not a number"),
        (CLEAN + "1,inf,2,b\n1,1,1,b\n", "data row 401, column x"),
        (CLEAN + "1,2,3,b,9\n" + CLEAN.partition("\n")[2], "line 402: This row has 5 cells"),
        (CLEAN.replace("z", "x", 1), "Columns 2 and 3 are both named"),
        ('y,x\n"1,234",1\n"2,345",2\n"3,100",4\n', "data.decimal"),
        ("y;x\n1.234;1\n2.345;2\n3.100;4\n", "data.decimal"),
        ("y,x\n1,01/02/2024\n2,03/04/2024\n4,05/06/2024\n", "data.date_format"),
        ("y,x\n5%,1\n0.07,2\n4%,3\n", "data.percent"),
        (CLEAN + f"{FRAME.y.sum()},1,1,b\n", "data row 401: It is the sum of all other rows"),
        ("", "It is empty"),
        ("y,x\n", "No row can be used, of 0 read"),
        (bytes(range(256)) * 9, "not"),
    ],
    ids=lambda value: "" if len(value) > 60 else None,
)
def test_ambiguity_and_damage_are_errors(text, message, pieces, tmp_path):
    with pytest.raises(RegreportError, match=message):
        run(tmp_path, text, "y ~ x")


@pytest.mark.parametrize(
    "pattern", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%d%b%Y", "%Y-%m-%dT%H:%M"]
)
def test_dates(pattern, pieces, tmp_path):
    days = np.datetime64("2020-01-01") + np.arange(400)
    data = FRAME.assign(day=[day.item().strftime(pattern) for day in days], y=np.arange(400) * 3 + FRAME.x / 1e6)
    assert run(tmp_path, data, "y ~ day").coefficients[1].estimate == approx(3)


@given(st.decimals(-1e9, 1e9, places=2), st.sampled_from(["{:f}", "{:,f}", "${:,f}", " {:,f} €", "{:f}%"]))
def test_a_dressed_number_reads_back_with_either_mark(value, form):
    text = form.format(value)
    assert read_number(text).with_dot == float(value)
    assert read_number(text.translate(str.maketrans(",.", ".,"))).with_comma == float(value)


def test_other_spellings_of_a_sign_or_digit():
    assert [read_number(text).with_dot for text in ("2.5-", "(2.5)", "−2.5", "－２．５")] == [-2.5] * 4


@settings(max_examples=150)
@given(st.text('0123456789.,-+e%$ /:"\n;NAjan<\x00\u2060', max_size=12))
def test_any_cell_gives_a_result_or_a_clear_error(tmp_path_factory, cell):
    read_date(cell)
    with suppress(RegreportError):
        found = run(tmp_path_factory.mktemp("cell"), f"y,x\n1,1\n2,3\n3,{cell}\n5,4\n4,7\n", "y ~ x")
        assert found.rows.train >= 4


@pytest.mark.parametrize("level", ["≥65", "−", "Łódź", "東京", "Ã©", "°"])
def test_valid_utf_8_is_utf_8(level, pieces, tmp_path):
    text = "y,g\n" + "".join(f"{i % 7},{level if i == 290 else 'ab'[i % 2]}\n" for i in range(300))
    assert level in levels(run(tmp_path, text, "y ~ g"))
    assert run(tmp_path, text, "y ~ g", reading={"filter": f'g != "{level}"'}).rows.train == 299


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_in_any_usual_encoding(encoding, tmp_path):
    path = write_config(tmp_path, CLEAN, "y ~ x", reading={"filter": 'g == "é"'})
    path.write_bytes(path.read_text(encoding="utf-8").encode(encoding))
    assert regreport.run(path).rows.train == (FRAME.g == "é").sum()
