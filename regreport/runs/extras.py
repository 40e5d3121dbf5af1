"""What `predict` writes beside a row's prediction: its response, its terms' parts, and the user's own columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.columns import Column
from regreport.errors import DataError
from regreport.model.prediction import Model
from regreport.model.terms import contributions

JUDGED = ("observed", "z", "centile")
LIMIT = "centile_"


@dataclass(frozen=True)
class Extras:
    """The same for every file and batch, so that all have the same columns."""

    keep: tuple[str, ...] = ()
    contributions: bool = False
    observed: bool = False
    """Whether some file holds the response."""


def response_columns(model: Model, columns: Mapping[str, Column]) -> dict[str, Column]:
    """A model of format 1 kept no rule for reading them."""
    response = model.design.formula.response
    text = any(node.op == "text" for node in response.walk())
    return {name: columns.get(name) or Column(name, number=not text, factor=text) for name in response.names}


def judged(model: Model, batch: Batch, fitted: Array) -> dict[str, Array]:
    response = model.design.formula.response
    if not all(name in batch.numbers or name in batch.factors for name in response.names):
        names = ("observed_original", *JUDGED) if model.scale else JUDGED
        return dict.fromkeys(names, np.full(len(batch), np.nan))
    observed = model.design.values(response, batch)
    z, centile = (np.where(np.isnan(fitted), np.nan, own) for own in model.centile(batch))
    values = {"observed_original": batch.numbers[response.names[0]]} if model.scale else {}
    return values | {"observed": np.where(np.isfinite(observed), observed, np.nan), "z": z, "centile": centile}


def reference_limits(model: Model, batch: Batch, fitted: Array) -> dict[str, Array]:
    """Each row's own limits, under the names that the report's table of centiles has."""
    outlook = model.outlook_for(batch, model.design.matrix(batch, response=False))
    values = np.where(np.isnan(fitted), np.nan, model.at_centiles(outlook, model.centile_levels))
    return {f"{LIMIT}{level:g}": own for level, own in zip(model.centile_levels, values, strict=True)}


def explained(model: Model, batch: Batch, fitted: Array) -> dict[str, Array]:
    """With a log response the parts also come as factors, whose product is the value in original units."""
    level, parts = contributions(model.design, model.fit, model.means, batch)
    lost = np.isnan(fitted)
    base, parts = np.where(lost, np.nan, level), {name: np.where(lost, np.nan, own) for name, own in parts.items()}
    values = {"base": base} | {f"contribution[{name}]": own for name, own in parts.items()}
    if not (model.scale and model.scale.is_log):
        return values
    factors = {f"factor[{name}]": model.scale.back(own) for name, own in parts.items()}
    return {"base_original": model.scale.back(base)} | factors | values


def of_one_schema(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A kept column has its file's own type, which the next file may not share."""
    schema = None
    for batch in batches:
        schema = schema or batch.schema
        for place, field in enumerate(schema if batch.schema != schema else ()):
            try:
                batch = batch.set_column(place, field, batch.column(place).cast(field.type))
            except pa.ArrowException:
                cause = f"It holds {field.type} at first, and later {batch.schema[place].type}."
                raise DataError(f"column {field.name}", cause, "Store it in one way, or do not keep it.") from None
        yield batch
