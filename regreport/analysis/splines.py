"""Each spline of a model with its knots, whether the formula gave them or the training rows did."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from regreport.config.expressions import Node
from regreport.disclosure import Public
from regreport.functions.table import SPLINES
from regreport.model.design import Design, factor_name


@dataclass(frozen=True)
class Spline:
    term: Public[str]
    kind: Public[str]
    """`ns` or `bs`."""
    degree: Public[int]
    knots: Public[list[float]]
    boundary_knots: Public[list[float]]
    """Where rows are withheld, any that were learned are means of several rows."""
    knots_given: Public[bool]
    boundary_given: Public[bool]

    @classmethod
    def of(cls, node: Node, knots: Sequence[float]) -> Self:
        return cls(
            term=factor_name(node),
            kind=node.op,
            degree=node.option("degree") or 3,
            knots=list(knots[1:-1]),
            boundary_knots=[knots[0], knots[-1]],
            knots_given=bool(node.knots.interior),
            boundary_given=bool(node.knots.boundary),
        )


def splines_of(design: Design) -> list[Spline]:
    return [Spline.of(node, design.learned[str(node)]) for node in design.formula.factors if node.op in SPLINES]
