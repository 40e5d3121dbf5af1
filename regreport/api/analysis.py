"""What the Python interface returns: results, with their tables, figures, rows and files."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from regreport.analysis.anova import Coefficient
from regreport.api.rows import Kept, Published
from regreport.backends import exports
from regreport.backends.html import self_contained
from regreport.backends.table import Material, docx_of, html_of, start_pdf
from regreport.backends.theme import Theme
from regreport.errors import ConfigError
from regreport.parallel import Helper, pdf_helper
from regreport.report.document import Document, compose
from regreport.report.exported import every_table
from regreport.report.overview import GroupResult
from regreport.results.assemble import Outcome
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.runs.predicting import Request, scored
from regreport.runs.saved import GroupModels, Saved, models_of, saved_of
from regreport.runs.writing import cannot_write
from regreport.text import suggest

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Coefficients(list[Coefficient]):
    """A list that a term's name also indexes."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        named = {own.label: own for own in self} | {own.term: own for own in self}
        if key not in named:
            raise KeyError(f"There is no coefficient {key!r}. {suggest(key, (own.term for own in self))}")
        return named[key]

    def __contains__(self, key: object) -> bool:
        return any(key in (own, own.term, own.label) for own in self)


class _Predicts(ABC):
    @abstractmethod
    def _models(self) -> Saved | GroupModels: ...

    def predict(
        self,
        data: Any,
        *,
        keep: Sequence[str] = (),
        contributions: bool = False,
        solve: str | None = None,
        replicates: str | None = None,
        ahead: int | None = None,
        **reading: Any,
    ) -> Any:
        """Scores each row of a table or file. Where there are groups, with the model of its own."""
        request = Request(reading, keep, contributions, solve=solve, replicates=replicates, ahead=ahead)
        return scored_frame(self._models(), data, request)


class Analysis(_Predicts):
    """Each key of results.json is an attribute, such as `fit.r_squared`."""

    def __init__(self, results: Results, theme: Theme, rows: Kept | Published | None = None) -> None:
        self.results, self._theme, self._rows = results, theme, rows

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "results":
            raise AttributeError(name)
        return getattr(self.results, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *vars(self.results)]

    def __repr__(self) -> str:
        fit = self.results.fit
        return f"<Analysis {self.results.model.formula}: n = {fit.n:,}, R² = {fit.r_squared:.4f}>"

    def _document(self) -> Document:
        return compose(self.results, self._theme.settings, self._theme.templates)

    def _repr_html_(self) -> str:
        """Page 1, in the notebook's own font. A frame keeps the report's styles and the notebook's apart."""
        whole = self._document()
        material = Material(
            document=replace(whole, sections=[] if whole.summary else whole.sections[:1]), theme=self._theme
        )
        page = self_contained(re.sub(r"@font-face \{[^}]*font:\d+[^}]*\}", "", material.page), material.images)
        return (
            f'<iframe title="{html.escape(whole.title)}" sandbox style="width:100%;height:1000px;border:0" '
            f'srcdoc="{html.escape(page)}"></iframe>'
        )

    @property
    def coefficients(self) -> Coefficients:
        return Coefficients(self.results.coefficients)

    @cached_property
    def vcov(self) -> Any:
        """The coefficients' covariance under the errors in force. NaN for one that has no standard error."""
        import pandas as pd

        model, own = self.results.fitted, self.results.coefficients
        covariance = model.inference.covariance_of(list(model.design.reported))
        unknown = np.isnan([coefficient.std_error for coefficient in own])
        covariance[unknown, :] = covariance[:, unknown] = np.nan
        terms = [coefficient.term for coefficient in own]
        return pd.DataFrame(covariance, index=terms, columns=terms)

    @cached_property
    def observations(self) -> Any:
        """Every row that was used, with its fit, intervals and influence, as `output.observations` writes them."""
        if not (self._rows and self.results.row_level):
            raise ConfigError("report.row_level", "This analysis holds no single rows.", "Set it to true.")
        with self._rows.opened(self.results) as study:
            return pa.Table.from_batches(exports.observations(Outcome(self.results, study))).to_pandas()

    @property
    def alarmed(self) -> bool:
        """Whether a declared `monitor` raised an alarm."""
        return self.results.alarmed

    def to_dict(self) -> Json:
        return dict(plain(self.results))

    @cached_property
    def tables(self) -> dict[str, Any]:
        """Every table as a DataFrame, unrounded, whichever sections are printed."""
        tables = every_table(self._document(), self.results, self._theme.settings, self._theme.templates)
        return {table.name: exports.from_table(table)[0].to_pandas() for table in tables}

    def _models(self) -> Saved:
        return saved_of(self.results)

    @property
    def figures(self) -> "dict[str, Figure]":
        """Drawn afresh, under the names of their files in `figures/`."""
        from regreport.backends.artwork import artworks  # matplotlib is slow to import

        return {own.name: own.draw() for own in artworks(self._document(), self._theme.settings.accent)}

    def _material(self, helper: Helper | None = None) -> Material:
        return Material(document=self._document(), theme=self._theme, helper=helper)

    def to_html(self, path: str | Path | None = None) -> str:
        return _saved(html_of(self._material()), path).decode()

    def to_docx(self, path: str | Path | None = None) -> bytes:
        return _saved(docx_of(self._material()), path)

    def to_pdf(self, path: str | Path | None = None) -> bytes:
        with pdf_helper(True) as helper:
            return _saved(start_pdf(self._material(helper))(), path)


def _saved(content: bytes, path: str | Path | None) -> bytes:
    if path:
        try:
            Path(path).write_bytes(content)
        except OSError as error:
            raise cannot_write(path, error) from None
    return content


class GroupedAnalysis(dict[str, Analysis], _Predicts):
    """The groups that could be fitted, by name. `errors` says why the others could not."""

    def __init__(self, groups: list[GroupResult], theme: Theme, rows: Published) -> None:
        super().__init__(
            (group.name, Analysis(group.results, theme, replace(rows, group=tuple(group.values.values()))))
            for group in groups
            if group.results
        )
        self.errors = {told.name: told.error for told in (g.private or g for g in groups) if told.error}
        self.alarms = {group.name: group.alarms for group in groups if group.alarms}
        self._groups = groups

    def _models(self) -> GroupModels:
        return models_of(self._groups)

    @property
    def alarmed(self) -> list[str]:
        """The groups in which a declared `monitor` raised an alarm."""
        return [name for name, own in self.items() if own.alarmed]


def scored_frame(saved: Saved | GroupModels, data: Any, request: Request) -> Any:
    frame = pa.Table.from_batches(list(scored(saved, data, request))).to_pandas()
    has_same_rows = hasattr(data, "iloc") and len(data) == len(frame) and not request.ahead
    return frame.set_axis(data.index) if has_same_rows else frame
