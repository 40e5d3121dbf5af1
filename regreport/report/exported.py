"""The tables that exports hold: those of every section, printed or not."""

from regreport.config.schema import Report
from regreport.report.blocks import ReportTable
from regreport.report.document import Document, Templates, compose
from regreport.results.types import Results


def every_table(document: Document, results: Results, settings: Report, templates: Templates) -> list[ReportTable]:
    """The printed ones first."""
    printed = {section.name for section in (document.summary, *document.sections) if section}
    usual = Report().printed(focused=bool(results.focus), predicts=results.predicts)
    others = [name for name in usual if name not in printed]
    tables = {table.name: table for table in document.tables()}
    rest = Report.model_validate(settings.model_dump() | {"sections": [*others, "collinearity"], "blocks": []})
    for table in compose(results, rest, templates).tables():
        tables.setdefault(table.name, table)
    return list(tables.values())
