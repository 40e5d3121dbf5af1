"""What has moved since the last run of this model."""

from collections.abc import Iterator, Sequence

from regreport.model.names import in_sentence
from regreport.report import phrases
from regreport.report.blocks import Block, Bullets, Figure, Paragraph, Section, Table
from regreport.report.columns import decimals, formatted, significant, words
from regreport.report.panels import Axis, Mark, Panel
from regreport.results.changes import Changes, Moved
from regreport.results.types import Results
from regreport.results.verdicts import TITLES, VERDICTS
from regreport.text import brief, count, listing, number, percent

_FIGURES = {
    "rows.read": "Rows read",
    "rows.excluded": "Rows excluded",
    "rows.train": "Training rows",
    "rows.test": "Test rows",
    "fit.r_squared": "R²",
    "fit.root_mse": "Root MSE",
    "validation.rmse": "Test RMSE",
}
_LARGE_COEFFICIENT, _LARGE_MEAN, _LARGE_SHARE = 2, 0.25, 0.05


def _moves(r: Results, found: Changes) -> Iterator[str]:
    for name, (before, now) in found.verdicts.items():
        yield f"{TITLES[name]} went from “{VERDICTS[before]}” to “{VERDICTS[now]}”."
    if moved := [item.name for item in found.coefficients if abs(item.shift) > _LARGE_COEFFICIENT]:
        yield f"More than chance explains the move in {listing(map(in_sentence, moved), 4)}."
    for what, items in (("mean", found.means), ("spread", found.spreads)):
        if moved := [r.names.label(item.name) for item in items if abs(item.shift) > _LARGE_MEAN]:
            yield f"The {what} of {listing(moved, 4)} moved by over a quarter of a standard deviation."
    for item in found.shares:
        if abs(item.now - item.before) > _LARGE_SHARE:
            yield f"{item.name} went from {percent(item.before)} to {percent(item.now)} of the rows."
    for name in found.new_references:
        yield f"{r.names.label(name)} has a new reference level, so the estimates that depend on it are not compared."
    for what, levels in (("New", found.new_levels), ("Lost", found.lost_levels)):
        if levels:
            yield f"{what} levels: {listing(levels, 6)}."


def _table(
    name: str, caption: str, head: str, labels: Sequence[str], items: Sequence[Moved], unit: str, limit: float
) -> Table:
    columns = [
        words("name", head, labels),
        significant("before", "Before", (item.before for item in items)),
        significant("now", "Now", (item.now for item in items)),
        decimals("shift", f"Change, in {unit}", (item.shift for item in items), 2),
    ]
    return Table(name, caption, columns, marked=[abs(item.shift) > limit for item in items], most_rows=40)


def section(r: Results) -> Section | None:
    if not (found := r.changes):
        return None
    moves = list(_moves(r, found))
    outcome = f"{count(len(moves), 'thing has', 'things have')} moved" if moves else "nothing of note has moved"
    blocks: list[Block] = [Bullets(list(map(Paragraph, moves)))] if moves else []
    if (old := found.previous_model) and old.n:
        rows = count(old.n, "test row" if old.subset == "test" else "row")
        text = f"On today's {rows} its RMSE is {number(old.rmse)} and its bias {number(old.bias, 2)}."
        text += f" This model's RMSE on them is {number(old.current_rmse)}"
        text += "." if old.subset == "test" else ", though it was fitted to them."
        text += f" One of the two could not score {count(old.unscored, 'more row')}." if old.unscored else ""
        blocks.append(Paragraph(text, "The previous model."))
    items = found.figures
    figures = [words("figure", "Figure", (_FIGURES[item.name] for item in items))]
    figures += [formatted(key, key.capitalize(), (getattr(i, key) for i in items), brief) for key in ("before", "now")]
    means = [r.names.label(item.name) for item in found.means]
    estimates = [item.name for item in found.coefficients]
    blocks += [
        Table("changes", "Rows and fit.", figures),
        _table(
            "changes_coefficients",
            "The estimates whose reference level, centre and basis are unchanged.",
            "Term",
            estimates,
            found.coefficients,
            "SEs of the difference",
            _LARGE_COEFFICIENT,
        ),
        *[
            _table(
                "changes_means",
                "Means of the training rows.",
                "Variable",
                means,
                found.means,
                "SDs",
                _LARGE_MEAN,
            )
        ]
        * bool(means),
    ]
    blocks = [block for block in blocks if not isinstance(block, Table) or block.columns[0].values]
    axis, x = Axis("Run", [point.time[5:10] for point in found.history]), range(len(found.history))
    panels = []
    for key, title in (
        ("n", "Training rows"),
        ("r_squared", "R²"),
        ("root_mse", f"Root MSE of {phrases.modelled(r)}"),
    ):
        y = [getattr(point, key) for point in found.history]
        panels.append(Panel(title, axis, Axis(), [Mark("line", x, y), Mark("dots", x, y)], (158, 100)))
    blocks.append(Figure(panels, f"The last {len(x)} runs of this model, by month and day."))
    return Section("What changed", f"Since the run of {found.since[:10]}, {outcome}.", blocks)
