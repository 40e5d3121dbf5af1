"""Rows that sum up other rows. A label only raises the question; the arithmetic answers it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Factor

_TOTAL = (
    "(?:grand |overall |sub[- ]?)?totals?|sum|(?:zwischen|gesamt)?summe|gesamt|insgesamt|totaal|totale|[合小总總][計计]"
)
_MEAN = "(?:grand |overall )?(?:mean|average)s?|avg|mittelwert|durchschnitt|moyenne|promedio|gemiddelde"
# Each statistic with the words that may stand beside a group's name, and those that must stand alone.
_WORDS = {
    "total": (_TOTAL, "all|overall"),
    "mean": (_MEAN, "平均|m[eé]dia"),
    "median": ("median", "q2"),
    "minimum": ("minimum", "min(?: value)?|lowest"),
    "maximum": ("maximum", "max(?: value)?|highest"),
    "sd": (r"std?\.? ?dev|standard deviation", r"s\.?d|std"),
    "count": ("count", "anzahl"),
}
_LABELS = {
    name: rf"(?:.*[ (])?(?:{beside})\.?(?:[ :()*,/].*)?|(?:{alone})[.:]?" for name, (beside, alone) in _WORDS.items()
}
_ANY_LABEL = rf"(?i)^\s*(?:{'|'.join(_LABELS.values())})\s*$"
# These are far more often levels, so they are tried only where they are no more common than the labels above.
_COMPANIONS = {
    "count": "n|obs|observations",
    "median": "50%",
    "lower quartile": r"25%|q1|1st qu|(?:lower|first) quartile",
    "upper quartile": r"75%|q3|3rd qu|(?:upper|third) quartile",
    "variance": "var|variance",
    "se": r"s\.?e\.?m?|std\.? ?err(?:or)?|standard error",
    "range": "range",
}
_ANY_COMPANION = rf"(?i)^\s*(?:{'|'.join(_COMPANIONS.values())})[.:]?\s*$"
_NEVER_A_NAME = re.compile(r"(?i)(grand |sub[- ]?)totals?\b|totals?:")
_STATISTICS: dict[str, Callable[[Array], float]] = {
    "total": np.sum,
    "mean": np.mean,
    "median": np.median,
    "minimum": np.min,
    "maximum": np.max,
    "sd": lambda values: values.std(ddof=1),
    "count": len,
    "lower quartile": lambda values: float(np.quantile(values, 0.25)),
    "upper quartile": lambda values: float(np.quantile(values, 0.75)),
    "variance": lambda values: values.var(ddof=1),
    "se": lambda values: values.std(ddof=1) / np.sqrt(len(values)),
    "range": np.ptp,
}
_VOTERS = 100
UNLABELLED = "unlabelled"


def is_label(text: str) -> bool:
    return bool(re.match(_ANY_LABEL, text))


def has_label(cells: pa.Array) -> bool:
    if not arrow.is_text(cells):
        return False
    texts = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    return bool(pc.any(pc.match_substring_regex(texts.cast(pa.string()), _ANY_LABEL)).as_py())


@dataclass(frozen=True)
class Summaries:
    """Rows are counted from 0, among all that the reader gives."""

    confirmed: dict[int, str] = field(default_factory=dict)
    """With the statistic that each holds."""
    doubtful: dict[int, str] = field(default_factory=dict)
    """With their labels."""
    columns: list[str] = field(default_factory=list)
    """Where the confirmed rows have their labels."""
    at_an_end: bool = False
    """Whether a rare label in the first or last row is left unconfirmed. It may sum up other files too."""


def _rounding(value: float) -> float:
    """Half a unit in the last place that the value is written with."""
    places = next((n for n in range(12) if abs(round(value, n) - value) <= 1e-13 * abs(value)), 12)
    return 0.5 * 10.0**-places


def _agrees(value: float, statistic: str, members: Array) -> bool:
    slack = _rounding(value)
    if statistic == "total":  # the members may have been rounded too, unless all are whole numbers
        slack = min(2 * slack * np.sqrt(len(members)), 0.002 * abs(value)) + (slack if slack < 0.5 else 0)
    elif statistic in ("minimum", "maximum", "count"):
        slack = min(slack, 0.002 * abs(value))
    return bool(abs(_STATISTICS[statistic](members) - value) <= slack + 1e-6 * abs(value))


def _is_as_large_as_a_total(value: float, members: Array) -> bool:
    size = abs(members.sum())
    return bool(0.8 * size < abs(value) < 1.5 * size or abs(value) > max(0.8 * size, 5 * np.abs(members).max()))


class _Sheet:
    def __init__(self, numbers: Array, labels: Sequence[Factor], suspects: Array) -> None:
        self.numbers, self.labels = numbers, labels
        self.is_case = np.ones(numbers.shape[1], bool)
        self.is_case[suspects] = False
        self.cases, self.suspects = np.flatnonzero(self.is_case), np.sort(suspects)

    @cached_property
    def _by_level(self) -> list[tuple[Array, Array, dict[str, int]]]:
        orders = [self.cases[np.argsort(factor.codes[self.cases], kind="stable")] for factor in self.labels]
        return [
            (order, factor.codes[order], {level: code for code, level in enumerate(factor.levels)})
            for order, factor in zip(orders, self.labels, strict=True)
        ]

    @cached_property
    def _breaks(self) -> Array:
        """Where in `cases` a run of them starts or ends."""
        return np.unique([0, *np.searchsorted(self.cases, self.suspects), len(self.cases)])

    def members(self, row: int, alone: bool) -> Iterator[Array]:
        """The sets of rows that a row may sum up: the run above, the run below, its group, and all."""
        at = int(np.searchsorted(self._breaks, np.searchsorted(self.cases, row)))
        for start in (at - 1, at):
            if 0 <= start < len(self._breaks) - 1:
                yield self.cases[self._breaks[start] : self._breaks[start + 1]]
        for factor, (order, codes, places) in zip(self.labels, self._by_level, strict=True):
            label = factor.levels[factor.codes[row]] if factor.codes[row] >= 0 else ""
            name = re.sub(rf"(?i)\b({_TOTAL}|{_MEAN})\b( for| of)?", "", label).strip(" :-()")
            if name in places:
                yield order[slice(*np.searchsorted(codes, [places[name], places[name] + 1]))]
        if alone:
            yield self.cases

    def _telling(self, row: int, members: Array) -> Iterator[tuple[float, Array]]:
        """The columns that can say something: not blank or zero, and not the key that the members share."""
        for column in self.numbers:
            values = column[members]
            values = values[~np.isnan(values)]
            if np.isfinite(column[row]) and np.count_nonzero(values) > 1 and (values != column[row]).any():
                yield float(column[row]), values

    def confirms(self, row: int, statistic: str, alone: bool) -> bool:
        return any(self._confirmed_by(row, statistic, members) for members in self.members(row, alone))

    def _confirmed_by(self, row: int, statistic: str, members: Array) -> bool:
        cells = list(self._telling(row, members))
        sums = [values for value, values in cells if _agrees(value, "total", values)]
        if statistic == UNLABELLED:
            return len(sums) >= max(2, len(cells) / 2) and len(members) > 2
        own = "mean" if statistic == "total" else statistic
        others = sum(_agrees(value, own, values) and not _agrees(value, "total", values) for value, values in cells)
        if others and others + len(sums) == len(cells) and len(members) > 2:
            return statistic != "total" or bool(sums) or others > 1
        # A row of totals may hold ratios and weighted means too.
        many = any(np.count_nonzero(values) >= 5 for values in sums)
        return statistic == "total" and (many or 2 * len(sums) > len(cells))

    def nearly_totals(self, row: int) -> bool:
        """As a total is when some of its members have been taken out of the file."""
        for members in self.members(row, alone=True):
            cells = list(self._telling(row, members))
            near = sum(_is_as_large_as_a_total(value, values) for value, values in cells)
            if len(members) >= 5 and near and 2 * near >= len(cells):
                return True
        return False

    def is_closing(self, row: int) -> bool:
        return bool(len(self.cases) and row > self.cases[-1])


def _suspects(labels: Sequence[Factor]) -> dict[tuple[str, int, bool], dict[int, str]]:
    """Rows with their labels. Those in one column with one statistic stand or fall together."""
    found: dict[tuple[str, int, bool], dict[int, str]] = defaultdict(dict)
    for place, factor in enumerate(labels):
        coded = arrow.mask(pc.match_substring_regex(pa.array(factor.levels, pa.string()), _ANY_LABEL))
        kinds = {}
        for code in np.flatnonzero(coded):
            label = factor.levels[code].strip()
            statistic = next((name for name, form in _LABELS.items() if re.fullmatch(f"(?i){form}", label)), "total")
            kinds[code] = statistic, place, bool(_NEVER_A_NAME.match(label))
        for row in np.flatnonzero(np.append(coded, False)[factor.codes]).tolist():
            found[kinds[factor.codes[row]]][row] = factor.levels[factor.codes[row]]
    return found


def _companions(labels: Sequence[Factor], most: int) -> dict[tuple[str, int, bool], dict[int, str]]:
    found: dict[tuple[str, int, bool], dict[int, str]] = {}
    for place, factor in enumerate(labels):
        coded = arrow.mask(pc.match_substring_regex(pa.array(factor.levels, pa.string()), _ANY_COMPANION))
        for code in np.flatnonzero(coded):
            label, rows = factor.levels[code].strip(" .:"), np.flatnonzero(factor.codes == code)
            for statistic, form in _COMPANIONS.items():
                if len(rows) <= most and re.fullmatch(f"(?i){form}", label):
                    found.setdefault((statistic, place, False), {}).update(dict.fromkeys(rows.tolist(), ""))
    return found


def find_summaries(numbers: Sequence[Array], labels: Sequence[Factor], unlabelled: Sequence[list[int]]) -> Summaries:
    """`unlabelled` holds further sets of rows to try as totals."""
    counters = [len(values) > 2 and (np.diff(values) == 1).all() for values in numbers]
    table = np.array([values for values, counts in zip(numbers, counters, strict=True) if not counts] or numbers)
    sets = _suspects(labels)
    labelled = {row for rows in sets.values() for row in rows}
    sets = _companions(labels, len(labelled)) | sets
    for place, further in enumerate(unlabelled):
        if bare := {row: "" for row in further if row not in labelled}:
            sets[UNLABELLED, place, False] = bare
    found = Summaries()
    open_sets = dict(sets)
    # First no suspect counts as a member. Then those that failed do, for `Average` may be a rating.
    for together in (True, False) if len(sets) > 1 else (True,):
        for key, rows in list(open_sets.items()):
            aside = {row for own in sets.values() for row in own} if together else {*rows, *found.confirmed}
            if _settle(_Sheet(table, labels, np.array(list(aside))), key[0], rows, found):
                del open_sets[key]
    sheet = _Sheet(table, labels, np.array([*labelled, *found.confirmed], int))
    for (statistic, _, never_a_name), rows in open_sets.items():
        found.doubtful.update(_doubts(sheet, statistic, rows, never_a_name))
    doubtful = {row: text for row, text in found.doubtful.items() if row not in found.confirmed}
    left = labelled - found.confirmed.keys()
    at_an_end = len(left) <= len(_WORDS) and not left.isdisjoint({0, table.shape[1] - 1})
    return Summaries(found.confirmed, doubtful, at_an_end=at_an_end)


def _settle(sheet: _Sheet, statistic: str, rows: Mapping[int, str], found: Summaries) -> bool:
    """Where under half of the rows with a label add up, it is a name, and those few are chance."""
    voters, few = list(rows)[:_VOTERS], len(rows) <= 3
    sole_case = len(sheet.cases) == 1 and statistic == "total" and _repeats_its_one_member(sheet, voters[0])
    if 2 * sum(sheet.confirms(row, statistic, few) for row in voters) < len(voters) and not sole_case:
        return False
    last = max(rows)
    for row, label in rows.items():
        if _repeats_its_one_member(sheet, row) or sheet.confirms(row, statistic, few or row in (voters[0], last)):
            found.confirmed[row] = "total" if statistic == UNLABELLED else statistic
        elif label:
            found.doubtful[row] = label
    return True


def _repeats_its_one_member(sheet: _Sheet, row: int) -> bool:
    alone = (members[0] for members in sheet.members(row, alone=False) if len(members) == 1)
    known = np.isfinite(sheet.numbers[:, row])
    return any((sheet.numbers[known, member] == sheet.numbers[known, row]).all() for member in alone)


def _doubts(sheet: _Sheet, statistic: str, rows: Mapping[int, str], never_a_name: bool) -> dict[int, str]:
    """Rows that do not add up, and yet are hardly cases."""
    if never_a_name:
        return dict(rows)
    voters = list(rows)[:_VOTERS]
    if statistic == "total" and 2 * sum(map(sheet.nearly_totals, voters)) >= len(voters):
        return dict(rows)
    closing = len(rows) == 1 and sheet.is_closing(voters[0]) and len(sheet.cases) >= 10
    plain = re.fullmatch(f"(?i)({_MEAN}|median):?", rows[voters[0]].strip())
    return dict(rows) if closing and plain else {}
