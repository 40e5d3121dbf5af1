"""Each fold of the training rows, predicted by a fit to the others, or in time to the earlier ones."""

from dataclasses import dataclass

import numpy as np

from regreport.analysis.scoring import Block
from regreport.analysis.selection import Search
from regreport.config.schema import Selection
from regreport.data.arrow import Array
from regreport.data.split import Splitter
from regreport.disclosure import Aggregate, Public
from regreport.model.design import Design
from regreport.model.fit import Fit, Folds, solve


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


@dataclass(frozen=True)
class FoldFits:
    design: Design
    splitter: Splitter
    fits: dict[int, Fit]

    @classmethod
    def of(cls, design: Design, folds: Folds, splitter: Splitter, selection: Selection | None) -> "FoldFits":
        fits = {}
        for fold in range(splitter.folds):
            triangle = folds.merged(range(fold) if splitter.time else set(range(splitter.folds)) - {fold})
            if triangle.n > len(design.offered):
                columns: list[int] | range = design.offered
                if selection:
                    subset, _ = Search(design, triangle, selection).run()
                    columns = [
                        0,
                        *(column for index in sorted(subset) for column in design.spans[index].columns),
                    ]
                fits[fold] = solve(triangle, columns, design.shift)
        return cls(design, splitter, fits)

    def collect(self, block: Block) -> Array:
        matrix = block.matrix if self.design is block.model.design else self.design.matrix(block.batch)
        fold, slopes = self.splitter.fold(block.batch), np.full((self.splitter.folds, self.design.width), np.nan)
        for index, fit in self.fits.items():
            slopes[index] = fit.slopes
        fitted = (matrix[:, :-1] @ slopes.T).take(np.arange(len(fold)) * len(slopes) + fold)
        for index, fit in self.fits.items():
            if fit.aliased:
                fitted[fold == index] = fit.predict(matrix[fold == index])
        known = np.isfinite(fitted)
        e, weight = (matrix[:, -1] - fitted)[known], block.weight[known]
        original = e
        if scale := block.model.scale:
            observed = (block.fitted + block.residual)[known]
            original = scale.back(observed) - scale.back(observed - e)
        tried = np.bincount(fold, minlength=len(slopes))[list(self.fits)].sum()
        return np.array(
            [len(e), tried, weight.sum(), weight @ e**2, weight @ np.abs(e), weight @ e, weight @ original**2]
        )

    def summarise(self, sums: Array) -> CrossValidation | None:
        if not sums[0]:
            return None
        scheme = "time" if self.splitter.time else "groups" if self.splitter.group else "rows"
        squares, absolute, bias, original = sums[3:] / sums[2]
        counts = int(sums[0]), int(sums[1] - sums[0])
        return CrossValidation(
            self.splitter.folds, scheme, *counts, np.sqrt(squares), absolute, bias, np.sqrt(original)
        )
