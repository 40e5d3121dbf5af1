"""The fitted model: its equation, analysis of variance, coefficients and tests."""

from collections.abc import Iterator
from dataclasses import replace

from regreport.model.names import with_unit
from regreport.report import phrases
from regreport.report.blocks import Block, Column, Equation, Figure, Paragraph, Section, Table
from regreport.report.columns import (
    counts,
    decimals,
    guided,
    p_values,
    places_for,
    significant,
    to_places,
    words,
)
from regreport.report.panels import FULL, HALF, Axis, Mark, Panel, level, scatter
from regreport.report.sections.summary import line_panel, observed_panel
from regreport.results.types import Results
from regreport.text import UNDEFINED, brief, count, decimals_for, listing, number, p_phrase, percent

_EQUATION_CHARACTERS = 700


def _lead(r: Results) -> str:
    fit, name = r.fit, phrases.modelled(r)
    error = with_unit(number(fit.root_mse), r.names.unit(r.fitted.design.formula.response))
    error += " at a weight of 1" if r.model.weights else ""
    if fit.perfect:
        return f"The model fits {name} exactly, so standard errors are zero and no test can be computed."
    if not fit.df_model:
        return (
            f"With no predictors the model is the mean of {name}, and there is no F test. "
            f"Rows lie about {error} from it."
        )
    clear = [term.label for term in sorted(r.terms, key=lambda t: -t.f) if term.p_value < 1 - r.model.confidence]
    evidence = f"{listing(clear, 4)} {'adds' if len(clear) == 1 else 'each add'} clearly to the fit."
    if len(clear) == len(r.terms) or not clear:
        evidence = f"{'Every' if clear else 'No single'} term adds clearly to the fit." if len(r.terms) > 1 else ""
    share = f"{percent(fit.r_squared)} of the variation in {name}{'' if fit.centered else ' about zero'}"
    return f"The model explains {share} on training rows, with a Root MSE of {error}. {evidence}".strip()


def _equation(r: Results) -> Equation:
    terms: list[str] = []
    known = [item for item in r.coefficients if item.estimate == item.estimate]
    for item in known:
        if sum(map(len, terms)) > _EQUATION_CHARACTERS:
            break
        size = to_places(
            abs(item.estimate), max(places_for(item.estimate, item.std_error), decimals_for(item.estimate, 4))
        )
        size = brief(abs(item.estimate), 8) if r.fit.perfect else size
        name = (
            ""
            if item.term == "Intercept"
            else f"\xa0·\xa0[{item.label}]"
            if ": " in item.label
            else f"\xa0·\xa0{item.label}"
        )
        sign = ("−\xa0" if item.estimate < 0 else "+\xa0") if terms else ("−" if item.estimate < 0 else "")
        terms.append(sign + size + name)
    more = [f"+ {count(len(known) - len(terms), 'more term')}, in the table below"] * (len(known) > len(terms))
    return Equation([f"Fitted {phrases.modelled(r)} =", *terms, *more])


def _anova(r: Results) -> Table:
    fit = r.fit
    places = [decimals_for(fit.ss_residual or fit.ss_total, 5)] * 3
    columns = [
        words("source", "Source", ["Model", "Error", "Corrected total" if fit.centered else "Uncorrected total"]),
        counts("df", "df", [fit.df_model, fit.df_residual, fit.df_model + fit.df_residual]),
        guided("ss", "Sum of squares", [fit.ss_model, fit.ss_residual, fit.ss_total], places),
        significant("ms", "Mean square", [fit.ms_model, fit.ms_residual, None], 5),
        decimals("f", "F", [fit.f, None, None], 2),
        p_values("p_value", "p", [fit.f_p_value, None, None]),
    ]
    note = ""
    if fit.standard_errors != "classical" and fit.robust_f == fit.robust_f:
        note = (
            f"With {phrases.errors_name(r)} errors, Wald F = {number(fit.robust_f)}, {p_phrase(fit.robust_f_p_value)}."
        )
    return Table("anova", "Analysis of variance.", columns, note)


def _statistics(r: Results) -> Table:
    fit, prefix = r.fit, "" if r.fit.centered else "Uncentred "
    columns: list[Column] = [
        significant("root_mse", "Root MSE", [fit.root_mse]),
        significant("response_mean", "Dependent mean", [fit.response_mean]),
        decimals("coeff_var", "Coeff. var. (%)", [fit.coeff_var], 2),
        decimals("r_squared", f"{prefix}R²", [fit.r_squared], 4),
        decimals("adj_r_squared", "Adjusted R²", [fit.adj_r_squared], 4),
        significant("press", "PRESS", [fit.press], 5),
        decimals("prediction_r_squared", "Prediction R²", [fit.prediction_r_squared], 4),
        guided("log_likelihood", "Log-likelihood", [fit.log_likelihood], [1]),
        guided("aic", "AIC", [fit.aic], [1]),
        guided("bic", "BIC", [fit.bic], [1]),
    ]
    note = "Root MSE divides by n − p. PRESS predicts each row from the others. AIC and BIC count p + 1 parameters."
    if fit.press_omitted:
        note += f" PRESS leaves out {count(fit.press_omitted, 'row')} with leverage 1."
    return Table("fit", "Measures of fit.", columns, note)


def _coefficients(r: Results) -> Table:
    items, over = r.coefficients, f"{phrases.level(r)} confidence"
    places = [places_for(item.estimate, item.std_error) for item in items]
    columns = [
        words("term", "", (item.term for item in items)),
        words("label", "Term", (item.label for item in items)),
        guided("estimate", "Estimate", (item.estimate for item in items), places),
        guided("std_error", "Std. error", (item.std_error for item in items), places),
        decimals("t", "t", (item.t for item in items), 2),
        p_values("p_value", "p", (item.p_value for item in items)),
        guided("ci_low", "Lower", (item.ci_low for item in items), places, over=over),
        guided("ci_high", "Upper", (item.ci_high for item in items), places, over=over),
        decimals(
            "standardized",
            "Std. estimate",
            (None if i.term == "Intercept" else i.standardized for i in items),
            3,
        ),
    ]
    note = f"Standard errors are {phrases.errors_name(r)}, with t on {r.fit.df_inference:,} df."
    if references := [f"{r.names.label(name)}: {value}" for name, value in r.model.references.items()]:
        note += f" Reference levels are {listing(references, 40)}."
    if r.collinearity.aliased:
        note += f" {UNDEFINED} marks a coefficient that cannot be estimated."
    if r.selection:
        note += " The terms were selected on these rows, so p-values are optimistic."
    return Table("coefficients", "Parameter estimates.", columns, note)


def _terms(r: Results) -> Table:
    items = r.terms
    columns = [
        words("term", "", (item.term for item in items)),
        words("label", "Term", (item.label for item in items)),
        counts("df", "df", (item.df for item in items)),
        significant("ss_type1", "Type I", (item.ss_type1 for item in items), over="Sum of squares"),
        significant("ss_type2", "Type II", (item.ss_type2 for item in items), over="Sum of squares"),
        decimals("f", "F" if r.fit.standard_errors == "classical" else "Wald F", (item.f for item in items), 2),
        p_values("p_value", "p", (item.p_value for item in items)),
        decimals("vif", "VIF", (item.vif for item in items), 2),
    ]
    note = "Type I adds terms in this order. Type II and F set each term against all others that do not contain it."
    if any(item.vif > 10 for item in items) and not r.collinearity.inflated:
        note += " High VIFs here come from powers and products of one variable, and do no harm."
    return Table("terms", "What each term adds.", columns, f"{note} VIF is per degree of freedom.")


def _hypotheses(r: Results) -> Table:
    items, alpha = r.hypotheses, 1 - r.model.confidence
    verdicts = (
        "Cannot be tested" if item.f != item.f else "Rejected" if item.p_value < alpha else "Not rejected"
        for item in items
    )
    columns = [
        words("hypothesis", "Hypothesis", (item.hypothesis for item in items)),
        counts("df", "df", (item.df for item in items)),
        decimals("f", "F", (item.f for item in items), 2),
        p_values("p_value", "p", (item.p_value for item in items)),
        words("conclusion", f"At the {brief(100 * alpha)}% level", verdicts),
    ]
    return Table("hypotheses", "Tests of the stated hypotheses.", columns)


def _figures(r: Results) -> Iterator[Figure]:
    if panel := line_panel(r, FULL):
        dashed = "" if r.model.weights else ", and the dashed lines are the prediction interval for one new row"
        caption = f"The fitted line. The band is the {phrases.level(r)} confidence interval for the mean{dashed}."
        yield Figure([panel], caption + phrases.drawing_note(r))
    response, residual = r.views.ascending
    marks = [level(), *scatter(residual), Mark("line", response.x, response.y, "second")]
    ascending = Panel(
        "Responses in ascending order",
        Axis("Rows, ranked by response", suffix="%"),
        Axis(phrases.modelled_heading(r)),
        marks,
        HALF,
    )
    ascending = replace(ascending, key=[("Response less its mean", "second"), ("Residual", "main")])
    caption = (
        "Left: rows on the dashed line are fitted exactly. Right: the line is the variation to be explained and the "
        f"points are what is left of it, {percent(0 if r.fit.perfect else 1 - r.fit.r_squared)} in squared terms."
    )
    yield Figure([observed_panel(r, HALF, "Observed against fitted"), ascending], caption + phrases.drawing_note(r))


def section(r: Results) -> Section:
    blocks: list[Block] = [_equation(r)]
    if any(": " in item.label for item in r.coefficients) and r.model.references:
        blocks.append(Paragraph("A level in square brackets counts 1 for rows that have it, and 0 for others."))
    blocks += [_coefficients(r), _anova(r), _statistics(r)]
    blocks += [_terms(r)] if r.terms else []
    blocks += [_hypotheses(r)] if r.hypotheses else []
    return Section("The model", _lead(r), [*blocks, *_figures(r)])
