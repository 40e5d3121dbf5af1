"""What the terminal or a log collector is told."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from regreport.errors import RegreportError
from regreport.text import count, number, percent

if TYPE_CHECKING:
    from regreport.pipeline import Published
    from regreport.results.types import Results
    from regreport.runs.account import Account
    from regreport.runs.solving import SolvedAccount

_ASCII_SIGNS = str.maketrans({"−": "-", "≥": ">=", "≤": "<="})
_CONTRASTS_TOLD, _CAUSES_TOLD = 10, 5


def _printable(text: str) -> str:
    """Users' text must not reach the terminal as escape sequences."""
    return "".join(c if c.isprintable() or c == "\n" else " " if c.isspace() else "?" for c in text)


def _is_unicode(stream: TextIO) -> bool:
    return (stream.encoding or "utf-8").lower().startswith("utf")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:  # as under pythonw
        return
    if not _is_unicode(stream):  # Windows gives files and pipes a code page, where a lost sign would change a number
        text = text.translate(_ASCII_SIGNS)
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)
    except OSError:
        # The reader has gone, which must not change the run's outcome. Python would flush again as it exits.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def _shortest(path: Path) -> str:
    try:
        return min(os.path.relpath(path), str(path), key=len)
    except (ValueError, OSError):  # it is on another drive, or the working folder is gone
        return str(path)


def _effects(r: "Results") -> list[str]:
    """All of the contrasts or none, since the first few are no fair sample."""
    from regreport.report.contrasts import sentence

    found = r.focus.contrasts if r.focus else []
    if len(found) > _CONTRASTS_TOLD:
        return [f"{count(len(found), 'comparison')}, which the report lists."]
    return [sentence(r, own) for own in found]


def _answers(r: "Results") -> list[str]:
    answers = {check.name: check for check in r.trust.stability or []}
    if r.predicts:
        answers |= {name: own for name, own in r.trust.answers.items() if not (r.focus and name == "effects")}
    return [f"{name}: {answer.status}. {answer.evidence}" for name, answer in answers.items()]


def _purpose(r: "Results") -> dict[str, list[str]]:
    """What page 1 of a calibration or of reference limits says first."""
    from regreport.report.facts.centiles import verdict
    from regreport.report.facts.standards import opens_report, overall
    from regreport.wording import say

    if opens_report(r):
        return {"Standards": [say("standards_verdict", **overall(r))]}
    if r.centiles:
        return {"Centiles": [f"{r.centiles.status}. {verdict(r)}"]}
    return {}


def _by_cause(total: int, causes: Counter[str]) -> list[str]:
    told = [f"{cause} ({rows:,})" for cause, rows in causes.most_common(_CAUSES_TOLD)]
    told += [f"and {len(causes) - len(told):,} more"] if len(causes) > len(told) else []
    return [f"{count(total, 'row')}: {', '.join(told)}"] if total else []


def _error(own: "Account") -> list[str]:
    if not own.judged:
        return []
    held = f", coverage {percent(own.covered / own.with_interval)}" if own.with_interval else ""
    errors = f"RMSE {number(own.rmse)}, mean error {number(own.errors / own.judged)}"
    return [f"{errors}{held}, on {count(own.judged, 'row')} with a response"]


@dataclass(frozen=True)
class Console:
    quiet: bool = False
    as_json: bool = False

    def say(self, event: str, message: str, level: str = "info", **fields: Any) -> None:
        if self.quiet and level == "info":
            return
        if self.as_json:
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            message = json.dumps({"time": time, "level": level, "event": event, "message": message} | fields)
        stream = sys.stderr if level == "error" and not self.as_json else sys.stdout
        _write(stream, _printable(message))

    def error(self, error: RegreportError) -> None:
        fields = {
            "place": error.place,
            "cause": error.cause,
            "remedy": error.remedy,
            "exit_status": error.exit_status,
        }
        self.say("error", f"Error in {error.place}: {error.cause}\n{error.remedy}", "error", **fields)

    @contextmanager
    def progress(self) -> Iterator[Callable[[str], object]]:
        if self.as_json:
            yield lambda stage: self.say("stage", stage)
        elif self.quiet or not (sys.stderr and sys.stderr.isatty()):
            yield str
        else:
            from rich.console import Console as Terminal

            spinner = "dots" if _is_unicode(sys.stderr) else "line"
            with Terminal(stderr=True).status("Starting", spinner=spinner) as status:
                yield status.update

    def results(self, r: "Results") -> None:
        from regreport.monitor.types import ALARMS
        from regreport.report.facts.nights import freshness, state
        from regreport.report.steps import next_steps
        from regreport.results.stored import plain

        used = f"{r.rows.train:,} training, {r.rows.test:,} test" if r.rows.test else f"{r.rows.train:,} used"
        rows = f"{used}, {r.rows.excluded:,} excluded"
        fit = f"R² {number(r.fit.r_squared)}, Root MSE {number(r.fit.root_mse)}"
        if r.fit.within_r_squared is not None:
            fit = f"Within R² {number(r.fit.within_r_squared)}; with the effects, {fit}"
        absorbed = [f"{name} ({count(levels, 'level')})" for name, levels in r.model.absorb.items()]
        if test := r.validation:
            fit += (
                f"; on test rows R² {number(test.r_squared)}, RMSE {number(test.rmse)}, "
                f"coverage {percent(test.pi_coverage)}"
            )
        if r.fitted.scale:
            fit = f"Of {r.fitted.design.formula.response}: {fit}"
        verdicts = {name: found.verdict for name, found in r.assumptions.items()}
        fields = plain(
            {"rows": r.rows, "fit": r.fit, "validation": r.validation, "verdicts": verdicts, "trust": r.trust}
            | ({"contrasts": r.focus.contrasts} if r.focus else {})
        )
        parts = {"Effect": _effects(r), "Rows": [rows], "Absorbed": [", ".join(absorbed)] if absorbed else []}
        parts |= _purpose(r)
        parts |= {"Fit": [fit] if r.predicts else [], "Trust": _answers(r)}
        if r.monitor and r.monitor.declared:
            parts = {"New rows": [f"{freshness(r)} {state(r)}".strip()]} | parts
        if r.monitor:
            fields["monitor"] = {key: getattr(r.monitor, key) for key in ("data_through", "new_rows", "alarms")}
        lines = [f"  {head:10}" + f"\n{'':12}".join(own) for head, own in parts.items() if own]
        self.say("results", "\n".join([r.title, *lines]), **fields)
        if self.as_json:
            for finding in r.findings:
                self.say("finding", f"  {finding.severity.capitalize():9} {finding.message}", code=finding.code)
            return
        unsaid = ("better_formula", *ALARMS)  # each has a line of its own
        steps = [step for step in next_steps(r) if step.severity != "note" and step.code not in unsaid]
        for step in steps[:3]:
            self.say("finding", f"  {step.severity.capitalize():9} {step.text}")
        if r.advice and not r.leaks:
            self.say("advice", f"  Try       formula: {r.advice.formula}")
        if better := r.standards and r.standards.better:
            self.say("advice", f"  Try       formula: {better.formula}\n{'':12}weights: {better.weights or 'null'}")

    def predicted(self, own: "Account", output: Path) -> None:
        beyond = [f"{count(rows, 'row')} {side} centile {level}" for (side, level), rows in own.beyond.items()]
        parts = {
            "No prediction": _by_cause(own.unscored.total(), own.unscored),
            "No interval": [count(own.without_interval, "row")] if own.without_interval else [],
            "Extrapolated": _by_cause(own.extrapolated, own.blamed),
            "Error": [] if own.beyond else _error(own),
            "Centiles": [", ".join(beyond)] if beyond else [],
        }
        self._wrote(own.rows, output, parts)

    def solved(self, own: "SolvedAccount", output: Path) -> None:
        parts = {
            "Averaged": [f"{count(own.averaged, 'sample')} with replicates"] if own.averaged else [],
            "No estimate": _by_cause(own.unsolved.total(), own.unsolved),
            "No interval": _by_cause(own.without_interval.total(), own.without_interval),
            "Extrapolated": [f"{count(own.extrapolated, 'row')} outside the standards' range"]
            if own.extrapolated
            else [],
        }
        self._wrote(own.rows, output, parts)

    def _wrote(self, rows: int, output: Path, parts: dict[str, list[str]]) -> None:
        lines = [f"  {head:15}{line}" for head, told in parts.items() for line in told]
        self.say("predicted", "\n".join([f"Wrote {count(rows, 'row')} to {output}.", *lines]))

    def _alarms(self, alarms: Mapping[str, str], monitored: bool, group: str | None = None) -> None:
        """By their codes. They are errors where they set the exit status."""
        where, level = f" in {group}" if group else "", "error" if monitored else "warning"
        for code, message in alarms.items():
            self.say("alarm", f"Alarm{where}: {message}", level, code=code, group=group)

    def _gates(self, r: "Results", group: str = "") -> None:
        for gate in (gate for gate in r.gates if not gate.passed):
            value = "undefined" if gate.value is None else gate.value
            if gate.limit is not None or gate.reason:
                value = f"{value}, against {'an undefined value' if gate.limit is None else gate.limit}"
            self.say(
                "gate",
                f"Gate failed{group}: {gate.gate} (it is {value})",
                "error",
                gate=gate.gate,
                value=gate.value,
                limit=gate.limit,
            )

    def _skipped_gates(self, every: list["Results"]) -> None:
        """One line for all groups, since a first run skips the same gate in each."""
        skipped = Counter((gate.gate, gate.reason) for r in every for gate in r.gates if gate.skipped)
        for (gate, reason), reports in skipped.items():
            where = f" in {count(reports, 'group')}" if every[0].group else ""
            why = "there is no earlier run" if reason == "no_earlier_run" else "the earlier run lacks the value"
            self.say("gate_skipped", f"Gate skipped{where}: {gate} ({why})", "warning", gate=gate, reason=reason)

    def published(self, done: "Published", *, monitored: bool) -> None:
        if done.made is None:
            self.say(
                "skipped",
                "Nothing has changed since the last run."
                + (" It had an alarm or a failed gate." if done.exit_status else ""),
            )
        elif isinstance(done.made, list):
            fitted = sum(bool(group.results) for group in done.made)
            self.say("groups", f"Fitted {fitted:,} of {count(len(done.made), 'group')}.")
            for group in done.made:
                self._alarms(group.alarms, monitored, group.name)
                if group.results:
                    self._gates(group.results, f" in {group.name}")
                else:
                    told = group.private or group
                    self.say("group", f"  {told.name} was not fitted: {told.error}", "warning", group=told.name)
            self._skipped_gates([group.results for group in done.made if group.results])
        else:
            self.results(done.made)
            self._alarms({own.code: own.message for own in done.made.alarm_findings}, monitored)
            self._gates(done.made)
            self._skipped_gates([done.made])
        main = [name for name in done.files if name.startswith("report.")] or ["results.json"]
        paths = [_shortest(done.folder / name) for name in main]
        self.say("published", f"  Files     {', '.join(paths)}", files=paths, exit_status=done.exit_status)
