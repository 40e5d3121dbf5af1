"""Ridge regression (Hoerl and Kennard 1970), with the penalty that predicts best out of fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regreport.data.arrow import Array

_PENALTIES = 10.0 ** np.arange(-2, 6.1, 0.5)


@dataclass(frozen=True)
class Ridge:
    constant: float
    slopes: list[Array]
    """For each part."""
    fitted: Array
    errors: Array
    """Out of fold."""


class _Path:
    """The fits for every penalty at once. The constant is not penalised."""

    def __init__(self, columns: Array, target: Array, weight: Array) -> None:
        self.means, self.mean = np.average(columns, axis=0, weights=weight), np.average(target, weights=weight)
        root = np.sqrt(weight)
        centred = (columns - self.means) * root[:, None]
        sizes, axes = np.linalg.eigh(centred.T @ centred)
        self._rotated, self._shrinkage = centred @ axes, 1 / (np.maximum(sizes, 0)[:, None] + _PENALTIES)
        self.slopes = axes @ (self._shrinkage * (((target - self.mean) * root) @ self._rotated)[:, None])
        self.df = sizes @ self._shrinkage
        self._own_share = weight / weight.sum()

    def predict(self, columns: Array) -> Array:
        return np.asarray(self.mean + (columns - self.means) @ self.slopes)

    def leverage(self) -> Array:
        return np.asarray(self._rotated**2 @ self._shrinkage + self._own_share[:, None])


def ridge(parts: Sequence[Array], target: Array, weight: Array, fold: Array | None, wariness: float = 0) -> Ridge:
    """Without folds, rows are left out one at a time. `wariness` is a further cost of each degree of freedom."""
    columns, weight = np.hstack(parts), weight / weight.mean()
    path = _Path(columns, target, weight)
    fitted = path.predict(columns)
    if fold is None:
        errors = (target[:, None] - fitted) / np.maximum(1 - path.leverage(), 1e-3)
    else:
        errors = np.empty_like(fitted)
        for held in (fold == own for own in np.unique(fold)):
            errors[held] = target[held, None] - _Path(columns[~held], target[~held], weight[~held]).predict(
                columns[held]
            )
    best = int(np.argmin(len(target) * np.log(weight @ errors**2) + wariness * path.df))
    slopes = path.slopes[:, best]
    return Ridge(
        constant=float(path.mean - path.means @ slopes),
        slopes=np.split(slopes, np.cumsum([part.shape[1] for part in parts])[:-1]),
        fitted=fitted[:, best],
        errors=errors[:, best],
    )
