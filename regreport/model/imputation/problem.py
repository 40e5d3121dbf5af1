"""What is to be imputed from what: the training rows, and the columns of the matrix that every regression shares."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, log

import numpy as np

from regreport import limits
from regreport.config.formula import Formula, names_in
from regreport.data.arrow import Array
from regreport.data.aspects import factor_of
from regreport.data.batch import Batch, concatenate
from regreport.data.evaluate import evaluate
from regreport.data.rows import LIGHT
from regreport.data.screening import is_missing
from regreport.data.split import Splitter
from regreport.errors import ModelError
from regreport.model.design import Design, Span
from regreport.model.imputation.groups import Groups
from regreport.model.imputation.variables import Variable, only, read_variable
from regreport.model.learning import learn
from regreport.model.study import Study
from regreport.text import count

PLACE = "model.impute"
RESPONSE = 1
"""The response's column of the matrix, after the ones."""
_FEWEST_VALUES = 5
_AMPLE_VALUES = 100


@dataclass(frozen=True, eq=False)
class Target:
    """A variable with gaps."""

    variable: Variable
    own: Array
    """The columns of the matrix that hold it."""
    spans: list[Span]
    """The interactions, curves and transforms that it is in."""
    changed: Array
    """Its own columns, and then those of its spans."""
    compatible: bool
    """Whether the response enters its draws through the model's density, and not as a predictor."""
    mates: Array | None
    """Where it describes a cluster, the donor for each gap."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The matrix has the ones, the response, each variable and each span; and then what stands for the groups."""

    rows: Batch
    """Every training row, in an order that the file's has no part in."""
    places: Array
    """Where each incomplete row is among them."""
    design: Design
    response: Array
    """On the model's scale."""
    weight: Array | None
    variables: list[Variable]
    spans: list[Span]
    """The model's terms, less the plain main effects."""
    groups: list[Groups]
    targets: list[Target]
    outside_model: list[int]
    """The own columns of predictors that have no plain main effect."""

    def filled_response(self, donors: Mapping[str, Array]) -> Array:
        return self.response[donors.get(self.formula.response.names[0], slice(None))]

    @property
    def formula(self) -> Formula:
        return self.design.formula

    @property
    def base(self) -> int:
        """The number of columns before those of the groups."""
        return RESPONSE + 1 + sum(own.width for own in self.variables) + sum(span.width for span in self.spans)

    @property
    def many_groups(self) -> list[Groups]:
        return [own for own in self.groups if not own.are_few(self.base)]

    @property
    def few_groups(self) -> list[Groups]:
        return [own for own in self.groups if own.are_few(self.base)]

    @property
    def width(self) -> int:
        dummies = sum(len(own.sizes) - 1 for own in self.few_groups)
        return self.base + (self.base - 1) * len(self.many_groups) + dummies + (self.weight is not None)

    @property
    def sweeps(self) -> int:
        """Enough for a chain to forget its start, which fades about as fast as the share of incomplete rows."""
        fewest = 10 if self.many_groups or any(target.compatible for target in self.targets) else 5
        return min(max(ceil(log(0.03) / log(len(self.places) / len(self.rows))), fewest), 40)

    def span_columns(self, spans: Sequence[Span], rows: Batch) -> list[Array]:
        return [own for span in spans for own in self.design.term_columns(span, rows, span.factors)]


def pose(study: Study, lacking: Batch, formula: Formula, *, auxiliary: Sequence[str], cluster: str | None) -> Problem:
    grouping = list(dict.fromkeys(filter(None, (*formula.absorb, cluster))))
    held = {*lacking.numbers, *lacking.factors}
    further = [name for name in auxiliary if name in held and name not in (*formula.names, *grouping, study.weights)]
    names = list(dict.fromkeys((*formula.predictors, *further)))
    _check_size(study.n + len(lacking), len(names) + 2)
    keep = partial(_kept, study.splitter, {*formula.names, *names, study.weights or ""}, grouping)
    rows = concatenate([*study.rows.reduce(partial(_training, study.splitter, keep), LIGHT), keep(lacking)])
    response = evaluate(formula.response, rows)
    order = np.lexsort((response, rows.keys[""]))  # an id may be repeated
    rows = rows[order]

    variables = [read_variable(study.columns[name], rows, formula) for name in names]
    variables = [own for own in variables if own.name in formula.predictors or len(own.observed) >= _FEWEST_VALUES]
    design = learn(replace(formula, absorb=()), study, shifted=False)
    # The incomplete rows may have levels that no complete one has.
    categorical = filter(design.levels_of, formula.factors)
    design = replace(design, levels={str(own): tuple(sorted(factor_of(own, rows).counts())) for own in categorical})
    by_name = {own.name: own for own in variables}
    plain = [span for span in design.spans if _is_plain(span, design, by_name[span.factors[0].names[0]])]
    problem = Problem(
        rows=only(rows, {*names, *formula.response.names}),
        places=np.argsort(order)[len(rows) - len(lacking) :],
        design=design,
        response=response[order],
        weight=rows.numbers[study.weights] if study.weights else None,
        variables=variables,
        spans=[span for span in design.spans if span not in plain],
        groups=[Groups.of(name, rows.keys[name]) for name in grouping],
        targets=[],
        outside_model=[],
    )
    _check_size(len(rows), problem.width)
    problem = _with_targets(problem, main_effects={span.factors[0].names[0] for span in plain})
    return replace(problem, targets=[*problem.targets, *_response_target(problem)])


def _kept(splitter: Splitter, names: Collection[str], grouping: Sequence[str], batch: Batch) -> Batch:
    """The columns that are needed. Each row's identity is the key with no name."""
    return replace(only(batch, names), keys={"": splitter.identity(batch)} | {own: batch.keys[own] for own in grouping})


def _training(splitter: Splitter, keep: partial[Batch], batch: Batch) -> list[Batch]:
    return [keep(batch)[splitter.trains(batch)]]


def _is_plain(span: Span, design: Design, variable: Variable) -> bool:
    """Whether the variable's own columns are the term's, but for their origin and unit."""
    node = span.factors[0]
    is_straight = node.op == "name" or (node.op in ("center", "scale") and node.args[0].op == "name")
    is_logged = any(own.op.startswith("log") and own.names == node.names for own in design.formula.factors)
    if len(span.factors) > 1 or node.aspect:
        return False
    return bool(design.levels_of(node)) or (is_straight and variable.levels <= 2 and not is_logged)


def _with_targets(problem: Problem, main_effects: Collection[str]) -> Problem:
    widths = [own.width for own in problem.variables] + [span.width for span in problem.spans]
    blocks = np.split(np.arange(RESPONSE + 1, problem.base), np.cumsum(widths)[:-1])
    of_spans = dict(zip(problem.spans, blocks[len(problem.variables) :], strict=True))
    targets, outside = [], []
    for variable, own in zip(problem.variables, blocks, strict=False):
        is_predictor = variable.name in problem.formula.predictors
        if is_predictor and variable.name not in main_effects:
            outside += own.tolist()
        if not len(variable.gaps):
            continue
        if is_predictor:
            _check_observed(variable)
        _check_levels(variable, problem.width)
        spans = [span for span in problem.spans if variable.name in names_in(span.factors)]
        target = Target(
            variable,
            own=own,
            spans=spans,
            changed=np.concatenate([own, *(of_spans[span] for span in spans)]),
            # With weights, how much the response says about a predictor differs from row to row.
            compatible=bool(spans) or (is_predictor and problem.weight is not None),
            mates=_mates(variable, problem.groups) if is_predictor else None,
        )
        targets.append(target)
    return replace(problem, targets=targets, outside_model=outside)


def _response_target(problem: Problem) -> list[Target]:
    """It is matched on the model's scale, from the model's terms and the auxiliary columns."""
    name, own = problem.formula.response.names[0], np.array([RESPONSE])
    if not (lacks := is_missing(problem.rows, name)).any():
        return []
    variable = Variable(name, np.flatnonzero(lacks), np.flatnonzero(~lacks), score=problem.response, levels=0)
    _check_observed(variable)
    for predictor in (own for own in problem.variables if own.levels and own.name in problem.formula.predictors):
        informative = np.intersect1d(predictor.observed, variable.observed)
        if len(np.unique(predictor.score[informative])) < predictor.levels:
            cause = f"At some level of {predictor.name} no row has a value of {name}, so its effect would be made up."
            raise _refusal(cause, "Filter out that level or merge it with another")
    return [Target(variable, own=own, spans=[], changed=own, compatible=False, mates=None)]


def _mates(variable: Variable, groups: Sequence[Groups]) -> Array | None:
    for own in groups:
        if (mates := own.mates(variable)) is None:
            continue
        if (mates < 0).any():
            cause = f"{variable.name} has one value for each {own.name}, and some lack it in every row."
            raise _refusal(f"{cause} regreport imputes rows, not whole groups.", "Leave it out of the model")
        return mates
    return None


def _refusal(cause: str, remedy: str) -> ModelError:
    remedy = f"{remedy}, or remove `impute`."
    return ModelError(PLACE, cause, remedy, public=f"{cause} {remedy}")


def _check_size(rows: int, columns: int) -> None:
    remedy = "Use fewer terms, levels or auxiliary columns"
    if columns > limits.IMPUTATION_COLUMNS:
        raise _refusal(f"It needs {columns:,} columns; the limit is {limits.IMPUTATION_COLUMNS:,}.", remedy)
    if rows * columns > limits.IMPUTATION_CELLS:
        cause = f"It would hold {rows:,} rows by {columns:,} columns; the limit is {limits.IMPUTATION_CELLS:,} cells."
        raise _refusal(cause, f"{remedy}, or fewer rows")


def _check_observed(variable: Variable) -> None:
    values, gaps = len(variable.observed), len(variable.gaps)
    if values < min(max(_FEWEST_VALUES, gaps / 9), _AMPLE_VALUES):
        cause = f"{variable.name} has too few values to impute its {count(gaps, 'gap')} from."
        raise _refusal(cause, "Leave it out of the model")


def _check_levels(variable: Variable, columns: int) -> None:
    most = limits.IMPUTED_LEVEL_COEFFICIENTS
    if (coefficients := variable.width * (columns - variable.width)) > most:
        cause = f"To impute the {variable.levels:,} levels of {variable.name} takes {coefficients:,} coefficients"
        raise _refusal(f"{cause}; the limit is {most:,}.", "Merge its levels or leave it out")
