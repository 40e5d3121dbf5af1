"""regreport's whole report beside its peers: medians of alternating runs, as a Markdown table."""

import argparse
import compileall
import shutil
import sys
from functools import partial
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.timing import PEERS, REGREPORT, generated, measure, report

# Each case's name, and the goal for the peer's time divided by ours.
CASES = {
    "fev": ("FEV, 654 rows", "2"),
    "1m": ("1M-row CSV, 22 predictors", "4"),
    "skewed": ("1M-row CSV, skewed, with unequal variance", "4"),
    "10m-csv": ("10M-row CSV", "4, in 1.5 GB"),
    "10m-parquet": ("10M-row Parquet", "3.5, in 1.5 GB"),
    "100m": ("100M-row Parquet folder", "0.1, in 3 GB"),
    "groups": ("50 groups of FEV's size", "5"),
    "panel": ("10M-row panel, three absorbed factors", "1"),
    "impute": ("20 imputations of 50,000 rows", "4"),
    "predict": ("`predict` on 10M rows", "2, in 1 GB"),
    "levels": ("2,000 levels on 20,000 rows, not absorbed", "5"),
    "start": ("A config error", ""),
}


def with_cached_input(path, run):
    """A peer that takes 20 GB pushes the file out of the page cache, and whoever ran next would pay for the disk."""
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass
    return run()


def sides(case, options):
    """The contenders by name, regreport first."""
    work, python = options.work, sys.executable

    def ours(path, response="y", share=0.8, **more):
        data = {"path": path} | ({"id": "ID"} if response == "FEV" else {})
        return partial(
            report, work, {"data": data, "model": {"formula": f"{response} ~ ."}, "split": {"train": share}} | more
        )

    def statsmodels(path, *arguments):
        return partial(
            measure, [python, PEERS / "statsmodels_report.py", path, arguments[0], work / "peer", arguments[1]]
        )

    if case == "start":
        (work / "bad.yaml").write_text("modle: 1")
        error = partial(measure, [REGREPORT, "run", work / "bad.yaml"], 2)
        return {"regreport": error, "--help": partial(measure, [REGREPORT, "--help"])}
    if case == "fev":
        return {"regreport": ours(options.fev, "FEV", 0.5), "statsmodels": statsmodels(options.fev, "FEV", 0.5)}
    if case == "groups":
        fev = pd.read_csv(options.fev)
        pd.concat(
            fev.sample(frac=1, replace=True, random_state=n).assign(site=n, ID=fev.ID.to_numpy()) for n in range(50)
        ).to_csv(work / "groups.csv", index=False)

        def fifty():
            seconds, peaks = zip(*(statsmodels(options.fev, "FEV", 0.5)() for _ in range(50)), strict=True)
            return sum(seconds), max(peaks)

        return {"regreport": ours(work / "groups.csv", "FEV", 0.5, by="site"), "statsmodels × 50": fifty}
    if case == "skewed":
        path = generated(work, "skewed1.csv", 10**6, maker="make_skewed.py")
        return {"regreport": ours(path), "statsmodels": statsmodels(path, "y", 0.8)}
    if case == "levels":
        run = ours(generated(work, "levels.csv", 20_000, maker="make_levels.py"))
        return {"regreport": run} | ({"release": partial(run, program=options.release)} if options.release else {})
    if case == "panel":
        path = generated(work, "panel10.csv", 10**7, maker="make_panel.py")
        model = {"formula": "y ~ x1 + x2 + x3 + x4 + x5", "absorb": ["person", "firm", "year"], "cluster": "person"}
        found = {"regreport": partial(report, work, {"data": {"path": path}, "model": model})}
        if options.rscript:
            found["fixest"] = partial(measure, [options.rscript, PEERS / "fixest_panel.R", path])
        if options.pyfixest:
            found["pyfixest"] = partial(measure, [options.pyfixest, PEERS / "pyfixest_panel.py", path])
        return {name: partial(with_cached_input, path, run) for name, run in found.items()}
    if case == "impute":
        path = generated(work, "gaps.csv", 50_000, maker="make_gaps.py")
        ours = partial(report, work, {"data": {"path": path}, "model": {"formula": "y ~ .", "impute": 20}})
        return {"regreport": ours, "mice": partial(measure, [options.mice, PEERS / "mice_pooled.R", path, "y"])}
    if case == "predict":
        train = generated(work, "narrow.csv", 10_000, seed=1, maker="make_narrow.py")
        path, scored = generated(work, "narrow10.csv", 10**7, maker="make_narrow.py"), work / "scored.csv"
        report(work, {"data": {"path": train}, "model": {"formula": "y ~ ."}, "output": {"formats": []}})
        commands = {
            "regreport": [REGREPORT, "predict", work / "out", path, "--output", scored],
            "statsmodels": [python, PEERS / "statsmodels_predict.py", train, path, work / "peer.csv"],
        }
        return {name: partial(with_cached_input, path, partial(measure, own)) for name, own in commands.items()}
    if case == "100m":
        tenth = generated(work, "m10.parquet", 10**7)
        for seed in range(10):
            generated(work, f"parts100m/{seed}.parquet", 10**7, seed)
        return {"regreport": ours(work / "parts100m"), "regreport on 10M": ours(tenth)}
    path = generated(
        work, *{"1m": ("m1.csv", 10**6), "10m-csv": ("m10.csv", 10**7), "10m-parquet": ("m10.parquet", 10**7)}[case]
    )
    found = {"regreport": ours(path)}
    if case == "1m":
        found["statsmodels"] = statsmodels(path, "y", 0.8)
    if case == "10m-csv" and options.rscript:
        found["fixest"] = partial(measure, [options.rscript, PEERS / "fixest_numbers.R", path, "y", 0.8])
    if case != "1m" and options.pyfixest:
        found["pyfixest"] = partial(measure, [options.pyfixest, PEERS / "pyfixest_numbers.py", path, "y", 0.8])
    found["floor"] = partial(measure, [python, PEERS / "floor.py", path])
    return {name: partial(with_cached_input, path, run) for name, run in found.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"from: {' '.join(CASES)}")
    parser.add_argument(
        "--work", type=Path, default=Path("build/benchmarks"), help="needs 8 GB, and 25 GB in TMPDIR for 100m"
    )
    parser.add_argument("--fev", type=Path, help="Rosner's FEV data, with columns ID, AGE, FEV, HGT, SEX, SMOKE")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript with fixest and data.table")
    parser.add_argument("--mice", default=shutil.which("Rscript"), help="an Rscript with mice")
    parser.add_argument("--pyfixest", help="a Python with pyfixest and pyarrow")
    parser.add_argument("--release", help="the regreport command of an earlier release, for the case of many levels")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.work, options.fev = options.work.absolute(), options.fev and options.fev.absolute()
    options.work.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(__file__).parent.parent / "regreport", quiet=1)
    print("| Work | regreport | Beside | Its time ÷ ours | Goal | Ours ÷ floor |\n|---|---|---|---|---|---|")
    for case in options.cases or CASES:
        title, goal = CASES[case]
        if case in ("fev", "groups") and not options.fev:
            print(f"| {title} | skipped: give --fev | | | | |")
            continue
        contenders = sides(case, options)
        rounds = [{name: run() for name, run in contenders.items()} for _ in range(options.runs)]
        seconds = {name: median(found[name][0] for found in rounds) for name in contenders}
        cells = {
            name: f"{seconds[name]:.2f} s, {max(found[name][1] for found in rounds):.2f} GB" for name in contenders
        }
        peers = [name for name in contenders if name not in ("regreport", "floor")]
        ratios = "; ".join(
            f"{median(found[name][0] / found['regreport'][0] for found in rounds):.3g}" for name in peers
        )
        floor = f"{seconds['regreport'] / seconds['floor']:.1f}" if "floor" in seconds else ""
        beside = "; ".join(f"{name}: {cells[name]}" for name in peers)
        print(f"| {title} | {cells['regreport']} | {beside} | {ratios} | {goal} | {floor} |", flush=True)


if __name__ == "__main__":
    main()
