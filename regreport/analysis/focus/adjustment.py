"""P-values and confidence limits that hold for several contrasts at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from regreport.data.arrow import Array
from regreport.model.inference import Contrasts, critical

_POINTS, _SEED = 20_000, 1  # of the quasi-Monte Carlo integral, which is then good to about 1e-4
_EXACT_DF = 6


@dataclass(frozen=True)
class Family:
    """The contrasts that have a test."""

    t: Array
    df: Array
    p_value: Array
    correlation: Array
    means: int
    confidence: float

    def bonferroni(self, df: float) -> float:
        return critical(1 - (1 - self.confidence) / len(self.t), df)


def _for_each_df(function: Callable[[float], float], family: Family) -> Array:
    """A critical value is slow to find, and is a smooth multiple of Bonferroni's, so a few stand for many."""
    nodes = np.unique(family.df)
    if len(nodes) > _EXACT_DF:
        nodes = 1 / np.linspace(1 / nodes[0], 1 / nodes[-1], _EXACT_DF)
    ratios = [function(df) / family.bonferroni(df) for df in nodes]
    return np.asarray(np.interp(-1 / family.df, -1 / nodes, ratios) * [family.bonferroni(df) for df in family.df])


@lru_cache(256)
def _range_quantile(confidence: float, means: int, df: float) -> float:
    from scipy.stats import studentized_range

    return float(studentized_range.ppf(confidence, means, df) / np.sqrt(2))


def _tukey(family: Family) -> tuple[Array, Array]:
    """Tukey 1953 and Kramer 1956."""
    from scipy.stats import studentized_range

    p = studentized_range.sf(np.sqrt(2) * np.abs(family.t), family.means, family.df)
    pairs = family.means * (family.means - 1) / 2
    reach = _for_each_df(lambda df: _range_quantile(family.confidence, family.means, df), family)
    return _within_bounds(p, family.p_value, pairs), reach


def _dunnett(family: Family) -> tuple[Array, Array]:
    """Dunnett 1955, from the multivariate t with these contrasts' own correlations (Genz and Bretz 2009)."""
    from scipy.optimize import brentq
    from scipy.stats import multivariate_t

    def all_within(reach: float, df: float) -> float:
        edge = np.full(len(family.t), reach)
        return float(
            multivariate_t.cdf(
                edge,
                shape=family.correlation,
                df=df,
                lower_limit=-edge,
                allow_singular=True,
                maxpts=_POINTS,
                random_state=_SEED,
            )
        )

    def quantile(df: float) -> float:
        least, most = 0.9 * critical(family.confidence, df), 1.5 * family.bonferroni(df)
        return float(brentq(lambda reach: all_within(reach, df) - family.confidence, least, most, xtol=1e-5))

    p = np.array([1 - all_within(abs(t), df) if t else 1.0 for t, df in zip(family.t, family.df, strict=True)])
    return _within_bounds(p, family.p_value, len(p)), _for_each_df(quantile, family)


def _within_bounds(adjusted: Array, alone: Array, tests: float) -> Array:
    """Far in the tail an integral has no digits left. Bonferroni's bound is safe there, and close."""
    bound = np.minimum(alone * tests, 1)
    return np.where(bound < 1e-5, bound, np.clip(adjusted, alone, bound))


def _holm(family: Family) -> tuple[Array, Array]:
    """Holm 1979. A stepwise test has no limits of its own, so they are Bonferroni's, as in emmeans."""
    order = np.argsort(family.p_value)
    p = np.empty(len(order))
    p[order] = np.minimum(np.maximum.accumulate(family.p_value[order] * np.arange(len(order), 0, -1)), 1)
    return p, np.array([family.bonferroni(df) for df in family.df])


_METHODS = {"tukey": _tukey, "dunnett": _dunnett, "holm": _holm}


def adjusted(method: str, found: Contrasts, covariance: Array, means: int, confidence: float) -> tuple[Array, Array]:
    """The adjusted p-values, and each interval's half-width."""
    p, reach = found.p_value, found.ci_high - found.estimate
    tested = np.isfinite(p)
    if method == "none" or tested.sum() < 2:
        return p, reach
    errors = found.std_error[tested]
    family = Family(
        t=found.t[tested],
        df=found.df[tested].astype(float),
        p_value=p[tested],
        correlation=covariance[np.ix_(tested, tested)] / np.outer(errors, errors),
        means=means,
        confidence=confidence,
    )
    p[tested], criticals = _METHODS[method](family)
    reach[tested] = criticals * errors
    return p, reach
