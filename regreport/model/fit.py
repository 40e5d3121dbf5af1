"""Least squares on any columns of a triangle."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Self

import numpy as np
from scipy.linalg import lapack, solve_triangular

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import LIGHT, Each
from regreport.data.split import Splitter
from regreport.disclosure import Public
from regreport.model.condensing import condensed
from regreport.model.design import Design, block_rows
from regreport.model.study import Study
from regreport.model.triangle import Triangle, absorb, upper_of

RANK_TOLERANCE = 1e-10  # NIST's Filip has full rank with a scaled pivot of 6e-8
_PERFECT = 1e-13
_UNABSORBED = 2e-8  # what an iterative solver may leave of a column that the effects explain
_ROUNDING = 1e-15  # of a column's values before the shift


@dataclass(frozen=True)
class Fit:
    """Arrays have a row for each column of the design, and zeros where the fit leaves one out."""

    columns: Public[list[int]]
    aliased: Public[list[int]]
    inverse: Public[Array]
    """Takes the design matrix to an orthonormal basis of its span."""
    effects: Public[Array]
    """The response in that basis."""
    slopes: Public[Array]
    null: Public[Array]
    """One dependency for each aliased column, scaled so that a row which breaks it gives more than 1."""
    sse: Public[float]
    n: Public[int]
    absorbed: Public[int] = 0
    """The degrees of freedom that absorbed effects took."""

    @property
    def rank(self) -> int:
        return len(self.columns) + self.absorbed

    @property
    def df(self) -> int:
        return self.n - self.rank

    @property
    def variance(self) -> np.float64:
        return np.float64(self.sse / self.df if self.df > 0 else np.nan)

    def predict(self, matrix: Array) -> Array:
        """On the shifted scale, and NaN where these rows say nothing about the answer."""
        fitted: Array = matrix[:, :-1] @ self.slopes
        fitted[np.isnan(matrix[:, 0])] = np.nan  # a new level; BLAS may skip a column whose slope is zero
        if self.null.size:
            fitted[(np.abs(matrix[:, :-1] @ self.null) > 1).any(axis=1)] = np.nan
        return fitted


def solve(triangle: Triangle, columns: Iterable[int], shift: Sequence[float] = ()) -> Fit:
    """A column that the earlier ones determine is marked aliased and left out."""
    offered, width = list(columns), len(triangle.upper) - 1
    chosen = triangle.upper[:, [*offered, width]]
    upper = upper_of(chosen) if offered != list(range(width)) else chosen.copy()
    upper = np.pad(upper, ((0, len(offered) + 1 - len(upper)), (0, 0)))
    norms, ones = np.linalg.norm(chosen, axis=0), abs(triangle.upper[0, 0])
    noise = _ROUNDING * ones * np.abs(np.array(shift or np.zeros(width + 1))[[*offered, width]])
    if triangle.norms is not None:
        before = triangle.norms[[*offered, width]]
        norms, noise = np.maximum(norms, before), noise + _UNABSORBED * before
    kept, lost = [], []
    for j in range(len(offered)):
        if abs(upper[j, j]) > RANK_TOLERANCE * norms[j] + 4 * noise[j]:
            kept.append(j)
            continue
        lost.append(j)
        if upper[j, j + 1 :].any():
            upper[j + 1 :, j + 1 :] = absorb(upper[j + 1 :, j + 1 :], upper[j : j + 1, j + 1 :].copy())
    rows, aliased = [offered[j] for j in kept], [offered[j] for j in lost]
    solution = np.zeros((width, len(kept) + len(lost) + 1))
    if kept:
        square = upper[np.ix_(kept, kept)]
        solution[rows, : len(kept)] = lapack.dtrtri(square)[0]
        solution[rows, len(kept) :] = solve_triangular(square, upper[np.ix_(kept, [*lost, -1])], check_finite=False)
    null = solution[:, len(kept) : -1].copy()
    null[aliased, range(len(lost))] = -1
    null /= np.where(norms[lost] > 0, 1e-6 * norms[lost] / (ones or 1), 1e-12)
    residual = abs(upper[-1, -1])
    sse = float(residual**2) if residual > _PERFECT * norms[-1] + noise[-1] else 0.0
    inverse = np.ascontiguousarray(solution[:, : len(kept)])
    return Fit(
        columns=rows,
        aliased=aliased,
        inverse=inverse,
        effects=upper[kept, -1],
        slopes=solution[:, -1].copy(),
        null=null,
        sse=sse,
        n=triangle.n,
        absorbed=triangle.absorbed,
    )


@dataclass
class Folds:
    triangles: list[Triangle]

    def __iadd__(self, other: Self) -> Self:
        for mine, theirs in zip(self.triangles, other.triangles, strict=True):
            mine += theirs
        return self

    @cached_property
    def _running(self) -> list[Triangle]:
        """Of no fold, of the first, of the first two, and so on."""
        return list(accumulate(self.triangles, initial=Triangle.empty(len(self.triangles[0].upper))))

    def merged(self) -> Triangle:
        return self._running[-1]

    def for_each_fold(self, *, earlier_only: bool) -> Iterator[tuple[int, Triangle]]:
        """The other folds' triangle, from the last fold to the first."""
        later = self._running[0]
        for fold in reversed(range(len(self.triangles))):
            yield fold, self._running[fold] + later if later.n else self._running[fold]
            if fold and not earlier_only:
                later = later + self.triangles[fold]


def _factorise(designs: Sequence[Design], splitter: Splitter, weights: str | None, batch: Batch) -> Each[Folds]:
    fold = splitter.fold(batch)
    found = Each(Folds([Triangle.empty(design.width + 1) for _ in range(splitter.folds)]) for design in designs)
    bare = Batch(batch.row, batch.numbers, batch.factors, batch.keys if any(own.absorbed for own in designs) else {})
    for index in range(splitter.folds):
        members = bare[fold == index]
        for design, folds in zip(designs, found, strict=True):
            _absorb(folds.triangles[index], design, members, weights)
    return found


def _absorb(triangle: Triangle, design: Design, rows: Batch, weights: str | None) -> None:
    triangle.n += len(rows)
    if weights:
        triangle.log_weights += float(np.log(rows.numbers[weights]).sum())
    if design.widest_factor and len(rows):
        triangle.upper = absorb(triangle.upper, condensed(design, design.widest_factor, rows, weights))
        return
    for block in rows.blocks(block_rows(design)):
        matrix = design.matrix(block)
        if weights:
            matrix *= np.sqrt(block.numbers[weights])[:, None]
        triangle.upper = absorb(triangle.upper, matrix)


def factorise(designs: Sequence[Design], study: Study) -> list[Folds]:
    """In one pass, a triangle for each design and each cross-validation fold of the training rows."""
    found: list[Folds] = study.rows.reduce(partial(_factorise, designs, study.splitter, study.weights), LIGHT)
    for design, folds in zip(designs, found, strict=True):
        if design.absorbed:
            for triangle in folds.triangles:
                triangle.absorbed, triangle.norms = design.absorbed.df, np.append(0, design.absorbed.norms)
    return found
