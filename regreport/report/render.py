"""A document to its HTML and PDF, and results to all their files."""

from collections.abc import Collection
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from regreport.config.schema import Output
from regreport.parallel import Helper, Pool
from regreport.report import exports, pdf
from regreport.report.document import Document, compose
from regreport.report.html import Theme, markup, self_contained
from regreport.results.assemble import Outcome
from regreport.results.stored import model_json, to_json


class Rendering:
    """Starts page layout at once. Without a helper, the PDF is made in this process."""

    def __init__(self, document: Document, theme: Theme, formats: Collection[str], helper: Helper | None) -> None:
        self.formats, self.theme, self.helper = formats, theme, helper
        self.panels = list(document.panels())
        self.page = markup(document, theme) if {"html", "pdf"} & set(formats) else ""
        self.layout: Future[None] | None = None
        if "pdf" in formats:
            start = partial(pdf.start, self.page, [p.size for p in self.panels], theme.settings.pdf, document.run.time)
            self.layout = helper.submit(start) if helper else start()

    def files(self) -> dict[str, bytes]:
        if not self.page:
            return {}
        from regreport.report.figures import figure_of, png_of

        images = [png_of(figure_of(panel, self.theme.settings.accent)) for panel in self.panels]
        files = {"report.html": self_contained(self.page, images).encode()} if "html" in self.formats else {}
        if self.layout and self.helper:
            self.layout.result()
            files["report.pdf"] = self.helper.submit(pdf.finish, images).result()
        elif "pdf" in self.formats:
            files["report.pdf"] = pdf.finish(images)
        return files


def write_document(
    folder: Path,
    document: Document,
    theme: Theme,
    output: Output,
    helper: Helper | None,
    outcome: Outcome | None,
) -> None:
    rendering = Rendering(document, theme, output.formats, helper)
    pool = outcome.study.rows.pool if outcome else Pool()
    if "csv" in output.formats:
        (folder / "tables").mkdir()
        for name, sheet in exports.sheets(document.tables(), outcome):
            exports.write_rows(folder / "tables" / f"{name}.csv", sheet, pool)
    if "xlsx" in output.formats:
        exports.write_workbook(folder / "report.xlsx", exports.sheets(document.tables(), outcome), document.run.time)
    if outcome and output.observations != "none":
        exports.write_rows(folder / f"observations.{output.observations}", exports.observations(outcome), pool)
    if outcome:
        outcome.study.rows.store.close()  # freeing gigabytes takes a while, and pages are being laid out meanwhile
    for name, content in rendering.files().items():
        (folder / name).write_bytes(content)


def write_report(folder: Path, outcome: Outcome, theme: Theme, output: Output, helper: Helper | None) -> None:
    results = outcome.results
    if output.formats or output.observations != "none":
        write_document(folder, compose(results, theme.settings), theme, output, helper, outcome)
    indent = 1 if len(results.coefficients) < 300 else None  # indenting is slow
    (folder / "results.json").write_bytes(to_json(results, indent))
    (folder / "model.json").write_bytes(to_json(model_json(results.fitted, results.columns, results.model.id), None))
