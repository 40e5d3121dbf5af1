"""The settings that say what is fitted."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from regreport import limits
from regreport.config.expressions import quote
from regreport.config.formula import parse_formula
from regreport.config.schema.values import (
    AnyCase,
    Name,
    Names,
    Share,
    or_just,
    parsed_by,
    switch,
)
from regreport.config.settings import Settings


def _ways(value: Any) -> Any:
    """One column is always a plain name."""
    if not isinstance(value, list | tuple):
        return value
    if len(value) > 2 or len({str(name).casefold() for name in value}) < len(value):
        raise ValueError("Errors can be clustered by one column or by two different ones, as in [firm, year].")
    return list(value) if len(value) == 2 else next(iter(value), None)


def _both_ways(cluster: str | list[str] | None) -> tuple[str | None, str | None]:
    return (cluster[0], cluster[1]) if isinstance(cluster, list) else (cluster, None)


def _imputations(given: Any) -> Any:
    given = switch(given)
    return {"m": given} if isinstance(given, int | str) else given


Absorb = Annotated[Names, Field(max_length=limits.ABSORBED_FACTORS)]
FormulaText = Annotated[str, parsed_by(parse_formula)]
ErrorKind = Literal["auto", "classical", "hc0", "hc1", "hc2", "hc3", "cr2", "cluster", "hac", "ewc"]
CLUSTERED_KINDS = ("auto", "cluster", "cr2")
"""Those that make use of a cluster."""
Clusters = Annotated[Name | Annotated[list[Name], Field(min_length=2, max_length=2)] | None, BeforeValidator(_ways)]


class Selection(Settings):
    method: Annotated[Literal["forward", "backward", "stepwise", "best"], AnyCase]
    """How terms are searched. `best` finds the best subset of each size."""
    criterion: Annotated[Literal["aic", "bic", "cp"], AnyCase] | None = None
    """What is minimised. By default Mallows' Cp for `best`, and AIC otherwise."""
    keep: Names = []
    """Terms that always stay."""


class Impute(Settings):
    m: Annotated[int, Field(ge=2, le=limits.IMPUTATIONS)] = 20
    """How many completed sets of rows are fitted and pooled."""
    auxiliary: Names = []
    """Columns outside the model that help to predict what is missing."""
    response: bool = False
    """Also impute the response, as for dropouts in a trial. It gains only from `auxiliary`, such as earlier visits."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    """Another seed gives other draws."""


class ModelSettings(Settings):
    response: Name | None = None
    """The column to explain."""
    predictors: Names | None = None
    """The columns that explain it."""
    formula: FormulaText | None = None
    """In place of `response` and `predictors`, such as `log(y) ~ x + I(x^2) + a * b`."""
    intercept: bool = True
    """False fits through the origin."""
    confidence: Annotated[Share, Field(ge=0.5, le=0.9999)] = 0.95
    """The level of every interval. Tests are judged at one minus this."""
    hypotheses: Annotated[Names, Field(max_length=limits.HYPOTHESES)] = []
    """Linear hypotheses on coefficients. Commas join several into one test: `a = 0, b = c`."""
    standard_errors: Annotated[ErrorKind, AnyCase] = "auto"
    """`auto` is `cluster`, or `cr2` for few or lopsided clusters. With none: `classical`, `cr2` or `ewc`, as needed."""
    intervals: Annotated[Literal["auto", "classical", "calibrated"], AnyCase] = "auto"
    """Prediction intervals. `auto` calibrates them where the textbook ones fail. `classical` is PROC REG's."""
    weights: Name | None = None
    """Precision weights: a column, or an expression such as `1 / conc^2`."""
    cluster: Clusters = None
    """A column whose rows are not independent of each other, such as a patient. Two columns cluster both ways.
    By default a panel's unit."""
    absorb: Absorb = []
    """Columns whose every level gets its own intercept (fixed effects). They may have millions of levels."""
    order: Name | None = None
    """A column of dates or numbers that puts the rows in sequence."""
    impute: Annotated[Impute | None, BeforeValidator(_imputations)] = None
    """Multiple imputation of the predictors' missing values. The number of imputations alone will do."""
    pool_below: Annotated[int, Field(ge=2)] | None = None
    """Levels with fewer training rows than this are pooled into one, which also scores levels never seen."""
    aliased: Annotated[Literal["error", "drop"], AnyCase] = "error"
    """What to do with a column that earlier columns determine exactly."""
    selection: Annotated[Selection | None, or_just("method")] = None
    """Choose terms from the formula automatically. A method's name alone will do."""
    folds: Annotated[int, Field(ge=2, le=limits.FOLDS)] = 5
    """Folds for cross-validation."""

    @property
    def ways(self) -> tuple[str | None, str | None]:
        """The first and the second column of `cluster`."""
        return _both_ways(self.cluster)

    @property
    def formula_text(self) -> str:
        if self.formula:
            return self.formula
        names = [name if name == "." else quote(name) for name in self.predictors or []]
        return f"{quote(self.response or '')} ~ {' + '.join(names) or '1'}"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.formula and (self.response or self.predictors is not None):
            raise ValueError("`formula` takes the place of `response` and `predictors`: remove those two.")
        if self.formula is None and (self.response is None or self.predictors is None):
            raise ValueError("Give either `formula`, or both `response` and `predictors`.")
        for kind, key in (("cluster", "cluster"), ("hac", "order"), ("ewc", "order")):
            if self.standard_errors == kind and not getattr(self, key):
                raise ValueError(f"`standard_errors: {kind}` needs a column in `{key}`.")
        if self.standard_errors == "cr2" and isinstance(self.cluster, list):
            raise ValueError("`standard_errors: cr2` takes one column in `cluster`. With two, leave it out.")
        if not (parse_formula(self.formula_text).intercept and self.intercept) and self.selection:
            raise ValueError("Selection needs a model with an intercept.")
        return self


class Compared(Settings):
    formula: FormulaText
    """It has the main model's response, or a transform of it."""
    absorb: Absorb = []
    """Its own fixed effects. Like its terms, they are never taken from the main model."""
    cluster: Clusters = None
    """By default the main model's."""
    standard_errors: Annotated[ErrorKind, AnyCase] | None = None
    """By default the main model's."""

    @property
    def ways(self) -> tuple[str | None, str | None]:
        return _both_ways(self.cluster)
