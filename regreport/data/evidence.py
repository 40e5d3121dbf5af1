"""What the cells of one column show, counted by kind. `survey` draws the conclusions."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.data import arrow
from regreport.data.cells import MARKERS, Calendar, Number, read_number
from regreport.data.measures import SECONDS, read_measure
from regreport.data.rows import Greatest, Sums

FEW_WORDS, MANY_NUMBERS = 4, 12
_DISTINCT_READ = 2_000  # of each piece; the scan itself still checks every cell
_CENSORED = re.compile(r"[<>≤≥~]=? ?[-+]?[0-9.,]+")
_PLAIN = r"^-?[0-9]+(\.[0-9]+)?$"
_SURELY_DECIMAL = r"^-?(\d+\.(\d\d?|\d{4,})|(0|\d{4,})\.\d+)$"


@dataclass
class Evidence(Sums):
    """Each count is of cells."""

    numbers: int = 0
    measures: int = 0
    """Numbers with a unit, clock times and durations."""
    dates: int = 0
    texts: int = 0
    censored: int = 0
    """Such as `<0.1`."""
    blanks: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    units: Counter[str] = field(default_factory=Counter)
    """Of measures."""
    signs: Counter[str] = field(default_factory=Counter)
    """Percent and currency signs."""
    words: Counter[str] = field(default_factory=Counter)
    """The first few texts."""
    examples: Counter[str] = field(default_factory=Counter)
    """The first few numbers and measures."""
    decimal_marks: Counter[str] = field(default_factory=Counter)
    """Of numbers that can be read in one way only."""
    open_marks: Counter[str] = field(default_factory=Counter)
    """Of numbers such as 1.234 and 1,234, where the mark may also set off thousands."""
    choices: Counter[str] = field(default_factory=Counter)
    """Numbers such as `1,3`, which may list two answers in ascending order."""
    pairs: int = 0
    """Of two different digits around a comma, in either order."""
    largest_whole: Greatest = field(default_factory=lambda: Greatest(0))
    largest_open: Greatest = field(default_factory=lambda: Greatest(0))
    """Of numbers such as 1.234, taken as decimals."""
    date_orders: Counter[str] = field(default_factory=Counter)
    """`day` or `month`: what comes first in dates that can be read in one way only."""


def evidence_of(column: pa.Array, calendar: Calendar, codes: Sequence[str] = ()) -> Evidence:
    """`codes` are the declared missing values, which show nothing."""
    found = Evidence(blanks=column.null_count)
    if not arrow.is_text(column):
        _count_typed(found, column)
        return found
    column = column.cast(pa.string())
    if codes:
        column = column.filter(pc.invert(pc.is_in(column, pa.array(codes, pa.string()))))
    if not calendar.pattern:  # with %Y%m%d, digits alone can be a date
        plain = pc.match_substring_regex(column, _PLAIN)
        _count_plain(found, column.filter(plain))
        column = column.filter(pc.invert(plain))
    indices, texts = arrow.encode(column)
    counts = np.bincount(indices + 1, minlength=len(texts) + 1)[1:]
    for position, (text, times) in enumerate(zip(map(str.strip, texts), counts.tolist(), strict=True)):
        if not text:
            found.blanks += times
        elif text in MARKERS:
            found.markers[text] += times
        elif text not in codes and position < _DISTINCT_READ:
            _count_text(found, text, times, calendar)
    return found


def _count_typed(found: Evidence, column: pa.Array) -> None:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    filled = len(column) - column.null_count
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        found.dates = filled
    elif pa.types.is_time(kind) or pa.types.is_duration(kind):
        found.measures, found.units = filled, +Counter({SECONDS: filled})
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        found.numbers = filled
    else:
        found.texts = filled


def _count_plain(found: Evidence, cells: pa.Array) -> None:
    """Most cells of most files, so they are counted without a loop."""
    if not len(cells):
        return
    decimal = arrow.mask(pc.match_substring_regex(cells, _SURELY_DECIMAL))
    whole = ~arrow.mask(pc.match_substring(cells, "."))
    either = ~(decimal | whole)
    found.numbers = len(cells)
    found.examples.update(cells[:500].unique()[:MANY_NUMBERS].to_pylist())
    found.decimal_marks["."], found.open_marks["."] = int(decimal.sum()), int(either.sum())
    sizes = np.abs(arrow.floats(cells))
    found.largest_whole = Greatest(sizes.max(where=whole, initial=0))
    found.largest_open = Greatest(sizes.max(where=either, initial=0))


def _count_text(found: Evidence, text: str, times: int, calendar: Calendar) -> None:
    date = calendar.read(text) if calendar.pattern else None
    if not date and (number := read_number(text)):
        found.numbers += times
        if number.unit:
            found.signs[number.unit] += times
        _count_marks(found, text, number, times)
    elif date := date or Calendar().read(text):
        found.dates += times
        if None in date:
            found.date_orders["day" if date.month_first is None else "month"] += times
    elif measure := read_measure(text):
        found.measures += times
        found.units[measure.unit] += times
        _count_marks(found, text, measure, times)
    elif _CENSORED.fullmatch(text):
        found.censored += times
    else:
        found.texts += times
        if len(found.words) < FEW_WORDS:
            found.words[text] += times


def _count_marks(found: Evidence, text: str, number: Number, times: int) -> None:
    if len(found.examples) < MANY_NUMBERS:
        found.examples[text] += times
    if number.with_dot is None or number.with_comma is None:
        found.decimal_marks["," if number.with_dot is None else "."] += times
    elif number.with_dot == number.with_comma:
        found.largest_whole += Greatest(abs(number.with_dot))
    elif "," in text:
        found.open_marks[","] += times
    else:
        found.open_marks["."] += times
        found.largest_open += Greatest(abs(number.with_dot))
    if (pair := re.fullmatch(r"([1-9][0-9]?), ?([1-9][0-9]?)", text)) and int(pair[1]) < int(pair[2]):
        found.choices[text] += times
    if re.fullmatch(r"([1-9]),(?!\1)[1-9]", text):
        found.pairs += times
