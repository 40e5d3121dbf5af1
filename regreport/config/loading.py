"""YAML text or a mapping to a validated Config, with errors that give file and line."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from regreport import limits
from regreport.config.schema import Config, Variable
from regreport.errors import ConfigError, RegreportError
from regreport.text import encoding_of, fold, suggest

_NULLS = ("", "~", "null")
SETTING = re.compile(r"`((?:data|variables)\.[^`:]+): ([^`]+)`")
"""A line of config, as remedies give it."""
_REFERENCE = "See docs/config.md."


def load_config(source: str | Path | Mapping[str, Any], overrides: Sequence[str] = ()) -> Config:
    places: dict[str, str] = {}
    if isinstance(source, Mapping):
        tree, folder = dict(source), Path.cwd()
    else:
        tree = _parse(_read(Path(source)), str(source), "", places)
        folder = Path(source).absolute().parent
        if not isinstance(tree, dict):
            raise ConfigError(str(source), "It holds no settings.", "`regreport init` writes a first config.")
        places[""] = str(source)
    _nest_dotted(tree, places)
    for override in overrides:
        _override(tree, override, places)
    try:
        config = Config.model_validate(tree)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing, so unknown keys come first.
        worst = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise _explain(worst, places) from None
    config._folder, config._places = folder, places
    return config


def with_overrides(tree: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    for override in overrides:
        _override(tree, override, {})
    return tree


def as_options(error: RegreportError, command: str) -> RegreportError:
    """For a command that reads no config: the settings in the remedy become options."""
    error.remedy = SETTING.sub(lambda line: f"`--set {shlex.quote(f'{line[1]}={line[2]}')}`", error.remedy)
    if re.search(r"`(data|variables|model)\.", error.remedy):
        error.remedy += f" `{command}` takes a setting as `--set key=value`."
    return error


@contextmanager
def located(config: Config) -> Iterator[None]:
    """Add the config's file and line to any error that is blamed on one of its keys."""
    try:
        yield
    except RegreportError as error:
        error.place = config.place(error.place)
        raise


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        remedy = "Name your config, or write one with `regreport init DATA --response NAME`."
        raise ConfigError(str(path), f"Cannot read the config ({error.strerror}).", remedy) from None
    if len(content) > limits.CONFIG_BYTES:
        raise ConfigError(str(path), "It is larger than the limit of 1 MB.", "Name the YAML config, not the data.")
    try:
        return content.decode(encoding_of(content) or "utf_8").replace("\xa0", " ")  # pasted from a web page
    except UnicodeDecodeError:
        raise ConfigError(str(path), "It is not a text file.", "Name the YAML config, saved as UTF-8.") from None


def _parse(text: str, origin: str, prefix: str, places: dict[str, str]) -> Any:
    """Scalars stay text, and the schema types them: YAML's own typing reads `no` as False and `010` as 8."""
    seen: set[int] = set()

    def build(node: yaml.Node, key: str, depth: int) -> Any:
        place = f"{origin}, line {node.start_mark.line + 1}"
        if id(node) in seen or depth > limits.NESTING:
            raise ConfigError(place, "Aliases (*name) and deep nesting are not allowed.", "Write the value out.")
        seen.add(id(node))
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node, key)
        if isinstance(node, yaml.SequenceNode):
            places.update({f"{key}.{i}": f"{origin}, line {n.start_mark.line + 1}" for i, n in enumerate(node.value)})
            return [build(item, f"{key}.{index}", depth + 1) for index, item in enumerate(node.value)]
        mapping = {}
        for name, value in node.value:
            place = f"{origin}, line {name.start_mark.line + 1}"
            if not isinstance(name, yaml.ScalarNode):
                raise ConfigError(place, "A key must be plain text.", "Put text with braces in quotes.")
            if name.value in mapping:
                raise ConfigError(place, f"The key {name.value!r} is given twice.", "Keep one of them.")
            inner = f"{key}.{name.value}".lstrip(".")
            places[inner] = place
            empty = isinstance(value, yaml.ScalarNode) and not value.style and value.value in _NULLS
            mapping[name.value] = None if empty else build(value, inner, depth + 1)
        return mapping

    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Indent with spaces, and put a value in quotes if it holds `: ` or starts with a sign."
        raise ConfigError(origin + line, f"This is not valid YAML ({error.problem}).", remedy) from None
    except (yaml.YAMLError, RecursionError):
        raise ConfigError(origin, "This is not valid YAML.", "Name the YAML config, saved as UTF-8.") from None
    return root and build(root, prefix, 0)


def _scalar(node: yaml.ScalarNode, key: str) -> str | int | float:
    """Only a query's parameters need YAML's help to tell 7 from "7"."""
    if key.startswith("data.sql.params.") and not node.style and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", node.value):
        return float(node.value) if "." in node.value else int(node.value)
    return str(node.value)


def _parent(tree: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    """The mapping that a dotted key points into, and its last step. A column's own name may hold dots."""
    named = re.fullmatch(rf"(variables)\.(.+?)\.({'|'.join(Variable.model_fields)})(?:\.(.+))?", key)
    *parents, last = filter(None, named.groups()) if named else key.split(".")
    for parent in parents:
        tree[parent] = dict(tree[parent]) if isinstance(tree.get(parent), dict) else {}
        tree = tree[parent]
    return tree, last


def _nest_dotted(tree: dict[str, Any], places: Mapping[str, str]) -> None:
    """So that a line such as `data.decimal: ","`, as messages give it, can be pasted as it stands."""
    for key in [key for key in tree if "." in str(key)]:
        value = tree.pop(key)
        parent, last = _parent(tree, key)
        if last in parent:
            raise ConfigError(places.get(key, key), f"The key {key!r} is given twice.", "Keep one of them.")
        parent[last] = value


def _override(tree: dict[str, Any], override: str, places: dict[str, str]) -> None:
    key, equals, value = override.partition("=")
    key = key.strip()
    if not equals or not key:
        raise ConfigError(f"--set {override}", "There is no key and value.", "Write `--set split.train=0.8`.")
    tree, last = _parent(tree, key)
    if value.startswith(("[", "{", '"', "'")) or key.startswith("data.sql.params."):
        tree[last] = _parse(value, "--set", key, places)
    else:
        tree[last] = None if value in _NULLS else value
    if key == "model.formula":
        tree.update(response=None, predictors=None)
    places[key] = "--set"


def _explain(error: ErrorDetails, places: Mapping[str, str]) -> ConfigError:
    path = [str(step) for step in error["loc"] if "[" not in str(step)]  # brackets mark a union's branch
    key = ".".join(path)
    by_fold = {fold(name): place for name, place in places.items()}
    enclosing = (fold(".".join(path[:size])) for size in range(len(path), -1, -1))
    where = next((by_fold[name] for name in enclosing if name in by_fold), "config")
    place, given = f"{where}, {key}".rstrip(", "), error["input"]
    match error["type"]:
        case "extra_forbidden":
            return ConfigError(place, f"There is no key {path[-1]!r} here.", suggest(path[-1], _keys(path[:-1])))
        case "missing":
            return ConfigError(place, "This setting is required.", "Add it.")
        case "value_error":
            return ConfigError(place, str(error["ctx"]["error"]), _REFERENCE)
        case "literal_error":
            choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
            return ConfigError(place, f"{given!r} is not a choice here.", suggest(str(given), choices))
        case "too_long":
            return ConfigError(place, f"It has more than the limit of {error['ctx']['max_length']:,}.", "Give fewer.")
        case "less_than_equal" if isinstance(most := error["ctx"]["le"], int):
            return ConfigError(place, f"{given} is above the limit of {most:,}.", f"Give {most:,} or less.")
        case "model_type" | "dict_type":
            return ConfigError(place, f"Expected indented `key: value` lines, not {given!r}.", _REFERENCE)
    message = error["msg"].replace("Input should", "It should").replace("String should", "It should")
    return ConfigError(place, f"{message}, not {str(given)[:60]!r}.", _REFERENCE)


def _keys(path: Sequence[str]) -> list[str]:
    model: type[BaseModel] = Config
    for step in path:
        if step in model.model_fields:
            annotation = model.model_fields[step].annotation
            for kind in (annotation, *get_args(annotation)):
                if isinstance(kind, type) and issubclass(kind, BaseModel):
                    model = kind
    return list(model.model_fields)
