"""The settings that say what is printed and written."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from regreport import limits, notation
from regreport.config.schema.values import (
    AnyCase,
    FilePath,
    Listed,
)
from regreport.config.settings import Settings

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


def _locale(name: str) -> str:
    try:
        return name if name == notation.DEFAULT else str(notation.cldr(name))
    except ValueError as error:
        raise ValueError(" ".join(error.args)) from None


def _catalogue(path: str) -> str:
    if not path.lower().endswith(".po"):
        raise ValueError("A catalogue is a .po file. `regreport wording words.po` writes a blank one.")
    return path


def _or_own_section(name: Any, built_in: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    """Whether the templates have it is checked when they are read."""
    may_be_own = (info.data or {}).get("templates") and isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)
    return name if may_be_own else built_in(name)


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
    leaves out `effects`, and unless there is a split, `validation` and `deciles`. `centiles` and `monitor`
    leave out `deciles`."""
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
