"""The back ends. Each turns a document into files, and says what those may be called."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from regreport.backends import exports, pdf
from regreport.backends.html import markup, self_contained
from regreport.backends.theme import Theme
from regreport.config.schema import Output
from regreport.parallel import Helper, Pool
from regreport.report.blocks import ReportTable
from regreport.report.document import Document
from regreport.report.exported import every_table
from regreport.results.assemble import Outcome


@dataclass
class Material:
    """What files are made from. The parts that several back ends need are made once, when first asked for."""

    document: Document
    theme: Theme
    output: Output = field(default_factory=Output)
    outcome: Outcome | None = None
    """None where there are no rows to export, as in the overview of groups."""
    helper: Helper | None = None
    """Without one, the PDF is made in this process."""

    @cached_property
    def page(self) -> str:
        return markup(self.document, self.theme)

    @cached_property
    def images(self) -> list[bytes]:
        from regreport.backends.figures import figure_of, png_of  # matplotlib is slow to import

        return [png_of(figure_of(panel, self.theme.settings.accent)) for panel in self.document.panels()]

    @cached_property
    def tables(self) -> list[ReportTable]:
        """To export, whichever sections are printed."""
        if not self.outcome:
            return self.document.tables()
        return every_table(self.document, self.outcome.results, self.theme.settings, self.theme.templates)

    @property
    def pool(self) -> Pool:
        return self.outcome.study.rows.pool if self.outcome else Pool()


@dataclass(frozen=True)
class File:
    name: str
    write: Callable[[Path], object]


@dataclass(frozen=True)
class Backend:
    names: tuple[str, ...]
    """Of every file that it writes or once wrote. `*` stands for letters, digits, `_` and `-`."""
    files: Callable[[Material], Iterator[File]]

    def owns(self, name: str) -> bool:
        return any(re.fullmatch(re.escape(own).replace(r"\*", r"[\w-]+"), name) for own in self.names)


def html_of(material: Material) -> bytes:
    return self_contained(material.page, material.images).encode()


def start_pdf(material: Material) -> Callable[[], bytes]:
    """Gives a function that waits for the PDF. The helper lays out the pages while the figures are drawn."""
    make = partial(pdf.pdf_of, material.page, material.theme.settings.pdf, material.document.run.time)
    if material.helper:
        return material.helper.submit_ahead(make, lambda: material.images).result
    images = material.images
    return partial(make, lambda: images)


def docx_of(material: Material) -> bytes:
    from regreport.backends.word.report import report_bytes  # python-docx is slow to import

    return report_bytes(material.document, material.theme, material.images)


def _html(material: Material) -> Iterator[File]:
    yield File("report.html", lambda path: path.write_bytes(html_of(material)))


def _docx(material: Material) -> Iterator[File]:
    yield File("report.docx", lambda path: path.write_bytes(docx_of(material)))


def _figures(material: Material) -> Iterator[File]:
    from regreport.backends.artwork import Artwork, artworks  # matplotlib is slow to import

    def write(kind: Callable[[Artwork], bytes], artwork: Artwork, path: Path) -> None:
        path.write_bytes(kind(artwork))

    for artwork in artworks(material.document, material.theme.settings.accent):
        yield File(f"figures/{artwork.name}.pdf", partial(write, Artwork.pdf, artwork))
        yield File(f"figures/{artwork.name}.png", partial(write, Artwork.png, artwork))


def _csv(material: Material) -> Iterator[File]:
    for name, sheet in exports.sheets(material.tables, material.outcome):
        yield File(f"tables/{name}.csv", partial(exports.write_rows, sheet=sheet, pool=material.pool))


def _xlsx(material: Material) -> Iterator[File]:
    sheets = exports.sheets(material.tables, material.outcome)
    yield File("report.xlsx", partial(exports.write_workbook, named=sheets, time=material.document.run.time))


def _observations(material: Material) -> Iterator[File]:
    if material.outcome:
        write = partial(exports.write_rows, sheet=exports.observations(material.outcome), pool=material.pool)
        yield File(f"observations.{material.output.observations}", write)


def _pdf(material: Material) -> Iterator[File]:
    finished = start_pdf(material)
    yield File("report.pdf", lambda path: path.write_bytes(finished()))


BACKENDS = {
    "html": Backend(names=("report.html",), files=_html),
    "docx": Backend(names=("report.docx",), files=_docx),
    "figures": Backend(names=("figures/*.pdf", "figures/*.png"), files=_figures),
    "csv": Backend(names=("tables/*.csv",), files=_csv),
    "xlsx": Backend(names=("report.xlsx",), files=_xlsx),
    "observations": Backend(names=("observations.csv", "observations.parquet"), files=_observations),
    "pdf": Backend(names=("report.pdf",), files=_pdf),  # last, so that the rest are written during page layout
}
"""By their names in `output.formats`."""


def chosen(output: Output) -> list[Backend]:
    wanted = {*output.formats} if output.observations == "none" else {*output.formats, "observations"}
    return [backend for name, backend in BACKENDS.items() if name in wanted]
