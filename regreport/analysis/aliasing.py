"""Models that the rows cannot determine."""

import numpy as np

from regreport.errors import ModelError
from regreport.model.design import Design
from regreport.model.fit import Fit, solve
from regreport.model.triangle import Triangle
from regreport.text import brief, listing
from regreport.wording import say


def dependency(design: Design, fit: Fit, triangle: Triangle, index: int) -> str:
    """The equation that makes an aliased column redundant. Absorbed effects take the place of its constant."""
    column = fit.aliased[index]
    weights = fit.null[:, index] / -fit.null[column, index]
    sizes = np.abs(weights) * np.linalg.norm(triangle.upper[:, :-1], axis=0)
    weights[sizes <= 1e-8 * sizes[column]] = 0
    weights[column] = -1  # a constant column has no size once it is shifted
    shift = np.array(design.shift[:-1] or np.zeros(design.width))
    constant = weights[0] - weights @ shift
    rounding = 1e-8 * (abs(weights[0]) + np.abs(weights) @ np.abs(shift))
    weights[0] = constant if abs(constant) > rounding and not design.formula.absorb else 0
    parts = []
    for j in (j for j in weights.nonzero()[0] if j != column):
        size = brief(abs(weights[j]), 6)
        term = size if j == 0 else design.names[j] if size == "1" else f"{size}·{design.names[j]}"
        parts.append(f"{'−' if weights[j] < 0 else '+'} {term}")
    right = " ".join([*parts[:8], "…"] if len(parts) > 8 else parts).removeprefix("+ ")
    right = f"−{right[2:]}" if right.startswith("−") else right
    return f"{design.names[column]} = {right or 0}"


def absorbed_columns(fit: Fit, triangle: Triangle) -> list[int]:
    """The aliased columns that the absorbed effects explain without help from any other."""
    if triangle.norms is None:
        return []
    return [column for column in fit.aliased if solve(triangle, [0, column]).aliased]


def check_fit(design: Design, fit: Fit, triangle: Triangle, drop: bool, place: str = "model") -> None:
    needed = fit.absorbed + (len(fit.columns) if drop else len(design.offered))
    if fit.n <= needed:
        cause: str = say("too_few_rows", rows=fit.n, coefficients=fit.absorbed + len(design.offered))
        raise ModelError(place, cause, say("too_few_rows_remedy"), public=cause)
    if not fit.columns:
        raise ModelError(place, "There is nothing to estimate.", "Add a predictor or the intercept.")
    if not drop and fit.aliased and (lone := [(n, lv[0]) for n, lv in design.levels.items() if len(lv) == 1]):
        cause = "{} is {!r} in every training row, so it has no effect to estimate.".format(*lone[0])
        remedy = "Remove it, or set `model.aliased: drop`."
        raise ModelError(place, cause, remedy, public=f"{lone[0][0]} has only one level. {remedy}")
    if not drop and (gone := absorbed_columns(fit, triangle)):
        names, factors = listing(design.names[column] for column in gone), listing(design.formula.absorb)
        cause = f"The effects of {factors} absorb {names}, so no variation is left to estimate from."
        raise ModelError(place, cause, "Remove what is absorbed from the formula, or set `model.aliased: drop`.")
    if fit.aliased and not drop:
        net = f" once the effects of {listing(design.formula.absorb)} are taken out" if design.formula.absorb else ""
        cause = f"The predictors are collinear: in every training row{net}, {dependency(design, fit, triangle, 0)}."
        remedy = "Remove one of these terms, or set `model.aliased: drop`."
        raise ModelError(place, cause, remedy, public="The predictors are collinear.")
