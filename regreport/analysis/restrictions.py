"""A hypothesis as text, read into linear restrictions on a design's coefficients."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from regreport.config.expressions import PRECEDENCE, Node
from regreport.config.parser import Parser
from regreport.data.arrow import Array
from regreport.data.cells import read_level
from regreport.data.columns import Column
from regreport.functions.table import BASES, FUNCTIONS
from regreport.model.design import INTERCEPT, Design, Span, factor_name
from regreport.text import fold, listing, spelling_pattern, suggest

_WORD = re.compile(r"(?<![\w.])[^\W\d][\w.]*")
_CALL = re.compile(r"[^\W\d][\w.]*\s*\(")
_OPENING, _COLON = re.compile(r"\s*\["), re.compile(r"\s*:\s*")
_QUOTES = ('""', "''", "“”", "‘’")
_SUM = PRECEDENCE["=="]
"""The parser reads what binds tighter than this, which is one side of an equals sign."""


@dataclass(frozen=True)
class Mention:
    """A coefficient or a whole term, as a hypothesis names it."""

    span: Span | None
    """None for the intercept."""
    parts: Mapping[Node, str]
    """The level, or column of a basis, of each factor that is given one."""

    @property
    def columns(self) -> list[int]:
        """Empty for a reference level, whose coefficient is zero."""
        if not self.span:
            return [0]
        wanted = [self.parts.get(node) for node in self.span.factors]
        return [
            column
            for column, cell in zip(self.span.columns, self.span.cells(), strict=True)
            if all(given in (None, part) for given, part in zip(wanted, cell, strict=True))
        ]


@dataclass(frozen=True)
class Restrictions:
    rows: Array
    """[L | c] for L·coefficients + c = 0. Each is a left side minus its right side."""
    mentions: list[Mention]


def _one_of(written: str, spellings: Iterable[Mapping[str, str]]) -> str | None:
    """What the text spells. An exact match beats one in another letter case, and an earlier table a later one."""
    for form in (str, fold):
        for table in spellings:
            meant = sorted({own for spelling, own in table.items() if form(spelling) == form(written)})
            if len(meant) > 1:
                raise ValueError(f"{written!r} could mean {listing(map(repr, meant), last='or')}.")
            if meant:
                return meant[0]
    return None


class _Scanner:
    """Finds the names in a hypothesis. They need no backticks, so the design says where each ends."""

    def __init__(self, text: str, design: Design, columns: Mapping[str, Column]) -> None:
        self.text, self.design, self.columns = text.replace("`", ""), design, columns
        self.factors: dict[str, Node | None] = {INTERCEPT: None} if design.formula.intercept else {}
        self.factors |= {factor_name(node): node for node in design.formula.factors}
        longest_first = sorted(self.factors, key=len, reverse=True)
        either = map(spelling_pattern, longest_first)
        self.stem = re.compile(rf"(?i)(?<![\w.])(?:{'|'.join(either) or '(?!)'})(?![\w.])")
        self.mentions: list[Mention] = []

    def marked(self) -> str:
        """The text with each name replaced by its place in `mentions`."""
        pieces, at = [], 0
        while at < len(self.text):
            if self._stem(at):
                mention, at = self._product(at)
                pieces.append(f"`{len(self.mentions)}`")
                self.mentions.append(mention)
            elif word := _WORD.match(self.text, at):
                raise self._unknown(word[0])
            else:
                pieces.append(self.text[at])
                at += 1
        return "".join(pieces)

    def _unknown(self, written: str) -> ValueError:
        known = [*(span.name for span in self.design.spans), *(self.design.names[j] for j in self.design.reported)]
        return ValueError(f"There is no coefficient {written!r}. {suggest(written, dict.fromkeys(known))}")

    def _stem(self, at: int) -> tuple[Node | None, int] | None:
        """The factor that starts here, and where it ends."""
        matched = self.stem.match(self.text, at)
        written, end = self._call(at) or ((matched[0], matched.end()) if matched else ("", at))
        if not written:
            return None
        name = _one_of(written, [{name: name for name in self.factors}])
        if not name and matched:  # a column whose name only looks like a call
            name, end = _one_of(matched[0], [{name: name for name in self.factors}]), matched.end()
        return (self.factors[name], end) if name else None

    def _call(self, at: int) -> tuple[str, int] | None:
        """A call may be spelt in any way that the formula allows, such as `ns(x, df=3)` or `factor(g)`."""
        if not (opening := _CALL.match(self.text, at)):
            return None
        depths = accumulate(({"(": 1, ")": -1}.get(sign, 0) for sign in self.text[opening.end() :]), initial=1)
        end = next((opening.end() + length for length, depth in enumerate(depths) if not depth), at)
        with suppress(ValueError):
            return factor_name(Parser(self.text[at:end]).factor()), end
        return None

    def _product(self, start: int) -> tuple[Mention, int]:
        nodes, parts, at, end = [], {}, start, start
        while found := self._stem(at):
            node, end = found
            nodes.append(node)
            if node and (opening := _OPENING.match(self.text, end)):
                parts[node], end = self._part(node, opening.end())
            if not (colon := _COLON.match(self.text, end)):
                break
            at = colon.end()
        else:
            raise self._unknown(self.text[start:at] + (word[0] if (word := _WORD.match(self.text, at)) else ""))
        if nodes == [None]:
            return Mention(None, {}), end
        for span in self.design.spans:
            if len(span.factors) == len(nodes) and set(span.factors) == set(nodes):
                return Mention(span, parts), end
        raise self._unknown(self.text[start:end])

    def _part(self, node: Node, start: int) -> tuple[str, int]:
        """What stands in square brackets. A level may itself hold some, as `(0, 10]` does."""
        levels = self.design.levels_of(node)
        own = levels or (FUNCTIONS[node.op].parts(node.options) if node.op in BASES else ())
        spellings = [{part: part for part in own}]
        if levels:
            column = self.columns[node.names[0]]
            spellings += [{code: column.level(code) for code in codes} for codes in (column.labels, column.aliases)]
        most = 1 + max((spelling.count("]") for table in spellings for spelling in table), default=0)
        ends = [found.start() for found in re.compile(r"\]").finditer(self.text, start)][:most]
        for end in reversed(ends):
            written = self.text[start:end].strip()
            unquoted = written[1:-1] if written[:1] + written[-1:] in _QUOTES else written
            for text in (written, read_level(unquoted), unquoted.removeprefix("T.")):  # the last is statsmodels'
                if (part := _one_of(text, spellings)) in own:
                    return part, end + 1
        if not ends:
            raise ValueError(f"The square bracket after {factor_name(node)} is not closed.")
        written = self.text[start : ends[0]].strip()
        if levels:
            raise ValueError(f"No fitted row has the level {written!r} of {node.variables[0]}. {suggest(written, own)}")
        raise self._unknown(f"{factor_name(node)}[{written}]")


def restrictions(text: str, design: Design, columns: Mapping[str, Column]) -> Restrictions:
    """A name without a level stands for each of its coefficients. Raises ValueError with a sentence for the user."""
    scanner = _Scanner(text, design, columns)
    parser = Parser(scanner.marked())

    def linear(node: Node) -> Array:
        if node.op == "name":
            named = scanner.mentions[int(node.value)].columns
            return np.asarray(np.array(named or [-1])[:, None] == np.arange(design.width + 1), float)
        if node.op == "number":
            return np.append(np.zeros(design.width), float(node.value))[None]
        sides = list(map(linear, node.args))
        match node.op, [not arg.names for arg in node.args]:
            case "neg", _:
                return -sides[0]
            case (("+" | "-" | "=="), _) if len({*map(len, sides)} - {1}) < 2:
                return np.asarray(sides[0] + sides[1] * (1 if node.op == "+" else -1))
            case "*", [True, _]:
                return np.asarray(sides[1] * sides[0][0, -1])
            case (("*" | "/"), [_, True]) if sides[1][0, -1]:
                return np.asarray(sides[0] * sides[1][0, -1] ** (1 if node.op == "*" else -1))
        raise ValueError("A hypothesis can only add coefficients and multiply them by numbers.")

    rows: list[Array] = []
    while not rows or parser.accept(","):
        sides = [parser.expression(_SUM)]
        while parser.accept("=="):
            sides.append(parser.expression(_SUM))
        rows += [linear(Node("==", pair)) for pair in pairwise(sides)] or [linear(sides[0])]
    parser.finish()
    return Restrictions(np.vstack(rows), scanner.mentions)
