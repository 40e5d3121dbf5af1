"""A few figures of each past run. They pass from run to run, so they outlast `keep_runs` and a change of formula."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import TypeAdapter

from regreport import limits
from regreport.disclosure import Public
from regreport.results.stored import Json, plain

_RECENT_RUNS, _EFFECTS = 60, 4
_ALARM_WORTH = 4  # how much longer a gap an alarm may stand in before it is thinned out


@dataclass(frozen=True)
class PastEffect:
    """On the model's scale. A slope is for one unit, since a run's round step may change."""

    key: Public[str]
    """The same in two runs only if they make the same comparison."""
    name: Public[str]
    estimate: Public[float]
    low: Public[float]
    high: Public[float]


@dataclass(frozen=True, kw_only=True)
class PastRun:
    """Made from published results alone. Errors are in the response's own units."""

    time: Public[str]
    model: Public[str]
    """A digest of the formula, the weights and what is absorbed."""
    rows: Public[int | None] = None
    fit_error: Public[float | None] = None
    test_error: Public[float | None] = None
    new_error: Public[float | None] = None
    """The RMSE of the new rows about their forecast."""
    coverage: Public[float | None] = None
    alarmed: Public[bool] = False
    effects: list[PastEffect] = field(default_factory=list)


def _effect(run: Json, name: str, own: Json, ends: Sequence[object], step: float | None) -> PastEffect:
    response = run["model"]["formula"].split("~")[0].strip()
    estimate, low, high = (own[key] / (step or 1) for key in ("estimate", "ci_low", "ci_high"))
    key = "|".join(map(str, [response, name, *(() if step else ends)]))
    return PastEffect(key=key, name=name, estimate=estimate, low=low, high=high)


def _step(effect: Json) -> float | None:
    """The ends of a curve's range drift as rows arrive, so it is followed by its average slope between them."""
    if effect["kind"] == "range":
        return float(effect["end"] - effect["start"])
    return float(effect["end"]) if effect["kind"] in ("unit", "per") else None


def stated_effects(run: Json) -> Iterator[tuple[PastEffect, tuple[int, int], float]]:
    """Each effect of page 1, with the places of its headline and of itself in that, and its step."""

    def known(own: Json) -> bool:
        return None not in (own["estimate"], own["ci_low"], own["ci_high"])

    if focus := run.get("focus"):
        for place, own in enumerate(focus["contrasts"]):
            step = own["level"] if focus["kind"] == "step" else None
            if known(own):
                yield _effect(run, focus["variable"], own, (own["level"], own["versus"]), step), (place, 0), step or 1
        return
    for place, headline in enumerate(run.get("headlines") or []):
        for inner, own in enumerate(headline["effects"]):
            step = _step(own)
            if known(own):
                ends = (own["kind"], own["start"], own["end"])
                yield _effect(run, own["name"], own, ends, step), (place, inner), step or 1


def _followed(run: Json, earlier: Sequence[PastEffect]) -> list[PastEffect]:
    """One for each predictor: the comparison that was followed before, or else the largest."""
    keys, chosen = {own.key for own in earlier}, dict[int, list[PastEffect]]()
    for own, (place, _), _ in stated_effects(run):
        chosen.setdefault(place, []).append(own)
    return [max(own, key=lambda one: (one.key in keys, abs(one.estimate))) for own in chosen.values()][:_EFFECTS]


def _past_run(run: Json, earlier: Sequence[PastEffect] = ()) -> PastRun:
    model, test, monitor = run["model"], run["validation"] or {}, run.get("monitor") or {}
    identity = repr([model["requested"], model["weights"], sorted(model.get("absorb", ()))])
    original = run["training"].get("original")
    return PastRun(
        time=run["run"]["time"],
        model=f"{zlib.crc32(identity.encode()):08x}",
        rows=run["fit"]["n"],
        fit_error=original["rmse"] if original else run["fit"]["root_mse"],
        test_error=(test.get("original") or test).get("rmse"),
        new_error=(monitor.get("new") or {}).get("rmse"),
        coverage=(test or run.get("calibration") or {}).get("pi_coverage"),
        alarmed=bool(monitor.get("alarms")),
        effects=_followed(run, earlier),
    )


def handed_on(run: Json) -> list[Json]:
    """The history of a published run. Format 1 kept only the rows and the fit of the runs before it."""
    if run.get("history"):
        return list(run["history"])
    last, in_own_units = _past_run(run), not run["training"].get("original")
    earlier = [
        PastRun(time=own["time"], model=last.model, rows=own["n"], fit_error=own["root_mse"] if in_own_units else None)
        for own in (run["changes"] or {}).get("history", [])[:-1]
    ]
    return list(plain([*earlier, last]))


def thinned(runs: Sequence[PastRun]) -> list[PastRun]:
    """The first and the recent runs stay. Of the rest, those go that leave the smallest gap."""
    kept = list(runs)

    def loss(at: int) -> tuple[bool, float]:
        gap = datetime.fromisoformat(kept[at + 1].time) - datetime.fromisoformat(kept[at - 1].time)
        return kept[at].model != kept[at - 1].model, gap.total_seconds() * (_ALARM_WORTH if kept[at].alarmed else 1)

    while len(kept) > limits.HISTORY_RUNS:
        del kept[min(range(1, len(kept) - _RECENT_RUNS), key=loss)]
    return kept


_RUNS = TypeAdapter(list[PastRun])


def history(previous: Json, run: Json) -> list[PastRun]:
    earlier = _RUNS.validate_python(previous.get("runs", []))
    return thinned([*earlier, _past_run(run, earlier[-1].effects)]) if earlier else []
