"""Reference limits: the centile charts and tables, and how they do on rows that did not shape them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from regreport.analysis.centiles.charted import ROWS_FOR_CHART, Charted, Group
from regreport.analysis.centiles.check import Band, bands_of, judged, shares_of
from regreport.analysis.effects import Value
from regreport.analysis.interval_choice import unseen_z
from regreport.analysis.questions import Context, question
from regreport.analysis.views import POINTS_DRAWN, Cloud
from regreport.config.weights import WeightRule
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.fields import unsaved
from regreport.functions.quantiles import blurred
from regreport.model.block import Block

_POINTS, _MOST_STEPS = 120, 20
_ROWS_FOR_SHARE, _ROWS_FOR_VERDICT = 20, 100


@dataclass(frozen=True)
class Entry:
    at: Public[float]
    others: Public[dict[str, Value]]
    values: Public[list[float]]
    """For each of the levels, in the response's own units."""


@dataclass(frozen=True, kw_only=True)
class Chart:
    given: Public[dict[str, Value]]
    n: Public[int]
    table: list[Entry]
    x: Public[Array] = unsaved()
    curves: Public[Array] = unsaved()
    rows: Cloud = unsaved()


@dataclass(frozen=True, kw_only=True)
class Centiles:
    along: Public[str]
    levels: Public[list[float]]
    calibrated: Public[bool]
    """False where the rows are too few, and the centiles are those of t."""
    status: Public[Literal["holds", "doubtful", "unchecked"]]
    typical: Public[list[str]]
    """The numbers that are at their mean for each value of `along`."""
    held: Public[list[str]]
    """The categories that are at their commonest level there."""
    uncharted: Public[int]
    """How many combinations of levels have too few rows for a chart."""
    dependent: Public[bool]
    """Whether rows come in clusters or in a series, so that binomial limits are too narrow."""
    charts: list[Chart]
    bands: list[Band]


def round_values(low: float, high: float) -> Array:
    """The multiples of 1, 2 or 5 times a power of ten that lie between the two."""
    if high <= low:
        return np.array([low])
    power = int(np.floor(np.log10((high - low) / _MOST_STEPS)))
    step = next(own * 10.0**power for own in (1, 2, 5, 10) if (high - low) / (own * 10.0**power) <= _MOST_STEPS + 2)
    return np.asarray(np.round(np.arange(np.ceil(low / step - 1e-9), high / step + 1e-9) * step, 1 - power) + 0.0)


def _chart(block: Block, charted: Charted, group: Group, along: str, levels: list[float], fewest_rows: int) -> Chart:
    model, x = block.model, block.batch.numbers[along][group.rows]
    low, high = np.quantile(blurred(x, fewest_rows), [0.001, 0.999], method="nearest")
    steps = round_values(low, high)
    if (x == np.round(x)).all() and (steps == np.round(steps)).any():  # ages in whole years have no halves
        steps = steps[steps == np.round(steps)]
    places = np.r_[steps, np.linspace(low, high, _POINTS)]
    batch, others = charted.at(group, places)
    # A rule in the model's own columns gives each place its weight exactly.
    by_rule = isinstance(model.weights, WeightRule) and set(model.weights.node.names) <= set(model.design.formula.names)
    weight = None if by_rule else np.exp(charted.typical(group, np.log(block.weight), places))
    outlook = model.outlook_for(batch, model.design.matrix(batch, response=False), weight)
    values = model.at_centiles(outlook, levels)
    drawn = slice(POINTS_DRAWN)  # the rows are in the order of their hash
    return Chart(
        given=group.given,
        n=len(group.rows),
        table=[Entry(float(at), others[row], values[:, row].tolist()) for row, at in enumerate(steps)],
        x=places[len(steps) :],
        curves=values[:, len(steps) :],
        rows=Cloud(x[drawn], model.in_own_units(block.observed[group.rows][drawn])),
    )


def _bands(context: Context, x: Array, z: Array, groups: list[Group], levels: list[float]) -> list[Band]:
    known = np.isfinite(z)
    if known.sum() < _ROWS_FOR_SHARE:
        return []
    bands = bands_of(x[known], z[known], levels, context.study.fewest_rows)
    for group in groups if len(groups) > 1 else []:
        if len(own := z[group.rows][known[group.rows]]) >= _ROWS_FOR_SHARE:
            bands.append(Band("group", len(own), shares_of(own, levels), given=group.given))
    bands.append(Band("all", int(known.sum()), shares_of(z[known], levels)))
    tested = context.model.centile(context.study.test_sample)[0]
    if len(tested := tested[np.isfinite(tested)]) >= _ROWS_FOR_SHARE:
        bands.append(Band("test", len(tested), shares_of(tested, levels)))
    return judged(bands)


@question()
def centiles(context: Context) -> Centiles | None:
    if not (context.config.centiles and (along := context.usage.along)):
        return None
    model, study, levels = context.model, context.study, sorted(set(context.config.centiles.levels))
    block, z = unseen_z(model, study, context.fitted.cross_fit)
    charted = Charted(model.design, block.batch, along, study.fewest_rows)
    groups = [own for own in charted.groups if len(own.rows) >= ROWS_FOR_CHART or not own.given]
    bands = _bands(context, block.batch.numbers[along], z, groups, levels)
    off = any(share.off for band in bands for share in band.shares)
    return Centiles(
        along=along,
        levels=levels,
        calibrated=bool(model.intervals.reference),
        status="doubtful" if off else "holds" if np.isfinite(z).sum() >= _ROWS_FOR_VERDICT else "unchecked",
        typical=charted.numbers,
        held=charted.held,
        uncharted=len(charted.groups) - len(groups),
        dependent=bool(study.splitter.group or study.splitter.time),
        charts=[_chart(block, charted, own, along, levels, study.fewest_rows) for own in groups],
        bands=bands,
    )
