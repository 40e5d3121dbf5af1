"""The report that compares groups. Its words are in `templates/overview/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from regreport.config.schema import Report
from regreport.model.design import INTERCEPT
from regreport.report import contrasts, phrases
from regreport.report.digits import places_for
from regreport.report.document import Document, Templates, blaming, build_section, wording_of
from regreport.report.facts import focus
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
        "within_r_squared": r.fit.within_r_squared,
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


def _by_contrast(fitted: Sequence[tuple[GroupResult, Results]]) -> dict[str, list[Json]]:
    """The label names both levels, or the step, so only like is set beside like."""
    by_label: dict[str, list[Json]] = {}
    for group, r in fitted:
        for own in r.focus.contrasts if r.focus else []:
            shown, label = contrasts.shown(own), contrasts.label(r, own)
            row = {"estimate": shown["shown"], "ci_low": shown["low"], "ci_high": shown["high"], "n": r.fit.n}
            row |= {"label": label, "group": group.name, "places": shown["places"], "p_value": own.p_adjusted}
            by_label.setdefault(label, []).append(row)
    return by_label


def _effect(fitted: Sequence[tuple[GroupResult, Results]]) -> Json | None:
    """What the section on the focus needs. Where there are several contrasts, each heads its own rows."""
    first, by_label, rows = fitted[0][1], _by_contrast(fitted), []
    if not first.focus:
        return None
    for label, own in by_label.items():
        if len(by_label) > 1:
            rows.append({"group": label, "heading": True})
        rows += [row | {"heading": False} for row in own]
    return focus.scale(first) | {
        "name": first.names.label(first.focus.variable),
        "level": phrases.shared(first)["level"],
        "comparisons": list(by_label),
        "rows": rows,
        "apart": [label for label, own in by_label.items() if _apart(own)],
    }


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
    explained = (r.fit.r_squared if r.fit.within_r_squared is None else r.fit.within_r_squared for _, r in fitted)
    shares = list(filter(isfinite, explained))
    facts = {
        "formula": first.model.requested,
        "absorbed": list(map(first.names.label, first.model.absorb)),
        "fits": [_fit(group, r) for group, r in fitted],
        "unfitted": [{"name": group.name, "error": group.error} for group in groups if group.error],
        "r_squared": {"least": min(shares), "most": max(shares)} if shares else None,
        "tested": any(r.validation for _, r in fitted),
        "predicts": first.predicts,
        "effect": _effect(fitted),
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
                for name in (("effect", "groups") if first.focus else ("groups", "coefficients"))
            ],
            say=wording.say,
            alerts=[wording.say("groups_failed_gates", groups=wording.again(late))] if late else [],
        )
