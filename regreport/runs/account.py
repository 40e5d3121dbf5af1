"""What the terminal is told of scored rows. It is counted from the very columns that are written."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from regreport.data import arrow
from regreport.runs.extras import LIMIT


def _counts(texts: pa.Array) -> dict[str, int]:
    return {own["values"]: own["counts"] for own in texts.value_counts().to_pylist() if own["values"]}


@dataclass
class Account:
    rows: int = 0
    unscored: Counter[str] = field(default_factory=Counter)
    """Rows without a prediction, by reason."""
    without_interval: int = 0
    extrapolated: int = 0
    blamed: Counter[str] = field(default_factory=Counter)
    """Extrapolated rows by column. One row may count for several."""
    judged: int = 0
    """Rows with both a prediction and a response. Their errors are in the response's own units."""
    errors: float = 0.0
    squared_errors: float = 0.0
    with_interval: int = 0
    covered: int = 0
    beyond: Counter[tuple[str, str]] = field(default_factory=Counter)
    """With reference limits, the rows `below` the lowest centile and `above` the highest, each with its level."""

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.squared_errors / self.judged))

    def add(self, batch: pa.RecordBatch) -> None:
        self.rows += len(batch)
        lost = batch["fitted"].is_null()
        self.unscored.update(_counts(batch["reason"].filter(lost)))
        self.without_interval += batch["pi_low"].null_count - batch["fitted"].null_count
        for names, rows in _counts(batch["extrapolated_in"].filter(batch["extrapolated"])).items():
            self.extrapolated += rows
            self.blamed.update(dict.fromkeys(names.split("; "), rows))
        names = batch.schema.names
        if "observed" in names[names.index("fitted") :]:  # a column of the user's would come first
            self._judge(batch, "_original" if "observed_original" in names[names.index("fitted") :] else "")
            self._place(
                batch, [name.removeprefix(LIMIT) for name in names[names.index("fitted") :] if name.startswith(LIMIT)]
            )

    def _place(self, batch: pa.RecordBatch, levels: list[str]) -> None:
        centile = arrow.floats(batch["centile"])
        if levels and float(levels[0]) < 50:
            self.beyond["below", levels[0]] += int(np.count_nonzero(centile < float(levels[0])))
        if levels and float(levels[-1]) > 50:
            self.beyond["above", levels[-1]] += int(np.count_nonzero(centile > float(levels[-1])))

    def _judge(self, batch: pa.RecordBatch, units: str) -> None:
        errors = arrow.floats(batch[f"observed{units}"]) - arrow.floats(batch[f"fitted{units}"])
        errors = errors[np.isfinite(errors)]
        self.judged += len(errors)
        self.errors += float(errors.sum())
        self.squared_errors += float(errors @ errors)
        observed, low, high = (arrow.floats(batch[name]) for name in ("observed", "pi_low", "pi_high"))
        self.with_interval += int(np.count_nonzero(~np.isnan(observed + low)))
        self.covered += int(np.count_nonzero((low <= observed) & (observed <= high)))
