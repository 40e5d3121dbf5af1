"""An answer to whether something can be trusted."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from regreport.disclosure import Public
from regreport.wording import say

Status = Literal["holds", "doubtful", "unchecked"]


@dataclass(frozen=True)
class Judgement:
    status: Public[Status]
    reason: Public[str]
    evidence: Public[str]
    """One sentence."""
    name: Public[str] = ""
    """For a check of stability: `rows`, `errors`, `form` or `missing`; or `all` where none can be made."""
    subject: Public[str] = ""
    """The question that such a check answers."""

    def as_check(self, name: str) -> "Judgement":
        return replace(self, name=name, subject=say(f"question_stable_{name}"))


def judged(status: Status, reason: str, **evidence: Any) -> Judgement:
    return Judgement(status, reason, say(f"trust_{reason}", **evidence))
