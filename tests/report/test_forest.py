"""Forest columns, interval cells and heading rows, through a section of a user's own."""

import pandas as pd
import pypdf
import pytest

from regreport import RegreportError
from tests.printed.page import parse, read_table
from tests.support import run

SVG = "{http://www.w3.org/2000/svg}"


def row(label, estimate, low, high):
    return {"label": label, "estimate": estimate, "ci_low": low, "ci_high": high, "places": 1}


ROWS = [
    row("All", 2.0, 1.0, 3.0),
    {"label": "Clinic", "top": True},
    row("North", 1.0, 0.004, 2.0),
    row("South", -1.0, -2.0, 0.0),
    row("Tiny", 3.0, -90.0, 96.0),
    row("Empty", None, None, None),
]


def publish(folder, rows, forest="reference=2", interval="", formats=("html", "csv"), **report):
    (folder / "own/sections").mkdir(parents=True)
    (folder / "own/sections/own.j2").write_text(f"""
        {{{{ title("Own") }}}}
        {{% call table("own", {rows!r}, heading="top") %}}
          Subgroups.
          {{{{ column.words("label", "Group") }}}}
          {{{{ column.interval("estimate", "Difference", {interval}) }}}}
          {{{{ column.forest("Plot", {forest}) }}}}
        {{% endcall %}}""")
    run(folder, report={"templates": "own", "sections": ["own"]} | report, output={"formats": list(formats)})
    return parse(folder / "outputs/report.html").find(".//table")


def ticks(table):
    spans = table.findall("tfoot//span")
    return {span.text.strip(): float(span.get("style").removeprefix("left:").removesuffix("%")) for span in spans}


def drawn(table, place):
    """The ends of a row's line, and the places of its square and arrows."""
    picture = table.findall("tbody/tr")[place].find(f"td/{SVG}svg")
    line = picture.find(f"{SVG}line")
    return [
        float(x[:-1]) for x in (line.get("x1"), line.get("x2"), *(m.get("x") for m in picture.findall(f"{SVG}svg")))
    ]


def test_marks_lie_at_their_ticks_and_numbers_are_exported(tmp_path):
    table = publish(tmp_path, ROWS)
    at = ticks(table)
    assert drawn(table, 0) == [at["1"], at["3"], at["2"]]
    assert drawn(table, 3) == [at["−2"], at["0"], at["−1"]]
    low, high, *marks = drawn(table, 4)
    assert marks == [at["3"], low, high]  # its limits are arrows, and do not stretch the scale
    lines = table.findall("tbody/tr")[1][2].get("style")
    assert f"x1%3D%22{at['0']}%25" in lines
    assert f"x1%3D%22{at['2']}%25" in lines

    texts = ["2.0 (1.0 to 3.0)", "", "1.0 (0.004 to 2.0)", "−1.0 (−2.0 to 0.0)", "3.0 (−90.0 to 96.0)"]
    assert [cells[1:] for cells in read_table(table).rows] == [*([text] * 2 for text in texts), ["—", "not estimable"]]
    kinds = [{"heading", "under"} & set(line.get("class").split()) for line in table.findall("tbody/tr")]
    assert kinds == [set(), {"heading"}, *[{"under"}] * 4]
    exported = pd.read_csv(tmp_path / "outputs/tables/own.csv")
    assert list(exported) == ["label", "estimate", "ci_low", "ci_high"]
    assert exported.iloc[2].tolist() == ["North", 1, 0.004, 2]


def test_ratios_lie_on_a_log_scale(tmp_path):
    rows = [row("a", 1.0, 0.5, 2.0), row("b", 2.0, 1.002, 5.0), row("c", 1.0, 0.0, 2.0)]
    table = publish(tmp_path, rows, forest="null=1, log=true", interval="null=1")
    at = ticks(table)
    assert drawn(table, 0) == [at["0.5"], at["2"], at["1"]]
    assert at["2"] - at["1"] == pytest.approx(at["1"] - at["0.5"], abs=0.02)
    assert read_table(table).rows[1][1] == "2.0 (1.002 to 5.0)"


def test_a_log_scale_needs_a_null_above_zero(tmp_path):
    with pytest.raises(RegreportError, match="null=1"):
        publish(tmp_path, ROWS, forest="log=true")


def test_each_page_has_the_axis_and_none_ends_on_a_heading(tmp_path):
    rows = [own for n in range(55) for own in ({"label": f"Head {n}", "top": True}, row("Level", 200, 100, 300))]
    publish(tmp_path, rows, forest="", formats=["html", "pdf"], pdf="tagged")
    pages = [page.extract_text() for page in pypdf.PdfReader(tmp_path / "outputs/report.pdf").pages]
    assert len(pages) > 1
    for page in pages:
        assert page.count("Head") == page.count("Level") > 0
        assert "0 100 200 300" in " ".join(page.split()) or "0 50 100 150" in " ".join(page.split())
