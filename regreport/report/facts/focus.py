"""For page 1 and the section on the focus. A log response is shown as ratios, and any other as differences."""

from itertools import accumulate
from math import ceil, isfinite

from regreport.analysis.focus.answer import Focus, Mean
from regreport.analysis.focus.contrasts import Contrast
from regreport.analysis.focus.subgroups import Subgroup
from regreport.config.expressions import column
from regreport.model.names import difference_unit
from regreport.report import contrasts, phrases
from regreport.report.digits import places_for
from regreport.report.facts import hypotheses, summary
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say

_SLACK = 4  # lines. The estimate is cautious, and a page 1 without the contrasts is the last resort
_TOLD, _TABLED = 3, 7
"""Page 1 tells a few contrasts in sentences and more in a table. Past that it shows none, rather than some."""
_NAMED, _LISTED_LETTERS, _HYPOTHESES = 10, 220, 4
_PAGE, _PLOT = 45, 12  # lines
_TITLE, _ACROSS, _LEAD, _EVIDENCE, _BESIDE = 48, 110, 100, 66, 57  # letters to a line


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
        "unit": "" if ratios else difference_unit(r.names.unit(r.fitted.design.formula.response)),
        "transformed": bool(r.fitted.scale),
        "adjusted": found.adjust != "none" and sum(isfinite(own.p_value) for own in found.contrasts) > 1,
    }


def effects(r: Results) -> Json:
    found = _focus(r)
    rows = [
        _row(r, own) | {"sentence": contrasts.sentence(r, own)} | contrasts.printed(r, own) for own in found.contrasts
    ]
    return {
        "rows": rows,
        "gaps": any(not isfinite(own.std_error) for own in found.contrasts),
    }


def _mean(r: Results, mean: Mean) -> Json:
    estimate, low, high = mean.ends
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
    """All to the digits of the least precise, so that they can be compared down the column."""
    rows = [_mean(r, mean) for mean in _focus(r).means]
    places = min((row["places"] for row in rows if row["std_error"]), default=None)
    return rows if places is None else [row | {"places": places} for row in rows]


def curve(r: Results) -> list[Json]:
    columns = plain(_focus(r).curve)
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def groups(r: Results) -> list[Json]:
    """Each group's rows in words. Too many for a sentence are left to the plot."""
    found = r.dropout or []
    if len(found) > _TABLED + 1 or sum(len(own.level) for own in found) > _LISTED_LETTERS:
        return []
    return [
        {
            "analysed": say("group_analysed", level=own.level, rows=own.analysed),
            "of_all": say("group_of_all", level=own.level, rows=own.analysed, all=own.rows),
        }
        for own in found
    ]


def covariates(r: Results) -> list[str]:
    return list(map(r.names.label, dict.fromkeys([*r.model.absorb, *_focus(r).covariates])))


def clustered_by(r: Results) -> str:
    return r.names.ways(r.model.cluster or "")


def covariates_named(r: Results) -> int:
    """How many page 1 has room to name."""
    lengths = accumulate(map(len, covariates(r)[:_NAMED]))
    return max(2, sum(length <= _LISTED_LETTERS for length in lengths))


def interactions(r: Results) -> list[Json]:
    """One of several tests will often pass by chance, so `clear` takes Bonferroni's level."""
    alpha, found = 1 - r.model.confidence, _focus(r).interactions
    tests = sum(isfinite(own.p_value) for own in found)
    return [plain(own) | {"label": r.names.label(own.variable), "clear": own.p_value * tests < alpha} for own in found]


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
            heading = {"variable": test["variable"], "name": test["label"], "heading": True}
            rows.append(heading | {"interaction_p": test["p_value"]})
            members = (own for own in found.subgroups if own.variable == test["variable"])
            rows += [_subgroup(r, own) for own in members if (own.level, own.versus) == pair]
        tables.append(
            {
                "rows": rows,
                "overall": overall,
                "level": phrases.value_of(r, found.variable, contrast.level),
                "versus": phrases.value_of(r, found.variable, contrast.versus),
                "by_group": all("" not in (row["n_level"], row["n_versus"]) for row in rows if "n" in row),
                "gaps": any(row["std_error"] is None for row in rows if "n" in row),
            }
        )
    return tables


def _cautions(r: Results) -> list[str]:
    """What a numeric focus takes for granted, where the user may not have meant it."""
    found, said = _focus(r), list[str]()
    variable, name = found.variable, r.names.label(found.variable)
    if found.beyond_rows and found.kind == "step":
        said.append(say("step_beyond_rows", name=name, step=phrases.amount_of(r, variable, found.beyond_rows[0])))
    elif found.beyond_rows:
        values = [phrases.value_of(r, variable, value) for value in found.beyond_rows]
        said.append(say("values_beyond_rows", name=name, values=values))
    if found.randomised and found.kind != "levels" and len(r.dropout or []) > 2:
        said.append(say("arms_as_amounts", name=name, term=f"C({column(variable)})"))
    return said


def remarks(r: Results) -> Json:
    """Sentences that page 1 and the section share. Each is empty where it does not apply."""
    found, alpha, count = _focus(r), 1 - r.model.confidence, len(_focus(r).contrasts)
    tests = [(own, say("subgroup_test", label=own["label"], p=own["p_value"])) for own in interactions(r)]
    said = dict.fromkeys(("levels", "curve", "multiplicity", "tally"), "")
    said["cautions"] = " ".join(_cautions(r))
    if found.kind == "levels" and count > 1 and isfinite(p := found.test.p_value):
        name = r.names.label(found.variable)
        said["levels"] = say("levels_told", name=name, count=len(found.means), differ=p < alpha, p=p)
    if found.nonlinearity and isfinite(p := found.nonlinearity.p_value):
        said["curve"] = say("curve_told", bends=p < alpha, p=p)
    if (tested := sum(isfinite(own.p_value) for own in found.contrasts)) > 1:
        said["multiplicity"] = say("multiplicity", method=found.adjust, count=tested)
    if tested:
        said["tally"] = say("clear_count", n=sum(own.p_adjusted < alpha for own in found.contrasts), count=count)
    in_doubt = [(own["p_value"], words) for own, words in tests if own["p_value"] is not None and not own["clear"]]
    said["subgroups"] = say(
        "subgroups_told",
        clear=[words for own, words in tests if own["clear"]],
        weak=[words for p_value, words in in_doubt if p_value < alpha],
        unclear=[words for p_value, words in in_doubt if p_value >= alpha],
        tests=sum(own["p_value"] is not None for own, _ in tests),
        untested=[own["label"] for own, _ in tests if own["p_value"] is None],
    )
    return said


def _lines(width: float, *texts: str) -> int:
    return sum(ceil(len(text) / width) for text in texts)


def _lines_always(r: Results) -> float:
    """Those of the title, the question, the answers on trust and the advice, with the space around them."""
    advice, names = summary.advice(r), r.names.label(_focus(r).variable) + phrases.modelled(r)
    steps = [step["text"] + step["remedy"] for step in advice["steps"]]
    top = 1.7 * (_lines(_TITLE, r.title) - 1) + 1.2 * _lines(_LEAD, names, "" if r.passed else names)
    trust = sum(max(_lines(_EVIDENCE, check.evidence), 2) + 0.4 for check in r.trust.stability or [])
    return top + 3 + trust + (2 + _lines(_ACROSS - 10, *steps) + advice["crowded"] if steps else 0)


def _lines_found(r: Results, form: str) -> float:
    """Those of the large figures or the table, and of the text beside the plot."""
    rows, said = effects(r)["rows"], remarks(r)
    labels = [row["comparison"] for row in rows]
    above, told = 0, [said["levels"] + said["tally"]]
    if form == "sentences":
        above, told = 4 + _lines(_ACROSS / 3, max(labels, key=len)), [row["sentence"] for row in rows]
    elif form == "table":
        above = 5 + _lines(_BESIDE, *labels)
    adjusted = " ".join([*covariates(r)[: covariates_named(r)], said["multiplicity"]])
    return above + max(_PLOT, 4 + _lines(_BESIDE, *told, said["cautions"], said["curve"], said["subgroups"], adjusted))


def opening(r: Results) -> Json:
    """The fullest page 1 that should fit one page. The hypotheses give way first, and a lone contrast never does."""
    count, told = len(_focus(r).contrasts), hypotheses.told(r)
    allowed = {"sentences": count <= _TOLD, "table": 1 < count <= _TABLED, "count": count > 1}
    forms = [form for form, applies in allowed.items() if applies]
    sizes = " ".join(own["of_all"] for own in groups(r))
    room = _PAGE - _lines_always(r) - 1.2 * (len(sizes) // _LEAD) - (3 if told else 0)
    form = next(
        (form for form in forms if _lines_found(r, form) <= room + (_SLACK if form == "table" else 0)), forms[-1]
    )
    fits = len(told) <= _HYPOTHESES and _lines_found(r, forms[0]) + _lines(_ACROSS, *told) - 1 <= room
    return {"form": form, "hypotheses": told if fits or len(told) == 1 else []}
