"""Whether the conclusions depend on the unusual rows, or on the kind of standard error."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from regreport.analysis.estimation import covariance_from, refit
from regreport.analysis.finding import Finding
from regreport.analysis.focus.answer import focus
from regreport.analysis.imputed_fits import is_imputed, pooled_again
from regreport.analysis.influence import influence
from regreport.analysis.questions import Answers, Context, question
from regreport.analysis.setting import row_level, specification
from regreport.data.arrow import Array
from regreport.disclosure import Public, RowLevel
from regreport.errors import RegreportError
from regreport.fields import unsaved
from regreport.model.covariance.sandwich import Errors, allows_for
from regreport.model.design import INTERCEPT
from regreport.model.prediction import Model
from regreport.wording import say


def _hc3(context: Context) -> Errors:
    return Errors("hc3", stands_in=context.spec.errors.stands_in)


@dataclass(frozen=True)
class Sensitivity:
    term: Public[str]
    label: Public[str]
    estimate: Public[float]
    std_error: Public[float]
    p_value: Public[float]
    classical_std_error: Public[float]
    classical_p_value: Public[float]
    hc3_std_error: Public[float]
    hc3_p_value: Public[float]
    trimmed_estimate: RowLevel[float]
    trimmed_p_value: RowLevel[float]
    """The fits with and without some rows can be solved for any of them that is alone in its level."""
    survives_hc3: Public[bool]
    survives_trimming: Public[bool]
    only_drifts: Public[bool] = unsaved()
    """Whether trimming moves the p-value less than fivefold."""
    falls_under_hc3: Public[bool] = unsaved()
    """Whether a clear effect is no longer clear with HC3 errors, and not by a mere drift across the line."""

    @property
    def survives(self) -> bool:
        return self.survives_hc3 and self.survives_trimming

    @property
    def falls_under_trimming(self) -> bool:
        """Whether its conclusion changes without the flagged rows, and not by a mere drift across the line."""
        return not (self.survives_trimming or self.only_drifts)


@question()
def trimmed_model(context: Context) -> Model | None:
    """Without the flagged rows. None where there are none, or too many."""
    model, flagged = context.model, context[influence].flagged_rows
    if not 0 < len(flagged) < model.fit.df:
        return None
    errors = replace(context.spec.errors, kind=model.covariance.kind)
    if not is_imputed(context.study):
        return refit(context.study, model, errors, flagged.tolist())
    try:
        return pooled_again(context.study, model.design, model.confidence, errors, flagged.tolist())
    except RegreportError:  # without those rows, some sets lack a level that others have
        return None


@question()
def hc3_model(context: Context) -> Model:
    if is_imputed(context.study):
        return pooled_again(context.study, context.model.design, context.model.confidence, _hc3(context))
    covariance = covariance_from(context.study, context.model, _hc3(context), context.sums(sensitivity))
    return replace(context.model, covariance=covariance)


def _trimmed(context: Context) -> tuple[Array, Array]:
    """Estimates and p-values."""
    if not (model := context[trimmed_model]):
        undefined = np.full(context.model.design.width, np.nan)
        return undefined, undefined
    found = model.inference.each_coefficient()
    return found.estimate, found.p_value


def _findings(answers: Answers) -> Iterator[Finding]:
    if answers[focus]:  # its own checks judge the contrasts
        return
    found, slopes = answers[influence], [item for item in answers[sensitivity] if item.term != INTERCEPT]
    # A p-value that only drifts across the line is in the table, but is no finding.
    if changed := [item.label for item in slopes if item.falls_under_trimming]:
        flagged = [str(row["id"] or row["row"]) for row in found.rows if row["flagged"]]
        names, id = flagged if len(flagged) == found.flagged else [], answers[specification].id
        message = say("finding_influential_rows", rows=found.flagged, id=id, names=names, terms=changed)
        yield Finding("influential_rows", "serious" if found.influential else "caution", message)
    elif found.dominant and answers[row_level]:
        yield Finding("influential_rows", "caution", say("finding_dominant_row", cooks_d=found.max_cooks_d))
    elif found.dominant:
        yield Finding("influential_rows", "caution", say("finding_dominant_row_withheld"))
    if fallen := [item.label for item in slopes if item.falls_under_hc3]:
        yield Finding("robust_errors", "caution", say("finding_robust_errors", terms=fallen), "standard_errors: hc3")
    elif borderline := [item.label for item in slopes if not item.survives_hc3]:
        yield Finding("robust_errors", "note", say("finding_borderline", terms=borderline))


@question(collect=lambda context: _hc3(context).collect, findings=_findings)
def sensitivity(context: Context) -> list[Sensitivity]:
    model, inference = context.model, context.model.inference
    used = inference.each_coefficient()
    classical = inference.classical().each_coefficient()
    hc3 = context[hc3_model].inference.each_coefficient()
    p, classical_p, hc3_p = used.p_value, classical.p_value, hc3.p_value
    trimmed, trimmed_p = _trimmed(context)
    alpha = 1 - model.confidence
    # HC3 assumes independent rows, so it cannot overturn errors that do not, nor its own more exact form.
    stronger = bool(allows_for(model.covariance)) or model.covariance.kind == "cr2"
    survives_hc3 = stronger | np.isnan(hc3_p + p) | ((hc3_p < alpha) == (p < alpha))
    same = ((trimmed_p < alpha) == (p < alpha)) & ((p >= alpha) | (trimmed * used.estimate > 0))
    moved = trimmed_p / np.where(p == 0, 1e-300, p)
    labels = context.names.coefficients(model.design)
    return [
        Sensitivity(
            term=model.design.names[j],
            label=labels[j],
            estimate=float(used.estimate[j]),
            std_error=float(used.std_error[j]),
            p_value=float(p[j]),
            classical_std_error=float(classical.std_error[j]),
            classical_p_value=float(classical_p[j]),
            hc3_std_error=float(hc3.std_error[j]),
            hc3_p_value=float(hc3_p[j]),
            trimmed_estimate=float(trimmed[j]),
            trimmed_p_value=float(trimmed_p[j]),
            survives_hc3=bool(survives_hc3[j]),
            survives_trimming=bool(np.isnan(trimmed_p[j] + p[j]) or same[j]),
            only_drifts=bool(0.2 < moved[j] < 5),
            falls_under_hc3=bool(not survives_hc3[j] and hc3_p[j] > 3 * p[j]),
        )
        for j in model.fit.columns
        if j in model.design.reported
    ]
