"""What earlier formats were like, and how their files are brought forward.

A change that moves a published number, or reshapes a stored file, adds a line to `FORMATS`. A new setting, field or
file needs none, and nor does new wording.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from regreport.analysis.domain import guessed_domain
from regreport.config.schema import Config
from regreport.data.columns import Column
from regreport.errors import DataError
from regreport.model.prediction import Model
from regreport.results import format1
from regreport.results.changes import snapshot
from regreport.results.gates import earlier_values
from regreport.results.stored import Json, model_from, read_json
from regreport.results.watching import kept_watch

Step = Callable[[Json], Json]


def _unchanged(content: Json) -> Json:
    return content


@dataclass(frozen=True)
class Format:
    """How the runs of one format, and of all before it, differ from today's."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """By dotted key, what a setting meant when it was left out: a value, or a function of the config."""
    as_read: Callable[[Config, Sequence[Json], Sequence[Json]], Config] = lambda config, results, models: config
    """Restores what no fixed setting can, from the run's own results.json and model.json files."""
    judgements: tuple[str, ...] = ()
    """Paths in results.json whose rules were corrected later. A difference there is a note, and no failure."""
    withheld: tuple[str, ...] = ()
    """Paths that a run without rows printed, and that are now cut short or redacted."""
    misread: str = ""
    """What was simply read wrongly, so that such a run cannot be made again."""
    model: Step = _unchanged
    results: Step = _unchanged
    carried: Callable[[Json, Json], Json] = lambda kept, results: kept
    """Takes out of an entry of the manifest's `previous` what a new run must not publish again."""


FORMATS = {
    1: Format(
        settings={
            "data.spellings": "exact",
            "data.codes": "real",
            "data.summary_rows": "keep",
            "data.time_zone": "utc",
            "data.latest_year": format1.LATEST_YEAR,
            "model.standard_errors": lambda config: "cluster" if config.model.cluster else "classical",
            "model.intervals": "classical",
            "report.sections": format1.SECTIONS,
        },
        as_read=format1.as_read,
        judgements=(
            "assumptions.linearity",
            "assumptions.independence",
            "assumptions.*.verdict",
            "assumptions.*.size",
            "assumptions.*.upper_bound",
            "assumptions.*.p_value",
            "assumptions.*.allowed_for",
            "box_cox",
            "changes.verdicts",
            "collinearity.dimensions.*.shares",  # where eigenvalues are equal, rounding decides them
            "oddities",
            "selection.steps.*.criterion",  # it left out the weights, which moved every step alike
            "sensitivity.*.survives_hc3",
            "sensitivity.*.survives_trimming",
        ),
        withheld=(
            "model.filter",
            "changes.shares",
            "changes.new_levels",
            "changes.lost_levels",
            "sensitivity.*.trimmed_estimate",
            "sensitivity.*.trimmed_p_value",
        ),
        misread="the encoding or the layout of some text files, and deleted rows in SAS files",
        model=format1.model,
        results=format1.results,
        carried=format1.carried,
    ),
    2: Format(),
}


def since(content: Json) -> list[Format]:
    """The entries that apply to a stored file, the oldest first."""
    return [entry for number, entry in FORMATS.items() if number >= content["format"]]


def _recorded(settings: Any, key: str) -> Any:
    for step in key.split("."):
        settings = settings.get(step) if settings else None
    return settings


def old_defaults(manifest: Json, config: Config) -> Json:
    """By dotted key, what the settings that a published run left out meant for it."""
    values: Json = {}
    for entry in reversed(since(manifest)):  # the oldest has the last word
        values |= {key: value(config) if callable(value) else value for key, value in entry.settings.items()}
    left_out = {key: value for key, value in values.items() if _recorded(manifest["config"], key) in (None, value)}
    return left_out | dict(manifest.get("defaults", {}))


def _brought_forward(results: Json) -> Json:
    for entry in since(results):
        results = entry.results(results)
    return results


def read_results(path: Path) -> Json:
    return _brought_forward(read_json(path))


def load_model(path: Path) -> tuple[Model, dict[str, Column], str | None]:
    """From a model.json of any format: the model, how its columns are read, and its id column."""
    content = read_json(path)
    try:
        for entry in since(content):
            content = entry.model(content)
        model, columns, id = model_from(content)
        return replace(model, domain=model.domain or guessed_domain(model, columns)), columns, id
    except (ValueError, KeyError, TypeError, AttributeError, IndexError):
        raise DataError(str(path), "It is not a whole regreport model.", "Name the model.json of a run.") from None


def kept_of_previous(results: Json, model: Json, earlier: Json | None, gates: Sequence[str] = ()) -> Json:
    """What the next run's manifest keeps of a published one, given its files and what it kept of the one before."""
    kept = snapshot(results, model | model.get("tested", {}))  # a refit has seen most of today's test rows
    for entry in since(results):
        kept, model = entry.carried(kept, results), entry.model(model)
    if values := earlier_values(gates, _brought_forward(results)):
        kept["values"] = values
    return kept | {"watch": kept_watch(results, model if kept["predictor"] else None, earlier and earlier.get("watch"))}
