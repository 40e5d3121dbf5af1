"""The directions along which residuals are examined: the fit, and each numeric predictor as it enters."""

from dataclasses import dataclass

import numpy as np

from regreport.analysis.assumptions.verdict import FIT
from regreport.analysis.questions import Context, question
from regreport.config.expressions import Node, column
from regreport.data.arrow import Array
from regreport.functions.table import shaped
from regreport.model.block import Block
from regreport.model.design import block_rows

_RESCALINGS = shaped("log", "rescaling")


@dataclass(frozen=True)
class Axes:
    names: list[str]
    nodes: list[Node]
    """One for each name after the fit's."""
    low: Array
    high: Array
    """The 5th and 95th percentiles; the ends of the range where those are equal."""
    distinct: list[int]
    narrow: list[bool]
    """Whether nine rows in ten share one value."""

    def of(self, block: Block) -> Array:
        """A row per axis, running from 0 at `low` to 1 at `high`."""
        if "axes" not in block.shared:
            values = np.empty((len(self.names), len(block.batch)))
            for out, raw, low in zip(values, raw_axes(self.nodes, block), self.low, strict=True):
                np.subtract(raw, low, out=out)
            values *= 1 / np.where(self.high > self.low, self.high - self.low, np.inf)[:, None]
            block.shared["axes"] = values
        return block.shared["axes"]


def raw_axes(nodes: list[Node], block: Block) -> list[Array]:
    numbers, values = block.batch.numbers, block.model.design.values
    return [block.fitted, *(numbers[n.value] if n.op == "name" else values(n, block.batch) for n in nodes)]


@question()
def residual_axes(context: Context) -> Axes:
    study, design = context.study, context.estimate.model.design
    nodes: dict[str, Node] = {}
    for factor in (factor for factor in design.formula.factors if not design.levels_of(factor)):
        for name in (name for name in factor.names if name in factor.variables and study.columns[name].number):
            inner = (n for n in factor.walk() if n.op in _RESCALINGS and n.names == (name,))
            nodes.setdefault(name, next(inner, column(name)))
    blocks = (Block(context.estimate.model, rows) for rows in study.sample.blocks(block_rows(design)))
    values = np.sort(np.hstack([np.array(raw_axes(list(nodes.values()), block)) for block in blocks]), axis=1)
    noise = 1e-11 * np.ptp(values, axis=1) + 1e-14 * np.abs(values).max(axis=1)
    distinct = 1 + (np.diff(values, axis=1) > noise[:, None]).sum(axis=1)
    low, high = np.quantile(values, [0.05, 0.95], axis=1)
    narrow = high - low <= noise
    low, high = np.where(narrow, values[:, 0], low), np.where(narrow, values[:, -1], high)
    return Axes(
        names=[FIT, *nodes],
        nodes=list(nodes.values()),
        low=low,
        high=np.where(distinct > 1, high, low),
        distinct=distinct.tolist(),
        narrow=narrow.tolist(),
    )
