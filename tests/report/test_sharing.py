"""What reaches the files, and what a config may take from the machine."""

import json
import socket

import openpyxl
import pandas as pd
import pytest
from PIL import Image

import regreport
from regreport import RegreportError, analyze
from tests.report.written import everything
from tests.support import ROOT, run, sample

ALL = {"formats": ["html", "pdf", "docx", "csv", "xlsx"]}
LABELS = ["<b>", "{{ 6*7 }}", "$x$", "=1+2", "{=1+2}", "<LOD"]


def test_users_text_stays_text(tmp_path):
    data = sample(120).assign(g=LABELS * 20, id=lambda d: "=" + d.id)
    variables = {"x": {"label": "=cost_$_per_$"}}
    run(tmp_path, data, "y ~ x * g", title="<i>{{ 6*7 }}", variables=variables, reading={"id": "id"}, output=ALL)
    out = tmp_path / "outputs"
    page = (out / "report.html").read_text("utf-8")
    assert all(text in page for text in ("g: &lt;b&gt;", "&lt;i&gt;{{ 6*7 }}", "&lt;LOD"))
    assert "'=1+2" in set(pd.read_csv(out / "tables/levels.csv").level)
    assert pd.read_csv(out / "tables/deciles_train_low.csv").id.str.startswith("'=r").all()
    assert "'=cost_$_per_$" in pd.read_csv(out / "tables/correlations.csv").columns
    book = openpyxl.load_workbook(out / "report.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n", "b"}
    assert {row[1] for row in list(book["levels"].values)[1:]} == set(LABELS)
    assert isinstance(book["coefficients"]["C2"].value, float)


def test_no_other_column_path_or_host_is_written(tmp_path):
    sample().assign(secret="hush-hush").to_csv(tmp_path / "data.csv")
    output = ALL | {"dir": tmp_path / "out", "observations": "csv"}
    regreport.run({"data": {"path": tmp_path / "data.csv"}, "model": {"formula": "y ~ x"}, "output": output})
    written = everything(tmp_path / "out")
    assert not [
        text
        for text in ("hush-hush", "secret", str(tmp_path), str(ROOT), f" {socket.gethostname()} ")
        if text in written
    ]


def test_row_level_false_keeps_rows_out_of_every_file(tmp_path):
    data = sample().assign(id=lambda d: "patient-" + d.id)
    data.loc[3, ["y", "x"]] = [4321.75, 876.25]
    options = {"reading": {"id": "id"}, "split": {"train": 0.9}, "output": ALL}
    marks = ("patient-", "4321.75", "876.25")
    run(tmp_path / "open", data, **options)
    assert all(mark in everything(tmp_path / "open/outputs") for mark in marks)
    for _ in range(2):
        run(tmp_path / "closed", data := data[:-1], report={"row_level": False}, **options)
    assert not [mark for mark in marks if mark in everything(tmp_path / "closed/outputs")]
    with pytest.raises(RegreportError, match="still holds a run with individual rows"):
        run(tmp_path / "open", data, report={"row_level": False}, **options)


def test_a_long_tail_is_printed_in_part_and_exported_whole(tmp_path):
    found = run(tmp_path, sample(1001), output={"formats": ["html", "csv"]})
    exported = pd.read_csv(tmp_path / "outputs/tables/deciles_train_high.csv")
    assert (len(exported), exported.fitted.is_monotonic_decreasing) == (101, True)
    assert [row["row"] for row in found.deciles.train.high.rows] == list(exported.row[:50])
    assert "The 50 most extreme of 101" in (tmp_path / "outputs/report.html").read_text("utf-8")
    json.loads((tmp_path / "outputs/results.json").read_bytes(), parse_constant=pytest.fail)


def test_theming(tmp_path):
    Image.new("RGB", (40, 20), "red").save(tmp_path / "logo.png")
    (tmp_path / "own.css").write_text("h1 { color: red } </style><script>")
    report = {"logo": tmp_path / "logo.png", "css": tmp_path / "own.css", "accent": "#123456", "notes": "*Ours* <u>"}
    found = analyze(sample(), "y ~ x", report=report | {"sections": ["notes", "added_variables", "model"]})
    page = found.to_html()
    assert page.index("<em>Ours</em> &lt;u&gt;") < page.index('id="added_variables"') < page.index('id="model"')
    assert ("#123456" in page, page.count("<script>"), 'id="data"' in page) == (True, 1, False)
    assert found.to_pdf().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{{ titel }}", "titel"),
        ("{{ document.__class__.__mro__ }}", "unsafe"),
        ("{{ document.results.fitted.fit.slopes.tofile('SECRET') }}", "results"),
        ('{% include "../secret.txt" %}', "TemplateNotFound"),
        ('<img src="file://SECRET">', "reads no file"),
        ('<link rel="attachment" href="file://SECRET">', "reads no file"),
    ],
)
def test_templates_are_strict_and_reach_nothing(body, message, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hush")
    (tmp_path / "own").mkdir()
    template = '{% extends "base.html" %}{% block footer %}' + body.replace("SECRET", str(secret)) + "{% endblock %}"
    (tmp_path / "own/report.html").write_text(template)
    with pytest.raises(RegreportError, match=message):
        analyze(sample(30), "y ~ x", report={"templates": tmp_path / "own", "sections": ["data"]}).to_pdf()
    assert secret.read_text() == "hush"


def test_a_logo_must_be_an_image(tmp_path):
    (tmp_path / "logo.png").write_text("password=hush")
    with pytest.raises(RegreportError, match="not an image"):
        analyze(sample(), "y ~ x", report={"logo": tmp_path / "logo.png"})


def test_row_level_false_withholds_a_tail_of_one_row_and_a_maximum():
    data = sample(30).assign(x=[*[0] * 24, 1, 2, 3, 4, 5, 888.7])
    found = analyze(data, "y ~ sqrt(x) + z", split={}, report={"row_level": False}).to_dict()
    assert (found["deciles"]["test"]["high"]["observed"], "888.7" in str(found)) == (None, False)
