"""A fitted model: its coefficients, and its fit and intervals for any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from regreport.config.weights import WeightRule
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.series import Series
from regreport.disclosure import Public
from regreport.model.design import Design
from regreport.model.domain import Domain, Ruler
from regreport.model.fit import Fit
from regreport.model.inference import Covariance, Inference, squared_lengths
from regreport.model.intervals import CLASSICAL, Intervals, Limits, Outlook
from regreport.model.rubin import PooledCovariance, PooledInference
from regreport.model.scale import Scale, scale_of
from regreport.model.terms import column_means
from regreport.model.weighting import weights_by_rule


@dataclass(frozen=True)
class Model:
    design: Design
    fit: Fit
    covariance: Covariance
    confidence: Public[float]
    weights: Public[str | None] = None
    smearing: Public[float | None] = None
    """Duan's 1983 factor, from the geometric mean of a log response to its mean."""
    intervals: Intervals = CLASSICAL
    series: Series | None = None
    """Set in the published model, where it has lags."""
    domain: Domain | None = None
    """Set in the published model."""
    centile_levels: Public[tuple[float, ...]] = ()
    """Those of its reference limits, ascending. Set in the published model."""
    shared_error: Public[float] = 0.0
    """The share of the error variance that replicates have in common. Set in the published model."""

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
    def means(self) -> Array:
        return column_means(self.fit)

    @cached_property
    def ruler(self) -> Ruler:
        chosen = self.domain.columns if self.domain else None
        return Ruler(self.design, self.fit, self.fit.columns if chosen is None else chosen)

    @cached_property
    def inference(self) -> Inference:
        root = self.fit.inverse.copy()
        root[0] -= self.shift[:-1] @ root
        kind = PooledInference if isinstance(self.covariance, PooledCovariance) else Inference
        return kind(self.fit, self.covariance, self.confidence, coefficients=self.coefficients, root=root)  # type: ignore[arg-type]

    def offset(self, batch: Batch) -> Array | float:
        """What the design matrix has taken from each row's response."""
        absorbed = self.design.absorbed_in(batch)
        return self.shift[-1] + absorbed.offset(batch) if absorbed else float(self.shift[-1])

    def absorbed_distance(self, batch: Batch) -> Array | float:
        return absorbed.distance(batch) if (absorbed := self.design.absorbed_in(batch)) else 0.0

    def weights_of(self, batch: Batch) -> Array:
        """NaN where a weighted model meets a row with no weight."""
        if not self.weights:
            return np.ones(len(batch))
        weights = batch.numbers.get(self.weights, np.full(len(batch), np.nan))
        return np.where(weights > 0, weights, np.nan)

    def expected_weights(self, batch: Batch, fitted: Array) -> Array:
        """Those of rows whose response is not yet seen."""
        if isinstance(self.weights, WeightRule):
            return weights_by_rule(self.weights, batch, self.design.formula.response, fitted)
        return self.weights_of(batch)

    def outlook(self, batch: Batch, fitted: Array, weight: Array, distance: Array, matrix: Array) -> Outlook:
        """For new rows. `distance` is the leverage that each would have at a weight of 1."""
        return Outlook(
            fitted,
            spread=np.sqrt(self.fit.variance * (1 / weight + distance)),
            df=self.fit.df,
            place=fitted,
            matrix=matrix,
            inflation=np.ones(len(fitted)),
            numbers=self.intervals.numbers_of(batch),
        )

    def outlook_for(self, batch: Batch, matrix: Array, weight: Array | None = None) -> Outlook:
        """By default at the rows' own weights."""
        fitted = self.fit.predict(matrix) + self.offset(batch)
        weight = self.expected_weights(batch, fitted) if weight is None else weight
        distance = squared_lengths(self.design.regressors(matrix) @ self.fit.inverse) + self.absorbed_distance(batch)
        return self.outlook(batch, fitted, weight, distance, matrix)

    def limits(self, outlook: Outlook) -> Limits:
        """The standard errors play no part in a prediction interval."""
        return self.intervals.limits(outlook, self.confidence)

    @property
    def direction(self) -> int:
        """-1 where the modelled response falls as the response rises, as its reciprocal does."""
        return -1 if self.scale and self.scale.power < 0 else 1

    @np.errstate(all="ignore")
    def centile(self, batch: Batch) -> tuple[Array, Array]:
        """Each row's z, and its centile from 0 to 100, in the response's own order. NaN without a response."""
        if not (self.fit.sse and all(name in batch.numbers for name in self.design.formula.response.names)):
            return np.full(len(batch), np.nan), np.full(len(batch), np.nan)
        matrix = self.design.matrix(batch)
        residual = matrix[:, -1] - self.fit.predict(matrix)
        residual[~np.isfinite(residual)] = np.nan
        outlook = self.outlook_for(batch, matrix)
        z = self.direction * self.intervals.z(outlook, residual, self.confidence)
        return z, 100 * ndtr(z)

    def at_centiles(self, outlook: Outlook, levels: Sequence[float]) -> Array:
        """The response in its own units, with a row for each level from 0 to 100."""
        values = self.intervals.quantiles(outlook, self.direction * ndtri(np.array(levels) / 100))
        return self.in_own_units(values)

    def in_own_units(self, values: Array) -> Array:
        if not self.scale:
            return values
        return np.where((values > 0) | (self.scale.power >= 0), self.scale.back(values), np.nan)

    def predict(self, batch: Batch, widening: Array | None = None) -> dict[str, Array]:
        """Columns under the names that tables and exports share. `widening` is NaN unless a row rests on a forecast."""
        matrix = self.design.matrix(batch, response=False)
        fitted = self.fit.predict(matrix) + self.offset(batch)
        fitted[~np.isfinite(fitted)] = np.nan
        basis = self.design.regressors(matrix) @ self.fit.inverse
        of_effects = self.absorbed_distance(batch)
        distance = np.where(np.isnan(fitted), np.nan, squared_lengths(basis) + of_effects)
        weight = self.expected_weights(batch, fitted)
        mean = self.inference.means(basis, fitted, leverage=distance * weight, absorbed=of_effects)
        outlook = self.outlook(batch, fitted, weight, distance, matrix)
        low, high = self.intervals.ends(outlook, self.confidence)
        low_classical, high_classical = CLASSICAL.ends(outlook, self.confidence)
        scored = {
            "fitted": fitted,
            "se_fit": mean.std_error,
            "ci_low": mean.ci_low,
            "ci_high": mean.ci_high,
            "pi_low": low,
            "pi_high": high,
            "pi_low_classical": low_classical,
            "pi_high_classical": high_classical,
        }
        if widening is not None:
            scored = self._widened(scored, widening)
        return self._in_original_units(scored) | scored | {"distance": distance}

    def _widened(self, scored: dict[str, Array], widening: Array) -> dict[str, Array]:
        """Such a row has no limits for its mean, since those take its lags as known."""
        fitted, chained = scored["fitted"], np.isfinite(widening)
        changed = {name: np.full(len(fitted), np.nan) for name in ("se_fit", "ci_low", "ci_high")}
        # Only the row's own error has the calibrated shape. The sum of those that it inherits is nearer to normal.
        inherited = (scored["pi_high_classical"] - fitted) * np.sqrt(widening**2 - 1)
        for name, side in {"pi_low": -1, "pi_high": 1, "pi_low_classical": -1, "pi_high_classical": 1}.items():
            changed[name] = fitted + side * np.hypot(np.maximum(side * (scored[name] - fitted), 0), inherited)
        if self.intervals.floor:
            changed["pi_low"] = np.maximum(changed["pi_low"], 0)
        return scored | {name: np.where(chained, own, scored[name]) for name, own in changed.items()}

    def _in_original_units(self, scored: dict[str, Array]) -> dict[str, Array]:
        if not self.scale:
            return {}
        original = {"fitted_original": self.scale.back(scored["fitted"])}
        for names in (("ci_low", "ci_high"), ("pi_low", "pi_high"), ("pi_low_classical", "pi_high_classical")):
            ends = self.scale.interval(*(scored[name] for name in names))
            original |= {f"{name}_original": end for name, end in zip(names, ends, strict=True)}
        if self.smearing:
            original["mean_original"] = original["fitted_original"] * self.smearing
        return original
