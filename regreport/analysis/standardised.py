"""Standardised differences between groups, in absolute size. Of several groups, the pair that differs most counts.

Each pair's is that of tableone. It is infinite where two groups differ and have no spread, or share no level.
"""

import numpy as np

from regreport.data.arrow import Array

_ROUNDING = 1e-12


def _largest(differences: Array) -> float:
    """Of a table of all pairs. A group with too few values has no part in it."""
    return float(np.fmax.reduce(differences[np.triu_indices(len(differences), 1)], initial=np.nan))


@np.errstate(all="ignore")
def of_means(means: Array, sds: Array) -> float:
    """The difference over the root of the two variances' mean (Austin 2009)."""
    gaps, spreads = np.abs(means[:, None] - means), np.sqrt((sds[:, None] ** 2 + sds**2) / 2)
    noise = _ROUNDING * np.abs(means)  # a constant's mean and SD are exact only to this
    return _largest(np.where(gaps <= noise, 0, gaps / np.where(spreads <= noise, 0, spreads)))


@np.errstate(all="ignore")
def of_counts(counts: Array) -> float:
    """The Mahalanobis distance between two groups' shares (Yang and Dalton 2012), from counts by group and level.

    With d their difference and m their mean, the mean covariance is diag(m) - mm' - dd'/4. By Sherman and Morrison
    the squared distance is then a / (1 - a/4), where a is the sum of d²/m. For two levels this is Austin's formula.
    """
    shares = counts / counts.sum(axis=1, keepdims=True)
    gaps, middles = shares[:, None] - shares, (shares[:, None] + shares) / 2
    a = np.where(middles == 0, 0, gaps**2 / middles).sum(axis=2)
    overlap = 1 - a / 4
    return _largest(np.sqrt(a / np.where(overlap < _ROUNDING, 0, overlap)))
