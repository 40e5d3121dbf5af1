"""For the standards of a calibration, and for the short report of one."""

import shlex
from math import isfinite

from regreport.analysis.standard_curves import TOLERANCE
from regreport.results.stored import Json, plain
from regreport.results.types import Results
from regreport.text import brief, decimals_for

_FEW_ROWS = 20
_ABOUT_SINGLE_ROWS = ("misses", "deciles")
_BESIDE_THE_POINT = (*_ABOUT_SINGLE_ROWS, "effects", "stability", "validation")


def opens_report(r: Results) -> bool:
    return bool(r.standards and r.standards.is_subject and r.views.simple)


def sections_left_out(r: Results) -> tuple[str, ...]:
    """Unless the config lists its sections. A tenth of twenty rows is no decile."""
    if opens_report(r):
        needed = {"data": r.rows.excluded, "influence": r.influence.outliers + r.influence.dominant}
        return (*_BESIDE_THE_POINT, *(name for name, count in needed.items() if not count))
    if not (r.fit.df_model or r.model.absorb):  # every row has the same fitted value
        return ("deciles",)
    is_small_line = r.views.simple and not r.rows.test and r.rows.train <= _FEW_ROWS
    return _ABOUT_SINGLE_ROWS if is_small_line else ()


def rows(r: Results) -> list[Json]:
    assert r.standards
    least = min(abs(own.nominal) for own in r.standards.levels if own.nominal)
    return [
        plain(own) | {"places": decimals_for(abs(own.nominal) or least, 4), "off": abs(own.recovery - 100) > TOLERANCE}
        for own in r.standards.levels
    ]


def overall(r: Results) -> Json:
    """`off` names the standards beyond the tolerance, and `unread` those whose response the curve does not reach."""
    assert r.standards
    name, levels = r.standards.predictor, r.standards.levels
    recoveries = [own.recovery / 100 for own in levels if isfinite(own.recovery)]
    return {
        "predictor": r.names.label(name),
        "argument": shlex.quote(name),
        "monotone": r.standards.monotone,
        "count": len(levels),
        "first": brief(levels[0].nominal),
        "last": r.names.value(name, levels[-1].nominal),
        "least": min(recoveries, default=None),
        "greatest": max(recoveries, default=None),
        "cv": max((own.cv / 100 for own in levels if isfinite(own.cv)), default=None),
        "tolerance": TOLERANCE / 100,
        "off": [r.names.value(name, own.nominal) for own in levels if abs(own.recovery - 100) > TOLERANCE],
        "unread": [r.names.value(name, own.nominal) for own in levels if not isfinite(own.back_calculated)],
        "has_blank": any(not own.nominal for own in levels),
    }
