"""Values that are plainly codes for something missing. They stop the run until the config says what they are."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import read_date, read_number
from regreport.data.columns import Column
from regreport.data.rows import LIGHT, Greatest, Rows, Sums
from regreport.days import days_of
from regreport.text import count, day

_NO_ANSWER = re.compile(
    r"(?i)refus|declin|do(n['’]?t| not|es not) (know|apply)|prefer not|\bno (answer|response|data|opinion)|missing"
    r"|\bnot (applicable|asked|answered|stated|known|sure|ascertained|available|in universe|reported|recorded)"
    r"|non-?response|inapplicable|unknown|can['’]?t (say|choose)|\b(dk|na|n/a|n\.a|nap|iap|niu)\b"
    r"|(^|valid |legitimate )skip|skipped|no reply|did(n['’]?t| not) (answer|respond)|rather not|not interviewed"
    r"|^blank$|keine angabe|weiß nicht|verweigert|no sabe|no contesta|ne sait pas|sans réponse|weet niet|não sabe"
)
_EPOCHS = {
    float(days_of(date.fromisoformat(text)))
    for text in (
        *("0001-01-01", "1582-10-14", "1601-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1899-12-31"),
        *("1900-01-01", "1901-01-01", "1904-01-01", "1960-01-01", "1969-12-31", "1970-01-01"),
        *("2099-01-01", "2099-12-31", "2999-01-01", "2999-12-31", "9999-01-01", "9999-09-09", "9999-12-31"),
    )
}
_MOST_CODES, _VARIED = 6, 10


@dataclass(frozen=True)
class Suspect:
    column: str
    row: int
    text: str
    """The value as the config would name it."""
    cause: str


@dataclass
class _Others(Sums):
    """The values of a column that are left when the codes at its ends are set aside."""

    n: int
    ends: Greatest
    """Minus the least, and the greatest."""
    distinct: Greatest
    """Among the first few."""
    fractions: int

    @property
    def low(self) -> float:
        return float(-self.ends.value[0])

    @property
    def high(self) -> float:
        return float(self.ends.value[1])

    def gap(self, value: float) -> float:
        return max(self.low - value, value - self.high)

    def is_far(self, value: float, ranges: float) -> bool:
        return self.high > self.low and self.gap(value) >= ranges * (self.high - self.low)

    def lack_negatives(self, value: float) -> bool:
        """A negative value is far from a quantity that is never negative, however wide its range."""
        return value < 0 <= self.low < self.high and value != -self.high


def _digits(value: float) -> str:
    return f"{value:.7g}" if abs(value) < 1e5 else f"{value:.15g}"  # single precision holds 999.9 as 999.90002


def _nines(value: float, times: int, others: _Others) -> bool:
    """Not the year 99 after the years 92 to 95."""
    far = others.is_far(value, 1) and others.gap(value) > abs(value) / 10
    return others.n > 3 and (far or others.lack_negatives(value))


def _lone_nine(value: float, times: int, others: _Others) -> bool:
    """Among ratings, and too often to be the tail of a count."""
    return times >= max(3, others.n / 50) and not others.fractions and others.high <= 5 and others.is_far(value, 0.6)


def _round_negative(value: float, times: int, others: _Others) -> bool:
    if others.n < _VARIED or (value > -100 and times < 2):
        return False
    clear_gap = value <= -100 or others.gap(value) > max(2, (others.high - others.low) / 10)
    alone = times > 1 and others.distinct.value >= _VARIED and others.lack_negatives(value) and clear_gap
    return alone or others.is_far(value, 2)


def _epoch(value: float, times: int, others: _Others) -> bool:
    return others.gap(value) > 3650 and (others.high == others.low or others.is_far(value, 0.25))


_IsCode = Callable[[float, int, _Others], bool]
_SHAPES: tuple[tuple[str, _IsCode], ...] = (
    (r"-?(9+[6-9]|9+\.9+|7{3,}|8{3,})|-9|-(77|88)", _nines),
    (r"-999\.25|-?3276[78]|65535|-?214748364[78]", _nines),  # well logs, and the ends of integer types
    (r"[89]", _lone_nine),
    (r"-[1-9]0*", _round_negative),
)


def _rule_for(value: float, column: Column) -> _IsCode | None:
    """What it takes for a value of this shape to be a code. None where it has no such shape."""
    if column.date:
        return _epoch if np.floor(value) in _EPOCHS else None
    return next((rule for shape, rule in _SHAPES if re.fullmatch(shape, _digits(value))), None)


def _ends(names: Sequence[str], batch: Batch) -> Greatest:
    return Greatest(np.array([(-np.fmin.reduce(batch.numbers[n]), np.fmax.reduce(batch.numbers[n])) for n in names]))


def _others(name: str, aside: Sequence[float], batch: Batch) -> _Others:
    values = batch.numbers[name]
    values = values[~np.isin(values, aside) & ~np.isnan(values)]
    ends = np.array([-values.min(initial=np.inf), values.max(initial=-np.inf)])
    first = values[:500]
    return _Others(len(values), Greatest(ends), Greatest(len(np.unique(first))), int((first != np.rint(first)).sum()))


def _rows_with(name: str, value: float, batch: Batch) -> list[Array]:
    return [batch.row[batch.numbers[name] == value]]


def _holding(rows: Rows, name: str, value: float) -> Array:
    return np.concatenate(rows.reduce(partial(_rows_with, name, value), LIGHT))


def _is_real(value: float, column: Column) -> bool:
    if column.date:
        return any((found := read_date(text)) and np.floor(value) in found for text in column.real)
    return any((number := read_number(text)) and float(_digits(value)) in number[:2] for text in column.real)


def _far_codes(rows: Rows, column: Column, ends: Sequence[float]) -> Iterator[Suspect]:
    """Codes come in families, such as 997, 998 and 999, so they are taken off the ends one by one."""
    aside: list[float] = []
    others = None

    def is_shaped(end: float) -> bool:
        """8 is a code only beside 9, since doses and cylinders run 1, 2, 4, 8."""
        return bool(np.isfinite(end) and _rule_for(end, column)) and (end != 8 or 9 in aside)

    while len(aside) < _MOST_CODES and (shaped := list(filter(is_shaped, ends))):
        aside += shaped
        others = rows.reduce(partial(_others, column.name, aside), LIGHT)
        ends = others.low, others.high
    if not (others and others.n):
        return
    for value in sorted(set(aside), key=others.gap):
        found, rule = _holding(rows, column.name, value), _rule_for(value, column)
        if not (rule and rule(value, len(found), others)):
            others += _Others(len(found), Greatest(np.array([-value, value])), Greatest(0), 0)
        elif not _is_real(value, column):
            spell = day if column.date else _digits
            cause = (
                f"{spell(value)}, in {count(len(found), 'row')}, looks like a code for a missing value: "
                f"the others run from {spell(others.low)} to {spell(others.high)}."
            )
            yield Suspect(column.name, int(found.min()), spell(value), cause)


def _labelled_codes(rows: Rows, column: Column, labels: Mapping[str, str]) -> Iterator[Suspect]:
    for code, label in labels.items():
        value = number.with_dot if (number := read_number(code)) else None
        if value is None or not _NO_ANSWER.search(label) or _is_real(value, column):
            continue
        if len(found := _holding(rows, column.name, value)):
            cause = f"{code}, in {count(len(found), 'row')}, is labelled “{label}”, but would be fitted as a number."
            yield Suspect(column.name, int(found.min()), code, cause)


def find_codes(rows: Rows, columns: Sequence[Column], labels: Mapping[str, Mapping[str, str]]) -> list[Suspect]:
    """Those of the first column that has any. `labels` are the value labels that the files give."""
    if not columns:
        return []
    extremes = rows.reduce(partial(_ends, [column.name for column in columns]), LIGHT).value
    for column, (least, greatest) in zip(columns, extremes.tolist(), strict=True):
        found = [
            *_labelled_codes(rows, column, labels.get(column.name, {})),
            *_far_codes(rows, column, [-least, greatest]),
        ]
        if found:
            return found
    return []
