"""Some rows as a fitted model sees them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.model.inference import squared_lengths
from regreport.model.intervals import Outlook
from regreport.model.prediction import Model

LEVERAGE_ONE = 1e-10


class Block:
    """The weighted and deletion quantities hold for training rows."""

    def __init__(self, model: Model, batch: Batch) -> None:
        self.model, self.batch = model, batch
        self.matrix = model.design.matrix(batch)
        shifted = model.fit.predict(self.matrix)
        self.fitted: Array = shifted + model.offset(batch)
        self.residual: Array = self.matrix[:, -1] - shifted
        self.weight = model.weights_of(batch)
        self.root_weight = np.sqrt(self.weight)
        self.pearson: Array = self.residual * self.root_weight
        self.regressors = model.design.regressors(self.matrix)
        self.basis: Array = (model.fit.inverse.T @ self.regressors.T).T  # a dense one is then in Fortran order
        self.distance = squared_lengths(self.basis) + model.absorbed_distance(batch)
        self.leverage: Array = self.distance * self.weight
        if model.weights:
            self.basis *= self.root_weight[:, None]
        self.shared: dict[str, Array] = {}
        """What one question works out and another reuses."""

    @property
    def observed(self) -> Array:
        return np.asarray(self.fitted + self.residual)

    @cached_property
    def free(self) -> Array:
        """1 - h, and NaN where the fit passes through the row whatever its response."""
        return np.where(1 - self.leverage < LEVERAGE_ONE, np.nan, 1 - self.leverage)

    @cached_property
    def deleted(self) -> Array:
        """Each row's error when it is predicted from the others."""
        return np.asarray(self.residual / self.free)

    @cached_property
    def student(self) -> Array:
        return np.asarray(self.pearson / np.sqrt((self.model.fit.variance or np.nan) * self.free))

    @cached_property
    def _others_variance(self) -> Array:
        """The error variance without each row, as a share of the fit's."""
        df = self.model.fit.df
        return np.asarray(np.maximum(df - self.student**2, 1e-14) / (df - 1 or np.nan))

    @cached_property
    def rstudent(self) -> Array:
        return np.asarray(self.student / np.sqrt(self._others_variance))

    @cached_property
    def cooks_d(self) -> Array:
        return np.asarray(self.student**2 * self.leverage / self.free / self.model.fit.rank)

    @property
    def outlook(self) -> Outlook:
        """As if the rows were new."""
        weight = self.model.expected_weights(self.batch, self.fitted)
        return self.model.outlook(self.batch, self.fitted, weight, self.distance, self.matrix)

    @property
    def outlook_of_others(self) -> Outlook:
        """What a fit to the other training rows would have expected of each."""
        fit = self.model.fit
        spread = np.sqrt(fit.variance * self._others_variance / (self.weight * self.free))
        return Outlook(
            self.observed - self.deleted,
            spread,
            df=fit.df - 1,
            place=self.fitted,
            matrix=self.matrix,
            inflation=1 / self.free,
            numbers=self.model.intervals.numbers_of(self.batch),
        )


Collector = Callable[[Block], Any]
"""Gives sums over the block's rows, which merge with `+=`."""
