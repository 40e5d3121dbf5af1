"""A handful of small, varied reports, published as a user would publish them."""

import os
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import yaml

import regreport
from tests.support import PENGUINS, ROOT, run, sample

HTML = {"formats": ["html"]}
WITH_ROWS = HTML | {"observations": "csv"}
EVERY_SECTION = [
    "summary", "notes", "changes", "data", "model", "effects", "comparison", "assumptions", "influence",
    "validation", "misses", "deciles", "collinearity", "added_variables", "methods", "appendix",
]  # fmt: skip


def example(folder: Path) -> None:
    config = yaml.safe_load((ROOT / "pipeline.yaml").read_text("utf-8"))
    config["output"] |= {"formats": ["html", "pdf"], "observations": "csv"}
    (folder / "data").mkdir()
    (folder / config["data"]["path"]).write_bytes(PENGUINS.read_bytes())
    (folder / "pipeline.yaml").write_text(yaml.safe_dump(config), "utf-8")
    regreport.run(folder / "pipeline.yaml")


def log_with_problems(folder: Path) -> None:
    """A missed curve, a spread that grows, heavy tails, one wild row and two predictors that are nearly the same.

    The config asks for the classical methods, so none of it is allowed for.
    """
    rng, data = np.random.default_rng(1), sample(160, 1)
    noise = rng.standard_t(3, 160) * 0.012 * data.z**2
    slope = np.where(data.g == "b", 0.16, 0.1)
    data["y"] = np.exp(3 + slope * data.x - 0.2 * data.z + 0.04 * (data.x - 10) ** 2 + noise).round(2)
    data["twin"] = (data.z + rng.normal(0, 0.2, 160)).round(3)
    data.loc[7, "y"] *= 8
    data.loc[[3, 11], "z"] = np.nan
    variables = {"y": {"label": "Price", "unit": "EUR"}, "x": {"label": "Area", "unit": "m²"}, "g": {"label": "Town"}}
    report = {"sections": EVERY_SECTION, "notes": "Prices are *asking* prices.", "author": "A. Valuer"}
    settings = {"reading": {"id": "id"}, "variables": variables, "report": report, "split": {"train": 0.75}}
    settings["model"] = {"standard_errors": "classical", "intervals": "classical"}
    run(folder, data, "log(y) ~ x * g + z + twin", output=WITH_ROWS | {"formats": ["html", "pdf"]}, **settings)


def weights_and_clusters(folder: Path) -> None:
    rng, data = np.random.default_rng(2), sample(120, 2)
    data["y"] = (data.y + rng.normal(0, 1.5, 30)[data.c]).round(3)
    model = {"weights": "w", "cluster": "c", "confidence": 0.9, "hypotheses": ["x = 2", "z = 0"]}
    run(folder, data, model=model, split={}, output=WITH_ROWS)


def time_series(folder: Path) -> None:
    rng, data = np.random.default_rng(3), sample(120, 3)
    drift = np.convolve(rng.normal(size=127), 0.8 ** np.arange(8), "valid")
    data = data.assign(day=pd.date_range("2023-01-01", periods=120), y=(data.y + 2 * drift).round(3))
    model = {"order": "day", "selection": "backward"}
    compare = {"Only x": "y ~ x", "Curved": "y ~ x + I(x^2) + z + g"}
    run(folder, data, "y ~ x + z + g + w", model=model, compare=compare, split={}, output=WITH_ROWS)


def private(folder: Path) -> None:
    run(folder, sample(400, 4), reading={"id": "id"}, split={}, report={"row_level": False}, output=HTML)


def groups(folder: Path) -> None:
    data = pd.concat([sample(120, 5).query("g != 'c'"), sample(2).assign(g="tiny")])
    report = {"sections": ["summary", "model"]}
    run(folder, data, "y ~ x + z", by="g", split={}, report=report, output=HTML)


def second_run(folder: Path) -> None:
    run(folder, sample(100, 6), reading={"id": "id"}, split={})
    new = sample(130, 7)
    new = new.assign(x=(new.x + 3).round(3), y=(new.y + 2 * new.z + 6).round(3), g=new.g.replace("c", "d"))
    report = {"sections": ["summary", "changes", "model"]}
    run(folder, new, reading={"id": "id"}, split={}, report=report, output=HTML)


def failed_gates(folder: Path) -> None:
    """Also no split, and a model that explains little."""
    gates = ["fit.r_squared >= 0.7", "fit.n > 20", "fit.n > 999"]
    run(
        folder,
        sample(50, 8),
        "y ~ z + w",
        model={"selection": {"method": "best", "keep": ["z"]}},
        gates=gates,
        output=HTML,
    )


def one_predictor(folder: Path) -> None:
    """The fitted line with its bands, and a response that needs a transform."""
    rng, data = np.random.default_rng(90), sample(150, 9)
    data["y"] = np.exp(4 + 0.35 * data.x + rng.normal(0, 0.25, 150)).round()
    run(folder, data, "y ~ x", report={"sections": ["summary", "model", "assumptions"]}, output=WITH_ROWS)


def many_levels(folder: Path) -> None:
    """Too many effects for sentences, and enough rows for an assumption to be judged sound."""
    data = sample(2400, 10)
    data["site"] = [f"s{row % 16:02}" for row in data.t]
    data["y"] = (data.y + 0.1 * (data.t % 16)).round(3)
    run(folder, data, "y ~ x + z + g + site", report={"sections": ["summary", "effects", "assumptions"]}, output=HTML)


def skewed_with_floor(folder: Path) -> None:
    """Many zeros and a spread that grows, for calibrated intervals, robust errors and a better formula."""
    rng, data = np.random.default_rng(110), sample(300, 11)
    data["y"] = np.maximum((data.x - 9) * (4 + rng.exponential(3, 300)) + 0.5 * data.z, 0).round(2)
    run(folder, data, "y ~ x + z", split={}, output=WITH_ROWS | {"formats": ["html", "csv", "xlsx"]})


def calibration_line(folder: Path) -> None:
    """Five standards in duplicate, on a line that bends."""
    x = np.repeat([1, 2, 4, 8, 16], 2)
    data = pd.DataFrame({"x": x, "y": (3 * x - 0.03 * x**2 + np.random.default_rng(1).normal(0, 0.15, 10)).round(2)})
    run(folder, data, "y ~ x", report={"sections": ["summary", "assumptions"]}, output=HTML)


CASES: dict[str, Callable[[Path], None]] = {
    case.__name__: case
    for case in (
        example, log_with_problems, weights_and_clusters, time_series, private, groups, second_run, failed_gates,
        one_predictor, many_levels, skewed_with_floor, calibration_line,
    )
}  # fmt: skip

WITH_ONE_MODEL = [name for name in CASES if name != "groups"]


def publish(name: str, folder: Path) -> Path:
    """Runs a case at a fixed time, and returns its output folder."""
    with mock.patch.dict(os.environ, SOURCE_DATE_EPOCH="1700000000"):
        CASES[name](folder)
    return folder / "outputs"
