"""The one parse of the source, into usable rows and an account of the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport.config.schema import Config
from regreport.data import arrow
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.cells import Unsettled, read_level
from regreport.data.cleaning import BadCell, Cleaner
from regreport.data.columns import Column, missing_codes, plan_columns
from regreport.data.readers import reading
from regreport.data.readers.source import Piece, Source
from regreport.data.rows import Part, Rows, stored
from regreport.data.screening import Group, Tally, check_groups, screen
from regreport.data.store import Store
from regreport.data.survey import Spelling, survey
from regreport.data.usage import Usage, find_usage
from regreport.errors import DataError
from regreport.parallel import Pool

Opener = Callable[[], Source]
Screen = Callable[[Batch], tuple[Batch, Tally]]


@dataclass(frozen=True)
class Reading:
    """How one file was read."""

    name: str
    rows: int
    notes: list[str]


@dataclass(frozen=True)
class Table:
    rows: Rows
    usage: Usage
    columns: dict[str, Column]
    tally: Tally
    readings: list[Reading]
    group: Group = ()


def scan(config: Config, files: Sequence[Opener], test_files: Sequence[Opener], pool: Pool, store: Store) -> Table:
    first = files[0]()
    usage = find_usage(config, first)
    codes = missing_codes(config, usage)
    spelling, columns = _plan(config, usage, first, files[1:])
    modelled = frozenset(name for formula in usage.formulas for name in formula.predictors)
    jobs = []
    for index, opener in enumerate([*files, *test_files]):
        side = float(index >= len(files)) if test_files else None
        cleaner = Cleaner(columns, spelling, config.data.date_format, usage.id, modelled)
        screener = partial(screen, usage=usage, columns=columns, side=side)
        jobs.append(_File(opener, cleaner, screener, partial(survey, settings=config.data, codes=codes)))

    tally, readings, parts = Tally(), [], list[Part]()
    if pool.remote:
        for job, own, how in pool.map(_count, jobs):
            parts.append(partial(_reread, job, tally.read))
            tally += own
            readings.append(how)
    else:
        for index, job in enumerate(jobs):
            source = job.open() if index else first
            kept: list[Part] = []

            def keep(batch: Batch, kept: list[Part] = kept) -> None:
                kept.append(partial(stored, store.keep(batch)))

            _, own, how = job.read(source, pool, tally.read, keep, kept.clear, surveyed=not index)
            parts += kept
            tally += own
            readings.append(how)
    check_groups(len({group for group, _ in tally.counts}))
    return Table(Rows(parts, pool, store), usage, columns, tally, readings)


def _plan(config: Config, usage: Usage, first: Source, later: Sequence[Opener]) -> tuple[Spelling, dict[str, Column]]:
    codes = missing_codes(config, usage)
    with reading(first.name):
        spelling = survey(first, config.data, codes)
        if None in spelling.kinds.values():
            spelling = survey(first, config.data, codes, thorough=True)
        labelled = _fully_labelled(first, codes)
    kinds = dict(spelling.kinds)
    for opener in later:
        if empty := {name: codes[name] for name in kinds if kinds[name] is None}:
            kinds |= survey(opener(), config.data, empty, thorough=True).kinds
    columns = plan_columns(config, usage, first, kinds, labelled)
    for name in usage.formula.response.names:
        declared = name in usage.variables and usage.variables[name].type
        if kinds[name] == "text" and columns[name].number and not declared:
            remedy = "Linear regression explains a number. Choose another response, or code this one as 0 and 1."
            raise DataError("model", f"The response {name} holds text, not numbers.", remedy)
    return spelling, columns


def _fully_labelled(source: Source, codes: Mapping[str, Sequence[str]]) -> set[str]:
    positions = {name: source.position(name, "data") for name in codes}
    labels = {name: source.value_labels.get(source.columns[place]) for name, place in positions.items()}
    allowed = {name: {"", *known, *codes[name]} for name, known in labels.items() if known}
    labelled = set(allowed)
    for piece in source.pieces([positions[name] for name in allowed], {}) if allowed else ():
        for name, cells in zip(allowed, piece(), strict=True):
            if name in labelled and not set(map(read_level, arrow.encode(cells)[1])) <= allowed[name]:
                labelled.remove(name)
    return labelled


def typed_pieces(source: Source, cleaner: Cleaner, then: Screen, pool: Pool) -> Iterator[tuple[Batch, Tally, Array]]:
    """Each piece, cleaned and screened, with its rows numbered from the start of the file."""
    places = {name: source.position(name, "data") for name in cleaner.columns}
    decimals = {
        places[name]: mark
        for name, column in cleaner.columns.items()
        if (mark := cleaner.spelling.decimals.get(name)) and not (column.factor or column.key or column.date)
    }

    def clean(piece: Piece) -> tuple[Batch, Tally, Array]:
        batch = cleaner.batch(piece())
        ends = [(np.nansum(values), values[-1]) for values in list(batch.numbers.values())[:2] if len(values)]
        return *then(batch), np.array(ends)

    read = 0
    with reading(source.name):
        try:
            for batch, tally, ends in pool.map(clean, source.pieces(list(places.values()), decimals)):
                yield replace(batch, row=batch.row + read), tally, ends
                read += tally.read
        except BadCell as bad:
            index, name, cause, remedy = bad.args
            raise DataError(f"{source.name}, data row {read + index + 1}, column {name}", cause, remedy) from None


@dataclass(frozen=True)
class _File:
    open: Opener
    cleaner: Cleaner
    screen: Screen
    survey: Callable[..., Spelling]

    def read(
        self,
        source: Source,
        pool: Pool,
        offset: int,
        keep: Callable[[Batch], object],
        forget: Callable[[], object],
        surveyed: bool = False,
    ) -> tuple["_File", Tally, Reading]:
        with reading(source.name):
            spelling = self.cleaner.spelling if surveyed else self.survey(source)
        job = replace(self, cleaner=replace(self.cleaner, spelling=spelling))
        tally, total, last, last_row = Tally(), np.zeros(1), np.empty(0), 0
        try:
            for batch, own, ends in typed_pieces(source, job.cleaner, self.screen, pool):
                tally += own
                if len(ends):
                    total, last = total + ends[:, 0], ends[:, 1]
                if len(batch):
                    last_row = batch.row[-1]
                    keep(replace(batch, row=batch.row + offset))
        except Unsettled:
            forget()
            with reading(source.name):
                cleaner = replace(self.cleaner, spelling=self.survey(source, thorough=True))
            return replace(self, cleaner=cleaner).read(source, pool, offset, keep, forget, True)
        if not source.typed and last_row == tally.read > 5 and last.all() and np.allclose(total, 2 * last, 1e-6, 0):
            cause = "This last row is the sum of the rows above it."
            raise DataError(f"{source.name}, data row {last_row}", cause, "Remove it, or label it `Total`.")
        return job, tally, Reading(source.name, tally.read, [*source.notes, *_habits(job.cleaner)])


def _habits(cleaner: Cleaner) -> Iterator[str]:
    spelling = cleaner.spelling
    if any(column.number and spelling.decimals.get(name) == "," for name, column in cleaner.columns.items()):
        yield "decimal commas"
    for name, column in cleaner.columns.items():
        if column.date and name in spelling.day_first:
            yield f"{name} read {'day' if spelling.day_first[name] else 'month'} first"


def _count(job: _File) -> tuple[_File, Tally, Reading]:
    return job.read(job.open(), Pool(), 0, len, list)


def _reread(job: _File, offset: int) -> Iterator[Batch]:
    """On a cluster each pass reads its own file again, so a lost worker loses nothing."""
    for batch, _, _ in typed_pieces(job.open(), job.cleaner, job.screen, Pool()):
        yield replace(batch, row=batch.row + offset)
