"""What only a fit can show of the columns: leaks, idleness, aliasing, and whatever keeps the model from running."""

import re
from dataclasses import replace

import numpy as np

from regreport.analysis.accounting import exclusions
from regreport.analysis.aliasing import absorbed_columns, dependency
from regreport.analysis.identities import Kind, Leak
from regreport.analysis.leaks import leaks_in
from regreport.config.loading import SETTING
from regreport.data.scan import Table
from regreport.errors import DataError
from regreport.model.fit import factorise, solve
from regreport.model.learning import learn
from regreport.model.study import Study
from regreport.results.assemble import prepare
from regreport.runs.job import open_job
from regreport.starter.earning import MOST_PREDICTORS, earning
from regreport.starter.plan import Plan, largest_group
from regreport.starter.profiles import NONE, Fill, unusable_focus
from regreport.text import fold, listing

_LEAKS: dict[Kind, str] = {
    "copy": "it is a copy of {response}",
    "log": "it is the log of {response}",
    "exp": "{response} is its log",
    "root": "it is the square root of {response}",
    "square": "it is the square of {response}",
    "inverse": "it is the reciprocal of {response}",
    "score": "it is {response} as a standard score",
    "bands": "it is {response} cut into bands",
    "sum": "{response} is a sum, difference or mean of {columns}",
    "product": "{response} is a product or ratio of {columns}",
}
_RATE_NAME = re.compile(r"(?i:(^|[\W_])per([\W_]|$)|pct|percent|%|ratio([\W_]|$))|[a-z]Per[A-Z0-9]")


def _blamed(leak: Leak, response: str) -> list[str]:
    """A price per area was made from the price, and the area was not. Only their names can show that."""
    derived = [name for name in leak.columns if fold(response) in fold(name) or _RATE_NAME.search(name)]
    return derived if leak.kind == "product" and derived else leak.columns


def _without_leaks(plan: Plan, table: Table, study: Study) -> Plan:
    response, reasons = plan.look.response, dict[str, str]()
    for leak in leaks_in(table.usage.formula, study):
        why = "gives the response away: " + _LEAKS[leak.kind].format(response=response, columns=listing(leak.columns))
        reasons |= {name: " ".join(why.split()) for name in _blamed(leak, response) if name != plan.look.focus}
    return plan.without(reasons)


def _without_gaps(plan: Plan, table: Table, study: Study) -> Plan:
    gaps = [item for item in exclusions(table) if item.column in plan.kept]
    if sum(item.rows for item in gaps) <= table.tally.read / 2:
        return plan
    return plan.without({str(gaps[0].column): "with the others, its gaps would lose over half of the rows"})


def _without_pooled_away(plan: Plan, table: Table, study: Study) -> Plan:
    return plan.without({name: "nearly constant" for name in study.repairs.constant if name in plan.kept})


def _with_none(plan: Plan) -> set[str]:
    return {name for name, fill in plan.fills.items() if fill.value == NONE}


def _narrowed(plan: Plan, table: Table, study: Study) -> Plan:
    formula = table.usage.formula
    if plan.is_narrowed or len(plan.kept) <= MOST_PREDICTORS or plan.look.focus or formula.absorb:
        return plan
    declared = set(map(fold, plan.given["variables"]))
    chosen = earning(formula, study, [name for name in plan.kept if fold(name) in declared], _with_none(plan))
    idle = {name: "adds little to the others" for name in plan.kept if name not in chosen}
    return replace(plan.without(idle), is_narrowed=True)


def _without_aliased(plan: Plan, table: Table, study: Study) -> Plan:
    design, kept = learn(table.usage.formula, study), plan.kept
    owner = {column: span.factors[0].names[0] for span in design.spans for column in span.columns}
    if len(kept) > 1 and design.width > study.n / 2:
        late = (owner[column] for column in range(max(study.n // 2, 2), design.width))
        return plan.without({name: "too many terms for these rows" for name in late if name != kept[0]})
    triangle = factorise([design], study)[0].merged()
    fit = solve(triangle, design.offered, design.shift)
    reasons = {owner[own]: f"aliased: {dependency(design, fit, triangle, k)}" for k, own in enumerate(fit.aliased)}
    reasons |= {owner[own]: "the fixed effects absorb it" for own in absorbed_columns(fit, triangle)}
    # A house without a garage lacks its type and its finish, and one level is enough to say so.
    if repeated := _with_none(plan) & reasons.keys():
        fill = Fill("mode", "another column already marks the rows with its gaps")
        return replace(plan, fills=plan.fills | dict.fromkeys(repeated, fill))
    return plan.without(reasons)


def _improved(plan: Plan) -> Plan:
    """After the first step that changes anything, since the later ones would need the rows read anew."""
    config = plan.config
    try:
        with open_job(config) as job, np.errstate(all="ignore"):
            table = largest_group(job.scan())
            study = prepare(table, config)
            steps = (_without_gaps, _without_leaks, _without_pooled_away, _narrowed, _without_aliased)
            return next((other for step in steps if (other := step(plan, table, study)) != plan), plan)
    except DataError as error:
        blamed = [
            name
            for name in plan.kept
            if error.place.endswith(f"column {name}") or re.search(rf"(missing|^) ?{re.escape(name)}\b", error.cause)
        ]
        if not blamed or SETTING.search(error.remedy):  # once the user has settled it, the column can stay
            raise
        return plan.without({blamed[0]: error.cause.rstrip(".")})


def screened(plan: Plan) -> Plan:
    """With enough columns left out for the model to run, and to be worth running."""
    while (other := _improved(plan)) != plan:
        if (focus := plan.look.focus) and (why := other.verdicts[focus]):
            raise unusable_focus(focus, f"cannot be fitted ({why})")
        plan = other
    return plan
