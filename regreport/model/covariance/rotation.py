"""Each cluster's rows, turned by an orthogonal matrix. That keeps their cross-products, which CR2 needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from regreport.data.arrow import Array

_NOTHING = 1e-10  # no column is longer than 1
_CELLS_AT_EASE = 5_000_000


def by_size(clusters: Array) -> Iterator[Array]:
    """For each size of cluster, a matrix with the places of one cluster's rows in each line."""
    order = np.argsort(clusters, kind="stable")
    _, starts, sizes = np.unique(clusters[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        yield order[starts[sizes == size, None] + np.arange(size)]


@dataclass
class ClusterRows:
    """However many rows a cluster has, it soon keeps no more than their rank."""

    clusters: list[Array]
    rows: list[Array]

    @classmethod
    def of(cls, clusters: Array, rows: Array) -> Self:
        found = cls([clusters], [rows])
        found.shorten(longer_than=rows.shape[1])
        return found

    def __iadd__(self, other: Self) -> Self:
        self.clusters += other.clusters
        self.rows += other.rows
        if sum(own.size for own in self.rows[1:]) > self.rows[0].size + _CELLS_AT_EASE:
            self.shorten(longer_than=1)
        return self

    def shorten(self, longer_than: int) -> None:
        clusters, rows = np.concatenate(self.clusters), np.vstack(self.rows)
        owners, short = [clusters[:0]], [rows[:0]]
        for places in by_size(clusters):
            if places.shape[1] <= longer_than:
                owners.append(clusters[places.ravel()])
                short.append(rows[places.ravel()])
                continue
            _, lengths, axes = np.linalg.svd(np.linalg.qr(rows[places], mode="r"), full_matrices=False)
            real = lengths > _NOTHING
            owners.append(clusters[places[:, : lengths.shape[1]]][real])
            short.append(axes[real] * lengths[real][:, None])
        self.clusters, self.rows = [np.concatenate(owners)], [np.vstack(short)]

    def orthogonal(self, columns: int) -> tuple[Array, Array]:
        """The rows in order of cluster, turned until those of a cluster are orthogonal in the first columns."""
        self.shorten(longer_than=self.rows[0].shape[1])
        order = np.argsort(self.clusters[0], kind="stable")
        clusters, rows = self.clusters[0][order], self.rows[0][order]
        for places in by_size(clusters):
            own = rows[places]
            _, turns = np.linalg.eigh(own[:, :, :columns] @ own[:, :, :columns].swapaxes(1, 2))
            rows[places] = turns.swapaxes(1, 2) @ own
        return clusters, rows
