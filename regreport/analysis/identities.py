"""Columns that give the response away, because one was worked out from the other.

A close fit is no evidence of that: a calibration line has one. Each rule asks for an identity that holds to the last
recorded digit, with no coefficient that had to be estimated.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from regreport.data.arrow import Array
from regreport.disclosure import Public

Kind = Literal["copy", "log", "exp", "root", "square", "inverse", "score", "bands", "sum", "product"]

_FEWEST_VALUES, _MANY_VALUES = 6, 30
_SINGLE_PRECISION = 1e-6
_COARSEST = 0.05
"""The most that is put down to rounding, in standard deviations."""
_MOST_ROWS, _MOST_OF_PARTS = 0.98, 0.9
"""The share of rows in which an identity must hold. Parts are often corrected or filled in after the total is made."""
_MOST_BANDS, _ROWS_FOR_BANDS, _NEAR_A_CUT = 20, 50, 5

_ROWS_FOR_PAIRS = 40

_FUNCTIONS: tuple[tuple[Kind, Callable[[Array], Array]], ...] = (
    ("log", np.log),
    ("log", np.log10),
    ("log", np.log2),
    ("log", np.log1p),
    ("exp", np.exp),
    ("exp", lambda y: 10**y),
    ("exp", np.exp2),
    ("exp", np.expm1),
    ("root", np.sqrt),
    ("square", np.square),
    ("inverse", lambda y: 1 / y),
)


@dataclass(frozen=True)
class Leak:
    kind: Public[Kind]
    columns: Public[list[str]]


def _rounding(values: Array) -> Array:
    """Half of the last decimal place that the column uses, and what single precision loses."""
    size = np.abs(values)
    places = (n for n in range(7) if not (np.abs(values - values.round(n)) > 1e-12 * size).any())
    return np.asarray(0.5 * 10.0 ** -next(places, 16) + _SINGLE_PRECISION * size)


def _holds(left: Array, right: Array, rounding: Array, share: float) -> bool:
    """Among distinct values too, or two columns that are mostly zero would pass."""
    equal = np.abs(left - right) <= np.minimum(rounding, _COARSEST * left.std())
    if equal.mean() < share:
        return False
    first = np.unique(left, return_index=True)[1]
    return len(first) >= _FEWEST_VALUES and bool(equal[first].mean() >= share)


def _agrees(x: Array, value: Array, roundings: tuple[Array, Array], may_be_rounded: bool = True) -> bool:
    """Rounding fills the whole of its interval. A reading of a standard of 1, 2 or 5 only looks rounded to it."""
    finer, coarser = np.minimum(*roundings), np.maximum(*roundings)
    is_rounded = may_be_rounded and np.median(np.abs(x - value) / coarser) > 0.25
    return _holds(x, value, finer + coarser if is_rounded else finer, _MOST_ROWS)


def _function_of(y: Array, y_rounding: Array, x: Array) -> Kind | None:
    x_rounding = _rounding(x)
    factor = 10 ** np.round(np.log10(x.std() / y.std()))  # in thousands, or in percent
    is_varied = min(len(np.unique(x)), len(np.unique(y))) >= _MANY_VALUES
    if (factor == 1 or is_varied) and _agrees(x, factor * y, (x_rounding, factor * y_rounding), is_varied):
        return "copy"
    for kind, function in _FUNCTIONS:
        value = function(y)
        if _agrees(x, value, (x_rounding, np.abs(function(y + y_rounding) - value))):
            return kind
    is_standard = is_varied and abs(x.mean()) < 0.2 and abs(x.std() - 1) < 0.2  # these rows may be a sample
    score = x.mean() + x.std() * (y - y.mean()) / y.std()
    return "score" if is_standard and _holds(x, score, 2 * x_rounding, _MOST_ROWS) else None


def _is_cut_from(y: Array, x: Array) -> bool:
    """Each value of x has its own range of y, and rows crowd up to a cut. Groups that merely differ leave a gap."""
    levels, codes = np.unique(x, return_inverse=True)
    if len(y) < _ROWS_FOR_BANDS or not 2 <= len(levels) <= _MOST_BANDS:
        return False
    order = np.argsort(y, kind="stable")
    y, codes = y[order], codes[order]
    cuts = np.flatnonzero(np.diff(codes))
    if len(cuts) >= len(levels) or (y[cuts] == y[cuts + 1]).any():
        return False
    cuts = cuts[(cuts >= _NEAR_A_CUT) & (cuts + _NEAR_A_CUT < len(y))]
    within = (y - (np.bincount(codes, y) / np.bincount(codes))[codes]).std()
    widths = y[cuts + _NEAR_A_CUT] - y[cuts + 1 - _NEAR_A_CUT]
    return bool(len(cuts) and np.median(widths) < within)


def _weights(y: Array, matrix: Array) -> Array:
    """Of least squares, with zero for a column that the earlier ones determine."""
    centred = matrix - matrix.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    free = np.abs(np.diag(np.linalg.qr(centred, mode="r"))) > _SINGLE_PRECISION * lengths
    weights = np.zeros(matrix.shape[1])
    weights[free] = np.linalg.lstsq(centred[:, free] / lengths[free], y - y.mean(), rcond=None)[0] / lengths[free]
    return weights


def _parts(y: Array, numbers: Mapping[str, Array], logged: bool) -> list[str]:
    """Those whose sum, difference or mean is y; or on a log scale, whose product or ratio is."""
    usable = {name: x for name, x in numbers.items() if not logged or np.nanmin(x) > 0}
    if len(usable) < 2 or len(y) < len(usable) + _FEWEST_VALUES or (logged and y.min() <= 0):
        return []
    # A total often counts a gap as nothing.
    both = np.nan_to_num(np.column_stack([y, *usable.values()]), nan=float(logged))
    rounding = np.column_stack([_rounding(own) for own in both.T])
    if logged:
        both, rounding = np.log(both), rounding / both
    target, matrix = both[:, 0], both[:, 1:]
    fitted = _weights(target, matrix)
    matters = np.abs(fitted) * matrix.std(axis=0) > _COARSEST * target.std()
    for weights in (fitted.round(), matters / max(matters.sum(), 1)):
        total = matrix @ weights
        if logged:  # as in percent
            total += np.log(10) * np.round(np.median(target - total) / np.log(10))
        is_plain = np.count_nonzero(weights) > 1 and np.abs(weights).max() <= (2 if logged else 1)
        if is_plain and _holds(target, total, rounding @ np.abs([1, *weights]), _MOST_OF_PARTS):
            return [name for name, weight in zip(usable, weights, strict=True) if weight]
    return []


def _is_product(y: Array, parts: Array, signs: tuple[int, int]) -> bool:
    """In the rows where all are positive: a price per area is often 0 where the area is not known."""
    both = np.column_stack([y, parts])
    both = both[(both > 0).all(axis=1)]
    if len(both) < max(len(y) / 2, _FEWEST_VALUES + 2):
        return False
    if (both == np.median(both, axis=0)).mean(axis=0).max() > 0.5:  # a column of mostly 1 would pair with any near copy
        return False
    rounding = np.column_stack([_rounding(own) for own in both.T]) / both
    target, total = np.log(both[:, 0]), np.log(both[:, 1:]) @ signs
    total += np.log(10) * np.round(np.median(target - total) / np.log(10))  # as in percent
    return _holds(target, total, rounding.sum(axis=1), _MOST_OF_PARTS)


def _pairs(y: Array, numbers: Mapping[str, Array]) -> Iterator[Leak]:
    """Each pair is tried by itself. A fit to all columns would blend two such pairs, and be upset by their gaps."""
    names = [name for name, x in numbers.items() if (x > 0).mean() >= 0.5 and np.nanmin(x) < np.nanmax(x)]
    rows = np.flatnonzero(y > 0)
    rows = rows[:: len(rows) // _ROWS_FOR_PAIRS + 1]
    if len(names) < 2 or len(rows) < _FEWEST_VALUES:
        return
    # Steps from row to row are free of any constant factor. Most are near zero for the few pairs worth a full look.
    target, steps = np.diff(np.log(y[rows])), np.diff(np.log([numbers[name][rows] for name in names]))
    near = 2 * _COARSEST * np.log(y[y > 0]).std()
    for first, name in enumerate(names):
        for signs in ((1, 1), (1, -1), (-1, 1)):
            agree = np.abs(target - signs[0] * steps[first] - signs[1] * steps[first + 1 :]) <= near
            known = np.isfinite(steps[first] + steps[first + 1 :])
            for second in first + 1 + np.flatnonzero(agree.sum(axis=1) > known.sum(axis=1) / 2):
                if _is_product(y, np.column_stack([numbers[name], numbers[names[second]]]), signs):
                    yield Leak("product", [name, names[second]])


def _alone(y: Array, numbers: Mapping[str, Array], codes: Mapping[str, Array]) -> Iterator[Leak]:
    y_rounding = _rounding(y)
    for name, x in {**codes, **numbers}.items():
        known = np.isfinite(x)
        if known.sum() < _FEWEST_VALUES:
            continue
        if name in numbers and (kind := _function_of(y[known], y_rounding[known], x[known])):
            yield Leak(kind, [name])
        elif _is_cut_from(y[known], x[known]):
            yield Leak("bands", [name])


@np.errstate(all="ignore")
def find_leaks(y: Array, numbers: Mapping[str, Array], codes: Mapping[str, Array]) -> list[Leak]:
    """`codes` numbers the levels of each category. A gap is NaN, and y has none."""
    if not len(y) or not np.ptp(y):
        return []
    found = list(_alone(y, numbers, codes))

    def left() -> dict[str, Array]:
        taken = {name for leak in found for name in leak.columns}
        return {name: x for name, x in numbers.items() if name not in taken and np.isfinite(x).any()}

    while parts := _parts(y, left(), logged=False):  # a total may be broken down in several ways
        found.append(Leak("sum", parts))
    found += list(_pairs(y, left()))
    while parts := _parts(y, left(), logged=True):
        found.append(Leak("product", parts))
    return found
