"""Which fields of a result go into results.json."""

from dataclasses import field
from typing import Any

UNSAVED = "unsaved"


def unsaved(**options: Any) -> Any:
    """A field for drawing or exporting alone."""
    return field(repr=False, compare=False, metadata={UNSAVED: True}, **options)
