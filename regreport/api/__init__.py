"""The Python interface."""

import html
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from regreport import __version__, pipeline
from regreport.backends import exports
from regreport.backends.table import Material, html_of, start_pdf
from regreport.backends.theme import Theme, load_theme
from regreport.config.loading import load_config, located
from regreport.config.schema import Data, ModelSettings
from regreport.data.readers import open_table
from regreport.data.scan import scan
from regreport.data.store import Store
from regreport.errors import ConfigError
from regreport.parallel import batch_pool, pdf_helper, single_threaded_blas
from regreport.report.document import compose
from regreport.report.overview import GroupResult
from regreport.results.assemble import analyse, wanted_columns
from regreport.results.gates import check_gates
from regreport.results.stored import Json, plain
from regreport.results.types import Results, Run
from regreport.runs.manifest import now
from regreport.runs.mixed import GroupModels, Saved, load_models, models_of, saved_of
from regreport.runs.predicting import Request, scored, write_scored
from regreport.runs.writing import cannot_write


class Analysis:
    """Each key of results.json is an attribute, such as `fit.r_squared`."""

    def __init__(self, results: Results, theme: Theme) -> None:
        self.results, self._theme = results, theme

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "results":
            raise AttributeError(name)
        return getattr(self.results, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *vars(self.results)]

    def __repr__(self) -> str:
        fit = self.results.fit
        return f"<Analysis {self.results.model.formula}: n = {fit.n:,}, R² = {fit.r_squared:.4f}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's stay apart."""
        page = html.escape(self.to_html())
        return (
            '<iframe title="Regression report" sandbox="allow-scripts" style="width:100%;height:640px;border:0" '
            f'srcdoc="{page}"></iframe>'
        )

    @property
    def alarmed(self) -> bool:
        """Whether a declared `monitor` raised an alarm."""
        return self.results.alarmed

    def to_dict(self) -> Json:
        return dict(plain(self.results))

    @cached_property
    def tables(self) -> dict[str, Any]:
        """The report's tables as DataFrames, unrounded."""
        tables = compose(self.results, self._theme.settings, self._theme.templates).tables()
        return {table.name: exports.from_table(table)[0].to_pandas() for table in tables}

    def predict(
        self,
        data: Any,
        *,
        keep: Sequence[str] = (),
        contributions: bool = False,
        solve: str | None = None,
        replicates: str | None = None,
        **reading: Any,
    ) -> Any:
        return _frame(
            saved_of(self.results), data, Request(reading, keep, contributions, solve=solve, replicates=replicates)
        )

    def _render(self, kind: str, path: str | Path | None) -> bytes:
        with pdf_helper(kind == "pdf") as helper:
            document = compose(self.results, self._theme.settings, self._theme.templates)
            material = Material(document=document, theme=self._theme, helper=helper)
            content = start_pdf(material)() if kind == "pdf" else html_of(material)
        if path:
            try:
                Path(path).write_bytes(content)
            except OSError as error:
                raise cannot_write(path, error) from None
        return content

    def to_html(self, path: str | Path | None = None) -> str:
        return self._render("html", path).decode()

    def to_pdf(self, path: str | Path | None = None) -> bytes:
        return self._render("pdf", path)


class GroupedAnalysis(dict[str, Analysis]):
    """The groups that could be fitted, by name. `errors` says why the others could not."""

    def __init__(self, groups: list[GroupResult], theme: Theme) -> None:
        super().__init__({group.name: Analysis(group.results, theme) for group in groups if group.results})
        self.errors = {told.name: told.error for told in (g.private or g for g in groups) if told.error}
        self.alarms = {group.name: group.alarms for group in groups if group.alarms}
        self._groups = groups

    def predict(
        self,
        data: Any,
        *,
        keep: Sequence[str] = (),
        contributions: bool = False,
        solve: str | None = None,
        replicates: str | None = None,
        **reading: Any,
    ) -> Any:
        """Scores each row with the model of its own group."""
        return _frame(
            models_of(self._groups), data, Request(reading, keep, contributions, solve=solve, replicates=replicates)
        )

    @property
    def alarmed(self) -> list[str]:
        """The groups in which a declared `monitor` raised an alarm."""
        return [name for name, own in self.items() if own.alarmed]


def run(
    config: str | Path | Mapping[str, Any] = "pipeline.yaml", *, scheduler: str | None = None
) -> Analysis | GroupedAnalysis:
    """Publish the report. A failed gate or an alarm raises nothing: see `passed` and `alarmed`."""
    settings = load_config(config)
    with located(settings), pdf_helper("pdf" in settings.output.formats) as helper:
        done = pipeline.run(settings, helper, str, scheduler, False)
    return (
        Analysis(done.made, done.theme)
        if isinstance(done.made, Results)
        else GroupedAnalysis(done.made or [], done.theme)
    )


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
    with closing(Store()) as store, single_threaded_blas(), batch_pool() as pool:
        table = scan(config, [lambda: open_table(frame, config.data)], [], pool, store, wanted_columns(config))
        return Analysis(analyse(table, config, Run(now(), "", __version__), None, str).results, theme)


def _frame(saved: Saved | GroupModels, data: Any, request: Request) -> Any:
    frame = pa.Table.from_batches(list(scored(saved, data, request))).to_pandas()
    return frame.set_axis(data.index) if hasattr(data, "iloc") and len(data) == len(frame) else frame


def predict(
    model: str | Path,
    data: Any,
    output: str | Path | None = None,
    *,
    keep: Sequence[str] = (),
    contributions: bool = False,
    solve: str | None = None,
    replicates: str | None = None,
    **reading: Any,
) -> Any:
    """Score a file or DataFrame with a run's folder or model.json. With `output`, gives the number of rows written."""
    request = Request(reading, keep, contributions, solve=solve, replicates=replicates)
    if output is None:
        return _frame(load_models(Path(model)), data, request)
    return write_scored(Path(model), data, Path(output), request).rows
