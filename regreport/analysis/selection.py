"""Choosing whole terms by an information criterion, from a triangle alone."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from regreport import limits
from regreport.config.schema import Selection
from regreport.disclosure import Public
from regreport.errors import ConfigError
from regreport.model.design import Design
from regreport.model.fit import solve
from regreport.model.likelihood import aic, bic
from regreport.model.triangle import Triangle, upper_of
from regreport.text import fold, suggest

Subset = frozenset[int]


@dataclass(frozen=True)
class Step:
    action: Public[str]
    """`start`, `add` or `drop`; `best` for the best subset of its size."""
    terms: Public[list[str]]
    coefficients: Public[int]
    r_squared: Public[float]
    criterion: Public[float]
    cp: Public[float]


@dataclass(frozen=True)
class Selected:
    method: Public[str]
    criterion: Public[str]
    kept: Public[list[str]]
    dropped: Public[list[str]]
    steps: list[Step]


class Search:
    def __init__(self, design: Design, triangle: Triangle, settings: Selection) -> None:
        self.design, self.n, self.settings = design, triangle.n, settings
        self.criterion = settings.criterion or ("cp" if settings.method == "best" else "aic")
        spans = design.spans
        most = limits.BEST_SUBSET_TERMS if settings.method == "best" else limits.STEPWISE_TERMS
        if len(spans) > most:
            cause = f"There are {len(spans)} terms; the limit for this method is {most}."
            raise ConfigError("model.selection", cause, "Offer fewer terms.")
        # A term needs its margins, and a power needs the plain variable.
        parts = [{node for factor in span.factors for node in factor.walk()} for span in spans]
        self.needs = [
            frozenset(j for j, other in enumerate(spans) if j != i and set(other.factors) <= parts[i])
            for i in range(len(spans))
        ]
        places = {fold(span.name): index for index, span in enumerate(spans)}
        for name in settings.keep:
            if fold(name) not in places:
                remedy = suggest(name, (span.name for span in spans))
                raise ConfigError("model.selection.keep", f"There is no term {name!r}.", remedy)
        kept = [places[fold(name)] for name in settings.keep]
        self.fixed, self.all = (
            frozenset(kept).union(*(self.needs[i] for i in kept)),
            frozenset(range(len(spans))),
        )
        self.full = solve(triangle, design.offered, design.shift)
        self.triangle = triangle
        self.sse = cache(self._sse)

    def columns(self, subset: Subset) -> list[int]:
        wanted = {0, *(column for index in subset for column in self.design.spans[index].columns)}
        return [column for column in self.full.columns if column in wanted]

    def _sse(self, subset: Subset) -> tuple[float, int]:
        columns = self.columns(subset)
        return float(upper_of(self.triangle.upper[:, [*columns, -1]])[-1, -1] ** 2), len(columns)

    def measure(self, subset: Subset, criterion: str = "") -> float:
        sse, p = self.sse(subset)
        p += self.full.absorbed
        floor = 1e-24 * self.sse(frozenset())[0]  # among perfect fits the smallest wins
        if (criterion := criterion or self.criterion) == "cp":
            return float(max(sse, floor) * self.full.df / np.float64(max(self.full.sse, floor)) - self.n + 2 * p)
        return (aic if criterion == "aic" else bic)(max(sse, floor), p, self.triangle)

    def step(self, action: str, terms: Subset, subset: Subset) -> Step:
        sse, p = self.sse(subset)
        names = [self.design.spans[index].name for index in sorted(terms)]
        share = 1 - sse / np.float64(self.sse(frozenset())[0])
        return Step(
            action, names, p - bool(self.design.absorbed), share, self.measure(subset), self.measure(subset, "cp")
        )

    def stepwise(self) -> tuple[Subset, list[Step]]:
        method = self.settings.method
        current = self.all if method == "backward" else self.fixed
        steps = [self.step("start", current, current)]
        while True:
            add = [i for i in self.all - current if self.needs[i] <= current and method != "backward"]
            drop = [
                i for i in current - self.fixed if method != "forward" and not any(i in self.needs[j] for j in current)
            ]
            best = min((current ^ {i} for i in sorted(add + drop)), key=self.measure, default=current)
            if not self.measure(best) < self.measure(current) - 1e-9:
                return current, steps
            steps.append(self.step("add" if best > current else "drop", best ^ current, best))
            current = best

    def best(self) -> tuple[Subset, list[Step]]:
        """Branch and bound (Furnival and Wilson 1974): no subset fits better than its superset."""
        leaders: dict[int, Subset] = {}

        def record(size: int) -> float:
            return self.sse(leaders[size])[0] if size in leaders else np.inf

        def visit(subset: Subset, optional: list[int]) -> None:
            sse, size = self.sse(subset)
            if sse < record(size) and all(self.needs[i] <= subset for i in subset):
                leaders[size] = subset
            smallest = len(self.columns(subset.difference(optional)))
            if any(sse < record(smaller) for smaller in range(smallest, size)):
                optional = sorted(optional, key=lambda i: -self.sse(subset - {i})[0])
                for place in reversed(range(len(optional))):
                    visit(subset - {optional[place]}, optional[place + 1 :])

        visit(self.all, sorted(self.all - self.fixed))
        subsets = [leaders[size] for size in sorted(leaders)]
        return min(subsets, key=self.measure), [self.step("best", subset, subset) for subset in subsets]

    def run(self) -> tuple[Subset, Selected]:
        subset, steps = self.best() if self.settings.method == "best" else self.stepwise()
        kept, dropped = ([self.design.spans[i].name for i in sorted(side)] for side in (subset, self.all - subset))
        return subset, Selected(self.settings.method, self.criterion, kept, dropped, steps)
