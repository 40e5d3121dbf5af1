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
_TOTAL = re.compile(r"(?i)(sub-?|grand |overall )?(totals?|sum|summe|gesamt)\b")
_FEW_WORDS, _MANY_NUMBERS = 4, 12
_DISTINCT_READ = 2_000  # of each piece; the scan itself still checks every cell


@dataclass
class Evidence(Sums):
    seen: Counter[str] = field(default_factory=Counter)
    markers: Counter[str] = field(default_factory=Counter)
    blanks: int = 0
    words: Counter[str] = field(default_factory=Counter)
    """The first few texts that are neither numbers nor dates."""

    @property
    def kind(self) -> str | None:
        """`number`, `date` or `text`; None while the column is empty."""
        seen = self.seen
        coded = seen["varied"] and len(self.words) < _FEW_WORDS  # measurements, however often `ND` stands among them
        if seen["number"] and (coded or seen["number"] + seen["censored"] >= seen["text"] + seen["date"]):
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
        seen["varied"] = len(arrow.take(column, np.flatnonzero(plain)[:500]).unique()) >= _MANY_NUMBERS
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
            for sign in (signs := _signs(text, settings.date_format)):
                seen[sign] += times
            if "text" in signs and len(found.words) < _FEW_WORDS:
                found.words[text] += times
    return found


def _signs(text: str, date_format: str | None) -> list[str]:
    date = read_date(text, date_format) if date_format else None
    if not date and (number := read_number(text)):
        signs = ["number", *["%"] * (number.unit == "%")]
        if number.with_dot is None or number.with_comma is None:
            return [*signs, "comma" if number.with_dot is None else "dot"]
        return signs if number.with_dot == number.with_comma else [*signs, "1,234" if "," in text else "1.234"]
    if date := date or read_date(text):
        only = ["day first"] * (date.month_first is None) + ["month first"] * (date.day_first is None)
        return ["date", *only]
    return ["censored"] if _CENSORED.fullmatch(text) else ["text", *["total"] * bool(_TOTAL.match(text))]


@dataclass(frozen=True)
class Spelling:
    """How one file writes its cells. A column with no entry has not shown its habit."""

    kinds: dict[str, str | None]
    decimals: dict[str, str]
    day_first: dict[str, bool]
    markers: frozenset[str]
    complete: bool
    """Whether every row was looked at."""
    assumed: set[str]
    """Columns that may hold `1.234`, which is taken for a decimal only because that is usual."""
    percent: set[str]
    totals: list[str]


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
    in_use = sum((found[position].seen for position in used), Counter[str]())
    decimals, day_first, assumed, complete = {}, {}, set(), complete or thorough
    for position, name in used.items():
        seen = found[position].seen
        usual = "dot" if not seen["1,234"] and source.delimiter != ";" else None
        with suppress(LookupError):
            mark = settings.decimal or {"dot": ".", "comma": ","}[_habit(seen, whole, "dot", "comma", usual)]
            # `1,3` in an unused column may be a list, and is too little to turn 4.217 into 4217.
            if settings.decimal or mark == "." or in_use["comma"] or source.delimiter == ";":
                decimals[name] = mark
            if (
                mark == "."
                and not (settings.decimal or whole["dot"])
                and (seen["1.234"] or not (complete or source.typed))
            ):
                assumed.add(name)
        with suppress(LookupError):
            day_first[name] = _habit(seen, whole, "day first", "month first", None) == "day first"
    present = {marker for evidence in found.values() for marker in evidence.markers}
    markers = {marker for evidence in numeric for marker in evidence.markers}
    markers |= source.bare_markers(present - markers) if complete else set()
    for marker in sorted(markers):
        source.note(f"“{marker}” read as missing")
    kinds = {name: found[position].kind for position, name in used.items()}
    percent = {name for position, name in used.items() if found[position].seen["%"]}
    totals = [
        source.columns[p]
        for p, own in found.items()
        if 0 < 3 * own.seen["total"] <= own.seen["text"] + own.seen["number"]
    ]
    return Spelling(kinds, decimals, day_first, frozenset(markers), complete, assumed, percent, totals)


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
