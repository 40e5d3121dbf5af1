"""The data: how it was read, which rows were used, and what the variables look like."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from regreport.analysis.setting import Exclusion
from regreport.config.expressions import column
from regreport.report import phrases
from regreport.report.blocks import Block, Column, Figure, Paragraph, Section, Table
from regreport.report.columns import as_recorded, counts, decimals, guided, percents, places_for, words
from regreport.report.panels import Axis, Panel, scatter
from regreport.results.types import Results
from regreport.text import UNDEFINED, count, day, listing, number, percent

_CORRELATIONS_PRINTED = 10


def _split(r: Results) -> str:
    split, label = r.split, r.names.label
    together = f", keeping each {label(split.group)} on one side" if split.group else ""
    return {
        "none": "No rows were held out.",
        "random": f"Test rows were drawn at random (seed {split.seed}){together}.",
        "stable": f"Test rows were drawn by a stable hash (seed {split.seed}), so none changes side as the data grow.",
        "time": f"The latest rows by {label(split.column) if split.column else ''} are the test rows.",
        "column": f"The column {split.column} names the test rows.",
        "file": "The test rows come from their own file.",
    }[split.method]


def _reading(r: Results) -> Paragraph:
    notes = dict.fromkeys(note for source in r.sources for note in source.notes)
    how = f" ({'; '.join(list(notes)[:12])})" if notes else ""
    return Paragraph(f"The rows come from {listing((source.name for source in r.sources), 3)}{how}. {_split(r)}")


def _reason(r: Results, item: Exclusion) -> str:
    if item.reason == "filter":
        return f"Excluded by the filter {r.model.filter}"
    return f"Excluded: {r.names.label(item.column or '')} is {'missing' if item.reason == 'missing' else 'zero'}"


def _accounting(r: Results) -> Table:
    lines = [("Read", r.rows.read), *((_reason(r, item), item.rows) for item in r.rows.reasons)]
    lines += [("Training", r.rows.train), ("Test", r.rows.test)]
    columns = [
        words("rows", "Rows", (name for name, _ in lines)),
        counts("count", "Count", (n for _, n in lines)),
        percents("share", "Share", (n / r.rows.read for _, n in lines)),
    ]
    note = "A row counts under the first reason that applies." if len(r.rows.reasons) > 1 else ""
    return Table("rows", "Every row accounted for.", columns, note)


def _descriptives(r: Results) -> Table:
    items = r.description.numeric
    fine = [places_for(item.train.mean, item.train.sd) for item in items]
    coarse = [as_recorded([i.train.min, i.train.max], max(p, 0)) for i, p in zip(items, fine, strict=True)]
    columns = [words("variable", "Variable", (r.names.heading(column(item.name)) for item in items))]
    for side, over in (("train", f"Training, n = {r.rows.train:,}"), ("test", f"Test, n = {r.rows.test:,}")):
        for key, head in (("mean", "Mean"), ("sd", "SD"), ("min", "Min"), ("max", "Max"))[: 4 if r.row_level else 2]:
            if side == "train" or r.rows.test:
                values = [getattr(getattr(item, side), key) for item in items]
                made = guided(f"{side}_{key}", head, values, fine if key in ("mean", "sd") else coarse, over=over)
                dated = [r.columns[i.name].date and key != "sd" and v == v for i, v in zip(items, values, strict=True)]
                texts = [day(round(v)) if d else t for v, d, t in zip(values, dated, made.texts, strict=True)]
                columns.append(replace(made, texts=texts))
    note = f"Means, SDs and correlations are weighted by {r.names.label(r.model.weights)}." if r.model.weights else ""
    return Table("descriptives", "The numeric variables.", columns, note)


def _levels(r: Results) -> Table:
    items = r.description.levels
    names = words("variable", "Variable", (r.names.label(item.name) for item in items))
    levels = words("level", "Level", (item.level for item in items))
    first = [index == 0 or items[index - 1].name != item.name for index, item in enumerate(items)]
    columns: list[Column] = [
        replace(names, texts=[text * opens for text, opens in zip(names.texts, first, strict=True)]),
        replace(
            levels,
            texts=[i.level + (" (reference)" if r.model.references.get(i.name) == i.level else "") for i in items],
        ),
    ]
    for side, over, total in (("train", "Training", r.rows.train), ("test", "Test", r.rows.test)):
        if total:
            rows: list[Any] = [getattr(item, side) for item in items]
            columns += [counts(side, "Rows", rows, over=over)]
            columns += [percents(f"{side}_share", "Share", (n / total for n in rows), over=over)]
    return Table("levels", "The categorical variables.", columns)


def _correlations(r: Results) -> Iterator[Block]:
    names, matrix = [item.name for item in r.description.numeric], r.description.correlations
    order = list(range(len(names)))
    if len(names) > _CORRELATIONS_PRINTED:
        order.sort(key=lambda index: -abs(matrix[0][index]) if matrix[0][index] == matrix[0][index] else 0)
    labels = [r.names.label(names[index]) for index in order]
    numbered = len(names) > 6 or max(map(len, labels)) > 24
    heads = [str(place) for place in range(1, len(names) + 1)] if numbered else labels
    columns = [words("variable", "Variable", labels)]
    columns[0] = replace(
        columns[0], texts=[f"{i}. {label}" for i, label in enumerate(labels, 1)] if numbered else labels
    )
    for place, j in enumerate(order):
        values = matrix[j, order].tolist()
        printed = place < _CORRELATIONS_PRINTED
        columns.append(
            decimals(labels[place], heads[place], values, 2) if printed else Column(labels[place], "", values, ())
        )
    caption = "Pearson correlations, on training rows" + (
        ", nearest to the response first" if order != sorted(order) else ""
    )
    yield Table("correlations", f"{caption}.", columns, most_rows=_CORRELATIONS_PRINTED)
    shown = list(dict.fromkeys(name for pair in r.views.pairs for name in pair))
    if len(shown) > 2 or (shown and not r.views.simple):
        cells = {(shown.index(a), shown.index(b) - 1): scatter(cloud) for (a, b), cloud in r.views.pairs.items()}
        titles = list(map(r.names.label, shown))
        panels = [Panel("", Axis(names=titles[1:]), Axis(names=titles[:-1]), [], (487, 250), cells=dict(cells))]
        if len(shown) < 4:
            pairs = r.views.pairs.items()
            panels = [Panel("", phrases.axis_of(r, b), phrases.axis_of(r, a), scatter(c)) for (a, b), c in pairs]
        nearest = max(shown[1:], key=lambda name: abs(matrix[names.index(shown[0])][names.index(name)]))
        value = number(matrix[names.index(shown[0])][names.index(nearest)], 2)
        caption = f"The main numeric variables in pairs. {titles[0]} follows {r.names.label(nearest)} most closely"
        said = f"{caption} (r\xa0=\xa0{value})." if value != UNDEFINED else "The main numeric variables in pairs."
        yield Figure(panels, said + phrases.drawing_note(r))


def section(r: Results) -> Section:
    used = r.rows.train + r.rows.test
    lead = f"All {count(used, 'row')} could be used"
    if r.rows.excluded:
        lead = f"Of {count(r.rows.read, 'row')}, {used:,} ({percent(used / r.rows.read)}) could be used"
    lead += (
        f": {r.rows.train:,} to fit the model and {r.rows.test:,} to test it." if r.rows.test else " to fit the model."
    )
    blocks: list[Block] = [_reading(r), _accounting(r)]
    blocks += [_descriptives(r)] if r.description.numeric else []
    blocks += [_levels(r)] if r.description.levels else []
    blocks += _correlations(r) if len(r.description.numeric) > 1 else []
    return Section("The data", lead, blocks)
