"""`regreport init`: a first config, from a look at the data."""

import json
import os
import re
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from regreport.analysis.collinearity import dependency
from regreport.config.loading import load_config
from regreport.config.schema import Config
from regreport.data import arrow
from regreport.data.cells import MARKERS, read_level
from regreport.data.readers import find_files, open_file, reading
from regreport.data.survey import evidence_of
from regreport.errors import ConfigError, DataError
from regreport.model.fit import factorise, solve
from regreport.model.learning import learn
from regreport.results.assemble import prepare
from regreport.runs.job import open_job
from regreport.text import fold, percent

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|obs|order|rownames?|pid)\W*$)|[a-z]I[dD]$")
_MOST_LEVELS, _MOST_MISSING, _ROWS_TO_SPLIT = 50, 0.3, 100


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", text) and text != "null"
        else json.dumps(text, ensure_ascii=False)
    )


def _judge(name: str, cells: pa.Array, config: Config) -> str:
    """`id`, a reason to leave the column out, or nothing."""
    if pa.types.is_nested(cells.type):
        return "not a plain column"
    evidence = evidence_of(cells, config.data)
    codes, values = arrow.encode(cells)
    absent = {"", *(MARKERS if evidence.kind != "text" else ["NA"])}
    known = np.array([read_level(value) not in absent for value in values] + [False])
    filled, distinct = int(known[codes].sum()), int(known[np.unique(codes)].sum())
    if filled <= (1 - _MOST_MISSING) * len(cells):
        return f"{percent(1 - filled / len(cells))} empty"
    if distinct == 1:
        return "constant"
    if evidence.kind == "date":
        return "dates; see model.order"
    counting = list(map(read_level, values[:50])) == [str(n) for n in range(1, len(values[:50]) + 1)]
    if distinct == len(cells) > 2 and (_ID_NAME.search(name) or counting):
        return "id"
    if evidence.kind == "text" and distinct > max(min(_MOST_LEVELS, filled // 4), 3):
        return f"free text or names, with {distinct:,} different values"
    if evidence.kind == "number" and re.search(r"(?i:(^|[\W_])id$)|[a-z]I[dD]$", name):
        return "an id that repeats; see model.cluster"
    return (
        "mixes numbers and text"
        if evidence.kind == "number" and evidence.seen["text"] + evidence.seen["censored"]
        else ""
    )


def _unfit(tree: dict[str, object], response: str, predictors: list[str]) -> dict[str, str]:
    """Predictors that keep this model from running, with the reasons; empty when it runs."""
    config = load_config(tree | {"model": {"response": response, "predictors": predictors}})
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
    with reading(name):
        cells, complete = source.head(range(len(source.columns)))
    if not len(cells[0]):
        raise DataError(name, "It has no rows.", "Check the file.")
    verdicts = {
        column: _judge(column, own, config) if len(source.matches(column)) == 1 else "the name is used twice"
        for column, own in zip(source.columns, cells, strict=True)
        if column and fold(column) != fold(response)
    }
    id = next((column for column, verdict in verdicts.items() if verdict == "id"), None)
    verdicts = {
        column: "names rows" if verdict == "id" else verdict for column, verdict in verdicts.items() if column != id
    }
    kept = [column for column, verdict in verdicts.items() if not verdict]
    rows = len(cells[0]) if complete else 10**9
    split = rows >= max(_ROWS_TO_SPLIT, 15 * len(kept))
    tree: dict[str, object] = {"data": {"path": data, "id": id}, "split": {"train": 0.7} if split else None}
    while unfit := _unfit(tree, response, [column for column in kept if not verdicts[column]]):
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
        "  predictors:" + " []" * all(verdicts.values()),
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
