"""Whether each column is read as numbers, levels or keys, from its cells and the part that it plays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from regreport.config.expressions import Node, column
from regreport.config.lags import source_of
from regreport.config.schema import Config, Data, Variable
from regreport.data import arrow
from regreport.data.cells import Calendar, is_currency, level_order, read_level
from regreport.data.columns import Column, file_labels
from regreport.data.measures import SECONDS, SIXTIETHS
from regreport.data.readers.source import Source
from regreport.data.survey import Style
from regreport.data.usage import Usage
from regreport.errors import DataError

_EQUATING = ("==", "!=", "in")


@dataclass(frozen=True)
class _Part:
    """The ways in which the config uses one column."""

    name: str
    usage: Usage
    operations: list[Node]
    """Those that take it as an argument."""
    is_term: bool

    @property
    def is_response(self) -> bool:
        return self.name in self.usage.formula.response.names

    @property
    def is_measure(self) -> bool:
        """Its role needs a number."""
        return self.is_response or self.name in (self.usage.weights, self.usage.order, self.usage.time)

    @property
    def is_key(self) -> bool:
        usage = self.usage
        return self.name in (usage.id, usage.group, *usage.clusters, *usage.absorbed, *usage.units)

    @property
    def is_computed_with(self) -> bool:
        return any(node.op != "C" for node in self.operations)

    @property
    def makes_groups(self) -> bool:
        return self.name in (*self.usage.by, self.usage.side) or any(node.op == "C" for node in self.operations)

    @property
    def is_compared_with_text(self) -> bool:
        equated = (node for node in self.operations if node.op in _EQUATING)
        return any(value.op == "text" for node in equated for value in node.walk())

    @property
    def is_an_equated_key(self) -> bool:
        """As in `id != 9007199254740993`, which a float cannot settle."""
        return self.is_key and not (self.is_term or self.is_measure) and _only_equate(self.operations)

    @property
    def is_an_equated_response(self) -> bool:
        """As in `I(status == "dead") ~ age`."""
        return _only_equate(node for node in self.usage.formula.response.walk() if column(self.name) in node.args)


def _only_equate(operations: Iterable[Node]) -> bool:
    kinds = {node.op for node in operations}
    return bool(kinds) and kinds <= set(_EQUATING)


@dataclass(frozen=True)
class _Plan:
    part: _Part
    variable: Variable
    style: Style
    source: Source
    codes: tuple[str, ...]

    @cached_property
    def position(self) -> int:
        return self.source.position(source_of(self.part.name), "data")

    @property
    def stored(self) -> str:
        return self.source.columns[self.position]

    @cached_property
    def labels(self) -> dict[str, str]:
        """The file's labels name levels where every value has one, unless they only annotate a scale."""
        labels = file_labels(self.source, source_of(self.part.name))
        if not labels or self.variable.type == "numeric":
            return {}
        if self.variable.type != "categorical" and _annotate_a_scale(labels, self.stored in self.source.scales):
            return {}
        allowed = {"", *labels, *self.codes}
        pieces = (arrow.encode(piece()[0])[1] for piece in self.source.pieces([self.position], {}))
        return labels if all(allowed.issuperset(map(read_level, values)) for values in pieces) else {}

    @property
    def holds_categories(self) -> bool:
        if self.variable.type:
            return self.variable.type == "categorical"
        by_config = bool(self.variable.levels or self.variable.reference)
        by_file = bool(self.labels) or self.stored in self.source.categories
        return by_config or by_file or self.style.kind == "text"

    @property
    def holds_numbers(self) -> bool:
        return self.style.kind != "text" or self.variable.type == "numeric"

    @property
    def is_matched_as_text(self) -> bool:
        return self.part.is_an_equated_key and self.style.kind != "date"

    @property
    def needs_numbers(self) -> bool:
        part = self.part
        if not self.holds_numbers:
            return part.is_measure and not part.is_an_equated_response  # the scan then names the first bad cell
        slope = part.is_term and not self.holds_categories
        return part.is_measure or slope or (part.is_computed_with and not self.is_matched_as_text)

    @property
    def needs_levels(self) -> bool:
        part = self.part
        tested = part.is_an_equated_response if part.is_response else part.is_computed_with
        quoted_number = self.style.kind == "number" and part.is_compared_with_text and not self.style.unit
        dummies_or_tests = self.holds_categories and (part.is_term or tested)
        return part.makes_groups or dummies_or_tests or quoted_number or self.is_matched_as_text

    def column(self, settings: Data) -> Column:
        name, variable = self.part.name, self.variable
        own_labels = {read_level(code): read_level(label) for code, label in variable.levels.items()}
        labels = self.labels | own_labels
        reference = variable.reference and labels.get(read_level(variable.reference), read_level(variable.reference))
        ordered = [labels[code] for code in sorted(labels, key=level_order)]
        ordered = ordered or self.source.categories.get(self.stored, [])
        written = self.style.unit if self.needs_numbers else ""
        return Column(
            name=name,
            label=variable.label or self.source.labels.get(self.stored, name),
            unit=variable.unit or ("" if self.holds_categories else _printed_unit(written)),
            number=self.needs_numbers,
            factor=self.needs_levels,
            key=self.part.is_key,
            categorical=self.holds_categories and not self.part.is_response,
            date=self.style.kind == "date",
            missing=self.codes,
            real=tuple(map(read_level, variable.real)),
            labels=labels,
            own_labels=own_labels,
            exact=settings.spellings == "exact",
            order=tuple(dict.fromkeys([reference, *ordered] if reference else ordered)),
            reference=reference,
            per=variable.per,
            format=variable.format,
            written=written,
            day_first=self.style.day_first if self.style.kind == "date" else None,
            calendar=Calendar(settings.date_format, settings.latest_year, utc=settings.time_zone == "utc"),
        )


def _annotate_a_scale(labels: Mapping[str, str], declared_a_scale: bool) -> bool:
    """SPSS's word alone is not enough, since many files call every column a scale, regions 1, 2 and 3 included."""
    if not declared_a_scale:
        return all(label == code for code, label in labels.items())
    restated = sum(label.partition(" ")[0] == code for code, label in labels.items())
    counted = {"1", "2"} <= labels.keys() or labels.keys() <= {"0", "1"}
    return 2 * restated > len(labels) or not counted


def _printed_unit(written: str) -> str:
    if written in ("%", SIXTIETHS) or is_currency(written):
        return ""
    return "s" if written == SECONDS else written


def missing_codes(config: Config, usage: Usage) -> dict[str, tuple[str, ...]]:
    shared = config.data.missing if isinstance(config.data.missing, list) else []
    codes = {}
    for name in usage.names:
        own = usage.variables.get(name, Variable()).missing
        # A shared code such as -99 or 999 may well be someone's id.
        codes[name] = tuple(map(read_level, own if name == usage.id else [*shared, *own]))
    return codes


def plan_columns(config: Config, usage: Usage, source: Source, styles: Mapping[str, Style]) -> dict[str, Column]:
    operations: dict[str, list[Node]] = {name: [] for name in (*usage.names, *usage.lags)}
    for node in usage.nodes():
        for name in (arg.value for arg in node.args if arg.op == "name"):
            operations[name].append(node)
    terms = {factor.value for formula in usage.formulas for factor in formula.factors if factor.op == "name"}
    terms |= {*usage.further, *usage.within, *usage.baseline}
    columns, codes = {}, missing_codes(config, usage)
    for name in operations:
        part, read = _Part(name, usage, operations[name], is_term=name in terms), source_of(name)
        plan = _Plan(part, usage.variables.get(read, Variable()), styles[read], source, codes[read])
        if part.is_response:
            _check_response(plan)
        columns[name] = plan.column(config.data)
    for lag in usage.lags:  # a column is read in every form that one of its lags needs
        own, earlier = columns[lag.source], columns[lag]
        own = replace(own, number=True, written=earlier.written) if earlier.number else own
        columns[lag.source] = replace(own, factor=own.factor or earlier.factor)
    return columns


def _check_response(plan: _Plan) -> None:
    name = plan.part.name
    if plan.variable.type == "categorical":
        raise DataError(f"variables.{name}", "The response is declared categorical.", "Remove `type`.")
    if plan.needs_numbers and not plan.holds_numbers:
        remedy = "Linear regression explains a number. Choose another response, or code this one as 0 and 1."
        raise DataError("model", f"The response {name} holds text, not numbers.", remedy)
