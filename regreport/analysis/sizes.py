"""The size of a model's errors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from regreport.analysis.scoring import Scored
from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.disclosure import Aggregate, Public
from regreport.model.scale import Scale


@dataclass(frozen=True)
class ErrorSizes:
    """Bias is the mean of observed minus fitted. Means are weighted; coverage counts rows."""

    n: Public[int]
    rmse: Aggregate[float]
    mae: Aggregate[float]
    bias: Aggregate[float]


@dataclass
class ErrorSums(Sums):
    n: int = 0
    weight: float = 0
    squares: float = 0
    absolute: float = 0
    total: float = 0

    @classmethod
    def of(cls, errors: Array, weight: Array) -> Self:
        return cls(
            len(errors),
            weight.sum(),
            squares=float(weight @ errors**2),
            absolute=float(weight @ np.abs(errors)),
            total=float(weight @ errors),
        )

    @classmethod
    def of_scores(cls, parts: Iterable[Scored], scale: Scale | None = None) -> "ErrorSums":
        """With a scale, in the response's original units."""
        sums = ErrorSums()
        for part in parts:
            errors = scale.back(part.fitted + part.residual) - scale.back(part.fitted) if scale else part.residual
            sums += cls.of(errors, part.weight)
        return sums

    def sizes(self) -> ErrorSizes:
        weight = np.float64(self.weight or np.nan)
        return ErrorSizes(
            self.n, rmse=np.sqrt(self.squares / weight), mae=self.absolute / weight, bias=self.total / weight
        )
