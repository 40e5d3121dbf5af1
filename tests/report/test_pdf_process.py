"""Making a PDF leaves nothing behind in its process, and its images may arrive late."""

import io
import logging
import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from importlib.resources import files

import numpy as np
import pypdf
import pytest
from PIL import Image

from regreport import RegreportError
from regreport.backends.pdf import pdf_of, ready
from regreport.backends.theme import data_uri
from regreport.parallel import Helper

TIME = "2024-01-01T00:00:00+00:00"
PANEL = '<img src="panel:1" width="40" height="30" alt="A plot">'


def saved(image, kind):
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


def red():
    return [saved(Image.new("RGB", (4, 4), "red"), "PNG")]


def test_the_environment_and_the_logger_are_as_they_were(monkeypatch):
    monkeypatch.delenv("SOURCE_DATE_EPOCH", raising=False)
    ready()  # importing WeasyPrint adds a handler of its own
    handlers = list(logging.getLogger("weasyprint").handlers)
    with pytest.raises(RegreportError, match="panel:2"):
        pdf_of('<img src="panel:2">', "plain", TIME, red)
    assert ("SOURCE_DATE_EPOCH" in os.environ, logging.getLogger("weasyprint").handlers) == (False, handlers)


def test_a_helper_stays_in_step_whether_or_not_it_wants_the_images():
    with closing(Helper()) as helper:
        pages = ("<p>None", '<img src="panel:1">')
        made = [helper.submit_ahead(partial(pdf_of, page, "plain", TIME), red) for page in pages]
        without, with_one = (pypdf.PdfReader(io.BytesIO(pdf.result())).pages[0].images for pdf in made)
    assert (len(without), with_one[0].image.getpixel((0, 0))) == (0, (255, 0, 0))


def test_a_failure_to_draw_does_not_leave_the_helper_waiting():
    with closing(Helper()) as helper:
        with pytest.raises(ZeroDivisionError):
            helper.submit_ahead(partial(pdf_of, "", "plain", TIME), lambda: 1 / 0)
        with pytest.raises(RegreportError, match="It was stopped"):
            helper.submit(abs, -1).result(timeout=30)


def test_panels_are_waited_for_only_once_the_pages_are_laid_out(caplog):
    def late():
        assert "Creating layout" in caplog.text
        return red()

    with caplog.at_level(logging.INFO, "weasyprint.progress"):
        assert len(pypdf.PdfReader(io.BytesIO(pdf_of(PANEL, "plain", TIME, late))).pages[0].images) == 1


@pytest.mark.parametrize("variant", ["plain", "archival", "tagged"])
def test_each_panel_has_its_own_pixels_and_a_photograph_keeps_its_own(variant):
    noise = np.random.default_rng(0).integers(256, size=(2, 200, 300, 3), dtype=np.uint8)  # many chunks of a PNG
    panels = [saved(Image.fromarray(pixels), "PNG") for pixels in noise]
    photograph = data_uri("image/jpeg", saved(Image.new("RGB", (5, 7), "blue"), "JPEG"))
    page = f'<html lang="en"><title>Plots</title>{PANEL.replace(":1", ":2")}'
    page += f'<p style="break-before: page">{PANEL}<img src="{photograph}" alt="Sky">'
    first, second = pypdf.PdfReader(io.BytesIO(pdf_of(page, variant, TIME, lambda: panels))).pages

    def drawn(page):
        names = [operands[0] for operands, operator in page.get_contents().operations if operator == b"Do"]
        return [np.asarray(page.images[name].image) for name in names]

    [two], [one, other] = drawn(first), drawn(second)
    assert (np.array_equal([one, two], noise), other.shape) == (True, (7, 5, 3))


@pytest.mark.parametrize("ending", ["helper.close()", "os._exit(0)"], ids=["closed", "parent killed"])
def test_a_helper_leaves_no_copies_of_the_fonts(tmp_path, ending):
    script = f"""
import os, pathlib
from regreport.backends.pdf import pdf_of
from regreport.parallel import Helper
helper = Helper()
page = '<style>@font-face {{font-family: A; src: url("font:400")}}</style>'
helper.submit(pdf_of, page, "plain", "{TIME}", list).result()
assert any(path.is_file() for path in pathlib.Path(os.environ["TMPDIR"]).rglob("*"))
{ending}
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True)
    deadline = time.monotonic() + 20
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(tmp_path.iterdir())


def test_the_closing_paragraph_never_has_a_page_to_itself():
    style = files("regreport.templates").joinpath("report.css").read_text("utf-8")
    section = '<section id="appendix"><p style="height: 230mm">A<p>B<p>Method<p style="padding-top: 25mm">Provenance'
    pages = pypdf.PdfReader(io.BytesIO(pdf_of(f"<style>{style}</style>{section}", "plain", TIME, list))).pages
    assert [page.extract_text().split() for page in pages] == [["A"], ["B", "Method", "Provenance"]]
