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

from regreport.config.expressions import quote
from regreport.config.loading import as_options, with_overrides
from regreport.errors import ConfigError, RegreportError
from regreport.starter.choices import TRAINING_SHARE, Choices, Given, choose
from regreport.starter.plan import Plan
from regreport.starter.series import formula_text
from regreport.text import fold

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
        given = Given.of(with_overrides({}, overrides), focus)
        text = _config_text(choose(data, response, focus, given), given, _path_from(target, data))
    except RegreportError as error:
        raise as_options(error, "init") from None
    try:
        with closing(target.open("x", encoding="utf-8")) as file:
            file.write(text)
    except FileExistsError:
        raise exists from None
    except OSError as error:
        raise ConfigError(str(target), f"Cannot write it ({error.strerror}).", "Check the folder.") from None


def _config_text(choices: Choices, given: Given, path: str) -> str:
    plan, response, focus = choices.plan, choices.plan.look.response, choices.plan.look.focus
    title = given.others.get("title") or (f"{response} in relation to {focus}" if focus else f"A model of {response}")
    lines = ["# Run with: regreport run. `regreport schema` lists every setting.", f"title: {_scalar(title)}"]
    lines += ["data:", f"  path: {_scalar(path)}", *_settings(given.data, "  ", but="id")]
    if choices.id:
        lines.append(f"  id: {_scalar(choices.id)}  # names rows in tables")
    lines += _variable_lines(plan)
    lines += ["model:", *_response_lines(choices), *_model_lines(choices, given), *_predictor_lines(choices)]
    if focus:
        lines += _focus_lines(focus, given.focus, [name for name in plan.kept[1:] if name in plan.look.grouping])
        if len(plan.kept) > 1 and "compare" not in given.others:
            lines += ["compare:", f"  Crude: {_formula(response, focus)}"]
    lines += _split_lines(choices)
    if (max_age := choices.timed.max_age) and "monitor" not in given.others:
        lines.append(
            f"# monitor: {{max_age: {max_age}}}  # on a schedule: exit 3 if new rows are off forecast, or late"
        )
    return "\n".join([*lines, *_settings(given.others, "", but="title")]) + "\n"


def _response_lines(choices: Choices) -> list[str]:
    response = choices.plan.look.response
    if curve := choices.curve:
        chosen = {"formula": curve.formula} | ({"weights": curve.weights} if curve.weights else {})
        return [
            "  # These look like standards. Of the usual curves and weights, this suits them best.",
            *_settings(chosen, "  "),
        ]
    if terms := choices.timed.terms:
        return _settings({"formula": formula_text(response, [*map(quote, choices.plan.kept), *terms])}, "  ")
    return [f"  response: {_scalar(response)}"]


def _model_lines(choices: Choices, given: Given) -> list[str]:
    plan = choices.plan
    lines = [*choices.timed.comments(), *_settings(given.model, "  ", but="order")]
    if plan.pool_below:
        lines.append(
            f"  pool_below: {plan.pool_below}  # levels with fewer rows become one, which scores new levels too"
        )
    if choices.order:
        use = "checks for runs in time" + ("" if plan.look.focus else "; a split holds out the latest rows")
        lines.append(f"  order: {_scalar(choices.order)}  # {use}")
    unit = next((name for name in plan.look.units if name not in plan.kept), None)
    if unit and not given.model.get("absorb"):
        lines.append(f"  # absorb: [{_scalar(unit)}]  # compare rows only within each {_scalar(unit)} (fixed effects)")
        if not given.model.get("cluster"):
            lines.append(f"  # cluster: {_scalar(unit)}  # its rows are not independent")
    return lines


def _predictor_lines(choices: Choices) -> list[str]:
    plan, focus, verdicts = choices.plan, choices.plan.look.focus, list(choices.verdicts.items())
    note = "  # Of so many columns, these earned their place in predicting training rows left out of the fit."
    lines = [note] if plan.is_narrowed else []
    if choices.timed.terms or choices.curve:  # the formula names the others
        return lines + [f"  # left out: {_scalar(name)}  # {why}" for name, why in verdicts if why]
    if plan.is_narrowed:
        verdicts.sort(key=lambda item: bool(item[1]))
    advice = f"  # keep what was settled before {_scalar(focus)}, and nothing that it may affect" if focus else ""
    lines.append(f"  predictors:{advice}" if plan.kept else "  predictors: []")
    return lines + [f"    # - {_scalar(name)}  # {why}" if why else f"    - {_scalar(name)}" for name, why in verdicts]


def _split_lines(choices: Choices) -> list[str]:
    if not choices.splits:
        return ["# Too few rows to hold some out for testing."] if choices.too_few_to_split else []
    if choices.timed.last:
        return ["split:", f"  last: {choices.timed.last}  # these rows test the model", _REFIT]
    refit = _REFIT if choices.plan.is_narrowed else _MAY_REFIT
    return ["split:", f"  train: {TRAINING_SHARE}  # the other rows test the model", refit]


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


def _settings(tree: dict[str, Any], indent: str, *, but: str = "") -> list[str]:
    tree = {key: value for key, value in tree.items() if key != but}
    text = yaml.safe_dump(tree, allow_unicode=True, sort_keys=False, width=np.inf) if tree else ""
    return [indent + line for line in text.splitlines()]


def _path_from(config: Path, data: Path) -> str:
    try:
        return Path(os.path.relpath(data, config.absolute().parent)).as_posix()
    except ValueError:  # Windows has no relative path to another drive
        return data.absolute().as_posix()
