"""Least squares on the dummies of several factors, from their cross-tabulations.

The first factor's block of the normal equations is diagonal, and is eliminated exactly. What is left is solved directly
where it is small, and otherwise by conjugate gradients (Abowd, Creecy and Kramarz 2002).
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from regreport.data.arrow import Array
from regreport.errors import ModelError
from regreport.model.absorbed import Levels
from regreport.parallel import Pool

Sparse = Any
_DIRECT_LEVELS = 1_000
_BASIS_CELLS, _BASIS_WORK = 2_000_000, 50_000_000
_RUNS = 2  # fixed, so that no digit depends on the number of cores
_TOLERANCE, _ITERATIONS = 1e-10, 20_000


def _crossed(first: Array, second: Array, weight: Array | None, shape: tuple[int, int]) -> Sparse:
    from scipy import sparse

    if shape[0] * shape[1] <= len(first):  # mostly full, so counting is quicker than sorting
        cells = np.bincount(first * np.int64(shape[1]) + second, weight, shape[0] * shape[1])
        return sparse.csr_array(cells.reshape(shape), dtype=float)
    return sparse.csr_array((np.ones(len(first)) if weight is None else weight, (first, second)), shape)


class Projection:
    def __init__(self, factors: Sequence[Levels], codes: Sequence[Array], weight: Array | None, pool: Pool) -> None:
        self._pool = pool
        self._first, self._rest, self._rows = factors[0], factors[1:], len(codes[0])
        self._ends = np.cumsum([0, *(factor.count for factor in self._rest)])

        def crossed(pair: tuple[int, int]) -> Sparse:
            a, b = pair
            return _crossed(codes[a], codes[b], weight, (factors[a].count, factors[b].count))

        pairs = list(combinations(range(len(factors)), 2))
        tables = dict(zip(pairs, pool.map(crossed, pairs), strict=True))
        self._with_first = [tables.pop((0, place)) for place in range(1, len(factors))]
        self._between = {(a - 1, b - 1): table for (a, b), table in tables.items()}

    def _apart(self, stacked: Array) -> list[Array]:
        return np.split(stacked, self._ends[1:-1])

    def _through_first(self, rest: list[Array]) -> Array:
        """The first factor's means of the others' effects."""
        total = self._with_first[0] @ rest[0]
        for table, own in zip(self._with_first[1:], rest[1:], strict=True):
            total += table @ own
        total /= self._first.weight[:, None]
        return np.asarray(total)

    def _times(self, stacked: Array) -> Array:
        """The normal equations of the other factors, once the first is eliminated."""
        rest = self._apart(stacked)
        means = self._through_first(rest)
        found = [
            factor.weight[:, None] * own - table.T @ means
            for factor, own, table in zip(self._rest, rest, self._with_first, strict=True)
        ]
        for (a, b), table in self._between.items():
            found[a] += table @ rest[b]
            found[b] += table.T @ rest[a]
        return np.vstack(found)

    @cached_property
    def _weight(self) -> Array:
        return np.concatenate([factor.weight for factor in self._rest])

    @cached_property
    def _inverse_root(self) -> Array:
        """Times its transpose, a generalised inverse of those equations."""
        from scipy import sparse

        crossed = sparse.hstack(self._with_first, format="csr")
        normal = np.diag(self._weight) - (crossed.T @ (crossed / self._first.weight[:, None])).toarray()
        for (a, b), table in self._between.items():  # only the upper triangle is read
            normal[self._ends[a] : self._ends[a + 1], self._ends[b] : self._ends[b + 1]] += table.toarray()
        scale = np.sqrt(self._weight)
        sizes, axes = np.linalg.eigh(normal / np.outer(scale, scale), UPLO="U")
        real = sizes > 1e-11
        return np.asarray(axes[:, real] / np.sqrt(sizes[real]) / scale[:, None])

    def _iterated(self, right: Array, norms: Array) -> Array:
        """Several columns in one run, each measured against its own length."""
        from scipy.sparse.linalg import LinearOperator, cg

        root = np.sqrt(self._weight)[:, None]
        scale = np.where(norms > 0, norms, 1)
        operator = LinearOperator(
            (right.size, right.size), lambda v: (self._times(v.reshape(right.shape) / root) / root).ravel(), dtype=float
        )
        found, failed = cg(operator, (right / root / scale).ravel(), rtol=0, atol=_TOLERANCE, maxiter=_ITERATIONS)
        if failed:
            cause = f"The absorbed effects did not settle in {_ITERATIONS:,} steps, as few rows connect their levels."
            raise ModelError("model.absorb", cause, "Absorb fewer factors, or coarser ones.", public=cause)
        return np.asarray(found.reshape(right.shape) / root * scale)

    def effects(self, sums: list[Array], norms: Array) -> list[Array]:
        """From each factor's weighted sums of some centred columns, by level. The first's are overwritten."""
        means = np.divide(sums[0], self._first.weight[:, None], out=sums[0])
        if not self._rest:
            return [means]
        right = np.vstack([own - table.T @ means for own, table in zip(sums[1:], self._with_first, strict=True)])
        if self._ends[-1] <= _DIRECT_LEVELS:
            rest = self._apart(self._inverse_root @ (self._inverse_root.T @ right))
        else:
            halves = np.array_split(np.arange(len(norms)), min(_RUNS, len(norms)))
            solved = self._pool.map(lambda own: self._iterated(right[:, own], norms[own]), halves)
            rest = self._apart(np.hstack(list(solved)))
        means -= self._through_first(rest)
        return [means, *rest]

    @cached_property
    def basis(self) -> list[Array]:
        """For exact leverages, where they cost little."""
        levels = int(self._ends[-1])
        small = levels * self._first.count <= _BASIS_CELLS and levels * self._rows <= _BASIS_WORK
        if not (0 < levels <= _DIRECT_LEVELS and small):
            return []
        rest = self._apart(self._inverse_root)
        return [-self._through_first(rest), *rest]
