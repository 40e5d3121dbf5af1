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
from regreport.errors import ConfigError
from regreport.results.redaction import redacted_settings
from regreport.results.stored import Json
from regreport.results.types import Run

MANIFEST = "manifest.json"
_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "matplotlib", "weasyprint", "jinja2")
_PATHS = {"data": ("path", "test_path"), "report": ("logo", "css", "templates")}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(folder: Path) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): sha256(path) for path in sorted(folder.rglob("*")) if path.is_file()}


def _local(path: Any) -> Any:
    if isinstance(path, list):
        return list(map(_local, path))
    return PurePath(path).name if path and (PurePath(path).anchor or path.startswith("~")) else path


def resolved(config: Config) -> Json:
    """Every setting that shapes the outputs, with no absolute path."""
    settings = config.model_dump(mode="json", exclude={"output": {"dir", "keep_runs"}})
    for part, keys in _PATHS.items():
        settings[part] |= {key: _local(settings[part][key]) for key in keys}
    return settings


def now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise ConfigError("SOURCE_DATE_EPOCH", f"{epoch!r} is not a time.", "Give whole seconds since 1970.") from None
    return moment.isoformat(timespec="seconds")


def inputs(config: Config, data: Mapping[str, str], templates: str) -> Json:
    """All that decides whether two runs are the same run."""
    found = {"version": __version__, "config": resolved(config), "data": dict(data), "templates": templates}
    fingerprint = hashlib.sha256(json.dumps(found).encode()).hexdigest()
    if not config.report.row_level:
        found["config"] = redacted_settings(resolved(config))
    return found | {"fingerprint": fingerprint}


def run_of(given: Json, time: str) -> Run:
    return Run(time, given["fingerprint"][:10], __version__)


def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
