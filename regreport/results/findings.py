"""What a careful reader should know, most serious first. The sentences are in `templates/messages/findings.j2`."""

from typing import get_args

from regreport.analysis.finding import Finding, Severity
from regreport.analysis.questions import Answers, questions_of
from regreport.results.codes import FINDING_CODES
from regreport.results.types import Results


def findings(results: Results) -> list[Finding]:
    answers = Answers(results)
    found = [finding for own in questions_of(Results).values() if own.findings for finding in own.findings(answers)]
    return sorted(found, key=lambda item: (get_args(Severity).index(item.severity), FINDING_CODES.index(item.code)))
