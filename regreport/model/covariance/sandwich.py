"""The kinds of standard error: sandwich covariances (Zeileis 2006), each as its sums and what it makes of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regreport.config.schema import CLUSTERED_KINDS
from regreport.data.arrow import Array, joined_hash
from regreport.data.rows import Each, Sums
from regreport.errors import DataError
from regreport.model.block import LEVERAGE_ONE, Block
from regreport.model.covariance import clustered
from regreport.model.covariance.automatic import robust_errors_differ, rows_depend
from regreport.model.covariance.cluster_scores import Clustering, Rescan, collect_scores
from regreport.model.covariance.cosines import Stretches
from regreport.model.covariance.hc2_df import Levers, RowFreedom
from regreport.model.covariance.unseen import with_least_df, with_unseen
from regreport.model.inference import Covariance
from regreport.model.prediction import Model
from regreport.model.sums import Keyed, Lagged, Ties
from regreport.text import count

DF_TO_CHOOSE = 10


@dataclass(frozen=True, eq=False)
class Errors:
    """A kind of standard error, with the columns that say which rows depend on each other."""

    kind: str = "classical"
    cluster: str | None = None
    order: str | None = None
    stretches: Array | None = None
    """Where the stretches of the order end."""
    nested: tuple[str, ...] = ()
    """The absorbed factors that lie within the clusters."""
    second_cluster: str | None = None
    second_nested: tuple[str, ...] = ()
    stands_in: bool = False
    """Whether Root MSE takes the place of what no residual shows, as it did in runs of format 1."""

    @property
    def clusters(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.cluster, self.second_cluster)))

    @property
    def as_written(self) -> str | list[str] | None:
        """The clusters as a config gives them."""
        return list(self.clusters) if self.second_cluster else self.cluster

    @property
    def _is_clustered(self) -> bool:
        return bool(self.cluster) and self.kind in CLUSTERED_KINDS

    def collect(self, block: Block) -> Any:
        return _collect_clusters(self, block) if self._is_clustered else KINDS[self.kind].collect(self, block)

    def check(self, sums: Any) -> None:
        (_refuse_one_cluster if self._is_clustered else KINDS[self.kind].check)(self, sums)

    def covariance(self, model: Model, sums: Any, rescan: Rescan) -> Covariance:
        """Its kind is the one used, and never `auto`."""
        if not model.fit.sse:
            unchosen = "cluster" if self.cluster else "classical"
            return Covariance.classical(model.fit, unchosen if self.kind == "auto" else self.kind)
        if self._is_clustered:
            return _clustered(self, model, sums, rescan)
        return KINDS[self.kind].covariance(self, model, sums)


def _residuals(errors: Errors, block: Block, power: float) -> Array:
    """MacKinnon and White 1985: each is divided by a power of 1 - h."""
    of_lone_row = np.sqrt(block.model.fit.variance) if errors.stands_in else 0
    return np.where(np.isnan(block.free), of_lone_row, block.pearson / block.free**power)


@dataclass
class _Products(Sums):
    total: Array
    """Of the scores with each other. Of a sparse design, one side is still in its own columns."""
    lone: list[Array]
    """The basis of each row with leverage 1."""

    def meat(self, model: Model) -> Array:
        if not model.design.is_sparse:
            return self.total
        meat = model.fit.inverse.T @ self.total
        return np.asarray((meat + meat.T) / 2)


def _collect_rows(power: float, errors: Errors, block: Block) -> _Products:
    residuals = _residuals(errors, block, power)
    if block.model.design.is_sparse:
        total = (block.regressors * (block.root_weight * residuals**2)[:, None]).T.tocsr() @ block.basis
    else:
        scores = block.basis * residuals[:, None]
        total = scores.T @ scores
    return _Products(total, lone=[block.basis[np.isnan(block.free) & (not errors.stands_in)]])


def _as_summed(errors: Errors, model: Model, products: _Products) -> Covariance:
    lone = np.vstack(products.lone)
    if model.design.absorbed:  # a row that the effects alone fit has no bearing on the slopes
        lone = lone[np.abs(lone[:, 1:]).max(axis=1, initial=0) > 1e-7]
    return with_unseen(Covariance(errors.kind, products.meat(model), model.fit.df), lone)


def _scaled_by_df(errors: Errors, model: Model, products: _Products, lagged: Array | float = 0) -> Covariance:
    found = _as_summed(errors, model, products)
    return replace(found, meat=(found.meat + lagged) * (model.fit.n / model.fit.df))


@dataclass
class _Levered(Sums):
    products: _Products
    levers: Levers


def _collect_levered(errors: Errors, block: Block) -> _Levered:
    return _Levered(_collect_rows(0.5, errors, block), Levers.of(block))


def _bell_mccaffrey(errors: Errors, model: Model, sums: _Levered) -> Covariance:
    freedom = RowFreedom(sums.levers, model.fit.df)
    return with_least_df(replace(_as_summed(errors, model, sums.products), freedom=freedom, hotelling=True), model)


@dataclass
class _Sequence(Sums):
    own: _Products
    lagged: Lagged
    ties: Ties


def _collect_sequence(errors: Errors, block: Block) -> _Sequence:
    scores, places = block.basis * _residuals(errors, block, 0)[:, None], block.batch.numbers[str(errors.order)]
    lags = max(1, int(4 * (block.model.fit.n / 100) ** (2 / 9)))  # Newey and West 1994
    return _Sequence(_collect_rows(0, errors, block), Lagged.of(scores, scores, lags), Ties.of(places))


def _newey_west(errors: Errors, model: Model, sums: _Sequence) -> Covariance:
    return _scaled_by_df(errors, model, sums.own, lagged=sums.lagged.total + sums.lagged.total.T)


def _refuse_ties(errors: Errors, sums: _Sequence) -> None:
    if sums.ties.count:
        cause = f"{count(sums.ties.count, 'row')} repeat the {errors.order} of another, so their sequence is unknown."
        raise DataError("model.order", cause, "For a panel use `model.cluster`; or make the order unique.")


def _collect_clusters(errors: Errors, block: Block) -> Each[Keyed]:
    """For each way, and then for the cells in which two ways cross."""
    found = Each(collect_scores(name, block) for name in errors.clusters)
    if errors.second_cluster:
        first, second = (block.batch.keys[name] for name in errors.clusters)
        found.append(Keyed.of(joined_hash(first, second), list(block.basis.T * block.pearson)))
    return found


def _clustered(errors: Errors, model: Model, sums: Each[Keyed], rescan: Rescan) -> Covariance:
    nested = tuple(dict.fromkeys(errors.nested + errors.second_nested))
    ways = [
        Clustering(name, within, model, own, rescan)
        for name, within, own in zip(errors.clusters, (errors.nested, errors.second_nested), sums, strict=False)
    ]
    if errors.second_cluster:
        cells = sums[-1].totals()
        return clustered.plain(model, ways, nested, overlap=cells.T @ cells)
    if errors.stands_in:
        return clustered.with_stand_ins(model, ways[0])
    if errors.kind == "auto":
        return clustered.whichever_holds(model, ways[0], nested)
    return clustered.bias_reduced(model, ways[0]) if errors.kind == "cr2" else clustered.plain(model, ways, nested)


def _refuse_one_cluster(errors: Errors, sums: Each[Keyed]) -> None:
    for name, own in zip(errors.clusters, sums, strict=False):
        if all((keys == own.keys[0][0]).all() for keys in own.keys):
            cause = f"All training rows are in one cluster of {name}."
            raise DataError("model.cluster", cause, "Choose another column.")


@dataclass
class _Waves(Sums):
    stretches: Stretches
    lone: list[Array]
    """The basis of each row with leverage 1."""


def _collect_waves(errors: Errors, block: Block) -> _Waves:
    assert errors.order and errors.stretches is not None
    lone, basis = np.isnan(block.free), block.basis.T
    # Beside the scores, what shows once summed over a stretch whether the model gives it a mean of its own.
    columns = np.vstack([basis * block.pearson, basis * block.root_weight, block.weight]).T
    columns[lone] = 0  # each is a set with its own mean, even inside a longer stretch
    places = block.batch.numbers[errors.order]
    return _Waves(Stretches.of(errors.stretches, places, columns, block.pearson), lone=[block.basis[lone]])


def _cosines(errors: Errors, model: Model, sums: _Waves) -> Covariance:
    fit, totals, waves, p = model.fit, sums.stretches.totals, sums.stretches.waves, len(model.fit.columns)
    means = totals[:, p:-1] / np.sqrt(totals[:, -1:])
    own = means[(means**2).sum(axis=1) > 1 - LEVERAGE_ONE]
    scale = fit.n / fit.df * waves / max(waves - 1, 1)  # a trend or a step in the model absorbs about one wave
    effects = own if len(own) == np.count_nonzero(totals[:, -1]) else None
    found = Covariance(errors.kind, sums.stretches.meat(totals[:, :p]) * scale, waves, hotelling=True, effects=effects)
    return with_unseen(found, np.vstack([own, *sums.lone]))


def _refuse_one_place(errors: Errors, sums: _Waves) -> None:
    if not sums.stretches.waves:
        raise DataError("model.order", f"All training rows have the same {errors.order}.", "Choose another column.")


@dataclass
class _Either(Sums):
    rows: _Levered
    sequence: _Waves | None


def _collect_either(errors: Errors, block: Block) -> _Either:
    return _Either(_collect_levered(errors, block), _collect_waves(errors, block) if errors.order else None)


def _whichever_is_needed(errors: Errors, model: Model, sums: _Either) -> Covariance:
    if model.fit.df < DF_TO_CHOOSE:
        return Covariance.classical(model.fit)
    if sums.sequence and sums.sequence.stretches.waves:
        cosine = _cosines(Errors("ewc"), model, sums.sequence)
        if rows_depend(model, cosine, sums.sequence.stretches.correlation(model.fit.sse)):
            return cosine
    robust = _bell_mccaffrey(Errors("cr2"), model, sums.rows)
    return robust if robust_errors_differ(model, robust) else Covariance.classical(model.fit)


@dataclass(frozen=True)
class Kind:
    collect: Callable[[Errors, Block], Any]
    covariance: Callable[[Errors, Model, Any], Covariance]
    check: Callable[[Errors, Any], None] = lambda errors, sums: None
    follows_order: bool = False


KINDS = {
    "classical": Kind(lambda errors, block: 0, lambda errors, model, sums: Covariance.classical(model.fit)),
    "auto": Kind(_collect_either, _whichever_is_needed),
    "hc0": Kind(partial(_collect_rows, 0), _as_summed),
    "hc1": Kind(partial(_collect_rows, 0), _scaled_by_df),
    "hc2": Kind(partial(_collect_rows, 0.5), _as_summed),
    "hc3": Kind(partial(_collect_rows, 1), _as_summed),
    "cr2": Kind(_collect_levered, _bell_mccaffrey),
    "ewc": Kind(_collect_waves, _cosines, _refuse_one_place, follows_order=True),
    "hac": Kind(_collect_sequence, _newey_west, _refuse_ties, follows_order=True),
}
"""For rows without clusters."""


def allows_for(covariance: Covariance) -> str | None:
    """The dependence that it is valid under: `cluster` or `order`."""
    if covariance.clusters or covariance.kind == "cluster":
        return "cluster"
    return "order" if KINDS[covariance.kind].follows_order else None
