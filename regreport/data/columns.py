"""The rule by which each column in use is read. A saved model carries these to new files."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from regreport.data.cells import Calendar, read_level
from regreport.data.readers.source import Source
from regreport.disclosure import Public, RowLevel, Screened


@dataclass(frozen=True)
class Column:
    name: Public[str]
    label: Public[str] = ""
    unit: Public[str] = ""
    number: Public[bool] = False
    factor: Public[bool] = False
    key: Public[bool] = False
    categorical: Public[bool] = False
    """Whether the bare name stands for dummies in a formula."""
    date: Public[bool] = False
    missing: Public[tuple[str, ...]] = ()
    real: RowLevel[tuple[str, ...]] = ()
    """Values that are data, however much they look like codes."""
    labels: Screened[dict[str, str]] = field(default_factory=dict)
    own_labels: Screened[dict[str, str]] = field(default_factory=dict)
    """Those of the labels that the config gives."""
    aliases: RowLevel[dict[str, str]] = field(default_factory=dict)
    """Other spellings of levels. One that spells a missing-value code gives an empty level."""
    exact: Public[bool] = False
    """Whether every spelling is a level of its own."""
    as_format_1: Public[bool] = False
    """Whether its model is of format 1, whose readers gave some types otherwise."""
    known: Public[tuple[str, ...]] = ()
    """The levels that new rows are matched with."""
    order: Screened[tuple[str, ...]] = ()
    """Levels in the order that the config or the file declares, the reference first."""
    reference: Public[str | None] = None
    per: Public[float | None] = None
    written: Public[str | None] = None
    """The sign or unit that its numbers are written with. None where that is not known."""
    decimal_comma: Public[bool] = False
    day_first: Public[bool | None] = None
    calendar: Calendar = field(default_factory=Calendar)
    format: Public[str] = ""
    """The number pattern that it is printed in."""
    years: Public[Literal["", "whole", "fractional"]] = ""
    """Whether its numbers are calendar years. It changes only how they are printed."""

    def level(self, code: str) -> str:
        return self.labels.get(code, self.aliases.get(code, code))

    def line_adding(self, key: Literal["missing", "real"], *spelled: str) -> str:
        """The line of config that adds values to a list. It repeats those there, since it takes the list's place."""
        values = [*map(repr, getattr(self, key)), *spelled]
        return f"`variables.{self.name}.{key}: [{', '.join(values)}]`"

    def as_labelled_in(self, source: Source) -> "Column":
        """Another file may give the same labels other codes."""
        known = file_labels(source, self.name)
        if not known or self.labels == self.own_labels:
            return self
        return replace(self, labels=known | self.own_labels)


def file_labels(source: Source, name: str) -> dict[str, str]:
    """Codes that share a label are still different values, so each gets its code beside it."""
    given: Mapping[str, str] = source.value_labels.get(source.columns[source.position(name, "data")], {})
    labels = {code: read_level(text) or code for code, text in given.items()}
    uses = Counter(labels.values())
    return {code: label if uses[label] == 1 else f"{label} ({code})" for code, label in labels.items()}
