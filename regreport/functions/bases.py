"""Polynomial and spline bases, column for column as R's poly(), bs() and ns() give them."""

from collections.abc import Sequence

import numpy as np

from regreport.errors import ModelError
from regreport.functions.quantiles import blurred
from regreport.functions.training import Array, Training


def _varied(training: Training, width: int) -> Array:
    """The values in ascending order, if enough of them differ for a basis this wide."""
    x = np.sort(training.values())
    distinct = 1 + np.count_nonzero(np.diff(x))
    if distinct <= width:
        cause = f"{training.call} needs more than {width} distinct values, and the training rows have {distinct}."
        raise ModelError("model", cause, "Lower its degree or df.", public=cause)
    return x


def learn_polynomial(training: Training, options: Sequence[int]) -> list[float]:
    degree, raw = options
    x = _varied(training, degree)
    return [] if raw else _recurrence(x, degree)


def learn_knots(training: Training, options: Sequence[int]) -> list[float]:
    """From boundary to boundary. A natural spline has as many as a B-spline of degree 1."""
    df, degree = (*options, 1)[:2]
    given, values = training.knots, _varied(training, df)
    x = blurred(values, training.fewest_rows)
    if x[0] == x[-1]:
        cause = f"Too few rows differ for {training.call} to have knots that are not their values."
        raise ModelError("model", cause, "Use a straight line, or add rows.", public=cause)
    low, high = [knot.position for knot in given.boundary] or [float(x[0]), float(x[-1])]
    if given.interior:
        _check_inside(training, values)
        knots = [low, *(knot.position for knot in given.interior), high]
    else:
        knots = _at_quantiles(x[(low <= x) & (x <= high)], low, high, df - degree)
    _check_rows_between(training, values, knots)
    return knots


def _at_quantiles(x: Array, low: float, high: float, interior: int) -> list[float]:
    if not len(x):
        return [low] * (interior + 1) + [high]
    shares = np.linspace(0, 1, interior + 2)[1:-1]
    knots = [low, *np.quantile(x, shares).tolist(), high]
    if (np.diff(knots) <= 0).any():  # a value so common that it fills several quantiles
        knots = [low, *np.quantile(np.unique(x), shares).tolist(), high]
    return knots


def _check_inside(training: Training, values: Array) -> None:
    for knot in training.knots.interior:
        if not values[0] < knot.position < values[-1]:
            public = f"The knot {knot.text} of {training.call} is not inside the range of the training rows"
            cause = f"{public}, {training.shown(values[0])} to {training.shown(values[-1])}."
            raise ModelError("model", cause, "Move the knot inside it, or leave it out.", public=f"{public}.")


def _check_rows_between(training: Training, values: Array, knots: Sequence[float]) -> None:
    """Given knots may leave nothing to fit; or so few rows that a coefficient would give them away."""
    given, fewest = training.knots, training.fewest_rows
    if given.boundary and not ((knots[0] < values) & (values < knots[-1])).any() and not given.interior:
        cause = f"No training row lies between the boundary knots of {training.call}."
        raise ModelError("model", cause, "Move them apart, or leave them out.", public=cause)
    cuts = [knot.position for knot in given.interior]
    # A row on a knot counts for neither side.
    between = np.searchsorted(values, [*cuts, np.inf]) - np.searchsorted(values, [-np.inf, *cuts], "right")
    if fewest > 1 and cuts and (between.min() < fewest or (np.diff(knots) <= 0).any()):
        cause = f"Too few training rows lie between or beyond the knots of {training.call} to publish it without rows."
        remedy = f"Move the knots so that each stretch has more than {fewest} rows, or use fewer."
        raise ModelError("report.row_level", cause, remedy, public=cause)
    if given.boundary and (np.diff(knots) <= 0).any():
        cause = f"Too few distinct values lie between the boundary knots of {training.call}."
        raise ModelError("model", cause, "Move them apart, or lower its df.", public=cause)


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


def polynomial(x: Array, options: Sequence[int], state: Sequence[float]) -> list[Array]:
    degree, raw = options
    if raw:
        return [x**power for power in range(1, degree + 1)]
    x = x - state[0]
    columns, last = [np.zeros_like(x), np.full_like(x, state[1])], 0.0
    for alpha, norm in zip(state[2::2], state[3::2], strict=True):
        columns.append(((x - alpha) * columns[-1] - last * columns[-2]) / norm)
        last = norm
    return columns[2:]


def waves(share: Array, options: Sequence[int], state: Sequence[float]) -> list[Array]:
    """Sines and cosines of the share of the year that has passed, as statsmodels' CalendarFourier gives them."""
    return [wave(2 * np.pi * k * share) for k in range(1, options[0] + 1) for wave in (np.sin, np.cos)]


def _on_unit_range(x: Array, knots: Sequence[float], degree: int) -> tuple[Array, Array, Array]:
    """x and the padded knots, and the coefficients that pick out every B-spline but the first."""
    start, length = knots[0], np.ptp(knots)
    padded = np.pad((np.array(knots) - start) / length, degree, mode="edge")
    return (x - start) / length, padded, np.eye(len(padded) - degree - 1)[:, 1:]


def b_spline(x: Array, options: Sequence[int], knots: Sequence[float]) -> list[Array]:
    from scipy.interpolate import BSpline

    x, padded, mixing = _on_unit_range(x, knots, options[1])
    return list(BSpline(padded, mixing, options[1])(x).T)


def natural_spline(x: Array, options: Sequence[int], knots: Sequence[float]) -> list[Array]:
    """Cubic between the boundary knots, and straight beyond them."""
    from scipy.interpolate import BSpline

    x, padded, mixing = _on_unit_range(x, knots, 3)
    curvature = BSpline(padded, mixing, 3)([0.0, 1.0], nu=2)
    natural = BSpline(padded, mixing @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:], 3)
    inside = np.clip(x, 0, 1)
    values = natural(inside)
    beyond = np.flatnonzero(x != inside)
    values[beyond] += (x - inside)[beyond, None] * natural(inside[beyond], nu=1)
    return list(values.T)
