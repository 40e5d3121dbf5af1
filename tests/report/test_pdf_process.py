"""Making a PDF leaves nothing behind in its process, and its images may arrive late."""

import io
import logging
import os
from contextlib import closing
from functools import partial

import pypdf
import pytest
from PIL import Image

from regreport import RegreportError
from regreport.backends.pdf import pdf_of, ready
from regreport.parallel import Helper

TIME = "2024-01-01T00:00:00+00:00"


def red():
    Image.new("RGB", (4, 4), "red").save(file := io.BytesIO(), "PNG")
    return [file.getvalue()]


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


def test_pages_are_laid_out_before_a_sized_panel_is_waited_for():
    """The fetch of a later picture shows that layout has passed the panel."""
    late, plain = '<img src="panel:1" width="40" height="30">', '<img src="panel:2">'
    fetched = []

    class Watched(list):
        def __getitem__(self, index):
            fetched.append(index)
            return red()[0]

    content = pdf_of(late + plain, "plain", TIME, Watched)
    assert fetched == [1, 0]
    assert len(pypdf.PdfReader(io.BytesIO(content)).pages[0].images) == 2
