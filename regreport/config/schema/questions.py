"""The settings that say what is asked of the model."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from regreport import limits
from regreport.config.durations import days_in
from regreport.config.schema.values import (
    AnyCase,
    Listed,
    Name,
    Names,
    Share,
    parsed_by,
)
from regreport.config.settings import Settings

Centile = Annotated[float, Field(ge=0.1, le=99.9)]


class Focus(Settings):
    variable: Name
    """The predictor whose effect the report is about."""
    randomised: bool = False
    """Whether it was assigned at random. Errors are then always robust, and no change of model is advised."""
    contrasts: Annotated[Literal["reference", "pairwise"], AnyCase] = "reference"
    """Each level against the reference, or every pair."""
    adjust: Annotated[Literal["dunnett", "tukey", "holm", "none"], AnyCase] | None = None
    """How p-values and limits allow for several contrasts. By default `dunnett`, or `tukey` for every pair."""
    average: Annotated[Literal["rows", "equal"], AnyCase] = "rows"
    """Adjusted means average over the rows, or weight levels equally as emmeans and LSMEANS do."""
    within: Annotated[Names, Field(max_length=limits.SUBGROUP_COLUMNS)] | None = None
    """Columns whose subgroups each get the effect. By default those that the formula crosses with the focus."""
    at: Annotated[list[float | date], Listed, Field(max_length=limits.FOCUS_LEVELS)] = []
    """Values or dates of a numeric focus to compare. The first is the reference."""
    baseline: Annotated[Names, Field(max_length=limits.BASELINE_COLUMNS)] = []
    """Columns for the baseline table, beside the model's."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.at)) < len(self.at) or len(self.at) == 1:
            raise ValueError("`at` needs two or more values to compare, each given once.")
        return self


class Monitor(Settings):
    max_age: Annotated[str, parsed_by(days_in)] | None = None
    """How old the last row may be, such as `2d`, `36h` or `1w`. It needs dates in `model.order`."""
    accept: date | None = None
    """A change that began on or before this date is the new normal."""

    @property
    def max_age_days(self) -> float | None:
        return days_in(self.max_age) if self.max_age else None


class Centiles(Settings):
    along: Name
    """The numeric predictor that the chart runs along, such as age."""
    levels: Annotated[list[Centile], Listed, Field(min_length=1, max_length=limits.CENTILE_LEVELS)] = [5, 50, 95]
    """The centiles to draw and tabulate."""


class Deciles(Settings):
    fraction: Annotated[Share, Field(le=0.5)] = 0.1
    """The share of rows in each tail."""


class Tolerances(Settings):
    linearity: Annotated[float, Field(gt=0)] = 0.2
    """Missed curvature, as a share of Root MSE."""
    equal_variance: Annotated[float, Field(gt=1)] = 1.5
    """Ratio of residual spreads."""
    normality: Annotated[float, Field(gt=0)] = 0.25
    """Distance of a tail quantile from the normal one, in standard deviations."""
    independence: Annotated[float, Field(gt=1)] = 1.2
    """Inflation of a standard error."""
