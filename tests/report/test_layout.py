"""Whole reports laid out, and searched for the faults in faults.py."""

import io
import time
from dataclasses import replace

import pytest
from PIL import Image

from regreport import analyze
from regreport.backends import pdf
from regreport.backends.grid import fit_table
from regreport.backends.table import Material
from regreport.backends.typeface import width, wrap
from regreport.report.blocks import ReportTable, TableColumn
from tests.report import faults
from tests.report.purposes import PURPOSES, material_of
from tests.support import sample

WIDER = 'body { font-family: "DejaVu Sans" }'


def png(size):
    Image.new("RGB", size, "grey").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def pages_of(material, paper="a4", css=""):
    """With blanks for the plots, which are slow to draw and move nothing."""
    theme = replace(material.theme, settings=material.theme.settings.model_copy(update={"paper": paper}), css=css)
    blanks = [png((1, 1)) for _ in material.document.panels()]
    return pdf.lay_out(Material(material.document, theme).page, "plain", lambda: blanks).pages


@pytest.mark.parametrize(
    "purpose", [pytest.param(name, marks=pytest.mark.external) if name == "house_prices" else name for name in PURPOSES]
)
def test_no_page_has_a_fault(purpose, tmp_path):
    material = material_of(purpose, tmp_path)
    found = {
        (paper, css): faults.faults(pages_of(material, paper, css)) for paper in ("a4", "letter") for css in ("", WIDER)
    }
    assert {setting: own for setting, own in found.items() if own} == {}


@pytest.fixture(scope="module")
def long_tables(tmp_path_factory):
    return material_of("many_terms", tmp_path_factory.mktemp("many"), sections=["summary", "data", "model", "effects"])


@pytest.mark.parametrize(
    ("check", "css"),
    [
        (faults.ending_early, ".table { break-before: page }"),
        (faults.stranded_headings, ".lead { break-after: page !important }"),
        (faults.wrongly_continued, "tr { string-set: none !important }"),
        (faults.wrapped_heads, "th { word-spacing: 9em }"),
        (faults.spilling, ".question { padding-top: 40em }"),
    ],
)
def test_each_check_sees_its_fault(long_tables, check, css):
    assert check(pages_of(long_tables, css=css))


def test_contents_that_spill_share_page_2_with_the_first_section(long_tables):
    first, second, *_ = pages_of(long_tables, css="nav { padding-top: 25em }")
    assert (faults.boxes(faults.body(first), "nav"), "data" in second.anchors) == ([], True)


@pytest.mark.parametrize("count", range(6, 30))
def test_a_wide_table_is_split_evenly_or_not_at_all(count):
    columns = [TableColumn(f"c{n}", f"c{n}", values=[1], texts=["1,234,567.89"]) for n in range(count)]
    grids = fit_table(ReportTable("wide", "", columns)).grids
    assert [head for grid in grids for head, _ in grid.heads[1:]] == [column.head for column in columns[1:]]
    assert min(len(grid.heads) for grid in grids) >= 5
    assert len(grids) == 1 or count > 10


@pytest.mark.parametrize("label", ["word " * 1000, "W" * 5000], ids=["words", "one word"])
def test_a_label_of_5000_characters_is_quick_and_stays_on_the_page(label):
    found = analyze(sample(), "y ~ x + g", variables={name: {"label": name + label} for name in "xy"})
    material, start = Material(found._document(), found._theme), time.process_time()
    pages = pdf.lay_out(material.page, "plain", lambda: material.images).pages
    assert time.process_time() - start < 15  # a tenth of that is usual
    assert (len(pages) < 20, faults.overflowing(pages)) == (True, [])


def test_a_long_text_keeps_its_start_and_its_end():
    first, last = wrap("start " + "i" * 500_000 + " end", 8, 100, 2)
    assert (first[:5], last[0], last[-4:]) == ("start", "…", " end")
    assert 95 < width(last, 8) <= 100


@pytest.mark.parametrize("size", [(4000, 300), (300, 4000)])
def test_an_image_in_markdown_keeps_to_the_page_and_to_its_shape(size, tmp_path):
    (tmp_path / "map.png").write_bytes(png(size))
    blocks = [{"after": "model", "image": "map.png", "caption": "A map"}]
    pages = pages_of(material_of("calibration", tmp_path, blocks=blocks), "letter")
    images = (box for page in pages for box in faults.boxes(faults.body(page), "img"))
    [image] = [box for box in images if box.element.get("alt") == "A map"]
    assert image.width / image.height == pytest.approx(size[0] / size[1])
    assert faults.overflowing(pages) == []
