"""Exchanging a folder's published files for staged ones: all of them, or none.

No system renames several files at once. So the old files are copied aside and a journal is written before any is
touched. The manifest moves last and is the commit point: while it is still staged, `undo` puts everything back.
"""

import json
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from regreport.runs.manifest import MANIFEST


def _sync_file(path: Path) -> None:
    with path.open("r+b") as file:  # Windows flushes only what is open for writing
        os.fsync(file.fileno())


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and some network drives cannot flush one
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target)
    target.chmod(target.stat().st_mode | stat.S_IWUSR)  # else it could not be flushed, nor removed on Windows
    _sync_file(target)


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def remove(folder: Path, names: Iterable[str]) -> None:
    """Remove the files, and the subfolders that this leaves empty."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
        _remove_empty_parents(folder, name)


def _remove_empty_parents(folder: Path, name: str) -> None:
    for parent in Path(name).parents[:-1]:
        with suppress(OSError):  # it holds something else
            (folder / parent).rmdir()


class Swap:
    def __init__(self, folder: Path, staging: Path) -> None:
        self.folder, self.staging = folder, staging
        self.workspace = folder / ".regreport-undo"
        self._copies, self._journal = self.workspace / "copies", self.workspace / "journal.json"

    @property
    def unfinished(self) -> bool:
        return self._journal.exists() and (self.staging / MANIFEST).exists()

    def apply(self, new: Collection[str], old: Collection[str], archive: str | None) -> None:
        """`new` and `old` list the two runs' outputs. The old run is kept in the subfolder `archive`, if given."""
        present = [name for name in (*old, MANIFEST) if (self.folder / name).is_file()]
        dropped = [name for name in present if name not in new and name != MANIFEST]
        for name in present:
            _copy(self.folder / name, self._copies / name)
        for name in (*new, MANIFEST):
            _sync_file(self.staging / name)
        self._write_journal(
            replaced=[name for name in new if name in present],
            added=[name for name in new if name not in present],
            dropped=dropped,
            archive=archive,
        )
        for name in new:
            _move(self.staging / name, self.folder / name)
        remove(self.folder, dropped)
        if archive:
            _move(self._copies, self.folder / archive)
            _sync_folder((self.folder / archive).parent)
        _move(self.staging / MANIFEST, self.folder / MANIFEST)
        _sync_folder(self.folder)

    def _write_journal(self, **plan: list[str] | str | None) -> None:
        self.workspace.mkdir(exist_ok=True)
        draft = self.workspace / "draft"
        draft.write_bytes(json.dumps(plan).encode())
        _sync_file(draft)
        draft.replace(self._journal)
        _sync_folder(self.workspace)

    def undo(self) -> None:
        """Touches only what `apply` changed, so needs no right that it lacked. If cut short, it can be run again."""
        plan = json.loads(self._journal.read_bytes())
        if archive := plan["archive"]:
            if not self._copies.exists():
                _move(self.folder / archive, self._copies)
            _remove_empty_parents(self.folder, archive)
        overwritten = [name for name in plan["replaced"] if not (self.staging / name).exists()]
        removed = [name for name in plan["dropped"] if not (self.folder / name).exists()]
        for name in (*overwritten, *removed):
            if (self._copies / name).exists():
                _move(self._copies / name, self.folder / name)
        for name in plan["added"]:
            if not (self.staging / name).exists():
                (self.folder / name).unlink(missing_ok=True)
            _remove_empty_parents(self.folder, name)
        self._journal.unlink()
