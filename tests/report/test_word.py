"""report.docx, read back and held against the HTML of the same run."""

import io
import re
import subprocess
import sys
import zipfile
from collections import Counter
from dataclasses import replace

import docx
import pypdf
import pytest
from docx.oxml.ns import qn
from docx.shared import Mm, Pt
from PIL import Image

from regreport import analyze
from regreport.backends.table import Material, docx_of
from regreport.report.blocks import Markdown, ReportTable, Section, TableColumn
from regreport.report.document import compose
from tests.printed.page import parse, read_table, text_of
from tests.report.awkward import DEGENERATE
from tests.report.written import everything
from tests.support import cli, run, sample, write_config

BOTH = {"formats": ["html", "docx"]}
NOTES = """\
# A heading

Plain, **bold**, *slanted*, `code`, [a link](https://example.org/a?b=1&c=2) and [a section](#model).

3. third
4. fourth
   - nested

Between the lists.

1. first again

> Quoted.

| Left | Right |
|---|--:|
| a | 1 |

![A map](map.webp)

![](logo.jpg)
"""


def words(element):
    """As a reader sees them: a field shows its result, and not its instruction."""
    parts = (node.text or " " for node in element.xpath(".//w:t | .//w:r/w:tab"))
    return " ".join("".join(parts).split())


def styled(word, *names):
    return [paragraph for paragraph in word.paragraphs if paragraph.style.name in names]


def report_tables(word):
    return [table for table in word.tables if table.style.name == "Report Table"]


def of_blocks(*blocks, **report):
    """A report of nothing but these."""
    found = analyze(sample(30), "y ~ x", report={"sections": ["data"]} | report)
    document = compose(found.results, found._theme.settings)
    document = replace(document, sections=[Section("own", title="Own", blocks=list(blocks))])
    return docx.Document(io.BytesIO(docx_of(Material(document, found._theme))))


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """By the kind of report."""
    folder = tmp_path_factory.mktemp("word")
    for kind in ("prediction", "trial"):
        (folder / kind).mkdir()
    Image.new("RGB", (1600, 400), "teal").save(folder / "prediction/map.webp")
    Image.new("RGB", (300, 300), "navy").save(folder / "prediction/logo.jpg")
    report = {"notes": NOTES, "author": "A. Valuer", "logo": "logo.jpg", "accent": "#7a1f5c", "paper": "letter"}
    settings = {"title": "Prices & <rents>", "split": {}, "gates": ["fit.n > 999"], "report": report}
    run(folder / "prediction", sample(300), output=BOTH, **settings)
    data = sample(150).assign(arm=lambda frame: frame.t % 2).replace({"arm": {0: "control", 1: "treated"}})
    run(folder / "trial", data, "y ~ arm + x + g", focus={"variable": "arm", "within": ["g"]}, output=BOTH)
    return {kind: folder / kind / "outputs" for kind in ("prediction", "trial")}


@pytest.fixture(params=["prediction", "trial"])
def folder(request, outputs):
    return outputs[request.param]


@pytest.fixture
def word(folder):
    return docx.Document(folder / "report.docx")


@pytest.fixture
def page(folder):
    return parse(folder / "report.html").find(".//main")


@pytest.fixture(scope="module")
def dressed(outputs):
    return docx.Document(outputs["prediction"] / "report.docx")


def test_every_paragraph_of_the_html_is_there_in_order(word, page):
    def squeezed(text):
        return "".join(text.split())

    contents = set(page.find(".//nav").iter())
    kinds = ("h1", "h3", "p", "li", "caption", "figcaption")
    own = [node for node in page.iter() if node.tag in kinds and node not in contents and node.find("ul") is None]
    assert len(own) > 50
    whole, reached = squeezed(words(word.element.body)), 0
    for node in own:
        reached = whole.find(squeezed(text_of(node)), reached)
        assert reached >= 0, text_of(node)


def test_every_cell_of_the_html_is_in_its_row_and_column(word, page):
    printed = [table for table in page.iter("table") if table.find("thead") is not None]
    assert len(printed) > 10
    for source, table in zip(printed, report_tables(word), strict=True):
        expected = read_table(source)
        rows = [
            [" ".join([cell.text, *cell._tc.xpath(".//@descr")]).split() for cell in row.cells] for row in table.rows
        ]
        rows = [[" ".join(cell) for cell in row] for row in rows]
        heads = len(table._tbl.xpath("w:tr[w:trPr/w:tblHeader]"))
        assert [" / ".join(filter(None, parts)) for parts in zip(*rows[:heads], strict=True)] == expected.heads
        body = slice(heads, heads + len(expected.rows))
        assert rows[body] == expected.rows
        assert [bool(row._tr.xpath(".//w:tcPr/w:shd")) for row in table.rows[body]] == expected.marked


def test_judgements_and_pictures_are_those_of_the_html(word, page):
    [judged] = [table for table in word.tables if table.style.name == "Judgements"]
    expected = read_table(page.find(".//table[@class='verdicts']")).rows
    assert [[words(cell._tc) for cell in row.cells] for row in judged.rows] == expected
    described = word.element.xpath("//w:p[not(w:pPr/w:pStyle/@w:val = 'TablePlot')]//wp:docPr/@descr")
    assert described == [image.get("alt") for image in page.iter("img")]


def test_headings_are_numbered_by_word_and_the_contents_lead_to_them(word, page):
    entries = [text_of(section.find("h2")) for section in page.iter("section") if section.get("id")]
    headings = styled(word, "Heading 1")
    assert [f"{number} {words(heading._p)}" for number, heading in enumerate(headings, 1)] == entries
    assert [words(entry._p) for entry in styled(word, "toc 1")] == entries
    targets = [heading._p.xpath("w:bookmarkStart/@w:name") for heading in headings]
    assert [entry._p.xpath("w:hyperlink/@w:anchor") for entry in styled(word, "toc 1")] == targets
    assert styled(word, "TOC Heading")[0].paragraph_format.page_break_before


def test_captions_count_by_fields_and_stay_with_what_they_describe(word):
    for style, label in (("Table Caption", "Table"), ("Caption", "Figure")):
        captions = styled(word, style)
        assert len(captions) > 2
        for number, caption in enumerate(captions, 1):
            assert words(caption._p).startswith(f"{label} {number}. ")
            assert caption._p.xpath(".//w:instrText/text()") == [rf" SEQ {label} \* ARABIC "]
    assert word.styles["Table Caption"].paragraph_format.keep_with_next
    assert all(caption._p.getprevious().xpath("w:pPr/w:keepNext") for caption in styled(word, "Caption"))
    assert word.sections[0].footer.part.element.xpath(".//w:instrText/text()") == [" PAGE ", " NUMPAGES "]


def test_the_file_holds_together(word):
    """Word, unlike LibreOffice, refuses or misdraws a file that breaks one of these."""
    body = word.element.body
    assert set(body.xpath(".//w:pStyle/@w:val | .//w:rStyle/@w:val | .//w:tblStyle/@w:val")) <= {
        style.style_id for style in word.styles
    }
    ids = body.xpath(".//wp:docPr/@id | .//w:bookmarkStart/@w:id")
    assert len(ids) == len(set(ids))
    assert len(set(Counter(body.xpath(".//w:fldChar/@w:fldCharType")).values())) == 1
    assert not body.xpath(".//w:tc[not(*[last()][self::w:p])] | .//w:tbl[following-sibling::*[1][self::w:tbl]]")
    section = word.sections[0]
    room = section.page_width - section.left_margin - section.right_margin
    assert all(sum(column.width for column in table.columns) <= room + Pt(1) for table in word.tables)
    assert all(sum(map(int, line._p.xpath(".//wp:extent/@cx"))) <= room for line in styled(word, "Figure"))


def test_the_settings_dress_it(dressed):
    assert (dressed.sections[0].page_width, dressed.sections[0].page_height) == (Pt(612), Pt(792))
    assert str(dressed.styles["Heading 1"].font.color.rgb) == "7A1F5C"
    properties = dressed.core_properties
    assert (properties.title, properties.author) == ("Prices & <rents>", "A. Valuer")
    [logo] = dressed.element.xpath("//wp:anchor/wp:extent")
    assert logo.get("cx") == logo.get("cy")
    assert words(styled(dressed, "Alert")[0]._p).startswith("Gate failed.")
    assert abs(of_blocks().sections[0].page_width - Mm(210)) < Pt(0.1)


def test_markdown_takes_words_own_styles(dressed):
    [plain] = [paragraph for paragraph in dressed.paragraphs if paragraph.text.startswith("Plain, ")]
    looks = {part.text: part.style.name for part in plain.runs if part._r.style}
    assert looks == {"bold": "Strong", "slanted": "Emphasis", "code": "Code"}
    outside, inside = plain.hyperlinks
    assert outside.address == "https://example.org/a?b=1&c=2"
    [target] = dressed.element.xpath(f"//w:p[w:bookmarkStart/@w:name = '{inside.fragment}']")
    assert words(target) == "The model"
    assert "A heading" in [heading.text for heading in styled(dressed, "Heading 2")]
    assert [quote.text for quote in styled(dressed, "Quote")] == ["Quoted."]

    def start(item):
        [own] = item._p.xpath(".//w:numId/@w:val")
        return dressed.part.numbering_part.element.xpath(f"w:num[@w:numId = {own}]//w:startOverride/@w:val")

    starts = {item.text: start(item) for item in styled(dressed, "List Number")}
    assert starts == {"third": ["3"], "fourth": ["3"], "first again": ["1"]}
    [nested] = [item for item in styled(dressed, "List Bullet") if item.text == "nested"]
    assert nested._p.xpath(".//w:ilvl/@w:val") == ["1"]
    [size] = dressed.element.xpath("//wp:inline[wp:docPr/@descr = 'A map']/wp:extent")
    assert size.cx / size.cy == pytest.approx(4)


@pytest.mark.parametrize(
    ("size", "shape"), [('width="3cm" height="10mm"', 3), ('viewBox="0 0 50 100"', 0.5), ('width="100%"', 2)]
)
def test_an_svg_logo_keeps_its_shape(size, shape, tmp_path):
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><rect width="5" height="5"/></svg>'
    (tmp_path / "logo.svg").write_text(drawing)
    word = of_blocks(logo=str(tmp_path / "logo.svg"))
    [extent] = word.element.xpath("//wp:anchor/wp:extent")
    assert extent.cx / extent.cy == pytest.approx(shape, rel=1e-3)
    [blip] = word.element.xpath("//*[local-name() = 'svgBlip']")
    assert word.part.related_parts[blip.get(qn("r:embed"))].blob == drawing.encode()


def test_decimal_points_line_up():
    texts = ["1.125", "22.5", "333"]
    column = TableColumn("v", "Value", values=texts, texts=texts)
    [table] = report_tables(of_blocks(ReportTable("t", "Values.", [column])))
    indents = [(cell.paragraphs[0].paragraph_format.right_indent or Pt(0)).pt for cell in table.columns[0].cells[1:]]
    digit, point = 0.507 * 8.5, 0.252 * 8.5  # Calibri's
    assert indents == pytest.approx([0, 2 * digit, 3 * digit + point], abs=0.25)
    assert len(table._tbl.xpath("w:tr[w:trPr/w:cantSplit]")) == 4


def test_a_table_that_is_a_little_too_wide_takes_smaller_type():
    numbers = [TableColumn(f"c{n}", f"H{n}", values=[n], texts=[f"1,000,000,0{n}"]) for n in range(10, 19)]
    [table] = report_tables(of_blocks(ReportTable("wide", "Wide.", numbers)))
    assert {cell.paragraphs[0].runs[0].font.size for row in table.rows for cell in row.cells} == {Pt(7.5)}


def test_a_wide_table_is_split_and_keeps_its_number():
    names = TableColumn("name", "Name", values=["first"], texts=["first"], numeric=False)
    numbers = [TableColumn(f"c{n}", f"Head{n}", values=[n], texts=[f"1,000,000,0{n}"]) for n in range(10, 26)]
    word = of_blocks(ReportTable("wide", "Wide.", [names, *numbers]))
    pieces = [[cell.text for cell in table.rows[1].cells] for table in report_tables(word)]
    assert {piece[0] for piece in pieces} == {"first"}
    assert [text for piece in pieces for text in piece[1:]] == [column.texts[0] for column in numbers]
    first, second, *_ = styled(word, "Table Caption")
    assert (words(first._p), words(second._p)) == ("Table 1. Wide.", "Table 1, continued. Wide.")
    assert second._p.xpath(".//w:instrText/text()") == [r" SEQ Table \c "]


def test_a_forest_marks_each_estimate_on_its_axis(outputs):
    word = docx.Document(outputs["trial"] / "report.docx")
    table = next(table for table in report_tables(word) if len(table._tbl.xpath(".//wp:docPr/@descr")) > 3)
    [axis] = [line for cell in table.rows[-1].cells for line in cell.paragraphs if line.text]
    ticks = [float(label.replace("−", "-")) for label in axis.text.split()]
    stops = [stop.position for stop in axis.paragraph_format.tab_stops]
    for frame in table._tbl.xpath(".//wp:inline[wp:docPr/@descr]"):
        image = Image.open(io.BytesIO(word.part.related_parts[frame.xpath(".//a:blip/@r:embed")[0]].blob))
        above_line = [image.getpixel((x, image.height // 2 - 8)) for x in range(image.width)]
        square = [x for x, pixel in enumerate(above_line) if pixel == (0x1B, 0x58, 0x86, 255)]
        place = (square[0] + square[-1] + 1) / 2 / image.width * frame.extent.cx
        drawn = ticks[0] + (place - stops[0]) / (stops[-1] - stops[0]) * (ticks[-1] - ticks[0])
        assert drawn == pytest.approx(float(frame.docPr.get("descr").split()[0].replace("−", "-")), abs=0.06)


def test_a_users_text_stays_text(tmp_path):
    markup = '</w:t><w:fldSimple w:instr="DATE"/> { PAGE } &amp; \x13 TIME \x15\x01\ufffe'
    data = sample(60).replace({"g": {"b": "b\x02<&>"}})
    report = {"author": markup * 9, "sections": ["summary", "data", "model"]}
    run(tmp_path, data, title=markup, variables={"x": {"label": markup}}, report=report, output={"formats": ["docx"]})
    word = docx.Document(tmp_path / "outputs/report.docx")
    assert word.paragraphs[0].text == re.sub("[\x01\x13\x15\ufffe]", "☐", markup)
    assert "b☐<&>" in words(word.element.body)
    assert {code.split()[0] for code in word.element.xpath("//w:instrText/text()")} == {"SEQ"}
    assert not word.element.xpath("//w:fldSimple")
    assert words(of_blocks(Markdown("<b>a</b> [b](javascript:c)")).paragraphs[-1]._p) == "<b>a</b> [b](javascript:c)"


@pytest.mark.parametrize(("locale", "language"), [("en", "en-GB"), ("en_US", "en-US"), ("de_DE", "de-DE")])
def test_it_declares_its_language(locale, language):
    word = of_blocks(locale=locale)
    assert word.styles.element.xpath("w:docDefaults//w:lang/@w:val") == [language]


@pytest.mark.parametrize("name", ["intercept only", "constant response", "two rows"])
def test_a_degenerate_fit_is_written(name):
    data, formula, _ = DEGENERATE[name]
    found = analyze(data, formula)
    word = docx.Document(io.BytesIO(found.to_docx()))
    assert len(report_tables(word)) == found.to_html().count("<thead") > 0


def test_groups_link_to_each_others_word_files_and_keep_rows_private(tmp_path):
    data = sample(240).assign(id=lambda frame: "secret" + frame.id)
    settings = {"by": "g", "reading": {"id": "id"}, "output": {"formats": ["docx"]}}
    for row_level in (True, False):
        report = {"row_level": row_level, "sections": ["summary", "influence"]}
        run(tmp_path / str(row_level), data, "y ~ x", report=report, **settings)
        assert ("secret" in everything(tmp_path / str(row_level) / "outputs/groups")) == row_level
    out = tmp_path / "False/outputs"
    links = {own.target_ref for own in docx.Document(out / "report.docx").part.rels.values() if own.is_external}
    assert links == {path.relative_to(out).as_posix() for path in out.glob("groups/*/report.docx")}
    assert len(links) == 3


def test_another_process_writes_the_same_bytes_and_verifies_them(tmp_path):
    report = {"sections": ["summary", "model"]}
    config = write_config(tmp_path, sample(60), report=report, output={"formats": ["docx", "figures"]})
    assert cli("run", config, PYTHONHASHSEED="1", TZ="Asia/Tokyo").returncode == 0
    with zipfile.ZipFile(tmp_path / "outputs/report.docx") as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    verified = cli("verify", config, PYTHONHASHSEED="2")
    assert verified.returncode == 0
    assert "bytes" not in verified.stdout + verified.stderr


def test_python_docx_is_imported_only_when_asked_for(tmp_path):
    config = write_config(tmp_path, report={"sections": ["data"], "notes": "*Hello*"}, output={"formats": ["html"]})
    script = f"import sys, regreport; regreport.run({str(config)!r}); sys.exit('docx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.external
def test_libreoffice_lays_it_out(folder, word, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, folder / "report.docx"]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    pages = [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(tmp_path / "report.pdf").pages]
    for number, text in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in text
    assert "Contents" in pages[1]
    for style, label in (("Table Caption", "Table"), ("Caption", "Figure")):
        numbers = re.findall(rf"\b{label} (\d+)\.", " ".join(pages))
        assert list(map(int, numbers)) == list(range(1, len(styled(word, style)) + 1))
