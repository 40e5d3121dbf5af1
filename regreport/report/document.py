"""The report's sections in order, each built by its template, with their tables and figures numbered."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib import import_module
from inspect import getmembers, isfunction
from pkgutil import iter_modules
from traceback import extract_tb
from types import ModuleType
from typing import Any, get_args

from jinja2 import Template, TemplateError, nodes

from regreport.catalogue import read_catalogue
from regreport.config.schema import Report, SectionName
from regreport.errors import ConfigError
from regreport.notation import DEFAULT, localised
from regreport.report import facts, phrases, plots, units
from regreport.report.blocks import Beside, ReportBlock, ReportFigure, ReportTable, Section
from regreport.report.facts.nights import alarms
from regreport.report.facts.standards import sections_left_out
from regreport.report.macros import SectionBuilder
from regreport.report.own import add_own_blocks
from regreport.report.panels import Panel
from regreport.results.stored import Json, plain
from regreport.results.types import Results, Run
from regreport.text import long_date, suggest
from regreport.wording import BUILTIN, Wording, builtin_wording

SECTIONS = get_args(SectionName)
WORDS_FILE = "words.j2"
Templates = Mapping[str, str]
"""The text of a user's templates, by their path in `report.templates`, and of their catalogue, by its file's name."""


@dataclass
class Document:
    title: str
    subtitle: str
    run: Run
    sections: list[Section]
    say: Callable[..., str]
    """Gives back ends the words of `templates/messages/pages.j2`, in this report's wording."""
    summary: Section | None = None
    """Page 1, which has no title or number."""
    alerts: list[str] = field(default_factory=list)
    """Failed gates, which head page 1 whichever sections are chosen."""
    alarms: list[str] = field(default_factory=list)
    """Those of a declared `monitor`, which head it too."""
    json: Json | None = None
    """The results as in results.json, for templates. None for the overview of groups."""
    locale: str = DEFAULT
    in_english: Callable[[], "Document"] | None = None
    """Gives the same report without its locale and catalogue, where it has either."""

    def __post_init__(self) -> None:
        printed = [table for table in self._tables() if table.most_rows]
        figures = [block for block in self._blocks() if isinstance(block, ReportFigure)]
        numbered: list[Sequence[Section | ReportTable | ReportFigure | Panel]]
        numbered = [self.sections, printed, figures, [*self.panels()]]
        for series in numbered:
            for number, item in enumerate(series, 1):
                item.number = number
        names = [table.name for table in self._tables()]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two tables are named {repeated[0]!r}")

    def _blocks(self) -> list[ReportBlock]:
        return [block for section in (self.summary, *self.sections) if section for block in section.blocks]

    def _tables(self) -> list[ReportTable]:
        return [block for block in self._blocks() if isinstance(block, ReportTable)]

    def tables(self) -> list[ReportTable]:
        """As they are exported. Programs read those, so no locale or catalogue changes them."""
        return self.in_english().tables() if self.in_english else self._tables()

    @property
    def date(self) -> str:
        """Of the run."""
        with localised(self.locale):
            return long_date(self.run.time)

    def panels(self) -> Iterator[Panel]:
        for block in self._blocks():
            if isinstance(block, ReportFigure):
                yield from block.panels
            elif isinstance(block, Beside):
                yield block.panel


@contextmanager
def blaming(templates: Templates) -> Iterator[None]:
    """Where a user has templates, a failure to render is most likely theirs to mend."""
    try:
        yield
    except (
        TemplateError,
        TypeError,
        ValueError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        if all(map(_is_catalogue, templates)):
            raise
        cause = f"The template failed ({type(error).__name__}{_place_of(error, templates)}: {error})."
        raise ConfigError("report.templates", cause, "See docs/templates.md for the blocks and names.") from None


def _place_of(error: Exception, templates: Templates) -> str:
    """The last line of the user's own that ran. Jinja gives each line of a template a frame in the traceback."""
    for frame in reversed(extract_tb(error.__traceback__)):
        if frame.filename in templates:
            return f" in {frame.filename}, line {frame.lineno}"
        if frame.filename == "<template>":  # words.j2 or a section, which are compiled without a name
            return f", line {frame.lineno}"
    return f", line {error.lineno}" if hasattr(error, "lineno") else ""


def _is_catalogue(name: str) -> bool:
    return name.lower().endswith(".po")


@lru_cache(4)
def _own_wording(overrides: str, catalogue: tuple[str, str] | None, locale: str) -> Wording:
    """A misspelt block would change nothing, and say nothing of it."""
    wording = Wording(overrides, read_catalogue(*catalogue) if catalogue else None, locale)
    if not overrides:
        return wording
    environment = wording.environment
    files = (name for name in BUILTIN.list_templates() if name.endswith(".j2"))
    known = [block for name in files for block in environment.get_template(name).blocks]
    for node in environment.parse(overrides).body:
        if isinstance(node, nodes.Block) and node.name not in known:
            cause = f"{WORDS_FILE} has a block {node.name!r}, which the report does not."
            raise ConfigError("report.templates", cause, suggest(node.name, known))
    return wording


def wording_of(templates: Templates, locale: str = DEFAULT) -> Wording:
    overrides = templates.get(WORDS_FILE, "")
    catalogue = next(((text, name) for name, text in templates.items() if _is_catalogue(name)), None)
    return (
        _own_wording(overrides, catalogue, locale) if overrides or catalogue or locale != DEFAULT else builtin_wording()
    )


def composed(build: Callable[[Wording], Document], settings: Report, templates: Templates) -> Document:
    """What `build` makes in the report's own wording."""

    def made(templates: Templates, locale: str) -> Document:
        with blaming(templates):
            wording = wording_of(templates, locale)
            with wording.speaking():
                return build(wording)

    document = made(templates, settings.locale)
    untranslated = {name: text for name, text in templates.items() if not _is_catalogue(name)}
    if settings.locale != DEFAULT or untranslated != templates:
        document.locale, document.in_english = settings.locale, cache(partial(made, untranslated, DEFAULT))
    return document


def build_section(
    name: str, template: Template, wording: Wording, variables: Mapping[str, Any], title: str = ""
) -> Section:
    builder = SectionBuilder(name, wording, variables["column_pattern"])

    def part(file: str) -> str:
        """What several sections share. Unlike `include`, it takes a user's blocks."""
        return wording.render(wording.environment.get_template(f"parts/{file}.j2"), names)

    names = {**variables, **builder.macros(), "part": part}
    builder.title(title)
    return builder.finish(wording.render(template, names))


def _modules(package: ModuleType) -> dict[str, ModuleType]:
    return {own.name: import_module(f"{package.__name__}.{own.name}") for own in iter_modules(package.__path__)}


def _functions(module: ModuleType) -> dict[str, Callable[..., Any]]:
    own = (item for item in getmembers(module, isfunction) if item[1].__module__ == module.__name__)
    return {name: function for name, function in own if not name.startswith("_")}


def _variables(results: Results, settings: Report, wording: Wording) -> dict[str, Any]:
    """Templates get plain data, and functions that give plain data or a plot. None gets `Results` itself."""

    def answer(function: Callable[..., Any], *arguments: Any) -> Any:
        return wording.again(plain(function(results, *arguments)))

    watches = results.monitor and results.monitor.declared
    needless = [*sections_left_out(results), *(["deciles"] if results.centiles or watches else [])]
    sections = settings.printed(focused=bool(results.focus), predicts=results.predicts, needless=needless)
    return {
        "results": wording.again(plain(results)),
        "report": settings.model_dump() | {"sections": sections},
        "predicts": results.predicts,
        "opens_on_new_rows": "summary" in sections and _opens_on_new_rows(results),
        "label": results.names.label,
        "column_pattern": partial(units.column_pattern, results),
        "label_with_unit": partial(answer, phrases.label_with_unit),
        **answer(phrases.shared),
        "facts": {
            topic: {name: partial(answer, function) for name, function in _functions(module).items()}
            for topic, module in _modules(facts).items()
        },
        "plots": {
            name: partial(units.plotted, results, function)
            for module in _modules(plots).values()
            for name, function in _functions(module).items()
        },
    }


def _opens_on_new_rows(results: Results) -> bool:
    return bool(
        results.monitor and results.monitor.declared and (results.alarmed or not (results.focus or results.centiles))
    )


def _opening(results: Results) -> str:
    """Page 1 answers the question that the config asks. It becomes a section where the new rows take its place."""
    if results.focus:
        return "openings/focus.j2"
    return "openings/centiles.j2" if results.centiles else "sections/summary.j2"


def compose(results: Results, settings: Report, templates: Templates | None = None) -> Document:
    return composed(partial(_document, results, settings, templates or {}), settings, templates or {})


def _document(results: Results, settings: Report, templates: Templates, wording: Wording) -> Document:
    """A section whose template gives it no title has nothing to say, and is left out."""
    built = dict[str, Section]()
    variables, environment = _variables(results, settings, wording), wording.environment
    for name in variables["report"]["sections"]:
        path = f"sections/{name}.j2"
        if name == "summary" and path not in templates:
            path = _opening(results)
        template = environment.from_string(templates[path]) if path in templates else environment.get_template(path)
        if name == "summary" and variables["opens_on_new_rows"]:
            title = wording.say("title_effect_in_brief" if results.focus else "title_model_in_brief")
            built = {"in-brief": build_section("in-brief", template, wording, variables, title), **built}
            template = environment.get_template("openings/monitor.j2")
        built[name] = build_section(name, template, wording, variables)
    first = built.pop("summary", None)
    if untitled := [name for name, section in built.items() if (section.blocks or section.lead) and not section.title]:
        raise ValueError(f"the section {untitled[0]!r} has no title")
    sections = [section for section in built.values() if section.title]
    if printed := [section for section in (first, *sections) if section]:
        add_own_blocks(printed, settings, variables["results"], wording)
    return Document(
        title=variables["results"]["title"],
        subtitle=wording.again(phrases.subtitle(results)),
        run=results.run,
        sections=sections,
        say=wording.say,
        summary=first,
        alerts=wording.again(phrases.failed_gates(results)),
        alarms=wording.again(alarms(results)) if results.alarmed else [],
        json=variables["results"],
    )
