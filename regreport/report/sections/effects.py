"""Each predictor's effect, in words and units, and as a curve where one number cannot say it."""

from collections.abc import Sequence

import numpy as np

from regreport.analysis.effects import Curve
from regreport.report import phrases
from regreport.report.blocks import Block, Bullets, Figure, Paragraph, Section, Table
from regreport.report.columns import guided, p_values, places_for, words
from regreport.report.panels import HALF, SERIES, THIRD, Axis, Mark, Panel
from regreport.results.types import Results
from regreport.text import listing, number

_SENTENCES = 14


def _table(r: Results) -> Table:
    items, logged = r.effects, bool(r.effects[0].percent)
    rows = [item.percent or [item.estimate, item.ci_low, item.ci_high] for item in items]
    places, over = (
        [places_for(x, (high - low) / 2, 2) for x, low, high in rows],
        f"{phrases.level(r)} confidence",
    )
    columns = [
        words("predictor", "Predictor", (r.names.label(item.name) for item in items)),
        words("change", "Comparison", (phrases.change(r, item) for item in items)),
        guided("percent" if logged else "estimate", "Difference", (row[0] for row in rows), places),
        guided("ci_low", "Lower", (row[1] for row in rows), places, over=over),
        guided("ci_high", "Upper", (row[2] for row in rows), places, over=over),
        p_values("p_value", "p", (item.p_value for item in items)),
    ]
    what = f"{phrases.response(r)} (%)" if logged else phrases.modelled_heading(r)
    return Table("effects", f"Differences in {what}.", columns, most_rows=120 * (len(items) > _SENTENCES))


def _panel(r: Results, name: str, curves: Sequence[Curve], size: tuple[int, int]) -> Panel:
    marks: list[Mark] = []
    discrete = isinstance(curves[0].x[0], str) or len(curves[0].x) == 2
    for index, (curve, ink) in enumerate(zip(curves, SERIES, strict=False)):
        if discrete:
            x = np.arange(len(curve.x)) + 0.12 * (index - (len(curves) - 1) / 2)
            marks += [
                Mark("bars", x, [curve.low, curve.high], ink),
                Mark("rings" if index % 2 else "dots", x, curve.fitted, ink),
            ]
        else:
            marks += [
                Mark("band", curve.x, [curve.low, curve.high], ink),
                Mark("line", curve.x, curve.fitted, ink),
            ]
    axis = Axis(r.names.label(name), [phrases.value_of(r, name, x) for x in curves[0].x]) if discrete else None
    partner = next(iter(curves[0].given), None)
    key = [
        (phrases.value_of(r, partner, c.given[partner]), ink) for c, ink in zip(curves, SERIES, strict=False) if partner
    ]
    title = f"By {r.names.label(partner)}" if partner else ""
    return Panel(
        title,
        axis or phrases.axis_of(r, name),
        Axis(f"Fitted {phrases.response_heading(r)}"),
        marks,
        size,
        key,
    )


def section(r: Results) -> Section | None:
    if not r.ranked:
        return None
    lead = f"{r.names.label(r.ranked[0])} adds most to the fit. " if len(r.ranked) > 1 else ""
    lead += (
        "Each effect compares two rows that differ in one predictor alone; it is an association, "
        "and need not be a cause."
    )
    blocks: list[Block] = []
    if 0 < len(r.effects) <= _SENTENCES:
        blocks.append(
            Bullets([Paragraph(phrases.effect_sentence(r, e), f"{r.names.label(e.name)}:") for e in r.effects])
        )
    blocks += [_table(r)] if r.effects else []
    if related := list(map(r.names.label, r.collinearity.related)):
        text = (
            "are computed from one another. One cannot move while the rest stay fixed, "
            "so read their coefficients together."
        )
        blocks.append(
            Paragraph(
                f"{listing(related, 8)} {text} Written in a formula, as I(x^2), they would be drawn as one curve."
            )
        )
    if r.model.smearing:
        text = (
            "In original units, fitted values are geometric means. "
            f"For arithmetic means multiply by {number(r.model.smearing, 4)}"
        )
        blocks.append(Paragraph(f"{text} (Duan's smearing estimate)."))
    drawn = {name: curves for name, curves in r.views.effects.items() if name not in r.collinearity.related}
    if drawn and not r.views.simple:
        size = HALF if len(drawn) in (1, 2, 4) else THIRD
        caption = (
            f"How the fit changes with {listing(map(r.names.label, drawn), 4)}, with {phrases.level(r)} confidence "
            "limits. Other predictors are at their mean or most common level."
        )
        blocks.append(Figure([_panel(r, name, curves, size) for name, curves in drawn.items()], caption))
    return Section("Effects", lead, blocks)
