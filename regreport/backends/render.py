"""Results to all their files."""

from pathlib import Path

from regreport.backends.html import Theme
from regreport.backends.table import BACKENDS, Material, chosen
from regreport.config.schema import Output
from regreport.parallel import Helper
from regreport.report.document import Document, compose
from regreport.results.assemble import Outcome
from regreport.results.stored import model_json, to_json

RESULTS, MODEL = "results.json", "model.json"


def is_report_file(name: str) -> bool:
    """Whether a report's folder could hold a file of ours by this name."""
    return name in (RESULTS, MODEL) or any(backend.owns(name) for backend in BACKENDS.values())


def write_document(
    folder: Path,
    document: Document,
    theme: Theme,
    output: Output,
    helper: Helper | None,
    outcome: Outcome | None,
) -> None:
    material = Material(document=document, theme=theme, output=output, outcome=outcome, helper=helper)
    # Every back end starts before any file is written, so that one that works elsewhere does so meanwhile.
    files = [file for backend in chosen(output) for file in backend.files(material)]
    for file in files:
        if not is_report_file(file.name):
            raise ValueError(f"No back end has {file.name} among its names, so no later run could remove it.")
        (folder / file.name).parent.mkdir(exist_ok=True)
        file.write(folder / file.name)


def write_report(folder: Path, outcome: Outcome, theme: Theme, output: Output, helper: Helper | None) -> None:
    results = outcome.results
    if chosen(output):
        write_document(folder, compose(results, theme.settings, theme.templates), theme, output, helper, outcome)
    indent = 1 if len(results.coefficients) < 300 else None  # indenting is slow
    (folder / RESULTS).write_bytes(to_json(results, indent))
    (folder / MODEL).write_bytes(to_json(model_json(results.fitted, results.columns, results.model.id), None))
