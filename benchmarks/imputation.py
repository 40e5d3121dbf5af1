"""Simulates the coverage of pooled 95% intervals, with values missing at random.

python -m benchmarks.imputation [RUNS] [SCENARIO ...]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.special import expit

from tests.model.imputed import completed, least_squares, pooled

ROWS = 400
KNOTS = [-2, -0.5, 0.5, 2]
_BASIS = CubicSpline(KNOTS, np.eye(4)[:, 1:], bc_type="natural")


def spline(x):
    inside = np.clip(x, KNOTS[0], KNOTS[-1])
    return list((_BASIS(inside) + (np.asarray(x - inside))[:, None] * _BASIS(inside, 1)).T)


# The formula, its columns, their true coefficients, and any settings.
SCENARIOS = {
    "main": ("x + z + g", lambda f: [f.x, f.z, f.g == "b", f.g == "c"], [1, 1, 1, -1], {}),
    "interaction": ("x * z", lambda f: [f.x, f.z, f.x * f.z], [1, 1, 1], {}),
    "levels": (
        "x * g",
        lambda f: [f.x, f.g == "b", f.g == "c", f.x * (f.g == "b"), f.x * (f.g == "c")],
        [1, 1, -1, 1, -1],
        {},
    ),
    "spline": ("ns(x, knots=[-0.5, 0.5], boundary=[-2, 2]) + z", lambda f: [*spline(f.x), f.z], [-2, -2, 1, 1], {}),
    "weights": ("x + z", lambda f: [f.x, f.z], [1, 1], {"weights": "w"}),
    "clusters": ("x + z", lambda f: [f.x, f.z], [1, 1], {"cluster": "unit"}),
    "absorbed": ("x + z", lambda f: [f.x, f.z], [1, 1], {"absorb": ["unit"]}),
}


def dropouts(seed, rows=120, m=10):
    """A trial whose treated arm loses 40% of its responses, mostly where an earlier visit was high."""
    rng, arm = np.random.default_rng(seed), np.arange(rows) % 2
    before, change, last = rng.normal(size=(3, rows))
    frame = pd.DataFrame({"arm": arm, "before": before, "visit": before + arm + change})
    frame["y"] = (frame.visit + last).mask(rng.random(rows) < np.where(arm, expit(change - 0.5), 0.15))
    frames = completed(frame, "y ~ arm + before", m=m, seed=seed, auxiliary=["visit"], response=True)
    estimates, _, reach = pooled([least_squares(own.y, [own.arm, own.before]) for own in frames])
    return estimates - 1, reach


def simulate(name, seed, rows=ROWS, m=10):
    """Each coefficient's error, and the half-width of its interval. About 30% of x and 20% of g are missing."""
    if name == "dropouts":
        return dropouts(seed, m=m)
    formula, columns, truth, settings = SCENARIOS[name]
    rng, unit = np.random.default_rng(seed), np.arange(rows) // 5
    frame = pd.DataFrame({"z": rng.normal(size=rows), "w": rng.lognormal(size=rows), "unit": unit})
    shared, effect = rng.normal(size=(2, rows))[:, unit] * ("cluster" in settings or "absorb" in settings)
    level = rng.integers(3, size=rows)
    frame["g"] = np.array([*"abc"], object)[level]
    frame["x"] = 0.4 * frame.z + 0.3 * (level - 1) + shared + 0.9 * rng.normal(size=rows)
    weight = frame.w if "weights" in settings else 1.0
    errors = effect + 2 * shared * ("absorb" in settings) + 1.5 * rng.normal(size=rows) / np.sqrt(weight)
    frame["y"] = np.column_stack(columns(frame)) @ truth + errors
    high = (frame.y - frame.y.mean()) / frame.y.std()
    frame["x"] = frame.x.mask(rng.random(rows) < expit(high - 1))
    if "g" in formula:
        frame["g"] = frame.g.mask(rng.random(rows) < expit(-high - 1.6))
    grouping = {key: unit for key in ("cluster", "absorb") if key in settings}
    frames = completed(frame, f"y ~ {formula}", m=m, seed=seed, **settings)
    estimates, _, reach = pooled([least_squares(own.y, columns(own), weight=weight, **grouping) for own in frames])
    return estimates - truth, reach


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 400
    print("| Scenario | Coverage | Of each coefficient | Largest bias, in standard deviations |\n|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for name in sys.argv[2:] or [*SCENARIOS, "dropouts"]:
            errors, reach = np.array(list(pool.map(partial(simulate, name), range(runs), chunksize=10))).swapaxes(0, 1)
            covered, bias = np.abs(errors) <= reach, np.abs(errors.mean(axis=0) / errors.std(axis=0)).max()
            each = ", ".join(f"{own:.1%}" for own in covered.mean(axis=0))
            print(f"| {name} | {covered.mean():.1%} | {each} | {bias:.2f} |", flush=True)
