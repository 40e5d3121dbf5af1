"""Other models: those named in `compare`, and those that selection passed through."""

from math import isfinite

from regreport.analysis.comparison import Comparison
from regreport.analysis.selection import Selected
from regreport.config.formula import parse_formula
from regreport.model.design import term_name
from regreport.report import phrases
from regreport.report.blocks import Block, Bullets, Paragraph, Section, Table
from regreport.report.columns import counts, decimals, guided, p_values, significant, words
from regreport.results.types import Results
from regreport.text import count, listing, percent

_CRITERIA = {"aic": "AIC", "bic": "BIC", "cp": "Mallows' Cp"}


def _compared(r: Results, found: Comparison) -> tuple[str, list[Block]]:
    items = found.models
    ones = [1] * len(items)
    columns = [
        words("model", "Model", (item.name for item in items)),
        words("formula", "", (item.formula for item in items)),
        counts("coefficients", "Coeffs", (item.coefficients for item in items)),
        decimals("adj_r_squared", "Adj. R²", (item.adj_r_squared for item in items), 3),
        significant("press", "PRESS", (item.press for item in items)),
        guided("aic", "AIC", (item.aic for item in items), ones),
        guided("bic", "BIC", (item.bic for item in items), ones),
        significant("cv_rmse", "CV RMSE", (item.cv_rmse for item in items)),
    ]
    if r.validation:
        columns.append(significant("test_rmse", "Test RMSE", (item.test_rmse for item in items)))
    if any(item.nesting for item in items):
        columns += [
            counts("df", "df", (item.df or None for item in items), over="Partial F test"),
            decimals("f", "F", (item.f if item.nesting else None for item in items), 2, over="Partial F test"),
            p_values(
                "p_value",
                "p",
                (item.p_value if item.nesting else None for item in items),
                over="Partial F test",
            ),
        ]
    note = "Lower is better, except for R². A classical F test is given where one model holds the other."
    if found.original_units:
        note += (
            f" Responses differ, so errors are in units of {phrases.response(r)} and AIC and BIC include the Jacobian;"
        )
        note += " R² cannot be compared across them."
    if len({item.test_n for item in items}) > 1:
        note += " Some models cannot score test rows with new levels."
    scored = [item for item in items if isfinite(item.cv_rmse)]
    lead = "The models cannot be compared by cross-validation; the table gives what can be."
    if len(scored) > 1 and scored[0] is items[0]:
        best, lead = min(scored, key=lambda item: item.cv_rmse), "No other model predicts better in cross-validation."
        if best.cv_rmse < 0.9995 * items[0].cv_rmse:
            gain = percent(1 - best.cv_rmse / items[0].cv_rmse)
            lead = f"“{best.name}” has the lowest cross-validated error, {gain} below that of this report's model."
    formulas = Bullets([Paragraph(item.formula, f"{item.name}:") for item in items])
    return lead, [formulas, Table("comparison", "Models fitted to the same rows.", columns, note)]


def _selected(r: Results, found: Selected) -> tuple[str, list[Block]]:
    labels = {term_name(term): r.names.term(term) for term in parse_formula(r.model.requested).terms}
    steps, criterion = found.steps, _CRITERIA[found.criterion]
    named = [
        ("" if s.action == "best" else f"{s.action.capitalize()}: ")
        + (listing(map(labels.get, s.terms), 20) or "no terms")
        for s in steps
    ]
    columns = [
        words("step", "Terms" if found.method == "best" else "Step", named),
        counts("coefficients", "Coefficients", (step.coefficients for step in steps)),
        decimals("r_squared", "R²", (step.r_squared for step in steps), 4),
        guided("cp", "Mallows' Cp", (step.cp for step in steps), [1] * len(steps)),
    ]
    if found.criterion != "cp":
        columns.append(guided(found.criterion, criterion, (step.criterion for step in steps), [1] * len(steps)))
    method = "Best-subset" if found.method == "best" else found.method.capitalize()
    lead = (
        f"{method} selection by {criterion} kept {len(found.kept)} of {count(len(found.kept + found.dropped), 'term')}."
    )
    dropped = f"It dropped {listing(map(labels.get, found.dropped), 12)}. " if found.dropped else ""
    text = (
        f"{dropped}Selection saw training rows only. Because the same rows chose and fitted the terms, this report's "
        "p-values and intervals are optimistic. Cross-validation repeats the selection in each fold, "
        "so its error is not."
    )
    caption = "The best subset of each size." if found.method == "best" else "The steps of the search."
    marked = [step.terms == found.kept for step in steps] if found.method == "best" else []
    return lead, [Paragraph(text), Table("selection", caption, columns, marked=marked)]


def section(r: Results) -> Section | None:
    parts = [_selected(r, r.selection)] if r.selection else []
    parts += [_compared(r, r.comparison)] if r.comparison else []
    blocks = [block for _, own in parts for block in own]
    return Section("Choice of model", " ".join(lead for lead, _ in parts), blocks) if parts else None
