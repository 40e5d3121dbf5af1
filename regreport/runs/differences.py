"""Where two JSON trees differ, and which differences in results.json matter."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_TOLERANCE = 1e-8
_NAMES = frozenset(
    ("term", "terms", "level", "id", "formula", "requested", "kept", "dropped", "aliased", "subset", "folder")
) | {"standard_errors", "intervals", "verdict"}
"""The keys whose text says what was fitted or found. All other text is wording."""


@dataclass(frozen=True)
class Difference:
    path: tuple[str, ...]
    before: Any
    now: Any

    def __str__(self) -> str:
        place = ".".join(self.path)
        if isinstance(self.before, list | dict) or isinstance(self.now, list | dict):
            return place
        if isinstance(self.before, float) and isinstance(self.now, float):
            return f"{place} ({self.before:.10g}, now {self.now:.10g})"
        return f"{place} ({self.before}, now {self.now})"

    def is_under(self, patterns: Iterable[str]) -> bool:
        """In a pattern, `*` stands for one key or position."""
        return any(_starts_with(self.path, pattern.split(".")) for pattern in patterns)

    @property
    def is_rounding(self) -> bool:
        if not (isinstance(self.before, float) and isinstance(self.now, float)):
            return False
        return math.isclose(self.before, self.now, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE * 1e-4)

    def is_lost_in(self, fit: Mapping[str, Any]) -> bool:
        """What is zero in theory holds only rounding, on the scale of the response."""
        may_be_zero = ("residual", "bias", *(("estimate", "ci_low", "ci_high") if fit["perfect"] else ()))
        if self.path[-1] not in may_be_zero or not isinstance(self.before, float):
            return False
        scale = max(fit["root_mse"] or 0, abs(fit["response_mean"] or 0) * 1e-4)
        return isinstance(self.now, float) and abs(self.before - self.now) <= _TOLERANCE * scale

    @property
    def is_wording(self) -> bool:
        key = next((step for step in reversed(self.path) if not step.isdigit()), "")
        return key not in _NAMES and _is_text(self.before) and _is_text(self.now)


def _starts_with(path: tuple[str, ...], steps: list[str]) -> bool:
    return len(path) >= len(steps) and all(step in ("*", own) for step, own in zip(steps, path, strict=False))


def _is_text(value: Any) -> bool:
    return all(isinstance(item, str) for item in value) if isinstance(value, list) else isinstance(value, str)


def differences(before: Any, now: Any, path: tuple[str, ...] = ()) -> Iterator[Difference]:
    """A key that only `now` has is an addition, and no difference."""
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in before.items():
            yield from differences(value, now.get(key), (*path, str(key)))
    elif before != now:
        yield Difference(path, before, now)


def additions(before: Any, now: Any, path: tuple[str, ...] = ()) -> Iterator[Difference]:
    """The keys that only `now` has."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key, value in now.items():
            if key in before:
                yield from additions(before[key], value, (*path, key))
            else:
                yield Difference((*path, key), None, value)
