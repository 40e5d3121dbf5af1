"""Predictors that overlap: exactly, nearly, or because one was computed from another."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from regreport.analysis.anova import inflation
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public
from regreport.errors import ModelError
from regreport.model.design import Design
from regreport.model.fit import Fit, solve
from regreport.model.prediction import Model
from regreport.model.triangle import Triangle
from regreport.text import brief, count

HIGH_VIF = 10
_DIMENSIONS_KEPT = 12


@dataclass(frozen=True)
class Dimension:
    eigenvalue: Public[float]
    condition_index: Public[float]
    shares: Public[dict[str, float]]
    """The share of each coefficient's variance that this dimension causes."""


@dataclass(frozen=True)
class Collinearity:
    condition_number: Public[float]
    dimensions: list[Dimension]
    """The weakest ones, weakest last."""
    inflated: Public[dict[str, float]]
    """Columns with a high VIF even among main effects alone."""
    related: Public[dict[str, list[str]]]
    """Columns that are functions of each other."""
    aliased: Public[list[str]]


def dependency(design: Design, fit: Fit, triangle: Triangle, index: int) -> str:
    """The equation that makes an aliased column redundant."""
    column = fit.aliased[index]
    weights = fit.null[:, index] / -fit.null[column, index]
    sizes = np.abs(weights) * np.linalg.norm(triangle.upper[:, :-1], axis=0)
    weights[sizes <= 1e-8 * sizes[column]] = 0
    shift = np.array(design.shift[:-1] or np.zeros(design.width))
    constant = weights[0] - weights @ shift
    weights[0] = constant * (abs(constant) > 1e-8 * (abs(weights[0]) + np.abs(weights) @ np.abs(shift)))
    parts = []
    for j in (j for j in weights.nonzero()[0] if j != column):
        size = brief(abs(weights[j]), 6)
        term = size if j == 0 else design.names[j] if size == "1" else f"{size}·{design.names[j]}"
        parts.append(f"{'−' if weights[j] < 0 else '+'} {term}")
    right = " ".join(parts[:8] + ["…"] * (len(parts) > 8)).removeprefix("+ ")
    right = f"−{right[2:]}" if right.startswith("−") else right
    return f"{design.names[column]} = {right or 0}"


def check_fit(design: Design, fit: Fit, triangle: Triangle, drop: bool, place: str = "model") -> None:
    needed = len(fit.columns) if drop else len(design.offered)
    if fit.n <= needed:
        cause = f"It has {count(fit.n, 'training row')} for {count(len(design.offered), 'coefficient')}."
        raise ModelError(place, cause, "A fit needs more rows than coefficients: add rows or drop terms.", public=cause)
    if not fit.columns:
        raise ModelError(place, "There is nothing to estimate.", "Add a predictor or the intercept.")
    if not drop and fit.aliased and (lone := [(n, lv[0]) for n, lv in design.levels.items() if len(lv) == 1]):
        cause = "{} is {!r} in every training row, so it has no effect to estimate.".format(*lone[0])
        remedy = "Remove it, or set `model.aliased: drop`."
        raise ModelError(place, cause, remedy, public=f"{lone[0][0]} has only one level. {remedy}")
    if fit.aliased and not drop:
        cause = f"The predictors are collinear: in every training row, {dependency(design, fit, triangle, 0)}."
        remedy = "Remove one of these terms, or set `model.aliased: drop`."
        raise ModelError(place, cause, remedy, public="The predictors are collinear.")


def _dimensions(model: Model, triangle: Triangle, centered: bool) -> list[Dimension]:
    """Belsley, Kuh and Welsch 1980, on centred columns of unit length."""
    columns = [column for column in model.fit.columns if column]
    if not columns:
        return []
    matrix = triangle.upper[int(centered and model.design.formula.intercept) :, columns]
    _, sizes, axes = np.linalg.svd(matrix / np.linalg.norm(matrix, axis=0), full_matrices=False)
    parts = (axes / sizes[:, None]) ** 2
    shares, names = parts / parts.sum(axis=0), [model.design.names[column] for column in columns]
    return [
        Dimension(size**2, sizes[0] / size, dict(zip(names, row.tolist(), strict=True)))
        for size, row in zip(sizes[-_DIMENSIONS_KEPT:], shares[-_DIMENSIONS_KEPT:], strict=True)
    ]


def _related(design: Design, sample: Batch) -> dict[str, list[str]]:
    """Squares, logs and products that were made before the data reached us."""
    names = [n.value for n in design.formula.factors if n.op == "name" and not design.levels_of(n)]
    if len(names) < 2:
        return {}
    values = np.array([sample.numbers[name][:: len(sample) // 400 + 1] for name in names]).T
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    standard[:, ~np.isfinite(standard).all(axis=0)] = 0
    related: dict[str, list[str]] = {}

    def unexplained(*predictors: Array) -> Array:
        basis = np.linalg.qr(np.array([np.ones(len(values)), *predictors]).T)[0]
        return np.asarray(1 - ((basis.T @ standard) ** 2).sum(axis=0) / len(values))

    def link(sources: tuple[int, ...], curve: Array) -> None:
        if np.isfinite(curve).all():
            plain = [standard[:, j] for j in sources]
            with_curve = unexplained(*plain, curve)
            for target in map(int, np.flatnonzero(with_curve < 1e-5)):
                if target not in sources and 1e-12 < unexplained(*plain)[target] > 1e3 * with_curve[target]:
                    family = [names[j] for j in (*sources, target)]
                    for name in family:
                        related[name] = [n for n in dict.fromkeys([*related.get(name, []), *family]) if n != name]

    for j, x in enumerate(values.T):
        if len(np.unique(x)) > 5:
            for curve in (standard[:, j] ** 2, x**3, np.log(x), np.sqrt(x), 1 / x):
                link((j,), curve)
    for i, j in combinations(range(len(names) if len(values) > 8 and len(names) <= 40 else 0), 2):
        link((i, j), standard[:, i] * standard[:, j])
    return related


def collinearity(model: Model, triangle: Triangle, centered: bool, sample: Batch) -> Collinearity:
    design, fit = model.design, model.fit
    related, estimable = _related(design, sample), set(fit.columns)
    mains: dict[str, list[int]] = {}
    for span in design.spans:
        name, *others = {name for node in span.factors for name in node.names}
        if not others and not set(related.get(name, ())) & set(mains):
            mains.setdefault(name, [column for column in span.columns if column in estimable])
    plain = solve(triangle, [0] * centered + [c for columns in mains.values() for c in columns], design.shift)
    factors = {
        name: inflation(triangle.upper, plain.inverse, [c for c in columns if c not in plain.aliased], centered)
        for name, columns in mains.items()
    }
    dimensions = _dimensions(model, triangle, centered)
    return Collinearity(
        dimensions[-1].condition_index if dimensions else np.nan,
        dimensions,
        {name: factor for name, factor in factors.items() if factor > HIGH_VIF},
        related,
        [dependency(design, fit, triangle, index) for index in range(len(fit.aliased))],
    )
