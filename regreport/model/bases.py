"""Polynomial and spline bases, column for column as R's poly(), bs() and ns() give them."""

from collections.abc import Sequence

import numpy as np

from regreport.config.expressions import Node
from regreport.data.arrow import Array
from regreport.errors import ModelError
from regreport.model.quantiles import blurred


def basis_width(node: Node) -> int:
    return node.options[0]


def learn_basis(node: Node, x: Array, fewest_rows: int) -> list[float]:
    """A polynomial's recurrence, or a spline's knots from boundary to boundary."""
    x, width = np.sort(x), basis_width(node)
    distinct = 1 + np.count_nonzero(np.diff(x))
    if distinct <= width:
        cause = f"{node} needs more than {width} distinct values, and the training rows have {distinct}."
        raise ModelError("model", cause, "Lower its degree or df.", public=cause)
    if node.op == "poly":
        return [] if node.options[1] else _recurrence(x, width)
    x = blurred(x, fewest_rows)
    if x[0] == x[-1]:
        cause = f"Too few rows differ for {node} to have knots that are not their values."
        raise ModelError("model", cause, "Use a straight line, or add rows.", public=cause)
    inner = width - (node.options[1] if node.op == "bs" else 1)
    knots = np.quantile(x, np.linspace(0, 1, inner + 2))
    if (np.diff(knots) <= 0).any():  # a value so common that it fills several quantiles
        knots = np.quantile(np.unique(x), np.linspace(0, 1, inner + 2))
    return list(knots.tolist())


def _recurrence(x: Array, degree: int) -> list[float]:
    """Forsythe 1957, on x less its mean and normalised at each step."""
    state = [float(x.mean()), len(x) ** -0.5]
    x = x - state[0]
    previous, current, norm = np.zeros_like(x), np.full_like(x, state[1]), 0.0
    for _ in range(degree):
        alpha = float(x @ current**2)
        following = (x - alpha) * current - norm * previous
        norm = float(np.linalg.norm(following))
        previous, current = current, following / norm
        state += [alpha, norm]
    return state


def basis(node: Node, x: Array, state: Sequence[float]) -> list[Array]:
    if node.op != "poly":
        return list(_spline(node, x, np.array(state)).T)
    if node.options[1]:
        return [x**power for power in range(1, basis_width(node) + 1)]
    x = x - state[0]
    columns, last = [np.zeros_like(x), np.full_like(x, state[1])], 0.0
    for alpha, norm in zip(state[2::2], state[3::2], strict=True):
        columns.append(((x - alpha) * columns[-1] - last * columns[-2]) / norm)
        last = norm
    return columns[2:]


def _spline(node: Node, x: Array, knots: Array) -> Array:
    from scipy.interpolate import BSpline

    degree = node.options[1] if node.op == "bs" else 3
    x, knots = (x - knots[0]) / np.ptp(knots), (knots - knots[0]) / np.ptp(knots)
    padded = np.pad(knots, degree, mode="edge")
    mixing = np.eye(len(padded) - degree - 1)[:, 1:]
    if node.op == "bs":
        return np.asarray(BSpline(padded, mixing, degree)(x))
    curvature = BSpline(padded, mixing, 3)([0.0, 1.0], nu=2)
    natural = BSpline(padded, mixing @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:], 3)
    inside = np.clip(x, 0, 1)
    values: Array = natural(inside)
    beyond = np.flatnonzero(x != inside)
    values[beyond] += (x - inside)[beyond, None] * natural(inside[beyond], nu=1)
    return values
