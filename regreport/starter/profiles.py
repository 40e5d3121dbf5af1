"""What each column holds, and what that alone says of its place in a model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from regreport import limits
from regreport.config.schema import Config, Data, Variable
from regreport.data import arrow
from regreport.data.cells import Calendar, level_order, read_level
from regreport.data.evidence import Evidence, evidence_of
from regreport.data.readers import find_files, open_file, reading
from regreport.data.summaries import is_label
from regreport.data.survey import kind_of
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import ConfigError, DataError
from regreport.text import count, fold, percent

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number|index|obs|order|rownames?|pid|seqn|u?subjid)\W*$)|[a-z]I[dD]$"
)
_CLUSTER_NAME = re.compile(
    r"(?i:(^|[\W_])id$|^(subject|patient|participant|firm|school|site|cluster|person|idcode|nr)$)|[a-z]I[dD]$"
)
_UNIT_NAME = re.compile(r"(?i)^(state|country|county|company|household|store)$")
_LEVELS_TO_ABSORB = 10
_DIGITS = re.compile(r"[0-9]{1,9}")
_CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(sub)?(code|class|type|category|zone|region|district|zip|zipcode|postcode|race|occupation|industry)$)"
    r"|[a-z](Code|Class|Type)$"
)
_MOST_LEVELS, _MOST_MISSING, _DISTINCT_KEPT = 50, 0.3, 500
_RARE_SHARE, _ENOUGH_OTHERS = 0.02, 100
"""A column hardly varies if fewer rows than both differ from its commonest value."""
_RAREST_LEVEL, _ROWS_PER_RARE_ROW = 10, 50
NONE = "(none)"
_MOST_CODES, _ROWS_FOR_A_CODE = 8, 3
_REPEATED_ID = "looks like an id that repeats; see model.cluster"
REPEATED_DATES = "dates that repeat; see split.method: time"


@dataclass(frozen=True)
class Fill:
    value: str
    why: str


def rare_below(rows: int) -> int:
    """In a small table, every level is small."""
    return min(_RAREST_LEVEL, rows // _ROWS_PER_RARE_ROW)


class _Profile:
    """What one column holds, over the whole file."""

    def __init__(self, name: str) -> None:
        self.name, self.rows, self.nested = name, 0, False
        self.evidence, self.counts = Evidence(), Counter[str]()
        self.unique = True
        """Within each piece. Past `_DISTINCT_KEPT` values, `counts` stops growing."""

    def add(self, cells: pa.Array, settings: Data, codes: Sequence[str]) -> None:
        self.rows += len(cells)
        self.nested |= pa.types.is_nested(cells.type)
        if self.nested:
            return
        self.evidence += evidence_of(cells, Calendar(settings.date_format), codes)
        self.unique = self.unique and len(cells.unique()) == len(cells)
        if len(self.counts) < _DISTINCT_KEPT:
            indices, values = arrow.encode(cells)
            for value, times in zip(values[:_DISTINCT_KEPT], np.bincount(indices + 1)[1:].tolist(), strict=False):
                self.counts[read_level(value)] += times

    @property
    def _absent(self) -> set[str]:
        return {"", *(self.evidence.markers if kind_of(self.evidence) != "text" else ["NA"])}

    @property
    def values(self) -> list[str]:
        absent = self._absent
        return [value for value, times in self.counts.items() if times and value not in absent]

    def holds_codes(self, is_focus: bool) -> bool:
        """A few whole numbers, such as sites 1 to 4. A focus with a few doses, or with two values, has groups too."""
        values = self.values
        few = len(values) <= min(_MOST_CODES, self.rows // _ROWS_FOR_A_CODE)
        coded = is_focus or (len(values) > 2 and all(map(str.isdigit, values)))
        return kind_of(self.evidence) == "number" and few and coded

    def is_named_as_code(self) -> bool:
        """Where there is no focus, a few whole numbers are more often a count or a rating, which a slope suits."""
        values = self.values
        few = 2 < len(values) <= min(_MOST_LEVELS, self.rows // _ROWS_FOR_A_CODE)
        return bool(_CODE_NAME.search(self.name)) and few and all(map(str.isdigit, values))

    @property
    def gaps(self) -> int:
        return self.evidence.blanks + sum(self.evidence.markers[marker] for marker in self._absent)

    @property
    def rarest(self) -> int:
        return min((self.counts[value] for value in self.values), default=0)

    def _hardly_varies(self, gaps_are_a_level: bool) -> bool:
        commonest = max((self.counts[value] for value in self.values), default=0)
        others = self.rows - (max(commonest, self.gaps) if gaps_are_a_level else commonest + self.gaps)
        return others < min(_RARE_SHARE * self.rows, _ENOUGH_OTHERS)

    def fill(self, is_category: bool) -> Fill:
        gaps = count(self.gaps, "gap")
        if not is_category:
            return Fill("median", gaps)
        if self.gaps < rare_below(self.rows) or self.gaps < FEWEST_ROWS:
            return Fill("mode", f"{gaps}, too few for a level of their own")
        return Fill(NONE, f"{gaps}, which may mean that there is none")

    def names_units(self) -> bool:
        """Persons, firms or the like, each with several rows."""
        named = _CLUSTER_NAME.search(self.name) or _UNIT_NAME.search(self.name)
        return bool(named) and not self.unique and _LEVELS_TO_ABSORB <= len(self.values) <= self.rows / 2

    def fault_as_focus(self) -> str:
        """Gaps are none, since the report shows what is lost."""
        levels = len(self.values)
        faults = {
            "does not hold plain values": self.nested,
            "is empty": not levels,
            "has the same value in every row": levels == 1,
            "names rows, with a different value in each": self.verdict() == "id" or (self.unique and self.is_text),
            f"has more than the limit of {limits.FOCUS_LEVELS} levels": self.is_text and levels > limits.FOCUS_LEVELS,
        }
        return next((fault for fault, applies in faults.items() if applies), "")

    @property
    def is_text(self) -> bool:
        return kind_of(self.evidence) == "text"

    def verdict(self, fills: bool = False) -> str:
        """`id`, `order`, a reason to leave the column out, or nothing."""
        if self.nested:
            return "not a plain column"
        kind, values, empty = kind_of(self.evidence), self.values, self.gaps / self.rows
        gaps_are_a_level = fills and self.is_text and bool(values) and self.fill(is_category=True).value == NONE
        counting = len(values) > 2 and values[:50] == [str(n + 1) for n in range(len(values[:50]))]
        many = len(values) > max(min(_MOST_LEVELS, self.rows // 4), 3)
        words = self.evidence.censored or not all(map(is_label, self.evidence.words))
        reasons = {
            f"{percent(empty)} empty": empty >= (1 - _RARE_SHARE if gaps_are_a_level else _MOST_MISSING),
            "constant": len(values) == 1 and not gaps_are_a_level,
            "order" if self.unique else REPEATED_DATES: kind == "date",
            "id": self.unique and (counting or _ID_NAME.search(self.name)),
            "free text, or too many levels": kind == "text" and many,
            _REPEATED_ID: kind == "number" and _CLUSTER_NAME.search(self.name),
            "mixes numbers and text": kind == "number" and words,
            "nearly constant": fills and self._hardly_varies(gaps_are_a_level),
        }
        return next((reason for reason, applies in reasons.items() if applies), "")


@dataclass(frozen=True)
class Look:
    """Names are as the file spells them."""

    response: str
    focus: str | None
    rows: int
    verdicts: dict[str, str]
    """For each column but the response, with the focus first."""
    coded: dict[str, list[str]]
    """The values of the numeric columns that are better taken as categories."""
    grouping: list[str]
    """Columns with few enough values to form subgroups."""
    units: list[str]
    fills: dict[str, Fill]
    rarest: dict[str, int]
    """For each category, the rows in its smallest level."""


def _is_later(name: str, response: str, focus: str) -> bool:
    """As `week8` is than `week4`. Where the focus is named alike, the numbers only count the columns."""
    stems = [_DIGITS.sub("#", own) for own in (name, response, focus)]
    times, outcome = (list(map(int, _DIGITS.findall(own))) for own in (name, response))
    return stems[0] == stems[1] != stems[2] and times > outcome


def unusable_focus(focus: str, fault: str) -> ConfigError:
    return ConfigError("--focus", f"{focus} {fault}.", "Name the treatment or exposure whose effect you want.")


def look_at(config: Config, response: str, focus: str | None) -> Look:
    name, path = next(iter(find_files(config, config.data.path, "DATA").items()))
    source = open_file(path, name, config.data, [response])
    response = source.columns[source.position(response, "--response")]
    if focus is not None and (focus := source.columns[source.position(focus, "--focus")]) == response:
        raise unusable_focus(focus, "is the response")
    profiles = [_Profile(column) for column in source.columns]
    declared = {fold(column): variable for column, variable in config.variables.items()}
    shared = config.data.missing if isinstance(config.data.missing, list) else []
    with reading(name):
        for piece in source.pieces(range(len(profiles)), {}):
            for profile, cells in zip(profiles, piece(), strict=True):
                profile.add(cells, config.data, shared)
    if not (rows := profiles[0].rows):
        raise DataError(name, "It has no rows.", "Check the file.")
    verdicts, coded, fills, rarest = {focus: ""} if focus else {}, {}, {}, {}
    may_fill = not focus and not config.model.impute  # a filled covariate is only partly adjusted for
    for own in (own for own in profiles if own.name and fold(own.name) != fold(response)):
        variable = declared.get(fold(own.name), Variable())
        settled = variable.type or variable.levels or variable.reference or variable.per
        if not settled and (own.holds_codes(own.name == focus) if focus else own.is_named_as_code()):
            coded[own.name] = sorted(own.values, key=level_order)
        is_category = variable.type == "categorical" or (own.is_text and not variable.type) or own.name in coded
        if is_category:
            rarest[own.name] = own.rarest
        if may_fill and own.gaps and variable.fill is None and kind_of(own.evidence) != "date":
            fills[own.name] = own.fill(is_category)
        if own.name == focus:
            if not settled and (fault := own.fault_as_focus()):
                raise unusable_focus(focus, fault)
        elif source.is_saved_index(own.name):
            verdicts[own.name] = "id" if own.unique else "a saved index"
        elif len(source.matches(own.name)) > 1:
            verdicts[own.name] = "the name is used twice"
        elif focus and _is_later(own.name, response, focus):
            verdicts[own.name] = "seems to be measured after the response"
        else:
            why = "" if fold(own.name) in declared else own.verdict(may_fill)
            verdicts[own.name] = "" if why == _REPEATED_ID and own.name in coded else why  # a few sites are strata
    grouping = [own.name for own in profiles if len(own.values) <= _MOST_CODES]
    return Look(
        response=response,
        focus=focus,
        rows=rows,
        verdicts=verdicts,
        coded=coded,
        grouping=grouping,
        units=[own.name for own in profiles if own.names_units() and own.name not in (response, focus)],
        fills=fills,
        rarest=rarest,
    )
