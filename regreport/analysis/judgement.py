"""An answer to whether something can be trusted."""

from dataclasses import dataclass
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
    subject: Public[str] = ""
    """The question that a check of stability answers."""


def judged(status: Status, reason: str, **evidence: Any) -> Judgement:
    return Judgement(status, reason, say(f"trust_{reason}", **evidence))
