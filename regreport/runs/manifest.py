"""The record of a run: what went in, and what came out."""

import hashlib
import json
import os
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePath
from typing import Any

from regreport import __version__
from regreport.config.schema import Config
from regreport.config.settings import left_out
from regreport.errors import ConfigError
from regreport.results.redaction import redacted_settings
from regreport.results.stored import Json
from regreport.results.types import Run

MANIFEST = "manifest.json"
_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "weasyprint", "jinja2")
_PATHS = {"data": ("path", "test_path"), "report": ("logo", "css", "templates", "wording")}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(folder: Path) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): sha256(path) for path in sorted(folder.rglob("*")) if path.is_file()}


def _local(path: Any) -> Any:
    if isinstance(path, list):
        return list(map(_local, path))
    return PurePath(path).name if path and (PurePath(path).anchor or path.startswith("~")) else path


def resolved(config: Config, *, exclude_defaults: bool = False) -> Json:
    """Every setting that shapes the outputs, with no absolute path."""
    exclude = {"output": {"dir", "keep_runs"}}
    settings = config.model_dump(mode="json", exclude=exclude, exclude_defaults=exclude_defaults)
    for part, keys in _PATHS.items():
        for key in settings.get(part, {}).keys() & keys:
            settings[part][key] = _local(settings[part][key])
    for block in settings.get("report", {}).get("blocks", []):
        block["image"] = _local(block.get("image"))
    return settings


def recorded(config: Config) -> Json:
    """The settings as the manifest may show them."""
    return resolved(config) if config.report.row_level else redacted_settings(resolved(config))


def without_paths(settings: Json) -> Json:
    """Of settings by dotted key. Only the config, and never a manifest, says which files are read."""
    paths = {"output.dir", *(f"{part}.{key}" for part, keys in _PATHS.items() for key in keys)}
    return {key: value for key, value in settings.items() if key not in paths}


def defaults(config: Config) -> Json:
    """The settings that were left out, so that `verify` can tell a later version's default from a user's change."""
    return without_paths({key: value for key, value in left_out(config) if value is not None})


def now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise ConfigError("SOURCE_DATE_EPOCH", f"{epoch!r} is not a time.", "Give whole seconds since 1970.") from None
    return moment.isoformat(timespec="seconds")


def fingerprint(given: Json) -> str:
    identity = {key: given[key] for key in ("version", "config", "data", "templates")}
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()


def inputs(config: Config, data: Mapping[str, str], templates: str) -> Json:
    """All that decides whether two runs are the same run."""
    found = {"version": __version__, "config": resolved(config), "data": dict(data), "templates": templates}
    return found | {"config": recorded(config), "fingerprint": fingerprint(found)}


def run_of(given: Json, time: str) -> Run:
    return Run(time, given["fingerprint"][:10], __version__)


def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
