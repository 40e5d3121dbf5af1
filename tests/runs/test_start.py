"""Imports are much of a small run, so it must not load what it has no use for."""

import json
import subprocess
import sys

import numpy as np

UNUSED = {
    *("babel", "chardet", "distributed", "docx", "markdown_it", "pandas", "pyreadstat", "python_calamine"),
    *("sqlalchemy", "xlsxwriter", "matplotlib.pyplot", "pyarrow.dataset", "pyarrow.parquet", "scipy.stats"),
    "rich",
    "weasyprint",  # the helper's
}
SCRIPT = """
import atexit, sys
from regreport.cli import main
try:
    main()
finally:
    atexit.register(print, *sys.modules)
"""


def test_a_plain_run_leaves_heavy_modules_alone_and_still_runs_exit_handlers(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 3))
    np.savetxt(tmp_path / "data.csv", rows, delimiter=",", header="y,a,b", comments="")
    config = {"data": {"path": "data.csv"}, "model": {"formula": "y ~ ."}, "output": {"formats": ["html", "pdf"]}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-c", SCRIPT, "run", "-q", tmp_path / "config.yaml"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert ("matplotlib.figure" in loaded, loaded & UNUSED) == (True, set())
