"""What to do next, for page 1 and the terminal: the findings, less what the three answers have already said."""

from dataclasses import dataclass
from typing import Any

from regreport.analysis.assumptions.answer import CODES
from regreport.analysis.finding import Finding
from regreport.analysis.judgement import Judgement
from regreport.analysis.trust import FINDING_OF_CHECK
from regreport.monitor.types import ALARMS
from regreport.results.types import Results
from regreport.wording import Message, say

_SAID_BY_ANSWER = {
    "better_formula": "better_formula",
    "better_curve": "better_formula",
    "worse_on_test_rows": "overfitting",
    "binary_response": "binary_response",
    "short_coverage": "undercoverage",
    "short_out_of_fold": None,
    "dependence": "dependence",
    "strong_correlation": None,
    "repeated_ids": "repeated_ids",
    "unusual_rows": "influential_rows",
    "robust_errors": "robust_errors",
    "borderline": "robust_errors",
    "few_clusters": "few_clusters",
    "one_cluster": "one_cluster",
    "lopsided_clusters": "lopsided_clusters",
    "selection": "selection",
    "effect_few_clusters": "few_clusters",
    "many_lost": "many_excluded",
    "much_imputed": None,
    **FINDING_OF_CHECK,
}
"""For an answer's reason, the finding that says the same. The message `step_REASON` says what to do about it."""


@dataclass(frozen=True)
class Step:
    code: str
    severity: str
    text: str
    remedy: str = ""


def arguments_of(words: str) -> dict[str, Any]:
    return dict(words.arguments) if isinstance(words, Message) else {}


def _for_answer(reason: str, finding: Finding | None) -> Step:
    if finding is None:
        return Step(reason, "note" if reason == "borderline" else "caution", say(f"step_{reason}", found={}))
    words = say(f"step_{reason}", found=arguments_of(finding.message))
    return Step(finding.code, finding.severity, words, finding.remedy)


def _answers(r: Results) -> list[Judgement]:
    """With a focus, a response with two values is no reason to change the model."""
    if r.trust.stability is None:
        return list(r.trust.answers.values())
    return [
        own for own in (*r.trust.stability, r.trust.predictions, r.trust.intervals) if own.reason != "binary_response"
    ]


def next_steps(r: Results) -> list[Step]:
    """Alarms and serious matters first, then what follows from the answers. What is allowed for needs no step."""
    allowed = {CODES[name] for name, found in r.assumptions.items() if found.allowed_for}
    if r.standards and r.standards.is_subject:  # its curve is judged by the recovery, and few rows are the rule
        allowed |= {"nonlinearity", "few_rows"}
    findings = {finding.code: finding for finding in r.findings if finding.code not in allowed}
    steps = [
        _for_answer(answer.reason, findings.get(_SAID_BY_ANSWER[answer.reason] or ""))
        for answer in _answers(r)
        if answer.reason in _SAID_BY_ANSWER
    ]
    taken = allowed | {step.code for step in steps}
    steps += [Step(own.code, own.severity, own.message, own.remedy) for own in r.findings if own.code not in taken]
    return sorted(steps, key=_urgency)


def _urgency(step: Step) -> int:
    """A better formula comes early even for a small gain, since it answers the first question."""
    if step.code in ALARMS:
        return -1
    if step.severity == "serious":
        return 0
    return 1 if step.code == "better_formula" else 2 if step.severity == "caution" else 3
