"""New rows as samples, each with the mean of its replicates' responses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from regreport.data.arrow import Array
from regreport.data.batch import Batch, concatenate


@dataclass(frozen=True)
class Samples:
    rows: Batch
    """The first row of each."""
    response: Array
    """As it is modelled."""
    count: Array
    """Of the rows that have a response."""
    weight: Array
    """Of the mean, where a column gives the rows' weights."""
    differ: Array
    """Whether its rows disagree in a column that should describe the sample."""

    def __getitem__(self, index: Array | slice) -> "Samples":
        return Samples(**{name: own[index] for name, own in vars(self).items()})


def joined(batches: Sequence[Batch]) -> Batch:
    """With their kept cells, in the first batch's types."""
    kept = {
        name: pa.concat_arrays([batch.kept[name].cast(cells.type) for batch in batches])
        for name, cells in batches[0].kept.items()
    }
    return replace(concatenate(batches), kept=kept)


def _sample_of(batch: Batch, column: str | None, by: Sequence[str]) -> tuple[Array, Array]:
    """The first row of each sample, and each row's sample. A row without a name is a sample of its own."""
    places = np.arange(len(batch))
    if not column:
        return places, places
    names = batch.keys[column].astype(np.int64)
    parts = np.column_stack([names, np.where(names == 0, places, 0), *(batch.factors[name].codes for name in by)])
    _, first, which = np.unique(parts, axis=0, return_index=True, return_inverse=True)
    return np.unique(first[which.ravel()], return_inverse=True)


def _differs(batch: Batch, name: str, first: Array) -> Array:
    if name in batch.numbers:
        values = batch.numbers[name]
        return np.asarray((values != values[first]) & ~(np.isnan(values) & np.isnan(values[first])))
    values = batch.factors[name].codes if name in batch.factors else batch.keys[name]
    return np.asarray(values != values[first])


@np.errstate(all="ignore")
def averaged(
    batch: Batch, response: Array, weight: Array, *, column: str | None, by: Sequence[str], shared: Sequence[str]
) -> Samples:
    """`column` names the samples within each group of `by`, and their rows must agree in the `shared` columns."""
    first, which = _sample_of(batch, column, by)
    known = np.isfinite(response)
    count = np.bincount(which, known)
    differ = np.zeros(len(first), bool)
    for name in shared if column else ():
        differ[which[_differs(batch, name, first[which])]] = True
    return Samples(
        rows=batch[first],
        response=np.bincount(which, np.where(known, response, 0)) / count,
        count=count.astype(np.int64),
        weight=count**2 / np.bincount(which, np.where(known, 1 / weight, 0)),
        differ=differ,
    )
