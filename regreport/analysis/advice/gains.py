"""Errors out of fold, and whether one method's are clearly smaller than another's."""

from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.split import Splitter
from regreport.model.inference import squared_lengths

LEAST_FREE = 1e-6
"""Of 1 - h, for a row to be predicted from the others."""


@dataclass(frozen=True)
class Gain:
    share: float
    """Of the first method's loss, which the second saves."""
    z: float
    """The saving over its standard error."""

    @property
    def rmse_ratio(self) -> float:
        """Where the loss is the squared error."""
        return float(np.sqrt(max(1 - self.share, 0)))


def units_of(batch: Batch, splitter: Splitter) -> Array:
    """Numbers the sets of rows that are independent of each other: clusters, stretches of time, or single rows."""
    if splitter.group:
        return np.unique(batch.keys[splitter.group], return_inverse=True)[1]
    if splitter.time:
        places = np.unique(batch.numbers[splitter.time], return_inverse=True)[1]
        return np.asarray(places // max(1, round(np.cbrt(places.max() + 1))))
    return np.arange(len(batch))


def out_of_fold(basis: Array, residual: Array, fold: Array, forward: bool = False, farthest: float = np.inf) -> Array:
    """Each row's error when the other folds, or only the earlier ones, are fitted.

    What those folds say nothing about, such as a level that they lack, is fitted to all rows but the one. A row whose
    leverage in their fit would be above `farthest` gets NaN.
    """
    errors, folds = np.full(len(residual), np.nan), [fold == own for own in np.unique(fold)]
    products = np.zeros((basis.shape[1],) * 2) if forward else basis.T @ basis
    for held in folds:
        own, others = basis[held], fold < fold[held][0] if forward else ~held
        own_products = own.T @ own
        if others.sum() > basis.shape[1]:
            sizes, axes = np.linalg.eigh(products if forward else products - own_products)
            seen = sizes > 1e-9 * sizes[-1]
            change = axes[:, seen] @ ((residual * others) @ basis @ axes[:, seen] / sizes[seen])
            free = 1 - squared_lengths(own @ axes[:, ~seen])
            near = np.isinf(farthest) or squared_lengths(own @ axes[:, seen] / np.sqrt(sizes[seen])) <= farthest
            errors[held] = (residual[held] - own @ change) / np.where((free > LEAST_FREE) & near, free, np.nan)
        if forward:
            products += own_products
    return errors


def gain_of(before: Array, after: Array, units: Array) -> Gain:
    """A paired comparison of two losses, over the rows that have both (Diebold and Mariano 1995)."""
    known = np.isfinite(before) & np.isfinite(after)
    saved = np.bincount(units[known], (before - after)[known])[np.bincount(units[known]) > 0]
    if len(saved) < 3 or not saved.any():
        return Gain(share=0.0, z=0.0)
    return Gain(share=saved.sum() / before[known].sum(), z=saved.mean() / saved.std(ddof=1) * np.sqrt(len(saved)))
