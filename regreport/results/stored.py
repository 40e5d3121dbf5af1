"""Results and models as strict JSON, and the way back."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from regreport.config.formula import parse_formula
from regreport.config.weights import WeightRule, weight_columns
from regreport.data.arrow import Array
from regreport.data.columns import Column
from regreport.data.repairs import Repairs
from regreport.data.series import Series
from regreport.errors import DataError
from regreport.fields import UNSAVED
from regreport.model.design import Design
from regreport.model.domain import Domain
from regreport.model.fit import Fit
from regreport.model.inference import Covariance
from regreport.model.intervals import Intervals
from regreport.model.prediction import Model
from regreport.model.rubin import PooledCovariance
from regreport.results.packed import pack, unpack

FORMAT = 2
"""Of the files written today. `migrations.py` says how the earlier ones differ."""
Json = dict[str, Any]
_PLAIN = frozenset({str, int, bool, type(None)})


def saved_fields(kind: Any) -> tuple[str, ...]:
    """Of a dataclass, or of one of its instances."""
    return _saved_fields(kind if isinstance(kind, type) else type(kind))


@cache
def _saved_fields(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if UNSAVED not in field.metadata)


def plain(value: Any) -> Any:
    """Dicts, lists and scalars, with None for whatever is undefined."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist() if value.dtype == float and np.isfinite(value).all() else plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return {name: plain(getattr(value, name)) for name in saved_fields(value)} if is_dataclass(value) else value


def to_json(content: Any, indent: int | None = 1) -> bytes:
    """pydantic writes numbers several times as fast as the json module does."""
    return TypeAdapter(Any).dump_json({"format": FORMAT} | plain(content), indent=indent) + b"\n"


def read_json(path: Path) -> Json:
    try:
        content: Json = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT
    except OSError as error:
        raise DataError(str(path), f"Cannot read it ({error.strerror}).", "Check the path.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DataError(str(path), "It is damaged, or regreport did not write it.", "Restore it or move it.") from None
    if newer:
        cause = f"It has format {content['format']}, and this version reads up to format {FORMAT}."
        raise DataError(str(path), cause, "Upgrade regreport.")
    return content


def needed_columns(model: Model, columns: Mapping[str, Column], id: str | None) -> dict[str, Column]:
    """Those that scoring new rows reads."""
    formula = model.design.formula
    placing = model.series.layout.names if model.series else ()
    names = (*formula.predictors, *formula.absorb, *formula.response.names, *placing, *weight_columns(model.weights))
    return {name: columns[name] for name in (*names, id) if name}


def model_json(model: Model, columns: Mapping[str, Column], id: str | None) -> Json:
    design = model.design
    return {
        "formula": str(design.formula),
        "coefficients": {design.names[column]: model.coefficients[column] for column in model.fit.columns},
        "columns": list(needed_columns(model, columns, id).values()),
        "id": id,
        **{name: getattr(design, name) for name in ("levels", "learned", "shift", "repairs")},
        **{
            name: getattr(model, name)
            for name in ("confidence", "weights", "smearing", "fit", "covariance", "intervals")
        },
        "absorbed": design.absorbed and pack(design.absorbed, model.fit.slopes),
        "series": model.series,
        "domain": model.domain,
        **{name: own for name in ("centile_levels", "shared_error") if (own := getattr(model, name))},
    }


def load_design(content: Json) -> tuple[Design, Fit]:
    levels = {name: tuple(levels) for name, levels in content["levels"].items()}
    design = Design(parse_formula(content["formula"]), levels, content["learned"], content["shift"])
    design = replace(design, repairs=TypeAdapter(Repairs).validate_python(content.get("repairs") or {}))
    arrays = {name: np.array(content["fit"][name], float) for name in ("inverse", "effects", "slopes", "null")}
    if content.get("absorbed"):
        formula = replace(design.formula, absorb=tuple(own["name"] for own in content["absorbed"]))
        design = replace(design, formula=formula, absorbed=unpack(content["absorbed"], arrays["slopes"]))
    return design, replace(Fit(**content["fit"]), **arrays)  # type: ignore[arg-type]


def loaded(kind: Any, content: Any) -> Any:
    """A record of numbers, arrays and other such records."""
    records = [own for own in (kind, *get_args(kind)) if isinstance(own, type) and is_dataclass(own)]
    if content is None or not records:
        return np.array(content, float) if kind == Array else content
    hints = get_type_hints(records[0])
    return records[0](**{name: loaded(hints[name], value) for name, value in content.items()})


def _covariance(content: Json) -> Covariance:
    kind = PooledCovariance if "between" in content else Covariance
    arrays: Json = {name: np.array(content[name], float) for name in ("meat", "between", "unseen") if content.get(name)}
    return kind(**content | arrays)


def _weights(content: Json) -> str | None:
    text: str | None = content["weights"]
    return WeightRule(text) if text and all(own["name"] != text for own in content["columns"]) else text


def model_from(content: Json) -> tuple[Model, dict[str, Column], str | None]:
    """The reverse of `model_json`. Content of another shape raises whatever it runs into."""
    design, fit = load_design(content)
    covariance = _covariance(content["covariance"])
    model = Model(
        design,
        fit,
        covariance,
        float(content["confidence"]),
        _weights(content),
        content["smearing"],
        loaded(Intervals, content["intervals"]),
        series=TypeAdapter(Series).validate_python(content["series"]) if content.get("series") else None,
        domain=TypeAdapter(Domain).validate_python(content["domain"]) if content.get("domain") else None,
        centile_levels=tuple(map(float, content.get("centile_levels", ()))),
        shared_error=float(content.get("shared_error", 0)),
    )
    columns = {column.name: column for column in TypeAdapter(list[Column]).validate_python(content["columns"])}
    model.inference.each_coefficient()  # fails unless the shapes agree
    return model, {name: columns[name] for name in (*design.formula.predictors, *columns)}, content["id"]
