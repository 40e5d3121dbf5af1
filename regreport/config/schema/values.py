"""The kinds of value that several groups of settings take, and the shorthands that they allow."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | Path) else value


def _percent(value: Any) -> Any:
    return f"{value[:-1].strip()}e-2" if isinstance(value, str) and value.endswith("%") else value


def parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    def check(source: str) -> str:
        parse(source)
        return source

    return AfterValidator(check)


def or_just(key: str) -> BeforeValidator:
    """Lets one text stand for a group of settings."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


def switch(given: Any) -> Any:
    """Lets `true` stand for a group's defaults."""
    word = str(given).strip().lower()
    return {} if word in ("true", "yes", "on") else None if word in ("false", "no", "off") else given


Listed = BeforeValidator(as_list)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Share = Annotated[float, BeforeValidator(_percent), Field(gt=0, lt=1)]
FilePath = Annotated[
    str,
    BeforeValidator(lambda path: str(path) if isinstance(path, Path) else path),
    Field(pattern=r"^[^\x00]+$"),
]
Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Name], Listed]
