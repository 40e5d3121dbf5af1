"""The one parse of the source, into usable rows and an account of the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from regreport.config.schema import Config
from regreport.data import arrow
from regreport.data.batch import Batch
from regreport.data.cells import read_level
from regreport.data.columns import Column, missing_codes, plan_columns
from regreport.data.parsing import Parse, check_agreement
from regreport.data.readers import reading
from regreport.data.readers.source import Source
from regreport.data.rows import Part, Rows, stored
from regreport.data.screening import Group, Tally, check_groups, screen
from regreport.data.store import Store
from regreport.data.survey import Spelling, survey
from regreport.data.usage import Usage, find_usage
from regreport.errors import DataError
from regreport.parallel import Pool

_PART_ROWS = 70_000  # a part is one task, and a wide design makes even this many rows worth sharing
Opener = Callable[[], Source]


@dataclass(frozen=True)
class Reading:
    """How one file was read."""

    name: str
    rows: int
    notes: list[str]
    totals: list[str]
    """Columns in which some rows are labelled as totals."""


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
    spelling, columns = _plan(config, usage, first, files[1:])
    modelled = frozenset(name for formula in usage.formulas for name in formula.predictors)
    response = usage.formula.response.names[0]
    summed = None if response in usage.variables and usage.variables[response].type else response
    jobs = []
    for index, opener in enumerate([*files, *test_files]):
        screener = partial(
            screen, usage=usage, columns=columns, side=float(index >= len(files)) if test_files else None
        )
        jobs.append((opener, Parse(columns, config.data, screener, usage.id, modelled, summed)))

    tally, done, parts = Tally(), [], list[Part]()
    counted = pool.map(_count, jobs) if pool.remote else None
    for index, (opener, parse) in enumerate(jobs):
        if counted:
            parse, how = next(counted)
            parts.append(partial(_reread, opener, parse, tally.read))
        else:
            source, start = opener() if index else first, len(parts)
            parse.spelling = None if index else spelling
            for batch in parse.batches(source, pool, tally.read):
                if batch is None:
                    del parts[start:]
                elif len(batch):
                    size = -(-len(batch) // -(-len(batch) // _PART_ROWS))
                    parts += [partial(stored, store.keep(block)) for block in batch.blocks(size)]
            how = _how(source, parse)
        tally += parse.tally
        done.append((how, parse.spelling or spelling))
    check_agreement([(how.name, own) for how, own in done], columns)
    check_groups(len({group for group, _ in tally.counts}))
    commas = {name for _, own in done for name, mark in own.decimals.items() if mark == ","}
    columns = {name: replace(column, decimal_comma=name in commas) for name, column in columns.items()}
    return Table(Rows(parts, pool, store), usage, columns, tally, [how for how, _ in done])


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


def _how(source: Source, parse: Parse) -> Reading:
    totals = parse.spelling.totals if parse.spelling else []
    return Reading(source.name, parse.tally.read, [*source.notes, *parse.habits()], totals)


def _count(job: tuple[Opener, Parse]) -> tuple[Parse, Reading]:
    source, parse = job[0](), job[1]
    for _ in parse.batches(source, Pool(), 0):
        pass
    return parse, _how(source, parse)


def _reread(opener: Opener, parse: Parse, offset: int) -> Iterator[Batch]:
    """On a cluster each pass reads its own file again, so a lost worker loses nothing."""
    return filter(None, replace(parse).batches(opener(), Pool(), offset))
