"""How often each verdict is given when the truth is known. Prints the table in docs/accuracy.md."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy import optimize, signal, stats

import regreport

RUNS = {30: 1000, 300: 1000, 3_000: 400, 300_000: 40}
TAILS = [0.005, 0.025, 0.975, 0.995]


def at_distance(family, bounds, distance):
    """The member of a family whose farthest standardised quantile is this far from the normal one."""

    def gap(shape):
        member = family(shape)
        return np.abs((member.ppf(TAILS) - member.mean()) / member.std() - stats.norm.ppf(TAILS)).max() - distance

    return family(optimize.brentq(gap, *bounds))


def errors(kind, multiple, data, rng):
    """`multiple` is the departure in tolerances; a ratio's multiples are on the log scale."""
    n, noise = len(data), rng.normal(size=len(data))
    if kind == "curve":
        return noise + (data.a**2 - 1) / np.sqrt(2) * np.tan(np.arcsin(0.2 * multiple))
    if kind == "spread along x":
        return noise * 1.5 ** (multiple * data.a / 3.2897)
    if kind == "spread by level":
        return noise * 1.5 ** (multiple * (data.g == "q"))
    if kind in ("heavy tails", "skew"):
        member = at_distance(
            *((stats.t, (4, 999)) if kind == "heavy tails" else (stats.gamma, (2, 1e5))), 0.25 * multiple
        )
        return member.rvs(n, random_state=rng) / member.std()
    inflation = 1.2 ** (2 * multiple)
    if kind == "lag 1":
        return signal.lfilter([1], [1, -(inflation - 1) / (inflation + 1)], noise)
    share = (inflation - 1) / 4 * (kind == "clusters of 5")
    return np.sqrt(1 - share) * noise + np.sqrt(share) * rng.normal(size=n)[data.site]


KINDS = {"curve": "linearity", "spread along x": "equal_variance", "spread by level": "equal_variance"}
KINDS |= {"heavy tails": "normality", "skew": "normality", "lag 1": "independence", "clusters of 5": "independence"}


def verdicts(case):
    kind, multiple, n, seed = case
    rng = np.random.default_rng([n, seed])
    a = rng.normal(size=n)
    data = pd.DataFrame({"a": a, "b": 0.5 * a + rng.normal(size=n), "c": rng.uniform(size=n), "t": np.arange(n)})
    data = data.assign(g=rng.permutation(np.resize(list("pqr"), n)), site=data.t // 5)
    data["y"] = data.a - 0.5 * data.b + data.c + (data.g == "q") + errors(kind, multiple, data, rng)
    declared = {"cluster": "site"} if kind == "clusters of 5" else {"order": "t"}
    found = regreport.analyze(data, "y ~ a + b + c + g", **declared).assumptions
    return [item.verdict for name, item in found.items() if KINDS.get(kind, name) == name]


def share(pool, kind, multiple, n, verdict):
    found = pool.map(verdicts, [(kind, multiple, n, seed) for seed in range(RUNS[n])], chunksize=10)
    given = np.array(list(found))
    return " / ".join(f"{(given == each).any(axis=1).mean():.1%}" for each in verdict)


if __name__ == "__main__":
    print(f"| Truth | Share of runs | {' | '.join(f'n = {n:,}' for n in RUNS)} |\n|{'---|' * (2 + len(RUNS))}")
    with ProcessPoolExecutor() as pool:
        print(f"| A right model | any `problem` | {' | '.join(share(pool, '', 0, n, ['problem']) for n in RUNS)} |")
        for kind in KINDS:
            cells = " | ".join(share(pool, kind, 2, n, ["ok", "problem"]) for n in RUNS)
            print(f"| Twice the tolerance: {kind} | `ok` / `problem` | {cells} |", flush=True)
        for kind in KINDS:
            print(f"| A quarter of it: {kind} | `ok` | | | | {share(pool, kind, 0.25, 300_000, ['ok'])} |", flush=True)
