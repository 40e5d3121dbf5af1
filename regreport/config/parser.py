"""The parser of formulas, filters, weights and hypotheses.

Text is parsed into a tree of allow-listed operations. Nothing is ever handed to Python to run.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from regreport import limits
from regreport.config.expressions import COMPARISONS, KEYWORDS, NAME, PRECEDENCE, Node, column, options_of, quote
from regreport.config.lags import Lag, source_of
from regreport.functions.calendar import CATEGORIES, CYCLES
from regreport.functions.knots import Knot, Knots, ascending
from regreport.functions.table import BASES, FUNCTIONS, LEARNING, SPLINES
from regreport.text import listing, suggest

# C() is no function of numbers: it tells the design to make dummies.
_CALLS = {spelling.lower(): name for name, own in FUNCTIONS.items() for spelling in (name, *own.synonyms)}
_CALLS |= dict.fromkeys(("c", "factor", "as.factor"), "C")
_CALLS["lag"] = "lag"  # nor is lag(): it names a column that the scan derives
_SPELLINGS = {"**": "^", "=": "==", "<>": "!=", "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not"}
_SPELLINGS |= {"%in%": "in", "−": "-", "≥": ">=", "≤": "<="}
_TOKEN = re.compile(
    rf"""\s*(?:(?P<date>[12][0-9]{{3}}-[01][0-9](?:-[0-3][0-9](?:[T\ ][0-9]{{2}}:[0-9:]+)?)?(?![\w.]))
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME})
    |`(?P<quoted>(?:[^`]|``)+)`|(?P<text>"[^"]*"|'[^']*'|“[^”]*”)
    |(?P<symbol>\*\*|[=!<>]=|<>|&&|\|\||%in%|[-+*/^:~.,()\[\]=<>&|!−≥≤]))""",
    re.VERBOSE,
)
_KNOT_KEYS = {"knots": "knots"} | dict.fromkeys(("boundary", "boundary.knots", "boundary_knots"), "boundary")


def _lagged(node: Node, steps: int, by: tuple[str, ...]) -> Node:
    """The lag of an expression is that expression of its columns' lags."""
    if node.op != "name":
        return replace(node, args=tuple(_lagged(arg, steps, by) for arg in node.args))
    if isinstance(node.value, Lag):
        steps, by = steps + node.value.steps, by or node.value.by
    if not 1 <= steps <= limits.LAG_STEPS:
        raise ValueError(f"A lag must be from 1 to {limits.LAG_STEPS:,} steps.")
    source, units = source_of(node.value), ", ".join(map(quote, by))
    within = f", by=[{units}]" if len(by) > 1 else f", by={units}" if by else ""
    return column(Lag(f"lag({quote(source)}, {steps}{within})", source, steps, by))


class Parser:
    """Raises ValueError with a sentence for the user. `resolve` settles the spelling of column names."""

    def __init__(self, source: str, resolve: Callable[[str], str] = str) -> None:
        if len(source) > limits.FORMULA_CHARACTERS:
            raise ValueError(f"It is longer than the limit of {limits.FORMULA_CHARACTERS:,} characters.")
        self.resolve = resolve
        self.tokens = list(_tokens(source))[::-1]
        self.nesting = 0

    def peek(self, ahead: int = 0) -> tuple[str, str]:
        return self.tokens[-1 - ahead] if ahead < len(self.tokens) else ("end", "")

    def accept(self, *symbols: str) -> str | None:
        kind, value = self.peek()
        return self.tokens.pop()[1] if kind == "symbol" and value in symbols else None

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            raise self.unexpected(repr(symbol))

    def finish(self) -> None:
        if self.tokens:
            raise self.unexpected("an operator")

    def unexpected(self, wanted: str) -> ValueError:
        kind, value = self.peek()
        found = "the end" if kind == "end" else repr(value)
        hint = " Put a name with spaces or signs in `backticks`." if kind in ("name", "number") else ""
        return ValueError(f"Expected {wanted} but found {found}.{hint}")

    def descend(self, step: int) -> None:
        self.nesting += step
        _check_depth(self.nesting)

    def expression(self, floor: int = 0) -> Node:
        self.descend(1)
        left = self._operand()
        while True:
            negated = self.peek() == ("symbol", "not") and self.peek(1) == ("symbol", "in")
            words = 2 if negated else 1
            kind, op = self.peek(words - 1)
            if kind != "symbol" or op == "not" or PRECEDENCE.get(op, 0) <= floor:
                break
            del self.tokens[-words:]
            if op in (*COMPARISONS, "in") and left.op in COMPARISONS:
                raise ValueError("Comparisons cannot be chained: write `1 < x and x < 5`.")
            left = Node(op, (left, self._list() if op == "in" else self.expression(PRECEDENCE[op] - (op == "^"))))
            left = Node("not", (left,)) if negated else left
            _check_depth(left.depth)
        self.descend(-1)
        return left

    def _operand(self) -> Node:
        if sign := self.accept("-", "+", "not"):
            inner = self.expression(PRECEDENCE["not" if sign == "not" else "neg"])
            return inner if sign == "+" else Node("neg" if sign == "-" else "not", (inner,))
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        kind, value = self.peek()
        if kind in ("number", "text"):
            self.tokens.pop()
            if kind == "number" and not math.isfinite(float(value)):
                raise ValueError(f"{value} is too large a number.")
            return Node(kind, value=value)
        return self.factor()

    def _list(self) -> Node:
        if self.peek() == ("name", "c"):
            self.tokens.pop()
        closer = "]" if self.accept("[") else ")"
        if closer == ")":
            self.expect("(")
        items = [self.expression()]
        while self.accept(","):
            items.append(self.expression())
        self.expect(closer)
        return Node("list", tuple(items))

    def factor(self) -> Node:
        """A column, or a call of a known function."""
        kind, value = self.peek()
        if kind not in ("name", "quoted"):
            raise self.unexpected("a column name")
        self.tokens.pop()
        if kind == "quoted" or not self.accept("("):
            return column(self.resolve(value))
        function = _CALLS.get(value.lower().removeprefix("np."))
        if function is None:
            raise ValueError(
                f"There is no function {value!r}. {suggest(value, dict.fromkeys(_CALLS.values()))} "
                "If it is part of a column's name, put the name in `backticks`."
            )
        argument = self.expression()
        if function == "lag":
            return self._lag(argument)
        options, knots = self._options(function)
        if function == "C" and argument.op in CATEGORIES:
            return argument
        if function in ("C", *CYCLES) and argument.op != "name":
            raise ValueError(f"{function}() takes the name of one column.")
        if any(node.op in (*BASES, "C") for node in argument.walk()):
            raise ValueError(f"C(), poly(), season() and splines cannot stand inside {function}().")
        return Node(function, (argument,), options=options, knots=knots)

    def _lag(self, argument: Node) -> Node:
        steps, by = 1, list[Node]()
        if self.peek(1) != ("name", "by") and self.accept(","):
            if self.peek(1) == ("symbol", "==") and self.peek()[1] in ("k", "n", "steps"):
                del self.tokens[-2:]
            steps = self._whole_number("the steps of lag()", hint=" Write `lag(x, 7)` or `lag(x, 1, by=unit)`.")
        if self.peek(1) == ("name", "by") and self.accept(","):
            self.tokens.pop()
            self.expect("==")
            listed = self.peek() == ("symbol", "[") or self.peek(1) == ("symbol", "(")
            by = list(self._list().args) if listed else [self.factor()]
        self.expect(")")
        if not argument.names or any(unit.op != "name" or isinstance(unit.value, Lag) for unit in by):
            raise ValueError("lag() takes a column, its steps, and in `by` the columns that name a unit.")
        lagged = _lagged(argument, steps, tuple(unit.value for unit in by))
        return Node("I", (lagged,)) if lagged.op in PRECEDENCE else lagged

    def _options(self, function: str) -> tuple[tuple[int, ...], Knots]:
        names = [option.name for option in options_of(function)]
        lists = ["knots", "boundary"] if function in SPLINES else []
        given: dict[str, int] = {}
        placed: dict[str, tuple[Knot, ...]] = {}
        while self.accept(","):
            key = next((name for name in names if name not in given), "")
            if self.peek(1) == ("symbol", "=="):
                key = self.tokens.pop()[1]
                key = _KNOT_KEYS.get(key.lower(), key)
                self.tokens.pop()
            if key in given or key in placed:
                raise ValueError(f"{function}() is given its {key} twice.")
            if key in lists:
                placed[key] = self._knots()
            elif key in names:
                given[key] = self._whole_number(key, hint=" Give knots as `knots=[5, 20]`." if lists else "")
            else:
                raise ValueError(f"{function}() takes {listing(['one column', *names, *lists])}, and no more.")
        self.expect(")")
        knots = Knots(interior=placed.get("knots", ()), boundary=placed.get("boundary", ()))
        if knots.interior:
            given["df"] = _df_of_knots(function, given, len(knots.interior))
        return _completed(function, given), knots

    def _whole_number(self, key: str, hint: str) -> int:
        word = {"true": "1", "t": "1", "false": "0", "f": "0"}.get(self.peek()[1].lower(), self.peek()[1])
        if not re.fullmatch("[0-9]{1,9}", word):
            raise ValueError(f"Expected a whole number for {key} but found {word or 'the end'!r}.{hint}")
        self.tokens.pop()
        return int(word)

    def _knots(self) -> tuple[Knot, ...]:
        listed = self.peek() in (("symbol", "["), ("symbol", "("), ("name", "c"))
        if listed and self.peek(1 + (self.peek()[0] == "name")) in (("symbol", "]"), ("symbol", ")")):
            raise ValueError("The list of knots is empty.")
        return ascending(map(_knot, self._list().args if listed else [self.expression()]))


def _knot(node: Node) -> Knot:
    sign, size = (-1, node.args[0]) if node.op == "neg" else (1, node)
    if size.op == "number":
        return Knot.of_number(sign * float(size.value))
    return Knot.of_date(node.value if node.op == "text" else str(node))


def _df_of_knots(function: str, given: dict[str, int], knots: int) -> int:
    """A natural spline has as many columns as a B-spline of degree 1."""
    degree = _completed(function, {name: value for name, value in given.items() if name != "df"})[1:] or (1,)
    df = knots + degree[0]
    if df > limits.SPLINE_DF:
        raise ValueError(f"{function}() has {knots} knots; the limit is {limits.SPLINE_DF - degree[0]}.")
    if given.get("df", df) != df:
        raise ValueError(f"The knots of {function}() give it {df} df, and not {given['df']}. Leave the df out.")
    return df


def _completed(function: str, given: dict[str, int]) -> tuple[int, ...]:
    """Every option of a call, with defaults filled in and ranges checked."""
    options = options_of(function)
    values = {own.name: own.default for own in options if isinstance(own.default, int)} | given

    def number(setting: int | str) -> int:
        return values[setting] if isinstance(setting, str) else setting

    for option in options:
        if not number(option.least) <= values.setdefault(option.name, number(option.default)) <= option.most:
            raise ValueError(f"The {option.name} of {function}() must be from {number(option.least)} to {option.most}.")
    return tuple(values[option.name] for option in options)


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise ValueError(f"It nests or chains more than the limit of {limits.NESTING} operations.")


def _tokens(source: str) -> Iterator[tuple[str, str]]:
    position, source = 0, source.rstrip()
    while position < len(source):
        match = _TOKEN.match(source, position)
        if not match or not match.lastgroup:
            raise ValueError(
                f"Cannot read it from {source[position:].strip()[:20]!r} on. "
                "Close every quote, and put a name with spaces or signs in `backticks`."
            )
        kind, value, position = match.lastgroup, match[match.lastgroup], match.end()
        if kind == "name" and value.lower() in KEYWORDS:
            yield "symbol", value.lower()
        elif kind == "date":  # nobody means 2024 - 7 - 1
            yield "text", value
        elif kind == "symbol":
            yield kind, _SPELLINGS.get(value, value)
        else:
            yield kind, value[1:-1] if kind == "text" else value.replace("``", "`")


def _check_calendar_levels(function: str, texts: list[str]) -> None:
    cycle = CYCLES[function]
    for text in (text for text in texts if not cycle.find(text)):
        raise ValueError(f"{function}() runs from {cycle.levels[0]!r} to {cycle.levels[-1]!r}, and is never {text!r}.")


def check_operands(root: Node) -> None:
    """Refuse trees that parse but mean nothing, so that evaluation cannot fail."""
    for node in root.walk():
        operands = (node.args[0], *node.args[1].args) if node.op == "in" else node.args
        if node.op != "list" and any(arg.op == "text" for arg in operands):
            others = [arg.op for arg in operands if arg.op != "text"]
            if node.op in (*COMPARISONS, "in") and len(others) == 1 and others[0] in CATEGORIES:
                _check_calendar_levels(others[0], [arg.value for arg in operands if arg.op == "text"])
            elif node.op not in (*COMPARISONS, "in") or others != ["name"]:
                raise ValueError("Quoted text can only be compared with a column. Column names take `backticks`.")


def refuse_model_functions(root: Node, where: str) -> None:
    """Those that learn from the training rows, or give several columns."""
    if banned := [node.op for node in root.walk() if node.op in (*LEARNING, *BASES, "C")]:
        raise ValueError(f"{banned[0]}() can be used in a formula, but not in {where}.")


def parse_expression(source: str, resolve: Callable[[str], str] = str) -> Node:
    parser = Parser(source, resolve)
    root = parser.expression()
    parser.finish()
    return root


def parse_filter(source: str, resolve: Callable[[str], str] = str) -> Node:
    root = parse_expression(source, resolve)
    check_operands(root)
    if root.op not in (*COMPARISONS, "and", "or", "not", "in", "missing") or not root.names:
        raise ValueError("A filter is a condition on columns, such as `Age >= 6`.")
    refuse_model_functions(root, "a filter")
    return root
