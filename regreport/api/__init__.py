"""The Python interface."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from regreport import __version__, pipeline
from regreport.api.analysis import Analysis, GroupedAnalysis, scored_frame
from regreport.api.rows import Kept, Published
from regreport.backends.theme import load_theme
from regreport.config.loading import load_config, located
from regreport.config.schema import Data, ModelSettings
from regreport.data.readers import open_table
from regreport.data.scan import scan
from regreport.errors import ConfigError
from regreport.parallel import batch_pool, pdf_helper, single_threaded_blas
from regreport.results.assemble import analyse, wanted_columns
from regreport.results.gates import check_gates
from regreport.results.types import Results, Run
from regreport.runs.manifest import now
from regreport.runs.predicting import Request, write_scored
from regreport.runs.saved import load_models

__all__ = ["Analysis", "GroupedAnalysis", "analyze", "predict", "run"]


def run(
    config: str | Path | Mapping[str, Any] = "pipeline.yaml", *, scheduler: str | None = None
) -> Analysis | GroupedAnalysis:
    """Publish the report. A failed gate or an alarm raises nothing: see `passed` and `alarmed`."""
    settings = load_config(config)
    with located(settings), pdf_helper("pdf" in settings.output.formats) as helper:
        done = pipeline.run(settings, helper, str, scheduler, False)
    if isinstance(done.made, Results):
        return Analysis(done.made, done.theme, Published(settings))
    return GroupedAnalysis(done.made or [], done.theme, Published(settings))


def analyze(frame: Any, formula: str, **settings: Any) -> Analysis:
    """Analyse a DataFrame and write nothing. Keywords are config keys; those of `model` and `data` need no nesting."""
    tree: dict[str, Any] = {"model": {"formula": formula, **settings.pop("model", {})}}
    tree["data"] = {"path": "the DataFrame", **settings.pop("data", {})}
    for key, value in settings.items():
        part = "model" if key in ModelSettings.model_fields else "data" if key in Data.model_fields else None
        (tree[part] if part else tree)[key] = value
    config = load_config(tree)
    if config.by or config.data.test_path:
        raise ConfigError("analyze", "`by` and `test_path` work on files.", "Use `regreport.run`, or `frame.groupby`.")
    check_gates(config.gates)
    theme = load_theme(config)
    with single_threaded_blas(), batch_pool() as pool:
        rows = Kept()
        table = scan(config, [lambda: open_table(frame, config.data)], [], pool, rows.store, wanted_columns(config))
        outcome = analyse(table, config, Run(now(), "", __version__), None, str)
    rows.study = outcome.study
    return Analysis(outcome.results, theme, rows if config.report.row_level else None)


def predict(
    model: str | Path,
    data: Any,
    output: str | Path | None = None,
    *,
    keep: Sequence[str] = (),
    contributions: bool = False,
    solve: str | None = None,
    replicates: str | None = None,
    ahead: int | None = None,
    **reading: Any,
) -> Any:
    """Score a file or DataFrame with a run's folder or model.json. With `output`, gives the number of rows written."""
    request = Request(reading, keep, contributions, solve=solve, replicates=replicates, ahead=ahead)
    if output is None:
        return scored_frame(load_models(Path(model)), data, request)
    return write_scored(Path(model), data, Path(output), request).rows
