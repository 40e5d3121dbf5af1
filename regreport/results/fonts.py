"""Characters that no installed font has. They are drawn as boxes, and a finding names the font to install."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from regreport.analysis.finding import Finding
from regreport.config.schema import Config
from regreport.errors import ConfigError
from regreport.results.stored import saved_fields
from regreport.results.types import Results
from regreport.text import TEXT_FACE
from regreport.wording import say

COMMON = re.compile("[ -~\xa0-\xffΑ-ΡΣ-Ωα-ωА-я–—‘’“”…€−≤≥]")
"""The text face has all these, which spares most runs a search of the fonts."""
_STRAY_CHARACTERS = 15
_EAST_ASIAN = ("Hani", "Hira", "Kana", "Hang", "Bopo")


def _is_drawn(character: str) -> bool:
    invisible = unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp")
    return not invisible and "VARIATION SELECTOR" not in unicodedata.name(character, "")


def covering(characters: Iterable[str], preferred: Iterable[Path]) -> tuple[list[str], set[str]]:
    """Font files that between them have the characters, and the characters that none has."""
    from matplotlib import font_manager

    def candidates() -> Iterator[str]:
        yield from map(str, preferred)
        yield from sorted(font_manager.findSystemFonts())

    lacking, paths = set(filter(_is_drawn, set(characters))), []
    for path in candidates():
        try:
            font = font_manager.get_font(path)
        except (RuntimeError, OSError):  # bitmap fonts
            continue
        if found := {character for character in lacking if font.get_char_index(ord(character))}:
            paths.append(path)
            lacking -= found
        if not lacking:
            break
    return paths, lacking


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for item in value.items() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif is_dataclass(value):
        yield from _texts([getattr(value, name) for name in saved_fields(value)])


def _font_for(character: str) -> str:
    from fontTools.unicodedata import script, script_name

    code = script(character)
    if code == "Zzzz":
        return say("font_private")
    if "\U0001f000" <= character <= "\U0001faff":
        return "Noto Emoji"
    if code in _EAST_ASIAN or unicodedata.east_asian_width(character) in ("W", "F", "H"):
        return say("font_in_package", family="Noto Sans CJK", package="fonts-noto-cjk")
    family = {"Zyyy": " Symbols", "Zinh": "", "Latn": "", "Grek": "", "Cyrl": ""}.get(code, f" {script_name(code)}")
    return say("font_in_package", family=f"Noto Sans{family}", package="fonts-noto-core")


def _lacking(text: str) -> list[str]:
    unusual = COMMON.sub("", text)
    return sorted(covering(unusual, [TEXT_FACE])[1] if any(map(_is_drawn, unusual)) else ())


def check_script(text: str, place: str) -> None:
    """A stray box can be lived with, and a report of boxes cannot."""
    if len(lacking := _lacking(text)) > _STRAY_CHARACTERS:
        cause = f"No installed font has {len(lacking):,} of its characters, so the PDF could not be read."
        raise ConfigError(place, cause, f"Install {_font_for(lacking[len(lacking) // 2])}.")


def missing_fonts(results: Results, config: Config) -> list[Finding]:
    if not {"html", "pdf"} & set(config.output.formats):
        return []
    labels = [(column.label, column.unit) for column in results.columns.values()]
    shown = [results, labels, config.report.notes, config.report.author, config.gates]
    if not (lacking := _lacking("".join(_texts(shown)))):
        return []
    example = f"U+{ord(lacking[0]):04X}" if results.row_level else ""  # it may come from one row
    fonts = list(dict.fromkeys(map(_font_for, lacking)))
    message = say("finding_missing_font", characters=len(lacking), example=example, fonts=fonts)
    return [Finding("missing_font", "note", message)]
