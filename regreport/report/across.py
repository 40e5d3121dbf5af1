"""The contrasts of the focus across the compared models. Only those on one scale stand in one series."""

from dataclasses import dataclass
from math import isfinite

from regreport.analysis.comparison import Candidate
from regreport.analysis.focus.contrasts import Contrast
from regreport.config.expressions import Node
from regreport.config.formula import parse_formula
from regreport.model.names import difference_unit, headed
from regreport.results.types import Results
from regreport.wording import say


@dataclass(frozen=True)
class Series:
    """One contrast on one scale."""

    response: Node | None
    """None for ratios, which are the same in any base of logarithm."""
    contrasts: dict[int, Contrast]
    """By the place of the model. The main one's is 0."""

    @property
    def first(self) -> Contrast:
        return next(iter(self.contrasts.values()))

    @property
    def null(self) -> float:
        return 0 if self.response else 1

    @property
    def estimated(self) -> dict[int, tuple[float, float, float]]:
        """Each estimate with its limits, as a ratio where it is one."""
        return {place: own.ends for place, own in self.contrasts.items() if isfinite(own.estimate)}


def models_of(r: Results) -> list[Candidate]:
    assert r.comparison
    return r.comparison.models


def response_of(model: Candidate) -> Node:
    return parse_formula(model.formula).response


def series_by_scale(r: Results) -> list[list[Series]]:
    """The main model's scale comes first. Empty without a focus."""
    scales: dict[Node | None, dict[int, list[Contrast]]] = {}
    for place, model in enumerate(models_of(r)):
        if model.contrasts:
            scales.setdefault(None if model.contrasts[0].ratio else response_of(model), {})[place] = model.contrasts
    return [
        [Series(response, dict(zip(members, each, strict=True))) for each in zip(*members.values(), strict=True)]
        for response, members in scales.items()
    ]


def scale_name(r: Results, series: Series) -> str:
    if series.response:
        unit = difference_unit(r.names.unit(series.response))
        return say("models_difference", response=headed(r.names.factor(series.response), unit))
    return say("models_ratio", response=r.names.label(r.fitted.design.formula.response.names[0]))


def moving_most(candidates: list[Series]) -> Series | None:
    """By the range of its estimates, which share a scale. None where no contrast has two."""

    def spread(series: Series) -> float:
        estimates = [series.contrasts[place].estimate for place in series.estimated]
        return max(estimates) - min(estimates)

    return max((own for own in candidates if len(own.estimated) > 1), key=spread, default=None)
