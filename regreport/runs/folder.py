"""Publishing to the output folder, so that no failure at any moment loses a run or leaves half a file.

A run is written to `.regreport-staging`, and then swapped for the published one.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from filelock import FileLock, Timeout

from regreport.backends.render import is_report_file
from regreport.errors import BusyError, OutputError
from regreport.results.stored import Json, read_json, to_json
from regreport.runs.manifest import MANIFEST, digests, sha256
from regreport.runs.swap import Swap, remove
from regreport.runs.writing import cannot_write, reason

_ARCHIVE = re.compile(r"\d{4,}-\d{8}T\d{6}Z-[0-9a-f]{10}")


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # it knows both separators, and drives
    return not path.anchor and ".." not in path.parts


def _is_linked_away(folder: Path, name: str) -> bool:
    return not (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _ours(folder: Path, manifest: Json | None) -> list[str]:
    """The files that may be removed or replaced. Anyone can edit a manifest, so being listed is not enough.

    A name that no back end has, such as one from a later version, is no error: that file is left alone.
    """
    listed = manifest["outputs"] if manifest else ()
    known = (name for name in listed if is_report_file(re.sub(r"^groups/[\w-]+/", "", name)))
    return [name for name in known if not _is_linked_away(folder, name)]


def read_manifest(folder: Path) -> Json | None:
    if not (folder / MANIFEST).exists():
        return None
    manifest = read_json(folder / MANIFEST)
    keys = {"outputs", "fingerprint", "time", "config", "data", "previous", "exit_status"}
    if not keys <= manifest.keys() or not all(map(_stays_inside, manifest["outputs"])):
        raise OutputError(str(folder / MANIFEST), "regreport did not write it.", "Move it, or change `output.dir`.")
    return manifest


def altered(folder: Path, manifest: Json) -> list[str]:
    """Published files that are gone or no longer as written."""
    outputs = manifest["outputs"].items()
    return [name for name, digest in outputs if not (folder / name).is_file() or sha256(folder / name) != digest]


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.runs = path, path / "runs"
        self.staging, self.scratch = path / ".regreport-staging", path / ".regreport-scratch"
        self._swap = Swap(path, self.staging)

    @property
    def manifest(self) -> Json | None:
        return read_manifest(self.path)

    def archives(self) -> list[Path]:
        found = (path for path in self.runs.glob("*") if _ARCHIVE.fullmatch(path.name))
        return sorted(found, key=lambda path: int(path.name.partition("-")[0]))

    def roll_back(self) -> None:
        """Put back the published run, if another stopped while replacing it."""
        try:
            if self._swap.unfinished:
                self._swap.undo()
        except OSError as error:
            cause = f"A run stopped part-way, and the one before it cannot be put back ({reason(error)})."
            remedy = "Make the folder writable and run again, which restores it first. Until then, do not use it."
            raise OutputError(str(self.path), cause, remedy) from None

    def tidy(self) -> None:
        for leftover in (self._swap.workspace, self.staging, self.scratch):
            if leftover.exists():
                shutil.rmtree(leftover)

    def refuse_row_level(self) -> None:
        for folder in (self.path, *self.archives()):
            if (manifest := read_manifest(folder)) and manifest["config"]["report"]["row_level"]:
                cause = f"{self.path.name} still holds a run with individual rows."
                raise OutputError("report.row_level", cause, "Use another `output.dir`, or move the earlier runs away.")

    def publish(self, record: Json, sources: Collection[Path], keep_runs: int | None) -> None:
        outputs, old = digests(self.staging), self.manifest
        ours = _ours(self.path, old)
        self._check_room(outputs, ours, sources)
        (self.staging / MANIFEST).write_bytes(to_json(record | {"outputs": outputs}))
        distinct = old and (old["fingerprint"] != record["fingerprint"] or self._differs(old, outputs))
        self._swap.apply(outputs, ours, self._archive_name(old) if old and distinct else None)
        if keep_runs is not None:
            self._prune(keep_runs)

    def _check_room(self, outputs: Collection[str], ours: Collection[str], sources: Collection[Path]) -> None:
        protected = {source.resolve() for source in sources}
        for name in (*outputs, *ours):
            target = self.path / name
            if target.resolve() in protected:
                raise OutputError(
                    "output.dir", f"This run would replace its own input, {name}.", "Choose another folder."
                )
            if _is_linked_away(self.path, name):
                cause = f"{name} would be written through a link to another folder."
                raise OutputError("output.dir", cause, "Remove the link, or choose another folder.")
            blocked = any(parent.is_file() for parent in target.parents) or target.is_dir()
            if blocked or (name not in ours and os.path.lexists(target)):
                cause = f"{name} is in the way, and regreport did not write it."
                raise OutputError("output.dir", cause, "Move it, or choose another folder.")

    def _differs(self, old: Json, outputs: dict[str, str]) -> bool:
        """A rerun replaces its twin, unless someone edited that or new libraries moved its numbers."""
        edited = [name for name in altered(self.path, old) if (self.path / name).exists()]
        return bool(edited) or any(old["outputs"].get(n) != d for n, d in outputs.items() if n.endswith("model.json"))

    def _archive_name(self, old: Json) -> str:
        archives = self.archives()
        number = int(archives[-1].name.partition("-")[0]) + 1 if archives else 1
        stamp = re.sub(r"[^\dT]", "", old["time"][:19])
        fingerprint = re.sub("[^0-9a-f]", "0", old["fingerprint"][:10])  # an edited one must not become a path
        return f"{self.runs.name}/{number:04}-{stamp}Z-{fingerprint}"

    def _prune(self, keep_runs: int) -> None:
        archives = self.archives()
        for archive in archives[: max(len(archives) - keep_runs, 0)]:
            names = (*_ours(archive, read_manifest(archive)), MANIFEST)
            try:
                remove(self.runs, [f"{archive.name}/{name}" for name in names])
            except OSError as error:
                cause = f"The new run is published, but runs/{archive.name} cannot be removed ({reason(error)})."
                raise OutputError("output.keep_runs", cause, "Remove it yourself, or check its permissions.") from None


@contextmanager
def claimed(path: Path) -> Iterator[Folder]:
    """The folder, locked and in a whole state. The system frees the lock if the process dies."""
    folder = Folder(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
        with FileLock(path / ".regreport-lock", timeout=0):
            folder.roll_back()
            folder.tidy()
            try:
                yield folder
            finally:
                folder.roll_back()
                with suppress(OSError):  # the outcome stands, and the next run tries again
                    folder.tidy()
    except Timeout:
        raise BusyError("output.dir", f"Another run is using {path.name}.", "Wait for it to finish.") from None
    except OSError as error:
        place = error.filename2 or error.filename or path  # the second is where a move or copy was going
        raise cannot_write(place, error, "earlier reports are whole") from None
