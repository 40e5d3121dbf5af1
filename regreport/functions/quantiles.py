"""The values from which knots and other points on a predictor's axis are chosen."""

import numpy as np

from regreport.functions.training import Array


def blurred(values: Array, rows: int) -> Array:
    """In ascending order, the mean of each run of `rows` neighbours, so that no quantile is one row's value.

    The least and the greatest value are left out, because a wild one would show through a mean of so few.
    """
    ordered = np.sort(values)
    if rows == 1:
        return ordered
    inner = ordered[1:-1] if len(ordered) >= rows + 2 else ordered
    return np.asarray(np.lib.stride_tricks.sliding_window_view(inner, min(rows, len(inner))).mean(axis=1))
