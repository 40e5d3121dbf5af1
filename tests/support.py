"""Data and shortcuts that many tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import regreport

ROOT = Path(__file__).parent.parent
PENGUINS = ROOT / "data" / "penguins.csv"
COMMAND = [sys.executable, "-m", "regreport"]
TEXTBOOK = {"standard_errors": "classical", "intervals": "classical"}


def reference(name):
    """A file whose licence keeps it out of the repository. A test that calls this is marked `external`."""
    folder = os.environ.get("REGREPORT_REFERENCE_DATA")
    if not folder or not Path(folder, name).exists():
        pytest.fail(f"REGREPORT_REFERENCE_DATA must name a folder with {name}; see docs/testing.md", pytrace=False)
    return Path(folder, name).resolve()


def penguins():
    return pd.read_csv(PENGUINS).dropna().reset_index(drop=True)


def sample(n=200, seed=0):
    """y is linear in x, z and g, with normal errors."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(10, 2, n).round(3), "z": rng.uniform(1, 5, n).round(3)})
    frame["g"] = rng.choice(["a", "b", "c"], n)
    frame["y"] = (20 + 2 * frame.x - frame.z + 1.5 * (frame.g == "b") + rng.normal(size=n)).round(3)
    return frame.assign(
        id=[f"r{i}" for i in range(n)], w=rng.uniform(0.5, 3, n).round(2), t=np.arange(n), c=np.arange(n) // 4
    )


def write_config(folder, data=None, formula="y ~ x + z + g", **settings):
    """`data` is a frame, the text or bytes of a CSV file, or a path."""
    folder.mkdir(parents=True, exist_ok=True)
    path = data if isinstance(data, Path | list) else folder / "data.csv"
    if isinstance(data, str | bytes):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    elif not isinstance(data, Path | list):
        (sample() if data is None else data).to_csv(path, index=False)
    paths = [os.path.relpath(part, folder) for part in (path if isinstance(path, list) else [path])]
    tree = {
        "data": {"path": paths} | settings.pop("reading", {}),
        "model": ({"formula": formula} if formula else {}) | settings.pop("model", {}),
        "output": {"formats": []} | settings.pop("output", {}),
    }
    (folder / "pipeline.yaml").write_text(yaml.safe_dump(tree | settings, allow_unicode=True), encoding="utf-8")
    return folder / "pipeline.yaml"


def run(folder, *arguments, **settings):
    return regreport.run(write_config(folder, *arguments, **settings))


def cli(*arguments, cwd=None, **environment):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, check=False)


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def column(items, name):
    return np.array([item[name] if isinstance(item, dict) else getattr(item, name) for item in items], float)


def codes(analysis):
    return [finding.code for finding in analysis.findings]


def assert_same(one, other, tolerance=1e-7, path=""):
    if isinstance(one, dict):
        assert one.keys() == other.keys(), path
        for key in one.keys() - {"run", "sources"}:
            assert_same(one[key], other[key], tolerance, f"{path}.{key}")
    elif isinstance(one, list):
        assert len(one) == len(other), path
        for index, pair in enumerate(zip(one, other, strict=True)):
            assert_same(*pair, tolerance, f"{path}.{index}")
    elif isinstance(one, float):
        assert one == pytest.approx(other, rel=tolerance, abs=1e-9), path
    else:
        assert one == other, path
