"""The share of unseen children below the 5th centile, band by band of age.

    python -m benchmarks.centiles

Each tenth of the rows is scored by a run that never saw it. It needs R with mice, for the boys of the Fourth Dutch
Growth Study, and fev/fev.csv in the folder that REGREPORT_REFERENCE_DATA names.
"""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binom

from regreport import analyze

FOLDS = 10


def boys() -> pd.DataFrame:
    command = ["Rscript", "-e", "write.csv(mice::boys, row.names = FALSE)"]
    return pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))


def below(data: pd.DataFrame, formula: str, response: str, **settings: object) -> pd.Series:
    """Whether each row is under the lower limit of a 90% interval from the other folds."""
    fold, found = np.random.default_rng(0).permutation(len(data)) % FOLDS, pd.Series(False, data.index)
    for own in range(FOLDS):
        held = data[fold == own]
        scored = analyze(data[fold != own], formula, confidence=0.9, **settings).predict(held)
        limit = scored["pi_low_original" if formula.startswith("log") else "pi_low"]
        found[held.index] = held[response].to_numpy() < np.asarray(limit)
    return found


def main() -> int:
    growth, fev = boys().dropna(subset="hgt"), pd.read_csv(Path(os.environ["REGREPORT_REFERENCE_DATA"], "fev/fev.csv"))
    of_boys, of_fev = [0, 0.5, 2, 10, 14, 17, 22], [3, 8, 10, 12, 14, 20]
    cases = [
        (growth, "hgt ~ ns(age, 6)", "hgt", "age", of_boys),
        (growth, "hgt ~ age", "hgt", "age", of_boys),
        (growth.dropna(subset="bmi"), "bmi ~ ns(age, 6)", "bmi", "age", of_boys),
        (fev, "log(FEV) ~ AGE + log(HGT) + SEX", "FEV", "AGE", of_fev),
        (fev, "FEV ~ AGE + HGT + SEX", "FEV", "AGE", of_fev),
    ]
    misses = 0
    for data, formula, response, along, edges in cases:
        band = pd.cut(data[along], edges, right=False)
        ours = below(data, formula, response, centiles=along).groupby(band, observed=True)
        classical = below(data, formula, response, intervals="classical").groupby(band, observed=True)
        low, high = (pd.Series(end, ours.size().index) for end in binom.interval(0.95, ours.size(), 0.05))
        shares = {"classical": classical.sum(), "centiles": ours.sum(), "low": low, "high": high}
        table = (100 * pd.DataFrame(shares).div(ours.size(), axis=0)).round(1).assign(rows=ours.size())
        print(formula, table.to_string(), sep="\n", end="\n\n", flush=True)
        misses += int((~ours.sum().between(low, high)).sum())
    print(f"Bands outside their 95% binomial limits: {misses}")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
