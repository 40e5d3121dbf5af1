"""The report's typeface: its files, and how wide a text is in it."""

import unicodedata
from collections.abc import Iterable
from functools import cache, partial
from itertools import accumulate
from math import ceil

from PIL import ImageFont

from regreport.text import TEXT_FACE

FILES = {400: TEXT_FACE, 600: TEXT_FACE.with_name("SourceSansPro-Semibold.ttf")}
BOX = "☐"
"""Stands for a character that no font has. Both weights have it."""
_NARROWEST = 0.2  # of any character, in ems


@cache
def _font(weight: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FILES[weight], 1000, layout_engine=ImageFont.Layout.BASIC)


def _advance(weight: int, character: str) -> float:
    return 1 if unicodedata.east_asian_width(character) in "WF" else _font(weight).getlength(character) / 1000


_ADVANCES = {weight: cache(partial(_advance, weight)) for weight in FILES}


def width(text: str, size: float, weight: int = 400) -> float:
    return size * sum(map(_ADVANCES[weight], text))


def replacements(lacking: Iterable[str]) -> dict[int, str]:
    """For `str.translate`: a box for each character that no font has, and a space for a control character."""
    return dict.fromkeys(map(ord, lacking), BOX) | dict.fromkeys(range(ord(" ")), " ")


def shortened(text: str, most: int) -> str:
    """At most so many characters. The middle gives way."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def wrap(text: str, size: float, room: float, most: int) -> list[str]:
    """Lines that fit. Past `most` lines the middle gives way, because names often differ at the end."""
    text = shortened(text, 2 * most * ceil(room / (_NARROWEST * size)) + 3)  # no more can show, and measuring is slow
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
    start = lines[0][: len(lines[0]) // 2] if most == 1 else ""
    left = room - width(f"{start}…", size)
    kept = sum(reach <= left for reach in accumulate(width(letter, size) for letter in reversed(text)))
    return [*lines[: most - 1], f"{start}…{text[-max(kept, 1) :]}"]
