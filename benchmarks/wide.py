"""Each feature at two sizes a factor of ten apart, through the CLI and through Python.

Name cases to run only those. `core` names the readers and plain models, and `limits` the largest settings allowed.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sqlite3
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

import regreport
from benchmarks.features import CORE, FEATURES, LIMITS, PLAIN
from benchmarks.history import lengthen_history
from benchmarks.timing import REGREPORT, measure

GROUPS = {"features": FEATURES, "core": CORE, "limits": LIMITS}
CASES = FEATURES | CORE | LIMITS


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    gigabytes: float


def cpu_seconds(who):
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def write_data(data, path):
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as connection:
            data.to_sql("t", connection, index=False)
        os.environ["REGREPORT_DATABASE_URL"] = f"sqlite:///{path}"
        return {"data.sql.query": "SELECT * FROM t"}
    writers = {
        ".parquet": data.to_parquet,
        ".xlsx": lambda path: data.to_excel(path, index=False),
        ".csv": lambda path: data.to_csv(path, sep=";", decimal=",", index=False),
        ".dta": data.to_stata,
    }
    writers[path.suffix](path)
    return {"data.path": str(path)}


def prepare(work, folder):
    """Writes the data and the config, and makes the run that the timed step follows."""
    path = folder / f"data{'.parquet' if work.action == 'predict' else work.suffix}"
    config = {"model.formula": PLAIN, "split": {}, "output.dir": str(folder / "out"), "output.formats": ["html"]}
    config |= write_data(work.data, path) | work.settings
    (folder / "config.yaml").write_text(json.dumps(config))
    if work.action in ("predict", "next night"):
        earlier = work.data[:2_000] if work.action == "predict" else work.data[:-144]
        regreport.run(config | write_data(earlier, folder / "earlier.parquet") | {"output.formats": []})
    if work.earlier_runs:
        lengthen_history(folder / "out", work.earlier_runs)
    return config


def through_cli(work, folder, config):
    data = folder / "data.parquet"
    command = ["run", "-q", folder / "config.yaml"]
    if work.action == "init":
        command = ["init", data, "--response", "y", "--output", folder / "first.yaml"]
    elif work.action == "observations":
        command += ["--set", "output.observations=parquet"]
    elif work.action == "predict":
        command = ["predict", folder / "out", data, "--output", folder / f"scored{work.suffix}"]
        for key, value in work.request.items():
            command += [f"--{key}", *([] if value is True else [value] if isinstance(value, str) else value)]
    before = cpu_seconds(resource.RUSAGE_CHILDREN)
    wall, gigabytes = measure([REGREPORT, *command])
    return Cost(cpu=cpu_seconds(resource.RUSAGE_CHILDREN) - before, wall=wall, gigabytes=gigabytes)


def python_call(work, folder, config):
    """What a user would call, with the DataFrame in hand where the function takes one."""
    if work.action == "next night" or any(key.startswith(("output.", "report.")) for key in work.settings):
        return lambda: regreport.run(config)
    if work.action == "run" and work.suffix != ".parquet":
        return lambda: regreport.run(config | {"output.formats": []})
    frame = pd.read_parquet(folder / "data.parquet")
    if work.action == "predict":
        output = folder / "scored.xlsx" if work.suffix == ".xlsx" else None
        return lambda: regreport.predict(folder / "out", frame, output, **work.request)
    settings = {key.split(".")[-1]: value for key, value in config.items() if key.startswith(("model.", "data.id"))}
    settings |= {key: value for key, value in config.items() if "." not in key}
    if work.action == "observations":
        return lambda: regreport.analyze(frame, **settings).observations
    return lambda: regreport.analyze(frame, **settings)


def timed_call(work, folder, config, environment):
    os.environ.update(environment)
    call = python_call(work, folder, config)
    start, before = time.perf_counter(), cpu_seconds(resource.RUSAGE_SELF)
    call()
    return Cost(
        cpu=cpu_seconds(resource.RUSAGE_SELF) - before,
        wall=time.perf_counter() - start,
        gigabytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    )


def through_python(work, folder, config):
    """In a fresh process that has imported regreport already."""
    if work.action == "init":
        return None
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["regreport.api", "pandas", "scipy.interpolate"])
    with context.Pool(1) as pool:
        return pool.apply(timed_call, (replace(work, data=None), folder, config, dict(os.environ)))


def cost(way, work):
    with tempfile.TemporaryDirectory() as folder:
        return way(work, Path(folder), prepare(work, Path(folder)))


def cells(small, large):
    if not large:
        return " | | | "
    growth = large.cpu / small.cpu
    return f"{small.cpu:.1f} → {large.cpu:.1f} | {growth:.1f} | {large.wall:.1f} | {large.gigabytes:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help="; ".join([*GROUPS, *CASES]).replace("%", "%%"))
    parser.add_argument("--only", choices=["cli", "python"])
    given = parser.parse_args()
    names = [name for asked in given.names or ["features"] for name in GROUPS.get(asked, [asked])]
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f"there is no case {unknown[0]!r}")
    ways = {"CLI": through_cli, "Python": through_python}
    ways = {name: way for name, way in ways.items() if given.only in (None, name.lower())}
    print("| Case | Larger size |", *(f"{name}: CPU s | Growth | Wall s | GB |" for name in ways))
    print("|---|---|" + "---|" * 4 * len(ways))
    for name in names:
        case = CASES[name]
        works = [case.work(size) for size in (case.size // 10, case.size)]
        found = (cells(*(cost(way, work) for work in works)) for way in ways.values())
        print(f"| {name} | {case.size:,} {case.unit} | {' | '.join(found)} |", flush=True)


if __name__ == "__main__":
    main()
