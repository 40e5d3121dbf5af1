"""Fits that cannot be published without rows, because the estimates themselves would give some away."""

from collections.abc import Iterator

from regreport.analysis.cells import cell_sizes
from regreport.config.expressions import Node
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import DataError
from regreport.model.design import Design, term_name
from regreport.model.study import Study
from regreport.results.types import Results
from regreport.text import count, listing

_RULE = f"Without rows, nothing is published that rests on fewer than {FEWEST_ROWS}."


def _refusal(public: str, remedy: str, detail: str = "") -> DataError:
    cause = f"{public}{detail}. {_RULE}"
    return DataError("report.row_level", cause, remedy, public=f"{public}. {_RULE}")


def _few_rows(r: Results) -> Iterator[DataError]:
    if r.rows.train < FEWEST_ROWS:
        yield _refusal("There are too few training rows", "Add rows.", f" ({r.rows.train})")
    scored = r.validation.n if r.validation else 0
    for n in (r.rows.test, scored):
        if 0 < n < FEWEST_ROWS:
            yield _refusal("There are too few test rows", "Hold out more with `split.train`, or none.", f" ({n})")


def _rare_levels(r: Results) -> Iterator[DataError]:
    if rare := [item for item in r.description.levels if 0 < item.train < FEWEST_ROWS]:
        first = rare[0]
        own = [f"{item.level!r} has {item.train}" for item in rare if item.name == first.name]
        name = Node("name", value=first.name)
        exclusion = Node("!=", (name, Node("text", value=first.level)))
        remedy = (
            f"Leave such rows out with `filter: {exclusion}` under `data`, "
            f"or merge levels with `variables.{first.name}.levels`."
        )
        if r.names.aspect(first.name):
            remedy = "Use a smooth term such as `season()` in its place, or wait for more rows."
        yield _refusal(f"A level of {first.name} has too few training rows", remedy, f": {listing(own)}")


def _small_cells(design: Design, study: Study) -> Iterator[DataError]:
    for factors, rows in cell_sizes(design, study):
        if rows < FEWEST_ROWS:
            what = "combination in" if len(factors) > 1 else "value of"
            remedy = "Change the model, or leave those rows out with `data.filter`."
            yield _refusal(f"One {what} {term_name(factors)} has too few training rows", remedy, f" ({rows})")


def _fitted_exactly(r: Results) -> Iterator[DataError]:
    if r.influence.leverage_one:
        numbers = listing(row["row"] for row in r.influence.leverage_one_rows)
        public = f"The fit passes exactly through {count(r.influence.leverage_one, 'row')}"
        yield _refusal(public, "Use fewer terms, or leave such rows out with `data.filter`.", f" (row {numbers})")


def refuse_giveaways(results: Results, study: Study) -> None:
    """Raises the first reason why the model itself cannot be published."""
    checks = (
        _few_rows(results),
        _rare_levels(results),
        _small_cells(results.fitted.design, study),
        _fitted_exactly(results),
    )
    for check in checks:
        for refusal in check:
            raise refusal
