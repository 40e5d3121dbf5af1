"""Least squares on any columns of a triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.rows import BLOCK_ROWS, LIGHT
from regreport.data.split import Splitter
from regreport.disclosure import Public
from regreport.model.design import Design
from regreport.model.learning import Study
from regreport.model.triangle import Triangle, absorb, upper_of

RANK_TOLERANCE = 1e-10  # NIST's Filip has full rank with a scaled pivot of 6e-8
_PERFECT = 1e-13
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

    @property
    def df(self) -> int:
        return self.n - len(self.columns)

    @property
    def variance(self) -> np.float64:
        return np.float64(self.sse / self.df if self.df > 0 else np.nan)

    def predict(self, matrix: Array) -> Array:
        """On the shifted scale, and NaN where these rows say nothing about the answer."""
        fitted: Array = matrix[:, :-1] @ self.slopes + 0 * matrix[:, 0]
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
        right = np.hstack([np.eye(len(kept)), upper[np.ix_(kept, [*lost, -1])]])
        solution[rows] = solve_triangular(upper[np.ix_(kept, kept)], right, check_finite=False)
    null = solution[:, len(kept) : -1].copy()
    null[aliased, range(len(lost))] = -1
    null /= np.where(norms[lost] > 0, 1e-6 * norms[lost] / (ones or 1), 1e-12)
    residual = abs(upper[-1, -1])
    sse = float(residual**2) if residual > _PERFECT * norms[-1] + noise[-1] else 0.0
    inverse = np.ascontiguousarray(solution[:, : len(kept)])
    return Fit(rows, aliased, inverse, upper[kept, -1], solution[:, -1].copy(), null, sse, triangle.n)


@dataclass
class Folds:
    triangles: list[Triangle]

    def __iadd__(self, other: Self) -> Self:
        for mine, theirs in zip(self.triangles, other.triangles, strict=True):
            mine += theirs
        return self

    def merged(self, folds: Iterable[int] | None = None) -> Triangle:
        whole = Triangle.empty(len(self.triangles[0].upper))
        for fold in range(len(self.triangles)) if folds is None else folds:
            whole += self.triangles[fold]
        return whole


def block_rows(design: Design) -> int:
    return min(BLOCK_ROWS, max(2048, 2_000_000 // design.width))


def _factorise(design: Design, splitter: Splitter, weights: str | None, without: Array, batch: Batch) -> Folds:
    fold = splitter.fold(batch)
    if len(without):
        fold[np.isin(batch.row, without)] = splitter.folds
    triangles = [Triangle.empty(design.width + 1) for _ in range(splitter.folds)]
    bare = Batch(batch.row, batch.numbers, batch.factors)
    for index, triangle in enumerate(triangles):
        for block in bare[fold == index].blocks(block_rows(design)):
            matrix = design.matrix(block)
            if weights:
                matrix *= np.sqrt(block.numbers[weights])[:, None]
                triangle.log_weights += float(np.log(block.numbers[weights]).sum())
            triangle.upper = absorb(triangle.upper, matrix)
            triangle.n += len(block)
    return Folds(triangles)


def factorise(design: Design, study: Study, without: Sequence[int] = ()) -> Folds:
    """One triangle for each cross-validation fold of the training rows."""
    return study.rows.reduce(partial(_factorise, design, study.splitter, study.weights, np.array(without)), LIGHT)
