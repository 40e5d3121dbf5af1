"""For the tables of filled values and pooled levels."""

from regreport.report.digits import as_recorded
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.text import cell_date, decimals_for
from regreport.wording import say


def filled(r: Results) -> list[Json]:
    """The most filled first."""
    found = sorted(r.repairs.filled if r.repairs else [], key=lambda own: -own.train - own.test)
    return [
        plain(own)
        | {
            "variable": r.names.label(own.name),
            "filled_with": say("filled_with", rule=own.rule, text=_printed(r, own.name, own.value)),
            "share": (own.train + own.test) / (r.rows.train + r.rows.test),
        }
        for own in found
    ]


def _printed(r: Results, name: str, value: float | str | None) -> str:
    if not isinstance(value, float):
        return cell_date(str(value))
    return r.names.cell(name, value, as_recorded([value], max(decimals_for(value, 6), 0)))


def pooled(r: Results) -> list[Json]:
    found = sorted(r.repairs.pooled if r.repairs else [], key=lambda own: (-own.unseen, -own.train))
    return [
        plain(own)
        | {
            "variable": r.names.label(own.name),
            "rare_levels": say("pooled_levels", levels=own.levels, count=own.count),
            "pooled_into": say("pooled_into", into=own.into, joined=own.joined),
        }
        for own in found
    ]
