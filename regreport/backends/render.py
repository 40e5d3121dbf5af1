"""Results to all their files."""

from collections.abc import Iterable
from pathlib import Path

from regreport.backends.table import BACKENDS, File, Material, chosen
from regreport.backends.theme import Theme
from regreport.config.schema import Output
from regreport.parallel import Helper
from regreport.report.document import Document, compose
from regreport.results.assemble import Outcome
from regreport.results.stored import Json, model_json, plain, to_json
from regreport.results.types import Results

RESULTS, MODEL = "results.json", "model.json"


def is_report_file(name: str) -> bool:
    """Whether a report's folder could hold a file of ours by this name."""
    return name in (RESULTS, MODEL) or any(backend.owns(name) for backend in BACKENDS.values())


def _files(material: Material) -> list[File]:
    """Every back end starts before any file is written, so that one that works elsewhere does so meanwhile."""
    return [file for backend in chosen(material.output) for file in backend.files(material)]


def _write(folder: Path, files: Iterable[File]) -> None:
    for file in files:
        if not is_report_file(file.name):
            raise ValueError(f"No back end has {file.name} among its names, so no later run could remove it.")
        (folder / file.name).parent.mkdir(exist_ok=True)
        file.write(folder / file.name)


def write_document(folder: Path, document: Document, theme: Theme, output: Output, helper: Helper | None) -> None:
    _write(folder, _files(Material(document=document, theme=theme, output=output, helper=helper)))


def _model_file(results: Results) -> Json:
    """After a refit it also keeps the tested model's slopes, which the next run compares with its own tested model."""
    content = model_json(results.saved_model, results.columns, results.model.id)
    if not results.refit:
        return content
    design = results.fitted.design
    tested = {"levels": design.levels, "learned": design.learned, "shift": design.shift}
    return content | {"tested": tested | {"fit": plain(results.fitted.fit) | {"inverse": [], "effects": []}}}


def write_report(folder: Path, outcome: Outcome, theme: Theme, output: Output, helper: Helper | None) -> None:
    results, files = outcome.results, []
    if chosen(output):
        document = compose(results, theme.settings, theme.templates)
        files = _files(Material(document=document, theme=theme, output=output, outcome=outcome, helper=helper))
    indent = 1 if len(results.coefficients) < 300 else None  # a line for each number would double the file
    (folder / RESULTS).write_bytes(to_json(results, indent))
    (folder / MODEL).write_bytes(to_json(_model_file(results), None))
    _write(folder, files)
