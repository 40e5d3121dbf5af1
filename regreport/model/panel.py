"""The levels of the absorbed factors, numbered once for all later passes. Singletons are dropped here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Part, Rows
from regreport.data.split import Splitter
from regreport.errors import ModelError
from regreport.model.absorbed import Levels
from regreport.model.projection import Projection
from regreport.parallel import Pool


@dataclass(frozen=True)
class Panel:
    names: tuple[str, ...]
    factors: list[Levels]
    """The one with most levels comes first."""
    projection: Projection
    rows: Rows
    """Each batch holds its rows' levels."""
    singletons: int


def numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in the order in which they come, and each row's place among them."""
    encoded = pc.dictionary_encode(pa.array(keys))
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy()


@dataclass(frozen=True)
class _Piece:
    """One part of the rows."""

    factors: list[tuple[Array, Array]]
    trains: Array
    weight: Array


def _piece(names: Sequence[str], splitter: Splitter, weights: str | None, part: Part) -> _Piece:
    keys: list[list[Array]] = [[np.empty(0, np.uint64)] for _ in names]
    trains, weight = [np.empty(0, bool)], [np.empty(0)]
    for batch in part():
        for own, name in zip(keys, names, strict=True):
            own.append(batch.keys[name])
        trains.append(splitter.trains(batch))
        weight += [batch.numbers[weights]] if weights else []
    return _Piece([numbered(np.concatenate(own)) for own in keys], np.concatenate(trains), np.concatenate(weight))


def _joined(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    keys, places = numbered(np.concatenate([own for own, _ in parts]))
    starts = np.cumsum([0, *(len(own) for own, _ in parts)])
    return keys, np.concatenate([places[start:].take(codes) for start, (_, codes) in zip(starts, parts, strict=False)])


def _without_singletons(codes: Sequence[Array], trains: Array) -> Array:
    """A row that is alone in its level is fitted exactly, and dropping it may leave another alone (Correia 2015)."""
    kept, rows, left = trains.copy(), None, [own if trains.all() else own[trains] for own in codes]
    while len(left[0]):
        lonely = [np.bincount(own) == 1 for own in left]
        alone = [single[own] for single, own in zip(lonely, left, strict=True) if single.any()]
        if not alone:
            break
        dropped, rows = np.any(alone, axis=0), np.flatnonzero(kept) if rows is None else rows
        kept[rows[dropped]] = False
        rows, left = rows[~dropped], [own[~dropped] for own in left]
    return kept


def _trained(name: str, keys: Array, codes: Array, fitted: Array, weight: Array | None) -> tuple[Levels, Array]:
    """The levels of the fitted rows, and every row's code among those."""
    own = codes if fitted.all() else codes[fitted]
    rows = np.bincount(own, minlength=len(keys))
    seen, totals = rows > 0, rows.astype(float) if weight is None else np.bincount(own, weight, len(keys))
    levels = Levels(name, int(seen.sum()), keys=keys[seen], weight=totals[seen], rows=rows[seen].astype(np.int32))
    return levels, codes if seen.all() else np.where(seen, np.cumsum(seen) - 1, -1).astype(np.int32).take(codes)


def _with_codes(part: Part, codes: dict[str, Array], kept: Array) -> Iterator[Batch]:
    start = 0
    for batch in part():
        span = slice(start, start := start + len(batch))
        yield replace(batch, numbers=batch.numbers | {name: own[span] for name, own in codes.items()})[kept[span]]


def open_panel(
    rows: Rows, splitter: Splitter, weights: str | None, names: tuple[str, ...], keeps_singletons: bool = False
) -> Panel:
    pieces = list(rows.pool.map(partial(_piece, names, splitter, weights), rows.parts))
    ends = np.cumsum([0, *(len(piece.trains) for piece in pieces)])
    trains, weight = np.concatenate([own.trains for own in pieces]), np.concatenate([own.weight for own in pieces])
    here = Pool() if rows.pool.remote else rows.pool  # what follows is too large to send to workers
    joined = list(here.map(_joined, zip(*(piece.factors for piece in pieces), strict=True)))
    del pieces
    fitted = trains if keeps_singletons else _without_singletons([codes for _, codes in joined], trains)
    if not fitted.any():
        cause = "Every row is alone in a level of an absorbed factor, so nothing varies within one."
        raise ModelError("model.absorb", cause, "Absorb a column whose values repeat, and not an id.", public=cause)
    given = weight[fitted] if weights else None
    found = [_trained(name, keys, codes, fitted, given) for name, (keys, codes) in zip(names, joined, strict=True)]
    found.sort(key=lambda own: -own[0].count)
    factors, kept = [levels for levels, _ in found], fitted | ~trains
    parts = [
        partial(_with_codes, part, {levels.column: codes[start:end] for levels, codes in found}, kept[start:end])
        for part, start, end in zip(rows.parts, ends, ends[1:], strict=False)
    ]
    return Panel(
        names=names,
        factors=factors,
        projection=Projection(factors, [codes if fitted.all() else codes[fitted] for _, codes in found], given, here),
        rows=replace(rows, parts=parts),
        singletons=int(trains.sum() - fitted.sum()),
    )


def _pairs(factors: Sequence[Levels], cluster: str, batch: Batch) -> list[tuple[Array, list[Array]]]:
    return [(batch.keys[cluster], [factor.of(batch) for factor in factors])]


def nested_in(panel: Panel, cluster: str) -> tuple[str, ...]:
    """The absorbed factors whose every level lies within one cluster."""
    others = [factor for factor in panel.factors if factor.name != cluster]
    homes = {factor.name: np.zeros(factor.count, np.uint64) for factor in others}
    for blocks in panel.rows.map(partial(_pairs, others, cluster)) if others else ():
        for clusters, codes in blocks:
            for factor, own in zip(others, codes, strict=True):
                if (home := homes.get(factor.name)) is not None:
                    levels, keys = own[own >= 0], clusters[own >= 0]
                    home[levels] = np.where(home[levels] == 0, keys, home[levels])
                    if (home[levels] != keys).any():
                        del homes[factor.name]
        if not homes:
            break
    return tuple(name for name in panel.names if name == cluster or name in homes)


def _by_level(factor: Levels, splitter: Splitter, values: Callable[[Batch], Array], batch: Batch) -> list[Array]:
    trains = splitter.trains(batch)
    return [np.array([factor.of(batch)[trains], values(batch)[trains]], float)]


def varying_levels(panel: Panel, name: str, splitter: Splitter, values: Callable[[Batch], Array]) -> int:
    """How many levels of a factor have more than one of these values in their training rows."""
    factor = next(own for own in panel.factors if own.name == name)
    first, varies = np.full(factor.count, np.nan), np.zeros(factor.count, bool)
    for blocks in panel.rows.map(partial(_by_level, factor, splitter, values)):
        for codes, found in blocks:
            levels = codes.astype(np.intp)
            first[levels] = np.where(np.isnan(first[levels]), found, first[levels])
            varies[levels[first[levels] != found]] = True
    return int(varies.sum())
