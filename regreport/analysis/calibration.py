"""Bias and coverage in each tenth of the fitted values, on rows that the fit did not see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Self

import numpy as np

from regreport.analysis.deciles import deciles, ranking, ranking_value
from regreport.analysis.finding import Finding
from regreport.analysis.focus.answer import focus
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.scoring import Scored
from regreport.analysis.setting import interval_choice, specification
from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.disclosure import Aggregate, Public
from regreport.model.binomial import chance_of_at_most, usual_shares
from regreport.model.block import LEVERAGE_ONE
from regreport.model.inference import critical
from regreport.wording import say

_SMALLEST_BIN = 5


@dataclass(frozen=True)
class Bin:
    n: Public[int]
    fitted: Aggregate[float]
    observed: Aggregate[float]
    bias: Aggregate[float]
    bias_low: Aggregate[float]
    bias_high: Aggregate[float]
    pi_coverage: Aggregate[float]
    pi_coverage_classical: Aggregate[float]
    coverage_low: Public[float]
    coverage_high: Public[float]
    """The range in which a right model's coverage falls, 19 times in 20."""
    p_value: Public[float]


@dataclass(frozen=True)
class Calibration:
    basis: Public[str]
    """`test`, or `leave_one_out` where there are no test rows."""
    bins: list[Bin]
    n: Public[int] = 0
    pi_coverage: Public[float] = np.nan
    pi_coverage_classical: Public[float] = np.nan
    """Of all the rows in the bins. None of them shaped its own interval."""


@dataclass
class _BinSums(Sums):
    """An entry for each bin. w is a row's weight and e its error."""

    n: Array
    covered: Array
    covered_classical: Array
    w: Array
    w_fitted: Array
    w_e: Array
    w2: Array
    w2_e: Array
    w2_e2: Array

    @classmethod
    def of(cls, part: Scored, bins: Array, count: int) -> Self:
        def total(values: Array | None) -> Array:
            return np.bincount(bins, values, count).astype(float)

        w, e = part.weight, part.residual
        return cls(
            n=total(None),
            covered=total(part.covered),
            covered_classical=total(part.covered_classical),
            w=total(w),
            w_fitted=total(w * part.fitted),
            w_e=total(w * e),
            w2=total(w * w),
            w2_e=total(w * w * e),
            w2_e2=total((w * e) ** 2),
        )

    def bin(self, i: int, confidence: float) -> Bin:
        n, fitted, bias = int(self.n[i]), self.w_fitted[i] / self.w[i], self.w_e[i] / self.w[i]
        squares = max(self.w2_e2[i] - 2 * bias * self.w2_e[i] + bias**2 * self.w2[i], 0)
        reach = critical(0.95, n - 1) * np.sqrt(squares * n / (n - 1)) / self.w[i]
        low, high = usual_shares(n, confidence)
        return Bin(
            n=n,
            fitted=fitted,
            observed=fitted + bias,
            bias=bias,
            bias_low=bias - reach,
            bias_high=bias + reach,
            pi_coverage=self.covered[i] / n,
            pi_coverage_classical=self.covered_classical[i] / n,
            coverage_low=low,
            coverage_high=high,
            p_value=float(chance_of_at_most(int(self.covered[i]), n, confidence)),
        )


def _left_out(part: Scored) -> Scored:
    """Each training row as the other rows would have predicted it."""
    assert part.student is not None and part.covered_by_others is not None
    assert part.covered_classical_by_others is not None
    free = 1 - part.distance.astype(float) * part.weight
    deleted = replace(
        part,
        residual=part.residual / free,
        covered=part.covered_by_others,
        covered_classical=part.covered_classical_by_others,
    )
    return deleted[np.isfinite(part.student) & (free > LEVERAGE_ONE)]


def _spaced(edges: Array, ranked: Array, tail: int, rows: int) -> Array:
    """Edges that leave no fewer than `rows` rows in a bin, or between a bin's end and a tail's.

    The means of a tail and of a bin that is one row shorter would give that row by subtraction.
    """
    cuts, kept, last = (tail, len(ranked) - tail), [], 0
    for end in np.searchsorted(ranked, edges, "right"):
        wanted = next((cut for cut in cuts if abs(cut - end) < rows), end)
        end = np.searchsorted(ranked, ranked[wanted - 1], "right")  # ties stay together
        if all(end == cut or abs(end - cut) >= rows for cut in cuts) and last + rows <= end <= len(ranked) - rows:
            kept.append(ranked[end - 1])
            last = end
    return np.array(kept)


@dataclass(frozen=True)
class Shortfall:
    where: str
    """`test` or `left_out` for all rows; otherwise `lowest`, `highest` or `between`."""
    coverage: float
    fitted: float = np.nan


def shortfall(found: Calibration, level: float) -> Shortfall | None:
    """Where the intervals clearly hold too few rows, and by enough to matter."""
    bins = found.bins
    if (
        found.pi_coverage < level - 0.03
        and chance_of_at_most(round(found.pi_coverage * found.n), found.n, level) < 0.005
    ):
        return Shortfall("test" if found.basis == "test" else "left_out", found.pi_coverage)
    ends = {0: "lowest", len(bins) - 1: "highest"}
    short = [
        Shortfall(ends.get(index, "between"), own.pi_coverage, own.fitted)
        for index, own in enumerate(bins)
        if own.pi_coverage < level - 0.05 and own.p_value < (0.005 if index in ends else 0.01 / len(bins))
    ]
    return min(short, key=lambda own: own.coverage, default=None)


def _findings(answers: Answers) -> Iterator[Finding]:
    level, classical = answers[specification].confidence, answers[interval_choice].reason == "requested"
    if short := shortfall(answers[calibration], level):
        fixed = (effect := answers[focus]) and effect.randomised
        remedy = "intervals: auto" if classical and answers[interval_choice].kind == "classical" and not fixed else ""
        yield Finding("undercoverage", "caution", say("finding_undercoverage", confidence=level, **vars(short)), remedy)


@question(findings=_findings)
def calibration(context: Context) -> Calibration:
    model, held_out = context.model, bool(context.fitted.test.n)
    scores = context.fitted.test if held_out else context.fitted.train
    basis, count = "test" if held_out else "leave_one_out", min(10, scores.n // _SMALLEST_BIN)
    if count < 2 or not model.fit.sse or model.fit.df < 2:
        return Calibration(basis, [])
    ranked = ranking(scores, model)
    edges = np.unique(ranked[-(-np.arange(1, count) * scores.n // count) - 1])
    if context.study.fewest_rows > 1:
        tails = context[deciles].test or context[deciles].train
        edges = _spaced(edges, ranked, tails.low.n, context.study.fewest_rows)
    parts = scores if held_out else map(_left_out, scores)
    binned = (
        _BinSums.of(part, np.searchsorted(edges, ranking_value(part.fitted, model)), len(edges) + 1) for part in parts
    )
    sums = reduce(iadd, binned)
    bins, n = [sums.bin(i, model.confidence) for i in np.flatnonzero(sums.n > 1).tolist()], sums.n.sum()
    return Calibration(
        basis,
        bins,
        n=int(n),
        pi_coverage=sums.covered.sum() / n,
        pi_coverage_classical=sums.covered_classical.sum() / n,
    )
