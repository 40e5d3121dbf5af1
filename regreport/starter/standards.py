"""For `init`: the curve and weights for a file of standards."""

from contextlib import suppress

import numpy as np

from regreport.analysis.standard_curves import CurveChoice, best_curve
from regreport.analysis.standards import MOST_ROWS, are_standards
from regreport.errors import RegreportError
from regreport.results.assemble import prepare
from regreport.runs.job import open_job
from regreport.starter.plan import Plan, largest_group


def curve_for(plan: Plan) -> CurveChoice | None:
    """None unless the rows are a series of standards, and the user has left the curve and the split open."""
    config, response = plan.config.model_copy(update={"split": None}), plan.look.response
    model = config.model
    is_open = model.intercept and not (model.weights or model.absorb or config.focus or config.centiles)
    if not is_open or len(plan.kept) != 1 or (plan.look.rows > MOST_ROWS and not config.by):
        return None
    # The config runs without a curve, and then says what is amiss.
    with suppress(RegreportError), open_job(config) as job, np.errstate(all="ignore"):
        study, name = prepare(largest_group(job.scan()), config), plan.kept[0]
        if study.n <= MOST_ROWS and not study.columns[name].categorical and are_standards(study, response, name):
            return best_curve(study, response, name)
    return None
