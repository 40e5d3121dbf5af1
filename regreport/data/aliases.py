"""The spellings of each level, settled between the whole of the data and the config."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from regreport import limits
from regreport.config.lags import Lag, source_of
from regreport.data.columns import Column
from regreport.data.conditions import Unmatched, match_named, named_levels
from regreport.data.fills import asked_fills
from regreport.data.levels import Spellings, find_aliases, matched
from regreport.data.parsing import Parse
from regreport.data.usage import Usage


def with_aliases(
    usage: Usage, columns: Mapping[str, Column], parses: Sequence[Parse], fewest: int
) -> tuple[dict[str, Column], dict[str, dict[str, str]], list[Unmatched]]:
    """The columns with every other spelling of their levels, in the data or in the config.

    A model that tests a level remembers the others too, as far as they have the `fewest` rows.
    """
    spellings = Spellings()
    for parse in parses:
        spellings += parse.spellings
    settled, merged, unmatched, fills = dict(columns), {}, [], asked_fills(usage, columns)
    for name in (*spellings.parts, *(lag for lag in usage.lags if columns[lag].factor)):
        texts, counts = spellings.of(source_of(name))
        column = replace(columns[name], aliases=find_aliases(columns[name], texts, counts))
        if column.aliases and not isinstance(name, Lag):
            merged[name] = column.aliases
        tested = named_levels(usage, columns, name)
        if tested or column.reference:
            levels = [text for text in texts.to_pylist() if text not in column.aliases]
            levels = list(dict.fromkeys([*levels, *filter(None, column.aliases.values())]))
            if name in fills and (fill := fills[name].level):  # it may be a level that no cell has
                levels = list(dict.fromkeys([*levels, *matched([fill], replace(column, known=tuple(levels)))]))
            column, absent = _as_named(column, tested, levels)
            unmatched += absent
        if "model.formula" in tested.values() and len(texts) <= limits.LEVELS:
            common = [text for text, rows in zip(texts.to_pylist(), counts, strict=True) if rows >= fewest]
            named = [column.level(text) for text, key in tested.items() if key == "model.formula"]
            known = {column.aliases.get(text, text) for text in (*common, *named)}
            column = replace(column, known=tuple(sorted(known - {""})))
        settled[name] = column
    return settled, merged, unmatched


def _as_named(column: Column, tested: Mapping[str, str], levels: list[str]) -> tuple[Column, list[Unmatched]]:
    aliases, unmatched = match_named(column, tested, levels)
    if column.reference:
        spelled, _ = match_named(column, {column.reference: f"variables.{column.name}.reference"}, levels)
        reference = (column.aliases | spelled).get(column.reference, column.reference)
        column = replace(column, reference=reference, order=tuple(dict.fromkeys([reference, *column.order])))
    return replace(column, aliases=column.aliases | aliases), unmatched
