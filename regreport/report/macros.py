"""What a section's template calls to build its blocks. docs/templates.md describes each macro."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from regreport.report import blocks
from regreport.report.columns import ColumnMacros, ColumnPlan, ForestPlan, Row
from regreport.report.panels import SIZES, Axis, Panel, chart
from regreport.wording import Wording, one_line

Body = Callable[[], str] | None
"""What stands between `{% call %}` and `{% endcall %}`. Jinja passes it as `caller`."""
Patterns = Callable[[str, str], str]
"""Gives the number pattern, if any, for the name of a table and the key of a column."""
_TABLE_NAME = re.compile("[a-z][a-z0-9_]{0,24}")  # it names a file and a worksheet


class SectionBuilder:
    """Each macro prints nothing, and adds its block to the macro around it, or else to the section."""

    def __init__(self, name: str, wording: Wording, patterns: Patterns) -> None:
        self._section, self._wording, self._patterns = blocks.Section(name), wording, patterns
        self._table = ""
        self._open: list[list[Any]] = [[]]

    def macros(self) -> dict[str, Any]:
        named = (
            *(self.title, self.lead, self.subheading, self.paragraph, self.note, self.equation, self.markdown),
            *(self.bullets, self.highlights, self.judgements, self.judgement, self.beside),
            *(self.table, self.figure, self.panel, chart),
        )
        column = ColumnMacros(self._add, self._wording.say, lambda key: self._patterns(self._table, str(key)))
        return {macro.__name__: macro for macro in named} | {"column": column}

    def finish(self, printed: str) -> blocks.Section:
        _refuse_loose(printed)
        return replace(self._section, blocks=_only(self._open[0], blocks.ReportBlock, "section"))

    def _add(self, part: object) -> str:
        self._open[-1].append(part)
        return ""

    def _run(self, body: Body) -> tuple[str, list[Any]]:
        """The words that a macro's body prints, and the parts that it adds."""
        self._open.append([])
        return one_line(body()) if body else "", self._open.pop()

    def _words(self, text: object, body: Body) -> str:
        printed, parts = self._run(body)
        _only(parts, (), "text")
        return printed or str(text)

    def _parts(self, body: Body, allowed: Any, macro: str) -> list[Any]:
        printed, parts = self._run(body)
        _refuse_loose(printed)
        return _only(parts, allowed, macro)

    def title(self, text: str = "", caller: Body = None) -> str:
        self._section.title = self._words(text, caller)
        return ""

    def lead(self, text: str = "", caller: Body = None) -> str:
        self._section.lead = f"{self._section.lead} {self._words(text, caller)}".strip()
        return ""

    def subheading(self, text: str = "", caller: Body = None) -> str:
        return self._add(blocks.Subheading(self._words(text, caller), level=3 if self._section.title else 2))

    def paragraph(self, text: str = "", *, opener: str = "", code: str = "", caller: Body = None) -> str:
        return self._add(blocks.Paragraph(self._words(text, caller), opener=str(opener), code=str(code)))

    def note(self, text: str = "", caller: Body = None) -> str:
        return self._add(blocks.Note(words)) if (words := self._words(text, caller)) else ""

    def equation(self, text: str = "", caller: Body = None) -> str:
        return self._add(blocks.Equation(self._words(text, caller)))

    def markdown(self, text: str) -> str:
        return self._add(blocks.Markdown(str(text)))

    def bullets(self, caller: Body) -> str:
        return self._add(blocks.Bullets(items)) if (items := self._parts(caller, blocks.Paragraph, "bullets")) else ""

    def highlights(self, caller: Body) -> str:
        return self._add(blocks.Highlights(self._parts(caller, blocks.Paragraph, "highlights")))

    def judgements(self, caller: Body) -> str:
        return self._add(blocks.Judgements(self._parts(caller, blocks.Judgement, "judgements")))

    def judgement(self, subject: str, *, status: str, verdict: str, evidence: str) -> str:
        return self._add(blocks.Judgement(subject=subject, status=status, verdict=verdict, evidence=evidence))

    def beside(self, caller: Body) -> str:
        parts = self._parts(caller, blocks.TextBlock | Panel, "beside")
        [panel] = [part for part in parts if isinstance(part, Panel)]
        return self._add(blocks.Beside([part for part in parts if part is not panel], panel))

    def table(
        self,
        name: str,
        rows: Iterable[Row],
        *,
        marked: str = "",
        heading: str = "",
        most_rows: int = 120,
        unlisted: int = 0,
        caller: Body,
    ) -> str:
        """Its body prints the caption, and adds columns and notes.

        `marked` names the field that shades a row, and `heading` the one that makes it head the rows that follow.
        """
        if not _TABLE_NAME.fullmatch(name):
            raise ValueError(f"a table's name has up to 25 small letters, digits and underscores, unlike {name!r}")
        rows, self._table = list(rows), name
        caption, parts = self._run(caller)
        _only(parts, ColumnPlan | ForestPlan | blocks.Note, "table")
        if not rows:
            return ""
        table = blocks.ReportTable(
            name=name,
            caption=caption,
            columns=[part.filled(rows, int(most_rows)) for part in parts if not isinstance(part, blocks.Note)],
            note=" ".join(part.text for part in parts if isinstance(part, blocks.Note)),
            marked=[bool(row[marked]) for row in rows] if marked else (),
            headings=[bool(row.get(heading)) for row in rows] if heading else (),
            most_rows=int(most_rows),
            unlisted=int(unlisted),
        )
        if not any(column.head for column in table.columns):
            raise ValueError(f"the table {name!r} has no column to print")
        return self._add(table)

    def figure(self, caller: Body) -> str:
        """Its body prints the caption, and adds panels."""
        caption, panels = self._run(caller)
        return self._add(blocks.ReportFigure(panels, caption)) if _only(panels, Panel, "figure") else ""

    def panel(
        self,
        plot: Panel,
        *,
        title: str = "",
        x: str = "",
        y: str = "",
        key: Mapping[str, str] | None = None,
        size: str = "",
    ) -> str:
        """Gives a plot its words. `key` has the words for the codes of its series."""
        again, say = self._wording.again, self._wording.say
        panel = replace(
            plot,
            title=str(title or again(plot.title)),
            x=self._axis(plot.x, x),
            y=self._axis(plot.y, y),
            key=[(str(key[name] if key else again(name)), ink) for name, ink in plot.key],
            size=SIZES[size] if size else plot.size,
        )
        if panel.cells:
            panel.alt = say("alt_matrix", names=list(dict.fromkeys([*panel.y.names, *panel.x.names])))
        else:
            panel.alt = say("alt_plot", title=panel.title, x=panel.x.title, y=panel.y.title)
        return self._add(panel)

    def _axis(self, axis: Axis, title: str) -> Axis:
        again = self._wording.again
        return replace(
            axis, title=str(title or again(axis.title)), names=again(axis.names), locale=self._wording.locale
        )


def _only(parts: list[Any], allowed: Any, macro: str) -> list[Any]:
    for part in parts:
        if not isinstance(part, allowed):
            raise TypeError(f"{type(part).__name__} cannot stand directly in {macro}")
    return parts


def _refuse_loose(printed: str) -> None:
    if printed:
        raise ValueError(f"the text {printed[:40]!r} is in no paragraph")
