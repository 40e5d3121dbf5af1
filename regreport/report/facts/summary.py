"""What goes on page 1, and what is left to the appendix."""

from dataclasses import dataclass

from regreport.analysis.assumptions import CODES
from regreport.analysis.evidence import harm, observation
from regreport.report import phrases
from regreport.results.stored import Json
from regreport.results.types import Results

_LONG_NAME, _VERY_LONG_NAME, _LONG_TITLE, _LONG_REMEDY = 24, 40, 45, 160  # characters


@dataclass(frozen=True)
class _Allowance:
    """How many items page 1 lists."""

    effects: int
    findings: int


def _allowance(r: Results) -> _Allowance:
    """Fewer under failed gates or a long title, and where long names make every sentence long."""
    leading = r.ranked[:5]
    levels = [item.level for item in r.description.levels if item.name in leading]
    longest = max(map(len, [phrases.modelled(r), *map(r.names.label, leading), *levels]))
    if longest > _VERY_LONG_NAME:
        return _Allowance(effects=2, findings=2)
    if longest > _LONG_NAME or len(r.title) > _LONG_TITLE or not r.passed:
        return _Allowance(effects=3, findings=3)
    return _Allowance(effects=5, findings=4)


def question(r: Results) -> Json:
    labels = list(map(r.names.label, r.ranked))
    named = 2 if sum(map(len, labels[:5])) > 120 else 5
    reasons = {item.reason for item in r.rows.reasons}
    return {
        "predictors": labels,
        "named": named + 1 if len(labels) == named + 1 else named,  # a name is no longer than "1 more"
        "only_reason": reasons.pop() if len(reasons) == 1 else None,
    }


def headline(r: Results) -> Json:
    """The three large numbers. R² about zero is known for training rows alone."""
    test = r.validation
    judged = test or r.training
    explained, about = r.fit.r_squared, "training" if r.fit.centered else "zero"
    if test and r.fit.centered:
        explained = test.r_squared
        about = "training_mean" if test.r_squared_own_mean < explained - 0.05 else "test"
    return {
        "error": phrases.typical_error(r, judged),
        "explained": explained if explained > 0 else None,
        "about": about,
        "transformed": bool(r.fitted.scale),
        "coverage": judged.pi_coverage,
    }


def effects(r: Results) -> Json:
    """The two clearest effects of each leading predictor. A step that the config chose stands in for the usual one."""
    chosen = []
    for name in r.ranked[:8]:
        own = [effect for effect in r.effects if effect.name == name]
        own = [effect for effect in own if effect.kind == "per"] or own
        clearest = sorted(own, key=lambda effect: effect.p_value)[:2]
        chosen += [effect for effect in own if effect in clearest]
    chosen = chosen[: _allowance(r).effects]
    replaced = sum(effect.kind == "per" for effect in r.effects)
    return {
        "shown": [{"name": effect.name, "sentence": phrases.effect_sentence(r, effect)} for effect in chosen],
        "more": len(chosen) + replaced < len(r.effects),
    }


def verdicts(r: Results) -> list[Json]:
    return [
        {"name": name, "verdict": found.verdict, "seen": observation(name, found, r.names)}
        for name, found in r.assumptions.items()
    ]


def advice(r: Results) -> Json:
    """A remedy is given once, and a long one only in its own section."""
    assumptions = {CODES[name]: (name, found) for name, found in r.assumptions.items()}
    most, steps, given = _allowance(r).findings, [], set()
    for finding in r.findings[:most]:
        step: Json = {"severity": finding.severity, "assumption": None, "text": finding.message}
        if finding.code in assumptions:  # its verdict already says what was seen
            name, found = assumptions[finding.code]
            step |= {"assumption": name, "text": harm(name, found, r.fit.n)}
        long, repeated = len(finding.remedy) > _LONG_REMEDY, bool(finding.remedy) and finding.remedy in given
        steps.append(step | {"long": long, "repeated": repeated, "remedy": "" if long or repeated else finding.remedy})
        given.add(finding.remedy)
    all_clear = r.passed and all(finding.severity == "note" for finding in r.findings)
    lines = len(steps) + sum([all_clear, len(r.findings) > most])
    return {
        "all_clear": all_clear,
        "steps": steps,
        "further": r.findings[most:],
        "suggest_split": not r.rows.test and r.rows.train >= 100 and lines < 4,
    }


def gates(r: Results) -> list[Json]:
    return [{"gate": gate.gate, "value": phrases.gate_value(gate), "failed": not gate.passed} for gate in r.gates]
