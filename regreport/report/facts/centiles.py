"""For the reference limits, on page 1 and in their section."""

from math import isnan

import numpy as np

from regreport.analysis.centiles.answer import Chart
from regreport.analysis.centiles.check import Band, Share
from regreport.analysis.effects import Value
from regreport.analysis.views import POINTS_DRAWN
from regreport.report import phrases
from regreport.report.digits import as_recorded, places_for
from regreport.report.steps import next_steps
from regreport.results.stored import Json
from regreport.results.types import Results
from regreport.wording import say

_ALLOWED_FOR = ("unequal_variance", "non_normality", "nonlinearity")
"""Findings about what calibrated centiles follow anyway."""
_STEPS, _LONGEST_STEP = 2, 330


def _title(r: Results, given: dict[str, Value]) -> str:
    parts = [
        say("name_level", name=r.names.label(name), level=phrases.value_of(r, name, own)) for name, own in given.items()
    ]
    return say("comma_list", items=parts) if parts else ""


def titles(r: Results) -> list[str]:
    assert r.centiles
    return [_title(r, chart.given) for chart in r.centiles.charts]


def _other(r: Results, chart: Chart, name: str) -> Json:
    values = [entry.others[name] for entry in chart.table]
    numbers = [own for own in values if not isinstance(own, str)]
    if r.centiles and name in r.centiles.typical and not r.columns[name].date:
        places = places_for(max(map(abs, numbers)), max(map(abs, numbers)))
        return {
            "name": name,
            "numeric": True,
            "cells": values,
            "texts": [r.names.cell(name, own, places) for own in numbers],
        }
    return {"name": name, "numeric": False, "cells": [phrases.value_of(r, name, own) for own in values], "texts": None}


def tables(r: Results) -> list[Json]:
    """The values have two digits of the narrowest range between the outer centiles."""
    assert r.centiles
    found = []
    for chart in (own for own in r.centiles.charts if own.table):
        values = np.nan_to_num([entry.values for entry in chart.table])
        ranges = np.ptp(values, axis=1)
        size = float(np.abs(values).max())
        found.append(
            {
                "title": _title(r, chart.given),
                "rows": [
                    {"at": own.at} | {f"c{i}": value for i, value in enumerate(own.values)} for own in chart.table
                ],
                "places": places_for(size, max(ranges.min(), np.median(ranges) / 3) or size / 10, 2),
                "at_places": as_recorded([entry.at for entry in chart.table], 12),
                "others": [_other(r, chart, name) for name in chart.table[0].others],
            }
        )
    return found


def _band_name(r: Results, band: Band) -> str:
    assert r.centiles
    if band.kind != "band":
        return _title(r, band.given) if band.given else say(f"centile_rows_{band.kind}")
    name = r.centiles.along
    start, end = ("" if isnan(own) else r.names.value(name, own) for own in (band.start, band.end))
    if start and end:  # the unit is given once
        start = r.names.value(name, band.start, unit=False)
    return say("centile_band", name=r.names.label(name), start=start, end=end)


def _tail(r: Results, band: Band, share: Share) -> Json:
    """The side of the centile that has fewer rows."""
    upper = share.centile > 50
    low, high = (1 - share.high, 1 - share.low) if upper else (share.low, share.high)
    return {
        "band": _band_name(r, band),
        "kind": band.kind,
        "n": band.n,
        "centile": share.centile,
        "upper": upper,
        "below": share.below,
        "above": share.above,
        "share": share.above if upper else share.below,
        "expected": (100 - share.centile if upper else share.centile) / 100,
        "low": low,
        "high": high,
        "off": share.off,
    }


def checks(r: Results) -> list[Json]:
    """A row for each centile and band, under a heading for the centile."""
    assert r.centiles
    rows: list[Json] = []
    for index, level in enumerate(r.centiles.levels if r.centiles.bands else []):
        rows.append({"band": say("centile_heading", level=level), "heading": True, "off": False, "centile": level})
        rows += [_tail(r, band, band.shares[index]) for band in r.centiles.bands]
    return rows


def outer(r: Results) -> list[Json]:
    """Over all the rows, for the lowest and the highest centile."""
    tails = [row for row in checks(r) if row.get("kind") == "all"]
    return tails[:1] + tails[1:][-1:]


def verdict(r: Results) -> str:
    assert r.centiles
    found, tails = r.centiles, [row for row in checks(r) if "kind" in row]
    if off := [row for row in tails if row["off"]]:
        worst = max(off, key=lambda row: abs(row["share"] - row["expected"]) / (row["high"] - row["low"] or 1))
        return say("centiles_off", worst=worst, others=len(off) - 1)
    if found.status == "unchecked":
        return say("centiles_unchecked", exact=not r.fitted.fit.sse)
    bands = sum(band.kind == "band" for band in found.bands)
    return say("centiles_hold", bands=bands, name=r.names.label(found.along))


def caption(r: Results) -> str:
    """What the curves assume of the other predictors."""
    assert r.centiles
    found, label = r.centiles, r.names.label
    return say(
        "centiles_assume",
        along=label(found.along),
        typical=list(map(label, found.typical)),
        held=list(map(label, found.held)),
        weighted=bool(r.fitted.weights),
        uncharted=found.uncharted,
    )


def steps(r: Results) -> list[Json]:
    """The few that page 1 has room for."""
    assert r.centiles
    allowed = _ALLOWED_FOR if r.centiles.calibrated and r.centiles.status == "holds" else ()
    wanted = [own for own in next_steps(r) if own.severity != "note" or own.code == "better_formula"]
    return [
        vars(own) | {"remedy": own.remedy if len(own.text + own.remedy) <= _LONGEST_STEP else ""}
        for own in wanted
        if own.code not in allowed
    ][:_STEPS]


def is_sampled(r: Results) -> bool:
    return r.rows.train > POINTS_DRAWN
