"""The syntax of a gate: `path.to.figure >= value`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_MOST_CHARACTERS, _MOST_PARTS = 5_000, 40
_QUOTED = r""""(?:[^"]|"")*"|'(?:[^']|'')*'"""
_GATE = re.compile(
    rf"(?P<path>[a-zA-Z].*?[^\s<>=!])\s*(?P<op>[<>=!]=|[<>=])\s*(?P<value>{_QUOTED}|[-+.\w]+)", re.DOTALL
)
_ARITHMETIC = re.compile(r"[-+*/()]|[<>=]\s*[a-z_]+[.\[]|\A\s*[0-9.]")
_QUOTED_STEP = re.compile(rf"(?:\.({_QUOTED})|\.?\[({_QUOTED})\])(?=[.\[]|\Z)")
_STEP_END = re.compile(r"(?=[.\[])|\Z")


@dataclass(frozen=True)
class Gate:
    path: str
    op: str
    text: str
    """What the path's value is compared with, less any quotes."""
    quoted: bool

    @property
    def word(self) -> str | None:
        """Without quotes, letter case does not matter."""
        return None if self.quoted else self.text.lower()

    @property
    def number(self) -> float | None:
        try:
            return None if self.quoted else float(self.text)
        except ValueError:
            return None


@dataclass(frozen=True)
class Step:
    name: str
    quoted: bool = False
    """Then it is a name exactly as written, and neither a position nor `count`."""


def _unquote(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0])


def check_length(path: str) -> None:
    if len(_STEP_END.findall(path)) > _MOST_PARTS:
        raise ValueError(f"A gate's path has at most {_MOST_PARTS} dots and brackets.")


def check_syntax(source: str) -> None:
    """Arithmetic is read later, since it takes the types of the results to tell where a path ends."""
    if len(source) > _MOST_CHARACTERS or not _ARITHMETIC.search(source):
        parse_gate(source)


def parse_gate(source: str) -> Gate:
    match = _GATE.fullmatch(source.strip()) if len(source) <= _MOST_CHARACTERS else None
    if not match:
        raise ValueError(
            "A gate compares a result with a value, such as `validation.r_squared >= 0.7`. "
            "Put text with spaces or signs in quotes."
        )
    check_length(match["path"])
    quoted = match["value"][0] in "\"'"
    op = "==" if match["op"] == "=" else match["op"]
    gate = Gate(match["path"], op, _unquote(match["value"]) if quoted else match["value"], quoted)
    if gate.number is None and op not in ("==", "!="):
        raise ValueError(f"{op} needs a number, not {gate.text!r}.")
    return gate


def first_steps(rest: str) -> Iterator[tuple[Step, str]]:
    """Each way to read `.name` or `[name]` off the front, with what is left: a name may hold dots and brackets."""
    if quoted := _QUOTED_STEP.match(rest):
        yield Step(_unquote(quoted[1] or quoted[2]), quoted=True), rest[quoted.end() :]
        return
    for end in (found.start() for found in _STEP_END.finditer(rest, 2)):
        if bracketed := re.fullmatch(r"\.?\[(.+)\]", rest[:end], re.DOTALL):
            yield Step(bracketed[1]), rest[end:]
        if rest.startswith("."):
            yield Step(rest[1:end]), rest[end:]
