"""Printed numbers, and whether they are true roundings of a value."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

NUMBER = re.compile(r"−?\d+(?:,\d{3})*(?:\.\d+)?(?:e−?\d+)?")


def decimal_of(text: str) -> Decimal:
    return Decimal(text.replace(",", "").replace("−", "-"))


def rounds_to(value: float, text: str) -> bool:
    """Whether `text`, such as "−1,204.5", "96%" or "<0.0001", is right to its last digit."""
    if text.endswith("%"):
        return rounds_to(100 * value, text[:-1])
    if text.startswith("<"):
        return value < decimal_of(text[1:])
    if text.startswith(">"):
        return value > decimal_of(text[1:])
    if not NUMBER.fullmatch(text):
        return False
    printed = decimal_of(text)
    return abs(value - float(printed)) <= 0.500001 * 10.0 ** printed.as_tuple().exponent


def floats_in(tree: Any) -> Iterator[float]:
    if isinstance(tree, float):
        yield tree
    elif isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from floats_in(branch)


def assert_says(text, sentence, *values):
    """Each {} in `sentence` stands for a number, which must be a rounding of the next value."""
    found = re.search(f"({NUMBER.pattern}%?)".join(map(re.escape, sentence.split("{}"))), text)
    assert found, f"{sentence!r} is not in:\n{text[:1500]}"
    assert all(rounds_to(*pair) for pair in zip(values, found.groups(), strict=True)), f"{found[0]!r} for {values}"
