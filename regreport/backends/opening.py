"""How loosely page 1 is set, so that it is full but does not spill. Its blocks are counted, not laid out."""

from collections.abc import Iterable
from math import ceil

from regreport.report import blocks
from regreport.report.document import Document
from regreport.report.panels import FULL

_LINE = 14  # points
_LETTERS, _LETTERS_BESIDE, _LETTERS_OF_EVIDENCE, _LETTERS_OF_TITLE = 105, 58, 66, 46  # to a line
_IMAGE = 20  # lines, of a user's image
_LINES_ON = {"a4": 52, "letter": 48.5}
_SPACINGS = {"sparse": 0.73, "roomy": 0.805, "usual": 0.92}
"""The most of a page that may be taken, at the usual spacing, by what is set so."""


def _text_lines(texts: Iterable[str], letters: int) -> float:
    return sum(ceil(len(text) / letters) + 0.25 for text in texts if text)


def _lines(block: blocks.ReportBlock, letters: int = _LETTERS) -> float:
    match block:
        case blocks.Paragraph():
            return _text_lines([f"{block.opener} {block.text} {block.code}"], letters)
        case blocks.Bullets():
            return sum(_lines(item, letters) for item in block.items)
        case blocks.Subheading():
            return 2.3
        case blocks.Highlights():
            return 5.5
        case blocks.Judgements():
            return sum(max(_text_lines([item.evidence], _LETTERS_OF_EVIDENCE), 1.7) for item in block.items)
        case blocks.Beside():
            return max(sum(_lines(own, _LETTERS_BESIDE) for own in block.blocks), block.panel.size[1] / _LINE)
        case blocks.ReportFigure():
            across = FULL[0] // block.panels[0].size[0] or 1
            return 2.5 + sum(panel.size[1] for panel in block.panels[::across]) / _LINE
        case blocks.ReportTable():
            return 4.5 + 0.85 * min(len(block.columns[0].texts), block.most_rows) if block.most_rows else 0
        case blocks.Markdown():
            return _text_lines(block.text.split("\n\n"), letters) + _IMAGE * block.text.count("![")
        case _:
            return _text_lines([block.text], letters)


def _page_lines(document: Document, summary: blocks.Section) -> float:
    heading = 1.6 * _text_lines([document.title, document.subtitle], _LETTERS_OF_TITLE)
    opening = _text_lines([" ".join(document.alarms), " ".join(document.alerts), summary.lead], _LETTERS)
    return heading + opening + sum(map(_lines, summary.blocks)) + len(document.sections) / 3


def spacing(document: Document, paper: str) -> str:
    """A class in report.css."""
    share = _page_lines(document, document.summary) / _LINES_ON[paper] if document.summary else 1
    return next((name for name, most in _SPACINGS.items() if share <= most), "tight")
