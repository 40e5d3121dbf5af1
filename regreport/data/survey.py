"""How a file writes its columns: their kind, decimal mark, unit, date order and missing markers."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from regreport.config.schema import Data
from regreport.data.cells import Calendar
from regreport.data.evidence import FEW_WORDS, MANY_NUMBERS, Evidence, evidence_of
from regreport.data.measures import SECONDS, SECONDS_IN, is_known_unit, is_plain_unit, same_unit
from regreport.data.readers.source import Source
from regreport.data.summaries import is_label

Kind = Literal["number", "date", "text"]
_LEADING_COLUMNS = 4  # of a typed file; a row of totals may have its label there
_FEW_UNITS = 3
_BAND_OR_SLOT = re.compile(r"(?i)[0-9]+(-| ?[ap]\.?m\.?)")


def _star_ratings(own: Evidence) -> bool:
    stars = [marker for marker in own.markers if set(marker) == {"*"}]
    return len(stars) > 1 and not (own.numbers or own.measures or own.dates)


def _dilutions(own: Evidence) -> bool:
    """`1:10` and `1:20` are no clock times."""
    return 0 < len(own.examples) < MANY_NUMBERS and all(text.startswith("1:") for text in own.examples)


def _bands_or_slots(own: Evidence) -> bool:
    """The ages `50-` and `55-` are no negative numbers, and meals at `10am` and `2pm` no quantity."""
    return 0 < len(own.examples) < MANY_NUMBERS and all(map(_BAND_OR_SLOT.fullmatch, own.examples))


def _units(own: Evidence) -> set[str]:
    """`45m` is in the same unit as `1h 30m`."""
    units = set(map(same_unit, own.units))
    return units - SECONDS_IN.keys() if SECONDS in units else units


def _in_one_unit(own: Evidence) -> bool:
    """An unknown word must follow every number, since `4 plus` among 1, 2 and 3 is no unit."""
    words = own.texts - sum(times for word, times in own.words.items() if is_label(word))
    may_be_names = len(own.examples) < MANY_NUMBERS and not any(map(is_plain_unit, own.units))
    if len(_units(own)) != 1 or words or own.dates or own.censored or may_be_names:
        return False
    return not own.numbers or all(map(is_known_unit, own.units))


def _measurements(own: Evidence) -> bool:
    """Many different numbers, however often `ND` or a second unit stands among them. The scan stops at those."""
    few_others = len(own.words) < FEW_WORDS and len(own.units) <= _FEW_UNITS and not own.dates > own.numbers
    return len(own.examples) >= MANY_NUMBERS and few_others


def _mostly_numbers(own: Evidence) -> bool:
    return own.numbers > 0 and own.numbers + own.censored >= own.texts + own.measures + own.dates


def _mostly_dates(own: Evidence) -> bool:
    return own.dates > own.texts + own.measures


def _has_text(own: Evidence) -> bool:
    return bool(own.texts or own.measures or own.censored)


_KINDS: tuple[tuple[Callable[[Evidence], bool], Kind], ...] = (
    (_star_ratings, "text"),
    (_dilutions, "text"),
    (_bands_or_slots, "text"),
    (_in_one_unit, "number"),
    (_measurements, "number"),
    (_mostly_numbers, "number"),
    (_mostly_dates, "date"),
    (_has_text, "text"),
)


def kind_of(own: Evidence) -> Kind | None:
    """By the first rule that applies. None while the column is empty."""
    return next((kind for applies, kind in _KINDS if applies(own)), None)


def _unit(own: Evidence) -> str:
    if _units(own) == {SECONDS} and own.measures >= own.numbers:
        return SECONDS
    usual = own.units if own.measures >= own.numbers or _in_one_unit(own) else own.signs
    return max(usual, key=lambda unit: (usual[unit], unit), default="")


@dataclass(frozen=True)
class _File:
    """What a column's neighbours show."""

    delimiter: str
    numeric: Evidence
    """Of all columns of numbers and dates."""
    in_use: Evidence


def _habit(own: Counter[str], file: Counter[str]) -> str | None:
    """The column's own, else the file's. None where nothing shows it, or both ways occur."""
    shown = list(+own or +file)
    return shown[0] if len(shown) == 1 else None


def _dots_may_be_thousands(own: Evidence) -> bool:
    """As with 1.026 beside 974."""
    return bool(0 < own.largest_open.value < own.largest_whole.value / 2)


def _decimal_mark(own: Evidence, file: _File) -> str | None:
    if not +file.numeric.decimal_marks and not +own.decimal_marks:
        doubtful = own.open_marks[","] or file.delimiter == ";" or _dots_may_be_thousands(own)
        return None if doubtful else "."
    mark = _habit(own.decimal_marks, file.numeric.decimal_marks)
    # `1,3` in an unused column may be a list, and is too little to turn 4.217 into 4217.
    if mark == "," and not (own.decimal_marks[","] or file.in_use.decimal_marks[","] or file.delimiter == ";"):
        return None
    return mark


def _may_list_choices(own: Evidence, file: _File) -> bool:
    """Every comma in the file is in a cell such as `1,3`, and they are not all halves."""
    commas = file.numeric.decimal_marks[","] - file.numeric.choices.total()
    only_choices = own.choices.total() == own.decimal_marks[","] and not own.open_marks[","]
    return only_choices and not commas and any(not text.endswith(",5") for text in own.choices)


def _pairs_among_dots(own: Evidence, file: _File) -> bool:
    """`3,1` in a file whose other decimals have dots."""
    return 0 < own.pairs == own.decimal_marks[","] and file.numeric.decimal_marks["."] > 0


@dataclass(frozen=True)
class Style:
    """How one column is written. None where its cells leave that open."""

    kind: Kind | None
    decimal: str | None
    day_first: bool | None
    unit: str
    assumed: bool
    """It may hold 1.234, which is taken for a decimal only because that is usual."""
    whole: bool
    """No cell of the file has shown a decimal mark yet, and none of this column's has a dot."""
    choices: bool
    """Its commas may join answers."""


def _style(own: Evidence, file: _File, given: str | None, more_may_follow: bool) -> Style:
    mark, order = given or _decimal_mark(own, file), _habit(own.date_orders, file.numeric.date_orders)
    usual = mark == "." and not given and not file.numeric.decimal_marks["."]
    return Style(
        kind=kind_of(own),
        decimal=mark,
        day_first=None if order is None else order == "day",
        unit=_unit(own),
        assumed=usual and (own.open_marks["."] > 0 or more_may_follow),
        whole=usual and more_may_follow and not own.open_marks["."],
        choices=not given and (_may_list_choices(own, file) or _pairs_among_dots(own, file)),
    )


@dataclass(frozen=True)
class Spelling:
    """How one file writes its cells."""

    by_position: dict[int, Style]
    styles: dict[str, Style]
    """Of the columns in use."""
    markers: frozenset[str]
    """Those that the file shows to mean missing, even among text."""
    complete: bool
    """Whether every row was looked at."""


def survey(source: Source, settings: Data, codes: Mapping[str, Sequence[str]], thorough: bool = False) -> Spelling:
    """`codes` has an entry for each column in use: its declared missing-value codes."""
    used = {source.position(name, "data"): name for name in codes}
    found, complete = _look(source, Calendar(settings.date_format), {p: codes[used[p]] for p in used}, thorough)
    telling = [found[position] for position in (used if source.typed else found)]
    numeric = [own for own in telling if kind_of(own) in ("number", "date")]
    file = _File(source.delimiter, _together(numeric), _together([found[position] for position in used]))
    more_may_follow = not (complete or source.typed)
    styles = {position: _style(own, file, settings.decimal, more_may_follow) for position, own in found.items()}
    markers = set(file.numeric.markers)
    if complete:
        markers |= source.bare_markers(set(_together(telling).markers) - markers)
    for marker in sorted(markers):
        source.note("read_missing_marker", marker=marker)
    return Spelling(styles, {name: styles[position] for position, name in used.items()}, frozenset(markers), complete)


def _look(
    source: Source, calendar: Calendar, codes: Mapping[int, Sequence[str]], thorough: bool
) -> tuple[dict[int, Evidence], bool]:
    every = range(len(source.columns))
    positions = sorted({*codes, *(every[:_LEADING_COLUMNS] if source.typed else every)})
    found = {position: Evidence() for position in positions}
    first, complete = source.head(positions)
    pieces = (piece() for piece in source.pieces(positions, {})) if thorough and not complete else [first]
    for columns in pieces:
        for position, column in zip(positions, columns, strict=True):
            found[position] += evidence_of(column, calendar, codes.get(position, ()))
    return found, complete or thorough


def _together(columns: Sequence[Evidence]) -> Evidence:
    total = Evidence()
    for own in columns:
        total.markers += own.markers
        total.decimal_marks += own.decimal_marks
        total.date_orders += own.date_orders
        total.choices += own.choices
    return total
