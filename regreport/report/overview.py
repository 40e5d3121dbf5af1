"""The report that compares groups. Its words are in `templates/overview/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, isfinite, isnan

import numpy as np

from regreport.config.schema import Config, Report
from regreport.data.columns import Column
from regreport.model.design import INTERCEPT
from regreport.report import contrasts, phrases, units
from regreport.report.digits import places_for
from regreport.report.document import Document, Templates, build_section, composed
from regreport.report.facts import focus
from regreport.report.panels import HALF, Axis, Mark, Panel
from regreport.results.stored import Json, plain
from regreport.results.types import Results, Run
from regreport.text import brief, long_date
from regreport.wording import Wording, say

_TERMS_DRAWN, _GROUPS_DRAWN = 8, 60


@dataclass(frozen=True, kw_only=True)
class Lapse:
    """What is amiss with a group that only the run as a whole can see."""

    code: str
    """`group_gone`, `group_unfitted` or `group_silent`."""
    raised: str
    """The time of the run that first found it."""
    open: bool
    """False once it has been accepted."""


@dataclass(frozen=True)
class GroupResult:
    name: str
    values: Mapping[str, str]
    folder: str | None = None
    results: Results | None = None
    error: str | None = None
    private: "GroupResult | None" = None
    """The name and error in full, where files must withhold them. For the terminal alone."""
    lapse: Lapse | None = None
    is_new: bool = False
    by: Sequence[Column] = ()
    """How new rows are matched with it. Empty where it has no rows, or its name is withheld."""

    @property
    def alarms(self) -> dict[str, str]:
        """The sentence of each, by its code."""
        said: dict[str, str] = {}
        if self.lapse and self.lapse.open:
            said[self.lapse.code] = say(self.lapse.code, raised=self.lapse.raised, error=self.error)
        if self.results:
            said |= {own.code: own.message for own in self.results.alarm_findings}
        return said

    @property
    def is_gone(self) -> bool:
        return bool(self.lapse and self.lapse.code == "group_gone")

    def fails(self, config: Config) -> bool:
        """Whether it sets the exit status. A group that cannot be fitted fails any gate."""
        failed_gate = not self.results.passed if self.results else bool(config.gates) and not self.is_gone
        return failed_gate or bool(config.monitor and self.alarms)


def _rank(group: GroupResult) -> tuple[bool, float]:
    """Alarms come first. Among them, rows that are absent outrank any that are merely off forecast."""
    found = group.results.monitor if group.results else None
    surprise = found.surprise if found and not isnan(found.surprise) else inf if group.alarms else -inf
    return not group.alarms, -surprise


def _status(group: GroupResult) -> str:
    found = group.results.monitor if group.results else None
    if group.alarms:
        return "alarm"
    if group.is_new:
        return "new"
    if not found or not found.since:
        return "unjudged" if group.results else "unfitted"
    if not found.new_rows:
        return "no_rows"
    return "expected" if isfinite(found.surprise) else "unjudged"


def _news(group: GroupResult) -> Json:
    found = group.results.monitor if group.results else None
    through = found.data_through if found else None
    row = {
        "group": group.name,
        "folder": group.folder,
        "status": _status(group),
        "alarmed": bool(group.alarms),
        "alarms": list(group.alarms.values()),
        "is_new": group.is_new,
        "data_through": through,
        "through": long_date(through) if isinstance(through, str) else "" if through is None else brief(through),
        "new_rows": found.new_rows if found and found.since else "",
    }
    if not found or not found.new:
        return row | dict.fromkeys(("outside", "bias", "relative", "surprise"), "")
    return row | {
        "outside": found.outside,
        "bias": found.bias,
        "relative": found.new.relative,
        "surprise": found.surprise,
    }


def _outcome(group: GroupResult, r: Results) -> str:
    if not r.passed:
        return "failed"
    if group.alarms:
        return "alarm"
    return "skipped" if r.gates and all(gate.skipped for gate in r.gates) else "passed"


def _fit(group: GroupResult, r: Results) -> Json:
    problems = [say(f"title_{name}") for name, found in r.assumptions.items() if found.verdict == "problem"]
    return {
        "group": group.name,
        "train": r.rows.train,
        "r_squared": r.fit.r_squared,
        "within_r_squared": r.fit.within_r_squared,
        "root_mse": r.fit.root_mse,
        "test": r.rows.test,
        "test_r_squared": r.validation.r_squared if r.validation else "",
        "test_rmse": r.validation.rmse if r.validation else "",
        "problems": say("comma_list", items=problems) if problems else say("no_problems"),
        **{question: say(f"status_{answer.status}") for question, answer in r.trust.answers.items()},
        "doubtful": any(answer.status == "doubtful" for answer in r.trust.answers.values()),
        "failed": not r.passed,
        "outcome": _outcome(group, r),
        "marked": not r.passed or bool(group.alarms),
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
            by_term.setdefault(label, []).append(row | {"places": places_for(item.estimate, item.std_error, 2)})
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


def _explained(r: Results, on_test_rows: bool) -> float:
    if r.fit.within_r_squared is not None:
        return r.fit.within_r_squared
    return r.validation.r_squared if r.validation and on_test_rows else r.fit.r_squared


def _sections(groups: Sequence[GroupResult], first: Results) -> list[str]:
    """The first answers the config's question, unless there is an alarm."""
    names = ["effect", "groups"] if first.focus else ["groups", "coefficients"]
    found = [group.results.monitor for group in groups if group.results and group.results.monitor]
    if any(group.alarms for group in groups) or any(own.declared for own in found):
        return ["new_rows", *names]
    if any(group.is_new for group in groups) or any(own.new_rows for own in found):
        names.insert(1 if first.focus else 0, "new_rows")
    return names


def overview(groups: Sequence[GroupResult], run: Run, settings: Report, templates: Templates) -> Document:
    return composed(partial(_document, groups, run, settings), settings, templates)


def _document(groups: Sequence[GroupResult], run: Run, settings: Report, wording: Wording) -> Document:
    fitted = [(group, group.results) for group in groups if group.results]
    first, by_term = fitted[0][1], _by_term(fitted)
    slopes = {label: rows for label, rows in by_term.items() if rows[0]["term"] != INTERCEPT}
    all_tested, ranked = all(r.validation for _, r in fitted), sorted(groups, key=_rank)
    shares = list(filter(isfinite, (_explained(r, all_tested) for _, r in fitted)))
    facts = {
        "formula": first.model.requested,
        "modelled": phrases.shared(first)["modelled_with_unit"],
        "level": phrases.shared(first)["level"],
        "absorbed": list(map(first.names.label, first.model.absorb)),
        "fits": [_fit(group, group.results) for group in ranked if group.results],
        "news": list(map(_news, ranked)),
        "all_tested": all_tested,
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
    late = [group.name for group, r in fitted if not r.passed]
    late += [group.name for group in groups if group.error and not group.is_gone and first.gates]
    variables = wording.again(plain(facts)) | {"forests": forests, "report": settings.model_dump()}
    variables["column_pattern"] = partial(units.column_pattern, first)
    sections = [
        build_section(name, wording.environment.get_template(f"overview/{name}.j2"), wording, variables)
        for name in _sections(groups, first)
    ]
    opening = sections.pop(0) if sections[0].name == "new_rows" else None
    return Document(
        title=wording.again(first.title),
        subtitle=wording.say("overview_subtitle", columns=list(map(first.names.label, first.group))),
        run=run,
        summary=opening,
        sections=sections,
        say=wording.say,
        alerts=[wording.say("groups_failed_gates", groups=wording.again(late))] if late else [],
    )
