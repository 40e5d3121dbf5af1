"""Predictors that overlap: exactly, nearly, or because one was computed from another."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from regreport.analysis.aliasing import absorbed_columns, dependency
from regreport.analysis.anova import fit_summary, inflation
from regreport.analysis.finding import Finding
from regreport.analysis.focus.answer import focus
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.setting import specification
from regreport.config.formula import variables_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public
from regreport.model.design import Design
from regreport.model.fit import solve
from regreport.model.prediction import Model
from regreport.model.triangle import Triangle
from regreport.wording import say

HIGH_VIF = 10
_DIMENSIONS_KEPT = 12
_WIDE = 200
_MOST_PAIRED = 40  # columns, since the product of each pair costs a fit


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
    absorbed: Public[list[str]]
    """The labels of coefficients whose columns the absorbed effects explain. They are not among `aliased`."""


def _singular(matrix: Array) -> tuple[Array, Array]:
    """The values, greatest first, and a row for each right vector."""
    if matrix.shape[1] > _WIDE:  # three times as quick, but it loses a value under a millionth of the greatest
        squares, axes = np.linalg.eigh(matrix.T @ matrix)
        if squares[0] > 1e-7 * squares[-1]:
            return np.sqrt(squares[::-1]), axes.T[::-1]
    _, sizes, axes = np.linalg.svd(matrix, full_matrices=False)
    return sizes, axes


def _dimensions(model: Model, triangle: Triangle, centered: bool) -> list[Dimension]:
    """Belsley, Kuh and Welsch 1980, on centred columns of unit length."""
    columns = [column for column in model.fit.columns if column]
    if not columns:
        return []
    matrix = triangle.upper[int(centered and model.design.formula.intercept) :, columns]
    sizes, axes = _singular(matrix / np.linalg.norm(matrix, axis=0))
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
                needs_curve = unexplained(*plain)[target] > max(1e-12, 1e3 * with_curve[target])
                if target not in sources and needs_curve:
                    family = [names[j] for j in (*sources, target)]
                    for name in family:
                        related[name] = [n for n in dict.fromkeys([*related.get(name, []), *family]) if n != name]

    for j, x in enumerate(values.T):
        if len(np.unique(x)) > 5:
            for curve in (standard[:, j] ** 2, x**3, np.log(x), np.sqrt(x), 1 / x):
                link((j,), curve)
    if len(values) > 8 and len(names) <= _MOST_PAIRED:
        for i, j in combinations(range(len(names)), 2):
            link((i, j), standard[:, i] * standard[:, j])
    return related


def _findings(answers: Answers) -> Iterator[Finding]:
    if aliased := answers[collinearity].aliased:
        yield Finding("aliased", "note", say("finding_aliased", equations=aliased))
    inflated, effect = answers[collinearity].inflated, answers[focus]
    if absorbed := answers[collinearity].absorbed:
        factors = list(map(answers.names.label, answers[specification].absorb))
        lost = effect and all(np.isnan(own.estimate) for own in effect.contrasts)
        message = say("finding_absorbed", terms=absorbed, factors=factors)
        yield Finding("absorbed_predictor", "serious" if lost else "note", message)
    if effect and effect.variable in inflated:
        label, vif = answers.names.label(effect.variable), inflated[effect.variable]
        yield Finding("collinearity", "caution", say("finding_focus_determined", column=label, vif=vif))
    elif inflated and not effect:
        labels = list(map(answers.names.label, inflated))
        yield Finding(
            "collinearity", "caution", say("finding_collinearity", columns=labels, vif=max(inflated.values()))
        )


@question()
def absorbed_coefficients(context: Context) -> list[int]:
    return absorbed_columns(context.model.fit, context.fitted.triangle)


@question()
def absorbed_predictors(context: Context) -> list[str]:
    """Those of which the absorbed effects leave nothing."""
    design, gone = context.model.design, set(context[absorbed_coefficients])
    if not gone:
        return []
    left = {name for span in design.spans if set(span.columns) - gone for name in variables_in(span.factors)}
    return [name for name in design.formula.variables if name not in left]


@question(findings=_findings)
def collinearity(context: Context) -> Collinearity:
    model, triangle, centered = context.model, context.fitted.triangle, context[fit_summary].centered
    design, fit = model.design, model.fit
    related, estimable = _related(design, context.study.sample), set(fit.columns)
    mains: dict[str, list[int]] = {}
    for span in design.spans:
        name, *others = variables_in(span.factors)
        if not others and not set(related.get(name, ())) & set(mains):
            mains.setdefault(name, [column for column in span.columns if column in estimable])
    constant = [0] if centered else []
    plain = solve(triangle, [*constant, *(c for columns in mains.values() for c in columns)], design.shift)
    factors = {
        name: inflation(triangle.upper, plain.inverse, [c for c in columns if c not in plain.aliased], centered)
        for name, columns in mains.items()
    }
    dimensions, gone = _dimensions(model, triangle, centered), context[absorbed_coefficients]
    return Collinearity(
        condition_number=dimensions[-1].condition_index if dimensions else np.nan,
        dimensions=dimensions,
        inflated={name: factor for name, factor in factors.items() if factor > HIGH_VIF},
        related=related,
        aliased=[dependency(design, fit, triangle, index) for index, own in enumerate(fit.aliased) if own not in gone],
        absorbed=[label for own, label in enumerate(context.names.coefficients(design)) if own in gone],
    )
