"""One run's inputs, and the making of its files in a folder."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from regreport.backends.theme import Theme, load_theme
from regreport.config.schema import Config
from regreport.data.readers import find_files, open_file, reading
from regreport.data.resolving import wanted_names
from regreport.data.scan import Opener, Table, scan
from regreport.data.store import Store
from regreport.errors import ConfigError, DataError
from regreport.parallel import Pool, batch_pool, single_threaded_blas
from regreport.results.assemble import wanted_columns
from regreport.results.gates import check_gates
from regreport.results.stored import Json
from regreport.runs import manifest


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


@dataclass
class Job:
    config: Config
    theme: Theme
    files: dict[str, Path]
    training: list[Opener]
    test: list[Opener]
    digests: dict[str, Callable[[], str]]
    pool: Pool
    store: Store

    def __post_init__(self) -> None:
        self._stamps = {name: _stamp(path) for name, path in self.files.items()}

    @cached_property
    def inputs(self) -> Json:
        return manifest.inputs(
            self.config, {name: digest() for name, digest in self.digests.items()}, self.theme.digest
        )

    def scan(self) -> Table:
        return scan(self.config, self.training, self.test, self.pool, self.store, wanted_columns(self.config))

    def check_unchanged(self) -> None:
        """The fingerprint must describe the very bytes that were analysed."""
        for name, path in self.files.items():
            if not path.exists() or _stamp(path) != self._stamps[name]:
                raise DataError(name, "The file changed while it was being read.", "Run again once it is complete.")


def _digest(name: str, path: Path) -> str:
    with reading(name):
        return manifest.sha256(path)


@contextmanager
def open_job(config: Config, scheduler: str | None = None) -> Iterator[Job]:
    check_gates(config.gates)
    theme, data = load_theme(config), config.data
    if scheduler and data.sql:
        raise ConfigError("--scheduler", "Workers cannot share one query.", "Export the rows to a folder of parts.")
    files = find_files(config, data.path, "data.path")
    held_out = {
        f"{name} (test)" if name in files else name: path
        for name, path in find_files(config, data.test_path, "data.test_path").items()
    }
    if {path.resolve() for path in files.values()} & {path.resolve() for path in held_out.values()}:
        raise ConfigError("data.test_path", "A test file is among the training files.", "Keep them apart.")
    wanted, as_format_1 = wanted_names(config), config.habits.first_readers
    training, test = (
        list[Opener](partial(open_file, path, name, data, wanted, as_format_1) for name, path in side.items())
        for side in (files, held_out)
    )
    files |= held_out
    with closing(Store()) as store, single_threaded_blas(), batch_pool(scheduler) as pool:
        hashing = ThreadPoolExecutor(1)
        try:
            where = pool.executor if pool.remote and pool.executor else hashing
            futures: dict[str, Future[str]] = {name: where.submit(_digest, name, path) for name, path in files.items()}
            digests: dict[str, Callable[[], str]] = {name: future.result for name, future in futures.items()}
            if data.sql:
                from regreport.data.readers.sql import Query

                query = Query(data.sql, store)
                query.as_format_1 = as_format_1
                training, digests["query"] = [lambda: query], lambda: query.digest
            yield Job(config, theme, files, training, test, digests, pool, store)
        finally:
            hashing.shutdown(wait=False, cancel_futures=True)
