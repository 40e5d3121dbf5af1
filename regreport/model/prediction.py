"""A fitted model: its coefficients, and its fit and intervals for any rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public
from regreport.model.covariance import Covariance
from regreport.model.design import Design
from regreport.model.fit import Fit
from regreport.model.scale import Scale, scale_of


def critical(confidence: float, df: float) -> float:
    return float(stdtrit(df, (1 + confidence) / 2))


def row_norms(matrix: Array) -> Array:
    """Squared."""
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))


@dataclass(frozen=True)
class Model:
    design: Design
    fit: Fit
    covariance: Covariance
    confidence: Public[float]
    weights: Public[str | None] = None
    smearing: Public[float | None] = None
    """Duan's 1983 factor, from the geometric mean of a log response to its mean."""

    @cached_property
    def shift(self) -> Array:
        return np.array(self.design.shift or np.zeros(self.design.width + 1))

    @cached_property
    def scale(self) -> Scale | None:
        """Set where the response is transformed and the transform can be undone."""
        scale = scale_of(self.design.formula.response)
        return scale if scale and scale.power != 1 else None

    @cached_property
    def coefficients(self) -> Array:
        slopes = self.fit.slopes.copy()
        slopes[0] += self.shift[-1] - self.shift[:-1] @ slopes
        return slopes

    @cached_property
    def root(self) -> Array:
        """Each coefficient as a contrast of the fit's orthonormal basis."""
        root = self.fit.inverse.copy()
        root[0] -= self.shift[:-1] @ root
        return root

    def errors(self, contrasts: Array, covariance: Covariance | None = None) -> Array:
        meat = (covariance or self.covariance).meat
        variances = np.maximum(np.einsum("ij,ij->i", contrasts @ meat, contrasts), 0)
        # A sandwich sees no error in what one cluster alone determines. That is ignorance, not certainty.
        return np.where(variances < 1e-12 * self.fit.variance * row_norms(contrasts), np.nan, np.sqrt(variances))

    @property
    def critical(self) -> float:
        return critical(self.confidence, self.covariance.df)

    def weights_of(self, batch: Batch) -> Array:
        """NaN where a weighted model meets a row with no weight."""
        if not self.weights:
            return np.ones(len(batch))
        weights = batch.numbers.get(self.weights, np.full(len(batch), np.nan))
        return np.where(weights > 0, weights, np.nan)

    def predict(self, batch: Batch) -> dict[str, Array]:
        """The prediction interval is classical, whichever standard errors the confidence interval uses."""
        matrix = self.design.matrix(batch, response=False)
        fitted = self.fit.predict(matrix) + self.shift[-1]
        fitted[~np.isfinite(fitted)] = np.nan
        basis = matrix[:, :-1] @ self.fit.inverse
        distance = row_norms(basis) + 0 * fitted
        se_fit = self.errors(basis) + 0 * fitted
        reach = np.sqrt(self.fit.variance * (1 / self.weights_of(batch) + distance))
        mean, case = self.critical * se_fit, critical(self.confidence, self.fit.df) * reach
        scored = {
            "fitted": fitted,
            "se_fit": se_fit,
            "ci_low": fitted - mean,
            "ci_high": fitted + mean,
            "pi_low": fitted - case,
            "pi_high": fitted + case,
        }
        return scored | self._in_original_units(scored) | {"distance": distance}

    def _in_original_units(self, scored: dict[str, Array]) -> dict[str, Array]:
        if not self.scale:
            return {}
        original = {"fitted_original": self.scale.back(scored["fitted"])}
        for interval in ("ci", "pi"):
            ends = np.sort([self.scale.back(scored[f"{interval}_{end}"]) for end in ("low", "high")], axis=0)
            if self.scale.power < 0:  # an interval around zero has no finite inverse
                ends[:, scored[f"{interval}_low"] * scored[f"{interval}_high"] <= 0] = np.nan
            original |= {f"{interval}_low_original": ends[0], f"{interval}_high_original": ends[1]}
        if self.smearing:
            original["mean_original"] = original["fitted_original"] * self.smearing
        return original
