"""P-values and confidence limits that hold for several contrasts at once."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import ceil, comb

import numpy as np
from scipy.special import stdtr

from regreport.data.arrow import Array
from regreport.model.inference import Contrasts, critical

_POINTS, _SEED = 20_000, 1  # of the quasi-Monte Carlo integral, which is then good to about 1e-4
_EXACT_DF, _DF_SPACING = 6, 0.01  # the spacing is in 1 / df
_LAST_STEP = 1e-3  # as a share of the critical value. A step leaves far less than its own length to go
_RIDGE = 1e-8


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


Tail = Callable[[float, float], float]
"""For a reach and its df, the chance that some contrast's t lies beyond it."""


def _bounded(tail: Tail, tests: float, reach: float, df: float) -> float:
    """Far out an integral has no digits left. Bonferroni's bound is safe there, and close."""
    alone = 2 * float(stdtr(df, -reach))
    bound = min(alone * tests, 1)
    return bound if bound < 1e-5 or not reach else float(np.clip(tail(reach, df), alone, bound))


def _critical_value(tail: Tail, confidence: float, df: float, guess: float) -> float:
    """Each integral is slow. But the number of tests that the family is worth hardly moves, so two or three do."""
    from scipy.optimize import newton

    @cache
    def shortfall(reach: float) -> float:
        worth = tail(reach, df) / (2 * stdtr(df, -reach))
        return critical(1 - (1 - confidence) / worth, df) - reach

    if abs(shortfall(guess)) < _LAST_STEP * guess:  # a secant over less would follow the integral's noise
        return guess + shortfall(guess)
    return float(newton(shortfall, guess, x1=guess + shortfall(guess), rtol=_LAST_STEP, disp=False))


def _for_each_df(tail: Tail, family: Family) -> Array:
    """A critical value is a smooth multiple of Bonferroni's, so a few stand for many."""
    nodes = np.unique(family.df)
    most = min(1 + ceil(np.ptp(1 / nodes) / _DF_SPACING), _EXACT_DF)
    if len(nodes) > most:
        nodes = 1 / np.linspace(1 / nodes[0], 1 / nodes[-1], most)
    ratios: list[float] = []
    for df in nodes:
        guess = family.bonferroni(df) * (ratios[-1] if ratios else 1)
        ratios.append(_critical_value(tail, family.confidence, df, guess) / family.bonferroni(df))
    return np.asarray(np.interp(-1 / family.df, -1 / nodes, ratios) * [family.bonferroni(df) for df in family.df])


def _single_step(integral: Tail, tests: float, family: Family) -> tuple[Array, Array]:
    tail = partial(_bounded, integral, tests)
    p = np.array([tail(abs(t), df) for t, df in zip(family.t, family.df, strict=True)])
    return p, _for_each_df(tail, family)


def _tukey(family: Family) -> tuple[Array, Array]:
    """Tukey 1953 and Kramer 1956."""
    from scipy.integrate import IntegrationWarning
    from scipy.stats import studentized_range

    def tail(reach: float, df: float) -> float:
        return float(studentized_range.sf(np.sqrt(2) * reach, family.means, df))

    # scipy warns of a chance too near zero to integrate, whose complement is 1 all the same.
    with warnings.catch_warnings(action="ignore", category=IntegrationWarning):
        return _single_step(tail, comb(family.means, 2), family)


def _dunnett(family: Family) -> tuple[Array, Array]:
    """Dunnett 1955, from the multivariate t with these contrasts' own correlations (Genz and Bretz 2009)."""
    from scipy.stats import multivariate_t

    # Values along a curve give more contrasts than it has df, and scipy's integral is wrong for a singular shape.
    shape = (1 - _RIDGE) * family.correlation + _RIDGE * np.eye(len(family.t))

    def tail(reach: float, df: float) -> float:
        edge = np.full(len(family.t), reach)
        return 1 - float(
            multivariate_t.cdf(
                edge,
                shape=shape,
                df=df,
                lower_limit=-edge,
                allow_singular=True,
                maxpts=_POINTS,
                random_state=_SEED,
            )
        )

    return _single_step(tail, len(family.t), family)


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
