import io

import pypdf
import pytest
from matplotlib import font_manager

from regreport import analyze
from regreport.results import fonts
from regreport.text import TEXT_FACE
from tests.support import codes, load, run, sample


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)


def test_an_id_that_no_font_has_is_published_with_a_finding(no_system_fonts, tmp_path, recwarn):
    frame = sample(40)
    frame.loc[0, ["id", "y"]] = "東京", 63.4
    run(tmp_path, frame, reading={"id": "id"}, output={"formats": ["html", "pdf"]})
    out = tmp_path / "outputs"
    (finding,) = (item for item in load(out / "results.json")["findings"] if item["code"] == "missing_font")
    assert "Install Noto Sans CJK" in finding["message"]
    assert finding["message"] in (out / "report.html").read_text("utf-8")
    assert "CJK" in "".join(page.extract_text() for page in pypdf.PdfReader(out / "report.pdf").pages)
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


@pytest.mark.parametrize(
    ("settings", "font"),
    [
        ({"variables": {"x": {"label": "ไทย"}}}, "Noto Sans Thai"),
        ({"variables": {"x": {"unit": "வ"}}}, "Noto Sans Tamil"),
        ({"report": {"notes": "\U0001f427"}}, "Noto Emoji"),
        ({"title": "\U00013000"}, "Noto Sans Egyptian Hieroglyphs"),
    ],
)
def test_the_font_is_that_of_the_script(settings, font, no_system_fonts):
    assert f"Install {font}" in analyze(sample(), "y ~ x", **settings).findings[-1].message


@pytest.mark.parametrize("variant", ["archival", "tagged"])
def test_a_private_character_in_a_label(variant):
    found = analyze(sample(), "y ~ x", variables={"x": {"label": "a\U0010fffd"}}, report={"pdf": variant})
    assert ("U+10FFFD" in found.findings[-1].message, bool(pypdf.PdfReader(io.BytesIO(found.to_pdf())).pages)) == (
        True,
        True,
    )


def test_no_finding_where_nothing_is_missing_or_nothing_is_drawn(no_system_fonts):
    assert "missing_font" not in codes(analyze(sample(), "y ~ x", title="Łódź\u200b Ωμέγα Київ"))
    assert "missing_font" not in codes(analyze(sample(), "y ~ x", title="東京", output={"formats": ["csv"]}))


def test_the_text_face_has_the_common_characters(no_system_fonts):
    common = fonts.COMMON.findall("".join(map(chr, range(0x2300))))
    assert fonts.covering(common, [TEXT_FACE])[1] == set()
