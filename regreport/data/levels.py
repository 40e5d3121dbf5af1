"""Spellings of one level: those that differ only in letter case, spacing, character width or a closing full stop."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regreport.data import arrow
from regreport.data.batch import Factor
from regreport.data.columns import Column
from regreport.errors import DataError
from regreport.text import listing

_MOST_LISTED = 30
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si", "sí", "да"}
_IDENTIFIER = re.compile(r"(?=.*[0-9][a-zA-Z])(?=.*[a-z][0-9]*[A-Z])[\w+/=-]+")
_SET_ASIDE = (
    (r"(\d)\s+(\d)", "\\1\x00\\2"),  # `1 12` is not `11 2`
    (r"\s+", ""),
    (r"([^.])[.。]$", r"\1"),
)


def _tidied(texts: pa.Array) -> pa.Array:
    """With width, spacing and a closing full stop set aside."""
    texts = pc.utf8_normalize(texts, "NFKC")
    for pattern, replacement in _SET_ASIDE:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _folded(texts: pa.Array) -> pa.Array:
    """Equal for the spellings of one level."""
    return pc.replace_substring(pc.utf8_upper(pc.utf8_lower(_tidied(texts))), "ẞ", "SS")


def _case_can_matter(spellings: Collection[str]) -> bool:
    """As in `A` and `a`, the genotypes `AaBb` and `aabb`, and the identifiers `x7Kq` and `x7kQ`."""
    lower = "".join(unicodedata.normalize("NFKC", min(spellings)).split()).rstrip(".。").lower()
    short = len(lower) <= 3 and sum(map(str.isalpha, lower)) <= 2 and lower not in _SHORT_WORDS
    doubled = re.fullmatch(r"(?:([a-z])\1+/?)+", lower)
    irregular = any(_IDENTIFIER.fullmatch(code) for code in spellings)
    return bool(short or doubled or irregular) and len(_tidied(pa.array(list(spellings), pa.string())).unique()) > 1


@dataclass
class Spellings:
    """How often each text occurs, by column. A cluster column may hold millions, so they stay in Arrow."""

    parts: dict[str, list[tuple[pa.Array, arrow.Array]]] = field(default_factory=dict)

    def add_levels(self, name: str, factor: Factor) -> None:
        counts = factor.counts()
        self.parts[name] = [(pa.array(list(counts), pa.string()), np.array(list(counts.values()), float))]

    def add_texts(self, name: str, texts: pa.Array) -> None:
        self.parts[name] = [_summed(texts.drop_null(), None)]

    def __iadd__(self, other: Self) -> Self:
        for name, parts in other.parts.items():
            own = self.parts.setdefault(name, [])
            own += parts
            if sum(len(counts) for _, counts in own[1:]) > len(own[0][1]) + 100_000:  # keeps the work linear
                self.of(name)
        return self

    def of(self, name: str) -> tuple[pa.Array, arrow.Array]:
        """The distinct texts and their counts."""
        texts, counts = zip(*self.parts[name], strict=True)
        self.parts[name] = [_summed(pa.concat_arrays(texts), np.concatenate(counts))]
        return self.parts[name][0]


def _summed(texts: pa.Array, counts: arrow.Array | None) -> tuple[pa.Array, arrow.Array]:
    encoded = pc.dictionary_encode(texts)
    return encoded.dictionary, np.bincount(arrow.floats(encoded.indices).astype(np.intp), counts).astype(float)


def _families(texts: pa.Array, counts: arrow.Array) -> list[Counter[str]]:
    """The texts that share their folded form with another."""
    index = arrow.floats(pc.dictionary_encode(_folded(texts)).indices).astype(np.intp)
    shared = np.flatnonzero(np.bincount(index)[index] > 1)
    families: dict[int, Counter[str]] = defaultdict(Counter)
    for place, text in zip(shared, texts.take(shared).to_pylist(), strict=True):
        families[index[place]][text] += int(counts[place])
    return [family for family in families.values() if len(family) > 1]


def find_aliases(column: Column, texts: pa.Array, counts: arrow.Array) -> dict[str, str]:
    """Each stray spelling with its level: the one that the config or the labels name, else the most common."""
    if column.exact or not len(texts):
        return {}
    declared = dict.fromkeys(column.missing, "") | {label: label for label in column.labels.values()} | column.labels
    together = pa.concat_arrays([texts, pa.array(list(declared), pa.string())])
    aliases: dict[str, str] = {}
    undecided = []
    for family in _families(together, np.r_[counts, np.zeros(len(declared))]):
        strays = sorted(family.keys() - declared.keys(), key=lambda text: (-family[text], text))
        levels = {declared[text] for text in family if text in declared}
        if strays and (len(levels) > 1 or _case_can_matter(family)):
            undecided.append(sorted(family))
        elif strays:
            level = levels.pop() if levels else strays[0]
            aliases |= {text: level for text in strays if text != level}
    if undecided:
        raise _undecided(column, undecided)
    return aliases


def _undecided(column: Column, families: Sequence[Sequence[str]]) -> DataError:
    """One line settles all of them, and keeps what the config already says."""

    def line(levels: dict[str, str]) -> str:
        return f"`variables.{column.name}.levels: {json.dumps(levels | column.own_labels, ensure_ascii=False)}`"

    cause = f"It holds {listing(map(repr, families[0]))}, which may be one level or different codes."
    if len(families) > _MOST_LISTED:
        remedy = "Set `data.spellings: exact` to keep all such codes apart, or spell them alike."
    else:
        joined = {text: column.level(family[0]) for family in families for text in family}
        remedy = f"Set {line(joined)} to join them, or {line({text: text for text in joined})} to keep them apart."
    return DataError(f"column {column.name}", cause, remedy)


def near(texts: Sequence[str], levels: Sequence[str]) -> dict[str, list[str]]:
    """For each text, the levels that it may spell."""
    keys = _folded(pa.array([*texts, *levels], pa.string())).to_pylist()
    by_key = defaultdict(list)
    for level, key in zip(levels, keys[len(texts) :], strict=True):
        by_key[key].append(level)
    return {text: by_key[key] for text, key in zip(texts, keys, strict=False)}


def respelling(texts: Iterable[str], levels: Mapping[str, str]) -> dict[str, str]:
    """Texts that plainly spell one of the levels. `levels` gives the level for each of its known spellings."""
    unknown = [text for text in texts if text and text not in levels]
    if not unknown:
        return {}
    found = {}
    for text, spellings in near(unknown, list(levels)).items():
        if len({levels[known] for known in spellings}) == 1 and not all(_case_can_matter([text, s]) for s in spellings):
            found[text] = levels[spellings[0]]
    return found


def known_spellings(column: Column, levels: Iterable[str]) -> dict[str, str]:
    return dict.fromkeys(column.missing, "") | {level: level for level in levels} | column.aliases | column.labels


def matched(levels: list[str], column: Column) -> list[str]:
    """New rows' levels, spelled as the training rows spelled them."""
    if column.exact or not column.known:
        return levels
    found = respelling(levels, known_spellings(column, column.known))
    return [found.get(level, level) for level in levels]
