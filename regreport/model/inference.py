"""The only place for t, degrees of freedom, p-values and confidence limits of a fit's coefficients."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.special import fdtrc, stdtr, stdtrit

from regreport.data.arrow import Array
from regreport.disclosure import Public, RowLevel
from regreport.fields import unsaved
from regreport.model.fit import Fit
from regreport.model.triangle import upper_of

Combinations = Array | list[int]
"""Rows of multipliers of the coefficients; or the columns whose coefficients are meant one by one."""

SLIGHT_SHARE = 0.05
"""Of a variance. Where no more is unseen, an error is at most 2.5% too small."""


class Freedom(Protocol):
    """Degrees of freedom for directions in the fit's orthonormal basis."""

    def of_each(self, directions: Array) -> Array: ...

    def of_all(self, directions: Array) -> float:
        """They are orthonormal."""


def critical(confidence: float, df: float) -> float:
    return float(stdtrit(df, (1 + confidence) / 2))


def _criticals(confidence: float, df: Array | float) -> Array | float:
    """Quantiles of t are slow, so each is worked out once."""
    if not isinstance(df, np.ndarray):
        return critical(confidence, df)
    distinct, index = np.unique(df, return_inverse=True)
    return np.asarray(stdtrit(distinct, (1 + confidence) / 2)[index])


def hotelling(f: float, q: int, df: float) -> tuple[float, float]:
    """Wald's F for q restrictions and its denominator df, where the covariance rests on only `df` (Hotelling 1931)."""
    return (f * (df - q + 1) / df, df - q + 1) if df > q - 1 else (np.nan, np.nan)


def squared_lengths(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def quadratic_forms(rows: Array, matrix: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows @ matrix, rows))


@dataclass(frozen=True)
class Covariance:
    """Of the fit in its orthonormal basis, where the sandwich's bread is the identity."""

    kind: Public[str]
    meat: Public[Array]
    df: Public[int]
    least_df: Public[float | None] = None
    """Where each combination has its own degrees of freedom, the fewest that any coefficient has."""
    freedom: RowLevel[Freedom | None] = unsaved(default=None)
    """Gives those. It holds rows, so it is never saved."""
    hotelling: Public[bool] = False
    """Whether joint tests allow for the covariance being estimated on few degrees of freedom."""
    unseen: Public[Array | None] = None
    """Directions that one row or cluster alone decides. No residual shows their error, so what has them gets none."""
    unseen_share: Public[float] = 1e-9
    """How much of an estimate's classical variance may lie along them."""
    effects: Public[Array | None] = unsaved(default=None)
    """Where every cluster has its own mean among the coefficients, the directions of those means."""
    clusters: Public[list[int]] = field(default_factory=list)
    """How many there are, in each way that the errors are clustered."""
    lopsided: Public[bool] = False
    """Whether some coefficient draws on too few clusters for errors that take no account of it."""
    clipped: Public[bool] = False
    """Whether negative eigenvalues were set to zero."""

    def is_blind_to(self, directions: Array) -> Array:
        if self.unseen is None:
            return np.zeros(len(directions), bool)
        return squared_lengths(directions @ self.unseen.T) > self.unseen_share * squared_lengths(directions)

    def variances(self, directions: Array) -> Array:
        if self.kind == "classical" and len(self.meat):  # its meat is round, which spares a wide design the product
            return np.asarray(self.meat[0, 0] * squared_lengths(directions))
        return quadratic_forms(directions, self.meat)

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
    df: Public[int]
    f: Public[float]
    p_value: Public[float]
    df_denominator: Public[float] = np.nan


@dataclass(frozen=True)
class Inference:
    fit: Fit
    covariance: Covariance
    confidence: float
    coefficients: Array
    root: Array
    """Each coefficient as a combination of the fit's orthonormal basis."""
    given_effects: bool = field(default=False, kw_only=True)

    def conditional(self) -> Self:
        """For means over all rows. As in Stata's margins after xtreg, the clusters' own effects are taken as given."""
        return replace(self, covariance=replace(self.covariance, unseen_share=SLIGHT_SHARE), given_effects=True)

    def classical(self) -> "Inference":
        return replace(self, covariance=Covariance.classical(self.fit))

    def contrast(self, combinations: Combinations, constant: Array | float = 0) -> Contrasts:
        directions, values = self._in_basis(combinations)
        if self.given_effects and (effects := self.covariance.effects) is not None:
            loadings = directions @ effects.T
            of_one_cluster = (loadings**2).max(axis=1) > (1 - SLIGHT_SHARE) * squared_lengths(loadings)
            directions = np.where(of_one_cluster[:, None], directions, directions - loadings @ effects)
        return self._along(directions, values + constant, self.df_along(directions))

    def covariance_of(self, combinations: Combinations) -> Array:
        directions, _ = self._in_basis(combinations)
        return np.asarray(directions @ self.covariance.meat @ directions.T)

    def means(self, basis: Array, fitted: Array, leverage: Array, absorbed: Array | float = 0) -> Contrasts:
        """For rows, given in the orthonormal basis. A saved model can do this without the training rows.

        `absorbed` is what a row's own effects add to its variance. Only classical errors can say how large that is.
        """
        df: Array | float = self.covariance.df
        if self.covariance.least_df:  # a mean that is as precise as that of m rows has m - 1
            rows = np.nan_to_num(1 / leverage)  # without a weight, the fewest
            if self.covariance.clusters:
                rows *= self.covariance.clusters[0] / self.fit.n
            df = np.clip(np.where(rows < 1000, np.round(rows) - 1, np.inf), self.covariance.least_df, df)
        own = self.fit.variance if self.covariance.kind == "classical" else np.nan
        return self._along(basis, fitted, df, further=np.where(absorbed, absorbed * own, 0))

    def df_along(self, directions: Array) -> Array | float:
        freedom = self.covariance.freedom
        if not freedom:
            return self.covariance.df
        df = np.full(len(directions), np.nan)
        tested = (squared_lengths(directions) > 0) & ~self.covariance.is_blind_to(directions)
        df[tested] = freedom.of_each(directions[tested])
        return df

    def _along(self, directions: Array, estimates: Array, df: Array | float, further: Array | float = 0) -> Contrasts:
        variances = np.maximum(self.covariance.variances(directions), 0) + further
        # A sandwich sees no error in what one cluster alone determines. That is ignorance, not certainty.
        unknown = np.isnan(estimates) | (variances < 1e-12 * self.fit.variance * squared_lengths(directions))
        errors = np.where(unknown | self.covariance.is_blind_to(directions), np.nan, np.sqrt(variances))
        reach = _criticals(self.confidence, df) * errors
        return Contrasts(
            estimates, errors, np.broadcast_to(df, len(errors)), ci_low=estimates - reach, ci_high=estimates + reach
        )

    def each_coefficient(self) -> Contrasts:
        """For every column of the design; NaN where the fit leaves one out."""
        return self._each_coefficient

    @cached_property
    def _each_coefficient(self) -> Contrasts:
        fitted = np.isin(np.arange(len(self.root)), self.fit.columns)
        return self._along(self.root, np.where(fitted, self.coefficients, np.nan), self.df_along(self.root))

    def test(
        self, combinations: Combinations, constant: Array | float = 0, given: list[int] | None = None
    ) -> JointTest:
        """Wald's F for all being zero. With `given`, for what they add to the test of those columns."""
        directions, values = self._in_basis(combinations)
        return self.test_along(directions, values + constant, given)

    def test_span(self, combinations: Array) -> JointTest:
        """For combinations that may repeat one another. Those that are undefined are passed over."""
        directions, values = self._in_basis(combinations[np.isfinite(combinations).all(axis=1)])
        mixing, sizes, axes = np.linalg.svd(directions, full_matrices=False)
        rank = int((sizes > 1e-7 * sizes.max(initial=0)).sum())
        return self.test_along(axes[:rank], mixing[:, :rank].T @ values / sizes[:rank])

    def test_along(self, directions: Array, values: Array, given: list[int] | None = None) -> JointTest:
        q, df = len(values), float(self.covariance.df)
        if not q:
            return JointTest(df=q, f=np.nan, p_value=np.nan)
        others, other_values = self._in_basis(given or [])
        scores, basis = self._scores(np.vstack([others, directions]), np.append(other_values, values))
        f = (scores[-q:] ** 2).sum() / q
        if np.isnan(f):
            return JointTest(df=q, f=np.nan, p_value=np.nan)
        if self.covariance.freedom:
            df = self.covariance.freedom.of_all(basis[-q:])
        if self.covariance.hotelling:
            f, df = hotelling(f, q, df)
        return JointTest(df=q, f=f, p_value=fdtrc(q, df, f), df_denominator=df)

    def sum_of_squares(self, columns: list[int]) -> float:
        """What the fit would lose without these columns."""
        directions, values = self._in_basis(columns)
        return float((_standardised(upper_of(directions.T), values) ** 2).sum()) if columns else 0.0

    def _in_basis(self, combinations: Combinations) -> tuple[Array, Array]:
        if isinstance(combinations, list):
            return self.root[combinations], self.coefficients[combinations]
        return combinations @ self.root, combinations @ self.coefficients

    def _scores(self, directions: Array, values: Array) -> tuple[Array, Array]:
        """Each value's z given those before it, so that their squares add up to Wald's chi-square.

        Also an orthonormal row for each direction, unless the errors are classical and have no use for them.
        """
        if self.covariance.kind == "classical":  # its meat is round, which spares a wide term the products
            return _standardised(upper_of(directions.T), values) / np.sqrt(self.fit.variance or np.nan), directions
        basis, upper = np.linalg.qr(directions.T)
        basis, unknown = basis.T, np.full(len(values), np.nan)
        spread = basis @ self.covariance.meat @ basis.T
        blind = self.covariance.is_blind_to(directions).any() or self.covariance.is_blind_to(basis).any()
        if blind or not np.isfinite(spread).all():
            return unknown, basis
        factor, singular = lapack.dpotrf(spread)
        if singular or lapack.dpocon(factor, np.linalg.norm(spread, 1))[0] <= 1e-12:
            return unknown, basis  # fewer clusters than restrictions, or a perfect fit
        return _standardised(factor, _standardised(upper, values)), basis


def _standardised(upper: Array, values: Array) -> Array:
    """For values whose covariance has this triangular factor: what they would be with the identity for it."""
    return np.asarray(solve_triangular(upper, values, trans="T", check_finite=False))
