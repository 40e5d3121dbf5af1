"""For the section that sets models side by side."""

from collections.abc import Iterator
from math import isfinite

from regreport.analysis.comparison import Candidate
from regreport.model.names import difference_unit, with_unit
from regreport.model.scale import scale_of
from regreport.report import across, contrasts, sidebyside
from regreport.report.digits import to_places
from regreport.results.stored import Json, plain
from regreport.results.types import Results


def measures(r: Results) -> Json:
    """`best` is a model that beats the report's own, the first, by more than rounding."""
    assert r.comparison
    models = r.comparison.models
    scored = [item for item in models if isfinite(item.cv_rmse)]
    comparable = len(scored) > 1 and scored[0] is models[0]
    best = min(scored, key=lambda item: item.cv_rmse) if comparable else models[0]
    better = best.cv_rmse < 0.9995 * models[0].cv_rmse
    rows = [plain(own) | {"df": own.df or ""} | ({} if own.nesting else {"f": "", "p_value": ""}) for own in models]
    return {
        "rows": rows if r.comparison.n else [],
        "comparable": comparable,
        "best": {"name": best.name, "gain": 1 - best.cv_rmse / models[0].cv_rmse} if better else None,
        "nested": any(item.nesting for item in models),
        "unequal_test_rows": len({item.test_n for item in models if isfinite(item.test_rmse)}) > 1,
    }


def listed(r: Results, part: str) -> list[Json]:
    """A row for each of every model's `estimates` or `contrasts`, to be exported."""
    return [
        plain(item)
        | {"model": model.name, "response": response, "n": model.n}
        | {"standard_errors": model.standard_errors, "cluster": model.cluster}
        for model, response in ((own, str(across.response_of(own))) for own in across.models_of(r))
        for item in getattr(model, part)
    ]


def _references(r: Results) -> Json:
    """Of the terms that are spelled out. A model's rows may lack the level that the others take."""
    printed = {node for term in sidebyside.spelled_out(r) for node in term}
    usual: dict[str, str] = {}
    others = []
    for model in across.models_of(r):
        dummies = {node.variables[0] for node in printed if model.design and model.design.levels_of(node)}
        for name in (name for name in model.references if name in dummies):
            level = r.names.with_level(name, model.references[name])
            if usual.setdefault(name, level) != level:
                others.append({"model": model.name, "level": level})
    return {"references": list(usual.values()), "other_references": others}


def _table(r: Results, whole: list[sidebyside.Line], places: range) -> Json:
    lines, models = sidebyside.only(whole, places), across.models_of(r)
    columns = zip(*(line.cells or [sidebyside.Cell()] * len(places) for line in lines), strict=True)
    return {
        "rows": [{"term": line.term, "heading": not line.cells} for line in lines],
        "columns": [{"name": models[place].name, "cells": cells} for place, cells in zip(places, columns, strict=True)],
    }


def side_by_side(r: Results) -> Json:
    models, lines = across.models_of(r), list(sidebyside.lines(r))
    printed = sum(len(own) for term in sidebyside.spelled_out(r).values() for own in term)
    return _references(r) | {
        "tables": [_table(r, lines, places) for places in sidebyside.pages_of(lines)],
        "adjusted": bool(r.focus and r.focus.adjust != "none"),
        "without_focus": [own.name for own in models if r.focus and not (own.contrasts or own.withheld)],
        "withheld": [own.name for own in models if own.withheld],
        "gaps": any(cell.gap for line in lines for cell in line.cells),
        "abridged": printed < sum(len(own.estimates) for own in models),
    }


def _range(r: Results, series: across.Series) -> Json:
    models, estimated = across.models_of(r), series.estimated
    places = sidebyside.shared_places(list(estimated.values()), series.null)
    unit = difference_unit(r.names.unit(series.response)) if series.response else ""
    found: Json = {"comparison": contrasts.label(r, series.first), "ratios": not series.response}
    for end, pick in (("low", min), ("high", max)):
        place = pick(estimated, key=lambda place: estimated[place][0])
        found |= {end: with_unit(to_places(estimated[place][0], places), unit), f"{end}_model": models[place].name}
    return found | {"models": len(estimated)}


def _direction(model: Candidate) -> int:
    """1 where its response rises with the column, -1 where it falls as `1 / y` does, and 0 where that is not known."""
    scale = scale_of(across.response_of(model))
    return 0 if not scale else -1 if scale.power < 0 else 1


def _changes(r: Results) -> Iterator[tuple[int, str, str]]:
    """For each contrast that another model tests: its place, how the conclusion changes, and that model's name."""
    (main, *others), alpha = across.models_of(r), 1 - r.model.confidence
    for model in others:
        same = across.response_of(model) == across.response_of(main)
        if not (agreement := 1 if same else _direction(model) * _direction(main)):
            continue  # as with `I(y < 5)`, which asks another question
        for place, (usual, own) in enumerate(zip(main.contrasts, model.contrasts, strict=False)):
            if not (isfinite(usual.p_adjusted) and isfinite(own.p_adjusted)):
                continue
            before, now = usual.p_adjusted < alpha, own.p_adjusted < alpha
            if before != now:
                yield place, "lost" if before else "gained", model.name
            else:
                yield place, "reversed" if now and agreement * usual.estimate * own.estimate < 0 else "", model.name


def movement(r: Results) -> Json:
    """How far the focus moves on the main model's scale, and which conclusions change on any scale."""
    (main, *others), tests = across.models_of(r), list(_changes(r))
    changes: dict[tuple[int, str], list[str]] = {}
    for place, kind, name in tests:
        if kind:
            changes.setdefault((place, kind), []).append(name)
    series = across.moving_most(across.series_by_scale(r)[0])
    return {
        "range": series and _range(r, series),
        "several": len(main.contrasts) > 1,
        "tested": 0 < len(tests) == sum(isfinite(own.p_adjusted) for model in others for own in model.contrasts),
        "is_clear": main.contrasts[0].p_adjusted < 1 - r.model.confidence,
        "changed": len({index for index, _ in changes}),
        "changes": [
            {"comparison": contrasts.label(r, main.contrasts[index]), "kind": kind, "models": names}
            for (index, kind), names in sorted(changes.items())
        ],
    }
