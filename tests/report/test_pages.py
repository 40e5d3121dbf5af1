import io
import re
from dataclasses import replace

import pypdf
import pytest

from regreport import RegreportError, analyze
from regreport.analysis.advice.answer import Advice
from regreport.analysis.finding import Finding
from regreport.analysis.judgement import Judgement
from regreport.analysis.trust import Trust
from regreport.backends import pdf
from regreport.backends.table import Material
from regreport.report.document import compose
from regreport.wording import say
from tests.report.awkward import DEGENERATE, wide
from tests.report.faults import overflows
from tests.support import penguins, sample

BAD_NUMBER = re.compile(r"(?i)\b(nan|inf)\b|−0(\.0+)?(?![\d.,])|p = 0\.000\b")


def visible(page):
    return re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", " ", page).replace("\xa0", " ")


def laid_out(found, results=None):
    document = compose(results or found.results, found._theme.settings)
    material = Material(document, found._theme)
    return pdf.lay_out(material.page, "plain", lambda: material.images).pages


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_nothing_leaves_the_page(paper):
    report = {
        "paper": paper,
        "sections": ["summary", "data", "model", "effects", "influence", "deciles", "collinearity"],
    }
    found = analyze(wide(), "Y" * 60 + " ~ .", id="id", split={}, report=report, gates=["fit.n < 5"])
    pages = laid_out(found)
    assert [text for page in pages for text in overflows(page)] == []
    assert "data" in pages[1].anchors  # the summary takes one page
    assert {"ci_low", "ci_high", "pi_low", "pi_high"} <= set(found.tables["deciles_test_high"])


@pytest.mark.parametrize("paper", ["a4", "letter"])
@pytest.mark.parametrize(("letters", "formula"), [(14, 230), (24, 230), (40, 150), (24, 900)])
def test_the_fullest_page_1_is_one_page(paper, letters, formula):
    """Every effect is marked, every answer doubtful, and the findings are the longest."""
    data, names = sample(), {name: f"{name} measured at the first visit to the clinic"[:letters] for name in "yxzwtg"}
    variables = {name: {"label": label, "unit": "mmol/L"} for name, label in names.items()}
    report = {"paper": paper, "sections": ["summary", "model"]}
    found = analyze(data, "y ~ x + z + w + t + g", variables=variables, title="A title " * 5, split={}, report=report)
    terms = list(names.values())[1:]
    doubt = Judgement("doubtful", "other", say("trust_unusual_rows", rows=12, terms=terms))
    reversal = say("finding_sign_reversal", term=terms[0], response=terms[1], correlation=0.5, clear=False, others=[])
    advised = ("y ~ " + "ns(some_column, 3) + " * 50)[:formula]
    findings = [Finding("better_formula", "caution", say("finding_better_formula", gain=0.2), f"formula: {advised}")]
    findings += [
        Finding(code, "caution", reversal) for code in ("aliased", "few_rows", "collinearity", "sign_reversal")
    ]
    results = replace(
        found.results,
        advice=Advice(advised, 0.8),
        trust=Trust(doubt, doubt, doubt),
        findings=findings,
        sensitivity=[replace(item, survives_hc3=False) for item in found.results.sensitivity],
    )
    assert "model" in laid_out(found, results)[1].anchors
    page = visible(Material(compose(results, found._theme.settings), found._theme).page)
    assert page.count(f"formula: {advised}") == (1 if formula > 240 else 2)


def test_the_check_sees_an_overflow(tmp_path):
    (tmp_path / "wide.css").write_text("table { width: 900px }")
    assert overflows(laid_out(analyze(sample(), "y ~ x", report={"css": tmp_path / "wide.css"}))[1])


@pytest.mark.parametrize("name", DEGENERATE)
@pytest.mark.parametrize("row_level", [True, False])
def test_degenerate_fits_say_what_cannot_be_computed(name, row_level):
    data, formula, phrase = DEGENERATE[name]
    if not row_level and name in ("one residual df", "two rows", "one-member level", "factors only"):
        with pytest.raises(RegreportError, match="too few training rows"):
            analyze(data, formula, report={"row_level": False})
        return
    text = visible(analyze(data, formula, report={"row_level": row_level}).to_html())
    assert phrase in text
    assert BAD_NUMBER.search(text) is None


@pytest.mark.parametrize(
    ("variant", "mark"), [("plain", "/Outlines"), ("archival", "/OutputIntents"), ("tagged", "/StructTreeRoot")]
)
def test_pdf_metadata_bookmarks_and_links(variant, mark):
    found = analyze(
        penguins(), "body_mass_g ~ flipper_length_mm", title="Mass", report={"author": "Lab", "pdf": variant}
    )
    reader = pypdf.PdfReader(io.BytesIO(found.to_pdf()))
    assert (reader.metadata.title, reader.metadata.author, mark in reader.trailer["/Root"]) == ("Mass", "Lab", True)
    assert "The model" in str(reader.outline)
    links = {link.get_object()["/Dest"] for page in reader.pages for link in page.get("/Annots", [])}
    assert "model" in links
    assert links <= set(reader.named_destinations)
    assert f"Page 1 of {len(reader.pages)}" in reader.pages[0].extract_text()
    assert reader.pages[0].images[0].image.getpixel((0, 0)) == (255, 255, 255)


def test_the_effect_of_a_chosen_step_is_in_words():
    variables = {"x": {"label": "Wait", "unit": "s", "per": 60}, "y": {"unit": "kg"}}
    found = analyze(sample(), "y ~ x + z", variables=variables)
    assert re.search(
        rf"y is {60 * found.coefficients[1].estimate:.1f} kg higher \(.*?\) for each increase of 60 s",
        visible(found.to_html()),
    )
