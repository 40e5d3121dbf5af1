"""The report's sections in order, with their tables and figures numbered."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from regreport.config.schema import Report
from regreport.report.blocks import Figure, Markdown, Section, Table
from regreport.report.panels import Panel
from regreport.report.sections import (
    appendix,
    assumptions,
    changes,
    comparison,
    data,
    deciles,
    effects,
    influence,
    model,
    validation,
)
from regreport.report.sections.summary import Summary, summary
from regreport.results.types import Results, Run

SECTIONS: dict[str, Callable[[Results], Section | None]] = {
    "changes": changes.section,
    "data": data.section,
    "model": model.section,
    "effects": effects.section,
    "comparison": comparison.section,
    "assumptions": assumptions.section,
    "influence": influence.section,
    "validation": validation.section,
    "deciles": deciles.section,
    "collinearity": influence.collinearity,
    "added_variables": influence.added_variables,
    "appendix": appendix.section,
}


@dataclass
class Document:
    title: str
    subtitle: str
    run: Run
    sections: list[Section]
    summary: Summary | None = None
    alerts: list[str] = field(default_factory=list)
    """Failed gates, which head page 1 whichever sections are chosen."""
    _results: Results | None = None
    """Private, which keeps its arrays and their methods from templates."""

    def __post_init__(self) -> None:
        printed = [table for table in self.tables() if table.most_rows]
        figures = [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]
        numbered: list[Sequence[Section | Table | Figure | Panel]] = [self.sections, printed, figures, [*self.panels()]]
        for series in numbered:
            for number, item in enumerate(series, 1):
                item.number = number

    def tables(self) -> list[Table]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Table)]

    def panels(self) -> Iterator[Panel]:
        if self.summary:
            yield self.summary.panel
        for block in (block for section in self.sections for block in section.blocks):
            yield from block.panels if isinstance(block, Figure) else ()


def compose(results: Results, settings: Report) -> Document:
    sections = []
    for name in dict.fromkeys(settings.sections):
        section = SECTIONS[name](results) if name in SECTIONS else None
        if name == "notes" and settings.notes:
            section = Section("Notes", "", [Markdown(settings.notes)])
        if section:
            section.name = name
            sections.append(section)
    subtitle = ", ".join(
        f"{results.names.label(name)}: {value or '(missing)'}" for name, value in results.group.items()
    )
    first = summary(results) if "summary" in settings.sections else None
    return Document(results.title, subtitle, results.run, sections, first, appendix.failed_gates(results), results)
