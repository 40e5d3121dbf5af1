"""The rule by which each column in use is read. A saved model carries these to new files."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from regreport.config.expressions import Node
from regreport.config.schema import Config, Variable
from regreport.data.cells import level_order, read_level
from regreport.data.readers.source import Source
from regreport.data.usage import Usage
from regreport.errors import DataError


@dataclass(frozen=True)
class Column:
    name: str
    label: str = ""
    unit: str = ""
    number: bool = False
    factor: bool = False
    key: bool = False
    categorical: bool = False
    """Whether the bare name stands for dummies in a formula."""
    date: bool = False
    missing: tuple[str, ...] = ()
    labels: dict[str, str] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    """Levels in the order that the config or the file declares, the reference first."""
    reference: str | None = None
    per: float | None = None


def missing_codes(config: Config, usage: Usage) -> dict[str, tuple[str, ...]]:
    shared = config.data.missing if isinstance(config.data.missing, list) else []
    own = {name: usage.variables.get(name, Variable()).missing for name in usage.names}
    # A shared code such as -99 or 999 may well be someone's id.
    return {name: tuple(map(read_level, [*shared * (name != usage.id), *own[name]])) for name in own}


def plan_columns(
    config: Config, usage: Usage, source: Source, kinds: Mapping[str, str | None], labelled: set[str]
) -> dict[str, Column]:
    """`labelled` names the columns in which the file has a label for every value."""
    nodes = list(usage.nodes())
    coded = {node.args[0].value for node in nodes if node.op == "C"} | {*usage.by, usage.side}
    computed = {arg.value for node in nodes if node.op != "C" for arg in node.args if arg.op == "name"}
    bare = {factor.value for formula in usage.formulas for factor in formula.factors if factor.op == "name"}
    measures = {*usage.formula.response.names, usage.weights, usage.order, usage.time}
    codes, columns = missing_codes(config, usage), {}
    for name in usage.names:
        variable, kind = usage.variables.get(name, Variable()), kinds[name]
        stored = source.columns[source.position(name, "data")]
        labels = {read_level(code): read_level(label) for code, label in variable.levels.items()}
        declared = variable.type == "categorical" or bool(labels or variable.reference)
        if name in labelled and variable.type != "numeric":
            labels = {code: read_level(text) for code, text in source.value_labels[stored].items()} | labels
        categorical = variable.type != "numeric" and (
            declared or name in labelled or stored in source.categories or kind == "text"
        )
        if name in usage.formula.response.names and variable.type == "categorical":
            raise DataError(f"variables.{name}", "The response is declared categorical.", "Remove `type`.")
        numeric = kind != "text" or variable.type == "numeric"
        reference = variable.reference and labels.get(read_level(variable.reference), read_level(variable.reference))
        ordered = [labels[code] for code in sorted(labels, key=level_order)] or source.categories.get(stored, [])
        tested = name in computed and name not in usage.formula.response.names
        columns[name] = Column(
            name=name,
            label=variable.label or source.labels.get(stored, name),
            unit=variable.unit,
            number=(name in measures and (numeric or not _only_compared(name, usage)))
            or (numeric and (name in computed or (name in bare and not categorical))),
            factor=name in coded or (categorical and (name in bare or tested or _only_compared(name, usage))),
            key=name in (usage.id, usage.cluster, usage.group),
            categorical=categorical and name not in usage.formula.response.names,
            date=kind == "date",
            missing=codes[name],
            labels=labels,
            order=tuple(dict.fromkeys([reference, *ordered] if reference else ordered)),
            reference=reference,
            per=variable.per,
        )
    return columns


def _only_compared(name: str, usage: Usage) -> bool:
    """A response such as `I(status == "dead")` makes a number of a column of text."""
    uses = [node.op for node in usage.formula.response.walk() if Node("name", value=name) in node.args]
    return bool(uses) and set(uses) <= {"==", "!=", "in"}
