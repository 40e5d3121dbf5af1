"""`regreport init`: a first config, from a look at the data."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import yaml

from regreport.analysis.aliasing import dependency
from regreport.analysis.setting import exclusions
from regreport.config.loading import SETTING, as_options, load_config, with_overrides
from regreport.config.schema import Config, Data
from regreport.data import arrow
from regreport.data.cells import Calendar, read_level
from regreport.data.evidence import Evidence, evidence_of
from regreport.data.readers import find_files, open_file, reading
from regreport.data.summaries import is_label
from regreport.data.survey import kind_of
from regreport.errors import ConfigError, DataError, RegreportError
from regreport.model.fit import factorise, solve
from regreport.model.learning import learn
from regreport.results.assemble import prepare
from regreport.runs.job import open_job
from regreport.text import fold, percent

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|obs|order|rownames?|pid)\W*$)|[a-z]I[dD]$")
_CLUSTER_NAME = re.compile(r"(?i:(^|[\W_])id$|^(subject|patient|participant|firm|school|site|cluster)$)|[a-z]I[dD]$")
_MOST_LEVELS, _MOST_MISSING, _ROWS_TO_SPLIT, _DISTINCT_KEPT = 50, 0.3, 100, 500


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", text) and text != "null"
        else json.dumps(text, ensure_ascii=False)
    )


class _Profile:
    """What one column holds, over the whole file."""

    def __init__(self, name: str) -> None:
        self.name, self.rows, self.nested = name, 0, False
        self.evidence, self.counts = Evidence(), Counter[str]()
        self.unique = True
        """Within each piece. Past `_DISTINCT_KEPT` values, `counts` stops growing."""

    def add(self, cells: pa.Array, settings: Data, codes: Sequence[str]) -> None:
        self.rows += len(cells)
        self.nested |= pa.types.is_nested(cells.type)
        if self.nested:
            return
        self.evidence += evidence_of(cells, Calendar(settings.date_format), codes)
        self.unique &= len(cells.unique()) == len(cells)
        if len(self.counts) < _DISTINCT_KEPT:
            indices, values = arrow.encode(cells)
            for value, times in zip(values[:_DISTINCT_KEPT], np.bincount(indices + 1)[1:].tolist(), strict=False):
                self.counts[read_level(value)] += times

    def verdict(self) -> str:
        """`id`, `order`, a reason to leave the column out, or nothing."""
        if self.nested:
            return "not a plain column"
        kind, markers = kind_of(self.evidence), self.evidence.markers
        absent = {"", *(markers if kind != "text" else ["NA"])}
        values = [value for value, times in self.counts.items() if times and value not in absent]
        empty = (self.evidence.blanks + sum(markers[marker] for marker in absent)) / self.rows
        counting = len(values) > 2 and values[:50] == [str(n + 1) for n in range(len(values[:50]))]
        many = len(values) > max(min(_MOST_LEVELS, self.rows // 4), 3)
        words = self.evidence.censored or not all(map(is_label, self.evidence.words))
        reasons = {
            f"{percent(empty)} empty": empty >= _MOST_MISSING,
            "constant": len(values) == 1,
            "order" if self.unique else "dates that repeat; see split.method: time": kind == "date",
            "id": self.unique and (counting or _ID_NAME.search(self.name)),
            "free text, or too many levels": kind == "text" and many,
            "looks like an id that repeats; see model.cluster": kind == "number" and _CLUSTER_NAME.search(self.name),
            "mixes numbers and text": kind == "number" and words,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")


def _unfit(tree: dict[str, Any], predictors: list[str]) -> dict[str, str]:
    """Predictors that keep this model from running, with the reasons; empty when it runs."""
    config = load_config(tree | {"model": tree["model"] | {"predictors": predictors}})
    try:
        with open_job(config) as job, np.errstate(all="ignore"):
            table = job.scan()
            study = prepare(table, config)
            design = learn(table.usage.formula, study)
            triangle = factorise([design], study)[0].merged()
    except DataError as error:
        blamed = [
            name
            for name in predictors
            if error.place.endswith(f"column {name}") or re.search(rf"(missing|^) ?{re.escape(name)}\b", error.cause)
        ]
        if not blamed or SETTING.search(error.remedy):  # once the user has settled it, the column can stay
            raise
        return {blamed[0]: error.cause.rstrip(".")}
    gaps = [item for item in exclusions(table) if item.column in predictors]
    if gaps and sum(item.rows for item in gaps) > table.tally.read / 2:
        return {str(gaps[0].column): "with the others, its gaps would lose over half of the rows"}
    fit = solve(triangle, design.offered, design.shift)
    owner = {column: span.factors[0].names[0] for span in design.spans for column in span.columns}
    if len(predictors) > 1 and design.width > study.n / 2:
        return {
            owner[column]: "too many terms for these rows"
            for column in range(max(study.n // 2, 2), design.width)
            if owner[column] != predictors[0]
        }
    return {
        owner[column]: f"aliased: {dependency(design, fit, triangle, index)}"
        for index, column in enumerate(fit.aliased)
    }


def write_starter(data: Path, response: str, target: Path, overrides: Sequence[str] = ()) -> None:
    exists = ConfigError(str(target), "It already exists, and is never overwritten.", "Name another with --output.")
    if target.exists():
        raise exists
    try:
        text = _config_text(data, response, target, with_overrides({}, overrides))
    except RegreportError as error:
        raise as_options(error, "init") from None
    try:
        with closing(target.open("x", encoding="utf-8")) as file:
            file.write(text)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise ConfigError(str(target), f"Cannot write it ({error.strerror}).", "Check the folder.") from None


def _verdicts(config: Config, response: str) -> tuple[str, int, dict[str, str]]:
    """The response as the file spells it, the number of rows, and each other column's verdict."""
    name, path = next(iter(find_files(config, config.data.path, "DATA").items()))
    source = open_file(path, name, config.data, [response])
    response = source.columns[source.position(response, "--response")]
    profiles = [_Profile(column) for column in source.columns]
    declared = {fold(column): variable for column, variable in config.variables.items()}
    shared = config.data.missing if isinstance(config.data.missing, list) else []
    with reading(name):
        for piece in source.pieces(range(len(profiles)), {}):
            for profile, cells in zip(profiles, piece(), strict=True):
                profile.add(cells, config.data, shared)
    if not (rows := profiles[0].rows):
        raise DataError(name, "It has no rows.", "Check the file.")
    verdicts = {}
    for own in (own for own in profiles if own.name and fold(own.name) != fold(response)):
        if source.is_saved_index(own.name):
            verdicts[own.name] = "id" if own.unique else "a saved index"
            continue
        if len(source.matches(own.name)) > 1:
            verdicts[own.name] = "the name is used twice"
        else:
            verdicts[own.name] = "" if fold(own.name) in declared else own.verdict()
    return response, rows, verdicts


def _config_text(data: Path, response: str, target: Path, given: dict[str, Any]) -> str:
    """`given` holds the user's own settings, which take the place of any that would be chosen."""
    reading_given, model_given = given.pop("data", None) or {}, given.pop("model", None) or {}
    if chosen := {"path", "sql"} & reading_given.keys() | {"response", "predictors", "formula"} & model_given.keys():
        raise ConfigError("--set", f"`init` chooses `{min(chosen)}` itself.", "Edit the config once it is written.")
    tree = given | {"data": {"path": data} | reading_given, "model": {"response": response} | model_given}
    config = load_config(tree | {"model": tree["model"] | {"predictors": []}})
    response, rows, verdicts = _verdicts(config, response)
    id, order = (next((column for column in verdicts if verdicts[column] == role), None) for role in ("id", "order"))
    id, order = reading_given.pop("id", id), model_given.pop("order", order)
    roles = {fold(name) for name in (id, order, config.model.weights, config.model.cluster, *config.by) if name}
    spare = {"id": "names rows", "order": "dates"}
    verdicts = {column: spare.get(why, why) for column, why in verdicts.items() if fold(column) not in roles}
    kept = [column for column, verdict in verdicts.items() if not verdict]
    splits = "split" not in given and not config.data.test_path and rows >= max(_ROWS_TO_SPLIT, 15 * len(kept))
    tree["data"]["id"], tree["model"]["order"] = id, order
    tree.setdefault("split", {"train": 0.7} if splits else None)
    while unfit := _unfit(tree, [column for column in kept if not verdicts[column]]):
        verdicts |= unfit

    lines = ["# Run with: regreport run. `regreport schema` lists every setting."]
    lines.append(f"title: {_scalar(given.pop('title', None) or f'What goes with {response}')}")
    lines += ["data:", f"  path: {_scalar(_path_from(target, data))}", *_settings(reading_given, "  ")]
    if id:
        lines.append(f"  id: {_scalar(id)}  # names rows in tables")
    if "variables" not in given:
        lines.append("# variables:  # labels and units for the report")
        lines.append(f"#   {_scalar(response)}: {{label: A readable name, unit: kg}}")
    lines += ["model:", f"  response: {_scalar(response)}", *_settings(model_given, "  ")]
    if order:
        lines.append(f"  order: {_scalar(order)}  # checks for runs in time; a split holds out the latest rows")
    lines.append("  predictors: []" if all(verdicts.values()) else "  predictors:")
    lines += [
        f"    # - {_scalar(name)}  # {why}" if why else f"    - {_scalar(name)}" for name, why in verdicts.items()
    ]
    if splits:
        lines += ["split:", "  train: 0.7  # the other rows test the model"]
    elif "split" not in given and not config.data.test_path:
        lines.append("# Too few rows to hold some out for testing.")
    return "\n".join([*lines, *_settings(given, "")]) + "\n"


def _settings(tree: dict[str, Any], indent: str) -> list[str]:
    text = yaml.safe_dump(tree, allow_unicode=True, sort_keys=False) if tree else ""
    return [indent + line for line in text.splitlines()]


def _path_from(config: Path, data: Path) -> str:
    try:
        return Path(os.path.relpath(data, config.absolute().parent)).as_posix()
    except ValueError:  # Windows has no relative path to another drive
        return data.absolute().as_posix()
