"""The rule by which each column in use is read. A saved model carries these to new files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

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
    own_labels: dict[str, str] = field(default_factory=dict)
    """Those of the labels that the config gives."""
    decimal_comma: bool = False

    def as_labelled_in(self, source: Source) -> "Column":
        """Another file may give the same labels other codes."""
        known = source.value_labels.get(source.columns[source.position(self.name, "data")])
        if not known or self.labels == self.own_labels:
            return self
        return replace(self, labels={code: read_level(text) for code, text in known.items()} | self.own_labels)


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
    keys = {usage.id, usage.cluster, usage.group} - bare - measures
    coded |= {name for name in keys if name and kinds[name] != "date" and _only_equated(name, nodes)}
    coded |= {name for node in nodes for name in node.names[:1] if kinds[name] == "number" and _quotes(node)}
    codes, columns = missing_codes(config, usage), {}
    for name in usage.names:
        variable, kind = usage.variables.get(name, Variable()), kinds[name]
        stored = source.columns[source.position(name, "data")]
        labels = own_labels = {read_level(code): read_level(label) for code, label in variable.levels.items()}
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
            number=(name in measures and (numeric or not _only_equated(name, usage.formula.response.walk())))
            or (
                numeric
                and ((name in computed and not (name in keys and name in coded)) or (name in bare and not categorical))
            ),
            factor=name in coded
            or (categorical and (name in bare or tested or _only_equated(name, usage.formula.response.walk()))),
            key=name in (usage.id, usage.cluster, usage.group),
            categorical=categorical and name not in usage.formula.response.names,
            date=kind == "date",
            missing=codes[name],
            labels=labels,
            order=tuple(dict.fromkeys([reference, *ordered] if reference else ordered)),
            reference=reference,
            per=variable.per,
            own_labels=own_labels,
        )
    return columns


def _only_equated(name: str, nodes: Iterable[Node]) -> bool:
    """As in `status == "dead"` or `id != 9007199254740993`, which are settled by text."""
    uses = {node.op for node in nodes if Node("name", value=name) in node.args}
    return bool(uses) and uses <= {"==", "!=", "in"}


def _quotes(node: Node) -> bool:
    values = node.args[1].args if node.op == "in" else node.args
    return node.op in ("==", "!=", "in") and any(value.op == "text" for value in values)
