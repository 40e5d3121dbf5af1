"""What the manifest passes from run to run: how far the data went, open alarms, and the last sound model."""

from collections.abc import Mapping

from pydantic import TypeAdapter

from regreport.data.columns import Column
from regreport.data.scan import Table
from regreport.data.steps import Step
from regreport.model.inference import Covariance
from regreport.model.intervals import Intervals
from regreport.model.learning import is_categorical
from regreport.model.prediction import Model
from regreport.monitor.state import Extent, Memory, Watch
from regreport.results.stored import Json, load_design, loaded

_MOST_COLUMNS, _MOST_LEVELS = 200, 20_000


def which_are_dates(model: Json) -> dict[str, bool]:
    """Of a model.json's columns. A later run keeps this, to tell whether it reads them on the same scale."""
    return {column["name"]: column["date"] for column in model["columns"]}


def rescaled(kept: Json, columns: Mapping[str, Column]) -> list[str]:
    """The columns that were plain numbers for an earlier model and are dates today, or the reverse."""
    return [name for name, was in kept.get("dates", {}).items() if name in columns and columns[name].date != was]


def _forecaster(model: Json) -> Json | None:
    """What scoring needs of a model.json, small enough for a manifest. A wide fit's own uncertainty is left out."""
    absorbed = model.get("absorbed") or []
    if sum(own["levels"] for own in absorbed) > _MOST_LEVELS or any("effect" not in own for own in absorbed):
        return None
    kept = {key: model[key] for key in ("formula", "levels", "learned", "shift", "confidence", "weights", "intervals")}
    kept |= {"repairs": model.get("repairs"), "dates": which_are_dates(model)}
    if model.get("series"):  # without its tail, which holds rows
        kept["step"] = model["series"]["step"]
    fit = model["fit"]
    if len(fit["inverse"]) > _MOST_COLUMNS:
        fit = fit | {"inverse": [[] for _ in fit["inverse"]]}
    return kept | {"fit": fit, "absorbed": [{key: own[key] for key in own if key != "basis"} for own in absorbed]}


def kept_watch(results: Json, model: Json | None, earlier: Json | None) -> Json | None:
    """From a published run, and the watch that it was given. `model` is None where it must not be published again."""
    extent, found = results.get("extent"), results.get("monitor") or {}
    if not extent and results["group"]:
        return None  # a group's rows were not counted by their place in the file
    memory, time = found.get("memory") or {}, results["run"]["time"]
    sound = {"model": model and _forecaster(model), "model_time": time}
    if memory.get("episode") and earlier:
        sound = {key: earlier[key] for key in sound}
    extent = extent or {"order": None, "through": results["rows"]["read"]}
    return {"time": time, "extent": extent, "memory": memory, "alarms": found.get("alarms", []), **sound}


def _if_it_can_score(content: Json, table: Table) -> Model | None:
    """After a change of formula, the earlier model serves as long as today's rows have all that it reads."""
    design, fit = load_design(content)
    formula, usage, columns = design.formula, table.usage, table.columns
    if not {*formula.names, *formula.absorb, *filter(None, [content["weights"]])} <= {*usage.required, usage.weights}:
        return None
    if formula.response.names != usage.formula.response.names or not all(columns[name].key for name in formula.absorb):
        return None
    if rescaled(content, columns):
        return None
    if "step" in content and not (table.series and table.series.step.is_as_long_as(Step(**content["step"]))):
        return None  # its lags had another length
    today = {node for factor in usage.formula.factors for node in factor.walk()}
    for node in formula.factors:
        dummies = bool(design.levels_of(node))
        readable = node in today or all(
            columns[name].factor if dummies and not node.aspect else columns[name].number for name in node.names
        )
        if dummies != is_categorical(node, columns) or not readable:
            return None
    intervals = loaded(Intervals, content["intervals"])
    weights = usage.weights if usage.weights == content["weights"] else content["weights"]  # a rule stays one
    return Model(design, fit, Covariance.classical(fit), content["confidence"], weights, None, intervals)


def watch_from(content: Json | None, table: Table) -> Watch | None:
    """None where the earlier places mean nothing today, as after a change of `model.order`."""
    if not content or content["extent"]["order"] not in (None, table.usage.order):
        return None
    return Watch(
        time=content["time"],
        extent=TypeAdapter(Extent).validate_python(content["extent"]),
        memory=TypeAdapter(Memory).validate_python(content["memory"]),
        alarms=content["alarms"],
        model=_if_it_can_score(content["model"], table) if content["model"] else None,
        model_time=content["model_time"],
    )
