"""The effect within subgroups. Those of one column all come from one model, which crosses the focus with it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from regreport import limits
from regreport.analysis.estimation import Fitted, Spec
from regreport.analysis.focus.averages import Groups, over_grid, over_rows
from regreport.analysis.focus.contrasts import Contrast, differences, judged, numeric_means
from regreport.analysis.focus.plan import Plan, focus_plan, has_levels, levels_batch, numbers_batch
from regreport.analysis.questions import Context, question
from regreport.config.expressions import Node, column
from regreport.config.formula import Formula, Term, names_in
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import FEWEST_ROWS, Public
from regreport.errors import ModelError
from regreport.functions.quantiles import blurred
from regreport.model.learning import is_categorical
from regreport.model.study import levels_of
from regreport.wording import say

_MOST_VALUES = 5
"""A number with more is cut at its median."""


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
    standard_errors: Public[str]
    df: Public[int]
    f: Public[float]
    p_value: Public[float]


@dataclass(frozen=True)
class _Crossing:
    name: str
    formula: Formula
    cuts: list[float]
    """For a number, the greatest value of each subgroup but the last."""
    labels: list[str]


def _cuts(name: str, context: Context) -> tuple[list[float], list[str]]:
    values = context.study.sample.numbers[name]
    values = values[np.isfinite(values)]
    distinct = np.unique(values).tolist()
    if len(distinct) <= _MOST_VALUES:
        return distinct[:-1], [context.names.value(name, value) for value in distinct]
    median = float(np.quantile(blurred(values, context.study.fewest_rows), 0.5, method="lower"))
    # Rounded as it will be printed, so that the label is true of every row.
    cut = float(np.floor(median) if context.study.columns[name].date else f"{median:.3g}")
    if not distinct[0] <= cut < distinct[-1] or abs(cut - median) > 0.05 * values.std():
        cut = min(median, distinct[-2])
    value = context.names.value(name, cut)
    return [cut], [say("subgroup_up_to", value=value), say("subgroup_above", value=value)]


def _above(name: str, cut: float) -> Node:
    number = Node("number", value=repr(abs(cut)))
    return Node("I", (Node(">", (column(name), Node("neg", (number,)) if cut < 0 else number)),))


def _with_terms(formula: Formula, terms: list[Term]) -> Formula:
    present = set(map(frozenset, formula.terms))
    return replace(formula, terms=(*formula.terms, *(term for term in terms if frozenset(term) not in present)))


def _crosses(term: Term, focus: str, name: str) -> bool:
    return {focus, name} <= set(names_in(term))


def _crossing(name: str, plan: Plan, context: Context) -> _Crossing:
    """Both main effects are always in its formula, so that the crossed terms are the interaction and no more."""
    formula, focus = context.usage.formula, plan.variable
    own = [node for node in formula.factors if node.names == (focus,)] or [column(focus)]
    cuts, labels = ([], []) if has_levels(name, context) else _cuts(name, context)
    if crossed := [term for term in formula.terms if _crosses(term, focus, name)]:
        apart = [node for term in crossed for node in term if node.names in ((focus,), (name,))]
        return _Crossing(name, _with_terms(formula, [(node,) for node in dict.fromkeys(apart)]), cuts, labels)
    as_in_model = [
        node for node in formula.factors if node.variables == (name,) and is_categorical(node, context.study.columns)
    ]
    others = [_above(name, cut) for cut in cuts] if labels else as_in_model[:1] or [column(name)]
    terms: list[Term] = [*((node,) for node in (*own, *others)), *((a, b) for b in others for a in own)]
    return _Crossing(name, _with_terms(formula, terms), cuts, labels)


@question()
def crossings(context: Context) -> list[_Crossing]:
    plan, settings, sample = context[focus_plan], context.config.focus, context.study.sample
    if not plan or not settings:
        return []
    focused = [term for term in context.usage.formula.terms if plan.variable in names_in(term)]
    partners = [name for name in names_in(node for term in focused for node in term) if name != plan.variable]
    found, total = [], 0
    for name in partners[: limits.SUBGROUP_COLUMNS] if settings.within is None else context.usage.within:
        crossing = _crossing(name, plan, context)
        groups = len(crossing.labels) if not has_levels(name, context) else len(sample.factors[name].counts())
        fits = groups > 1 and (total + groups) * len(plan.pairs) <= limits.SUBGROUP_CONTRASTS
        if fits:
            found.append(crossing)
            total += groups
        elif settings.within is not None:
            raise _refusal(name, groups, (total + groups) * len(plan.pairs))
    return found


def _refusal(name: str, groups: int, contrasts: int) -> ModelError:
    if groups < 2:
        cause = f"{name} does not vary among the rows that are used, so it forms no subgroups."
        return ModelError("focus.within", cause, "Remove it from the list.", public=cause)
    cause = f"With {name} there are {contrasts:,} contrasts in subgroups; the limit is {limits.SUBGROUP_CONTRASTS}."
    return ModelError("focus.within", cause, "List fewer columns, or merge levels.", public=cause)


def subgroup_specs(context: Context) -> list[Spec]:
    main = context.spec
    return [
        Spec(own.formula, main.confidence, errors=main.errors, drops_aliased=True, key="focus.within")
        for own in context[crossings]
        if own.formula != main.formula
    ]


def _by_cuts(name: str, cuts: list[float], batch: Batch) -> Array:
    return np.asarray(np.searchsorted(cuts, batch.numbers[name]))


def _by_level(name: str, levels: tuple[str, ...], batch: Batch) -> Array:
    return batch.factors[name].recode(levels)


def _refuse_few(name: str, counts: Array) -> None:
    """The rows that lack the column count as a subgroup, since they are what two fits differ by."""
    if ((counts > 0) & (counts < FEWEST_ROWS)).any():
        cause = (
            f"Fewer than {FEWEST_ROWS} rows lack {name}, or share a value of it and of the focus. They could be told."
        )
        raise ModelError("focus.within", cause, "Merge levels, or set `focus.within: []`.", public=cause)


def _subgroups(crossing: _Crossing, fitted: Fitted, plan: Plan, context: Context) -> Iterator[Subgroup]:
    name, study, model = crossing.name, fitted.study, fitted.model
    if labels := crossing.labels:
        groups = Groups(len(labels), partial(_by_cuts, name, crossing.cuts))
        values, group = study.sample.numbers[name], groups.of(study.sample)
        typical = numbers_batch(name, np.bincount(group, values, len(labels)) / np.bincount(group, None, len(labels)))
    else:
        levels = levels_of(study.columns[name], study.census)
        labels, typical = list(levels), levels_batch(name, levels, study)
        groups = Groups(len(levels), partial(_by_level, name, levels))
    found = over_rows(model.design, study, plan, groups)
    if context.config.guards_rows:
        _refuse_few(name, np.append(found.counts, context.study.n - study.n))
    for index, label in enumerate(labels):
        rows, sizes = found.rows[index], plan.sizes(found.counts[index])
        if plan.equal:
            rows = over_grid(model.design, study, plan, context[numeric_means], typical[index : index + 1])
        combinations = differences(plan, rows)
        for place, pair in enumerate(plan.pairs):
            if any(sizes.get(plan.values[setting]) == 0 for setting in pair):
                combinations[place] = np.nan  # a model might fill the gap, but no row could bear it out
        for contrast in judged(model, plan, combinations):
            yield Subgroup(
                **vars(contrast),
                variable=name,
                group=label,
                n=int(found.counts[index].sum()),
                n_level=sizes.get(contrast.level),
                n_versus=sizes.get(contrast.versus),
            )


def _interaction(name: str, fitted: Fitted, plan: Plan, in_model: bool) -> Interaction:
    model = fitted.model
    crossed = [span for span in model.design.spans if _crosses(span.factors, plan.variable, name)]
    test = model.inference.test([place for span in crossed for place in span.columns if place in model.fit.columns])
    return Interaction(
        variable=name,
        n=model.fit.n,
        in_model=in_model,
        standard_errors=model.covariance.kind,
        df=test.df,
        f=test.f,
        p_value=test.p_value,
    )


def subgroups(context: Context, plan: Plan, fits: list[Fitted]) -> tuple[list[Subgroup], list[Interaction]]:
    """`fits` are those of `subgroup_specs`."""
    refits = iter(fits)
    effects: list[Subgroup] = []
    tests = []
    for crossing in context[crossings]:
        in_model = crossing.formula == context.spec.formula
        fitted = context.fitted if in_model else next(refits)
        effects += _subgroups(crossing, fitted, plan, context)
        tests.append(_interaction(crossing.name, fitted, plan, in_model))
    return effects, tests
