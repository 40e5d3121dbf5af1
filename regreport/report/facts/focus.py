"""For page 1 and the section on the focus. A log response is shown as ratios, and any other as differences."""

from math import isfinite

from regreport.analysis.focus.answer import Focus, Mean
from regreport.analysis.focus.contrasts import Contrast
from regreport.analysis.focus.subgroups import Subgroup
from regreport.report import contrasts, phrases
from regreport.report.digits import places_for
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say

_TOLD, _TABLED = 3, 7
"""Page 1 tells a few contrasts in sentences and more in a table. Past that it shows none, rather than some."""


def _focus(r: Results) -> Focus:
    assert r.focus
    return r.focus


def _row(r: Results, contrast: Contrast) -> Json:
    return {**plain(contrast), **contrasts.shown(contrast), "comparison": contrasts.label(r, contrast)}


def scale(r: Results) -> Json:
    found = _focus(r)
    ratios = found.contrasts[0].ratio is not None
    return {
        "ratios": ratios,
        "null": 1 if ratios else 0,
        "unit": "" if ratios else r.names.unit(r.fitted.design.formula.response),
        "transformed": bool(r.fitted.scale),
        "adjusted": found.adjust != "none" and sum(isfinite(own.p_value) for own in found.contrasts) > 1,
    }


def effects(r: Results) -> Json:
    found, alpha = _focus(r), 1 - r.model.confidence
    count = len(found.contrasts)
    rows = [
        _row(r, own) | {"sentence": contrasts.sentence(r, own)} | contrasts.printed(r, own) for own in found.contrasts
    ]
    return {
        "rows": rows,
        "form": "sentences" if count <= _TOLD else "table" if count <= _TABLED else "count",
        "significant": sum(own.p_adjusted < alpha for own in found.contrasts),
        "gaps": any(not isfinite(own.std_error) for own in found.contrasts),
    }


def _mean(r: Results, mean: Mean) -> Json:
    estimate, low, high = mean.original or (mean.estimate, mean.ci_low, mean.ci_high)
    return {
        **plain(mean),
        "label": phrases.value_of(r, _focus(r).variable, mean.level),
        "n": "" if mean.n is None else mean.n,
        "shown": estimate,
        "low": low,
        "high": high,
        "places": places_for(estimate, (high - low) / 2, 2),
    }


def means(r: Results) -> list[Json]:
    return [_mean(r, mean) for mean in _focus(r).means]


def curve(r: Results) -> list[Json]:
    columns = plain(_focus(r).curve)
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def groups(r: Results) -> list[Json]:
    """Each group's rows in words. Too many for a sentence are left to the plot."""
    found = r.dropout or []
    return [
        {
            "analysed": say("group_analysed", level=own.level, rows=own.analysed),
            "of_all": say("group_of_all", level=own.level, rows=own.analysed, all=own.rows),
        }
        for own in (found if len(found) <= _TABLED + 1 else [])
    ]


def covariates(r: Results) -> list[str]:
    return list(map(r.names.label, _focus(r).covariates))


def interactions(r: Results) -> list[Json]:
    alpha = 1 - r.model.confidence
    return [
        plain(own) | {"label": r.names.label(own.variable), "clear": own.p_value < alpha}
        for own in _focus(r).interactions
    ]


def _sizes(n: int, level: int | None, versus: int | None) -> Json:
    return {"n": n, "n_level": "" if level is None else level, "n_versus": "" if versus is None else versus}


def _subgroup(r: Results, own: Subgroup) -> Json:
    return _row(r, own) | _sizes(own.n, own.n_level, own.n_versus) | {"name": own.group, "heading": False}


def subgroups(r: Results) -> list[Json]:
    """A table for each contrast: all rows first, then each column's test above its subgroups."""
    found, tables = _focus(r), []
    sizes = {mean.level: mean.n for mean in found.means}
    for contrast in found.contrasts if found.subgroups else []:
        pair, overall = (contrast.level, contrast.versus), _row(r, contrast)
        overall |= _sizes(r.fit.n, sizes.get(contrast.level), sizes.get(contrast.versus))
        rows = [overall | {"name": say("subgroup_all"), "heading": True}]
        for test in interactions(r):
            rows.append({"name": test["label"], "heading": True, "interaction_p": test["p_value"]})
            members = (own for own in found.subgroups if own.variable == test["variable"])
            rows += [_subgroup(r, own) for own in members if (own.level, own.versus) == pair]
        tables.append(
            {
                "rows": rows,
                "overall": overall,
                "level": phrases.value_of(r, found.variable, contrast.level),
                "versus": phrases.value_of(r, found.variable, contrast.versus),
                "by_group": all(row["n_level"] != "" != row["n_versus"] for row in rows if "n" in row),
                "gaps": any(row["std_error"] is None for row in rows if "n" in row),
            }
        )
    return tables


def remarks(r: Results) -> Json:
    """Sentences that page 1 and the section share. Each is empty where it does not apply."""
    found, alpha, count = _focus(r), 1 - r.model.confidence, len(_focus(r).contrasts)
    tests = [(own, say("subgroup_test", label=own["label"], p=own["p_value"])) for own in interactions(r)]
    said = dict.fromkeys(("levels", "curve", "multiplicity"), "")
    if found.kind == "levels" and count > 1 and isfinite(p := found.test.p_value):
        name = r.names.label(found.variable)
        said["levels"] = say("levels_told", name=name, count=len(found.means), differ=p < alpha, p=p)
    if found.nonlinearity and isfinite(p := found.nonlinearity.p_value):
        said["curve"] = say("curve_told", bends=p < alpha, p=p)
    if (tested := sum(isfinite(own.p_value) for own in found.contrasts)) > 1:
        said["multiplicity"] = say("multiplicity", method=found.adjust, count=tested)
    said["subgroups"] = say(
        "subgroups_told",
        clear=[words for own, words in tests if own["clear"]],
        unclear=[words for own, words in tests if own["p_value"] is not None and not own["clear"]],
        untested=[own["label"] for own, _ in tests if own["p_value"] is None],
    )
    return said
