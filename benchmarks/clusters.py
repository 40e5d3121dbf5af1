"""How often the default clustered test rejects a true null, and its power beside `cluster` errors.

python -m benchmarks.clusters [RUNS]

Each design goes through regreport once, for the kind of error and the df, which no response affects. Its many
responses are then tested by the textbook formula, which must give regreport's error on the first of them.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from regreport import analyze

CORRELATIONS = (0.05, 0.3)


def sandwich(design, cluster, responses, kind):
    """The estimates of the second coefficient, and their errors."""
    basis, upper = np.linalg.qr(design)
    pull, residuals = basis @ np.linalg.inv(upper)[1], responses - basis @ (basis.T @ responses)
    (n, p), groups = design.shape, cluster.max() + 1
    loadings = np.zeros((groups, n))
    for group in range(groups):
        own = cluster == group
        axes, lengths, _ = np.linalg.svd(basis[own], full_matrices=False)
        stretch = 1 / np.sqrt(1 - lengths**2) - 1 if kind == "cr2" else 0
        loadings[group, own] = pull[own] + axes * stretch @ (axes.T @ pull[own])
    scale = 1 if kind == "cr2" else groups / (groups - 1) * (n - 1) / (n - p)
    return pull @ responses, np.sqrt(scale * ((loadings @ residuals) ** 2).sum(axis=0))


def simulate(groups, treated, unequal, runs):
    """The kind, and then the worst size and the least power, of the default test and of `cluster`."""
    rng = np.random.default_rng([groups, treated, unequal])
    sizes = np.maximum(rng.lognormal(2, 0.8, groups).round(), 2).astype(int) if unequal else 10
    cluster = np.repeat(np.arange(groups), sizes)
    design = np.column_stack([np.ones(len(cluster)), cluster < treated, rng.normal(size=len(cluster))])
    shared, own = rng.normal(size=(groups, runs))[cluster], rng.normal(size=(len(cluster), runs))
    responses = np.hstack([np.sqrt(share) * shared + np.sqrt(1 - share) * own for share in CORRELATIONS])
    frame = pd.DataFrame({"c": cluster, "t": design[:, 1], "x": design[:, 2], "y": responses[:, 0]})
    found = analyze(frame, "y ~ t + x", cluster="c", intervals="classical", focus="t")
    effect, kind = found.coefficients[1], found.fit.standard_errors
    assert np.isnan(effect.p_value) == (treated == 1)
    if treated == 1:
        return "withheld", []
    shares = []
    for name, df in ((kind, effect.df), ("cluster", groups - 1)):
        estimates, errors = (part.reshape(-1, runs) for part in sandwich(design, cluster, responses, name))
        assert name != kind or np.isclose(errors[0, 0], effect.std_error)
        reach, truth = stdtrit(df, 0.975) * errors, 2.8 * estimates.std(axis=1, keepdims=True)
        shares += [(abs(estimates) > reach).mean(axis=1).max(), (abs(estimates + truth) > reach).mean(axis=1).min()]
    return kind, shares


def main(runs=4000):
    print("| Clusters | Sizes | Treated | Default | Rejects | Power | `cluster` rejects | Power |\n" + "|---" * 8 + "|")
    for groups in (6, 10, 20, 30, 50, 100):
        for unequal in (False, True):
            for treated in sorted({1, 2, 3, 5, groups // 4, groups // 2} & set(range(groups // 2 + 1))):
                kind, shares = simulate(groups, treated, unequal, runs)
                cells = [groups, "unequal" if unequal else "equal", treated, kind, *(f"{own:.1%}" for own in shares)]
                print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
