"""Write a table to score: y, five numeric predictors and a categorical one.

Usage: python make_narrow.py ROWS OUT.csv [SEED]
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv

rows, path = int(sys.argv[1]), sys.argv[2]
rng = np.random.default_rng(int(sys.argv[3]) if len(sys.argv) > 3 else 0)
regions = pa.array(["north", "south", "east", "west", "central"])
x, region = (rng.normal(size=(5, rows)) + 0.5 * rng.normal(size=rows) + 10).round(4), rng.integers(5, size=rows)
y = (np.arange(1, 6) @ x + 0.3 * region + 2 * rng.normal(size=rows)).round(4)
columns = {"y": y} | {f"x{j + 1}": column for j, column in enumerate(x)} | {"region": regions.take(region)}
pyarrow.csv.write_csv(pa.table(columns), path)
