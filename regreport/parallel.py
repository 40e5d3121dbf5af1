"""All concurrency: threads for batches, helper processes for Python-bound work, and Dask.

Helpers are plain subprocesses. Unlike multiprocessing they neither fork nor import the caller's
script again, so they are safe in notebooks and in scripts with no `__main__` guard.
"""

import ctypes
import gc
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from typing import IO, Any, TypeVar, cast

from regreport.errors import ConfigError, OutputError, RegreportError

T = TypeVar("T")
U = TypeVar("U")
_PIPE_CLOSED = (EOFError, pickle.UnpicklingError, OSError)  # Windows gives EINVAL where others give a broken pipe


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)  # each worker holds batches, and past this they only queue for the GIL


def keep_freed_memory() -> None:
    """glibc hands each freed block of a batch back to the kernel, and the next batch pays to fault it in."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(-3, 32 << 20)  # M_MMAP_THRESHOLD
        mallopt(-1, 128 << 20)  # M_TRIM_THRESHOLD
        mallopt(-8, 1)  # M_ARENA_MAX: what one thread frees, another can use
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # and so can Arrow


def on_roomy_stack(function: Callable[[], T]) -> T:
    """CPython keeps frames in blocks of 16 kB, and maps and unmaps one whenever a call crosses the end of the last.

    Nested imports and page layout do so thousands of times. A frame that asks for much room gets a block twice
    as large, and all that it calls fits in the rest.
    """

    def call() -> T:
        return function()

    call.__code__ = call.__code__.replace(co_stacksize=1 << 16)
    return call()


@dataclass(frozen=True)
class Pool:
    """Maps in order, with few tasks in flight. Without an executor it works in the calling thread."""

    executor: Executor | None = None
    width: int = 1
    remote: bool = False

    def map(self, function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
        if self.executor is None:
            yield from map(function, items)
            return
        pending: deque[Future[U]] = deque()
        try:
            for item in items:
                pending.append(self.executor.submit(function, item))
                if len(pending) > 2 * self.width:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def batch_pool(scheduler: str | None = None) -> Iterator[Pool]:
    """Where the passes over the rows run."""
    if scheduler is None:
        with ThreadPoolExecutor(core_count()) as threads:
            yield Pool(threads, core_count())
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=20, set_as_default=False)
    except ImportError:
        raise ConfigError("--scheduler", "Dask is not installed.", "Install the `cluster` extra.") from None
    except (OSError, ValueError) as error:
        raise ConfigError("--scheduler", f"Cannot connect ({error}).", "Check the scheduler's address.") from None
    with client:
        yield Pool(client.get_executor(pure=False), max(2, sum(client.nthreads().values())), remote=True)


class _SharedLimit:
    """Holds to one thread the libraries whose limit is the whole process's, until the last holder lets go."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._originals: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def held(self, libraries: list[Any]) -> Iterator[None]:
        try:
            self._elsewhere(partial(self._take, libraries))
            yield
        finally:
            self._elsewhere(self._release)

    def _elsewhere(self, change: Callable[[], None]) -> None:
        """A short-lived thread leaves alone the libraries that keep a limit for each thread."""
        with self._lock, ThreadPoolExecutor(1) as thread:
            thread.submit(change).result()

    def _take(self, libraries: list[Any]) -> None:
        self._holders += 1
        for library in libraries:
            self._originals.setdefault(library.filepath, (library, library.num_threads))
            library.set_num_threads(1)

    def _release(self) -> None:
        self._holders -= 1
        while self._originals and not self._holders:
            _, (library, threads) = self._originals.popitem()
            library.set_num_threads(threads)


_BLAS_LIMIT = _SharedLimit()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Batches already fill the cores, and one thread gives the same bits whatever their number."""
    from threadpoolctl import ThreadpoolController

    loaded = ThreadpoolController()
    with _BLAS_LIMIT.held(loaded.lib_controllers), loaded.limit(limits=1):
        yield


class Helper:
    """A Python process that runs module-level functions, in the order of submission."""

    def __init__(self) -> None:
        start = "import sys; sys.path[:] = sys.argv[2:]; from regreport.parallel import serve; serve(sys.argv[1])"
        self._scratch = ""
        with suppress(OSError):  # a run that needs no temporary file goes on without
            self._scratch = tempfile.mkdtemp(prefix="regreport-")
        places = [place for place in sys.path if isinstance(place, str)]  # `import` ignores any other entry
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start, self._scratch, *places],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self._line = ThreadPoolExecutor(1)

    def submit(self, function: str | Callable[..., T], *arguments: object) -> Future[T]:
        """A function named as `module:name` need not be imported by the caller."""
        return self._line.submit(self._call, function, arguments)

    def submit_ahead(self, function: Callable[[Callable[[], U]], T], prepare: Callable[[], U]) -> Future[T]:
        """Start `function` there, then run `prepare` here. The function's argument waits for what is prepared."""
        late: Future[U] = Future()
        try:
            outcome = self._line.submit(self._call, function, (), late)
            late.set_result(prepare())
        finally:
            late.cancel()  # does nothing once there is a result
        return outcome

    def _call(self, function: object, arguments: tuple[object, ...], late: Future[Any] | None = None) -> Any:
        requests, replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        try:
            pickle.dump((function, arguments, late is not None), requests)
            requests.flush()
            if late is not None:
                pickle.dump(late.result(), requests)
                requests.flush()
            succeeded, outcome = pickle.load(replies)
        except CancelledError:
            self._process.kill()  # it would take the next request for the value that it awaits
            raise
        except _PIPE_CLOSED:
            raise OutputError("helper process", "It was stopped.", "Check the memory limit and run again.") from None
        if not succeeded:
            raise outcome
        return outcome

    def close(self) -> None:
        self._process.kill()
        self._line.shutdown(cancel_futures=True)
        with suppress(*_PIPE_CLOSED), self._process:
            pass
        shutil.rmtree(self._scratch, ignore_errors=True)


def serve(scratch: str) -> None:
    """The helper's side. It ends when its input closes, so it cannot outlive a killed parent.

    It ends too abruptly for libraries to remove their temporary files, such as WeasyPrint's copies of the fonts.
    So they go in `scratch`, which is removed by whichever process ends last.
    """
    tempfile.tempdir = scratch or None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    gc.disable()  # page layout makes millions of objects that all live to its end
    try:
        while True:
            function, arguments, more_follows = pickle.load(sys.stdin.buffer)
            late = cache(partial(pickle.load, sys.stdin.buffer))
            if more_follows:
                arguments = (*arguments, late)
            try:
                if isinstance(function, str):
                    module, name = function.split(":")
                    function = getattr(import_module(module), name)
                reply = (True, on_roomy_stack(partial(function, *arguments)))
            except (RegreportError, OSError) as error:
                reply = (False, error)
            except Exception:
                reply = (False, RuntimeError(traceback.format_exc()))
            if more_follows:
                late()  # even if it was not needed, so that the next thing read is a request
            pickle.dump(reply, replies, 5)
            replies.flush()
    except _PIPE_CLOSED:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def map_in_processes(function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """For whole reports, which hold the GIL."""
    idle: queue.SimpleQueue[Helper] = queue.SimpleQueue()

    def call(item: T) -> U:
        helper = idle.get()
        try:
            return helper.submit(function, item).result()
        finally:
            helper.submit(gc.collect, 0)  # the collector is off, so all new objects are in its youngest generation
            idle.put(helper)

    width = core_count()
    with ThreadPoolExecutor(width) as threads, ExitStack() as helpers:
        for _ in range(width):
            idle.put(helpers.enter_context(closing(Helper())))
        yield from Pool(threads, width).map(call, items)


@contextmanager
def pdf_helper(wanted: bool) -> Iterator[Helper | None]:
    """Started first, so that WeasyPrint loads while the numbers are worked out."""
    if not wanted:
        yield None
        return
    with closing(Helper()) as helper:
        helper.submit("regreport.backends.pdf:warm_up")
        yield helper
