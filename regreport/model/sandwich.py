"""The kinds of standard error: sandwich covariances (Zeileis 2006), each as its sums and what it makes of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.errors import DataError
from regreport.model.block import LEVERAGE_ONE, Block
from regreport.model.choosing import robust_errors_differ, rows_depend
from regreport.model.cosines import Stretches
from regreport.model.freedom import Freedom, Levers
from regreport.model.inference import Covariance
from regreport.model.prediction import Model
from regreport.model.sums import Keyed, Lagged, Ties
from regreport.text import count

_DF_TO_CHOOSE = 10


@dataclass(frozen=True, eq=False)
class Errors:
    """A kind of standard error, with the columns that say which rows depend on each other."""

    kind: str = "classical"
    cluster: str | None = None
    order: str | None = None
    stretches: Array | None = None
    """Where the stretches of the order end."""

    def collect(self, block: Block) -> Any:
        return KINDS[self.kind].collect(self, block)

    def check(self, sums: Any) -> None:
        KINDS[self.kind].check(self, sums)

    def covariance(self, model: Model, sums: Any) -> Covariance:
        """Its kind is the one used, and never `auto`."""
        if not model.fit.sse:
            return Covariance.classical(model.fit, "classical" if self.kind == "auto" else self.kind)
        return KINDS[self.kind].covariance(self.kind, model, sums)


def _scores(block: Block, power: float) -> Array:
    """MacKinnon and White 1985: each residual is divided by a power of 1 - h."""
    # A row with leverage 1 has no residual to learn from, so Root MSE stands in for it.
    residual = np.where(np.isnan(block.free), np.sqrt(block.model.fit.variance), block.pearson / block.free**power)
    return np.asarray(block.basis * residual[:, None])


def _collect_rows(power: float, errors: Errors, block: Block) -> Array:
    scores = _scores(block, power)
    return np.asarray(scores.T @ scores)


def _as_summed(kind: str, model: Model, products: Array) -> Covariance:
    return Covariance(kind, products, model.fit.df)


def _scaled_by_df(kind: str, model: Model, products: Array) -> Covariance:
    return Covariance(kind, products * (model.fit.n / model.fit.df), model.fit.df)


@dataclass
class _Levered(Sums):
    products: Array
    levers: Levers


def _collect_levered(errors: Errors, block: Block) -> _Levered:
    levers = Levers.of(block.basis, block.leverage, block.free, block.model.fit.n)
    return _Levered(_collect_rows(0.5, errors, block), levers)


def _bell_mccaffrey(kind: str, model: Model, sums: _Levered) -> Covariance:
    fit, freedom = model.fit, Freedom(sums.levers, model.fit.df)
    least = float(np.nanmin(freedom.of_each(model.inference.root[fit.columns])))
    return Covariance(kind, sums.products, fit.df, least_df=least, freedom=freedom, hotelling=True)


@dataclass
class _Sequence(Sums):
    own: Array
    lagged: Lagged
    ties: Ties


def _collect_sequence(errors: Errors, block: Block) -> _Sequence:
    scores, lags = _scores(block, 0), max(1, int(4 * (block.model.fit.n / 100) ** (2 / 9)))  # Newey and West 1994
    return _Sequence(
        scores.T @ scores, Lagged.of(scores, scores, lags), Ties.of(block.batch.numbers[str(errors.order)])
    )


def _newey_west(kind: str, model: Model, sums: _Sequence) -> Covariance:
    return _scaled_by_df(kind, model, sums.own + sums.lagged.total + sums.lagged.total.T)


def _refuse_ties(errors: Errors, sums: _Sequence) -> None:
    if sums.ties.count:
        cause = f"{count(sums.ties.count, 'row')} repeat the {errors.order} of another, so their sequence is unknown."
        raise DataError("model.order", cause, "For a panel use `model.cluster`; or make the order unique.")


def _collect_clusters(errors: Errors, block: Block) -> Keyed:
    """Each cluster's scores, and what shows whether the model gives it a mean of its own."""
    basis = block.basis.T
    columns = np.vstack([basis * block.pearson, basis * block.root_weight, block.root_weight**2])
    return Keyed([block.batch.keys[str(errors.cluster)]], [columns.T])


def _clustered(kind: str, model: Model, sums: Keyed) -> Covariance:
    """Liang and Zeger 1986, with Stata's factor for few clusters."""
    fit = model.fit
    totals, p = sums.totals(), len(fit.columns)
    scores, means, groups = totals[:, :p], totals[:, p:-1] / np.sqrt(totals[:, -1:]), len(totals)
    scale = groups / np.float64(groups - 1) * (fit.n - 1) / fit.df
    # Residuals sum to zero in a cluster with its own mean, which would make that mean look certain.
    absorbed = means[(means**2).sum(axis=1) > 1 - LEVERAGE_ONE]
    return Covariance(kind, scores.T @ scores * scale + absorbed.T @ absorbed * fit.variance, groups - 1)


def _refuse_one_cluster(errors: Errors, sums: Keyed) -> None:
    if len(sums.totals()) < 2:
        raise DataError("model.cluster", "All training rows are in one cluster.", "Choose another column.")


def _collect_stretches(errors: Errors, block: Block) -> Stretches:
    assert errors.order and errors.stretches is not None
    return Stretches.of(errors.stretches, block.batch.numbers[errors.order], block.basis, block.pearson)


def _cosines(kind: str, model: Model, sums: Stretches) -> Covariance:
    return Covariance(kind, sums.meat() * (model.fit.n / model.fit.df), sums.waves, hotelling=True)


def _refuse_one_place(errors: Errors, sums: Stretches) -> None:
    if not sums.waves:
        raise DataError("model.order", f"All training rows have the same {errors.order}.", "Choose another column.")


@dataclass
class _Either(Sums):
    rows: _Levered
    sequence: Stretches | None


def _collect_either(errors: Errors, block: Block) -> _Either:
    return _Either(_collect_levered(errors, block), _collect_stretches(errors, block) if errors.order else None)


def _whichever_is_needed(kind: str, model: Model, sums: _Either) -> Covariance:
    if model.fit.df < _DF_TO_CHOOSE:
        return Covariance.classical(model.fit)
    if sums.sequence and sums.sequence.waves:
        cosine = _cosines("ewc", model, sums.sequence)
        if rows_depend(model, cosine, sums.sequence.correlation(model.fit.sse)):
            return cosine
    robust = _bell_mccaffrey("cr2", model, sums.rows)
    return robust if robust_errors_differ(model, robust) else Covariance.classical(model.fit)


@dataclass(frozen=True)
class Kind:
    collect: Callable[[Errors, Block], Any]
    covariance: Callable[[str, Model, Any], Covariance]
    check: Callable[[Errors, Any], None] = lambda errors, sums: None
    allows_for: str | None = None
    """The dependence that it is valid under: `cluster` or `order`."""


KINDS = {
    "classical": Kind(lambda errors, block: 0, lambda kind, model, sums: Covariance.classical(model.fit)),
    "auto": Kind(_collect_either, _whichever_is_needed),
    "hc0": Kind(partial(_collect_rows, 0), _as_summed),
    "hc1": Kind(partial(_collect_rows, 0), _scaled_by_df),
    "hc2": Kind(partial(_collect_rows, 0.5), _as_summed),
    "hc3": Kind(partial(_collect_rows, 1), _as_summed),
    "cr2": Kind(_collect_levered, _bell_mccaffrey),
    "ewc": Kind(_collect_stretches, _cosines, _refuse_one_place, allows_for="order"),
    "cluster": Kind(_collect_clusters, _clustered, _refuse_one_cluster, allows_for="cluster"),
    "hac": Kind(_collect_sequence, _newey_west, _refuse_ties, allows_for="order"),
}
