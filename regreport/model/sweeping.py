"""The absorbed effects of any columns, from one pass over the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import Sums
from regreport.data.split import Splitter
from regreport.model.absorbed import Absorbed, Levels
from regreport.model.panel import Panel, numbered


@dataclass
class _ByLevel(Sums):
    blocks: list[list[tuple[Array | slice, Array]]]
    """For each block and factor, the levels that it has and their sums."""
    squares: Array


def _level_sums(codes: Array, values: Array, weight: Array) -> tuple[Array | slice, Array]:
    from scipy import sparse

    low, high = int(codes.min()), int(codes.max()) + 1
    levels: Array | slice
    if high - low <= len(codes):
        levels, places = slice(low, high), codes - low
    else:
        levels, places = numbered(codes)
    shape = (int(places.max()) + 1, len(codes))
    return levels, sparse.csc_array((weight, places, np.arange(len(codes) + 1, dtype=places.dtype)), shape) @ values


def _collect(
    columns: Callable[[Batch], Array], factors: Sequence[Levels], splitter: Splitter, weights: str | None, batch: Batch
) -> _ByLevel:
    batch = batch[splitter.trains(batch)]
    values = np.ascontiguousarray(columns(batch))
    weight = batch.numbers[weights] if weights else np.ones(len(batch))
    sums = [[_level_sums(own.of(batch), values, weight) for own in factors]] if len(batch) else []
    return _ByLevel(sums, squares=np.einsum("i,ij,ij->j", weight, values, values))


def sweep(
    panel: Panel, splitter: Splitter, weights: str | None, columns: Callable[[Batch], Array], block_rows: int
) -> Absorbed:
    """`columns` should lie near zero, so that no digits are lost."""
    sums: list[Array] = []
    squares: Array | float = 0
    for part in panel.rows.map(partial(_collect, columns, panel.factors, splitter, weights), block_rows):
        sums = sums or [np.zeros((factor.count, len(part.squares))) for factor in panel.factors]
        squares = squares + part.squares
        for block in part.blocks:
            for total, (levels, own) in zip(sums, block, strict=True):
                total[levels] += own
    weight = panel.factors[-1].weight.sum()
    means = sums[-1].sum(axis=0) / weight
    for total, factor in zip(sums, panel.factors, strict=True):
        total -= factor.weight[:, None] * means
    norms = np.sqrt(np.maximum(squares - weight * means**2, 0))
    return Absorbed(panel.factors, panel.projection.effects(sums, norms), panel.projection.basis, norms=norms)
