"""What a careful reader should know, most serious first. docs/report.md lists the codes."""

from collections.abc import Iterator
from typing import get_args

from scipy.special import fdtrc

from regreport.model.names import in_sentence
from regreport.results.types import Finding, Results, Severity
from regreport.results.verdicts import harm, observation
from regreport.text import brief, count, listing, number, percent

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
            message = f"{observation(name, found, r.names)} {harm(name, found, r.fit.n)}"
            yield Finding(CODES[name], "caution" if mild else "serious", message, found.remedy)


def _fit(r: Results) -> Iterator[Finding]:
    fit, slopes = r.fit, r.fit.df_model
    if r.oddities.binary_response:
        message = (
            "The response takes only two values, so prediction intervals mean little. Logistic regression suits it."
        )
        yield Finding("binary_response", "serious", message)
    if fit.perfect:
        cause = "A predictor may be a copy of the response, or part of it." if fit.ss_total else "It never varies."
        yield Finding("perfect_fit", "serious", f"The response is fitted exactly, so nothing can be tested. {cause}")
    elif fit.n < 10 * slopes or fit.df_residual < 10:
        message = (
            f"With {count(fit.n, 'row')} for {count(fit.n - fit.df_residual, 'coefficient')}, "
            "the estimates are fragile."
        )
        yield Finding("few_rows", "caution" if fit.n < 5 * slopes or fit.df_residual < 10 else "note", message)
    if r.selection:
        message = "The terms were chosen from these rows, so the p-values and intervals are optimistic."
        yield Finding("selection", "caution", message)
    if aliased := r.collinearity.aliased:
        message = f"{count(len(aliased), 'coefficient')} cannot be estimated, because {listing(aliased, 2)}."
        yield Finding("aliased", "note", message)
    if inflated := r.collinearity.inflated:
        message = (
            f"The other predictors largely determine {listing(map(r.names.label, inflated), 3)} (VIF up to "
            f"{number(max(inflated.values()), 2)}). Their separate effects are uncertain; predictions are not harmed."
        )
        yield Finding("collinearity", "caution", message)
    if fit.standard_errors == "cluster" and fit.df_inference < 39:
        message = f"With only {fit.df_inference + 1} clusters, clustered standard errors tend to be too small."
        yield Finding("few_clusters", "caution", message)


def _conclusions(r: Results) -> Iterator[Finding]:
    slopes = [item for item in r.sensitivity if item.term != "Intercept"]
    # A p-value that only drifts across the line is in the table, but is no finding.
    moved = [item for item in slopes if not item.only_drifts]
    if changed := [in_sentence(item.label) for item in moved if not item.survives_trimming]:
        flagged = [str(row["id"] or row["row"]) for row in r.influence.rows if row["flagged"]]
        which = f" ({r.model.id or 'row'} {listing(flagged, 3)})" if len(flagged) == r.influence.flagged else ""
        message = (
            f"Without {count(r.influence.flagged, 'unusual row')}{which}, "
            f"the conclusion on {listing(changed, 3)} changes."
        )
        yield Finding(
            "influential_rows",
            "serious" if r.influence.influential else "caution",
            f"{message} Check the values.",
        )
    elif r.influence.dominant:
        size = number(r.influence.max_cooks_d, 2) if r.row_level else "above 1"
        message = f"A row pulls the estimates strongly (Cook's D {size}). Check its values."
        yield Finding("influential_rows", "caution", message)
    uneven = r.assumptions.equal_variance.verdict == "problem"
    if uneven and (changed := [in_sentence(item.label) for item in slopes if not item.survives_hc3]):
        message = f"With robust standard errors the conclusion on {listing(changed, 3)} changes."
        yield Finding("robust_errors", "caution", message, "standard_errors: hc3")
    if r.influence.leverage_one:
        message = (
            f"The fit passes exactly through {count(r.influence.leverage_one, 'row')}, as it does when a level "
            "has one member. Nothing can check the estimates that rest on such a row."
        )
        yield Finding("leverage_one", "note", message)
    by_term = {item.term: item for item in r.coefficients}
    for reversal in r.oddities.reversals[:1]:
        item, (alone, adjusted) = (
            by_term[reversal.term],
            ("higher", "lower")[:: 1 if reversal.correlation > 0 else -1],
        )
        clear = item.p_value < 1 - r.model.confidence
        message = (
            f"Taken alone, {in_sentence(item.label)} goes with {alone} "
            f"{r.names.factor(r.fitted.design.formula.response)} "
            f"(r\xa0=\xa0{number(reversal.correlation, 2)}). With the other predictors fixed the sign reverses, to "
            f"{adjusted}{'' if clear else ', though not clearly'}. Quote it only as an adjusted effect."
        )
        others = listing((in_sentence(by_term[other.term].label) for other in r.oddities.reversals[1:]), 4)
        yield Finding("sign_reversal", "note", message + (f" The sign also reverses for {others}." if others else ""))


def _prediction(r: Results) -> Iterator[Finding]:
    fit, test, level = r.fit, r.validation, r.model.confidence
    if fit.perfect:
        return
    ratio = test.rmse / r.training.rmse if test else 0
    if test and ratio > 1.25 and fdtrc(test.n, fit.df_residual, ratio**2 * fit.df_residual / fit.n) < 0.005:
        cause = "the relation may have changed over time" if r.split.method == "time" else "expect the larger figure"
        yield Finding(
            "overfitting",
            "caution",
            f"Errors are {number(ratio, 2)} times as large on test rows as on training rows: {cause}.",
        )
    elif fit.df_model > 1 and fit.r_squared - max(fit.prediction_r_squared, 0) > 0.15:
        message = (
            f"R² is {number(fit.r_squared, 2)}, but {number(fit.prediction_r_squared, 2)} for rows left out of the fit."
        )
        yield Finding("overfitting", "caution", f"{message} Fewer terms may predict better.")
    bins = r.calibration.bins
    short = [b for b in bins if b.p_value < 0.02 / len(bins) and b.pi_coverage < level - 0.05]
    if test and test.pi_coverage_p_value < 0.005 and test.pi_coverage < level - 0.03:
        message = (
            f"The {brief(100 * level)}% prediction intervals hold only {percent(test.pi_coverage)} of the test rows."
        )
        yield Finding("undercoverage", "caution", message)
    elif short:
        worst = min(short, key=lambda item: item.pi_coverage)
        where = {0: "lowest", len(bins) - 1: "highest"}.get(bins.index(worst))
        rows = f"with the {where} fitted values" if where else f"with fitted values near {number(worst.fitted)}"
        message = (
            f"The {brief(100 * level)}% prediction intervals hold only {percent(worst.pi_coverage)} of the rows {rows}."
        )
        yield Finding("undercoverage", "caution", message)
    if test and test.extrapolations > max(5, test.n / 4):
        message = (
            f"{percent(test.extrapolations / test.n)} of the test rows lie beyond the predictors' range in training."
        )
        own = (
            f" Against their own mean, R² is {number(test.r_squared_own_mean, 2)}."
            if test.r_squared_own_mean < test.r_squared - 0.1
            else ""
        )
        yield Finding("extrapolation", "caution", message + own)
    if unscored := r.rows.test - (test.n if test else 0):
        message = (
            f"{count(unscored, 'test row')} got no prediction, for a level or combination that no training row has."
        )
        yield Finding("unscored_rows", "note", message)


def _data(r: Results) -> Iterator[Finding]:
    odd, label = r.oddities, r.names.label
    missing = [item for item in r.rows.reasons if item.reason == "missing"]
    lost = sum(item.rows for item in missing)
    if (share := lost / (lost + r.rows.train + r.rows.test)) > 0.1:
        worst = label(max(missing, key=lambda item: item.rows).column or "")
        message = (
            f"{percent(share)} of the rows lack a value, most often {worst}, and are left out. "
            "The rest may not be typical."
        )
        yield Finding("many_excluded", "serious" if share > 0.5 else "caution", message)
    if summaries := sum(source.summary_rows for source in r.sources):
        message = f"Left out: {count(summaries, 'row')} of totals, means or the like, which the other rows add up to."
        yield Finding("total_rows", "note", message)
    for item in odd.unmatched_levels:
        named = f"“{item.level}”" if item.level else "a value that the config names"
        nearest = f" The nearest level is “{item.nearest}”." if item.nearest else ""
        yield Finding("unmatched_level", "caution", f"No row has {named} in {label(item.column)}.{nearest}")
    if odd.marker_levels:
        levels = listing((f"“{level}” in {label(name)}" for name, level in odd.marker_levels.items()), 3)
        remedy = f"missing: [{', '.join(map(repr, dict.fromkeys(odd.marker_levels.values())))}]"
        yield Finding("marker_level", "note", f"Fitted as a level, though it may mean missing: {levels}.", remedy)
    for name, spellings in odd.similar_levels.items():
        spelled = listing((f"“{text}”" for text in spellings), 6)
        yield Finding("similar_levels", "note", f"Spellings of one level of {label(name)} were joined: {spelled}.")
    if odd.repeated_ids and r.model.id and not r.model.cluster:
        message = (
            f"{count(odd.repeated_ids, 'row')} repeat an earlier {label(r.model.id)}, but were treated as independent."
        )
        yield Finding("repeated_ids", "caution", message, f"cluster: {r.model.id}")


def findings(results: Results) -> list[Finding]:
    found = [finding for rule in (_data, _assumptions, _fit, _conclusions, _prediction) for finding in rule(results)]
    return sorted(found, key=lambda finding: get_args(Severity).index(finding.severity))
