"""Unusual rows and sensitivity; and the optional sections on collinearity and added variables."""

from collections.abc import Sequence
from dataclasses import replace

from regreport.analysis.collinearity import HIGH_VIF
from regreport.analysis.observations import Record
from regreport.disclosure import FEWEST_ROWS
from regreport.model.names import in_sentence
from regreport.report import phrases
from regreport.report.blocks import Block, Column, Figure, Paragraph, Section, Table
from regreport.report.columns import decimals, guided, p_values, places_for, significant, words
from regreport.report.panels import FULL, Axis, Mark, Panel, level, scatter
from regreport.results.types import Results
from regreport.text import count, decimals_for, fixed, listing, number, p_phrase


def row_name(row: Record) -> str:
    return str(row["id"] or row["row"])


def identifiers(r: Results, rows: Sequence[Record]) -> Column:
    names = [row["id"] or f"row {row['row']}" for row in rows] if r.model.id else [str(row["row"]) for row in rows]
    return words("id" if r.model.id else "row", r.names.label(r.model.id) if r.model.id else "Row", names)


def _lead(r: Results) -> str:
    found = r.influence
    if r.fit.perfect or r.fit.df_residual < 2:
        return "Outlier tests need some error to measure against, and this fit has too little."
    slopes = [item for item in r.sensitivity if item.term != "Intercept"]
    lead = "No row is an outlier or moves the estimates much."
    if found.flagged:
        changed = listing((in_sentence(item.label) for item in slopes if not item.survives_trimming), 3)
        outcome = f"the conclusion on {changed} changes" if changed else "no conclusion changes"
        many = f"{found.flagged:,} rows stand out. Without them"
        lead = f"{many if found.flagged > 1 else 'One row stands out. Without it'}, {outcome}."
    if changed := listing((in_sentence(item.label) for item in slopes if not item.survives_hc3), 3):
        return f"{lead} With HC3 standard errors the conclusion on {changed} changes."
    return lead + (" Every conclusion survives robust standard errors." if slopes else "")


def _rows(r: Results) -> Table:
    rows, labels = r.influence.rows, {item.term: item.label for item in r.coefficients}
    places = [decimals_for(r.fit.root_mse, 3)] * len(rows)
    moved = [max(row["dfbetas"].items(), key=lambda pair: abs(pair[1])) for row in rows]
    columns = [
        identifiers(r, rows),
        guided("observed", "Observed", (row["observed"] for row in rows), places),
        guided("fitted", "Fitted", (row["fitted"] for row in rows), places),
        significant("leverage", "Leverage", (row["leverage"] for row in rows), 2),
        decimals("studentized", "Internal", (row["studentized"] for row in rows), 2, over="Studentised"),
        decimals("rstudent", "External", (row["rstudent"] for row in rows), 2, over="Studentised"),
        significant("cooks_d", "Cook's D", (row["cooks_d"] for row in rows), 2),
        significant("dffits", "DFFITS", (row["dffits"] for row in rows), 2),
        decimals("covratio", "Cov. ratio", (row["covratio"] for row in rows), 2),
        significant("dfbetas", "Size", (size for _, size in moved), 2, over="Largest DFBETAS"),
        words("dfbetas_term", "Term", (labels[term] for term, _ in moved), over="Largest DFBETAS"),
    ]
    note = "Shaded rows are flagged: outliers, or Cook's D above 0.5. " if any(row["flagged"] for row in rows) else ""
    caption = f"The {count(len(rows), 'training row')} with the largest Cook's D."
    return Table(
        "influence",
        caption,
        columns,
        f"{note}No row was dropped from the fit.",
        [row["flagged"] for row in rows],
    )


def _plot(r: Results) -> Figure:
    found = r.influence
    limits = [replace(level(sign * found.outlier_limit), ink="second") for sign in (1, -1) if found.outlier_limit < 8]
    named = [Mark("label", [row["leverage"]], [row["rstudent"]], text=row_name(row)) for row in found.rows[:6]]
    marks = [level(), *limits, *scatter(r.views.leverage), *named]
    panel = Panel("", Axis("Leverage"), Axis("Externally studentised residual"), marks, (FULL[0], 165))
    caption = "Rows far to the right and far from zero pull hardest on the estimates."
    failing = count(found.outliers, "row does", "rows do")
    if r.row_level:
        failing += f" (smallest {p_phrase(found.outlier_p_value)})"
    caption += f" Beyond ±{fixed(found.outlier_limit, 2)} a row fails the Bonferroni outlier test; "
    return Figure([panel], f"{caption}{failing if found.outliers else 'none does'}.{phrases.drawing_note(r)}")


def _sensitivity(r: Results) -> Table:
    items, kind = r.sensitivity, r.fit.standard_errors
    places = [places_for(item.estimate, item.std_error) for item in items]
    columns = [
        words("label", "Term", (i.label for i in items)),
        guided("estimate", "Estimate", (i.estimate for i in items), places),
    ]
    kinds = {"classical_": "Classical", "hc3_": "HC3"} | (
        {} if kind in ("classical", "hc3") else {"": phrases.errors_name(r)}
    )
    for prefix, name in kinds.items():
        over = name[0].upper() + name[1:]
        columns.append(
            guided(
                f"{prefix}std_error",
                "SE",
                (getattr(i, f"{prefix}std_error") for i in items),
                places,
                over=over,
            )
        )
        columns.append(p_values(f"{prefix}p_value", "p", (getattr(i, f"{prefix}p_value") for i in items), over=over))
    withheld = not r.row_level and 0 < r.influence.flagged < FEWEST_ROWS
    if r.influence.flagged and not withheld:
        columns.append(
            guided(
                "trimmed_estimate",
                "Estimate",
                (i.trimmed_estimate for i in items),
                places,
                over="Without flagged",
            )
        )
        columns.append(p_values("trimmed_p_value", "p", (i.trimmed_p_value for i in items), over="Without flagged"))
    holds = [item.survives_hc3 and item.survives_trimming for item in items]
    columns.append(words("holds", "Holds", ("Yes" if held else "No" for held in holds)))
    note = f"A conclusion is whether the {phrases.level(r)} interval excludes zero, and on which side."
    if withheld:
        note += " The estimates without the flagged rows are withheld, because they would give those rows away."
    return Table("sensitivity", "Whether each conclusion holds.", columns, note, [not held for held in holds])


def section(r: Results) -> Section:
    found = r.influence
    blocks: list[Block] = []
    if found.leverage_one:
        rows = f" ({listing(map(row_name, found.leverage_one_rows), 10)})" if found.leverage_one_rows else ""
        lone = [f"{r.names.label(item.name)}: {item.level}" for item in r.description.levels if item.train == 1]
        cause = f"One training row alone has {listing(lone, 5, 'or')}." if lone else "No other row is like them."
        text = (
            f"The fit passes exactly through {count(found.leverage_one, 'row')}{rows}, "
            "so deletion statistics are undefined there."
        )
        blocks.append(Paragraph(f"{text} {cause}", "Leverage 1."))
    if not r.fit.perfect and r.fit.df_residual > 1:
        blocks += [_sensitivity(r), _plot(r), *([_rows(r)] if found.rows else [])]
    if r.fit.df_model > 1:
        vif = max((term.vif for term in r.terms if term.vif == term.vif), default=1)
        text = (
            f"The largest VIF is {number(vif, 2)} and the condition number is "
            f"{number(r.collinearity.condition_number, 2)}."
        )
        inflated = listing(map(r.names.label, r.collinearity.inflated))
        verdict = (
            f"The other predictors largely determine {inflated}." if inflated else "The predictors are distinct enough."
        )
        text += (
            " High VIFs come only from powers and products, and do no harm." if vif > HIGH_VIF and not inflated else ""
        )
        blocks.append(Paragraph(f"{verdict} {text}", "Collinearity."))
    return Section("Unusual rows and robustness", _lead(r), blocks)


def collinearity(r: Results) -> Section | None:
    items, labels = r.collinearity.dimensions, {item.term: item.label for item in r.coefficients}
    if len(items) < 2:
        return None
    columns = [
        decimals("condition_index", "Condition index", (item.condition_index for item in items), 2),
        significant("eigenvalue", "Eigenvalue", (item.eigenvalue for item in items), 3),
        *(
            decimals(
                term,
                labels[term],
                (item.shares[term] for item in items),
                2,
                over="Share of variance",
                optional=True,
            )
            for term in sorted(items[0].shares, key=lambda term: -items[-1].shares[term])
        ),
    ]
    worst = r.collinearity.condition_number
    lead = (
        f"The condition number is {number(worst, 2)}, "
        f"which is {'strong' if worst > 30 else 'moderate' if worst > 10 else 'weak'} collinearity."
    )
    note = "On centred columns of unit length. Terms with large shares in one row of high index are nearly dependent."
    return Section(
        "Collinearity", lead, [Table("collinearity", "The weakest dimensions of the design.", columns, note)]
    )


def added_variables(r: Results) -> Section | None:
    labels, response = r.names.coefficients(r.fitted.design), Axis(f"{phrases.modelled(r)}, adjusted")
    panels = [Panel("", Axis(f"{labels[j]}, adjusted"), response, scatter(cloud)) for j, cloud in r.views.added]
    lead = (
        "Each slope is one coefficient: what the other terms leave of the response, "
        "against what they leave of that term."
    )
    caption = "Added-variable plots. A slope that rests on a few points deserves little trust."
    return Section("Added variables", lead, [Figure(panels, caption + phrases.drawing_note(r))]) if panels else None
