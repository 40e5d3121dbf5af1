"""The report's sections in order, each built by its template, with their tables and figures numbered."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib import import_module
from inspect import getmembers, isfunction
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, get_args

from jinja2 import Template, TemplateError, nodes

from regreport.config.schema import Report, SectionName
from regreport.errors import ConfigError
from regreport.report import facts, phrases, plots
from regreport.report.blocks import Beside, ReportBlock, ReportFigure, ReportTable, Section
from regreport.report.facts.nights import alarms
from regreport.report.facts.standards import sections_left_out
from regreport.report.macros import SectionBuilder
from regreport.report.own import add_own_blocks
from regreport.report.panels import Panel
from regreport.results.stored import Json, plain
from regreport.results.types import Results, Run
from regreport.text import suggest
from regreport.wording import BUILTIN, Wording, builtin_wording

SECTIONS = get_args(SectionName)
WORDS_FILE = "words.j2"
Templates = Mapping[str, str]
"""The text of a user's templates, by their path in `report.templates`."""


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

    def __post_init__(self) -> None:
        printed = [table for table in self.tables() if table.most_rows]
        figures = [block for block in self._blocks() if isinstance(block, ReportFigure)]
        numbered: list[Sequence[Section | ReportTable | ReportFigure | Panel]]
        numbered = [self.sections, printed, figures, [*self.panels()]]
        for series in numbered:
            for number, item in enumerate(series, 1):
                item.number = number
        names = [table.name for table in self.tables()]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two tables are named {repeated[0]!r}")

    def _blocks(self) -> list[ReportBlock]:
        return [block for section in (self.summary, *self.sections) if section for block in section.blocks]

    def tables(self) -> list[ReportTable]:
        return [block for block in self._blocks() if isinstance(block, ReportTable)]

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
        if not templates:
            raise
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        cause = f"The template failed ({type(error).__name__}{line}: {error})."
        raise ConfigError("report.templates", cause, "See docs/templates.md for the blocks and names.") from None


@lru_cache(1)
def _own_wording(overrides: str) -> Wording:
    """A misspelt block would change nothing, and say nothing of it."""
    wording = Wording(overrides)
    environment = wording.environment
    files = (name for name in BUILTIN.list_templates() if name.endswith(".j2"))
    known = [block for name in files for block in environment.get_template(name).blocks]
    for node in environment.parse(overrides).body:
        if isinstance(node, nodes.Block) and node.name not in known:
            cause = f"{WORDS_FILE} has a block {node.name!r}, which the report does not."
            raise ConfigError("report.templates", cause, suggest(node.name, known))
    return wording


def wording_of(templates: Templates) -> Wording:
    return _own_wording(templates[WORDS_FILE]) if templates.get(WORDS_FILE) else builtin_wording()


def build_section(
    name: str, template: Template, wording: Wording, variables: Mapping[str, Any], title: str = ""
) -> Section:
    builder = SectionBuilder(name, wording)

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

    needless = [*sections_left_out(results), *(["deciles"] if results.centiles else [])]
    sections = settings.printed(focused=bool(results.focus), predicts=results.predicts, needless=needless)
    return {
        "results": wording.again(plain(results)),
        "report": settings.model_dump() | {"sections": sections},
        "predicts": results.predicts,
        "opens_on_new_rows": "summary" in sections and _opens_on_new_rows(results),
        "label": results.names.label,
        "label_with_unit": partial(answer, phrases.label_with_unit),
        **answer(phrases.shared),
        "facts": {
            topic: {name: partial(answer, function) for name, function in _functions(module).items()}
            for topic, module in _modules(facts).items()
        },
        "plots": {
            name: partial(function, results)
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
    """A section whose template gives it no title has nothing to say, and is left out."""
    templates, built = templates or {}, dict[str, Section]()
    with blaming(templates):
        wording = wording_of(templates)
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
        if untitled := [
            name for name, section in built.items() if (section.blocks or section.lead) and not section.title
        ]:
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
