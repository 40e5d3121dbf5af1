"""A page of HTML to PDF, through WeasyPrint. It runs in a helper process."""

import contextlib
import io
import logging
import os
import re
import threading
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from importlib.resources import files
from typing import Any

from regreport.backends.standins import Images, blank, fill_blanks, with_blanks
from regreport.backends.typeface import BOX, FILES
from regreport.errors import OutputError

_VARIANTS = {"plain": None, "archival": "pdf/a-3b", "tagged": "pdf/ua-1"}
PANGO_REMEDY = (
    "Run `apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` or `brew install pango`, "
    "or on Windows install it with MSYS2, or leave `pdf` out of `output.formats`."
)
_ONE_AT_A_TIME = threading.Lock()
_SAMPLE = f"""<main><h1>A</h1><ul><li><b>A</b> {"word " * 99}</ul><svg><path d="M0 0h1"/></svg>
<div class="table"><table><thead><tr><th>A<tbody>{"<tr><td class=t>A<td>0" * 9}</table></div></main>"""


def ready() -> None:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its own advice
            import weasyprint  # noqa: F401
    except OSError:
        raise OutputError("output.formats", "A PDF needs Pango, which is not installed.", PANGO_REMEDY) from None


def warm_up() -> None:
    """The first page costs more than any other, so it is paid for before there is a report."""
    style = files("regreport.templates").joinpath("report.css").read_text("utf-8")
    pdf_of(f"<style>{style}</style>{_SAMPLE}", "plain", "2000-01-01", images=list)


def _options(variant: str) -> dict[str, Any]:
    return {"pdf_variant": _VARIANTS[variant], "pdf_tags": variant == "tagged"}


def _with_plain_links(page: str) -> str:
    """WeasyPrint makes a link of every element inside a link, and PDF/UA allows none that is not tagged as one."""

    def plain(link: re.Match[str]) -> str:
        images, words = re.findall(r"<img\b[^>]*>", link[2]), re.sub(r"<[^>]*>", "", link[2])
        return "".join(images) + (f"{link[1]}{words}</a>" if words.strip() else "")

    return re.sub(r"(?s)(<a\s[^>]*>)(.*?)</a>", plain, page)


def _with_headings_in_order(page: str) -> str:
    """PDF/UA allows no heading to skip a level, as one in a user's Markdown may."""
    above: list[int] = []

    def moved(heading: re.Match[str]) -> str:
        above[:] = [*(level for level in above if level < int(heading[1])), int(heading[1])]
        return f"<h{len(above)}{heading[2]}</h{len(above)}>"

    return re.sub(r"(?s)<h([1-6])\b(.*?)</h\1>", moved, page)


def lay_out(page: str, variant: str, images: Images) -> Any:
    """WeasyPrint's `Document`. Nothing is fetched but our fonts, the panels and `data:` URLs."""
    ready()
    from weasyprint import HTML
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    fonts = {f"font:{weight}": path for weight, path in FILES.items()}

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in fonts:
                return URLFetcherResponse(url, fonts[url].read_bytes())
            if image := blank(url):
                return URLFetcherResponse(url, image, {"Content-Type": "image/jpeg"})
            if panel := re.fullmatch(r"panel:([1-9]\d*)", url):  # a user's template need not give its size
                return URLFetcherResponse(url, images()[int(panel[1]) - 1], {"Content-Type": "image/png"})
            return super().fetch(url, headers)

    printed = re.sub(r"(?s)@media screen \{.*?\n\}\n", "", page)  # it would parse these rules only to skip them
    printed = re.sub(r'(<a class="report" href="[^"]*)\.html"', r'\1.pdf"', printed)  # a PDF leads to other PDFs
    printed = with_blanks(printed)
    if variant == "tagged":
        printed = _with_plain_links(_with_headings_in_order(printed))
    if variant == "archival":  # PDF/A forbids asking a reader to smooth an image
        printed += "<style>html { image-rendering: crisp-edges }</style>"
    return HTML(string=printed, url_fetcher=Fetcher(allowed_protocols={"data"})).render(**_options(variant))


def pdf_of(page: str, variant: str, time: str, images: Images) -> bytes:
    def written(page: str) -> bytes:
        document = lay_out(page, variant, images)
        return bytes(document.write_pdf(finisher=partial(fill_blanks, images), **_options(variant)))

    ready()
    with _ONE_AT_A_TIME, _dated(time), _watched() as watch:
        content = written(page)
        if watch.errors:
            remedy = "Rendering reads no file or address: embed what a template or stylesheet needs as a data: URL."
            raise OutputError("report", f"{watch.errors[0][:200]}.", remedy)
        if watch.missing:
            # A missing glyph shows only now. Left in, it breaks PDF/A, and some readers can no longer search the text.
            content = written(page.translate(dict.fromkeys(watch.missing, BOX)))
    return content


class _Watch(logging.Handler):
    """WeasyPrint only logs a missing glyph or resource, and carries on."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread = threading.get_ident()
        self.errors: list[str] = []
        self.missing: set[int] = set()
        """Code points."""

    def emit(self, record: logging.LogRecord) -> None:
        if threading.get_ident() != self.thread:
            return
        message = record.getMessage()
        if found := re.search(r"\.notdef.*U\+([0-9A-Fa-f]+)", message):
            self.missing.add(int(found[1], 16))
        elif record.levelno >= logging.ERROR:
            self.errors.append(message)


@contextlib.contextmanager
def _watched() -> Iterator[_Watch]:
    logger, watch = logging.getLogger("weasyprint"), _Watch()
    logger.addHandler(watch)
    try:
        yield watch
    finally:
        logger.removeHandler(watch)


@contextlib.contextmanager
def _dated(time: str) -> Iterator[None]:
    """fontTools stamps a subset of a font with the time, and takes no other way of being told it."""
    before = os.environ.get("SOURCE_DATE_EPOCH")
    os.environ["SOURCE_DATE_EPOCH"] = str(int(datetime.fromisoformat(time).timestamp()))
    try:
        yield
    finally:
        if before is None:
            del os.environ["SOURCE_DATE_EPOCH"]
        else:
            os.environ["SOURCE_DATE_EPOCH"] = before
