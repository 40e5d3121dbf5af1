"""Rubin's rules. The fits to the completed sets become one, whose every contrast and test is then pooled."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import fdtrc

from regreport.data.arrow import Array
from regreport.disclosure import Public, RowLevel
from regreport.fields import unsaved
from regreport.model.fit import Fit, solve
from regreport.model.inference import Contrasts, Covariance, Inference, JointTest, hotelling, quadratic_forms
from regreport.model.triangle import Triangle


@dataclass(frozen=True)
class FirstSet:
    """One completed set says how many degrees of freedom a combination would have if nothing were missing."""

    inference: Inference
    rotation: Array
    """Takes a direction in the pooled fit's basis to this one's."""


@dataclass(frozen=True, kw_only=True)
class PooledCovariance(Covariance):
    """Its meat is the total covariance (Rubin 1987, equation 3.1.5)."""

    between: Public[Array]
    """The part of it that comes from the missing values: (1 + 1 / m) B."""
    imputations: Public[int]
    classical_within: Public[Array | None] = unsaved(default=None)
    first: RowLevel[FirstSet | None] = unsaved(default=None)

    def variances(self, directions: Array) -> Array:
        return quadratic_forms(directions, self.meat)


@dataclass(frozen=True)
class PooledContrasts(Contrasts):
    fmi: Array


def fmi_of(found: Contrasts, place: int) -> float | None:
    """The fraction of missing information. None where nothing was imputed."""
    return float(found.fmi[place]) if isinstance(found, PooledContrasts) else None


def barnard_rubin(share: Array | float, m: int, df: Array | float) -> Array:
    """Barnard and Rubin 1999. `share` is of the variance that is due to missing values, and `df` is without any."""
    observed = (df + 1) / (df + 3) * df * (1 - share)
    return np.asarray(1 / (share**2 / (m - 1) + 1 / observed))


def _reiter(increase: float, q: int, m: int, df: float) -> float:
    """For D1 (Reiter 2007, equations 1 and 2). Where they break down, as for one contrast of the average kind."""
    t = q * (m - 1)
    a = increase * t / max(t - 2, 1)
    two, four = ((df + 1) / (df + 3) * df - times * (1 + a) for times in (2, 4))
    if q == 1 or t <= 4 or four <= 4:
        return float(barnard_rubin(increase / (1 + increase), t + 1, df))
    terms = two / ((1 + a) ** 2 * four) + 8 * two / ((1 + a) * four**2) + 4 / ((1 + a) * four)
    terms += 4 / (four * two) + 16 * two / four**3 + 8 / four**2
    return 4 + 1 / (1 / four + a**2 * terms / (t - 4))


@dataclass(frozen=True)
class PooledInference(Inference):
    covariance: PooledCovariance
    rounds_df: bool = False

    def classical(self) -> Inference:
        own = self.covariance
        assert own.classical_within is not None
        meat = own.classical_within + own.between
        usual = PooledCovariance("classical", meat, self.fit.df, between=own.between, imputations=own.imputations)
        return replace(self, covariance=usual)

    def means(self, basis: Array, fitted: Array, leverage: Array, absorbed: Array | float = 0) -> Contrasts:
        """A quantile of t for each row would be slow."""
        return Inference.means(replace(self, rounds_df=True), basis, fitted, leverage, absorbed)

    def df_along(self, directions: Array) -> Array | float:
        first = self.covariance.first
        if not first:
            return self.covariance.df
        inference = first.inference.conditional() if self.given_effects else first.inference
        return inference.df_along(directions @ first.rotation)

    def _along(self, directions: Array, estimates: Array, df: Array | float, further: Array | float = 0) -> Contrasts:
        own = self.covariance
        between, total = (quadratic_forms(directions, part) for part in (own.between, own.meat))
        share = np.clip(between / np.where(total > 0, total, np.inf), 0, 1)
        df = barnard_rubin(share, own.imputations, df)
        if self.rounds_df:
            df = np.where(df < 100, np.round(df, 1), np.round(df))
        found = super()._along(directions, estimates, df, further)
        fmi = np.where(np.isfinite(found.std_error), share + (1 - share) * 2 / (df + 3), np.nan)
        return PooledContrasts(**vars(found), fmi=fmi)

    def test_along(self, directions: Array, values: Array, given: list[int] | None = None) -> JointTest:
        """D1 (Li, Raghunathan and Rubin 1991)."""
        own, q = self.covariance, len(values)
        within, undefined = own.meat - own.between, JointTest(df=q, f=np.nan, p_value=np.nan)
        if not q or not np.isfinite(within).all():
            return undefined
        # In an orthonormal basis the given columns come first, and the rest is what the tested ones add.
        others, other_values = self._in_basis(given or [])
        basis, upper = np.linalg.qr(np.vstack([others, directions]).T)
        spread, between = (basis.T @ part @ basis for part in (within, own.between))
        sizes = np.linalg.eigvalsh(spread)
        if sizes[0] <= 1e-12 * sizes[-1] or not self.fit.sse or own.is_blind_to(basis.T).any():
            return undefined  # fewer clusters than restrictions, or a perfect fit
        whitening = np.linalg.inv(np.linalg.cholesky(spread))[len(others) :]
        scores = whitening @ np.linalg.solve(upper.T, np.append(other_values, values))
        increase = float(np.trace(whitening @ between @ whitening.T)) / q
        f, df = float(scores @ scores) / q / (1 + increase), self._joint_df(basis.T[len(others) :])
        if own.hotelling:
            f, df = hotelling(f, q, df)
        if not df > 0:
            return undefined
        df = _reiter(increase, q, own.imputations, df)
        return JointTest(df=q, f=f, p_value=fdtrc(q, df, f), df_denominator=df)

    def _joint_df(self, directions: Array) -> float:
        first = self.covariance.first
        if first and (freedom := first.inference.covariance.freedom):
            return freedom.of_all(np.linalg.qr((directions @ first.rotation).T)[0].T)
        return float(self.covariance.df)


@dataclass
class RubinSums:
    """Running sums over the completed sets, in the basis of the first. Each must have the same columns."""

    first: Inference
    triangle: Triangle
    effects: list[Array] = field(default_factory=list)
    within: Array | float = 0.0
    classical_within: Array | float = 0.0
    sse: float = 0.0

    def _rotation(self, fit: Fit, into: Fit) -> Array:
        return np.asarray(np.linalg.solve(into.inverse[fit.columns], fit.inverse[fit.columns]))

    def add(self, fit: Fit, covariance: Covariance, triangle: Triangle) -> None:
        rotation = self._rotation(fit, into=self.first.fit)
        self.effects.append(rotation @ fit.effects)
        self.within += rotation @ covariance.meat @ rotation.T
        self.classical_within += rotation @ rotation.T * fit.variance
        self.sse += fit.sse
        self.triangle += triangle

    def pooled(self, shift: list[float]) -> tuple[Fit, PooledCovariance, Triangle]:
        """The triangle is that of the sets' mean cross-products, and gives the pooled fit its basis."""
        m, first, summed = len(self.effects), self.first, self.triangle
        triangle = Triangle(summed.upper / np.sqrt(m), n=summed.n // m, log_weights=summed.log_weights / m)
        average = solve(triangle, sorted([*first.fit.columns, *first.fit.aliased]), shift)
        rotation = self._rotation(first.fit, into=average)
        each = np.array(self.effects) @ rotation.T
        effects = each.mean(axis=0)
        between = (1 + 1 / m) * (each - effects).T @ (each - effects) / (m - 1)
        within, classical = (
            rotation @ part @ rotation.T / m for part in np.array([self.within, self.classical_within])
        )
        covariance = PooledCovariance(
            first.covariance.kind,
            meat=within + between,
            df=first.covariance.df,
            least_df=first.covariance.least_df,
            hotelling=first.covariance.hotelling,
            unseen=None if first.covariance.unseen is None else first.covariance.unseen @ rotation.T,
            unseen_share=first.covariance.unseen_share,
            effects=None if first.covariance.effects is None else first.covariance.effects @ rotation.T,
            clusters=first.covariance.clusters,
            lopsided=first.covariance.lopsided,
            clipped=first.covariance.clipped,
            between=between,
            imputations=m,
            classical_within=classical,
            first=FirstSet(first, rotation),
        )
        return (
            replace(average, effects=effects, slopes=average.inverse @ effects, sse=self.sse / m),
            covariance,
            triangle,
        )
