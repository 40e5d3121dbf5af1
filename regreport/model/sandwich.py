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

    def collect(self, block: Block) -> Any:
        return KINDS[self.kind].collect(self, block)

    def check(self, sums: Any) -> None:
        KINDS[self.kind].check(self, sums)

    def covariance(self, model: Model, sums: Any) -> Covariance:
        """Its kind is the one used, and never `auto`."""
        if not model.fit.sse:
            return Covariance.classical(model.fit, "classical" if self.kind == "auto" else self.kind)
        return KINDS[self.kind].covariance(self, model, sums)


def _scores(block: Block, power: float) -> Array:
    """MacKinnon and White 1985: each residual is divided by a power of 1 - h."""
    # A row with leverage 1 has no residual to learn from, so Root MSE stands in for it.
    residual = np.where(np.isnan(block.free), np.sqrt(block.model.fit.variance), block.pearson / block.free**power)
    return np.asarray(block.basis * residual[:, None])


def _collect_rows(power: float, errors: Errors, block: Block) -> Array:
    scores = _scores(block, power)
    return np.asarray(scores.T @ scores)


def _as_summed(errors: Errors, model: Model, products: Array) -> Covariance:
    return Covariance(errors.kind, products, model.fit.df)


def _scaled_by_df(errors: Errors, model: Model, products: Array) -> Covariance:
    return Covariance(errors.kind, products * (model.fit.n / model.fit.df), model.fit.df)


@dataclass
class _Levered(Sums):
    products: Array
    levers: Levers


def _collect_levered(errors: Errors, block: Block) -> _Levered:
    levers = Levers.of(block.basis, block.leverage, block.free, block.model.fit.n)
    return _Levered(_collect_rows(0.5, errors, block), levers)


def _bell_mccaffrey(errors: Errors, model: Model, sums: _Levered) -> Covariance:
    fit, freedom = model.fit, Freedom(sums.levers, model.fit.df)
    least = float(np.nanmin(freedom.of_each(model.inference.root[fit.columns])))
    return Covariance(errors.kind, sums.products, fit.df, least_df=least, freedom=freedom, hotelling=True)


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


def _newey_west(errors: Errors, model: Model, sums: _Sequence) -> Covariance:
    return _scaled_by_df(errors, model, sums.own + sums.lagged.total + sums.lagged.total.T)


def _refuse_ties(errors: Errors, sums: _Sequence) -> None:
    if sums.ties.count:
        cause = f"{count(sums.ties.count, 'row')} repeat the {errors.order} of another, so their sequence is unknown."
        raise DataError("model.order", cause, "For a panel use `model.cluster`; or make the order unique.")


def _with_means(scores: Array, block: Block) -> Array:
    """Beside the scores, what shows once summed over a set of rows whether the model gives it a mean of its own."""
    return np.vstack([scores.T, block.basis.T * block.root_weight, block.root_weight**2]).T


def _scores_and_unseen(totals: Array, model: Model) -> tuple[Array, Array]:
    """Residuals sum to zero in a set with its own mean, which would make that mean look certain. Root MSE stands in."""
    p = len(model.fit.columns)
    means = totals[:, p:-1] / np.sqrt(totals[:, -1:])
    absorbed = means[(means**2).sum(axis=1) > 1 - LEVERAGE_ONE]
    return totals[:, :p], absorbed.T @ absorbed * model.fit.variance


def _collect_clusters(errors: Errors, block: Block) -> Keyed:
    return Keyed([block.batch.keys[str(errors.cluster)]], [_with_means(block.basis * block.pearson[:, None], block)])


def _clustered(errors: Errors, model: Model, sums: Keyed) -> Covariance:
    """Liang and Zeger 1986, with Stata's factor for few clusters."""
    scores, unseen = _scores_and_unseen(sums.totals(), model)
    fit, groups = model.fit, len(scores)
    absorbed = model.design.absorbed.factors if model.design.absorbed else []
    free = sum(factor.count - 1 for factor in absorbed if factor.name in errors.nested)  # as fixest and reghdfe count
    scale = groups / np.float64(groups - 1) * (fit.n - 1) / (fit.df + free)
    return Covariance(errors.kind, scores.T @ scores * scale + unseen, groups - 1)


def _refuse_one_cluster(errors: Errors, sums: Keyed) -> None:
    if len(sums.totals()) < 2:
        raise DataError("model.cluster", "All training rows are in one cluster.", "Choose another column.")


@dataclass
class _Waves(Sums):
    stretches: Stretches
    lone: list[Array]
    """The basis of each row with leverage 1."""


def _collect_waves(errors: Errors, block: Block) -> _Waves:
    assert errors.order and errors.stretches is not None
    lone, columns = np.isnan(block.free), _with_means(block.basis * block.pearson[:, None], block)
    columns[lone] = 0  # each is a set with its own mean, even inside a longer stretch
    places = block.batch.numbers[errors.order]
    return _Waves(Stretches.of(errors.stretches, places, columns, block.pearson), lone=[block.basis[lone]])


def _cosines(errors: Errors, model: Model, sums: _Waves) -> Covariance:
    fit, lone = model.fit, np.vstack(sums.lone)
    scores, unseen = _scores_and_unseen(sums.stretches.totals, model)
    waves = sums.stretches.waves
    scale = fit.n / fit.df * waves / max(waves - 1, 1)  # a trend or a step in the model absorbs about one wave
    meat = sums.stretches.meat(scores) * scale + unseen + lone.T @ lone * fit.variance
    return Covariance(errors.kind, meat, waves, hotelling=True)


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
    allows_for: str | None = None
    """The dependence that it is valid under: `cluster` or `order`."""


KINDS = {
    "classical": Kind(lambda errors, block: 0, lambda errors, model, sums: Covariance.classical(model.fit)),
    "auto": Kind(_collect_either, _whichever_is_needed),
    "hc0": Kind(partial(_collect_rows, 0), _as_summed),
    "hc1": Kind(partial(_collect_rows, 0), _scaled_by_df),
    "hc2": Kind(partial(_collect_rows, 0.5), _as_summed),
    "hc3": Kind(partial(_collect_rows, 1), _as_summed),
    "cr2": Kind(_collect_levered, _bell_mccaffrey),
    "ewc": Kind(_collect_waves, _cosines, _refuse_one_place, allows_for="order"),
    "cluster": Kind(_collect_clusters, _clustered, _refuse_one_cluster, allows_for="cluster"),
    "hac": Kind(_collect_sequence, _newey_west, _refuse_ties, allows_for="order"),
}
