"""The files in figures/."""

import re

import pypdf
import pytest
from PIL import Image

from regreport import analyze
from regreport.backends.artwork import artworks
from regreport.report.blocks import ReportFigure, Section
from regreport.report.document import Document, compose
from regreport.report.panels import HALF, THIRD, Axis, Mark, Panel
from tests.printed.page import parse, text_of
from tests.support import load, run, sample

MM = 72 / 25.4


@pytest.fixture(scope="module")
def found():
    return analyze(sample(90), "y ~ g + x", focus={"variable": "g", "contrasts": "pairwise"})


def composed(found, count, size):
    dots = [Mark("dots", [1, 2], [3, 4])]
    panels = [Panel(x=Axis(f"x{place}"), marks=dots, size=size) for place in range(count)]
    section = Section("My own/part", title="Own", blocks=[ReportFigure(panels, "Dots.")])
    say = compose(found.results, found._theme.settings).say
    [artwork] = artworks(Document("Title", "", found.results.run, [section], say), "#000000")
    assert artwork.name == "figure-01-my-own-part"
    return artwork.draw()


def test_each_numbered_figure_is_a_vector_pdf_and_a_sharp_png(tmp_path):
    report = {"sections": ["summary", "model", "influence"]}
    run(tmp_path, sample(60), report=report, output={"formats": ["html", "figures"]})
    out = tmp_path / "outputs"
    captions = [text_of(caption) for caption in parse(out / "report.html").iter("figcaption")]
    files = sorted(out.glob("figures/figure-*.pdf"))
    assert [path.stem for path in files] == ["figure-01-model", "figure-02-influence"]
    for caption, path in zip(captions, files, strict=True):
        reader = pypdf.PdfReader(path)
        [page] = reader.pages
        assert caption.endswith(" ".join(reader.metadata.title.split()))
        assert not page.images
        assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {"/Type0"}
        assert round(page.mediabox.width / MM) in (85, 170)
        with Image.open(path.with_suffix(".png")) as image:
            assert (image.mode, round(image.info["dpi"][0])) == ("RGB", 600)
            assert image.width / 600 * 72 == pytest.approx(page.mediabox.width, abs=0.2)
    assert "figures/figure-01-model.png" in load(out / "manifest.json")["outputs"]
    run(tmp_path, sample(61), output={"keep_runs": 0})
    assert not (out / "figures").exists()


@pytest.mark.parametrize(("count", "size", "across"), [(2, THIRD, 2), (3, HALF, 2), (4, THIRD, 3), (28, THIRD, 3)])
def test_panels_are_lettered_in_reading_order(found, count, size, across):
    figure = composed(found, count, size)
    assert figure.get_figwidth() * 72 == pytest.approx(170 * MM)
    letters = []
    for place, axes in enumerate(figure.axes):
        part = axes.get_figure(root=False)
        assert axes.get_xlabel() == f"x{place}"
        assert part.bbox.x0 / figure.bbox.width == pytest.approx(place % across / across)
        assert part.bbox.height * 72 / figure.dpi == pytest.approx(size[1])
        letters += [text.get_text() for text in part.texts]
    assert letters == [*"ABCDEFGHIJKLMNOPQRSTUVWXYZ", "AA", "BB"][:count]


def test_a_small_plot_takes_one_column_and_no_letter(found):
    figure = composed(found, 1, HALF)
    assert figure.get_figwidth() * 72 == pytest.approx(85 * MM)
    assert not figure.axes[0].get_figure(root=False).texts


def test_a_forest_plot_marks_each_contrast_beside_its_name(found):
    every = artworks(compose(found.results, found._theme.settings), "#000000")
    [axes] = next(own for own in every if re.fullmatch(r"table-\d\d-contrasts", own.name)).draw().axes
    texts = [(*text.get_position(), text.get_text()) for text in axes.texts]
    ticks = [(x, float(text.replace("−", "-"))) for x, y, text in texts if y == max(y for _, y, _ in texts)]
    (left, low), (right, high) = ticks[0], ticks[-1]
    squares = [line.get_xydata()[0] for line in axes.lines if line.get_marker() == "s"]
    for contrast, (x, y) in zip(found.results.focus.contrasts, squares, strict=True):
        assert low + (x - left) / (right - left) * (high - low) == pytest.approx(contrast.estimate, abs=0.01)
        assert f"{contrast.level} vs {contrast.versus}" in [text for _, at, text in texts if abs(at - y) < 4]
