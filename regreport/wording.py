"""The way from a code and its numbers to words. The words themselves are in `templates/`, each in a named block."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from functools import cache, cached_property, partial
from typing import Any, Self

from jinja2 import PackageLoader, StrictUndefined, Template
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream

from regreport import amounts, notation, text
from regreport.catalogue import Catalogue
from regreport.sandbox import Sandbox, bytecode_cache

BUILTIN = PackageLoader("regreport.templates", "")
_LINE_BREAK = re.compile(r"[ \t]*\n[ \t\n]*")
_AS_PERCENT = re.compile(r"(%\(\w+\)s|\d+)%%")
_DECIMAL = re.compile(r"(?<!: )\b\d+\.\d+")  # after a colon it is a setting, to be typed as it stands
_NEIGHBOURS = re.compile(r"%\((\w+)\)s, (?=%\((\w+)\)s)")
_speaker = ContextVar["Wording | None"]("wording", default=None)  # each thread has its own


class Message(str):
    """Words that remember their block and its arguments, so that a report can say them again in its own wording."""

    code: str
    arguments: Mapping[str, Any]

    def __new__(cls, words: str = "", code: str = "", arguments: Mapping[str, Any] | None = None) -> Self:
        message = super().__new__(cls, words)
        message.code, message.arguments = code, arguments or {}
        return message


class Count(int):
    """Prints with thousands marks, and is still a number for choosing a plural."""

    def __str__(self) -> str:
        return notation.spelled(str(int(self)))


class _ScopedBlocks(Extension):
    """Makes every block `scoped`, so that a sentence, or one that replaces it, sees the variables around it."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        previous = Token(0, "initial", "")
        for token in stream:
            yield token
            if previous.type == "block_begin" and token.test("name:block"):
                yield next(stream)
                if not stream.current.test("name:scoped"):
                    yield Token(token.lineno, "name", "scoped")
            previous = token


def one_line(rendered: str) -> str:
    """A template's line breaks and indents are there for its reader, and stand for one space."""
    return _LINE_BREAK.sub(" ", rendered).strip(" ")


def names_a_level(label: str) -> bool:
    """Whether a coefficient's label is that of a level, or of a product with one."""
    if not isinstance(label, Message):
        return False
    return label.code == "name_level" or any(map(names_a_level, label.arguments.get("factors", ())))


def _worded(codes: Iterable[Any], words: Mapping[Any, str] | Callable[[Any], str]) -> list[str]:
    return [words(code) if callable(words) else words[code] for code in codes]


def _separator(items: Iterable[object]) -> str:
    """Commas cannot part numbers that have a decimal comma."""
    return "; " if notation.point() == "," and any(re.search(r"\d,\d", str(item)) for item in items) else ", "


def _separated(items: Iterable[object], others: Iterable[object] = ()) -> str:
    """`others` are further items of the same list."""
    words = list(map(str, items))
    return _separator([*words, *others]).join(words)


def _in_locale(sentence: str, variables: Mapping[str, Any], translated: bool) -> str:
    """Fills a sentence in, and mends what it takes for granted about English numbers."""
    values = {
        name: notation.spelled(f"{Decimal(str(own)):f}") if isinstance(own, float) else own
        for name, own in variables.items()
    }
    if not translated:
        sentence = _AS_PERCENT.sub(lambda found: _with_percent_sign(found[1]), sentence)
        sentence = _DECIMAL.sub(lambda found: notation.spelled(found[0]), sentence)

    def parted(found: re.Match[str]) -> str:
        first, second = (str(values[name]) for name in found.groups())
        are_numbers = re.search(r"\d\W*$", first) and re.match(r"\W*\d", second)
        return f"%({found[1]})s{_separator([first, second]) if are_numbers else ', '}"

    return _NEIGHBOURS.sub(parted, sentence) % values


def _with_percent_sign(placeholder: str) -> str:
    return notation.with_percent_sign("0").replace("%", "%%").replace("0", placeholder)


class Wording:
    """The built-in words, under a user's `words.j2` and catalogue, with the numbers and dates of a locale."""

    def __init__(self, overrides: str = "", catalogue: Catalogue | None = None, locale: str = notation.DEFAULT) -> None:
        self.catalogue, self.locale = catalogue or Catalogue(), locale
        self._is_builtin = not (overrides or catalogue) and locale == notation.DEFAULT
        language = self.catalogue.language if locale == notation.DEFAULT else locale
        self.environment = Sandbox(
            loader=BUILTIN,
            extensions=["jinja2.ext.i18n", _ScopedBlocks],
            undefined=StrictUndefined,
            bytecode_cache=bytecode_cache(),
            auto_reload=False,
        )
        self.environment.policies["ext.i18n.trimmed"] = True
        self.environment.install_null_translations(newstyle=True)  # type: ignore[attr-defined]
        self.environment.globals |= {
            "gettext": partial(self._singular, None),
            "ngettext": partial(self._plural, None),
            "pgettext": self._singular,
            "npgettext": self._plural,
            "language": re.split("[.@]", language or notation.DEFAULT)[0].replace("_", "-"),
            "say": self.say,
        }
        self.environment.tests["level"] = names_a_level
        self.environment.filters |= {
            "brief": text.brief,
            "counted": Count,
            "date": text.long_date,
            "fixed": text.fixed,
            "formatted": amounts.formatted,
            "in_format": amounts.in_format,
            "in_sentence": self._in_sentence,
            "listing": self._listing,
            "number": text.number,
            "p_phrase": text.p_phrase,
            "p_value": text.p_value,
            "percent": text.percent,
            "quoted": self._quoted,
            "separated": _separated,
            "with_unit": amounts.with_unit,
            "worded": _worded,
        }
        self.overrides = self.environment.from_string("{% extends _parent %}" + overrides) if overrides else None

    @cached_property
    def _homes(self) -> dict[str, Template]:
        """The file of each message."""
        names = (name for name in BUILTIN.list_templates() if name.startswith("messages/") and name.endswith(".j2"))
        return {code: template for template in map(self.environment.get_template, names) for code in template.blocks}

    @contextmanager
    def speaking(self) -> Iterator[None]:
        """Meanwhile `say` has these words, and numbers and dates have this locale."""
        token = _speaker.set(self)
        try:
            with notation.localised(self.locale):
                yield
        finally:
            _speaker.reset(token)

    def render(self, template: Template, variables: Mapping[str, Any]) -> str:
        with self.speaking():
            return one_line((self.overrides or template).render(variables, _parent=template))

    def say(self, code: str, /, **arguments: Any) -> Message:
        arguments = self.again(arguments)
        return Message(self.render(self._homes[code], arguments | {"_code": code}), code, arguments)

    def again(self, value: Any) -> Any:
        """Plain data, with every message and written number in it in this wording."""
        if self._is_builtin:
            return value
        if isinstance(value, Message) and value.code:
            return self.say(value.code, **value.arguments)
        if isinstance(value, amounts.Unit):
            return amounts.Unit(self.again(value.words), value.pattern)
        if isinstance(value, notation.Written):
            with self.speaking():
                return value.again(self.again)
        if type(value) in (list, tuple):
            return type(value)(map(self.again, value))
        if isinstance(value, dict):
            return {key: self.again(item) for key, item in value.items()}
        return value

    def _singular(self, context: str | None, english: str, /, **variables: Any) -> str:
        return self._filled(self.catalogue.find(context, english, None, variables), english, variables)

    def _plural(self, context: str | None, one: str, many: str, count: float, /, **variables: Any) -> str:
        variables.setdefault("num", count)
        return self._filled(self.catalogue.find(context, one, count, variables), one if count == 1 else many, variables)

    def _filled(self, own: str, english: str, variables: Mapping[str, Any]) -> str:
        if self.locale == notation.DEFAULT:
            return (own or english) % variables
        return _in_locale(own or english, variables, translated=bool(own))

    def _listing(self, items: Iterable[object], most: int = 5, last: str = "and") -> str:
        """`a, b and c`, cut short past `most` items. `last` is `and` or `or`."""
        words = [str(item) for item in items]
        if len(words) > most:
            return self.say(f"list_{last}_more", items=words[:most], more=len(words) - most)
        return self.say(f"list_{last}", items=words[:-1], last=words[-1]) if len(words) > 1 else "".join(words)

    def _quoted(self, words: str) -> str:
        return self.say("quoted", words=words)

    def _in_sentence(self, label: str) -> str:
        """A level's label is set off, so that its colon does not read as the sentence's."""
        return self._quoted(label) if names_a_level(label) else label


@cache
def builtin_wording() -> Wording:
    return Wording()


def say(code: str, /, **arguments: Any) -> Message:
    """The block `code` of `templates/messages/`, in English unless a report is being put into words.

    Arguments are numbers, texts, messages, lists or dicts.
    """
    return (_speaker.get() or builtin_wording()).say(code, **arguments)
