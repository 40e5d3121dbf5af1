"""The models that `predict` uses: one, or one for each group; from a run just made, or from its files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from regreport.data.cells import read_level
from regreport.data.columns import Column
from regreport.data.screening import Group
from regreport.errors import DataError
from regreport.model.prediction import Model
from regreport.report.overview import GroupResult
from regreport.results.migrations import load_model
from regreport.results.stored import Json, needed_columns, read_json
from regreport.results.types import Results
from regreport.runs.folder import read_manifest
from regreport.runs.roster import folder_name
from regreport.runs.scoring import own_columns


class Saved(NamedTuple):
    model: Model
    columns: Mapping[str, Column]
    """How they are read."""
    id: str | None


@dataclass(frozen=True)
class GroupModels:
    by: Sequence[Column]
    models: Mapping[Group, Saved | None]
    """None for a group that could not be fitted."""

    @cached_property
    def fitted(self) -> dict[Group, Saved]:
        return {group: saved for group, saved in self.models.items() if saved}

    @cached_property
    def first(self) -> Saved:
        return next(iter(self.fitted.values()))

    @cached_property
    def wanted(self) -> list[str]:
        """The columns that a file must have."""
        own = (name for model, _, _ in self.fitted.values() for name in own_columns(model))
        return list(dict.fromkeys([*(column.name for column in self.by), *own]))

    @cached_property
    def shown(self) -> list[str]:
        """The groups' columns, and every predictor that some group's model has."""
        predictors = (name for model, _, _ in self.fitted.values() for name in model.design.formula.predictors)
        return list(dict.fromkeys([*(column.name for column in self.by), *predictors]))


def matching(columns: Sequence[Column], groups: Sequence[GroupResult], row_level: bool) -> list[Column]:
    """The columns of `by`, as new rows are matched with the groups. Without rows, they name no other value."""
    kept = []
    for column in columns:
        known = tuple(sorted({group.values[column.name] for group in groups if group.values} - {""}))
        own = replace(column, known=known, order=())
        if not row_level:
            labels = {code: level for code, level in column.labels.items() if level in known}
            own_labels = {code: level for code, level in column.own_labels.items() if level in known}
            own = replace(own, labels=labels, own_labels=own_labels, aliases={}, real=(), reference=None)
        kept.append(own)
    return kept


def saved_of(results: Results) -> Saved:
    model, id = results.saved_model, results.model.id
    return Saved(model, needed_columns(model, results.columns, id), id)


def models_of(groups: Sequence[GroupResult]) -> GroupModels:
    """Those of a run that has just been made."""
    present = [group for group in groups if group.by]
    models = {tuple(own.values.values()): saved_of(own.results) if own.results else None for own in present}
    return GroupModels(present[0].by, models)


def _by_of_format_1(folder: Path, listing: Json) -> list[Column]:
    """Such a run kept no rule for reading them, but its manifest has the settings."""
    if not (manifest := read_manifest(folder)):
        raise DataError(str(folder), "It has no manifest.json to say how groups are read.", "Run the report again.")
    settings, columns = manifest["config"], []
    for name, spelled in zip(listing["by"], settings["by"], strict=True):
        variable = settings["variables"].get(name) or settings["variables"].get(spelled) or {}
        known = tuple({own["values"][name]: None for own in listing["groups"] if own["values"].get(name)})
        labels = {read_level(code): label for code, label in (variable.get("levels") or {}).items()}
        columns.append(
            Column(
                name,
                factor=True,
                exact=True,
                known=known,
                missing=tuple(map(read_level, [*settings["data"]["missing"], *variable.get("missing", [])])),
                labels={level: level for level in known} | labels,  # so that a file's own labels are used too
                own_labels=labels,
            )
        )
    return columns


def load_models(path: Path) -> Saved | GroupModels:
    """From a model.json, or from the output folder that holds it."""
    if path.is_dir():
        has_none = not (path / "model.json").exists() and (path / "groups").is_dir()
        path /= "results.json" if has_none else "model.json"
    content = read_json(path)
    if "groups" not in content:
        return Saved(*load_model(path))
    try:
        if content["format"] == 1:
            by = _by_of_format_1(path.parent, content)
        else:
            by = TypeAdapter(list[Column]).validate_python(content["columns"])
        listed = {tuple(own["values"][c.name] for c in by): own["folder"] for own in content["groups"] if own["values"]}
        if not any(listed.values()):
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DataError(str(path), "It is not a whole regreport model.", "Name the model.json of a run.") from None
    places = {group: path.parent / folder_name(group) / "model.json" for group in listed}
    return GroupModels(
        by, {group: Saved(*load_model(places[group])) if folder else None for group, folder in listed.items()}
    )
