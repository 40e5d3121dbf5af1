"""The units of a panel, such as persons or firms, whose rows are not independent."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from regreport.config.schema import Config
from regreport.data.usage import Usage
from regreport.model.study import Study

FEWEST_UNITS = 10


def unit_of(absorbed: Iterable[str], order: str | None) -> str | None:
    """What repeats in a panel: the first absorbed factor that is not the order."""
    return next((name for name in absorbed if name != order), None)


def _is_one_series(study: Study, order: str | None) -> bool:
    return bool(order and len(np.unique(study.sample.numbers[order])) > len(study.sample) / 2)


def clustered_by_unit(usage: Usage, study: Study, config: Config) -> Usage:
    """Fixed effects leave a unit's errors correlated (Bertrand, Duflo and Mullainathan 2004), so `auto` clusters.

    A trial's errors are never `auto`: its strata are no clusters.
    """
    unit = unit_of(usage.formula.absorb, usage.order)
    if not unit or not study.panel or usage.cluster or config.errors != "auto" or _is_one_series(study, usage.order):
        return usage
    if next(own.count for own in study.panel.factors if own.name == unit) < FEWEST_UNITS:
        return usage
    compared = {
        name: replace(own, cluster=own.cluster or unit) if own.kind == "auto" else own
        for name, own in usage.compared_errors.items()
    }
    return replace(usage, cluster=unit, compared_errors=compared)
