"""What a file's cells show about its columns: their kind, decimal mark, date order and missing markers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.config.schema import Data
from regreport.data import arrow
from regreport.data.cells import MARKERS, read_date, read_number
from regreport.data.readers.source import Source
from regreport.data.rows import Sums

_CENSORED = re.compile(r"[<>≤≥~]=? ?[-+]?[0-9.,]+")
_DISTINCT_READ = 2_000  # of each piece; the scan itself still checks every cell


@dataclass
class Evidence(Sums):
    seen: Counter[str] = field(default_factory=Counter)
    markers: Counter[str] = field(default_factory=Counter)
    blanks: int = 0

    @property
    def kind(self) -> str | None:
        """`number`, `date` or `text`; None while the column is empty."""
        seen = self.seen
        if seen["number"] and seen["number"] + seen["censored"] >= seen["text"] + seen["date"]:
            return "number"
        if seen["date"] > seen["text"]:
            return "date"
        return "text" if seen["text"] or seen["censored"] else None


def evidence_of(column: pa.Array, settings: Data, codes: Sequence[str] = ()) -> Evidence:
    found = Evidence(blanks=column.null_count)
    seen = found.seen
    if not arrow.is_text(column):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        dated = pa.types.is_date(kind) or pa.types.is_timestamp(kind)
        numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
        seen["date" if dated else "number" if numeric else "text"] = len(column) - column.null_count
        return found
    column = column.cast(pa.string())
    plain = arrow.mask(pc.match_substring_regex(column, r"^-?[0-9]+(\.[0-9]+)?$"))
    if plain.any() and not (codes or settings.date_format):
        seen["number"] = int(plain.sum())
        for sign, pattern in (
            ("dot", r"^-?(\d+\.(\d\d?|\d{4,})|(0|\d{4,})\.\d+)$"),
            ("1.234", r"^-?\d+\.\d{3}$"),
        ):
            seen[sign] = int(arrow.mask(pc.match_substring_regex(column, pattern)).sum())
        column = arrow.take(column, np.flatnonzero(~plain))
    indices, texts = arrow.encode(column)
    counts = np.bincount(indices + 1, minlength=len(texts) + 1)[1:]
    for position, (raw, times) in enumerate(zip(texts, counts.tolist(), strict=True)):
        text = raw.strip()
        if not text:
            found.blanks += times
        elif text in MARKERS:
            found.markers[text] += times
        elif text not in codes and position < _DISTINCT_READ:
            for sign in _signs(text, settings.date_format):
                seen[sign] += times
    return found


def _signs(text: str, date_format: str | None) -> list[str]:
    date = read_date(text, date_format) if date_format else None
    if not date and (number := read_number(text)):
        if number.with_dot == number.with_comma:
            return ["number"]
        if number.with_dot is None or number.with_comma is None:
            return ["number", "comma" if number.with_dot is None else "dot"]
        return ["number", "1,234" if "," in text else "1.234"]
    if date := date or read_date(text):
        only = ["day first"] * (date.month_first is None) + ["month first"] * (date.day_first is None)
        return ["date", *only]
    return ["censored" if _CENSORED.fullmatch(text) else "text"]


@dataclass(frozen=True)
class Spelling:
    """How one file writes its cells. A column with no entry has not shown its habit."""

    kinds: dict[str, str | None]
    decimals: dict[str, str]
    day_first: dict[str, bool]
    markers: frozenset[str]
    complete: bool
    """Whether every row was looked at."""


def survey(source: Source, settings: Data, codes: Mapping[str, Sequence[str]], thorough: bool = False) -> Spelling:
    """`codes` has an entry for each column in use: its declared missing-value codes."""
    used = {source.position(name, "data"): name for name in codes}
    positions = list(used) if source.typed else list(range(len(source.columns)))

    def look(columns: list[pa.Array]) -> None:
        for position, column in zip(positions, columns, strict=True):
            found[position] += evidence_of(column, settings, codes.get(used.get(position, ""), ()))

    found = {position: Evidence() for position in positions}
    first, complete = source.head(positions)
    if thorough and not complete:
        for piece in source.pieces(positions, {}):
            look(piece())
    else:
        look(first)
    numeric = [evidence for evidence in found.values() if evidence.kind in ("number", "date")]
    whole = sum((evidence.seen for evidence in numeric), Counter[str]())
    decimals, day_first = {}, {}
    for position, name in used.items():
        seen = found[position].seen
        with suppress(LookupError):
            usual = "dot" if not seen["1,234"] and source.delimiter != ";" else None
            decimals[name] = settings.decimal or {"dot": ".", "comma": ","}[_habit(seen, whole, "dot", "comma", usual)]
        with suppress(LookupError):
            day_first[name] = _habit(seen, whole, "day first", "month first", None) == "day first"
    markers = source.markers.union(*(evidence.markers for evidence in numeric))
    for marker in sorted(markers & {marker for evidence in found.values() for marker in evidence.markers}):
        source.note(f"“{marker}” read as missing")
    kinds = {name: found[position].kind for position, name in used.items()}
    return Spelling(kinds, decimals, day_first, frozenset(markers), complete or thorough)


def _habit(column: Counter[str], file: Counter[str], one: str, other: str, usual: str | None) -> str:
    """The column's own habit, else the file's, else the usual one."""
    for seen in (column, file):
        if seen[one] and seen[other]:
            raise LookupError
        if seen[one] or seen[other]:
            return one if seen[one] else other
    if usual is None:
        raise LookupError
    return usual
