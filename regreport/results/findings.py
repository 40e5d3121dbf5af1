"""What a careful reader should know, most serious first. The sentences are in `templates/messages/findings.j2`."""

from collections.abc import Iterator
from typing import get_args

from regreport.analysis.finding import Finding, Severity
from regreport.analysis.questions import Answers, questions_of
from regreport.results.codes import FINDING_CODES
from regreport.results.types import Results
from regreport.results.verdicts import harm, observation
from regreport.wording import say

CODES = {
    "linearity": "nonlinearity",
    "equal_variance": "unequal_variance",
    "normality": "non_normality",
    "independence": "dependence",
}


def _assumptions(r: Results) -> Iterator[Finding]:
    curved = r.assumptions.linearity.verdict == "problem"
    for name, found in r.assumptions.items():
        if found.verdict == "problem" and not (name == "independence" and found.allowed_for):
            mild = name == "normality" or found.allowed_for or (curved and name == "equal_variance")
            message = say("finding_assumption", seen=observation(name, found, r.names), harm=harm(name, found, r.fit.n))
            yield Finding(CODES[name], "caution" if mild else "serious", message, found.remedy)


def findings(results: Results) -> list[Finding]:
    answers = Answers(results)
    found = [finding for own in questions_of(Results).values() if own.findings for finding in own.findings(answers)]
    found += _assumptions(results)
    return sorted(found, key=lambda item: (get_args(Severity).index(item.severity), FINDING_CODES.index(item.code)))
