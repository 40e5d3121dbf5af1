"""What monitoring adds to the default report of a large CSV file, in a folder that holds 1,000 earlier runs."""

import argparse
import json
import os
import shutil
import tempfile
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from pydantic import TypeAdapter

from benchmarks.timing import REGREPORT, measure
from regreport.results.history import PastRun, handed_on, thinned
from regreport.results.stored import plain
from regreport.runs.manifest import sha256

RUNS, NEW_SHARE = 1_000, 0.001


def lengthen_history(out, runs):
    """Gives the published run so many like it on the days before, which would take hours to make."""
    results, manifest = (json.loads((out / name).read_text()) for name in ("results.json", "manifest.json"))
    last = TypeAdapter(PastRun).validate_python(handed_on(results)[-1])
    days = [datetime.fromisoformat(last.time) - timedelta(days=back) for back in reversed(range(runs))]
    history = plain(thinned([replace(last, time=day.isoformat()) for day in days]))
    (out / "results.json").write_text(json.dumps(results | {"history": history}))
    manifest["outputs"]["results.json"] = sha256(out / "results.json")
    (out / "manifest.json").write_text(json.dumps(manifest))
    for number, day in enumerate(days[:-1], 1):
        archive = out / "runs" / f"{number:04}-{day:%Y%m%dT%H%M%S}Z-{manifest['fingerprint'][:10]}"
        archive.mkdir(parents=True)
        shutil.copy(out / "manifest.json", archive)


def cpu_of_run(folder, config):
    (folder / "config.yaml").write_text(json.dumps(config))
    before = os.times()
    measure([REGREPORT, "run", "-q", folder / "config.yaml"])
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="from benchmarks/peers/make_data.py")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with given.data.open("rb") as file:
        rows = sum(1 for _ in file) - 1
    config = {"data.path": str(given.data.resolve()), "model.formula": "y ~ .", "split": {}}
    config["output.formats"] = ["html", "pdf"]
    first, monitored = [], []
    with tempfile.TemporaryDirectory() as name:
        folder, watched = Path(name), config | {"monitor": True}
        cpu_of_run(folder, watched | {"data.rows": f"1-{rows - int(rows * NEW_SHARE)}", "output.dir": "before"})
        lengthen_history(folder / "before", RUNS)
        for turn in range(given.rounds):
            first.append(cpu_of_run(folder, config | {"output.dir": f"first{turn}"}))
            shutil.copytree(folder / "before", folder / f"night{turn}")
            monitored.append(cpu_of_run(folder, watched | {"output.dir": f"night{turn}"}))
        judged = json.loads((folder / "night0/results.json").read_text())["monitor"]["new"]["n"]
    for label, seconds in (("First run", first), ("Monitored", monitored)):
        print(f"{label}: {', '.join(f'{own:.2f}' for own in seconds)} s of CPU time")
    print(f"Monitoring adds {median(monitored) / median(first) - 1:.0%} at {rows:,} rows, and judged {judged:,}.")


if __name__ == "__main__":
    main()
