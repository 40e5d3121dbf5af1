"""The results of one analysis. Their fields are the keys of results.json, and register the questions asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from regreport.analysis import setting
from regreport.analysis.accounting import RowCounts, row_counts
from regreport.analysis.advice.answer import Advice, advice
from regreport.analysis.anova import (
    Coefficient,
    FitSummary,
    TermTest,
    coefficients,
    fit_summary,
    ranked_predictors,
    term_tests,
)
from regreport.analysis.assumptions.answer import Assumptions, assumptions, response_power
from regreport.analysis.baseline import Attrition, Baseline, attrition, baseline
from regreport.analysis.boxcox import BoxCox
from regreport.analysis.calibration import Calibration, calibration
from regreport.analysis.centiles.answer import Centiles, centiles
from regreport.analysis.collinearity import Collinearity, absorbed_predictors, collinearity
from regreport.analysis.comparison import Comparison, comparison
from regreport.analysis.crossvalidation import CrossValidation
from regreport.analysis.deciles import Deciles, deciles
from regreport.analysis.describe import Description, description
from regreport.analysis.dropout import Dropout, dropout
from regreport.analysis.effects import Effect, effects
from regreport.analysis.finding import Finding
from regreport.analysis.focus.answer import Focus, focus
from regreport.analysis.headlines import Headline, headlines, nuisance_factors
from regreport.analysis.held_out import HeldOut, held_out
from regreport.analysis.hypotheses import Hypothesis, hypotheses
from regreport.analysis.identities import Leak
from regreport.analysis.imputation import Imputation, imputation
from regreport.analysis.influence import Influence, influence
from regreport.analysis.interval_choice import IntervalChoice
from regreport.analysis.lags import Lags, lags
from regreport.analysis.leaks import leaks
from regreport.analysis.misses import Misses, misses
from regreport.analysis.missing import Missing, missing
from regreport.analysis.observations import farthest
from regreport.analysis.oddities import Oddities, oddities
from regreport.analysis.questions import asked
from regreport.analysis.repair_counts import Repaired, repaired
from regreport.analysis.selection import Selected
from regreport.analysis.sensitivity import Sensitivity, sensitivity
from regreport.analysis.setting import Specification, SplitUsed
from regreport.analysis.stability.answer import Stability, stability
from regreport.analysis.standards import Standards, standards
from regreport.analysis.trust import Trust, trust
from regreport.analysis.validation import Performance, cross_validation, training, validation
from regreport.analysis.views import Views, views
from regreport.data.columns import Column
from regreport.data.scan import Reading
from regreport.disclosure import Public, RowLevel
from regreport.model.names import Names
from regreport.model.prediction import Model
from regreport.monitor.state import Extent
from regreport.monitor.types import Monitor
from regreport.results.changes import Changes
from regreport.results.history import PastRun
from regreport.results.refit import Refit


@dataclass(frozen=True)
class Run:
    time: Public[str]
    fingerprint: Public[str]
    version: Public[str]


@dataclass(frozen=True)
class GateResult:
    gate: Public[str]
    value: Public[float | str | None]
    """Of its left side."""
    passed: Public[bool]
    """A gate that is skipped fails no run, so it has passed."""
    limit: Public[float | str | None] = None
    """Its right side, where that was worked out."""
    skipped: Public[bool] = False
    reason: Public[Literal["no_earlier_run", "no_earlier_value", "undefined_limit"] | None] = None


@dataclass(frozen=True, kw_only=True)
class Results:
    title: Public[str] = asked(setting.title)
    run: Run
    group: Public[dict[str, str]] = asked(setting.group)
    model: Specification = asked(setting.specification)
    sources: list[Reading] = asked(setting.sources)
    rows: RowCounts = asked(row_counts)
    split: SplitUsed = asked(setting.split_used)
    held_out: HeldOut | None = asked(held_out)
    lags: Lags | None = asked(lags)
    repairs: Repaired | None = asked(repaired)
    description: Description = asked(description)
    baseline: Baseline | None = asked(baseline)
    dropout: list[Dropout] | None = asked(dropout)
    attrition: Attrition | None = asked(attrition)
    missing: Missing | None = asked(missing)
    imputation: Imputation | None = asked(imputation)
    fit: FitSummary = asked(fit_summary)
    coefficients: list[Coefficient] = asked(coefficients)
    terms: list[TermTest] = asked(term_tests)
    hypotheses: list[Hypothesis] = asked(hypotheses)
    focus: Focus | None = asked(focus)
    standards: Standards | None = asked(standards)
    centiles: Centiles | None = asked(centiles)
    effects: list[Effect] = asked(effects)
    headlines: list[Headline] = asked(headlines)
    nuisances: Public[list[str]] = asked(nuisance_factors)
    collinearity: Collinearity = asked(collinearity)
    assumptions: Assumptions = asked(assumptions)
    box_cox: BoxCox | None = asked(response_power)
    influence: Influence = asked(influence)
    sensitivity: list[Sensitivity] = asked(sensitivity)
    stability: Stability | None = asked(stability)
    training: Performance = asked(training)
    validation: Performance | None = asked(validation)
    calibration: Calibration = asked(calibration)
    cross_validation: CrossValidation | None = asked(cross_validation)
    deciles: Deciles = asked(deciles)
    misses: Misses | None = asked(misses)
    comparison: Comparison | None = asked(comparison)
    selection: Selected | None = asked(setting.selection)
    intervals: IntervalChoice = asked(setting.interval_choice)
    advice: Advice | None = asked(advice)
    trust: Trust = asked(trust)
    leaks: list[Leak] = asked(leaks)
    oddities: Oddities = asked(oddities)
    fitted: Model = asked(setting.fitted_model, saved=False)
    columns: Public[Mapping[str, Column]] = asked(setting.columns_read, saved=False)
    ranked: Public[list[str]] = asked(ranked_predictors, saved=False)
    absorbed_predictors: Public[list[str]] = asked(absorbed_predictors, saved=False)
    farthest: RowLevel[float] = asked(farthest, saved=False)
    views: Views = asked(views, saved=False)
    requested_errors: Public[str] = asked(setting.requested_errors, saved=False)
    predicts: Public[bool] = asked(setting.predicts, saved=False)
    row_level: Public[bool] = asked(setting.row_level)
    refit: Refit | None = None
    extent: Extent | None = None
    monitor: Monitor | None = None
    changes: Changes | None = None
    history: list[PastRun] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    gates: list[GateResult] = field(default_factory=list)

    @cached_property
    def names(self) -> Names:
        return Names(self.columns)

    @property
    def saved_model(self) -> Model:
        """The one that predicts new rows. `fitted` is the one that the report tests."""
        return self.refit.model if self.refit else self.fitted

    @property
    def alarm_findings(self) -> list[Finding]:
        return [own for own in self.findings if self.monitor and own.code in self.monitor.alarms]

    @property
    def alarmed(self) -> bool:
        """Whether an alarm sets the exit status."""
        return bool(self.monitor and self.monitor.declared and self.monitor.alarms)

    @property
    def passed(self) -> bool:
        return all(gate.passed for gate in self.gates)
