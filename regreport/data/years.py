"""Columns of calendar years, which are printed without a thousands mark."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.columns import Column

_NAMED = re.compile("year|yr", re.IGNORECASE)


def _marked(column: Column, values: Array) -> Column:
    """A few stray values, such as 2207 for 2007, do not count. A name that says so allows any era."""
    values = np.sort(values[np.isfinite(values)])
    if column.date or column.format or not len(values):
        return column
    strays = len(values) // 100
    low, middle, high = values[[strays, len(values) // 2, -1 - strays]]
    named = _NAMED.search(f"{column.name} {column.label}") and 1000 <= middle <= 2200 and high <= 2300
    if (column.unit and not _NAMED.match(column.unit)) or not (named or 1700 <= low <= high <= 2100):
        return column
    return replace(column, years="whole" if (values % 1 == 0).mean() > 0.9 else "fractional")


def with_years_marked(columns: Mapping[str, Column], sample: Batch) -> dict[str, Column]:
    return {
        name: _marked(own, sample.numbers[name]) if name in sample.numbers else own for name, own in columns.items()
    }
