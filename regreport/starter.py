"""`regreport init`: a first config, from a look at the data."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import yaml

from regreport import limits
from regreport.analysis.aliasing import dependency
from regreport.analysis.setting import exclusions
from regreport.config.expressions import quote
from regreport.config.loading import SETTING, as_options, load_config, with_overrides
from regreport.config.schema import Config, Data, Variable
from regreport.data import arrow
from regreport.data.cells import Calendar, level_order, read_level
from regreport.data.evidence import Evidence, evidence_of
from regreport.data.readers import find_files, open_file, reading
from regreport.data.summaries import is_label
from regreport.data.survey import kind_of
from regreport.errors import ConfigError, DataError, RegreportError
from regreport.model.fit import factorise, solve
from regreport.model.learning import learn
from regreport.results.assemble import prepare
from regreport.runs.job import open_job
from regreport.starter_time import Proposal, formula_text, propose
from regreport.text import fold, percent

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|number|index|obs|order|rownames?|pid|seqn|u?subjid)\W*$)|[a-z]I[dD]$"
)
_CLUSTER_NAME = re.compile(
    r"(?i:(^|[\W_])id$|^(subject|patient|participant|firm|school|site|cluster|person|idcode|nr)$)|[a-z]I[dD]$"
)
_UNIT_NAME = re.compile(r"(?i)^(state|country|county|company|household|store)$")
_LEVELS_TO_ABSORB = 10
_MOST_LEVELS, _MOST_MISSING, _ROWS_TO_SPLIT, _DISTINCT_KEPT = 50, 0.3, 100, 500
_MOST_CODES, _ROWS_FOR_A_CODE = 8, 3
_REPEATED_ID = "looks like an id that repeats; see model.cluster"
_REPEATED_DATES = "dates that repeat; see split.method: time"


def _scalar(text: str) -> str:
    return (
        text
        if re.fullmatch(r"[^\W\d][\w./-]*( [\w./-]+)*", text) and text != "null"
        else json.dumps(text, ensure_ascii=False)
    )


class _Profile:
    """What one column holds, over the whole file."""

    def __init__(self, name: str) -> None:
        self.name, self.rows, self.nested = name, 0, False
        self.evidence, self.counts = Evidence(), Counter[str]()
        self.unique = True
        """Within each piece. Past `_DISTINCT_KEPT` values, `counts` stops growing."""

    def add(self, cells: pa.Array, settings: Data, codes: Sequence[str]) -> None:
        self.rows += len(cells)
        self.nested |= pa.types.is_nested(cells.type)
        if self.nested:
            return
        self.evidence += evidence_of(cells, Calendar(settings.date_format), codes)
        self.unique &= len(cells.unique()) == len(cells)
        if len(self.counts) < _DISTINCT_KEPT:
            indices, values = arrow.encode(cells)
            for value, times in zip(values[:_DISTINCT_KEPT], np.bincount(indices + 1)[1:].tolist(), strict=False):
                self.counts[read_level(value)] += times

    @property
    def _absent(self) -> set[str]:
        return {"", *(self.evidence.markers if kind_of(self.evidence) != "text" else ["NA"])}

    @property
    def values(self) -> list[str]:
        absent = self._absent
        return [value for value, times in self.counts.items() if times and value not in absent]

    def holds_codes(self, is_focus: bool) -> bool:
        """A few whole numbers, such as sites 1 to 4. A focus with a few doses, or with two values, has groups too."""
        values = self.values
        few = len(values) <= min(_MOST_CODES, self.rows // _ROWS_FOR_A_CODE)
        coded = is_focus or (len(values) > 2 and all(map(str.isdigit, values)))
        return kind_of(self.evidence) == "number" and few and coded

    def names_units(self) -> bool:
        """Persons, firms or the like, each with several rows."""
        named = _CLUSTER_NAME.search(self.name) or _UNIT_NAME.search(self.name)
        return bool(named) and not self.unique and _LEVELS_TO_ABSORB <= len(self.values) <= self.rows / 2

    def fault_as_focus(self) -> str:
        """Gaps are none, since the report shows what is lost."""
        levels = len(self.values)
        faults = {
            "does not hold plain values": self.nested,
            "is empty": not levels,
            "has the same value in every row": levels == 1,
            "names rows, with a different value in each": self.verdict() == "id" or (self.unique and self._is_text),
            f"has more than the limit of {limits.FOCUS_LEVELS} levels": self._is_text and levels > limits.FOCUS_LEVELS,
        }
        return next((fault for fault, applies in faults.items() if applies), "")

    @property
    def _is_text(self) -> bool:
        return kind_of(self.evidence) == "text"

    def verdict(self) -> str:
        """`id`, `order`, a reason to leave the column out, or nothing."""
        if self.nested:
            return "not a plain column"
        kind, markers, values = kind_of(self.evidence), self.evidence.markers, self.values
        empty = (self.evidence.blanks + sum(markers[marker] for marker in self._absent)) / self.rows
        counting = len(values) > 2 and values[:50] == [str(n + 1) for n in range(len(values[:50]))]
        many = len(values) > max(min(_MOST_LEVELS, self.rows // 4), 3)
        words = self.evidence.censored or not all(map(is_label, self.evidence.words))
        reasons = {
            f"{percent(empty)} empty": empty >= _MOST_MISSING,
            "constant": len(values) == 1,
            "order" if self.unique else _REPEATED_DATES: kind == "date",
            "id": self.unique and (counting or _ID_NAME.search(self.name)),
            "free text, or too many levels": kind == "text" and many,
            _REPEATED_ID: kind == "number" and _CLUSTER_NAME.search(self.name),
            "mixes numbers and text": kind == "number" and words,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")


def _unfit(tree: dict[str, Any], predictors: list[str]) -> dict[str, str]:
    """Predictors that keep this model from running, with the reasons; empty when it runs."""
    config = load_config(tree | {"model": tree["model"] | {"predictors": predictors}})
    try:
        with open_job(config) as job, np.errstate(all="ignore"):
            table = job.scan()
            study = prepare(table, config)
            design = learn(table.usage.formula, study)
            triangle = factorise([design], study)[0].merged()
    except DataError as error:
        blamed = [
            name
            for name in predictors
            if error.place.endswith(f"column {name}") or re.search(rf"(missing|^) ?{re.escape(name)}\b", error.cause)
        ]
        if not blamed or SETTING.search(error.remedy):  # once the user has settled it, the column can stay
            raise
        return {blamed[0]: error.cause.rstrip(".")}
    gaps = [item for item in exclusions(table) if item.column in predictors]
    if gaps and sum(item.rows for item in gaps) > table.tally.read / 2:
        return {str(gaps[0].column): "with the others, its gaps would lose over half of the rows"}
    fit = solve(triangle, design.offered, design.shift)
    owner = {column: span.factors[0].names[0] for span in design.spans for column in span.columns}
    if len(predictors) > 1 and design.width > study.n / 2:
        return {
            owner[column]: "too many terms for these rows"
            for column in range(max(study.n // 2, 2), design.width)
            if owner[column] != predictors[0]
        }
    return {
        owner[column]: f"aliased: {dependency(design, fit, triangle, index)}"
        for index, column in enumerate(fit.aliased)
    }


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


@dataclass(frozen=True)
class _Look:
    """Names are as the file spells them."""

    response: str
    focus: str | None
    rows: int
    verdicts: dict[str, str]
    """For each column but the response, with the focus first."""
    coded: dict[str, list[str]]
    """With a focus, the values of the numeric columns that are better taken as categories."""
    grouping: list[str]
    """Columns with few enough values to form subgroups."""
    units: list[str]


def _unusable_focus(focus: str, fault: str) -> ConfigError:
    return ConfigError("--focus", f"{focus} {fault}.", "Name the treatment or exposure whose effect you want.")


def _look(config: Config, response: str, focus: str | None) -> _Look:
    name, path = next(iter(find_files(config, config.data.path, "DATA").items()))
    source = open_file(path, name, config.data, [response])
    response = source.columns[source.position(response, "--response")]
    if focus is not None and (focus := source.columns[source.position(focus, "--focus")]) == response:
        raise _unusable_focus(focus, "is the response")
    profiles = [_Profile(column) for column in source.columns]
    declared = {fold(column): variable for column, variable in config.variables.items()}
    shared = config.data.missing if isinstance(config.data.missing, list) else []
    with reading(name):
        for piece in source.pieces(range(len(profiles)), {}):
            for profile, cells in zip(profiles, piece(), strict=True):
                profile.add(cells, config.data, shared)
    if not (rows := profiles[0].rows):
        raise DataError(name, "It has no rows.", "Check the file.")
    verdicts, coded = {focus: ""} if focus else {}, {}
    for own in (own for own in profiles if own.name and fold(own.name) != fold(response)):
        variable = declared.get(fold(own.name), Variable())
        settled = variable.type or variable.levels or variable.reference or variable.per
        if focus and not settled and own.holds_codes(own.name == focus):
            coded[own.name] = sorted(own.values, key=level_order)
        if own.name == focus:
            if not settled and (fault := own.fault_as_focus()):
                raise _unusable_focus(focus, fault)
        elif source.is_saved_index(own.name):
            verdicts[own.name] = "id" if own.unique else "a saved index"
        elif len(source.matches(own.name)) > 1:
            verdicts[own.name] = "the name is used twice"
        else:
            why = "" if fold(own.name) in declared else own.verdict()
            verdicts[own.name] = "" if why == _REPEATED_ID and own.name in coded else why  # a few sites are strata
    grouping = [own.name for own in profiles if len(own.values) <= _MOST_CODES]
    return _Look(
        response=response,
        focus=focus,
        rows=rows,
        verdicts=verdicts,
        coded=coded,
        grouping=grouping,
        units=[own.name for own in profiles if own.names_units() and own.name not in (response, focus)],
    )


def _part(given: dict[str, Any], key: str) -> dict[str, Any]:
    """Takes a group of settings out of the user's own."""
    part = given.pop(key, None) or {}
    if not isinstance(part, dict):
        raise ConfigError("--set", f"`{key}` is a group of settings.", f"Set one of them, as `{key}.KEY=VALUE`.")
    return part


def _with_categories(variables: dict[str, Any], coded: Iterable[str]) -> dict[str, Any]:
    spelled = {fold(name): name for name in variables}
    names = [spelled.get(fold(name), name) for name in coded]
    return variables | {name: {"type": "categorical"} | (variables.get(name) or {}) for name in names}


def _without_unfit(tree: dict[str, Any], verdicts: dict[str, str], focus: str | None) -> dict[str, str]:
    """The verdicts, once enough columns are left out for the model to run."""
    while unfit := _unfit(tree, [column for column, why in verdicts.items() if not why]):
        if focus and focus in unfit:
            raise _unusable_focus(focus, f"cannot be fitted ({unfit[focus]})")
        verdicts = verdicts | unfit
    return verdicts


def _in_time(tree: dict[str, Any], kept: list[str], verdicts: dict[str, str]) -> tuple[str | None, Proposal]:
    """Dates that repeat may be dates of birth, so they are the order only if the response follows them."""
    if order := tree["model"]["order"]:
        return order, propose(tree, kept)
    for name in [name for name, why in verdicts.items() if why == _REPEATED_DATES][:1]:
        if (tried := propose(tree | {"model": tree["model"] | {"order": name}}, kept)).terms:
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
    look = _look(config, response, focus)
    response, focus, verdicts = look.response, look.focus, look.verdicts
    id, order = (next((column for column in verdicts if verdicts[column] == role), None) for role in ("id", "order"))
    id, order = reading_given.pop("id", id), model_given.pop("order", order)
    roles = {fold(name) for name in (id, order, config.model.weights, *config.model.ways, *config.by) if name}
    roles |= set(map(fold, config.model.absorb))
    spare = {"id": "names rows", "order": "dates"} | ({_REPEATED_DATES: "dates"} if focus else {})
    verdicts = {name: spare.get(why, why) for name, why in verdicts.items() if name == focus or fold(name) not in roles}
    kept = [column for column, verdict in verdicts.items() if not verdict]
    may_split = not focus and "split" not in given and not config.data.test_path
    splits = may_split and look.rows >= max(_ROWS_TO_SPLIT, 15 * len(kept))
    tree["data"]["id"], tree["model"]["order"] = id, order
    tree["variables"] = _with_categories(variables, (name for name in look.coded if name in kept))
    tree["focus"] = {"variable": focus} | focus_given if focus else None
    tree.setdefault("split", {"train": 0.7} if splits else None)
    verdicts = _without_unfit(tree, verdicts, focus)
    kept = [column for column in kept if not verdicts[column]]
    order, timed = (order, Proposal()) if focus else _in_time(tree, kept, verdicts)
    verdicts = {name: why for name, why in verdicts.items() if name != order or name == focus}

    title = f"{response} in relation to {focus}" if focus else f"A model of {response}"
    lines = ["# Run with: regreport run. `regreport schema` lists every setting."]
    lines.append(f"title: {_scalar(given.pop('title', None) or title)}")
    lines += ["data:", f"  path: {_scalar(_path_from(target, data))}", *_settings(reading_given, "  ")]
    if id:
        lines.append(f"  id: {_scalar(id)}  # names rows in tables")
    lines += _variable_lines(response, variables, {name: look.coded[name] for name in kept if name in look.coded})
    formula = _settings({"formula": formula_text(response, [*map(quote, kept), *timed.terms])}, "  ")
    lines += ["model:", *(formula if timed.terms else [f"  response: {_scalar(response)}"])]
    lines += [*timed.comments(), *_settings(model_given, "  ")]
    if order:
        use = "checks for runs in time" + ("" if focus else "; a split holds out the latest rows")
        lines.append(f"  order: {_scalar(order)}  # {use}")
    if (unit := next((name for name in look.units if name not in kept), None)) and not config.model.absorb:
        lines.append(f"  # absorb: [{_scalar(unit)}]  # compare rows only within each {_scalar(unit)} (fixed effects)")
        lines += [] if config.model.cluster else [f"  # cluster: {_scalar(unit)}  # its rows are not independent"]
    advice = f"  # keep what was settled before {_scalar(focus)}, and nothing that it may affect" if focus else ""
    if timed.terms:
        lines += [f"  # left out: {_scalar(name)}  # {why}" for name, why in verdicts.items() if why]
    else:
        lines.append(f"  predictors:{advice}" if kept else "  predictors: []")
        lines += [
            f"    # - {_scalar(name)}  # {why}" if why else f"    - {_scalar(name)}" for name, why in verdicts.items()
        ]
    if focus:
        lines += _focus_lines(focus, focus_given, [name for name in kept[1:] if name in look.grouping])
        if len(kept) > 1 and "compare" not in given:
            lines += ["compare:", f"  Crude: {_formula(response, focus)}"]
    if splits and timed.last:
        lines += [
            "split:",
            f"  last: {timed.last}  # these rows test the model",
            "  refit: true  # then it is fitted to all rows, for `predict`",
        ]
    elif splits:
        lines += ["split:", "  train: 0.7  # the other rows test the model"]
    elif may_split:
        lines.append("# Too few rows to hold some out for testing.")
    if timed.max_age and "monitor" not in given:
        lines.append(
            f"# monitor: {{max_age: {timed.max_age}}}  # on a schedule: exit 3 if new rows are off forecast, or late"
        )
    return "\n".join([*lines, *_settings(given, "")]) + "\n"


def _variable_lines(response: str, given: dict[str, Any], coded: dict[str, list[str]]) -> list[str]:
    example = f"{_scalar(response)}: {{label: A readable name, unit: kg}}"
    if given:
        return _settings({"variables": _with_categories(given, coded)}, "")
    if not coded:
        return ["# variables:  # labels and units for the report", f"#   {example}"]
    return [
        "variables:  # `levels: {1: A name}` names codes, and `reference` chooses what the others are compared with",
        f"  # {example}",
        *(
            f"  {_scalar(name)}: {{type: categorical}}  # {', '.join(values)}"
            + ("; `numeric` fits a slope" if len(values) > 2 else "")
            for name, values in coded.items()
        ),
    ]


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
