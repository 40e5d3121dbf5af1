"""Whole processes, timed from outside."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

PEERS = Path(__file__).with_name("peers")
REGREPORT = Path(sys.executable).with_name("regreport")
# Either would pin OpenBLAS to slower kernels than the processor has.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


def measure(command, status=0, **environment):
    """Seconds, and peak gigabytes over the process and its children."""
    start, sizes = time.perf_counter(), [0]
    process = subprocess.Popen(
        list(map(str, command)),
        env=ENVIRONMENT | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if status else None,
    )
    ended = threading.Event()

    def watch():
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                sizes.append(sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))

    threading.Thread(target=watch).start()
    code, seconds = process.wait(), time.perf_counter() - start
    ended.set()
    if code != status:
        raise SystemExit(f"Failed: {command}")
    return seconds, max(sizes) / 1e9


def report(folder, config, program=REGREPORT, **environment):
    """One cold run into an empty folder."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    output = {"dir": "out", "formats": ["html", "pdf"]} | config.get("output", {})
    (folder / "config.yaml").write_text(json.dumps(config | {"output": output}, default=str))
    return measure([program, "run", "-q", folder / "config.yaml"], **environment)


def generated(folder, name, rows, seed=0, maker="make_data.py"):
    if not (folder / name).exists():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, PEERS / maker, str(rows), folder / name, str(seed)], check=True)
    return folder / name
