"""Alarms and notes in words. The sentences are in `templates/messages/monitor.j2`."""

from collections.abc import Iterator
from math import isnan

from regreport.analysis.finding import Finding, Severity
from regreport.model.names import Names, difference_unit
from regreport.monitor.types import Monitor
from regreport.wording import say


def _alarms(found: Monitor, names: Names, response: str) -> dict[str, str]:
    said: dict[str, str] = {}
    if found.off:
        said["new_rows_off"] = say(
            "finding_new_rows_off",
            **{
                key: None if isinstance(value, float) and isnan(value) else value
                for key, value in vars(found.off).items()
            },
            kind=found.off_kind,
            are_new=found.new is not None and found.new.n == found.off.n,
            unit=difference_unit(names.unit_of(response)),
        )
    if found.shifts:
        told = [
            say(
                "shift_told",
                **vars(own),
                label=names.label(own.column),
                known=not isnan(own.now),
                pattern=names.pattern(own.column),
            )
            for own in found.shifts
        ]
        said["new_rows_shifted"] = say("finding_new_rows_shifted", told=told)
    if "new_rows_missing" in found.alarms:
        said["new_rows_missing"] = say(
            "finding_new_rows_missing",
            rows=found.checked,
            lacking=found.lacking,
            filtered=found.filtered,
            columns=list(map(names.label, found.lacking_columns)),
            filled=[{"column": names.label(name), "rows": rows} for name, rows in found.filled_columns.items()],
        )
    if "stale_data" in found.alarms:
        said["stale_data"] = say(
            "finding_stale_data", through=found.data_through, age=found.age_days, most=found.max_age_days
        )
    return said


def monitor_findings(found: Monitor | None, names: Names, response: str) -> Iterator[Finding]:
    if not found:
        return
    severity: Severity = "serious" if found.declared else "caution"
    said = _alarms(found, names, response)
    yield from (Finding(code, severity, said[code]) for code in found.alarms)
    if found.rewritten or found.earlier_rows_change:
        columns = list(map(names.label, found.rewritten))
        yield Finding(
            "rows_rewritten", "note", say("finding_rows_rewritten", columns=columns, change=found.earlier_rows_change)
        )
    if found.since and not found.new_rows:
        yield Finding("no_new_rows", "note", say("finding_no_new_rows", since=found.since))
