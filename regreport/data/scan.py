"""The parse of the source into usable rows, and an account of the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from operator import attrgetter, iadd

from regreport import limits
from regreport.config.lags import Lag, source_of
from regreport.config.schema import Config
from regreport.data.aliases import with_aliases
from regreport.data.batch import Batch
from regreport.data.codes import find_codes
from regreport.data.columns import Column
from regreport.data.conditions import Unmatched, check_comparisons, in_levels
from regreport.data.fills import asked_fills
from regreport.data.levels import Spellings
from regreport.data.parsing import Parse, Sifted, check_agreement
from regreport.data.planning import missing_codes, plan_columns
from regreport.data.readers import reading
from regreport.data.readers.source import Source
from regreport.data.resolving import find_usage
from regreport.data.rows import Part, Rows, stored
from regreport.data.screening import Group, Tally, check_groups, incomplete_rows, screen
from regreport.data.series import History, Layout, Series, gathered, labelled, learn_history
from regreport.data.store import Store
from regreport.data.summaries import Summaries
from regreport.data.survey import Spelling, survey
from regreport.data.totals import Largest, across, gather
from regreport.data.usage import Usage
from regreport.disclosure import FEWEST_ROWS, Public, Screened
from regreport.errors import DataError
from regreport.parallel import Pool

_PART_ROWS = 70_000  # a part is one task, and a wide design makes even this many rows worth sharing
Opener = Callable[[], Source]


@dataclass(frozen=True)
class Reading:
    """How one file was read."""

    name: Public[str]
    rows: Public[int]
    notes: Screened[list[str]]
    totals: Public[list[str]]
    """Columns that label the summary rows which were left out."""
    summary_rows: Public[int]


@dataclass(frozen=True)
class Table:
    rows: Rows
    incomplete: Rows
    """Whole rows that the filter keeps but that lack a value, in the source's order. No parts where there are none."""
    usage: Usage
    columns: dict[str, Column]
    tally: Tally
    readings: list[Reading]
    merged: dict[str, dict[str, str]] = field(default_factory=dict)
    """By column, the spellings in the data that were taken for another level."""
    unmatched: list[Unmatched] = field(default_factory=list)
    group: Group = ()
    series: Series | None = None
    """Set where the config has lags."""
    tail: Batch | None = None
    """The last rows of every series, from which later rows would take their lags."""


@dataclass(frozen=True)
class _Files:
    config: Config
    openers: Sequence[Opener]
    sides: Sequence[float | None]
    """1 for a file of test rows and 0 for the others, where the files make the split."""
    first_spelling: Spelling
    pool: Pool
    store: Store
    summaries: Mapping[int, Summaries] = field(default_factory=dict)
    """By file, where they are already known."""

    def read(self, usage: Usage, columns: dict[str, Column]) -> tuple[Table, list[Parse]]:
        usage, settings = in_levels(usage, columns), self.config.data
        numeric = frozenset(name for name, variable in usage.variables.items() if variable.type == "numeric")
        modelled = frozenset(source_of(name) for formula in usage.formulas for name in formula.predictors)
        if self.config.model.pool_below:  # the limit on levels then waits until they are pooled
            modelled &= {usage.focus}
        parses = [
            Parse(
                _in_file(columns),
                settings,
                partial(screen, usage=usage, side=side),
                id=usage.id,
                incomplete=partial(incomplete_rows, usage=usage),
                modelled=modelled,
                response=source_of(usage.formula.response.names[0]) if settings.summary_rows == "skip" else None,
                numeric=numeric,
                spelling=None if index else self.first_spelling,
                summaries=self.summaries.get(index),
            )
            for index, side in enumerate(self.sides)
        ]
        if history := self._history(usage, parses):
            parses = [replace(parse, derive=partial(history.with_lags, usage.lags)) for parse in parses]
        tally, readings, parts, lacking = Tally(), [], list[Part](), list[Part]()
        counted = self.pool.map(_count, zip(self.openers, parses, strict=True)) if self.pool.remote else None
        for index, opener in enumerate(self.openers):
            if counted:
                parses[index], how = next(counted)
                again = partial(_reread, opener, replace(parses[index], spellings=Spellings()), tally.read)
                parts.append(partial(again, attrgetter("usable")))
                if parses[index].tally.incomplete:
                    lacking.append(partial(again, attrgetter("incomplete")))
            else:
                source = opener()
                usable, incomplete = self._stored(parses[index].sifted(source, self.pool, tally.read))
                parts += usable
                lacking += incomplete
                how = _how(source, parses[index])
            tally += parses[index].tally
            readings.append(how)
        rows = Rows(parts, self.pool, self.store)
        table = Table(
            rows=rows,
            incomplete=replace(rows, parts=lacking),
            usage=usage,
            columns=columns,
            tally=tally,
            readings=readings,
            series=history.series if history else None,
            tail=history.tail(max(lag.steps for lag in usage.lags)) if history else None,
        )
        return table, parses

    def _history(self, usage: Usage, parses: Sequence[Parse]) -> History | None:
        """A reading of its own, since a row's lag may lie anywhere in any file."""
        if not (usage.lags and usage.order):
            return None
        layout = Layout.of(usage.lags, usage.order, usage.by)
        own = [replace(parse, screen=layout.screen, incomplete=None) for parse in parses]
        jobs, remote = zip(self.openers, own, strict=True), self.pool.remote
        files = self.pool.map(_series_rows, jobs) if remote else (_series_rows(job, self.pool) for job in jobs)

        def numbered() -> Iterator[Batch]:
            read = 0
            for batches, rows in files:
                yield from (replace(batch, row=batch.row + read) for batch in batches)
                read += rows

        # On a cluster the history goes to the workers with every task.
        batches = gathered(numbered(), limits.SHIPPED_BYTES if remote else limits.SORT_BYTES)
        return learn_history(layout, batches, parses[0].columns)

    def summaries_across(self, parses: Sequence[Parse]) -> dict[int, Summaries]:
        """A grand total may close the last of several parts. Empty where no row of any file sums up the others."""
        own = [parse.summaries or Summaries() for parse in parses]
        largest = reduce(iadd, (parse.largest for parse in parses), Largest())
        if len(parses) == 1 or not parses[0].response or not (any(s.at_an_end for s in own) or largest.is_total()):
            return {}
        files = [
            gather(opener(), parse.spelling or self.first_spelling, parse.columns, Pool())
            for opener, parse in zip(self.openers, parses, strict=True)
        ]
        settled = across(files, own)
        changed = any(
            (new.confirmed, new.doubtful) != (old.confirmed, old.doubtful)
            for new, old in zip(settled, own, strict=True)
        )
        return dict(enumerate(settled)) if changed else {}

    def _stored(self, pieces: Iterator[Sifted | None]) -> tuple[list[Part], list[Part]]:
        """The parts of the usable rows, and of the incomplete ones."""
        usable, incomplete = list[Part](), list[Part]()
        with ThreadPoolExecutor(1) as writer:  # so that this thread reads on while a piece goes to the disk
            for parts in Pool(writer).map(self._both_parts, pieces):
                if parts is None:
                    usable, incomplete = [], []
                else:
                    usable += parts[0]
                    incomplete += parts[1]
        return usable, incomplete

    def _both_parts(self, piece: Sifted | None) -> tuple[list[Part], list[Part]] | None:
        return None if piece is None else (self._parts(piece.usable), self._parts(piece.incomplete))

    def _parts(self, batch: Batch) -> list[Part]:
        if not len(batch):
            return []
        size = -(-len(batch) // -(-len(batch) // _PART_ROWS))
        return [partial(stored, self.store.keep(block)) for block in batch.blocks(size)]


def scan(
    config: Config,
    files: Sequence[Opener],
    test_files: Sequence[Opener],
    pool: Pool,
    store: Store,
    wanted: Mapping[str, str],
) -> Table:
    """`wanted` holds the columns that questions need, each with its key in the config."""
    first = files[0]()
    usage = find_usage(config, first, wanted)
    spelling, columns = _plan(config, usage, first, files[1:])
    if not config.habits.plain_dates:
        check_comparisons(usage, columns)
    asked_fills(usage, columns)  # a mistake in one is found before the rows are read
    openers = [files[0] if pool.remote else lambda: first, *files[1:], *test_files]
    sides = [float(index >= len(files)) if test_files else None for index in range(len(openers))]
    reader = _Files(config, openers, sides, spelling, pool, store)
    table, parses = reader.read(usage, columns)
    if summaries := reader.summaries_across(parses):
        reader = replace(reader, summaries=summaries)
        table, parses = reader.read(usage, columns)
    if doubt := next((parse.doubt for parse in parses if parse.doubt), None):
        raise DataError(*doubt)

    columns, merged, unmatched = with_aliases(usage, columns, parses, 1 if config.report.row_level else FEWEST_ROWS)
    if any(column.aliases for column in columns.values()):  # rare, so the files are simply read again
        table, parses = reader.read(usage, columns)
    spellings = [(how.name, parse.spelling or spelling) for how, parse in zip(table.readings, parses, strict=True)]
    check_agreement(spellings, _in_file(columns))
    check_groups(len({group for group, _ in table.tally.counts}))
    if config.data.codes == "ask" and table.tally.usable:
        _refuse_codes(table, parses)
    for name, column in _in_file(columns).items():
        columns[name] = replace(column, decimal_comma=any(own.styles[name].decimal == "," for _, own in spellings))
    if table.series:
        columns = labelled(columns, usage.lags, table.series)
    return replace(table, columns=columns, merged=merged, unmatched=unmatched)


def _in_file(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {name: column for name, column in columns.items() if not isinstance(name, Lag)}


def _plan(config: Config, usage: Usage, first: Source, later: Sequence[Opener]) -> tuple[Spelling, dict[str, Column]]:
    """A column that is empty at first takes its kind from later rows, or later files."""
    codes = missing_codes(config, usage)
    with reading(first.name):
        spelling = survey(first, config.data, codes)
        if any(style.kind is None for style in spelling.styles.values()):
            spelling = survey(first, config.data, codes, thorough=True)
        styles = dict(spelling.styles)
        for opener in later:
            if empty := {name: codes[name] for name, style in styles.items() if style.kind is None}:
                styles |= survey(opener(), config.data, empty, thorough=True).styles
        return spelling, plan_columns(config, usage, first, styles)


def _refuse_codes(table: Table, parses: Sequence[Parse]) -> None:
    measured = [column for column in table.columns.values() if column.number and not column.categorical]
    labels = {
        c.name: {k: v for parse in parses for k, v in parse.value_labels[source_of(c.name)].items()} for c in measured
    }
    if not (suspects := find_codes(table.rows, measured, labels)):
        return
    name, row = suspects[0].column, suspects[0].row
    for how in table.readings:
        if row <= how.rows:
            break
        row -= how.rows
    codes, line = dict.fromkeys(suspect.text for suspect in suspects), table.columns[source_of(name)].line_adding
    remedy = f"Set {line('missing', *codes)}, or if that is data, {line('real', *codes)}."
    raise DataError(f"{how.name}, data row {row}, column {name}", suspects[0].cause, remedy)


def _how(source: Source, parse: Parse) -> Reading:
    summaries = parse.summaries or Summaries()
    return Reading(
        source.name, parse.tally.read, [*source.notes, *parse.notes()], summaries.columns, len(summaries.confirmed)
    )


def _count(job: tuple[Opener, Parse]) -> tuple[Parse, Reading]:
    source, parse = job[0](), job[1]
    for _ in parse.batches(source, Pool(), 0):
        pass
    return parse, _how(source, parse)


def _series_rows(job: tuple[Opener, Parse], pool: Pool | None = None) -> tuple[list[Batch], int]:
    """The rows of one file that have a place in a series, and how many rows it has in all."""
    opener, parse = job
    return gathered(parse.batches(opener(), pool or Pool(), 0), limits.SORT_BYTES), parse.tally.read


def _reread(opener: Opener, parse: Parse, offset: int, pick: Callable[[Sifted], Batch]) -> Iterator[Batch]:
    """On a cluster each pass reads its own file again, so a lost worker loses nothing."""
    pieces = filter(None, replace(parse).sifted(opener(), Pool(), offset))
    return filter(len, map(pick, pieces))
