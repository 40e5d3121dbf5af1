"""What differs between a published run and the same run made again."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from regreport.results.stored import Json, read_json
from regreport.runs.folder import altered
from regreport.runs.manifest import digests, libraries
from regreport.text import listing


def _differences(before: Any, now: Any, path: str = "", tolerance: float = 0) -> Iterator[str]:
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if isinstance(before, dict) and isinstance(now, dict):
        for key in dict.fromkeys([*before, *now]):
            yield from _differences(before.get(key), now.get(key), f"{path}.{key}".lstrip("."), tolerance)
    elif isinstance(before, float) and isinstance(now, float):
        if not math.isclose(before, now, rel_tol=tolerance, abs_tol=tolerance * 1e-4):
            yield f"{path} ({before:.10g}, now {now:.10g})"
    elif before != now:
        yield (
            path if isinstance(before, list | dict) or isinstance(now, list | dict) else f"{path} ({before}, now {now})"
        )


def compare(published: Path, manifest: Json, inputs: Json, remade: Path | None) -> tuple[list[str], list[str]]:
    """What fails the verification, and what is only worth knowing. `remade` is None if the run failed."""
    edited = altered(published, manifest)
    versions = [
        {"regreport": run["version"]} | found
        for run, found in ((manifest, manifest["libraries"]), (inputs, libraries()))
    ]
    found = {
        "data": [
            name
            for name in {**manifest["data"], **inputs["data"]}
            if manifest["data"].get(name) != inputs["data"].get(name)
        ],
        "config": list(_differences(manifest["config"], inputs["config"])),
        "templates": ["the logo, stylesheets or templates"] * (manifest["templates"] != inputs["templates"]),
        "edited or missing files": edited,
        "numbers": [],
    }
    remarks = {"versions": list(_differences(versions[0], versions[1]))}
    if remade:
        outputs = digests(remade)
        for name in (n for n in outputs if n.endswith("results.json") and n in manifest["outputs"] and n not in edited):
            before, now = (read_json(folder / name) | {"run": None} for folder in (published, remade))
            found["numbers"] += _differences(before, now, name.removesuffix("results.json").rstrip("/"), 1e-8)
        if not any(found.values()):
            # Another version or processor may change a last digit or a pixel, and the numbers still agree.
            remarks["bytes, though not the numbers"] = [
                n for n, d in outputs.items() if manifest["outputs"].get(n) != d
            ]
    failures, notes = (
        [f"{what}: {listing(items, 6)}" for what, items in side.items() if items] for side in (found, remarks)
    )
    return failures, notes
