"""The report's typeface: its files, and how wide a text is in it."""

import unicodedata
from functools import cache, partial

from PIL import ImageFont

from regreport.text import TEXT_FACE

FILES = {400: TEXT_FACE, 600: TEXT_FACE.with_name("SourceSansPro-Semibold.ttf")}
BOX = "☐"
"""Stands for a character that no font has. Both weights have it."""


@cache
def _font(weight: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FILES[weight], 1000, layout_engine=ImageFont.Layout.BASIC)


def _advance(weight: int, character: str) -> float:
    return 1 if unicodedata.east_asian_width(character) in "WF" else _font(weight).getlength(character) / 1000


_ADVANCES = {weight: cache(partial(_advance, weight)) for weight in FILES}


def width(text: str, size: float, weight: int = 400) -> float:
    return size * sum(map(_ADVANCES[weight], text))


def wrap(text: str, size: float, room: float, most: int) -> list[str]:
    """Lines that fit. Past `most` lines the middle gives way, because names often differ at the end."""
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width(f"{lines[-1]} {word}", size) > room:
            lines.append("")
        for part in [word] if width(word, size) <= room else word:
            if lines[-1] and width(lines[-1] + part, size) > room:
                lines.append("")
            lines[-1] += (" " if bool(lines[-1]) and part == word else "") + part
    if len(lines) <= most:
        return lines
    last = text
    start = lines[0][: len(lines[0]) // 2] if most == 1 else ""
    while len(last) > 1 and width(f"{start}…{last}", size) > room:
        last = last[1:]
    return [*lines[: most - 1], f"{start}…{last}"]
