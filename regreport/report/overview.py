"""The report that compares groups. Its words are in `templates/overview/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from regreport.config.schema import Report
from regreport.model.design import INTERCEPT
from regreport.report.digits import places_for
from regreport.report.document import Document, Templates, blaming, build_section, wording_of
from regreport.report.panels import HALF, Axis, Mark, Panel
from regreport.results.stored import Json, plain
from regreport.results.types import Results, Run
from regreport.wording import say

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


def _fit(group: GroupResult, r: Results) -> Json:
    problems = [say(f"title_{name}") for name, found in r.assumptions.items() if found.verdict == "problem"]
    return {
        "group": group.name,
        "train": r.rows.train,
        "r_squared": r.fit.r_squared,
        "root_mse": r.fit.root_mse,
        "test_rmse": r.validation.rmse if r.validation else "",
        "problems": say("comma_list", items=problems) if problems else say("no_problems"),
        **{question: say(f"status_{answer.status}") for question, answer in r.trust.answers.items()},
        "doubtful": any(answer.status == "doubtful" for answer in r.trust.answers.values()),
        "failed": not r.passed,
        "folder": group.folder,
    }


def _by_term(fitted: Sequence[tuple[GroupResult, Results]]) -> dict[str, list[Json]]:
    """A level measured against another reference is another quantity, and has rows of its own."""
    by_term: dict[str, list[Json]] = {}
    usual = fitted[0][1].model.references
    for group, r in fitted:
        unusual = {name: level for name, level in r.model.references.items() if usual.get(name, level) != level}
        for item in r.coefficients:
            against = [level for name, level in unusual.items() if f"{name}[" in item.term or item.term == INTERCEPT]
            label = say("against_references", label=item.label, levels=against) if against else item.label
            row = vars(item) | {"label": label, "group": group.name}
            by_term.setdefault(label, []).append(row | {"places": places_for(item.estimate, item.std_error)})
    return by_term


def _apart(rows: Sequence[Json]) -> bool:
    """Whether some two of the intervals do not overlap."""
    return bool(np.fmax.reduce([row["ci_low"] for row in rows]) > np.fmin.reduce([row["ci_high"] for row in rows]))


def _forest(label: str, rows: Sequence[Json]) -> Panel:
    y = np.arange(len(rows))
    marks = [
        Mark("dashes", [0, 0], [-np.inf, np.inf], "guide"),
        Mark("spans", [[row["ci_low"] for row in rows], [row["ci_high"] for row in rows]], y),
        Mark("dots", [row["estimate"] for row in rows], y),
    ]
    names = Axis(names=[row["group"] for row in rows])
    return Panel(title=label, y=names, marks=marks, size=(HALF[0], 50 + max(9 * len(rows), 40)))


def overview(groups: Sequence[GroupResult], run: Run, settings: Report, templates: Templates) -> Document:
    fitted = [(group, group.results) for group in groups if group.results]
    first, by_term = fitted[0][1], _by_term(fitted)
    slopes = {label: rows for label, rows in by_term.items() if rows[0]["term"] != INTERCEPT}
    shares = [r.fit.r_squared for _, r in fitted if isfinite(r.fit.r_squared)]
    facts = {
        "formula": first.model.requested,
        "fits": [_fit(group, r) for group, r in fitted],
        "unfitted": [{"name": group.name, "error": group.error} for group in groups if group.error],
        "r_squared": {"least": min(shares), "most": max(shares)} if shares else None,
        "tested": any(r.validation for _, r in fitted),
        "gated": bool(first.gates),
        "estimates": [row for rows in by_term.values() for row in rows],
        "apart": [label for label, rows in slopes.items() if _apart(rows)],
        "groups_drawn": _GROUPS_DRAWN,
    }
    forests = [_forest(label, rows[:_GROUPS_DRAWN]) for label, rows in list(slopes.items())[:_TERMS_DRAWN]]
    late = [group.name for group, r in fitted if not r.passed] + [g.name for g in groups if g.error and first.gates]
    with blaming(templates):
        wording = wording_of(templates)
        variables = wording.again(plain(facts)) | {"forests": forests, "report": settings.model_dump()}
        return Document(
            title=wording.again(first.title),
            subtitle=wording.say("overview_subtitle", columns=list(map(first.names.label, first.group))),
            run=run,
            sections=[
                build_section(name, wording.environment.get_template(f"overview/{name}.j2"), wording, variables)
                for name in ("groups", "coefficients")
            ],
            say=wording.say,
            alerts=[wording.say("groups_failed_gates", groups=wording.again(late))] if late else [],
        )
