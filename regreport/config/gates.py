"""The syntax of a gate: `path.to.figure >= value`."""

import re
from dataclasses import dataclass

_GATE = re.compile(r"\s*(?P<path>[a-zA-Z].*[\w\]])\s*(?P<op>[<>=!]=|(?<![<>=!])[<>=])\s*(?P<value>[-+.\w]+)\s*")


@dataclass(frozen=True)
class Gate:
    path: str
    op: str
    value: float | str


def parse_gate(source: str) -> Gate:
    match = _GATE.fullmatch(source[:1000])
    if not match:
        raise ValueError("A gate compares a result with a value, such as `validation.r_squared >= 0.7`.")
    op = "==" if match["op"] == "=" else match["op"]
    try:
        return Gate(match["path"], op, float(match["value"]))
    except ValueError:
        if op not in ("==", "!="):
            raise ValueError(f"{op} needs a number, not {match['value']!r}.") from None
        return Gate(match["path"], op, match["value"].lower())
