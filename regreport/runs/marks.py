"""The columns of `predict` that say which of a row's values were stood in for."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.repairs import Repairs


def repair_marks(repairs: Repairs, batch: Batch) -> dict[str, pa.Array]:
    marks = {"filled": repairs.filled(batch), "new_levels": repairs.unseen(batch)}
    return {head: _named(flags, len(batch)) for head, flags in marks.items() if flags}


def _named(flags: Mapping[str, Array], rows: int) -> pa.Array:
    """For each row, the names whose flag is set. Rows share few patterns, so each is spelled once."""
    pattern, texts = np.zeros(rows, np.intp), [""]
    for name, flagged in flags.items():
        earlier, place = np.unique(pattern[flagged], return_inverse=True)
        pattern[flagged] = len(texts) + place
        texts += [f"{texts[own]}, {name}" if own else name for own in earlier]
    return pa.array(texts, pa.string()).take(pattern)
