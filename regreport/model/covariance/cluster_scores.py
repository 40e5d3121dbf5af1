"""One way of clustering the rows: the clusters' scores, and a closer look at those that weigh on the fit.

The pass that every model has gives the scores and each cluster's leverage. Many light clusters need nothing more.
Otherwise a second pass gathers the heaviest, which shows what rests on one of them, and gives CR2.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from regreport.data.arrow import Array
from regreport.model.absorbed import summed
from regreport.model.block import Block, Collector
from regreport.model.covariance.cr2_df import ClusterFreedom, SharedErrors
from regreport.model.covariance.rotation import ClusterRows
from regreport.model.inference import squared_lengths
from regreport.model.prediction import Model
from regreport.model.sums import Keyed

Rescan = Callable[[Collector], Any]
"""Makes a further pass over the training rows."""

_LIGHT, _HEAVY = 0.02, 0.25  # leverages of a cluster
_FEWEST_KEPT, _MOST_KEPT, _KEPT_CELLS, _EFFECT_CELLS = 100, 20_000, 10_000_000, 50_000_000
_GUARDED = 200  # clusters, since each estimate then costs their cube
_WHOLE, _NEARLY_WHOLE = 1 - 1e-7, 0.95


def collect_scores(column: str, block: Block) -> Keyed:
    """Each cluster's scores, and last its leverage."""
    return Keyed.of(block.batch.keys[column], [*(block.basis.T * block.pearson), squared_lengths(block.basis)])


def _hat_columns(block: Block, with_effects: bool, first_is_nested: bool) -> list[Array]:
    """Their products are the hat matrix, less the effects of a nested first factor, which CR2 is blind to."""
    columns, absorbed = [block.basis], block.model.design.absorbed
    if absorbed and with_effects:
        codes, first = absorbed.codes(block.batch), absorbed.factors[0]
        if absorbed.basis:
            columns.append(summed(absorbed.basis, codes) * block.root_weight[:, None])
        if not first_is_nested:
            centred = (codes[0][:, None] == np.arange(first.count)) - first.weight / first.weight.sum()
            columns.append(centred / np.sqrt(first.weight) * block.root_weight[:, None])
    return columns


def _collect_rows(column: str, kept: Array, with_effects: bool, nested: tuple[str, ...], whole: Block) -> ClusterRows:
    """The hat's columns, then the residuals, then the root weights; each scaled to a length of 1 at most."""
    model, keys = whole.model, whole.batch.keys[column]
    places = np.searchsorted(kept, keys)
    wanted = kept.take(places, mode="clip") == keys
    block = whole if wanted.all() else Block(model, whole.batch[wanted])
    first_is_nested = bool(model.design.absorbed and model.design.absorbed.factors[0].name in nested)
    hat = _hat_columns(block, with_effects, first_is_nested)
    rows = np.column_stack([*hat, block.pearson / np.sqrt(model.fit.sse), block.root_weight * _unit(model)])
    if first_is_nested or (nested and not with_effects):
        rows[:, 0] = 0  # the constant is among the nested effects
    return ClusterRows.of(places[wanted], rows)


def _unit(model: Model) -> float:
    """Makes the root weights a column of length 1, where the model has a constant."""
    return float(abs(model.fit.inverse[0, 0]) or 1 / np.sqrt(model.fit.n))


@dataclass(frozen=True)
class _Turned:
    """The heaviest clusters' rows, on which CR2 is HC2 summed by cluster."""

    cluster: Array
    hat: Array
    residual: Array
    root_weight: Array
    leverage: Array
    alone: Array
    """Whether the fit passes through the row, whatever the cluster's responses."""


class Clustering:
    def __init__(self, column: str, nested: tuple[str, ...], model: Model, sums: Keyed, rescan: Rescan) -> None:
        self._column, self._nested, self._model, self._rescan = column, nested, model, rescan
        totals = sums.totals()
        self._keys, self._scores, self._leverage = sums.keys[0], totals[:, :-1], totals[:, -1]
        self.count, self._width = self._scores.shape

    @property
    def meat(self) -> Array:
        return np.asarray(self._scores.T @ self._scores)

    @property
    def all_light(self) -> bool:
        """Then every estimate draws on 50 clusters or more, since none has a share above its leverage."""
        return bool(self._leverage.max() <= _LIGHT)

    @cached_property
    def _effect_columns(self) -> int | None:
        """How many the absorbed effects add to the hat. None where they are too many to be written out."""
        absorbed = self._model.design.absorbed
        if not absorbed:
            return 0
        first = absorbed.factors[0]
        width = (absorbed.basis[0].shape[1] if absorbed.basis else 0) + first.count * (first.name not in self._nested)
        return width if absorbed.has_exact_leverage and width * self._model.fit.n <= _EFFECT_CELLS else None

    @property
    def is_exact(self) -> bool:
        return self._effect_columns is not None

    @cached_property
    def _kept(self) -> Array:
        """The places of the heaviest clusters, in the order of their keys."""
        width = self._width + (self._effect_columns or 0)
        room = np.clip(_KEPT_CELLS / width / min(width, self._model.fit.n / self.count), _FEWEST_KEPT, _MOST_KEPT)
        heaviest = np.argsort(-self._leverage, kind="stable")[: max(int(room), (self._leverage > _HEAVY).sum())]
        return heaviest[np.argsort(self._keys[heaviest])]

    @cached_property
    def _turned(self) -> _Turned:
        found = self._rescan(partial(_collect_rows, self._column, self._keys[self._kept], self.is_exact, self._nested))
        cluster, rows = found.orthogonal(columns=-2)
        hat, root_weight = rows[:, :-2], rows[:, -1]
        leverage = squared_lengths(hat)
        whole: Array | float = _WHOLE
        if not self.is_exact:  # in a balanced panel, the effects give each row its cluster's share of the weight
            whole = _NEARLY_WHOLE * np.maximum(1 - np.bincount(cluster, root_weight**2)[cluster], 0.5)
        residual = rows[:, -2] * np.sqrt(self._model.fit.sse)
        return _Turned(cluster, hat, residual, root_weight=root_weight, leverage=leverage, alone=leverage > whole)

    def unseen(self) -> Array:
        """The directions of the fit that one cluster alone decides, so that no residual shows their error."""
        if self._leverage.max() <= _HEAVY:
            return np.empty((0, self._width))
        found = self._turned.hat[self._turned.alone, : self._width]
        if self._nested:
            found[:, 0] = 0  # whatever has the constant in it is conditional on the absorbed effects
        return found[squared_lengths(found) > 1 - _WHOLE]

    def own_means(self) -> Array:
        """Those of them that are a cluster's mean."""
        if self._leverage.max() <= _HEAVY:
            return np.empty((0, self._width))
        rows = self._turned
        starts = np.flatnonzero(np.diff(rows.cluster, prepend=-1))
        means = np.add.reduceat(rows.hat[:, : self._width] * rows.root_weight[:, None], starts)
        means /= np.sqrt(np.add.reduceat(rows.root_weight**2, starts))[:, None]
        return np.asarray(means[squared_lengths(means) > _WHOLE])

    def _shared_errors(self, starts: Array) -> SharedErrors:
        rows, seen = self._turned, ~self._turned.alone
        loadings = rows.root_weight * np.sqrt(self._model.fit.n)
        firsts = np.flatnonzero(np.diff(rows.cluster, prepend=-1))
        return SharedErrors(
            rows=loadings[seen],
            means=np.add.reduceat(rows.hat * loadings[:, None], firsts),
            cluster=np.searchsorted(rows.cluster[firsts], rows.cluster[seen][starts]),
        )

    def bias_reduced(self, guarded: bool = False) -> tuple[Array, ClusterFreedom]:
        """CR2's meat (Bell and McCaffrey 2002). Clusters too light to be kept need no adjustment."""
        rows, seen = self._turned, ~self._turned.alone
        hat, free = rows.hat[seen], 1 - rows.leverage[seen]
        starts = np.flatnonzero(np.diff(rows.cluster[seen], prepend=-1))
        scores = np.add.reduceat(hat[:, : self._width] * (rows.residual[seen] / np.sqrt(free))[:, None], starts)
        light, leverage = np.delete(self._scores, self._kept, axis=0), np.delete(self._leverage, self._kept)
        freedom = ClusterFreedom(
            hat,
            free,
            starts,
            other_leverage=float(leverage @ leverage / leverage.sum()) if leverage.any() else 0.0,
            clusters=self.count,
            skips_constant=bool(self._nested),
            shared=self._shared_errors(starts) if guarded and not self._nested and self.count <= _GUARDED else None,
        )
        return scores.T @ scores + light.T @ light, freedom
