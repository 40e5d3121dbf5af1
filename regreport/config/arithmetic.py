"""The syntax of a gate that does sums: `validation.rmse <= 1.3 * previous.validation.rmse`.

Names may hold spaces, signs and brackets, so only the types of the results can tell where a path ends. Each path is
the shortest that names a value and lets the rest be read.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

PREVIOUS = "previous."
_MOST_SIGNS = 100
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_OPENER = re.compile(r"\s*(abs(?=\s*\()|[-+(])")
_SIGN = re.compile(r"\s*([<>=!]=|[-+*/<>=)]|\Z)")
_PATH_END = re.compile(rf"(?<!\s)(?={_SIGN.pattern})")
_REMEDY = "A gate is one comparison of paths and numbers, joined by + - * /, parentheses and abs()."


@dataclass(frozen=True)
class Operand:
    text: str

    @property
    def is_previous(self) -> bool:
        return self.text.startswith(PREVIOUS)

    @property
    def path(self) -> str:
        return self.text.removeprefix(PREVIOUS)


@dataclass(frozen=True)
class Operation:
    op: str
    arguments: tuple["Expression", ...]


Expression = float | Operand | Operation
Token = float | Operand | str


@dataclass(frozen=True)
class Comparison:
    left: Expression
    op: str
    right: Expression

    @property
    def operands(self) -> list[Operand]:
        return [*_operands(self.left), *_operands(self.right)]

    @property
    def is_equality_of_paths(self) -> bool:
        """Then they may be words as well as numbers."""
        return self.op in ("==", "!=") and isinstance(self.left, Operand) and isinstance(self.right, Operand)


def _operands(expression: Expression) -> Iterator[Operand]:
    if isinstance(expression, Operand):
        yield expression
    elif isinstance(expression, Operation):
        for argument in expression.arguments:
            yield from _operands(argument)


def path_ends(text: str, start: int = 0) -> Iterable[int]:
    """The places at which a path that begins at `start` could end."""
    return (found.start() for found in _PATH_END.finditer(text, start + 1))


def _is_balanced(text: str) -> bool:
    return text.count("(") + text.count("[") == text.count(")") + text.count("]") and text.count('"') % 2 == 0


@dataclass
class _Scanner:
    text: str
    check: Callable[[Operand], object]
    failures: dict[int, ValueError] = field(default_factory=dict)
    """By place. The reading that got furthest has the most useful message."""
    tried: set[tuple[int, int, bool]] = field(default_factory=set)

    def _fail(self, at: int, cause: str) -> None:
        self.failures.setdefault(at, ValueError(cause, _REMEDY))

    def _values(self, at: int) -> Iterator[tuple[float | Operand, int]]:
        if number := _NUMBER.match(self.text, at):
            yield float(number[0]), number.end()
            return
        for end in path_ends(self.text, at) if self.text[at : at + 1].isalpha() else ():
            operand = Operand(self.text[at:end])
            try:
                self.check(operand)
            except ValueError as error:
                if _is_balanced(operand.text):
                    self.failures.setdefault(at, error)
            else:
                yield operand, end
        self._fail(at, f"A path or a number should follow `{self.text[:at].strip()}`.")

    def before_value(self, at: int, depth: int, compared: bool) -> list[Token] | None:
        """The tokens from here to the end, given how many parentheses are open and whether the comparison is past."""
        if (at, depth, compared) in self.tried:
            return None
        self.tried.add((at, depth, compared))
        if opener := _OPENER.match(self.text, at):
            rest = self.before_value(opener.end(), depth + (opener[1] == "("), compared)
            return None if rest is None else [opener[1], *rest]
        for value, end in self._values(len(self.text) - len(self.text[at:].lstrip())):
            if (rest := self._after_value(end, depth, compared)) is not None:
                return [value, *rest]
        return None

    def _after_value(self, at: int, depth: int, compared: bool) -> list[Token] | None:
        found = _SIGN.match(self.text, at)
        if not found:
            self._fail(at, f"A sign should follow `{self.text[:at]}`.")
            return None
        sign, end, rest = found[1], found.end(), None
        if sign == ")" and depth:
            rest = self._after_value(end, depth - 1, compared)
        elif sign in ("+", "-", "*", "/"):
            rest = self.before_value(end, depth, compared)
        elif sign == ")" or depth:
            self._fail(at, "Its parentheses do not match.")
        elif sign and not compared:
            rest = self.before_value(end, depth, compared=True)
        elif sign or not compared:
            self._fail(at, "It has more than one comparison." if compared else "It compares nothing.")
        else:
            rest = []
        return None if rest is None else [sign, *rest]


class _Tree:
    """Gives precedence to tokens that are known to be well formed."""

    def __init__(self, tokens: list[Token]) -> None:
        self.ahead = tokens[::-1]

    def _chain(self, signs: tuple[str, str], part: Callable[[], Expression]) -> Expression:
        left = part()
        while self.ahead[-1] in signs:
            left = Operation(str(self.ahead.pop()), (left, part()))
        return left

    def sum(self) -> Expression:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._factor))

    def _factor(self) -> Expression:
        token = self.ahead.pop()
        if not isinstance(token, str):
            return token
        if token == "(":
            inner = self.sum()
            self.ahead.pop()
            return inner
        return Operation(token, (self._factor(),) if token == "abs" else (0.0, self._factor()))


def parse_comparison(text: str, check: Callable[[Operand], object]) -> Comparison:
    """`check` raises ValueError for what is no path. So does this, with a cause and a remedy."""
    if len(re.findall(r"[-+*/()<>=]", text)) > _MOST_SIGNS:
        raise ValueError(f"A gate has at most {_MOST_SIGNS} signs and parentheses.", "Write it as several gates.")
    scanner = _Scanner(text.strip(), check)
    if (tokens := scanner.before_value(0, depth=0, compared=False)) is None:
        raise scanner.failures[max(scanner.failures)]
    tree = _Tree(tokens)
    left, op = tree.sum(), str(tree.ahead.pop())
    comparison = Comparison(left, "==" if op == "=" else op, tree.sum())
    if not comparison.operands:
        raise ValueError("It names no result.", "Compare a path, such as `validation.r_squared >= 0.7`.")
    return comparison
