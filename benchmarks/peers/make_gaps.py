"""Write benchmark data: y, six numeric predictors and two categorical ones. Four lack a tenth of their values.

Usage: python make_gaps.py ROWS OUT.csv [SEED]
"""

import sys

import numpy as np
import pandas as pd

rows = int(sys.argv[1])
rng = np.random.default_rng(int(sys.argv[3]) if len(sys.argv) > 3 else 0)
x = (rng.normal(size=(6, rows)) + 0.5 * rng.normal(size=rows) + 10).round(4)
region, product = rng.integers(4, size=rows), rng.integers(3, size=rows)
frame = pd.DataFrame({f"x{j + 1}": column for j, column in enumerate(x)})
frame["region"] = np.array(["north", "south", "east", "west"])[region]
frame["product"] = np.array(["small", "medium", "large"])[product]
frame["y"] = (rng.normal(size=6) @ x + 0.3 * region - 0.1 * product + 2 * rng.normal(size=rows)).round(4)
for name in ("x1", "x2", "x3", "region"):
    frame[name] = frame[name].mask(rng.random(rows) < 0.1)
frame.to_csv(sys.argv[2], index=False)
