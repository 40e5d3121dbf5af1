"""What a section is made of. Templates arrange these, and exports read the tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from regreport.report.panels import Panel


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: str
    opener: str = ""
    """A few bold words before the text."""
    code: str = ""
    """A line of config after it."""


@dataclass(frozen=True)
class Equation:
    kind: ClassVar[str] = "equation"
    terms: Sequence[str]


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    items: Sequence[Paragraph]


@dataclass(frozen=True)
class Markdown:
    kind: ClassVar[str] = "markdown"
    text: str


@dataclass(frozen=True, eq=False)
class Column:
    key: str
    head: str
    values: Sequence[Any]
    texts: Sequence[str]
    numeric: bool = True
    over: str = ""
    """A head that spans neighbouring columns."""
    optional: bool = False
    """May be left to the exported table where the page is too narrow."""


@dataclass
class Table:
    kind: ClassVar[str] = "table"
    name: str
    caption: str
    columns: Sequence[Column]
    note: str = ""
    marked: Sequence[bool] = ()
    most_rows: int = 120
    """0 for a table that is exported but not printed."""
    unlisted: int = 0
    """How many further columns the export has."""
    number: int = 0


@dataclass
class Figure:
    kind: ClassVar[str] = "figure"
    panels: Sequence[Panel]
    caption: str
    number: int = 0


Block = Paragraph | Equation | Bullets | Markdown | Table | Figure


@dataclass
class Section:
    title: str
    lead: str
    """The section's conclusion for this data."""
    blocks: list[Block] = field(default_factory=list)
    name: str = ""
    number: int = 0
