"""A user's Markdown in Word's own styles."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from markdown_it.tree import SyntaxTreeNode

from regreport.backends.grid import SIZE
from regreport.backends.markdown import parsed
from regreport.backends.typeface import width
from regreport.backends.word.markup import Element, cell, line_break, paragraph, row, run, table, w
from regreport.backends.word.package import LIST_INDENT, Package
from regreport.backends.word.pictures import drawing, picture_of

_HEADINGS = {"h1": "Heading2", "h2": "Heading2", "h3": "Heading2"}  # none outranks the section that it stands in
_NARROWEST_COLUMN, _WIDEST_COLUMN, _GAP = 30, 220, 16
_TALLEST = 0.7  # of a page, which leaves room for a heading and a caption


@dataclass(frozen=True)
class _Looks:
    bold: bool = False
    italic: bool = False
    linked: bool = False

    def of(self, text: str, style: str = "") -> Element:
        """Bold is also set directly: a run has only one style, and a bold style in a bold paragraph cancels out."""
        style = style or ("Hyperlink" if self.linked else "Strong" if self.bold else "Emphasis" if self.italic else "")
        return run(text, style, bold=self.bold, italic=self.italic)


@dataclass(frozen=True)
class Prose:
    package: Package
    images: Mapping[str, str]
    bookmarks: Mapping[str, str]
    """By the names of the sections, to which a link such as `#data` leads."""
    undescribed: str
    """The alt text of an image that has none."""
    room: float
    depth: int = 0
    """How many lists it stands in."""
    style: str = "BodyText"

    def elements(self, text: str) -> list[Element]:
        return list(self._blocks(SyntaxTreeNode(parsed(text, self.images)).children))

    def _blocks(self, nodes: Sequence[SyntaxTreeNode]) -> Iterator[Element]:
        indent = LIST_INDENT * self.depth
        for node in nodes:
            match node.type:
                case "paragraph":
                    pictured = all(part.type == "image" for part in node.children[0].children)
                    yield paragraph("Figure" if pictured else self.style, self._inline(node, _Looks()), left=indent)
                case "heading":
                    yield paragraph(_HEADINGS.get(node.tag, "Heading3"), self._inline(node, _Looks()), left=indent)
                case "bullet_list" | "ordered_list":
                    yield from self._list(node)
                case "blockquote":
                    yield from replace(self, style="Quote")._blocks(node.children)
                case "fence" | "code_block":
                    lines = node.content.expandtabs(4).removesuffix("\n").split("\n")
                    yield from (paragraph("CodeBlock", [run(line)], left=indent) for line in lines)
                case "hr":
                    yield paragraph("Rule")
                case "table":
                    yield self._table([line.children for part in node.children for line in part.children])

    def _list(self, node: SyntaxTreeNode) -> Iterator[Element]:
        ordered = node.type == "ordered_list"
        mark = self.package.new_list(self.depth, int(node.attrs.get("start", 1)) if ordered else None)
        for item in node.children:
            opening = [first for first in item.children[:1] if first.type == "paragraph"]
            words = [part for first in opening for part in self._inline(first, _Looks())]
            yield paragraph("ListNumber" if ordered else "ListBullet", words, numbering=deepcopy(mark))
            yield from replace(self, depth=self.depth + 1)._blocks(item.children[len(opening) :])

    def _table(self, lines: Sequence[Sequence[SyntaxTreeNode]]) -> Element:
        longest = (max(width(own.children[0].content, SIZE) for own in column) for column in zip(*lines, strict=True))
        wanted = [min(max(own, _NARROWEST_COLUMN), _WIDEST_COLUMN) + _GAP for own in longest]
        widths = [self.room * own / sum(wanted) for own in wanted]

        def entry(node: SyntaxTreeNode, room: float) -> Element:
            head, align = node.type == "th", str(node.attrs.get("style", "")).removeprefix("text-align:")
            words = replace(self, room=room - _GAP / 2)._inline(node, _Looks())
            return cell([paragraph("TableHead" if head else "TableText", words, align=align)], room, ruled=head)

        rows = [row(map(entry, line, widths), head=not place, whole=False) for place, line in enumerate(lines)]
        return table("ReportTable", widths, rows)

    def _inline(self, parent: SyntaxTreeNode, looks: _Looks) -> Iterator[Element]:
        for node in parent.children:
            match node.type:
                case "inline":
                    yield from self._inline(node, looks)
                case "strong":
                    yield from self._inline(node, replace(looks, bold=True))
                case "em":
                    yield from self._inline(node, replace(looks, italic=True))
                case "link":
                    yield from self._link(node, looks)
                case "image":
                    room = self.room - LIST_INDENT * self.depth
                    picture = picture_of(str(node.attrs["src"])).within(room, _TALLEST * self.package.height)
                    yield drawing(self.package, picture, node.content or self.undescribed)
                case "hardbreak":
                    yield line_break()
                case "softbreak":
                    yield looks.of(" ")
                case _ if node.content:
                    yield looks.of(node.content, "Code" if node.type == "code_inline" else "")

    def _link(self, node: SyntaxTreeNode, looks: _Looks) -> list[Element]:
        address = str(node.attrs["href"])
        bookmark = self.bookmarks.get(address[1:]) if address.startswith("#") else None
        if looks.linked or not (bookmark or address.partition("#")[0]):
            return list(self._inline(node, looks))
        words = list(self._inline(node, replace(looks, linked=True)))
        return [w("hyperlink", *words, anchor=bookmark) if bookmark else self.package.link(address, words)]
