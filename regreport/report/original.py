"""Means and differences of a log response, as a reader knows them: geometric means, and percentages."""

from math import expm1

import numpy as np

from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import decimals_for


def is_logged(r: Results) -> bool:
    return bool(r.fitted.scale and r.fitted.scale.is_log)


def level(r: Results, value: float) -> float:
    return float(r.fitted.scale.back(np.array(value))) if r.fitted.scale and is_logged(r) else value


def difference(r: Results, value: float) -> float:
    return 100 * expm1(min(value * r.fitted.scale.base, 700)) if r.fitted.scale and is_logged(r) else value


def means(r: Results, fitted: float, observed: float, bias: float) -> Json:
    """Further fields for a group of rows. Empty unless the response is logged."""
    if not is_logged(r) or not r.training.original:
        return {}
    return {
        "fitted_original": level(r, fitted),
        "observed_original": level(r, observed),
        "bias_percent": difference(r, bias),
        "original_places": decimals_for(r.training.original.rmse, 3),
    }
