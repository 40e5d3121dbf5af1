"""The report that compares groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from regreport.report.blocks import Block, Bullets, Figure, Paragraph, Section, Table
from regreport.report.columns import counts, decimals, guided, p_values, places_for, significant, words
from regreport.report.document import Document
from regreport.report.panels import HALF, Axis, Mark, Panel
from regreport.results.types import Results, Run
from regreport.results.verdicts import TITLES
from regreport.text import count, listing, number

_TERMS_DRAWN, _GROUPS_DRAWN = 8, 60


@dataclass(frozen=True)
class GroupResult:
    name: str
    values: Mapping[str, str]
    folder: str | None = None
    results: Results | None = None
    error: str | None = None
    private: "GroupResult | None" = None
    """The name and error in full, where files must withhold them. For the terminal alone."""


def _fit(fitted: Sequence[tuple[GroupResult, Results]]) -> Table:
    every = [r for _, r in fitted]
    problems = ([TITLES[name] for name, found in r.assumptions.items() if found.verdict == "problem"] for r in every)
    columns = [
        words("group", "Group", (group.name for group, _ in fitted)),
        counts("train", "Training rows", (r.rows.train for r in every)),
        decimals("r_squared", "R²", (r.fit.r_squared for r in every), 3),
        significant("root_mse", "Root MSE", (r.fit.root_mse for r in every)),
        *[significant("test_rmse", "Test RMSE", (r.validation.rmse if r.validation else None for r in every))]
        * any(r.validation for r in every),
        words("problems", "Problems", (", ".join(names) or "None" for names in problems)),
        *[words("gates", "Gates", ("Passed" if r.passed else "Failed" for r in every))] * bool(every[0].gates),
        words("folder", "Report", (group.folder for group, _ in fitted)),
    ]
    return Table("groups", "Fit by group.", columns, marked=[not r.passed for r in every], most_rows=1000)


def _coefficients(fitted: Sequence[tuple[GroupResult, Results]]) -> Section:
    by_term: dict[str, list[tuple[str, Any]]] = {}
    usual = fitted[0][1].model.references
    for group, r in fitted:
        for item in r.coefficients:
            # A level measured against another reference is another quantity.
            others = [
                f"{level}"
                for name, level in r.model.references.items()
                if usual.get(name, level) != level and (f"{name}[" in item.term or item.term == "Intercept")
            ]
            label = item.label + (f" (against {listing(others)})" if others else "")
            by_term.setdefault(label, []).append((group.name, item))
    rows = [(label, name, item) for label, own in by_term.items() for name, item in own]
    places = [places_for(item.estimate, item.std_error) for _, _, item in rows]
    columns = [
        words("term", "Term", (label for label, _, _ in rows)),
        words("group", "Group", (name for _, name, _ in rows)),
        guided("estimate", "Estimate", (item.estimate for _, _, item in rows), places),
        guided("ci_low", "Lower", (item.ci_low for _, _, item in rows), places, over="Confidence interval"),
        guided("ci_high", "Upper", (item.ci_high for _, _, item in rows), places, over="Confidence interval"),
        p_values("p_value", "p", (item.p_value for _, _, item in rows)),
    ]
    panels, apart = [], []
    for label, own in ((label, own) for label, own in by_term.items() if not label.startswith("Intercept")):
        estimate, low, high = np.array([(i.estimate, i.ci_low, i.ci_high) for _, i in own]).T
        apart += [label] * bool(np.fmax.reduce(low) > np.fmin.reduce(high))
        y = np.arange(len(own))[:_GROUPS_DRAWN]
        zero = Mark("dashes", [0, 0], [-np.inf, np.inf], "guide")
        marks = [zero, Mark("spans", [low[y], high[y]], y), Mark("dots", estimate[y], y)]
        names = Axis(names=[name for name, _ in own[:_GROUPS_DRAWN]])
        panels.append(Panel(label, Axis("Estimate"), names, marks, (HALF[0], 50 + max(9 * len(y), 40))))
    lead = (
        f"Some groups' intervals do not overlap for {listing(apart)}."
        if apart
        else "The groups' intervals overlap for every slope."
    )
    caption = "Estimates with their confidence intervals" + (
        f", for the first {_GROUPS_DRAWN} groups" if len(fitted) > _GROUPS_DRAWN else ""
    )
    figures = [Figure(panels[:_TERMS_DRAWN], f"{caption}.")] if panels else []
    return Section(
        "Coefficients",
        lead,
        [*figures, Table("coefficients", "Estimates by group.", columns)],
        "coefficients",
    )


def overview(groups: Sequence[GroupResult], run: Run) -> Document:
    fitted = [(group, group.results) for group in groups if group.results]
    first, shares = fitted[0][1], np.array([r.fit.r_squared for _, r in fitted])
    span = " to ".join(dict.fromkeys(number(end(shares), 2) for end in (np.fmin.reduce, np.fmax.reduce)))
    lead = f"A report was made for {len(fitted):,} of {count(len(groups), 'group')}."
    lead += f" R² is {span}." if np.isfinite(shares).any() else ""
    blocks: list[Block] = [Paragraph(first.model.requested, "Model."), _fit(fitted)]
    if failed := [Paragraph(group.error, f"{group.name} was not fitted.") for group in groups if group.error]:
        blocks.insert(1, Bullets(failed))
    late = [group.name for group, r in fitted if not r.passed] + [g.name for g in groups if g.error and first.gates]
    sections = [Section("The groups", lead, blocks, "groups"), _coefficients(fitted)]
    subtitle = f"By {listing(map(first.names.label, first.group))}"
    return Document(first.title, subtitle, run, sections, alerts=[f"See {listing(late)}."] * bool(late))
