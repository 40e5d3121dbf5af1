"""Absorbed effects in model.json. There may be millions, so each table is the base64 of a .npy file."""

import base64
import io
from typing import Any

import numpy as np

from regreport.data.arrow import Array
from regreport.model.absorbed import Absorbed, Levels

_DOUBLE_CELLS = 1_000_000


def _packed(values: Array) -> str:
    file = io.BytesIO()
    np.save(file, values, allow_pickle=False)
    return base64.b64encode(file.getbuffer()).decode()


def _unpacked(text: str) -> Array:
    return np.asarray(np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False))


def _factor(levels: Levels, effects: Array, basis: Array | None, slopes: Array) -> dict[str, Any]:
    """Predictions need only `effect`. The predictors' parts serve the intervals, where half the digits will do."""
    kind = np.float64 if effects.size <= _DOUBLE_CELLS else np.float32
    tables = {
        "keys": levels.keys,
        "rows": levels.rows,
        "weight": levels.weight.astype(kind),
        "effect": effects[:, -1] - effects[:, :-1] @ slopes[1:],
        "predictors": effects[:, :-1].astype(kind),
    }
    return {name: _packed(values) for name, values in (tables | ({} if basis is None else {"basis": basis})).items()}


def pack(absorbed: Absorbed, slopes: Array) -> list[dict[str, Any]]:
    """Where rows are withheld so are the effects, and only names and counts remain."""
    found: list[dict[str, Any]] = [{"name": own.name, "levels": own.count} for own in absorbed.factors]
    for place, effects in enumerate(absorbed.effects):
        basis = absorbed.basis[place] if absorbed.basis else None
        found[place] |= _factor(absorbed.factors[place], effects, basis, slopes)
    return found


def unpack(content: list[dict[str, Any]], slopes: Array) -> Absorbed:
    factors, effects = [], []
    for own in content:
        tables = {name: _unpacked(own[name]) if name in own else np.empty(0) for name in ("keys", "weight", "rows")}
        factors.append(Levels(own["name"], own["levels"], **tables))
        if "effect" in own:
            predictors = _unpacked(own["predictors"]).astype(float)
            effects.append(np.column_stack([predictors, _unpacked(own["effect"]) + predictors @ slopes[1:]]))
    basis = [_unpacked(own["basis"]) for own in content if "basis" in own]
    return Absorbed(factors, effects, basis, norms=np.empty(0))
