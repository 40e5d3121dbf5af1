"""The groups of the last run against those of this one: which have gone, failed, fallen silent or come."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from pathlib import Path

from regreport.config.schema import Config
from regreport.data.scan import Table
from regreport.data.screening import Group
from regreport.report.overview import GroupResult, Lapse
from regreport.results.stored import Json, read_json
from regreport.runs.folder import altered
from regreport.runs.silence import fallen_silent
from regreport.wording import say

_KEY = "groups"
"""Of the roster in a manifest's `previous`, where every other key is a report's folder."""
_SILENT = "group_silent"


def folder_name(group: Group) -> str:
    """The hash keeps `A` from `a` and `a/b` from `a-b`, and the name the same from run to run."""
    letters = unicodedata.normalize("NFKD", "-".join(group)).encode("ascii", "ignore").decode().lower()
    stem = re.sub("[^a-z0-9]+", "-", letters)[:40].strip("-") or "group"
    return f"groups/{stem}-{hashlib.sha256(repr(group).encode()).hexdigest()[:8]}"


def named(by: Sequence[str], group: Group) -> GroupResult:
    missing = say("missing_value")
    name = ", ".join(repr(value) if ", " in value or value == missing else value or missing for value in group)
    return GroupResult(name, dict(zip(by, group, strict=True)))


def with_roster(previous: Json, folder: Path, last: Json) -> Json:
    """Adds the groups that the run `last` listed. One that has lost its report keeps what that report left."""
    if not last["config"]["by"] or "results.json" in altered(folder, last):
        return previous
    listing, roster, kept = read_json(folder / "results.json"), [], {}
    for own in (own for own in listing["groups"] if own["values"]):
        place, lapse = folder_name(tuple(own["values"].values())), own.get("lapse")
        if lapse and not own["folder"] and place in last["previous"]:
            kept[place] = last["previous"][place]
        roster.append(
            {"values": list(own["values"].values()), "reported": bool(own["folder"] or lapse), "lapse": lapse}
        )
    return previous | kept | {_KEY: {"by": listing["by"], "groups": roster}}


@dataclass(frozen=True)
class Roster:
    table: Table
    config: Config
    time: str
    previous: Json

    @cached_property
    def _earlier(self) -> dict[Group, Json]:
        """Empty on a first run, and after a change of `by`."""
        kept = self.previous.get(_KEY)
        if not kept or tuple(kept["by"]) != self.table.usage.by:
            return {}
        return {tuple(own["values"]): own for own in kept["groups"]}

    def had_report(self, group: Group) -> bool:
        return group in self._earlier and self._earlier[group]["reported"]

    def _extent(self, group: Group) -> Json:
        watch = self.previous.get(folder_name(group), {}).get("watch")
        return dict(watch["extent"]) if watch else {}

    def _lapse_before(self, group: Group) -> Json:
        return self._earlier.get(group, {}).get("lapse") or {}

    def _lapse(self, group: Group, code: str) -> Lapse:
        """Without `monitor` there is no way to accept it, so it is told once."""
        before, settings = self._lapse_before(group), self.config.monitor
        if before.get("code") != code:
            return Lapse(code=code, raised=self.time, open=True)
        accepted = not settings or bool(settings.accept and before["raised"][:10] <= settings.accept.isoformat())
        return Lapse(code=code, raised=before["raised"], open=before["open"] and not accepted)

    def _silent(self, present: dict[Group, GroupResult]) -> set[Group]:
        fitted = {group: own.results for group, own in present.items() if own.results}
        quiet = [group for group, r in fitted.items() if r.monitor and r.monitor.since and not r.monitor.new_rows]
        still = {group for group in quiet if self._lapse_before(group).get("code") == _SILENT}
        order = next(r.extent.order for r in fitted.values() if r.extent)
        ends = [own["through"] for own in map(self._extent, self._earlier) if own and own["order"] == order]
        if not ends or len(quiet) == len(fitted):
            return still
        # One that is back from another lapse, and still overdue, has not been seen to be sound.
        seen = {group: -inf if self._lapse_before(group) else max(ends) for group in quiet if group not in still}
        return still | fallen_silent(self.table, seen, order=order, groups=len(present))

    def _gone(self, present: dict[Group, GroupResult]) -> list[Group]:
        """A group that a changed filter removes is no longer asked for."""
        today = next(own.results.extent.filter for own in present.values() if own.results and own.results.extent)
        read = {group for group, _ in self.table.tally.counts}
        absent = (group for group in self._earlier if group not in present and self.had_report(group))
        return [group for group in absent if group not in read or self._extent(group).get("filter") == today]

    def called(self, present: dict[Group, GroupResult]) -> list[GroupResult]:
        """Today's groups with their lapses, and then those that have no rows."""
        silent, groups = self._silent(present), []
        for group, own in present.items():
            failed = not own.results and self.had_report(group)
            code = "group_unfitted" if failed else _SILENT if group in silent else None
            is_new = bool(self._earlier and own.values) and group not in self._earlier
            groups.append(replace(own, lapse=self._lapse(group, code) if code else None, is_new=is_new))
        for group in self._gone(present):
            lapse = self._lapse(group, "group_gone")
            groups.append(replace(named(self.table.usage.by, group), error=say("group_without_rows"), lapse=lapse))
        return groups
