"""`regreport init`: a first config, from a look at the data."""

import json
import os
import re
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from regreport.analysis.collinearity import dependency
from regreport.config.loading import load_config
from regreport.config.schema import Data
from regreport.data import arrow
from regreport.data.cells import read_level
from regreport.data.readers import find_files, open_file, reading
from regreport.data.survey import Evidence, evidence_of
from regreport.errors import ConfigError, DataError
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

    def add(self, cells: pa.Array, settings: Data) -> None:
        self.rows += len(cells)
        self.nested |= pa.types.is_nested(cells.type)
        if self.nested:
            return
        self.evidence += evidence_of(cells, settings)
        self.unique &= len(cells.unique()) == len(cells)
        if len(self.counts) < _DISTINCT_KEPT:
            codes, values = arrow.encode(cells)
            for value, times in zip(values[:_DISTINCT_KEPT], np.bincount(codes + 1)[1:].tolist(), strict=False):
                self.counts[read_level(value)] += times

    def verdict(self) -> str:
        """`id`, `order`, a reason to leave the column out, or nothing."""
        if self.nested:
            return "not a plain column"
        kind, markers = self.evidence.kind, self.evidence.markers
        absent = {"", *(markers if kind != "text" else ["NA"])}
        values = [value for value, times in self.counts.items() if times and value not in absent]
        empty = (self.evidence.blanks + sum(markers[marker] for marker in absent)) / self.rows
        counting = len(values) > 2 and values[:50] == [str(n + 1) for n in range(len(values[:50]))]
        many = len(values) > max(min(_MOST_LEVELS, self.rows // 4), 3)
        words = self.evidence.seen["text"] + self.evidence.seen["censored"]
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
            study, rows = prepare(table, config)
            design = learn(table.usage.formula, study)
            triangle = factorise(design, study).merged()
    except DataError as error:
        blamed = [
            name
            for name in predictors
            if error.place.endswith(f"column {name}") or re.search(rf"(missing|^) ?{re.escape(name)}\b", error.cause)
        ]
        if not blamed:
            raise
        return {blamed[0]: error.cause.rstrip(".")}
    gaps = [item for item in rows.reasons if item.column in predictors]
    if gaps and sum(item.rows for item in gaps) > rows.read / 2:
        return {str(gaps[0].column): "with the others, its gaps would lose over half of the rows"}
    fit = solve(triangle, design.offered, design.shift)
    owner = {column: span.factors[0].names[0] for span in design.spans for column in span.columns}
    if len(predictors) > 1 and design.width > rows.train / 2:
        return {
            owner[column]: "too many terms for these rows"
            for column in range(max(rows.train // 2, 2), design.width)
            if owner[column] != predictors[0]
        }
    return {
        owner[column]: f"aliased: {dependency(design, fit, triangle, index)}"
        for index, column in enumerate(fit.aliased)
    }


def write_starter(data: Path, response: str, target: Path) -> None:
    exists = ConfigError(str(target), "It already exists, and is never overwritten.", "Name another with --output.")
    if target.exists():
        raise exists
    config = load_config({"data": {"path": data}, "model": {"response": response, "predictors": []}})
    name, path = next(iter(find_files(config, config.data.path, "DATA").items()))
    source = open_file(path, name, config.data, [response])
    response = source.columns[source.position(response, "--response")]
    profiles = [_Profile(column) for column in source.columns]
    with reading(name):
        for piece in source.pieces(range(len(profiles)), {}):
            for profile, cells in zip(profiles, piece(), strict=True):
                profile.add(cells, config.data)
    if not (rows := profiles[0].rows):
        raise DataError(name, "It has no rows.", "Check the file.")
    verdicts = {
        own.name: own.verdict() if len(source.matches(own.name)) == 1 else "the name is used twice"
        for own in profiles
        if own.name and fold(own.name) != fold(response)
    }
    id, order = (next((column for column in verdicts if verdicts[column] == role), None) for role in ("id", "order"))
    spare = {"id": "names rows", "order": "dates"}
    verdicts = {column: spare.get(why, why) for column, why in verdicts.items() if column not in (id, order)}
    kept = [column for column, verdict in verdicts.items() if not verdict]
    split = rows >= max(_ROWS_TO_SPLIT, 15 * len(kept))
    tree: dict[str, Any] = {"data": {"path": data, "id": id}, "split": {"train": 0.7} if split else None}
    tree["model"] = {"response": response, "order": order}
    while unfit := _unfit(tree, [column for column in kept if not verdicts[column]]):
        verdicts |= unfit
    lines = [
        "# Run with: regreport run. `regreport schema` lists every setting.",
        f"title: {_scalar(f'What goes with {response}')}",
        "data:",
        f"  path: {_scalar(Path(os.path.relpath(data, target.absolute().parent)).as_posix())}",
        *([f"  id: {_scalar(id)}  # names rows in tables"] if id else []),
        "# variables:  # labels and units for the report",
        f"#   {_scalar(response)}: {{label: A readable name, unit: kg}}",
        "model:",
        f"  response: {_scalar(response)}",
        *(
            [f"  order: {_scalar(order)}  # checks for runs in time; a split holds out the latest rows"]
            if order
            else []
        ),
        "  predictors:" + (" []" if all(verdicts.values()) else ""),
        *(
            f"    # - {_scalar(column)}  # {why}" if why else f"    - {_scalar(column)}"
            for column, why in verdicts.items()
        ),
        *(
            ["split:", "  train: 0.7  # the other rows test the model"]
            if split
            else ["# Too few rows to hold some out for testing."]
        ),
    ]
    try:
        with closing(target.open("x", encoding="utf-8")) as file:
            file.write("\n".join(lines) + "\n")
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise ConfigError(str(target), f"Cannot write it ({error.strerror}).", "Check the folder.") from None
