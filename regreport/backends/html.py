"""The document through Jinja2: one self-contained page, which is also the source of the PDF."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import lru_cache, partial

from jinja2 import ChoiceLoader, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from regreport.backends.grid import fit_table
from regreport.backends.markdown import html_of
from regreport.backends.opening import spacing
from regreport.backends.theme import Theme, data_uri
from regreport.backends.typeface import FILES
from regreport.notation import localised
from regreport.report.document import Document, blaming
from regreport.sandbox import Sandbox, bytecode_cache
from regreport.text import long_date, number, p_value, percent
from regreport.wording import BUILTIN


@lru_cache(1)
def _environment(overrides: tuple[tuple[str, str], ...]) -> Sandbox:
    own = {name: (source, name, None) for name, source in overrides}  # with a file name, for errors to give
    environment = Sandbox(
        loader=ChoiceLoader([FunctionLoader(own.get), BUILTIN]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=None if overrides else bytecode_cache(),
    )
    environment.filters |= {"markdown": html_of, "date": long_date, "fit_table": fit_table}
    environment.filters |= {"number": number, "percent": percent, "p_value": p_value}
    return environment


def _around(document: Document, code: str, *names: str) -> list[str]:
    """A message cut at its arguments: words, a name, words, and so on."""
    return document.say(code, **{name: f"\0{name}\0" for name in names}).split("\0")


def _try_setting(document: Document, setting: str) -> Markup:
    parts = _around(document, "try_setting", "setting")
    code = Markup("<code>{}</code>").format(setting)
    return Markup().join(code if place % 2 else escape(part) for place, part in enumerate(parts))


def _page_numbers(document: Document) -> str:
    """The rule that prints them, with every character of its words escaped."""
    counters = {"page": "counter(page)", "pages": "counter(pages)"}
    content = (
        counters.get(part, "") if place % 2 else '"' + "".join(f"\\{ord(letter):06x}" for letter in part) + '"'
        for place, part in enumerate(_around(document, "page_number", *counters))
    )
    return f"@page {{ @bottom-right {{ content: {' '.join(content)} }} }}"


def markup(document: Document, theme: Theme) -> str:
    """Figures and fonts are still references, so that page layout can start before they are drawn."""
    environment = _environment(tuple(theme.templates.items()))
    style, script = (BUILTIN.get_source(environment, name)[0] for name in ("report.css", "report.js"))
    with blaming(theme.templates), localised(theme.settings.locale):
        return environment.get_template("report.html").render(
            document=document,
            sections=document.sections,
            summary=document.summary,
            spacing=spacing(document, theme.settings.paper),
            results=document.json,
            report=theme.settings.model_dump(),
            say=document.say,
            try_setting=partial(_try_setting, document),
            logo=theme.logo,
            images=theme.images,
            style=Markup(style + _page_numbers(document)),
            extra_style=Markup(theme.css.replace("<", "\\3c ")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )


def self_contained(page: str, images: Sequence[bytes]) -> str:
    for weight, path in FILES.items():
        page = page.replace(f'url("font:{weight}")', f"url({data_uri('font/ttf', path.read_bytes())})", 1)
    return re.sub(r'src="panel:(\d+)"', lambda m: f'src="{data_uri("image/png", images[int(m[1]) - 1])}"', page)
