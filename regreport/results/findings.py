"""What a careful reader should know, most serious first. The sentences are in `templates/messages/findings.j2`."""

from typing import get_args

from regreport.analysis.finding import Finding, Severity
from regreport.analysis.questions import Answers, questions_of
from regreport.monitor.findings import monitor_findings
from regreport.results.codes import FINDING_CODES, ON_PREDICTION
from regreport.results.types import Results


def _bears_on_the_question(finding: Finding, results: Results) -> bool:
    if finding.code == "few_clusters" and results.trust.stability:
        return any(check.reason == "effect_few_clusters" for check in results.trust.stability)
    return results.predicts or finding.code not in ON_PREDICTION


def findings(results: Results) -> list[Finding]:
    answers = Answers(results)
    found = [finding for own in questions_of(Results).values() if own.findings for finding in own.findings(answers)]
    found = [finding for finding in found if _bears_on_the_question(finding, results)]
    response = results.fitted.design.formula.response.names[0]
    found += monitor_findings(results.monitor, results.names, response)
    return sorted(found, key=lambda item: (get_args(Severity).index(item.severity), FINDING_CODES.index(item.code)))
