"""Publishing to the output folder, so that no failure at any moment loses a run or leaves half a file.

A run is written to `.regreport-staging`. Its manifest is the commit point: with one, the next run finishes
moving the files into place; without one, it discards them.
"""

import errno
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from regreport.errors import BusyError, OutputError
from regreport.results.stored import Json, read_json, to_json
from regreport.runs.manifest import MANIFEST, digests, sha256

_OURS = re.compile(
    r"(groups/[\w-]+/)?(report\.(html|pdf|xlsx)|(results|model)\.json|observations\.(csv|parquet)|tables/\w+\.csv)"
)
_ARCHIVE = re.compile(r"\d{4,}-\d{8}T\d{6}Z-[0-9a-f]{10}")


def read_manifest(folder: Path) -> Json | None:
    if not (folder / MANIFEST).exists():
        return None
    manifest = read_json(folder / MANIFEST)
    keys = {"outputs", "fingerprint", "time", "config", "data", "previous", "exit_status"}
    if not keys <= manifest.keys() or not all(map(_OURS.fullmatch, manifest["outputs"])):
        raise OutputError(str(folder / MANIFEST), "regreport did not write it.", "Move it, or change `output.dir`.")
    return manifest


def altered(folder: Path, manifest: Json) -> list[str]:
    """Published files that are gone or no longer as written."""
    outputs = manifest["outputs"].items()
    return [name for name, digest in outputs if not (folder / name).is_file() or sha256(folder / name) != digest]


def _sync(path: Path) -> None:
    with suppress(PermissionError):  # Windows cannot open a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove(folder: Path, names: Collection[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):  # it holds something else
                (folder / parent).rmdir()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.runs = path, path / "runs"
        self.staging, self.scratch = path / ".regreport-staging", path / ".regreport-scratch"

    @property
    def manifest(self) -> Json | None:
        return read_manifest(self.path)

    def archives(self) -> list[Path]:
        found = (path for path in self.runs.glob("*") if _ARCHIVE.fullmatch(path.name))
        return sorted(found, key=lambda path: int(path.name.partition("-")[0]))

    def recover(self) -> None:
        if (self.staging / MANIFEST).exists():
            self._move_into_place()
        for leftover in (self.staging, self.scratch):
            if leftover.exists():
                shutil.rmtree(leftover)

    def refuse_row_level(self) -> None:
        for folder in (self.path, *self.archives()):
            if (manifest := read_manifest(folder)) and manifest["config"]["report"]["row_level"]:
                cause = f"{self.path.name} still holds a run with individual rows."
                raise OutputError("report.row_level", cause, "Use another `output.dir`, or move the earlier runs away.")

    def publish(self, record: Json, sources: Collection[Path], keep_runs: int | None) -> None:
        outputs, old = digests(self.staging), self.manifest
        ours = set(old["outputs"]) if old else set()
        protected = {source.resolve() for source in sources}
        for name in (*outputs, *ours):
            target = self.path / name
            if target.resolve() in protected:
                raise OutputError(
                    "output.dir", f"This run would replace its own input, {name}.", "Choose another folder."
                )
            blocked = any(parent.is_file() for parent in target.parents) or target.is_dir()
            if blocked or (name not in ours and os.path.lexists(target)):
                cause = f"{name} is in the way, and regreport did not write it."
                raise OutputError("output.dir", cause, "Move it, or choose another folder.")
        if old and (old["fingerprint"] != record["fingerprint"] or self._differs(old, outputs)):
            self._archive(old)
        pending = self.staging / "pending"
        pending.write_bytes(to_json(record | {"outputs": outputs}))
        for path in (*(self.staging / name for name in outputs), pending):
            _sync(path)
        pending.rename(self.staging / MANIFEST)
        self.recover()
        archives = self.archives()
        for archive in archives[: max(len(archives) - keep_runs, 0)] if keep_runs is not None else ():
            _remove(
                self.runs,
                [f"{archive.name}/{name}" for name in (*(read_manifest(archive) or {}).get("outputs", ()), MANIFEST)],
            )

    def _differs(self, old: Json, outputs: dict[str, str]) -> bool:
        """A rerun replaces its twin, unless someone edited that or new libraries moved its numbers."""
        edited = [name for name in altered(self.path, old) if (self.path / name).exists()]
        return bool(edited) or any(old["outputs"].get(n) != d for n, d in outputs.items() if n.endswith("model.json"))

    def _archive(self, old: Json) -> None:
        archives = self.archives()
        if archives and read_manifest(archives[-1]) == old and not altered(self.path, old):
            return  # an interrupted run got this far
        for name in (name for name in (*old["outputs"], MANIFEST) if (self.path / name).is_file()):
            (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.path / name, self.scratch / name)
            _sync(self.scratch / name)
        number = int(archives[-1].name.partition("-")[0]) + 1 if archives else 1
        self.runs.mkdir(exist_ok=True)
        stamp = re.sub(r"[^\dT]", "", old["time"][:19])
        self.scratch.rename(self.runs / f"{number:04}-{stamp}Z-{old['fingerprint'][:10]}")
        _sync(self.runs)

    def _move_into_place(self) -> None:
        new, old = read_manifest(self.staging) or {}, self.manifest
        for name in new["outputs"]:
            if (self.staging / name).exists():
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.staging / name).replace(self.path / name)
        _remove(self.path, set(old["outputs"] if old else ()) - set(new["outputs"]))
        (self.staging / MANIFEST).replace(self.path / MANIFEST)
        _sync(self.path)


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """The folder, locked and in a whole state. The system frees the lock if the process dies."""
    folder = Folder(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
        with FileLock(path / ".regreport-lock", timeout=0):
            folder.recover()
            try:
                yield folder
            finally:
                folder.recover()
    except Timeout:
        raise BusyError("output.dir", f"Another run is using {path.name}.", "Wait for it to finish.") from None
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        remedy = (
            "Free some space"
            if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)
            else "Check the path and its permissions"
        )
        raise OutputError(
            str(error.filename or path),
            f"Cannot write there ({reason}).",
            f"{remedy}; earlier reports are whole.",
        ) from None
