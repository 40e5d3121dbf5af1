"""The document's blocks as Word's paragraphs and tables. styles.xml gives them their looks."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from docx.text.parfmt import ParagraphFormat

from regreport.backends.grid import PAGE_WIDTH, fit_table
from regreport.backends.layout import rows_of
from regreport.backends.theme import Theme
from regreport.backends.typeface import width
from regreport.backends.word import markup
from regreport.backends.word.markup import Element, cell, field, paragraph, row, run, tab, table, w
from regreport.backends.word.package import Package
from regreport.backends.word.pictures import Picture, drawing, picture_of
from regreport.backends.word.prose import Prose
from regreport.backends.word.tables import WordTable
from regreport.report import blocks
from regreport.report.document import Document
from regreport.report.panels import Panel

_VERDICTS = {"ok": "Good", "holds": "Good", "problem": "Bad", "inconclusive": "Doubtful", "doubtful": "Doubtful"}
_LOGO = (120, 38)  # the most room that it takes
_LONG_TITLE, _LONGEST_HEADER = 70, 120
_BESIDE, _BESIDE_GAP = 0.41, 16


def report_bytes(document: Document, theme: Theme, images: Sequence[bytes]) -> bytes:
    """`images` has a PNG for each of the document's panels."""
    return _Writer(document, theme, images).written()


def _language(document: Document) -> str:
    language = markup.legal(document.say("page_language"))
    return "en-GB" if language == "en" else language  # the built-in words are spelt that way


def _bookmark(section: blocks.Section) -> str:
    return f"_Toc{section.number:06}"


class _Writer:
    def __init__(self, document: Document, theme: Theme, images: Sequence[bytes]) -> None:
        self._document, self._theme, self._images, self._say = document, theme, images, document.say
        self._package = Package(theme.settings, _language(document))
        self._width = self._package.width

    def written(self) -> bytes:
        document, package = self._document, self._package
        name = " · ".join(filter(None, (document.title, document.subtitle)))
        package.describe(
            title=name,
            subject=self._say("page_kind"),
            author=self._theme.settings.author,
            maker=f"regreport {document.run.version}",
            identifier=document.run.fingerprint,
            time=document.run.time,
        )
        header = name if len(name) <= _LONGEST_HEADER else f"{name[:_LONGEST_HEADER]}…"
        footer = self._message("page_number", page=field("PAGE", 1), pages=field("NUMPAGES", 1))
        package.set_margins(header=[run(header)], footer=footer)
        opening = [*self._title(), *self._alerts(), *self._summary()]
        rest = [*self._contents(), *(part for section in document.sections for part in self._section(section))]
        if document.summary and rest:
            ParagraphFormat(rest[0]).page_break_before = True
        return package.finish([*opening, *rest])

    def _message(self, code: str, **parts: Sequence[Element]) -> list[Element]:
        return markup.filled(self._say(code, **markup.slots(parts)), parts)

    def _title(self) -> Iterator[Element]:
        document, content = self._document, [run(self._document.title)]
        if self._theme.logo:
            logo = picture_of(self._theme.logo).within(*_LOGO)
            content.insert(0, drawing(self._package, logo, self._say("page_logo"), in_corner=True))
        yield paragraph("LongTitle" if len(document.title) > _LONG_TITLE else "Title", content)
        if document.subtitle:
            yield paragraph("Subtitle", [run(document.subtitle)])
        fingerprint = document.run.fingerprint and self._say("page_run", fingerprint=document.run.fingerprint)
        byline = (self._theme.settings.author, self._say("page_kind"), document.date, fingerprint)
        yield paragraph("Byline", [run(" · ".join(filter(None, byline)))])

    def _alerts(self) -> Iterator[Element]:
        alarms, alerts = self._document.alarms, self._document.alerts
        if alarms:
            yield self._alert(self._say("alarms_raised", alarms=len(alarms)), alarms)
        if alerts:
            yield self._alert(self._say("gates_failed", gates=len(alerts)), alerts)

    def _alert(self, opener: str, sentences: Sequence[str]) -> Element:
        return paragraph("Alert", self._words(blocks.Paragraph(" ".join(sentences), opener=opener)))

    def _summary(self) -> Iterator[Element]:
        if summary := self._document.summary:
            if summary.lead:
                yield paragraph("Answer", [run(summary.lead)])
            yield from self._blocks(summary.blocks, self._width)

    def _contents(self) -> list[Element]:
        """Word's own table of contents. Only Word knows the pages, and it adds them when the table is updated."""
        sections = self._document.sections
        if len(sections) <= 2:
            return []
        entries = [
            [w("hyperlink", run(str(section.number)), tab(), run(section.title), anchor=_bookmark(section))]
            for section in sections
        ]
        entries[0][:0] = markup.field_start(r'TOC \o "1-1" \h \z')
        entries[-1].append(markup.field_end())
        heading = paragraph("TOCHeading", [run(self._say("page_contents"))])
        return [heading, *(paragraph("TOC1", entry) for entry in entries)]

    def _section(self, section: blocks.Section) -> Iterator[Element]:
        yield paragraph("Heading1", self._package.bookmarked(_bookmark(section), [run(section.title)]))
        if section.lead:
            yield paragraph("Lead", [run(section.lead)], keep=bool(section.blocks))
        yield from self._blocks(section.blocks, self._width)

    def _blocks(self, items: Sequence[blocks.ReportBlock], room: float) -> list[Element]:
        elements: list[Element] = []
        for block in items:
            if isinstance(block, blocks.Note) and elements and not markup.is_table(elements[-1]):
                ParagraphFormat(elements[-1]).keep_with_next = True
            elements += self._block(block, room)
        return elements

    def _block(self, block: blocks.ReportBlock, room: float) -> list[Element]:
        match block:
            case blocks.Paragraph():
                return [paragraph("BodyText", self._words(block))]
            case blocks.Subheading():
                return [paragraph("SummaryHeading" if block.level == 2 else "Heading2", [run(block.text)])]
            case blocks.Note():
                return [paragraph("Note", [run(block.text)])]
            case blocks.Equation():
                return [paragraph("Equation", [run(block.text)])]
            case blocks.Markdown():
                return self._prose(room).elements(block.text)
            case blocks.Bullets():
                return [paragraph("ListBullet", self._words(item)) for item in block.items]
            case blocks.Highlights():
                return [self._highlights(block.items)] if block.items else []
            case blocks.Judgements():
                return [self._judgements(block.items)] if block.items else []
            case blocks.Beside():
                return [self._beside(block)]
            case blocks.ReportTable():
                return list(self._table(block)) if block.most_rows else []
            case blocks.ReportFigure():
                return list(self._figure(block))
        assert_never(block)

    def _prose(self, room: float) -> Prose:
        return Prose(
            package=self._package,
            images=self._theme.images,
            bookmarks={section.name: _bookmark(section) for section in self._document.sections},
            undescribed=self._say("alt_image"),
            room=room,
        )

    def _words(self, item: blocks.Paragraph) -> list[Element]:
        opener = [run(item.opener, "Strong"), run(" ")] if item.opener else []
        advice = [run(" "), *self._message("try_setting", setting=[run(item.code, "Code")])] if item.code else []
        return [*opener, run(item.text), *advice]

    def _highlights(self, items: Sequence[blocks.Paragraph]) -> Element:
        each, cells = self._width / len(items), []
        for item in items:
            words = self._words(blocks.Paragraph(item.text, code=item.code))
            cells.append(cell([paragraph("Highlight", [run(item.opener)]), paragraph("HighlightText", words)], each))
        return table("Highlights", [each] * len(items), [row(cells)])

    def _judgements(self, items: Sequence[blocks.Judgement]) -> Element:
        verdicts = max(width(item.verdict, 9.5, 600) for item in items) + 16
        widths = [122, min(verdicts, 130)]
        widths.append(self._width - sum(widths))
        rows = []
        for item in items:
            verdict = run(f"\N{NBSP}{item.verdict}\N{NBSP}", f"Verdict{_VERDICTS.get(item.status, '')}")
            texts = (run(item.subject, "Strong"), verdict, run(item.evidence))
            rows.append(row(map(cell, ([paragraph("Judgement", [text])] for text in texts), widths), whole=False))
        return table("Judgements", widths, rows)

    def _picture(self, panel: Panel, scale: float) -> Element:
        picture = Picture(self._images[panel.number - 1], width=panel.size[0], height=panel.size[1])
        return drawing(self._package, picture.scaled(scale).within(self._width, self._package.height), panel.alt)

    def _beside(self, block: blocks.Beside) -> Element:
        left, right = widths = [(1 - _BESIDE) * self._width, _BESIDE * self._width]
        picture = self._picture(block.panel, (right - _BESIDE_GAP) / block.panel.size[0])
        cells = [cell(self._blocks(block.blocks, left), left), cell([paragraph("Beside", [picture])], right)]
        return table("Layout", widths, [row(cells, whole=False)])

    def _caption(self, style: str, label: Sequence[Element], text: str) -> Element:
        return paragraph(style, [*(markup.styled(part, "CaptionLabel") for part in label), run(f" {text}")])

    def _table(self, item: blocks.ReportTable) -> Iterator[Element]:
        fitted, note = fit_table(item), item.note
        if fitted.more_columns or fitted.more_rows:
            omitted = self._say("table_omissions", name=item.name, columns=fitted.more_columns, rows=fitted.more_rows)
            note = f"{note} {omitted}".strip()
        for grid in fitted.grids:
            if grid is fitted.grids[0]:
                label = self._message("table_number", number=field(r"SEQ Table \* ARABIC", item.number))
            else:
                label = self._message("table_continued", number=field(r"SEQ Table \c", item.number))
            yield self._caption("TableCaption", label, item.caption)
            noted = bool(note) and grid is fitted.grids[-1]
            yield WordTable(package=self._package, grid=grid, title=item.caption, noted=noted).element()
        if note:
            yield paragraph("Note", [run(note)])

    def _figure(self, item: blocks.ReportFigure) -> Iterator[Element]:
        scale = (self._width - 1) / PAGE_WIDTH
        rows = rows_of(item.panels, PAGE_WIDTH)
        fits = scale * sum(own[0].size[1] for own in rows) < 0.5 * self._package.height
        for place, panels in enumerate(rows, 1):
            pictures = [self._picture(panel, scale) for panel in panels]
            yield paragraph("Figure", pictures, keep=fits or place == len(rows))
        label = self._message("figure_number", number=field(r"SEQ Figure \* ARABIC", item.number))
        yield self._caption("Caption", label, item.caption)
