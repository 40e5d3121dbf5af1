"""The settings that say where the rows come from, what each column holds, and which rows are held out."""

import codecs
import re
import sys
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from regreport import notation
from regreport.config.durations import period_in
from regreport.config.parser import parse_filter
from regreport.config.schema.values import (
    AnyCase,
    FilePath,
    Listed,
    Name,
    Share,
    as_list,
    parsed_by,
)
from regreport.config.settings import Settings


def _known_encoding(name: str) -> None:
    try:
        b"a".decode(codecs.lookup(name).name, "ignore")
    except LookupError:
        raise ValueError(f"{name!r} is not a known text encoding.") from None


def _header_rows(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() == "none":
        return "none"
    rows = as_list(value)
    numbers = isinstance(rows, list | tuple) and all(re.fullmatch(r"[0-9]{1,9}", str(row)) for row in rows)
    if not numbers or not rows or min(map(int, rows)) < 1:
        raise ValueError("Give a row number from 1, a list of them such as [1, 2], or none.")
    return sorted(set(map(int, rows)))


def _row_range(text: str) -> range:
    """The rows counted from 0."""
    match = re.fullmatch(r" *([0-9]{1,15}) *[-–] *([0-9]{0,15}) *", text)
    rows = range(int(match[1]) - 1, int(match[2] or sys.maxsize)) if match else range(0)
    if not rows or rows.start < 0:
        raise ValueError("Give the first and the last row, counted from 1, as in 1-40. `5-` reads to the end.")
    return rows


def _pattern(pattern: str) -> str:
    if pattern:
        notation.check_pattern(pattern)
    return pattern


Codes = Annotated[list[str], Listed]


class Sql(Settings):
    query: Name
    """One SELECT statement, with `:name` for each parameter. It runs read-only."""
    url_env: Annotated[str, Field(pattern=r"^REGREPORT_\w+$")] = "REGREPORT_DATABASE_URL"
    """The environment variable that holds the SQLAlchemy URL. Its name starts with `REGREPORT_`."""
    params: dict[str, int | float | str] = {}
    """Values bound to the query's parameters."""


class Data(Settings):
    path: Annotated[list[FilePath], Listed] = []
    """A file, a list of files, or a folder of parts."""
    sql: Sql | None = None
    """A database query, in place of `path`."""
    test_path: Annotated[list[FilePath], Listed] = []
    """Test rows kept in their own file, in place of a split."""
    id: Name | None = None
    """The column that names rows in tables."""
    filter: Annotated[str, parsed_by(parse_filter)] | None = None
    """Keeps the rows that meet a condition, such as `Age >= 6 and Site != "pilot"`."""
    missing: Codes | dict[str, Codes] = []
    """Further missing-value codes: a list for all columns, or a list per column."""
    sheet: Name | None = None
    """A workbook's sheet. By default the first visible one that holds the columns."""
    header: Annotated[list[int] | Literal["none"], BeforeValidator(_header_rows)] | None = None
    """The header's row number, a list of rows to join, or `none` for columns V1, V2, ... Found by default."""
    rows: Annotated[str, parsed_by(_row_range)] | None = None
    """The data rows to read from each file, such as `1-40`, or `5-` to the end. Row 1 is the first under the header."""
    encoding: Annotated[str, parsed_by(_known_encoding)] | None = None
    """Needed for text that is not UTF-8, UTF-16 or cp1252."""
    delimiter: Annotated[str, Field(pattern=r"^(tab|space|\\t|[\t !#-~])$")] | None = None
    """One character, `tab` or `space`. Found from the file by default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where the file leaves it open, as with `1,234`."""
    date_format: Name | None = None
    """A strptime pattern such as `%d/%m/%Y`. Needed only where the file leaves it open."""
    latest_year: Annotated[int, Field(ge=100, le=9999)] | None = None
    """The last year that a two-digit year can mean: with 2010, `50` is 1950."""
    time_zone: Annotated[Literal["own", "utc"], AnyCase] = "own"
    """A time with a zone is read as its own clock showed it, or moved to UTC."""
    percent: Annotated[Literal["points", "fraction"], AnyCase] | None = None
    """What a plain number means where others have a percent sign: 58% is `58` in points, or `0.58` as a fraction."""
    spellings: Annotated[Literal["merge", "exact"], AnyCase] = "merge"
    """`exact` keeps apart levels that differ only in letter case, spacing, width or a closing full stop."""
    codes: Annotated[Literal["ask", "real"], AnyCase] = "ask"
    """`real` fits every value that looks like a missing-value code, without asking."""
    summary_rows: Annotated[Literal["skip", "keep"], AnyCase] = "skip"
    """`keep` takes rows of totals, means, minima and maxima for cases."""

    @property
    def row_range(self) -> range | None:
        return _row_range(self.rows) if self.rows else None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.sql and self.rows:
            raise ValueError("`rows` is for files. Choose a query's rows in the query.")
        if bool(self.path) == bool(self.sql):
            raise ValueError("Give either `path` or `sql`.")
        return self


class Variable(Settings):
    label: Name | None = None
    """The name that the report prints."""
    unit: str = ""
    """Printed with values and effects."""
    format: Annotated[str, Field(max_length=60), AfterValidator(_pattern)] = ""
    """A CLDR number pattern, such as `"$#,##0"` or `"0.0"`, for its values and for effects and errors in its units."""
    per: Annotated[float, Field(gt=0)] | None = None
    """Also state the effect of a step of this size."""
    type: Annotated[Literal["numeric", "categorical"], AnyCase] | None = None
    """Overrides what the values suggest."""
    levels: dict[str, Name] = {}
    """Labels for codes, such as `{0: female, 1: male}`. Makes the column categorical."""
    reference: Name | None = None
    """The level that the others are compared with. By default the first in sorted order."""
    fill: Name | None = None
    """What stands in for a missing value: `median`, `mode` or a value. It is learned on training rows."""
    missing: Codes = []
    """Further missing-value codes for this column."""
    real: Codes = []
    """Values that look like missing-value codes, but are data."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type == "numeric" and (self.levels or self.reference):
            raise ValueError("A numeric variable has no levels or reference.")
        return self


class Split(Settings):
    method: Annotated[Literal["random", "stable", "time", "column", "none"], AnyCase] | None = None
    """By default `random`, or `time` where `last` or `model.order` is set."""
    train: Share = 0.7
    """The share of usable rows to fit on."""
    last: Annotated[str, parsed_by(period_in)] | None = None
    """In place of `train`, the latest period to hold out, such as `28d`, `3mo` or `1y`. A bare number counts rows."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    """Another seed gives another random or stable split."""
    column: Name | None = None
    """For `time`, the dates. For `column`, a column that holds `train` and `test`."""
    group: Name | None = None
    """Rows that share a value stay on one side. By default `model.cluster`, unless effects are absorbed."""
    refit: bool = False
    """After testing, fit the same terms to all rows, and save that model for `predict` and monitoring."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.last and "train" in self.model_fields_set:
            raise ValueError("`last` and `train` both say how much is held out: remove one of them.")
        if self.last and self.method not in (None, "time"):
            raise ValueError(f"`last` holds out the latest rows: remove it, or remove `method: {self.method}`.")
        if self.refit and self.method == "none":
            raise ValueError("With `method: none` every row is fitted already: remove `refit`.")
        return self
