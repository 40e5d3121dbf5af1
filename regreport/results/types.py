"""The results of one analysis. Their fields are the keys of results.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from regreport.analysis.anova import Coefficient, FitSummary, TermTest
from regreport.analysis.assumptions import Assumptions
from regreport.analysis.boxcox import BoxCox
from regreport.analysis.collinearity import Collinearity
from regreport.analysis.comparison import Comparison
from regreport.analysis.crossvalidation import CrossValidation
from regreport.analysis.deciles import Deciles
from regreport.analysis.describe import Description
from regreport.analysis.effects import Effect
from regreport.analysis.fields import unsaved
from regreport.analysis.hypotheses import Hypothesis
from regreport.analysis.influence import Influence, Sensitivity
from regreport.analysis.oddities import Oddities
from regreport.analysis.selection import Selected
from regreport.analysis.validation import Calibration, Performance
from regreport.analysis.views import Views
from regreport.data.columns import Column
from regreport.data.scan import Reading
from regreport.disclosure import Public, Screened
from regreport.model.names import Names
from regreport.model.prediction import Model
from regreport.results.changes import Changes

Severity = Literal["serious", "caution", "note"]


@dataclass(frozen=True)
class Run:
    time: Public[str]
    fingerprint: Public[str]
    version: Public[str]


@dataclass(frozen=True)
class Specification:
    formula: Public[str]
    requested: Public[str]
    """The formula before any selection."""
    confidence: Public[float]
    id: Public[str | None]
    weights: Public[str | None]
    cluster: Public[str | None]
    order: Public[str | None]
    filter: Screened[str | None]
    references: Public[dict[str, str]]
    smearing: Public[float | None]


@dataclass(frozen=True)
class Exclusion:
    reason: Public[str]
    """`filter`, `missing` or `zero_weight`."""
    column: Public[str | None]
    rows: Public[int]


@dataclass(frozen=True)
class RowCounts:
    read: Public[int]
    train: Public[int]
    test: Public[int]
    excluded: Public[int]
    reasons: list[Exclusion]


@dataclass(frozen=True)
class SplitUsed:
    method: Public[str]
    seed: Public[int]
    column: Public[str | None]
    group: Public[str | None]


@dataclass(frozen=True)
class Finding:
    code: Public[str]
    severity: Public[Severity]
    message: Public[str]
    remedy: Public[str] = ""
    """A line of config to try."""


@dataclass(frozen=True)
class GateResult:
    gate: Public[str]
    value: Public[float | str | None]
    passed: Public[bool]


@dataclass(frozen=True)
class Results:
    title: Public[str]
    run: Run
    group: Public[dict[str, str]]
    model: Specification
    sources: list[Reading]
    rows: RowCounts
    split: SplitUsed
    description: Description
    fit: FitSummary
    coefficients: list[Coefficient]
    terms: list[TermTest]
    hypotheses: list[Hypothesis]
    effects: list[Effect]
    collinearity: Collinearity
    assumptions: Assumptions
    box_cox: BoxCox | None
    influence: Influence
    sensitivity: list[Sensitivity]
    training: Performance
    validation: Performance | None
    calibration: Calibration
    cross_validation: CrossValidation | None
    deciles: Deciles
    comparison: Comparison | None
    selection: Selected | None
    oddities: Oddities
    fitted: Model = unsaved()
    columns: Public[Mapping[str, Column]] = unsaved()
    ranked: Public[list[str]] = unsaved()
    """The predictors, the one that adds most first."""
    views: Views = unsaved()
    row_level: Public[bool] = True
    changes: Changes | None = None
    findings: list[Finding] = field(default_factory=list)
    gates: list[GateResult] = field(default_factory=list)

    @cached_property
    def names(self) -> Names:
        return Names(self.columns)

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)
