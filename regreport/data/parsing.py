"""One file, parsed piece by piece into clean, screened batches."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.config.schema import Data
from regreport.data import arrow
from regreport.data.batch import Batch
from regreport.data.cells import BadCell, Unsettled, is_currency
from regreport.data.cleaning import Cleaner, as_written
from regreport.data.columns import Column, file_labels
from regreport.data.levels import Spellings
from regreport.data.measures import SECONDS, SIXTIETHS
from regreport.data.readers import reading
from regreport.data.readers.source import Piece, Source
from regreport.data.screening import Tally
from regreport.data.summaries import Summaries, has_label
from regreport.data.survey import Spelling, survey
from regreport.data.totals import Largest, gather, has_blank, label_positions, subtotal_rows
from regreport.errors import DataError
from regreport.parallel import Pool
from regreport.wording import say

Screen = Callable[[Batch], tuple[Batch, Tally]]
_UNIT_NOTES = {SECONDS: "read_in_seconds", SIXTIETHS: "read_in_last_part"}


class _MaySumUp(Exception):
    """A row may sum up others, which only the whole file can show."""


@dataclass(frozen=True)
class Sifted:
    """What is kept of one piece of a file."""

    usable: Batch
    incomplete: Batch

    def moved(self, rows: int) -> "Sifted":
        """Numbered as if so many rows came before."""
        return Sifted(*(replace(batch, row=batch.row + rows) for batch in (self.usable, self.incomplete)))


@dataclass
class _Cleaned:
    rows: Sifted
    tally: Tally
    spellings: Spellings
    largest: Largest


@dataclass
class Parse:
    """It can be sent to a worker and run again there."""

    columns: Mapping[str, Column]
    settings: Data
    screen: Screen
    id: str | None
    incomplete: Callable[[Batch], Batch] | None = None
    """Picks the rows that the screen leaves out for a missing value, where they are wanted."""
    derive: Callable[[Batch], Batch] | None = None
    """Adds the columns that the file does not hold, before any row is screened."""
    modelled: frozenset[str] = frozenset()
    response: str | None = None
    """Set where rows that sum up others are to be left out."""
    numeric: frozenset[str] = frozenset()
    """Columns that the config declares to be numbers."""
    awaited: frozenset[str] = frozenset()
    """As for the `Cleaner`."""
    keep: Sequence[str] = ()
    """Columns for `Batch.kept`."""
    spelling: Spelling | None = None
    summaries: Summaries | None = None
    largest: Largest = field(default_factory=Largest)
    doubt: tuple[str, str, str] | None = None
    """The place, cause and remedy for a usable row that is hardly a case, unless other files add up to it."""
    tally: Tally = field(default_factory=Tally)
    spellings: Spellings = field(default_factory=Spellings)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)

    def batches(self, source: Source, pool: Pool, offset: int) -> Iterator[Batch | None]:
        """The usable rows of `sifted`."""
        return (piece.usable if piece else None for piece in self.sifted(source, pool, offset))

    def sifted(self, source: Source, pool: Pool, offset: int) -> Iterator[Sifted | None]:
        """None means: forget what came before. A late cell has changed how the file is to be read."""
        codes = {name: column.missing for name, column in self.columns.items()}
        self.value_labels = {name: file_labels(source, name) for name in self.columns}
        with reading(source.name):
            self.spelling = self.spelling or survey(source, self.settings, codes)
            while True:
                try:
                    yield from self._pieces(source, self.spelling, pool, offset)
                    return
                except Unsettled:
                    self.spelling = survey(source, self.settings, codes, thorough=True)
                except _MaySumUp:
                    self.summaries = gather(source, self.spelling, self.columns, pool).summaries()
                yield None

    def _pieces(self, source: Source, spelling: Spelling, pool: Pool, offset: int) -> Iterator[Sifted]:
        self._refuse_lists(source, spelling)
        columns = {name: column.as_labelled_in(source) for name, column in self.columns.items()}
        cleaner = Cleaner(
            columns, spelling, self.settings.percent, self.id, self.modelled, self.settings.codes == "ask", self.awaited
        )
        places = {source.position(name, "data"): column for name, column in columns.items()}
        watching = bool(self.response) and self.summaries is None
        watched = [place for place in label_positions(spelling) if place not in places] if watching else []
        copied = {name: source.position(name, "--keep") for name in self.keep}
        positions = list(dict.fromkeys([*places, *watched, *copied.values()]))
        plain = _plain_numbers(spelling, places, watched)
        pieces = source.pieces(positions, {place: plain[place] for place in plain if place not in copied.values()})

        def clean(numbered: tuple[int, Piece]) -> _Cleaned:
            index, piece = numbered
            raw = piece()
            kept = {name: as_written(raw[positions.index(place)], name) for name, place in copied.items()}
            raw[: len(places)] = map(partial(_encoded, self.id), raw, places.values())
            if watching and (any(map(has_label, raw)) or (spelling.complete and any(map(has_blank, raw)))):
                raise _MaySumUp
            whole, spellings = cleaner.batch(raw[: len(places)])
            opens_file = watching and index == 0
            if opens_file and self.response in whole.numbers and subtotal_rows(whole.numbers[self.response]):
                raise _MaySumUp
            whole = replace(self.derive(whole) if self.derive else whole, kept=kept)
            usable, tally = self.screen(whole)
            # An empty slice would keep the whole piece in memory.
            incomplete = self.incomplete(whole) if self.incomplete and tally.incomplete else whole[np.empty(0, int)]
            return _Cleaned(Sifted(usable, incomplete), tally, spellings, Largest.of(whole, self.response))

        summaries = self.summaries or Summaries()
        left_out = np.array(sorted(summaries.confirmed), int)
        self.tally, self.spellings, self.largest, self.doubt = Tally(), Spellings(), Largest(), None
        # With summary rows left out, the rest are numbered as in a file without them.
        doubtful = {row + 1 - int(np.searchsorted(left_out, row)): text for row, text in summaries.doubtful.items()}
        try:
            for done in pool.map(clean, enumerate(_without(pieces, left_out) if len(left_out) else pieces)):
                rows = done.rows.moved(self.tally.read)
                self.doubt = self.doubt or _first_doubt(source, rows.usable, doubtful)
                self.tally += done.tally
                self.spellings += done.spellings
                self.largest += done.largest
                yield rows.moved(offset) if offset else rows
        except BadCell as bad:
            index, name, cause, remedy = bad.args
            place = f"{source.name}, data row {self.tally.read + index + 1}, column {name}"
            raise DataError(place, cause, remedy) from None
        if watching and self.largest.is_total():
            raise _MaySumUp

    def _refuse_lists(self, source: Source, spelling: Spelling) -> None:
        for name, column in self.columns.items():
            if column.number and spelling.styles[name].choices and name not in self.numeric:
                cause = "Cells such as `1,2` may be decimals, or lists of answers."
                remedy = f"Set `variables.{name}.type: numeric` or `variables.{name}.type: categorical`."
                raise DataError(f"{source.name}, column {name}", cause, remedy)

    def notes(self) -> Iterator[str]:
        """How the cells were read, beyond what the reader says."""
        if not self.spelling:
            return
        numbers = {name: self.spelling.styles[name] for name, column in self.columns.items() if column.number}
        if any(style.decimal == "," for style in numbers.values()):
            yield say("read_decimal_commas")
        for name, style in numbers.items():
            if self.columns[name].date and style.day_first is not None:
                yield say("read_day_first" if style.day_first else "read_month_first", column=name)
            if style.unit and style.unit != "%" and not is_currency(style.unit):
                yield say(_UNIT_NOTES.get(style.unit, "read_in_unit"), column=name, unit=style.unit)
        if self.summaries and (kinds := Counter(self.summaries.confirmed.values())):
            yield say("read_summary_rows", count=kinds.total(), kinds=list(kinds))


def _encoded(id: str | None, cells: pa.Array, column: Column) -> pa.Array:
    """Once, for the search for labels and for the levels or keys. Ids do not repeat."""
    repeats = column.factor or (column.key and column.name != id)
    return pc.dictionary_encode(cells) if repeats and arrow.is_text(cells) else cells


def _plain_numbers(spelling: Spelling, used: Mapping[int, Column], watched: Sequence[int]) -> dict[int, str]:
    """The columns that a reader may parse as numbers itself, with their decimal marks."""
    places = [place for place, column in used.items() if not (column.factor or column.key or column.date)]
    places += [place for place in watched if spelling.by_position[place].kind == "number"]
    styles = {place: spelling.by_position[place] for place in places}
    return {place: style.decimal for place, style in styles.items() if style.decimal and not style.unit}


def _without(pieces: Iterator[Piece], rows: arrow.Array) -> Iterator[Piece]:
    start = 0
    for piece in pieces:
        raw = piece()
        kept = arrow.from_numpy(~np.isin(np.arange(start, start := start + len(raw[0])), rows))
        yield [cells.filter(kept) for cells in raw].copy


def _first_doubt(source: Source, batch: Batch, doubtful: Mapping[int, str]) -> tuple[str, str, str] | None:
    """One that the filter or a gap excludes does no harm."""
    for row in batch.row[np.isin(batch.row, list(doubtful))][:1].tolist() if doubtful else ():
        label = doubtful[row]
        cause = (
            f"It is labelled “{label}”, but the other rows do not add up to it."
            if label
            else "It is the sum of all other rows."
        )
        remedy = "Remove it, or leave it out with `data.filter`. If it is a real case, set `data.summary_rows: keep`."
        return f"{source.name}, data row {row}", cause, remedy
    return None


def check_agreement(spellings: Sequence[tuple[str, Spelling]], columns: Mapping[str, Column]) -> None:
    """A file that leaves its own numbers open must not be read unlike the others, or unlike the model's."""
    for name in (name for name, column in columns.items() if column.number):
        styles = [(file, own.styles[name]) for file, own in spellings]
        commas = columns[name].decimal_comma or any(style.decimal == "," for _, style in styles)
        currency = next((style.unit for _, style in styles if is_currency(style.unit)), "")
        for file, style in styles:
            if commas and style.assumed:
                cause = "A value such as 1.234 can be read in two ways, since other data here have decimal commas."
                raise DataError(f"{file}, column {name}", cause, "Set `data.decimal`, or save the files alike.")
            if is_currency(style.unit) and style.unit != currency:
                cause = f"It is in {style.unit}, but elsewhere {name} is in {currency}."
                raise DataError(f"{file}, column {name}", cause, "Write them all in one currency.")
