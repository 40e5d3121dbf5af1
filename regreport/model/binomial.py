"""How many of n rows chance alone would leave inside an interval, or below a centile."""

import numpy as np
from scipy.special import betainc

from regreport.data.arrow import Array


def chance_of_at_most(covered: Array | int, n: int, share: float) -> Array:
    """That so few of n rows are covered, by the binomial distribution."""
    return np.where(covered >= n, 1, betainc(np.maximum(n - covered, 1), covered + 1, 1 - share))


def usual_shares(n: int, share: float) -> Array:
    """The ends of the central 95% of the binomial distribution, as shares of n."""
    expected, margin = int(n * share), int(2 * np.sqrt(n)) + 2  # four standard deviations or more
    counts = np.arange(max(expected - margin, 0), min(expected + margin, n) + 1)
    return np.asarray(counts[np.searchsorted(chance_of_at_most(counts, n, share), [0.025, 0.975])] / n)
