"""Where templates run: what they may reach, and where their compiled form is kept."""

import os
import pickle
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import FileSystemBytecodeCache, Template
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment

from regreport import __version__

_OPEN_PACKAGES = ("builtins", "jinja2", "markupsafe", "regreport")


class Sandbox(ImmutableSandboxedEnvironment):
    """Also shuts other libraries' objects, whose public methods may reach the disk, as numpy's `tofile` does."""

    @cached_property
    def _verdicts(self) -> dict[tuple[type, str], bool]:
        return {}

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """It depends on the type and the name alone, and is asked for every cell of every table."""
        if (key := (type(obj), attr)) not in self._verdicts:
            self._verdicts[key] = self._judge(obj, attr, value)
        return self._verdicts[key]

    def _judge(self, obj: Any, attr: str, value: Any) -> bool:
        if isinstance(obj, Template):  # `words.j2` is given its parent, whose `stream().dump` writes files
            return False
        package = type(obj).__module__.partition(".")[0]
        return package in _OPEN_PACKAGES and super().is_safe_attribute(obj, attr, value)


class _ForgivingCache(FileSystemBytecodeCache):
    """A full disk or a damaged entry costs time, and never the run."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def bytecode_cache() -> FileSystemBytecodeCache | None:
    """For the built-in templates. What it holds is run, so a folder that another user could write to is not used."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "regreport")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except (OSError, RuntimeError):  # the home folder is read-only, or there is none
        return None
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return None
    return _ForgivingCache(str(folder), f"{__version__}-%s.cache")
