"""From a scanned table to the rows under study: ordered, split, repaired and sampled."""

from dataclasses import replace

from regreport.analysis.accounting import exclusions
from regreport.config.schema import Config
from regreport.data.arrange import in_order
from regreport.data.repairs import Repairs
from regreport.data.scan import Table
from regreport.data.screening import USED
from regreport.data.split import find_split
from regreport.disclosure import FEWEST_ROWS
from regreport.errors import DataError
from regreport.model.learning_repairs import Repairer, without_constant
from regreport.model.study import Study, absorbing, open_study
from regreport.text import listing


def prepared(table: Table, config: Config) -> tuple[Table, Study]:
    """The table as the models see it, and its usable rows. The split comes first, so no repair can move it."""
    usage, counts = table.usage, table.tally.of(table.group)
    if not (usable := counts[USED]):
        lost = [
            f"{own.rows:,} by {own.reason.replace('_', ' ')} {own.column or ''}".strip() for own in exclusions(table)
        ]
        cause = f"No row can be used, of {counts.total():,} read" + (f": lost {listing(lost)}." if lost else ".")
        raise DataError("data", cause, "Check the data, the filter and the model's columns.", public=cause)
    rows = in_order(table.rows, usage.order, usable) if usage.order else table.rows
    dated = bool(usage.time and table.columns[usage.time].date)
    splitter, train = find_split(rows, usable, config, usage, dated=dated)
    fewest = FEWEST_ROWS if config.guards_rows else 1
    repairs = Repairer(rows, splitter, usage, table.columns, fewest_rows=fewest).learn(config.model.pool_below)
    table = _repaired(table, repairs)
    study = open_study(
        repairs.over(rows),
        splitter,
        table.columns,
        table.usage.formulas,
        usage.weights,
        n=train,
        n_test=usable - train,
        fewest_rows=fewest,
        repairs=repairs,
    )
    return table, absorbing(study, usage.formula.absorb)


def _repaired(table: Table, repairs: Repairs) -> Table:
    usage, columns = table.usage, dict(table.columns)
    for name, fill in repairs.fills.items():
        if (known := columns[name].known) and fill.level and fill.level not in known:
            columns[name] = replace(columns[name], known=(*known, fill.level))
    usage = replace(
        usage,
        formula=without_constant(usage.formula, repairs, columns),
        compared={name: without_constant(own, repairs, columns) for name, own in usage.compared.items()},
        dropped=tuple(name for name in repairs.constant if name in usage.required),
    )
    rows, incomplete = repairs.over(table.rows), repairs.over(table.incomplete)
    return replace(table, rows=rows, incomplete=incomplete, usage=usage, columns=columns)
