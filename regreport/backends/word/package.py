"""The parts of a Word file around its text: styles, page, properties, pictures, links and lists."""

import io
import zipfile
from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC, datetime
from importlib.resources import files
from itertools import count
from string import Template

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from docx.shared import Mm, Pt

from regreport.backends.word.markup import Element, legal, paragraph, set_apart, twips, w
from regreport.config.schema import Report

_PAPERS = {"a4": (Mm(210), Mm(297)), "letter": (Pt(612), Pt(792))}
_MARGIN = Mm(19)
_LONGEST_PROPERTY = 255
_LIST_LEVELS, LIST_INDENT = 9, 14
_HEADINGS, _BULLETS, _NUMBERS = 1, 2, 3  # the numberings, as styles.xml knows them
_TEMPLATE_LEFTOVERS = ("stylesWithEffects", "customXml", "webSettings", "thumbnail", "extended-properties")


class Package:
    def __init__(self, settings: Report, language: str) -> None:
        self._file = docx.Document()
        self._ids, self._lists = count(1), count(_NUMBERS + 1)
        self._page = self._file.sections[0]
        wide, tall = _PAPERS[settings.paper]
        self._page.page_width, self._page.page_height = wide, tall
        self._page.left_margin = self._page.right_margin = self._page.top_margin = self._page.bottom_margin = _MARGIN
        self._page.header_distance = self._page.footer_distance = Mm(10)
        self.width, self.height = wide.pt - 2 * _MARGIN.pt, tall.pt - 2 * _MARGIN.pt
        """Between the margins."""
        self.accent = settings.accent
        self._file.core_properties.language = language
        self._replace_template(language)

    def _replace_template(self, language: str) -> None:
        """python-docx starts from a file of 2013, with 160 styles and a picture of its own first page."""
        part = self._file.part
        for relations in (part.rels, part.package.rels):
            for key in [key for key, own in relations.items() if own.reltype.endswith(_TEMPLATE_LEFTOVERS)]:
                del relations[key]
        source = Template(files(__package__).joinpath("styles.xml").read_text("utf-8"))
        styles: Element = parse_xml(source.substitute(accent=self.accent[1:], width=twips(self.width)))
        styles.find(f".//{qn('w:lang')}").set(qn("w:val"), language)
        self._file.styles.element[:] = styles.findall("*")
        mode = w("compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15)
        self._file.settings.element[:] = [w("compat", mode), w("doNotAutoCompressPictures")]
        self._numberings = part.numbering_part.element
        self._numberings[:] = _numberings()

    def next_id(self) -> int:
        return next(self._ids)

    def bookmarked(self, name: str, content: Sequence[Element]) -> list[Element]:
        own = self.next_id()
        return [w("bookmarkStart", id=own, name=name), *content, w("bookmarkEnd", id=own)]

    def link(self, address: str, content: Sequence[Element]) -> Element:
        element = w("hyperlink", *content)
        element.set(qn("r:id"), self._file.part.relate_to(legal(address), RELATIONSHIP_TYPE.HYPERLINK, True))
        return element

    def add_image(self, content: bytes) -> str:
        """Takes a PNG or a JPEG, and gives the id by which a drawing refers to it."""
        return self._file.part.get_or_add_image(io.BytesIO(content))[0]

    def add_svg(self, content: bytes) -> str:
        name = PackURI(f"/word/media/drawing{self.next_id()}.svg")
        part = Part(name, "image/svg+xml", content, self._file.part.package)
        return self._file.part.relate_to(part, RELATIONSHIP_TYPE.IMAGE)

    def new_list(self, depth: int, start: int | None) -> Element:
        """What marks a paragraph as one of its items. A list without a start has bullets."""
        depth, own = min(depth, _LIST_LEVELS - 1), _BULLETS
        if start is not None:
            own = next(self._lists)
            restart = w("lvlOverride", w("startOverride", val=start), ilvl=depth)
            self._numberings.append(w("num", w("abstractNumId", val=_NUMBERS), restart, numId=own))
        return w("numPr", w("ilvl", val=depth), w("numId", val=own))

    def describe(self, *, title: str, subject: str, author: str, maker: str, identifier: str, time: str) -> None:
        properties = self._file.core_properties
        texts = {"title": title, "subject": subject, "author": author, "identifier": identifier}
        for name, text in (texts | {"last_modified_by": maker, "comments": ""}).items():
            setattr(properties, name, legal(text)[:_LONGEST_PROPERTY])
        moment = datetime.fromisoformat(time)
        properties.created = properties.modified = moment.astimezone(UTC) if moment.tzinfo else moment

    def set_margins(self, *, header: Sequence[Element], footer: Sequence[Element]) -> None:
        """Page 1 has the title itself, and so no header."""
        page = self._page
        page.different_first_page_header_footer = True
        for margin, style, content in (
            (page.header, "Header", header),
            (page.footer, "Footer", footer),
            (page.first_page_header, "Header", []),
            (page.first_page_footer, "Footer", footer),
        ):
            margin.part.element[:] = [paragraph(style, map(deepcopy, content))]

    def finish(self, body: Sequence[Element]) -> bytes:
        self._file.element.body[:0] = set_apart(body)
        saved = io.BytesIO()
        self._file.save(saved)
        return _undated(saved)


def _level(depth: int, form: str, text: str, indent: float, style: str) -> Element:
    return w(
        "lvl",
        w("start", val=1),
        w("numFmt", val=form),
        w("pStyle", val=style) if depth == 0 else None,
        w("lvlText", val=text),
        w("lvlJc", val="left"),
        w("pPr", w("ind", left=twips(indent * (depth + 1)), hanging=twips(indent))),
        ilvl=depth,
    )


def _numberings() -> list[Element]:
    depths = range(_LIST_LEVELS)
    kinds = {
        _HEADINGS: [_level(0, "decimal", "%1", 21, "Heading1")],
        _BULLETS: [_level(depth, "bullet", "•–"[depth % 2], LIST_INDENT, "ListBullet") for depth in depths],
        _NUMBERS: [_level(depth, "decimal", f"%{depth + 1}.", LIST_INDENT, "ListNumber") for depth in depths],
    }
    return [
        *(w("abstractNum", *levels, abstractNumId=own) for own, levels in kinds.items()),
        *(w("num", w("abstractNumId", val=own), numId=own) for own in kinds),
    ]


def _undated(saved: io.BytesIO) -> bytes:
    """The same archive without the time and the system that it was written on."""
    copy = io.BytesIO()
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0
            packed = name.endswith((".png", ".jpg"))
            target.writestr(entry, source.read(name), zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED)
    return copy.getvalue()
