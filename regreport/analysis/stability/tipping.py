"""How wrong the imputed responses would have to be to change a conclusion."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regreport.analysis.focus.plan import Plan
from regreport.analysis.questions import Context
from regreport.analysis.stability.variants import Restated
from regreport.data.arrow import Array
from regreport.disclosure import Public
from regreport.model.block import Block
from regreport.model.study import is_complete


@dataclass(frozen=True)
class Tipping:
    group: Public[str]
    shift: Public[float]
    """Added to each of that group's imputed responses, it brings a limit of a contrast to zero."""


def tipping_point(context: Context, plan: Plan, combinations: Array, contrasts: Sequence[Restated]) -> Tipping | None:
    """A contrast is linear in the responses, and its interval is taken to keep its width.

    It is the nearest for a clear contrast, or if none is clear, for any.
    """
    model, study, observed = context.model, context.study, context.observed.sample
    lacking = observed.row[~is_complete(observed, model.design.formula.response.names)]
    if plan.kind != "levels" or not len(lacking):
        return None
    rows = study.sample[np.isin(study.sample.row, lacking)]
    pulls = Block(model, rows).basis @ (combinations @ model.inference.root).T * study.n / len(study.sample)
    groups, found = plan.group_of(rows), list[tuple[bool, float, Tipping]]()
    for pair, contrast, pull in zip(plan.pairs, contrasts, pulls.T, strict=True):
        limit = min(contrast.ci_low, contrast.ci_high, key=abs)
        for group in pair:
            members = groups == group
            if members.sum() >= study.fewest_rows and np.isfinite(shift := -limit / pull[members].sum()):
                found.append((not contrast.side, abs(shift), Tipping(plan.levels[group], float(shift))))
    return min(found, key=lambda own: own[:2])[2] if found else None
