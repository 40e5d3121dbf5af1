"""What has moved since the last run of the same model."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from regreport.analysis.sizes import ErrorSums
from regreport.config.formula import names_in
from regreport.data.batch import Batch
from regreport.data.rows import Sums
from regreport.data.split import Splitter
from regreport.disclosure import Aggregate, Public
from regreport.model.design import Design, block_rows
from regreport.model.fit import Fit
from regreport.model.learning import is_categorical
from regreport.model.prediction import Model
from regreport.model.study import Study
from regreport.results.history import handed_on
from regreport.results.stored import Json, load_design
from regreport.results.watching import rescaled, which_are_dates

_SHARE_DRIFT = 0.05
"""Ties and chance move the training share by about this much, and a larger fall is a change of `split.train`."""
HISTORY = 24


@dataclass(frozen=True)
class Moved:
    name: Public[str]
    before: Public[float]
    now: Public[float]
    shift: Public[float]
    """For a mean, in earlier standard deviations; for a coefficient, in standard errors of the difference."""


@dataclass(frozen=True)
class MovedContrast(Moved):
    """On the model's scale. Its name is the focus's."""

    level: Public[str | float]
    versus: Public[str | float]


@dataclass(frozen=True)
class Point:
    time: Public[str]
    n: Public[int]
    r_squared: Public[float]
    root_mse: Public[float]


@dataclass(frozen=True)
class OnToday:
    """The earlier model and this one, on the same rows of today's data."""

    subset: Public[str]
    n: Public[int]
    unscored: Public[int]
    rmse: Aggregate[float]
    bias: Aggregate[float]
    current_rmse: Aggregate[float]


@dataclass(frozen=True)
class Changes:
    since: Public[str]
    figures: list[Moved]
    means: list[Moved]
    spreads: list[Moved]
    shares: list[Moved]
    """Of the level whose share moved most, for each factor."""
    new_levels: Public[list[str]]
    lost_levels: Public[list[str]]
    new_references: Public[list[str]]
    coefficients: list[Moved]
    verdicts: Public[dict[str, list[str]]]
    previous_model: OnToday | None
    history: list[Point]
    contrasts: list[MovedContrast]
    """Of the focus, where both runs have the same one."""


def snapshot(results: Json, model: Json) -> Json:
    """As much of a published run as the next one needs."""
    kept = {key: results[key] for key in ("run", "model", "rows", "split", "fit", "validation", "coefficients")}
    if effect := results.get("focus"):
        kept["focus"] = {key: effect[key] for key in ("variable", "kind", "average", "contrasts")}
    return kept | {
        "description": results["description"] | {"correlations": []},
        "assumptions": {name: {"verdict": item["verdict"]} for name, item in results["assumptions"].items()},
        "history": (results["changes"] or {}).get("history") or [_point(results)],
        "runs": handed_on(results),
        "predictor": {key: model[key] for key in ("formula", "levels", "learned", "shift")}
        | {"fit": model["fit"] | {"inverse": [], "effects": []}, "repairs": model.get("repairs")}
        | {"dates": which_are_dates(model)},
    }


def _point(run: Json) -> Json:
    return {"time": run["run"]["time"]} | {name: run["fit"][name] for name in ("n", "r_squared", "root_mse")}


def _number(value: Any) -> np.float64:
    return np.float64(np.nan if value is None else value)


def _moved(name: str, before: Any, now: Any, unit: Any = None) -> Moved:
    change = _number(now) - _number(before)
    return Moved(name, _number(before), _number(now), change / _number(unit) if change else 0.0)


@dataclass
class _BothErrors(Sums):
    earlier: ErrorSums
    current: ErrorSums
    unscored: int


def _errors(earlier: tuple[Design, Fit], model: Model, splitter: Splitter, held_out: bool, batch: Batch) -> _BothErrors:
    batch = batch[~splitter.trains(batch)] if held_out else batch
    residuals = []
    for design, fit in (earlier, (model.design, model.fit)):
        matrix = design.matrix(design.repairs.after(model.design.repairs).apply(batch))
        residuals.append(matrix[:, -1] - fit.predict(matrix))
    known = np.isfinite(residuals).all(axis=0)
    old, new, weight = residuals[0][known], residuals[1][known], model.weights_of(batch)[known]
    return _BothErrors(ErrorSums.of(old, weight), ErrorSums.of(new, weight), unscored=int((~known).sum()))


def _on_today(predictor: Json, model: Model, study: Study) -> OnToday | None:
    if model.design.absorbed:  # the earlier effects are not kept, since there may be millions
        return None
    if rescaled(predictor, study.columns):
        return None
    design, fit = load_design(predictor)
    if any(bool(design.levels_of(node)) != is_categorical(node, study.columns) for node in design.formula.factors):
        return None
    work = partial(_errors, (design, fit), model, study.splitter, bool(study.n_test))
    sums = study.rows.reduce(work, block_rows(design))
    old, new = sums.earlier.sizes(), sums.current.sizes()
    subset = "test" if study.n_test else "train"
    return OnToday(subset, n=old.n, unscored=sums.unscored, rmse=old.rmse, bias=old.bias, current_rmse=new.rmse)


def _may_have_seen(before: Json, now: Json) -> bool:
    """Whether today's test rows may have trained the earlier model, whose error on them would then flatter it."""
    if not now["rows"]["test"] or "split" not in before:  # format 1 kept none
        return False
    split, found = now["split"], now["monitor"] or {}
    if (before["split"], before["model"]["id"]) != (split, now["model"]["id"]):
        return True
    was, trains = (run["rows"]["train"] / (run["rows"]["train"] + run["rows"]["test"]) for run in (before, now))
    if split["method"] in ("random", "stable", "time") and trains < was - _SHARE_DRIFT:
        return True
    if split["method"] not in ("random", "stable") or now["model"]["id"] or split["group"]:
        return False
    # A row's side follows from its place in the file, so the earlier rows must be known to have kept theirs.
    shuffled = not found.get("new_rows") and before["fit"]["response_mean"] != now["fit"]["response_mean"]
    return bool(shuffled or now["model"]["order"] or found.get("rewritten") or found.get("earlier_rows_change"))


def _shares(run: Json) -> dict[tuple[str, str], float]:
    total = run["rows"]["train"] + run["rows"]["test"]
    return {(row["name"], row["level"]): (row["train"] + row["test"]) / total for row in run["description"]["levels"]}


def _redefined(design: Design, learned: Json, rebased: list[str]) -> set[str]:
    """Coefficients that keep their name but not their meaning, after a new reference level, centre or basis."""
    nodes = (node for factor in design.formula.factors for node in factor.walk())
    moved = {*rebased, *(node.names[0] for node in nodes if learned.get(str(node)) != design.learned.get(str(node)))}
    terms = [set(names_in(span.factors)) for span in design.spans]
    touched = {name for names in terms if names & moved for name in names}
    columns = (j for span, names in zip(design.spans, terms, strict=True) if names & touched for j in span.columns)
    return {design.names[j] for j in (0, *columns)} if moved else set()


def _moved_estimate(name: str, before: Json, now: Json) -> Moved:
    error = np.hypot(_number(before["std_error"]), _number(now["std_error"]))
    return _moved(name, before["estimate"], now["estimate"], error)


def _contrasts(before: Json | None, now: Json | None) -> list[MovedContrast]:
    if not before or not now or any(before[key] != now[key] for key in ("variable", "kind", "average")):
        return []
    earlier = {(own["level"], own["versus"]): own for own in before["contrasts"]}
    return [
        MovedContrast(**vars(_moved_estimate(now["variable"], earlier[pair], own)), level=pair[0], versus=pair[1])
        for own in now["contrasts"]
        if (pair := (own["level"], own["versus"])) in earlier
    ]


def changes(before: Json, now: Json, model: Model, study: Study) -> Changes | None:
    if any(before["model"][key] != now["model"][key] for key in ("requested", "weights")):
        return None
    if set(before["model"].get("absorb", ())) != set(now["model"]["absorb"]):
        return None
    paths = [("rows", key) for key in ("read", "excluded", "train", "test")]
    paths += [("fit", "r_squared"), ("fit", "root_mse")]
    if now["validation"]:
        paths.append(("validation", "rmse"))
    old = {item["name"]: item["train"] for item in before["description"]["numeric"]}
    pairs = [(i["name"], old[i["name"]], i["train"]) for i in now["description"]["numeric"] if i["name"] in old]
    was, shares = _shares(before), _shares(now)
    moves = sorted(
        ((key, _moved(f"{key[0]}: {key[1]}", was.get(key, 0), share)) for key, share in shares.items()),
        key=lambda item: abs(item[1].now - item[1].before),
    )
    references = before["model"]["references"]
    rebased = [name for name, level in now["model"]["references"].items() if references.get(name, level) != level]
    predictor = before["predictor"]  # None where the earlier model would have given rows away
    unlike: set[str] = set()
    if predictor:
        unlike = _redefined(model.design, predictor["learned"], [*rebased, *rescaled(predictor, study.columns)])
    earlier = {item["term"]: item for item in before["coefficients"] if item["term"] not in unlike}
    matched = [(earlier[item["term"]], item) for item in now["coefficients"] if item["term"] in earlier]
    verdicts = {name: [before["assumptions"][name]["verdict"], a["verdict"]] for name, a in now["assumptions"].items()}
    points = [*before["history"], _point(now)][-HISTORY:]
    return Changes(
        since=before["run"]["time"],
        figures=[_moved(f"{a}.{b}", (before[a] or {}).get(b), now[a][b]) for a, b in paths],
        means=[_moved(name, a["mean"], b["mean"], a["sd"]) for name, a, b in pairs],
        spreads=[_moved(name, a["sd"], b["sd"], a["sd"]) for name, a, b in pairs],
        shares=list({key[0]: moved for key, moved in moves}.values()),
        new_levels=[f"{name}: {level}" for name, level in shares if (name, level) not in was],
        lost_levels=[f"{name}: {level}" for name, level in was if (name, level) not in shares],
        new_references=rebased,
        coefficients=[_moved_estimate(b["label"], a, b) for a, b in matched],
        contrasts=_contrasts(before.get("focus"), now["focus"]),
        verdicts={name: pair for name, pair in verdicts.items() if pair[0] != pair[1]},
        previous_model=_on_today(predictor, model, study) if predictor and not _may_have_seen(before, now) else None,
        history=[Point(p["time"], p["n"], _number(p["r_squared"]), _number(p["root_mse"])) for p in points],
    )
