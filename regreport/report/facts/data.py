"""For the sections on the data and on what changed."""

from dataclasses import replace

import numpy as np

from regreport.analysis.describe import Moments
from regreport.report import contrasts, phrases
from regreport.report.digits import as_recorded, places_for
from regreport.results.changes import Changes, Moved, MovedContrast
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say

_CORRELATIONS_PRINTED, _NOTES_PRINTED = 10, 12
_LARGE_COEFFICIENT, _LARGE_MEAN, _LARGE_SHARE = 2, 0.25, 0.05


def reading_notes(r: Results) -> list[str]:
    return list(dict.fromkeys(note for source in r.sources for note in source.notes))[:_NOTES_PRINTED]


def accounting(r: Results) -> list[Json]:
    lines: list[Json] = [{"reason": "read", "rows": r.rows.read}, *plain(r.rows.reasons)]
    sides = {"train": r.rows.train, "test": r.rows.test} if r.rows.test else {"used": r.rows.train}
    lines += [{"reason": side, "rows": rows} for side, rows in sides.items()]
    return [
        {"rows": say("rows_reason", reason=line["reason"], column=_label(r, line.get("column")), filter=r.model.filter)}
        | {"count": line["rows"], "share": line["rows"] / r.rows.read}
        for line in lines
    ]


def _label(r: Results, name: str | None) -> str:
    return r.names.label(name) if name else ""


def _printed(r: Results, name: str, moments: Moments, training: Moments) -> dict[str, str]:
    """Means and SDs to the precision of the SD, and extremes as they were recorded."""
    fine = places_for(training.mean, training.sd)
    coarse = as_recorded([training.min, training.max], max(fine, 0))
    texts = {}
    for key, places in {"mean": fine, "sd": fine, "min": coarse, "max": coarse}.items():
        texts[key] = r.names.cell(name, getattr(moments, key), places, difference=key == "sd")
    return texts


def descriptives(r: Results) -> list[Json]:
    rows = []
    for item in r.description.numeric:
        row: Json = {"variable": phrases.label_with_unit(r, item.name), "is_date": r.columns[item.name].date}
        for side, moments in {"train": item.train, "test": item.test}.items():
            if moments:
                for key, text in _printed(r, item.name, moments, item.train).items():
                    row |= {f"{side}_{key}": getattr(moments, key), f"{side}_{key}_text": text}
        rows.append(row)
    return rows


def levels(r: Results) -> list[Json]:
    rows, previous = [], None
    for item in r.description.levels:
        is_reference, level = r.model.references.get(item.name) == item.level, r.names.level(item.name, item.level)
        rows.append(
            {
                "variable": r.names.label(item.name),
                "variable_text": "" if item.name == previous else r.names.label(item.name),
                "level": item.level,
                "level_text": say("reference_level", level=level) if is_reference else level,
                "train": item.train,
                "train_share": item.train / (r.rows.train - r.rows.imputed),
                "test": item.test,
                "test_share": item.test / r.rows.test if r.rows.test else None,
            }
        )
        previous = item.name
    return rows


def correlations(r: Results) -> Json:
    """Where not all can be printed, those nearest to the response come first. Many or long names are numbered."""
    names, matrix = [item.name for item in r.description.numeric], r.description.correlations
    order = list(range(len(names)))
    if len(names) > _CORRELATIONS_PRINTED:
        order.sort(key=lambda index: -abs(np.nan_to_num(matrix[0][index])))
    labels = [r.names.label(names[index]) for index in order]
    numbered = len(names) > 6 or max(map(len, labels)) > 24
    rows = [
        {
            "variable": label,
            "text": f"{place}. {label}" if numbered else label,
            "head": (str(place) if numbered else label) if place <= _CORRELATIONS_PRINTED else "",
            "column": matrix[index, order],
        }
        for place, (index, label) in enumerate(zip(order, labels, strict=True), 1)
    ]
    return {"rows": rows, "printed": _CORRELATIONS_PRINTED, "reordered": order != sorted(order)}


def closest_pair(r: Results) -> Json:
    """Of the variables drawn in pairs, the one that the first follows most closely."""
    first, *others = dict.fromkeys(name for pair in r.views.pairs for name in pair)
    names = [item.name for item in r.description.numeric]
    with_first = dict(zip(names, r.description.correlations[names.index(first)], strict=True))
    nearest = max(others, key=lambda name: abs(with_first[name]))
    return {"first": first, "nearest": nearest, "r": with_first[nearest]}


def _marked(items: list[Moved], limit: float) -> list[Json]:
    return [plain(item) | {"large": abs(item.shift) > limit} for item in items]


def _moved_contrasts(r: Results, moved: list[MovedContrast]) -> list[Moved]:
    """As the report shows them: ratios where the response is logged."""
    assert r.focus
    found, today = list[Moved](), {(own.level, own.versus): own for own in r.focus.contrasts}
    for item in moved:
        contrast, ends = today[item.level, item.versus], np.array([item.before, item.now])
        before, now = r.fitted.scale.back(ends) if r.fitted.scale and contrast.ratio else ends
        found.append(Moved(contrasts.label(r, contrast), before=before, now=now, shift=item.shift))
    return found


def _of_note(r: Results, found: Changes) -> Changes:
    """With a focus, that is its effect, and what has moved in it or in the response."""
    if not r.focus:
        return found
    name = r.focus.variable
    names, stem = (name, *r.fitted.design.formula.response.names), f"{name}: "
    return replace(
        found,
        coefficients=_moved_contrasts(r, found.contrasts),
        means=[item for item in found.means if item.name in names],
        spreads=[item for item in found.spreads if item.name in names],
        shares=[item for item in found.shares if item.name.startswith(stem)],
        new_levels=[level for level in found.new_levels if level.startswith(stem)],
        lost_levels=[level for level in found.lost_levels if level.startswith(stem)],
        new_references=[own for own in found.new_references if own == name],
    )


def changes(r: Results) -> Json:
    """What has moved by enough to mention, and in how many sentences."""
    assert r.changes
    found = _of_note(r, r.changes)
    lists = {
        "coefficients": [item.name for item in found.coefficients if abs(item.shift) > _LARGE_COEFFICIENT],
        "means": [r.names.label(item.name) for item in found.means if abs(item.shift) > _LARGE_MEAN],
        "spreads": [r.names.label(item.name) for item in found.spreads if abs(item.shift) > _LARGE_MEAN],
        "new_levels": found.new_levels,
        "lost_levels": found.lost_levels,
    }
    shares = [item for item in found.shares if abs(item.now - item.before) > _LARGE_SHARE]
    split = any(item.before or item.now for item in found.figures if item.name == "rows.test")
    return lists | {
        "split": split,
        "figures": [item for item in found.figures if split or item.name != "rows.test"],
        "shares": shares,
        "new_references": found.new_references,
        "count": len(found.verdicts) + len(shares) + len(found.new_references) + sum(map(bool, lists.values())),
        "coefficient_rows": _marked(found.coefficients, _LARGE_COEFFICIENT),
        "mean_rows": [
            row | {"name": r.names.label(row["name"]), "number_pattern": r.names.pattern(row["name"])}
            for row in _marked(r.changes.means, _LARGE_MEAN)
            if not r.columns[row["name"]].date  # the mean of the dates always moves
        ],
    }
