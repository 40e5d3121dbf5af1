"""When the classical standard errors will not do."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from regreport.model.inference import Contrasts, Covariance
from regreport.model.prediction import Model

NOTABLE_CORRELATION = 0.1


def _slopes_and_constant(model: Model, covariance: Covariance) -> Contrasts:
    return replace(model.inference, covariance=covariance).contrast(model.fit.columns)


def robust_errors_differ(model: Model, robust: Covariance) -> bool:
    """By more than matters and than chance gives; or a coefficient rests on so few rows that no one could tell."""
    fit = model.fit
    found, usual = (_slopes_and_constant(model, own) for own in (robust, Covariance.classical(fit)))
    ratio, noise = found.std_error / usual.std_error, 1 / np.sqrt(fit.n)
    too_small, too_large = ratio > 1.1 + noise, (ratio > 0.2) & (ratio < 0.8 - 2 * noise) & (found.df > 10)
    wider = (found.ci_high - found.ci_low) > 1.1 * (usual.ci_high - usual.ci_low)
    lopsided = (found.df > 2.5) & (found.df < min(fit.df / 5, 15))
    return bool((too_small | too_large | (wider & lopsided)).any())


def rows_depend(model: Model, cosine: Covariance, correlation: float) -> bool:
    """Mild signs are enough, since allowing for dependence that is not there costs only some power."""
    fit = model.fit
    # Fitting pulls the residuals' correlation below zero, by about one part in n for each smooth column.
    correlation += min(len(fit.columns), 3) / fit.n
    if correlation > max(NOTABLE_CORRELATION, 1.28 / np.sqrt(fit.n)) or correlation < -max(0.2, 3 / np.sqrt(fit.n)):
        return True
    found, usual = (_slopes_and_constant(model, own) for own in (cosine, Covariance.classical(fit)))
    ratio = np.fmax.reduce(found.std_error / usual.std_error)  # slow waves can hide from lag 1
    return bool(ratio > 1.2 and chdtrc(cosine.df, (cosine.df - 1) * ratio**2) * len(fit.columns) < 0.005)
