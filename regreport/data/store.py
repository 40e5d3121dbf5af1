"""Keeps batches in memory up to a budget, and in a private temporary file past it."""

import mmap
import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from typing import IO, Any, TypeVar, cast

from regreport.errors import OutputError

T = TypeVar("T")
MEMORY_BYTES = 400_000_000
_ALIGNMENT = 64


def held(value: T) -> T:
    return value


class Store:
    """The file has no name, so the system removes it however the process ends."""

    def __init__(self) -> None:
        self._room = MEMORY_BYTES
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Store, ()  # another process keeps its own

    def keep(self, value: T, on_disk: bool = False) -> Callable[[], T]:
        # Only the arrays' raw bytes go to the file. The small description of them stays in memory.
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(value, 5, buffer_callback=buffers.append)
        raw = [buffer.raw() for buffer in buffers]
        size = sum(map(len, raw))
        with self._lock:
            if size <= self._room and not on_disk:
                self._room -= size
                return partial(held, value)
            try:
                return partial(self._load, outline, *self._write(raw))
            except OSError as error:
                cause = f"Cannot hold the rows that exceed memory ({error.strerror})."
                raise OutputError(tempfile.gettempdir(), cause, "Free space there, or set TMPDIR.") from None

    def _write(self, raw: list[memoryview]) -> tuple[int, list[slice]]:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        file = self._file
        file.seek(0, os.SEEK_END)  # on Windows, mapping a file rewinds it
        file.write(bytes(-file.tell() % mmap.ALLOCATIONGRANULARITY))
        start, spans = file.tell(), []
        for buffer in raw:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            spans.append(slice(file.tell() - start, file.tell() - start + len(buffer)))
            file.write(buffer)
        file.flush()
        return start, spans

    def _load(self, outline: bytes, start: int, spans: list[slice]) -> Any:
        descriptor = cast(IO[bytes], self._file).fileno()
        with self._lock:  # so that it is not rewound during a write
            view = memoryview(mmap.mmap(descriptor, spans[-1].stop, access=mmap.ACCESS_READ, offset=start))
        return pickle.loads(outline, buffers=[view[span] for span in spans])

    def close(self) -> None:
        if self._file:
            self._file.close()
