"""For the page on the new rows, and for what has moved from run to run."""

from math import isfinite

from regreport.monitor.types import Monitor
from regreport.report.digits import places_for
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.wording import say

_LARGE_ERROR, _LARGE_GROWTH = 0.1, 0.1  # as shares of the earlier figure
_LARGE_EFFECT = 1  # in standard errors of the difference
_LONG_ALARMS, _LONG_TITLE, _ROWS_WHEN_CROWDED = 200, 45, 3


def _state(r: Results, found: Monitor) -> str:
    if set(found.alarms) - {"stale_data"}:
        return "alarm"
    if not found.since:
        return "reordered" if r.history else "first"
    if not found.new_rows:
        return "none"
    if not found.model_time:
        return "no_model"
    if not found.new:
        return "unusable"
    return "expected" if found.judged else "short_past"


def alarms(r: Results) -> list[str]:
    return [own.message for own in r.alarm_findings]


def state(r: Results) -> str:
    """One sentence on the new rows. It is empty where an alarm says how they are."""
    assert r.monitor
    found, code = r.monitor, _state(r, r.monitor)
    if code == "alarm":
        return ""
    new = found.new
    return say(f"night_{code}", since=found.since, rows=new.n if new else found.new_rows, daily=bool(new and new.daily))


def freshness(r: Results) -> str:
    assert r.monitor
    through, age = r.monitor.data_through, r.monitor.age_days
    if isinstance(through, str):
        return say("night_through_date", through=through, age=age)
    if through is None or not r.model.order:
        return say("night_through_rows", rows=r.rows.read)
    return say("night_through_value", name=r.names.label(r.model.order), value=r.names.value(r.model.order, through))


def accept_date(r: Results) -> str:
    """The value of `monitor.accept` that covers all that is in doubt."""
    through = r.monitor.data_through if r.monitor else None
    return (through if isinstance(through, str) else r.run.time)[:10]


def crowded(r: Results) -> bool:
    """Whether page 1 must give up some room."""
    is_long = sum(map(len, alarms(r))) > _LONG_ALARMS or len(r.title) > _LONG_TITLE
    return is_long or len(alarms(r)) > 1 or not r.passed or bool(r.group)


def averaged(r: Results) -> bool:
    """Whether a point of the figure stands for several rows."""
    return bool(r.monitor and r.monitor.track and (r.monitor.track.n > 1).any())


def latest(r: Results) -> Json:
    """`farthest` says that the rows were chosen among the new ones for their errors."""
    assert r.monitor
    listed, new = r.monitor.latest, r.monitor.new
    farthest = bool(new and new.n > len(listed))
    if crowded(r):
        by_error = sorted(listed, key=lambda own: abs(own.observed - own.forecast))
        farthest = bool(new and new.n > _ROWS_WHEN_CROWDED)
        kept = ([own for own in by_error if own.new] if farthest else listed)[-_ROWS_WHEN_CROWDED:]
        listed = [own for own in listed if own in kept]
    widths = [(own.forecast, (own.pi_high - own.pi_low) / 2) for own in listed]
    places = max((places_for(*pair, 2) for pair in widths if all(map(isfinite, pair))), default=2)
    places = max(places, 0)
    rows = [
        plain(own)
        | {
            "place": own.place.replace("T", " ") if r.model.order else str(own.row),
            "places": places,
            "error": own.observed - own.forecast,
        }
        for own in listed
    ]
    return {"rows": rows, "farthest": farthest}


def _moved_figures(figures: dict[str, tuple[float, float]]) -> list[Json]:
    found = []
    error = "validation.rmse" if isfinite(sum(figures.get("validation.rmse", [float("nan")]))) else "fit.root_mse"
    before, now = figures[error]
    if abs(now - before) > _LARGE_ERROR * before + 1e-9:
        found.append({"what": error, "before": before, "now": now})
    before, now = (sum(pair) for pair in zip(figures["rows.train"], figures["rows.test"], strict=True))
    if not before <= now <= (1 + _LARGE_GROWTH) * before:
        found.append({"what": "used", "before": int(before), "now": int(now)})
    (lost_before, lost), (read_before, read) = figures["rows.excluded"], figures["rows.read"]
    usual = lost_before / read_before
    if lost - lost_before > min(2 * usual, (1 + usual) / 2) * max(read - read_before, 0):
        found.append({"what": "excluded", "before": int(lost_before), "now": int(lost)})
    return found


def _moved_effects(r: Results) -> list[str]:
    """Those that page 1 states. They keep their meaning where coefficients lose theirs, as when knots move."""
    if len(r.history) < 2:
        return []
    earlier = {own.key: own for own in r.history[-2].effects}
    pairs = [(earlier[own.key], own) for own in r.history[-1].effects if own.key in earlier]
    return list(
        dict.fromkeys(
            r.names.label(now.name)
            for before, now in pairs
            if abs(now.estimate - before.estimate) > _LARGE_EFFECT * (now.high - now.low) / 4 * 2**0.5 + 1e-12
        )
    )


def moved(r: Results) -> Json:
    """What else must hold still before the report may say that nothing has moved."""
    assert r.changes
    figures = _moved_figures({own.name: (own.before, own.now) for own in r.changes.figures})
    return {"figures": figures, "effects": _moved_effects(r)}
