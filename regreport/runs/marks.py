"""The columns of `predict` that say which of a row's values were stood in for."""

import pyarrow as pa

from regreport.data.batch import Batch, Factor
from regreport.data.repairs import Repairs


def repair_marks(repairs: Repairs, batch: Batch) -> dict[str, pa.Array]:
    marks = {"filled": repairs.filled(batch), "new_levels": repairs.unseen(batch)}
    return {head: Factor.of_flags(flags, len(batch), ", ").texts() for head, flags in marks.items() if flags}
