"""The effect within subgroups, each set from one model that crosses the focus with their column."""

from dataclasses import dataclass

from regreport.analysis.focus.contrasts import Contrast
from regreport.disclosure import Public


@dataclass(frozen=True)
class Subgroup(Contrast):
    variable: Public[str]
    group: Public[str]
    n: Public[int]
    n_level: Public[int | None]
    n_versus: Public[int | None]


@dataclass(frozen=True)
class Interaction:
    variable: Public[str]
    n: Public[int]
    in_model: Public[bool]
    """Whether the main model has it. Otherwise it was added for this column alone."""
    df: Public[int]
    f: Public[float]
    p_value: Public[float]
