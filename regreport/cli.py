"""Arguments and exit codes. This process loads heavy modules only once the config is known to be sound."""

import atexit
import gc
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regreport import __version__
from regreport.console import Console
from regreport.errors import OutputError, RegreportError
from regreport.parallel import Helper, keep_freed_memory, on_roomy_stack, pdf_helper

if TYPE_CHECKING:
    from regreport.config.schema import Config

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)


class LogFormat(StrEnum):
    text = "text"
    json = "json"


ConfigPath = Annotated[Path, typer.Argument(metavar="[CONFIG]", help="The YAML config.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY.PATH=VALUE", help="Override a setting.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print errors only.")]
Log = Annotated[LogFormat, typer.Option(help="json prints one object a line.")]
DEFAULT = Path("pipeline.yaml")


@contextmanager
def _reported(console: Console) -> Iterator[None]:
    try:
        try:
            yield
        except MemoryError:
            raise OutputError(
                "memory", "There is not enough.", "Use fewer terms or groups, or a larger machine."
            ) from None
    except RegreportError as error:
        console.error(error)
        raise typer.Exit(error.exit_status) from None


@contextmanager
def _configured(
    path: Path, overrides: list[str] | None, console: Console
) -> Iterator[tuple["Config", Helper | None, Callable[[str], object]]]:
    # Loading WeasyPrint is the longest step of a small run, so it starts before the config says whether it is wanted.
    with _reported(console), pdf_helper(True) as helper:
        from regreport.config.loading import load_config, located

        config = load_config(path, overrides or [])
        if helper and "pdf" not in config.output.formats:
            helper.close()
        with located(config), console.progress() as progress:
            yield config, helper if "pdf" in config.output.formats else None, progress


def _version(asked: bool) -> None:
    if asked:
        print(f"regreport {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Turn a data file into a linear regression report.

    Exit status: 0 done; 2 the config, data or surroundings need fixing;
    3 an alarm, or a gate or a verification failed; 4 another run holds the folder.
    """


@app.command()
def run(
    config: ConfigPath = DEFAULT,
    overrides: Overrides = None,
    if_changed: Annotated[bool, typer.Option("--if-changed", help="Skip the run if its inputs are unchanged.")] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    quiet: Quiet = False,
    log_format: Log = LogFormat.text,
) -> None:
    """Fit the model and publish its report."""
    console = Console(quiet, log_format == "json")
    with _configured(config, overrides, console) as (settings, helper, progress):
        from regreport import pipeline
        from regreport.data.arrow import do_without_pandas

        paths = [*settings.data.path, *settings.data.test_path]
        if paths and not scheduler and all(Path(path).suffix.lower() == ".csv" for path in paths):
            do_without_pandas()
        done = pipeline.run(settings, helper, progress, scheduler, if_changed)
    console.published(done, monitored=bool(settings.monitor))
    raise typer.Exit(done.exit_status)


@app.command()
def init(
    data: Annotated[Path, typer.Argument(help="A data file, or a folder of parts.")],
    response: Annotated[str, typer.Option(metavar="NAME", help="The column to explain.")],
    focus: Annotated[str | None, typer.Option(metavar="NAME", help="The column whose effect is the question.")] = None,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The config to write.")] = DEFAULT,
    overrides: Overrides = None,
) -> None:
    """Write a first config for a data file."""
    with _reported(console := Console()):
        from regreport.starter import write_starter

        write_starter(data, response, output, overrides or [], focus)
    console.say(
        "init",
        f"Wrote {output}. Look it over, then: regreport run{'' if output == DEFAULT else f' {output}'}",
    )


@app.command()
def check(
    config: ConfigPath = DEFAULT,
    overrides: Overrides = None,
    quiet: Quiet = False,
    log_format: Log = LogFormat.text,
) -> None:
    """Check the config, the data and PDF support. Writes nothing."""
    console = Console(quiet, log_format == "json")
    with _configured(config, overrides, console) as (settings, helper, progress):
        from regreport import pipeline

        found = pipeline.check(settings, helper, progress)
    console.say(
        "checked",
        f"{config} is ready to run, on {sum(r.rows.train + r.rows.test for r in found):,} usable rows.",
    )


@app.command()
def verify(
    config: ConfigPath = DEFAULT,
    overrides: Overrides = None,
    quiet: Quiet = False,
    log_format: Log = LogFormat.text,
) -> None:
    """Make the published run again, and say what differs."""
    console = Console(quiet, log_format == "json")
    with _configured(config, overrides, console) as (settings, helper, progress):
        from regreport import pipeline

        failures, notes = pipeline.reproduce(settings, helper, progress)
    for line in (*failures, *notes):
        console.say("difference", f"Different {line}", "error" if line in failures else "info")
    console.say(
        "verified",
        f"The published run {'does not reproduce' if failures else 'reproduces'}.",
        reproduces=not failures,
    )
    raise typer.Exit(pipeline.GATE_FAILED if failures else 0)


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The output folder of a run, or its model.json.")],
    data: Annotated[Path, typer.Argument(help="A data file, or a folder of parts.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .xlsx or .parquet file to write.")],
    keep: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Copy this column of DATA through.")] = None,
    contributions: Annotated[bool, typer.Option("--contributions", help="Add each term's part of the value.")] = False,
    solve: Annotated[str | None, typer.Option(metavar="COLUMN", help="Read this predictor from the response.")] = None,
    replicates: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="With --solve, average the rows that share this column.")
    ] = None,
    ahead: Annotated[
        int | None, typer.Option(metavar="STEPS", help="Forecast so many steps past the end of DATA.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="data.KEY=VALUE", help="How to read DATA.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Score new rows, with confidence and prediction intervals."""
    with _reported(console := Console(quiet)):
        from regreport.config.loading import as_options, with_overrides
        from regreport.runs.predicting import Request, write_scored
        from regreport.runs.solving import SolvedAccount

        given = with_overrides({}, overrides or [])
        try:
            reading = (given.pop("data", None) or {}) | given
            request = Request(reading, keep or (), contributions, solve=solve, replicates=replicates, ahead=ahead)
            account = write_scored(model, data, output, request)
        except RegreportError as error:
            raise as_options(error, "predict") from None
    if isinstance(account, SolvedAccount):
        console.solved(account, output)
    else:
        console.predicted(account, output)


@app.command()
def wording(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The .po file to write or update.")] = Path("words.po"),
    locale: Annotated[str | None, typer.Option(metavar="NAME", help="A new file's language, for its plurals.")] = None,
    templates: Annotated[Path | None, typer.Option(metavar="DIR", help="Add the sentences of your templates.")] = None,
    quiet: Quiet = False,
) -> None:
    """Write a catalogue of every sentence, to reword or translate."""
    with _reported(console := Console(quiet)):
        from regreport.runs.translating import write_catalogue

        tally = write_catalogue(file, locale, templates)
    state = f"{tally.entries:,} entries, {tally.filled:,} filled in"
    state += f", {tally.to_review:,} marked fuzzy for you to check" if tally.to_review else ""
    console.say("wording", f"Wrote {file}: {state}. Name it in `report.wording`.")


@app.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from regreport.config.schema import Config

    print(json.dumps(Config.model_json_schema(), indent=2))


def _leave(statuses: list[int]) -> None:
    """Once threads have ended and libraries have tidied up. Taking every module apart would only cost time."""
    with suppress(OSError, ValueError):  # a stream that cannot be flushed is left for Python to report
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if statuses:
            os._exit(statuses[0])


def main() -> None:
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # before any library's handler, so that it runs after them
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # batches fill the cores, and idle BLAS threads spin
    keep_freed_memory()
    gc.set_threshold(500_000, 50, 100)  # imports make many objects and no garbage
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        on_roomy_stack(partial(app, prog_name="regreport"))
    except SystemExit as ending:
        if isinstance(ending.code, int):
            statuses.append(ending.code)
        raise
