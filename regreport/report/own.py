"""`report.blocks`: a user's text and images, with values from the results, at the ends of sections."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from urllib.parse import quote

from regreport.config.gates import check_length
from regreport.config.schema import OwnBlock, Report
from regreport.errors import ConfigError
from regreport.report.blocks import Markdown, Note, Section
from regreport.results.lookup import Lookup
from regreport.results.routes import Route, value_routes
from regreport.results.stored import Json
from regreport.text import UNDEFINED, listing, suggest
from regreport.wording import Wording

_VALUE = re.compile(r"(?<!\\)\{\{((?:(?!\{\{).)*?)\}\}", re.DOTALL)
_STYLED = re.compile(r"(?s)(?P<path>.*)\|\s*(?P<style>\w+)\s*(?:\(\s*(?P<digits>\d)\s*\))?")
_STYLES = ("number", "fixed", "percent", "p_value", "date")
_TAKE_DIGITS = ("number", "fixed", "percent")


@contextmanager
def _blamed(place: int, written: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        cause, *remedy = error.args
        raise ConfigError(f"report.blocks.{place}.markdown", f"{written[:200]}: {cause}", *remedy) from None


def _read(inside: str) -> tuple[list[Route], str, list[int]]:
    """The path, the style and its digits. It looks like Jinja, but is only read and never run."""
    styled = _STYLED.fullmatch(inside.strip())
    path, style, digits = styled.groups() if styled else (inside, "", None)
    if style and style not in _STYLES:
        raise ValueError(f"There is no style {style!r}.", suggest(style, _STYLES))
    if (digits and style not in _TAKE_DIGITS) or (style == "number" and digits == "0"):
        raise ValueError(f"`{style}` does not take ({digits}).", f"Write `{style}` alone.")
    check_length(path)
    arguments = [int(digits)] if digits else [2] if style == "fixed" else []
    return value_routes(path.strip().removeprefix("results.")), style, arguments


def check_blocks(settings: Report, known: Sequence[str]) -> None:
    """All that can be told before the data are read."""
    for place, block in enumerate(settings.blocks):
        if block.after not in known:
            cause = f"There is no section {block.after!r}."
            raise ConfigError(f"report.blocks.{place}.after", cause, suggest(block.after, known))
        if block.after not in settings.sections:
            remedy = f"Add it there, or choose from {listing(settings.sections, 25, 'or')}."
            raise ConfigError(f"report.blocks.{place}.after", f"`report.sections` lacks {block.after!r}.", remedy)
        for found in _VALUE.finditer(block.markdown):
            with _blamed(place, found[0]):
                _read(found[1])


def _as_text(words: str) -> str:
    """So that a level or a label is never read as Markdown."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(words.split()))


def _printed(place: int, results: Json, wording: Wording, found: re.Match[str]) -> str:
    with _blamed(place, found[0]):
        routes, style, arguments = _read(found[1])
        value = Lookup(results).value(routes)
        if value is None:
            return UNDEFINED
        if isinstance(value, list | dict):
            raise ValueError("It holds several values.", "Name one of them, or add `.count`.")
        if isinstance(value, str | bool) and not style:
            return _as_text(value if isinstance(value, str) else str(value).lower())
        style = style or ("counted" if isinstance(value, int) else "number")
        try:
            return _as_text(str(wording.environment.call_filter(style, value, arguments)))
        except (TypeError, ValueError):
            raise ValueError(f"{value!r} cannot be printed as a {style}.", "Leave the style out.") from None


def _home(block: OwnBlock, sections: Sequence[Section], order: Sequence[str]) -> Section:
    """A section with nothing to say is left out, and its blocks then follow the one before it."""
    by_name = {section.name: section for section in sections}
    earlier = reversed(order[: order.index(block.after) + 1])
    return next((by_name[name] for name in earlier if name in by_name), sections[0])


def add_own_blocks(sections: Sequence[Section], settings: Report, results: Json, wording: Wording) -> None:
    for place, block in enumerate(settings.blocks):
        blocks = _home(block, sections, settings.sections).blocks
        if block.markdown:
            blocks.append(Markdown(_VALUE.sub(partial(_printed, place, results, wording), block.markdown)))
        if block.image:
            blocks.append(Markdown(f"![{_as_text(block.caption)}]({quote(block.image)})"))
        if block.caption:
            blocks.append(Note(block.caption))
