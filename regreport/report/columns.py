"""The kinds of table column, as a template calls them: `column.decimals("t", _("t"), 2)`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite, isnan, nan
from typing import Any

from regreport import notation
from regreport.amounts import formatted
from regreport.report.blocks import Estimate, Forest, TableColumn
from regreport.report.digits import places_for, places_off_null, to_places
from regreport.report.panels import Axis
from regreport.text import UNDEFINED, brief, cell_date, number, p_value, percent

Row = Mapping[str, Any]
_FOLDER = re.compile(r"[\w-]+(/[\w-]+)*", re.ASCII)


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
    link: str | None = None
    """The field that holds the folder of the report which each cell links to."""

    def filled(self, rows: Sequence[Row], printed: int) -> TableColumn:
        """A row without the field has an empty cell, and an undefined number is a dash."""
        field = self.field or self.key
        if self.values is None:
            _require(field, rows)
        values = [row.get(field, "") for row in rows] if self.values is None else list(self.values)
        given = None if self.texts is None else list(map(str, self.texts))
        if any(own is not None and len(own) != len(rows) for own in (values, given)):
            raise ValueError(f"the column {self.key!r} does not have one value for each row")
        shown = rows[:printed]
        if given is not None:
            texts = given[:printed]
        else:
            texts = list(map(self._text, values, shown)) if self.head else [""] * len(shown)
        if self.form:
            values = [None if value in (None, "") else float(value) for value in values]
        return TableColumn(
            key=str(self.key),
            head=str(self.head),
            values=values,
            texts=list(map(cell_date, texts)),
            point=notation.point(),
            numeric=self.form is not None,
            over=str(self.over),
            optional=bool(self.optional),
            links=[_folder(row.get(self.link)) for row in rows] if self.link else (),
        )

    def _text(self, value: Any, row: Row) -> str:
        if not self.form or value == "":
            return "" if value is None else str(value)
        return self.form(value, row) if value is not None and isfinite(value) else UNDEFINED


@dataclass(frozen=True)
class _IntervalFields:
    """Where a row holds an estimate and its limits."""

    estimate: str
    low: str
    high: str
    null: float
    say: Callable[..., str]
    pattern: str

    def numbers(self, row: Row) -> list[float]:
        values = (row.get(field) for field in (self.estimate, self.low, self.high))
        return [nan if value is None or value == "" else float(value) for value in values]

    def text(self, row: Row, places: int | None = None) -> str:
        """With the row's own `places` by default, and failing those as many as the interval's width calls for."""
        estimate, low, high = self.numbers(row)
        if places is None:
            places = row.get("places", places_for(estimate, (high - low) / 2, 2))
        middle = formatted(to_places(estimate, places), self.pattern)
        if isnan(low) or isnan(high) or low == high:
            return middle
        limits = (to_places(x, places_off_null([x], places, self.null)) for x in (low, high))
        low_text, high_text = (formatted(limit, self.pattern) for limit in limits)
        return self.say("estimate_with_limits", estimate=middle, low=low_text, high=high_text)


@dataclass(frozen=True)
class ForestPlan:
    head: str
    fields: _IntervalFields
    reference: float | None
    log: bool
    over: str

    def filled(self, rows: Sequence[Row], printed: int) -> TableColumn:
        for field in (self.fields.estimate, self.fields.low, self.fields.high):
            _require(field, rows)
        drawn = list(map(self._estimate, rows[:printed]))
        axis = Axis(format=self.fields.pattern, locale=notation.current())
        blank = [row.get(self.fields.estimate, "") == "" for row in rows[:printed]]
        return TableColumn(
            key="",
            head=self.head,
            values=[None] * len(rows),
            texts=[
                "" if own or empty else self.fields.say("forest_gap") for own, empty in zip(drawn, blank, strict=True)
            ],
            over=self.over,
            forest=Forest(rows=drawn, null=self.fields.null, reference=self.reference, log=self.log, axis=axis),
        )

    def _estimate(self, row: Row) -> Estimate | None:
        """One without limits, such as a reference level's, is a point."""
        estimate, low, high = self.fields.numbers(row)
        if not isfinite(estimate) or (self.log and estimate <= 0):
            return None
        if isnan(low) or isnan(high):
            low = high = estimate
        return Estimate(estimate=estimate, low=min(low, high), high=max(low, high), alt=self.fields.text(row))


def _folder(link: Any) -> str | None:
    if link and not _FOLDER.fullmatch(link):
        raise ValueError(f"a link names a folder inside the report's own, unlike {link!r}")
    return str(link) if link else None


def _require(field: str, rows: Sequence[Row]) -> None:
    if not any(field in row for row in rows):
        raise ValueError(f"no row of the table has {field!r}")


class ColumnMacros:
    """`options` are the further fields of `ColumnPlan`. `pattern` gives the number pattern of a column, by its key."""

    def __init__(
        self, add: Callable[[ColumnPlan | ForestPlan], str], say: Callable[..., str], pattern: Callable[[str], str]
    ) -> None:
        self._add, self._say, self._pattern = add, say, pattern

    def _amounts(self, key: str, head: str, form: Callable[[Any, Row], str], options: dict[str, Any]) -> str:
        """Where each row is of another variable, it has its own `number_pattern`."""
        pattern = self._pattern(key)

        def in_pattern(value: float, row: Row) -> str:
            text, own = form(value, row), row.get("number_pattern", pattern)
            return formatted(text, own) if own else text

        return self._add(ColumnPlan(key, head, in_pattern, **options))

    def words(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, None, **options))

    def counts(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, lambda value, _: notation.spelled(str(value)), **options))

    def p_values(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, lambda value, _: p_value(value), **options))

    def percents(self, key: str, head: str, **options: Any) -> str:
        return self._add(ColumnPlan(key, head, lambda value, _: percent(value, 1), **options))

    def brief(self, key: str, head: str, **options: Any) -> str:
        """For counts and estimates in one column."""
        return self._amounts(key, head, lambda value, _: brief(value), options)

    def significant(self, key: str, head: str, digits: int = 4, **options: Any) -> str:
        """For numbers of unlike size."""
        return self._amounts(key, head, lambda value, _: number(value, digits), options)

    def decimals(self, key: str, head: str, places: int, **options: Any) -> str:
        """For ratios and test statistics, whose decimals mean nothing once they are in the thousands."""

        def form(value: float, _: Row) -> str:
            return to_places(value, places) if abs(value) < 1e3 else number(value)

        return self._add(ColumnPlan(key, head, form, **options))

    def rounded(self, key: str, head: str, places: int | None = None, **options: Any) -> str:
        """To `places` decimals, or by default to each row's own `places`."""

        def form(value: float, row: Row) -> str:
            own = row["places"] if places is None else places
            is_limit = key in ("ci_low", "ci_high") and "estimate" in row and row.get("std_error") != 0
            return to_places(value, places_off_null([value], own) if is_limit and places is None else own)

        return self._amounts(key, head, form, options)

    def interval(
        self,
        key: str,
        head: str,
        low: str = "ci_low",
        high: str = "ci_high",
        places: int | None = None,
        null: float = 0,
        **options: Any,
    ) -> str:
        """An estimate and its limits in one cell, exported as three numbers."""
        fields = _IntervalFields(
            estimate=options.get("field") or key,
            low=low,
            high=high,
            null=null,
            say=self._say,
            pattern=self._pattern(key),
        )
        self._add(ColumnPlan(key, head, lambda _, row: fields.text(row, places), **options))
        return self.significant(low, "") + self.significant(high, "")

    def forest(
        self,
        head: str,
        estimate: str = "estimate",
        low: str = "ci_low",
        high: str = "ci_high",
        null: float = 0,
        log: bool = False,
        reference: float | None = None,
        over: str = "",
    ) -> str:
        """Draws each row's estimate and interval, with a line at `null` and a dashed one at `reference`."""
        if log and null <= 0:
            raise ValueError("a forest column on a log scale needs a null above zero, such as null=1")
        if reference is not None and (not isfinite(reference) or (log and reference <= 0)):
            reference = None
        pattern = "" if log else self._pattern("estimate")
        fields = _IntervalFields(
            estimate=estimate, low=low, high=high, null=float(null), say=self._say, pattern=pattern
        )
        return self._add(ForestPlan(head=str(head), fields=fields, reference=reference, log=bool(log), over=str(over)))
