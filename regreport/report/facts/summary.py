"""What goes on page 1, and what is left to the appendix."""

from dataclasses import dataclass
from itertools import accumulate

from regreport.analysis.anova import ranked
from regreport.config.formula import variables_in
from regreport.report import headlines, phrases
from regreport.report.steps import arguments_of, next_steps
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say

_LONG_NAME, _VERY_LONG_NAME, _LONG_TITLE = 24, 40, 45  # characters
_STEPS_ROOM = 500  # characters
_ROWS_FOR_A_SHARE = 20  # of fewer, the count is given


@dataclass(frozen=True)
class _Allowance:
    """How many items page 1 lists."""

    effects: int
    findings: int
    formula: int
    """The characters of a suggested formula."""


def _allowance(r: Results) -> _Allowance:
    """Fewer under failed gates or a long title, and where long names make every sentence long."""
    leading = [item.name for item in r.headlines[:5]] or r.ranked[:5]
    levels = [item.level for item in r.description.levels if item.name in leading]
    longest = max(map(len, [phrases.modelled(r), *map(r.names.label, leading), *levels]))
    if longest > _VERY_LONG_NAME:
        return _Allowance(effects=2, findings=2, formula=160)
    if longest > _LONG_NAME or len(r.title) > _LONG_TITLE or not r.passed:
        return _Allowance(effects=3, findings=3, formula=240)
    return _Allowance(effects=5, findings=4, formula=240)


def _fitting(lengths: list[int], room: int) -> int:
    """How many of the first items there is room for. There is always one."""
    return max(sum(total <= room for total in accumulate(lengths)), 1)


def question(r: Results) -> Json:
    variables = ranked(r.fitted.design, r.terms, variables_in)
    of_interest = [name for name in variables if name not in r.nuisances]
    of_interest = [name for name in of_interest if name not in r.absorbed_predictors] or of_interest
    labels = list(map(r.names.label, of_interest or variables))
    named = 2 if sum(map(len, labels[:5])) > 120 else 5
    reasons = {item.reason for item in r.rows.reasons}
    return {
        "predictors": labels,
        "adjusted_for": list(map(r.names.label, r.nuisances)) if of_interest else [],
        "named": named + 1 if len(labels) == named + 1 else named,  # a name is no longer than "1 more"
        "tested": r.validation.n if r.validation else 0,
        "only_reason": reasons.pop() if len(reasons) == 1 else None,
    }


def _coverage(r: Results) -> Json | None:
    """Of rows that did not shape their interval: those that the answer on intervals counts, where it gives a count."""
    found, said = r.calibration, arguments_of(r.trust.intervals.evidence)
    if r.trust.intervals.reason == "short_out_of_fold" and not r.validation:
        n, share, basis = said["rows"], said["coverage"], "leave_one_out"
    elif r.trust.intervals.reason == "coverage":
        n, share = said["rows"], said["coverage"]
        basis = found.basis if n == found.n else "leave_one_out"
    elif r.validation and not found.n:
        n, share, basis = r.validation.n, r.validation.pi_coverage, "test"
    elif found.n:
        n, share, basis = found.n, found.pi_coverage, found.basis
    else:
        return None
    return {"n": n, "share": share, "basis": basis, "few": n < _ROWS_FOR_A_SHARE}


def headline(r: Results) -> Json:
    """The three large numbers. R² about zero is known for training rows alone."""
    test = r.validation
    judged = test or r.training
    explained, about = r.fit.r_squared, "training" if r.fit.centered else "zero"
    if test and r.fit.centered:
        explained = test.r_squared
        about = "training_mean" if test.r_squared_own_mean < explained - 0.05 else "test"
    if r.fit.within_r_squared is not None:
        explained, about = r.fit.within_r_squared, "within"
    return {
        "error": phrases.typical_error(r, judged),
        "explained": explained if explained > 0 else None,
        "about": about,
        "transformed": bool(r.fitted.scale),
        "coverage": _coverage(r),
    }


def effects(r: Results) -> Json:
    """`adjusted_for` has the nuisance factors, and `rare` whether a factor that is shown lacks some of its levels."""
    shown = headlines.lines(r, _allowance(r).effects)
    names = {line.name for line in shown}
    stated = [item for item in r.headlines if item.name in names and item.effects]
    in_full = sum(len(item.effects) for item in stated) <= len(shown) and not any(item.others for item in stated)
    return {
        "shown": shown,
        "adjusted_for": [
            say("factor_with_levels", name=r.names.label(name), levels=phrases.level_count(r, name))
            for name in r.nuisances
            if name not in names
        ],
        "rare": any(item.levels_left_out for item in stated),
        "more": not in_full or any(effect.name not in names for effect in r.effects),
    }


def advice(r: Results) -> Json:
    """`further` has the findings that page 1 leaves to the appendix, and `crowded` whether a step is among them."""
    allowance, every = _allowance(r), next_steps(r)
    steps, given = [], set()
    for step in every[: allowance.findings]:
        long = step.code == "better_formula" and len(step.remedy) > allowance.formula
        steps.append(plain(step) | {"long": long, "repeated": bool(step.remedy) and step.remedy in given})
        given.add(step.remedy)
    lengths = [len(step["text"]) + (0 if step["long"] else len(step["remedy"])) for step in steps]
    steps = steps[: _fitting(lengths, _STEPS_ROOM)]
    shown = {step["code"] for step in steps}
    further = [finding for finding in r.findings if finding.code not in shown]
    settled = all(answer.status != "doubtful" and answer.reason != "borderline" for answer in r.trust.answers.values())
    marked = any(line.caveat for line in headlines.lines(r, allowance.effects))
    all_clear = r.passed and settled and not marked and all(step.severity == "note" for step in every)
    crowded = bool(further) and len(every) > len(steps)
    # Where no fold could be scored, as when the cluster is a predictor, no test row could be either.
    could_split = not r.rows.test and r.rows.train >= 100 and r.cross_validation is not None
    return {
        "all_clear": all_clear,
        "steps": steps,
        "further": further,
        "crowded": crowded,
        "suggest_split": could_split and len(steps) + sum([all_clear, crowded]) < 4,
    }


def gates(r: Results) -> list[Json]:
    return [{"gate": gate.gate, "value": phrases.gate_value(gate), "failed": not gate.passed} for gate in r.gates]
