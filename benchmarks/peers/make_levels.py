"""Write a table with y, three numeric predictors and a categorical one that has a level for every ten rows.

Usage: python make_levels.py ROWS OUT.csv [SEED]
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv

rows, path = int(sys.argv[1]), sys.argv[2]
rng = np.random.default_rng(int(sys.argv[3]) if len(sys.argv) > 3 else 0)
x, store = rng.normal(size=(3, rows)).round(4), rng.permutation(rows) // 10
y = (np.arange(1, 4) @ x + rng.normal(size=store.max() + 1)[store] + rng.normal(size=rows)).round(4)
columns = {"y": y} | {f"x{j + 1}": column for j, column in enumerate(x)} | {"store": [f"s{n}" for n in store]}
pyarrow.csv.write_csv(pa.table(columns), path)
