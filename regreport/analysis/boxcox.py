"""Which power of a positive response suits the model best (Box and Cox 1964)."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from regreport.analysis.scoring import collected
from regreport.analysis.within import Added, swept
from regreport.data.arrow import Array
from regreport.data.rows import Sums
from regreport.disclosure import Public
from regreport.fields import unsaved
from regreport.model.block import Block
from regreport.model.prediction import Model
from regreport.model.study import Study

_STEP = 0.125
POWERS = np.arange(-2, 2 + _STEP, _STEP)
_Z = 1.959964  # of a 95% interval
CLEARLY_WORSE = 1.92
"""In log-likelihood: half of the 95th percentile of χ² on 1 df."""
_FAMILIAR = {-1.0: "I(1 / {})", 0.0: "log({})", 0.5: "sqrt({})", 1.0: "{}"}


@dataclass(frozen=True)
class BoxCox:
    power: Public[float]
    ci_low: Public[float]
    ci_high: Public[float]
    response: Public[str]
    """The familiar transform that fits best."""
    at_edge: Public[bool]
    """Whether the likelihood still rises at the end of the grid, so that `power` is no peak."""
    familiar: Public[bool]
    """Whether that transform, or none, is near the peak."""
    profile: Public[Array] = unsaved()
    """The log-likelihood at each of POWERS, less its greatest value."""


@dataclass
class _Powers(Sums):
    """Of the response raised to each of POWERS."""

    logs: float
    squares: Array
    with_basis: Array


def _transformed(name: str, middle: float, block: Block) -> Array:
    logs = np.log(block.batch.numbers[name] / middle)
    transformed = np.expm1(POWERS[:, None] * logs) / POWERS[:, None]
    transformed[POWERS == 0] = logs
    return np.asarray(transformed)


def _collect(name: str, middle: float, added: Added, block: Block) -> _Powers:
    logs, transformed = np.log(block.batch.numbers[name] / middle), added(block)
    transformed *= block.root_weight
    return _Powers(logs.sum(), squares=np.vecdot(transformed, transformed), with_basis=transformed @ block.basis)


def box_cox(model: Model, study: Study) -> BoxCox | None:
    """None unless the response is an untransformed, positive column."""
    response, n = model.design.formula.response, model.fit.n
    if response.op != "name":
        return None
    values = study.sample.numbers[response.value]
    if values.min() <= 0 or len(np.unique(values)) < 3:
        return None
    name, middle = response.value, float(np.median(values))
    added = swept(partial(_transformed, name, middle), study, model)
    sums = collected(study, model, partial(_collect, name, middle, added))
    profile = (POWERS - 1) * sums.logs - n / 2 * np.log(sums.squares - (sums.with_basis**2).sum(axis=1))
    if not np.isfinite(profile).all():
        return None
    top = int(np.clip(profile.argmax(), 1, len(POWERS) - 2))
    curve, slope, _ = np.polyfit([-_STEP, 0, _STEP], profile[top - 1 : top + 2] - profile[top], 2)
    power = np.clip(POWERS[top] - slope / (2 * curve), -2, 2) if curve < 0 else POWERS[profile.argmax()]
    at_edge = bool(abs(power) >= POWERS[-1])
    reach = np.nan if at_edge else _Z / np.sqrt(-2 * curve)
    likelihoods = {power: profile[power == POWERS][0] for power in _FAMILIAR}
    likelihoods[1.0] += CLEARLY_WORSE  # no transform, unless one is clearly better
    best = max(likelihoods, key=lambda power: likelihoods[power])
    return BoxCox(
        power=power,
        ci_low=power - reach,
        ci_high=power + reach,
        response=_FAMILIAR[best].format(response),
        at_edge=at_edge,
        familiar=bool(not at_edge and abs(best - power) <= np.fmax(reach, 0.25)),
        profile=profile - profile.max(),
    )
