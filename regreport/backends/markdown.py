"""A user's Markdown, parsed in one way for every back end. HTML in it stays text, and nothing is fetched."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from markupsafe import Markup

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]+:|//")  # a drive has one letter


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # most reports have no Markdown

    return MarkdownIt("commonmark", {"html": False}).enable("table")


def _image_tokens(tokens: "list[Token]") -> "Iterator[tuple[Token, str]]":
    for token in tokens:
        for child in token.children or []:
            if child.type == "image":
                yield child, unquote(str(child.attrs["src"]))


def local_images(text: str) -> list[str]:
    paths = [path for _, path in _image_tokens(_parser().parse(text))] if "![" in text else []
    return [path for path in paths if path and not _ADDRESS.match(path)]


def parsed(text: str, images: Mapping[str, str]) -> "list[Token]":
    """An image's `src` becomes its `data:` URL, and its `content` its description. Any other image is that text."""
    tokens = _parser().parse(text)
    for token, path in _image_tokens(tokens):
        token.content = "".join(part.content for part in token.children or [])
        if path in images:
            token.attrs["src"] = images[path]
            token.children = [token.copy(type="text", tag="", attrs={}, children=None)]
        else:
            token.type, token.tag, token.attrs, token.children = "text", "", {}, None
    return tokens


def html_of(text: str, images: Mapping[str, str] | None = None) -> Markup:
    rendered = _parser().renderer.render(parsed(text, images or {}), _parser().options, {})
    return Markup(re.sub(r"<(t[dh])\b", r'<\1 class="t"', re.sub(r"<(/?)h[12]>", r"<\1h3>", rendered)))
