"""`predict` from end to end: files or a frame in, scored rows out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from regreport import limits
from regreport.backends.exports import write_rows
from regreport.config.formula import Formula
from regreport.config.loading import load_config
from regreport.config.schema import Config
from regreport.data.batch import Batch
from regreport.data.readers import find_files, open_file, open_table
from regreport.data.readers.source import Source
from regreport.errors import ConfigError, OutputError
from regreport.parallel import Pool, batch_pool, single_threaded_blas
from regreport.runs.account import Account
from regreport.runs.ahead import rows_ahead
from regreport.runs.chaining import carried_lags, forecast_lags
from regreport.runs.extras import Extras, of_one_schema
from regreport.runs.mixed import Sources, score_mixed
from regreport.runs.saved import GroupModels, Saved, load_models
from regreport.runs.scoring import (
    check_target,
    columns_to_read,
    in_turn,
    lagged_rows,
    lagging_for,
    own_columns,
    score_source,
)
from regreport.runs.solving import SolvedAccount, Solver, as_groups
from regreport.runs.writing import replacing


@dataclass(frozen=True)
class Request:
    reading: Mapping[str, Any]
    """Keys of `data`, and `variables`."""
    keep: Sequence[str] = ()
    contributions: bool = False
    solve: str | None = None
    """The predictor to read from each sample's response."""
    replicates: str | None = None
    ahead: int | None = None
    """The steps to forecast past the end of the data, in place of scoring its rows."""

    def __post_init__(self) -> None:
        if self.ahead is not None and not 1 <= self.ahead <= limits.STEPS_AHEAD:
            raise ConfigError("--ahead", f"It is {self.ahead}.", f"Give from 1 to {limits.STEPS_AHEAD:,} steps.")
        if self.ahead and (self.solve or self.keep):
            cause = "The coming rows are not in the file, so nothing can be kept or solved."
            raise ConfigError("--ahead", cause, "Leave out `--keep` and `--solve`.")
        if self.replicates and not self.solve:
            raise ConfigError("--replicates", "Only `--solve` averages replicates.", "Add `--solve`, or leave it out.")
        if self.contributions and self.solve:
            raise ConfigError("--contributions", "With `--solve` there is no fitted value to explain.", "Leave it out.")

    @property
    def kept(self) -> tuple[str, ...]:
        return (self.keep,) if isinstance(self.keep, str) else tuple(dict.fromkeys(self.keep))


def _first(saved: Saved | GroupModels) -> Saved:
    return saved.first if isinstance(saved, GroupModels) else saved


def _formula(saved: Saved | GroupModels) -> Formula:
    return _first(saved).model.design.formula


def opened(
    data: Any, reading: Mapping[str, Any], wanted: Sequence[str], as_format_1: bool = False
) -> tuple[Config, Sources]:
    """The settings for the new data, and its parts. Of several files, one is open at a time."""
    on_disk = isinstance(data, str | Path)
    settings = {key: value for key, value in reading.items() if key != "variables"}
    tree = {"data": {"path": data if on_disk else "-", **settings}, "variables": reading.get("variables")}
    config: Config = load_config(tree | {"model": {"formula": "y ~ 1"}})
    if not on_disk:
        return config, [open_table(data, config.data)].__iter__
    files = find_files(config, config.data.path, "data")

    def sources() -> Iterator[Source]:
        return (open_file(path, name, config.data, wanted, as_format_1) for name, path in files.items())

    return config, sources if len(files) > 1 else list(sources()).__iter__


def _lagging(
    saved: Saved, sources: Sources, earlier: Sources, config: Config, pool: Pool
) -> Callable[[Batch], Batch] | None:
    """Lags are looked up in `earlier`, and else forecast."""
    model, columns, _ = saved
    known = lagging_for(model, columns, earlier(), config, pool)
    if not (known and carried_lags(model)):
        return known
    columns_of = partial(columns_to_read, model, columns, config=config)
    rows = lagged_rows(columns_of, model.design.formula.response.names, sources(), config, pool, known)
    return partial(in_turn, [known, forecast_lags(model, columns, rows)])


def _score_all(
    saved: Saved, sources: Sources, earlier: Sources, config: Config, pool: Pool, extras: Extras
) -> Iterator[pa.RecordBatch]:
    lagging, done = _lagging(saved, sources, earlier, config, pool), 0
    for source in sources():
        for batch in score_source(*saved, source, config, pool, done, lagging, extras):
            done += len(batch)
            yield batch


def _solved(solver: Solver, data: Any, request: Request, as_format_1: bool) -> Iterator[pa.RecordBatch]:
    config, sources = opened(data, request.reading, solver.wanted, as_format_1)
    with single_threaded_blas(), batch_pool() as pool:
        yield from of_one_schema(solver.solved(sources, config, pool, request.kept))


def _coming(saved: Saved | GroupModels, steps: int, sources: Sources, config: Config, pool: Pool) -> pa.Table:
    model, columns, _ = _first(saved)
    groups = [column.name for column in saved.by] if isinstance(saved, GroupModels) else []
    return rows_ahead(model, columns, groups, steps, sources, config, pool)


def scored(saved: Saved | GroupModels, data: Any, request: Request) -> Iterator[pa.RecordBatch]:
    as_format_1 = any(column.as_format_1 for column in _first(saved).columns.values())
    if request.solve:
        yield from _solved(Solver(as_groups(saved), request.solve, request.replicates), data, request, as_format_1)
        return
    wanted = saved.wanted if isinstance(saved, GroupModels) else own_columns(saved.model)
    config, earlier = opened(data, request.reading, wanted, as_format_1)
    with single_threaded_blas(), batch_pool() as pool:
        sources, keep = earlier, request.kept
        if request.ahead:
            coming = _coming(saved, request.ahead, earlier, config, pool)
            sources, keep = opened(coming, {}, wanted)[1], tuple(coming.column_names)
        observed = any(all(map(source.matches, _formula(saved).response.names)) for source in sources())
        extras = Extras(keep=keep, contributions=request.contributions, observed=observed)
        if isinstance(saved, GroupModels):
            yield from of_one_schema(score_mixed(saved, sources, earlier, config, pool, extras))
        else:
            yield from of_one_schema(_score_all(saved, sources, earlier, config, pool, extras))


def check_output(model: Path, data: Any, target: Path, formula: Formula, keep: Sequence[str] = ()) -> None:
    if target.suffix.lower() not in (".csv", ".xlsx", ".parquet"):
        cause = "Predictions are written as CSV, a workbook or Parquet."
        raise OutputError(str(target), cause, "End the name in .csv, .xlsx or .parquet.")
    inputs = [Path(data).expanduser()] if isinstance(data, str | Path) else []
    check_target(target, inputs + ([] if model.is_dir() else [model]), formula, keep)


def write_scored(model: Path, data: Any, target: Path, request: Request) -> Account | SolvedAccount:
    saved, account = load_models(model), SolvedAccount() if request.solve else Account()
    check_output(model, data, target, _formula(saved), request.kept)

    def counted() -> Iterator[pa.RecordBatch]:
        for batch in scored(saved, data, request):
            account.add(batch)
            yield batch

    with replacing(target) as draft, batch_pool() as pool:
        write_rows(draft, counted(), pool)
    return account
