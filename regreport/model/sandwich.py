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
from regreport.model.fit import Fit
from regreport.model.inference import Covariance
from regreport.model.sums import Keyed, Lagged, Ties
from regreport.text import count


@dataclass(frozen=True)
class Errors:
    """A kind of standard error, with the columns that say which rows depend on each other."""

    kind: str = "classical"
    cluster: str | None = None
    order: str | None = None

    def collect(self, block: Block) -> Any:
        return KINDS[self.kind].collect(self, block)

    def check(self, sums: Any) -> None:
        KINDS[self.kind].check(self, sums)

    def covariance(self, fit: Fit, sums: Any) -> Covariance:
        if not fit.sse:
            return Covariance.classical(fit, self.kind)
        return Covariance(self.kind, *KINDS[self.kind].meat_and_df(fit, sums))


def _scores(block: Block, power: float) -> Array:
    """MacKinnon and White 1985: each residual is divided by a power of 1 - h."""
    # A row with leverage 1 has no residual to learn from, so Root MSE stands in for it.
    residual = np.where(np.isnan(block.free), np.sqrt(block.model.fit.variance), block.pearson / block.free**power)
    return np.asarray(block.basis * residual[:, None])


def _collect_rows(power: float, errors: Errors, block: Block) -> Array:
    scores = _scores(block, power)
    return np.asarray(scores.T @ scores)


def _as_summed(fit: Fit, products: Array) -> tuple[Array, int]:
    return products, fit.df


def _scaled_by_df(fit: Fit, products: Array) -> tuple[Array, int]:
    return products * (fit.n / fit.df), fit.df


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


def _newey_west(fit: Fit, sums: _Sequence) -> tuple[Array, int]:
    return _scaled_by_df(fit, sums.own + sums.lagged.total + sums.lagged.total.T)


def _refuse_ties(errors: Errors, sums: _Sequence) -> None:
    if sums.ties.count:
        cause = f"{count(sums.ties.count, 'row')} repeat the {errors.order} of another, so their sequence is unknown."
        raise DataError("model.order", cause, "For a panel use `model.cluster`; or make the order unique.")


def _collect_clusters(errors: Errors, block: Block) -> Keyed:
    """Each cluster's scores, and what shows whether the model gives it a mean of its own."""
    basis = block.basis.T
    columns = np.vstack([basis * block.pearson, basis * block.root_weight, block.root_weight**2])
    return Keyed([block.batch.keys[str(errors.cluster)]], [columns.T])


def _clustered(fit: Fit, sums: Keyed) -> tuple[Array, int]:
    """Liang and Zeger 1986, with Stata's factor for few clusters."""
    totals, p = sums.totals(), len(fit.columns)
    scores, means, groups = totals[:, :p], totals[:, p:-1] / np.sqrt(totals[:, -1:]), len(totals)
    scale = groups / np.float64(groups - 1) * (fit.n - 1) / fit.df
    # Residuals sum to zero in a cluster with its own mean, which would make that mean look certain.
    absorbed = means[(means**2).sum(axis=1) > 1 - LEVERAGE_ONE]
    return scores.T @ scores * scale + absorbed.T @ absorbed * fit.variance, groups - 1


def _refuse_one_cluster(errors: Errors, sums: Keyed) -> None:
    if len(sums.totals()) < 2:
        raise DataError("model.cluster", "All training rows are in one cluster.", "Choose another column.")


@dataclass(frozen=True)
class Kind:
    collect: Callable[[Errors, Block], Any]
    meat_and_df: Callable[[Fit, Any], tuple[Array, int]]
    check: Callable[[Errors, Any], None] = lambda errors, sums: None
    allows_for: str | None = None
    """The dependence that it is valid under: `cluster` or `order`."""


KINDS = {
    "classical": Kind(lambda errors, block: 0, lambda fit, _: (Covariance.classical(fit).meat, fit.df)),
    "hc0": Kind(partial(_collect_rows, 0), _as_summed),
    "hc1": Kind(partial(_collect_rows, 0), _scaled_by_df),
    "hc2": Kind(partial(_collect_rows, 0.5), _as_summed),
    "hc3": Kind(partial(_collect_rows, 1), _as_summed),
    "cluster": Kind(_collect_clusters, _clustered, _refuse_one_cluster, allows_for="cluster"),
    "hac": Kind(_collect_sequence, _newey_west, _refuse_ties, allows_for="order"),
}
