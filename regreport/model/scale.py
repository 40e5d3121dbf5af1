"""The way back from a transformed response to its original units."""

from dataclasses import dataclass

import numpy as np

from regreport.config.expressions import Node
from regreport.data.arrow import Array

_LOG_BASES = {"log": 1.0, "log1p": 1.0, "log2": np.log(2), "log10": np.log(10)}


@dataclass(frozen=True)
class Scale:
    """The response is y^power; or at power 0, log(y + offset) / base."""

    power: float
    base: float = 1.0
    offset: float = 0.0

    @property
    def is_log(self) -> bool:
        return self.power == 0 and not self.offset

    def back(self, values: Array) -> Array:
        if self.power == 0:
            return np.asarray(np.exp(values * self.base) - self.offset)
        return (values if abs(self.power) == 1 else np.maximum(values, 0)) ** (1 / self.power)

    def percent(self, differences: Array) -> Array:
        """For a log response: by how much each multiplies it, as a percentage change."""
        return np.asarray(100 * np.expm1(differences * self.base))

    def interval(self, low: Array, high: Array) -> tuple[Array, Array]:
        ends = np.sort([self.back(low), self.back(high)], axis=0)
        if self.power < 0:  # an interval around zero has no finite inverse
            ends[:, low * high <= 0] = np.nan
        return ends[0], ends[1]

    def log_jacobian(self, values: Array) -> Array:
        if self.power == 1:
            return np.zeros_like(values)
        logs = np.log(np.abs(self.back(values) + self.offset))
        return np.asarray((self.power - 1) * logs + np.log(abs(self.power) or 1 / self.base))


def scale_of(response: Node) -> Scale | None:
    """None where the transform has no known inverse."""
    node = response.args[0] if response.op == "I" else response
    kinds = [arg.op for arg in node.args]
    if node.op == "name":
        return Scale(1)
    if node.op in _LOG_BASES and kinds == ["name"]:
        return Scale(0, _LOG_BASES[node.op], float(node.op == "log1p"))
    if node.op == "sqrt" and kinds == ["name"]:
        return Scale(0.5)
    if node.op == "/" and kinds == ["number", "name"] and float(node.args[0].value) == 1:
        return Scale(-1)
    if node.op == "^" and kinds[0] == "name":
        sign, power = (-1, node.args[1].args[0]) if kinds[1] == "neg" else (1, node.args[1])
        if power.op == "number" and 0 < float(power.value) <= 1:  # a higher power may hide negative values
            return Scale(sign * float(power.value))
    return None
