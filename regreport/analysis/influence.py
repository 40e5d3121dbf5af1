"""Rows that stand out: outliers, and those that pull the estimates."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from regreport.analysis.finding import Finding
from regreport.analysis.focus.answer import focus
from regreport.analysis.observations import Record, dfbetas, observe, records
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.scoring import Vectors, joined
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.disclosure import Public, RowLevel
from regreport.fields import unsaved
from regreport.model.block import Block
from regreport.model.inference import squared_lengths
from regreport.model.prediction import Model
from regreport.wording import say

LISTED = 10
LARGE_COOKS_D = 0.5
_EXTREMES_DRAWN = 40


@dataclass(frozen=True)
class Influence:
    outliers: Public[int]
    """Rows that fail the Bonferroni test of the externally studentised residual."""
    outlier_limit: Public[float]
    outlier_p_value: RowLevel[float]
    exact_leverage: Public[bool]
    """False where absorbed factors have too many levels for it."""
    flagged: Public[int]
    """Outliers, and rows with a large Cook's D."""
    max_cooks_d: RowLevel[float]
    max_leverage: RowLevel[float]
    leverage_one: Public[int]
    leverage_one_rows: RowLevel[list[Record]]
    rows: RowLevel[list[Record]]
    influential: Public[int] = unsaved()
    """Rows with a large Cook's D."""
    dominant: Public[int] = unsaved()
    """Rows with a Cook's D above 1."""
    flagged_rows: RowLevel[Array] = unsaved()
    extremes: RowLevel[Batch] = unsaved()


def outlier_limit(model: Model) -> float:
    return float(-stdtrit(model.fit.df - 1, (1 - model.confidence) / 2 / model.fit.n))


@dataclass(frozen=True)
class _Notable(Vectors):
    """Rows that are flagged, have leverage 1, or are among the most extreme of their block."""

    row: Array
    rstudent: Array
    """Its absolute value."""
    cooks_d: Array
    leverage: Array
    free: Array
    pull: Array
    """Cook's D for the coefficients alone. Thousands of absorbed effects would dilute any row's."""

    def is_flagged(self, limit: float) -> Array:
        return (self.rstudent > limit) | (np.fmax(self.cooks_d, self.pull) > LARGE_COOKS_D)

    def greatest(self, values: Array, count: int) -> Array:
        order = np.lexsort((self.row, -values.astype(np.float32)))[:count]
        return np.asarray(self.row[order[np.isfinite(values[order])]])


def _pull(block: Block) -> Array:
    if not block.model.design.absorbed:
        return block.cooks_d
    slopes = block.basis[:, 1:]
    return np.asarray(block.student**2 * squared_lengths(slopes) / block.free / max(slopes.shape[1], 1))


def _collect(block: Block) -> list[_Notable]:
    rows = _Notable(
        block.batch.row,
        rstudent=np.abs(block.rstudent),
        cooks_d=block.cooks_d,
        leverage=block.leverage,
        free=block.free,
        pull=_pull(block),
    )
    keep = rows.is_flagged(outlier_limit(block.model)) | np.isnan(block.free)
    for values in (rows.rstudent, rows.cooks_d, rows.leverage):
        keep[np.argpartition(-values, min(_EXTREMES_DRAWN, len(values)) - 1)[:_EXTREMES_DRAWN]] = True
    return [rows[keep]]


def _findings(answers: Answers) -> Iterator[Finding]:
    if (rows := answers[influence].leverage_one) and not answers[focus]:
        yield Finding("leverage_one", "note", say("finding_leverage_one", rows=rows))


@question(collect=lambda context: _collect, findings=_findings)
def influence(context: Context) -> Influence:
    model, study, limit = context.model, context.study, outlier_limit(context.model)
    found: _Notable = joined(context.sums(influence))
    through = np.sort(found.row[np.isnan(found.free)])
    listed, named = found.greatest(found.cooks_d, LISTED), through[:LISTED]
    drawn = [found.greatest(values, _EXTREMES_DRAWN) for values in (found.rstudent, found.cooks_d, found.leverage)]
    numbers = np.unique(np.concatenate([named, *drawn]))
    extremes = study.rows.take(numbers)
    flagged = found.row[found.is_flagged(limit)]

    def described(rows: Array) -> list[Record]:
        if not len(rows):
            return []
        batch = extremes[np.searchsorted(numbers, rows)]
        values = observe(model, batch, np.ones(len(rows), bool), np.inf)
        values |= {"flagged": np.isin(rows, flagged), "outlier": np.abs(values["rstudent"]) > limit}
        columns = [column for column in model.fit.columns if column in model.design.reported]
        terms = [model.design.names[column] for column in columns]
        changes = dfbetas(Block(model, batch))[:, columns].tolist()
        pairs = zip(records(model, batch, "train", values), changes, strict=True)
        return [row | {"dfbetas": dict(zip(terms, change, strict=True))} for row, change in pairs]

    largest = np.fmax.reduce(found.rstudent)
    return Influence(
        outliers=int((found.rstudent > limit).sum()),
        outlier_limit=limit,
        outlier_p_value=np.minimum(1, 2 * model.fit.n * stdtr(model.fit.df - 1, -largest)),
        exact_leverage=not model.design.absorbed or model.design.absorbed.has_exact_leverage,
        flagged=len(flagged),
        max_cooks_d=np.fmax.reduce(found.cooks_d),
        max_leverage=min(found.leverage.max(), 1.0),
        leverage_one=len(through),
        leverage_one_rows=described(named),
        rows=described(listed),
        influential=int((found.cooks_d > LARGE_COOKS_D).sum()),
        dominant=int((found.cooks_d > 1).sum()),
        flagged_rows=np.sort(flagged),
        extremes=extremes,
    )
