"""Something that a careful reader should know."""

from dataclasses import dataclass
from typing import Literal

from regreport.disclosure import Public

Severity = Literal["serious", "caution", "note"]


@dataclass(frozen=True)
class Finding:
    code: Public[str]
    severity: Public[Severity]
    message: Public[str]
    remedy: Public[str] = ""
    """A line of config to try."""
