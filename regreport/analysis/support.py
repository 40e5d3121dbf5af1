"""Whether the data hold rows like the two that an effect compares. It is judged on the sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regreport.analysis.effects import Cases, Step
from regreport.data.arrow import Array

_SHARE_REACHED = 0.9
_WIDE_GAP = 0.1  # of the range that two levels cover together
_IN_STEP = 0.999  # rank correlation
_ROWS_RANKED = 400


@dataclass(frozen=True)
class Support:
    cases: Cases

    @cached_property
    def fewest(self) -> int:
        """Fewer rows than this are a few: 5 in a small table, and 20 from 400 rows up."""
        n = self.cases.study.n
        return min(max(5, min(20, n // 20)), n // 2)

    @cached_property
    def _numbers(self) -> dict[str, Array]:
        cases = self.cases
        return {name: cases.study.sample.numbers[name] for name in cases.partners if name not in cases.levels}

    def groups(self, name: str) -> Array:
        """Each row's level, or for a number its quarter."""
        if name in self.cases.levels:
            return self.cases.study.sample.factors[name].recode(self.cases.levels[name])
        values = self._numbers[name]
        edges = [0.5] if self.cases.binary(name) else np.quantile(values, [0.25, 0.5, 0.75])
        return np.searchsorted(edges, values)

    def ends(self, name: str, step: Step) -> Array:
        """Which rows reach its start, and which its end. A slope is the same everywhere, so all rows reach both."""
        if step.kind == "level":
            levels = self.cases.levels[name]
            groups = self.groups(name)
            return np.array([groups == levels.index(str(end)) for end in (step.start, step.end)])
        values = self._numbers[name]
        if step.kind != "range":
            return np.ones((2, len(values)), bool)
        slack = 0.1 * (float(step.end) - float(step.start))  # the ends were rounded
        return np.array([values <= float(step.start) + slack, values >= float(step.end) - slack])

    def rests_on_few(self, name: str, step: Step) -> bool:
        """For a number: nearly every row has the same value, or hardly any reach an end of the step."""
        values = self._numbers[name]
        if len(values) - np.unique(values, return_counts=True)[1].max() < self.fewest:
            return True
        return bool(self.ends(name, step).sum(axis=1).min() < min(self.fewest, len(values) // 5))

    def at_ends(self, name: str, step: Step, partner: str) -> Array:
        """For each group of the partner, its rows at whichever end of the step has fewer."""
        groups = self.groups(partner)
        return np.asarray(np.minimum(*(np.bincount(groups, weights=end) for end in self.ends(name, step))))

    def apart_in(self, name: str, step: Step) -> str | None:
        """A predictor that would have to take values with which an end of the step never occurs."""
        for partner in self.cases.partners[name]:
            if (self.at_ends(name, step, partner)[self.groups(partner)] > 0).mean() < _SHARE_REACHED:
                return partner
        if step.kind != "level" and not self.cases.binary(name):
            return None
        start, end = self.ends(name, step)
        for other, values in self._numbers.items():
            if other != name and start.any() and end.any() and _far_apart(values[start], values[end]):
                return other
        return None

    @cached_property
    def _ranks(self) -> dict[str, Array]:
        """Centred and of length 1, so that a product of two is a rank correlation."""
        ranks = {}
        for name, values in self._numbers.items():
            some = values[:: len(values) // _ROWS_RANKED + 1]
            _, places, counts = np.unique(some, return_inverse=True, return_counts=True)
            if len(counts) > 5:
                centred = (counts.cumsum() - counts / 2)[places] - len(some) / 2
                ranks[name] = centred / np.linalg.norm(centred)
        return ranks

    def in_step_with(self, name: str) -> list[str]:
        """Columns that rise or fall whenever this one does, as its square would, however that was rounded."""
        ranks = self._ranks if name in self._ranks else {}
        return [other for other in ranks if other != name and abs(ranks[name] @ ranks[other]) > _IN_STEP]


def _far_apart(one: Array, other: Array) -> bool:
    """Ranges that merely meet are not: the jump at a threshold is a fair comparison."""
    gap = max(one.min(), other.min()) - min(one.max(), other.max())
    return bool(gap > _WIDE_GAP * (max(one.max(), other.max()) - min(one.min(), other.min())))
