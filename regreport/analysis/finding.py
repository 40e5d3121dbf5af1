"""Something that a careful reader should know."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Literal

import yaml

from regreport.disclosure import Public

Severity = Literal["serious", "caution", "note"]


@dataclass(frozen=True)
class Finding:
    code: Public[str]
    severity: Public[Severity]
    message: Public[str]
    remedy: Public[str] = ""
    """A line of config to try."""


def config_line(key: str, value: str | Mapping[str, object]) -> str:
    """A remedy that can be pasted as it stands, whatever signs a name holds."""
    tree = yaml.safe_dump({key: value}, default_flow_style=not isinstance(value, str), allow_unicode=True, width=inf)
    return tree.strip() if isinstance(value, str) else tree.strip()[1:-1]  # only the inner braces are wanted
