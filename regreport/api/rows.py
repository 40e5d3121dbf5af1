"""How an analysis gets back to its rows, when they are asked for after the run."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from regreport.config.schema import Config
from regreport.data.arrange import by_group
from regreport.data.store import Store
from regreport.errors import DataError
from regreport.model.study import Study
from regreport.parallel import batch_pool, single_threaded_blas
from regreport.results.assemble import prepare
from regreport.results.types import Results
from regreport.runs.job import open_job
from regreport.runs.manifest import run_of


class Kept:
    """A table in memory may be changed, or be a stream that gives its rows once. So the parsed rows are kept."""

    def __init__(self) -> None:
        self.store = Store()
        self.study: Study | None = None
        weakref.finalize(self, self.store.close)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Kept, ()  # a pickled analysis does not carry the data with it

    @contextmanager
    def opened(self, results: Results) -> Iterator[Study]:
        if not self.study:
            raise DataError("observations", "A copy of an analysis has no rows.", "Ask for them before copying it.")
        with single_threaded_blas(), batch_pool() as pool:
            yield replace(self.study, rows=replace(self.study.rows, pool=pool))


@dataclass(frozen=True)
class Published:
    """Files and queries are read again, so that a run costs no memory afterwards."""

    config: Config
    group: tuple[str, ...] = ()

    @contextmanager
    def opened(self, results: Results) -> Iterator[Study]:
        with open_job(self.config) as job:
            table = job.scan()
            if run_of(job.inputs, results.run.time) != results.run:
                raise DataError("observations", "The data or templates have changed since the run.", "Run it again.")
            if self.group:
                table = next(own for own in by_group(table) if own.group == self.group)
            yield prepare(table, self.config)
            job.check_unchanged()
