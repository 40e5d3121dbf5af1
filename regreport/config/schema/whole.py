"""The top level of a config, and what follows from several groups of settings together."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    model_validator,
)

from regreport import limits
from regreport.config.gates import check_syntax
from regreport.config.schema.data import Data, Split, Variable
from regreport.config.schema.model import (
    Compared,
    ErrorKind,
    FormulaText,
    ModelSettings,
)
from regreport.config.schema.questions import Centiles, Deciles, Focus, Monitor, Tolerances
from regreport.config.schema.report import Output, Report
from regreport.config.schema.values import (
    Listed,
    Names,
    or_just,
    parsed_by,
    switch,
)
from regreport.config.settings import Settings, with_defaults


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
    first_readers: bool = False
    """Files gave their columns as `Source.as_format_1` describes."""


class Config(Settings):
    title: str = ""
    """The report's title. By default it names the response."""
    data: Data
    """Where the rows come from."""
    variables: dict[str, Variable] = {}
    """Labels, units and levels, by column name."""
    model: ModelSettings
    """What to fit."""
    focus: Annotated[Focus | None, or_just("variable")] = None
    """One effect of interest, which page 1 then leads with. A column's name alone will do."""
    split: Split | None = None
    """How rows are held out for testing. Left out, every row trains."""
    monitor: Annotated[Monitor | None, BeforeValidator(switch)] = None
    """Gives page 1 to the newest rows, and makes an alarm exit 3. `true` will do."""
    centiles: Annotated[Centiles | None, or_just("along")] = None
    """Reference limits, whose chart page 1 then leads with. A column's name alone will do."""
    deciles: Deciles = Deciles()
    """The tables of lowest and highest fitted values."""
    tolerances: Tolerances = Tolerances()
    """How large a departure from each assumption matters."""
    compare: Annotated[dict[str, FormulaText | Compared], Field(max_length=limits.COMPARED_MODELS)] = {}
    """Other models to set beside this one, as `name: formula`, or each with settings of its own."""
    by: Names = []
    """Columns whose groups each get their own report."""
    gates: Annotated[list[Annotated[str, parsed_by(check_syntax)]], Listed] = []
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
            "Fixed effects would leave the differences between units out of the centiles: remove `model.absorb`.": (
                self.centiles and self.model.absorb
            ),
            "`report.row_level: false` forbids `output.observations`.": (
                not self.report.row_level and self.output.observations != "none"
            ),
        }
        for message, applies in conflicts.items():
            if applies:
                raise ValueError(message)
        return self
