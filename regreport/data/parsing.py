"""One file, parsed piece by piece into clean, screened batches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from regreport.config.schema import Data
from regreport.data.batch import Batch
from regreport.data.cells import Unsettled
from regreport.data.cleaning import BadCell, Cleaner
from regreport.data.columns import Column
from regreport.data.readers import reading
from regreport.data.readers.source import Piece, Source
from regreport.data.screening import Tally
from regreport.data.survey import Spelling, survey
from regreport.errors import DataError
from regreport.parallel import Pool

Screen = Callable[[Batch], tuple[Batch, Tally]]


@dataclass
class _Largest:
    """A column's sum and its largest value, which is half of the sum where it is the total of the rest."""

    total: float = 0
    nonzero: int = 0
    value: float = 0
    row: int = 0
    """0 where that row is excluded anyway."""

    def __iadd__(self, other: "_Largest") -> "_Largest":
        top = max(self, other, key=lambda side: abs(side.value))
        return _Largest(self.total + other.total, self.nonzero + other.nonzero, top.value, top.row)


@dataclass
class Parse:
    """It can be sent to a worker and run again there."""

    columns: Mapping[str, Column]
    settings: Data
    screen: Screen
    id: str | None
    modelled: frozenset[str] = frozenset()
    summed: str | None = None
    """The column in which to look for a row of totals."""
    levels: frozenset[str] = frozenset()
    """Texts known to be levels, however much they look like missing markers."""
    spelling: Spelling | None = None
    tally: Tally = field(default_factory=Tally)

    def batches(self, source: Source, pool: Pool, offset: int) -> Iterator[Batch | None]:
        """None means: forget what came before. A late cell showed the first rows too few to settle the spelling."""
        codes = {name: column.missing for name, column in self.columns.items()}
        with reading(source.name):
            self.spelling = self.spelling or survey(source, self.settings, codes)
            try:
                yield from self._pieces(source, self.spelling, pool, offset)
            except Unsettled:
                yield None
                self.spelling = survey(source, self.settings, codes, thorough=True)
                yield from self._pieces(source, self.spelling, pool, offset)

    def _pieces(self, source: Source, spelling: Spelling, pool: Pool, offset: int) -> Iterator[Batch]:
        columns = {name: column.as_labelled_in(source) for name, column in self.columns.items()}
        spelling = replace(spelling, markers=spelling.markers - self.levels)
        cleaner = Cleaner(columns, spelling, self.settings.date_format, self.id, self.modelled)
        places = {name: source.position(name, "data") for name in columns}
        plain = {
            places[name]: spelling.decimals[name]
            for name, column in columns.items()
            if name in spelling.decimals
            and not (column.factor or column.key or column.date or name in spelling.percent)
        }

        def clean(piece: Piece) -> tuple[Batch, Tally, _Largest]:
            whole = cleaner.batch(piece())
            batch, tally = self.screen(whole)
            if not (self.summed in whole.numbers and len(whole)):
                return batch, tally, _Largest()
            values = np.nan_to_num(whole.numbers[str(self.summed)])
            top = int(np.abs(values).argmax())
            return (
                batch,
                tally,
                _Largest(values.sum(), int(np.count_nonzero(values)), values[top], (top + 1) * (top + 1 in batch.row)),
            )

        self.tally, largest = Tally(), _Largest()
        try:
            for batch, tally, own in pool.map(clean, source.pieces(list(places.values()), plain)):
                read = self.tally.read
                self.tally += tally
                largest += replace(own, row=own.row and own.row + read)
                yield replace(batch, row=batch.row + read + offset)
        except BadCell as bad:
            index, name, cause, remedy = bad.args
            raise DataError(
                f"{source.name}, data row {self.tally.read + index + 1}, column {name}", cause, remedy
            ) from None
        if largest.row and largest.nonzero > 5 and np.isclose(largest.total, 2 * largest.value, 1e-6, 0):
            remedy = f"Remove or filter out a row of totals. If it is a real case, give {self.summed} `type: numeric`."
            raise DataError(
                f"{source.name}, data row {largest.row}", f"Its {self.summed} is the sum of all other rows.", remedy
            )

    def habits(self) -> Iterator[str]:
        if not (spelling := self.spelling):
            return
        if any(column.number and spelling.decimals.get(name) == "," for name, column in self.columns.items()):
            yield "decimal commas"
        for name, column in self.columns.items():
            if column.date and name in spelling.day_first:
                yield f"{name} read {'day' if spelling.day_first[name] else 'month'} first"


def check_agreement(spellings: Sequence[tuple[str, Spelling]], columns: Mapping[str, Column]) -> None:
    """A file that leaves its own numbers open must not be read unlike the others, or unlike the model's."""
    for name in (name for name, column in columns.items() if column.number):
        commas = columns[name].decimal_comma or any(own.decimals.get(name) == "," for _, own in spellings)
        percents = any(name in own.percent for _, own in spellings)
        for file, own in spellings:
            if commas and name in own.assumed:
                cause = "A value such as 1.234 can be read in two ways, since other data here have decimal commas."
                raise DataError(f"{file}, column {name}", cause, "Set `data.decimal`, or save the files alike.")
            if percents and name not in own.percent and own.kinds[name]:
                raise DataError(
                    f"{file}, column {name}", "It has no percent signs, but another file does.", "Save them alike."
                )
