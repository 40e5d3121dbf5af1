"""Write a table that a plain fit describes badly: a skewed y whose spread grows with it, and curved effects.

It has 12 numeric predictors, half of them skewed, and two categorical ones with uneven levels.

Usage: python make_skewed.py ROWS OUT.csv [SEED]
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv

rows, path = int(sys.argv[1]), sys.argv[2]
rng = np.random.default_rng(int(sys.argv[3]) if len(sys.argv) > 3 else 0)
z = rng.normal(size=(12, rows)) + 0.4 * rng.normal(size=rows)
x = np.vstack([np.exp(0.6 * z[:6]), 50 + 10 * z[6:]]).round(3)
plan, area = np.minimum(rng.geometric(0.5, rows), 5) - 1, np.minimum(rng.geometric(0.2, rows), 15) - 1
signal = rng.normal(0, 0.12, 12) @ z + 0.08 * z[6] ** 2 + 0.15 * plan - 0.03 * area
y = np.exp(6 + signal + (0.3 + 0.05 * plan) * rng.normal(size=rows)).round(2)
columns = {"y": y} | {f"x{j + 1}": column for j, column in enumerate(x)}
columns["plan"] = pa.array(["basic", "plus", "family", "pro", "corporate"]).take(plan)
columns["area"] = pa.array([f"a{level:02d}" for level in range(15)]).take(area)
pyarrow.csv.write_csv(pa.table(columns), path)
