"""Degrees of freedom for CR2 errors: Satterthwaite's, and those of the HTZ test (Pustejovsky and Tipton 2018).

The names follow clubSandwich: P[g, h] is the covariance of two clusters' adjusted scores, were the rows independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtridf

from regreport.data.arrow import Array
from regreport.model.inference import critical

_MOST_CELLS = 20_000_000
_CORRELATION, _WORST_LEVEL = 0.3, 0.07
"""Were a cluster's rows so correlated, a test at the 5% level may reject this often before its df are lowered."""
_FEW_DF, _DRAWS = 30, 10_000


def _null_sizes(covariance: Array) -> Array:
    """Seeded draws of |t|, from the covariance of the estimate and then of each cluster's score."""
    sizes, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(np.maximum(sizes, 0)) @ axes.T  # the symmetric root does not depend on the axes' signs
    draws = np.random.default_rng(0).standard_normal((_DRAWS, len(root))) @ root
    return np.asarray(np.abs(draws[:, 0]) / np.linalg.norm(draws[:, 1:], axis=1))


def _between_clusters(reach: Array) -> float:
    """The sum over g ≠ h of tr(P[g, h]²) + tr(P[g, h])², where P[g, h] = -reach[g] reach[h]'."""
    groups, q, width = reach.shape
    if groups <= width:
        stacked = reach.reshape(groups * q, width)
        pairs = (stacked @ stacked.T).reshape(groups, q, groups, q)
        pairs[np.arange(groups), :, np.arange(groups)] = 0
        return float(np.einsum("gsht,gths->", pairs, pairs) + (np.einsum("gshs->gh", pairs) ** 2).sum())
    flat, own = reach.reshape(groups, q * width), reach @ reach.swapaxes(1, 2)
    products = (flat.T @ flat).reshape(q, width, q, width)
    every = np.einsum("satb,sbta->", products, products) + (products**2).sum()
    return max(float(every - (own**2).sum() - (np.einsum("gss->g", own) ** 2).sum()), 0)


@dataclass(frozen=True)
class SharedErrors:
    """How an error that all rows of a cluster share enters the fit."""

    rows: Array
    """Its loading on each of the hat's rows."""
    means: Array
    """By cluster, its projection on the hat's columns."""
    cluster: Array
    """The place there of each cluster that has rows in the hat."""


@dataclass(frozen=True)
class ClusterFreedom:
    hat: Array
    """Rows whose products are the hat matrix, orthogonal within each cluster. The fit's own basis comes first."""
    free: Array
    """1 - h."""
    starts: Array
    """Each cluster's first row."""
    other_leverage: float
    """The typical leverage of the clusters whose rows are not here. 0 where there are none."""
    clusters: int
    skips_constant: bool
    """Whether absorbed effects leave the constant no error."""
    shared: SharedErrors | None = None
    """Set where the degrees of freedom must also hold if the rows of a cluster move together."""

    def of_each(self, directions: Array) -> Array:
        return np.array([self._of_one(direction) for direction in directions])

    def _of_one(self, direction: Array) -> float:
        """Few clusters of unlike size can leave far fewer when rows are correlated (Imbens and Kolesár 2016)."""
        df = self._of_wishart(direction[None])
        if not self.shared or not df < _FEW_DF:
            return df
        first = int(self.skips_constant)
        pull = self.hat[:, first : len(direction)] @ direction[first:] / np.sqrt(self.free)
        reach = self._summed(self.hat * pull[:, None])
        apart = np.diag(self._summed(pull**2)) - reach @ reach.T
        together = -reach @ self.shared.means.T
        together[np.arange(len(reach)), self.shared.cluster] += self._summed(pull * self.shared.rows)
        scores = (1 - _CORRELATION) * apart + _CORRELATION * together @ together.T
        own, moved = direction[first:], self.shared.means[:, first : len(direction)] @ direction[first:]
        variance = (1 - _CORRELATION) * own @ own + _CORRELATION * moved @ moved
        # CR2 then falls short of that variance too. This errs on the wide side, so it only spares the closer look.
        needed = critical(0.95, np.trace(scores) ** 2 / (scores**2).sum()) * np.sqrt(variance / np.trace(scores))
        if not needed > critical(0.95, df):
            return df
        across = _CORRELATION * together @ moved
        sizes = _null_sizes(np.block([[variance, across], [across[:, None], scores]]))
        if np.mean(sizes > critical(0.95, df)) <= _WORST_LEVEL:
            return df
        return float(stdtridf(0.975, np.quantile(sizes, 0.95)))

    def of_all(self, directions: Array) -> float:
        return self._of_one(directions[0]) if len(directions) == 1 else self._of_wishart(directions)

    def _of_wishart(self, directions: Array) -> float:
        """Of the Wishart distribution whose total variance matches that of the directions' CR2 covariance."""
        (q, p), first = directions.shape, int(self.skips_constant)
        loadings = self.hat[:, first:p] @ np.linalg.qr(directions[:, first:].T)[0]
        if loadings.shape[1] < q:
            return np.nan
        seen = (loadings**2).sum()
        rest = max(q - seen, 0) if self.other_leverage else 0.0
        variance = 2 * rest * self.other_leverage + (self._variance(loadings) if len(loadings) else 0)
        return float(min((q + 1) * (seen + rest) ** 2 / q / variance, self.clusters)) if variance else np.nan

    def _variance(self, loadings: Array) -> float:
        q, groups, width = loadings.shape[1], len(self.starts), self.hat.shape[1]
        within = sum((self._summed(loadings * own[:, None]) ** 2).sum() for own in loadings.T)
        within += (self._summed((loadings**2).sum(axis=1)) ** 2).sum()
        if max((q * min(groups, width)) ** 2, groups * q * width) > _MOST_CELLS:
            return float(within)  # a wide test on many clusters, each pair of which shares little
        reach = [self._summed(self.hat * (own / np.sqrt(self.free))[:, None]) for own in loadings.T]
        return float(within + _between_clusters(np.stack(reach, axis=1)))

    def _summed(self, rows: Array) -> Array:
        return np.add.reduceat(rows, self.starts)
