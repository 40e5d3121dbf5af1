"""What a report is made of. Section templates build these, and back ends give them their looks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from regreport.report.panels import Axis, Panel


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar[str] = "paragraph"
    text: str
    opener: str = ""
    """A few bold words before the text."""
    code: str = ""
    """A line of config to try, after it."""


@dataclass(frozen=True)
class Subheading:
    kind: ClassVar[str] = "subheading"
    text: str
    level: int


@dataclass(frozen=True)
class Note:
    kind: ClassVar[str] = "note"
    text: str


@dataclass(frozen=True)
class Equation:
    kind: ClassVar[str] = "equation"
    text: str


@dataclass(frozen=True)
class Markdown:
    kind: ClassVar[str] = "markdown"
    text: str


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    items: Sequence[Paragraph]


@dataclass(frozen=True)
class Highlights:
    """A few numbers in large type. Each is the opener of the paragraph that explains it."""

    kind: ClassVar[str] = "highlights"
    items: Sequence[Paragraph]


@dataclass(frozen=True)
class Judgement:
    subject: str
    status: str
    """A code, such as `ok`, which chooses the colour."""
    verdict: str
    evidence: str


@dataclass(frozen=True)
class Judgements:
    kind: ClassVar[str] = "judgements"
    items: Sequence[Judgement]


@dataclass(frozen=True)
class Beside:
    """Blocks with a plot at their side, which has no number or caption."""

    kind: ClassVar[str] = "beside"
    blocks: Sequence["ReportBlock"]
    panel: Panel


@dataclass(frozen=True)
class Estimate:
    estimate: float
    low: float
    high: float
    alt: str
    """The three in words, to stand for their drawing."""


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals, drawn down a column on one axis."""

    rows: Sequence[Estimate | None]
    """None where the column's text stands instead: a blank, or words for an undefined estimate."""
    null: float
    reference: float | None
    """For a second line, such as the overall effect."""
    log: bool
    axis: Axis = field(default_factory=Axis)
    """How its ticks are written."""


@dataclass(frozen=True, eq=False)
class TableColumn:
    key: str
    head: str
    """Empty for a column that is exported but not printed."""
    values: Sequence[Any]
    texts: Sequence[str]
    """Of the rows that are printed."""
    numeric: bool = True
    over: str = ""
    """A head that spans neighbouring columns."""
    optional: bool = False
    """May be left to the exported table where the page is too narrow."""
    forest: Forest | None = None
    """Such a column is drawn, and not exported."""
    links: Sequence[str | None] = ()
    """For each row, the folder of another report, relative to this one. A back end links to its own file there."""
    point: str = "."
    """The decimal mark of its texts."""


@dataclass
class ReportTable:
    kind: ClassVar[str] = "table"
    name: str
    caption: str
    columns: Sequence[TableColumn]
    note: str = ""
    marked: Sequence[bool] = ()
    headings: Sequence[bool] = ()
    """Which rows head those that follow them."""
    most_rows: int = 120
    """0 for a table that is exported but not printed."""
    unlisted: int = 0
    """How many further columns the export has."""
    number: int = 0


@dataclass
class ReportFigure:
    kind: ClassVar[str] = "figure"
    panels: Sequence[Panel]
    caption: str
    number: int = 0


TextBlock = Paragraph | Subheading | Note | Equation | Markdown | Bullets
ReportBlock = TextBlock | Highlights | Judgements | Beside | ReportTable | ReportFigure


@dataclass
class Section:
    name: str
    title: str = ""
    lead: str = ""
    """The section's conclusion for this data."""
    blocks: list[ReportBlock] = field(default_factory=list)
    number: int = 0
