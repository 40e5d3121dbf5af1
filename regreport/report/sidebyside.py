"""The rows of the table that has a column for each model. Their words are in `templates/messages/comparison.j2`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite, nan

from regreport.amounts import formatted
from regreport.analysis.anova import Coefficient
from regreport.config.expressions import Node
from regreport.config.formula import Term, names_in, parse_formula
from regreport.report import across, contrasts, phrases
from regreport.report.digits import places_for, places_off_null, to_places
from regreport.results.types import Results
from regreport.text import fixed, p_value
from regreport.wording import say

_WIDEST_TERM, _MOST_COEFFICIENTS = 15, 60
_CHARACTERS, _GAP = 94, 2
"""Of the cells that fit across a page beside their terms, and between two of them."""
Ends = tuple[float, float, float]
TermKey = frozenset[Node]
"""`a:b` is `b:a`."""


@dataclass(frozen=True)
class Cell:
    text: str = ""
    number: float = nan
    low: float = nan
    high: float = nan
    gap: bool = False
    """Whether it lacks an estimate, or limits, that were asked for."""
    absent: bool = False
    """Whether it says only that the model lacks the term."""


@dataclass(frozen=True)
class Line:
    term: str
    cells: Sequence[Cell] = ()
    """Empty for a heading."""


def shared_places(intervals: Sequence[Ends], null: float) -> int:
    """The same decimals along a row, so that the eye can compare: those that its middle interval calls for."""
    each = sorted(places_for(value - null, (high - low) / 2, 2) for value, low, high in intervals if isfinite(high))
    return each[len(each) // 2] if each else max(places_for(value, value / 100, 1) for value, _, _ in intervals)


def _interval(ends: Ends, places: int, null: float, pattern: str = "") -> Cell:
    estimate, low, high = ends
    if not (isfinite(low) and isfinite(high)):
        return Cell(formatted(to_places(estimate, places), pattern), estimate, gap=True)
    places = places_off_null([low, high], places, null)
    written = (formatted(to_places(value, places), pattern) for value in ends)
    texts = dict(zip(("estimate", "low", "high"), written, strict=True))
    return Cell(say("estimate_with_limits", **texts), number=estimate, low=low, high=high)


def _with_limits(r: Results, what: str) -> Line:
    return Line(say("models_with_limits", what=what, level=phrases.shared(r)["level"]))


def _contrast_lines(r: Results) -> Iterator[Line]:
    everyone = range(len(across.models_of(r)))
    for scale in across.series_by_scale(r):
        yield _with_limits(r, across.scale_name(r, scale[0]))
        for series in scale:
            ends = {place: own.ends for place, own in series.contrasts.items()}
            places = shared_places(list(ends.values()), series.null)
            pattern = r.names.unit(series.response).pattern if series.response else ""
            estimates = {place: _interval(own, places, series.null, pattern) for place, own in ends.items()}
            tests = {place: Cell(p_value(own.p_adjusted), own.p_adjusted) for place, own in series.contrasts.items()}
            yield Line(contrasts.label(r, series.first), [estimates.get(place, Cell()) for place in everyone])
            yield Line(say("models_p"), [tests.get(place, Cell()) for place in everyone])


def _presence_lines(r: Results, heading: str, wanted: Sequence[Term]) -> Iterator[Line]:
    """Terms that come and go together share a line."""
    held = [set(map(frozenset, parse_formula(model.formula).terms)) for model in across.models_of(r)]
    together: dict[tuple[bool, ...], list[str]] = {}
    labels = Counter(map(r.names.term, _terms(r)))
    for term in wanted:
        label = r.names.term(term)
        if labels[label] > 1 and any(node.op == "C" for node in term):
            label = say("models_as_category", label=label)
        together.setdefault(tuple(frozenset(term) in own for own in held), []).append(label)
    if together:
        yield Line(heading)
    for pattern in sorted(together, key=sum, reverse=True):
        cells = [
            Cell(say("models_has_term", present=present), float(present), absent=not present) for present in pattern
        ]
        yield Line(say("models_terms", labels=together[pattern]), cells)


def _absorbed_lines(r: Results) -> Iterator[Line]:
    models = across.models_of(r)
    if names := dict.fromkeys(name for model in models for name in model.absorb):
        yield Line(say("absorbed_effects"))
    for name in names:
        held = [name in model.absorb for model in models]
        yield Line(r.names.label(name), [Cell(say("models_has_term", present=own), float(own)) for own in held])


def _terms(r: Results) -> list[Term]:
    found: dict[TermKey, Term] = {}
    for model in across.models_of(r):
        for term in parse_formula(model.formula).terms:
            found.setdefault(frozenset(term), term)
    return list(found.values())


def _coefficients(r: Results) -> dict[TermKey, dict[object, dict[int, Coefficient]]]:
    """By term, then by the levels of the coefficient, then by model. The intercept is the term with no factors."""
    found: dict[TermKey, dict[object, dict[int, Coefficient]]] = {}
    for place, model in enumerate(across.models_of(r)):
        if not model.design:
            continue
        estimates = dict(zip(model.design.reported, model.estimates, strict=True))
        if 0 in estimates:
            found.setdefault(frozenset(), {}).setdefault((), {})[place] = estimates[0]
        for span in model.design.spans:
            for column, cell in zip(span.columns, span.cells(), strict=True):
                key = frozenset(zip(span.factors, cell, strict=True))
                found.setdefault(frozenset(span.factors), {}).setdefault(key, {})[place] = estimates[column]
    return found


def spelled_out(r: Results) -> dict[TermKey, list[dict[int, Coefficient]]]:
    """The terms whose coefficients are printed: none with a focus, and never one with a great many levels."""
    kept, room = {}, 0 if r.focus else _MOST_COEFFICIENTS
    for term, own in _coefficients(r).items():
        if len(own) <= min(_WIDEST_TERM, room):
            kept[term], room = list(own.values()), room - len(own)
    return kept


def _coefficient_line(by_model: dict[int, Coefficient], responses: Sequence[Node]) -> Line:
    ends = {place: (own.estimate, own.ci_low, own.ci_high) for place, own in by_model.items()}
    cells = [Cell()] * len(responses)
    for place, own in ends.items():
        alike = [other for index, other in ends.items() if responses[index] == responses[place]]
        cells[place] = _interval(own, shared_places(alike, 0), 0)
    return Line(next(iter(by_model.values())).label, cells)


def _fit_lines(r: Results, responses: Sequence[Node]) -> Iterator[Line]:
    models = across.models_of(r)
    yield Line(say("models_fit"))
    if len(set(responses)) > 1:
        yield Line(say("models_response"), [Cell(r.names.factor(own)) for own in responses])
    yield Line(say("models_rows", split=bool(r.rows.test)), [Cell(fixed(own.n, 0), own.n) for own in models])
    yield Line(say("models_r_squared"), [Cell(to_places(own.r_squared, 3), own.r_squared) for own in models])
    if any(own.absorb for own in models):
        shares = [own.within_r_squared for own in models]
        yield Line(say("within_r_squared"), [Cell() if own is None else Cell(to_places(own, 3), own) for own in shares])
    yield Line(say("models_errors"), [Cell(say("errors_name", kind=own.standard_errors)) for own in models])
    if any(own.cluster for own in models):
        names = [Cell(r.names.ways(own.cluster)) if own.cluster else Cell() for own in models]
        yield Line(say("models_clustered_by"), names)
        counts = [Cell(fixed(own.clusters, 0), own.clusters) if own.clusters else Cell() for own in models]
        yield Line(say("models_clusters"), counts)


def lines(r: Results) -> Iterator[Line]:
    """With a focus the other terms are only named, since their coefficients are not effects that were asked about."""
    responses = list(map(across.response_of, across.models_of(r)))
    if r.focus:
        yield from _contrast_lines(r)
        others = [term for term in _terms(r) if names_in(term) != (r.focus.variable,)]
        yield from _presence_lines(r, say("models_adjusted_for"), others)
    else:
        printed = spelled_out(r)
        yield _with_limits(r, say("models_estimate"))
        yield from (_coefficient_line(own, responses) for term in printed.values() for own in term)
        others = [term for term in _terms(r) if frozenset(term) not in printed]
        yield from _presence_lines(r, say("models_further_terms"), others)
    yield from _absorbed_lines(r)
    yield from _fit_lines(r, responses)


def pages_of(whole: Sequence[Line]) -> list[range]:
    """The models, in as few runs as fit across a page, and as even as can be."""
    columns = zip(*(line.cells for line in whole if line.cells), strict=True)
    widths = [max(len(cell.text) for cell in column) + _GAP for column in columns]

    def runs(size: int) -> list[range]:
        return [range(start, min(start + size, len(widths))) for start in range(0, len(widths), size)]

    splits = map(runs, range(1, len(widths) + 1))
    fitting = (own for own in splits if all(sum(widths[place] for place in run) <= _CHARACTERS for run in own))
    return min(fitting, key=len, default=runs(1))


def only(whole: Sequence[Line], models: range) -> list[Line]:
    """Without the lines that say nothing of these models, nor the headings that this leaves bare."""
    cut = (Line(line.term, line.cells[models.start : models.stop]) for line in whole)
    kept = [line for line in cut if not line.cells or any(cell.text and not cell.absent for cell in line.cells)]
    return [line for line, following in zip(kept, [*kept[1:], Line("")], strict=True) if line.cells or following.cells]
