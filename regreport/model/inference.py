"""The only place for t, degrees of freedom, p-values and confidence limits of a fit's coefficients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.model.fit import Fit
from regreport.model.triangle import upper_of

Combinations = Array | list[int]
"""Rows of multipliers of the coefficients; or the columns whose coefficients are meant one by one."""


def critical(confidence: float, df: float) -> float:
    return float(stdtrit(df, (1 + confidence) / 2))


def squared_lengths(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


@dataclass(frozen=True)
class Covariance:
    """Of the fit in its orthonormal basis, where the sandwich's bread is the identity."""

    kind: Public[str]
    meat: Public[Array]
    df: Public[int]

    @classmethod
    def classical(cls, fit: Fit, kind: str = "classical") -> "Covariance":
        return cls(kind, np.eye(len(fit.columns)) * fit.variance, fit.df)


@dataclass(frozen=True)
class Contrasts:
    """An entry for each combination."""

    estimate: Array
    std_error: Array
    df: Array
    ci_low: Array
    ci_high: Array

    @property
    def t(self) -> Array:
        return np.asarray(self.estimate / np.where(self.std_error > 0, self.std_error, np.nan))

    @property
    def p_value(self) -> Array:
        return np.asarray(2 * stdtr(self.df, -np.abs(self.t)))


@dataclass(frozen=True)
class JointTest:
    df: int
    f: float
    p_value: float


@dataclass(frozen=True)
class Inference:
    fit: Fit
    covariance: Covariance
    confidence: float
    coefficients: Array
    root: Array
    """Each coefficient as a combination of the fit's orthonormal basis."""

    def contrast(self, combinations: Combinations, constant: Array | float = 0) -> Contrasts:
        directions, values = self._in_basis(combinations)
        return self.along(directions, values + constant)

    def along(self, directions: Array, estimates: Array) -> Contrasts:
        """For combinations that are already in the orthonormal basis, as rows' fitted means are."""
        variances = np.maximum(np.einsum("ij,ij->i", directions @ self.covariance.meat, directions), 0)
        # A sandwich sees no error in what one cluster alone determines. That is ignorance, not certainty.
        unknown = np.isnan(estimates) | (variances < 1e-12 * self.fit.variance * squared_lengths(directions))
        errors = np.where(unknown, np.nan, np.sqrt(variances))
        reach = critical(self.confidence, self.covariance.df) * errors
        df = np.full(len(errors), self.covariance.df)
        return Contrasts(estimates, errors, df, ci_low=estimates - reach, ci_high=estimates + reach)

    def each_coefficient(self) -> Contrasts:
        """For every column of the design; NaN where the fit leaves one out."""
        fitted = np.isin(np.arange(len(self.root)), self.fit.columns)
        return self.along(self.root, np.where(fitted, self.coefficients, np.nan))

    def test(
        self, combinations: Combinations, constant: Array | float = 0, given: list[int] | None = None
    ) -> JointTest:
        """Wald's F for all being zero. With `given`, for what they add to the test of those columns."""
        directions, values = self._in_basis(combinations)
        return self.test_along(directions, values + constant, given)

    def test_along(self, directions: Array, values: Array, given: list[int] | None = None) -> JointTest:
        others, other_values = self._in_basis(given or [])
        together = self._chi_square(np.vstack([others, directions]), np.append(other_values, values))
        f = np.maximum(together - self._chi_square(others, other_values), 0) / (len(values) or np.nan)
        return JointTest(df=len(values), f=f, p_value=fdtrc(len(values), self.covariance.df, f))

    def sum_of_squares(self, columns: list[int]) -> float:
        """What the fit would lose without these columns."""
        return float((_standardised(*self._in_basis(columns)) ** 2).sum()) if columns else 0.0

    def _in_basis(self, combinations: Combinations) -> tuple[Array, Array]:
        if isinstance(combinations, list):
            return self.root[combinations], self.coefficients[combinations]
        return combinations @ self.root, combinations @ self.coefficients

    def _chi_square(self, directions: Array, values: Array) -> float:
        if not len(values):
            return 0.0
        if self.covariance.kind == "classical":  # its meat is round, which spares a wide term the eigenvectors
            return float((_standardised(directions, values) ** 2).sum() / (self.fit.variance or np.nan))
        basis, upper = np.linalg.qr(directions.T)
        spread = basis.T @ self.covariance.meat @ basis
        if not np.isfinite(spread).all():
            return np.nan
        sizes, axes = np.linalg.eigh(spread)
        if sizes[0] <= 1e-12 * sizes[-1]:
            return np.nan  # fewer clusters than restrictions, or a perfect fit
        return float(((axes.T @ np.linalg.solve(upper.T, values)) ** 2 / sizes).sum())


def _standardised(directions: Array, values: Array) -> Array:
    """The values that the combinations would have if they were orthonormal."""
    return np.asarray(np.linalg.solve(upper_of(directions.T).T, values))
