"""For the section on the groups at baseline and on the rows that were lost."""

from collections.abc import Iterator, Sequence
from math import inf, isfinite, isnan, sqrt

from regreport.analysis.baseline import Baseline
from regreport.analysis.characteristics import Characteristic, Summary
from regreport.report import phrases
from regreport.report.digits import as_recorded, places_for
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.text import UNDEFINED, cell_date, day, fixed, percent
from regreport.wording import say

_NOTABLE = 0.1  # the usual mark of imbalance (Austin 2009)
_GROUPS_PRINTED, _ROWS_FOR_A_DECIMAL = 8, 1000
_YES_OR_NO = ({"0", "1"}, {"no", "yes"}, {"false", "true"})
_INDENT = "\xa0" * 4
_EXPORTED = ("sd", "q1", "q3", "share")


def _cell(text: str = "", value: float | None = None, **further: float) -> Json:
    """`value` is the mean, the median or the count."""
    return {"text": text, "value": value} | dict.fromkeys(_EXPORTED) | further


def _count_cell(count: int, among: int, places: int) -> Json:
    if not among:
        return _cell(UNDEFINED, count)
    return _cell(say("cell_count", count=count, share=percent(count / among, places)), count, share=count / among)


def _number_cell(r: Results, name: str, own: Summary, statistic: str, places: int) -> Json:
    centre = own.median if statistic.startswith("median") else own.mean
    if isnan(centre):
        return _cell(UNDEFINED)
    if statistic.endswith("date"):
        text = r.names.cell(name, centre // 1, places)
    elif statistic == "median":
        q1, median, q3 = (r.names.cell(name, value, places) for value in (own.q1, centre, own.q3))
        text = say("cell_median", median=median, q1=q1, q3=q3)
    else:
        sd = r.names.cell(name, own.sd, places, difference=True)
        text = say("cell_mean", mean=r.names.cell(name, centre, places), sd=sd)
    return _cell(text, centre, sd=own.sd, q1=own.q1, q3=own.q3)


def _places(summaries: Sequence[Summary], statistic: str) -> int:
    """Two digits of the spread, and no more for quartiles than they have."""
    widest = max(summaries, key=lambda own: own.sd if isfinite(own.sd) else -1)
    if statistic != "median":
        places = places_for(widest.mean, widest.sd, 2)
        return 1 if not places and widest.sd >= 10 else places  # as in 54.2 (10.1)
    whole = summaries[-1]
    places = max(places_for(whole.median, whole.q3 - whole.q1 or widest.sd, 2), 0)
    return as_recorded([value for own in summaries for value in (own.q1, own.median, own.q3)], places)


def _line(statistic: str, text: str, cells: list[Json], level: str = "") -> Json:
    return {"statistic": statistic, "level": level, "text": text, "cells": cells}


def _number_lines(r: Results, item: Characteristic, summaries: Sequence[Summary]) -> Iterator[Json]:
    statistic = item.kind if r.row_level else "mean"  # a quartile is one row's value
    statistic += "_date" if r.columns[item.name].date else ""
    places = _places(summaries, statistic)
    text = say("characteristic", name=phrases.label_with_unit(r, item.name), statistic=statistic)
    yield _line(statistic, text, [_number_cell(r, item.name, own, statistic, places) for own in summaries])


def _level_lines(r: Results, item: Characteristic, summaries: Sequence[Summary]) -> Iterator[Json]:
    label, places = phrases.label_with_unit(r, item.name), int(r.rows.train >= _ROWS_FOR_A_DECIMAL)
    cells = {
        level: [_count_cell(own.counts[place], own.n, places) for own in summaries]
        for place, level in enumerate(item.levels)
    }
    if not cells:
        text = say("characteristic_unlisted", name=label, levels=item.other_levels)
        yield _line("", text, [_cell(UNDEFINED)] * len(summaries))
        return
    text = say("characteristic", name=label, statistic="count")
    if len(cells) == 2 and not item.other_levels and set(map(str.lower, cells)) in _YES_OR_NO:
        yes = max(cells, key=str.lower)
        yield _line("count", text, cells[yes], yes)
        return
    yield _line("", text, [_cell()] * len(summaries))
    for level, own_cells in cells.items():
        yield _line("count", _INDENT + level, own_cells, level)
    if item.other_levels:
        others = say("characteristic_others", levels=item.other_levels)
        yield _line(
            "count",
            _INDENT + others,
            [_count_cell(own.n - sum(own.counts), own.n, places) for own in summaries],
            others,
        )


def _difference(value: float) -> str:
    return "∞" if value == inf else UNDEFINED if isnan(value) else fixed(value, 2)


def _lines(r: Results, items: Sequence[Characteristic]) -> Iterator[Json]:
    """Each has a cell for each group, and a last one for all the rows."""
    for item in items:
        summaries = [*item.groups, item.overall]
        lines = list((_level_lines if item.kind == "levels" else _number_lines)(r, item, summaries))
        lines[0] |= {
            "difference": item.standardised_difference,
            "difference_text": _difference(item.standardised_difference),
        }
        if item.overall.missing:
            cells = [_cell(fixed(own.missing, 0), own.missing) for own in summaries]
            lines.append(_line("missing", _INDENT + say("characteristic_missing"), cells))
        yield from ({"variable": r.names.label(item.name), "difference_text": ""} | line for line in lines)


def _verdict(r: Results, items: Sequence[Characteristic], sizes: Sequence[int]) -> Json:
    known = [item for item in items if not isnan(item.standardised_difference)]
    known.sort(key=lambda item: -item.standardised_difference)
    # One column's difference stays under this 19 times in 20, if even the two largest groups are drawn at random.
    chance = 1.96 * sqrt(sum(1 / max(size, 1) for size in sorted(sizes)[-2:]))
    return {
        "compared": len(known),
        "notable": [r.names.label(item.name) for item in known if item.standardised_difference > _NOTABLE],
        "most": r.names.label(known[0].name) if known else None,
        "largest": _difference(known[0].standardised_difference) if known else None,
        "threshold": fixed(_NOTABLE, 1),
        "within_chance": bool(known) and _NOTABLE < known[0].standardised_difference < chance,
        "withheld": not r.row_level and any(isnan(item.standardised_difference) or item.other_levels for item in items),
        "has_levels": any(len(item.levels) + bool(item.other_levels) > 2 for item in items),
        "has_gaps": any(item.overall.missing for item in items),
    }


def _group_names(r: Results, found: Baseline) -> list[str]:
    if found.levels:
        return found.levels
    places = as_recorded(found.cuts, 12)
    is_date = r.columns[found.variable].date
    cuts = [cell_date(day(cut)) if is_date else r.names.cell(found.variable, cut, places) for cut in found.cuts]
    return [say("group_range", above=low, up_to=high) for low, high in zip([None, *cuts], [*cuts, None], strict=True)]


def by_group(r: Results) -> Json:
    assert r.baseline
    found = r.baseline
    return _verdict(r, found.characteristics, found.sizes) | {
        "rows": list(_lines(r, found.characteristics)),
        "groups": _group_names(r, found),
        "prints_groups": len(found.sizes) <= _GROUPS_PRINTED,
    }


def by_inclusion(r: Results) -> Json:
    assert r.attrition
    found = r.attrition
    rows = list(_lines(r, found.characteristics))
    return _verdict(r, found.characteristics, [found.included, found.excluded]) | {"rows": rows}


def losses(r: Results) -> Json:
    """The rows of the table of dropout, with a last one for all groups. Columns come in the order of their toll."""
    assert r.dropout
    lacking = [item for item in r.rows.reasons if item.reason == "missing"]
    columns = [str(item.column) for item in lacking if any(item.column in group.missing for group in r.dropout)]
    rows: list[Json] = [
        {key: getattr(group, key) for key in ("rows", "analysed", "held_out", "lost", "imputed")}
        | {f"missing_{name}": group.missing.get(name, 0) for name in columns}
        for group in r.dropout
    ]
    rows.append({key: sum(row[key] for row in rows) for key in rows[0]})
    for row, level in zip(rows, [*(group.level for group in r.dropout), say("all_groups")], strict=True):
        row |= {"level": level, "share": row["lost"] / row["rows"]}
    return {
        "rows": rows,
        "columns": columns,
        "ungrouped": sum(item.rows for item in lacking) - rows[-1]["lost"],
        "weightless": r.rows.lost_to("zero_weight"),
    }
