"""Rows of which some had their missing values imputed, several times over."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from regreport.data.batch import Batch
from regreport.data.rows import LIGHT, Part, Rows


def _parts(batch: Batch) -> list[Part]:
    return [partial(list, [block]) for block in batch.blocks(LIGHT)]


@dataclass(frozen=True)
class Completed(Rows):
    """A pass over it sees the first completed set."""

    complete: Rows
    """The rows that lack nothing, which all of the sets share."""
    draws: Sequence[Callable[[], Batch]]

    @classmethod
    def of(cls, complete: Rows, draws: Iterable[Batch]) -> Self:
        """The draws wait on disk, so that memory does not grow with their number."""
        kept = [complete.store.keep(batch, on_disk=True) for batch in draws]
        parts = [*complete.parts, *_parts(kept[0]())]
        return cls(parts, complete.pool, complete.store, complete=complete, draws=kept)

    def imputed(self) -> Iterator[Rows]:
        """The other rows, as each set has them."""
        return (replace(self.complete, parts=_parts(load())) for load in self.draws)
