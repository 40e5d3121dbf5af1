"""Each feature at two sizes a factor of ten apart. Name some cases to run only those."""

import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import regreport
from benchmarks.timing import REGREPORT, measure, report

PLAIN = "y ~ x0 + x1 + x2 + x3 + x4 + x5 + g"
# The larger number of rows, and what differs from a plain model on a Parquet file.
CASES = {
    "plain": (1_000_000, {}),
    "500 predictors": (100_000, {"model": {"formula": "y ~ . - level - cluster"}}),
    "1,000 levels": (100_000, {"model": {"formula": "y ~ x0 + level"}}),
    "splines and interactions": (1_000_000, {"model": {"formula": "y ~ ns(x0, 5) * g + poly(x1, 3) + x2 * x3"}}),
    "weights": (1_000_000, {"model": {"weights": "w"}}),
    "clusters of 10": (1_000_000, {"model": {"cluster": "cluster"}}),
    "HAC": (1_000_000, {"model": {"order": "t", "standard_errors": "hac"}}),
    "ids": (1_000_000, {"data": {"id": "t"}}),
    "stepwise, 20 folds": (
        1_000_000,
        {"model": {"formula": "y ~ . - level - cluster", "selection": "stepwise", "folds": 20}},
    ),
    "best subsets": (1_000_000, {"model": {"formula": "y ~ . - level - cluster", "selection": "best"}}),
    "workbook": (100_000, {}),
    "decimal-comma CSV": (1_000_000, {}),
    "Stata": (1_000_000, {}),
    "SQL": (1_000_000, {}),
    "CSV tables": (1_000_000, {"output": {"formats": ["html", "pdf", "csv"]}}),
    "xlsx tables": (100_000, {"output": {"formats": ["html", "pdf", "xlsx"]}}),
    "observations.csv": (1_000_000, {"output": {"observations": "csv"}}),
    "observations.parquet": (1_000_000, {"output": {"observations": "parquet"}}),
    "predict": (1_000_000, {}),
    "analyze": (1_000_000, {}),
}


def frame(rows, width):
    rng = np.random.default_rng(rows)
    data = pd.DataFrame(rng.normal(size=(rows, width)).round(4)).add_prefix("x")
    data["y"] = (data.x0 - data.x1 + 0.5 * data.x2 + rng.normal(size=rows)).round(4)
    more = {"g": rng.choice(list("abcd"), rows), "level": np.char.add("L", rng.integers(1000, size=rows).astype(str))}
    return data.assign(**more, w=rng.uniform(0.9, 1.1, rows).round(2), t=np.arange(rows), cluster=np.arange(rows) // 10)


def seconds(name, rows, changes, folder):
    data = frame(rows, 500 if name == "500 predictors" else 16 if "selection" in changes.get("model", ()) else 6)
    source, environment = {"path": folder / "data.parquet"}, {}
    data.to_parquet(source["path"])
    if name == "analyze":
        start = time.perf_counter()
        regreport.analyze(data, PLAIN, split={})
        return time.perf_counter() - start, np.nan
    if name == "workbook":
        data.to_excel(folder / "data.xlsx", index=False)
    if name == "decimal-comma CSV":
        data.to_csv(folder / "data.csv", sep=";", decimal=",", index=False)
    if name == "Stata":
        data.to_stata(folder / "data.dta")
    suffix = {"workbook": ".xlsx", "decimal-comma CSV": ".csv", "Stata": ".dta"}.get(name, ".parquet")
    source["path"] = source["path"].with_suffix(suffix)
    if name == "SQL":
        data.to_sql("t", sqlite3.connect(folder / "data.db"), if_exists="replace", index=False)
        source = {"sql": {"query": "SELECT y, x0, x1, x2, x3, x4, x5, g FROM t"}}
        environment = {"REGREPORT_DATABASE_URL": f"sqlite:///{folder}/data.db"}
    config = changes | {
        "data": source | changes.get("data", {}),
        "model": {"formula": PLAIN} | changes.get("model", {}),
    }
    found = report(folder, config | {"split": {}}, **environment)
    if name == "predict":
        return measure([REGREPORT, "predict", folder / "out/model.json", source["path"], "--output", folder / "p.csv"])
    return found


if __name__ == "__main__":
    print("| Case | Rows | A tenth of them | All | Peak |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or CASES:
        rows, changes = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            (small, _), (large, peak) = (seconds(name, n, changes, Path(folder)) for n in (rows // 10, rows))
        print(
            f"| {name} | {rows:,} | {small:.1f} s | {large:.1f} s | {peak:.2f} GB |".replace("nan GB", ""), flush=True
        )
