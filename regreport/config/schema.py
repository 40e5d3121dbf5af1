"""Every setting. The descriptions are the config reference and the editor's help."""

import codecs
import re
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from regreport import limits, notation
from regreport.config.durations import days_in, period_in
from regreport.config.expressions import parse_filter, quote
from regreport.config.formula import parse_formula
from regreport.config.gates import check_syntax
from regreport.config.settings import Settings, with_defaults


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | Path) else value


def _ways(value: Any) -> Any:
    """One column is always a plain name."""
    if not isinstance(value, list | tuple):
        return value
    if len(value) > 2 or len({str(name).casefold() for name in value}) < len(value):
        raise ValueError("Errors can be clustered by one column or by two different ones, as in [firm, year].")
    return list(value) if len(value) == 2 else next(iter(value), None)


def _both_ways(cluster: str | list[str] | None) -> tuple[str | None, str | None]:
    return (cluster[0], cluster[1]) if isinstance(cluster, list) else (cluster, None)


def _parsed_by(parse: Callable[[str], object]) -> AfterValidator:
    def check(source: str) -> str:
        parse(source)
        return source

    return AfterValidator(check)


def _pattern(pattern: str) -> str:
    if pattern:
        notation.check_pattern(pattern)
    return pattern


def _locale(name: str) -> str:
    try:
        return name if name == notation.DEFAULT else str(notation.cldr(name))
    except ValueError as error:
        raise ValueError(" ".join(error.args)) from None


def _catalogue(path: str) -> str:
    if not path.lower().endswith(".po"):
        raise ValueError("A catalogue is a .po file. `regreport wording words.po` writes a blank one.")
    return path


def _percent(value: Any) -> Any:
    return f"{value[:-1].strip()}e-2" if isinstance(value, str) and value.endswith("%") else value


def _known_encoding(name: str) -> None:
    try:
        b"a".decode(codecs.lookup(name).name, "ignore")
    except LookupError:
        raise ValueError(f"{name!r} is not a known text encoding.") from None


def _header_rows(value: Any) -> Any:
    if isinstance(value, str) and value.strip().lower() == "none":
        return "none"
    rows = _as_list(value)
    numbers = isinstance(rows, list | tuple) and all(re.fullmatch(r"[0-9]{1,9}", str(row)) for row in rows)
    if not numbers or not rows or min(map(int, rows)) < 1:
        raise ValueError("Give a row number from 1, a list of them such as [1, 2], or none.")
    return sorted(set(map(int, rows)))


def _row_range(text: str) -> range:
    """The rows counted from 0."""
    match = re.fullmatch(r" *([0-9]{1,15}) *[-–] *([0-9]{0,15}) *", text)
    rows = range(int(match[1]) - 1, int(match[2] or sys.maxsize)) if match else range(0)
    if not rows or rows.start < 0:
        raise ValueError("Give the first and the last row, counted from 1, as in 1-40. `5-` reads to the end.")
    return rows


def _or_own_section(name: Any, built_in: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    """Whether the templates have it is checked when they are read."""
    may_be_own = (info.data or {}).get("templates") and isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)
    return name if may_be_own else built_in(name)


Listed = BeforeValidator(_as_list)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Share = Annotated[float, BeforeValidator(_percent), Field(gt=0, lt=1)]
Centile = Annotated[float, Field(ge=0.1, le=99.9)]
FilePath = Annotated[
    str,
    BeforeValidator(lambda path: str(path) if isinstance(path, Path) else path),
    Field(pattern=r"^[^\x00]+$"),
]
Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[Name], Listed]
Absorb = Annotated[Names, Field(max_length=limits.ABSORBED_FACTORS)]
Codes = Annotated[list[str], Listed]
FormulaText = Annotated[str, _parsed_by(parse_formula)]
ErrorKind = Literal["auto", "classical", "hc0", "hc1", "hc2", "hc3", "cr2", "cluster", "hac", "ewc"]
CLUSTERED_KINDS = ("auto", "cluster", "cr2")
"""Those that make use of a cluster."""
Clusters = Annotated[Name | Annotated[list[Name], Field(min_length=2, max_length=2)] | None, BeforeValidator(_ways)]
SectionName = Literal[
    "summary", "notes", "changes", "focus", "centiles", "standards", "stability", "data", "baseline", "missing",
    "model", "effects", "comparison", "assumptions", "influence", "validation", "misses", "deciles", "collinearity",
    "added_variables", "methods", "appendix",
]  # fmt: skip
OPTIONAL_SECTIONS = ("collinearity", "added_variables")
_PREDICTION_SECTIONS = ("validation", "misses", "deciles")
_FOCUS_SECTIONS = (
    "summary", "notes", "changes", "baseline", "focus", "comparison", "stability", "centiles", "methods", "data",
    "missing", "model", "assumptions", "influence", *_PREDICTION_SECTIONS, "appendix",
)  # fmt: skip


def _or_just(key: str) -> BeforeValidator:
    """Lets one text stand for a group of settings."""
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str) else given)


class Sql(Settings):
    query: Name
    """One SELECT statement, with `:name` for each parameter. It runs read-only."""
    url_env: Annotated[str, Field(pattern=r"^REGREPORT_\w+$")] = "REGREPORT_DATABASE_URL"
    """The environment variable that holds the SQLAlchemy URL. Its name starts with `REGREPORT_`."""
    params: dict[str, int | float | str] = {}
    """Values bound to the query's parameters."""


class Data(Settings):
    path: Annotated[list[FilePath], Listed] = []
    """A file, a list of files, or a folder of parts."""
    sql: Sql | None = None
    """A database query, in place of `path`."""
    test_path: Annotated[list[FilePath], Listed] = []
    """Test rows kept in their own file, in place of a split."""
    id: Name | None = None
    """The column that names rows in tables."""
    filter: Annotated[str, _parsed_by(parse_filter)] | None = None
    """Keeps the rows that meet a condition, such as `Age >= 6 and Site != "pilot"`."""
    missing: Codes | dict[str, Codes] = []
    """Further missing-value codes: a list for all columns, or a list per column."""
    sheet: Name | None = None
    """A workbook's sheet. By default the first visible one that holds the columns."""
    header: Annotated[list[int] | Literal["none"], BeforeValidator(_header_rows)] | None = None
    """The header's row number, a list of rows to join, or `none` for columns V1, V2, ... Found by default."""
    rows: Annotated[str, _parsed_by(_row_range)] | None = None
    """The data rows to read from each file, such as `1-40`, or `5-` to the end. Row 1 is the first under the header."""
    encoding: Annotated[str, _parsed_by(_known_encoding)] | None = None
    """Needed for text that is not UTF-8, UTF-16 or cp1252."""
    delimiter: Annotated[str, Field(pattern=r"^(tab|space|\\t|[\t !#-~])$")] | None = None
    """One character, `tab` or `space`. Found from the file by default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where the file leaves it open, as with `1,234`."""
    date_format: Name | None = None
    """A strptime pattern such as `%d/%m/%Y`. Needed only where the file leaves it open."""
    latest_year: Annotated[int, Field(ge=100, le=9999)] | None = None
    """The last year that a two-digit year can mean: with 2010, `50` is 1950."""
    time_zone: Annotated[Literal["own", "utc"], AnyCase] = "own"
    """A time with a zone is read as its own clock showed it, or moved to UTC."""
    percent: Annotated[Literal["points", "fraction"], AnyCase] | None = None
    """What a plain number means where others have a percent sign: 58% is `58` in points, or `0.58` as a fraction."""
    spellings: Annotated[Literal["merge", "exact"], AnyCase] = "merge"
    """`exact` keeps apart levels that differ only in letter case, spacing, width or a closing full stop."""
    codes: Annotated[Literal["ask", "real"], AnyCase] = "ask"
    """`real` fits every value that looks like a missing-value code, without asking."""
    summary_rows: Annotated[Literal["skip", "keep"], AnyCase] = "skip"
    """`keep` takes rows of totals, means, minima and maxima for cases."""

    @property
    def row_range(self) -> range | None:
        return _row_range(self.rows) if self.rows else None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.sql and self.rows:
            raise ValueError("`rows` is for files. Choose a query's rows in the query.")
        if bool(self.path) == bool(self.sql):
            raise ValueError("Give either `path` or `sql`.")
        return self


class Variable(Settings):
    label: Name | None = None
    """The name that the report prints."""
    unit: str = ""
    """Printed with values and effects."""
    format: Annotated[str, Field(max_length=60), AfterValidator(_pattern)] = ""
    """A CLDR number pattern, such as `"$#,##0"` or `"0.0"`, for its values and for effects and errors in its units."""
    per: Annotated[float, Field(gt=0)] | None = None
    """Also state the effect of a step of this size."""
    type: Annotated[Literal["numeric", "categorical"], AnyCase] | None = None
    """Overrides what the values suggest."""
    levels: dict[str, Name] = {}
    """Labels for codes, such as `{0: female, 1: male}`. Makes the column categorical."""
    reference: Name | None = None
    """The level that the others are compared with. By default the first in sorted order."""
    fill: Name | None = None
    """What stands in for a missing value: `median`, `mode` or a value. It is learned on training rows."""
    missing: Codes = []
    """Further missing-value codes for this column."""
    real: Codes = []
    """Values that look like missing-value codes, but are data."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type == "numeric" and (self.levels or self.reference):
            raise ValueError("A numeric variable has no levels or reference.")
        return self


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
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    """Another seed gives other draws."""


def _switch(given: Any) -> Any:
    """Lets `true` stand for a group's defaults."""
    word = str(given).strip().lower()
    return {} if word in ("true", "yes", "on") else None if word in ("false", "no", "off") else given


def _imputations(given: Any) -> Any:
    given = _switch(given)
    return {"m": given} if isinstance(given, int | str) else given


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
    """A column whose rows are not independent of each other, such as a patient. Two columns cluster both ways."""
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
    selection: Annotated[Selection | None, _or_just("method")] = None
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
        if self.formula and (self.response or self.predictors):
            raise ValueError("`formula` takes the place of `response` and `predictors`: remove those two.")
        if (self.response is None, self.predictors is None) != (bool(self.formula),) * 2:
            raise ValueError("Give either `formula`, or both `response` and `predictors`.")
        for kind, key in (("cluster", "cluster"), ("hac", "order"), ("ewc", "order")):
            if self.standard_errors == kind and not getattr(self, key):
                raise ValueError(f"`standard_errors: {kind}` needs a column in `{key}`.")
        if self.standard_errors == "cr2" and isinstance(self.cluster, list):
            raise ValueError("`standard_errors: cr2` takes one column in `cluster`. With two, leave it out.")
        if not (parse_formula(self.formula_text).intercept and self.intercept) and self.selection:
            raise ValueError("Selection needs a model with an intercept.")
        return self


class Focus(Settings):
    variable: Name
    """The predictor whose effect the report is about."""
    randomised: bool = False
    """Whether it was assigned at random. Errors are then always robust, and no change of model is advised."""
    contrasts: Annotated[Literal["reference", "pairwise"], AnyCase] = "reference"
    """Each level against the reference, or every pair."""
    adjust: Annotated[Literal["dunnett", "tukey", "holm", "none"], AnyCase] | None = None
    """How p-values and limits allow for several contrasts. By default `dunnett`, or `tukey` for every pair."""
    average: Annotated[Literal["rows", "equal"], AnyCase] = "rows"
    """Adjusted means average over the rows, or weight levels equally as emmeans and LSMEANS do."""
    within: Annotated[Names, Field(max_length=limits.SUBGROUP_COLUMNS)] | None = None
    """Columns whose subgroups each get the effect. By default those that the formula crosses with the focus."""
    at: Annotated[list[float | date], Listed, Field(max_length=limits.FOCUS_LEVELS)] = []
    """Values or dates of a numeric focus to compare. The first is the reference."""
    baseline: Annotated[Names, Field(max_length=limits.BASELINE_COLUMNS)] = []
    """Columns for the baseline table, beside the model's."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.at)) < len(self.at) or len(self.at) == 1:
            raise ValueError("`at` needs two or more values to compare, each given once.")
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


class Split(Settings):
    method: Annotated[Literal["random", "stable", "time", "column", "none"], AnyCase] | None = None
    """By default `random`, or `time` where `last` or `model.order` is set."""
    train: Share = 0.7
    """The share of usable rows to fit on."""
    last: Annotated[str, _parsed_by(period_in)] | None = None
    """In place of `train`, the latest period to hold out, such as `28d`, `3mo` or `1y`. A bare number counts rows."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    """Another seed gives another random or stable split."""
    column: Name | None = None
    """For `time`, the dates. For `column`, a column that holds `train` and `test`."""
    group: Name | None = None
    """Rows that share a value stay on one side. By default `model.cluster`, unless effects are absorbed."""
    refit: bool = False
    """After testing, fit the same terms to all rows, and save that model for `predict` and monitoring."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.last and "train" in self.model_fields_set:
            raise ValueError("`last` and `train` both say how much is held out: remove one of them.")
        if self.last and self.method not in (None, "time"):
            raise ValueError(f"`last` holds out the latest rows: remove it, or remove `method: {self.method}`.")
        if self.refit and self.method == "none":
            raise ValueError("With `method: none` every row is fitted already: remove `refit`.")
        return self


class Monitor(Settings):
    max_age: Annotated[str, _parsed_by(days_in)] | None = None
    """How old the last row may be, such as `2d`, `36h` or `1w`. It needs dates in `model.order`."""
    accept: date | None = None
    """A change that began on or before this date is the new normal."""

    @property
    def max_age_days(self) -> float | None:
        return days_in(self.max_age) if self.max_age else None


class Centiles(Settings):
    along: Name
    """The numeric predictor that the chart runs along, such as age."""
    levels: Annotated[list[Centile], Listed, Field(min_length=1, max_length=limits.CENTILE_LEVELS)] = [5, 50, 95]
    """The centiles to draw and tabulate."""


class Deciles(Settings):
    fraction: Annotated[Share, Field(le=0.5)] = 0.1
    """The share of rows in each tail."""


class Tolerances(Settings):
    linearity: Annotated[float, Field(gt=0)] = 0.2
    """Missed curvature, as a share of Root MSE."""
    equal_variance: Annotated[float, Field(gt=1)] = 1.5
    """Ratio of residual spreads."""
    normality: Annotated[float, Field(gt=0)] = 0.25
    """Distance of a tail quantile from the normal one, in standard deviations."""
    independence: Annotated[float, Field(gt=1)] = 1.2
    """Inflation of a standard error."""


class OwnBlock(Settings):
    after: Annotated[SectionName, WrapValidator(_or_own_section), AnyCase]
    """The section at whose end it is printed."""
    markdown: str = ""
    """Your text. `{{ fit.r_squared }}` prints a value of results.json."""
    image: FilePath | None = None
    """A PNG, JPEG, GIF, WebP or SVG image, under the text."""
    caption: str = ""
    """Printed under the image, and read out in its place."""

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.markdown or self.image):
            raise ValueError("A block needs `markdown`, an `image`, or both.")
        if self.caption and not self.image:
            raise ValueError("A caption needs an `image`.")
        return self


class Report(Settings):
    author: str = ""
    """Printed under the title."""
    notes: str = ""
    """Your own text, in Markdown."""
    blocks: Annotated[list[OwnBlock], Field(max_length=limits.OWN_BLOCKS)] = []
    """Your own text, images and values, each at the end of a section."""
    locale: Annotated[str, AfterValidator(_locale)] = notation.DEFAULT
    """How numbers and dates are written, such as `de_DE` or `en_US`. The default writes 1,234.5 and 13 August 2014."""
    wording: Annotated[FilePath, AfterValidator(_catalogue)] | None = None
    """A gettext catalogue (.po) that rewords or translates any sentence."""
    logo: FilePath | None = None
    """A PNG, JPEG, GIF, WebP or SVG image for page 1."""
    accent: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")] = "#1b5886"
    """The colour of headings and points, as `"#rrggbb"` in quotes."""
    paper: Annotated[Literal["a4", "letter"], AnyCase] = "a4"
    """The page size."""
    pdf: Annotated[Literal["plain", "archival", "tagged"], AnyCase] = "plain"
    """`archival` is PDF/A-3b. `tagged` is PDF/UA-1, for screen readers."""
    templates: FilePath | None = None
    """A folder of templates that override the built-in ones, reword sentences or add sections."""
    sections: Annotated[
        list[Annotated[SectionName, WrapValidator(_or_own_section), AnyCase]], Listed, Field(min_length=1)
    ] = [name for name in get_args(SectionName) if name not in OPTIONAL_SECTIONS]
    """Which sections to print, in order. By default all but `collinearity` and `added_variables`. A `focus` also
    leaves out `effects`, and unless there is a split, `validation` and `deciles`. `centiles` leaves out `deciles`."""
    css: Annotated[list[Annotated[FilePath, Field(pattern=r"(?i)\.css$")]], Listed] = []
    """Stylesheets applied after the built-in one."""
    row_level: bool = True
    """False keeps ids and individual rows out of every file written."""

    _lists_sections: bool = PrivateAttr(default=False)

    def model_post_init(self, context: Any) -> None:
        self._lists_sections = "sections" in self.model_fields_set  # `verify` later fills in the defaults

    @property
    def asks_for_prediction(self) -> bool:
        return self._lists_sections and any(name in _PREDICTION_SECTIONS for name in self.sections)

    def names_section(self, name: str) -> bool:
        return self._lists_sections and name in self.sections

    def printed(self, *, focused: bool, predicts: bool, needless: Collection[str] = ()) -> list[str]:
        if self._lists_sections or not focused:
            return [name for name in dict.fromkeys(self.sections) if self._lists_sections or name not in needless]
        return [name for name in _FOCUS_SECTIONS if predicts or name not in _PREDICTION_SECTIONS]


class Output(Settings):
    dir: FilePath = "outputs"
    """Where the files go."""
    formats: Annotated[list[Annotated[Literal["html", "pdf", "docx", "csv", "xlsx", "figures"], AnyCase]], Listed] = [
        "html", "pdf", "csv",
    ]  # fmt: skip
    """`[]` writes the JSON files alone."""
    observations: Annotated[Literal["none", "csv", "parquet"], AnyCase] = "none"
    """Also write every row with its fit, intervals and influence."""
    keep_runs: Annotated[int, Field(ge=0)] | None = None
    """How many earlier runs stay under `runs/`. By default all."""


@dataclass(frozen=True)
class Habits:
    """What an earlier version did that no setting restores. They serve only to verify the runs that it published."""

    unguarded: bool = False
    """Without rows, knots and effects were at the rows' own values, bins at plain tenths, and rare levels fitted."""
    narrowed_by_compared: bool = False
    """A row that lacked a column of any compared model was left out of every model."""
    stand_in_variances: bool = False
    """Root MSE stood in for the error of a row with leverage 1, and of a cluster with its own mean."""
    plain_dates: bool = False
    """A date was a number like any other: its step was a power of ten, and no weekly or yearly pattern was sought."""


class Config(Settings):
    title: str = ""
    """The report's title. By default it names the response."""
    data: Data
    """Where the rows come from."""
    variables: dict[str, Variable] = {}
    """Labels, units and levels, by column name."""
    model: ModelSettings
    """What to fit."""
    focus: Annotated[Focus | None, _or_just("variable")] = None
    """One effect of interest, which page 1 then leads with. A column's name alone will do."""
    split: Split | None = None
    """How rows are held out for testing. Left out, every row trains."""
    monitor: Annotated[Monitor | None, BeforeValidator(_switch)] = None
    """Gives page 1 to the newest rows, and makes an alarm exit 3. `true` will do."""
    centiles: Annotated[Centiles | None, _or_just("along")] = None
    """Reference limits, whose chart page 1 then leads with. A column's name alone will do."""
    deciles: Deciles = Deciles()
    """The tables of lowest and highest fitted values."""
    tolerances: Tolerances = Tolerances()
    """How large a departure from each assumption matters."""
    compare: Annotated[dict[str, FormulaText | Compared], Field(max_length=limits.COMPARED_MODELS)] = {}
    """Other models to set beside this one, as `name: formula`, or each with settings of its own."""
    by: Names = []
    """Columns whose groups each get their own report."""
    gates: Annotated[list[Annotated[str, _parsed_by(check_syntax)]], Listed] = []
    """Conditions on the results, such as `validation.rmse <= 1.3 * previous.validation.rmse`. A failure exits 3."""
    report: Report = Report()
    """How the report looks."""
    output: Output = Output()
    """What is written."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _places: dict[str, str] = PrivateAttr(default_factory=dict)
    _habits: Habits = PrivateAttr(default_factory=Habits)

    def with_defaults(self, values: Mapping[str, Any]) -> Self:
        """With these values, by dotted key, for the settings that it leaves out."""
        return with_defaults(self, values)

    def with_habits(self, habits: Habits) -> Self:
        copy = self.model_copy()
        copy._habits = habits
        return copy

    @property
    def habits(self) -> Habits:
        return self._habits

    @property
    def guards_rows(self) -> bool:
        """Whether a fit is blurred, or refused, where it would give a row away."""
        return not (self.report.row_level or self._habits.unguarded)

    def locate(self, path: str) -> Path:
        """`~` and `~user` are home folders, but `~data.csv` is a file."""
        given = Path(path)
        with suppress(RuntimeError):  # there is no such user
            if given.parts[:1] == ("~",) or Path(*given.parts[:1]).expanduser().is_dir():  # Windows guesses a home
                given = given.expanduser()
        return self._folder / given

    def place(self, key: str) -> str:
        """A dotted key with its file and line, where those are known."""
        return f"{self._places[key]}, {key}" if key in self._places else key

    @property
    def errors(self) -> ErrorKind:
        return self.settled_errors(self.model.standard_errors, self.model.ways[0])

    def settled_errors(self, kind: ErrorKind, cluster: str | None) -> ErrorKind:
        """`auto` remains only where the rows are to decide."""
        if kind != "auto" or cluster:
            return kind
        return "cr2" if self.focus and self.focus.randomised else "auto"

    @property
    def compared(self) -> dict[str, Compared]:
        return {name: Compared(formula=own) if isinstance(own, str) else own for name, own in self.compare.items()}

    @property
    def predicts(self) -> bool:
        """Whether the report is about predicting rows at all."""
        return not self.focus or self.split_method != "none" or self.report.asks_for_prediction

    @property
    def split_method(self) -> str:
        if self.data.test_path:
            return "file"
        if self.split is None:
            return "none"
        return self.split.method or ("time" if self.split.last or self.model.order else "random")

    @property
    def split_group(self) -> str | None:
        """Absorbed effects are known only for levels that train, so their clusters are not held out whole."""
        return (self.split and self.split.group) or (None if self.model.absorb else self.model.ways[0])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        split, method = self.split or Split(), self.split_method
        conflicts = {
            "Give either `data.test_path` or `split`. Only `split.refit` can stand beside a test file.": (
                self.data.test_path and self.split and self.split.model_fields_set != {"refit"}
            ),
            "A time split needs dates in `split.column` or `model.order`.": (
                method == "time" and not (split.column or self.model.order)
            ),
            "A column split needs `split.column`.": method == "column" and not split.column,
            "`split.column` needs `split.method: time` or `split.method: column`.": (
                split.column and method not in ("time", "column")
            ),
            "A stable split needs `data.id` or `split.group`.": (
                method == "stable" and not (self.data.id or self.split_group)
            ),
            "A time split cuts through groups: remove `split.group`, or set `split.method: random`.": (
                method == "time" and split.group
            ),
            "Selection could drop the focus, and makes its interval too narrow: remove `model.selection`.": (
                self.focus and self.model.selection
            ),
            "Selection could drop `centiles.along`: remove `model.selection`.": self.centiles and self.model.selection,
            "`report.row_level: false` forbids `output.observations`.": (
                not self.report.row_level and self.output.observations != "none"
            ),
        }
        for message, applies in conflicts.items():
            if applies:
                raise ValueError(message)
        return self
