"""The text of the first config."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from regreport.analysis.curves import CurveChoice
from regreport.config.expressions import quote
from regreport.config.loading import as_options, load_config, with_overrides
from regreport.errors import ConfigError, RegreportError
from regreport.starter.calibration import curve_for
from regreport.starter.earning import MOST_PREDICTORS
from regreport.starter.plan import Plan
from regreport.starter.profiles import REPEATED_DATES, look_at
from regreport.starter.screening import screened
from regreport.starter.series import Proposal, formula_text, propose
from regreport.text import fold

_ROWS_TO_SPLIT, _ROWS_PER_PREDICTOR = 100, 15
_REFIT = "  refit: true  # then it is fitted to all rows, for `predict`"
_MAY_REFIT = "  # refit: true  # then fit it to all rows, for `predict`"


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", text) and text != "null"
        else json.dumps(text, ensure_ascii=False)
    )


def write_starter(
    data: Path, response: str, target: Path, overrides: Sequence[str] = (), focus: str | None = None
) -> None:
    exists = ConfigError(str(target), "It already exists, and is never overwritten.", "Name another with --output.")
    if target.exists():
        raise exists
    try:
        text = _config_text(data, response, focus, target, with_overrides({}, overrides))
    except RegreportError as error:
        raise as_options(error, "init") from None
    try:
        with closing(target.open("x", encoding="utf-8")) as file:
            file.write(text)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise ConfigError(str(target), f"Cannot write it ({error.strerror}).", "Check the folder.") from None


def _part(given: dict[str, Any], key: str) -> dict[str, Any]:
    """Takes a group of settings out of the user's own."""
    part = given.pop(key, None) or {}
    if not isinstance(part, dict):
        raise ConfigError("--set", f"`{key}` is a group of settings.", f"Set one of them, as `{key}.KEY=VALUE`.")
    return part


def _in_time(tree: dict[str, Any], kept: list[str], verdicts: dict[str, str]) -> tuple[str | None, Proposal]:
    """Dates that repeat may be dates of birth, so they are the order only if they are watched, or predict."""
    if order := tree["model"]["order"]:
        return order, propose(tree, kept)
    for name in [name for name, why in verdicts.items() if why == REPEATED_DATES][:1]:
        tried = propose(tree | {"model": tree["model"] | {"order": name}}, kept)
        if tried.terms or tree.get("monitor"):
            return name, tried
    return None, Proposal()


def _config_text(data: Path, response: str, focus: str | None, target: Path, given: dict[str, Any]) -> str:
    """`given` holds the user's own settings, which take the place of any that would be chosen."""
    if "focus" in given and not (focus and isinstance(given["focus"], dict) and "variable" not in given["focus"]):
        raise ConfigError("--set", "`init` takes the focus as an option.", "Name it with `--focus NAME`.")
    reading_given, model_given, focus_given, variables = (
        _part(given, key) for key in ("data", "model", "focus", "variables")
    )
    if chosen := {"path", "sql"} & reading_given.keys() | {"response", "predictors", "formula"} & model_given.keys():
        raise ConfigError("--set", f"`init` chooses `{min(chosen)}` itself.", "Edit the config once it is written.")
    tree = given | {"data": {"path": data} | reading_given, "model": {"response": response} | model_given}
    config = load_config(tree | {"model": tree["model"] | {"predictors": []}, "variables": variables})
    look = look_at(config, response, focus)
    response, focus, verdicts = look.response, look.focus, look.verdicts
    id, order = (next((column for column in verdicts if verdicts[column] == role), None) for role in ("id", "order"))
    id, order = reading_given.pop("id", id), model_given.pop("order", order)
    roles = {fold(name) for name in (id, order, config.model.weights, *config.model.ways, *config.by) if name}
    roles |= set(map(fold, config.model.absorb))
    spare = {"id": "names rows", "order": "dates"} | ({REPEATED_DATES: "dates"} if focus else {})
    verdicts = {name: spare.get(why, why) for name, why in verdicts.items() if name == focus or fold(name) not in roles}
    kept = [column for column, verdict in verdicts.items() if not verdict]
    may_split = not focus and "split" not in given and not (config.data.test_path or config.centiles)
    splits = may_split and look.rows >= max(_ROWS_TO_SPLIT, _ROWS_PER_PREDICTOR * min(len(kept), MOST_PREDICTORS))
    tree["data"]["id"], tree["model"]["order"] = id, order
    tree["focus"] = {"variable": focus} | focus_given if focus else None
    tree.setdefault("split", {"train": 0.7} if splits else None)
    plan = screened(Plan(tree | {"variables": variables}, look, verdicts, look.fills))
    tree, kept, verdicts = plan.tree, plan.kept, plan.verdicts
    order, timed = (order, Proposal()) if focus else _in_time(tree, kept, verdicts)
    verdicts = {name: why for name, why in verdicts.items() if name != order or name == focus}
    verdicts |= dict.fromkeys(timed.replaced, f"a part of {order}")
    kept = [name for name in kept if name not in timed.replaced]
    plan = plan.without({name: verdicts[name] for name in timed.replaced})
    curve = curve_for(plan) if may_split and not order else None
    splits, may_split = splits and not curve, may_split and not curve

    title = f"{response} in relation to {focus}" if focus else f"A model of {response}"
    lines = ["# Run with: regreport run. `regreport schema` lists every setting."]
    lines.append(f"title: {_scalar(given.pop('title', None) or title)}")
    lines += ["data:", f"  path: {_scalar(_path_from(target, data))}", *_settings(reading_given, "  ")]
    if id:
        lines.append(f"  id: {_scalar(id)}  # names rows in tables")
    lines += _variable_lines(plan)
    lines += ["model:", *_response_lines(response, kept, timed, curve)]
    lines += [*timed.comments(), *_settings(model_given, "  ")]
    if plan.pool_below:
        lines.append(
            f"  pool_below: {plan.pool_below}  # levels with fewer rows become one, which scores new levels too"
        )
    if order:
        use = "checks for runs in time" + ("" if focus else "; a split holds out the latest rows")
        lines.append(f"  order: {_scalar(order)}  # {use}")
    if (unit := next((name for name in look.units if name not in kept), None)) and not config.model.absorb:
        lines.append(f"  # absorb: [{_scalar(unit)}]  # compare rows only within each {_scalar(unit)} (fixed effects)")
        lines += [] if config.model.cluster else [f"  # cluster: {_scalar(unit)}  # its rows are not independent"]
    advice = f"  # keep what was settled before {_scalar(focus)}, and nothing that it may affect" if focus else ""
    if plan.is_narrowed:
        lines.append(
            "  # Of so many columns, these earned their place in predicting training rows left out of the fit."
        )
    if timed.terms or curve:
        lines += [f"  # left out: {_scalar(name)}  # {why}" for name, why in verdicts.items() if why]
    else:
        lines.append(f"  predictors:{advice}" if kept else "  predictors: []")
        listed = sorted(verdicts.items(), key=lambda item: bool(item[1])) if plan.is_narrowed else verdicts.items()
        lines += [f"    # - {_scalar(name)}  # {why}" if why else f"    - {_scalar(name)}" for name, why in listed]
    if focus:
        lines += _focus_lines(focus, focus_given, [name for name in kept[1:] if name in look.grouping])
        if len(kept) > 1 and "compare" not in given:
            lines += ["compare:", f"  Crude: {_formula(response, focus)}"]
    if splits and timed.last:
        lines += ["split:", f"  last: {timed.last}  # these rows test the model", _REFIT]
    elif splits:
        lines += ["split:", "  train: 0.7  # the other rows test the model", _REFIT if plan.is_narrowed else _MAY_REFIT]
    elif may_split:
        lines.append("# Too few rows to hold some out for testing.")
    if timed.max_age and "monitor" not in given:
        lines.append(
            f"# monitor: {{max_age: {timed.max_age}}}  # on a schedule: exit 3 if new rows are off forecast, or late"
        )
    return "\n".join([*lines, *_settings(given, "")]) + "\n"


def _response_lines(response: str, kept: list[str], timed: Proposal, curve: CurveChoice | None) -> list[str]:
    if curve:
        chosen = {"formula": curve.formula} | ({"weights": curve.weights} if curve.weights else {})
        return [
            "  # These look like standards. Of the usual curves and weights, this suits them best.",
            *_settings(chosen, "  "),
        ]
    if timed.terms:
        return _settings({"formula": formula_text(response, [*map(quote, kept), *timed.terms])}, "  ")
    return [f"  response: {_scalar(response)}"]


def _variable_lines(plan: Plan) -> list[str]:
    example = f"{_scalar(plan.look.response)}: {{label: A readable name, unit: kg}}"
    if not (variables := plan.tree["variables"]):
        return ["# variables:  # labels and units for the report", f"#   {example}"]
    lines = ["variables:"]
    if plan.look.coded.keys() & plan.kept:
        lines[0] += "  # `levels: {1: A name}` names codes, and `reference` chooses what the others are compared with"
    if not plan.given["variables"]:
        lines.append(f"  # {example}")
    reasons = {fold(name): _reasons(plan, name) for name in plan.kept}
    for name, settings in variables.items():
        text = yaml.safe_dump(
            settings or {}, allow_unicode=True, sort_keys=False, width=np.inf, default_flow_style=True
        )
        why = reasons.get(fold(name))
        lines.append(f"  {_scalar(name)}: {text.strip()}" + (f"  # {why}" if why else ""))
    return lines


def _reasons(plan: Plan, name: str) -> str:
    reasons = []
    if values := plan.look.coded.get(name):
        reasons += [", ".join(values), *(["`numeric` fits a slope"] if len(values) > 2 else [])]
    if fill := plan.fills.get(name):
        reasons.append(fill.why)
    return "; ".join(reasons)


def _focus_lines(focus: str, given: dict[str, Any], subgroups: Sequence[str]) -> list[str]:
    offered = {
        "randomised": "true  # if it was assigned at random",
        "within": f"[{_scalar(subgroups[0]) if subgroups else ''}]  # its effect in each subgroup",
        "baseline": "[]  # further columns for the baseline table",
    }
    comments = [f"  # {key}: {text}" for key, text in offered.items() if key not in given]
    return ["focus:", f"  variable: {_scalar(focus)}", *_settings(given, "  "), *comments]


def _formula(response: str, focus: str) -> str:
    text = f"{quote(response)} ~ {quote(focus)}"
    return text if re.fullmatch(r"[\w.]+ ~ [\w.]+", text) else _scalar(text)


def _settings(tree: dict[str, Any], indent: str) -> list[str]:
    text = yaml.safe_dump(tree, allow_unicode=True, sort_keys=False, width=np.inf) if tree else ""
    return [indent + line for line in text.splitlines()]


def _path_from(config: Path, data: Path) -> str:
    try:
        return Path(os.path.relpath(data, config.absolute().parent)).as_posix()
    except ValueError:  # Windows has no relative path to another drive
        return data.absolute().as_posix()
