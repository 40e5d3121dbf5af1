"""The evidence on whether the effect is stable."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from regreport.analysis.focus.answer import focus
from regreport.analysis.focus.contrasts import combinations_of
from regreport.analysis.focus.plan import Plan, focus_plan
from regreport.analysis.questions import Context, question
from regreport.analysis.sensitivity import hc3_model, trimmed_model
from regreport.analysis.stability import form
from regreport.analysis.stability.form import Bend, Overlap
from regreport.analysis.stability.tipping import Tipping, tipping_point
from regreport.analysis.stability.variants import Restater, Variant, as_restated
from regreport.data.arrow import Array
from regreport.disclosure import Public, RowLevel
from regreport.model.block import Block
from regreport.model.covariance.sandwich import allows_for


@dataclass(frozen=True)
class Form:
    straight: Public[list[str]] = field(default_factory=list)
    """The numeric predictors that could have been curved."""
    curved: Public[list[str]] = field(default_factory=list)
    """The covariates that were, as far as the rows allow."""
    formula: Public[str | None] = None
    """With those splines."""
    bend: Bend | None = None
    bent_formula: Public[str | None] = None
    """With a spline in the focus too."""
    overlap: Overlap | None = None


@dataclass(frozen=True)
class Stability:
    variants: list[Variant]
    """The reported analysis comes first."""
    largest_pull: RowLevel[float]
    """The most that leaving out one row moves a contrast, in its standard errors. Undefined for a large table."""
    form: Form | None
    """None for a randomised focus, whose effect needs no covariate to be modelled rightly."""
    tipping: Tipping | None
    """Where responses are imputed."""

    def variant(self, name: str) -> Variant | None:
        return next((own for own in self.variants if own.name == name), None)


def _largest_pull(context: Context, combinations: Array, reported: Variant) -> float:
    """DFBETA (Belsley, Kuh and Welsch 1980), of each contrast."""
    model, study = context.model, context.study
    if len(study.sample) < study.n or not context.config.report.row_level:
        return np.nan
    block, errors = Block(model, study.sample), np.array([own.std_error for own in reported.contrasts])
    moves = block.basis @ (combinations @ model.inference.root).T * (block.pearson / block.free)[:, None]
    return float(np.fmax.reduce(np.abs(moves / errors), axis=None))


def _of_same_design(context: Context, restater: Restater, combinations: Array, reported: Variant) -> Iterator[Variant]:
    model, kind = context.model, context.model.covariance.kind
    if trimmed := context[trimmed_model]:
        found = restater.variant("trimmed", trimmed, combinations, reported)
        # The fits with and without some rows can be solved for one of them that is alone in its group.
        yield found if context.config.report.row_level else replace(found, contrasts=[])
    if kind != "classical":
        classical = replace(model, covariance=model.inference.classical().covariance)
        yield restater.variant("classical", classical, combinations, reported)
    if kind not in ("hc3", "cr2") and not allows_for(model.covariance):
        yield restater.variant("hc3", context[hc3_model], combinations, reported)


def _of_other_forms(context: Context, plan: Plan, restater: Restater, reported: Variant) -> tuple[Form, list[Variant]]:
    splines, room, written = form.splines(context), form.room_for_splines(context), context.model.design.formula
    found, variants = Form(straight=list(splines), overlap=form.overlap_of(context, plan)), list[Variant]()
    if not splines or not room:
        return found, variants
    study, own = form.sampled_study(context.study), splines.pop(plan.variable, None)
    chosen = dict(list(splines.items())[: room - bool(own)])
    formula = form.with_splines(written, list(chosen.values()))
    if chosen and (curved := form.fitted_on(context, study, formula)):
        against = reported
        if study.n < context.study.n and (straight := form.fitted_on(context, study, written)):
            against = restater.variant("sample", straight, combinations_of(context, straight.design, study))
            variants.append(against)
        variants.append(restater.variant("curved", curved, combinations_of(context, curved.design, study), against))
        found = replace(found, curved=list(chosen), formula=str(formula))
    if own and (bent := form.fitted_on(context, study, form.with_splines(formula, [own]))):
        found = replace(found, bend=form.bend_of(bent, study, plan), bent_formula=str(bent.design.formula))
    return found, variants


@question()
def stability(context: Context) -> Stability | None:
    plan, effect, model = context[focus_plan], context[focus], context.model
    if not plan or not effect or not model.fit.sse:
        return None
    combinations = combinations_of(context, model.design, context.study)
    restater = Restater.of(plan, model, combinations, effect.contrasts)
    reported = Variant("reported", n=model.fit.n, contrasts=list(map(as_restated, effect.contrasts)))
    shape, others = (None, []) if effect.randomised else _of_other_forms(context, plan, restater, reported)
    return Stability(
        variants=[reported, *_of_same_design(context, restater, combinations, reported), *others],
        largest_pull=_largest_pull(context, combinations, reported),
        form=shape,
        tipping=tipping_point(context, plan, combinations, reported.contrasts),
    )
