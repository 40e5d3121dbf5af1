"""Rows put in their declared order, or parted into groups."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from regreport import limits
from regreport.data.arrow import Array
from regreport.data.batch import Batch, concatenate
from regreport.data.cells import level_order
from regreport.data.rows import LIGHT, Part, Rows, stored
from regreport.data.scan import Table
from regreport.data.screening import USED, Group, Tally, groups_of
from regreport.data.store import Store, held
from regreport.errors import DataError
from regreport.parallel import Pool


def _ends(name: str, batch: Batch) -> list[tuple[float, float, int]]:
    values = batch.numbers[name]
    return [(values[0], values[-1], int((np.diff(values) < 0).sum()))]


def in_order(rows: Rows, name: str, count: int) -> Rows:
    ends = np.array(rows.reduce(partial(_ends, name), LIGHT))
    if not ends[:, 2].any() and (ends[1:, 0] >= ends[:-1, 1]).all():
        return rows
    batches = (batch for part in rows.parts for batch in part())
    first = None if rows.pool.remote else next(batches)
    if first is None or count * 8 * (1 + len(first.numbers) + len(first.keys)) > limits.SORT_BYTES:
        cause = f"The rows are not sorted by {name}, and regreport sorts up to 2 GB on one machine."
        raise DataError("model.order", cause, "Sort the data first.")
    whole = concatenate([first, *batches])
    order = np.argsort(whole.numbers[name], kind="stable")
    return rows.holding(whole[order[start : start + LIGHT]] for start in range(0, count, LIGHT))


def _members(batch: Batch, by: tuple[str, ...]) -> Iterator[tuple[Group, Array]]:
    index, groups = groups_of(batch, by)
    order = np.argsort(index, kind="stable")
    return zip(groups, np.split(order, np.cumsum(np.bincount(index))[:-1]), strict=False)


def _only(part: Part, by: tuple[str, ...], group: Group) -> Iterator[Batch]:
    for batch in part():
        yield from (batch[members] for other, members in _members(batch, by) if other == group)


def _present(by: tuple[str, ...], part: Part) -> set[Group]:
    return {group for batch in part() for group in groups_of(batch, by)[1]}


def _parted(rows: Rows, by: tuple[str, ...]) -> dict[Group, list[Part]]:
    parts: dict[Group, list[Part]] = defaultdict(list)
    if rows.pool.remote:
        for part, groups in zip(rows.parts, rows.pool.map(partial(_present, by), rows.parts), strict=True):
            for group in groups:
                parts[group].append(partial(_only, part, by, group))
    else:
        for batch in (batch for part in rows.parts for batch in part()):
            for group, members in _members(batch, by):
                parts[group].append(partial(stored, rows.store.keep(batch[members])))
    return parts


def by_group(table: Table) -> list[Table]:
    usable, incomplete = _parted(table.rows, table.usage.by), _parted(table.incomplete, table.usage.by)
    # A group that the filter removes whole was not asked for.
    wanted = {group for group, reason in table.tally.counts if reason == USED or reason[0] != "filter"}
    return [
        replace(
            table,
            rows=replace(table.rows, parts=usable[group]),
            incomplete=replace(table.incomplete, parts=incomplete[group]),
            group=group,
        )
        for group in sorted(wanted, key=lambda group: list(map(level_order, group)))
    ]


def _sendable(rows: Rows) -> Rows:
    parts = rows.parts
    if not rows.pool.remote:
        pieces = [batch for part in parts for batch in part()]
        blocks = concatenate(pieces).blocks(LIGHT) if pieces else ()
        parts = [partial(stored, partial(held, block)) for block in blocks]
    return Rows(parts, Pool(), Store())


def portable(table: Table) -> Table:
    """A table that another process can be sent."""
    counts = Counter({key: n for key, n in table.tally.counts.items() if key[0] == table.group})
    return replace(table, rows=_sendable(table.rows), incomplete=_sendable(table.incomplete), tally=Tally(counts))
