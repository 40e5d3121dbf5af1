"""Are the tails of the residuals where prediction intervals assume them to be?"""

import numpy as np
from scipy.special import betainc, chdtrc, ndtr, ndtri

from regreport.analysis.assumptions.verdict import Assumption, Check, Departure, judge
from regreport.data.arrow import Array
from regreport.model.block import Block
from regreport.wording import say

SHAPIRO_WILK_ROWS = 5_000


def collect_moments(block: Block) -> Array:
    e = block.pearson / np.sqrt(block.model.fit.variance)
    squares = e * e
    return np.array([len(e), e.sum(), squares.sum(), squares @ e, squares @ squares])


def normal_scores(ranks: Array, n: int) -> Array:
    """Blom's, for ranks counted from 0."""
    return np.asarray(ndtri((ranks + 0.625) / (n + 0.25)))


def shapiro_wilk(values: Array) -> Check:
    """Royston 1995 (AS R94), for 6 to 5,000 values. Importing scipy.stats would add a third to a small run."""
    n = len(values)
    scores, u = normal_scores(np.arange(n), n), n**-0.5
    ends = scores[-2:] / np.linalg.norm(scores) + [
        np.polyval([-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0], u),
        np.polyval([-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0], u),
    ]
    weights = scores / np.sqrt((scores[2:-2] @ scores[2:-2]) / (1 - 2 * ends @ ends))
    weights[-2:], weights[:2] = ends, -ends[::-1]
    w = min((weights @ np.sort(values)) ** 2 / (n * values.var()), 1 - 1e-16)
    if n < 12:
        mean = np.polyval([-0.0006714, 0.025054, -0.39978, 0.544], n)
        spread = np.exp(np.polyval([-0.0020322, 0.062767, -0.77857, 1.3822], n))
        z = (-np.log(0.459 * n - 2.273 - np.log1p(-w)) - mean) / spread
    else:
        mean = np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], np.log(n))
        z = (np.log1p(-w) - mean) / np.exp(np.polyval([0.0030302, -0.082676, -0.4803], np.log(n)))
    return Check(say("test_shapiro_wilk"), w, [], ndtr(-z))


def shape_of(sums: Array) -> tuple[float, float]:
    """Skewness and excess kurtosis."""
    _, m1, m2, m3, m4 = sums / sums[0]
    variance = m2 - m1**2
    third, fourth = m3 - 3 * m1 * m2 + 2 * m1**3, m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
    return third / variance**1.5, fourth / variance**2 - 3


def _lower_tail(ordered: Array, sign: int, share: float) -> tuple[float, float]:
    """How far a low quantile lies below the normal one, and a distribution-free bound on that distance.

    With a `sign` of -1, of the negated values.
    """
    n, ordered = len(ordered), ordered[::sign]
    rank = max(round(share * (n + 0.25) - 0.625), 0)
    reach = int(3 * np.sqrt(n * share)) + 5
    ranks = np.arange(max(rank - reach, 0), min(rank + reach, n))
    below = betainc(ranks + 1, n - ranks, share)  # the chance that each order statistic is under the quantile
    ends = [*ranks[below >= 0.95][-1:], *ranks[below <= 0.05][:1]]
    bound = np.abs(sign * ordered[ends] - ndtri(share)).max() if len(ends) == 2 else np.inf
    return float(normal_scores(np.array(rank), n) - sign * ordered[rank]), float(bound)


def normality(
    student: Array, moments: Array, residuals: list[Array] | None, confidence: float, tolerance: float
) -> Assumption:
    """`student` holds the studentised residuals in ascending order."""
    skewness, kurtosis = shape_of(moments)
    if residuals:
        test = shapiro_wilk(np.concatenate(residuals))
    else:
        statistic = moments[0] * (skewness**2 / 6 + kurtosis**2 / 24)
        test = Check(say("test_jarque_bera"), statistic, [2], chdtrc(2, statistic))
    tails = {
        (side, share): _lower_tail(student, sign, share)
        for side, sign in (("lower", 1), ("upper", -1))
        for share in ((1 - confidence) / 2, 0.005)
    }
    (side, _), (distance, _) = max(tails.items(), key=lambda item: abs(item[1][0]))
    bound = max(abs(distance), *(bound for _, bound in tails.values()))
    shape = f"{'long' if distance > 0 else 'short'} {side}"
    return judge([Departure(abs(distance), bound, test.p_value, shape=shape)], tolerance, [test])
