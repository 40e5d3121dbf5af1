"""Simulates the default standard errors under a true null, and page 1's answers under a right model.

python -m benchmarks.inference [RUNS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from regreport import analyze


def small_group(rng, rows, noise, n=200):
    member = np.arange(n) < rows
    frame = pd.DataFrame({"tested": member.astype(float), "x": rng.normal(size=n)})
    return frame.assign(y=frame.x + rng.normal(size=n) * np.where(member, noise, 1)), {}


def series(rng, correlation, n, trend=False):
    errors, predictor = lfilter([1], [1, -correlation], rng.normal(size=(2, n + 100)))[:, 100:]
    frame = pd.DataFrame({"tested": np.arange(n) if trend else predictor, "x": rng.normal(size=n), "t": np.arange(n)})
    return frame.assign(y=errors), {"order": "t"}


NULLS = {
    **{
        f"{rows} of 200 rows, with {noise} times the noise": partial(small_group, rows=rows, noise=noise)
        for rows, noise in ((5, 1), (5, 2), (5, 3), (10, 2), (30, 2))
    },
    **{
        f"A series of {n}, lag-1 correlation {correlation}": partial(series, correlation=correlation, n=n)
        for n in (50, 100, 400)
        for correlation in (0.3, 0.7)
    },
    **{
        f"A trend in a series of {n}, lag-1 correlation 0.7": partial(series, correlation=0.7, n=n, trend=True)
        for n in (50, 100)
    },
}


def rejects(name, seed):
    frame, settings = NULLS[name](np.random.default_rng(seed))
    found = analyze(frame, "y ~ tested + x", intervals="classical", **settings)
    return found.coefficients[1].p_value < 0.05, found.sensitivity[1].classical_p_value < 0.05


def clears(n, split, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(10, 2, (n, 3)), columns=["a", "b", "c"]).assign(g=rng.choice([*"uvw"], n))
    frame["y"] = 20 + frame.a - 0.5 * frame.b + 0.2 * frame.c + (frame.g == "v") + 2 * rng.normal(size=n)
    found = analyze(frame, "y ~ .", split={} if split else None)
    answers = [own.status == "holds" for own in found.trust.answers.values()]
    return (
        *answers,
        all(answers),
        found.model.intervals == "classical",
        not found.advice,
        found.fit.standard_errors == "classical",
    )


def shares(pool, simulate, runs):
    return " | ".join(f"{share:.1%}" for share in np.mean(list(pool.map(simulate, range(runs), chunksize=20)), axis=0))


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    with ProcessPoolExecutor() as pool:
        print("| A true null is rejected at 5% | `auto` | `classical` |\n|---|---|---|")
        for name in NULLS:
            print(f"| {name} | {shares(pool, partial(rejects, name), runs)} |", flush=True)
        print("\n| A right model | Predictions hold | Intervals hold | Effects hold | All three", end=" ")
        print("| Classical intervals | No advice | Classical errors |")
        print("|---|---|---|---|---|---|---|---|")
        for n, split in ((120, False), (120, True), (1000, False)):
            print(
                f"| {n:,} rows{', split' if split else ''} | {shares(pool, partial(clears, n, split), runs)} |",
                flush=True,
            )
