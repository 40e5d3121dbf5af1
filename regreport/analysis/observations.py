"""All that is known of single rows, under the names that tables and exports share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from regreport.analysis.questions import Context, question
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.model.block import Block
from regreport.model.prediction import Model

Record = dict[str, Any]
DELETION = ("leverage", "studentized", "rstudent", "cooks_d", "dffits", "covratio")


def observe(model: Model, batch: Batch, trains: Array, farthest: float) -> dict[str, Array]:
    """`farthest` is the greatest distance of a training row from the centre of the predictors."""
    block, predicted = Block(model, batch), model.predict(batch)
    distance = predicted.pop("distance")
    observed = model.design.values(model.design.formula.response, batch)
    df, p = model.fit.df, model.fit.rank
    deletion = {
        "leverage": block.leverage,
        "studentized": block.student,
        "rstudent": block.rstudent,
        "cooks_d": block.cooks_d,
        "dffits": block.rstudent * np.sqrt(block.leverage / block.free),
        "covratio": ((df - block.student**2) / (df - 1 or np.nan)) ** p / block.free,
    }
    values = {"observed_original": batch.numbers[model.design.formula.response.names[0]]} if model.scale else {}
    values |= {name: own for name, own in predicted.items() if name.endswith("_original")}  # a reader wants these first
    values |= {"observed": observed, "fitted": predicted["fitted"], "residual": block.residual} | predicted
    values |= {name: np.where(trains, column, np.nan) for name, column in deletion.items()}
    outside = (observed < predicted["pi_low"]) | (observed > predicted["pi_high"])
    return values | {"outside": outside & bool(model.fit.sse), "extrapolation": is_beyond(distance, farthest)}


@question()
def farthest(context: Context) -> float:
    """The greatest distance of a training row from the centre of the predictors."""
    return max(float(part.distance.max()) for part in context.fitted.train)


def is_beyond(distance: Array, farthest: float) -> Array:
    return distance > farthest * (1 + 1e-5)


def dfbetas(block: Block) -> Array:
    """A column for each column of the design."""
    root = block.model.inference.root
    scale = block.rstudent / np.sqrt(block.free)
    return np.asarray(block.basis @ root.T / np.linalg.norm(root, axis=1) * scale[:, None])


def predictors_of(model: Model, batch: Batch) -> dict[str, list[Any]]:
    return {
        name: batch.factors[name].texts().to_pylist() if name in batch.factors else batch.numbers[name].tolist()
        for name in model.design.formula.predictors
    }


def records(model: Model, batch: Batch, subset: str, values: Mapping[str, Array]) -> list[Record]:
    columns, predictors = (
        {name: column.tolist() for name, column in values.items()},
        predictors_of(model, batch),
    )
    return [
        {"row": int(row), "id": name, "subset": subset}
        | {"predictors": {key: column[index] for key, column in predictors.items()}}
        | {key: column[index] for key, column in columns.items()}
        for index, (row, name) in enumerate(zip(batch.row, batch.names(), strict=True))
    ]
