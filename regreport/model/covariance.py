"""Sandwich covariances (Zeileis 2006). In the fit's orthonormal basis the bread is the identity."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.disclosure import Public
from regreport.model.fit import Fit

# MacKinnon and White 1985: the power of 1 - h that divides each residual.
_HC_POWER = {"hc0": 0.0, "hc1": 0.0, "hc2": 0.5, "hc3": 1.0, "hac": 0.0}
LEVERAGE_ONE = 1e-10


@dataclass
class Keyed:
    """Sums of rows of numbers by key."""

    keys: list[Array] = field(default_factory=list)
    sums: list[Array] = field(default_factory=list)

    def __iadd__(self, other: Self) -> Self:
        self.keys += other.keys
        self.sums += other.sums
        if sum(map(len, self.keys[1:])) > 2 * len(self.keys[0]) + 100_000:  # keeps the work linear
            self.totals()
        return self

    def totals(self) -> Array:
        keys, index = np.unique(np.concatenate(self.keys), return_inverse=True)
        columns = np.concatenate([part.T for part in self.sums], axis=1)
        totals = np.array([np.bincount(index, column, len(keys)) for column in columns]).T
        self.keys, self.sums = [keys], [totals]
        return totals


def _smoothed_past(values: Array, lags: int) -> Array:
    """Row t holds the sum over j = 1..lags of (1 - j / (lags + 1)) values[t - j], in time free of `lags`."""
    once = np.zeros_like(values)
    np.cumsum(values[:-1], axis=0, out=once[1:])
    twice = np.cumsum(once, axis=0)
    twice[lags + 1 :] -= twice[: -lags - 1].copy()
    return np.asarray(once - twice / (lags + 1))


@dataclass
class Lagged:
    """Bartlett-weighted products of each row of `now` with earlier rows of `past`, across batches."""

    lags: int
    total: Array
    head: Array
    tail: Array

    @classmethod
    def of(cls, now: Array, past: Array, lags: int) -> Self:
        return cls(lags, now.T @ _smoothed_past(past, lags), now[:lags].copy(), past[-lags:].copy())

    def __iadd__(self, other: Self) -> Self:
        reach = _smoothed_past(np.pad(self.tail, ((0, len(other.head)), (0, 0))), self.lags)[len(self.tail) :]
        self.total += other.total + other.head.T @ reach
        self.head = np.vstack([self.head, other.head])[: self.lags]
        self.tail = np.vstack([self.tail, other.tail])[-self.lags :]
        return self


def hac_lags(n: int) -> int:
    """Newey and West 1994."""
    return max(1, int(4 * (n / 100) ** (2 / 9)))


@dataclass
class Meat(Sums):
    own: Array | None = None
    clusters: Keyed | None = None
    lagged: Lagged | None = None


@dataclass(frozen=True)
class Covariance:
    kind: Public[str]
    meat: Public[Array]
    df: Public[int]


def collect_meat(kind: str, fit: Fit, basis: Array, residual: Array, leverage: Array) -> Meat:
    # A row with leverage 1 has no residual to learn from, so Root MSE stands in for it.
    free = 1 - leverage
    residual = np.where(free < LEVERAGE_ONE, np.sqrt(fit.variance), residual / free ** _HC_POWER[kind])
    scores = basis * residual[:, None]
    return Meat(scores.T @ scores, lagged=Lagged.of(scores, scores, hac_lags(fit.n)) if kind == "hac" else None)


def collect_clusters(keys: Array, basis: Array, residual: Array, root_weight: Array) -> Meat:
    """Each cluster's scores, and what shows whether the model gives it a mean of its own."""
    columns = np.vstack([basis.T * residual, basis.T * root_weight, root_weight**2])
    return Meat(clusters=Keyed([keys], [columns.T]))


def covariance(kind: str, fit: Fit, sums: Meat | None = None) -> Covariance:
    if sums is None or not fit.sse:
        return Covariance(kind, np.eye(len(fit.columns)) * fit.variance, fit.df)
    if sums.clusters:
        totals, p = sums.clusters.totals(), len(fit.columns)
        scores, means, groups = totals[:, :p], totals[:, p:-1] / np.sqrt(totals[:, -1:]), len(totals)
        scale = groups / np.float64(groups - 1) * (fit.n - 1) / fit.df
        # Residuals sum to zero in a cluster with its own mean, which would make that mean look certain.
        absorbed = means[(means**2).sum(axis=1) > 1 - LEVERAGE_ONE]
        return Covariance(kind, scores.T @ scores * scale + absorbed.T @ absorbed * fit.variance, groups - 1)
    meat = np.asarray(sums.own)
    if sums.lagged:
        meat = meat + sums.lagged.total + sums.lagged.total.T
    return Covariance(kind, meat * (fit.n / fit.df if kind in ("hc1", "hac") else 1), fit.df)


def wald(contrasts: Array, departure: Array, meat: Array) -> float:
    """The chi-square for `contrasts @ effects` being `departure` away from its hypothesised value."""
    if not len(contrasts):
        return 0.0
    basis, upper = np.linalg.qr(contrasts.T)
    spread = basis.T @ meat @ basis
    if not np.isfinite(spread).all():
        return np.nan
    sizes, axes = np.linalg.eigh(spread)
    if sizes[0] <= 1e-12 * sizes[-1]:
        return np.nan  # fewer clusters than restrictions, or a perfect fit
    return float(((axes.T @ np.linalg.solve(upper.T, departure)) ** 2 / sizes).sum())
