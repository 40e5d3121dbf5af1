"""The steps that `migrations.py` lists for format 1."""

from collections import Counter
from collections.abc import Mapping, Sequence

from regreport.config.schema import Config, Habits, Variable
from regreport.disclosure import FEWEST_ROWS
from regreport.results.stored import Json
from regreport.text import fold

LATEST_YEAR = 2068
_HABITS = Habits(
    unguarded=True, narrowed_by_compared=True, stand_in_variances=True, plain_dates=True, first_readers=True
)
SECTIONS = [
    "summary", "notes", "changes", "data", "model", "effects", "comparison", "assumptions", "influence",
    "validation", "deciles", "appendix",
]  # fmt: skip


def _shared(labels: Mapping[str, str]) -> dict[str, str]:
    """Codes with the same value label were one level."""
    uses = Counter(labels.values())
    return {code: label for code, label in labels.items() if uses[label] > 1}


def model(content: Json) -> Json:
    as_trained = {"exact": True, "as_format_1": True, "calendar": {"latest_year": LATEST_YEAR, "utc": True}}
    columns = [
        column | as_trained | {"own_labels": _shared(column["labels"]) | column["own_labels"]}
        for column in content["columns"]
    ]
    return content | {"columns": columns, "intervals": {}}


def results(content: Json) -> Json:
    """A run without rows listed its rare levels too. The file that lists groups has none."""
    if content.get("row_level", True):
        return content
    levels = [item for item in content["description"]["levels"] if item["train"] + item["test"] >= FEWEST_ROWS]
    return content | {"description": content["description"] | {"levels": levels}}


def carried(kept: Json, published: Json) -> Json:
    """A run without rows left its filter, knots and rare levels in its files."""
    if published["row_level"]:
        return kept
    kept = kept | {"model": kept["model"] | {"filter": None}}
    levels = kept["description"]["levels"]
    common = [item for item in levels if (item["train"] or item["test"]) >= FEWEST_ROWS]
    if common != levels or any(name.startswith(("ns(", "bs(")) for name in kept["predictor"]["learned"]):
        kept["model"]["references"] = {}
        kept |= {"description": kept["description"] | {"levels": common}, "coefficients": [], "predictor": None}
    return kept


def _closing_rows(sources: Sequence[Json]) -> Json:
    """A Total or Mean row was left out at the end of a file, whether it added up or not, and fitted elsewhere."""
    cut = [source for source in sources if any(note.startswith("the closing “") for note in source["notes"])]
    if not cut:
        return {}
    longest = max(source["rows"] for source in sources)
    if all(source["rows"] == longest for source in cut):
        return {"rows": f"1-{longest}"}
    return {"summary_rows": "skip"}  # one range cannot serve files of different lengths


def _labels(column: Json, fitted: Sequence[Json]) -> dict[str, str]:
    """Levels that were simply sorted are each their own label, which overrules the order of a file's categories."""
    if column["labels"] or set(column["order"]) - {column["reference"]}:
        return _shared(column["labels"]) | dict(column["own_labels"])
    levels = (item for content in fitted for item in content["description"]["levels"])
    return {item["level"]: item["level"] for item in levels if item["name"] == column["name"]}


def _types(fitted: Sequence[Json], models: Sequence[Json]) -> dict[str, Json]:
    """Cells such as `5 mg` and `2:18` were levels, as was any labelled scale, and `1,2` was always a number."""
    found: dict[str, Json] = {}
    for content in fitted:
        if any("decimal commas" in source["notes"] for source in content["sources"]):
            found |= {item["name"]: {"type": "numeric"} for item in content["description"]["numeric"]}
    for column in (column for content in models for column in content["columns"]):
        if column["categorical"]:
            found[column["name"]] = {"type": "categorical", "levels": _labels(column, fitted)}
        elif column["number"] and not column["date"]:
            found[column["name"]] = {"type": "numeric"}
    return found


def as_read(config: Config, published: Sequence[Json], models: Sequence[Json]) -> Config:
    fitted = [content for content in published if "sources" in content]  # not the list of groups
    variables = dict(config.variables)
    spelled = {fold(name): name for name in variables}
    for name, settings in _types(fitted, models).items():
        key = name if name in variables else spelled.get(fold(name), name)
        variables[key] = variables.get(key, Variable()).model_copy(update=settings)
    data = config.data.model_copy(update=_closing_rows(fitted[0]["sources"] if fitted else []))
    return config.model_copy(update={"variables": variables, "data": data}).with_habits(_HABITS)
