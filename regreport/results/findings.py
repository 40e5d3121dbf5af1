"""What a careful reader should know, most serious first. The sentences are in `templates/messages/findings.j2`."""

from collections.abc import Iterator
from typing import get_args

from scipy.special import fdtrc

from regreport.model.design import INTERCEPT
from regreport.results.types import Finding, Results, Severity
from regreport.results.verdicts import harm, observation
from regreport.wording import say

CODES = {
    "linearity": "nonlinearity",
    "equal_variance": "unequal_variance",
    "normality": "non_normality",
    "independence": "dependence",
}


def _assumptions(r: Results) -> Iterator[Finding]:
    curved = r.assumptions.linearity.verdict == "problem"
    for name, found in r.assumptions.items():
        if found.verdict == "problem" and not (name == "independence" and found.allowed_for):
            mild = name == "normality" or found.allowed_for or (curved and name == "equal_variance")
            message = say("finding_assumption", seen=observation(name, found, r.names), harm=harm(name, found, r.fit.n))
            yield Finding(CODES[name], "caution" if mild else "serious", message, found.remedy)


def _fit(r: Results) -> Iterator[Finding]:
    fit, slopes = r.fit, r.fit.df_model
    if r.oddities.binary_response:
        yield Finding("binary_response", "serious", say("finding_binary_response"))
    if fit.perfect:
        yield Finding("perfect_fit", "serious", say("finding_perfect_fit", varies=bool(fit.ss_total)))
    elif fit.n < 10 * slopes or fit.df_residual < 10:
        message = say("finding_few_rows", rows=fit.n, coefficients=fit.n - fit.df_residual)
        yield Finding("few_rows", "caution" if fit.n < 5 * slopes or fit.df_residual < 10 else "note", message)
    if r.selection:
        yield Finding("selection", "caution", say("finding_selection"))
    if aliased := r.collinearity.aliased:
        yield Finding("aliased", "note", say("finding_aliased", equations=aliased))
    if inflated := r.collinearity.inflated:
        message = say("finding_collinearity", columns=list(map(r.names.label, inflated)), vif=max(inflated.values()))
        yield Finding("collinearity", "caution", message)
    if fit.standard_errors == "cluster" and fit.df_inference < 39:
        yield Finding("few_clusters", "caution", say("finding_few_clusters", clusters=fit.df_inference + 1))


def _influence(r: Results) -> Iterator[Finding]:
    found = r.influence
    slopes = [item for item in r.sensitivity if item.term != INTERCEPT]
    # A p-value that only drifts across the line is in the table, but is no finding.
    if changed := [item.label for item in slopes if not item.only_drifts and not item.survives_trimming]:
        flagged = [str(row["id"] or row["row"]) for row in found.rows if row["flagged"]]
        names = flagged if len(flagged) == found.flagged else []
        message = say("finding_influential_rows", rows=found.flagged, id=r.model.id, names=names, terms=changed)
        yield Finding("influential_rows", "serious" if found.influential else "caution", message)
    elif found.dominant and r.row_level:
        yield Finding("influential_rows", "caution", say("finding_dominant_row", cooks_d=found.max_cooks_d))
    elif found.dominant:
        yield Finding("influential_rows", "caution", say("finding_dominant_row_withheld"))
    uneven = r.assumptions.equal_variance.verdict == "problem"
    if uneven and (changed := [item.label for item in slopes if not item.survives_hc3]):
        yield Finding("robust_errors", "caution", say("finding_robust_errors", terms=changed), "standard_errors: hc3")
    if found.leverage_one:
        yield Finding("leverage_one", "note", say("finding_leverage_one", rows=found.leverage_one))


def _reversals(r: Results) -> Iterator[Finding]:
    if not r.oddities.reversals:
        return
    by_term = {item.term: item for item in r.coefficients}
    first, *others = r.oddities.reversals
    message = say(
        "finding_sign_reversal",
        term=by_term[first.term].label,
        response=r.names.factor(r.fitted.design.formula.response),
        correlation=first.correlation,
        clear=by_term[first.term].p_value < 1 - r.model.confidence,
        others=[by_term[other.term].label for other in others],
    )
    yield Finding("sign_reversal", "note", message)


def _overfitting(r: Results) -> Iterator[Finding]:
    fit, test = r.fit, r.validation
    if fit.perfect:
        return
    ratio = test.rmse / r.training.rmse if test else 0
    if test and ratio > 1.25 and fdtrc(test.n, fit.df_residual, ratio**2 * fit.df_residual / fit.n) < 0.005:
        code = "finding_overfitting_time" if r.split.method == "time" else "finding_overfitting_test"
        yield Finding("overfitting", "caution", say(code, ratio=ratio))
    elif fit.df_model > 1 and fit.r_squared - max(fit.prediction_r_squared, 0) > 0.15:
        message = say("finding_overfitting_press", fitted=fit.r_squared, left_out=fit.prediction_r_squared)
        yield Finding("overfitting", "caution", message)


def _coverage(r: Results) -> Iterator[Finding]:
    test, level, bins = r.validation, r.model.confidence, r.calibration.bins
    if r.fit.perfect:
        return
    short = [b for b in bins if b.p_value < 0.02 / len(bins) and b.pi_coverage < level - 0.05]
    if test and test.pi_coverage_p_value < 0.005 and test.pi_coverage < level - 0.03:
        message = say("finding_undercoverage", where="test", confidence=level, coverage=test.pi_coverage)
        yield Finding("undercoverage", "caution", message)
    elif short:
        worst = min(short, key=lambda item: item.pi_coverage)
        where = {0: "lowest", len(bins) - 1: "highest"}.get(bins.index(worst), "between")
        message = say(
            "finding_undercoverage", where=where, confidence=level, coverage=worst.pi_coverage, fitted=worst.fitted
        )
        yield Finding("undercoverage", "caution", message)


def _test_rows(r: Results) -> Iterator[Finding]:
    test = r.validation
    if r.fit.perfect:
        return
    if test and test.extrapolations > max(5, test.n / 4):
        own = test.r_squared_own_mean if test.r_squared_own_mean < test.r_squared - 0.1 else None
        message = say("finding_extrapolation", share=test.extrapolations / test.n, own_r_squared=own)
        yield Finding("extrapolation", "caution", message)
    if unscored := r.rows.test - (test.n if test else 0):
        yield Finding("unscored_rows", "note", say("finding_unscored_rows", rows=unscored))


def _data(r: Results) -> Iterator[Finding]:
    odd, label = r.oddities, r.names.label
    missing = [item for item in r.rows.reasons if item.reason == "missing"]
    lost = sum(item.rows for item in missing)
    if (share := lost / (lost + r.rows.train + r.rows.test)) > 0.1:
        worst = label(max(missing, key=lambda item: item.rows).column or "")
        message = say("finding_many_excluded", share=share, column=worst)
        yield Finding("many_excluded", "serious" if share > 0.5 else "caution", message)
    if summaries := sum(source.summary_rows for source in r.sources):
        yield Finding("total_rows", "note", say("finding_total_rows", rows=summaries))
    for item in odd.unmatched_levels:
        message = say("finding_unmatched_level", level=item.level, column=label(item.column), nearest=item.nearest)
        yield Finding("unmatched_level", "caution", message)
    if odd.marker_levels:
        levels = [say("level_in_column", level=level, column=label(name)) for name, level in odd.marker_levels.items()]
        remedy = f"missing: [{', '.join(map(repr, dict.fromkeys(odd.marker_levels.values())))}]"
        yield Finding("marker_level", "note", say("finding_marker_level", levels=levels), remedy)
    for name, spellings in odd.similar_levels.items():
        yield Finding("similar_levels", "note", say("finding_similar_levels", column=label(name), spellings=spellings))
    if odd.repeated_ids and r.model.id and not r.model.cluster:
        message = say("finding_repeated_ids", rows=odd.repeated_ids, column=label(r.model.id))
        yield Finding("repeated_ids", "caution", message, f"cluster: {r.model.id}")


def findings(results: Results) -> list[Finding]:
    rules = (_data, _assumptions, _fit, _influence, _reversals, _overfitting, _coverage, _test_rows)
    found = [finding for rule in rules for finding in rule(results)]
    return sorted(found, key=lambda finding: get_args(Severity).index(finding.severity))
