"""Degrees of freedom for CR2 errors: Satterthwaite's, and those of the HTZ test (Pustejovsky and Tipton 2018).

The names follow clubSandwich: P[g, h] is the covariance of two clusters' adjusted scores, were the rows independent.
"""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array

_MOST_CELLS = 20_000_000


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

    def of_each(self, directions: Array) -> Array:
        return np.array([self.of_all(direction[None]) for direction in directions])

    def of_all(self, directions: Array) -> float:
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
