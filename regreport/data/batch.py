"""Some rows, typed and clean: what every pass works on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter, methodcaller

import numpy as np
import pyarrow as pa

from regreport.data.arrow import Array


@dataclass(frozen=True)
class Factor:
    """Codes index `levels`, and -1 is missing. Each batch has its own levels."""

    codes: Array
    levels: tuple[str, ...]

    @classmethod
    def of_flags(cls, flags: Mapping[str, Array], rows: int, separator: str) -> "Factor":
        """For each row, the names whose flag is set; code 0 is none. Rows share few patterns, each spelled once."""
        pattern, texts = np.zeros(rows, np.intp), [""]
        for name, flagged in flags.items():
            earlier, place = np.unique(pattern[flagged], return_inverse=True)
            pattern[flagged] = len(texts) + place
            texts += [f"{texts[own]}{separator}{name}" if own else name for own in earlier]
        return cls(pattern, tuple(texts))

    def recode(self, levels: Sequence[str]) -> Array:
        """Positions in `levels`, with -1 for anything else."""
        position = {level: index for index, level in enumerate(levels)}
        table = np.array([*(position.get(level, -1) for level in self.levels), -1], np.int32)
        return table.take(self.codes)

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]
        return {level: int(count) for level, count in zip(self.levels, counts, strict=True) if count}

    def texts(self) -> pa.Array:
        return pa.array([*self.levels, ""], pa.string()).take(self.codes % (len(self.levels) + 1))


@dataclass(frozen=True)
class Batch:
    row: Array
    """Positions in the source; 1 is its first data row."""
    numbers: dict[str, Array]
    """Dates are days since 1970."""
    factors: dict[str, Factor]
    keys: dict[str, Array] = field(default_factory=dict)
    """Hashes of ids, clusters and split groups; 0 is missing."""
    ids: pa.Array | None = None
    kept: dict[str, pa.Array] = field(default_factory=dict)
    """Cells as the file wrote them, which `predict` copies through."""

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Array | slice) -> "Batch":
        if not isinstance(index, slice) and index.dtype == bool:
            if index.all():
                return self
            index = np.flatnonzero(index)
        cut = itemgetter(index) if isinstance(index, slice) else methodcaller("take", index)
        # `take` without bounds checks is twice as quick as indexing.
        pick = itemgetter(index) if isinstance(index, slice) else methodcaller("take", index, mode="clip")
        return Batch(
            pick(self.row),
            {name: pick(values) for name, values in self.numbers.items()},
            {name: Factor(pick(factor.codes), factor.levels) for name, factor in self.factors.items()},
            {name: pick(values) for name, values in self.keys.items()},
            None if self.ids is None else cut(self.ids),
            {name: cut(cells) for name, cells in self.kept.items()},
        )

    def blocks(self, size: int) -> Iterator["Batch"]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def names(self) -> list[str | None]:
        """Each row's id, where it has one."""
        return [None] * len(self) if self.ids is None else [name or None for name in self.ids.to_pylist()]


def concatenate(batches: Sequence[Batch]) -> Batch:
    first = batches[0]
    factors = {}
    for name in first.factors:
        levels = tuple(dict.fromkeys(level for batch in batches for level in batch.factors[name].levels))
        factors[name] = Factor(np.concatenate([b.factors[name].recode(levels) for b in batches]), levels)
    return Batch(
        np.concatenate([batch.row for batch in batches]),
        {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in first.numbers},
        factors,
        {name: np.concatenate([batch.keys[name] for batch in batches]) for name in first.keys},
        None if first.ids is None else pa.concat_arrays([batch.ids for batch in batches]),
    )
