"""The kinds of table column, as a template calls them: `column.decimals("t", _("t"), 2)`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

from regreport.report.blocks import TableColumn
from regreport.report.digits import to_places
from regreport.text import UNDEFINED, brief, number, p_value, percent

Row = Mapping[str, Any]


@dataclass(frozen=True)
class ColumnPlan:
    """A column before it has the table's rows."""

    key: str
    head: str
    form: Callable[[Any, Row], str] | None
    """Writes a number. None for a column of words."""
    field: str | None = None
    """Where each row holds the value, if not under `key`."""
    values: Iterable[Any] | None = None
    """In place of the rows' own."""
    texts: Iterable[str] | None = None
    """What to print, where that is not what is exported."""
    over: str = ""
    optional: bool = False

    def filled(self, rows: Sequence[Row]) -> TableColumn:
        """A row without the field has an empty cell, and an undefined number is a dash."""
        field = self.field or self.key
        if self.values is None and not any(field in row for row in rows):
            raise ValueError(f"no row of the table has {field!r}")
        values = [row.get(field, "") for row in rows] if self.values is None else list(self.values)
        if self.texts is not None:
            texts = list(map(str, self.texts))
        else:
            texts = list(map(self._text, values, rows)) if self.head else [""] * len(rows)
        if not len(values) == len(texts) == len(rows):
            raise ValueError(f"the column {self.key!r} does not have one value for each row")
        if self.form:
            values = [None if value in (None, "") else float(value) for value in values]
        return TableColumn(
            key=str(self.key),
            head=str(self.head),
            values=values,
            texts=texts,
            numeric=self.form is not None,
            over=str(self.over),
            optional=bool(self.optional),
        )

    def _text(self, value: Any, row: Row) -> str:
        if not self.form or value == "":
            return "" if value is None else str(value)
        return self.form(value, row) if value is not None and isfinite(value) else UNDEFINED


class ColumnMacros:
    """`options` are the further fields of `ColumnPlan`."""

    def __init__(self, add: Callable[[ColumnPlan], str]) -> None:
        self._add = add

    def words(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, None, **options))

    def counts(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, lambda value, _: f"{value:,}", **options))

    def p_values(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, lambda value, _: p_value(value), **options))

    def percents(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, lambda value, _: percent(value, 1), **options))

    def brief(self, key: str, head: str, **options: Any) -> str:
        """For counts and estimates in one column."""
        return self._add(ColumnPlan(key, head, lambda value, _: brief(value), **options))

    def significant(self, key: str, head: str, digits: int = 4, **options: Any) -> str:
        """For numbers of unlike size."""
        return self._add(ColumnPlan(key, head, lambda value, _: number(value, digits), **options))

    def decimals(self, key: str, head: str, places: int, **options: Any) -> str:
        """For ratios and test statistics, whose decimals mean nothing once they are in the thousands."""

        def form(value: float, _: Row) -> str:
            return to_places(value, places) if abs(value) < 1e3 else number(value)

        return self._add(ColumnPlan(key, head, form, **options))

    def rounded(self, key: str, head: str, places: int | None = None, **options: Any) -> str:
        """To `places` decimals, or by default to each row's own `places`."""

        def form(value: float, row: Row) -> str:
            return to_places(value, row["places"] if places is None else places)

        return self._add(ColumnPlan(key, head, form, **options))
