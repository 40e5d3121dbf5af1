"""For the sections on assumptions, unusual rows and collinearity."""

from collections.abc import Sequence
from math import isnan

from regreport.analysis.assumptions.evidence import harm, observation
from regreport.analysis.assumptions.rhythms import CYCLE_DAYS
from regreport.analysis.assumptions.verdict import Assumption, Check
from regreport.analysis.collinearity import HIGH_VIF
from regreport.analysis.observations import Record
from regreport.analysis.views import PANELS
from regreport.model.design import INTERCEPT
from regreport.notation import spelled
from regreport.report.digits import places_for
from regreport.report.facts import stability
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.text import decimals_for
from regreport.wording import say

_CURVATURES_PRINTED = 6


def _harm(r: Results, name: str, found: Assumption) -> str:
    """Where nothing is predicted, it is what the checks of stability found for the effect."""
    checks = stability.checks(r)
    if not r.focus or r.predicts or "errors" not in checks or name == "independence" or found.allowed_for:
        return harm(name, found, r.fit.n - r.rows.imputed)
    if name == "linearity" and r.focus.randomised:
        return say("harm_randomised_linearity" if r.focus.kind == "levels" else "harm_randomised_dose")
    if name == "normality":
        return say("harm_effect_heavy_tails" if checks["errors"].reason == "heavy_tails" else "harm_effect_normality")
    check = checks.get("form" if name == "linearity" else "errors")
    if check and check.reason in ("curves_agree", "errors_agree"):
        return check.evidence
    return say(f"harm_effect_{name}")


def assumptions(r: Results) -> list[Json]:
    """A departure that the run has allowed for has the `state` `allowed_for`, and is no problem."""
    rows, given = [], set()
    for name, found in r.assumptions.items():
        state = "allowed_for" if found.verdict == "problem" and found.allowed_for else found.verdict
        rows.append(
            plain(found)
            | {"name": name, "state": state, "problem": state == "problem"}
            | {"title": say(f"title_{name}"), "verdict_word": say(f"verdict_{state}")}
            | {"seen": observation(name, found, r.names), "remedy": "" if found.remedy in given else found.remedy}
            | {"harm": _harm(r, name, found) if found.verdict == "problem" else ""}
        )
        given.add(found.remedy)
    return rows


def lack_of_fit(r: Results) -> Check | None:
    return next((test for test in r.assumptions.linearity.tests if test.name == say("test_lack_of_fit")), None)


def largest_error_ratio(r: Results) -> float:
    """Of the standard errors in use to the classical ones."""
    return max((own.std_error / own.classical_std_error for own in r.sensitivity if own.std_error > 0), default=1.0)


def box_cox_keeps_response(r: Results) -> bool:
    return bool(r.box_cox and r.box_cox.response == str(r.fitted.design.formula.response))


def draws_every_predictor(r: Results) -> bool:
    return len(r.views.against) < PANELS


def draws_the_bend(r: Results) -> bool:
    """Whether the residuals are plotted against the predictor along which a curve was missed."""
    found, drawn = r.assumptions.linearity, [] if r.views.simple else r.views.against
    return (
        found.verdict == "problem"
        and found.shape not in CYCLE_DAYS
        and any(found.along in node.names for node, _ in drawn)
    )


def named_tests(r: Results) -> Json:
    """Of the tests for a curve along each predictor, only the clearest are printed. The rest go last."""
    curves = sorted((test for test in r.assumptions.linearity.tests if test.along), key=lambda test: test.p_value)
    later = [("linearity", test) for test in curves[_CURVATURES_PRINTED:]]
    printed = [(name, t) for name, found in r.assumptions.items() for t in found.tests if (name, t) not in later]
    rows = [
        {
            "assumption": say(f"title_{name}"),
            "test": say("comma_list", items=[test.name, r.names.label(test.along)]) if test.along else test.name,
            "statistic": test.statistic,
            "df": "; ".join(spelled(str(df)) for df in test.df),
            "p_value": "" if isnan(test.p_value) else test.p_value,
        }
        for name, test in (*printed, *later)
    ]
    return {"rows": rows, "printed": len(printed)}


def robustness(r: Results) -> Json:
    """As on page 1, a p-value that only drifts across the line is borderline, and no change of conclusion."""
    slopes = [item for item in r.sensitivity if item.term != INTERCEPT]
    lone = [item for item in r.description.levels if item.train == 1]
    rows = [
        plain(item) | {"places": places_for(item.estimate, item.std_error)} | {"fails": not item.survives}
        for item in (slopes if r.model.absorb else r.sensitivity)
    ]
    return {
        "testable": not r.fit.perfect and r.fit.df_residual > 1,
        "has_slopes": bool(slopes),
        "changed_by_trimming": [item.label for item in slopes if item.falls_under_trimming],
        "drifting": [item.label for item in slopes if item.only_drifts and not item.survives_trimming],
        "changed_by_hc3": [item.label for item in slopes if item.falls_under_hc3],
        "tipped_by_hc3": [item.label for item in slopes if not (item.survives_hc3 or item.falls_under_hc3)],
        "rows": rows,
        "trimming_withheld": not r.row_level and bool(r.influence.flagged),
        "exact_rows": [row["id"] or row["row"] for row in r.influence.leverage_one_rows],
        "lone_levels": [r.names.with_level(item.name, item.level) for item in lone],
    }


def row_names(r: Results, rows: Sequence[Record]) -> list[str]:
    """Among ids, a row that has none must not pass for one."""
    if r.model.id:
        return [row["id"] or say("row_number", row=row["row"]) for row in rows]
    return [str(row["row"]) for row in rows]


def influential_rows(r: Results) -> list[Json]:
    labels, rows = {item.term: item.label for item in r.coefficients}, []
    for row, name in zip(r.influence.rows, row_names(r, r.influence.rows), strict=True):
        term, size = max(row["dfbetas"].items(), key=lambda pair: abs(pair[1]), default=("", None))
        places = decimals_for(r.fit.root_mse, 3)
        row = row | {"original_places": decimals_for((r.training.original or r.training).rmse, 3)}
        rows.append({**row, "name": name, "dfbetas": size, "dfbetas_term": labels.get(term, ""), "places": places})
    return rows


def collinearity(r: Results) -> Json:
    vif = max((term.vif for term in r.terms if not isnan(term.vif)), default=1)
    condition, labels = r.collinearity.condition_number, {item.term: item.label for item in r.coefficients}
    dimensions = r.collinearity.dimensions
    weakest = dimensions[-1].shares if dimensions else {}
    return {
        "can_arise": len(r.fitted.design.formula.variables) > 1 or vif > HIGH_VIF,
        "largest_vif": vif,
        "focus_vif": r.collinearity.inflated.get(r.focus.variable) if r.focus else None,
        "harmless": vif > HIGH_VIF and not r.collinearity.inflated,
        "strength": "strong" if condition > 30 else "moderate" if condition > 10 else "weak",
        "terms": [
            {"term": term, "label": labels[term], "shares": [item.shares[term] for item in dimensions]}
            for term in sorted(weakest, key=lambda term: -weakest[term])
        ],
    }
