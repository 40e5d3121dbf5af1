"""What every group of settings shares, and which of its settings a config leaves out."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator

from regreport.text import fold


class Settings(BaseModel):
    model_config = ConfigDict(
        defer_build=True,  # only the outermost group's validator is used
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {fold(name): name for name in cls.model_fields}
        spelled = {known.get(fold(str(key)), key): value for key, value in given.items()}
        if len(spelled) < len(given):
            raise ValueError("A key is given twice, in different letter case.")
        return {key: value for key, value in spelled.items() if value is not None or key not in cls.model_fields}


S = TypeVar("S", bound=Settings)


def left_out(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted key and the value of each setting that was not given."""
    for name, value in settings:
        if isinstance(value, Settings):
            yield from left_out(value, f"{prefix}{name}.")
        elif name not in settings.model_fields_set:
            yield prefix + name, value


def with_defaults(settings: S, values: Mapping[str, Any], prefix: str = "") -> S:
    update = {}
    for name, value in settings:
        if isinstance(value, Settings):
            update[name] = with_defaults(value, values, f"{prefix}{name}.")
        elif name not in settings.model_fields_set and prefix + name in values:
            update[name] = values[prefix + name]
    return settings.model_copy(update=update)
