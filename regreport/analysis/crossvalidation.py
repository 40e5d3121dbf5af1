"""Each fold of the training rows, predicted by a fit to the others, or in time to the earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regreport.analysis.selection import Search
from regreport.analysis.sizes import ErrorSums
from regreport.config.schema import Selection
from regreport.data.arrow import Array
from regreport.data.repairs import Pooling
from regreport.data.rows import Sums
from regreport.data.split import Splitter
from regreport.disclosure import Aggregate, Public
from regreport.model.block import Block
from regreport.model.design import Design
from regreport.model.fit import Fit, Folds, solve
from regreport.model.triangle import Triangle

_ABSENT = 1e-11  # of the total weight: what rounding leaves of none


@dataclass(frozen=True)
class CrossValidation:
    folds: Public[int]
    scheme: Public[str]
    """`rows`, `groups` or `time`."""
    n: Public[int]
    unscored: Public[int]
    """Rows with a level, or a combination of values, that the other folds lack."""
    rmse: Aggregate[float]
    mae: Aggregate[float]
    bias: Aggregate[float]
    original_rmse: Aggregate[float]


@dataclass
class _OutOfFold(Sums):
    tried: int
    errors: ErrorSums
    original: ErrorSums


def _for_absent_levels(design: Design, triangle: Triangle) -> Iterator[tuple[str, Pooling]]:
    """A dummy's product with the column of ones is its level's total weight, so this takes no pass over the rows."""
    totals = triangle.upper[:, 0] @ triangle.upper
    for span in design.spans:
        node = span.factors[0]
        levels, pooling = design.levels_of(node), design.repairs.poolings.get(node.names[0])
        if len(span.factors) > 1 or not (levels and pooling):
            continue
        weights = dict(zip(span.parts[0], totals[span.columns], strict=True))
        weights = {levels[0]: totals[0] - sum(weights.values())} | weights
        present = tuple(level for level in levels if weights[level] > _ABSENT * totals[0])
        if len(present) < len(levels):
            into = pooling.into if pooling.into in present else max(present, key=weights.__getitem__)
            yield node.names[0], Pooling(kept=present, into=into)


@dataclass(frozen=True)
class FoldFits:
    design: Design
    splitter: Splitter
    fits: dict[int, Fit]
    poolings: dict[int, dict[str, Pooling]]
    """For each fit, what stands in for the levels of pooled factors that its rows lack."""

    @classmethod
    def of(cls, design: Design, folds: Folds, splitter: Splitter, selection: Selection | None) -> "FoldFits":
        """It has no fits where effects are absorbed, since those have seen every fold."""
        fits, poolings = {}, {}
        for fold, triangle in () if design.absorbed else folds.for_each_fold(earlier_only=bool(splitter.time)):
            if triangle.n > len(design.offered):
                columns: list[int] | range = design.offered
                if selection:
                    subset, _ = Search(design, triangle, selection).run()
                    columns = [0, *(column for index in sorted(subset) for column in design.spans[index].columns)]
                fits[fold] = replace(solve(triangle, columns, design.shift), inverse=np.empty(0))  # p² numbers
                poolings[fold] = dict(_for_absent_levels(design, triangle))
        return cls(design, splitter, fits, poolings)

    def errors(self, block: Block) -> Array:
        """Each row's error under the fit that left its fold out. NaN where that fit cannot score it."""
        matrix = block.matrix if self.design is block.model.design else self.design.matrix(block.batch)
        fold, slopes = self.splitter.fold(block.batch), np.full((self.splitter.folds, self.design.width), np.nan)
        for index, fit in self.fits.items():
            slopes[index] = fit.slopes
        fitted = (slopes @ matrix[:, :-1].T).take(np.arange(len(fold)) + len(fold) * fold.astype(np.intp))
        for index, fit in self.fits.items():
            if poolings := self.poolings[index]:
                own = block.batch[fold == index]
                factors = own.factors | {name: pooling.of(own.factors[name]) for name, pooling in poolings.items()}
                fitted[fold == index] = fit.predict(self.design.matrix(replace(own, factors=factors)))
            elif fit.aliased:
                fitted[fold == index] = fit.predict(matrix[fold == index])
        return np.asarray(matrix[:, -1] - fitted)

    def collect(self, block: Block) -> _OutOfFold:
        if not self.fits:
            return _OutOfFold(0, errors=ErrorSums(), original=ErrorSums())
        errors = self.errors(block)
        known = np.isfinite(errors)
        errors, weight = errors[known], block.weight[known]
        modelled = ErrorSums.of(errors, weight)
        original = replace(modelled)
        if scale := block.model.scale:
            observed = block.observed[known]
            original = ErrorSums.of(scale.back(observed) - scale.back(observed - errors), weight)
        # Every fold has a fit, unless the first in time or few rows leave nothing to fit it on.
        whole = len(self.fits) == self.splitter.folds
        tried = len(known) if whole else int(np.isin(self.splitter.fold(block.batch), list(self.fits)).sum())
        return _OutOfFold(tried, errors=modelled, original=original)

    def summarise(self, sums: _OutOfFold) -> CrossValidation | None:
        if not sums.errors.n:
            return None
        sizes = sums.errors.sizes()
        return CrossValidation(
            folds=self.splitter.folds,
            scheme="time" if self.splitter.time else "groups" if self.splitter.group else "rows",
            n=sizes.n,
            unscored=sums.tried - sizes.n,
            rmse=sizes.rmse,
            mae=sizes.mae,
            bias=sizes.bias,
            original_rmse=sums.original.sizes().rmse,
        )
